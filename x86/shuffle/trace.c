/* Finds the scalars of the input that the lanes of a machine instruction hold, for `slpc explain`.
 *
 * An instruction that does a part of an IR instruction's work gets an origin of its own: a value in
 * no block, with just those lanes. A shuffle's steps take theirs from the bytes that they move:
 *
 *   vmovups (%rsi), %xmm0            m0 m1 m2 m3
 *   vmovups 16(%rsi), %xmm1          m4 m5 m6 m7
 *   vunpcklps %xmm1, %xmm0, %xmm4    m0 m4 m1 m5 */
#include "x86/shuffle/demand.h"

/* `spans` must live as long as the IR. */
static const IrValue *origin_with_lanes(X86Selector *s, const IrValue *like, const IrType *lane,
                                        const Span *spans, uint32_t count) {
    IrValue *origin = COPY_ARRAY(&s->fn->ir->arena, IrValue, like, 1);
    if (origin->op == IR_STORE) /* Its lanes would be counted in its operand. */
        origin->op = IR_FREEZE;
    origin->type = ir_vector_type(s->fn->ir->module, lane, count);
    origin->lane_spans = spans;

    for (uint32_t i = count; i--;)
        if (spans[i].length)
            origin->span = (Span){spans[i].start, 1};
    return origin;
}

const IrValue *x86_origin_of_piece(X86Selector *s, const IrValue *whole, uint32_t offset,
                                   uint32_t size) {
    if (!whole || !whole->lane_spans)
        return whole;
    const IrType *type = ir_data_type(whole);
    if (type->bits < 8 || size >= type->store_size || offset >= type->store_size)
        return whole;

    uint32_t lane_size = type->bits / 8;
    uint32_t first = offset / lane_size;
    uint32_t end = MIN((offset + size + lane_size - 1) / lane_size, type->lanes);
    return origin_with_lanes(s, whole, type->lane, whole->lane_spans + first, end - first);
}

/* The scalar that a byte belongs to, or no place if that is not known. */
static Span scalar_of_byte(const X86Selector *s, Origin byte) {
    const IrValue *value = byte.reg ? x86_def(s->fn, byte.reg)->origin : NULL;
    if (!value)
        return (Span){0};
    const IrType *type = ir_data_type(value);
    if (!ir_is_vector(type))
        return value->span;

    bool is_one_of_several_registers = !byte.extent && type->store_size > WIDTH;
    if (!value->lane_spans || is_one_of_several_registers || byte.offset >= type->store_size)
        return (Span){0};
    return value->lane_spans[byte.offset * 8 / type->bits];
}

/* Joins neighbouring lanes in pairs, unless some pair holds two scalars. */
static bool join_pairs(Span *spans, uint32_t count) {
    for (uint32_t i = 0; i < count; i += 2)
        if (spans[i].length && spans[i + 1].length &&
            memcmp(&spans[i], &spans[i + 1], sizeof *spans) != 0)
            return false;
    for (uint32_t i = 0; i < count; i += 2)
        spans[i / 2] = spans[i].length ? spans[i] : spans[i + 1];
    return true;
}

void x86_trace_bytes(X86Selector *s, X86Reg reg, const Origin *bytes, uint32_t size) {
    X86Inst *inst = x86_def(s->fn, reg);
    Span spans[WIDTH] = {0};
    uint32_t widest = 0; /* Of the scalars, in bits. */
    for (uint32_t i = 0; i < size; i++) {
        spans[i] = scalar_of_byte(s, bytes[i]);
        if (spans[i].length)
            widest = MAX(widest, ir_data_type(x86_def(s->fn, bytes[i].reg)->origin)->bits);
    }
    if (!widest || !inst->origin)
        return;

    uint32_t count = size, bits = 8;
    while (bits < widest && count > 1 && join_pairs(spans, count)) {
        count /= 2;
        bits *= 2;
    }
    IrFunction *ir = s->fn->ir;
    inst->origin = origin_with_lanes(s, inst->origin, ir_int_type(ir->module, bits),
                                     COPY_ARRAY(&ir->arena, Span, spans, count), count);
}

X86Reg x86_trace_load(X86Selector *s, X86Reg reg, Origin first, uint32_t size) {
    const IrValue *load = x86_def(s->fn, first.reg)->origin;
    x86_def(s->fn, reg)->origin = x86_origin_of_piece(s, load, first.offset, size);
    return reg;
}
