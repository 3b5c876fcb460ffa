/* Vectors of addresses, lanes picked at run time, and masked accesses. None needs a branch. */
#include "x86/vector/legalize.h"

IrValue *vector_lower_gep(Legalizer *l, IrValue *inst) {
    IrValue *offsets = vector_op_const(l, IR_MUL, inst->args[1], inst->element->size);
    IrValue *sums = vector_op(l, IR_ADD, vector_view(l, inst->args[0], 64), offsets);
    return vector_cast(l, sums, inst->type);
}

static IrValue *element_address(Legalizer *l, IrValue *base, IrValue *index,
                                const IrType *element) {
    IrValue *address = ir_binary(l->builder, IR_GEP, base, index);
    address->element = element;
    return address;
}

static bool is_known_lane(const IrValue *index, const IrType *type) {
    return index->op == IR_CONST && index->bits < type->lanes;
}

/* An index out of range gives poison, but must not reach outside the slot. */
IrValue *vector_lower_extract(Legalizer *l, IrValue *inst) {
    IrValue *vector = inst->args[0], *index = inst->args[1];
    uint32_t lanes = vector->type->lanes;
    if (is_known_lane(index, vector->type))
        return inst;
    IrValue *slot = ir_slot(l->builder, vector->type);
    ir_store(l->builder, vector, slot, slot->align);
    index = vector_op_const(l, is_power_of_two(lanes) ? IR_AND : IR_UMIN,
                            ir_resize(l->builder, index, 64, false), lanes - 1);
    return ir_load(l->builder, inst->type, element_address(l, slot, index, inst->type), 1);
}

IrValue *vector_lower_insert(Legalizer *l, IrValue *inst) {
    IrBuilder *b = l->builder;
    uint32_t lanes = inst->type->lanes;
    if (is_known_lane(inst->args[2], inst->type))
        return inst;
    uint32_t bits = MAX(inst->type->bits, lanes > 256 ? 16 : 8);
    IrValue *indices = ir_splat(b, ir_resize(b, inst->args[2], bits, false), lanes);
    uint64_t *numbers = vector_new_numbers(l, inst->type);
    for (uint32_t i = 0; i < lanes; i++)
        numbers[i] = i;
    IrValue *hit = ir_compare(b, ICMP_EQ, indices, vector_constant(l, indices->type, numbers));
    return ir_select(b, hit, ir_splat(b, inst->args[1], lanes), inst->args[0]);
}

/* Masked accesses. */

typedef struct {
    IrValue *data; /* What is stored, or what idle lanes of a load get. */
    IrValue *pointer, *mask;
    bool stores;
} Access;

/* A vector GEP is cheaper done for each lane, where it becomes an address mode. */
static IrValue *lane_address(Legalizer *l, const Access *access, uint32_t lane) {
    IrValue *pointer = access->pointer;
    if (!ir_is_vector(pointer->type))
        return ir_offset(l->builder, pointer, (int64_t)(lane * access->data->type->lane->size));
    if (pointer->op != IR_GEP)
        return vector_lane(l, pointer, lane);
    IrValue *base = vector_lane(l, pointer->args[0], lane);
    return element_address(l, base, vector_lane(l, pointer->args[1], lane), pointer->element);
}

/* An idle lane goes to a dummy on the stack instead of its own address. */
static IrValue *lane_by_lane(Legalizer *l, const Access *access) {
    IrBuilder *b = l->builder;
    const IrType *type = access->data->type;
    const uint64_t *known = vector_numbers(l, access->mask);
    IrValue *dummy = known ? NULL : ir_slot(l->builder, type->lane),
            *loaded = ir_poison(l->module, type);
    IrValue *bits = ir_cast(b, IR_BITCAST, access->mask, ir_int_type(l->module, type->lanes));
    for (uint32_t i = 0; i < type->lanes; i++) {
        if (known && !known[i])
            continue;
        IrValue *address = lane_address(l, access, i);
        if (!known) {
            IrValue *is_active = ir_resize(b, ir_binary_const(b, IR_LSHR, bits, i), 1, false);
            address = ir_select(b, is_active, address, dummy);
        }
        if (access->stores)
            ir_store(b, vector_lane(l, access->data, i), address, 1);
        else
            loaded = ir_insert_lane(b, loaded, ir_load(b, type->lane, address, 1), i);
    }
    return loaded;
}

/* The mask of a legal access has lanes as wide as the data's, and fills its last register. */
static IrValue *whole_registers(Legalizer *l, const IrValue *inst, const Access *access) {
    const IrType *type = access->data->type;
    IrValue *signs = vector_mask_signs(l, access->mask, type->bits);
    uint32_t missing = -type->lanes % (128 / type->bits);
    if (missing)
        signs = ir_concat(l->builder, signs,
                          ir_const(l->module, vector_int_type(l, type->bits, missing), 0));
    IrValue *operands[] = {inst->args[0], inst->args[1], inst->args[2]};
    operands[access->stores ? 2 : 1] = signs;
    if (!access->stores)
        operands[2] = ir_const(l->module, type, 0);
    return ir_build(l->builder, inst->op, inst->type, operands, 3);
}

IrValue *vector_lower_masked(Legalizer *l, IrValue *inst) {
    IrValue **args = inst->args;
    Access access = inst->op == IR_MASKED_STORE || inst->op == IR_MASKED_SCATTER
                        ? (Access){args[0], args[1], args[2], true}
                        : (Access){args[2], args[0], args[1], false};
    if (!vector_is_mask(access.mask->type))
        return inst;
    bool is_adjacent = !ir_is_vector(access.pointer->type);
    if (is_adjacent && ir_is_const(access.mask, 1))
        return access.stores ? ir_store(l->builder, access.data, access.pointer, 1)
                             : ir_load(l->builder, inst->type, access.pointer, 1);
    bool is_direct = is_adjacent && access.data->type->bits >= 32;
    IrValue *result = is_direct ? whole_registers(l, inst, &access) : lane_by_lane(l, &access);
    if (access.stores || ir_is_undefined(access.data) || (is_direct && ir_is_const(access.data, 0)))
        return result;
    return ir_select(l->builder, access.mask, result, access.data);
}
