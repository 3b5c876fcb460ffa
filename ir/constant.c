/* Makes constants, each once per module, and reads them. */
#include <math.h>

#include "base/bits.h"
#include "ir/ir.h"

static size_t word_count(const IrType *type) {
    return (type->bits + 63) / 64;
}

/* The bytes that tell a constant from the others of its opcode and type. */
static const void *contents(const IrValue *constant, size_t *size) {
    if (constant->op == IR_STRING) {
        *size = constant->type->size;
        return constant->bytes;
    }
    if (constant->arg_count) {
        *size = constant->arg_count * sizeof(IrValue *);
        return constant->args;
    }
    if (constant->op == IR_CONST && constant->words) {
        *size = word_count(constant->type) * sizeof(uint64_t);
        return constant->words;
    }
    *size = sizeof(IrGlobal *) + sizeof constant->offset;
    return &constant->global;
}

static bool same_constant(const void *item, const void *key) {
    const IrValue *a = item, *b = key;
    if (a->op != b->op || a->type != b->type)
        return false;
    size_t size = 0;
    const void *left = contents(a, &size), *right = contents(b, &size);
    return memcmp(left, right, size) == 0;
}

static IrValue *intern(IrModule *module, const IrValue *key) {
    size_t size = 0;
    const void *data = contents(key, &size);
    uint64_t hash = key->op == IR_CONST && !key->words
                        ? hash_mix(0, (uintptr_t)key->type) + key->bits
                        : hash_bytes((uintptr_t)key->type + key->op, data, size);
    void **slot = table_slot(&module->arena, &module->constants, hash, same_constant, key);
    if (!*slot) {
        IrValue *constant = *slot = COPY_ARRAY(&module->arena, IrValue, key, 1);
        if (key->op == IR_STRING)
            constant->bytes = arena_copy(&module->arena, data, size);
        else if (key->arg_count)
            constant->args = arena_copy(&module->arena, data, size);
        else if (key->op == IR_CONST && key->words)
            constant->words = arena_copy(&module->arena, data, size);
    }
    return *slot;
}

static IrValue *wide_const(IrModule *module, const IrType *type, const uint64_t *words,
                           size_t given) {
    Arena scratch = {0};
    size_t count = word_count(type);
    uint64_t *all = memcpy(NEW_ARRAY(&scratch, uint64_t, count), words, given * sizeof *words);
    all[count - 1] &= low_bits((type->bits - 1) % 64 + 1);
    IrValue *constant =
        intern(module, &(IrValue){.op = IR_CONST, .type = type, .bits = all[0], .words = all});
    arena_free(&scratch);
    return constant;
}

IrValue *ir_const(IrModule *module, const IrType *type, uint64_t bits) {
    if (type->bits > 64)
        return ir_const_splat(module, type, wide_const(module, type->lane, &bits, 1));

    bits &= low_bits(type->bits);
    IrValue **recent =
        &module->recent_numbers[((uintptr_t)type->lane + bits) % COUNT(module->recent_numbers)];
    if (!*recent || (*recent)->type != type->lane || (*recent)->bits != bits)
        *recent = intern(module, &(IrValue){.op = IR_CONST, .type = type->lane, .bits = bits});
    return ir_const_splat(module, type, *recent);
}

IrValue *ir_const_words(IrModule *module, const IrType *type, const uint64_t *words) {
    return type->bits > 64 ? wide_const(module, type, words, word_count(type))
                           : ir_const(module, type, words[0]);
}

IrValue *ir_const_float(IrModule *module, const IrType *type, double number) {
    return ir_const(module, type, float_to_bits(number, type->bits));
}

IrValue *ir_const_zero(IrModule *module, const IrType *type) {
    return ir_is_aggregate(type) ? intern(module, &(IrValue){.op = IR_ZEROS, .type = type})
                                 : ir_const(module, type, 0);
}

IrValue *ir_undef(IrModule *module, const IrType *type) {
    return intern(module, &(IrValue){.op = IR_UNDEF, .type = type});
}

IrValue *ir_poison(IrModule *module, const IrType *type) {
    return intern(module, &(IrValue){.op = IR_POISON, .type = type});
}

IrValue *ir_const_elements(IrModule *module, const IrType *type, IrValue *const *elements) {
    uint32_t count = ir_is_vector(type) ? type->lanes : (uint32_t)type->count, alike = 0;
    if (!count)
        return ir_const_zero(module, type);
    while (alike < count && elements[alike]->op == elements[0]->op)
        alike++;
    if (alike == count && ir_is_undefined(elements[0]))
        return intern(module, &(IrValue){.op = elements[0]->op, .type = type});
    IrValue key = {
        .op = IR_ELEMENTS, .type = type, .args = (IrValue **)elements, .arg_count = count};
    return intern(module, &key);
}

IrValue *ir_const_splat(IrModule *module, const IrType *type, IrValue *lane) {
    if (!ir_is_vector(type))
        return lane;
    Arena scratch = {0};
    IrValue *few[64];
    IrValue **lanes = type->lanes <= COUNT(few) ? few : NEW_ARRAY(&scratch, IrValue *, type->lanes);
    for (uint32_t i = 0; i < type->lanes; i++)
        lanes[i] = lane;
    IrValue *splat = ir_const_elements(module, type, lanes);
    arena_free(&scratch);
    return splat;
}

IrValue *ir_const_string(IrModule *module, const IrType *type, const char *bytes) {
    return type->size ? intern(module, &(IrValue){.op = IR_STRING, .type = type, .bytes = bytes})
                      : ir_const_zero(module, type);
}

IrValue *ir_const_address(IrModule *module, const IrType *type, IrGlobal *global, int64_t offset) {
    return intern(module,
                  &(IrValue){.op = IR_ADDRESS, .type = type, .global = global, .offset = offset});
}

IrValue *ir_const_distance(IrModule *module, const IrType *type, IrValue *to, IrValue *from) {
    IrValue *ends[] = {to, from};
    return intern(module,
                  &(IrValue){.op = IR_DISTANCE, .type = type, .args = ends, .arg_count = 2});
}

IrValue *ir_const_element(IrModule *module, IrValue *constant, uint64_t index) {
    const IrType *whole = constant->type;
    const IrType *type = ir_is_aggregate(whole) ? ir_member_type(whole, index) : whole->lane;
    switch (constant->op) {
    case IR_ELEMENTS: return constant->args[index];
    case IR_STRING: return ir_const(module, type, (uint8_t)constant->bytes[index]);
    case IR_ZEROS: return ir_const_zero(module, type);
    case IR_UNDEF: return ir_undef(module, type);
    case IR_POISON: return ir_poison(module, type);
    default: return constant;
    }
}

bool ir_match_const(const IrValue *value, uint64_t *bits) {
    if (value->op == IR_ELEMENTS && ir_is_vector(value->type)) {
        const IrValue *lane = value->args[0];
        for (uint32_t i = 1; i < value->arg_count; i++)
            if (lane->op == IR_POISON)
                lane = value->args[i];
            else if (value->args[i] != lane && value->args[i]->op != IR_POISON)
                return false;
        value = lane;
    }
    if (value->op != IR_CONST || value->words)
        return false;
    *bits = value->bits;
    return true;
}

bool ir_is_const(const IrValue *value, uint64_t bits) {
    uint64_t found = 0;
    return ir_match_const(value, &found) && found == (bits & low_bits(value->type->bits));
}

double ir_float_value(const IrValue *constant) {
    return float_from_bits(constant->bits, constant->type->bits);
}

IrValue *ir_identity(IrModule *module, IrOp op, const IrType *type) {
    if (type->bits > 64 || (op == IR_SDIV && type->bits == 1)) /* The i1 1 is -1. */
        return NULL;
    bool is_float = ir_is_float(type);
    uint64_t greatest = low_bits(type->bits - 1);
    switch (ir_op_info[op].identity) {
    case IDENTITY_NONE: break;
    case IDENTITY_ZERO: return ir_const(module, type, 0);
    case IDENTITY_ONE:
        return is_float ? ir_const_float(module, type, 1) : ir_const(module, type, 1);
    case IDENTITY_ALL_ONES: return ir_const(module, type, UINT64_MAX);
    case IDENTITY_GREATEST:
        return is_float ? ir_const_float(module, type, INFINITY) : ir_const(module, type, greatest);
    case IDENTITY_LEAST:
        return is_float ? ir_const_float(module, type, -INFINITY)
                        : ir_const(module, type, ~greatest);
    case IDENTITY_MINUS_ZERO: return ir_const_float(module, type, -0.0);
    }
    return NULL;
}
