/* Shifts and funnel shifts. AVX2 has none for bytes, no arithmetic one for 64 bits, and shifts
 * 16-bit lanes only all by the same amount. */
#include "x86/legalize/legalize.h"

/* A negative number shifts as its complement does. With a constant amount it is cheaper to extend
 * the sign from where a logical shift has left it. */
static IrValue *arithmetic_from_logical(IrRewriter *r, IrValue *x, IrValue *amount) {
    if (!ir_is_constant(amount)) {
        IrValue *signs = ir_binary_const(r->b, IR_ASHR, x, x->type->bits - 1);
        return ir_binary(r->b, IR_XOR,
                         ir_binary(r->b, IR_LSHR, ir_binary(r->b, IR_XOR, x, signs), amount),
                         signs);
    }
    IrValue *sign = ir_const_binary(r->b, IR_LSHR, vector_sign_bit(x->type), amount);
    IrValue *shifted = ir_binary(r->b, IR_LSHR, x, amount);
    return ir_binary(r->b, IR_SUB, ir_binary(r->b, IR_XOR, shifted, sign), sign);
}

/* The upper half comes from a 32-bit shift; so does the lower, from 32 places on. */
static IrValue *arithmetic_by_halves(IrRewriter *r, IrValue *x, uint32_t amount) {
    IrValue *halves = vector_view(r, x, 32), *low = NULL;
    if (amount <= 32)
        low = ir_binary_const(r->b, IR_LSHR, x, amount);
    else
        low = ir_binary_const(
            r->b, IR_LSHR, vector_view(r, ir_binary_const(r->b, IR_ASHR, halves, amount - 32), 64),
            32);
    IrValue *high = ir_binary_const(r->b, IR_ASHR, halves, MIN(amount, 31));
    return vector_cast(r, vector_alternate(r, vector_view(r, low, 32), high), x->type);
}

IrValue *vector_shift_bytes(IrRewriter *r, IrOp op, IrValue *x, uint32_t amount, IrValue *kept) {
    IrValue *words = ir_binary_const(r->b, op, vector_view(r, x, 16), amount);
    kept = ir_binary_const(r->b, IR_AND, kept, op == IR_SHL ? 0xffU << amount : 0xffU >> amount);
    return ir_binary(r->b, IR_AND, vector_cast(r, words, x->type), kept);
}

static IrValue *shift_by_number(IrRewriter *r, IrOp op, IrValue *x, uint32_t amount) {
    static const X86Op ops[][4] = {{0, X86_VPSLLW, X86_VPSLLD, X86_VPSLLQ},
                                   {0, X86_VPSRLW, X86_VPSRLD, X86_VPSRLQ},
                                   {0, X86_VPSRAW, X86_VPSRAD, 0}};
    const IrType *type = x->type;
    X86Op direct = ops[op == IR_SHL ? 0 : op == IR_LSHR ? 1 : 2][vector_width_index(type)];
    if (amount == 0)
        return x;
    if (op == IR_SHL && amount == 1)
        return ir_binary(r->b, IR_ADD, x, x);
    if (direct)
        return vector_machine_imm(r, direct, type, x, NULL, amount);
    if (op != IR_ASHR)
        return vector_shift_bytes(r, op, x, amount, ir_const(r->module, type, 0xff));
    if (amount == type->bits - 1)
        return vector_mask(r, ir_is_negative(r->b, x), type->bits);
    if (type->bits == 64 && ir_fits(&r->ranges, x, 32, true))
        return vector_machine_imm(r, X86_VPSRAD, type, x, NULL, amount);
    if (type->bits == 64)
        return arithmetic_by_halves(r, x, amount);
    return arithmetic_from_logical(r, x, ir_const(r->module, type, amount));
}

/* A right shift by n is the upper half of a product with 2^(16 - n), where that fits. */
static IrValue *shift_by_multiplying(IrRewriter *r, IrOp op, IrValue *x, const uint64_t *amounts) {
    const IrType *type = x->type;
    uint64_t *factors = vector_new_numbers(r, type), *by_none = vector_new_numbers(r, type),
             *by_one = vector_new_numbers(r, type);
    for (uint32_t i = 0; i < type->lanes; i++) {
        uint64_t amount = amounts[i] % type->bits;
        factors[i] = (uint64_t)1 << (op == IR_SHL ? amount : 16 - amount);
        by_none[i] = amount ? 0 : UINT64_MAX;
        by_one[i] = amount == 1;
    }

    IrOp multiply = op == IR_SHL ? IR_MUL : op == IR_LSHR ? IR_UMUL_HIGH : IR_SMUL_HIGH;
    IrValue *result = ir_binary(r->b, multiply, x, ir_const_lanes(r, type, factors));
    if (op == IR_ASHR)
        result = vector_blend(r, by_one, ir_binary_const(r->b, IR_ASHR, x, 1), result);

    /* A lane that is not to be shifted right has a factor of 0. */
    IrValue *kept = ir_const_lanes(r, type, by_none);
    if (op == IR_SHL || ir_is_const(kept, 0))
        return result;
    return ir_binary(r->b, IR_OR, result, ir_binary(r->b, IR_AND, x, kept));
}

/* Shifts the even lanes and the odd lanes apart, each as the half of a lane twice as wide. */
static IrValue *shift_in_pairs(IrRewriter *r, IrOp op, IrValue *x, IrValue *amount) {
    uint32_t bits = x->type->bits;
    IrValue *pairs = vector_view(r, x, 2 * bits), *amounts = vector_view(r, amount, 2 * bits);
    IrValue *even = pairs, *odd = pairs;
    if (op == IR_SHL)
        odd = ir_binary_const(r->b, IR_AND, pairs, low_bits(bits) << bits);
    else
        even = ir_binary_const(r->b, IR_SHL, pairs, bits);

    even = ir_binary(r->b, op, even, ir_binary_const(r->b, IR_AND, amounts, low_bits(bits)));
    odd = ir_binary(r->b, op, odd, ir_binary_const(r->b, IR_LSHR, amounts, bits));
    if (op != IR_SHL)
        even = ir_binary_const(r->b, IR_LSHR, even, bits);
    even = vector_cast(r, even, x->type);
    return vector_alternate(r, even, vector_cast(r, odd, x->type));
}

/* A byte times 2^(8 - n) has the byte shifted right by n above its lowest 8 bits. */
static IrValue *shift_bytes_right(IrRewriter *r, IrValue *x, const uint64_t *amounts) {
    IrValue *words = vector_view(r, x, 16), *factors[2];
    for (uint32_t odd = 0; odd < 2; odd++) {
        uint64_t *numbers = vector_new_numbers(r, words->type);
        for (uint32_t i = odd; i < x->type->lanes; i += 2)
            numbers[i / 2] = 256U >> amounts[i] % 8;
        factors[odd] = ir_const_lanes(r, words->type, numbers);
    }
    IrValue *even =
        ir_binary(r->b, IR_UMUL_HIGH, ir_binary_const(r->b, IR_SHL, words, 8), factors[0]);
    IrValue *odd = ir_binary(r->b, IR_MUL, ir_binary_const(r->b, IR_LSHR, words, 8), factors[1]);
    return vector_cast(r, ir_binary(r->b, IR_OR, even, ir_binary_const(r->b, IR_AND, odd, 0xff00)),
                       x->type);
}

/* Shifts by 4, 2 and 1 where the amount, moved up to the sign, has that bit. */
static IrValue *shift_bytes_in_steps(IrRewriter *r, IrOp op, IrValue *x, IrValue *amount) {
    amount = vector_cast(r, ir_binary_const(r->b, IR_SHL, vector_view(r, amount, 16), 5), x->type);
    for (uint32_t step = 4; step; step /= 2) {
        IrValue *wanted = ir_is_negative(r->b, amount);
        x = ir_select(r->b, wanted, ir_binary_const(r->b, op, x, step), x);
        amount = ir_binary(r->b, IR_ADD, amount, amount);
    }
    return x;
}

/* All lanes by one variable amount. Bytes go as words, and 0xff shifted alike masks them. */
static IrValue *shift_by_count(IrRewriter *r, IrOp op, IrValue *x, IrValue *splat) {
    X86Op by = op == IR_SHL ? X86_VPSLLW_BY : op == IR_LSHR ? X86_VPSRLW_BY : X86_VPSRAW_BY;
    IrValue *count = ir_resize(r->b, ir_slice(r->b, splat, 0, 1, 1), 64, false);
    IrValue *shifted = vector_machine(r, by, x->type, x, count, NULL);
    if (x->type->bits == 16)
        return shifted;
    IrValue *kept = ir_const(r->module, ir_int_vector(r->module, 16, 8), 0xff);
    kept = vector_view(r, vector_machine(r, by, kept->type, kept, count, NULL), 8);
    return ir_binary(r->b, IR_AND, shifted, ir_slice(r->b, kept, 0, 0, x->type->lanes));
}

static IrValue *shift_unevenly(IrRewriter *r, IrOp op, IrValue *x, IrValue *amount) {
    uint32_t bits = x->type->bits;
    const uint64_t *amounts = vector_numbers(r, amount);
    if (amounts)
        return bits == 16 || op == IR_SHL ? shift_by_multiplying(r, op, x, amounts)
                                          : shift_bytes_right(r, x, amounts);
    if (ir_splat_source(amount))
        return shift_by_count(r, op, x, amount);

    if (x->type->lanes > 8)
        return bits == 16 ? shift_in_pairs(r, op, x, amount)
                          : shift_bytes_in_steps(r, op, x, amount);
    IrValue *wide = ir_resize(r->b, x, 32, op == IR_ASHR);
    wide = ir_binary(r->b, op, wide, ir_resize(r->b, amount, 32, false));
    return ir_resize(r->b, wide, bits, false);
}

IrValue *vector_lower_shift(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0], *amount = inst->args[1];
    IrOp op = inst->op;
    uint32_t bits = x->type->bits;
    uint64_t number = 0;
    bool lacks_arithmetic = op == IR_ASHR && (bits == 8 || bits == 64);
    if (lacks_arithmetic && ir_fits(&r->ranges, x, bits - 1, false))
        return ir_binary(r->b, IR_LSHR, x, amount);
    if (ir_match_const(amount, &number))
        return shift_by_number(r, op, x, (uint32_t)(number % bits));
    if (lacks_arithmetic)
        return arithmetic_from_logical(r, x, amount);
    return bits < 32 ? shift_unevenly(r, op, x, amount) : NULL;
}

/* A funnel shift left by whole bytes only moves bytes. */
static IrValue *funnel_bytes(IrRewriter *r, IrValue *high, IrValue *low, const uint64_t *amounts) {
    uint32_t size = vector_size(high->type), lane_size = high->type->bits / 8;
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, size);
    for (uint32_t i = 0; i < size; i++) {
        uint32_t amount = (uint32_t)amounts[i / lane_size], moved = amount / 8;
        if (amount % 8)
            return NULL;
        mask[i] = (int32_t)(i % lane_size >= moved ? i - moved : size + i + lane_size - moved);
    }
    IrValue *high_bytes = vector_view(r, high, 8);
    IrValue *bytes = ir_shuffle(r->b, high_bytes, vector_view(r, low, 8), mask, size);
    return vector_cast(r, bytes, high->type);
}

/* A shift by 1 to `bits` places. A variable shift of the processor gives 0 for the last. */
static IrValue *shift_out(IrRewriter *r, IrOp op, IrValue *x, IrValue *amount) {
    static const X86Op ops[2][2] = {{X86_VPSRLVD, X86_VPSRLVQ}, {X86_VPSLLVD, X86_VPSLLVQ}};
    uint32_t bits = x->type->bits;
    if (ir_range(&r->ranges, amount).umax < bits)
        return ir_binary(r->b, op, x, amount);
    if (bits >= 32)
        return vector_machine(r, ops[op == IR_SHL][bits == 64], x->type, x, amount, NULL);
    IrValue *by_one = ir_binary_const(r->b, op, x, 1);
    return ir_binary(r->b, op, by_one, ir_binary_const(r->b, IR_SUB, amount, 1));
}

IrValue *vector_lower_funnel(IrRewriter *r, IrValue *inst) {
    IrValue *high = inst->args[0], *low = inst->args[1];
    uint32_t bits = inst->type->bits;
    bool left = inst->op == IR_FSHL;
    IrValue *amount = ir_binary_const(r->b, IR_AND, inst->args[2], bits - 1);
    IrValue *rest = ir_const_binary(r->b, IR_SUB, bits, amount);
    const uint64_t *amounts = vector_numbers(r, left ? amount : rest);
    IrValue *moved = amounts ? funnel_bytes(r, high, low, amounts) : NULL;
    if (moved)
        return moved;
    high = left ? ir_binary(r->b, IR_SHL, high, amount) : shift_out(r, IR_SHL, high, rest);
    low = left ? shift_out(r, IR_LSHR, low, rest) : ir_binary(r->b, IR_LSHR, low, amount);
    return ir_binary(r->b, IR_OR, high, low);
}
