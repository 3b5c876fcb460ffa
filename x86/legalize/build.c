/* Shorthands in which the legalizer writes its sequences, beyond those of ir/build.h. */
#include "x86/legalize/legalize.h"

uint64_t *vector_new_numbers(IrRewriter *r, const IrType *type) {
    return NEW_ARRAY(r->arena, uint64_t, type->lanes);
}

uint64_t *vector_numbers(IrRewriter *r, const IrValue *x) {
    if (x->op != IR_ELEMENTS || x->type->bits > 64)
        return NULL;
    uint64_t *numbers = vector_new_numbers(r, x->type), filler = 0;
    for (uint32_t i = 0; i < x->arg_count; i++)
        if (x->args[i]->op == IR_CONST)
            filler = x->args[i]->bits;
        else if (!ir_is_undefined(x->args[i]))
            return NULL;
    for (uint32_t i = 0; i < x->arg_count; i++)
        numbers[i] = x->args[i]->op == IR_CONST ? x->args[i]->bits : filler;
    return numbers;
}

static IrValue *cast_constant(IrRewriter *r, const uint64_t *numbers, const IrType *from,
                              const IrType *to) {
    uint64_t *result = vector_new_numbers(r, to);
    for (uint32_t bit = 0; bit < to->lanes * to->bits; bit += 8) {
        uint64_t lane = numbers[bit / from->bits % from->lanes];
        result[bit / to->bits] |= (lane >> bit % from->bits & 0xff) << bit % to->bits;
    }
    return ir_const_lanes(r, to, result);
}

IrValue *vector_cast(IrRewriter *r, IrValue *x, const IrType *type) {
    if (x->type == type)
        return x;
    const uint64_t *numbers = vector_numbers(r, x);
    if (numbers)
        return cast_constant(r, numbers, x->type, type);
    uint32_t bits = (uint32_t)round_up(type->lanes * type->bits, x->type->bits);
    x = ir_slice(r->b, x, 0, 1, bits / x->type->bits);
    x = ir_cast(r->b, IR_BITCAST, x, ir_vector_type(r->module, type->lane, bits / type->bits));
    return ir_slice(r->b, x, 0, 1, type->lanes);
}

IrValue *vector_view(IrRewriter *r, IrValue *x, uint32_t bits) {
    uint32_t lanes = (x->type->lanes * x->type->bits + bits - 1) / bits;
    return vector_cast(r, x, ir_int_vector(r->module, bits, lanes));
}

IrValue *vector_blend(IrRewriter *r, const uint64_t *chosen, IrValue *yes, IrValue *no) {
    uint32_t lanes = no->type->lanes, taken = 0;
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        mask[i] = (int32_t)(chosen[i] ? lanes + i : i);
        taken += chosen[i] != 0;
    }
    return taken == lanes ? yes : ir_shuffle(r->b, no, yes, mask, lanes);
}

IrValue *vector_alternate(IrRewriter *r, IrValue *even, IrValue *odd) {
    uint64_t *is_odd = vector_new_numbers(r, even->type);
    for (uint32_t i = 0; i < even->type->lanes; i++)
        is_odd[i] = i % 2;
    return vector_blend(r, is_odd, odd, even);
}

IrValue *vector_any_extend(IrRewriter *r, IrValue *x, uint32_t bits) {
    uint32_t ratio = bits / x->type->bits, count = x->type->lanes * ratio;
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, count);
    for (uint32_t i = 0; i < count; i++)
        mask[i] = i % ratio ? MASK_UNDEF : (int32_t)(i / ratio);
    return vector_view(r, ir_shuffle(r->b, x, NULL, mask, count), bits);
}

IrValue *vector_machine(IrRewriter *r, X86Op op, const IrType *type, IrValue *a, IrValue *b,
                        IrValue *c) {
    IrValue *inst = ir_build(r->b, IR_MACHINE, type, (IrValue *[]){a, b, c}, 1 + !!b + !!c);
    inst->opcode = op;
    return inst;
}

IrValue *vector_machine_imm(IrRewriter *r, X86Op op, const IrType *type, IrValue *a, IrValue *b,
                            uint32_t immediate) {
    IrValue *inst = vector_machine(r, op, type, a, b, NULL);
    inst->immediate = immediate;
    return inst;
}

IrValue **vector_request(IrRewriter *r, const IrValue *value, uint32_t form) {
    uint64_t key = (uint64_t)value->id << 32 | form;
    return (IrValue **)table_at(r->arena, &r->memo, key);
}
