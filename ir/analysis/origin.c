/* Follows a lane back through shuffles and inserts, and its bits also through shifts, masks and
 * casts, to where they start. */
#include "ir/analysis/origin.h"

#include "base/bits.h"

bool ir_match_lane(const IrValue *value, uint32_t lane, uint64_t *number) {
    if (value->op == IR_ELEMENTS)
        value = value->args[lane];
    if (value->op == IR_CONST)
        *number = value->bits;
    return value->op == IR_CONST;
}

bool ir_trace_lane(IrValue **value, uint32_t *lane) {
    const IrValue *move = *value;
    if (move->op == IR_SHUFFLE) {
        int32_t from = move->mask[*lane], lanes = (int32_t)move->args[0]->type->lanes;
        *value = from < 0 ? NULL : move->args[from / lanes];
        *lane = from < 0 ? 0 : (uint32_t)(from % lanes);
        return true;
    }

    const IrValue *index = move->op == IR_INSERT ? move->args[2] : NULL;
    if (!index || index->op != IR_CONST || index->words || index->bits >= move->type->lanes)
        return false;
    *value = move->args[0];
    if (index->bits == *lane) {
        *value = move->args[1];
        *lane = 0;
    }
    return true;
}

IrValue *ir_splat_source(IrValue *value) {
    if (value->op != IR_SHUFFLE && value->op != IR_ELEMENTS)
        return NULL;
    for (uint32_t i = 1; i < value->type->lanes; i++)
        if (value->op == IR_SHUFFLE ? value->mask[i] != value->mask[0]
                                    : value->args[i] != value->args[0])
            return NULL;

    uint32_t lane = 0;
    if (!ir_trace_lane(&value, &lane))
        return value->args[0];
    if (value && value->op == IR_INSERT && ir_is_const(value->args[2], lane))
        return value->args[1];
    return value;
}

/* Fields. */

/* Moves on to an operand of which the field may overhang the top, where it reads zeros or signs. */
static bool step_down(IrField *field, uint32_t wanted, uint64_t shift, bool fills_with_sign) {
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

static bool step_through_mask(IrField *field, uint64_t mask) {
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

static bool step_through_bitcast(IrField *field) {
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

static uint32_t start_of(IrField field) {
    return field.lane * field.source->type->bits + field.position;
}

/* Whether both load from one pointer, the first no more than the second, and at the same time. */
static bool is_start_of(const IrValue *part, const IrValue *whole) {
    if (part->op != IR_LOAD || whole->op != IR_LOAD || part->args[0] != whole->args[0] ||
        part->type->lane != whole->type->lane || part->type->lanes > whole->type->lanes)
        return false;
    return (part->next == whole || whole->next == part) &&
           !((part->flags | whole->flags) & FLAG_VOLATILE);
}

/* Joins a field to the one that follows it in the same vector. The trace ends there. */
static bool join_halves(IrField *field, IrField low, IrField high, uint32_t wanted) {
    if (low.source && high.source && is_start_of(low.source, high.source))
        low.source = high.source;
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
static bool step_through_or(IrField *field, uint32_t wanted, uint32_t joins) {
    for (int side = 0; side < 2; side++) {
        IrField low = ir_trace_field(field->source->args[side], *field, joins), part = *field;
        part.length = low.length;
        IrField gap = ir_trace_field(field->source->args[!side], part, joins);
        uint64_t shift = 0;
        if (low.length >= field->length || !gap.source || gap.source->op != IR_SHL ||
            gap.straddles || gap.is_signed ||
            !ir_match_lane(gap.source->args[1], gap.lane, &shift) ||
            shift < gap.position + gap.length)
            continue;
        part.position += low.length;
        part.length = field->length - low.length;
        return join_halves(field, low, ir_trace_field(field->source->args[!side], part, joins),
                           wanted);
    }
    return false;
}

/* The lowest `shift` bits of the result are the highest of its second operand. It counts as a join
 * even if one operand is not read, as that one may make it poison. */
static bool step_through_funnel(IrField *field, uint32_t wanted) {
    IrValue *funnel = field->source;
    uint32_t bits = funnel->type->bits;
    uint64_t shift = 0;
    if (!ir_match_lane(funnel->args[2], field->lane, &shift))
        return false;
    shift = funnel->op == IR_FSHL ? shift % bits : bits - shift % bits;

    IrField low = *field, high = *field;
    low.position += bits - (uint32_t)shift;
    low.length = field->position < shift ? MIN(field->length, shift - field->position) : 0;
    high.position += low.length - (uint32_t)shift;
    high.length -= low.length;
    if (low.length && high.length) {
        IrField start = ir_trace_field(funnel->args[1], low, 0);
        return start.length == low.length && /* Else zeros lie between the two. */
               join_halves(field, start, ir_trace_field(funnel->args[0], high, 0), wanted);
    }
    *field = low.length ? low : high;
    field->source = funnel->args[low.length > 0];
    return true;
}

static bool step(IrField *field, uint32_t wanted, uint32_t joins) {
    IrValue *inst = field->source;
    uint64_t number = 0;
    bool by_number = inst->arg_count == 2 && ir_op_is(inst->op, OP_LANEWISE) &&
                     ir_match_lane(inst->args[1], field->lane, &number);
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
        *field = (IrField){.source = inst->args[1],
                           .lane = field->lane,
                           .length = 1,
                           .is_signed = true,
                           .shift_bits = field->shift_bits};
        return true;
    case IR_OR: return joins && step_through_or(field, wanted, joins - 1);
    case IR_FSHL:
    case IR_FSHR: return joins && step_through_funnel(field, wanted);
    case IR_BITCAST: return step_through_bitcast(field);
    default: return ir_trace_lane(&field->source, &field->lane) && field->source;
    }
}

IrField ir_trace_field(IrValue *value, IrField part, uint32_t joins) {
    IrField field = {
        .source = value, .lane = part.lane, .position = part.position, .length = part.length};
    for (int steps = 0;
         steps < IR_MAX_TRACE && !field.straddles && step(&field, part.length, joins); steps++) {
    }
    return field;
}

IrField ir_lane_origin(IrValue *value, uint32_t lane) {
    return ir_trace_field(value, (IrField){.lane = lane, .length = value->type->bits}, 0);
}

void ir_drop_traced_flags(IrValue *value) {
    for (uint32_t lane = 0; lane < value->type->lanes; lane++) {
        IrField field = {.source = value, .lane = lane, .length = value->type->bits};
        for (int steps = 0; steps < IR_MAX_TRACE; steps++) {
            IrValue *passed = field.source;
            if (!step(&field, value->type->bits, 0))
                break;
            passed->flags &= ~(uint32_t)FLAGS_POISON;
        }
    }
}

IrField ir_trace_bit_test(IrField field) {
    const IrValue *test = field.source;
    if (!test || test->op != IR_ICMP || !ir_is_vector(test->type) ||
        !ir_is_int(test->args[0]->type) || test->args[0]->type->bits > 64)
        return field;

    IrValue *tested = test->args[0];
    uint32_t bits = tested->type->bits;
    uint64_t mask = (uint64_t)1 << (bits - 1), against = 0;
    if (!ir_match_lane(test->args[1], field.lane, &against))
        return field;

    bool by_sign = (test->predicate == ICMP_SLT && against == 0) ||
                   (test->predicate == ICMP_SGT && against == low_bits(bits));
    if (!by_sign && ((test->predicate != ICMP_EQ && test->predicate != ICMP_NE) ||
                     tested->op != IR_AND || !ir_match_lane(tested->args[1], field.lane, &mask) ||
                     !is_power_of_two(mask) || (against & ~mask)))
        return field;

    IrField bit = ir_trace_field(
        tested, (IrField){.lane = field.lane, .position = trailing_zeros(mask), .length = 1}, 0);
    bit.is_signed = field.is_signed;
    bit.is_inverted = by_sign ? against != 0 : (test->predicate == ICMP_EQ) == !against;
    bit.shift_bits = bits;
    return bit;
}
