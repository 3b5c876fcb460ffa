/* Follows the bits of a lane back through shifts, masks, casts and shuffles to where they start,
 * and fetches such fields by one shuffle of their sources' bytes. */
#include "slp/combine/trace.h"

enum { MAX_SOURCES = 16 };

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
        Field low = field_trace_within(field->source->args[side], *field, depth), part = *field;
        part.length = low.length;
        Field gap = field_trace_within(field->source->args[!side], part, depth);
        uint64_t shift = 0;
        if (low.length >= field->length || !gap.source || gap.source->op != IR_SHL ||
            gap.straddles || gap.is_signed ||
            !combine_lane(gap.source->args[1], gap.lane, &shift) ||
            shift < gap.position + gap.length)
            continue;
        part.position += low.length;
        part.length = field->length - low.length;
        return join_halves(field, low, field_trace_within(field->source->args[!side], part, depth),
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

Field field_trace_within(IrValue *value, Field part, uint32_t depth) {
    Field field = {
        .source = value, .lane = part.lane, .position = part.position, .length = part.length};
    for (int steps = 0; steps < MAX_STEPS && !field.straddles && step(&field, part.length, depth);
         steps++) {
    }
    return field;
}

Field field_trace(IrValue *value, uint32_t lane, uint32_t position, uint32_t length) {
    return field_trace_within(value, (Field){.lane = lane, .position = position, .length = length},
                              0);
}

void field_drop_flags(IrValue *value) {
    for (uint32_t lane = 0; lane < value->type->lanes; lane++) {
        Field field = {.source = value, .lane = lane, .length = value->type->bits};
        for (int steps = 0; steps < MAX_STEPS; steps++) {
            IrValue *passed = field.source;
            if (!step(&field, value->type->bits, 0))
                break;
            passed->flags &= ~(uint32_t)FLAGS_POISON;
        }
    }
}

Field field_past_bit_test(Field field) {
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
    Field bit = field_trace(tested, field.lane, trailing_zeros(mask), 1);
    bit.is_signed = field.is_signed;
    bit.is_inverted = by_sign ? against != 0 : (test->predicate == ICMP_EQ) == !against;
    bit.shift_bits = bits;
    return bit;
}

IrValue *field_split(Combiner *c, IrValue *x, uint32_t bits) {
    uint32_t lanes = x->type->lanes * x->type->bits / bits;
    return ir_cast(&c->b, IR_BITCAST, x,
                   ir_vector_type(c->module, ir_int_type(c->module, bits), lanes));
}

IrValue *field_gather(Combiner *c, const Field *fields, uint32_t count, uint32_t bits) {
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
    uint32_t first_id = c->fn->value_count;
    for (uint32_t n = 0; n < source_count; n++) {
        IrValue *more = field_split(c, sources[n], unit);
        row = row ? ir_concat(&c->b, row, more) : more;
    }
    row = ir_shuffle(&c->b, row, NULL, mask, count * parts);
    for (uint32_t id = first_id; id < c->fn->value_count; id++)
        *table_slot(&c->arena, &c->gathers, id, NULL, NULL) = c;
    return field_split(c, row, bits);
}
