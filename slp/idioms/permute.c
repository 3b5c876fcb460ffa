/* Moves permutations of lanes towards the stores, where they meet and cancel.
 *
 * The vectorizer orders lanes to suit its own shuffles, and dot products then take most of those
 * away. An operation on operands that are permuted alike is that operation, permuted. */
#include "ir/mask.h"
#include "slp/idioms/combiner.h"

/* Of a vector, or of the first lanes of a longer one. */
static bool is_permutation(IrRewriter *r, const IrValue *value) {
    uint32_t lanes = value->type->lanes;
    if (value->op != IR_SHUFFLE || value->args[0]->type->lanes < lanes)
        return false;
    if (value->args[0]->type != value->type && ir_mask_is_identity(value->mask, lanes, lanes))
        return false;
    bool *taken = NEW_ARRAY(r->arena, bool, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        if ((uint32_t)value->mask[i] >= lanes || taken[value->mask[i]])
            return false;
        taken[value->mask[i]] = true;
    }
    return true;
}

/* One that is used once, and that the back end would not merge with the step before it. */
static bool can_move(IrRewriter *r, const IrValue *value) {
    if (ir_user_count(r, value) != 1 || !is_permutation(r, value) || value->block != r->b->block)
        return false;
    return value->args[0]->op != IR_SHUFFLE && value->args[0]->op != IR_INSERT;
}

static bool permutes_alike(IrRewriter *r, const IrValue *value, const IrValue *model) {
    return value->type->lanes == model->type->lanes && can_move(r, value) &&
           memcmp(value->mask, model->mask, model->type->lanes * sizeof *model->mask) == 0;
}

/* The vector that `model`'s permutation turns into `value`, if that is at hand. */
static IrValue *before_permutation(IrRewriter *r, IrValue *value, const IrValue *model) {
    if (!ir_is_vector(value->type) || ir_splat_source(value))
        return value;
    if (!ir_is_constant(value))
        return permutes_alike(r, value, model)
                   ? ir_slice(r->b, value->args[0], 0, 1, value->type->lanes)
                   : NULL;

    int32_t *inverse = NEW_ARRAY(r->arena, int32_t, value->type->lanes);
    ir_mask_invert(inverse, model->mask, value->type->lanes);
    return ir_shuffle(r->b, value, NULL, inverse, value->type->lanes);
}

IrValue *combine_permute_later(IrRewriter *r, IrValue *inst) {
    bool skips_first = inst->op == IR_SELECT || inst->args[0]->op != IR_SHUFFLE;
    IrValue *model = inst->args[inst->arg_count > 1 && skips_first], *args[3];
    bool sums = inst->op == IR_DOT_BYTES || inst->op == IR_DOT_WORDS || inst->op == IR_SUM_DIFFS;
    if (model->op != IR_SHUFFLE || !can_move(r, model))
        return NULL;
    if (!(sums || ir_op_is(inst->op, OP_LANEWISE)) || inst->type->bits == 1 ||
        inst->type->store_size > model->type->store_size)
        return NULL;

    int32_t group = (int32_t)(model->type->lanes / inst->type->lanes);
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, inst->type->lanes);
    for (int32_t i = 0; i < (int32_t)model->type->lanes; i++) {
        if (i % group && mask[i / group] != model->mask[i] / group)
            return NULL;
        mask[i / group] = model->mask[i] / group;
    }

    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (!(args[i] = before_permutation(r, inst->args[i], model)))
            return NULL;

    IrValue *early = ir_build(r->b, inst->op, inst->type, args, inst->arg_count);
    early->flags = inst->flags;
    early->lane_spans = NULL;
    return ir_shuffle(r->b, early, NULL, mask, inst->type->lanes);
}
