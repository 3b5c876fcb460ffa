/* Clean-ups of machine code in SSA form, which let selection stay plain: dead and repeated
 * instructions go, invariants leave loops, loads are folded (x86/select/fold_loads.c), and what
 * only some paths need moves down to those (sink.c). */
#include "x86/machine/code.h"

enum { MAX_TWIN_DISTANCE = 16, MAX_LOOPS_LEFT = 4, MAX_ROUNDS = 6 };

typedef struct {
    X86Function *fn;
    Arena arena;
    X86Reg *renamed; /* What stands for each register whose instruction was a repeat. */
    Table seen;      /* The pure instructions so far. */
} Optimizer;

/* Marks in `position`. */
static void remove_dead(Optimizer *o) {
    VEC(X86Inst *) work = {0};
    VEC_EACH (block, o->fn->blocks) {
        X86_EACH_INST (inst, block) {
            inst->position = x86_has_effect(inst);
            if (inst->position)
                VEC_PUSH(&o->arena, work, inst);
        }
    }
    while (work.count) {
        X86Inst *inst = VEC_POP(work), *feeder = x86_is(inst, X86_GLUED) ? inst->prev : NULL;
        while (feeder && x86_is(feeder, X86_GLUED) && !x86_is(feeder, X86_SETS_FLAGS))
            feeder = feeder->prev;
        for (uint32_t i = 0; i <= inst->use_count; i++) {
            X86Inst *def = i == inst->use_count ? feeder : x86_def(o->fn, inst->uses[i]);
            if (def && def->block && !def->position) {
                def->position = true;
                VEC_PUSH(&o->arena, work, def);
            }
        }
    }
    VEC_EACH (block, o->fn->blocks)
        X86_EACH_INST (inst, block)
            if (!inst->position)
                x86_remove(inst);
}

static void set_phi_widths(X86Function *fn, uint8_t zero_from) {
    VEC_EACH (block, fn->blocks)
        X86_EACH_PHI (phi, block)
            fn->regs.items[phi->result].zero_from = zero_from;
}

/* Makes each phi as wide as its widest operand. Returns whether any grew. */
static bool widen_phis(X86Function *fn) {
    X86RegInfo *regs = fn->regs.items;
    bool grew = false;
    VEC_EACH (block, fn->blocks) {
        X86_EACH_PHI (phi, block) {
            for (uint32_t i = 0; i < block->preds.count; i++) {
                X86Reg operand = phi->uses[USE_A + i];
                uint8_t width = operand ? regs[operand].zero_from : 64;
                grew |= width > regs[phi->result].zero_from;
                regs[phi->result].zero_from = MAX(regs[phi->result].zero_from, width);
            }
        }
    }
    return grew;
}

/* Finds the upper bits of each phi that are 0, by assuming all until an operand says otherwise. */
static void bound_phis(X86Function *fn) {
    set_phi_widths(fn, 0);
    for (int round = 0; round < MAX_ROUNDS; round++)
        if (!widen_phis(fn))
            return;
    set_phi_widths(fn, 64);
}

static bool same_operation(const void *item, const void *key) {
    const X86Inst *a = item, *b = key;
    return a->op == b->op && a->size == b->size && a->immediate == b->immediate &&
           !memcmp(a->uses, b->uses, USE_PASSED * sizeof(X86Reg)) && x86_same_base(a, b) &&
           a->place.offset == b->place.offset;
}

static uint64_t hash_operation(const X86Inst *inst) {
    uint64_t hash =
        hash_mix(inst->op + ((uint64_t)inst->immediate << 16), (uint64_t)inst->place.offset);
    hash = hash_mix(hash + inst->place.slot, (uint64_t)inst->uses[USE_A] << 32 | inst->uses[USE_B]);
    return hash_mix(hash + inst->uses[USE_C],
                    (uint64_t)inst->uses[USE_BASE] << 32 | inst->uses[USE_INDEX]);
}

static bool is_available(const X86Function *fn, const X86Block *home, const X86Block *block) {
    return home == block ||
           (!home->is_extra && ir_dominates(&fn->cfg, home->source, block->source));
}

static bool is_invariant(const X86Function *fn, const X86Inst *inst, const X86Loop *loop) {
    for (uint32_t i = 0; i < inst->use_count; i++)
        if (x86_is_made_in(fn, loop, inst->uses[i]))
            return false;
    return true;
}

static void hoist(const X86Function *fn, X86Inst *inst) {
    const X86Loop *loop = inst->block->loop;
    X86Block *best = inst->block;
    for (int depth = 0; loop && depth < MAX_LOOPS_LEFT && is_invariant(fn, inst, loop);
         loop = loop->parent, depth++)
        if (loop->header->dominator->frequency * 1.5F < best->frequency)
            best = loop->header->dominator;
    if (best != inst->block && !x86_is(inst, X86_TRAPS))
        x86_move(best, x86_group_start(best->last), inst);
}

/* The first of the instructions that compute the same, if it can serve this one's users. */
static X86Reg share_pure(Optimizer *o, X86Inst *inst) {
    if (!x86_is_pure(inst))
        return 0;
    if (x86_is_idle(o->fn, inst))
        return inst->uses[USE_A];

    hoist(o->fn, inst);
    X86Inst **first =
        (X86Inst **)table_slot(&o->arena, &o->seen, hash_operation(inst), same_operation, inst);
    if (*first && is_available(o->fn, (*first)->block, inst->block))
        return (*first)->result;
    *first = inst;
    return 0;
}

/* Shuffles load a source once for each use, in the hope that each will fold. */
static X86Reg share_load(const X86Inst *inst) {
    if (!inst->result || inst->size < 16 || !x86_reads_memory(inst) || x86_has_effect(inst))
        return 0;
    const X86Inst *twin = inst->prev;
    for (int steps = 0; twin && steps < MAX_TWIN_DISTANCE && !x86_has_effect(twin);
         twin = twin->prev, steps++)
        if (same_operation(twin, inst) && twin->folded == inst->folded)
            return twin->result;
    return 0;
}

/* Whether two load ports would take longer than three ports for the rest. */
static bool is_bound_by_loads(const X86Block *block) {
    uint32_t loads = 0, others = 0;
    X86_EACH_INST (inst, block) {
        loads += x86_reads_memory(inst);
        others += inst->size >= 16 && !x86_is(inst, X86_LOADS | X86_STORES);
    }
    return 3 * loads > 2 * others;
}

static void rename_uses(const Optimizer *o, X86Inst *inst) {
    for (uint32_t i = 0; i < inst->use_count; i++)
        if (o->renamed[inst->uses[i]])
            inst->uses[i] = o->renamed[inst->uses[i]];
}

/* Loads are shared before folding where they are the bottleneck, and else if they did not fold. */
typedef enum { PURE_REPEATS, BUSY_LOADS, ALL_LOADS } Repeats;

static void drop_repeats(Optimizer *o, Repeats kind) {
    bool has_dropped = false;
    VEC_EACH (block, o->fn->blocks) {
        bool is_skipped = kind == BUSY_LOADS && !is_bound_by_loads(block);
        X86_EACH_INST (inst, block) {
            if (has_dropped)
                rename_uses(o, inst);
            if (is_skipped)
                continue;
            X86Reg twin = kind == PURE_REPEATS ? share_pure(o, inst) : share_load(inst);
            if (twin) {
                o->renamed[inst->result] = twin;
                has_dropped = true;
                x86_remove(inst);
            }
        }
    }
    VEC_EACH (block, o->fn->blocks)
        X86_EACH_PHI (phi, block)
            rename_uses(o, phi);
}

void x86_optimize(X86Function *fn) {
    Optimizer o = {.fn = fn};
    o.renamed = NEW_ARRAY(&o.arena, X86Reg, fn->regs.count);
    table_reserve(&o.arena, &o.seen, fn->regs.count / 2);
    remove_dead(&o);
    bound_phis(fn);
    drop_repeats(&o, PURE_REPEATS);
    drop_repeats(&o, BUSY_LOADS);
    x86_derive_windows(fn);

    const uint32_t *use_counts = x86_count_uses(fn, &o.arena);
    x86_scale_fields(fn, use_counts);
    x86_fold_memory(fn, use_counts, &o.arena);
    drop_repeats(&o, ALL_LOADS);

    if (fn->blocks.count > 1)
        x86_sink(fn, &o.arena);
    arena_free(&o.arena);
}
