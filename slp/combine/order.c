/* Moves permutations of lanes towards the stores, where they meet and cancel.
 *
 * The vectorizer orders lanes to suit its own shuffles, and dot products then take most of those
 * away. An operation on operands that are permuted alike is that operation, permuted. */
#include "slp/combine/combiner.h"

static bool is_permutation(Combiner *c, const IrValue *value) {
    uint32_t lanes = value->type->lanes;
    if (value->op != IR_SHUFFLE || value->args[0]->type != value->type)
        return false;
    bool *taken = NEW_ARRAY(&c->arena, bool, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        if ((uint32_t)value->mask[i] >= lanes || taken[value->mask[i]])
            return false;
        taken[value->mask[i]] = true;
    }
    return true;
}

/* One that is used once, and that the back end would not merge with the step before it. */
static bool can_move(Combiner *c, const IrValue *value) {
    if (*combine_uses(c, value) != 1 || !is_permutation(c, value) || value->block != c->b.block)
        return false;
    return value->args[0]->op != IR_SHUFFLE && value->args[0]->op != IR_INSERT;
}

static bool permutes_alike(Combiner *c, const IrValue *value, const IrValue *model) {
    return value->type->lanes == model->type->lanes && can_move(c, value) &&
           memcmp(value->mask, model->mask, model->type->lanes * sizeof *model->mask) == 0;
}

/* The vector that `model`'s permutation turns into `value`, if that is at hand. */
static IrValue *before_permutation(Combiner *c, IrValue *value, const IrValue *model) {
    if (!ir_is_vector(value->type) || combine_splat_source(value))
        return value;
    if (!ir_is_constant(value))
        return permutes_alike(c, value, model) ? value->args[0] : NULL;
    IrValue **lanes = NEW_ARRAY(&c->arena, IrValue *, value->type->lanes);
    for (uint32_t i = 0; i < value->type->lanes; i++)
        lanes[model->mask[i]] = ir_const_element(c->module, value, i);
    return ir_const_elements(c->module, value->type, lanes);
}

IrValue *combine_permute_later(Combiner *c, IrValue *inst) {
    IrValue *model = inst->args[inst->arg_count > 1 && inst->args[0]->op != IR_SHUFFLE], *args[3];
    bool sums = inst->op == IR_DOT_BYTES || inst->op == IR_DOT_WORDS || inst->op == IR_SUM_DIFFS;
    if (model->op != IR_SHUFFLE || !can_move(c, model))
        return NULL;
    if (ir_op_is(inst->op, OP_REDUCES))
        return ir_build(&c->b, inst->op, inst->type, model->args, 1);
    if (!(sums || ir_op_is(inst->op, OP_LANEWISE)) || inst->type->bits == 1 ||
        inst->type->store_size > model->type->store_size)
        return NULL;
    int32_t group = (int32_t)(model->type->lanes / inst->type->lanes);
    int32_t *mask = NEW_ARRAY(&c->arena, int32_t, inst->type->lanes);
    for (int32_t i = 0; i < (int32_t)model->type->lanes; i++) {
        if (i % group && mask[i / group] != model->mask[i] / group)
            return NULL;
        mask[i / group] = model->mask[i] / group;
    }
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (!(args[i] = before_permutation(c, inst->args[i], model)))
            return NULL;
    IrValue *early = ir_build(&c->b, inst->op, inst->type, args, inst->arg_count);
    early->flags = inst->flags;
    early->lane_spans = NULL;
    return ir_shuffle(&c->b, early, NULL, mask, inst->type->lanes);
}

/* In a chain of adds, two terms that are permuted alike are added first. */
IrValue *combine_permute_once(Combiner *c, IrValue *inst) {
    enum { REACH = 3 };
    for (int side = 0; side < 2; side++) {
        IrValue *model = inst->args[side], *rest = inst->args[!side], *passed[REACH];
        if (model->op != IR_SHUFFLE || !can_move(c, model))
            continue;
        for (int n = 0; n < REACH && rest->op == IR_ADD && *combine_uses(c, rest) == 1; n++) {
            bool left = permutes_alike(c, rest->args[0], model);
            if (!left && !permutes_alike(c, rest->args[1], model)) {
                passed[n] = rest->args[1];
                rest = rest->args[0];
                continue;
            }
            IrValue *both = combine_binary(c, IR_ADD, rest->args[!left], model);
            for (rest = rest->args[left]; n--;)
                rest = combine_binary(c, IR_ADD, rest, passed[n]);
            return combine_binary(c, IR_ADD, rest, both);
        }
    }
    return NULL;
}

/* A shuffle of a permutation is one shuffle. */
IrValue *combine_permutations(Combiner *c, IrValue *inst) {
    IrValue *inner = inst->args[0];
    if (!ir_is_undefined(inst->args[1]) || *combine_uses(c, inner) != 1 ||
        !is_permutation(c, inner))
        return NULL;
    int32_t *mask = NEW_ARRAY(&c->arena, int32_t, inst->type->lanes);
    for (uint32_t i = 0; i < inst->type->lanes; i++)
        mask[i] = (uint32_t)inst->mask[i] < inner->type->lanes ? inner->mask[inst->mask[i]]
                                                               : inst->mask[i];
    return ir_shuffle(&c->b, inner->args[0], inst->args[1], mask, inst->type->lanes);
}
