/* Interns types, and lays them out by the rules of LLVM's data layout for x86-64. */
#include "base/bits.h"
#include "ir/ir.h"

static uint64_t member_count(const IrType *type) {
    return type->kind == TYPE_ARRAY ? 1 : type->count;
}

static bool same_type(const void *item, const void *key) {
    const IrType *a = item, *b = key;
    if (a->kind != b->kind || a->bits != b->bits || a->lanes != b->lanes || a->count != b->count ||
        a->packed != b->packed || (b->lane && a->lane != b->lane))
        return false;
    for (uint64_t i = 0; i < member_count(a); i++)
        if (a->members[i] != b->members[i])
            return false;
    return true;
}

static void lay_out_struct(Arena *arena, IrType *type) {
    uint64_t *offsets = NEW_ARRAY(arena, uint64_t, type->count), end = 0;
    for (uint64_t i = 0; i < type->count; i++) {
        uint32_t align = type->packed ? 1 : type->members[i]->align;
        offsets[i] = round_up(end, align);
        end = offsets[i] + type->members[i]->size;
        type->align = MAX(type->align, align);
    }
    type->offsets = offsets;
    type->store_size = round_up(end, type->align);
}

static void lay_out(IrModule *module, IrType *type) {
    for (uint64_t i = 0; i < member_count(type); i++)
        type->depth = MAX(type->depth, type->members[i]->depth + 1);
    type->align = 1;
    if (type->kind == TYPE_STRUCT) {
        lay_out_struct(&module->arena, type);
    } else if (type->kind == TYPE_ARRAY) {
        type->align = type->members[0]->align;
        type->store_size = type->count * type->members[0]->size;
    } else {
        type->store_size = ((uint64_t)type->bits * type->lanes + 7) / 8;
        type->align = (uint32_t)next_power_of_two(type->store_size);
        if (type->kind == TYPE_INT)
            type->align = MIN(type->align, module->old_int_alignment ? 8U : 16U);
    }
    type->size = round_up(type->store_size, type->align);
}

static const IrType *intern(IrModule *module, const IrType *key) {
    uint64_t hash = hash_mix(hash_mix(key->kind + key->count * 8, (uintptr_t)key->lane),
                             (uint64_t)key->lanes << 32 | key->bits);
    for (uint64_t i = 0; i < member_count(key); i++)
        hash = hash_mix(hash, (uintptr_t)key->members[i]);
    void **slot = table_slot(&module->arena, &module->types, hash, same_type, key);
    if (!*slot) {
        IrType *type = *slot = COPY_ARRAY(&module->arena, IrType, key, 1);
        type->members = COPY_ARRAY(&module->arena, const IrType *, key->members, member_count(key));
        type->lane = key->lane ? key->lane : type;
        lay_out(module, type);
    }
    return *slot;
}

static const IrType *scalar_type(IrModule *module, IrTypeKind kind, uint32_t bits) {
    if (bits >= COUNT(module->scalar_types[0]))
        return intern(module, &(IrType){.kind = kind, .bits = bits, .lanes = 1});
    const IrType **known = &module->scalar_types[kind][bits];
    if (!*known)
        *known = intern(module, &(IrType){.kind = kind, .bits = bits, .lanes = 1});
    return *known;
}

const IrType *ir_void_type(IrModule *module) {
    return scalar_type(module, TYPE_VOID, 0);
}

const IrType *ir_int_type(IrModule *module, uint32_t bits) {
    return scalar_type(module, TYPE_INT, bits);
}

const IrType *ir_float_type(IrModule *module, uint32_t bits) {
    return scalar_type(module, TYPE_FLOAT, bits);
}

const IrType *ir_ptr_type(IrModule *module) {
    return scalar_type(module, TYPE_PTR, 64);
}

const IrType *ir_vector_type(IrModule *module, const IrType *lane, uint32_t lanes) {
    const IrType **recent =
        &module->recent_vectors[((uintptr_t)lane + lanes) % COUNT(module->recent_vectors)];
    if (!*recent || (*recent)->lane != lane || (*recent)->lanes != lanes)
        *recent = intern(
            module,
            &(IrType){.kind = TYPE_VECTOR, .bits = lane->bits, .lanes = lanes, .lane = lane});
    return *recent;
}

const IrType *ir_array_type(IrModule *module, const IrType *element, uint64_t count) {
    return intern(module,
                  &(IrType){.kind = TYPE_ARRAY, .lanes = 1, .count = count, .members = &element});
}

const IrType *ir_struct_type(IrModule *module, const IrType *const *fields, uint32_t count,
                             bool packed) {
    IrType key = {
        .kind = TYPE_STRUCT, .lanes = 1, .count = count, .members = fields, .packed = packed};
    return intern(module, &key);
}

void ir_name_struct(IrModule *module, const IrType *type, const char *name) {
    bool is_overflow_result = type->count == 2 && type->members[1]->bits == 1;
    if (type->name || is_overflow_result)
        return;
    ((IrType *)type)->name = name;
    VEC_PUSH(&module->arena, module->named_structs, type);
}

const IrType *ir_with_lane(IrModule *module, const IrType *like, const IrType *lane) {
    return ir_is_vector(like) ? ir_vector_type(module, lane, like->lanes) : lane;
}

const IrType *ir_with_int_bits(IrModule *module, const IrType *like, uint32_t bits) {
    return ir_with_lane(module, like, ir_int_type(module, bits));
}

uint64_t ir_member_at(const IrType *aggregate, uint64_t offset) {
    if (aggregate->kind == TYPE_ARRAY)
        return offset / MAX(aggregate->members[0]->size, 1);
    uint64_t index = 0;
    for (uint64_t end = aggregate->count; end - index > 1;) {
        uint64_t middle = (index + end) / 2;
        *(aggregate->offsets[middle] <= offset ? &index : &end) = middle;
    }
    return index;
}

const IrType *ir_int_vector(IrModule *module, uint32_t bits, uint32_t lanes) {
    return ir_vector_type(module, ir_int_type(module, bits), lanes);
}
