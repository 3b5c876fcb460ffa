/* Vectors of addresses, lanes picked at run time, and masked accesses. None needs a branch. */
#include "x86/legalize/legalize.h"

IrValue *vector_lower_gep(IrRewriter *r, IrValue *inst) {
    IrValue *offsets = ir_binary_const(r->b, IR_MUL, inst->args[1], inst->element->size);
    IrValue *sums = ir_binary(r->b, IR_ADD, vector_view(r, inst->args[0], 64), offsets);
    return vector_cast(r, sums, inst->type);
}

static bool is_known_lane(const IrValue *index, const IrType *type) {
    return index->op == IR_CONST && index->bits < type->lanes;
}

/* An index out of range gives poison, but must not reach outside the slot. */
IrValue *vector_lower_extract(IrRewriter *r, IrValue *inst) {
    IrValue *vector = inst->args[0], *index = inst->args[1];
    uint32_t lanes = vector->type->lanes;
    if (is_known_lane(index, vector->type))
        return inst;
    IrValue *slot = ir_slot(r->b, vector->type);
    ir_store(r->b, vector, slot, slot->align);
    index = ir_binary_const(r->b, is_power_of_two(lanes) ? IR_AND : IR_UMIN,
                            ir_resize(r->b, index, 64, false), lanes - 1);
    return ir_load(r->b, inst->type, ir_gep(r->b, slot, index, inst->type), 1);
}

IrValue *vector_lower_insert(IrRewriter *r, IrValue *inst) {
    IrBuilder *b = r->b;
    uint32_t lanes = inst->type->lanes;
    if (is_known_lane(inst->args[2], inst->type))
        return inst;
    uint32_t bits = MAX(inst->type->bits, lanes > 256 ? 16 : 8);
    IrValue *indices = ir_splat(b, ir_resize(b, inst->args[2], bits, false), lanes);
    uint64_t *numbers = vector_new_numbers(r, inst->type);
    for (uint32_t i = 0; i < lanes; i++)
        numbers[i] = i;
    IrValue *hit = ir_compare(b, ICMP_EQ, indices, ir_const_lanes(r, indices->type, numbers));
    return ir_select(b, hit, ir_splat(b, inst->args[1], lanes), inst->args[0]);
}

/* Masked accesses. */

typedef struct {
    IrValue *data; /* What is stored, or what idle lanes of a load get. */
    IrValue *pointer, *mask;
    bool stores;
} MaskedAccess;

/* A vector GEP is cheaper done for each lane, where it becomes an address mode. */
static IrValue *lane_pointer(IrRewriter *r, IrValue *pointer, uint32_t lane) {
    if (pointer->op != IR_GEP)
        return ir_extract(r->b, pointer, lane);
    IrValue *base = ir_extract(r->b, pointer->args[0], lane);
    return ir_gep(r->b, base, ir_extract(r->b, pointer->args[1], lane), pointer->element);
}

static IrValue *is_bit_set(IrBuilder *b, IrValue *bits, uint32_t n) {
    if (bits->type->bits > 64)
        return ir_resize(b, ir_binary_const(b, IR_LSHR, bits, n), 1, false);
    IrValue *bit = ir_binary_const(b, IR_AND, bits, (uint64_t)1 << n);
    return ir_compare_const(b, ICMP_NE, bit, 0);
}

/* Whether a mask is a shorter one, several times over. */
static bool repeats_mask(const IrValue *mask) {
    if (mask->op != IR_SHUFFLE || mask->type->lanes % mask->args[0]->type->lanes)
        return false;
    for (uint32_t i = 0; i < mask->type->lanes; i++)
        if ((uint32_t)mask->mask[i] != i % mask->args[0]->type->lanes)
            return false;
    return true;
}

/* An idle lane goes to a dummy on the stack instead of its own address. Adjacent lanes under the
 * same condition share that choice. */
static IrValue *lane_by_lane(IrRewriter *r, const MaskedAccess *access) {
    IrBuilder *b = r->b;
    const IrType *type = access->data->type;
    bool is_adjacent = !ir_is_vector(access->pointer->type);
    const uint64_t *known = vector_numbers(r, access->mask);
    IrValue *dummy = known ? NULL : ir_slot(r->b, type), *loaded = ir_poison(r->module, type);
    IrValue *mask =
        is_adjacent && repeats_mask(access->mask) ? access->mask->args[0] : access->mask;
    uint32_t period = mask->type->lanes;
    IrValue *bits = ir_resize(b, ir_as_integer(b, mask), MAX(period, 32), false);

    for (uint32_t bit = 0; bit < period; bit++) {
        if (known && !known[bit])
            continue;
        IrValue *base = is_adjacent ? access->pointer : lane_pointer(r, access->pointer, bit);
        if (!known)
            base = ir_select(b, is_bit_set(b, bits, bit), base, dummy);

        for (uint32_t i = bit; i < type->lanes; i += period) {
            IrValue *address =
                ir_offset(b, base, is_adjacent ? (int64_t)(i * type->lane->size) : 0);
            if (access->stores)
                ir_store(b, ir_extract(r->b, access->data, i), address, 1);
            else
                loaded = ir_insert_lane(b, loaded, ir_load(b, type->lane, address, 1), i);
        }
    }
    return loaded;
}

/* The mask of a legal access has lanes as wide as the data's, and fills its last register. */
static IrValue *whole_registers(IrRewriter *r, const IrValue *inst, const MaskedAccess *access) {
    const IrType *type = access->data->type;
    IrValue *signs = vector_mask_signs(r, access->mask, type->bits);
    uint32_t missing = -type->lanes % (128 / type->bits);
    if (missing)
        signs = ir_concat(r->b, signs,
                          ir_const(r->module, ir_int_vector(r->module, type->bits, missing), 0));
    IrValue *operands[] = {inst->args[0], inst->args[1], inst->args[2]};
    operands[access->stores ? 2 : 1] = signs;
    if (!access->stores)
        operands[2] = ir_const(r->module, type, 0);
    return ir_build(r->b, inst->op, inst->type, operands, 3);
}

IrValue *vector_lower_masked(IrRewriter *r, IrValue *inst) {
    IrValue **args = inst->args;
    MaskedAccess access = inst->op == IR_MASKED_STORE || inst->op == IR_MASKED_SCATTER
                              ? (MaskedAccess){args[0], args[1], args[2], true}
                              : (MaskedAccess){args[2], args[0], args[1], false};
    if (!vector_is_mask(access.mask->type))
        return inst;

    bool is_adjacent = !ir_is_vector(access.pointer->type);
    if (is_adjacent && ir_is_const(access.mask, 1))
        return access.stores ? ir_store(r->b, access.data, access.pointer, 1)
                             : ir_load(r->b, inst->type, access.pointer, 1);
    bool is_direct = is_adjacent && access.data->type->bits >= 32;
    IrValue *result = is_direct ? whole_registers(r, inst, &access) : lane_by_lane(r, &access);
    if (access.stores || ir_is_undefined(access.data) || (is_direct && ir_is_const(access.data, 0)))
        return result;
    return ir_select(r->b, access.mask, result, access.data);
}
