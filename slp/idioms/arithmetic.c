/* Rules for arithmetic that C does in wide integers only to make room for a carry or a sign. */
#include "slp/idioms/combiner.h"

/* The mean of two narrow values, from their shared bits and half of the others. */
static IrValue *mean_by_bits(IrRewriter *r, IrValue *a, IrValue *b, uint32_t bits, bool is_signed,
                             bool rounds_up) {
    IrValue *half =
        ir_binary_const(r->b, is_signed ? IR_ASHR : IR_LSHR, combine_at(r, IR_XOR, bits, a, b), 1);
    IrValue *shared = combine_at(r, rounds_up ? IR_OR : IR_AND, bits, a, b);
    return ir_binary(r->b, rounds_up ? IR_SUB : IR_ADD, shared, half);
}

/* Bytes have no shift, so their mean is rounded up first, and an odd sum's 1 is taken off. */
static IrValue *mean_of_bytes(IrRewriter *r, IrValue *a, IrValue *b) {
    IrValue *is_odd = ir_binary_const(r->b, IR_AND, combine_at(r, IR_XOR, 8, a, b), 1);
    return ir_binary(r->b, IR_SUB, combine_at(r, IR_AVERAGE, 8, a, b), is_odd);
}

/* Whether a right shift of a sum in this interval divides it, and nothing has wrapped. */
static bool divides(const IrValue *shift, IrInterval total) {
    return ir_interval_fits(total, shift->type->bits, shift->op == IR_ASHR);
}

/* (a + b + 1) >> 1 and (a + b) >> 1, in the operands' own lanes. */
IrValue *combine_average(IrRewriter *r, IrValue *inst) {
    Addends sum;
    if (!ir_is_const(inst->args[1], 1) || !combine_addends(r, inst->args[0], &sum) ||
        sum.count != 2 || sum.constant > 1)
        return NULL;

    IrValue *a = sum.terms[0], *b = sum.terms[1];
    for (uint32_t bits = 8; bits <= 32 && bits <= inst->type->bits; bits *= 2)
        for (int is_signed = 0; is_signed < 2; is_signed++) {
            IrInterval total = ir_interval_sum(ir_interval(&r->ranges, a, is_signed),
                                               ir_interval(&r->ranges, b, is_signed));
            total.most += (int64_t)sum.constant;
            if (!combine_is_narrow(r, a, bits, is_signed) ||
                !combine_is_narrow(r, b, bits, is_signed) || !divides(inst, total))
                continue;
            bool is_direct = sum.constant && !is_signed && bits < 32;
            /* Neighbours in one vector are better summed where they lie. */
            if (!is_direct &&
                (ir_interval_fits(total, bits, is_signed) || combine_source(a).stride == 2))
                return NULL;
            IrValue *mean = is_direct ? combine_at(r, IR_AVERAGE, bits, a, b)
                            : bits == 8 && !is_signed
                                ? mean_of_bytes(r, a, b)
                                : mean_by_bits(r, a, b, bits, is_signed, sum.constant);
            return ir_resize(r->b, mean, inst->type->bits, is_signed);
        }
    return NULL;
}

/* (x + 2^(k-1)) >> k, where only the rounding carries out of the lanes that x fits. */
IrValue *combine_rounded_shift(IrRewriter *r, IrValue *inst) {
    uint64_t shift = 0, half = 0;
    if (!combine_match(inst, inst->op, &shift) || !combine_match(inst->args[0], IR_ADD, &half) ||
        !shift || half != (uint64_t)1 << (shift - 1) || ir_user_count(r, inst->args[0]) > 1)
        return NULL;

    IrValue *x = inst->args[0]->args[0];
    IrInterval range = ir_interval(&r->ranges, x, true);
    IrInterval total = ir_interval_sum(range, (IrInterval){(int64_t)half, (int64_t)half});
    bool is_signed = range.least < 0;
    uint32_t bits = ir_interval_fits(range, 8, false) ? 8 : 16;
    if (shift >= bits || bits >= inst->type->bits || !divides(inst, total) ||
        !combine_is_narrow(r, x, bits, is_signed) || ir_interval_fits(total, bits, is_signed))
        return NULL;

    x = ir_resize(r->b, x, bits, false);
    x = is_signed
            ? ir_binary_const(r->b, IR_MUL_ROUND, x, (uint64_t)1 << (15 - shift))
            : ir_binary_const(r->b, IR_AVERAGE, ir_binary_const(r->b, IR_LSHR, x, shift - 1), 0);
    return ir_resize(r->b, x, inst->type->bits, is_signed);
}

/* |a - b| is max - min, which fits the operands' own width. */
IrValue *combine_distance(IrRewriter *r, IrValue *inst) {
    IrValue *difference = inst->args[0];
    if (difference->op != IR_SUB)
        return NULL;

    IrValue *a = difference->args[0], *b = difference->args[1];
    for (uint32_t bits = 8; bits < inst->type->bits; bits *= 2) {
        if (ir_fits(&r->ranges, difference, bits, true))
            return NULL;
        for (int is_signed = 0; is_signed < 2; is_signed++) {
            if (!combine_is_narrow(r, a, bits, is_signed) ||
                !combine_is_narrow(r, b, bits, is_signed))
                continue;
            IrValue *greater = combine_at(r, is_signed ? IR_SMAX : IR_UMAX, bits, a, b);
            IrValue *lesser = combine_at(r, is_signed ? IR_SMIN : IR_UMIN, bits, a, b);
            IrValue *distance = ir_binary(r->b, IR_SUB, greater, lesser);
            return ir_resize(r->b, distance, inst->type->bits, false);
        }
    }
    return NULL;
}

/* s < 0 ? -x : x is APPLY_SIGN, once s is kept from being 0. */
IrValue *combine_signed_by(IrRewriter *r, IrValue *inst) {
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
    return ir_binary(r->b, IR_APPLY_SIGN, x, ir_binary_const(r->b, IR_OR, sign, 1));
}

/* The byte `(i < 8 ? low : high) >> 8 * i % 64` of two constants is a LOOKUP. */
IrValue *combine_lookup(IrRewriter *r, IrValue *inst) {
    IrValue *entry = inst->args[0];
    if (inst->type->bits != 8 || entry->op != IR_LSHR || entry->type->bits != 64 ||
        !ir_is_vector(inst->type))
        return NULL;

    IrValue *table = entry->args[0], *place = entry->args[1];
    uint64_t number = 0, halves[2] = {0, 0};
    place = place->op == IR_ZEXT ? place->args[0] : place;
    bool wraps = combine_match(place, IR_AND, &number) && (number | 7) == 63;
    place = wraps ? place->args[0] : place;
    if (!combine_match(place, IR_SHL, &number) || number != 3 || place->type->bits < 8)
        return NULL;

    IrValue *index = place->args[0];
    const IrValue *test = table->op == IR_SELECT ? table->args[0] : NULL;
    if (test ? !wraps || test->op != IR_ICMP || test->predicate != ICMP_ULT ||
                   test->args[0] != index || !ir_is_const(test->args[1], 8) ||
                   !ir_match_const(table->args[1], &halves[0]) ||
                   !ir_match_const(table->args[2], &halves[1])
             : !ir_match_const(table, &halves[0]))
        return NULL;
    if (!ir_fits(&r->ranges, index, test ? 4 : 3, false))
        return NULL;

    uint64_t entries[16];
    for (uint32_t i = 0; i < COUNT(entries); i++)
        entries[i] = halves[i / 8] >> i % 8 * 8;

    IrValue *args[] = {ir_const_lanes(r, ir_int_vector(r->module, 8, 16), entries),
                       ir_resize(r->b, index, 8, false)};
    return ir_build(r->b, IR_LOOKUP, inst->type, args, 2);
}
