/* Rules for the sum of a vector's lanes. As their order is free, neighbours can be summed first, by
 * the idioms that widen and add in one step. */
#include "slp/idioms/combiner.h"

/* Whether each lane of `value` is a constant where a flag is set and 0 elsewhere. */
static bool match_weighted_flags(IrRewriter *r, IrValue *value, IrValue **flags, IrValue **weights,
                                 uint32_t depth) {
    if (value->type->bits == 1) {
        *flags = value;
        *weights = ir_const(r->module, value->type, 1);
        return true;
    }

    if (value->op == IR_SELECT) {
        *flags = value->args[0];
        *weights = value->args[1 + ir_is_const(value->args[1], 0)];
        if (!ir_is_vector((*flags)->type) || !ir_is_constant(*weights) ||
            !ir_is_const(value->args[2 - (*weights == value->args[2])], 0))
            return false;
        if (*weights == value->args[2])
            *flags = ir_binary_const(r->b, IR_XOR, *flags, 1);
        return true;
    }

    bool scales = (value->op == IR_SHL || value->op == IR_MUL || value->op == IR_AND) &&
                  ir_is_constant(value->args[1]);
    if (!depth || !(scales || ir_is_extension(value)) ||
        !match_weighted_flags(r, value->args[0], flags, weights, depth - 1))
        return false;

    *weights = scales ? ir_binary(r->b, value->op, *weights, value->args[1])
                      : ir_resize(r->b, *weights, value->type->bits, value->op == IR_SEXT);
    return true;
}

/* The flags of each group of lanes, moved to the places of their weights if those are distinct
 * bits. Each group then has `*width` lanes, the first of which is for bit `*first`. */
static IrValue *place_flags(IrRewriter *r, IrValue *flags, const IrValue *weights, uint32_t groups,
                            uint32_t *first, uint32_t *width) {
    uint32_t lanes = flags->type->lanes, bits = weights->type->bits;
    int32_t *owners = NEW_ARRAY(r->arena, int32_t, groups *bits);
    uint64_t weight = 0, taken = 0;
    for (uint32_t i = 0; i < groups * bits; i++)
        owners[i] = (int32_t)lanes; /* A lane of the second operand, which is all clear. */

    for (uint32_t i = 0; i < lanes; i++) {
        if (!ir_match_lane(weights, i, &weight) || (weight & (weight - 1)))
            return NULL;
        int32_t *owner = &owners[i / (lanes / groups) * bits + trailing_zeros(weight) % bits];
        if (weight && *owner != (int32_t)lanes)
            return NULL;
        *owner = weight ? (int32_t)i : *owner;
        taken |= weight;
    }

    *first = groups == 1 ? trailing_zeros(taken) : 0;
    *width = groups == 1 ? bit_length(taken) - *first : bits;
    if (!taken || groups * *width > COMBINE_MAX_LANES)
        return NULL;
    return ir_shuffle(r->b, flags, ir_const(r->module, flags->type, 0), owners + *first,
                      groups * *width);
}

/* Flags with one weight are counted. Flags that each have a bit of their own are those bits. */
IrValue *combine_flags(IrRewriter *r, IrValue *inst) {
    uint32_t bits = inst->type->bits, first = 0, width = 0;
    IrValue *terms = inst->args[0], *flags = NULL, *weights = NULL;
    uint64_t weight = 0;
    if (bits == 1 || !match_weighted_flags(r, terms, &flags, &weights, 3))
        return NULL;

    uint32_t lanes = terms->type->lanes;
    if (inst->op == IR_REDUCE_ADD && lanes <= 64 && ir_match_const(weights, &weight)) {
        IrValue *set = ir_resize(r->b, ir_as_integer(r->b, flags), lanes > 32 ? 64 : 32, false);
        IrValue *count = ir_resize(r->b, ir_unary(r->b, IR_CTPOP, set), bits, false);
        return ir_binary_const(r->b, IR_MUL, count, weight);
    }

    if (!(flags = place_flags(r, flags, weights, inst->type->lanes, &first, &width)))
        return NULL;
    if (inst->type->lanes > 1)
        return ir_cast(r->b, IR_BITCAST, flags, inst->type);
    IrValue *packed = ir_resize(r->b, ir_as_integer(r->b, flags), bits, false);
    return ir_binary_const(r->b, IR_SHL, packed, first);
}

/* How neighbouring lanes are summed: `op` of `x + bias` and `y`, or of `x` and 1 if `y` is NULL. */
typedef struct {
    IrOp op;
    IrValue *x, *y;
    int64_t bias;
    bool is_unsigned; /* How the sums extend. */
} Shortening;

static IrInterval of_pairs(IrInterval x, IrInterval y) {
    return ir_interval_product(ir_interval_product(x, y), (IrInterval){2, 2});
}

/* DOT_BYTES takes an unsigned and a signed byte. A small signed one is first made unsigned by a
 * bias, whose own products are then subtracted. Both sums and their difference must fit a word. */
static bool plan_bytes(IrRewriter *r, IrValue *x, IrValue *y, bool may_bias, Shortening *plan) {
    IrInterval left = ir_interval(&r->ranges, x, true), right = ir_interval(&r->ranges, y, true);
    int64_t bias = may_bias ? MAX(-left.least, 0) : 0;
    IrInterval biased = ir_interval_sum(left, (IrInterval){bias, bias});
    *plan = (Shortening){IR_DOT_BYTES, x, y, bias, false};
    return ir_interval_fits(biased, 8, false) && bias <= UINT8_MAX && combine_starts_narrow(x, 8) &&
           combine_is_narrow(r, y, 8, true) &&
           ir_interval_fits(of_pairs((IrInterval){-bias, MAX(biased.most, bias)}, right), 16, true);
}

static bool plan_products(IrRewriter *r, IrValue *terms, Shortening *plan) {
    IrValue *product = ir_is_extension(terms) ? terms->args[0] : terms;
    if (product->op != IR_MUL)
        return false;

    IrValue *x = product->args[0], *y = product->args[1];
    IrInterval left = ir_interval(&r->ranges, x, true), right = ir_interval(&r->ranges, y, true);
    IrInterval exact = ir_interval_product(left, right);
    exact.least = x == y ? MAX(exact.least, 0) : exact.least;
    if (product != terms && !ir_interval_fits(exact, product->type->bits, terms->op == IR_SEXT))
        return false;

    for (int may_bias = 0; may_bias < 2 && product->type->bits >= 16; may_bias++)
        if (plan_bytes(r, x, y, may_bias, plan) || plan_bytes(r, y, x, may_bias, plan))
            return true;

    *plan = (Shortening){IR_DOT_WORDS, x, y, 0, exact.least >= 0};
    return terms->type->bits > 16 && product->type->bits >= 16 &&
           combine_is_narrow(r, x, 16, true) && combine_is_narrow(r, y, 16, true) &&
           (terms->type->bits <= 32 ||
            ir_interval_fits(ir_interval_sum(exact, exact), 32, exact.least < 0));
}

/* For sums of `group` neighbours each. */
static bool plan_shortening(IrRewriter *r, IrValue *terms, uint32_t group, Shortening *plan) {
    uint32_t bits = terms->type->bits;
    if (terms->type->lanes % 8 || group < 2 || bits < 8)
        return false;

    IrValue *bytes = terms->op == IR_ZEXT ? terms->args[0] : terms;
    if (group % 8 == 0 && bytes->type->bits == 8 && bytes->op == IR_SUB &&
        bytes->args[0]->op == IR_UMAX && bytes->args[1]->op == IR_UMIN &&
        memcmp(bytes->args[0]->args, bytes->args[1]->args, 2 * sizeof(IrValue *)) == 0) {
        *plan =
            (Shortening){IR_SUM_DIFFS, bytes->args[0]->args[0], bytes->args[0]->args[1], 0, false};
        return true;
    }

    if (bits == 8 || plan_products(r, terms, plan))
        return bits > 8;
    if (terms->op == IR_SELECT && terms->type->lanes * bits <= r->target->vector_bits &&
        group == terms->type->lanes)
        return false; /* Packing its one mask would cost more than it saves. */
    *plan = (Shortening){.x = terms};
    if (combine_is_narrow(r, terms, 8, false))
        plan->op = group % 8 ? IR_DOT_BYTES : IR_SUM_DIFFS;
    else if (combine_is_narrow(r, terms, 8, true))
        plan->op = IR_DOT_BYTES;
    else if (bits > 16 && combine_is_narrow(r, terms, 16, true))
        plan->op = IR_DOT_WORDS;
    else
        return false;
    return true;
}

static IrValue *reduce(IrRewriter *r, IrValue *terms, uint32_t bits) {
    terms = ir_resize(r->b, terms, MAX(bits, terms->type->bits), true);
    return ir_resize(r->b, ir_reduce(r->b, IR_ADD, terms), bits, false);
}

static IrValue *shorten(IrRewriter *r, const Shortening *plan) {
    IrValue *x = plan->x;
    if (!plan->y) {
        IrValue *unit = ir_const(r->module, x->type, plan->op != IR_SUM_DIFFS);
        bool swaps = plan->op == IR_DOT_BYTES && !ir_fits(&r->ranges, x, 8, false);
        return combine_dot(r, plan->op, swaps ? unit : x, swaps ? x : unit);
    }
    IrValue *bias = ir_const(r->module, x->type, (uint64_t)plan->bias);
    if (!plan->bias)
        return combine_dot(r, plan->op, x, plan->y);
    IrValue *biased = combine_dot(r, plan->op, ir_binary(r->b, IR_ADD, x, bias), plan->y);
    return ir_binary(r->b, IR_SUB, biased, combine_dot(r, plan->op, bias, plan->y));
}

IrValue *combine_shorten(IrRewriter *r, IrValue *terms, bool only_products) {
    uint32_t bits = terms->type->bits;
    Shortening plan;
    if (!plan_shortening(r, terms, terms->type->lanes, &plan) || (only_products && !plan.y))
        return NULL;
    terms = shorten(r, &plan);
    if (plan.op == IR_SUM_DIFFS && bits > 8) /* The upper parts of its lanes are 0. */
        return combine_view(r, terms, bits);

    terms = ir_resize(r->b, terms, bits, !plan.is_unsigned);
    IrValue *shorter = plan.op == IR_DOT_BYTES ? combine_shorten(r, terms, false) : NULL;
    return shorter ? shorter : terms;
}

/* The vector whose even lanes `sum` adds to its odd ones, or NULL. */
static IrValue *paired_terms(const IrValue *sum) {
    const IrValue *even = sum->args[0], *odd = sum->args[1];
    if (even->op != IR_SHUFFLE || odd->op != IR_SHUFFLE || even->args[0] != odd->args[0] ||
        even->args[0]->type->lanes != 2 * sum->type->lanes)
        return NULL;
    for (int32_t i = 0; i < (int32_t)sum->type->lanes; i++)
        if (even->mask[i] != 2 * i || odd->mask[i] != 2 * i + 1)
            return NULL;
    return even->args[0];
}

IrValue *combine_short_sum(IrRewriter *r, IrValue *inst) {
    IrValue *terms = inst->op == IR_ADD ? paired_terms(inst) : inst->args[0];
    uint32_t groups = inst->type->lanes, bits = inst->type->bits;
    Shortening plan;
    if (!terms || !plan_shortening(r, terms, terms->type->lanes / groups, &plan))
        return NULL;
    terms = shorten(r, &plan);
    terms = ir_resize(r->b, terms, MAX(bits, terms->type->bits), !plan.is_unsigned);
    const IrType *type = ir_with_lane(r->module, inst->type, terms->type->lane);
    if (terms->type != type)
        terms = ir_build(r->b, inst->op, type, &terms, 1);
    return ir_resize(r->b, terms, bits, false);
}

/* Like terms, one for each field of a wider lane, are one term on all the fields. */
IrValue *combine_summed_fields(IrRewriter *r, IrValue *inst) {
    IrValue *terms[8] = {inst->args[0]};
    uint32_t count = 1;
    for (uint32_t i = 0; i < count; i++)
        while (terms[i]->op == IR_ADD && ir_user_count(r, terms[i]) == 1 && count < COUNT(terms)) {
            terms[count++] = terms[i]->args[1];
            terms[i] = terms[i]->args[0];
        }

    LaneSource origin = combine_source(terms[0]);
    for (uint32_t i = 1; i < count; i++) {
        LaneSource other = combine_source(terms[i]);
        if (other.source != origin.source || (other.lane != origin.lane && !other.field_bits))
            return NULL;
    }

    uint32_t half = inst->type->bits / 2;
    bool are_wide = count > 1 && !combine_starts_narrow(terms[0], half);
    IrValue *all = are_wide ? combine_reunite(r, terms, count) : NULL;
    return all && combine_starts_narrow(all, half) ? reduce(r, all, inst->type->bits) : NULL;
}

static bool has_product_term(IrRewriter *r, IrValue *terms, uint32_t depth) {
    Shortening plan;
    if (terms->op != IR_ADD || ir_user_count(r, terms) > 1)
        return plan_shortening(r, terms, terms->type->lanes, &plan) && plan.y;
    return depth && (has_product_term(r, terms->args[1], depth - 1) ||
                     has_product_term(r, terms->args[0], depth - 1));
}

/* The lanes of a sum are summed term by term, if that lets a term be shortened. */
IrValue *combine_split_sum(IrRewriter *r, IrValue *inst) {
    IrValue *terms = inst->args[0];
    if (terms->op != IR_ADD || !has_product_term(r, terms, 4))
        return NULL;
    IrValue *left = reduce(r, terms->args[0], inst->type->bits);
    return ir_binary(r->b, IR_ADD, left, reduce(r, terms->args[1], inst->type->bits));
}

/* The vector whose lanes a scalar sums, if nothing else needs that sum. */
static IrValue *summed_vector(IrRewriter *r, IrValue *scalar) {
    if (scalar->op == IR_TRUNC && ir_user_count(r, scalar) == 1)
        scalar = scalar->args[0];
    bool is_free = scalar->op == IR_REDUCE_ADD && ir_user_count(r, scalar) == 1;
    return is_free && scalar->block == r->b->block ? scalar->args[0] : NULL;
}

/* sum(x) + sum(y) is sum(x + y). */
IrValue *combine_merged(IrRewriter *r, IrValue *inst) {
    IrValue *x = summed_vector(r, inst->args[0]), *y = summed_vector(r, inst->args[1]);
    if (!x || !y || x->type->lane != y->type->lane || !combine_takes(x->type) ||
        x->type->lanes + y->type->lanes > COMBINE_MAX_LANES)
        return NULL;
    if (x->type->lanes < y->type->lanes)
        SWAP(x, y);
    if (x->type->lanes % y->type->lanes)
        return NULL;
    IrValue *both = x->type == y->type ? ir_binary(r->b, IR_ADD, x, y) : ir_concat(r->b, x, y);
    return reduce(r, both, inst->type->bits);
}
