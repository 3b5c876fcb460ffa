/* Fixed-point products: (x * y + rounding) >> shift, done in 16-bit lanes.
 *
 * MUL_HIGH shifts by 16 and MUL_ROUND by 15. Any other shift is brought to one of those by moving
 * the factors up into their spare bits, or by shifting on afterwards. */
#include "slp/combine/combiner.h"

/* The number (x * y * 2^scale + rounding) >> shift, with no overflow. */
typedef struct {
    IrValue *factors[2];
    uint32_t scale, shift;
    uint64_t rounding;
    /* How it is computed: */
    bool is_signed;
    bool is_mixed;    /* The second factor is unsigned, although the product is signed. */
    Interval sum;     /* Of what is shifted. */
    uint32_t ups[2];  /* How far each factor moves up. */
    uint32_t further; /* The shift that is left after the multiplication. */
    IrOp op;
} Product;

/* Takes the powers of two out of a factor. */
static IrValue *odd_part(Combiner *c, IrValue *factor, uint32_t *scale) {
    uint64_t shift = 0;
    IrValue *scalar = combine_splat_source(factor);
    if (scalar && !ir_is_vector(scalar->type) && scalar->op == IR_SHL)
        return ir_splat(&c->b, odd_part(c, scalar, scale), factor->type->lanes);
    if (ir_is_constant(factor)) {
        shift = trailing_zeros(~ir_range(&c->ranges, factor).zeros) % factor->type->bits;
        factor = combine_binary_const(c, IR_ASHR, factor, shift);
    } else if (combine_match(factor, IR_SHL, &shift)) {
        factor = factor->args[0];
    } else {
        shift = 0;
    }
    *scale += (uint32_t)shift;
    return factor;
}

static bool plan_with(Combiner *c, Product *p, bool is_signed, bool is_mixed) {
    uint32_t shift = p->shift - p->scale, spare[2];
    for (int i = 0; i < 2; i++) {
        uint32_t bits =
            ir_range_bits(ir_range(&c->ranges, p->factors[i]), is_signed && !(is_mixed && i));
        if (bits > 16)
            return false;
        spare[i] = 16 - bits;
    }
    bool rounds_itself = p->rounding && shift <= 15;
    if (rounds_itself ? !is_signed || is_mixed : p->rounding && shift == 16)
        return false;
    uint32_t own = rounds_itself ? 15 : 16, missing = shift < own ? own - shift : 0;
    p->op = rounds_itself ? IR_MUL_ROUND : is_signed ? IR_SMUL_HIGH : IR_UMUL_HIGH;
    p->is_signed = is_signed;
    p->is_mixed = is_mixed;
    p->further = shift > own ? shift - own : 0;
    p->ups[1] = MIN(missing, spare[1]); /* The second may be a constant, which moves for free. */
    p->ups[0] = missing - p->ups[1];
    int64_t scale = (int64_t)1 << p->scale, rounding = (int64_t)p->rounding;
    Interval product = interval_product(combine_interval(c, p->factors[0], is_signed),
                                        combine_interval(c, p->factors[1], is_signed && !is_mixed));
    p->sum = interval_sum(interval_product(product, (Interval){scale, scale}),
                          (Interval){rounding, rounding});
    return p->ups[0] <= spare[0] && p->further < 16 &&
           (!p->further || interval_fits(p->sum, 32 + p->scale, is_signed));
}

static bool plan(Combiner *c, Product *p, IrValue *product, uint64_t rounding, uint32_t shift) {
    if (product->op != IR_MUL || product->type->bits < 32 || !shift || shift > 48 ||
        (rounding && rounding != (uint64_t)1 << (shift - 1)))
        return false;
    *p = (Product){.shift = shift, .rounding = rounding};
    for (int i = 0; i < 2; i++)
        p->factors[i] = odd_part(c, product->args[i], &p->scale);
    if (p->scale >= shift)
        return false;
    if (plan_with(c, p, true, false) || plan_with(c, p, false, false) ||
        plan_with(c, p, true, true))
        return true;
    SWAP(p->factors[0], p->factors[1]);
    return plan_with(c, p, true, true);
}

static bool starts_narrow(const Product *p) {
    return combine_starts_narrow(p->factors[0], 16) && combine_starts_narrow(p->factors[1], 16);
}

/* The lowest 16 bits of the number. */
static IrValue *build(Combiner *c, const Product *p) {
    IrValue *factors[2];
    for (int i = 0; i < 2; i++)
        factors[i] =
            combine_binary_const(c, IR_SHL, combine_resize(c, p->factors[i], 16, false), p->ups[i]);
    IrValue *high = combine_binary(c, p->op, factors[0], factors[1]);
    if (p->is_mixed) { /* An unsigned factor with its top bit set was read 2^16 too low. */
        IrValue *misread = combine_binary_const(c, IR_ASHR, factors[1], 15);
        high = combine_binary(c, IR_ADD, high, combine_binary(c, IR_AND, factors[0], misread));
    }
    if (p->further && p->rounding)
        high = combine_binary_const(c, IR_ADD, high, (uint64_t)1 << (p->further - 1));
    return combine_binary_const(c, p->is_signed ? IR_ASHR : IR_LSHR, high, p->further);
}

/* Whether those 16 bits hold all of the number. They do not for MUL_ROUND of -32768 squared. */
static bool is_whole(const Product *p) {
    return interval_fits(p->sum, p->shift + 16, p->is_signed);
}

/* MUL_ROUND gives -32768 only where 32768 has wrapped. */
static IrValue *saturated(Combiner *c, IrValue *rounded) {
    IrValue *wrapped =
        ir_compare(&c->b, ICMP_EQ, rounded, ir_const(c->module, rounded->type, 0x8000));
    return combine_binary(c, IR_XOR, rounded, combine_resize(c, wrapped, 16, true));
}

IrValue *combine_high_product(Combiner *c, IrValue *inst) {
    IrValue *shifted = inst->arg_count == 1 ? inst->args[0] : inst;
    uint32_t bits = shifted->type->bits, wanted = inst->type->bits;
    uint64_t shift = 0;
    Addends sum;
    Product p;
    if (!ir_is_vector(inst->type) ||
        !(combine_match(shifted, IR_LSHR, &shift) || combine_match(shifted, IR_ASHR, &shift)) ||
        !combine_addends(c, shifted->args[0], &sum) || sum.count != 1 ||
        !plan(c, &p, sum.terms[0], sum.constant, (uint32_t)shift))
        return NULL;
    /* A product that fits 16 bits is no worse shifted, if it is needed or a factor must move. */
    if (interval_fits(p.sum, 16, p.sum.least < 0) &&
        (*combine_uses(c, shifted->args[0]) > 1 || (p.ups[0] && !p.rounding)))
        return NULL;
    bool is_arithmetic = shifted->op == IR_ASHR;
    if (inst->op == IR_SNARROW)
        return is_arithmetic && bits == 32 && p.op == IR_MUL_ROUND && interval_fits(p.sum, 32, true)
                   ? saturated(c, build(c, &p))
                   : NULL;
    if (wanted <= 16 && shift + wanted <= bits)
        return combine_resize(c, build(c, &p), wanted, false);
    if (!starts_narrow(&p))
        return NULL;
    if (shift + 16 == bits)
        return combine_resize(c, build(c, &p), wanted, is_arithmetic);
    if (is_whole(&p) && interval_fits(p.sum, bits, is_arithmetic))
        return combine_resize(c, build(c, &p), wanted, p.is_signed);
    return NULL;
}

/* (a + x * y) >> k, where a is a multiple of 2^j, is ((a >> j) + (x * y >> j)) >> (k - j). */
IrValue *combine_shifted_sum(Combiner *c, IrValue *inst) {
    uint32_t bits = inst->type->bits, zeros[4], odd = 0;
    uint64_t shift = 0;
    Addends sum;
    if (bits < 32 || !combine_match(inst, inst->op, &shift) ||
        !combine_addends(c, inst->args[0], &sum) || sum.count < 2)
        return NULL;
    int64_t constant = sign_extend(sum.constant, bits);
    Interval total = interval_product((Interval){constant, constant}, (Interval){1, 1});
    for (uint32_t i = 0; i < sum.count; i++) {
        total = interval_sum(total, combine_interval(c, sum.terms[i], true));
        zeros[i] = trailing_zeros(~ir_range(&c->ranges, sum.terms[i]).zeros);
        odd = zeros[i] < zeros[odd] ? i : odd;
    }
    uint32_t early = (uint32_t)shift;
    for (uint32_t i = 0; i < sum.count; i++)
        early = i == odd ? early : MIN(early, zeros[i]);
    Product p;
    if (!interval_fits(total, bits, true) || (inst->op == IR_LSHR && total.least < 0) ||
        !interval_fits(total, early + 16, true) || interval_fits(total, 16, true) ||
        !plan(c, &p, sum.terms[odd], sum.constant & low_bits(early), early) || !is_whole(&p) ||
        !interval_fits(p.sum, bits - 1, true) || !starts_narrow(&p))
        return NULL;
    IrValue *rest = ir_const(c->module, inst->type, (uint64_t)(constant >> early));
    for (uint32_t i = 0; i < sum.count; i++)
        if (i != odd)
            rest = combine_binary(c, IR_ADD, combine_binary_const(c, IR_ASHR, sum.terms[i], early),
                                  rest);
    rest = combine_binary(c, IR_ADD, rest, combine_resize(c, build(c, &p), bits, p.is_signed));
    return combine_binary_const(c, IR_ASHR, rest, shift - early);
}

/* (x + (x >> 8)) >> 8, the usual stand-in for x / 255. */
IrValue *combine_divide_by_255(Combiner *c, IrValue *inst) {
    IrValue *sum = inst->args[0];
    if (sum->op != IR_ADD || !ir_is_const(inst->args[1], 8))
        return NULL;
    for (int side = 0; side < 2; side++) {
        IrValue *x = sum->args[side], *part = sum->args[!side];
        if (part->op != IR_LSHR || part->args[0] != x || !ir_is_const(part->args[1], 8) ||
            inst->type->bits < 16 || !combine_is_narrow(c, x, 16, false))
            continue;
        uint64_t most = ir_range(&c->ranges, x).umax;
        if (most + (most >> 8) > low_bits(inst->type->bits))
            return NULL;
        IrValue *high = combine_binary_const(c, IR_UMUL_HIGH, combine_resize(c, x, 16, false), 257);
        return combine_resize(c, high, inst->type->bits, false);
    }
    return NULL;
}
