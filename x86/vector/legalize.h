/* What the files of the legalizer share. */
#ifndef X86_VECTOR_LEGALIZE_H
#define X86_VECTOR_LEGALIZE_H

#include "base/bits.h"
#include "ir/build.h"
#include "ir/range.h"
#include "ir/uses.h"
#include "x86/vector/vector.h"

typedef struct {
    IrModule *module;
    IrBuilder *builder; /* Builds before the instruction that is being lowered. */
    Arena *arena;       /* Lasts as long as the pass. */
    IrRanges ranges;
    IrUses uses;
    IrValues work;
    Table requests, quotients;
} Legalizer;

/* Builds what `inst` is to be replaced with; that is lowered in its turn. Returns `inst` if it is
 * legal, and NULL to leave it to its row in the table of direct instructions, or else to scalar
 * code. */
typedef IrValue *Lowering(Legalizer *l, IrValue *inst);

/* integer.c */
Lowering vector_lower_sum, vector_lower_and, vector_lower_multiply, vector_lower_multiply_high,
    vector_lower_min_max, vector_lower_abs, vector_lower_saturating, vector_lower_divide,
    vector_lower_remainder;
/* shift.c and bits.c */
Lowering vector_lower_shift, vector_lower_funnel, vector_lower_ctpop, vector_lower_ctlz,
    vector_lower_cttz, vector_lower_bswap, vector_lower_bitreverse, vector_lower_lookup;
/* float.c */
Lowering vector_lower_sign, vector_lower_float_sum, vector_lower_fma, vector_lower_float_shuffle,
    vector_lower_float_min_max, vector_lower_round;
/* convert.c */
Lowering vector_lower_extend, vector_lower_trunc, vector_lower_narrow, vector_merge_narrows,
    vector_lower_to_float, vector_lower_to_int, vector_lower_float_resize,
    vector_lower_pointer_cast, vector_lower_bitcast;
/* mask.c, choose.c, reduce.c, memory.c and odd.c */
Lowering vector_lower_mask_user, vector_lower_mask_word, vector_lower_select, vector_lower_reduce,
    vector_combine_pairs, vector_lower_gep, vector_lower_extract, vector_lower_insert,
    vector_lower_masked, vector_lower_odd_user, vector_scalarize;
/* split.c */
Lowering vector_split;

/* Types. */

#define VECTOR_ILLEGAL_MEMBER \
    "a struct or array member whose lanes are not 8, 16, 32 or 64 bits wide"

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
const IrType *vector_int_type(Legalizer *l, uint32_t bits, uint32_t lanes);

/* Building. Integer operations on constants are folded. */

IrValue *vector_op(Legalizer *l, IrOp op, IrValue *x, IrValue *y);
IrValue *vector_op_const(Legalizer *l, IrOp op, IrValue *x, uint64_t y);
/* `x` on the right of a constant. */
IrValue *vector_const_op(Legalizer *l, IrOp op, uint64_t y, IrValue *x);
IrValue *vector_is_negative(Legalizer *l, IrValue *x);
IrValue *vector_resize(Legalizer *l, IrValue *x, uint32_t bits, bool is_signed);
/* The same bytes as a vector of `type`, cut or padded. */
IrValue *vector_cast(Legalizer *l, IrValue *x, const IrType *type);
/* The same bytes as integer lanes of `bits`. */
IrValue *vector_view(Legalizer *l, IrValue *x, uint32_t bits);
/* `yes` in the lanes where `chosen` is not 0. */
IrValue *vector_blend(Legalizer *l, const uint64_t *chosen, IrValue *yes, IrValue *no);
/* The even lanes of `even` and the odd lanes of `odd`. */
IrValue *vector_alternate(Legalizer *l, IrValue *even, IrValue *odd);
/* Whether it is a shuffle that copies one lane to all. */
bool vector_is_splat(const IrValue *x);
/* Wider lanes whose upper bits may be anything. */
IrValue *vector_any_extend(Legalizer *l, IrValue *x, uint32_t bits);
IrValue *vector_lane(Legalizer *l, IrValue *x, uint32_t lane);
/* An instruction of the target. Operands that it lacks are NULL. */
IrValue *vector_machine(Legalizer *l, X86Op op, const IrType *type, IrValue *a, IrValue *b,
                        IrValue *c);
IrValue *vector_machine_imm(Legalizer *l, X86Op op, const IrType *type, IrValue *a, IrValue *b,
                            uint32_t immediate);

/* Constants, as an array with a number for each lane. */

/* NULL unless `x` is made of numbers. An undefined lane reads as one of the others. */
uint64_t *vector_numbers(Legalizer *l, const IrValue *x);
uint64_t *vector_new_numbers(Legalizer *l, const IrType *type);
IrValue *vector_constant(Legalizer *l, const IrType *type, const uint64_t *numbers);

/* Values without a register of their own: masks and vectors of odd lanes. */

/* The place of the one instruction that stands for a form of `value`; `form` tells them apart. */
IrValue **vector_request(Legalizer *l, const IrValue *value, uint32_t form);
/* Builds where `value` is defined, so that the result can serve all its users. The caller adds
 * what it builds to the work. */
IrBuilder vector_builder_at(Legalizer *l, IrValue *value);
/* A mask as lanes of `bits`, each all ones or all zeros. */
IrValue *vector_mask(Legalizer *l, IrValue *mask, uint32_t bits);
/* The same with only the sign bits right, which is often cheaper. */
IrValue *vector_mask_signs(Legalizer *l, IrValue *mask, uint32_t bits);
/* The value of which `x` is the complement, if that is cheaper to get; else NULL. */
IrValue *vector_complement(Legalizer *l, IrValue *x);
/* Whether all lanes of a mask are set, or else whether any is: an i1. */
IrValue *vector_test_mask(Legalizer *l, IrValue *mask, bool all);
/* A logical shift of bytes and an `and` with the constant `kept`, which comes free with it. */
IrValue *vector_shift_bytes(Legalizer *l, IrOp op, IrValue *x, uint32_t amount, IrValue *kept);
/* Lanes of 16 bits or more, cut to `bits` with signed saturation. Of 64, the upper half counts. */
IrValue *vector_narrow_signs(Legalizer *l, IrValue *x, uint32_t bits);

/* Permutes the lanes of wide values where that makes their casts cheaper. */
void vector_reorder_lanes(Legalizer *l);
/* Turns the vectors that cannot cross a call or reach memory as they are into types that can. */
bool vector_retype_boundaries(Legalizer *l, Diagnostics *diags);

#endif
