/* Reorders the lanes of wide intermediate values so that widening and narrowing stay inside the
 * 128-bit halves of a register.
 *
 * Lanewise operations do not mind the order of their lanes. Between an unpack and a pack they can
 * keep the order that those give, and 64-bit lanes can be the even and the odd 32-bit ones, where
 * they lie. A region is a connected set of such operations on lanes of some width or more. If it
 * pays, each value that enters it is permuted and each that leaves is permuted back; selection then
 * merges these shuffles with the casts. */
#include "x86/vector/legalize.h"

typedef struct {
    uint32_t leader; /* The id of another member of its region; 0 for the one that stands for it. */
    int gain;        /* Of the region, in shuffles for each two registers. */
    IrValue *restored;
} Member;

typedef struct {
    Legalizer *l;
    uint32_t bits, value_count;
    Member *members;
} Regions;

enum { CROSSING = 2 };

/* The lane that goes to `place`. Each two registers are reordered alike. */
static uint32_t lane_at(uint32_t bits, uint32_t place) {
    if (bits == 64)
        return place / 8 * 8 + place % 4 * 2 + place / 4 % 2;
    uint32_t quarter = 128 / bits, index = place / quarter % 4;
    return index == 1 ? place + quarter : index == 2 ? place - quarter : place;
}

/* The same for an operand with `ratio` lanes for each of its user's. */
static uint32_t operand_lane_at(uint32_t bits, uint32_t ratio, uint32_t place) {
    return lane_at(bits, place / ratio) * ratio + place % ratio;
}

static bool is_wide(const Regions *r, const IrType *type) {
    return type->bits >= r->bits || type->bits == 1;
}

static bool is_member(const Regions *r, const IrValue *value) {
    bool sums = value->op == IR_DOT_WORDS || value->op == IR_DOT_BYTES;
    return value->id < r->value_count && (sums || ir_op_is(value->op, OP_LANEWISE)) &&
           value->type->lanes % (512 / r->bits) == 0 &&
           (is_wide(r, value->type) || value->args[0]->type->bits >= r->bits);
}

static bool is_inner_edge(const Regions *r, const IrValue *operand, const IrValue *user) {
    return is_member(r, operand) && is_member(r, user) && is_wide(r, operand->type) &&
           operand->block == user->block && operand->type->lanes == user->type->lanes;
}

static Member *region_of(const Regions *r, const IrValue *value) {
    Member *member = &r->members[value->id];
    for (; member->leader; member = &r->members[member->leader])
        if (r->members[member->leader].leader)
            member->leader = r->members[member->leader].leader;
    return member;
}

static bool ignores_order(const IrValue *user) {
    return ir_op_is(user->op, OP_REDUCES) && !ir_is_float(user->type);
}

static int entry_gain(const Regions *r, const IrValue *operand, const IrValue *user) {
    if (ir_is_constant(operand) || vector_is_splat(operand))
        return 0;
    if (user->op == IR_ZEXT || user->op == IR_SEXT) {
        bool doubles = user->type->bits == 2 * operand->type->bits;
        if (!is_wide(r, operand->type))
            return operand->op != IR_LOAD ? 1 : doubles ? 0 : -1; /* vpmovzx reads memory. */
    }
    if (operand->op != IR_SHUFFLE || r->bits == 64)
        return -CROSSING;
    uint32_t half = MAX(128 / operand->type->bits, 1),
             ratio = operand->type->lanes / user->type->lanes;
    bool crosses[2] = {false, false};
    for (uint32_t i = 0; i < operand->type->lanes; i++)
        for (uint32_t after = 0; after < 2; after++) {
            int32_t from = operand->mask[after ? operand_lane_at(r->bits, ratio, i) : i];
            crosses[after] |= from >= 0 && (uint32_t)from / half % 2 != i / half % 2;
        }
    return crosses[1] ? -CROSSING : crosses[0] * CROSSING;
}

static void weigh_edge(Regions *r, const IrValue *operand, const IrValue *user) {
    if (is_inner_edge(r, operand, user)) {
        Member *from = region_of(r, operand), *to = region_of(r, user);
        if (from != to) {
            to->gain += from->gain;
            from->leader = (uint32_t)(to - r->members);
        }
        /* A sign takes shifts to extend in place, unless a multiply does it. */
        if (operand->op == IR_SEXT && !is_wide(r, operand->args[0]->type) && user->op != IR_MUL)
            to->gain -= r->bits == 64 ? 2 * CROSSING : 1;
        return;
    }
    if (is_member(r, user))
        region_of(r, user)->gain += entry_gain(r, operand, user);
    if (is_member(r, operand) && is_wide(r, operand->type) && !ignores_order(user))
        region_of(r, operand)->gain -= CROSSING;
}

static bool narrows(const IrValue *inst) {
    return inst->op == IR_TRUNC || inst->op == IR_SNARROW || inst->op == IR_UNARROW;
}

static bool is_reordered(const Regions *r, const IrValue *value) {
    return is_member(r, value) && region_of(r, value)->gain > 0;
}

static IrValue *permuted(Regions *r, IrValue *x, IrValue *user) {
    uint32_t lanes = x->type->lanes;
    if (ir_is_undefined(x) || vector_is_splat(x))
        return x;
    int32_t *mask = NEW_ARRAY(r->l->arena, int32_t, lanes);
    IrValue **elements = NEW_ARRAY(r->l->arena, IrValue *, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        mask[i] = (int32_t)operand_lane_at(r->bits, lanes / user->type->lanes, i);
        elements[i] = x->op == IR_ELEMENTS ? x->args[mask[i]] : NULL;
    }
    IrBuilder builder = ir_builder_before(r->l->builder->fn, user);
    return x->op == IR_ELEMENTS ? ir_const_elements(r->l->module, x->type, elements)
                                : ir_shuffle(&builder, x, NULL, mask, lanes);
}

/* Builds the value in its first order, and keeps its lanes' places in the source true. */
static void restore(Regions *r, IrValue *inst) {
    IrBuilder builder = ir_builder_before(r->l->builder->fn, inst);
    builder.before = inst->next;
    uint32_t lanes = inst->type->lanes;
    int32_t *mask = NEW_ARRAY(r->l->arena, int32_t, lanes);
    Span *spans = inst->lane_spans ? NEW_ARRAY(&builder.fn->arena, Span, lanes) : NULL;
    for (uint32_t i = 0; i < lanes; i++) {
        mask[lane_at(r->bits, i)] = (int32_t)i;
        if (spans)
            spans[i] = inst->lane_spans[lane_at(r->bits, i)];
    }
    inst->lane_spans = spans;
    r->members[inst->id].restored = ir_shuffle(&builder, inst, NULL, mask, lanes);
}

static void reorder_operands(Regions *r, IrValue *user) {
    for (uint32_t i = 0; i < user->arg_count; i++) {
        IrValue *operand = user->args[i];
        if (!ir_is_vector(operand->type) || is_inner_edge(r, operand, user))
            continue;
        if (is_reordered(r, operand) && !ignores_order(user))
            operand = r->members[operand->id].restored;
        user->args[i] = is_reordered(r, user) ? permuted(r, operand, user) : operand;
    }
}

static void reorder_regions(Legalizer *l, uint32_t bits) {
    IrFunction *fn = l->builder->fn;
    Regions r = {l, bits, fn->value_count, NEW_ARRAY(l->arena, Member, fn->value_count)};
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            if (narrows(inst) && is_member(&r, inst) && !is_wide(&r, inst->type))
                region_of(&r, inst)->gain++;
            for (uint32_t i = 0; i < inst->arg_count; i++)
                if (ir_is_vector(inst->args[i]->type))
                    weigh_edge(&r, inst->args[i], inst);
        }
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (is_reordered(&r, inst))
                restore(&r, inst);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (inst->id < r.value_count)
                reorder_operands(&r, inst);
}

void vector_reorder_lanes(Legalizer *l) {
    uint32_t widths = 0; /* A bit for each width that some wide value is narrowed from or past. */
    IR_EACH_BLOCK (block, l->builder->fn)
        IR_EACH_INST (inst, block)
            if (narrows(inst) && inst->type->lanes >= 8 && vector_has_legal_lanes(inst->type))
                widths |= 2 * (inst->args[0]->type->bits - inst->type->bits);
    for (uint32_t bits = 16; bits <= 64; bits *= 2)
        if (widths & bits)
            reorder_regions(l, bits);
}
