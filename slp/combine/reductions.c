/* Rules for the sum of a vector's lanes. As their order is free, neighbours can be summed first, by
 * the idioms that widen and add in one step. */
#include "slp/combine/combiner.h"
#include "slp/fold.h"

/* A rung of a ladder adds one half of a vector's lanes to the other half. Returns that vector. */
static IrValue *below_rung(const IrValue *rung, IrOp op) {
    if (rung->op != op || rung->args[0]->op != IR_SHUFFLE || rung->args[1]->op != IR_SHUFFLE)
        return NULL;
    IrValue *below = rung->args[0]->args[0];
    bool halves = below->type->lanes == 2 * rung->type->lanes;
    return halves && rung->args[1]->args[0] == below ? below : NULL;
}

/* Groups of neighbouring lanes that are summed, and for each lane of the result, its group. */
typedef struct {
    IrValue *terms;
    int32_t *groups;
} Ladder;

/* For each lane below a rung, the result that it goes into. NULL unless each is added once. */
static int32_t *descend(Combiner *c, const IrValue *rung, const int32_t *results) {
    uint32_t lanes = 2 * rung->type->lanes;
    int32_t *below = memset(NEW_ARRAY(&c->arena, int32_t, lanes), -1, lanes * sizeof *below);
    for (uint32_t i = 0; i < lanes; i++) {
        uint32_t from = (uint32_t)rung->args[i % 2]->mask[i / 2];
        if (from >= lanes || below[from] >= 0)
            return NULL;
        below[from] = results[i / 2];
    }
    return below;
}

/* The ladder that ends in `inst`, down to the last vector in which each sum's terms are neighbours.
 * A reduction is a ladder with one group. */
static Ladder find_ladder(Combiner *c, IrValue *inst) {
    if (ir_op_is(inst->op, OP_REDUCES))
        return (Ladder){inst->args[0], NULL};
    const IrValue *next = inst->next;
    bool goes_on = next->op == IR_SHUFFLE && ir_resolve(next->args[0]) == inst &&
                   2 * next->type->lanes == inst->type->lanes && *combine_uses(c, inst) == 2;
    Ladder ladder = {0};
    if (goes_on || !below_rung(inst, inst->op))
        return ladder;
    uint32_t count = inst->type->lanes;
    int32_t *results = NEW_ARRAY(&c->arena, int32_t, count);
    for (uint32_t i = 0; i < count; i++)
        results[i] = (int32_t)i;
    for (IrValue *rung = inst;
         below_rung(rung, inst->op) && (results = descend(c, rung, results));) {
        rung = below_rung(rung, inst->op);
        uint32_t lanes = rung->type->lanes, each = lanes / count, i = 0;
        while (i < lanes && results[i] == results[i / each * each])
            i++;
        if (i < lanes || lanes > SLP_MAX_FOLDED_LANES)
            continue;
        ladder = (Ladder){rung, NEW_ARRAY(&c->arena, int32_t, count)};
        for (i = 0; i < lanes; i += each)
            ladder.groups[results[i]] = (int32_t)(i / each);
    }
    return ladder;
}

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

/* The flags of each group of lanes, moved to the places of their weights if those are distinct
 * bits. Each group then has `*width` lanes, the first of which is for bit `*first`. */
static IrValue *place_flags(Combiner *c, IrValue *flags, const IrValue *weights, uint32_t groups,
                            uint32_t *first, uint32_t *width) {
    uint32_t lanes = flags->type->lanes, bits = weights->type->bits;
    int32_t *owners = NEW_ARRAY(&c->arena, int32_t, groups *bits);
    uint64_t weight = 0, taken = 0;
    for (uint32_t i = 0; i < groups * bits; i++)
        owners[i] = (int32_t)lanes; /* A lane of the second operand, which is all clear. */
    for (uint32_t i = 0; i < lanes; i++) {
        if (!combine_lane(weights, i, &weight) || (weight & (weight - 1)))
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
    return ir_shuffle(&c->b, flags, ir_const(c->module, flags->type, 0), owners + *first,
                      groups * *width);
}

/* Flags with one weight are counted. Flags that each have a bit of their own are those bits. */
IrValue *combine_flags(Combiner *c, IrValue *inst) {
    uint32_t bits = inst->type->bits, first = 0, width = 0;
    Ladder ladder = find_ladder(c, inst);
    IrValue *terms = ladder.terms, *flags = NULL, *weights = NULL;
    uint64_t weight = 0;
    if (!terms || bits == 1 || !match_weighted_flags(c, terms, &flags, &weights, 3))
        return NULL;
    uint32_t lanes = terms->type->lanes;
    if (inst->op == IR_REDUCE_ADD && lanes <= 64 && ir_match_const(weights, &weight)) {
        IrValue *set = combine_resize(c, as_integer(c, flags), lanes > 32 ? 64 : 32, false);
        IrValue *count = combine_resize(c, ir_unary(&c->b, IR_CTPOP, set), bits, false);
        return combine_binary_const(c, IR_MUL, count, weight);
    }
    if (!(flags = place_flags(c, flags, weights, inst->type->lanes, &first, &width)))
        return NULL;
    if (inst->type->lanes > 1)
        return ir_shuffle(&c->b, ir_cast(&c->b, IR_BITCAST, flags, inst->type), NULL, ladder.groups,
                          inst->type->lanes);
    IrValue *packed = combine_resize(c, as_integer(c, flags), bits, false);
    return ir_cast(&c->b, IR_BITCAST, combine_binary_const(c, IR_SHL, packed, first), inst->type);
}

/* How neighbouring lanes are summed: `op` of `x + bias` and `y`, or of `x` and 1 if `y` is NULL. */
typedef struct {
    IrOp op;
    IrValue *x, *y;
    int64_t bias;
    bool is_unsigned; /* How the sums extend. */
} Shortening;

static Interval of_pairs(Interval x, Interval y) {
    return interval_product(interval_product(x, y), (Interval){2, 2});
}

/* DOT_BYTES takes an unsigned and a signed byte. A small signed one is first made unsigned by a
 * bias, whose own products are then subtracted. Both sums and their difference must fit a word. */
static bool plan_bytes(Combiner *c, IrValue *x, IrValue *y, bool may_bias, Shortening *plan) {
    Interval left = combine_interval(c, x, true), right = combine_interval(c, y, true);
    int64_t bias = may_bias ? MAX(-left.least, 0) : 0;
    Interval biased = interval_sum(left, (Interval){bias, bias});
    *plan = (Shortening){IR_DOT_BYTES, x, y, bias, false};
    return interval_fits(biased, 8, false) && bias <= UINT8_MAX && combine_starts_narrow(x, 8) &&
           combine_is_narrow(c, y, 8, true) &&
           interval_fits(of_pairs((Interval){-bias, MAX(biased.most, bias)}, right), 16, true);
}

static bool plan_products(Combiner *c, IrValue *terms, Shortening *plan) {
    IrValue *product = combine_is_extension(terms) ? terms->args[0] : terms;
    if (product->op != IR_MUL)
        return false;
    IrValue *x = product->args[0], *y = product->args[1];
    Interval left = combine_interval(c, x, true), right = combine_interval(c, y, true);
    Interval exact = interval_product(left, right);
    exact.least = x == y ? MAX(exact.least, 0) : exact.least;
    if (product != terms && !interval_fits(exact, product->type->bits, terms->op == IR_SEXT))
        return false;
    for (int may_bias = 0; may_bias < 2 && product->type->bits >= 16; may_bias++)
        if (plan_bytes(c, x, y, may_bias, plan) || plan_bytes(c, y, x, may_bias, plan))
            return true;
    *plan = (Shortening){IR_DOT_WORDS, x, y, 0, exact.least >= 0};
    return terms->type->bits > 16 && product->type->bits >= 16 &&
           combine_is_narrow(c, x, 16, true) && combine_is_narrow(c, y, 16, true) &&
           (terms->type->bits <= 32 ||
            interval_fits(interval_sum(exact, exact), 32, exact.least < 0));
}

/* For sums of `group` neighbours each. */
static bool plan_shortening(Combiner *c, IrValue *terms, uint32_t group, Shortening *plan) {
    uint32_t bits = terms->type->bits;
    if (terms->type->lanes % 8 || bits < 8)
        return false;
    IrValue *bytes = terms->op == IR_ZEXT ? terms->args[0] : terms;
    if (group % 8 == 0 && bytes->type->bits == 8 && bytes->op == IR_SUB &&
        bytes->args[0]->op == IR_UMAX && bytes->args[1]->op == IR_UMIN &&
        memcmp(bytes->args[0]->args, bytes->args[1]->args, 2 * sizeof(IrValue *)) == 0) {
        *plan =
            (Shortening){IR_SUM_DIFFS, bytes->args[0]->args[0], bytes->args[0]->args[1], 0, false};
        return true;
    }
    if (bits == 8 || plan_products(c, terms, plan))
        return bits > 8;
    *plan = (Shortening){.x = terms};
    if (combine_is_narrow(c, terms, 8, false))
        plan->op = group % 8 ? IR_DOT_BYTES : IR_SUM_DIFFS;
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
        bool swaps = plan->op == IR_DOT_BYTES && !combine_fits(c, x, 8, false);
        return combine_dot(c, plan->op, swaps ? unit : x, swaps ? x : unit);
    }
    IrValue *bias = ir_const(c->module, x->type, (uint64_t)plan->bias);
    if (!plan->bias)
        return combine_dot(c, plan->op, x, plan->y);
    IrValue *biased = combine_dot(c, plan->op, combine_binary(c, IR_ADD, x, bias), plan->y);
    return combine_binary(c, IR_SUB, biased, combine_dot(c, plan->op, bias, plan->y));
}

IrValue *combine_short_sum(Combiner *c, IrValue *inst) {
    Ladder ladder = find_ladder(c, inst);
    IrValue *terms = ladder.terms;
    uint32_t groups = inst->type->lanes, bits = inst->type->bits;
    Shortening plan;
    if (!terms || !plan_shortening(c, terms, terms->type->lanes / groups, &plan))
        return NULL;
    terms = shorten(c, &plan);
    terms = combine_resize(c, terms, MAX(bits, terms->type->bits), !plan.is_unsigned);
    if (!ir_is_vector(inst->type))
        return reduce(c, terms, bits);
    terms = slp_build_fold(&c->b, IR_ADD, 0, terms, groups);
    return combine_resize(c, ir_shuffle(&c->b, terms, NULL, ladder.groups, groups), bits, false);
}

/* Like terms, one for each field of a wider lane, are one term on all the fields. */
IrValue *combine_summed_fields(Combiner *c, IrValue *inst) {
    IrValue *terms[8] = {inst->args[0]};
    uint32_t count = 1;
    for (uint32_t i = 0; i < count; i++)
        while (terms[i]->op == IR_ADD && *combine_uses(c, terms[i]) == 1 && count < COUNT(terms)) {
            terms[count++] = terms[i]->args[1];
            terms[i] = terms[i]->args[0];
        }
    Home home = combine_home(terms[0]);
    for (uint32_t i = 1; i < count; i++) {
        Home other = combine_home(terms[i]);
        if (other.source != home.source || (other.lane != home.lane && !other.field_bits))
            return NULL;
    }
    uint32_t half = inst->type->bits / 2;
    bool are_wide = count > 1 && !combine_starts_narrow(terms[0], half);
    IrValue *all = are_wide ? combine_reunite(c, terms, count) : NULL;
    return all && combine_starts_narrow(all, half) ? reduce(c, all, inst->type->bits) : NULL;
}

static bool has_product_term(Combiner *c, IrValue *terms, uint32_t depth) {
    Shortening plan;
    if (terms->op != IR_ADD || *combine_uses(c, terms) > 1)
        return plan_shortening(c, terms, terms->type->lanes, &plan) && plan.y;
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
