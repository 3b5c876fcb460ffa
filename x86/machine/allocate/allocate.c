/* Register allocation by farthest next use, in one walk over the whole function.
 *
 * Each operand is brought into a register just before its use; when none is free, the value whose
 * next use is farthest away leaves (Belady's rule). A block with one predecessor goes on from that
 * one's registers. A join picks its own (joins.c), and moves on each edge lead there (moves.c).
 * Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs", CC 2009. */
#include "x86/machine/allocate/allocator.h"

enum { MAX_PHI_CHAIN = 3, USES_WORTH_A_LOAD = 3 };

void x86_assign(Allocator *a, X86Reg value, uint32_t reg) {
    a->now.holds[reg] = value;
    a->now.taken |= BIT(reg);
    a->fn->frame.used |= BIT(reg);
    a->values[value].at = (uint8_t)reg;
}

void x86_release(Allocator *a, uint32_t reg) {
    a->values[a->now.holds[reg]].at = NOWHERE;
    a->now.holds[reg] = 0;
    a->now.taken &= ~BIT(reg);
}

uint32_t x86_wished_register(const Allocator *a, X86Reg reg) {
    const Value *value = &a->values[reg];
    for (int i = 0; i < MAX_PHI_CHAIN && value->phi && (!i || value->preferred == NOWHERE); i++)
        value = &a->values[value->phi];
    return value->preferred != NOWHERE ? value->preferred : a->values[reg].preferred;
}

/* The first of these that is among `set`: its wish, or where another operand of its phi was made.
 */
static uint32_t preferred_register(const Allocator *a, X86Reg reg, RegisterSet set) {
    X86Reg phi = a->values[reg].phi;
    uint32_t choices[] = {x86_wished_register(a, reg), a->values[phi ? phi : reg].first_offer};
    for (uint32_t i = 0; i < COUNT(choices); i++)
        if (choices[i] != NOWHERE && set & BIT(choices[i]))
            return choices[i];
    return NOWHERE;
}

static RegisterSet narrow(RegisterSet set, RegisterSet better) {
    return set & better ? set & better : set;
}

/* An early exit is to touch no register that would make it pay for the prologue. */
static bool wants_shelter(const Allocator *a, X86Reg value) {
    return a->values[value].crosses_call && !a->blocks[a->block->id].is_early;
}

uint32_t x86_choose_free(const Allocator *a, X86Reg value, RegisterSet allowed) {
    RegisterSet free = allowed & a->usable[is_vector(a, value)] & ~a->now.taken;
    if (!free)
        return NOWHERE;
    if (wants_shelter(a, value))
        free = narrow(free, CALLEE_SAVED);
    if (a->blocks[a->block->id].is_early)
        free = narrow(free, ~(RegisterSet)CALLEE_SAVED);

    uint32_t preferred = preferred_register(a, value, free);
    if (preferred != NOWHERE)
        return preferred;

    /* What a loop's header holds must be back in place at the end of each trip. */
    const Registers *header =
        a->block->loop ? a->blocks[a->block->loop->header->id].at_start : NULL;
    if (header)
        free = narrow(free, ~header->taken);
    if (!wants_shelter(a, value))
        free = narrow(free, ~(RegisterSet)CALLEE_SAVED);
    free = narrow(free, ~(RegisterSet)CALLEE_SAVED | a->fn->frame.used);
    free = narrow(free, ~BIT(FRAME_POINTER));
    return trailing_zeros(narrow(free, ~(RegisterSet)LAST_RESORT));
}

static bool is_in_memory(const Allocator *a, uint32_t reg) {
    const Value *value = &a->values[a->now.holds[reg]];
    return value->is_untracked || value->is_spilled;
}

/* A value that needs no store counts as farther off. */
static uint32_t eviction_distance(const Allocator *a, uint32_t reg, uint32_t position) {
    uint32_t distance = x86_use_distance(a, a->now.holds[reg], position);
    return is_in_memory(a, reg) && distance != NO_USE ? 2 * distance : distance;
}

uint32_t x86_choose_victim(const Allocator *a, RegisterSet allowed, uint32_t position,
                           uint32_t *distance) {
    uint32_t victim = NOWHERE;
    *distance = 0;
    EACH_REGISTER (reg, allowed & a->now.taken) {
        uint32_t own = eviction_distance(a, reg, position);
        if (own >= *distance) {
            *distance = own;
            victim = reg;
        }
    }
    return victim;
}

static void evict(Allocator *a, uint32_t reg) {
    x86_save(a, a->now.holds[reg], reg);
    x86_release(a, reg);
}

static uint32_t take_register(Allocator *a, X86Reg value) {
    uint32_t reg = x86_choose_free(a, value, ~a->locked), distance;
    if (reg == NOWHERE) {
        reg = x86_choose_victim(a, a->usable[is_vector(a, value)] & ~a->locked, a->inst->position,
                                &distance);
        evict(a, reg);
    }
    return reg;
}

static void copy_to(Allocator *a, X86Reg value, uint32_t reg) {
    x86_add_move(a, (Move){value, value, a->values[value].at, reg, 0});
}

static void move_to(Allocator *a, X86Reg value, uint32_t reg) {
    uint32_t from = a->values[value].at;

    copy_to(a, value, reg);
    if (from != NOWHERE)
        x86_release(a, from);
    x86_assign(a, value, reg);
}

static void vacate(Allocator *a, uint32_t reg) {
    uint32_t other = x86_choose_free(a, a->now.holds[reg], ~a->locked);
    if (other == NOWHERE)
        evict(a, reg);
    else
        move_to(a, a->now.holds[reg], other);
}

/* After the current instruction, whose uses have been passed. */
static bool is_live(const Allocator *a, X86Reg reg) {
    const Value *value = &a->values[reg];
    if (value->is_untracked)
        return x86_use_distance(a, reg, a->inst->position) != NO_USE;
    return value->live_out_of == a->block->id + 1 ||
           (value->next_use < value->end_use &&
            a->use_positions[value->next_use] <= a->blocks[a->block->id].end);
}

static void release_dead(Allocator *a, const X86Reg *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (values[i] && a->values[values[i]].at != NOWHERE && !is_live(a, values[i]))
            x86_release(a, a->values[values[i]].at);
}

void x86_offer_register(Allocator *a, X86Reg value) {
    X86Reg phi = a->values[value].phi;
    if (phi && a->values[phi].first_offer == NOWHERE)
        a->values[phi].first_offer = a->values[value].at;
}

static void define(Allocator *a, X86Inst *inst, uint32_t reg) {
    inst->result_at = (uint8_t)reg;
    x86_assign(a, inst->result, reg);
    x86_offer_register(a, inst->result);
    release_dead(a, &inst->result, 1);
}

/* Sends a value that a call would destroy to one of `havens`, or else to memory. */
static void rescue(Allocator *a, uint32_t reg, RegisterSet havens) {
    X86Reg value = a->now.holds[reg];
    uint32_t haven = a->values[value].is_untracked ? NOWHERE : x86_choose_free(a, value, havens);
    if (haven == NOWHERE) {
        evict(a, reg);
        return;
    }
    VEC_PUSH(&a->arena, a->moves, {value, value, reg, haven, 0});

    x86_release(a, reg);
    x86_assign(a, value, haven);
}

/* Calls and returns. A register that the prologue would have to save is too dear for a rare call,
 * or for a value that is in memory already. */
static void allocate_transfer(Allocator *a, X86Inst *inst) {
    for (uint32_t i = USE_PASSED; i < inst->use_count; i++)
        VEC_PUSH(&a->arena, a->moves,
                 {inst->uses[i], inst->uses[i], a->values[inst->uses[i]].at,
                  inst->passed_in[i - USE_PASSED], 0});
    release_dead(a, inst->uses, inst->use_count);

    RegisterSet kept = a->now.taken & CALLEE_SAVED, saved = a->fn->frame.used & CALLEE_SAVED;
    EACH_REGISTER (reg, a->now.taken & ~(RegisterSet)CALLEE_SAVED)
        if (!is_in_memory(a, reg))
            rescue(a, reg, a->block->is_rare ? saved : CALLEE_SAVED);
    EACH_REGISTER (reg, a->now.taken & ~(RegisterSet)CALLEE_SAVED)
        rescue(a, reg, saved);
    x86_move_in_parallel(a, kept);
}

/* Takes a value that will meet a call out of its way at once, ahead of any fork or loop. */
static void shelter(Allocator *a, X86Reg reg) {
    const Value *value = &a->values[reg];
    bool is_exposed = value->at != NOWHERE && !(BIT(value->at) & CALLEE_SAVED);
    if (!is_exposed || !wants_shelter(a, reg) || value->live_out_of != a->block->id + 1)
        return;
    uint32_t haven = x86_choose_free(a, reg, CALLEE_SAVED);
    if (haven != NOWHERE)
        move_to(a, reg, haven);
}

static void shelter_results(Allocator *a, X86Inst *last) {
    a->inst = last->next;
    for (const X86Inst *inst = last; inst->op == X86_RESULT; inst = inst->prev)
        shelter(a, inst->result);
}

static bool is_in_register(const Allocator *a, X86Reg value) {
    return a->values[value].at != NOWHERE;
}

static bool can_fold(const void *context, const X86Inst *inst, uint32_t index) {
    const Allocator *a = context;
    if (index == USE_A && x86_is(inst, X86_TIED) && is_live(a, inst->uses[USE_B]))
        return false; /* The other operand would have to be copied. */

    X86Reg reg = inst->uses[index];
    const X86Inst *def = x86_def(a->fn, reg);
    const Value *value = &a->values[reg];
    uint32_t size = a->fn->regs.items[reg].size;

    if (!def->block)
        size = x86_is(def, X86_COPIES_MEMORY) ? def->size : 0;
    if (is_in_register(a, reg) || x86_count_reads(inst, reg) > 1 ||
        size < x86_memory_width(a->fn, inst))
        return false;
    uint32_t later = value->next_use + USES_WORTH_A_LOAD - 2;
    bool is_popular =
        later < value->end_use && a->use_positions[later] <= a->blocks[a->block->id].end;
    return !is_popular || __builtin_popcount(a->usable[is_vector(a, reg)] & ~a->now.taken) < 3;
}

/* Lets the instruction read a spilled value or a constant straight from memory. */
static void fold_operand(Allocator *a, X86Inst *inst) {
    uint32_t index = x86_choose_fold(a->fn, inst, can_fold, a);
    if (!index)
        return;
    X86Reg value = inst->uses[index];
    inst->folded = (uint8_t)index;
    inst->place = x86_is_constant(a->fn, value) ? x86_def(a->fn, value)->place
                                                : (X86Place){.anchor = AT_SPILL, .slot = value};
}

/* How gladly the result would take over this operand's register. */
static int tie_score(const Allocator *a, const X86Inst *inst, uint32_t index) {
    X86Reg value = inst->uses[index];
    if (inst->folded == index)
        return -1;
    if (!is_in_register(a, value))
        return 1;
    if (is_live(a, value))
        return 0;
    uint32_t reg = a->values[value].at;
    return reg == preferred_register(a, inst->result, BIT(reg) | ~a->now.taken) ? 3 : 2;
}

/* The index of the use that the result overwrites, or 0. */
static uint32_t choose_tied(Allocator *a, X86Inst *inst) {
    if (!x86_is(inst, X86_TIED | X86_FMA))
        return 0;
    if (inst->uses[USE_B] && tie_score(a, inst, USE_B) > tie_score(a, inst, USE_A))
        x86_commute(inst);
    int score = tie_score(a, inst, USE_A);
    if (x86_is(inst, X86_FMA)) {
        x86_tie_fma(inst, tie_score(a, inst, USE_C) >= score ? USE_C : USE_A);
        return x86_tied_use(inst);
    }
    bool is_misplaced = score == 2 && preferred_register(a, inst->result, ~a->now.taken) != NOWHERE;
    return (!score || is_misplaced) && x86_untie(inst) ? 0 : USE_A;
}

/* Clears the registers that the instruction destroys, and copies its operand into one of them. */
static void prepare_destroyed(Allocator *a, X86Inst *inst, X86Fixed fixed) {
    X86Reg operand = inst->uses[fixed.use];
    bool is_there = a->values[operand].at == fixed.use_at;
    a->locked = fixed.destroyed;
    EACH_REGISTER (reg, a->now.taken & a->locked) {
        X86Reg held = a->now.holds[reg];
        bool is_other_operand = x86_count_reads(inst, held) > (held == operand);
        if (is_live(a, held) || is_other_operand)
            vacate(a, reg);
    }

    if (!is_there)
        copy_to(a, operand, fixed.use_at);
    inst->uses_at[fixed.use] = fixed.use_at;
}

static void bring_to(Allocator *a, X86Reg value, uint32_t reg) {
    if (a->now.holds[reg] == value)
        return;
    if (a->now.holds[reg])
        vacate(a, reg);
    move_to(a, value, reg);
}

static void load_operands(Allocator *a, X86Inst *inst, uint32_t skipped) {
    for (uint32_t i = 0; i < USE_PASSED; i++)
        if (inst->uses[i] && is_in_register(a, inst->uses[i]))
            a->locked |= BIT(a->values[inst->uses[i]].at);
    for (uint32_t i = 0; i < USE_PASSED; i++) {
        X86Reg value = inst->uses[i];
        if (!value || (i && (i == skipped || i == inst->folded)))
            continue;
        if (!is_in_register(a, value))
            move_to(a, value, take_register(a, value));
        inst->uses_at[i] = a->values[value].at;
        a->locked |= BIT(inst->uses_at[i]);
    }
}

/* Gives the tied operand a register that may be overwritten. */
static uint32_t prepare_tied(Allocator *a, X86Inst *inst, uint32_t index) {
    X86Reg value = inst->uses[index];
    uint32_t reg = a->values[value].at;
    if (reg != NOWHERE && !is_live(a, value))
        return reg;

    reg = take_register(a, inst->result);
    copy_to(a, value, reg);
    return reg;
}

static void allocate_inst(Allocator *a, X86Inst *inst) {
    X86Reg operands[USE_PASSED];
    memcpy(operands, inst->uses, sizeof operands);
    a->locked = 0;

    X86Fixed fixed = x86_fixed_registers(inst);
    if (fixed.destroyed)
        prepare_destroyed(a, inst, fixed);
    else if (fixed.use)
        bring_to(a, inst->uses[fixed.use], fixed.use_at);

    fold_operand(a, inst);
    uint32_t tied = choose_tied(a, inst), reg = fixed.result_at;
    load_operands(a, inst, fixed.destroyed ? fixed.use : tied);
    if (tied)
        reg = inst->uses_at[tied] = (uint8_t)prepare_tied(a, inst, tied);

    release_dead(a, operands, USE_PASSED);
    a->locked = 0;
    if (inst->result)
        define(a, inst, reg == NOWHERE ? take_register(a, inst->result) : reg);
}

static void enter_block(Allocator *a, X86Block *block) {
    a->block = block;
    a->inst = block->first;
    EACH_REGISTER (reg, a->now.taken)
        x86_release(a, reg);
    VEC_EACH (succ, block->succs)
        VEC_EACH (value, a->blocks[succ->id].live_in)
            a->values[value].live_out_of = block->id + 1;
    if (has_join(block)) {
        x86_enter_join(a);
        a->blocks[block->id].entered_with = a->now.taken;
    } else if (block->preds.count) {
        const BlockInfo *pred = &a->blocks[block->preds.items[0]->id];
        const Registers *before = pred->at_end;
        EACH_REGISTER (reg, before->taken)
            if (is_live(a, before->holds[reg]))
                x86_assign(a, before->holds[reg], reg);

        a->blocks[block->id].entered_with = a->now.taken;
        if (pred->is_early)
            EACH_REGISTER (reg, a->now.taken)
                shelter(a, a->now.holds[reg]);
    }
}

static void allocate_block(Allocator *a, X86Block *block) {
    enter_block(a, block);
    X86_EACH_INST (inst, block) {
        if (inst->op == X86_PHI || inst->is_copy)
            continue;
        a->inst = inst;
        for (uint32_t i = 0; i < inst->use_count; i++)
            a->values[inst->uses[i]].next_use++;
        if (inst->op == X86_RESULT) {
            define(a, inst, (uint32_t)inst->immediate);
            if (inst->next->op != X86_RESULT)
                shelter_results(a, inst);
        } else if (x86_is(inst, X86_CLOBBERS | X86_RETURNS)) {
            allocate_transfer(a, inst);
        } else {
            allocate_inst(a, inst);
        }
    }
    a->blocks[block->id].at_end = COPY_ARRAY(&a->arena, Registers, &a->now, 1);
    VEC_EACH (succ, block->succs)
        X86_EACH_PHI (phi, succ)
            a->values[x86_phi_operand(phi, block)].next_use++;
}

void x86_allocate(X86Function *fn) {
    fn->frame.has_pointer = fn->frame.keeps_pointer || fn->frame.is_dynamic || fn->frame.align > 16;
    Allocator a = {.fn = fn, .usable = {GENERAL_REGISTERS, VECTOR_REGISTERS}};
    if (fn->frame.has_pointer)
        a.usable[0] &= ~BIT(FRAME_POINTER);

    x86_find_liveness(&a);
    VEC_EACH (block, fn->blocks)
        allocate_block(&a, block);

    /* Loops have the first claim to shared slots. */
    for (uint32_t i = fn->blocks.count; i--;)
        if (fn->blocks.items[i]->loop)
            x86_share_slots(&a, fn->blocks.items[i]);
    VEC_EACH (block, fn->blocks)
        if (!block->loop)
            x86_share_slots(&a, block);

    VEC_EACH (block, fn->blocks)
        if (has_join(block))
            x86_connect_join(&a, block);
    x86_place_spills(&a);
    x86_assign_slots(&a);
    fn->is_allocated = true;
    arena_free(&a.arena);
}
