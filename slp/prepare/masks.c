/* Turns a row of conditional stores, or loads, of adjacent elements into one masked access.
 *
 *   if (c0) p[0] = x0;  if (c1) p[1] = x1;  ...       masked.store <x0 x1 ...>, p, <c0 c1 ...>
 *
 * If-conversion first gives each access a mask of its own. The one for all stands where the last
 * stood, and what needs an earlier load waits until after it. The data and the mask are built lane
 * by lane, and so are seeds. A masked store is slow whatever its mask, so an empty mask skips it.
 */
#include "base/bits.h"
#include "ir/analysis/alias.h"
#include "ir/transform/edges.h"
#include "slp/loops/step.h"
#include "slp/prepare/prepare.h"

enum { LEAST_LANES = 4, MOST_LANES = 64, LONGEST_WAIT = 2048 /* In instructions. */ };

typedef struct {
    IrValue *members[MOST_LANES]; /* By lane; NULL for an element that none touches. */
    uint32_t count, lanes;
    IrValue *last;
    IrValues waiting; /* The members and what depends on them, up to the last. */
} Group;

static bool is_masked_scalar(const IrValue *inst) {
    return (inst->op == IR_MASKED_STORE || inst->op == IR_MASKED_LOAD) &&
           !ir_is_vector(ir_accessed_type(inst));
}

static bool touches_memory(const IrValue *inst) {
    return ir_reads_memory(inst) || ir_writes_memory(inst);
}

static bool may_pass(IrAliases *aliases, const IrValue *a, const IrValue *b) {
    if (!touches_memory(a) || !touches_memory(b))
        return true;
    if (!ir_is_access(a) || !ir_is_access(b) || ((a->flags | b->flags) & FLAG_VOLATILE))
        return false;
    return (!ir_is_store(a) && !ir_is_store(b)) ||
           !ir_may_alias(aliases, ir_address_of(aliases, a), ir_address_of(aliases, b));
}

static void find_members(Group *group, IrAliases *aliases, IrValue *first) {
    IrAddress start = ir_address_of(aliases, first);
    IrValue *inst = first;
    for (uint32_t step = 0; inst && step < LONGEST_WAIT; step++, inst = inst->next) {
        if (inst->op != first->op || ir_accessed_type(inst) != ir_accessed_type(first))
            continue;
        IrAddress address = ir_address_of(aliases, inst);
        uint64_t distance = (uint64_t)address.offset - (uint64_t)start.offset;
        uint64_t lane = distance / start.size;
        if (address.base != start.base || distance % start.size || lane >= MOST_LANES ||
            group->members[lane])
            continue;

        group->members[lane] = group->last = inst;
        group->lanes = MAX(group->lanes, lane + 1);
        group->count++;
    }
}

static bool is_among(IrValue *const *values, uint32_t count, const IrValue *value) {
    for (uint32_t i = 0; i < count; i++)
        if (values[i] == value)
            return true;
    return false;
}

/* Fails if a member needs another, or if what waits would change places with an access that it
 * conflicts with. */
static bool find_waiting(Group *group, IrAliases *aliases, Arena *arena) {
    for (IrValue *inst = group->members[0]; inst != group->last->next; inst = inst->next) {
        bool is_member = is_among(group->members, group->lanes, inst), depends = false;
        ir_resolve_args(inst);
        for (uint32_t n = 0; n < inst->arg_count; n++)
            depends |= is_among(group->waiting.items, group->waiting.count, inst->args[n]);
        if (is_member && depends)
            return false;

        VEC_EACH (earlier, group->waiting)
            if (!may_pass(aliases, earlier, inst) && !depends)
                return false;
        if (is_member || depends)
            VEC_PUSH(arena, group->waiting, inst);
    }
    return true;
}

static void join_members(IrFunction *fn, const Group *group) {
    IrValue *first = group->members[0], *values[MOST_LANES] = {0}, *masks[MOST_LANES] = {0};
    bool stores = ir_is_store(first);
    for (uint32_t i = 0; i < group->lanes; i++)
        if (group->members[i]) {
            values[i] = group->members[i]->args[0];
            masks[i] = group->members[i]->args[1 + stores];
        }

    IrBuilder b = ir_builder_before(fn, group->last->next);
    b.span = first->span;
    IrValue *mask =
        slp_build_vector(&b, masks, group->lanes, ir_const(fn->module, masks[0]->type, 0));
    const IrType *type = ir_vector_type(fn->module, ir_accessed_type(first), group->lanes);
    if (stores) {
        IrValue *data =
            slp_build_vector(&b, values, group->lanes, ir_poison(fn->module, type->lane));
        IrValue *operands[] = {data, first->args[1], mask};
        ir_build(&b, IR_MASKED_STORE, first->type, operands, COUNT(operands))->align = 1;
    } else {
        IrValue *operands[] = {first->args[0], mask, ir_const_zero(fn->module, type)};
        IrValue *data = ir_build(&b, IR_MASKED_LOAD, type, operands, COUNT(operands));
        data->align = 1;
        for (uint32_t i = 0; i < group->lanes; i++)
            if (group->members[i])
                ir_replace(group->members[i], ir_extract(&b, data, i));
    }

    VEC_EACH (inst, group->waiting) {
        if (inst->block)
            ir_remove(inst);
        if (!is_among(group->members, group->lanes, inst))
            ir_insert(b.block, b.before, inst);
    }
}

/* Narrow lanes are loaded one by one, but without a branch. */
static bool has_masked_form(const IrValue *inst) {
    const IrType *type = ir_accessed_type(inst);
    uint32_t least = ir_is_store(inst) ? 32 : 8;
    return !ir_is_ptr(type) && type->bits >= least && type->bits <= 64 &&
           is_power_of_two(type->bits);
}

/* Fails if an access is left alone, which it may be only in the fallback of an overlap test. */
static bool join_block(IrBlock *block, IrFunction *fn, IrAliases *aliases, SlpChanges *changes,
                       Arena *arena) {
    for (IrValue *inst = block->first; inst; inst = inst->next) {
        while (is_masked_scalar(inst)) {
            Group group = {{inst}, .count = 1, .lanes = 1, .last = inst};
            if (!block->fallback)
                find_members(&group, aliases, inst);
            if (!has_masked_form(inst) || (!block->fallback && group.count < LEAST_LANES) ||
                !find_waiting(&group, aliases, arena))
                return false;

            if (!block->fallback)
                slp_report(changes, (SlpChange){CHANGE_MASKED, inst->span, .count = group.count});
            IrValue *before = inst->prev;
            join_members(fn, &group);
            inst = before ? before->next : block->first;
        }
    }
    return true;
}

/* Makes `from` go to `target` instead if the mask is all `lanes`. */
static void leave_if_even(IrFunction *fn, IrBlock *from, const IrValue *store, bool lanes,
                          IrBlock *target) {
    IrBuilder b = {.fn = fn, .block = from, .span = store->span};
    ir_remove(from->last);
    IrValue *test = ir_reduce(&b, lanes ? IR_AND : IR_OR, store->args[2]);
    ir_build(&b, IR_BRANCH, store->type, &test, 1);
    ir_add_edge(fn, from, target);
    if (lanes)
        SWAP(from->succs.items[0], from->succs.items[1]);
}

static void branch_around(IrFunction *fn, IrValue *store, bool expects_runs) {
    IrBlock *head = store->block, *rest = ir_split_block(fn, store->next);
    IrBlock *some = ir_split_block(fn, store);
    leave_if_even(fn, head, store, false, rest);
    if (!expects_runs)
        return;

    ir_split_block(fn, store);
    IrBuilder b = {.fn = fn, .block = ir_new_block(fn, "whole"), .span = store->span};
    ir_store(&b, store->args[0], store->args[1], 1);
    ir_jump(&b, rest);
    leave_if_even(fn, some, store, true, b.block);
}

void slp_skip_idle_stores(IrFunction *fn, uint32_t first_id, bool expects_runs) {
    Arena arena = {0};
    IrValues stores = {0};
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (inst->op == IR_MASKED_STORE && inst->id >= first_id)
                VEC_PUSH(&arena, stores, inst);
    while (stores.count) /* Backwards, so that each instruction moves once. */
        branch_around(fn, VEC_POP(stores), expects_runs);
    arena_free(&arena);
}

/* Past a block that only one way of a branch takes. */
static const IrBlock *skip_arm(const IrBlock *block) {
    return block->preds.count == 1 && block->last->op == IR_JUMP ? block->succs.items[0] : block;
}

/* Where the two ways of a branch meet, if that is after one block at most. */
static const IrBlock *skip_conditional(const IrBlock *block) {
    if (block->last->op != IR_BRANCH)
        return NULL;
    const IrBlock *join = skip_arm(block->succs.items[0]);
    return join == skip_arm(block->succs.items[1]) ? join : NULL;
}

static bool has_conditional_row(const IrFunction *fn) {
    IR_EACH_BLOCK (block, fn) {
        const IrBlock *next = block;
        for (uint32_t i = 0; next && i < LEAST_LANES; i++)
            next = skip_conditional(next);
        if (next)
            return true;
    }
    return false;
}

static void mask_accesses(IrFunction *fn, SlpChanges *changes, bool tests_overlap) {
    uint32_t first_new_id = fn->value_count, first_change = changes->list.count;
    if (has_conditional_row(fn))
        slp_convert(fn, CONVERT_WITH_MASKS, changes);
    if (changes->list.count == first_change)
        return;
    if (tests_overlap)
        slp_version_blocks(fn, changes);

    Arena arena = {0};
    IrAliases *aliases = ir_analyze_aliases(fn, &arena);
    bool joined = !tests_overlap || VEC_LAST(changes->list).kind == CHANGE_OVERLAP_TEST;
    IR_EACH_BLOCK (block, fn)
        joined = joined && join_block(block, fn, aliases, changes, &arena);
    arena_free(&arena);

    if (joined)
        slp_skip_idle_stores(fn, first_new_id, false);
    else
        changes->list.count = first_change;
}

void slp_mask_accesses(IrFunction *fn, SlpChanges *changes) {
    mask_accesses(fn, changes, false);
}

void slp_mask_tested_accesses(IrFunction *fn, SlpChanges *changes) {
    mask_accesses(fn, changes, true);
}
