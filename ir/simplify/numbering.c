/* Folds each instruction, then replaces it with an equal one that dominates it, if there is one.
 *
 * Blocks are visited in reverse postorder, so operands are final when their user is reached. A
 * branch on a constant drops its other edges at once, and the phis further on ignore them: a whole
 * chain of decisions folds in one visit. */
#include "ir/simplify/steps.h"

enum { RECENT_SHUFFLES = 8, MAX_LOOPS_LEFT = 16 };

typedef struct {
    IrFunction *fn;
    const IrCfg *cfg;
    Arena arena;
    /* Most values are the newest operand of one instruction only. That is kept by their id, near
     * to those just visited, and just the others go into the table. */
    void **first_users;
    uint32_t old_count; /* The ids that `first_users` has. */
    Table values;
    Table shuffles; /* By their sources and type: a ring of the latest few. */
    bool *dead;     /* By block id. */
    IrFindings found;
} Numbering;

typedef struct {
    IrValue *items[RECENT_SHUFFLES];
    uint32_t count;
} Ring;

static bool edge_is_live(const Numbering *n, const IrBlock *from, const IrBlock *to) {
    return !n->dead[from->id] && (from->succs.count > 1 || from->succs.items[0] == to);
}

static bool is_reached(const Numbering *n, const IrBlock *block) {
    VEC_EACH (pred, block->preds)
        if (edge_is_live(n, pred, block) && !ir_dominates(n->cfg, block, pred))
            return true;
    return block->id == 0;
}

/* The one value other than itself that a phi can take, or NULL. */
static IrValue *only_input(const Numbering *n, IrValue *phi) {
    IrValue *only = NULL;
    VEC_EACH (pred, phi->block->preds) {
        IrValue *input = phi->args[pred_index];
        if (input == phi || input == only || !edge_is_live(n, pred, phi->block))
            continue;
        if (only)
            return NULL;
        only = input;
    }
    /* A cycle with two entries may have lost both, and then feeds only itself. */
    bool defined = only && (!only->block ||
                            n->cfg->info[only->block->id].rank < n->cfg->info[phi->block->id].rank);
    return defined ? only : NULL;
}

static void fold_branch(Numbering *n, IrValue *branch) {
    IrBlock *block = branch->block;
    uint32_t taken = 0;
    if (branch->args[0]->op == IR_CONST) {
        taken = branch->op == IR_BRANCH && !branch->args[0]->bits;
        for (uint32_t i = 1; i < branch->arg_count; i++)
            if (branch->args[i] == branch->args[0])
                taken = i;
    } else {
        VEC_EACH (succ, block->succs)
            if (succ != block->succs.items[0])
                return;
    }
    branch->op = IR_JUMP;
    branch->arg_count = 0;
    block->succs.items[0] = block->succs.items[taken];
    block->succs.count = 1;
    block->unlikely = 0;
    n->found.edges_dropped = true;
}

static bool has_constant_args(const IrValue *inst) {
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (!ir_is_constant(inst->args[i]))
            return false;
    return inst->arg_count > 0;
}

static IrValue *simpler_value(Numbering *n, IrValue *inst) {
    if (inst->op == IR_PHI)
        return only_input(n, inst);
    IrValue *simpler = NULL;
    do {
        simpler = has_constant_args(inst) ? ir_fold_constants(n->fn->module, inst) : NULL;
        if (!simpler)
            simpler = ir_apply_rules(n->fn, inst);
    } while (simpler == inst);
    return simpler;
}

/* The first two operands are summed, so that their order does not count. */
static uint64_t hash_operands(const IrValue *inst) {
    uint64_t hash = (uintptr_t)inst->type + inst->op;
    for (uint32_t i = 0; i < inst->arg_count; i++)
        hash = i < 2 ? hash + hash_mix(0, (uintptr_t)inst->args[i])
                     : hash_mix(hash, (uintptr_t)inst->args[i]);
    return hash;
}

static uint64_t hash_value(const IrValue *inst) {
    uint64_t hash = hash_operands(inst);
    switch (inst->op) {
    case IR_GEP: /* Elements in a row get hashes in a row. */
        if (inst->args[1]->op == IR_CONST)
            hash = hash_mix(0, (uintptr_t)inst->args[0]) + inst->args[1]->bits;
        return hash + hash_mix(0, inst->element->size);
    case IR_PHI: return hash_mix(hash, inst->block->id);
    case IR_SHUFFLE: return hash_bytes(hash, inst->mask, inst->type->lanes * sizeof *inst->mask);
    case IR_EXTRACT_VALUE:
    case IR_INSERT_VALUE: return hash_mix(hash, inst->index);
    default: return hash;
    }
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
    if (!same_operands(a, b))
        return false;
    switch (a->op) {
    case IR_ICMP:
    case IR_FCMP: return a->predicate == b->predicate;
    case IR_GEP: return a->element->size == b->element->size;
    case IR_PHI: return a->block == b->block;
    case IR_SHUFFLE: return memcmp(a->mask, b->mask, a->type->lanes * sizeof *a->mask) == 0;
    case IR_EXTRACT_VALUE:
    case IR_INSERT_VALUE: return a->index == b->index;
    default: return true;
    }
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
        mask[i] = earlier->mask[i] == MASK_UNDEF ? later->mask[i] : earlier->mask[i];
    earlier->mask = mask;
    return true;
}

static IrValue *compatible_shuffle(Numbering *n, IrValue *shuffle) {
    void **slot = table_slot(&n->arena, &n->shuffles, hash_operands(shuffle), NULL, NULL);
    Ring *ring = *slot = *slot ? *slot : NEW(&n->arena, Ring);
    for (uint32_t i = 0; i < MIN(ring->count, RECENT_SHUFFLES); i++) {
        IrValue *earlier = ring->items[i];
        if (same_operands(earlier, shuffle) &&
            ir_dominates(n->cfg, earlier->block, shuffle->block) &&
            merge_masks(n->fn, earlier, shuffle))
            return earlier;
    }
    ring->items[ring->count++ % RECENT_SHUFFLES] = shuffle;
    return NULL;
}

/* Where the last instruction equal to this one is kept. */
static void **slot_for(Numbering *n, const IrValue *inst) {
    uint32_t newest = 0;
    for (uint32_t i = 0; i < inst->arg_count; i++)
        newest = MAX(newest, inst->args[i]->id);
    void **first = &n->first_users[newest < n->old_count ? newest : 0];
    return !*first || same_value(*first, inst)
               ? first
               : table_slot(&n->arena, &n->values, hash_value(inst), same_value, inst);
}

static IrValue *equal_value(Numbering *n, IrValue *inst, bool vectorized) {
    void **slot = slot_for(n, inst);
    IrValue *equal = *slot;
    if (equal && !ir_dominates(n->cfg, equal->block, inst->block))
        equal = NULL;
    if (!equal && vectorized && inst->op == IR_SHUFFLE)
        equal = compatible_shuffle(n, inst);
    *slot = equal ? equal : inst;
    if (equal)
        equal->flags &= inst->flags;
    return equal;
}

/* Moves an instruction out of the loops that define none of its operands. */
static void hoist(const IrCfg *cfg, IrValue *inst) {
    const IrLoop *loop = cfg->info[inst->block->id].loop;
    for (int left = 0; loop && left < MAX_LOOPS_LEFT; loop = loop->parent, left++) {
        for (uint32_t i = 0; i < inst->arg_count; i++)
            if (inst->args[i]->block && ir_loop_contains(cfg, loop, inst->args[i]->block))
                return;
        IrBlock *before = cfg->info[loop->header->id].dominator;
        if (cfg->info[before->id].loop != loop->parent)
            return;
        ir_remove(inst);
        ir_insert(before, before->last, inst);
    }
}

static void visit(Numbering *n, IrValue *inst, bool vectorized) {
    ir_resolve_args(inst);
    if (inst->op == IR_BRANCH || inst->op == IR_SWITCH)
        fold_branch(n, inst);
    n->found.has_slots |= inst->op == IR_ALLOCA;
    if (inst->block->fallback) /* It was simplified before it became one. */
        return;
    IrValue *better = simpler_value(n, inst);
    if (!better && !ir_op_is(inst->op, OP_READS | OP_WRITES | OP_TERMINATOR) &&
        inst->op != IR_ALLOCA) {
        if (vectorized && ir_is_vector(inst->type) && inst->op != IR_PHI &&
            !ir_op_is(inst->op, OP_TRAPS | OP_LIBM))
            hoist(n->cfg, inst);
        better = equal_value(n, inst, vectorized);
    }
    if (better)
        ir_replace(inst, ir_resolve(better));
}

IrFindings ir_number_values(IrFunction *fn, const IrCfg *cfg, bool vectorized) {
    Numbering n = {.fn = fn, .cfg = cfg, .old_count = fn->value_count};
    n.dead = NEW_ARRAY(&n.arena, bool, fn->blocks.count);
    n.first_users = NEW_ARRAY(&n.arena, void *, n.old_count);
    table_reserve(&n.arena, &n.values, fn->value_count / 4);
    VEC_EACH (block, cfg->order) {
        n.dead[block->id] = !is_reached(&n, block);
        if (!n.dead[block->id])
            IR_EACH_INST (inst, block)
                visit(&n, inst, vectorized);
    }
    VEC_EACH (block, cfg->order) /* Only now are the values on back edges final. */
        IR_EACH_PHI (phi, block) {
            ir_resolve_args(phi);
            IrValue *only = n.dead[block->id] ? NULL : only_input(&n, phi);
            if (only)
                ir_replace(phi, only);
            n.found.phis_dropped |= only != NULL;
        }
    arena_free(&n.arena);
    return n.found;
}
