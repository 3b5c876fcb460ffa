/* Defines each kind of `atomicrmw` by plain operations. */
#include "ir/atomic.h"

const IrUpdateInfo ir_update_info[UPDATE_COUNT] = {
    [UPDATE_XCHG] = {"xchg", IR_STORE},
    [UPDATE_ADD] = {"add", IR_ADD},
    [UPDATE_SUB] = {"sub", IR_SUB},
    [UPDATE_AND] = {"and", IR_AND},
    [UPDATE_NAND] = {"nand", IR_AND},
    [UPDATE_OR] = {"or", IR_OR},
    [UPDATE_XOR] = {"xor", IR_XOR},
    [UPDATE_MAX] = {"max", IR_SMAX},
    [UPDATE_MIN] = {"min", IR_SMIN},
    [UPDATE_UMAX] = {"umax", IR_UMAX},
    [UPDATE_UMIN] = {"umin", IR_UMIN},
    [UPDATE_FADD] = {"fadd", IR_FADD},
    [UPDATE_FSUB] = {"fsub", IR_FSUB},
    [UPDATE_FMAX] = {"fmax", IR_MAXNUM},
    [UPDATE_FMIN] = {"fmin", IR_MINNUM},
    [UPDATE_FMAXIMUM] = {"fmaximum", IR_MAXIMUM},
    [UPDATE_FMINIMUM] = {"fminimum", IR_MINIMUM},
    [UPDATE_UINC_WRAP] = {"uinc_wrap", IR_ADD},
    [UPDATE_UDEC_WRAP] = {"udec_wrap", IR_SUB},
    [UPDATE_USUB_COND] = {"usub_cond", IR_SUB},
    [UPDATE_USUB_SAT] = {"usub_sat", IR_USUB_SAT},
};

const char *const ir_ordering_spelling[] = {NULL,      "unordered", "monotonic", "acquire",
                                            "release", "acq_rel",   "seq_cst"};

IrValue *ir_atomic_update(IrBuilder *b, const IrValue *update, IrValue *old) {
    IrValue *operand = update->args[1];
    IrOp op = ir_update_info[update->atomic.update].op;
    switch (update->atomic.update) {
    case UPDATE_XCHG: return operand;
    case UPDATE_NAND: return ir_binary_const(b, IR_XOR, ir_binary(b, op, old, operand), UINT64_MAX);
    case UPDATE_UINC_WRAP: {
        IrValue *next = ir_binary_const(b, op, old, 1);
        IrValue *zero = ir_const_zero(b->fn->module, old->type);
        return ir_select(b, ir_compare(b, ICMP_ULT, old, operand), next, zero);
    }
    case UPDATE_UDEC_WRAP: return ir_binary(b, IR_UMIN, ir_binary_const(b, op, old, 1), operand);
    case UPDATE_USUB_COND: {
        IrValue *rest = ir_binary(b, op, old, operand);
        return ir_select(b, ir_compare(b, ICMP_UGE, old, operand), rest, old);
    }
    default: return ir_binary(b, op, old, operand);
    }
}
