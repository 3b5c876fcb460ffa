/* Shifts and funnel shifts. AVX2 has none for bytes, no arithmetic one for 64 bits, and shifts
 * 16-bit lanes only all by the same amount. */
#include "x86/vector/legalize.h"

/* A negative number shifts as its complement does. With a constant amount it is cheaper to extend
 * the sign from where a logical shift has left it. */
static IrValue *arithmetic_from_logical(Legalizer *l, IrValue *x, IrValue *amount) {
    if (!ir_is_constant(amount)) {
        IrValue *signs = vector_op_const(l, IR_ASHR, x, x->type->bits - 1);
        return vector_op(l, IR_XOR, vector_op(l, IR_LSHR, vector_op(l, IR_XOR, x, signs), amount),
                         signs);
    }
    IrValue *sign = vector_const_op(l, IR_LSHR, vector_sign_bit(x->type), amount);
    IrValue *shifted = vector_op(l, IR_LSHR, x, amount);
    return vector_op(l, IR_SUB, vector_op(l, IR_XOR, shifted, sign), sign);
}

/* The upper half comes from a 32-bit shift; so does the lower, from 32 places on. */
static IrValue *arithmetic_by_halves(Legalizer *l, IrValue *x, uint32_t amount) {
    IrValue *halves = vector_view(l, x, 32), *low = NULL;
    if (amount <= 32)
        low = vector_op_const(l, IR_LSHR, x, amount);
    else
        low = vector_op_const(
            l, IR_LSHR, vector_view(l, vector_op_const(l, IR_ASHR, halves, amount - 32), 64), 32);
    IrValue *high = vector_op_const(l, IR_ASHR, halves, MIN(amount, 31));
    return vector_cast(l, vector_alternate(l, vector_view(l, low, 32), high), x->type);
}

IrValue *vector_shift_bytes(Legalizer *l, IrOp op, IrValue *x, uint32_t amount, IrValue *kept) {
    IrValue *words = vector_op_const(l, op, vector_view(l, x, 16), amount);
    kept = vector_op_const(l, IR_AND, kept, op == IR_SHL ? 0xffU << amount : 0xffU >> amount);
    return vector_op(l, IR_AND, vector_cast(l, words, x->type), kept);
}

static IrValue *shift_by_number(Legalizer *l, IrOp op, IrValue *x, uint32_t amount) {
    static const X86Op ops[][4] = {{0, X86_VPSLLW, X86_VPSLLD, X86_VPSLLQ},
                                   {0, X86_VPSRLW, X86_VPSRLD, X86_VPSRLQ},
                                   {0, X86_VPSRAW, X86_VPSRAD, 0}};
    const IrType *type = x->type;
    X86Op direct = ops[op == IR_SHL ? 0 : op == IR_LSHR ? 1 : 2][vector_width_index(type)];
    if (amount == 0)
        return x;
    if (op == IR_SHL && amount == 1)
        return vector_op(l, IR_ADD, x, x);
    if (direct)
        return vector_machine_imm(l, direct, type, x, NULL, amount);
    if (op != IR_ASHR)
        return vector_shift_bytes(l, op, x, amount, ir_const(l->module, type, 0xff));
    if (amount == type->bits - 1)
        return vector_mask(l, vector_is_negative(l, x), type->bits);
    if (type->bits == 64 && ir_fits(&l->ranges, x, 32, true))
        return vector_machine_imm(l, X86_VPSRAD, type, x, NULL, amount);
    if (type->bits == 64)
        return arithmetic_by_halves(l, x, amount);
    return arithmetic_from_logical(l, x, ir_const(l->module, type, amount));
}

/* A right shift by n is the upper half of a product with 2^(16 - n), where that fits. */
static IrValue *shift_by_multiplying(Legalizer *l, IrOp op, IrValue *x, const uint64_t *amounts) {
    const IrType *type = x->type;
    uint64_t *factors = vector_new_numbers(l, type), *by_none = vector_new_numbers(l, type),
             *by_one = vector_new_numbers(l, type);
    for (uint32_t i = 0; i < type->lanes; i++) {
        uint64_t amount = amounts[i] % type->bits;
        factors[i] = (uint64_t)1 << (op == IR_SHL ? amount : 16 - amount);
        by_none[i] = amount ? 0 : UINT64_MAX;
        by_one[i] = amount == 1;
    }
    IrOp multiply = op == IR_SHL ? IR_MUL : op == IR_LSHR ? IR_UMUL_HIGH : IR_SMUL_HIGH;
    IrValue *result = vector_op(l, multiply, x, vector_constant(l, type, factors));
    if (op == IR_ASHR)
        result = vector_blend(l, by_one, vector_op_const(l, IR_ASHR, x, 1), result);
    /* A lane that is not to be shifted right has a factor of 0. */
    IrValue *kept = vector_constant(l, type, by_none);
    if (op == IR_SHL || ir_is_const(kept, 0))
        return result;
    return vector_op(l, IR_OR, result, vector_op(l, IR_AND, x, kept));
}

/* Shifts the even lanes and the odd lanes apart, each as the half of a lane twice as wide. */
static IrValue *shift_in_pairs(Legalizer *l, IrOp op, IrValue *x, IrValue *amount) {
    uint32_t bits = x->type->bits;
    IrValue *pairs = vector_view(l, x, 2 * bits), *amounts = vector_view(l, amount, 2 * bits);
    IrValue *even = pairs, *odd = pairs;
    if (op == IR_SHL)
        odd = vector_op_const(l, IR_AND, pairs, low_bits(bits) << bits);
    else
        even = vector_op_const(l, IR_SHL, pairs, bits);
    even = vector_op(l, op, even, vector_op_const(l, IR_AND, amounts, low_bits(bits)));
    odd = vector_op(l, op, odd, vector_op_const(l, IR_LSHR, amounts, bits));
    if (op != IR_SHL)
        even = vector_op_const(l, IR_LSHR, even, bits);
    even = vector_cast(l, even, x->type);
    return vector_alternate(l, even, vector_cast(l, odd, x->type));
}

/* A byte times 2^(8 - n) has the byte shifted right by n above its lowest 8 bits. */
static IrValue *shift_bytes_right(Legalizer *l, IrValue *x, const uint64_t *amounts) {
    IrValue *words = vector_view(l, x, 16), *factors[2];
    for (uint32_t odd = 0; odd < 2; odd++) {
        uint64_t *numbers = vector_new_numbers(l, words->type);
        for (uint32_t i = odd; i < x->type->lanes; i += 2)
            numbers[i / 2] = 256U >> amounts[i] % 8;
        factors[odd] = vector_constant(l, words->type, numbers);
    }
    IrValue *even = vector_op(l, IR_UMUL_HIGH, vector_op_const(l, IR_SHL, words, 8), factors[0]);
    IrValue *odd = vector_op(l, IR_MUL, vector_op_const(l, IR_LSHR, words, 8), factors[1]);
    return vector_cast(l, vector_op(l, IR_OR, even, vector_op_const(l, IR_AND, odd, 0xff00)),
                       x->type);
}

/* Shifts by 4, 2 and 1 where the amount, moved up to the sign, has that bit. */
static IrValue *shift_bytes_in_steps(Legalizer *l, IrOp op, IrValue *x, IrValue *amount) {
    amount = vector_cast(l, vector_op_const(l, IR_SHL, vector_view(l, amount, 16), 5), x->type);
    for (uint32_t step = 4; step; step /= 2) {
        IrValue *wanted = vector_is_negative(l, amount);
        x = ir_select(l->builder, wanted, vector_op_const(l, op, x, step), x);
        amount = vector_op(l, IR_ADD, amount, amount);
    }
    return x;
}

/* All lanes by one variable amount. Bytes go as words, and 0xff shifted alike masks them. */
static IrValue *shift_by_count(Legalizer *l, IrOp op, IrValue *x, IrValue *splat) {
    X86Op by = op == IR_SHL ? X86_VPSLLW_BY : op == IR_LSHR ? X86_VPSRLW_BY : X86_VPSRAW_BY;
    IrValue *count = vector_resize(l, ir_slice(l->builder, splat, 0, 1, 1), 64, false);
    IrValue *shifted = vector_machine(l, by, x->type, x, count, NULL);
    if (x->type->bits == 16)
        return shifted;
    IrValue *kept = ir_const(l->module, vector_int_type(l, 16, 8), 0xff);
    kept = vector_view(l, vector_machine(l, by, kept->type, kept, count, NULL), 8);
    return vector_op(l, IR_AND, shifted, ir_slice(l->builder, kept, 0, 0, x->type->lanes));
}

static IrValue *shift_unevenly(Legalizer *l, IrOp op, IrValue *x, IrValue *amount) {
    uint32_t bits = x->type->bits;
    const uint64_t *amounts = vector_numbers(l, amount);
    if (amounts)
        return bits == 16 || op == IR_SHL ? shift_by_multiplying(l, op, x, amounts)
                                          : shift_bytes_right(l, x, amounts);
    if (vector_is_splat(amount))
        return shift_by_count(l, op, x, amount);
    if (x->type->lanes > 8)
        return bits == 16 ? shift_in_pairs(l, op, x, amount)
                          : shift_bytes_in_steps(l, op, x, amount);
    IrValue *wide = vector_resize(l, x, 32, op == IR_ASHR);
    wide = vector_op(l, op, wide, vector_resize(l, amount, 32, false));
    return vector_resize(l, wide, bits, false);
}

IrValue *vector_lower_shift(Legalizer *l, IrValue *inst) {
    IrValue *x = inst->args[0], *amount = inst->args[1];
    IrOp op = inst->op;
    uint32_t bits = x->type->bits;
    uint64_t number = 0;
    bool lacks_arithmetic = op == IR_ASHR && (bits == 8 || bits == 64);
    if (lacks_arithmetic && ir_fits(&l->ranges, x, bits - 1, false))
        return vector_op(l, IR_LSHR, x, amount);
    if (ir_match_const(amount, &number))
        return shift_by_number(l, op, x, (uint32_t)(number % bits));
    if (lacks_arithmetic)
        return arithmetic_from_logical(l, x, amount);
    return bits < 32 ? shift_unevenly(l, op, x, amount) : NULL;
}

/* A funnel shift left by whole bytes only moves bytes. */
static IrValue *funnel_bytes(Legalizer *l, IrValue *high, IrValue *low, const uint64_t *amounts) {
    uint32_t size = vector_size(high->type), lane_size = high->type->bits / 8;
    int32_t *mask = NEW_ARRAY(l->arena, int32_t, size);
    for (uint32_t i = 0; i < size; i++) {
        uint32_t amount = (uint32_t)amounts[i / lane_size], moved = amount / 8;
        if (amount % 8)
            return NULL;
        mask[i] = (int32_t)(i % lane_size >= moved ? i - moved : size + i + lane_size - moved);
    }
    IrValue *high_bytes = vector_view(l, high, 8);
    IrValue *bytes = ir_shuffle(l->builder, high_bytes, vector_view(l, low, 8), mask, size);
    return vector_cast(l, bytes, high->type);
}

/* A shift by 1 to `bits` places. A variable shift of the processor gives 0 for the last. */
static IrValue *shift_out(Legalizer *l, IrOp op, IrValue *x, IrValue *amount) {
    static const X86Op ops[2][2] = {{X86_VPSRLVD, X86_VPSRLVQ}, {X86_VPSLLVD, X86_VPSLLVQ}};
    uint32_t bits = x->type->bits;
    if (ir_range(&l->ranges, amount).umax < bits)
        return vector_op(l, op, x, amount);
    if (bits >= 32)
        return vector_machine(l, ops[op == IR_SHL][bits == 64], x->type, x, amount, NULL);
    IrValue *by_one = vector_op_const(l, op, x, 1);
    return vector_op(l, op, by_one, vector_op_const(l, IR_SUB, amount, 1));
}

IrValue *vector_lower_funnel(Legalizer *l, IrValue *inst) {
    IrValue *high = inst->args[0], *low = inst->args[1];
    uint32_t bits = inst->type->bits;
    bool left = inst->op == IR_FSHL;
    IrValue *amount = vector_op_const(l, IR_AND, inst->args[2], bits - 1);
    IrValue *rest = vector_const_op(l, IR_SUB, bits, amount);
    const uint64_t *amounts = vector_numbers(l, left ? amount : rest);
    IrValue *moved = amounts ? funnel_bytes(l, high, low, amounts) : NULL;
    if (moved)
        return moved;
    high = left ? vector_op(l, IR_SHL, high, amount) : shift_out(l, IR_SHL, high, rest);
    low = left ? shift_out(l, IR_LSHR, low, rest) : vector_op(l, IR_LSHR, low, amount);
    return vector_op(l, IR_OR, high, low);
}
