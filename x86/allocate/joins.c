/* Which values are in which registers where paths meet.
 *
 * A join follows its busiest predecessor. A loop's header also looks ahead: it loads what the loop
 * uses and drops what it does not, as far as the loop's own values leave room, so that spills and
 * reloads stay outside. */
#include <stdlib.h>

#include "x86/allocate/allocator.h"

enum { MAX_LIFTED = 2 };

typedef struct {
    X86Reg value;
    uint32_t weight;
} Candidate;
typedef VEC(Candidate) Candidates;

static int heaviest_first(const void *first, const void *second) {
    const Candidate *x = first, *y = second;
    return x->weight != y->weight ? (x->weight < y->weight) - (x->weight > y->weight)
                                  : (x->value > y->value) - (x->value < y->value);
}

static void sort(Candidates *candidates) {
    if (candidates->count > 1)
        qsort(candidates->items, candidates->count, sizeof(Candidate), heaviest_first);
}

static uint32_t find_in(const Registers *registers, X86Reg value) {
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

/* A value stays if few paths would have to reload it, or the loop around wants it back anyway. */
static void keep_common(Allocator *a, const Registers *before) {
    const X86Block *block = a->block;
    const Registers *header = block->loop ? a->blocks[block->loop->header->id].at_start : NULL;
    EACH_REGISTER (reg, before->taken) {
        X86Reg value = before->holds[reg];
        if (!is_wanted(a, value))
            continue;
        float missing = 0;
        VEC_EACH (pred, block->preds) {
            const Registers *other = a->blocks[pred->id].at_end;
            if (other && other->holds[reg] != value && find_in(other, value) == NOWHERE)
                missing += pred->frequency;
        }
        if (missing * 4 < block->frequency || (header && header->holds[reg] == value))
            x86_assign(a, value, reg);
    }
}

static void consider(Allocator *a, Candidates *candidates, X86Reg value) {
    const X86Loop *loop = a->block->loop;
    uint32_t uses =
        x86_first_use_from(a, value, a->blocks[loop->last].end + 1) - a->values[value].next_use;
    bool is_constant = x86_is_constant(a->fn, value);
    if (!is_constant || (uses && !a->loops[loop->id].has_call))
        VEC_PUSH(&a->arena, *candidates, {value, is_constant ? 2 * uses - 1 : 2 * uses});
}

static Candidates find_invariants(Allocator *a, const Registers *before) {
    const X86Loop *loop = a->block->loop;
    Candidates candidates = {0};
    EACH_REGISTER (reg, before->taken)
        if (is_wanted(a, before->holds[reg]))
            consider(a, &candidates, before->holds[reg]);
    for (uint32_t id = a->block->id; id <= loop->last && !loop->has_inner; id++) {
        const X86Block *block = a->fn->blocks.items[id];
        if (block->frequency * 4 < a->block->frequency)
            continue;
        X86_EACH_INST (inst, block) {
            for (uint32_t i = 0; i < inst->use_count && inst->op != X86_PHI; i++) {
                const X86Inst *def = x86_def(a->fn, inst->uses[i]);
                if (def &&
                    (!def->block || (!x86_in_loop(loop, def->block) && is_wanted(a, def->result))))
                    consider(a, &candidates, def->result);
            }
        }
    }
    sort(&candidates);
    return candidates;
}

/* Keeps in place the invariants that have room, and returns those that still need a register. */
static X86Regs keep_invariants(Allocator *a, const Registers *before) {
    const LoopInfo *loop = &a->loops[a->block->loop->id];
    int room[2];
    for (int kind = 0; kind < 2; kind++)
        room[kind] = __builtin_popcount(a->usable[kind]) - (int)loop->pressure[kind];
    VEC_EACH (value, a->blocks[a->block->id].live_in)
        room[is_vector(a, value)]++;
    Candidates candidates = find_invariants(a, before);
    X86Regs chosen = {0}, homeless = {0};
    bool has_spare[2] = {loop->has_call, loop->has_call};
    VEC_EACH (candidate, candidates) {
        bool kind = is_vector(a, candidate.value);
        if (candidate_index && candidate.value == candidates.items[candidate_index - 1].value)
            continue;
        if (room[kind]-- > 0) {
            VEC_PUSH(&a->arena, chosen, candidate.value);
        } else if (candidate.weight && !has_spare[kind]) {
            has_spare[kind] = true; /* Those left out need a register to be reloaded into. */
            for (uint32_t i = chosen.count; i--;) {
                if (is_vector(a, chosen.items[i]) == kind) {
                    chosen.items[i] = 0;
                    break;
                }
            }
        }
    }
    VEC_EACH (value, chosen) {
        uint32_t reg = find_in(before, value);
        if (reg != NOWHERE && (!loop->has_call || BIT(reg) & CALLEE_SAVED))
            x86_assign(a, value, reg);
        else if (value)
            VEC_PUSH(&a->arena, homeless, value);
    }
    return homeless;
}

static void place_phis(Allocator *a, const X86Block *busiest, bool is_header) {
    const Registers *before = a->blocks[busiest->id].at_end;
    uint32_t position = a->inst->position;
    Candidates rest = {0};
    for (const X86Inst *phi = a->block->first; phi->op == X86_PHI; phi = phi->next) {
        uint32_t reg = find_in(before, phi->uses[USE_A + a->blocks[busiest->id].pred_index]);
        uint32_t wish = x86_wished_register(a, phi->result);
        if (!is_header && wish != NOWHERE && !((before->taken | a->now.taken) & BIT(wish)) &&
            !a->values[phi->result].crosses_call)
            reg = wish;
        bool is_exposed = is_header && a->values[phi->result].crosses_call && reg < XMM0 &&
                          !(BIT(reg) & CALLEE_SAVED);
        if (reg != NOWHERE && !a->now.holds[reg] && !is_exposed)
            x86_assign(a, phi->result, reg);
        else
            VEC_PUSH(&a->arena, rest, {phi->result, ~x86_use_distance(a, phi->result, position)});
    }
    sort(&rest);
    VEC_EACH (phi, rest) {
        uint32_t reg = x86_choose_free(a, phi.value, UINT32_MAX), distance;
        if (reg == NOWHERE) {
            reg = x86_choose_victim(a, a->usable[is_vector(a, phi.value)], position, &distance);
            if (distance <= ~phi.weight)
                continue;
            x86_release(a, reg);
        }
        x86_assign(a, phi.value, reg);
    }
    for (X86Inst *phi = a->block->first; phi->op == X86_PHI; phi = phi->next) {
        Value *value = &a->values[phi->result];
        phi->result_at = value->at;
        a->blocks[a->block->id].last_phi = phi;
        value->needs_slot |= value->at == NOWHERE;
    }
}

static bool is_stored_on_all_paths(const Allocator *a, X86Reg value) {
    VEC_EACH (pred, a->block->preds) {
        const Registers *other = a->blocks[pred->id].at_end;
        uint32_t reg = other ? find_in(other, value) : NOWHERE;
        if (reg != NOWHERE && !(other->stored & BIT(reg)))
            return false;
    }
    return true;
}

void x86_enter_join(Allocator *a) {
    X86Block *block = a->block, *busiest = NULL;
    VEC_EACH (pred, block->preds)
        if (pred->id < block->id && (!busiest || pred->frequency > busiest->frequency))
            busiest = pred;
    assert(busiest);
    const Registers *before = a->blocks[busiest->id].at_end;
    bool is_header = block->loop && block->loop->header == block;
    X86Regs homeless = {0};
    if (is_header)
        homeless = keep_invariants(a, before);
    else
        keep_common(a, before);
    place_phis(a, busiest, is_header);
    VEC_EACH (value, homeless) {
        uint32_t reg = x86_choose_free(
            a, value, a->loops[block->loop->id].has_call ? CALLEE_SAVED : UINT32_MAX);
        if (reg != NOWHERE)
            x86_assign(a, value, reg);
    }
    EACH_REGISTER (reg, a->now.taken) {
        X86Reg value = a->now.holds[reg];
        if (is_header)
            a->values[value].preferred = (uint8_t)reg;
        if (x86_def(a->fn, value)->block != block && is_stored_on_all_paths(a, value))
            a->now.stored |= BIT(reg);
    }
    a->blocks[block->id].at_start = COPY_ARRAY(&a->arena, Registers, &a->now, 1);
}

static void connect_edge(Allocator *a, X86Block *pred, const X86Block *join) {
    const Registers *from = a->blocks[pred->id].at_end, *to = a->blocks[join->id].at_start;
    a->block = pred;
    a->inst = pred->last;
    EACH_REGISTER (reg, from->taken & ~from->stored) {
        X86Reg value = from->holds[reg];
        uint32_t there = to->holds[reg] == value ? reg : find_in(to, value);
        if ((there == NOWHERE || to->stored & BIT(there)) && x86_is_live_in(a, join, value))
            x86_save(a, value, reg);
    }
    EACH_REGISTER (reg, to->taken) {
        X86Reg value = to->holds[reg];
        if (x86_def(a->fn, value)->block != join)
            VEC_PUSH(&a->arena, a->moves,
                     {value, value,
                      (uint8_t)(from->holds[reg] == value ? reg : find_in(from, value)),
                      (uint8_t)reg, 0});
    }
    for (const X86Inst *phi = join->first; phi->op == X86_PHI; phi = phi->next) {
        X86Reg value = phi->uses[USE_A + a->blocks[pred->id].pred_index];
        if (value)
            VEC_PUSH(&a->arena, a->moves,
                     {value, phi->result, (uint8_t)find_in(from, value), phi->result_at, 0});
    }
    x86_move_in_parallel(a, 0);
}

/* Does the moves of an edge ahead of its branch if the other edge does not mind, which spares a
 * block and a jump. They go before the compare too if they can, so that it still fuses with the
 * branch. */
static void lift_moves(Allocator *a, X86Block *edge) {
    X86Block *fork = edge->preds.count == 1 ? edge->preds.items[0] : NULL;
    if (!fork || fork->last->op != X86_BRANCH || edge->frequency * 3 < fork->frequency ||
        edge->first == edge->last || a->blocks[fork->id].has_lifted)
        return;
    const X86Block *other = fork->succs.items[fork->succs.items[0] == edge];
    RegisterSet written = 0;
    uint32_t count = 0;
    for (const X86Inst *inst = edge->first; inst != edge->last; inst = inst->next) {
        if (!inst->result || inst->op == X86_XCHG ||
            (!inst->is_copy && !x86_is_constant(a->fn, inst->result)))
            return;
        written |= BIT(inst->result_at);
        count++;
    }
    if (written & a->blocks[other->id].entered_with ||
        (count > MAX_LIFTED && edge->frequency < 4 * other->frequency))
        return;
    X86Inst *compare = fork->last->prev;
    bool passes = compare && x86_is(compare, X86_SETS_FLAGS) && !compare->result;
    for (uint32_t i = 0; passes && i < USE_PASSED; i++)
        passes = !compare->uses[i] || !(written & BIT(compare->uses_at[i]));
    while (edge->first != edge->last) {
        X86Inst *inst = edge->first;
        x86_remove(inst);
        x86_insert(fork, passes ? compare : fork->last, inst);
    }
    a->blocks[fork->id].has_lifted = true;
}

void x86_connect_join(Allocator *a, X86Block *join) {
    VEC_EACH (pred, join->preds) {
        connect_edge(a, pred, join);
        lift_moves(a, pred);
    }
}
