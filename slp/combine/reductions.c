/* Rules for the sum of a vector's lanes. As their order is free, neighbours can be summed first, by
 * the idioms that widen and add in one step. */
#include "slp/combine/combiner.h"

/* Whether each lane of `value` is a constant where a flag is set and 0 elsewhere. */
static bool match_weighted_flags(Combiner *c, IrValue *value, IrValue **flags, IrValue **weights,
                                 uint32_t depth) {
    if (value->type->bits == 1) {
        *flags = value;
        *weights = ir_const(c->module, value->type, 1);
        return true;
    }
    if (value->op == IR_SELECT) {
        *flags = value->args[0];
        *weights = value->args[1 + ir_is_const(value->args[1], 0)];
        if (!ir_is_vector((*flags)->type) || !ir_is_constant(*weights) ||
            !ir_is_const(value->args[2 - (*weights == value->args[2])], 0))
            return false;
        if (*weights == value->args[2])
            *flags = combine_binary_const(c, IR_XOR, *flags, 1);
        return true;
    }
    bool scales = (value->op == IR_SHL || value->op == IR_MUL || value->op == IR_AND) &&
                  ir_is_constant(value->args[1]);
    if (!depth || !(scales || combine_is_extension(value)) ||
        !match_weighted_flags(c, value->args[0], flags, weights, depth - 1))
        return false;
    *weights = scales ? combine_binary(c, value->op, *weights, value->args[1])
                      : combine_resize(c, *weights, value->type->bits, value->op == IR_SEXT);
    return true;
}

static IrValue *as_integer(Combiner *c, IrValue *flags) {
    return ir_cast(&c->b, IR_BITCAST, flags, ir_int_type(c->module, flags->type->lanes));
}

/* Flags with one weight are counted. Flags that each have a bit of their own are those bits. */
IrValue *combine_flags(Combiner *c, IrValue *inst) {
    uint32_t bits = inst->type->bits, lanes = inst->args[0]->type->lanes;
    IrValue *flags = NULL, *weights = NULL;
    uint64_t weight = 0, taken = 0;
    if (bits == 1 || lanes > 64 || !match_weighted_flags(c, inst->args[0], &flags, &weights, 3))
        return NULL;
    if (inst->op == IR_REDUCE_ADD && ir_match_const(weights, &weight)) {
        IrValue *set = combine_resize(c, as_integer(c, flags), lanes > 32 ? 64 : 32, false);
        IrValue *count = combine_resize(c, ir_unary(&c->b, IR_CTPOP, set), bits, false);
        return combine_binary_const(c, IR_MUL, count, weight);
    }
    int32_t owners[64];
    for (uint32_t bit = 0; bit < 64; bit++)
        owners[bit] = (int32_t)lanes; /* A lane of the second operand, which is all clear. */
    for (uint32_t i = 0; i < lanes; i++) {
        if (!combine_lane(weights, i, &weight) || (weight & (weight - 1)) || (weight & taken))
            return NULL;
        if (weight)
            owners[trailing_zeros(weight)] = (int32_t)i;
        taken |= weight;
    }
    if (!taken)
        return NULL;
    uint32_t first = trailing_zeros(taken);
    flags = ir_shuffle(&c->b, flags, ir_const(c->module, flags->type, 0), owners + first,
                       bit_length(taken) - first);
    return combine_binary_const(c, IR_SHL, combine_resize(c, as_integer(c, flags), bits, false),
                                first);
}

/* How neighbouring lanes are summed: `op` of `x + bias` and `y`, or of `x` and 1 if `y` is NULL. */
typedef struct {
    IrOp op;
    IrValue *x, *y;
    int64_t bias;
} Shortening;

static Interval of_pairs(Interval x, Interval y) {
    return interval_product(interval_product(x, y), (Interval){2, 2});
}

/* DOT_BYTES takes an unsigned and a signed byte. A small signed one is first made unsigned. */
static bool plan_bytes(Combiner *c, IrValue *x, IrValue *y, bool may_bias, Shortening *plan) {
    Interval left = combine_interval(c, x, true);
    int64_t bias = may_bias ? MAX(-left.least, 0) : 0;
    left = interval_sum(left, (Interval){bias, bias});
    *plan = (Shortening){IR_DOT_BYTES, x, y, bias};
    return interval_fits(left, 8, false) && combine_starts_narrow(x, 8) &&
           combine_is_narrow(c, y, 8, true) &&
           interval_fits(
               of_pairs((Interval){0, MAX(left.most, bias)}, combine_interval(c, y, true)), 16,
               true);
}

static bool plan_products(Combiner *c, IrValue *terms, Shortening *plan) {
    IrValue *product = combine_is_extension(terms) ? terms->args[0] : terms;
    if (product->op != IR_MUL)
        return false;
    IrValue *x = product->args[0], *y = product->args[1];
    Interval left = combine_interval(c, x, true), right = combine_interval(c, y, true);
    if (product != terms &&
        !interval_fits(interval_product(left, right), product->type->bits, terms->op == IR_SEXT))
        return false;
    for (int may_bias = 0; may_bias < 2 && product->type->bits >= 16; may_bias++)
        if (plan_bytes(c, x, y, may_bias, plan) || plan_bytes(c, y, x, may_bias, plan))
            return true;
    *plan = (Shortening){IR_DOT_WORDS, x, y, 0};
    return terms->type->bits > 16 && product->type->bits >= 16 &&
           combine_is_narrow(c, x, 16, true) && combine_is_narrow(c, y, 16, true) &&
           (terms->type->bits <= 32 || interval_fits(of_pairs(left, right), 32, true));
}

static bool plan_shortening(Combiner *c, IrValue *terms, Shortening *plan) {
    uint32_t bits = terms->type->bits;
    if (terms->type->lanes % 8 || bits < 8)
        return false;
    IrValue *bytes = terms->op == IR_ZEXT ? terms->args[0] : terms;
    if (bytes->type->bits == 8 && bytes->op == IR_SUB && bytes->args[0]->op == IR_UMAX &&
        bytes->args[1]->op == IR_UMIN &&
        memcmp(bytes->args[0]->args, bytes->args[1]->args, 2 * sizeof(IrValue *)) == 0) {
        *plan = (Shortening){IR_SUM_DIFFS, bytes->args[0]->args[0], bytes->args[0]->args[1], 0};
        return true;
    }
    if (bits == 8 || plan_products(c, terms, plan))
        return bits > 8;
    *plan = (Shortening){.x = terms};
    if (combine_is_narrow(c, terms, 8, false))
        plan->op = IR_SUM_DIFFS;
    else if (combine_is_narrow(c, terms, 8, true))
        plan->op = IR_DOT_BYTES;
    else if (bits > 16 && combine_is_narrow(c, terms, 16, true))
        plan->op = IR_DOT_WORDS;
    else
        return false;
    return true;
}

static IrValue *reduce(Combiner *c, IrValue *terms, uint32_t bits) {
    terms = combine_resize(c, terms, MAX(bits, terms->type->bits), true);
    IrValue *sum = ir_build(&c->b, IR_REDUCE_ADD, terms->type->lane, &terms, 1);
    return combine_resize(c, sum, bits, false);
}

static IrValue *shorten(Combiner *c, const Shortening *plan) {
    IrValue *x = plan->x;
    if (!plan->y) {
        IrValue *unit = ir_const(c->module, x->type, plan->op != IR_SUM_DIFFS);
        return plan->op == IR_DOT_BYTES ? combine_dot(c, plan->op, unit, x)
                                        : combine_dot(c, plan->op, x, unit);
    }
    IrValue *bias = ir_const(c->module, x->type, (uint64_t)plan->bias);
    if (!plan->bias)
        return combine_dot(c, plan->op, x, plan->y);
    IrValue *biased = combine_dot(c, plan->op, combine_binary(c, IR_ADD, x, bias), plan->y);
    return combine_binary(c, IR_SUB, biased, combine_dot(c, plan->op, bias, plan->y));
}

IrValue *combine_short_sum(Combiner *c, IrValue *inst) {
    Shortening plan;
    return plan_shortening(c, inst->args[0], &plan) ? reduce(c, shorten(c, &plan), inst->type->bits)
                                                    : NULL;
}

static bool has_product_term(Combiner *c, IrValue *terms, uint32_t depth) {
    Shortening plan;
    if (terms->op != IR_ADD || *combine_uses(c, terms) > 1)
        return plan_shortening(c, terms, &plan) && plan.y;
    return depth && (has_product_term(c, terms->args[1], depth - 1) ||
                     has_product_term(c, terms->args[0], depth - 1));
}

/* The lanes of a sum are summed term by term, if that lets a term be shortened. */
IrValue *combine_split_sum(Combiner *c, IrValue *inst) {
    IrValue *terms = inst->args[0];
    if (terms->op != IR_ADD || !has_product_term(c, terms, 4))
        return NULL;
    IrValue *left = reduce(c, terms->args[0], inst->type->bits);
    return combine_binary(c, IR_ADD, left, reduce(c, terms->args[1], inst->type->bits));
}

/* The vector whose lanes a scalar sums, if nothing else needs that sum. */
static IrValue *summed_vector(Combiner *c, IrValue *scalar) {
    if (scalar->op == IR_TRUNC && *combine_uses(c, scalar) == 1)
        scalar = scalar->args[0];
    bool is_free = scalar->op == IR_REDUCE_ADD && *combine_uses(c, scalar) == 1;
    return is_free && scalar->block == c->b.block ? scalar->args[0] : NULL;
}

static IrValue *merge(Combiner *c, IrValue *x, IrValue *y, uint32_t bits) {
    x = summed_vector(c, x);
    y = summed_vector(c, y);
    if (!x || !y || x->type->lane != y->type->lane || !combine_takes(x->type) ||
        x->type->lanes + y->type->lanes > COMBINE_MAX_LANES)
        return NULL;
    if (x->type->lanes < y->type->lanes)
        SWAP(x, y);
    if (x->type == y->type)
        return reduce(c, combine_binary(c, IR_ADD, x, y), bits);
    return x->type->lanes % y->type->lanes ? NULL : reduce(c, ir_concat(&c->b, x, y), bits);
}

/* sum(x) + sum(y) is sum(x + y), also with a third term in between. */
IrValue *combine_merged(Combiner *c, IrValue *inst) {
    uint32_t bits = inst->type->bits;
    if (ir_is_vector(inst->type))
        return NULL;
    IrValue *merged = merge(c, inst->args[0], inst->args[1], bits);
    for (int way = 0; !merged && way < 4; way++) {
        IrValue *inner = inst->args[way / 2];
        if (inner->op == IR_ADD && *combine_uses(c, inner) == 1 &&
            (merged = merge(c, inner->args[way % 2], inst->args[1 - way / 2], bits)))
            merged = combine_binary(c, IR_ADD, merged, inner->args[1 - way % 2]);
    }
    return merged;
}
