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
    const Access *access = slp_facts(g, value)->access;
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

const uint32_t *slp_shapes_at(Graph *g, uint32_t depth) {
    if (g->shapes[depth])
        return g->shapes[depth];
    const uint32_t *below = depth ? slp_shapes_at(g, depth - 1) : NULL;
    uint32_t *shapes = g->shapes[depth] = NEW_ARRAY(&g->arena, uint32_t, g->uses.value_count);
    IR_EACH_BLOCK (block, g->fn)
        IR_EACH_INST (inst, block) {
            uint32_t hash = own_shape(g, inst, true);
            for (uint32_t n = 0; shape_has_operands(inst) && n < inst->arg_count; n++) {
                const IrValue *arg = inst->args[n];
                hash = add_operand_shape(
                    inst, hash, n, below && arg->block ? below[arg->id] : own_shape(g, arg, true));
            }
            shapes[inst->id] = hash;
        }
    return shapes;
}

static uint32_t count_terms(const Graph *g, const IrValue *operand) {
    return slp_is_inner_sum(g, operand) ? slp_facts(g, operand)->terms : 1;
}

static void measure(Graph *g, IrValue *inst) {
    Facts *facts = slp_facts(g, inst);
    facts->shape = facts->exact_shape = own_shape(g, inst, false);
    if (inst->op == IR_LOAD) {
        facts->anchor = facts->access;
        facts->cheap = true;
        return;
    }
    uint32_t variables = 0;
    bool cheap = shape_has_operands(inst);
    if (slp_sum_op(inst) != IR_OP_COUNT)
        facts->terms = count_terms(g, inst->args[0]) + count_terms(g, slp_second_term(inst));
    for (uint32_t n = 0; n < inst->arg_count; n++) {
        const IrValue *arg = inst->args[n];
        const Facts *below = slp_facts(g, arg);
        facts->height = MAX(facts->height, below->height + (inst->op != IR_FNEG));

        if (below->anchor &&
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

static void number(Graph *g, IrBlock *block) {
    uint32_t position = 0, barrier = 0;
    IR_EACH_INST (inst, block) {
        Facts *facts = slp_facts(g, inst);
        facts->position = position += inst->op != IR_PHI;
        facts->barrier = barrier;
        if (ir_has_effect(inst) && (inst->op != IR_STORE || inst->flags & FLAG_VOLATILE))
            barrier = position;
    }
}

static void measure_levels(Graph *g) {
    for (uint32_t rank = g->cfg.order.count; rank--;)
        IR_EACH_INST_BACKWARDS (inst, g->cfg.order.items[rank]) {
            uint32_t above = slp_facts(g, inst)->level + (inst->op != IR_FNEG);
            for (uint32_t n = 0; n < inst->arg_count; n++) {
                bool back_edge =
                    inst->op == IR_PHI && g->cfg.info[inst->block->preds.items[n]->id].rank >= rank;
                Facts *below = slp_facts(g, inst->args[n]);
                if (!back_edge)
                    below->level = MAX(below->level, above);
            }
        }
}

void slp_gather_facts(Graph *g) {
    g->cfg = ir_analyze_cfg(g->fn, &g->arena);
    g->uses = ir_find_uses(g->fn, &g->arena);
    g->aliases = ir_analyze_aliases(g->fn, &g->arena);
    g->ranges.arena = &g->arena;
    /* The room for stand-ins bounds the work that padding and recomputing can cause. */
    g->fact_count =
        g->fn->value_count + MIN(2 * g->fn->value_count, g->fn->value_count / 8 + 4096) + 16;
    g->facts = NEW_ARRAY(&g->arena, Facts, g->fact_count);
    VEC_EACH (block, g->cfg.order) {
        number(g, block);
        slp_analyze_memory(g, block);
        if (!block->fallback)
            IR_EACH_INST (inst, block)
                measure(g, inst);
    }
    measure_levels(g);
}
