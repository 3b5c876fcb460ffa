/* Which values are in which registers where paths meet.
 *
 * A join follows its busiest predecessor. A loop's header also looks ahead (loops.c): it loads what
 * the loop uses and drops what it does not, so that spills and reloads stay outside. */
#include "base/sort.h"
#include "x86/machine/allocate/allocator.h"

enum { MAX_LIFTED = 2 };

static int by_gain(const void *first, const void *second, const void *context) {
    (void)context;
    const Candidate *x = first, *y = second;
    return x->gain != y->gain ? ORDER(y->gain, x->gain) : ORDER(x->value, y->value);
}

void x86_rank(Candidates *candidates) {
    sort_items(candidates->items, candidates->count, sizeof(Candidate), by_gain, NULL);
}

uint32_t x86_find_in(const Registers *registers, X86Reg value) {
    EACH_REGISTER (reg, registers->taken)
        if (registers->holds[reg] == value)
            return reg;
    return NOWHERE;
}

static bool is_wanted(const Allocator *a, X86Reg value) {
    if (a->values[value].is_untracked)
        return x86_use_distance(a, value, a->inst->position) != NO_USE &&
               x86_is_constant(a->fn, value);
    return x86_is_live_in(a, a->block, value);
}

/* The share of the ways into the block on which the value is in that register, or in any. */
static float share_holding(const Allocator *a, X86Reg value, uint32_t reg) {
    float missing = 0;
    VEC_EACH (pred, a->block->preds) {
        const Registers *other = a->blocks[pred->id].at_end;
        if (!other || (reg != NOWHERE && other->holds[reg] == value))
            continue;
        if (reg != NOWHERE || x86_find_in(other, value) == NOWHERE)
            missing += pred->frequency;
    }
    return 1 - missing / a->block->frequency;
}

/* What the loop around wants back stays in place if some paths have left it there. */
static void keep_for_header(Allocator *a, const Registers *header) {
    EACH_REGISTER (reg, header->taken) {
        X86Reg value = header->holds[reg];

        bool is_invariant = !x86_is_made_in(a->fn, a->block->loop, value);
        if ((is_invariant || is_wanted(a, value)) && share_holding(a, value, reg) >= 0.25F)
            x86_assign(a, value, reg);
    }
}

/* Any other value stays if most paths have it in a register. */
static void keep_common(Allocator *a, const Registers *before) {
    if (a->block->loop)
        keep_for_header(a, a->blocks[a->block->loop->header->id].at_start);

    EACH_REGISTER (reg, before->taken) {
        X86Reg value = before->holds[reg];
        if (a->values[value].at != NOWHERE || !is_wanted(a, value) ||
            share_holding(a, value, NOWHERE) < 0.5F)
            continue;
        uint32_t home = a->now.holds[reg] ? x86_choose_free(a, value, ~before->taken) : reg;
        if (home != NOWHERE)
            x86_assign(a, value, home);
    }
}

/* Keeps in place the invariants whose registers suit them. */
static void keep_invariants(Allocator *a, Invariants invariants, const Registers *before) {
    VEC_EACH (invariant, invariants) {
        uint32_t reg = x86_find_in(before, invariant.value);
        if (reg != NOWHERE && invariant.homes & BIT(reg))
            x86_assign(a, invariant.value, reg);
    }
}

static void place_other_invariants(Allocator *a, Invariants invariants) {
    VEC_EACH (invariant, invariants) {
        if (a->values[invariant.value].at != NOWHERE)
            continue;
        uint32_t reg = x86_choose_free(a, invariant.value, invariant.homes);
        if (reg == NOWHERE)
            reg = x86_choose_free(a, invariant.value, UINT32_MAX);
        if (reg != NOWHERE)
            x86_assign(a, invariant.value, reg);
    }
}

/* Whether a phi may take the register that it wishes for: nothing else must have to leave it. */
static bool is_free_for(const Allocator *a, const X86Inst *phi, uint32_t reg,
                        const Registers *before) {
    const Value *value = &a->values[phi->result];
    if (a->now.taken & BIT(reg) || (value->crosses_call && !(BIT(reg) & CALLEE_SAVED)))
        return false;
    return !(before->taken & BIT(reg)) || value->phi;
}

static void place_phis(Allocator *a, const X86Block *busiest, bool is_header) {
    const Registers *before = a->blocks[busiest->id].at_end;
    uint32_t position = a->inst->position;
    Candidates rest = {0};
    X86_EACH_PHI (phi, a->block) {
        uint32_t reg = x86_find_in(before, x86_phi_operand(phi, busiest));
        uint32_t wish = x86_wished_register(a, phi->result);
        if (!is_header && wish != NOWHERE && is_free_for(a, phi, wish, before))
            reg = wish;
        bool is_exposed = is_header && a->values[phi->result].crosses_call &&
                          !is_vector_register(reg) && !(BIT(reg) & CALLEE_SAVED);
        if (reg != NOWHERE && !a->now.holds[reg] && !is_exposed)
            x86_assign(a, phi->result, reg);
        else
            VEC_PUSH(&a->arena, rest,
                     {phi->result, -(double)x86_use_distance(a, phi->result, position)});
    }
    x86_rank(&rest);
    VEC_EACH (phi, rest) {
        uint32_t reg = x86_choose_free(a, phi.value, UINT32_MAX), distance;
        if (reg == NOWHERE) {
            reg = x86_choose_victim(a, a->usable[is_vector(a, phi.value)], position, &distance);
            if (distance <= -phi.gain)
                continue;
            x86_release(a, reg);
        }
        x86_assign(a, phi.value, reg);
    }
    X86_EACH_PHI (phi, a->block) {
        Value *value = &a->values[phi->result];
        phi->result_at = value->at;
        x86_offer_register(a, phi->result);
        a->blocks[a->block->id].last_phi = phi;
        value->needs_slot |= value->at == NOWHERE;
    }
}

static const X86Block *busiest_entry(const X86Block *join) {
    const X86Block *busiest = NULL;
    VEC_EACH (pred, join->preds)
        if (pred->id < join->id && (!busiest || pred->frequency > busiest->frequency))
            busiest = pred;
    assert(busiest);
    return busiest;
}

void x86_enter_join(Allocator *a) {
    X86Block *block = a->block;
    const X86Block *leader = busiest_entry(block);
    const Registers *before = a->blocks[leader->id].at_end;
    if (block->loop && block->loop->header == block) {
        Invariants invariants = x86_choose_invariants(a, before);
        keep_invariants(a, invariants, before);
        place_phis(a, leader, true);
        place_other_invariants(a, invariants);
        EACH_REGISTER (reg, a->now.taken)
            a->values[a->now.holds[reg]].preferred = (uint8_t)reg;
    } else {
        keep_common(a, before);
        place_phis(a, leader, false);
    }

    a->blocks[block->id].at_start = COPY_ARRAY(&a->arena, Registers, &a->now, 1);
}

static void connect_edge(Allocator *a, X86Block *pred, const X86Block *join) {
    const Registers *from = a->blocks[pred->id].at_end, *to = a->blocks[join->id].at_start;
    a->block = pred;
    a->inst = pred->last;
    EACH_REGISTER (reg, from->taken) {
        X86Reg value = from->holds[reg];
        if (x86_find_in(to, value) == NOWHERE && x86_is_live_in(a, join, value))
            x86_save(a, value, reg);
    }
    EACH_REGISTER (reg, to->taken) {
        X86Reg value = to->holds[reg];
        if (x86_def(a->fn, value)->block != join)
            VEC_PUSH(&a->arena, a->moves, {value, value, x86_find_in(from, value), reg, 0});
    }
    X86_EACH_PHI (phi, join) {
        X86Reg value = x86_phi_operand(phi, pred);
        if (value)
            VEC_PUSH(&a->arena, a->moves,
                     {value, phi->result, x86_find_in(from, value), phi->result_at, 0});
    }
    x86_move_in_parallel(a, 0);
}

/* Does the moves of an edge ahead of its branch if the other edge does not mind, which spares a
 * block and a jump. They go before the compare too if they can, so that it still fuses with the
 * branch. */
static void lift_moves(Allocator *a, X86Block *edge) {
    X86Block *fork = edge->preds.count == 1 ? edge->preds.items[0] : NULL;
    if (!fork || fork->last->op != X86_BRANCH || edge->frequency * 3 < fork->frequency ||
        edge->loop != fork->loop || edge->first == edge->last || a->blocks[fork->id].has_lifted)
        return;
    const X86Block *other = fork->succs.items[fork->succs.items[0] == edge];
    RegisterSet written = 0;
    uint32_t count = 0;
    for (const X86Inst *inst = edge->first; inst != edge->last; inst = inst->next) {
        if (!inst->result || x86_is(inst, X86_SWAPS) ||
            (!inst->is_copy && !x86_is_constant(a->fn, inst->result)))
            return;
        written |= BIT(inst->result_at);
        count++;
    }
    bool opens_frame = a->blocks[fork->id].is_early && written & CALLEE_SAVED;
    if (opens_frame || written & a->blocks[other->id].entered_with ||
        (count > MAX_LIFTED && edge->frequency < 4 * other->frequency))
        return;
    X86Inst *compare = fork->last->prev;
    bool passes = compare && x86_is(compare, X86_SETS_FLAGS) && !compare->result;
    for (uint32_t i = 0; passes && i < USE_PASSED; i++)
        passes = !compare->uses[i] || !(written & BIT(compare->uses_at[i]));
    while (edge->first != edge->last)
        x86_move(fork, passes ? compare : fork->last, edge->first);
    a->blocks[fork->id].has_lifted = true;
}

void x86_connect_join(Allocator *a, X86Block *join) {
    VEC_EACH (pred, join->preds) {
        connect_edge(a, pred, join);
        lift_moves(a, pred);
    }
}
