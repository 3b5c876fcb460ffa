/* Selects what x86 has no scalar instruction for, by way of its expansion. */
#include "ir/transform/expand.h"
#include "x86/select/scalar.h"

static void expand_overflow(X86Selector *s, const IrValue *inst) {
    IrValue *wraps = NULL, *result = ir_expand_overflow(s->builder, inst, &wraps);
    uint32_t count = x86_part_count(result->type);
    X86Reg *parts = x86_new_parts(s, inst);
    memcpy(parts, x86_parts(s, result), count * sizeof *parts);
    parts[count] = x86_reg(s, wraps);
}

void x86_expand(X86Selector *s, IrValue *inst) {
    if (ir_op_is(inst->op, OP_OVERFLOWS)) {
        expand_overflow(s, inst);
        return;
    }

    IrValue *plain = ir_expand(s->builder, inst);
    if (!plain)
        x86_refuse(s, "the back end has no code for '%s'", ir_op_info[inst->op].spelling);
    x86_set_same(s, inst, plain ? plain : ir_poison(s->module, inst->type));
}
