/* Rules that open up an instruction into plainer ones, which the vectorizer can pack. */
#include "base/bits.h"
#include "ir/simplify/steps.h"

enum { MOST_MEMBERS = 32, GREATEST_EXPONENT = 64 };

/* The member that a chain of insertvalues gives, or NULL if it comes from elsewhere. */
static IrValue *inserted_member(IrModule *module, IrValue *whole, uint64_t index) {
    for (uint32_t step = 0; step < 2 * MOST_MEMBERS && whole->op == IR_INSERT_VALUE; step++) {
        if (whole->index == index)
            return whole->args[1];
        whole = whole->args[0];
    }
    return ir_is_constant(whole) ? ir_const_element(module, whole, index) : NULL;
}

IrValue *ir_open_store(IrFunction *fn, IrValue *store) {
    IrValue *whole = store->args[0], *members[MOST_MEMBERS], *last = NULL;
    if (whole->op != IR_INSERT_VALUE || whole->type->count > MOST_MEMBERS ||
        (store->flags & FLAG_VOLATILE))
        return NULL;
    for (uint64_t i = 0; i < whole->type->count; i++)
        if (!(members[i] = inserted_member(fn->module, whole, i)))
            return NULL;
    IrBuilder b = ir_builder_before(fn, store);
    for (uint64_t i = 0; i < whole->type->count; i++) {
        uint64_t offset = ir_member_offset(whole->type, i);
        IrValue *pointer = ir_offset(&b, store->args[1], (int64_t)offset);
        last =
            ir_store(&b, members[i], pointer, 1U << trailing_zeros(MAX(store->align, 1) | offset));
    }
    return last;
}

/* By squaring, in the order of libgcc's __powisf2, so that the result rounds alike. */
IrValue *ir_open_power(IrFunction *fn, IrValue *inst) {
    int64_t exponent =
        inst->args[1]->op == IR_CONST ? sign_extend(inst->args[1]->bits, 32) : INT32_MAX;
    if (exponent > GREATEST_EXPONENT || exponent < -GREATEST_EXPONENT)
        return NULL;
    IrBuilder b = ir_builder_before(fn, inst);
    IrValue *one = ir_const_float(fn->module, inst->type, 1), *square = inst->args[0],
            *power = NULL;
    for (int64_t left = exponent < 0 ? -exponent : exponent; left; left /= 2) {
        if (left % 2)
            power = power ? ir_binary(&b, IR_FMUL, power, square) : square;
        if (left > 1)
            square = ir_binary(&b, IR_FMUL, square, square);
    }
    return !power ? one : exponent < 0 ? ir_binary(&b, IR_FDIV, one, power) : power;
}
