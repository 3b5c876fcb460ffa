/* Small rules that clear away what the other steps leave, and bring code into the shapes that the
 * idioms look for. None of them makes more instructions than it removes. */
#include "slp/combine/combiner.h"

static bool leaves_unchanged(const IrValue *inst) {
    // clang-format off
    switch (inst->op) {
    case IR_ADD: case IR_SUB: case IR_OR: case IR_XOR: case IR_SHL: case IR_LSHR: case IR_ASHR:
        return ir_is_const(inst->args[1], 0);
    case IR_MUL: return ir_is_const(inst->args[1], 1);
    default: return false;
    }
    // clang-format on
}

/* Folds constants, moves a constant to the right, and drops an operation that does nothing. */
IrValue *combine_constants(Combiner *c, IrValue *inst) {
    if (!ir_is_vector(inst->type))
        return NULL;
    if (ir_op_is(inst->op, OP_COMMUTES) && ir_is_constant(inst->args[0]))
        SWAP(inst->args[0], inst->args[1]);
    return leaves_unchanged(inst) ? inst->args[0] : combine_fold(c, inst);
}

/* Two casts in a row are one, or none. */
IrValue *combine_casts(Combiner *c, IrValue *inst) {
    IrValue *inner = inst->args[0];
    if (inner->op != IR_TRUNC && !combine_is_extension(inner))
        return NULL;
    bool is_signed = (inner->op == IR_TRUNC ? inst->op : inner->op) == IR_SEXT;
    if (inner->op == IR_SEXT && inst->op == IR_ZEXT)
        return NULL;
    if (inner->op == IR_TRUNC && inst->op != IR_TRUNC &&
        !combine_fits(c, inner->args[0], inner->type->bits, is_signed))
        return NULL;
    return combine_resize(c, inner->args[0], inst->type->bits, is_signed);
}

IrValue *combine_needless_mask(Combiner *c, IrValue *inst) {
    uint64_t kept =
        ir_range(&c->ranges, inst->args[0]).zeros | ir_range(&c->ranges, inst->args[1]).ones;
    return kept == low_bits(inst->type->bits) ? inst->args[0] : NULL;
}

/* A right shift needs no mask of the bits that it drops, and undoes a left one that lost none. */
IrValue *combine_shift_pair(Combiner *c, IrValue *inst) {
    IrValue *inner = inst->args[0];
    uint32_t bits = inst->type->bits;
    uint64_t right = 0, left = 0, mask = 0;
    if (!combine_match(inst, inst->op, &right))
        return NULL;
    if (combine_match(inner, IR_AND, &mask) && (mask | low_bits((uint32_t)right)) == low_bits(bits))
        return combine_binary(c, inst->op, inner->args[0], inst->args[1]);
    if (!combine_match(inner, IR_SHL, &left) ||
        !combine_fits(c, inner->args[0], bits - (uint32_t)left, inst->op == IR_ASHR))
        return NULL;
    return left >= right ? combine_binary_const(c, IR_SHL, inner->args[0], left - right)
                         : combine_binary_const(c, inst->op, inner->args[0], right - left);
}

/* Where a truncation drops the bits that a shift brings in, they may as well be signs. A signed
 * number then still fits, and packs with no mask. */
IrValue *combine_signed_shift(Combiner *c, IrValue *inst) {
    IrValue *shifted = inst->args[0];
    uint64_t shift = 0;
    if (!ir_is_vector(inst->type) || !combine_match(shifted, IR_LSHR, &shift) ||
        *combine_uses(c, shifted) > 1)
        return NULL;
    uint32_t needed = inst->type->bits + (uint32_t)shift;
    if (needed >= shifted->type->bits || combine_fits(c, shifted, inst->type->bits, false) ||
        !combine_fits(c, shifted->args[0], needed, true) || (shifted->type->bits > 32 && shift > 1))
        return NULL;
    shifted = combine_binary(c, IR_ASHR, shifted->args[0], shifted->args[1]);
    return combine_resize(c, shifted, inst->type->bits, false);
}

/* (x + a) + b, (x * a) * b and (x << a) * b, for constants, each take one operation. */
IrValue *combine_constant_pair(Combiner *c, IrValue *inst) {
    IrValue *inner = inst->args[0];
    if ((inner->op != inst->op && !(inner->op == IR_SHL && inst->op == IR_MUL)) ||
        !ir_is_vector(inst->type) || *combine_uses(c, inner) > 1 ||
        !ir_is_constant(inner->args[1]) || !ir_is_constant(inst->args[1]))
        return NULL;
    IrValue *both = combine_binary(c, inner->op, inst->args[1], inner->args[1]);
    return combine_binary(c, inst->op, inner->args[0], both);
}
