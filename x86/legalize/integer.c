/* Integer arithmetic that AVX2 has for some lane widths only, or has a cheaper way to do. */
#include "x86/legalize/legalize.h"

/* The complement of a plain value, or of a mask that a `sext` asks for. */
static IrValue *complement_of(IrRewriter *r, IrValue *x) {
    if (x->op != IR_SEXT || !vector_is_mask(x->args[0]->type))
        return vector_complement(r, x);
    IrValue *mask = vector_complement(r, x->args[0]);
    return mask ? vector_mask(r, mask, x->type->bits) : NULL;
}

IrValue *vector_lower_and(IrRewriter *r, IrValue *inst) {
    const IrValue *shift = inst->args[0];
    uint64_t amount = 0;
    if (inst->type->bits == 8 && (shift->op == IR_SHL || shift->op == IR_LSHR) &&
        ir_is_constant(inst->args[1]) && ir_match_const(shift->args[1], &amount))
        return vector_shift_bytes(r, shift->op, shift->args[0], amount % 8, inst->args[1]);
    for (uint32_t side = 0; side < 2; side++) {
        IrValue *inverted = complement_of(r, inst->args[side]);
        if (inverted)
            return vector_machine(r, X86_VPANDN, inst->type, inverted, inst->args[!side], NULL);
    }
    return NULL;
}

static IrValue *negated_operand(const IrValue *x) {
    if (x->op == IR_MUL && ir_is_const(x->args[1], UINT64_MAX))
        return x->args[0];
    return x->op == IR_SUB && ir_is_const(x->args[0], 0) ? x->args[1] : NULL;
}

IrValue *vector_lower_sum(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1];
    if (inst->op == IR_ADD && negated_operand(x))
        SWAP(x, y);
    y = negated_operand(y);
    return y ? ir_binary(r->b, inst->op == IR_ADD ? IR_SUB : IR_ADD, x, y) : NULL;
}

/* Multiplication. */

/* One shift and at most one more step: 2^k, -2^k, 2^k + 1 or 2^k - 1. */
static IrValue *multiply_by_number(IrRewriter *r, IrValue *x, uint64_t factor) {
    uint32_t bits = x->type->bits;
    uint64_t negated = -factor & low_bits(bits);
    if (is_power_of_two(factor))
        return ir_binary_const(r->b, IR_SHL, x, trailing_zeros(factor));
    if (bits == 16 && negated != 1)
        return NULL; /* vpmullw is a single micro-op. */

    if (is_power_of_two(negated))
        return ir_const_binary(r->b, IR_SUB, 0,
                               ir_binary_const(r->b, IR_SHL, x, trailing_zeros(negated)));
    if (is_power_of_two(factor - 1))
        return ir_binary(r->b, IR_ADD, ir_binary_const(r->b, IR_SHL, x, trailing_zeros(factor - 1)),
                         x);
    if (is_power_of_two(factor + 1))
        return ir_binary(r->b, IR_SUB, ir_binary_const(r->b, IR_SHL, x, trailing_zeros(factor + 1)),
                         x);
    return NULL;
}

/* Factors that differ from lane to lane, but are all -1, 0 or 1. */
static IrValue *multiply_by_units(IrRewriter *r, IrValue *x, IrValue *y) {
    IrRange range = ir_range(&r->ranges, y);
    if (range.smin < -1 || range.smax > 1)
        return NULL;
    if (!range.smin)
        return ir_binary(r->b, IR_AND, x, ir_const_binary(r->b, IR_SUB, 0, y));
    if (x->type->bits < 64)
        return ir_binary(r->b, IR_APPLY_SIGN, x, y);
    if (!(range.ones & 1))
        return NULL;
    IrValue *signs = ir_binary_const(r->b, IR_ASHR, y, 63);
    return ir_binary(r->b, IR_SUB, ir_binary(r->b, IR_XOR, x, signs), signs);
}

static IrValue *multiply_bytes(IrRewriter *r, IrValue *x, IrValue *y) {
    if (x->type->lanes <= 8) {
        IrValue *wide = ir_resize(r->b, x, 16, false);
        return ir_resize(r->b, ir_binary(r->b, IR_MUL, wide, ir_resize(r->b, y, 16, false)), 8,
                         false);
    }
    IrValue *left = vector_view(r, x, 16), *right = vector_view(r, y, 16);
    IrValue *even = ir_binary_const(r->b, IR_AND, ir_binary(r->b, IR_MUL, left, right), 0xff);
    left = ir_binary_const(r->b, IR_AND, left, 0xff00);
    IrValue *odd = ir_binary(r->b, IR_MUL, left, ir_binary_const(r->b, IR_LSHR, right, 8));
    return vector_cast(r, ir_binary(r->b, IR_OR, even, odd), x->type);
}

static bool is_extension(const IrValue *x, uint32_t from) {
    return ir_is_extension(x) && x->args[0]->type->bits == from;
}

/* A value with the same lower half in each 64-bit lane: `x` without what only sets the upper. */
static IrValue *lower_half(IrRewriter *r, IrValue *x) {
    if (is_extension(x, 32) && x->args[0]->op == IR_SHUFFLE)
        return vector_any_extend(r, x->args[0], 64);
    if (x->op == IR_AND && ir_is_const(x->args[1], UINT32_MAX))
        return x->args[0];
    bool extends = x->op == IR_ASHR && x->args[0]->op == IR_SHL && ir_is_const(x->args[1], 32) &&
                   ir_is_const(x->args[0]->args[1], 32);
    return extends ? x->args[0]->args[0] : x;
}

/* The upper halves moved down, over junk. A shuffle leaves the ports of the multiplies free, but
 * merged with another it may cost more than a shift. */
static IrValue *upper_half(IrRewriter *r, IrValue *x) {
    if (ir_is_constant(x) || x->op == IR_SHUFFLE)
        return ir_binary_const(r->b, IR_LSHR, x, 32);

    uint32_t count = 2 * x->type->lanes;
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, count);
    for (uint32_t i = 0; i < count; i++)
        mask[i] = i % 2 ? MASK_UNDEF : (int32_t)i + 1;
    return vector_view(r, ir_shuffle(r->b, vector_view(r, x, 32), NULL, mask, count), 64);
}

static IrValue *multiply_halves(IrRewriter *r, bool is_signed, IrValue *x, IrValue *y) {
    return vector_machine(r, is_signed ? X86_VPMULDQ : X86_VPMULUDQ, x->type, lower_half(r, x),
                          lower_half(r, y), NULL);
}

/* xl*yl + ((xh*yl + xl*yh) << 32), less the terms that are known to be 0. */
static IrValue *multiply_quadwords(IrRewriter *r, IrValue *x, IrValue *y) {
    if (ir_fits(&r->ranges, x, 32, true) && ir_fits(&r->ranges, y, 32, true))
        return multiply_halves(r, true, x, y);
    IrValue *low = multiply_halves(r, false, x, y), *cross = NULL;
    for (uint32_t side = 0; side < 2; side++) {
        if (!ir_fits(&r->ranges, x, 32, false)) {
            IrValue *term = multiply_halves(r, false, upper_half(r, x), y);
            cross = cross ? ir_binary(r->b, IR_ADD, cross, term) : term;
        }
        SWAP(x, y);
    }
    return cross ? ir_binary(r->b, IR_ADD, low, ir_binary_const(r->b, IR_SHL, cross, 32)) : low;
}

/* vpmaddwd takes half the time of vpmulld. It adds the product of the upper halves, so one of those
 * must be 0; a constant's can be cleared. */
static IrValue *multiply_short_doublewords(IrRewriter *r, IrValue *x, IrValue *y) {
    if (!ir_fits(&r->ranges, y, 16, true) || !ir_fits(&r->ranges, x, 16, true))
        return NULL;
    if (ir_is_constant(y))
        y = ir_binary_const(r->b, IR_AND, y, 0xffff);
    if (is_extension(x, 16) && ir_user_count(r, x) == 1)
        x = ir_resize(r->b, x->args[0], 32, false);
    if (!ir_fits(&r->ranges, x, 16, false) && !ir_fits(&r->ranges, y, 16, false))
        return NULL;
    return vector_machine(r, X86_VPMADDWD, x->type, x, y, NULL);
}

/* Products of extended words are the low and the high products of the words, interleaved. If both
 * factors were shuffled alike, as between an unpack and a pack, the shuffle merges with the
 * interleaving. */
static IrValue *multiply_words(IrRewriter *r, const IrValue *wide_x, const IrValue *wide_y) {
    if (!is_extension(wide_x, 16) || !is_extension(wide_y, 16) || wide_x->op != wide_y->op)
        return NULL;
    IrValue *x = wide_x->args[0], *y = wide_y->args[0];
    uint32_t lanes = x->type->lanes;
    IrValue *factors[] = {x, y};
    for (uint32_t side = 0; side < 2; side++) {
        const IrValue *factor = factors[side];
        if (factor->op != IR_SHUFFLE || factor->args[0]->type != x->type ||
            !ir_is_undefined(factor->args[1]) ||
            memcmp(factor->mask, x->mask, lanes * sizeof *factor->mask) != 0)
            return NULL;
        factors[side] = factor->args[0];
    }

    int32_t *mask = NEW_ARRAY(r->arena, int32_t, 2 * lanes);
    for (uint32_t i = 0; i < 2 * lanes; i++) {
        uint32_t from = (uint32_t)x->mask[i / 2];
        mask[i] = from < lanes ? (int32_t)(from + i % 2 * lanes) : MASK_UNDEF;
    }

    IrValue *low = ir_binary(r->b, IR_MUL, factors[0], factors[1]);
    IrValue *high = ir_binary(r->b, wide_x->op == IR_SEXT ? IR_SMUL_HIGH : IR_UMUL_HIGH, factors[0],
                              factors[1]);
    return vector_view(r, ir_shuffle(r->b, low, high, mask, 2 * lanes), 32);
}

IrValue *vector_lower_multiply(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1], *product = NULL;
    uint32_t bits = inst->type->bits;

    uint64_t factor = 0;
    bool is_uniform = ir_match_const(y, &factor);
    if (is_uniform && factor == 0)
        return ir_const(r->module, inst->type, 0);
    if (ir_is_constant(y) && !is_uniform)
        product = multiply_by_units(r, x, y);
    if (!product && bits == 32)
        product = multiply_words(r, x, y);
    if (!product && bits == 32 && !is_power_of_two(factor) && factor != UINT32_MAX)
        product = multiply_short_doublewords(r, x, y);
    if (!product && is_uniform)
        product = multiply_by_number(r, x, factor);
    if (product || bits == 16 || bits == 32)
        return product;
    return bits == 8 ? multiply_bytes(r, x, y) : multiply_quadwords(r, x, y);
}

/* For 32 bits: the even and the odd lanes each give full products, whose upper halves we keep. */
IrValue *vector_lower_multiply_high(IrRewriter *r, IrValue *inst) {
    if (inst->type->bits != 32)
        return NULL;
    bool is_signed = inst->op == IR_SMUL_HIGH;
    IrValue *x = vector_view(r, inst->args[0], 64), *y = vector_view(r, inst->args[1], 64);
    IrValue *even = ir_binary_const(r->b, IR_LSHR, multiply_halves(r, is_signed, x, y), 32);
    uint64_t factor = 0;
    if (!ir_match_const(inst->args[1], &factor))
        y = upper_half(r, y);
    IrValue *odd = multiply_halves(r, is_signed, upper_half(r, x), y);
    even = vector_cast(r, even, inst->type);
    return vector_alternate(r, even, vector_cast(r, odd, inst->type));
}
