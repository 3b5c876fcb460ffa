/* Counts and reverses bits, mostly by looking up each nibble with vpshufb.
 * Mula, Kurz and Lemire, "Faster Population Counts Using AVX2 Instructions", 2018. */
#include "x86/legalize/legalize.h"

enum { TABLE_SIZE = 16 };

/* An index with its top bit set gives 0. Bits 4 to 6 do not count. */
IrValue *vector_lower_lookup(IrRewriter *r, IrValue *inst) {
    IrValue *index = inst->args[1];
    uint32_t lanes = (uint32_t)round_up(index->type->lanes, TABLE_SIZE);
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        mask[i] = (int32_t)(i % TABLE_SIZE);
    IrValue *tables = ir_shuffle(r->b, inst->args[0], NULL, mask, lanes);
    index = ir_slice(r->b, index, 0, 1, lanes);
    IrValue *found = vector_machine(r, X86_VPSHUFB, index->type, tables, index, NULL);
    return ir_slice(r->b, found, 0, 1, inst->type->lanes);
}

/* Looks up the low and the high nibble of each byte, each in its table, and combines the two. */
static IrValue *by_nibbles(IrRewriter *r, IrValue *bytes, const uint64_t *low_table,
                           const uint64_t *high_table, IrOp combine) {
    const IrType *table_type = ir_int_vector(r->module, 8, TABLE_SIZE);
    IrValue *low[] = {ir_const_lanes(r, table_type, low_table),
                      ir_binary_const(r->b, IR_AND, bytes, 15)};
    IrValue *high[] = {ir_const_lanes(r, table_type, high_table),
                       ir_binary_const(r->b, IR_LSHR, bytes, 4)};
    IrValue *first = ir_build(r->b, IR_LOOKUP, bytes->type, low, 2);
    return ir_binary(r->b, combine, first, ir_build(r->b, IR_LOOKUP, bytes->type, high, 2));
}

IrValue *vector_lower_ctpop(IrRewriter *r, IrValue *inst) {
    static const uint64_t ones[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    IrValue *counts = by_nibbles(r, vector_view(r, inst->args[0], 8), ones, ones, IR_ADD);
    if (inst->type->bits == 64)
        return ir_dot(r->b, IR_SUM_DIFFS, counts, ir_const(r->module, counts->type, 0));
    while (counts->type != inst->type)
        counts = ir_dot(r->b, counts->type->bits == 8 ? IR_DOT_BYTES : IR_DOT_WORDS, counts,
                        ir_const(r->module, counts->type, 1));
    return counts;
}

/* Reads the place of the top bit off the exponent of a float. Clearing the bit 8 places below it
 * keeps the conversion from rounding up; a negative number saturates to 0. */
static IrValue *leading_zeros_by_exponent(IrRewriter *r, IrValue *x) {
    enum { FRACTION_BITS = 23, EXPONENT_OF_TOP_BIT = 127 + 31 };
    const IrType *type = x->type;
    x = vector_machine(r, X86_VPANDN, type, ir_binary_const(r->b, IR_LSHR, x, 8), x, NULL);
    x = ir_binary_const(r->b, IR_LSHR, vector_machine(r, X86_VCVTDQ2PS, type, x, NULL, NULL),
                        FRACTION_BITS);
    x = vector_machine(r, X86_VPSUBUSW, type, ir_const(r->module, type, EXPONENT_OF_TOP_BIT), x,
                       NULL);
    return ir_binary_const(r->b, IR_UMIN, x, 32);
}

IrValue *vector_lower_ctlz(IrRewriter *r, IrValue *inst) {
    static const uint64_t in_low[] = {8, 7, 6, 6, 5, 5, 5, 5, 4, 4, 4, 4, 4, 4, 4, 4};
    static const uint64_t in_high[TABLE_SIZE] = {8, 3, 2, 2, 1, 1, 1, 1};
    IrValue *x = inst->args[0];
    uint32_t half = x->type->bits / 2;
    if (x->type->bits == 8)
        return by_nibbles(r, x, in_low, in_high, IR_UMIN);
    if (x->type->bits == 32)
        return leading_zeros_by_exponent(r, x);

    IrValue *counts = vector_cast(r, ir_unary(r->b, IR_CTLZ, vector_view(r, x, half)), x->type);
    IrValue *upper = ir_binary_const(r->b, IR_LSHR, counts, half);
    IrValue *lower = ir_binary_const(r->b, IR_AND, counts, low_bits(half));
    IrValue *is_empty = ir_compare(r->b, ICMP_EQ, upper, ir_const(r->module, x->type, half));
    return ir_binary(r->b, IR_ADD, upper,
                     ir_binary(r->b, IR_AND, lower, vector_mask(r, is_empty, x->type->bits)));
}

IrValue *vector_lower_cttz(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0], *less = ir_binary_const(r->b, IR_ADD, x, UINT64_MAX);
    return ir_unary(r->b, IR_CTPOP, vector_machine(r, X86_VPANDN, x->type, x, less, NULL));
}

static IrValue *swapped_bytes(IrRewriter *r, IrValue *x) {
    uint32_t size = vector_size(x->type);
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, size);
    for (uint32_t i = 0; i < size; i++)
        mask[i] = (int32_t)(i ^ (x->type->bits / 8 - 1));
    return ir_shuffle(r->b, vector_view(r, x, 8), NULL, mask, size);
}

IrValue *vector_lower_bswap(IrRewriter *r, IrValue *inst) {
    return vector_cast(r, swapped_bytes(r, inst->args[0]), inst->type);
}

IrValue *vector_lower_bitreverse(IrRewriter *r, IrValue *inst) {
    static const uint64_t to_low[] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
    uint64_t to_high[TABLE_SIZE];
    for (uint32_t i = 0; i < TABLE_SIZE; i++)
        to_high[i] = to_low[i] << 4;
    IrValue *bytes = by_nibbles(r, swapped_bytes(r, inst->args[0]), to_high, to_low, IR_OR);
    return vector_cast(r, bytes, inst->type);
}
