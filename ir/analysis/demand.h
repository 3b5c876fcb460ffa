/* How many of the lowest bits of each integer value can reach a result. */
#ifndef IR_ANALYSIS_DEMAND_H
#define IR_ANALYSIS_DEMAND_H

#include "ir/analysis/range.h"

/* By value id, for all lanes together. It lives in the arena of `ranges`. */
uint32_t *ir_demanded_bits(const IrFunction *fn, IrRanges *ranges);

/* Whether an operand is a number that is worked on, rather than a condition or a lane's index. */
static inline bool ir_is_data(const IrValue *inst, uint32_t index) {
    return !(inst->op == IR_SELECT && index == 0) && !(inst->op == IR_EXTRACT && index == 1) &&
           !(inst->op == IR_INSERT && index == 2);
}

#endif
