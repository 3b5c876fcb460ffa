/* Rules that open up an instruction into plainer ones, which the vectorizer can pack. */
#include "base/bits.h"
#include "ir/transform/steps.h"

enum { MOST_MEMBERS = 32, GREATEST_EXPONENT = 64 };

/* The member that a chain of insertvalues gives; or NULL, with `*whole` where it comes from. */
static IrValue *inserted_member(IrModule *module, IrValue **whole, uint64_t index) {
    for (uint32_t step = 0; step < 2 * MOST_MEMBERS && (*whole)->op == IR_INSERT_VALUE; step++) {
        if ((*whole)->index == index)
            return (*whole)->args[1];
        *whole = (*whole)->args[0];
    }
    return ir_is_constant(*whole) ? ir_const_element(module, *whole, index) : NULL;
}

static uint32_t align_at(const IrValue *access, uint64_t offset) {
    return 1U << trailing_zeros(MAX(access->align, 1) | offset);
}

/* A member that was just put in, or one of a loaded aggregate, which is then loaded by itself. */
IrValue *ir_open_member(IrRewriter *r, IrValue *inst) {
    IrValue *whole = inst->args[0];
    IrValue *member = inserted_member(r->module, &whole, inst->index);
    if (member || whole->op != IR_LOAD || (whole->flags & FLAG_VOLATILE))
        return member;

    IrBuilder b = {.fn = r->fn, .block = whole->block, .before = whole, .span = inst->span};
    uint64_t offset = ir_member_offset(whole->type, inst->index);
    return ir_load(&b, inst->type, ir_offset(&b, whole->args[0], (int64_t)offset),
                   align_at(whole, offset));
}

/* The store of an aggregate that was built member by member. */
IrValue *ir_open_store(IrRewriter *r, IrValue *store) {
    IrValue *whole = store->args[0], *members[MOST_MEMBERS], *last = NULL;
    if (whole->op != IR_INSERT_VALUE || whole->type->count > MOST_MEMBERS ||
        (store->flags & FLAG_VOLATILE))
        return NULL;
    for (uint64_t i = 0; i < whole->type->count; i++) {
        IrValue *chain = whole;
        if (!(members[i] = inserted_member(r->module, &chain, i)))
            return NULL;
    }

    IrBuilder b = ir_builder_before(r->fn, store);
    for (uint64_t i = 0; i < whole->type->count; i++) {
        uint64_t offset = ir_member_offset(whole->type, i);
        IrValue *pointer = ir_offset(&b, store->args[1], (int64_t)offset);
        last = ir_store(&b, members[i], pointer, align_at(store, offset));
    }
    return last;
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
