/* Fixed-point products: (x * y + rounding) >> shift, done in 16-bit lanes.
 *
 * MUL_HIGH shifts by 16 and MUL_ROUND by 15. Any other shift is brought to one of those by moving
 * the factors up into their spare bits, or by shifting on afterwards. */
#include "slp/idioms/combiner.h"

/* The number (x * y * 2^scale + rounding) >> shift, with no overflow. */
typedef struct {
    IrValue *factors[2];
    uint32_t scale, shift;
    uint64_t rounding;
    /* How it is computed: */
    bool is_signed;
    bool is_mixed;    /* The second factor is unsigned, although the product is signed. */
    IrInterval sum;   /* Of what is shifted. */
    uint32_t ups[2];  /* How far each factor moves up. */
    uint32_t further; /* The shift that is left after the multiplication. */
    IrOp op;
} Product;

/* Takes the powers of two out of a factor. */
static IrValue *odd_part(IrRewriter *r, IrValue *factor, uint32_t *scale) {
    uint64_t shift = 0;
    IrValue *scalar = ir_splat_source(factor);
    if (scalar && !ir_is_vector(scalar->type) && scalar->op == IR_SHL)
        return ir_splat(r->b, odd_part(r, scalar, scale), factor->type->lanes);

    if (ir_is_constant(factor)) {
        shift = ir_low_zeros(ir_range(&r->ranges, factor)) % factor->type->bits;
        factor = ir_binary_const(r->b, IR_ASHR, factor, shift);
    } else if (combine_match(factor, IR_SHL, &shift)) {
        factor = factor->args[0];
    } else {
        shift = 0;
    }
    *scale += (uint32_t)shift;
    return factor;
}

typedef enum { BOTH_SIGNED, BOTH_UNSIGNED, SECOND_UNSIGNED } FactorSigns;

static bool plan_with(IrRewriter *r, Product *p, FactorSigns signs) {
    bool is_signed = signs != BOTH_UNSIGNED, is_mixed = signs == SECOND_UNSIGNED;
    uint32_t shift = p->shift - p->scale, spare[2];
    for (int i = 0; i < 2; i++) {
        uint32_t bits =
            ir_range_bits(ir_range(&r->ranges, p->factors[i]), is_signed && !(is_mixed && i));
        if (bits > 16)
            return false;
        spare[i] = 16 - bits;
    }

    bool rounds_itself = p->rounding && shift <= 15;
    if (rounds_itself ? !is_signed || is_mixed : p->rounding && shift == 16)
        return false;

    uint32_t own = rounds_itself ? 15 : 16, missing = shift < own ? own - shift : 0;
    p->op = is_signed ? IR_SMUL_HIGH : IR_UMUL_HIGH;
    if (rounds_itself)
        p->op = IR_MUL_ROUND;
    p->is_signed = is_signed;
    p->is_mixed = is_mixed;
    p->further = shift > own ? shift - own : 0;
    p->ups[1] = MIN(missing, spare[1]); /* The second may be a constant, which moves for free. */
    p->ups[0] = missing - p->ups[1];
    int64_t scale = (int64_t)1 << p->scale, rounding = (int64_t)p->rounding;
    IrInterval product =
        ir_interval_product(ir_interval(&r->ranges, p->factors[0], is_signed),
                            ir_interval(&r->ranges, p->factors[1], is_signed && !is_mixed));
    p->sum = ir_interval_sum(ir_interval_product(product, (IrInterval){scale, scale}),
                             (IrInterval){rounding, rounding});
    return p->ups[0] <= spare[0] && p->further < 16 &&
           (!p->further || ir_interval_fits(p->sum, 32 + p->scale, is_signed));
}

static bool plan(IrRewriter *r, Product *p, IrValue *product, uint64_t rounding, uint32_t shift) {
    if (product->op != IR_MUL || product->type->bits < 32 || !shift || shift > 48 ||
        (rounding && rounding != (uint64_t)1 << (shift - 1)))
        return false;

    *p = (Product){.shift = shift, .rounding = rounding};
    for (int i = 0; i < 2; i++)
        p->factors[i] = odd_part(r, product->args[i], &p->scale);

    if (p->scale >= shift)
        return false;
    if (plan_with(r, p, BOTH_SIGNED) || plan_with(r, p, BOTH_UNSIGNED) ||
        plan_with(r, p, SECOND_UNSIGNED))
        return true;
    SWAP(p->factors[0], p->factors[1]);
    return plan_with(r, p, SECOND_UNSIGNED);
}

static bool starts_narrow(const Product *p) {
    return combine_starts_narrow(p->factors[0], 16) && combine_starts_narrow(p->factors[1], 16);
}

/* The lowest 16 bits of the number. */
static IrValue *build(IrRewriter *r, const Product *p) {
    IrValue *factors[2];
    for (int i = 0; i < 2; i++)
        factors[i] =
            ir_binary_const(r->b, IR_SHL, ir_resize(r->b, p->factors[i], 16, false), p->ups[i]);
    IrValue *high = ir_binary(r->b, p->op, factors[0], factors[1]);
    if (p->is_mixed) { /* An unsigned factor with its top bit set was read 2^16 too low. */
        IrValue *misread = ir_binary_const(r->b, IR_ASHR, factors[1], 15);
        high = ir_binary(r->b, IR_ADD, high, ir_binary(r->b, IR_AND, factors[0], misread));
    }
    if (p->further && p->rounding)
        high = ir_binary_const(r->b, IR_ADD, high, (uint64_t)1 << (p->further - 1));
    return ir_binary_const(r->b, p->is_signed ? IR_ASHR : IR_LSHR, high, p->further);
}

/* Whether those 16 bits hold all of the number. They do not for MUL_ROUND of -32768 squared. */
static bool is_whole(const Product *p) {
    return ir_interval_fits(p->sum, p->shift + 16, p->is_signed);
}

/* MUL_ROUND gives -32768 only where 32768 has wrapped. */
static IrValue *saturated(IrRewriter *r, IrValue *rounded) {
    IrValue *wrapped = ir_compare_const(r->b, ICMP_EQ, rounded, 0x8000);
    return ir_binary(r->b, IR_XOR, rounded, ir_resize(r->b, wrapped, 16, true));
}

IrValue *combine_high_product(IrRewriter *r, IrValue *inst) {
    IrValue *shifted = inst->arg_count == 1 ? inst->args[0] : inst;
    uint32_t bits = shifted->type->bits, wanted = inst->type->bits;
    uint64_t shift = 0;
    Addends sum;
    Product p;
    if (!ir_is_vector(inst->type) ||
        !(combine_match(shifted, IR_LSHR, &shift) || combine_match(shifted, IR_ASHR, &shift)) ||
        !combine_addends(r, shifted->args[0], &sum) || sum.count != 1 ||
        !plan(r, &p, sum.terms[0], sum.constant, (uint32_t)shift))
        return NULL;

    /* A product that fits 16 bits is no worse shifted, if it is needed or a factor must move. */
    if (ir_interval_fits(p.sum, 16, p.sum.least < 0) &&
        (ir_user_count(r, shifted->args[0]) > 1 || (p.ups[0] && !p.rounding)))
        return NULL;

    bool is_arithmetic = shifted->op == IR_ASHR;
    if (inst->op == IR_SNARROW)
        return is_arithmetic && bits == 32 && p.op == IR_MUL_ROUND &&
                       ir_interval_fits(p.sum, 32, true)
                   ? saturated(r, build(r, &p))
                   : NULL;

    if (wanted <= 16 && shift + wanted <= bits)
        return ir_resize(r->b, build(r, &p), wanted, false);
    if (!starts_narrow(&p))
        return NULL;
    if (shift + 16 == bits)
        return ir_resize(r->b, build(r, &p), wanted, is_arithmetic);
    if (is_whole(&p) && ir_interval_fits(p.sum, bits, is_arithmetic))
        return ir_resize(r->b, build(r, &p), wanted, p.is_signed);
    return NULL;
}

/* (a + x * y) >> k, where a is a multiple of 2^j, is ((a >> j) + (x * y >> j)) >> (k - j). */
IrValue *combine_shifted_sum(IrRewriter *r, IrValue *inst) {
    uint32_t bits = inst->type->bits, zeros[4], odd = 0;
    uint64_t shift = 0;
    Addends sum;
    if (bits < 32 || !combine_match(inst, inst->op, &shift) ||
        !combine_addends(r, inst->args[0], &sum) || sum.count < 2)
        return NULL;

    int64_t constant = sign_extend(sum.constant, bits);
    IrInterval total = ir_interval_product((IrInterval){constant, constant}, (IrInterval){1, 1});
    for (uint32_t i = 0; i < sum.count; i++) {
        total = ir_interval_sum(total, ir_interval(&r->ranges, sum.terms[i], true));
        zeros[i] = ir_low_zeros(ir_range(&r->ranges, sum.terms[i]));
        odd = zeros[i] < zeros[odd] ? i : odd;
    }

    uint32_t early = (uint32_t)shift;
    for (uint32_t i = 0; i < sum.count; i++)
        early = i == odd ? early : MIN(early, zeros[i]);

    Product p;
    if (!ir_interval_fits(total, bits, true) || (inst->op == IR_LSHR && total.least < 0) ||
        !ir_interval_fits(total, early + 16, true) || ir_interval_fits(total, 16, true) ||
        !plan(r, &p, sum.terms[odd], sum.constant & low_bits(early), early) || !is_whole(&p) ||
        !ir_interval_fits(p.sum, bits - 1, true) || !starts_narrow(&p))
        return NULL;

    IrValue *rest = ir_const(r->module, inst->type, (uint64_t)(constant >> early));
    for (uint32_t i = 0; i < sum.count; i++)
        if (i != odd)
            rest =
                ir_binary(r->b, IR_ADD, ir_binary_const(r->b, IR_ASHR, sum.terms[i], early), rest);
    rest = ir_binary(r->b, IR_ADD, rest, ir_resize(r->b, build(r, &p), bits, p.is_signed));
    return ir_binary_const(r->b, IR_ASHR, rest, shift - early);
}

/* (x + (x >> 8)) >> 8, the usual stand-in for x / 255. */
IrValue *combine_divide_by_255(IrRewriter *r, IrValue *inst) {
    IrValue *sum = inst->args[0];
    if (sum->op != IR_ADD || !ir_is_const(inst->args[1], 8))
        return NULL;

    for (int side = 0; side < 2; side++) {
        IrValue *x = sum->args[side], *part = sum->args[!side];
        if (part->op != IR_LSHR || part->args[0] != x || !ir_is_const(part->args[1], 8) ||
            inst->type->bits < 16 || !combine_is_narrow(r, x, 16, false))
            continue;
        uint64_t most = ir_range(&r->ranges, x).umax;
        if (most + (most >> 8) > low_bits(inst->type->bits))
            return NULL;
        IrValue *high = ir_binary_const(r->b, IR_UMUL_HIGH, ir_resize(r->b, x, 16, false), 257);
        return ir_resize(r->b, high, inst->type->bits, false);
    }
    return NULL;
}
