/* Finds clamps, however they are written, and turns them into saturating operations.
 *
 * A clamp may be minima and maxima, selects, or tricks with the sign. Rather than list the shapes,
 * this sweeps a variable over its range. Between two of the constants that it is compared with,
 * the expression is either a constant or the variable, so one evaluation settles each piece. */
#include "ir/transform/evaluate.h"
#include "slp/idioms/combiner.h"

enum { MAX_DEPTH = 6, MAX_PIECES = 12 };

/* A value for x from `from` to `to`: x itself, cut to the lane, or else the constant `number`. */
typedef struct {
    int64_t from, to;
    bool is_x;
    uint64_t number; /* At `from`. */
} Stretch;

static bool is_bound(const IrValue *value) {
    return ir_op_is(value->op, OP_MINIMUM | OP_MAXIMUM) && ir_is_int(value->type) &&
           ir_is_constant(value->args[1]);
}

static IrValue *find_variable(IrValue *value) {
    for (int depth = 0; depth < MAX_DEPTH; depth++)
        if (value->op == IR_SELECT && value->args[0]->op == IR_ICMP &&
            ir_is_constant(value->args[0]->args[1]))
            value = value->args[0]->args[0];
        else if (is_bound(value) || (value->op == IR_TRUNC && depth == 0))
            value = value->args[0];
    return value;
}

/* Ends the piece before x meets or passes `limit`, read as signed or as unsigned. */
static void stop_at(Stretch *piece, int64_t limit) {
    if (piece->from <= limit)
        piece->to = MIN(piece->to, limit - (piece->from < limit));
    if (piece->from < 0)
        piece->to = MIN(piece->to, -1);
}

/* Finds what `value` is at `piece->from`, and shortens the piece to where that holds. */
static bool evaluate(const IrValue *value, const IrValue *x, Stretch *piece, uint32_t depth) {
    piece->is_x = value == x;
    piece->number = (uint64_t)piece->from & low_bits(x->type->bits);
    if (value == x || ir_match_const(value, &piece->number))
        return true;

    bool compares = value->op == IR_ICMP || is_bound(value);
    if (!depth ||
        !(compares || value->op == IR_SELECT || value->op == IR_TRUNC || ir_is_extension(value)))
        return false;
    if (!evaluate(value->args[0], x, piece, depth - 1) || (value->op == IR_SELECT && piece->is_x))
        return false;
    if (value->op == IR_SELECT)
        return evaluate(value->args[piece->number ? 1 : 2], x, piece, depth - 1);

    IrNumber args[2] = {{.bits = piece->number}}, result = {0};
    if (compares && !ir_match_const(value->args[1], &args[1].bits))
        return false;

    if (piece->is_x && value->op != IR_TRUNC) {
        if (!compares || value->args[0]->type != x->type)
            return false;
        stop_at(piece, sign_extend(args[1].bits, x->type->bits));
    }

    IrOperation operation = ir_operation_of(value);
    operation.flags = 0;
    if (ir_evaluate(&operation, args, &result) != FOLD_DONE)
        return false;

    piece->is_x &= value->op == IR_TRUNC || (is_bound(value) && result.bits == args[0].bits);
    piece->number = result.bits;
    return true;
}

static int64_t clamped(int64_t number, IrInterval bounds) {
    return MIN(MAX(number, bounds.least), bounds.most);
}

/* Whether the pieces make a clamp when their values, of `bits` bits, are read in this way. */
static bool find_bounds(const Stretch *pieces, uint32_t count, uint32_t bits, bool is_signed,
                        IrInterval *bounds) {
    const Stretch *last = &pieces[count - 1];
    uint64_t low = pieces[0].number, high = last->is_x ? (uint64_t)last->to : last->number;
    *bounds = is_signed ? (IrInterval){sign_extend(low, bits), sign_extend(high, bits)}
                        : (IrInterval){(int64_t)low, (int64_t)(high & low_bits(bits))};
    for (const Stretch *piece = pieces; piece <= last; piece++) {
        int64_t first = clamped(piece->from, *bounds), end = clamped(piece->to, *bounds);
        if (piece->is_x ? first != piece->from || end != piece->to
                        : first != end || ((uint64_t)first & low_bits(bits)) != piece->number)
            return false;
    }
    return bounds->least < bounds->most;
}

static IrValue *saturate(IrRewriter *r, IrValue *x, IrInterval bounds, uint32_t bits,
                         bool is_signed) {
    while (x->type->bits > bits) {
        uint32_t half = x->type->bits / 2;
        x = ir_build(r->b, half > bits || is_signed ? IR_SNARROW : IR_UNARROW,
                     ir_with_int_bits(r->module, x->type, half), &x, 1);
    }
    IrInterval reach = ir_interval(&r->ranges, x, is_signed);
    if (reach.least < bounds.least)
        x = ir_binary_const(r->b, is_signed ? IR_SMAX : IR_UMAX, x, (uint64_t)bounds.least);
    if (reach.most > bounds.most)
        x = ir_binary_const(r->b, is_signed ? IR_SMIN : IR_UMIN, x, (uint64_t)bounds.most);
    return x;
}

IrValue *combine_clamp(IrRewriter *r, IrValue *inst) {
    IrValue *x = find_variable(inst);
    uint32_t bits = inst->type->bits, count = 0;
    if (!ir_is_vector(inst->type) || x == inst || x == inst->args[0] || !combine_takes(x->type) ||
        bits < 8 || !is_power_of_two(bits) || !is_power_of_two(x->type->bits) ||
        x->type->bits < bits || x->type->bits > 32)
        return NULL;

    IrInterval range = ir_interval(&r->ranges, x, true), bounds;
    Stretch pieces[MAX_PIECES];
    for (int64_t from = range.least; from <= range.most; from = pieces[count++].to + 1) {
        if (count == MAX_PIECES)
            return NULL;
        pieces[count] = (Stretch){.from = from, .to = range.most};
        if (!evaluate(inst, x, &pieces[count], MAX_DEPTH))
            return NULL;
    }

    for (int is_signed = bits == x->type->bits; count && is_signed < 2; is_signed++)
        if (find_bounds(pieces, count, bits, is_signed, &bounds))
            return saturate(r, x, bounds, bits, is_signed);
    return NULL;
}

/* A saturating narrow of what fits is a truncation, and of a sum of narrow values, their
 * saturating sum. */
IrValue *combine_saturating(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0];
    uint32_t bits = inst->type->bits;
    bool is_signed = inst->op == IR_SNARROW;
    if (ir_fits(&r->ranges, x, bits, is_signed))
        return ir_resize(r->b, x, bits, false);
    if (x->op != IR_ADD && x->op != IR_SUB)
        return NULL;

    IrValue *a = x->args[0], *b = x->args[1];
    /* The sum of two unsigned halves fits the signed whole, as each half has at least 8 bits. */
    if (!combine_is_narrow(r, a, bits, is_signed) || !combine_is_narrow(r, b, bits, is_signed))
        return NULL;
    static const IrOp saturating[2][2] = {{IR_USUB_SAT, IR_UADD_SAT}, {IR_SSUB_SAT, IR_SADD_SAT}};
    return combine_at(r, saturating[is_signed][x->op == IR_ADD], bits, a, b);
}
