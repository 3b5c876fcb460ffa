/* Questions that the rules ask about values, and builders that fold as they go. */
#include "ir/simplify.h"
#include "slp/combine/combiner.h"

static bool is_bounded(Interval interval) {
    return interval.least > unbounded.least && interval.most < unbounded.most;
}

Interval combine_interval(Combiner *c, const IrValue *value, bool is_signed) {
    IrRange range = ir_range(&c->ranges, value);
    Interval found = {range.smin, range.smax};
    if (!is_signed)
        found = (Interval){(int64_t)range.umin, (int64_t)range.umax};
    return is_bounded(found) && (is_signed || range.umax <= INT64_MAX) ? found : unbounded;
}

Interval interval_sum(Interval a, Interval b) {
    Interval sum = {a.least + b.least, a.most + b.most};
    return is_bounded(a) && is_bounded(b) && is_bounded(sum) ? sum : unbounded;
}

Interval interval_product(Interval a, Interval b) {
    Interval product = {INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        int64_t end = 0;
        if (__builtin_mul_overflow(corner & 1 ? a.most : a.least, corner & 2 ? b.most : b.least,
                                   &end))
            return unbounded;
        product = (Interval){MIN(product.least, end), MAX(product.most, end)};
    }
    return is_bounded(a) && is_bounded(b) && is_bounded(product) ? product : unbounded;
}

bool interval_fits(Interval interval, uint32_t bits, bool is_signed) {
    int64_t most = (int64_t)low_bits(MIN(bits - is_signed, 62));
    return is_bounded(interval) && interval.most <= most &&
           interval.least >= (is_signed ? -most - 1 : 0);
}

static bool starts_narrow(const IrValue *value, uint32_t bits, uint32_t depth) {
    if (ir_is_constant(value) || value->type->bits <= bits || !ir_is_vector(value->type))
        return true;
    if (!depth || !ir_is_int(value->type) ||
        !(ir_op_is(value->op, OP_LANEWISE) || value->op == IR_SHUFFLE || value->op == IR_INSERT))
        return false;
    for (uint32_t i = 0; i < value->arg_count; i++)
        if (!starts_narrow(value->args[i], bits, depth - 1))
            return false;
    return true;
}

bool combine_starts_narrow(const IrValue *value, uint32_t bits) {
    enum { DEPTH = 5 }; /* What lies deeper shows once it has been narrowed. */
    return starts_narrow(value, bits, DEPTH);
}

bool combine_is_narrow(Combiner *c, const IrValue *value, uint32_t bits, bool is_signed) {
    return combine_fits(c, value, bits, is_signed) && combine_starts_narrow(value, bits);
}

bool combine_is_sum(Combiner *c, const IrValue *value) {
    if (value->op != IR_OR || (value->flags & FLAG_DISJOINT))
        return value->op == IR_ADD || value->op == IR_OR;
    uint64_t free_bits =
        ir_range(&c->ranges, value->args[0]).zeros | ir_range(&c->ranges, value->args[1]).zeros;
    return free_bits == low_bits(value->type->bits);
}

bool combine_match(const IrValue *value, IrOp op, uint64_t *number) {
    bool shifts = op == IR_SHL || op == IR_LSHR || op == IR_ASHR;
    return value->op == op && ir_match_const(value->args[1], number) &&
           (!shifts || *number < value->type->bits);
}

bool combine_lane(const IrValue *value, uint32_t lane, uint64_t *number) {
    if (value->op == IR_ELEMENTS)
        value = value->args[lane];
    if (value->op == IR_CONST)
        *number = value->bits;
    return value->op == IR_CONST;
}

IrValue *combine_splat_source(IrValue *value) {
    uint64_t number = 0;
    if (value->op != IR_SHUFFLE || (uint32_t)value->mask[0] >= value->args[0]->type->lanes)
        return NULL;
    for (uint32_t i = 1; i < value->type->lanes; i++)
        if (value->mask[i] != value->mask[0])
            return NULL;
    IrValue *source = value->args[0];
    bool inserted = source->op == IR_INSERT && combine_lane(source->args[2], 0, &number) &&
                    number == (uint64_t)value->mask[0];
    return inserted ? source->args[1] : source;
}

uint32_t combine_registers(const Combiner *c, uint32_t lanes, uint32_t bits) {
    return (lanes * bits + c->target->vector_bits - 1) / c->target->vector_bits;
}

bool combine_addends(Combiner *c, IrValue *sum, Addends *addends) {
    IrValue *pending[8] = {sum};
    *addends = (Addends){0};
    for (uint32_t next = 0, count = 1; next < count; next++) {
        IrValue *term = pending[next];
        uint64_t number = 0;
        if (ir_match_const(term, &number)) {
            addends->constant = (addends->constant + number) & low_bits(sum->type->bits);
        } else if (count + 2 <= COUNT(pending) && combine_is_sum(c, term) &&
                   (next == 0 || *combine_uses(c, term) == 1 || ir_is_constant(term->args[1]))) {
            pending[count++] = term->args[0];
            pending[count++] = term->args[1];
        } else if (addends->count < COUNT(addends->terms)) {
            addends->terms[addends->count++] = term;
        } else {
            return false;
        }
    }
    return addends->count > 0;
}

IrValue *combine_vector(Combiner *c, uint32_t bits, const uint64_t *numbers, uint32_t lanes) {
    const IrType *lane = ir_int_type(c->module, bits);
    IrValue **elements = NEW_ARRAY(&c->arena, IrValue *, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        elements[i] = i && numbers[i] == numbers[i - 1] ? elements[i - 1]
                                                        : ir_const(c->module, lane, numbers[i]);
    return ir_const_elements(c->module, ir_vector_type(c->module, lane, lanes), elements);
}

IrValue *combine_fold(Combiner *c, const IrValue *inst) {
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (!ir_is_constant(inst->args[i]))
            return NULL;
    return ir_fold_constants(c->module, inst);
}

static IrValue *build(Combiner *c, IrOp op, const IrType *type, IrValue **args, uint32_t count) {
    IrValue *folded =
        combine_fold(c, &(IrValue){.op = op, .type = type, .args = args, .arg_count = count});
    return folded ? folded : ir_build(&c->b, op, type, args, count);
}

IrValue *combine_binary(Combiner *c, IrOp op, IrValue *x, IrValue *y) {
    return build(c, op, x->type, (IrValue *[]){x, y}, 2);
}

IrValue *combine_binary_const(Combiner *c, IrOp op, IrValue *x, uint64_t y) {
    IrValue *constant = ir_const(c->module, x->type, y);
    return constant == ir_identity(c->module, op, x->type) ? x : combine_binary(c, op, x, constant);
}

IrValue *combine_resize(Combiner *c, IrValue *x, uint32_t bits, bool is_signed) {
    if (combine_is_extension(x) && bits < x->type->bits) {
        is_signed = x->op == IR_SEXT;
        x = x->args[0];
    }
    if (bits == x->type->bits)
        return x;
    IrOp extend = is_signed ? IR_SEXT : IR_ZEXT;
    return build(c, bits < x->type->bits ? IR_TRUNC : extend,
                 ir_with_int_bits(c->module, x->type, bits), &x, 1);
}

IrValue *combine_at(Combiner *c, IrOp op, uint32_t bits, IrValue *x, IrValue *y) {
    x = combine_resize(c, x, bits, false);
    return combine_binary(c, op, x, combine_resize(c, y, bits, false));
}

IrValue *combine_dot(Combiner *c, IrOp op, IrValue *x, IrValue *y) {
    uint32_t bits = op == IR_DOT_WORDS ? 16 : 8, group = op == IR_SUM_DIFFS ? 8 : 2;
    const IrType *type =
        ir_vector_type(c->module, ir_int_type(c->module, bits * group), x->type->lanes / group);
    x = combine_resize(c, x, bits, false);
    y = combine_resize(c, y, bits, false);
    return ir_build(&c->b, op, type, (IrValue *[]){x, y}, 2);
}
