/* Rules for arithmetic that C does in wide integers only to make room for a carry or a sign. */
#include "slp/combine/combiner.h"

/* (a + b + 1) >> 1 is an AVERAGE. Without the 1, it is one less where the sum is odd. */
IrValue *combine_average(Combiner *c, IrValue *inst) {
    Addends sum;
    if (!ir_is_const(inst->args[1], 1) || !combine_addends(c, inst->args[0], &sum) ||
        sum.count != 2 || sum.constant > 1)
        return NULL;
    IrValue *a = sum.terms[0], *b = sum.terms[1];
    Interval total = interval_sum(combine_interval(c, a, false), combine_interval(c, b, false));
    total.most++;
    if (!interval_fits(total, inst->type->bits - (inst->op == IR_ASHR), false))
        return NULL;
    for (uint32_t bits = 8; bits <= 16 && bits <= inst->type->bits; bits *= 2) {
        if (!combine_is_narrow(c, a, bits, false) || !combine_is_narrow(c, b, bits, false))
            continue;
        if (!sum.constant && interval_fits(total, bits, false))
            return NULL;
        IrValue *mean = combine_at(c, IR_AVERAGE, bits, a, b);
        if (!sum.constant) {
            IrValue *odd = combine_binary_const(c, IR_AND, combine_at(c, IR_XOR, bits, a, b), 1);
            mean = combine_binary(c, IR_SUB, mean, odd);
        }
        return combine_resize(c, mean, inst->type->bits, false);
    }
    return NULL;
}

/* |a - b| is max - min, which fits the operands' own width. */
IrValue *combine_distance(Combiner *c, IrValue *inst) {
    IrValue *difference = inst->args[0];
    if (difference->op != IR_SUB)
        return NULL;
    IrValue *a = difference->args[0], *b = difference->args[1];
    for (uint32_t bits = 8; bits < inst->type->bits; bits *= 2) {
        if (combine_fits(c, difference, bits, true))
            return NULL;
        for (int is_signed = 0; is_signed < 2; is_signed++) {
            if (!combine_is_narrow(c, a, bits, is_signed) ||
                !combine_is_narrow(c, b, bits, is_signed))
                continue;
            IrValue *greater = combine_at(c, is_signed ? IR_SMAX : IR_UMAX, bits, a, b);
            IrValue *lesser = combine_at(c, is_signed ? IR_SMIN : IR_UMIN, bits, a, b);
            IrValue *distance = combine_binary(c, IR_SUB, greater, lesser);
            return combine_resize(c, distance, inst->type->bits, false);
        }
    }
    return NULL;
}

/* Whether `value` is 0 in each lane where `x` is. */
static bool vanishes_with(const IrValue *value, const IrValue *x, uint32_t depth) {
    if (value == x || !depth)
        return value == x;
    // clang-format off
    switch (value->op) {
    case IR_MUL: case IR_AND: case IR_UMIN: case IR_UMUL_HIGH: case IR_SMUL_HIGH: case IR_MUL_ROUND:
        return vanishes_with(value->args[0], x, depth - 1) ||
               vanishes_with(value->args[1], x, depth - 1);
    case IR_ABS: case IR_ZEXT: case IR_SEXT: case IR_TRUNC: case IR_SHL: case IR_LSHR: case IR_ASHR:
    case IR_UDIV: return vanishes_with(value->args[0], x, depth - 1);
    default: return false;
    }
    // clang-format on
}

/* s < 0 ? -x : x is APPLY_SIGN, once s is kept from being 0. */
IrValue *combine_signed_by(Combiner *c, IrValue *inst) {
    IrValue *test = inst->args[0];
    if (test->op != IR_ICMP || test->args[0]->type != inst->type || inst->type->bits > 32 ||
        inst->type->bits < 8)
        return NULL;
    bool if_negative = test->predicate == ICMP_SLT && ir_is_const(test->args[1], 0);
    if (!if_negative && !(test->predicate == ICMP_SGT && ir_is_const(test->args[1], UINT64_MAX)))
        return NULL;
    IrValue *sign = test->args[0], *negated = inst->args[2 - if_negative];
    IrValue *x = inst->args[1 + if_negative];
    if (negated->op != IR_SUB || !ir_is_const(negated->args[0], 0) || negated->args[1] != x)
        return NULL;
    if (x == sign)
        return ir_unary(&c->b, IR_ABS, x);
    if (!vanishes_with(x, sign, 6))
        sign = combine_binary_const(c, IR_OR, sign, 1);
    return combine_binary(c, IR_APPLY_SIGN, x, sign);
}
