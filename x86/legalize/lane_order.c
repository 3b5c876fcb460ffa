/* Reorders the lanes of wide intermediate values so that widening and narrowing stay inside the
 * 128-bit halves of a register.
 *
 * Lanewise operations do not mind the order of their lanes. Between an unpack and a pack they can
 * keep the order that those give, and 64-bit lanes can be the even and the odd 32-bit ones, where
 * they lie. A region is a connected set of such operations on lanes of some width or more. If it
 * pays, each value that enters it is permuted and each that leaves is permuted back; selection then
 * merges these shuffles with the casts. */
#include "base/sets.h"
#include "x86/legalize/legalize.h"

typedef struct {
    int gain; /* Of the region, in shuffles for each two registers. */
    IrValue *restored;
} RegionMember;

typedef struct {
    IrRewriter *r;
    uint32_t bits, value_count;
    RegionMember *members; /* By id, as is `sets`. */
    uint32_t *sets;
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

static bool is_wide(const Regions *regions, const IrType *type) {
    return type->bits >= regions->bits || type->bits == 1;
}

static bool is_member(const Regions *regions, const IrValue *value) {
    bool sums = value->op == IR_DOT_WORDS || value->op == IR_DOT_BYTES;
    return value->id < regions->value_count && (sums || ir_op_is(value->op, OP_LANEWISE)) &&
           value->type->lanes % (512 / regions->bits) == 0 &&
           (is_wide(regions, value->type) || value->args[0]->type->bits >= regions->bits);
}

static bool is_inner_edge(const Regions *regions, const IrValue *operand, const IrValue *user) {
    return is_member(regions, operand) && is_member(regions, user) &&
           is_wide(regions, operand->type) && operand->block == user->block &&
           operand->type->lanes == user->type->lanes;
}

static RegionMember *region_of(const Regions *regions, const IrValue *value) {
    return &regions->members[set_of(regions->sets, value->id)];
}

static bool ignores_order(const IrValue *user) {
    return ir_op_is(user->op, OP_REDUCES) && !ir_is_float(user->type);
}

static int entry_gain(const Regions *regions, IrValue *operand, const IrValue *user) {
    if (ir_is_constant(operand) || ir_splat_source(operand))
        return 0;
    if (ir_is_extension(user)) {
        bool doubles = user->type->bits == 2 * operand->type->bits;
        if (!is_wide(regions, operand->type))
            return operand->op != IR_LOAD ? 1 : doubles ? 0 : -1; /* vpmovzx reads memory. */
    }

    if (operand->op != IR_SHUFFLE || regions->bits == 64)
        return -CROSSING;
    uint32_t half = MAX(128 / operand->type->bits, 1),
             ratio = operand->type->lanes / user->type->lanes;
    bool crosses[2] = {false, false};
    for (uint32_t i = 0; i < operand->type->lanes; i++)
        for (uint32_t after = 0; after < 2; after++) {
            int32_t from = operand->mask[after ? operand_lane_at(regions->bits, ratio, i) : i];
            crosses[after] |= from >= 0 && (uint32_t)from / half % 2 != i / half % 2;
        }
    return crosses[1] ? -CROSSING : crosses[0] * CROSSING;
}

static void weigh_edge(Regions *regions, IrValue *operand, const IrValue *user) {
    if (is_inner_edge(regions, operand, user)) {
        RegionMember *from = region_of(regions, operand), *to = region_of(regions, user);
        if (from != to) {
            to->gain += from->gain;
            join_sets(regions->sets, operand->id, user->id);
        }
        /* A sign takes shifts to extend in place, unless a multiply does it. */
        if (operand->op == IR_SEXT && !is_wide(regions, operand->args[0]->type) &&
            user->op != IR_MUL)
            to->gain -= regions->bits == 64 ? 2 * CROSSING : 1;
        return;
    }

    if (is_member(regions, user))
        region_of(regions, user)->gain += entry_gain(regions, operand, user);
    if (is_member(regions, operand) && is_wide(regions, operand->type) && !ignores_order(user))
        region_of(regions, operand)->gain -= CROSSING;
}

static bool narrows(const IrValue *inst) {
    return inst->op == IR_TRUNC || inst->op == IR_SNARROW || inst->op == IR_UNARROW;
}

static bool is_reordered(const Regions *regions, const IrValue *value) {
    return is_member(regions, value) && region_of(regions, value)->gain > 0;
}

static IrValue *permuted(Regions *regions, IrValue *x, IrValue *user) {
    uint32_t lanes = x->type->lanes;
    if (ir_is_undefined(x) || ir_splat_source(x))
        return x;
    int32_t *mask = NEW_ARRAY(regions->r->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        mask[i] = (int32_t)operand_lane_at(regions->bits, lanes / user->type->lanes, i);

    IrBuilder builder = ir_builder_before(regions->r->fn, user);
    builder.folds = true;
    return ir_shuffle(&builder, x, NULL, mask, lanes);
}

/* Builds the value in its first regions, and keeps its lanes' places in the source true. */
static void restore(Regions *regions, IrValue *inst) {
    IrBuilder builder = ir_builder_before(regions->r->fn, inst);
    builder.before = inst->next;
    uint32_t lanes = inst->type->lanes;
    int32_t *mask = NEW_ARRAY(regions->r->arena, int32_t, lanes);
    Span *spans = inst->lane_spans ? NEW_ARRAY(&builder.fn->arena, Span, lanes) : NULL;
    for (uint32_t i = 0; i < lanes; i++) {
        mask[lane_at(regions->bits, i)] = (int32_t)i;
        if (spans)
            spans[i] = inst->lane_spans[lane_at(regions->bits, i)];
    }
    inst->lane_spans = spans;
    regions->members[inst->id].restored = ir_shuffle(&builder, inst, NULL, mask, lanes);
}

static void reorder_operands(Regions *regions, IrValue *user) {
    for (uint32_t i = 0; i < user->arg_count; i++) {
        IrValue *operand = user->args[i];
        if (!ir_is_vector(operand->type) || is_inner_edge(regions, operand, user))
            continue;
        if (is_reordered(regions, operand) && !ignores_order(user))
            operand = regions->members[operand->id].restored;
        user->args[i] = is_reordered(regions, user) ? permuted(regions, operand, user) : operand;
    }
}

static void reorder_regions(IrRewriter *r, uint32_t bits) {
    IrFunction *fn = r->fn;
    Regions regions = {r, bits, fn->value_count, NEW_ARRAY(r->arena, RegionMember, fn->value_count),
                       NEW_ARRAY(r->arena, uint32_t, fn->value_count)};
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            if (narrows(inst) && is_member(&regions, inst) && !is_wide(&regions, inst->type))
                region_of(&regions, inst)->gain++;
            for (uint32_t i = 0; i < inst->arg_count; i++)
                if (ir_is_vector(inst->args[i]->type))
                    weigh_edge(&regions, inst->args[i], inst);
        }

    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (is_reordered(&regions, inst))
                restore(&regions, inst);

    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (inst->id < regions.value_count)
                reorder_operands(&regions, inst);
}

void vector_reorder_lanes(IrRewriter *r) {
    uint32_t widths = 0; /* A bit for each width that some wide value is narrowed from or past. */
    IR_EACH_BLOCK (block, r->fn)
        IR_EACH_INST (inst, block)
            if (narrows(inst) && inst->type->lanes >= 8 && vector_has_legal_lanes(inst->type))
                widths |= 2 * (inst->args[0]->type->bits - inst->type->bits);
    for (uint32_t bits = 16; bits <= 64; bits *= 2)
        if (widths & bits)
            reorder_regions(r, bits);
}
