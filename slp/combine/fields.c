/* Follows the bits of a lane back through shifts, masks, casts and shuffles to where they start.
 *
 * Lanes that turn out to be fields of other values are fetched by one shuffle of those values'
 * bytes. The same view interleaves vectors that were taken apart, without moving anything. */
#include <stdlib.h>

#include "slp/combine/combiner.h"

enum { MAX_STEPS = 12, MAX_SOURCES = 16, INTERLEAVE_BUDGET = 64, MEMORY_REACH = 128 };

/* A lane that is bits `position` to `position + length` of a lane of `source`, extended. */
typedef struct {
    IrValue *source; /* NULL for a lane that is poison. */
    uint32_t lane, position, length;
    bool is_signed;
    bool is_inverted;    /* Only for a test of one bit. */
    bool straddles;      /* It was joined from two parts, and may go on into the next lane. */
    uint32_t shift_bits; /* The width of the last shift on the way, or 0. */
} Field;

/* Moves on to an operand of which the field may overhang the top, where it reads zeros or signs. */
static bool step_down(Field *field, uint32_t wanted, uint64_t shift, bool fills_with_sign) {
    IrValue *operand = field->source->args[0];
    uint32_t bits = operand->type->bits;
    if (bits > 64 || shift >= bits)
        return false;
    uint32_t position = field->position + (uint32_t)shift;
    if (position + field->length > bits) {
        if (fills_with_sign ? !field->is_signed && field->length < wanted && field->length > 1
                            : position >= bits)
            return false;
        field->is_signed = fills_with_sign && (field->is_signed || field->length == wanted);
        position = MIN(position, bits - 1);
        field->length = bits - position;
    }
    field->position = position;
    field->source = operand;
    return true;
}

static bool step_through_mask(Field *field, uint64_t mask) {
    uint64_t kept = mask >> field->position & low_bits(field->length);
    if (!kept || (kept & (kept + 1)))
        return false;
    field->is_signed &= bit_length(kept) == field->length;
    field->length = bit_length(kept);
    field->source = field->source->args[0];
    return true;
}

static bool is_low_bit(const IrValue *value) {
    return value->op == IR_AND && ir_is_const(value->args[1], 1);
}

static bool step_through_bitcast(Field *field) {
    IrValue *whole = field->source->args[0];
    uint32_t bits = whole->type->bits,
             at = field->lane * field->source->type->bits + field->position;
    if (!ir_is_int(whole->type) || bits > 64 || bits < 8 || at % bits + field->length > bits)
        return false;
    field->position = at % bits;
    field->lane = at / bits;
    field->source = whole;
    return true;
}

static Field trace_within(IrValue *value, Field part, uint32_t depth);

static uint32_t start_of(Field field) {
    return field.lane * field.source->type->bits + field.position;
}

/* Joins a field to the one that follows it in the same vector. The trace ends there. */
static bool join_halves(Field *field, Field low, Field high, uint32_t wanted) {
    if (!low.source || high.source != low.source || low.is_signed ||
        start_of(low) + low.length != start_of(high) || (high.is_signed && field->length < wanted))
        return false;
    low.is_signed =
        high.is_signed || (field->is_signed && low.length + high.length == field->length);
    low.length += high.length;
    low.straddles = true;
    *field = low;
    return true;
}

/* `low | high << n`, where `low` has n bits. */
static bool step_through_or(Field *field, uint32_t wanted, uint32_t depth) {
    for (int side = 0; side < 2; side++) {
        Field low = trace_within(field->source->args[side], *field, depth), part = *field;
        part.length = low.length;
        Field gap = trace_within(field->source->args[!side], part, depth);
        uint64_t shift = 0;
        if (low.length >= field->length || !gap.source || gap.source->op != IR_SHL ||
            gap.straddles || gap.is_signed ||
            !combine_lane(gap.source->args[1], gap.lane, &shift) ||
            shift < gap.position + gap.length)
            continue;
        part.position += low.length;
        part.length = field->length - low.length;
        return join_halves(field, low, trace_within(field->source->args[!side], part, depth),
                           wanted);
    }
    return false;
}

static bool step(Field *field, uint32_t wanted, uint32_t depth) {
    IrValue *inst = field->source;
    uint64_t number = 0;
    bool by_number = inst->arg_count == 2 && ir_op_is(inst->op, OP_LANEWISE) &&
                     combine_lane(inst->args[1], field->lane, &number);
    switch (inst->op) {
    case IR_TRUNC:
    case IR_ZEXT:
    case IR_SEXT: return step_down(field, wanted, 0, inst->op == IR_SEXT);
    case IR_AND: return by_number && step_through_mask(field, number);
    case IR_LSHR:
    case IR_ASHR:
        if (!by_number || !step_down(field, wanted, number, inst->op == IR_ASHR))
            return false;
        field->shift_bits = inst->type->bits;
        return true;
    case IR_SHL:
        if (!by_number || number > field->position)
            return false;
        field->position -= (uint32_t)number;
        return step_down(field, wanted, 0, false);
    case IR_SUB: /* 0 - bit is the bit's sign extension. */
        if (!ir_is_const(inst->args[0], 0) || !is_low_bit(inst->args[1]) || field->length < wanted)
            return false;
        *field = (Field){.source = inst->args[1],
                         .lane = field->lane,
                         .length = 1,
                         .is_signed = true,
                         .shift_bits = field->shift_bits};
        return true;
    case IR_OR: return depth && step_through_or(field, wanted, depth - 1);
    case IR_BITCAST: return step_through_bitcast(field);
    case IR_SHUFFLE: {
        int32_t from = inst->mask[field->lane], lanes = (int32_t)inst->args[0]->type->lanes;
        field->source = from < 0 ? NULL : inst->args[from >= lanes];
        field->lane = from < 0 ? 0 : (uint32_t)(from % lanes);
        return from >= 0;
    }
    case IR_INSERT:
        if (!combine_lane(inst->args[2], 0, &number))
            return false;
        field->source = inst->args[number == field->lane];
        field->lane = number == field->lane ? 0 : field->lane;
        return true;
    default: return false;
    }
}

/* Where the bits that `part` names in `value` come from. */
static Field trace_within(IrValue *value, Field part, uint32_t depth) {
    Field field = {
        .source = value, .lane = part.lane, .position = part.position, .length = part.length};
    for (int steps = 0; steps < MAX_STEPS && !field.straddles && step(&field, part.length, depth);
         steps++) {
    }
    return field;
}

static Field trace(IrValue *value, uint32_t lane, uint32_t position, uint32_t length) {
    return trace_within(value, (Field){.lane = lane, .position = position, .length = length}, 0);
}

/* Goes on through a comparison that tests one bit. */
static Field past_bit_test(Field field) {
    const IrValue *test = field.source;
    if (!test || test->op != IR_ICMP || !combine_takes(test->args[0]->type))
        return field;
    IrValue *tested = test->args[0];
    uint32_t bits = tested->type->bits;
    uint64_t mask = (uint64_t)1 << (bits - 1), against = 0;
    if (!combine_lane(test->args[1], field.lane, &against))
        return field;
    bool by_sign = (test->predicate == ICMP_SLT && against == 0) ||
                   (test->predicate == ICMP_SGT && against == low_bits(bits));
    if (!by_sign && ((test->predicate != ICMP_EQ && test->predicate != ICMP_NE) ||
                     tested->op != IR_AND || !combine_lane(tested->args[1], field.lane, &mask) ||
                     !is_power_of_two(mask) || (against & ~mask)))
        return field;
    Field bit = trace(tested, field.lane, trailing_zeros(mask), 1);
    bit.is_signed = field.is_signed;
    bit.is_inverted = by_sign ? against != 0 : (test->predicate == ICMP_EQ) == !against;
    bit.shift_bits = bits;
    return bit;
}

/* `x` as a vector of `bits`-bit lanes. */
static IrValue *split(Combiner *c, IrValue *x, uint32_t bits) {
    uint32_t lanes = x->type->lanes * x->type->bits / bits;
    return ir_cast(&c->b, IR_BITCAST, x,
                   ir_vector_type(c->module, ir_int_type(c->module, bits), lanes));
}

/* A vector of `bits`-bit lanes, each of which starts with the byte that its field starts in. */
static IrValue *gather(Combiner *c, const Field *fields, uint32_t count, uint32_t bits) {
    IrValue *sources[MAX_SOURCES], *row = NULL;
    uint32_t starts[MAX_SOURCES + 1] = {0}, source_count = 0, unit = bits;
    for (const Field *field = fields; field < fields + count; field++)
        if (field->source && (field->position % bits || field->source->type->bits % bits))
            unit = 8;
    uint32_t parts = bits / unit;
    int32_t *mask = NEW_ARRAY(&c->arena, int32_t, count *parts);
    for (uint32_t i = 0; i < count * parts; i++) {
        const Field *field = &fields[i / parts];
        mask[i] = MASK_UNDEF;
        if (!field->source)
            continue;
        uint32_t n = 0, units = field->source->type->bits / unit;
        while (n < source_count && sources[n] != field->source)
            n++;
        if (n == MAX_SOURCES || field->source->type->bits % unit)
            return NULL;
        if (n == source_count) {
            sources[source_count++] = field->source;
            starts[n + 1] = starts[n] + units * field->source->type->lanes;
        }
        /* What lies past the field is not needed, and must not bring in poison. */
        uint32_t last = MAX((field->position + field->length - 1) / unit, units - 1);
        uint32_t within = MIN(field->position / unit + i % parts, last);
        mask[i] = (int32_t)(starts[n] + field->lane * units + within);
    }
    if (!source_count || !parts || MAX(starts[source_count], count * parts) > COMBINE_MAX_LANES)
        return NULL;
    for (uint32_t n = 0; n < source_count; n++) {
        IrValue *more = split(c, sources[n], unit);
        row = row ? ir_concat(&c->b, row, more) : more;
    }
    return split(c, ir_shuffle(&c->b, row, NULL, mask, count * parts), bits);
}

static Field field_of(IrValue *inst, uint32_t lane) {
    Field field = trace_within(inst, (Field){.lane = lane, .length = inst->type->bits}, 1);
    return inst->op == IR_INSERT || inst->type->bits == 1 ? past_bit_test(field) : field;
}

static IrValue *test_bits(Combiner *c, IrValue *inst, const Field *fields, uint32_t bits) {
    uint32_t lanes = inst->type->lanes;
    IrValue *holders = gather(c, fields, lanes, bits);
    if (!holders)
        return NULL;
    uint64_t *picked = NEW_ARRAY(&c->arena, uint64_t, lanes);
    uint64_t *wanted = NEW_ARRAY(&c->arena, uint64_t, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        picked[i] = (uint64_t)1 << fields[i].position % 8;
        wanted[i] = fields[i].is_inverted ? 0 : picked[i];
    }
    IrValue *kept = combine_binary(c, IR_AND, holders, combine_vector(c, bits, picked, lanes));
    IrValue *set = ir_compare(&c->b, ICMP_EQ, kept, combine_vector(c, bits, wanted, lanes));
    return combine_resize(c, set, inst->type->bits, fields[0].is_signed);
}

/* Words have no shift by lane, but a multiplication moves each field up to the top. */
static IrValue *extract_fields(Combiner *c, const Field *fields, uint32_t lanes, uint32_t bits) {
    uint64_t *shifts = NEW_ARRAY(&c->arena, uint64_t, lanes);
    uint64_t *masks = NEW_ARRAY(&c->arena, uint64_t, lanes);
    bool alike = true, any_signed = false,
         whole = is_power_of_two(fields->length) && fields->length >= 8;
    for (uint32_t i = 0; i < lanes; i++) {
        alike &= fields[i].length == fields->length && fields[i].is_signed == fields->is_signed;
        any_signed |= fields[i].is_signed && fields[i].length < bits;
        whole &= fields[i].position % 8 == 0;
        if (fields[i].position % 8 + fields[i].length > bits)
            return NULL;
    }
    if (alike && whole) {
        IrValue *gathered = gather(c, fields, lanes, fields->length);
        return gathered ? combine_resize(c, gathered, bits, fields->is_signed) : NULL;
    }
    bool goes_up = alike && (any_signed || bits == 16);
    IrValue *holders = any_signed && !alike ? NULL : gather(c, fields, lanes, bits);
    if (!holders)
        return NULL;
    for (uint32_t i = 0; i < lanes; i++) {
        shifts[i] =
            goes_up ? bits - fields[i].length - fields[i].position % 8 : fields[i].position % 8;
        masks[i] = low_bits(fields[i].length);
    }
    holders = combine_binary(c, goes_up ? IR_SHL : IR_LSHR, holders,
                             combine_vector(c, bits, shifts, lanes));
    if (goes_up)
        return combine_binary_const(c, any_signed ? IR_ASHR : IR_LSHR, holders,
                                    bits - fields->length);
    return combine_binary(c, IR_AND, holders, combine_vector(c, bits, masks, lanes));
}

/* Lanes that take fields from different places need shifts that differ by lane. Those are dear in
 * lanes wider than the result, and lanes under 32 bits have none. */
IrValue *combine_pick_fields(Combiner *c, IrValue *inst) {
    uint32_t lanes = inst->type->lanes, bits = inst->type->bits;
    if (lanes < 4 || !is_power_of_two(bits) || (bits > 1 && bits < 8))
        return NULL;
    Field sample = field_of(inst, 1);
    if (!sample.source || sample.position == field_of(inst, 2).position)
        return NULL;
    if (bits == 1)
        bits = (uint32_t)MIN(MAX(c->target->vector_bits / next_power_of_two(lanes), 8), 32);
    uint32_t work_bits = sample.shift_bits;
    Field *fields = NEW_ARRAY(&c->arena, Field, lanes);
    bool single_bits = true, straddles = false, inverts = false;
    for (uint32_t i = 0; i < lanes; i++) {
        fields[i] = field_of(inst, i);
        if (fields[i].source == inst || (fields[i].source && ir_is_constant(fields[i].source)))
            return NULL;
        straddles |= fields[i].straddles;
        inverts |= fields[i].is_inverted;
        single_bits &= fields[i].length == 1 && fields[i].is_signed == fields[0].is_signed;
    }
    bool shifts_narrow = inst->type->bits > 1 && work_bits && work_bits < 32;
    if (single_bits && (work_bits > bits || shifts_narrow || inst->op == IR_INSERT))
        return test_bits(c, inst, fields, bits);
    if (inst->type->bits > 1 && !inverts &&
        (straddles || work_bits > bits || (shifts_narrow && bits >= 32))) {
        IrValue *extracted = extract_fields(c, fields, lanes, bits);
        if (extracted || bits > 8 || work_bits <= 16 || sample.length == 8)
            return extracted;
        extracted = extract_fields(c, fields, lanes, 16); /* Some field lies across two bytes. */
        return extracted ? combine_resize(c, extracted, 8, false) : NULL;
    }
    return NULL;
}

/* Follows one byte through a tree of `or`s. Its source is NULL if it is always 0. */
static bool trace_byte(Combiner *c, Field *byte, uint32_t *budget) {
    *byte = trace(byte->source, byte->lane, byte->position, 8);
    IrValue *source = byte->source;
    uint64_t maybe = 0;
    if (!source || byte->length < 8 || byte->position + 8 > source->type->bits)
        return false;
    if (!combine_lane(source, byte->lane, &maybe))
        maybe = ~ir_range(&c->ranges, source).zeros;
    if (!(maybe >> byte->position & 0xff)) {
        byte->source = NULL;
        return true;
    }
    if (source->op != IR_OR)
        return byte->position % 8 == 0 && !ir_is_constant(source);
    Field other = *byte;
    byte->source = source->args[0];
    other.source = source->args[1];
    if (!*budget || (--*budget, !trace_byte(c, byte, budget)) || !trace_byte(c, &other, budget) ||
        (byte->source && other.source))
        return false;
    *byte = byte->source ? *byte : other;
    return true;
}

/* An `or` whose every byte is a byte of one vector, or 0, is a shuffle of that vector. */
IrValue *combine_pick_bytes(Combiner *c, IrValue *inst) {
    uint32_t size = inst->type->bits / 8, count = size * inst->type->lanes;
    if (inst->type->bits % 8 || size < 2 || count > COMBINE_MAX_LANES)
        return NULL;
    VEC(Field) bytes = {0};
    const IrValue *source = NULL;
    for (uint32_t i = 0; i < count; i++) {
        Field byte = {.source = inst, .lane = i / size, .position = i % size * 8};
        uint32_t budget = MAX_STEPS;
        if (!trace_byte(c, &byte, &budget) || (source && byte.source && byte.source != source))
            return NULL;
        source = byte.source ? byte.source : source;
        VEC_PUSH(&c->arena, bytes, byte);
    }
    IrValue *row = gather(c, bytes.items, count, 8);
    if (!row)
        return NULL;
    int32_t *mask = NEW_ARRAY(&c->arena, int32_t, count);
    for (uint32_t i = 0; i < count; i++)
        mask[i] = (int32_t)(bytes.items[i].source ? i : count + i);
    row = ir_shuffle(&c->b, row, ir_const(c->module, row->type, 0), mask, count);
    return split(c, row, inst->type->bits);
}

/* Halves of lanes that are interleaved at once need not be packed first. */
IrValue *combine_woven_halves(Combiner *c, IrValue *inst) {
    IrValue *a = inst->args[0], *b = inst->args[1];
    uint32_t bits = inst->type->bits, lanes = inst->type->lanes;
    if (a->op != IR_TRUNC || b->op != IR_TRUNC || bits < 8 || a->args[0]->type->bits != 2 * bits ||
        b->args[0]->type != a->args[0]->type || lanes != 2 * a->type->lanes ||
        *combine_uses(c, a) > 1 || *combine_uses(c, b) > 1)
        return NULL;
    int32_t *mask = NEW_ARRAY(&c->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        if (inst->mask[i] < 0 || abs(inst->mask[i] - inst->mask[i ^ 1]) != (int)lanes / 2)
            return NULL;
        mask[i] = 2 * inst->mask[i];
    }
    a = split(c, a->args[0], bits);
    return ir_shuffle(&c->b, a, split(c, b->args[0], bits), mask, lanes);
}

static uint32_t low_zeros(Combiner *c, const IrValue *value) {
    return trailing_zeros(~ir_range(&c->ranges, value).zeros);
}

static IrValue *build_field(Combiner *c, Field field, uint32_t bits, uint32_t depth) {
    IrValue *value = field.source, *x = depth && value->arg_count ? value->args[0] : NULL;
    uint32_t end = field.position + field.length;
    uint64_t number = 0, own = low_bits(field.length) << field.position;
    IrOp op = x ? value->op : IR_PARAM;
    Field inner = {.source = x, .position = field.position, .length = field.length};
    if (op == IR_LSHR && combine_match(value, op, &number) && end + number <= value->type->bits)
        inner.position += (uint32_t)number;
    else if (op == IR_SHL && combine_match(value, op, &number) && number <= field.position)
        inner.position -= (uint32_t)number;
    else if (!(op == IR_AND && combine_match(value, op, &number) && !(own & ~number)) &&
             !((op == IR_TRUNC || op == IR_ZEXT) && end <= x->type->bits && x->type->bits <= 64))
        inner.source = NULL;
    if (inner.source)
        return build_field(c, inner, bits, depth - 1);
    bool adds = op == IR_ADD || op == IR_SUB;
    if (op == IR_AND || op == IR_OR || op == IR_XOR ||
        (adds &&
         MAX(low_zeros(c, value->args[1]), op == IR_ADD ? low_zeros(c, x) : 0) >= field.position)) {
        field.source = x;
        x = build_field(c, field, bits, depth - 1);
        field.source = value->args[1];
        return combine_binary(c, op, x, build_field(c, field, bits, depth - 1));
    }
    return combine_resize(c, combine_binary_const(c, IR_LSHR, value, field.position), bits, false);
}

IrValue *combine_field(Combiner *c, IrValue *value, uint32_t position, uint32_t length,
                       uint32_t bits) {
    enum { DEPTH = 5 };
    return build_field(c, (Field){.source = value, .position = position, .length = length}, bits,
                       DEPTH);
}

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
    Field field = trace(value, 0, 0, value->type->bits);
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

bool combine_slides(IrValue *a, IrValue *b) {
    uint32_t bits = a->type->bits;
    for (uint32_t i = 0; i < a->type->lanes; i += 2)
        if (a->type != b->type || a->type->lanes % 2 ||
            !are_same_bits(trace(a, i + 1, 0, bits), trace(b, i, 0, bits)))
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
    Field first = trace(weave->values[0], 0, 0, type->bits);
    if (first.length < 8 || !is_power_of_two(first.length))
        return NULL;
    uint32_t lanes = type->lanes * weave->count, lane = 0;
    Field *fields = NEW_ARRAY(&c->arena, Field, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        IrValue *value = woven_lane(weave, i, &lane);
        Field field = fields[i] = trace(value, lane, 0, type->bits);
        bool follows = i / weave->group % weave->count;
        if (field.length != first.length || field.position % 8 ||
            field.is_signed != first.is_signed ||
            (follows && field.source != fields[i - weave->group].source))
            return NULL;
    }
    IrValue *gathered = gather(c, fields, lanes, first.length);
    return gathered ? combine_resize(c, gathered, type->bits, first.is_signed) : NULL;
}

/* Splats of scalars that are neighbours in memory are one load, repeated. */
static IrValue *weave_loads(Combiner *c, const Weave *weave) {
    const IrType *type = weave->values[0]->type;
    Field first = trace(weave->values[0], 0, 0, type->bits), expected = first;
    IrValue *load = first.source;
    if (weave->group > 1 || !load || load->op != IR_LOAD || load->type != type->lane)
        return NULL;
    for (; expected.lane < weave->count; expected.lane++)
        for (uint32_t i = 0; i < type->lanes; i++)
            if (first.length < type->bits ||
                !are_same_bits(trace(weave->values[expected.lane], i, 0, type->bits), expected))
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
