/* Checks a register allocation without knowing how it was made.
 *
 * Runs the code on names instead of numbers: each register and slot holds the virtual register
 * last put there, and where paths meet, only what all of them agree on. Each operand must then be
 * found where its instruction looks for it. The idea is that of regalloc2's checker. */
#include "base/bits.h"
#include "x86/machine/code.h"

/* A value that a loop defines again makes its older copies stale, which `version` tells. */
typedef struct {
    X86Reg value;
    uint32_t version;
} Content;

typedef struct {
    const X86Function *fn;
    Arena arena;
    uint32_t place_count; /* The registers, then the slots. */
    Content *now;
    uint32_t *versions;
    X86Reg **at_start; /* By block; NULL until a path reaches it. */

    Text *why; /* Set for the last round, once nothing changes. */
    bool failed;
} Checker;

static X86Reg held(const Checker *c, uint32_t place) {
    Content content = c->now[place];
    return content.version == c->versions[content.value] ? content.value : 0;
}

static uint32_t slot_of(const Checker *c, X86Reg value) {
    return REGISTER_COUNT + c->fn->regs.items[value].slot;
}

static uint32_t memory_place(const Checker *c, const X86Inst *inst) {
    uint32_t slot = (uint32_t)inst->place.slot;
    return inst->place.anchor == AT_SPILL ? slot_of(c, slot) : REGISTER_COUNT + slot;
}

static void expect(Checker *c, const X86Inst *inst, X86Reg value, uint32_t place) {
    if (!c->why || c->failed || held(c, place) == value)
        return;
    c->failed = true;
    text_format(c->why, "in @%s, block %u: %s wants v%u in %s %u, which holds v%u\n",
                c->fn->ir->global->name, inst->block->id, x86_op_info[inst->op].mnemonic, value,
                place < REGISTER_COUNT ? "register" : "slot",
                place < REGISTER_COUNT ? place : place - REGISTER_COUNT, held(c, place));
}

static void define(Checker *c, X86Reg value, uint32_t place) {
    c->versions[value] += !x86_is_constant(c->fn, value);
    c->now[place] = (Content){value, c->versions[value]};
}

static void run_copy(Checker *c, const X86Inst *inst) {
    Content *from = &c->now[x86_is(inst, X86_LOADS) ? memory_place(c, inst) : inst->uses_at[USE_A]];
    Content *to = &c->now[x86_is(inst, X86_STORES) ? memory_place(c, inst) : inst->result_at];
    if (x86_is(inst, X86_SWAPS))
        SWAP(*from, *to);
    else
        *to = *from;
}

static void destroy(Checker *c, RegisterSet registers) {
    for (; registers; registers &= registers - 1)
        c->now[trailing_zeros(registers)] = (Content){0};
}

static void check_constraints(Checker *c, const X86Inst *inst) {
    if (x86_is(inst, X86_TIED | X86_FMA))
        expect(c, inst, inst->uses[x86_tied_use(inst)], inst->result_at);

    X86Fixed fixed = x86_fixed_registers(inst);
    if (fixed.use)
        expect(c, inst, inst->uses[fixed.use], fixed.use_at);
    destroy(c, fixed.destroyed);

    for (uint32_t i = 0; i < inst->use_count; i++) {
        X86Reg value = inst->uses[i];
        if (!value || (fixed.destroyed && i == fixed.use))
            continue;
        if (i >= USE_PASSED)
            expect(c, inst, value, inst->passed_in[i - USE_PASSED]);
        else if (!i || i != inst->folded)
            expect(c, inst, value, inst->uses_at[i]);
        else if (inst->place.anchor == AT_SPILL)
            expect(c, inst, value, memory_place(c, inst));
    }
}

static void run(Checker *c, const X86Inst *inst) {
    if (inst->is_copy) {
        run_copy(c, inst);
        return;
    }
    check_constraints(c, inst);
    if (x86_is(inst, X86_CLOBBERS))
        destroy(c, ~(RegisterSet)CALLEE_SAVED);
    if (inst->result)
        define(c, inst->result,
               inst->op == X86_RESULT ? (uint32_t)inst->immediate : inst->result_at);
}

static uint32_t phi_place(const Checker *c, const X86Inst *phi) {
    return phi->result_at == NOWHERE ? slot_of(c, phi->result) : phi->result_at;
}

/* Returns whether less is now known at the start of `to`. */
static bool follow_edge(Checker *c, const X86Block *from, const X86Block *to) {
    X86_EACH_PHI (phi, to) {
        X86Reg operand = x86_phi_operand(phi, from);
        if (operand)
            expect(c, phi, operand, phi_place(c, phi));
    }
    X86_EACH_PHI (phi, to)
        define(c, phi->result, phi_place(c, phi));
    bool is_first = !c->at_start[to->id], changed = is_first;
    if (is_first)
        c->at_start[to->id] = NEW_ARRAY(&c->arena, X86Reg, c->place_count);
    X86Reg *known = c->at_start[to->id];
    for (uint32_t place = 0; place < c->place_count; place++) {
        if (is_first || (known[place] && known[place] != held(c, place))) {
            known[place] = is_first ? held(c, place) : 0;
            changed = true;
        }
    }
    return changed;
}

static bool run_all(Checker *c) {
    bool changed = false;
    VEC_EACH (block, c->fn->blocks) {
        for (uint32_t place = 0; place < c->place_count; place++) {
            X86Reg value = c->at_start[block->id][place];
            c->now[place] = (Content){value, c->versions[value]};
        }
        X86_EACH_INST (inst, block)
            if (inst->op != X86_PHI)
                run(c, inst);
        VEC_EACH (succ, block->succs)
            changed |= follow_edge(c, block, succ) && succ->id <= block->id;
    }
    return changed;
}

bool x86_check_allocation(const X86Function *fn, Text *why) {
    Checker c = {.fn = fn, .place_count = REGISTER_COUNT + fn->frame.slots.count};
    c.now = NEW_ARRAY(&c.arena, Content, c.place_count);
    c.versions = NEW_ARRAY(&c.arena, uint32_t, fn->regs.count);
    c.at_start = NEW_ARRAY(&c.arena, X86Reg *, fn->blocks.count);
    c.at_start[0] = NEW_ARRAY(&c.arena, X86Reg, c.place_count);

    while (run_all(&c)) {
    }
    c.why = why;
    run_all(&c);
    arena_free(&c.arena);
    return !c.failed;
}
