/* The tables behind ir/ops.h. */
#include "ir/ops.h"

#include "base/arena.h"

#define AS_INFO(op, spelling, signature, ...) \
    [IR_##op] = {spelling, signature, .properties = __VA_ARGS__},
const IrOpInfo ir_op_info[IR_OP_COUNT] = {IR_OPS(AS_INFO)};

const char *const ir_predicate_spelling[IR_PREDICATE_END] = {
    [FCMP_FALSE] = "false", [FCMP_OEQ] = "oeq", [FCMP_OGT] = "ogt", [FCMP_OGE] = "oge",
    [FCMP_OLT] = "olt",     [FCMP_OLE] = "ole", [FCMP_ONE] = "one", [FCMP_ORD] = "ord",
    [FCMP_UNO] = "uno",     [FCMP_UEQ] = "ueq", [FCMP_UGT] = "ugt", [FCMP_UGE] = "uge",
    [FCMP_ULT] = "ult",     [FCMP_ULE] = "ule", [FCMP_UNE] = "une", [FCMP_TRUE] = "true",
    [ICMP_EQ] = "eq",       [ICMP_NE] = "ne",   [ICMP_UGT] = "ugt", [ICMP_UGE] = "uge",
    [ICMP_ULT] = "ult",     [ICMP_ULE] = "ule", [ICMP_SGT] = "sgt", [ICMP_SGE] = "sge",
    [ICMP_SLT] = "slt",     [ICMP_SLE] = "sle",
};

IrOp ir_reduction_of(IrOp step) {
    for (int op = 0; op < IR_OP_COUNT; op++)
        if (ir_op_is(op, OP_REDUCES) && ir_op_step(op) == step)
            return op;
    return IR_OP_COUNT;
}
