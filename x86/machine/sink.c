/* Moves each instruction down to where it is needed, so that other paths go without it. */
#include "x86/machine/code.h"

enum { MAX_STEPS = 16 }; /* Up the tree of dominators. */

static X86Block *parent_of(const X86Block *block) {
    return block->preds.count == 1 ? block->preds.items[0] : block->dominator;
}

/* A block that dominates both: the nearest if it is found soon, and else the entry. */
static X86Block *common_dominator(const X86Function *fn, X86Block *a, X86Block *b) {
    for (int steps = 0; steps < MAX_STEPS && a != b; steps++) {
        if (a->id < b->id)
            SWAP(a, b);
        a = parent_of(a);
    }
    return a == b ? a : fn->blocks.items[0];
}

static void note_use(const X86Function *fn, X86Block **needed_in, X86Reg reg, X86Block *block) {
    if (reg)
        needed_in[reg] = needed_in[reg] ? common_dominator(fn, needed_in[reg], block) : block;
}

static bool is_worth_sinking(const X86Block *from, const X86Block *to) {
    if (to->id <= from->id || to->frequency >= 0.99F * from->frequency)
        return false;
    if (to->loop && !x86_in_loop(to->loop, from))
        return false;

    /* An edge that gets code takes a jump. */
    return !to->is_extra || to->first->op != X86_JUMP || to->frequency <= 0.25F * from->frequency;
}

/* A load goes only along the one way to its place, and past no effect. `has_effect` is by block id,
 * and for the load's own block covers what follows it. */
static bool is_free_load(const X86Inst *inst, const X86Block *to, const bool *has_effect) {
    if (!x86_is_plain_load(inst))
        return false;
    for (int steps = 0; steps < MAX_STEPS && to != inst->block; steps++) {
        if (to->preds.count != 1 || has_effect[to->preds.items[0]->id])
            return false;
        to = to->preds.items[0];
    }
    return to == inst->block;
}

static void move_to_start(X86Inst *inst, X86Block *to) {
    X86Inst *first = to->first;
    while (first->op == X86_PHI)
        first = first->next;
    x86_move(to, first, inst);
}

/* Backwards, so that all uses of a value have settled when its turn comes. */
void x86_sink(X86Function *fn, Arena *arena) {
    X86Block **needed_in = NEW_ARRAY(arena, X86Block *, fn->regs.count);
    VEC_EACH (block, fn->blocks)
        X86_EACH_PHI (phi, block)
            VEC_EACH (pred, block->preds)
                note_use(fn, needed_in, x86_phi_operand(phi, pred), pred);

    bool *has_effect = NEW_ARRAY(arena, bool, fn->blocks.count);
    for (uint32_t id = fn->blocks.count; id--;) {
        X86Inst *inst = fn->blocks.items[id]->last;
        for (X86Inst *prev; inst && inst->op != X86_PHI; inst = prev) {
            prev = inst->prev;
            X86Block *to = needed_in[inst->result];
            if (to && (x86_is_pure(inst) || is_free_load(inst, to, has_effect)) &&
                is_worth_sinking(inst->block, to))
                move_to_start(inst, to);

            has_effect[id] |= x86_has_effect(inst) && inst != inst->block->last;
            for (uint32_t i = 0; i < inst->use_count; i++)
                note_use(fn, needed_in, inst->uses[i], inst->block);
        }
    }
}
