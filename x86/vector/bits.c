/* Counts and reverses bits, mostly by looking up each nibble with vpshufb.
 * Mula, Kurz and Lemire, "Faster Population Counts Using AVX2 Instructions", 2018. */
#include "x86/vector/legalize.h"

enum { TABLE_SIZE = 16 };

/* An index with its top bit set gives 0. Bits 4 to 6 do not count. */
IrValue *vector_lower_lookup(Legalizer *l, IrValue *inst) {
    IrValue *index = inst->args[1];
    uint32_t lanes = (uint32_t)round_up(index->type->lanes, TABLE_SIZE);
    int32_t *mask = NEW_ARRAY(l->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        mask[i] = (int32_t)(i % TABLE_SIZE);
    IrValue *tables = ir_shuffle(l->builder, inst->args[0], NULL, mask, lanes);
    index = ir_slice(l->builder, index, 0, 1, lanes);
    IrValue *found = vector_machine(l, X86_VPSHUFB, index->type, tables, index, NULL);
    return ir_slice(l->builder, found, 0, 1, inst->type->lanes);
}

/* Looks up the low and the high nibble of each byte, each in its table, and combines the two. */
static IrValue *by_nibbles(Legalizer *l, IrValue *bytes, const uint64_t *low_table,
                           const uint64_t *high_table, IrOp combine) {
    const IrType *table_type = vector_int_type(l, 8, TABLE_SIZE);
    IrValue *low[] = {vector_constant(l, table_type, low_table),
                      vector_op_const(l, IR_AND, bytes, 15)};
    IrValue *high[] = {vector_constant(l, table_type, high_table),
                       vector_op_const(l, IR_LSHR, bytes, 4)};
    IrValue *first = ir_build(l->builder, IR_LOOKUP, bytes->type, low, 2);
    return vector_op(l, combine, first, ir_build(l->builder, IR_LOOKUP, bytes->type, high, 2));
}

IrValue *vector_lower_ctpop(Legalizer *l, IrValue *inst) {
    static const uint64_t ones[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    IrValue *counts = by_nibbles(l, vector_view(l, inst->args[0], 8), ones, ones, IR_ADD);
    if (inst->type->bits == 64)
        return vector_machine(l, X86_VPSADBW, inst->type, counts,
                              ir_const(l->module, counts->type, 0), NULL);
    while (counts->type != inst->type) {
        const IrType *half = counts->type;
        counts = vector_machine(l, half->bits == 8 ? X86_VPMADDUBSW : X86_VPMADDWD,
                                vector_int_type(l, 2 * half->bits, half->lanes / 2), counts,
                                ir_const(l->module, half, 1), NULL);
    }
    return counts;
}

/* Reads the place of the top bit off the exponent of a float. Clearing the bit 8 places below it
 * keeps the conversion from rounding up; a negative number saturates to 0. */
static IrValue *leading_zeros_by_exponent(Legalizer *l, IrValue *x) {
    enum { FRACTION_BITS = 23, EXPONENT_OF_TOP_BIT = 127 + 31 };
    const IrType *type = x->type;
    x = vector_machine(l, X86_VPANDN, type, vector_op_const(l, IR_LSHR, x, 8), x, NULL);
    x = vector_op_const(l, IR_LSHR, vector_machine(l, X86_VCVTDQ2PS, type, x, NULL, NULL),
                        FRACTION_BITS);
    x = vector_machine(l, X86_VPSUBUSW, type, ir_const(l->module, type, EXPONENT_OF_TOP_BIT), x,
                       NULL);
    return vector_op_const(l, IR_UMIN, x, 32);
}

IrValue *vector_lower_ctlz(Legalizer *l, IrValue *inst) {
    static const uint64_t in_low[] = {8, 7, 6, 6, 5, 5, 5, 5, 4, 4, 4, 4, 4, 4, 4, 4};
    static const uint64_t in_high[TABLE_SIZE] = {8, 3, 2, 2, 1, 1, 1, 1};
    IrValue *x = inst->args[0];
    uint32_t half = x->type->bits / 2;
    if (x->type->bits == 8)
        return by_nibbles(l, x, in_low, in_high, IR_UMIN);
    if (x->type->bits == 32)
        return leading_zeros_by_exponent(l, x);
    IrValue *counts =
        vector_cast(l, ir_unary(l->builder, IR_CTLZ, vector_view(l, x, half)), x->type);
    IrValue *upper = vector_op_const(l, IR_LSHR, counts, half);
    IrValue *lower = vector_op_const(l, IR_AND, counts, low_bits(half));
    IrValue *is_empty = ir_compare(l->builder, ICMP_EQ, upper, ir_const(l->module, x->type, half));
    return vector_op(l, IR_ADD, upper,
                     vector_op(l, IR_AND, lower, vector_mask(l, is_empty, x->type->bits)));
}

IrValue *vector_lower_cttz(Legalizer *l, IrValue *inst) {
    IrValue *x = inst->args[0], *less = vector_op_const(l, IR_ADD, x, UINT64_MAX);
    return ir_unary(l->builder, IR_CTPOP, vector_machine(l, X86_VPANDN, x->type, x, less, NULL));
}

static IrValue *swapped_bytes(Legalizer *l, IrValue *x) {
    uint32_t size = vector_size(x->type);
    int32_t *mask = NEW_ARRAY(l->arena, int32_t, size);
    for (uint32_t i = 0; i < size; i++)
        mask[i] = (int32_t)(i ^ (x->type->bits / 8 - 1));
    return ir_shuffle(l->builder, vector_view(l, x, 8), NULL, mask, size);
}

IrValue *vector_lower_bswap(Legalizer *l, IrValue *inst) {
    return vector_cast(l, swapped_bytes(l, inst->args[0]), inst->type);
}

IrValue *vector_lower_bitreverse(Legalizer *l, IrValue *inst) {
    static const uint64_t to_low[] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
    uint64_t to_high[TABLE_SIZE];
    for (uint32_t i = 0; i < TABLE_SIZE; i++)
        to_high[i] = to_low[i] << 4;
    IrValue *bytes = by_nibbles(l, swapped_bytes(l, inst->args[0]), to_high, to_low, IR_OR);
    return vector_cast(l, bytes, inst->type);
}
