/* Rules for lanes that are fields of other values: bits, nibbles and bytes taken out by shifts and
 * masks. A shuffle brings each lane the bytes that hold its field, and narrow lanes do the rest. */
#include <stdlib.h>

#include "slp/combine/trace.h"

static Field field_of(IrValue *inst, uint32_t lane) {
    Field field = field_trace_within(inst, (Field){.lane = lane, .length = inst->type->bits}, 1);
    return inst->op == IR_INSERT || inst->type->bits == 1 ? field_past_bit_test(field) : field;
}

static IrValue *test_bits(Combiner *c, IrValue *inst, const Field *fields, uint32_t bits) {
    uint32_t lanes = inst->type->lanes;
    IrValue *holders = field_gather(c, fields, lanes, bits);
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
        IrValue *gathered = field_gather(c, fields, lanes, fields->length);
        return gathered ? combine_resize(c, gathered, bits, fields->is_signed) : NULL;
    }
    bool goes_up = alike && (any_signed || bits == 16);
    IrValue *holders = any_signed && !alike ? NULL : field_gather(c, fields, lanes, bits);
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
    /* A gather's sources may hold fields too, and fetching those would take a gather again. */
    if (table_find(&c->gathers, inst->id, NULL, NULL))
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

/* Small fields of loaded bytes, widened to 32 bits. If those of each register lie in one double
 * word, its lanes shift copies of that, and a broadcast from memory replaces a shuffle. */
IrValue *combine_shared_words(Combiner *c, IrValue *inst) {
    uint32_t lanes = inst->type->lanes, each = c->target->vector_bits / 32;
    if (inst->type->bits != 32 || lanes % each || inst->args[0]->op != IR_LSHR ||
        inst->args[0]->args[0]->op != IR_ZEXT)
        return NULL;
    IrValue *load = field_of(inst, 0).source;
    if (!load || load->op != IR_LOAD || load->type->bits % 8 ||
        load->type->bits * load->type->lanes % 32)
        return NULL;
    int32_t *words = NEW_ARRAY(&c->arena, int32_t, lanes);
    uint64_t *shifts = NEW_ARRAY(&c->arena, uint64_t, lanes);
    uint64_t *masks = NEW_ARRAY(&c->arena, uint64_t, lanes);
    for (uint32_t i = 0; i < lanes; i++) {
        Field field = field_of(inst, i);
        uint32_t start = field.lane * load->type->bits + field.position;
        words[i] = (int32_t)(start / 32);
        shifts[i] = start % 32;
        masks[i] = low_bits(field.length);
        if (field.source != load || field.is_signed || shifts[i] + field.length > 32 ||
            words[i] != words[i / each * each])
            return NULL;
    }
    IrValue *copies = ir_shuffle(&c->b, field_split(c, load, 32), NULL, words, lanes);
    copies = combine_binary(c, IR_LSHR, copies, combine_vector(c, 32, shifts, lanes));
    return combine_binary(c, IR_AND, copies, combine_vector(c, 32, masks, lanes));
}

/* Follows one byte through a tree of `or`s. Its source is NULL if it is always 0. */
static bool trace_byte(Combiner *c, Field *byte, uint32_t *budget) {
    *byte = field_trace(byte->source, byte->lane, byte->position, 8);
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
    IrValue *row = field_gather(c, bytes.items, count, 8);
    if (!row)
        return NULL;
    int32_t *mask = NEW_ARRAY(&c->arena, int32_t, count);
    for (uint32_t i = 0; i < count; i++)
        mask[i] = (int32_t)(bytes.items[i].source ? i : count + i);
    row = ir_shuffle(&c->b, row, ir_const(c->module, row->type, 0), mask, count);
    return field_split(c, row, inst->type->bits);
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
    a = field_split(c, a->args[0], bits);
    return ir_shuffle(&c->b, a, field_split(c, b->args[0], bits), mask, lanes);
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
