/* Measures each scalar once, so that the questions "which came first?" and "are these two alike?"
 * cost no search. Likeness is judged by hashes of expressions. They only guide choices: a collision
 * may cost speed, never correctness. */
#include "slp/graph.h"

#include "base/sort.h"

enum { CHEAP_HEIGHT = 2 };

int slp_compare_accesses(const Access *a, const Access *b) {
    if (a->address.base != b->address.base)
        return a->address.base->id < b->address.base->id ? -1 : 1;
    return (a->address.offset > b->address.offset) - (a->address.offset < b->address.offset);
}

int slp_compare_anchors(const Graph *g, const IrValue *a, const IrValue *b) {
    const Facts *x = slp_facts(g, a), *y = slp_facts(g, b);
    int order = x->anchor && y->anchor ? slp_compare_accesses(x->anchor, y->anchor)
                                       : !x->anchor - !y->anchor;
    if (order)
        return order;
    return x->position != y->position ? (x->position < y->position ? -1 : 1)
                                      : (a->id > b->id) - (a->id < b->id);
}

static int compare_terms(const void *a, const void *b, const void *g) {
    return slp_compare_anchors(g, ((const Term *)a)->value, ((const Term *)b)->value);
}

void slp_sort_by_anchor(Graph *g, Term *terms, uint32_t count) {
    sort_items(terms, count, sizeof *terms, compare_terms, g);
}

/* What a value is, leaving its operands aside. Loads differ by the object that they read. */
static uint32_t own_shape(const Graph *g, const IrValue *value, bool with_constants) {
    uint64_t hash = value->op | (uint64_t)value->type->bits << 8 | (uint64_t)value->predicate << 24;
    const Access *access = slp_access(g, value);
    if (access) {
        const IrValue *object = access->address.base->object;
        hash = hash_mix(hash, object && object->op == IR_ADDRESS ? ~object->global->id
                              : object                           ? object->id
                                                                 : 0);
    }
    return (uint32_t)hash_mix(hash, with_constants && value->op == IR_CONST ? value->bits : 0);
}

static bool shape_has_operands(const IrValue *value) {
    return ir_op_is(value->op, OP_LANEWISE | OP_CAST);
}

/* Adds an operand's shape to its user's. A negation is left out, since it folds into its user. */
static uint32_t add_operand_shape(const IrValue *user, uint32_t hash, uint32_t n,
                                  uint32_t operand) {
    if (user->op == IR_FNEG)
        return operand;
    uint32_t place = n == 1 && ir_op_is(user->op, OP_COMMUTES) ? 0 : n;
    return hash + (uint32_t)hash_mix(place + 1, operand);
}

static void find_shapes(const Graph *g, const IrValue *inst) {
    uint32_t *shapes = g->shapes[inst->id], own = own_shape(g, inst, true);
    for (uint32_t depth = 0; depth < SHAPE_DEPTHS; depth++)
        shapes[depth] = own;
    for (uint32_t n = 0; shape_has_operands(inst) && n < inst->arg_count; n++) {
        const IrValue *arg = inst->args[n];
        uint32_t alone = own_shape(g, arg, true);
        for (uint32_t depth = 0; depth < SHAPE_DEPTHS; depth++)
            shapes[depth] =
                add_operand_shape(inst, shapes[depth], n,
                                  depth && arg->block ? g->shapes[arg->id][depth - 1] : alone);
    }
}

uint32_t slp_shape_at(Graph *g, const IrValue *value, uint32_t depth) {
    if (!g->shapes) {
        g->shapes = NEW_ARRAY(&g->arena, Shapes, g->uses.value_count);
        VEC_EACH (block, g->cfg.order)
            IR_EACH_INST (inst, block)
                find_shapes(g, inst);
    }
    return g->shapes[slp_original(g, value)->id][depth];
}

static uint32_t count_terms(const Graph *g, const IrValue *operand) {
    return slp_is_inner_sum(g, operand) ? slp_facts(g, operand)->terms : 1;
}

static void measure(Graph *g, IrValue *inst) {
    Facts *facts = slp_facts(g, inst);
    facts->shape = facts->exact_shape = own_shape(g, inst, false);
    if (inst->op == IR_LOAD) {
        facts->cheap = true;
        return;
    }
    uint32_t variables = 0;
    bool cheap = shape_has_operands(inst);
    if (slp_sum_op(inst) != IR_OP_COUNT)
        facts->terms = count_terms(g, inst->args[0]) + count_terms(g, slp_second_term(inst));
    if (facts->terms >= SHORT_SUM)
        VEC_PUSH(&g->arena, g->sums, inst);
    if (inst->op == IR_INSERT)
        VEC_PUSH(&g->arena, g->inserts, inst);
    for (uint32_t n = 0; n < inst->arg_count; n++) {
        const IrValue *arg = inst->args[n];
        const Facts *below = slp_facts(g, arg);
        facts->height = MAX(facts->height, below->height + (inst->op != IR_FNEG));

        if (below->anchor && inst->op != IR_STORE &&
            (!facts->anchor || slp_compare_accesses(below->anchor, facts->anchor) < 0))
            facts->anchor = below->anchor;
        if (!shape_has_operands(inst))
            continue;
        variables += !ir_is_constant(arg);
        cheap &= ir_is_constant(arg) || below->cheap;
        facts->shape = add_operand_shape(inst, facts->shape, n,
                                         arg->block ? below->shape : own_shape(g, arg, false));
        facts->exact_shape = add_operand_shape(
            inst, facts->exact_shape, n, arg->block ? below->exact_shape : own_shape(g, arg, true));
    }
    facts->cheap = cheap && variables == 1 && facts->height <= CHEAP_HEIGHT &&
                   !ir_op_is(inst->op, OP_TRAPS | OP_FLOAT);
}

static void measure_block(Graph *g, const IrBlock *block) {
    Arena scratch = {0};
    Accesses accesses = {0};
    uint32_t position = 0, barrier = 0;
    IR_EACH_INST (inst, block) {
        Facts *facts = slp_facts(g, inst);
        facts->position = position += inst->op != IR_PHI;
        facts->barrier = barrier;
        if (ir_has_effect(inst)) {
            VEC_PUSH(&g->arena, g->effects, inst);
            barrier = ir_is_plain_access(inst) ? barrier : position;
        }
        if (block->fallback)
            continue;
        if (ir_reads_memory(inst) || ir_writes_memory(inst)) {
            VEC_PUSH(&scratch, accesses, slp_new_access(g, inst));
            facts->anchor = ir_is_plain_access(inst) ? VEC_LAST(accesses) : NULL;
        }
        measure(g, inst);
    }
    slp_analyze_memory(g, accesses);
    arena_free(&scratch);
}

static void measure_levels(Graph *g) {
    g->levels = NEW_ARRAY(&g->arena, uint32_t, g->uses.value_count);
    for (uint32_t rank = g->cfg.order.count; rank--;)
        IR_EACH_INST_BACKWARDS (inst, g->cfg.order.items[rank]) {
            uint32_t above = g->levels[inst->id] + (inst->op != IR_FNEG);
            for (uint32_t n = 0; n < inst->arg_count; n++) {
                bool back_edge =
                    inst->op == IR_PHI && g->cfg.info[inst->block->preds.items[n]->id].rank >= rank;
                uint32_t *below = &g->levels[inst->args[n]->id];
                if (!back_edge)
                    *below = MAX(*below, above);
            }
        }
}

uint32_t slp_level(Graph *g, const IrValue *value) {
    if (!g->levels)
        measure_levels(g);
    return g->levels[slp_original(g, value)->id];
}

void slp_gather_facts(Graph *g) {
    g->cfg = ir_analyze_cfg(g->fn, &g->arena);
    g->uses = ir_find_uses(g->fn, &g->arena);
    g->aliases = ir_analyze_aliases(g->fn, &g->arena);
    g->ranges.arena = &g->arena;
    /* The room for stand-ins bounds the work that padding and recomputing can cause. */
    g->fact_count =
        g->fn->value_count + MIN(2 * g->fn->value_count, g->fn->value_count / 8 + 4096) + 16;
    g->facts = arena_take(&g->arena, g->fact_count * sizeof(Facts));
    g->fates = arena_take(&g->arena, g->fact_count * sizeof(Fate));
    memset(g->facts, 0, g->fn->value_count * sizeof(Facts));
    memset(g->fates, 0, g->fn->value_count * sizeof(Fate));
    VEC_EACH (block, g->cfg.order)
        measure_block(g, block);
}
