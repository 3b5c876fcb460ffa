/* Rules for lanes that are fields of other values: bits, nibbles and bytes taken out by shifts and
 * masks. A shuffle brings each lane the bytes that hold its field, and narrow lanes do the rest. */
#include <stdlib.h>

#include "slp/idioms/combiner.h"

enum { MAX_SOURCES = 16 };

IrValue *combine_view(IrRewriter *r, IrValue *x, uint32_t bits) {
    uint32_t lanes = x->type->lanes * x->type->bits / bits;
    return ir_cast(r->b, IR_BITCAST, x, ir_int_vector(r->module, bits, lanes));
}

/* The vectors that fields come from, laid end to end and counted in lanes of `unit` bits. */
typedef struct {
    IrValue *sources[MAX_SOURCES];
    uint32_t starts[MAX_SOURCES + 1], count, unit;
} SourceRow;

/* Where a source starts in the row, to which it is added if need be. Fails if it cannot be. */
static bool find_start(SourceRow *row, IrValue *source, uint32_t *start) {
    uint32_t n = 0;
    while (n < row->count && row->sources[n] != source)
        n++;
    if (n == MAX_SOURCES || source->type->bits % row->unit)
        return false;

    if (n == row->count) {
        row->sources[row->count++] = source;
        row->starts[n + 1] = row->starts[n] + source->type->bits / row->unit * source->type->lanes;
    }
    *start = row->starts[n];
    return true;
}

IrValue *combine_gather(IrRewriter *r, const IrField *fields, uint32_t count, uint32_t bits) {
    SourceRow row = {.unit = bits};
    for (const IrField *field = fields; field < fields + count; field++)
        if (field->source && (field->position % bits || field->source->type->bits % bits))
            row.unit = 8;

    uint32_t parts = bits / row.unit, length = count * parts, start = 0;
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, length);
    for (uint32_t i = 0; i < length; i++) {
        const IrField *field = &fields[i / parts];
        mask[i] = MASK_UNDEF;
        if (!field->source)
            continue;
        if (!find_start(&row, field->source, &start))
            return NULL;

        /* What lies past the field is not needed, and must not bring in poison. */
        uint32_t units = field->source->type->bits / row.unit;
        uint32_t last = MAX((field->position + field->length - 1) / row.unit, units - 1);
        uint32_t within = MIN(field->position / row.unit + i % parts, last);
        mask[i] = (int32_t)(start + field->lane * units + within);
    }
    if (!row.count || MAX(row.starts[row.count], length) > COMBINE_MAX_LANES)
        return NULL;

    uint32_t first_id = r->fn->value_count;
    IrValue *all = combine_view(r, row.sources[0], row.unit);
    for (uint32_t n = 1; n < row.count; n++)
        all = ir_concat(r->b, all, combine_view(r, row.sources[n], row.unit));
    all = ir_shuffle(r->b, all, NULL, mask, length);

    /* They are not to be picked again. */
    for (uint32_t id = first_id; id < r->fn->value_count; id++)
        table_add(r->arena, &r->memo, id);
    return combine_view(r, all, bits);
}

static IrField field_of(IrValue *inst, uint32_t lane) {
    IrField field = ir_trace_field(inst, (IrField){.lane = lane, .length = inst->type->bits}, 1);
    return inst->op == IR_INSERT || inst->type->bits == 1 ? ir_trace_bit_test(field) : field;
}

static IrValue *test_bits(IrRewriter *r, IrValue *inst, const IrField *fields, uint32_t bits) {
    uint32_t lanes = inst->type->lanes;
    IrValue *holders = combine_gather(r, fields, lanes, bits);
    if (!holders)
        return NULL;

    uint64_t *picked = NEW_ARRAY(r->arena, uint64_t, lanes);
    uint64_t *wanted = NEW_ARRAY(r->arena, uint64_t, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        picked[i] = (uint64_t)1 << fields[i].position % 8;
        wanted[i] = fields[i].is_inverted ? 0 : picked[i];
    }

    IrValue *kept = ir_binary(r->b, IR_AND, holders, ir_const_lanes(r, holders->type, picked));
    IrValue *set = ir_compare(r->b, ICMP_EQ, kept, ir_const_lanes(r, holders->type, wanted));
    return ir_resize(r->b, set, inst->type->bits, fields[0].is_signed);
}

/* Words have no shift by lane, but a multiplication moves each field up to the top. */
static IrValue *extract_fields(IrRewriter *r, const IrField *fields, uint32_t lanes,
                               uint32_t bits) {
    uint64_t *shifts = NEW_ARRAY(r->arena, uint64_t, lanes);
    uint64_t *masks = NEW_ARRAY(r->arena, uint64_t, lanes);
    bool alike = true, any_signed = false;
    for (uint32_t i = 0; i < lanes; i++) {
        alike &= fields[i].length == fields->length && fields[i].is_signed == fields->is_signed;
        any_signed |= fields[i].is_signed && fields[i].length < bits;
        if (fields[i].position % 8 + fields[i].length > bits)
            return NULL;
    }

    bool goes_up = alike && (any_signed || bits == 16);
    IrValue *holders = any_signed && !alike ? NULL : combine_gather(r, fields, lanes, bits);
    if (!holders)
        return NULL;

    for (uint32_t i = 0; i < lanes; i++) {
        shifts[i] =
            goes_up ? bits - fields[i].length - fields[i].position % 8 : fields[i].position % 8;
        masks[i] = low_bits(fields[i].length);
    }

    holders = ir_binary(r->b, goes_up ? IR_SHL : IR_LSHR, holders,
                        ir_const_lanes(r, holders->type, shifts));
    if (goes_up)
        return ir_binary_const(r->b, any_signed ? IR_ASHR : IR_LSHR, holders,
                               bits - fields->length);
    return ir_binary(r->b, IR_AND, holders, ir_const_lanes(r, holders->type, masks));
}

/* The field of each lane, and what they have in common. */
typedef struct {
    IrField *lanes;
    bool are_single_bits, any_straddles, any_inverted;
} LaneFields;

/* Fails if a lane is a constant, or no field of anything else. */
static bool find_fields(IrRewriter *r, IrValue *inst, LaneFields *found) {
    *found = (LaneFields){NEW_ARRAY(r->arena, IrField, inst->type->lanes), .are_single_bits = true};
    for (uint32_t i = 0; i < inst->type->lanes; i++) {
        IrField field = found->lanes[i] = field_of(inst, i);
        if (field.source == inst || (field.source && ir_is_constant(field.source)))
            return false;
        found->any_straddles |= field.straddles;
        found->any_inverted |= field.is_inverted;
        found->are_single_bits &= field.length == 1 && field.is_signed == found->lanes->is_signed;
    }
    return true;
}

/* Lanes that take fields from different places need shifts that differ by lane. Those are dear in
 * lanes wider than the result, and lanes under 32 bits have none. */
IrValue *combine_pick_fields(IrRewriter *r, IrValue *inst) {
    uint32_t lanes = inst->type->lanes, bits = inst->type->bits;
    bool is_mask = bits == 1;
    if (lanes < 4 || !is_power_of_two(bits) || (bits < 8 && !is_mask))
        return NULL;
    /* A gather's sources may hold fields too, and fetching those would take a gather again. */
    if (table_get(&r->memo, inst->id))
        return NULL;

    LaneFields fields;
    IrField sample = field_of(inst, 1);
    if (!sample.source || sample.position == field_of(inst, 2).position ||
        !find_fields(r, inst, &fields))
        return NULL;

    if (is_mask)
        bits = (uint32_t)MIN(MAX(r->target->vector_bits / next_power_of_two(lanes), 8), 32);
    bool shifts_wide = sample.shift_bits > bits;
    bool shifts_narrow = !is_mask && sample.shift_bits && sample.shift_bits < 32;
    if (fields.are_single_bits && (shifts_wide || shifts_narrow || inst->op == IR_INSERT))
        return test_bits(r, inst, fields.lanes, bits);

    bool pays = fields.any_straddles || shifts_wide || (shifts_narrow && bits >= 32);
    if (is_mask || fields.any_inverted || !pays)
        return NULL;
    IrValue *extracted = extract_fields(r, fields.lanes, lanes, bits);
    if (extracted || bits > 8 || sample.shift_bits <= 16 || sample.length == 8)
        return extracted;

    extracted = extract_fields(r, fields.lanes, lanes, 16); /* Some field lies across two bytes. */
    return extracted ? ir_resize(r->b, extracted, 8, false) : NULL;
}

/* Follows one byte through a tree of `or`s. Its source is NULL if it is always 0. */
static bool trace_byte(IrRewriter *r, IrField *byte, uint32_t *budget) {
    *byte = ir_trace_field(
        byte->source, (IrField){.lane = byte->lane, .position = byte->position, .length = 8}, 0);
    IrValue *source = byte->source;
    uint64_t maybe = 0;
    if (!source || byte->length < 8 || byte->position + 8 > source->type->bits)
        return false;
    if (!ir_match_lane(source, byte->lane, &maybe))
        maybe = ~ir_range(&r->ranges, source).zeros;
    if (!(maybe >> byte->position & 0xff)) {
        byte->source = NULL;
        return true;
    }
    if (source->op != IR_OR)
        return byte->position % 8 == 0 && !ir_is_constant(source);
    IrField other = *byte;
    byte->source = source->args[0];
    other.source = source->args[1];
    if (!*budget)
        return false;
    --*budget;

    if (!trace_byte(r, byte, budget) || !trace_byte(r, &other, budget) ||
        (byte->source && other.source))
        return false;
    *byte = byte->source ? *byte : other;
    return true;
}

/* An `or` whose every byte is a byte of one vector, or 0, is a shuffle of that vector. */
IrValue *combine_pick_bytes(IrRewriter *r, IrValue *inst) {
    uint32_t size = inst->type->bits / 8, count = size * inst->type->lanes;
    if (inst->type->bits % 8 || size < 2 || count > COMBINE_MAX_LANES)
        return NULL;

    VEC(IrField) bytes = {0};
    const IrValue *source = NULL;
    for (uint32_t i = 0; i < count; i++) {
        IrField byte = {.source = inst, .lane = i / size, .position = i % size * 8};
        uint32_t budget = IR_MAX_TRACE;
        if (!trace_byte(r, &byte, &budget) || (source && byte.source && byte.source != source))
            return NULL;
        source = byte.source ? byte.source : source;
        VEC_PUSH(r->arena, bytes, byte);
    }

    IrValue *row = combine_gather(r, bytes.items, count, 8);
    if (!row)
        return NULL;

    int32_t *mask = NEW_ARRAY(r->arena, int32_t, count);
    for (uint32_t i = 0; i < count; i++)
        mask[i] = (int32_t)(bytes.items[i].source ? i : count + i);
    row = ir_shuffle(r->b, row, ir_const(r->module, row->type, 0), mask, count);
    return combine_view(r, row, inst->type->bits);
}

/* Halves of lanes that are interleaved at once need not be packed first. */
IrValue *combine_woven_halves(IrRewriter *r, IrValue *inst) {
    IrValue *a = inst->args[0], *b = inst->args[1];
    uint32_t bits = inst->type->bits, lanes = inst->type->lanes;
    if (a->op != IR_TRUNC || b->op != IR_TRUNC || bits < 8 || a->args[0]->type->bits != 2 * bits ||
        b->args[0]->type != a->args[0]->type || lanes != 2 * a->type->lanes ||
        ir_user_count(r, a) > 1 || ir_user_count(r, b) > 1)
        return NULL;

    int32_t *mask = NEW_ARRAY(r->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        if (inst->mask[i] < 0 || abs(inst->mask[i] - inst->mask[i ^ 1]) != (int)lanes / 2)
            return NULL;
        mask[i] = 2 * inst->mask[i];
    }
    a = combine_view(r, a->args[0], bits);
    return ir_shuffle(r->b, a, combine_view(r, b->args[0], bits), mask, lanes);
}

/* Moves on to the operand, if all lanes have the whole field there at one place. */
static bool step_to_operand(IrField *field) {
    const IrValue *value = field->source;
    uint32_t end = field->position + field->length;
    uint64_t number = 0, own = low_bits(field->length) << field->position;
    bool resizes = value->op == IR_TRUNC || value->op == IR_ZEXT;

    if (combine_match(value, IR_LSHR, &number) && end + number <= value->type->bits)
        field->position += (uint32_t)number;
    else if (combine_match(value, IR_SHL, &number) && number <= field->position)
        field->position -= (uint32_t)number;
    else if (resizes ? end > value->args[0]->type->bits || !ir_has_range(value->args[0])
                     : !combine_match(value, IR_AND, &number) || (own & ~number))
        return false;
    field->source = value->args[0];
    return true;
}

IrValue *combine_field(IrRewriter *r, IrValue *value, uint32_t position, uint32_t length,
                       uint32_t bits) {
    enum { DEPTH = 5 };
    IrField field = {.source = value, .position = position, .length = length};
    for (uint32_t depth = 0; depth < DEPTH && step_to_operand(&field);)
        depth++;
    IrValue *lowered = ir_binary_const(r->b, IR_LSHR, field.source, field.position);
    return ir_resize(r->b, lowered, bits, false);
}
