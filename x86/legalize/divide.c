/* Division and remainder. A constant divisor, which may differ from lane to lane, becomes a
 * multiply by its reciprocal (ir/transform/divide.h); a lane that does not need a step gets that
 * step's identity. Any other divisor of up to 32 bits goes through floats, which are exact enough.
 */
#include "ir/transform/divide.h"

#include "x86/legalize/legalize.h"

static IrValue *step(IrRewriter *r, IrOp op, IrValue *x, const uint64_t *numbers) {
    return ir_binary(r->b, op, x, ir_const_lanes(r, x->type, numbers));
}

/* `x` plus `y` in the lanes where `wanted` is all ones. */
static IrValue *add_where(IrRewriter *r, const uint64_t *wanted, IrValue *x, IrValue *y) {
    if (ir_is_const(ir_const_lanes(r, x->type, wanted), 0))
        return x;
    return ir_binary(r->b, IR_ADD, x, step(r, IR_AND, y, wanted));
}

static IrValue *unsigned_quotient(IrRewriter *r, IrValue *x, const uint64_t *divisors) {
    const IrType *type = x->type;
    uint32_t dividend_bits = ir_range_bits(ir_range(&r->ranges, x), false);
    uint64_t *before = vector_new_numbers(r, type), *factors = vector_new_numbers(r, type),
             *adds = vector_new_numbers(r, type), *after = vector_new_numbers(r, type),
             *is_one = vector_new_numbers(r, type);
    for (uint32_t i = 0; i < type->lanes; i++) {
        is_one[i] = divisors[i] <= 1;
        if (is_one[i])
            continue;
        IrMagic magic = ir_unsigned_magic(divisors[i], type->bits, dividend_bits);
        before[i] = magic.pre_shift;
        factors[i] = magic.multiplier;
        adds[i] = magic.add ? UINT64_MAX : 0;
        after[i] = magic.shift;
    }

    IrValue *q = step(r, IR_LSHR, x, before);
    q = step(r, IR_UMUL_HIGH, q, factors);
    q = add_where(r, adds, q, ir_binary_const(r->b, IR_LSHR, ir_binary(r->b, IR_SUB, x, q), 1));
    return vector_blend(r, is_one, x, step(r, IR_LSHR, q, after));
}

/* For divisors from 1 up. A factor of 0 and an add leave a lane that is divided by 1 as it is. */
static IrValue *signed_quotient(IrRewriter *r, IrValue *x, const uint64_t *divisors) {
    const IrType *type = x->type;
    uint64_t *factors = vector_new_numbers(r, type), *adds = vector_new_numbers(r, type),
             *after = vector_new_numbers(r, type), *rounds = vector_new_numbers(r, type);
    for (uint32_t i = 0; i < type->lanes; i++) {
        IrMagic magic = {.add = true};
        if (divisors[i] > 1) {
            magic = ir_signed_magic(sign_extend(divisors[i], type->bits), type->bits);
            rounds[i] = UINT64_MAX;
        }
        factors[i] = magic.multiplier;
        adds[i] = magic.add ? UINT64_MAX : 0;
        after[i] = magic.shift;
    }

    IrValue *q = step(r, IR_SMUL_HIGH, x, factors);
    q = step(r, IR_ASHR, add_where(r, adds, q, x), after);
    return add_where(r, rounds, q, ir_binary_const(r->b, IR_LSHR, x, type->bits - 1));
}

/* Words have no shift by unlike amounts, which the usual way needs for signed numbers. Their
 * magnitudes have a bit to spare, so two unsigned high multiplies divide them. A factor of 0xffff
 * subtracts 1, which serves the divisors 1 and 2 once 2 has been added. */
static IrValue *word_quotient(IrRewriter *r, IrValue *x, const uint64_t *divisors) {
    const IrType *type = x->type;
    uint64_t *added = vector_new_numbers(r, type), *factors = vector_new_numbers(r, type),
             *shifts = vector_new_numbers(r, type);
    for (uint32_t i = 0; i < type->lanes; i++) {
        uint64_t divisor = MAX(divisors[i], 1);
        uint32_t length = bit_length(divisor - 1);
        added[i] = divisor <= 2 ? 2 : 0;
        factors[i] = divisor == 1 ? UINT16_MAX : (((uint64_t)1 << (15 + length)) - 1) / divisor + 1;
        shifts[i] = divisor <= 2 ? UINT16_MAX : (uint64_t)1 << (17 - length);
    }

    IrValue *q = step(r, IR_ADD, ir_unary(r->b, IR_ABS, x), added);
    q = step(r, IR_UMUL_HIGH, step(r, IR_UMUL_HIGH, q, factors), shifts);
    return ir_binary(r->b, IR_APPLY_SIGN, q, x);
}

/* The logarithms of the divisors, or NULL if one is no power of two. */
static uint64_t *exponents_of(IrRewriter *r, const IrType *type, const uint64_t *divisors) {
    uint64_t *exponents = vector_new_numbers(r, type);
    for (uint32_t i = 0; i < type->lanes; i++) {
        if (!is_power_of_two(divisors[i]))
            return NULL;
        exponents[i] = trailing_zeros(divisors[i]);
    }
    return exponents;
}

/* Whether it is a signed operation and an operand may be negative. */
static bool needs_signs(IrRewriter *r, const IrValue *inst) {
    uint32_t bits = inst->type->bits - 1;
    return ir_op_is(inst->op, OP_SIGNED) && !(ir_fits(&r->ranges, inst->args[0], bits, false) &&
                                              ir_fits(&r->ranges, inst->args[1], bits, false));
}

/* Divides by the magnitudes, then applies the divisors' signs. */
static IrValue *by_constants(IrRewriter *r, const IrValue *inst, uint64_t *divisors,
                             bool is_signed) {
    IrValue *x = inst->args[0], *q = NULL;
    const IrType *type = x->type;
    uint64_t *signs = vector_new_numbers(r, type);
    for (uint32_t i = 0; i < type->lanes; i++) {
        signs[i] = is_signed && (divisors[i] & vector_sign_bit(type)) ? UINT64_MAX : 1;
        divisors[i] = divisors[i] * signs[i] & low_bits(type->bits);
    }

    uint64_t shared = 0;
    bool by_words = is_signed && type->bits == 16 && !ir_match_const(inst->args[1], &shared);
    const uint64_t *exponents = by_words ? NULL : exponents_of(r, type, divisors);
    if (exponents && is_signed && !(inst->flags & FLAG_EXACT)) { /* Round toward zero. */
        IrValue *bias = ir_binary_const(r->b, IR_SUB, ir_const_lanes(r, type, divisors), 1);
        IrValue *negative = ir_binary_const(r->b, IR_ASHR, x, type->bits - 1);
        x = ir_binary(r->b, IR_ADD, x, ir_binary(r->b, IR_AND, negative, bias));
    }

    if (exponents)
        q = step(r, is_signed ? IR_ASHR : IR_LSHR, x, exponents);
    else if (by_words)
        q = word_quotient(r, x, divisors);
    else if (type->bits == 16 || type->bits == 32)
        q = is_signed ? signed_quotient(r, x, divisors) : unsigned_quotient(r, x, divisors);
    return q ? step(r, IR_MUL, q, signs) : NULL;
}

IrValue *vector_lower_divide(IrRewriter *r, IrValue *inst) {
    IrBuilder *b = r->b;
    IrValue *x = inst->args[0], *y = inst->args[1];
    uint32_t bits = x->type->bits;
    bool is_signed = needs_signs(r, inst);
    uint64_t *divisors = vector_numbers(r, y);
    IrValue *q = divisors ? by_constants(r, inst, divisors, is_signed) : NULL;
    if (q || bits == 64)
        return q;

    if (divisors) {
        x = ir_resize(r->b, x, 16, is_signed);
        q = ir_binary(b, inst->op, x, ir_resize(r->b, y, 16, is_signed));
        return ir_resize(r->b, q, bits, false);
    }

    const IrType *real =
        ir_with_lane(r->module, x->type, ir_float_type(r->module, bits < 32 ? 32 : 64));
    IrOp convert = is_signed ? IR_SITOFP : IR_UITOFP;
    x = ir_cast(b, convert, x, real);
    q = ir_binary(b, IR_FDIV, x, ir_cast(b, convert, y, real));
    return ir_cast(b, is_signed ? IR_FPTOSI : IR_FPTOUI, q, inst->type);
}

IrValue *vector_lower_remainder(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1];
    const uint64_t *divisors = vector_numbers(r, y);
    bool by_shift = divisors && exponents_of(r, x->type, divisors);
    if (by_shift && !needs_signs(r, inst))
        return ir_binary(r->b, IR_AND, x, ir_binary_const(r->b, IR_SUB, y, 1));
    if (x->type->bits == 64 && !by_shift)
        return NULL;
    IrValue *q = ir_binary(r->b, inst->op == IR_SREM ? IR_SDIV : IR_UDIV, x, y);
    return ir_binary(r->b, IR_SUB, x, ir_binary(r->b, IR_MUL, q, y));
}
