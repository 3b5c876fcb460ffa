/* Keeps in vectors what a vectorized loop carries from step to step. */
#ifndef SLP_LOOPS_ACCUMULATE_H
#define SLP_LOOPS_ACCUMULATE_H

#include "ir/ir.h"

/* Whether a vector operation takes several cycles. A minimum of 64 bits compares and blends. */
static inline bool slp_is_slow_sum(IrOp op, const IrType *type) {
    return ir_is_float(type) || op == IR_MUL ||
           (ir_op_is(op, OP_MINIMUM | OP_MAXIMUM) && type->bits == 64);
}

/* Neither of these leaves dead code. */
void slp_accumulate_in_vectors(IrFunction *fn, uint32_t vector_bits);
void slp_carry_splats(IrFunction *fn, uint32_t vector_bits);

#endif
