/* Fences, and the atomic operations that x86/lower.c leaves: those that are one instruction. */
#include "x86/select/scalar.h"

static X86Reg add_locked(X86Selector *s, X86Op op, const IrValue *inst, X86Reg a, X86Reg b) {
    uint32_t size = (uint32_t)inst->args[1]->type->store_size;
    X86Inst *locked = x86_memory_op(s, op, size, x86_address(s, inst->args[0]), a, b);
    if (locked->result) /* A narrow result is spilled and copied as any other. */
        s->fn->regs.items[locked->result].size = (uint8_t)MAX(size, 4);
    return locked->result;
}

static void select_update(X86Selector *s, const IrValue *inst) {
    static const X86Op ops[UPDATE_COUNT] = {
        [UPDATE_XCHG] = X86_EXCHANGE, [UPDATE_ADD] = X86_LOCK_XADD, [UPDATE_SUB] = X86_LOCK_XADD,
        [UPDATE_AND] = X86_LOCK_AND,  [UPDATE_OR] = X86_LOCK_OR,    [UPDATE_XOR] = X86_LOCK_XOR};
    X86Reg operand = x86_reg(s, inst->args[1]);
    if (inst->atomic.update == UPDATE_SUB)
        operand = x86_op(s, X86_NEG, x86_size_of(inst->type), operand, 0);
    x86_set_reg(s, inst, add_locked(s, ops[inst->atomic.update], inst, operand, 0));
}

static void select_compare_exchange(X86Selector *s, const IrValue *inst) {
    X86Reg expected = x86_reg(s, inst->args[1]), wanted = x86_reg(s, inst->args[2]);
    X86Reg old = add_locked(s, X86_LOCK_CMPXCHG, inst, expected, wanted);
    /* When it succeeds it leaves %rax alone, upper half included. */
    s->fn->regs.items[old].zero_from = 64;
    x86_set_parts(s, inst, (X86Reg[]){old, x86_set_if(s, CC_E)});
}

void x86_select_atomic(X86Selector *s, const IrValue *inst) {
    if (inst->op == IR_ATOMIC_UPDATE) {
        select_update(s, inst);
    } else if (inst->op == IR_COMPARE_EXCHANGE) {
        select_compare_exchange(s, inst);
    } else {
        bool drains_stores = inst->atomic.ordering == ORDER_SEQ_CST && !inst->atomic.is_one_thread;
        x86_op(s, drains_stores ? X86_MFENCE : X86_ORDER, 0, 0, 0);
    }
}
