/* Decides whether a region may run without its branches.
 *
 * Nothing in it may trap. A load must be of bytes that are known to exist, or that every path
 * touches anyway. A store must be to a place that every path stores to, and free to move last. */
#include "slp/prepare/speculate.h"

enum {
    MAX_SIZE = 512,    /* Instructions after the first block. */
    MAX_ACCESSES = 96, /* Among those. */
    MAX_LOOK = 256,    /* Instructions searched before and after the region for an access. */
    MAX_FIRST_STORES = 8,
    MAX_EXIT_PREDS = 64
};

uint32_t slp_branches_index(const SlpBranches *region, const IrBlock *block) {
    uint32_t index = 0;
    while (index < region->count && region->blocks[index] != block)
        index++;
    return index;
}

static bool is_small_fork(const IrValue *inst) {
    return inst->op == IR_BRANCH || (inst->op == IR_SWITCH && inst->arg_count <= MAX_REGION_CASES);
}

static bool is_dead_end(const IrBlock *block) {
    return block->first->op == IR_UNREACHABLE;
}

static bool can_speculate(const IrValue *inst) {
    uint64_t divisor = 0;
    if (ir_op_is(inst->op, OP_TRAPS))
        return inst->args[1]->op == IR_CONST && ir_match_const(inst->args[1], &divisor) &&
               divisor && !ir_is_const(inst->args[1], UINT64_MAX);
    return ir_is_plain_access(inst) || inst->op == IR_JUMP || is_small_fork(inst) ||
           !(ir_op_is(inst->op, OP_READS | OP_WRITES | OP_TERMINATOR | OP_LIBM) ||
             inst->op == IR_ALLOCA || inst->op == IR_FREM);
}

static bool only_entered_from(const SlpBranches *region, const IrBlock *block) {
    VEC_EACH (pred, block->preds)
        if (slp_branches_index(region, pred) == region->count)
            return false;
    return block != region->blocks[0];
}

static bool add_block(SlpBranches *region, IrBlock *block, uint32_t *size) {
    if (region->count == MAX_REGION_BLOCKS || block->fallback || block->unlikely)
        return false;
    uint32_t grown = *size;
    IR_EACH_INST (inst, block) {
        if (++grown > MAX_SIZE)
            return false;
        if (!can_speculate(inst)) {
            region->obstacle = inst;
            return false;
        }
    }
    *size = grown;
    region->blocks[region->count++] = block;
    return true;
}

/* Takes in the blocks that the region leads to until one is left. */
static bool find_shape(SlpBranches *region) {
    IrBlock *frontier[MAX_REGION_BLOCKS * MAX_REGION_CASES];
    for (uint32_t count = 0, size = 0;;) {
        VEC_EACH (succ, region->blocks[region->count - 1]->succs) {
            uint32_t at = 0;
            while (at < count && frontier[at] != succ)
                at++;
            frontier[at] = succ;
            count += at == count && !is_dead_end(succ);
        }
        region->exit = frontier[0];
        if (count == 1)
            return region->count > 1 && region->exit->preds.count <= MAX_EXIT_PREDS;
        uint32_t at = 0;
        while (at < count &&
               !(only_entered_from(region, frontier[at]) && add_block(region, frontier[at], &size)))
            at++;
        if (at == count)
            return false;
        frontier[at] = frontier[--count];
    }
}

/* The blocks that can be reached from one, as a set, without entering those in `avoid`. Bit `count`
 * stands for the exit. */
static uint64_t reach(const SlpBranches *region, uint32_t from, uint64_t avoid) {
    uint64_t reached = (uint64_t)1 << from & ~avoid;
    for (uint32_t i = from; i < region->count; i++)
        if (reached >> i & 1)
            VEC_EACH (succ, region->blocks[i]->succs) {
                uint32_t index =
                    succ == region->exit ? region->count : slp_branches_index(region, succ);
                reached |= (uint64_t)!is_dead_end(succ) << index & ~avoid;
            }
    return reached;
}

static bool covers(IrAddress outer, IrAddress inner) {
    return outer.base->sum == inner.base->sum && inner.size <= outer.size &&
           (uint64_t)inner.offset - (uint64_t)outer.offset <= outer.size - inner.size;
}

bool slp_same_cell(const SlpAccess *a, const SlpAccess *b) {
    return a->inst->op == IR_STORE && b->inst->op == IR_STORE && covers(a->address, b->address) &&
           a->inst->args[0]->type == b->inst->args[0]->type;
}

static bool on_every_path(const SlpBranches *region, const SlpAccess *access) {
    uint64_t touching = 0;
    VEC_EACH (other, region->accesses)
        if (access->inst->op == IR_STORE ? slp_same_cell(&other, access)
                                         : covers(other.address, access->address))
            touching |= (uint64_t)1 << other.block;
    return !(reach(region, 0, touching) >> region->count);
}

/* Searches up to the first call, which might free the bytes or never return. */
static bool touched_nearby(IrAliases *aliases, const IrValue *inst, bool forward,
                           IrAddress address) {
    for (uint32_t step = 0; inst && step < MAX_LOOK;
         step++, inst = forward ? inst->next : inst->prev)
        if (ir_is_plain_access(inst) ? covers(ir_address_of(aliases, inst), address)
                                     : ir_writes_memory(inst))
            return ir_is_plain_access(inst);
    return false;
}

static bool can_load(const SlpBranches *region, IrAliases *aliases, const SlpAccess *load) {
    return ir_is_dereferenceable(aliases, load->address) || on_every_path(region, load) ||
           touched_nearby(aliases, region->blocks[0]->last, false, load->address) ||
           (only_entered_from(region, region->exit) &&
            touched_nearby(aliases, region->exit->first, true, load->address));
}

/* Sunk stores come in the order of the first store to each place after the first block. NULL if
 * there is none: the store then stays where it is. */
static const SlpAccess *sinks_with(const SlpBranches *region, const SlpAccess *store) {
    for (const SlpAccess *other = region->accesses.items; other <= &VEC_LAST(region->accesses);
         other++)
        if (other->block && slp_same_cell(store, other))
            return other;
    return NULL;
}

/* Whether it is right that `second`, a store which a path makes after `first`, ends up where it
 * does. Stores of zeros may come in either order. */
static bool keeps_order(const SlpBranches *region, const SlpAccess *first,
                        const SlpAccess *second) {
    if (ir_is_const(first->inst->args[0], 0) && ir_is_const(second->inst->args[0], 0))
        return true;
    const SlpAccess *place = sinks_with(region, second);
    return place && sinks_with(region, first) <= place;
}

static bool can_sink(const SlpBranches *region, IrAliases *aliases, const SlpAccess *store) {
    uint64_t later = reach(region, store->block, 0);
    for (const SlpAccess *other = store + 1; other <= &VEC_LAST(region->accesses); other++) {
        if (!(later >> other->block & 1) || !ir_may_alias(aliases, store->address, other->address))
            continue;
        if (other->inst->op == IR_STORE ? !keeps_order(region, store, other) : store->block > 0)
            return false;
    }
    return on_every_path(region, store);
}

static void gather_accesses(SlpBranches *region, IrAliases *aliases, Arena *arena) {
    IrValue *start = region->blocks[0]->last;
    for (uint32_t step = 0, stores = 0; start->prev && step < MAX_LOOK && stores < MAX_FIRST_STORES;
         step++) {
        if (ir_writes_memory(start->prev) && !ir_is_plain_access(start->prev))
            break;
        start = start->prev;
        stores += start->op == IR_STORE;
    }
    for (uint32_t i = 0; i < region->count; i++)
        for (IrValue *inst = i ? region->blocks[i]->first : start; inst; inst = inst->next)
            if (ir_is_plain_access(inst) && (i || inst->op == IR_STORE))
                VEC_PUSH(arena, region->accesses,
                         (SlpAccess){inst, ir_address_of(aliases, inst), .block = i});
}

bool slp_find_branches(SlpBranches *region, IrBlock *head, IrAliases *aliases, bool may_mask,
                       Arena *arena) {
    *region = (SlpBranches){.blocks = {head}, .count = 1};
    if (!is_small_fork(head->last) || head->unlikely || !find_shape(region))
        return false;
    region->obstacle = NULL;
    gather_accesses(region, aliases, arena);
    if (region->accesses.count > MAX_ACCESSES)
        return false;

    bool masks_stores = false;
    for (uint32_t i = 0; i < region->accesses.count; i++) {
        SlpAccess *access = &region->accesses.items[i];
        bool loads = access->inst->op == IR_LOAD;
        bool is_idle = !access->block && !sinks_with(region, access);
        if (is_idle || (loads ? can_load : can_sink)(region, aliases, access))
            continue;
        if (!may_mask) {
            region->obstacle = access->inst;
            region->is_on_every_path = on_every_path(region, access);
            return false;
        }
        access->is_masked = loads;
        masks_stores |= !loads;
    }

    for (uint32_t i = 0; i < region->accesses.count; i++) {
        /* If one store stays where it is, all do. */
        SlpAccess *access = &region->accesses.items[i];
        access->is_masked |= masks_stores && access->block && access->inst->op == IR_STORE;

        /* A block's condition is the mask of one lane, so it cannot guard a vector. */
        if (access->is_masked && ir_is_vector(ir_data_type(access->inst))) {
            region->obstacle = access->inst;
            return false;
        }
    }
    return true;
}
