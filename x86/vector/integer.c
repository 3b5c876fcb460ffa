/* Integer arithmetic that AVX2 has for some lane widths only, or has a cheaper way to do. */
#include "x86/vector/legalize.h"

/* The complement of a plain value, or of a mask that a `sext` asks for. */
static IrValue *complement_of(Legalizer *l, IrValue *x) {
    if (x->op != IR_SEXT || !vector_is_mask(x->args[0]->type))
        return vector_complement(l, x);
    IrValue *mask = vector_complement(l, x->args[0]);
    return mask ? vector_mask(l, mask, x->type->bits) : NULL;
}

IrValue *vector_lower_and(Legalizer *l, IrValue *inst) {
    const IrValue *shift = inst->args[0];
    uint64_t amount = 0;
    if (inst->type->bits == 8 && (shift->op == IR_SHL || shift->op == IR_LSHR) &&
        ir_is_constant(inst->args[1]) && ir_match_const(shift->args[1], &amount))
        return vector_shift_bytes(l, shift->op, shift->args[0], amount % 8, inst->args[1]);
    for (uint32_t side = 0; side < 2; side++) {
        IrValue *inverted = complement_of(l, inst->args[side]);
        if (inverted)
            return vector_machine(l, X86_VPANDN, inst->type, inverted, inst->args[!side], NULL);
    }
    return NULL;
}

static IrValue *negated_operand(const IrValue *x) {
    if (x->op == IR_MUL && ir_is_const(x->args[1], UINT64_MAX))
        return x->args[0];
    return x->op == IR_SUB && ir_is_const(x->args[0], 0) ? x->args[1] : NULL;
}

IrValue *vector_lower_sum(Legalizer *l, IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1];
    if (inst->op == IR_ADD && negated_operand(x))
        SWAP(x, y);
    y = negated_operand(y);
    return y ? vector_op(l, inst->op == IR_ADD ? IR_SUB : IR_ADD, x, y)
             : vector_combine_pairs(l, inst);
}

/* Multiplication. */

/* One shift and at most one more step: 2^k, -2^k, 2^k + 1 or 2^k - 1. */
static IrValue *multiply_by_number(Legalizer *l, IrValue *x, uint64_t factor) {
    uint32_t bits = x->type->bits;
    uint64_t negated = -factor & low_bits(bits);
    if (is_power_of_two(factor))
        return vector_op_const(l, IR_SHL, x, trailing_zeros(factor));
    if (bits == 16 && negated != 1)
        return NULL; /* vpmullw is a single micro-op. */
    if (is_power_of_two(negated))
        return vector_const_op(l, IR_SUB, 0,
                               vector_op_const(l, IR_SHL, x, trailing_zeros(negated)));
    if (is_power_of_two(factor - 1))
        return vector_op(l, IR_ADD, vector_op_const(l, IR_SHL, x, trailing_zeros(factor - 1)), x);
    if (is_power_of_two(factor + 1))
        return vector_op(l, IR_SUB, vector_op_const(l, IR_SHL, x, trailing_zeros(factor + 1)), x);
    return NULL;
}

/* Factors that differ from lane to lane, but are all -1, 0 or 1, or all powers of two. */
static IrValue *multiply_by_lanes(Legalizer *l, IrValue *x, IrValue *y, uint64_t *factors) {
    const IrType *type = x->type;
    if (ir_fits(&l->ranges, y, 1, false))
        return vector_op(l, IR_AND, x, vector_const_op(l, IR_SUB, 0, y));
    IrRange range = ir_range(&l->ranges, y);
    if (range.smin >= -1 && range.smax <= 1 && type->bits < 64)
        return ir_binary(l->builder, IR_APPLY_SIGN, x, y);
    if (range.smin >= -1 && range.smax <= 1 && range.ones & 1) {
        IrValue *signs = vector_op_const(l, IR_ASHR, y, 63);
        return vector_op(l, IR_SUB, vector_op(l, IR_XOR, x, signs), signs);
    }
    for (uint32_t i = 0; i < type->lanes; i++) {
        if (type->bits < 32 || (factors[i] && !is_power_of_two(factors[i])))
            return NULL;
        factors[i] = trailing_zeros(factors[i]); /* For 0 that is 64, which shifts all bits out. */
    }
    return vector_machine(l, type->bits == 32 ? X86_VPSLLVD : X86_VPSLLVQ, type, x,
                          vector_constant(l, type, factors), NULL);
}

static IrValue *multiply_bytes(Legalizer *l, IrValue *x, IrValue *y) {
    if (x->type->lanes <= 8) {
        IrValue *wide = vector_resize(l, x, 16, false);
        return vector_resize(l, vector_op(l, IR_MUL, wide, vector_resize(l, y, 16, false)), 8,
                             false);
    }
    IrValue *left = vector_view(l, x, 16), *right = vector_view(l, y, 16);
    IrValue *even = vector_op_const(l, IR_AND, vector_op(l, IR_MUL, left, right), 0xff);
    left = vector_op_const(l, IR_AND, left, 0xff00);
    IrValue *odd = vector_op(l, IR_MUL, left, vector_op_const(l, IR_LSHR, right, 8));
    return vector_cast(l, vector_op(l, IR_OR, even, odd), x->type);
}

static bool is_extension(const IrValue *x, uint32_t from) {
    return (x->op == IR_ZEXT || x->op == IR_SEXT) && x->args[0]->type->bits == from;
}

/* A value with the same lower half in each 64-bit lane: `x` without what only sets the upper. */
static IrValue *lower_half(Legalizer *l, IrValue *x) {
    if (is_extension(x, 32) && x->args[0]->op == IR_SHUFFLE)
        return vector_any_extend(l, x->args[0], 64);
    if (x->op == IR_AND && ir_is_const(x->args[1], UINT32_MAX))
        return x->args[0];
    bool extends = x->op == IR_ASHR && x->args[0]->op == IR_SHL && ir_is_const(x->args[1], 32) &&
                   ir_is_const(x->args[0]->args[1], 32);
    return extends ? x->args[0]->args[0] : x;
}

/* The upper halves moved down, over junk. A shuffle leaves the ports of the multiplies free, but
 * merged with another it may cost more than a shift. */
static IrValue *upper_half(Legalizer *l, IrValue *x) {
    if (ir_is_constant(x) || x->op == IR_SHUFFLE)
        return vector_op_const(l, IR_LSHR, x, 32);
    return vector_any_extend(l, ir_slice(l->builder, vector_view(l, x, 32), 1, 2, x->type->lanes),
                             64);
}

static IrValue *multiply_halves(Legalizer *l, bool is_signed, IrValue *x, IrValue *y) {
    return vector_machine(l, is_signed ? X86_VPMULDQ : X86_VPMULUDQ, x->type, lower_half(l, x),
                          lower_half(l, y), NULL);
}

/* xl*yl + ((xh*yl + xl*yh) << 32), less the terms that are known to be 0. */
static IrValue *multiply_quadwords(Legalizer *l, IrValue *x, IrValue *y) {
    if (ir_fits(&l->ranges, x, 32, true) && ir_fits(&l->ranges, y, 32, true))
        return multiply_halves(l, true, x, y);
    IrValue *low = multiply_halves(l, false, x, y), *cross = NULL;
    for (uint32_t side = 0; side < 2; side++) {
        if (!ir_fits(&l->ranges, x, 32, false)) {
            IrValue *term = multiply_halves(l, false, upper_half(l, x), y);
            cross = cross ? vector_op(l, IR_ADD, cross, term) : term;
        }
        SWAP(x, y);
    }
    return cross ? vector_op(l, IR_ADD, low, vector_op_const(l, IR_SHL, cross, 32)) : low;
}

/* vpmaddwd takes half the time of vpmulld. It adds the product of the upper halves, so one of those
 * must be 0; a constant's can be cleared. */
static IrValue *multiply_short_doublewords(Legalizer *l, IrValue *x, IrValue *y) {
    if (!ir_fits(&l->ranges, y, 16, true) || !ir_fits(&l->ranges, x, 16, true))
        return NULL;
    if (ir_is_constant(y))
        y = vector_op_const(l, IR_AND, y, 0xffff);
    if (is_extension(x, 16) && ir_use_count(&l->uses, x) == 1)
        x = vector_resize(l, x->args[0], 32, false);
    if (!ir_fits(&l->ranges, x, 16, false) && !ir_fits(&l->ranges, y, 16, false))
        return NULL;
    return vector_machine(l, X86_VPMADDWD, x->type, x, y, NULL);
}

/* Products of extended words are the low and the high products of the words, interleaved. If both
 * factors were shuffled alike, as between an unpack and a pack, the shuffle merges with the
 * interleaving. */
static IrValue *multiply_words(Legalizer *l, const IrValue *wide_x, const IrValue *wide_y) {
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
    int32_t *mask = NEW_ARRAY(l->arena, int32_t, 2 * lanes);
    for (uint32_t i = 0; i < 2 * lanes; i++) {
        uint32_t from = (uint32_t)x->mask[i / 2];
        mask[i] = from < lanes ? (int32_t)(from + i % 2 * lanes) : MASK_UNDEF;
    }
    IrValue *low = vector_op(l, IR_MUL, factors[0], factors[1]);
    IrValue *high =
        vector_op(l, wide_x->op == IR_SEXT ? IR_SMUL_HIGH : IR_UMUL_HIGH, factors[0], factors[1]);
    return vector_view(l, ir_shuffle(l->builder, low, high, mask, 2 * lanes), 32);
}

IrValue *vector_lower_multiply(Legalizer *l, IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1], *product = NULL;
    uint32_t bits = inst->type->bits;
    if (ir_is_constant(x))
        SWAP(x, y);
    uint64_t factor = 0, *factors = vector_numbers(l, y);
    bool is_uniform = ir_match_const(y, &factor);
    if (is_uniform && factor == 0)
        return ir_const(l->module, inst->type, 0);
    if (factors && !is_uniform)
        product = multiply_by_lanes(l, x, y, factors);
    if (!product && bits == 32)
        product = multiply_words(l, x, y);
    if (!product && bits == 32 && !is_power_of_two(factor) && factor != UINT32_MAX)
        product = multiply_short_doublewords(l, x, y);
    if (!product && is_uniform)
        product = multiply_by_number(l, x, factor);
    if (product || bits == 16 || bits == 32)
        return product;
    return bits == 8 ? multiply_bytes(l, x, y) : multiply_quadwords(l, x, y);
}

/* For 32 bits: the even and the odd lanes each give full products, whose upper halves we keep. */
IrValue *vector_lower_multiply_high(Legalizer *l, IrValue *inst) {
    if (inst->type->bits != 32)
        return NULL;
    bool is_signed = inst->op == IR_SMUL_HIGH;
    IrValue *x = vector_view(l, inst->args[0], 64), *y = vector_view(l, inst->args[1], 64);
    IrValue *even = vector_op_const(l, IR_LSHR, multiply_halves(l, is_signed, x, y), 32);
    uint64_t factor = 0;
    if (!ir_match_const(inst->args[1], &factor))
        y = upper_half(l, y);
    IrValue *odd = multiply_halves(l, is_signed, upper_half(l, x), y);
    even = vector_cast(l, even, inst->type);
    return vector_alternate(l, even, vector_cast(l, odd, inst->type));
}

/* Comparisons in disguise. */

IrValue *vector_lower_min_max(Legalizer *l, IrValue *inst) {
    if (inst->type->bits < 64)
        return NULL;
    IrValue *x = inst->args[0], *y = inst->args[1];
    bool is_signed = inst->op == IR_SMIN || inst->op == IR_SMAX;
    if (ir_fits(&l->ranges, x, 32, is_signed) && ir_fits(&l->ranges, y, 32, is_signed)) {
        x = vector_view(l, x, 32);
        return vector_cast(l, vector_op(l, inst->op, x, vector_view(l, y, 32)), inst->type);
    }
    IrValue *greater = ir_compare(l->builder, is_signed ? ICMP_SGT : ICMP_UGT, x, y);
    if (inst->op == IR_SMIN || inst->op == IR_UMIN)
        SWAP(x, y);
    return ir_select(l->builder, greater, x, y);
}

IrValue *vector_lower_abs(Legalizer *l, IrValue *inst) {
    IrValue *x = inst->args[0];
    if (x->type->bits < 64)
        return NULL;
    IrValue *negated = vector_const_op(l, IR_SUB, 0, x);
    return ir_select(l->builder, vector_is_negative(l, x), negated, x);
}

IrValue *vector_lower_saturating(Legalizer *l, IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1];
    if (x->type->bits < 32)
        return NULL;
    if (inst->op == IR_USUB_SAT)
        return vector_op(l, IR_SUB, vector_op(l, IR_UMAX, x, y), y);
    if (inst->op == IR_UADD_SAT) {
        IrValue *room = vector_op_const(l, IR_XOR, y, UINT64_MAX);
        return vector_op(l, IR_ADD, vector_op(l, IR_UMIN, x, room), y);
    }
    /* It has wrapped if it moved from x in the other direction than the sign of y says. */
    bool adds = inst->op == IR_SADD_SAT;
    IrValue *result = vector_op(l, adds ? IR_ADD : IR_SUB, x, y);
    IrValue *fell = vector_mask(
        l, ir_compare(l->builder, ICMP_SGT, adds ? x : result, adds ? result : x), x->type->bits);
    IrValue *wrapped = vector_is_negative(l, vector_op(l, IR_XOR, fell, y));
    IrValue *signs = vector_op_const(l, IR_ASHR, result, x->type->bits - 1);
    IrValue *limit = vector_op_const(l, IR_XOR, signs, vector_sign_bit(x->type));
    return ir_select(l->builder, wrapped, limit, result);
}
