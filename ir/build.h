/* Makes instructions at a place in a block. */
#ifndef IR_BUILD_H
#define IR_BUILD_H

#include "ir/ir.h"

typedef struct {
    IrFunction *fn;
    IrBlock *block;
    IrValue *before; /* NULL for the end of the block. */
    /* Where new instructions come from. Those of `lane_count` lanes take the lane spans too. */
    Span span;
    const Span *lane_spans;
    uint32_t lane_count;
    /* Unary and binary operations, casts and shuffles then give what ir_fold finds, if anything,
     * and truncating an extension starts from its operand. */
    bool folds;
    IrValues *made; /* If set, lists what is built, in the function's arena. */
} IrBuilder;

static inline bool ir_is_extension(const IrValue *value) {
    return value->op == IR_ZEXT || value->op == IR_SEXT;
}

/* Builds before `inst`, and passes its place in the source on to what is built. */
IrBuilder ir_builder_before(IrFunction *fn, IrValue *inst);

/* Puts in an instruction that is in no block, and returns it. */
IrValue *ir_place(IrBuilder *b, IrValue *inst);
IrValue *ir_build(IrBuilder *b, IrOp op, const IrType *type, IrValue *const *args, uint32_t count);
/* These five give a result of the type of `x`. */
IrValue *ir_unary(IrBuilder *b, IrOp op, IrValue *x);
IrValue *ir_binary(IrBuilder *b, IrOp op, IrValue *x, IrValue *y);
IrValue *ir_flagged_binary(IrBuilder *b, IrOp op, IrValue *x, IrValue *y, uint32_t flags);
IrValue *ir_binary_const(IrBuilder *b, IrOp op, IrValue *x, uint64_t y);
IrValue *ir_const_binary(IrBuilder *b, IrOp op, uint64_t y, IrValue *x);
IrValue *ir_is_negative(IrBuilder *b, IrValue *x);
IrValue *ir_compare(IrBuilder *b, IrPredicate predicate, IrValue *x, IrValue *y);
IrValue *ir_compare_const(IrBuilder *b, IrPredicate predicate, IrValue *x, uint64_t y);
IrValue *ir_select(IrBuilder *b, IrValue *condition, IrValue *yes, IrValue *no);
/* Returns `x` itself if it has that type. */
IrValue *ir_cast(IrBuilder *b, IrOp op, IrValue *x, const IrType *type);
/* Truncates or extends integer lanes, or returns `x`. */
IrValue *ir_resize(IrBuilder *b, IrValue *x, uint32_t bits, bool is_signed);
/* All the bits of a vector as one integer: for a mask, a bit for each lane. */
IrValue *ir_as_integer(IrBuilder *b, IrValue *vector);
/* Combines all lanes by `step`, such as IR_ADD. */
IrValue *ir_reduce(IrBuilder *b, IrOp step, IrValue *vector);
/* DOT_WORDS, DOT_BYTES or SUM_DIFFS, whose lanes are fewer and wider than those of the operands. */
IrValue *ir_dot(IrBuilder *b, IrOp op, IrValue *x, IrValue *y);
IrValue *ir_extract_member(IrBuilder *b, IrValue *aggregate, uint32_t index);
IrValue *ir_insert_member(IrBuilder *b, IrValue *aggregate, IrValue *member, uint32_t index);
/* The lane of a constant takes no instruction. */
IrValue *ir_extract(IrBuilder *b, IrValue *vector, uint32_t lane);
IrValue *ir_insert_lane(IrBuilder *b, IrValue *vector, IrValue *scalar, uint32_t lane);
/* Copies the mask. `y` may be NULL for poison. Returns `x` for an identity of it. */
IrValue *ir_shuffle(IrBuilder *b, IrValue *x, IrValue *y, const int32_t *mask, uint32_t lanes);
/* Lanes `first`, `first + step` and so on; those past the end of `x` are poison. */
IrValue *ir_slice(IrBuilder *b, IrValue *x, uint32_t first, uint32_t step, uint32_t lanes);
/* The lanes of `x`, then those of `y`. The two may differ in length. */
IrValue *ir_concat(IrBuilder *b, IrValue *x, IrValue *y);
IrValue *ir_splat(IrBuilder *b, IrValue *scalar, uint32_t lanes);
IrValue *ir_gep(IrBuilder *b, IrValue *pointer, IrValue *index, const IrType *element);
/* The pointer so many bytes further on, or `pointer` itself for 0. */
IrValue *ir_offset(IrBuilder *b, IrValue *pointer, int64_t bytes);
IrValue *ir_load(IrBuilder *b, const IrType *type, IrValue *pointer, uint32_t align);
IrValue *ir_store(IrBuilder *b, IrValue *value, IrValue *pointer, uint32_t align);
/* A stack slot for one value. It goes first in the function, wherever the builder stands. */
IrValue *ir_slot(IrBuilder *b, const IrType *type);
/* Goes first in the block. Its operands start as NULL. */
IrValue *ir_phi(IrBuilder *b, const IrType *type);
void ir_jump(IrBuilder *b, IrBlock *target);
void ir_branch(IrBuilder *b, IrValue *condition, IrBlock *yes, IrBlock *no);

#endif
