/* Interleaves vectors. Most were taken apart from one vector, and have then gone through like
 * operations. Doing those operations on that vector instead moves no lane at all. */
#include "slp/combine/trace.h"

enum { INTERLEAVE_BUDGET = 64, MEMORY_REACH = 128 };

/* The pointer that a load's address is a constant number of bytes from, and adds that number. */
static const IrValue *base_of(const IrValue *load, uint64_t *offset) {
    const IrValue *pointer = load->args[0];
    uint64_t index = 0;
    for (int steps = 0; steps < MAX_STEPS && combine_match(pointer, IR_GEP, &index); steps++) {
        *offset += index * pointer->element->size;
        pointer = pointer->args[0];
    }
    return pointer;
}

static Home home_of_lanes(const IrValue *value) {
    Home home = {.stride = 1};
    for (int steps = 0; steps < MAX_STEPS; steps++)
        if (ir_op_is(value->op, OP_LANEWISE)) {
            value = value->args[ir_is_constant(value->args[0]) && value->arg_count > 1];
        } else if (value->op == IR_SHUFFLE && value->mask[home.lane] >= 0) {
            int32_t from = value->mask[home.lane], lanes = (int32_t)value->args[0]->type->lanes;
            uint32_t second = (uint32_t)(home.lane + home.stride);
            home = (Home){NULL, from % lanes,
                          second < value->type->lanes ? value->mask[second] - from : 0, 0};
            value = value->args[from >= lanes];
        }
    uint64_t offset = 0;
    home.source = value->op == IR_LOAD ? base_of(value, &offset) : value;
    if (offset)
        home.lane += (int32_t)((int64_t)offset / (int64_t)value->type->lane->size % (1 << 30));
    return home;
}

Home combine_home(IrValue *value) {
    Field field = field_trace(value, 0, 0, value->type->bits);
    if (!field.source || field.lane || field.source->op != IR_LOAD ||
        (field.length != 8 && field.length != 16) || field.position % field.length ||
        field.source->type->bits <= field.length || field.source->type->lanes != value->type->lanes)
        return home_of_lanes(value);
    int32_t parts = (int32_t)(field.source->type->bits / field.length);
    return (Home){field.source, (int32_t)(field.position / field.length), parts, field.length};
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

static bool are_same_bits(Field a, Field b) {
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
        const IrValue *source = field_trace(value, i, 0, value->type->bits).source;
        if (!source || source->op != IR_LOAD)
            return false;
    }
    return value->type->lanes % 2 == 0;
}

bool combine_slides(IrValue *a, IrValue *b) {
    uint32_t bits = a->type->bits;
    for (uint32_t i = 0; i < a->type->lanes; i += 2)
        if (a->type != b->type || a->type->lanes % 2 ||
            !are_same_bits(field_trace(a, i + 1, 0, bits), field_trace(b, i, 0, bits)))
            return false;
    return true;
}

/* The values are interleaved `group` lanes at a time. */
typedef struct {
    IrValue *const *values;
    uint32_t count, group;
} Weave;

/* Lane `i` of the interleaved vector: returns the value that it is from, and finds the lane. */
static IrValue *woven_lane(const Weave *weave, uint32_t i, uint32_t *lane) {
    uint32_t run = i / weave->group;
    *lane = run / weave->count * weave->group + i % weave->group;
    return weave->values[run % weave->count];
}

static IrValue *weave_constants(Combiner *c, const Weave *weave) {
    const IrType *type = weave->values[0]->type;
    for (uint32_t n = 0; n < weave->count; n++)
        if (!ir_is_constant(weave->values[n]))
            return NULL;
    uint32_t lanes = type->lanes * weave->count, lane = 0;
    IrValue **elements = NEW_ARRAY(&c->arena, IrValue *, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        IrValue *constant = woven_lane(weave, i, &lane);
        elements[i] = ir_const_element(c->module, constant, lane);
    }
    return ir_const_elements(c->module, ir_vector_type(c->module, type->lane, lanes), elements);
}

/* One shuffle, if the lanes that become neighbours are whole bytes of the same vector. */
static IrValue *weave_fields(Combiner *c, const Weave *weave) {
    const IrType *type = weave->values[0]->type;
    Field first = field_trace(weave->values[0], 0, 0, type->bits);
    if (first.length < 8 || !is_power_of_two(first.length))
        return NULL;
    uint32_t lanes = type->lanes * weave->count, lane = 0;
    Field *fields = NEW_ARRAY(&c->arena, Field, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        IrValue *value = woven_lane(weave, i, &lane);
        Field field = fields[i] = field_trace(value, lane, 0, type->bits);
        bool follows = i / weave->group % weave->count;
        if (field.length != first.length || field.position % 8 ||
            field.is_signed != first.is_signed ||
            (follows && field.source != fields[i - weave->group].source))
            return NULL;
    }
    IrValue *gathered = field_gather(c, fields, lanes, first.length);
    return gathered ? combine_resize(c, gathered, type->bits, first.is_signed) : NULL;
}

/* Splats of scalars that are neighbours in memory are one load, repeated. */
static IrValue *weave_loads(Combiner *c, const Weave *weave) {
    const IrType *type = weave->values[0]->type;
    Field first = field_trace(weave->values[0], 0, 0, type->bits), expected = first;
    IrValue *load = first.source;
    if (weave->group > 1 || !load || load->op != IR_LOAD || load->type != type->lane)
        return NULL;
    for (; expected.lane < weave->count; expected.lane++)
        for (uint32_t i = 0; i < type->lanes; i++)
            if (first.length < type->bits ||
                !are_same_bits(field_trace(weave->values[expected.lane], i, 0, type->bits),
                               expected))
                return NULL;
    IrBuilder b = ir_builder_before(c->fn, load);
    IrValue *all =
        ir_load(&b, ir_vector_type(c->module, type->lane, weave->count), load->args[0], 1);
    int32_t *mask = NEW_ARRAY(&c->arena, int32_t, type->lanes * weave->count);
    for (uint32_t i = 0; i < type->lanes * weave->count; i++)
        mask[i] = (int32_t)(i % weave->count);
    return ir_shuffle(&c->b, all, NULL, mask, type->lanes * weave->count);
}

static bool is_like(const IrValue *a, const IrValue *b) {
    return a->op == b->op && a->predicate == b->predicate && a->args[0]->type == b->args[0]->type;
}

/* Interleaves without a new shuffle, or returns NULL. The budget also bounds the depth. */
static IrValue *dissolve(Combiner *c, const Weave *weave, uint32_t *budget) {
    IrValue *first = weave->values[0], *args[3];
    if (!*budget || !combine_takes(first->type) ||
        first->type->lanes * weave->count > COMBINE_MAX_LANES)
        return NULL;
    --*budget;
    IrValue *woven = weave_constants(c, weave);
    if (woven || (woven = weave_fields(c, weave)) || (woven = weave_loads(c, weave)))
        return woven;
    bool pairs = first->op == IR_DOT_BYTES || first->op == IR_DOT_WORDS;
    if (!pairs && (!ir_op_is(first->op, OP_LANEWISE) || first->op == IR_FREEZE))
        return NULL;
    IrValue **operands = NEW_ARRAY(&c->arena, IrValue *, weave->count);
    for (uint32_t i = 0; i < first->arg_count; i++) {
        for (uint32_t n = 0; n < weave->count; n++) {
            const IrValue *value = weave->values[n];
            if (!is_like(value, first))
                return NULL;
            const IrValue *home = combine_home(first->args[0]).source;
            bool crossed = ir_op_is(value->op, OP_COMMUTES) &&
                           combine_home(value->args[0]).source != home &&
                           combine_home(value->args[1]).source == home;
            operands[n] = value->args[i ^ crossed];
        }
        if (!(args[i] =
                  dissolve(c, &(Weave){operands, weave->count, weave->group << pairs}, budget)))
            return NULL;
    }
    const IrType *type =
        ir_vector_type(c->module, first->type->lane, first->type->lanes * weave->count);
    woven = ir_build(&c->b, first->op, type, args, first->arg_count);
    woven->predicate = first->predicate;
    return woven;
}

IrValue *combine_reunite(Combiner *c, IrValue *const *values, uint32_t count) {
    uint32_t budget = INTERLEAVE_BUDGET;
    return dissolve(c, &(Weave){values, count, 1}, &budget);
}

IrValue *combine_interleave(Combiner *c, IrValue *const *values, uint32_t count) {
    uint32_t lanes = values[0]->type->lanes;
    IrValue *woven = combine_reunite(c, values, count), *row = values[0];
    if (woven)
        return woven;
    int32_t *mask = NEW_ARRAY(&c->arena, int32_t, lanes *count);
    for (uint32_t i = 0; i < lanes * count; i++)
        mask[i] = (int32_t)(i % count * lanes + i / count);
    if (count == 2)
        return ir_shuffle(&c->b, values[0], values[1], mask, lanes * count);
    for (uint32_t n = 1; n < count; n++)
        row = ir_concat(&c->b, row, values[n]);
    return ir_shuffle(&c->b, row, NULL, mask, lanes * count);
}
