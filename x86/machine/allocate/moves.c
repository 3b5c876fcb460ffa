/* The instructions that the allocator adds: copies, spills, reloads and constants, singly or as a
 * parallel move. None of them touches the flags. */
#include "x86/machine/allocate/allocator.h"

static X86Inst *add_copy(Allocator *a, X86Op op, uint32_t size, X86Reg value) {
    X86Inst *inst = x86_new_inst(a->fn, op, size, 0);
    inst->is_copy = true;
    inst->result = x86_is(inst, X86_STORES) ? 0 : value;
    inst->uses[USE_A] = x86_is(inst, X86_LOADS) ? 0 : value;
    x86_insert(a->inst->block, a->inst, inst);
    return inst;
}

static X86Place home_of(X86Reg value) {
    return (X86Place){.anchor = AT_SPILL, .slot = value};
}

/* The nth slot for values in transit during one parallel move. The first is for a single step. */
static X86Place refuge(Allocator *a, uint32_t n) {
    while (a->refuges.count <= n)
        VEC_PUSH(&a->arena, a->refuges, x86_new_slot(a->fn, 32, 8));
    return (X86Place){.anchor = AT_SLOT, .slot = a->refuges.items[n]};
}

/* A store, or else a load. */
static void transfer(Allocator *a, bool stores, X86Reg value, uint32_t size, uint32_t reg,
                     X86Place place) {
    X86Inst *inst = add_copy(
        a, (stores ? x86_store_op : x86_load_op)(is_vector_register(reg), size), size, value);
    inst->uses_at[USE_A] = inst->result_at = (uint8_t)reg;
    inst->place = place;
}

static void store(Allocator *a, X86Reg value, uint32_t reg, X86Place place) {
    transfer(a, true, value, a->fn->regs.items[value].size, reg, place);
}

static void load(Allocator *a, X86Reg value, uint32_t reg, X86Place place) {
    transfer(a, false, value, a->fn->regs.items[value].size, reg, place);
}

static void copy(Allocator *a, X86Op op, Move move) {
    const X86RegInfo *regs = a->fn->regs.items;
    uint32_t size = MIN(regs[move.value].size, regs[move.target].size);
    if (!is_vector_register(move.to) && regs[move.value].zero_from <= 32)
        size = 4;
    X86Inst *inst = add_copy(a, op, size, move.value);
    inst->uses_at[USE_A] = move.from;
    inst->result_at = move.to;
}

void x86_add_move(Allocator *a, Move move) {
    const X86Inst *def = x86_def(a->fn, move.value);
    if (move.to == NOWHERE) {
        store(a, move.target, move.from, home_of(move.target));
        return;
    }
    a->fn->frame.used |= BIT(move.to);
    if (move.from != NOWHERE && !x86_is(def, X86_IS_FREE)) {
        copy(a, x86_copy_op(is_vector_register(move.to)), move);
    } else if (def->block) {
        load(a, move.value, move.to, home_of(move.value));
    } else {
        X86Inst *twin = x86_copy_inst(a->fn, def);
        twin->result_at = move.to;
        twin->origin = a->inst->origin;
        x86_insert(a->inst->block, a->inst, twin);
    }
}

/* One store after the definition serves every path, unless that place is much the busier. */
void x86_save(Allocator *a, X86Reg saved, uint32_t reg) {
    Value *value = &a->values[saved];
    if (value->is_untracked || value->is_spilled)
        return;
    value->needs_slot = true;
    if (x86_def(a->fn, saved)->block->frequency <= a->block->frequency * 2.1F) {
        value->is_spilled = true;
    } else {
        store(a, saved, reg, home_of(saved));
        VEC_PUSH(&a->arena, a->saves, a->inst->prev);
    }
}

/* A free register to carry a value between slots. If there is none, borrows one. */
static void carry(Allocator *a, X86Reg value, X86Place from, X86Reg target, X86Place to,
                  RegisterSet busy) {
    RegisterSet kind = a->usable[is_vector(a, target)];
    RegisterSet free = kind & ~busy & (~(RegisterSet)CALLEE_SAVED | a->fn->frame.used);
    bool is_constant = x86_is_constant(a->fn, value);
    if (!free && !is_constant)
        free = a->usable[1] & ~busy;
    uint32_t reg = trailing_zeros(free ? free : kind), size = is_vector_register(reg) ? 32 : 8;
    if (!free)
        transfer(a, true, value, size, reg, refuge(a, 0));
    if (is_constant)
        x86_add_move(a, (Move){value, target, NOWHERE, reg, 0});
    else
        load(a, value, reg, from);
    store(a, target, reg, to);
    if (!free)
        transfer(a, false, value, size, reg, refuge(a, 0));
}

static void swap_registers(Allocator *a, Move move, RegisterSet busy) {
    RegisterSet free = a->usable[1] & ~busy;
    X86Op swaps = x86_swap_op(is_vector_register(move.to)), copies = x86_copy_op(true);
    if (swaps) {
        copy(a, swaps, move);
        return;
    }

    X86Reg other = 0;
    VEC_EACH (waiting, a->moves)
        if (waiting.from == move.to && waiting.to != waiting.from)
            other = waiting.value;
    uint32_t spare = trailing_zeros(free);
    if (free)
        copy(a, copies, (Move){other, other, move.to, spare, 0});
    else
        store(a, other, move.to, refuge(a, 0));
    copy(a, copies, (Move){move.value, move.value, move.from, move.to, 0});
    if (free)
        copy(a, copies, (Move){other, other, spare, move.from, 0});
    else
        load(a, other, move.from, refuge(a, 0));
}

/* A move goes once nothing else reads its target. What is then left are cycles, among `busy`. */
static void move_registers(Allocator *a, RegisterSet busy) {
    Move *into[REGISTER_COUNT];
    uint8_t readers[REGISTER_COUNT] = {0};
    RegisterSet waiting = 0;
    for (Move *move = a->moves.items; move < a->moves.items + a->moves.count; move++) {
        if (move->from == NOWHERE || move->to == NOWHERE || move->from == move->to)
            continue;
        into[move->to] = move;
        readers[move->from]++;
        waiting |= BIT(move->to);
    }
    while (waiting) {
        RegisterSet before = waiting;
        EACH_REGISTER (reg, waiting) {
            if (readers[reg])
                continue;
            x86_add_move(a, *into[reg]);
            readers[into[reg]->from]--;
            into[reg]->from = reg;
            waiting &= ~BIT(reg);
        }
        if (waiting != before)
            continue;
        Move *move = into[trailing_zeros(waiting)];
        swap_registers(a, *move, busy);
        EACH_REGISTER (reg, waiting) {
            if (into[reg]->from == move->to)
                into[reg]->from = move->from;
            if (into[reg]->from == reg)
                waiting &= ~BIT(reg);
        }
        move->from = move->to;
        waiting &= ~BIT(move->to);
    }
}

/* Whether a move into a slot finds its value there already. */
static bool is_in_place(const Allocator *a, Move move) {
    const Value *value = &a->values[move.value];
    return move.to == NOWHERE && value->slot_owner == a->values[move.target].slot_owner &&
           (move.from == NOWHERE || value->is_spilled);
}

/* Whether the move reads a slot that the same edge overwrites. */
static bool reads_stale_slot(const Allocator *a, Move move) {
    return move.from == NOWHERE && !is_in_place(a, move) &&
           a->values[a->values[move.value].slot_owner].overwritten_at == a->inst->position + 1;
}

void x86_move_in_parallel(Allocator *a, RegisterSet kept) {
    RegisterSet sources = 0, filled = kept;
    uint32_t refuge_count = 0;
    VEC_EACH (move, a->moves) {
        if (move.to == NOWHERE && !is_in_place(a, move))
            a->values[a->values[move.target].slot_owner].overwritten_at = a->inst->position + 1;
        sources |= move.from == NOWHERE ? 0 : BIT(move.from);
        filled |= move.from == NOWHERE || move.to == NOWHERE ? 0 : BIT(move.to);
    }
    for (Move *move = a->moves.items; move < a->moves.items + a->moves.count; move++) {
        if (reads_stale_slot(a, *move)) {
            move->refuge = ++refuge_count;
            carry(a, move->value, home_of(move->value), move->value, refuge(a, move->refuge),
                  sources);
        }
    }
    VEC_EACH (move, a->moves)
        if (move.from != NOWHERE && move.to == NOWHERE && !is_in_place(a, move))
            x86_add_move(a, move);
    move_registers(a, filled);
    for (int to_register = 0; to_register < 2; to_register++) {
        VEC_EACH (move, a->moves) {
            if (move.from != NOWHERE || (move.to != NOWHERE) != to_register)
                continue;
            X86Place from = move.refuge ? refuge(a, move.refuge) : home_of(move.value);
            if (to_register && move.refuge)
                load(a, move.value, move.to, from);
            else if (to_register)
                x86_add_move(a, move);
            else if (!is_in_place(a, move))
                carry(a, move.value, from, move.target, home_of(move.target), filled);
        }
    }
    a->moves.count = 0;
}

/* Stores each value that is spilled at its definition, and drops its other stores. */
void x86_place_spills(Allocator *a) {
    VEC_EACH (inst, a->saves)
        if (a->values[inst->uses[USE_A]].is_spilled)
            x86_remove(inst);
    for (X86Reg value = 1; value < a->fn->regs.count; value++) {
        const X86Inst *def = x86_def(a->fn, value);
        if (!a->values[value].is_spilled || def->result_at == NOWHERE)
            continue;
        a->inst = def->op == X86_PHI ? a->blocks[def->block->id].last_phi->next : def->next;
        store(a, value, def->result_at, home_of(value));
    }
}
