/* Interleaves vectors. Most were taken apart from one vector, and have then gone through like
 * operations. Doing those operations on that vector instead moves no lane at all. */
#include "ir/analysis/alias.h"
#include "slp/idioms/combiner.h"

enum { INTERLEAVE_BUDGET = 64, MEMORY_REACH = 128 };

/* The pointer that a load's address is a constant number of bytes from, and adds that number. */
static const IrValue *base_of(const IrValue *load, uint64_t *offset) {
    const IrValue *pointer = load->args[0];
    uint64_t index = 0;
    for (int steps = 0; steps < IR_MAX_TRACE && combine_match(pointer, IR_GEP, &index); steps++) {
        *offset += index * pointer->element->size;
        pointer = pointer->args[0];
    }
    return pointer;
}

static LaneSource source_of_lanes(const IrValue *value) {
    LaneSource origin = {.stride = 1};
    for (int steps = 0; steps < IR_MAX_TRACE; steps++)
        if (ir_op_is(value->op, OP_LANEWISE)) {
            value = value->args[ir_is_constant(value->args[0]) && value->arg_count > 1];
        } else if (value->op == IR_SHUFFLE && value->mask[origin.lane] >= 0) {
            int32_t from = value->mask[origin.lane], lanes = (int32_t)value->args[0]->type->lanes;
            uint32_t second = (uint32_t)(origin.lane + origin.stride);
            origin = (LaneSource){NULL, from % lanes,
                                  second < value->type->lanes ? value->mask[second] - from : 0, 0};
            value = value->args[from >= lanes];
        }

    uint64_t offset = 0;
    origin.source = value->op == IR_LOAD ? base_of(value, &offset) : value;
    if (offset)
        origin.lane += (int32_t)((int64_t)offset / (int64_t)value->type->lane->size % (1 << 30));
    return origin;
}

LaneSource combine_source(IrValue *value) {
    IrField field = ir_lane_origin(value, 0);
    if (!field.source || field.lane || field.source->op != IR_LOAD ||
        (field.length != 8 && field.length != 16) || field.position % field.length ||
        field.source->type->bits <= field.length || field.source->type->lanes != value->type->lanes)
        return source_of_lanes(value);
    int32_t parts = (int32_t)(field.source->type->bits / field.length);
    return (LaneSource){field.source, (int32_t)(field.position / field.length), parts,
                        field.length};
}

/* Whether `later` closely follows `earlier`, with nothing written in between. */
static bool follows_closely(const IrValue *earlier, const IrValue *later) {
    for (int steps = 0; steps < MEMORY_REACH && earlier && !ir_writes_memory(earlier); steps++) {
        if (earlier == later)
            return !ir_writes_memory(later);
        earlier = earlier->next;
    }
    return false;
}

static bool are_same_bits(IrField a, IrField b) {
    if (!a.source || !b.source || a.position != b.position || a.length != b.length ||
        a.is_signed != b.is_signed)
        return false;
    if (a.source == b.source || a.source->op != IR_LOAD || b.source->op != IR_LOAD)
        return a.source == b.source && a.lane == b.lane;
    const IrType *lane = a.source->type->lane;
    uint64_t a_offset = a.lane * lane->size, b_offset = b.lane * lane->size;
    return b.source->type->lane == lane && lane->bits == 8 * lane->size &&
           base_of(a.source, &a_offset) == base_of(b.source, &b_offset) && a_offset == b_offset &&
           (follows_closely(a.source, b.source) || follows_closely(b.source, a.source));
}

bool combine_pairs_are_loaded(IrValue *value) {
    for (uint32_t i = 0; i < value->type->lanes; i++) {
        const IrValue *source = ir_lane_origin(value, i).source;
        if (!source || source->op != IR_LOAD)
            return false;
    }
    return value->type->lanes % 2 == 0;
}

bool combine_slides(IrValue *a, IrValue *b) {

    for (uint32_t i = 0; i < a->type->lanes; i += 2)
        if (a->type != b->type || a->type->lanes % 2 ||
            !are_same_bits(ir_lane_origin(a, i + 1), ir_lane_origin(b, i)))
            return false;
    return true;
}

/* The values are interleaved `group` lanes at a time. */
typedef struct {
    IrValue *const *values;
    uint32_t count, group;
} Interleaving;

/* Lane `i` of the interleaved vector: returns the value that it is from, and finds the lane. */
static IrValue *woven_lane(const Interleaving *weave, uint32_t i, uint32_t *lane) {
    uint32_t run = i / weave->group;
    *lane = run / weave->count * weave->group + i % weave->group;
    return weave->values[run % weave->count];
}

static IrValue *weave_by_shuffle(IrRewriter *r, const Interleaving *weave) {
    IrValue *row = weave->values[0];
    uint32_t lanes = row->type->lanes, length = lanes * weave->count, lane = 0;
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, length);
    for (uint32_t i = 0; i < length; i++) {
        woven_lane(weave, i, &lane);
        mask[i] = (int32_t)(i / weave->group % weave->count * lanes + lane);
    }

    if (weave->count == 2)
        return ir_shuffle(r->b, row, weave->values[1], mask, length);
    for (uint32_t n = 1; n < weave->count; n++)
        row = ir_concat(r->b, row, weave->values[n]);
    return ir_shuffle(r->b, row, NULL, mask, length);
}

/* One shuffle, if the lanes that become neighbours are whole bytes of the same vector. */
static IrValue *weave_fields(IrRewriter *r, const Interleaving *weave) {
    const IrType *type = weave->values[0]->type;
    IrField first = ir_lane_origin(weave->values[0], 0);
    if (first.length < 8 || !is_power_of_two(first.length))
        return NULL;

    uint32_t lanes = type->lanes * weave->count, lane = 0;
    IrField *fields = NEW_ARRAY(r->arena, IrField, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        IrValue *value = woven_lane(weave, i, &lane);
        IrField field = fields[i] = ir_lane_origin(value, lane);
        bool follows = i / weave->group % weave->count;
        if (field.length != first.length || field.position % 8 ||
            field.is_signed != first.is_signed ||
            (follows && field.source != fields[i - weave->group].source))
            return NULL;
    }
    IrValue *gathered = combine_gather(r, fields, lanes, first.length);
    return gathered ? ir_resize(r->b, gathered, type->bits, first.is_signed) : NULL;
}

/* Splats of scalars that are neighbours in memory are one load, repeated. */
static IrValue *weave_loads(IrRewriter *r, const Interleaving *weave) {
    const IrType *type = weave->values[0]->type;
    IrField first = ir_lane_origin(weave->values[0], 0), expected = first;
    IrValue *load = first.source;
    if (weave->group > 1 || !load || load->op != IR_LOAD || load->type != type->lane)
        return NULL;

    for (; expected.lane < weave->count; expected.lane++)
        for (uint32_t i = 0; i < type->lanes; i++)
            if (first.length < type->bits ||
                !are_same_bits(ir_lane_origin(weave->values[expected.lane], i), expected))
                return NULL;

    IrBuilder b = ir_folding_builder(r, load);
    IrValue *all =
        ir_load(&b, ir_vector_type(r->module, type->lane, weave->count), load->args[0], 1);
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, type->lanes * weave->count);
    for (uint32_t i = 0; i < type->lanes * weave->count; i++)
        mask[i] = (int32_t)(i % weave->count);
    return ir_shuffle(r->b, all, NULL, mask, type->lanes * weave->count);
}

/* Whole vectors that are neighbours in memory are one load, and like splats are one splat. */
static IrValue *weave_rows(IrRewriter *r, const Interleaving *weave) {
    IrValue *first = weave->values[0], *scalar = ir_splat_source(first);
    const IrType *type = first->type;
    if (weave->group != type->lanes)
        return NULL;

    IrField start = {first, .length = type->bits};
    for (uint32_t n = 1; n < weave->count; n++) {
        IrField own = {weave->values[n], .length = type->bits};
        start.lane += type->lanes;
        bool follows = ir_is_plain_access(own.source) && own.source != first &&
                       follows_closely(first, own.source) && are_same_bits(start, own);
        if (scalar ? own.source != first : !follows)
            return NULL;
    }

    if (scalar)
        return weave_by_shuffle(r, weave);
    if (!ir_is_plain_access(first))
        return NULL;

    IrBuilder b = ir_folding_builder(r, first);
    IrValue *before = first->prev; /* Another user of the same loads may have put it there. */
    type = ir_vector_type(r->module, type->lane, type->lanes * weave->count);
    bool is_there = before && ir_is_plain_access(before) && before->type == type &&
                    before->args[0] == first->args[0];
    return is_there ? before : ir_load(&b, type, first->args[0], 1);
}

static bool is_like(const IrValue *a, const IrValue *b) {
    return a->op == b->op && a->predicate == b->predicate && a->args[0]->type == b->args[0]->type;
}

/* Interleaves without a new shuffle, or returns NULL. The budget also bounds the depth. */
static IrValue *interleave_early(IrRewriter *r, const Interleaving *weave, uint32_t *budget) {
    IrValue *first = weave->values[0], *args[3];
    if (!*budget || !combine_takes(first->type) ||
        first->type->lanes * weave->count > COMBINE_MAX_LANES)
        return NULL;
    --*budget;

    uint32_t constants = 0;
    while (constants < weave->count && ir_is_constant(weave->values[constants]))
        constants++;
    IrValue *woven =
        constants == weave->count ? weave_by_shuffle(r, weave) : weave_fields(r, weave);
    if (woven || (woven = weave_loads(r, weave)) || (woven = weave_rows(r, weave)))
        return woven;

    bool pairs = first->op == IR_DOT_BYTES || first->op == IR_DOT_WORDS;
    if (!pairs && (!ir_op_is(first->op, OP_LANEWISE) || first->op == IR_FREEZE))
        return NULL;
    IrValue **operands = NEW_ARRAY(r->arena, IrValue *, weave->count);
    for (uint32_t i = 0; i < first->arg_count; i++) {
        for (uint32_t n = 0; n < weave->count; n++) {
            const IrValue *value = weave->values[n];
            if (!is_like(value, first))
                return NULL;
            operands[n] = value->args[i];
        }
        if (!(args[i] = interleave_early(
                  r, &(Interleaving){operands, weave->count, weave->group << pairs}, budget)))
            return NULL;
    }
    const IrType *type =
        ir_vector_type(r->module, first->type->lane, first->type->lanes * weave->count);
    woven = ir_build(r->b, first->op, type, args, first->arg_count);
    woven->predicate = first->predicate;
    return woven;
}

IrValue *combine_reunite(IrRewriter *r, IrValue *const *values, uint32_t count) {
    uint32_t budget = INTERLEAVE_BUDGET;
    return interleave_early(r, &(Interleaving){values, count, 1}, &budget);
}

IrValue *combine_rows(IrRewriter *r, IrValue *const *values, uint32_t count) {
    uint32_t budget = INTERLEAVE_BUDGET;
    Interleaving rows = {values, count, values[0]->type->lanes};
    return count > 1 ? interleave_early(r, &rows, &budget) : values[0];
}

IrValue *combine_interleave(IrRewriter *r, IrValue *const *values, uint32_t count) {
    IrValue *woven = combine_reunite(r, values, count);
    return woven ? woven : weave_by_shuffle(r, &(Interleaving){values, count, 1});
}
