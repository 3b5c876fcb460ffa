/* Writes sums with an overflow check as plain sums and comparisons. Scalar code reads the check
 * from a flag for free, but lanes have no flags. */
#include "ir/transform/expand.h"
#include "slp/prepare/prepare.h"

enum { LEAST_CHECKS = 4 };

static bool is_checked_sum(const IrValue *inst) {
    return ir_op_is(inst->op, OP_OVERFLOWS) && ir_op_step(inst->op) != IR_MUL &&
           !ir_is_vector(inst->args[0]->type);
}

/* Each half is expanded by itself; the clean-ups then share the sum. */
void slp_expand_overflow_checks(IrFunction *fn, SlpChanges *changes) {
    IR_EACH_BLOCK (block, fn) {
        SlpChange change = {.kind = CHANGE_OVERFLOW_CHECKS};
        IR_EACH_INST (inst, block)
            if (is_checked_sum(inst)) {
                change.span = inst->span;
                change.count++;
            }
        if (change.count < LEAST_CHECKS || block->fallback)
            continue;

        slp_report(changes, change);
        IR_EACH_INST (inst, block)
            if (inst->op == IR_EXTRACT_VALUE && is_checked_sum(inst->args[0])) {
                IrBuilder b = ir_builder_before(fn, inst);
                IrValue *halves[2];
                b.span = inst->args[0]->span;
                halves[0] = ir_expand_overflow(&b, inst->args[0], &halves[1]);
                ir_replace(inst, halves[inst->index]);
            }
    }
}
