/* What each lanewise opcode means on numbers of up to 64 bits. Constant folding and the interpreter
 * both ask here, so they cannot disagree. */
#ifndef IR_TRANSFORM_EVALUATE_H
#define IR_TRANSFORM_EVALUATE_H

#include "ir/ir.h"

/* An integer or an address, zero-extended, or a float's bits. */
typedef struct {
    uint64_t bits;
    bool poison;
} IrNumber;

/* What one lane of an instruction does. */
typedef struct {
    IrOp op;
    IrPredicate predicate;
    uint32_t flags;
    uint32_t arg_count;
    uint32_t bits, last_bits; /* The widths of the first and of the last operand. */
    uint32_t result_bits;
    uint64_t stride; /* GEP: the size of an element. */
} IrOperation;

typedef enum {
    FOLD_DONE,
    FOLD_UNDEFINED, /* Undefined behaviour: a division by zero or by poison, or its overflow. */
    FOLD_UNKNOWN    /* Wider than 64 bits, or an opcode that ir_can_evaluate denies. */
} IrFoldStatus;

IrOperation ir_operation_of(const IrValue *inst);
/* A step of a reduction, or any other operation whose two operands have its own width. */
IrOperation ir_binary_operation(IrOp op, uint32_t bits, uint32_t flags);
/* Computes one lane. Freezing poison gives 0. BITCAST and POWI count as lanewise. `inbounds` is not
 * checked, as that takes knowledge of objects. */
IrFoldStatus ir_evaluate(const IrOperation *operation, const IrNumber *args, IrNumber *result);
/* False if the opcode is an idiom, is not lanewise, or has been given no meaning. */
bool ir_can_evaluate(IrOp op);
/* Whether ADD, SUB, MUL or SHL wraps at this width. */
bool ir_wraps(IrOp op, bool is_signed, uint32_t bits, uint64_t a, uint64_t b);

#endif
