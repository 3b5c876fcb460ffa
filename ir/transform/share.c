/* Rules that have a value computed once: they share equal values along dominators, move vector work
 * out of loops, and let one shuffle do the work of two. */
#include "ir/transform/steps.h"

enum { RECENT_SHUFFLES = 8, MAX_LOOPS_LEFT = 16 };

/* The first two operands are summed, so that their order does not count. */
static uint64_t hash_operands(const IrValue *inst) {
    uint64_t hash = (uintptr_t)inst->type + inst->op;
    for (uint32_t i = 0; i < inst->arg_count; i++)
        hash = i < 2 ? hash + hash_mix(0, (uintptr_t)inst->args[i])
                     : hash_mix(hash, (uintptr_t)inst->args[i]);
    return hash;
}

/* What tells two instructions apart besides their operands, or a shuffle's mask. */
static uint64_t detail_of(const IrValue *inst) {
    switch (inst->op) {
    case IR_ICMP:
    case IR_FCMP: return inst->predicate;
    case IR_GEP: return inst->element->size;
    case IR_PHI: return (uintptr_t)inst->block;
    case IR_EXTRACT_VALUE:
    case IR_INSERT_VALUE: return inst->index;
    default: return 0;
    }
}

static uint64_t hash_value(const IrValue *inst) {
    uint64_t hash = hash_operands(inst);
    if (inst->op == IR_SHUFFLE)
        return hash_bytes(hash, inst->mask, inst->type->lanes * sizeof *inst->mask);
    if (inst->op == IR_GEP &&
        inst->args[1]->op == IR_CONST) /* Elements in a row get hashes in a row. */
        hash = hash_mix(0, (uintptr_t)inst->args[0]) + inst->args[1]->bits;
    return hash + hash_mix(0, detail_of(inst));
}

static bool same_operands(const IrValue *a, const IrValue *b) {
    if (a->op != b->op || a->type != b->type || a->arg_count != b->arg_count)
        return false;
    bool exchanged = ir_op_is(a->op, OP_COMMUTES) && a->args[0] != b->args[0];
    for (uint32_t i = 0; i < a->arg_count; i++)
        if (a->args[i] != b->args[exchanged && i < 2 ? 1 - i : i])
            return false;
    return true;
}

static bool same_value(const void *item, const void *key) {
    const IrValue *a = item, *b = key;
    return same_operands(a, b) && detail_of(a) == detail_of(b) &&
           (a->op != IR_SHUFFLE || memcmp(a->mask, b->mask, a->type->lanes * sizeof *a->mask) == 0);
}

static bool is_pure(const IrValue *inst) {
    return !ir_op_is(inst->op, OP_READS | OP_WRITES | OP_TERMINATOR) && inst->op != IR_ALLOCA;
}

/* Whether a value that was visited earlier is still there, on every way to `inst`. */
static bool is_available(const IrRewriter *r, const IrValue *earlier, const IrValue *inst) {
    if (!earlier->block || ir_is_dead(r, earlier))
        return false;
    return r->cfg ? ir_dominates(r->cfg, earlier->block, inst->block)
                  : earlier->block == inst->block;
}

IrValue *ir_rule_share(IrRewriter *r, IrValue *inst) {
    if (!is_pure(inst))
        return NULL;
    void **slot = table_slot(r->arena, &r->values, hash_value(inst), same_value, inst);
    IrValue *equal = *slot;

    bool promises_more = equal && (equal->flags & ~inst->flags);
    if (!equal || !is_available(r, equal, inst) || (promises_more && !r->drops_flags)) {
        *slot = inst;
        return NULL;
    }
    equal->flags &= inst->flags;
    return equal;
}

/* Moves vector work out of the loops that define none of its operands. */
IrValue *ir_hoist(IrRewriter *r, IrValue *inst) {
    if (!ir_is_vector(inst->type) || !is_pure(inst) || inst->op == IR_PHI ||
        ir_op_is(inst->op, OP_TRAPS | OP_LIBM))
        return NULL;

    const IrCfg *cfg = r->cfg;
    const IrLoop *loop = cfg->info[inst->block->id].loop;
    for (int left = 0; loop && left < MAX_LOOPS_LEFT; loop = loop->parent, left++) {
        for (uint32_t i = 0; i < inst->arg_count; i++)
            if (inst->args[i]->block && ir_loop_contains(cfg, loop, inst->args[i]->block))
                return NULL;
        IrBlock *before = cfg->info[loop->header->id].dominator;
        if (cfg->info[before->id].loop != loop->parent)
            return NULL;
        ir_remove(inst);
        ir_insert(before, before->last, inst);
    }
    return NULL;
}

/* Makes `earlier` do the work of `later` too, if they differ only where one lane is undefined. */
static bool merge_masks(IrFunction *fn, IrValue *earlier, const IrValue *later) {
    uint32_t lanes = later->type->lanes;
    for (uint32_t i = 0; i < lanes; i++)
        if (earlier->mask[i] != later->mask[i] && earlier->mask[i] != MASK_UNDEF &&
            later->mask[i] != MASK_UNDEF)
            return false;

    int32_t *mask = NEW_ARRAY(&fn->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        mask[i] = MAX(earlier->mask[i], later->mask[i]);
    earlier->mask = mask;
    return true;
}

/* The latest few shuffles with the same sources and type. */
typedef struct {
    IrValue *items[RECENT_SHUFFLES];
    uint32_t count;
} RecentShuffles;

IrValue *ir_merge_shuffles(IrRewriter *r, IrValue *shuffle) {
    RecentShuffles *recent =
        table_record(r->arena, &r->memo, hash_operands(shuffle), sizeof *recent);

    for (uint32_t i = 0; i < MIN(recent->count, RECENT_SHUFFLES); i++) {
        IrValue *earlier = recent->items[i];
        if (same_operands(earlier, shuffle) && is_available(r, earlier, shuffle) &&
            merge_masks(r->fn, earlier, shuffle))
            return earlier;
    }
    recent->items[recent->count++ % RECENT_SHUFFLES] = shuffle;
    return NULL;
}
