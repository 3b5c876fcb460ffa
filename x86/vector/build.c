/* Shorthands in which the legalizer writes its sequences. They fold constants, so that a sequence
 * need not treat a constant operand apart. */
#include "ir/build.h"
#include "ir/fold.h"
#include "x86/vector/legalize.h"

const IrType *vector_int_type(Legalizer *l, uint32_t bits, uint32_t lanes) {
    return ir_vector_type(l->module, ir_int_type(l->module, bits), lanes);
}

uint64_t *vector_new_numbers(Legalizer *l, const IrType *type) {
    return NEW_ARRAY(l->arena, uint64_t, type->lanes);
}

uint64_t *vector_numbers(Legalizer *l, const IrValue *x) {
    if (x->op != IR_ELEMENTS || x->type->bits > 64)
        return NULL;
    uint64_t *numbers = vector_new_numbers(l, x->type), filler = 0;
    for (uint32_t i = 0; i < x->arg_count; i++)
        if (x->args[i]->op == IR_CONST)
            filler = x->args[i]->bits;
        else if (!ir_is_undefined(x->args[i]))
            return NULL;
    for (uint32_t i = 0; i < x->arg_count; i++)
        numbers[i] = x->args[i]->op == IR_CONST ? x->args[i]->bits : filler;
    return numbers;
}

IrValue *vector_constant(Legalizer *l, const IrType *type, const uint64_t *numbers) {
    IrValue **lanes = NEW_ARRAY(l->arena, IrValue *, type->lanes);
    for (uint32_t i = 0; i < type->lanes; i++)
        lanes[i] = i && numbers[i] == numbers[i - 1] ? lanes[i - 1]
                                                     : ir_const(l->module, type->lane, numbers[i]);
    return ir_const_elements(l->module, type, lanes);
}

IrValue *vector_op(Legalizer *l, IrOp op, IrValue *x, IrValue *y) {
    uint64_t *left = ir_is_constant(y) ? vector_numbers(l, x) : NULL;
    const uint64_t *right = left ? vector_numbers(l, y) : NULL;
    if (!right)
        return ir_binary(l->builder, op, x, y);
    IrOperation operation = ir_binary_operation(op, x->type->bits, 0);
    for (uint32_t i = 0; i < x->type->lanes; i++) {
        IrNumber operands[] = {{.bits = left[i]}, {.bits = right[i]}}, result;
        if (ir_evaluate(&operation, operands, &result) != FOLD_DONE)
            return ir_binary(l->builder, op, x, y);
        left[i] = result.bits;
    }
    return vector_constant(l, x->type, left);
}

IrValue *vector_op_const(Legalizer *l, IrOp op, IrValue *x, uint64_t y) {
    return vector_op(l, op, x, ir_const(l->module, x->type, y));
}

IrValue *vector_const_op(Legalizer *l, IrOp op, uint64_t y, IrValue *x) {
    return vector_op(l, op, ir_const(l->module, x->type, y), x);
}

IrValue *vector_is_negative(Legalizer *l, IrValue *x) {
    return ir_compare(l->builder, ICMP_SLT, x, ir_const(l->module, x->type, 0));
}

IrValue *vector_resize(Legalizer *l, IrValue *x, uint32_t bits, bool is_signed) {
    uint64_t *numbers = vector_numbers(l, x);
    if (!numbers)
        return ir_resize(l->builder, x, bits, is_signed);
    for (uint32_t i = 0; is_signed && i < x->type->lanes; i++)
        numbers[i] = (uint64_t)sign_extend(numbers[i], x->type->bits);
    return vector_constant(l, ir_with_int_bits(l->module, x->type, bits), numbers);
}

static IrValue *cast_constant(Legalizer *l, const uint64_t *numbers, const IrType *from,
                              const IrType *to) {
    uint64_t *result = vector_new_numbers(l, to);
    for (uint32_t bit = 0; bit < to->lanes * to->bits; bit += 8) {
        uint64_t lane = numbers[bit / from->bits % from->lanes];
        result[bit / to->bits] |= (lane >> bit % from->bits & 0xff) << bit % to->bits;
    }
    return vector_constant(l, to, result);
}

IrValue *vector_cast(Legalizer *l, IrValue *x, const IrType *type) {
    if (x->type == type)
        return x;
    const uint64_t *numbers = vector_numbers(l, x);
    if (numbers)
        return cast_constant(l, numbers, x->type, type);
    uint32_t bits = (uint32_t)round_up(type->lanes * type->bits, x->type->bits);
    x = ir_slice(l->builder, x, 0, 1, bits / x->type->bits);
    x = ir_cast(l->builder, IR_BITCAST, x,
                ir_vector_type(l->module, type->lane, bits / type->bits));
    return ir_slice(l->builder, x, 0, 1, type->lanes);
}

IrValue *vector_view(Legalizer *l, IrValue *x, uint32_t bits) {
    uint32_t lanes = (x->type->lanes * x->type->bits + bits - 1) / bits;
    return vector_cast(l, x, vector_int_type(l, bits, lanes));
}

IrValue *vector_blend(Legalizer *l, const uint64_t *chosen, IrValue *yes, IrValue *no) {
    uint32_t lanes = no->type->lanes, taken = 0;
    int32_t *mask = NEW_ARRAY(l->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        mask[i] = (int32_t)(chosen[i] ? lanes + i : i);
        taken += chosen[i] != 0;
    }
    return taken == lanes ? yes : ir_shuffle(l->builder, no, yes, mask, lanes);
}

IrValue *vector_alternate(Legalizer *l, IrValue *even, IrValue *odd) {
    uint64_t *is_odd = vector_new_numbers(l, even->type);
    for (uint32_t i = 0; i < even->type->lanes; i++)
        is_odd[i] = i % 2;
    return vector_blend(l, is_odd, odd, even);
}

bool vector_is_splat(const IrValue *x) {
    for (uint32_t i = 0; x->op == IR_SHUFFLE && i < x->type->lanes; i++)
        if (x->mask[i] != x->mask[0])
            return false;
    return x->op == IR_SHUFFLE;
}

IrValue *vector_any_extend(Legalizer *l, IrValue *x, uint32_t bits) {
    uint32_t ratio = bits / x->type->bits, count = x->type->lanes * ratio;
    int32_t *mask = NEW_ARRAY(l->arena, int32_t, count);
    for (uint32_t i = 0; i < count; i++)
        mask[i] = i % ratio ? MASK_UNDEF : (int32_t)(i / ratio);
    return vector_view(l, ir_shuffle(l->builder, x, NULL, mask, count), bits);
}

IrValue *vector_lane(Legalizer *l, IrValue *x, uint32_t lane) {
    return ir_is_constant(x) ? ir_const_element(l->module, x, lane)
                             : ir_extract(l->builder, x, lane);
}

IrValue *vector_machine(Legalizer *l, X86Op op, const IrType *type, IrValue *a, IrValue *b,
                        IrValue *c) {
    IrValue *inst = ir_build(l->builder, IR_MACHINE, type, (IrValue *[]){a, b, c}, 1 + !!b + !!c);
    inst->opcode = op;
    return inst;
}

IrValue *vector_machine_imm(Legalizer *l, X86Op op, const IrType *type, IrValue *a, IrValue *b,
                            uint32_t immediate) {
    IrValue *inst = vector_machine(l, op, type, a, b, NULL);
    inst->immediate = immediate;
    return inst;
}

IrValue **vector_request(Legalizer *l, const IrValue *value, uint32_t form) {
    uint64_t key = (uint64_t)value->id << 32 | form;
    return (IrValue **)table_slot(l->arena, &l->requests, key, NULL, NULL);
}

IrBuilder vector_builder_at(Legalizer *l, IrValue *value) {
    IrBuilder builder = ir_builder_before(l->builder->fn, value);
    if (value->op == IR_PHI)
        builder.before = ir_first_non_phi(value->block);
    return builder;
}
