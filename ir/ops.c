/* The tables behind ir/ops.h. */
#include "ir/ops.h"

#include "base/arena.h"

#define AS_INFO(op, ...) [IR_##op] = {__VA_ARGS__},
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

static const struct {
    IrOp reduction, step;
} reductions[] = {
    {IR_REDUCE_ADD, IR_ADD},     {IR_REDUCE_MUL, IR_MUL},          {IR_REDUCE_AND, IR_AND},
    {IR_REDUCE_OR, IR_OR},       {IR_REDUCE_XOR, IR_XOR},          {IR_REDUCE_SMIN, IR_SMIN},
    {IR_REDUCE_SMAX, IR_SMAX},   {IR_REDUCE_UMIN, IR_UMIN},        {IR_REDUCE_UMAX, IR_UMAX},
    {IR_REDUCE_FADD, IR_FADD},   {IR_REDUCE_FMUL, IR_FMUL},        {IR_REDUCE_FMIN, IR_MINNUM},
    {IR_REDUCE_FMAX, IR_MAXNUM}, {IR_REDUCE_FMINIMUM, IR_MINIMUM}, {IR_REDUCE_FMAXIMUM, IR_MAXIMUM},
};

IrOp ir_reduction_step(IrOp reduction) {
    for (size_t i = 0; i < COUNT(reductions); i++)
        if (reductions[i].reduction == reduction)
            return reductions[i].step;
    return IR_OP_COUNT;
}

IrOp ir_reduction_of(IrOp step) {
    for (size_t i = 0; i < COUNT(reductions); i++)
        if (reductions[i].step == step)
            return reductions[i].reduction;
    return IR_OP_COUNT;
}
