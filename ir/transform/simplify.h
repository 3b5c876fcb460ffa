/* Clean-ups. Each takes time linear in the function, and keeps names and places in the source. */
#ifndef IR_TRANSFORM_SIMPLIFY_H
#define IR_TRANSFORM_SIMPLIFY_H

#include "ir/ir.h"

/* Readies a function for the vectorizer: stack slots become values, constants are folded, equal
 * values and loads are shared, dead stores and code go, and straight runs of blocks become one.
 * Afterwards every block is reachable, and constants stand on the right of what commutes. */
void ir_simplify(IrFunction *fn);

/* For vectorized code: folds, shares values and shuffles, and moves inserts, shuffles and other
 * vector work that does not change out of loops. Leaves memory alone. Dead code should be gone
 * before, or a dead shuffle may fill the free lanes of a live one. Both apply the pending
 * replacements, and leave no dead code. */
void ir_tidy(IrFunction *fn);

/* The constant that an instruction with constant operands gives, or NULL. */
IrValue *ir_fold_constants(IrModule *module, const IrValue *inst);
/* The same for any instruction; or its left operand, if the right one changes nothing. */
IrValue *ir_fold(IrModule *module, const IrValue *inst);

#endif
