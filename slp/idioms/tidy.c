/* Small rules that clear away what the other steps leave, and bring code into the shapes that the
 * idioms look for. None of them makes more instructions than it removes. */
#include "slp/idioms/combiner.h"

/* A right shift needs no mask of the bits that it drops, and undoes a left one that lost none. */
IrValue *combine_shift_pair(IrRewriter *r, IrValue *inst) {
    IrValue *inner = inst->args[0];
    uint32_t bits = inst->type->bits;
    uint64_t right = 0, left = 0, mask = 0;
    if (!combine_match(inst, inst->op, &right))
        return NULL;
    if (combine_match(inner, IR_AND, &mask) && (mask | low_bits((uint32_t)right)) == low_bits(bits))
        return ir_binary(r->b, inst->op, inner->args[0], inst->args[1]);
    if (!combine_match(inner, IR_SHL, &left) ||
        !ir_fits(&r->ranges, inner->args[0], bits - (uint32_t)left, inst->op == IR_ASHR))
        return NULL;
    return left >= right ? ir_binary_const(r->b, IR_SHL, inner->args[0], left - right)
                         : ir_binary_const(r->b, inst->op, inner->args[0], right - left);
}

/* LLVM writes a product that is cut to a narrow signed type as `x * (c << k) >> k`. */
IrValue *combine_cut_product(IrRewriter *r, IrValue *inst) {
    IrValue *product = inst->args[0];
    uint64_t shift = 0, factor = 0;
    if (!combine_match(inst, IR_ASHR, &shift) || !combine_match(product, IR_MUL, &factor) ||
        inst->type->bits != 32 || shift != 16 || trailing_zeros(factor) < shift)
        return NULL;
    IrValue *narrow = ir_resize(r->b, product->args[0], 16, false);
    return ir_resize(r->b, ir_binary_const(r->b, IR_MUL, narrow, factor >> shift), 32, true);
}

/* (x + a) + b, (x * a) * b and (x << a) * b, for constants, each take one operation. */
IrValue *combine_constant_pair(IrRewriter *r, IrValue *inst) {
    IrValue *inner = inst->args[0];
    if ((inner->op != inst->op && !(inner->op == IR_SHL && inst->op == IR_MUL)) ||
        !ir_is_vector(inst->type) || ir_user_count(r, inner) > 1 ||
        !ir_is_constant(inner->args[1]) || !ir_is_constant(inst->args[1]))
        return NULL;
    IrValue *both = ir_binary(r->b, inner->op, inst->args[1], inner->args[1]);
    return ir_binary(r->b, inst->op, inner->args[0], both);
}
