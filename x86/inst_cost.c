/* What one IR instruction costs. A scalar one has a row in a table. A vector one that is no single
 * instruction is legalized in a scratch function, whose instructions are then added up, so a price
 * follows the sequence that is really emitted. */
#include "ir/target.h"
#include "x86/legalize/legalize.h"
#include "x86/select/select.h"

enum { FREE = -1, CALL_COST = 40 * COST_UNIT, KEY_OPERANDS = 3 };

/* Where it is not COST_UNIT. */
static const int16_t scalar_costs[IR_OP_COUNT] = {
    [IR_PHI] = FREE,    [IR_FREEZE] = FREE,   [IR_TRUNC] = FREE,    [IR_PTRTOINT] = FREE,
    [IR_ALLOCA] = FREE, [IR_INTTOPTR] = FREE, [IR_JUMP] = FREE,     [IR_EXTRACT_VALUE] = FREE,
    [IR_ZEXT] = 1,      [IR_SEXT] = 2,        [IR_GEP] = 1,         [IR_INSERT_VALUE] = FREE,
    [IR_MUL] = 5,       [IR_UDIV] = 40,       [IR_SDIV] = 40,       [IR_UREM] = 40,
    [IR_SREM] = 40,     [IR_FDIV] = 16,       [IR_SQRT] = 16,       [IR_FREM] = CALL_COST,
    [IR_ABS] = 8,       [IR_SMIN] = 8,        [IR_SMAX] = 8,        [IR_CALL] = CALL_COST,
    [IR_UMIN] = 8,      [IR_UMAX] = 8,        [IR_SADD_SAT] = 20,   [IR_SSUB_SAT] = 20,
    [IR_UADD_SAT] = 10, [IR_USUB_SAT] = 10,   [IR_BITREVERSE] = 60, [IR_POWI] = CALL_COST,
    [IR_MINNUM] = 16,   [IR_MAXNUM] = 16,     [IR_MINIMUM] = 16,    [IR_MAXIMUM] = 20,
    [IR_COPYSIGN] = 12, [IR_FLOOR] = 8,       [IR_CEIL] = 8,        [IR_FTRUNC] = 8,
    [IR_RINT] = 8,      [IR_NEARBYINT] = 8,   [IR_ROUNDEVEN] = 8,   [IR_ROUND] = 20,
    [IR_FPTRUNC] = 8,   [IR_FPEXT] = 8,       [IR_FPTOSI] = 8,      [IR_FPTOUI] = 8,
    [IR_SITOFP] = 8,    [IR_UITOFP] = 8,
};

static int scalar_cost(const IrValue *inst) {
    int cost = scalar_costs[inst->op] ? MAX(scalar_costs[inst->op], 0) : COST_UNIT;
    if (ir_op_is(inst->op, OP_LIBM))
        return CALL_COST;
    if (ir_op_is(inst->op, OP_TRAPS) && inst->args[1]->op == IR_CONST)
        cost = inst->op == IR_UREM || inst->op == IR_SREM ? 5 * COST_UNIT : 3 * COST_UNIT;
    if (inst->op == IR_UITOFP && inst->args[0]->type->bits == 64 && !(inst->flags & FLAG_NNEG))
        cost = 9 * COST_UNIT;
    if (inst->op == IR_SELECT && ir_is_float(inst->type))
        cost = 2 * COST_UNIT;
    return cost * (int)MAX((inst->type->bits + 63) / 64, 1);
}

static int register_count(const IrType *type) {
    return (int)x86_vector_part_count(type);
}

static int direct_cost(const X86Backend *backend, const IrValue *inst) {
    const X86Form *form = &backend->forms[x86_direct_op(inst)];
    uint32_t size = (uint32_t)MAX(inst->type->store_size, inst->args[0]->type->store_size);
    uint32_t cycles = (size + 31) / 32 * form->micro_op_count + (size + 15) / 16 * form->divider;
    return (int)cycles * COST_UNIT;
}

/* A tail takes one access for each power of two in it, and a shuffle for each but the first. */
static int access_cost(const IrType *type) {
    int tail = __builtin_popcountll(type->store_size % 32);
    return ((int)(type->store_size / 32) + (tail ? 2 * tail - 1 : 0)) * COST_UNIT;
}

static int lane_cost(const IrType *vector, const IrValue *index) {
    uint64_t offset = index->bits * vector->bits / 8 % 32;
    int steps = (offset % 16 != 0) + !ir_is_float(vector);
    return steps * COST_UNIT + (offset >= 16 ? COST_UNIT / 2 : 0); /* Lanes share a half's move. */
}

static int shuffle_cost(const IrTarget *target, const IrValue *shuffle) {
    enum { MOST_LANES = 1024 };
    uint32_t bits = MAX(shuffle->type->bits, 8), length = shuffle->type->lanes;
    if (length > MOST_LANES || bits > 64 || !is_power_of_two(bits))
        return COST_UNIT;

    /* The second source starts in a register of its own. */
    int32_t lanes = (int32_t)shuffle->args[0]->type->lanes, mask[MOST_LANES];
    int32_t gap = (int32_t)round_up(lanes, target->vector_bits / bits) - lanes;
    for (uint32_t i = 0; i < length; i++)
        mask[i] = shuffle->mask[i] < lanes ? shuffle->mask[i] : shuffle->mask[i] + gap;
    return x86_shuffle_cost(target, bits, mask, length, false);
}

/* Leaves out the vector loads and stores, which stand for the operands and the users. */
static int legal_cost(const X86Backend *backend, const IrValue *inst) {
    const IrType *source = inst->arg_count ? inst->args[0]->type : inst->type;
    if (!ir_is_vector(inst->type) && !ir_is_vector(source))
        return inst->flags & FLAG_VOLATILE ? 0 : scalar_cost(inst);

    switch (inst->op) {
    case IR_SHUFFLE: return shuffle_cost(&backend->target, inst);
    case IR_EXTRACT: return lane_cost(source, inst->args[1]);
    case IR_INSERT: return lane_cost(source, inst->args[2]);
    case IR_BITCAST: return ir_is_vector(source) == ir_is_vector(inst->type) ? 0 : COST_UNIT;
    case IR_ZEXT:
    case IR_SEXT: /* All but the first register also need their lanes brought down. */
        return (3 * register_count(inst->type) - 1) * COST_UNIT / 2;
    case IR_MASKED_LOAD: return 2 * register_count(inst->type) * COST_UNIT;
    case IR_MASKED_STORE: return 8 * register_count(source) * COST_UNIT;
    default: return x86_direct_op(inst) ? direct_cost(backend, inst) : 0;
    }
}

/* The lanes at which a mask of this instruction is likely to be kept. */
static const IrType *mask_lanes(IrModule *module, const IrValue *inst, const IrType *mask) {
    const IrType *like = vector_is_mask(inst->type) ? inst->args[0]->type : inst->type;
    if (ir_is_vector(like) && vector_has_legal_lanes(like))
        return ir_with_int_bits(module, mask, like->bits);
    return ir_with_int_bits(module, mask, mask->lanes <= 8 ? 32 : mask->lanes <= 16 ? 16 : 8);
}

static IrValue *unknown(IrBuilder *b, const IrType *type) {
    IrValue *load = ir_load(b, type, ir_poison(b->fn->module, ir_ptr_type(b->fn->module)), 1);
    load->flags = FLAG_VOLATILE;
    return load;
}

/* Builds a copy of `inst` on unknown operands, and a user. Returns what the stand-ins cost. */
static int build_alone(IrBuilder *b, const IrValue *inst) {
    IrModule *module = b->fn->module;
    IrValue *copy = ir_new_inst(b->fn, inst->op, inst->type, inst->args, inst->arg_count);
    copy->predicate = inst->predicate;
    copy->flags = inst->flags;
    copy->element = inst->element;
    int overhead = 0;

    for (uint32_t i = 0; i < inst->arg_count; i++) {
        const IrType *type = inst->args[i]->type;
        if (ir_is_constant(inst->args[i]))
            continue;
        if (vector_is_mask(type)) {
            IrValue *lanes = unknown(b, mask_lanes(module, inst, type));
            copy->args[i] = ir_compare(b, ICMP_EQ, lanes, lanes);
            overhead += register_count(lanes->type) * COST_UNIT;
        } else {
            copy->args[i] = unknown(b, type);
        }
    }

    ir_insert(b->block, NULL, copy);
    if (vector_is_mask(copy->type))
        copy = ir_cast(b, IR_SEXT, copy, mask_lanes(module, inst, copy->type));
    if (copy->type->kind != TYPE_VOID)
        ir_store(b, copy, ir_poison(module, ir_ptr_type(module)), 1)->flags = FLAG_VOLATILE;
    return overhead;
}

static int measure(const X86Backend *backend, const IrValue *inst) {
    IrSignature signature = {.result.type = ir_void_type(backend->module)};
    IrGlobal global = {.signature = &signature};
    IrFunction *fn = ir_new_function(backend->module, &global);
    IrBuilder builder = {.fn = fn, .block = ir_new_block(fn, NULL)};
    int cost = -build_alone(&builder, inst);
    if (x86_legalize_vectors(fn, NULL)) {
        IR_EACH_INST (part, builder.block)
            cost += legal_cost(backend, part);
    } else {
        cost = CALL_COST * (int)inst->type->lanes;
    }
    ir_free_function(fn);
    return MAX(cost, 0);
}

typedef struct {
    uint64_t operation;
    const void *type, *element;
    const void *operands[KEY_OPERANDS]; /* Each a constant, or else its type. */
    int cost;
} CostMemo;

static bool same_question(const void *item, const void *key) {
    return memcmp(item, key, offsetof(CostMemo, cost)) == 0;
}

static bool extends_doubleword(const IrValue *value) {
    return value->op == IR_SEXT && value->args[0]->type->bits == 32;
}

int x86_inst_cost(const IrTarget *target, const IrValue *inst) {
    X86Backend *backend = target->state;
    const IrType *type = ir_data_type(inst);
    bool is_vector = ir_is_vector(type) || ir_op_is(inst->op, OP_REDUCES) ||
                     (inst->arg_count && ir_is_vector(inst->args[0]->type));
    if (!is_vector || inst->op == IR_PHI || inst->op == IR_CALL || inst->op == IR_RET ||
        inst->op == IR_EXTRACT_VALUE)
        return scalar_cost(inst);
    if (inst->op == IR_SHUFFLE)
        return shuffle_cost(target, inst);
    if ((inst->op == IR_LOAD || inst->op == IR_STORE) && vector_has_legal_lanes(type))
        return access_cost(type);
    if (inst->op == IR_MUL && type->bits == 64 && extends_doubleword(inst->args[0]) &&
        extends_doubleword(inst->args[1]))
        return register_count(type) * COST_UNIT; /* vpmuldq */
    if (x86_direct_op(inst) && !(inst->op == IR_MUL && ir_is_constant(inst->args[1])))
        return direct_cost(backend, inst);

    CostMemo key = {.operation = (uint64_t)inst->flags << 16 | inst->op << 8 | inst->predicate,
                    .type = type,
                    .element = inst->op == IR_GEP ? inst->element : NULL};
    for (uint32_t i = 0; i < MIN(inst->arg_count, KEY_OPERANDS); i++)
        key.operands[i] =
            ir_is_constant(inst->args[i]) ? (const void *)inst->args[i] : inst->args[i]->type;

    void **memo = table_slot(&backend->arena, &backend->inst_costs,
                             hash_bytes(0, &key, offsetof(CostMemo, cost)), same_question, &key);
    if (!*memo) {
        key.cost = measure(backend, inst);
        *memo = COPY_ARRAY(&backend->arena, CostMemo, &key, 1);
    }
    return ((const CostMemo *)*memo)->cost;
}
