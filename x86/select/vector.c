/* Selects legal vector IR. A value is a row of bytes (x86/shuffle/lanes.h): what only moves lanes
 * makes a new row and no code, and what computes takes one instruction for each register. */
#include "x86/legalize/legalize.h"
#include "x86/select/scalar.h"
#include "x86/shuffle/lanes.h"

typedef struct X86Vectors {
    VEC(X86Lanes *) rows; /* By value id. */
    const uint64_t *demand;
} Vectors;

uint32_t x86_vector_part_count(const IrType *type) {
    return (uint32_t)(type->store_size + 31) / 32;
}

uint32_t x86_vector_part_size(const IrType *type) {
    return type->store_size <= 16 ? 16 : 32;
}

static uint32_t size_of(const IrValue *value) {
    return (uint32_t)value->type->store_size;
}

static X86Lanes **row_slot(X86Selector *s, const IrValue *value) {
    while (s->vectors->rows.count <= value->id)
        VEC_PUSH(s->arena, s->vectors->rows, NULL);
    return &s->vectors->rows.items[value->id];
}

static void start(X86Selector *s) {
    if (s->vectors)
        return;
    s->vectors = NEW(s->arena, Vectors);
    s->vectors->demand = x86_demanded_bytes(s->fn->ir, s->arena);
}

/* Whether any of these bytes of a value counts. */
static bool is_demanded(const X86Selector *s, const IrValue *value, uint32_t first,
                        uint32_t count) {
    if (first >= size_of(value))
        return false;
    return size_of(value) > 64 || value->id >= s->uses.value_count ||
           (s->vectors->demand[value->id] >> first & low_bits(count));
}

static X86Lanes *scalar_row(X86Selector *s, IrValue *scalar) {
    if (ir_is_undefined(scalar))
        return x86_lanes_free(s, size_of(scalar));
    if (scalar->op == IR_CONST)
        return x86_lanes_of_constant(s, &scalar->bits, size_of(scalar));
    return x86_lanes_of_scalar(s, x86_reg(s, scalar), size_of(scalar));
}

/* Lanes that are undefined or past the end repeat others, so that a splat stays one and no division
 * meets a zero. */
static X86Lanes *constant_row(X86Selector *s, IrValue *constant, uint32_t size) {
    if (constant->op != IR_ELEMENTS)
        return x86_lanes_free(s, size);
    if (!vector_has_legal_lanes(constant->type)) { /* A member of a constant aggregate. */
        x86_refuse(s, "a struct or array member whose lanes are not 8, 16, 32 or 64 bits wide is "
                      "not supported in a constant");
        return x86_lanes_free(s, size);
    }

    uint32_t lane_size = constant->type->bits / 8, lanes = constant->arg_count;
    uint8_t *bytes = arena_alloc(s->arena, size);
    uint64_t filler = 0;
    for (uint32_t i = 0; i < lanes; i++)
        filler = constant->args[i]->op == IR_CONST ? constant->args[i]->bits : filler;

    for (uint32_t at = 0; at < size; at += lane_size) {
        const IrValue *lane = constant->args[at / lane_size % lanes];
        memcpy(bytes + at, lane->op == IR_CONST ? &lane->bits : &filler, lane_size);
    }

    X86Lanes *row = x86_lanes_of_constant(s, bytes, size);
    for (uint32_t i = 0; i < lanes; i++)
        if (constant->args[i]->op != IR_CONST && !ir_is_undefined(constant->args[i]))
            row = x86_lanes_insert(s, row, scalar_row(s, constant->args[i]), i * lane_size);
    return row;
}

static X86Lanes *row_of(X86Selector *s, IrValue *value) {
    if (!ir_is_vector(value->type))
        return scalar_row(s, value);
    if (ir_is_constant(value))
        return constant_row(s, value, size_of(value));
    if (!*row_slot(s, value)) {
        const X86Reg *parts = x86_parts(s, value);
        if (!*row_slot(s, value))
            *row_slot(s, value) = x86_lanes_of_regs(s, parts, size_of(value));
    }
    return *row_slot(s, value);
}

/* A constant fills its last register, so that it can be a memory operand. */
static X86Lanes *operand_row(X86Selector *s, IrValue *value) {
    return ir_is_constant(value) ? constant_row(s, value, (uint32_t)round_up(size_of(value), 16))
                                 : row_of(s, value);
}

static X86Reg *registers_of(X86Selector *s, X86Lanes *row) {
    uint32_t count = (x86_lanes_size(row) + 31) / 32;
    X86Reg *regs = NEW_ARRAY(s->arena, X86Reg, count);
    for (uint32_t i = 0; i < count; i++)
        regs[i] = x86_lanes_reg(s, row, i);
    return regs;
}

const X86Reg *x86_vector_parts(X86Selector *s, IrValue *value) {
    start(s);
    return registers_of(s, operand_row(s, value));
}

/* A register that starts with `size` bytes from `offset` on, or as many as the row has. */
static X86Reg register_at(X86Selector *s, X86Lanes *row, uint32_t offset, uint32_t size) {
    if (offset % 32 == 0 && (size == 32 || offset + size >= x86_lanes_size(row)))
        return x86_lanes_reg(s, row, offset / 32);
    return x86_lanes_reg(s, x86_lanes_slice(s, row, offset, size), 0);
}

/* Each instruction takes 32 bytes of the widest value, and the matching share of the others. */
static X86Lanes *compute(X86Selector *s, IrValue *inst, X86Op op) {
    bool has_count = op == X86_VPSLLW_BY || op == X86_VPSRLW_BY || op == X86_VPSRAW_BY;
    uint32_t widest = MAX(size_of(inst), size_of(inst->args[0]));
    uint32_t share = 32 * size_of(inst) / widest,
             operand_share = 32 * size_of(inst->args[0]) / widest;
    uint32_t steps = (widest + 31) / 32, immediate = inst->op == IR_MACHINE ? inst->immediate : 0;
    X86Lanes *operands[3];
    for (uint32_t i = 0; i < inst->arg_count; i++)
        operands[i] = operand_row(s, inst->args[i]);

    X86Reg *results = NEW_ARRAY(s->arena, X86Reg, steps);
    for (uint32_t step = 0; step < steps; step++) {
        if (!is_demanded(s, inst, step * share, share)) {
            results[step] = x86_splat_constant(s, 0, 64, 32);
            continue;
        }
        uint32_t size = is_demanded(s, inst, step * share + share / 2, share / 2) ? 32 : 16;
        X86Reg regs[3] = {0};
        for (uint32_t i = 0; i < inst->arg_count; i++)
            regs[i] = register_at(s, operands[i], i && has_count ? 0 : step * operand_share,
                                  operand_share * size / 32);
        /* The scalar form can fold the load of a last, single lane. */
        bool is_one_lane = size_of(inst) - step * share == inst->type->bits / 8;
        X86Inst *made = x86_add_inst(s, is_one_lane ? x86_one_lane_form(op) : op, size, regs[0],
                                     regs[1], regs[2], immediate);
        made->origin = x86_origin_of_piece(s, inst, step * share, share * size / 32);
        results[step] = made->result;
    }

    if (share == 32 || steps == 1)
        return x86_lanes_of_regs(s, results, size_of(inst));
    X86Lanes *row = x86_lanes_free(s, steps * share);
    for (uint32_t step = 0; step < steps; step++)
        row = x86_lanes_insert(s, row, x86_lanes_of_regs(s, &results[step], share), step * share);
    return x86_lanes_slice(s, row, 0, size_of(inst));
}

static X86Reg sign_bits(X86Selector *s, const IrValue *inst) {
    IrValue *vector = inst->args[0];
    uint32_t size = x86_vector_part_size(vector->type);
    X86Reg bits =
        x86_op(s, x86_direct_op(inst), size, x86_lanes_reg(s, operand_row(s, vector), 0), 0);
    return x86_zero_from(s, bits, size * 8 / vector->type->bits);
}

/* Returns what a load gives, and NULL for a store. */
static X86Lanes *masked_access(X86Selector *s, const IrValue *inst) {
    static const X86Op ops[2][2] = {{X86_VMASKLOADD, X86_VMASKLOADQ},
                                    {X86_VMASKSTORED, X86_VMASKSTOREQ}};
    bool stores = inst->op == IR_MASKED_STORE;
    IrValue *mask = inst->args[1 + stores];
    X86Address address = x86_address(s, inst->args[stores]);
    const X86Reg *masks = x86_vector_parts(s, mask);
    const X86Reg *data = stores ? x86_vector_parts(s, inst->args[0]) : NULL;
    X86Reg *results = NEW_ARRAY(s->arena, X86Reg, x86_vector_part_count(mask->type));

    for (uint32_t at = 0, part = 0; at < size_of(mask); at += 32, part++)
        results[part] =
            x86_memory_op(s, ops[stores][mask->type->bits == 64], MIN(size_of(mask) - at, 32),
                          x86_displace(address, at), masks[part], stores ? data[part] : 0)
                ->result;
    return stores ? NULL : x86_lanes_of_regs(s, results, size_of(inst));
}

static X86Lanes *shuffle(X86Selector *s, const IrValue *inst) {
    uint32_t lanes = inst->type->lanes, lane_size = inst->type->bits / 8;
    int32_t *mask = NEW_ARRAY(s->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        mask[i] = is_demanded(s, inst, i * lane_size, lane_size) ? inst->mask[i] : MASK_UNDEF;
    X86Lanes *first = row_of(s, inst->args[0]);
    return x86_lanes_shuffle(s, first, row_of(s, inst->args[1]), mask, lanes, lane_size);
}

/* Whether the first operand or the only user is a shuffle that would vanish in a merged one. */
static bool is_next_to_shuffle(const X86Selector *s, const IrValue *inst) {
    const IrValue *source = inst->args[0];
    if (source->op == IR_BITCAST && x86_has_one_use(s, source))
        source = source->args[0];
    if ((source->op == IR_SHUFFLE || source->op == IR_ZEXT) && x86_has_one_use(s, source))
        return true;
    const IrValue *user = x86_only_user(s, inst);
    if (user && user->op == IR_BITCAST)
        user = x86_only_user(s, user);
    return user && user->op == IR_SHUFFLE;
}

/* A logical shift by whole bytes and an `and` that keeps whole bytes are shuffles too. */
static X86Lanes *as_shuffle(X86Selector *s, const IrValue *inst, X86Op op) {
    bool left = op == X86_VPSLLW || op == X86_VPSLLD || op == X86_VPSLLQ;
    bool right = op == X86_VPSRLW || op == X86_VPSRLD || op == X86_VPSRLQ;
    bool masks = inst->op == IR_AND && inst->args[1]->op == IR_ELEMENTS;
    if (!(masks || ((left || right) && inst->immediate % 8 == 0)) || !is_next_to_shuffle(s, inst))
        return NULL;

    uint32_t lane_size = inst->type->bits / 8;
    uint32_t moved = masks ? 0 : left ? -(inst->immediate / 8) : inst->immediate / 8;
    int32_t *mask = NEW_ARRAY(s->arena, int32_t, size_of(inst));
    for (uint32_t i = 0; i < size_of(inst); i++) {
        const IrValue *lane = masks ? inst->args[1]->args[i / lane_size] : NULL;
        uint8_t kept = lane ? (uint8_t)(lane->bits >> i % lane_size * 8) : UINT8_MAX;
        if ((lane && lane->op != IR_CONST) || (kept && kept != UINT8_MAX))
            return NULL;
        mask[i] = kept && i % lane_size + moved < lane_size ? (int32_t)(i + moved) : MASK_ZERO;
        if (!is_demanded(s, inst, i, 1))
            mask[i] = MASK_UNDEF;
    }
    return x86_lanes_shuffle(s, row_of(s, inst->args[0]), NULL, mask, size_of(inst), 1);
}

static X86Lanes *select_row(X86Selector *s, IrValue *inst) {
    IrValue **args = inst->args;
    uint32_t lane_size = inst->type->bits / 8;
    switch (inst->op) {
    case IR_LOAD: return x86_lanes_of_memory(s, x86_access(s, inst), size_of(inst));
    case IR_MASKED_LOAD: return masked_access(s, inst);
    case IR_BITCAST: return row_of(s, args[0]);
    case IR_SHUFFLE: return shuffle(s, inst);
    case IR_FREEZE: /* In registers, bytes that were free are fixed. */
        return x86_lanes_of_regs(s, x86_vector_parts(s, args[0]), size_of(inst));
    case IR_INSERT: {
        X86Lanes *row = row_of(s, args[0]);
        return x86_lanes_insert(s, row, row_of(s, args[1]), (uint32_t)args[2]->bits * lane_size);
    }
    case IR_ZEXT:
    case IR_SEXT:
        return x86_lanes_resize(s, row_of(s, args[0]), args[0]->type->bits / 8, lane_size,
                                inst->op == IR_SEXT);
    default: {
        X86Op op = x86_direct_op(inst);
        X86Lanes *row = as_shuffle(s, inst, op);
        return row ? row : compute(s, inst, op);
    }
    }
}

static X86Reg select_scalar(X86Selector *s, const IrValue *inst) {
    if (inst->op == IR_MACHINE)
        return sign_bits(s, inst);
    uint32_t lane = inst->op == IR_EXTRACT ? (uint32_t)inst->args[1]->bits : 0;
    return x86_lanes_scalar(s, row_of(s, inst->args[0]), lane * size_of(inst), size_of(inst),
                            ir_is_float(inst->type));
}

bool x86_is_stored_lane(const X86Selector *s, const IrValue *value) {
    const IrValue *user = value->op == IR_EXTRACT ? x86_only_user(s, value) : NULL;
    return user && user->op == IR_STORE && user->args[0] == value && user->block == value->block;
}

static X86Lanes *stored_row(X86Selector *s, IrValue *value) {
    if (!x86_is_stored_lane(s, value))
        return row_of(s, value);
    uint32_t offset = (uint32_t)value->args[1]->bits * size_of(value);
    return x86_lanes_slice(s, row_of(s, value->args[0]), offset, size_of(value));
}

/* Whether it moves lanes or is one instruction, as the legalizer leaves all that it knows. */
static bool is_legal(const IrValue *inst) {
    static const bool moves[IR_OP_COUNT] = {
        [IR_LOAD] = true,    [IR_STORE] = true,   [IR_MASKED_LOAD] = true, [IR_MASKED_STORE] = true,
        [IR_BITCAST] = true, [IR_SHUFFLE] = true, [IR_FREEZE] = true,      [IR_INSERT] = true,
        [IR_EXTRACT] = true, [IR_ZEXT] = true,    [IR_SEXT] = true};
    return moves[inst->op] || x86_direct_op(inst);
}

void x86_select_vector(X86Selector *s, IrValue *inst) {
    if (!is_legal(inst)) {
        x86_refuse(s, "the back end has no code for '%s' on vectors",
                   ir_op_info[inst->op].spelling);
        return;
    }
    if (inst->op == IR_MACHINE && inst->type->kind == TYPE_FLOAT) {
        x86_select_float(s, inst);
        return;
    }

    start(s);
    if (inst->op == IR_STORE) {
        X86Lanes *row = stored_row(s, inst->args[0]);
        x86_lanes_store(s, row, x86_access(s, inst));
    } else if (x86_is_stored_lane(s, inst)) {
        return;
    } else if (inst->op == IR_MASKED_STORE) {
        masked_access(s, inst);
    } else if (!ir_is_vector(inst->type)) {
        x86_set_reg(s, inst, select_scalar(s, inst));
    } else {
        X86Lanes *row = select_row(s, inst);
        if (x86_leaves_block(s, inst)) /* Its shuffles must not sink to its users. */
            x86_set_parts(s, inst, registers_of(s, row));
        else
            *row_slot(s, inst) = row;
    }
}
