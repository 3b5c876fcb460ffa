/* What the files of the legalizer share. */
#ifndef X86_LEGALIZE_LEGALIZE_H
#define X86_LEGALIZE_LEGALIZE_H

#include "base/bits.h"
#include "ir/analysis/origin.h"
#include "ir/transform/rewrite.h"
#include "x86/legalize/vector.h"

/* The rules. One that does not apply leaves the instruction to the table of direct instructions, or
 * else to its expansion, or else to scalar code. */

/* integer.c and divide.c */
IrRule vector_lower_sum, vector_lower_and, vector_lower_multiply, vector_lower_multiply_high,
    vector_lower_divide, vector_lower_remainder;
/* shift.c and bits.c */
IrRule vector_lower_shift, vector_lower_funnel, vector_lower_ctpop, vector_lower_ctlz,
    vector_lower_cttz, vector_lower_bswap, vector_lower_bitreverse, vector_lower_lookup;
/* float.c, whose rules take scalars too */
IrRule vector_lower_sign, vector_lower_float_sum, vector_lower_fma, vector_lower_float_shuffle,
    vector_lower_float_min_max, vector_lower_round, vector_lower_canonicalize;
/* convert.c */
IrRule vector_lower_trunc, vector_lower_narrow, vector_merge_narrows, vector_shuffle_as_pack,
    vector_lower_to_float, vector_lower_to_int, vector_lower_float_resize,
    vector_lower_pointer_cast, vector_lower_bitcast;
/* mask.c, choose.c, reduce.c, gather.c, odd.c and split.c */
IrRule vector_lower_mask_user, vector_lower_mask_word, vector_select_extreme, vector_lower_select,
    vector_lower_reduce, vector_lower_gep, vector_lower_extract, vector_lower_insert,
    vector_lower_masked, vector_lower_odd_user, vector_scalarize, vector_split;

/* Types. */

static inline bool vector_is_mask(const IrType *type) {
    return ir_is_vector(type) && type->bits == 1;
}
static inline bool vector_has_legal_lanes(const IrType *type) {
    return type->bits >= 8 && type->bits <= 64 && is_power_of_two(type->bits);
}
static inline bool vector_is_odd(const IrType *type) {
    return ir_is_vector(type) && type->bits != 1 && !vector_has_legal_lanes(type);
}
static inline uint32_t vector_size(const IrType *type) {
    return type->lanes * type->bits / 8;
}
/* 0 to 3 for lanes of 8 to 64 bits. */
static inline uint32_t vector_width_index(const IrType *type) {
    return trailing_zeros(type->bits / 8);
}
static inline uint64_t vector_sign_bit(const IrType *type) {
    return (uint64_t)1 << (type->bits - 1);
}

/* Building. */

/* The same bytes as a vector of `type`, cut or padded. */
IrValue *vector_cast(IrRewriter *r, IrValue *x, const IrType *type);
/* The same bytes as integer lanes of `bits`. */
IrValue *vector_view(IrRewriter *r, IrValue *x, uint32_t bits);
/* `yes` in the lanes where `chosen` is not 0. */
IrValue *vector_blend(IrRewriter *r, const uint64_t *chosen, IrValue *yes, IrValue *no);
/* The even lanes of `even` and the odd lanes of `odd`. */
IrValue *vector_alternate(IrRewriter *r, IrValue *even, IrValue *odd);

/* Wider lanes whose upper bits may be anything. */
IrValue *vector_any_extend(IrRewriter *r, IrValue *x, uint32_t bits);
/* An instruction of the target. Operands that it lacks are NULL. */
IrValue *vector_machine(IrRewriter *r, X86Op op, const IrType *type, IrValue *a, IrValue *b,
                        IrValue *c);
IrValue *vector_machine_imm(IrRewriter *r, X86Op op, const IrType *type, IrValue *a, IrValue *b,
                            uint32_t immediate);

/* Constants, as an array with a number for each lane. */

/* NULL unless `x` is made of numbers. An undefined lane reads as one of the others. */
uint64_t *vector_numbers(IrRewriter *r, const IrValue *x);
uint64_t *vector_new_numbers(IrRewriter *r, const IrType *type);

/* Values without a register of their own: masks and vectors of odd lanes. */

/* The place of the one instruction that stands for a form of `value`; `form` tells them apart.
 * It is built where `value` is defined, so that it can serve all users. */
IrValue **vector_request(IrRewriter *r, const IrValue *value, uint32_t form);
/* A mask as lanes of `bits`, each all ones or all zeros. */
IrValue *vector_mask(IrRewriter *r, IrValue *mask, uint32_t bits);
/* The same with only the sign bits right, which is often cheaper. */
IrValue *vector_mask_signs(IrRewriter *r, IrValue *mask, uint32_t bits);
/* The value of which `x` is the complement, if that is cheaper to get; else NULL. */
IrValue *vector_complement(IrRewriter *r, IrValue *x);
/* Whether all lanes of a mask are set, or else whether any is: an i1. */
IrValue *vector_test_mask(IrRewriter *r, IrValue *mask, bool all);
/* The lanes side by side, in an integer of `total` bits. */
IrValue *vector_pack_lanes(IrRewriter *r, IrValue *vector, uint32_t total);
/* A logical shift of bytes and an `and` with the constant `kept`, which comes free with it. */
IrValue *vector_shift_bytes(IrRewriter *r, IrOp op, IrValue *x, uint32_t amount, IrValue *kept);
/* Lanes of 16 bits or more, cut to `bits` with signed saturation. Of 64, the upper half counts. */
IrValue *vector_narrow_signs(IrRewriter *r, IrValue *x, uint32_t bits);

/* Permutes the lanes of wide values where that makes their casts cheaper. */
void vector_reorder_lanes(IrRewriter *r);
/* Turns the vectors that cannot cross a call or reach memory as they are into types that can. */
bool vector_retype_boundaries(IrRewriter *r, Diagnostics *diags);

#endif
