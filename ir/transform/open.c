/* Rules that open up an instruction into plainer ones, which the vectorizer can pack. */
#include "base/bits.h"
#include "ir/transform/steps.h"

enum { MOST_MEMBERS = 64, MOST_BYTES = 1024, GREATEST_EXPONENT = 64 };

/* A member that was just put in. */
IrValue *ir_open_member(IrRewriter *r, IrValue *inst) {
    IrValue *whole = inst->args[0];
    for (uint32_t step = 0; step < MOST_MEMBERS && whole->op == IR_INSERT_VALUE; step++) {
        if (whole->index == inst->index)
            return whole->args[1];
        whole = whole->args[0];
    }
    return ir_is_constant(whole) ? ir_const_element(r->module, whole, inst->index) : NULL;
}

/* A small aggregate is loaded or stored member by member. As it must have a byte for each, nested
 * ones make no more accesses than they have bytes. */
IrValue *ir_open_access(IrRewriter *r, IrValue *access) {
    const IrType *type = ir_data_type(access);
    if (!type->count || type->count > MIN(type->size, MOST_MEMBERS) || type->size > MOST_BYTES ||
        (access->flags & FLAG_VOLATILE))
        return NULL;

    bool stores = access->op == IR_STORE;
    IrValue *result = ir_poison(r->module, type);
    for (uint32_t i = 0; i < type->count; i++) {
        uint64_t offset = ir_member_offset(type, i);
        uint32_t align = 1U << trailing_zeros(MAX(access->align, 1) | offset);
        IrValue *pointer = ir_offset(r->b, access->args[stores], (int64_t)offset);
        if (stores)
            result = ir_store(r->b, ir_extract_member(r->b, access->args[0], i), pointer, align);
        else
            result = ir_insert_member(r->b, result,
                                      ir_load(r->b, ir_member_type(type, i), pointer, align), i);
    }
    return result;
}

/* By squaring, in the order of libgcc's __powisf2, so that the result rounds alike. */
IrValue *ir_open_power(IrRewriter *r, IrValue *inst) {
    int64_t exponent =
        inst->args[1]->op == IR_CONST ? sign_extend(inst->args[1]->bits, 32) : INT32_MAX;
    if (exponent > GREATEST_EXPONENT || exponent < -GREATEST_EXPONENT)
        return NULL;

    IrValue *one = ir_const_float(r->module, inst->type, 1), *square = inst->args[0], *power = NULL;
    for (int64_t left = exponent < 0 ? -exponent : exponent; left; left /= 2) {
        if (left % 2)
            power = power ? ir_binary(r->b, IR_FMUL, power, square) : square;
        if (left > 1)
            square = ir_binary(r->b, IR_FMUL, square, square);
    }
    if (!power)
        return one;
    return exponent < 0 ? ir_binary(r->b, IR_FDIV, one, power) : power;
}
