/* Tells like expressions by their hashes, or *shapes*, with no search and at any depth. They only
 * guide choices: a collision may cost speed, never correctness. */
#include "base/sort.h"
#include "slp/extend/extend.h"

enum { SHAPE_DEPTHS = 8 };

int slp_compare_anchors(const Graph *g, const IrValue *a, const IrValue *b) {
    const ScalarInfo *x = slp_info(g, a), *y = slp_info(g, b);
    int order = x->anchor && y->anchor ? slp_compare_accesses(x->anchor, y->anchor)
                                       : !x->anchor - !y->anchor;
    if (order)
        return order;
    return x->position != y->position ? ORDER(x->position, y->position) : ORDER(a->id, b->id);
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

void slp_hash_expression(Graph *g, const IrValue *inst) {
    ScalarInfo *info = slp_info(g, inst);
    info->shape = info->exact_shape = own_shape(g, inst, false);
    for (uint32_t n = 0; shape_has_operands(inst) && n < inst->arg_count; n++) {
        const IrValue *arg = inst->args[n];
        const ScalarInfo *below = slp_info(g, arg);
        uint32_t shape = arg->block ? below->shape : own_shape(g, arg, false);
        uint32_t exact_shape = arg->block ? below->exact_shape : own_shape(g, arg, true);
        info->shape = add_operand_shape(inst, info->shape, n, shape);
        info->exact_shape = add_operand_shape(inst, info->exact_shape, n, exact_shape);
    }
}

/* Hashes of a value's expression, cut off at each depth. */
static uint32_t *shapes_of(const Graph *g, const IrValue *value) {
    return g->shapes + (size_t)value->id * SHAPE_DEPTHS;
}

static void find_shapes(const Graph *g, const IrValue *inst) {
    uint32_t *shapes = shapes_of(g, inst), own = own_shape(g, inst, true);
    for (uint32_t depth = 0; depth < SHAPE_DEPTHS; depth++)
        shapes[depth] = own;
    for (uint32_t n = 0; shape_has_operands(inst) && n < inst->arg_count; n++) {
        const IrValue *arg = inst->args[n];
        uint32_t alone = own_shape(g, arg, true);
        for (uint32_t depth = 0; depth < SHAPE_DEPTHS; depth++)
            shapes[depth] = add_operand_shape(
                inst, shapes[depth], n, depth && arg->block ? shapes_of(g, arg)[depth - 1] : alone);
    }
}

uint32_t slp_shape_at(Graph *g, const IrValue *value, uint32_t depth) {
    if (!g->shapes) {
        g->shapes = NEW_ARRAY(&g->facts, uint32_t, (size_t)g->uses.value_count *SHAPE_DEPTHS);
        VEC_EACH (block, g->cfg.order)
            IR_EACH_INST (inst, block)
                find_shapes(g, inst);
    }
    return shapes_of(g, slp_original(g, value))[depth];
}

bool slp_same_shape(const Graph *g, const IrValue *a, const IrValue *b) {
    return a->block && b->block && slp_info(g, a)->shape == slp_info(g, b)->shape;
}

uint8_t slp_shape_rank(const Matching *m, const Term *row, uint32_t n) {
    uint32_t rank = 1, alike = 0;
    for (uint32_t other = 0; other < m->width && slp_info(m->g, row[n].value)->anchor; other++)
        if (other != n && slp_same_shape(m->g, row[n].value, row[other].value)) {
            alike++;
            rank += slp_compare_anchors(m->g, row[other].value, row[n].value) < 0;
        }
    return alike ? (uint8_t)rank : 0;
}

int slp_keeps_shape(const Matching *m, uint32_t column, Candidate candidate) {
    Candidate above = m->above[column];
    if (!slp_same_shape(m->g, above.value, candidate.value))
        return 0;

    bool same_constants =
        slp_info(m->g, above.value)->exact_shape == slp_info(m->g, candidate.value)->exact_shape;
    bool same_rank = candidate.shape_rank && candidate.shape_rank == above.shape_rank;
    return 2 + 2 * same_constants + same_rank;
}
