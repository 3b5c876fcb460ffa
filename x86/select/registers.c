/* The registers that stand for IR values: their parts, constants and members of aggregates. */
#include "x86/select/scalar.h"

/* Saturates just above the limit. The front end bounds the depth of types. */
uint32_t x86_part_count(const IrType *type) {
    if (type->kind == TYPE_VECTOR)
        return x86_vector_part_count(type);
    if (!ir_is_aggregate(type))
        return type->kind == TYPE_VOID ? 0 : (type->bits + 63) / 64;
    if (!type->size)
        return 0;
    uint64_t count = 0;
    if (type->kind == TYPE_ARRAY)
        count = MIN(type->count, UINT32_MAX) * x86_part_count(type->members[0]);
    else
        for (uint64_t i = 0; i < type->count && count <= MAX_AGGREGATE_PARTS; i++)
            count += x86_part_count(type->members[i]);
    return (uint32_t)MIN(count, MAX_AGGREGATE_PARTS + 1);
}

bool x86_in_vector_register(const IrType *leaf) {
    return leaf->kind == TYPE_VECTOR || leaf->kind == TYPE_FLOAT;
}

uint32_t x86_part_size(const IrType *leaf) {
    return leaf->kind == TYPE_VECTOR ? x86_vector_part_size(leaf) : x86_size_of(leaf);
}

static void add_leaves(X86Selector *s, X86Leaves *leaves, const IrType *type, uint64_t offset) {
    if (!type->size)
        return;
    if (!ir_is_aggregate(type))
        VEC_PUSH(s->arena, *leaves, {type, offset});
    else
        for (uint64_t i = 0; i < type->count; i++)
            add_leaves(s, leaves, ir_member_type(type, i), offset + ir_member_offset(type, i));
}

X86Leaves x86_leaves(X86Selector *s, const IrType *type) {
    X86Leaves leaves = {0};
    add_leaves(s, &leaves, type, 0);
    return leaves;
}

static const X86Reg **parts_of(X86Selector *s, const IrValue *value) {
    while (s->scalars->parts.count <= value->id)
        VEC_PUSH(s->arena, s->scalars->parts, NULL);
    return &s->scalars->parts.items[value->id];
}

const X86Reg *x86_known_parts(const X86Selector *s, const IrValue *value) {
    return value->id < s->scalars->parts.count ? s->scalars->parts.items[value->id] : NULL;
}

X86Reg *x86_new_parts(X86Selector *s, const IrValue *value) {
    X86Reg *parts = NEW_ARRAY(s->arena, X86Reg, MAX(x86_part_count(value->type), 1));
    *parts_of(s, value) = parts;
    return parts;
}

void x86_set_parts(X86Selector *s, const IrValue *value, const X86Reg *parts) {
    *parts_of(s, value) = COPY_ARRAY(s->arena, X86Reg, parts, x86_part_count(value->type));
}

void x86_set_reg(X86Selector *s, const IrValue *value, X86Reg reg) {
    *parts_of(s, value) = COPY_ARRAY(s->arena, X86Reg, &reg, 1);
}

void x86_set_same(X86Selector *s, const IrValue *inst, IrValue *value) {
    const X86Reg *parts = x86_parts(s, value);
    *parts_of(s, inst) = parts;
}

IrValue *x86_wrap(X86Selector *s, const IrType *type, const X86Reg *parts) {
    IrValue *value = ir_new_inst(s->fn->ir, IR_PARAM, type, NULL, 0);
    value->index = UINT32_MAX;
    x86_set_parts(s, value, parts);
    return value;
}

X86Reg x86_zero_from(X86Selector *s, X86Reg reg, uint32_t bit) {
    X86RegInfo *info = &s->fn->regs.items[reg];
    info->zero_from = (uint8_t)MIN(info->zero_from, bit);
    return reg;
}

static bool same_constant(const void *item, const void *key) {
    const X86Inst *a = item, *b = key;
    return a->op == b->op && a->size == b->size && a->immediate == b->immediate &&
           a->place.anchor == b->place.anchor && a->place.offset == b->place.offset &&
           a->place.global == b->place.global;
}

static X86Reg intern(X86Selector *s, const X86Inst *key, bool is_vector) {
    uint64_t hash = hash_mix(key->op, (uint64_t)key->immediate + (uint64_t)key->place.offset);
    hash = hash_mix(hash, (uintptr_t)key->place.global);
    X86Inst **def =
        (X86Inst **)table_slot(s->arena, &s->scalars->constants, hash, same_constant, key);
    if (!*def) {
        *def = x86_new_inst(s->fn, key->op, key->size, 0);
        (*def)->immediate = key->immediate;
        (*def)->place = key->place;
        x86_new_reg(s->fn, *def, is_vector, MAX(key->size, 16));
    }
    return (*def)->result;
}

X86Reg x86_int_constant(X86Selector *s, uint64_t bits) {
    X86Inst key = {.op = X86_MOV_I, .size = bits >> 32 ? 8 : 4, .immediate = (int64_t)bits};
    return x86_zero_from(s, intern(s, &key, false), bit_length(bits));
}

X86Reg x86_address_constant(X86Selector *s, X86Op op, X86Place place) {
    X86Inst key = {.op = op, .size = 8, .place = place};
    return intern(s, &key, false);
}

static bool same_bytes(const void *item, const void *key) {
    return !memcmp(item, key, offsetof(X86Constant, label));
}

static bool all_are(const uint8_t *bytes, uint32_t size, uint8_t byte) {
    return bytes[0] == byte && !memcmp(bytes, bytes + 1, size - 1);
}

X86Reg x86_vector_constant(X86Selector *s, const void *bytes, uint32_t size) {
    X86Backend *backend = s->fn->backend;
    X86Constant wanted = {.size = size};
    memcpy(wanted.bytes, bytes, size);
    X86Inst key = {.op = x86_load_op(true, size), .size = (uint8_t)size};
    if (all_are(bytes, size, 0)) {
        key.op = X86_VZERO;
        wanted.size = key.size = 16; /* It clears the upper half too. */
    } else if (size >= 16 && all_are(bytes, size, 0xff)) {
        key.op = X86_VONES;
    }
    void **constant = table_slot(&backend->arena, &backend->constants,
                                 hash_bytes(0, wanted.bytes, wanted.size), same_bytes, &wanted);
    if (!*constant)
        *constant = arena_copy(&backend->arena, &wanted, sizeof wanted);
    key.place = (X86Place){.anchor = AT_CONSTANT, .constant = *constant};
    return intern(s, &key, true);
}

X86Reg x86_splat_constant(X86Selector *s, uint64_t lane, uint32_t lane_bits, uint32_t size) {
    uint8_t bytes[32] = {0};
    for (uint32_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(lane >> (i * 8 % lane_bits));
    return x86_vector_constant(s, bytes, size);
}

const uint8_t *x86_constant_bytes(const X86Selector *s, X86Reg reg) {
    const X86Inst *def = x86_def(s->fn, reg);
    return !def->block && def->place.anchor == AT_CONSTANT ? def->place.constant->bytes : NULL;
}

static X86Reg scalar_constant(X86Selector *s, IrValue *value, uint32_t limb) {
    const IrType *type = value->type;
    if (value->op == IR_ADDRESS && !limb)
        return x86_global_address(s, value->global, value->offset);
    if (value->op == IR_DISTANCE && !limb) {
        X86Reg to = x86_reg(s, value->args[0]);
        return x86_op(s, X86_SUB, 8, to, x86_reg(s, value->args[1]));
    }
    uint64_t bits = value->op != IR_CONST ? 0 : type->bits > 64 ? value->words[limb] : value->bits;
    if (type->kind == TYPE_FLOAT)
        return x86_splat_constant(s, bits, type->bits, type->bits / 8);
    return x86_int_constant(s, bits);
}

static const X86Reg *constant_parts(X86Selector *s, IrValue *value) {
    uint32_t count = x86_part_count(value->type);
    X86Reg *parts = NEW_ARRAY(s->arena, X86Reg, MAX(count, 1));
    for (uint32_t at = 0, member = 0; at < count; member++) {
        if (!ir_is_aggregate(value->type)) {
            parts[at] = scalar_constant(s, value, at);
            at++;
            continue;
        }
        IrValue *element = ir_const_element(s->module, value, member);
        uint32_t length = x86_part_count(element->type);
        memcpy(parts + at, x86_parts(s, element), length * sizeof *parts);
        at += length;
    }
    return parts;
}

const X86Reg *x86_parts(X86Selector *s, IrValue *value) {
    const X86Reg *parts = x86_known_parts(s, value);
    if (!parts && value->block == &s->scalars->scratch) {
        x86_flush(s);
        parts = x86_known_parts(s, value);
    }
    if (parts)
        return parts;
    if (ir_is_vector(value->type))
        return x86_vector_parts(s, value);
    if (ir_is_constant(value))
        return constant_parts(s, value);
    /* Its users were expected to absorb it. This block need not dominate the others among them. */
    x86_select_inst(s, value);
    parts = x86_known_parts(s, value);
    *parts_of(s, value) = NULL;
    return parts;
}

X86Reg x86_reg(X86Selector *s, IrValue *value) {
    if (value->op == IR_CONST)
        return scalar_constant(s, value, 0);
    return x86_parts(s, value)[0];
}

void x86_select_member(X86Selector *s, IrValue *inst) {
    const IrType *aggregate = inst->args[0]->type;
    uint32_t first = 0, count = x86_part_count(ir_member_type(aggregate, inst->index));
    if (aggregate->kind == TYPE_ARRAY)
        first = inst->index * count;
    else
        for (uint32_t i = 0; i < inst->index; i++)
            first += x86_part_count(aggregate->members[i]);
    const X86Reg *whole = x86_parts(s, inst->args[0]);
    if (inst->op == IR_EXTRACT_VALUE) {
        x86_set_parts(s, inst, whole + first);
        return;
    }
    const X86Reg *member = x86_parts(s, inst->args[1]);
    X86Reg *parts = x86_new_parts(s, inst);
    memcpy(parts, whole, x86_part_count(aggregate) * sizeof *parts);
    memcpy(parts + first, member, count * sizeof *parts);
}
