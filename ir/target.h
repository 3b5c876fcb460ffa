/* What the vectorizer may ask of a back end. x86/ answers, and pipeline/ introduces the two.
 *
 * A cost is in quarters of a simple instruction: a scalar add costs COST_UNIT. */
#ifndef IR_TARGET_H
#define IR_TARGET_H

#include "ir/ir.h"

enum { COST_UNIT = 4 };

typedef struct IrTarget {
    uint32_t vector_bits;
    void *state; /* The back end's own memos. */
    /* One instruction, scalar or vector, of any length. It need not be in a
     * block; of its operands only the types count, and the values of those that are constants. */
    int (*inst_cost)(const struct IrTarget *target, const IrValue *inst);
    /* A vector of `lanes` lanes of `lane_bits` each, gathered from a row of registers laid end to
     * end: entry `i` of the mask is a lane of that row, or MASK_UNDEF. Lanes have 8 to 64 bits. If
     * the row is `in_memory`, the cost includes the loads. */
    int (*shuffle_cost)(const struct IrTarget *target, uint32_t lane_bits, const int32_t *mask,
                        uint32_t lanes, bool in_memory);
    /* Runs the back end on `fn`, which it may change, and returns the time that one call is
     * expected to take, as a cost: with spills, busy ports and the latency of loops, blocks
     * weighted by how often they run. Branches on data miss at times, unless `is_predicted`. */
    int64_t (*price)(const struct IrTarget *target, IrFunction *fn, bool is_predicted);
} IrTarget;

#endif
