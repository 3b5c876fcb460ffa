/* Finds the known bits and the bounds of integer values.
 *
 * Each opcode says what it can in whichever of the three views suits it (bits, unsigned bounds,
 * signed bounds), and `tighten` then lets each view inform the others. Operands are visited first,
 * on an explicit stack. A value met again around a loop counts as unknown. */
#include "ir/analysis/range.h"

#include "base/bits.h"

/* Holds any sum of lanes, and any product of signed ones. */
__extension__ typedef __int128 Wide;

/* Marks a value whose operands are still being visited. */
static const IrRange pending;

static IrRange anything(uint32_t bits) {
    int64_t most = (int64_t)low_bits(bits - 1);
    return (IrRange){.umax = low_bits(bits), .smin = -most - 1, .smax = most};
}

static IrRange exactly(uint64_t word, uint32_t bits) {
    int64_t number = sign_extend(word, bits);
    return (IrRange){~word & low_bits(bits), word, word, word, number, number};
}

static IrRange either(IrRange a, IrRange b) {
    return (IrRange){a.zeros & b.zeros,   a.ones & b.ones,     MIN(a.umin, b.umin),
                     MAX(a.umax, b.umax), MIN(a.smin, b.smin), MAX(a.smax, b.smax)};
}

/* Adds the fact that the lane is congruent to some number from `least` to `most`. */
static void bound(IrRange *r, uint32_t bits, Wide least, Wide most) {
    uint64_t all = low_bits(bits), low = (uint64_t)least & all, high = (uint64_t)most & all;
    if (most < least || most - least > all)
        return;
    if (low <= high) {
        r->umin = MAX(r->umin, low);
        r->umax = MIN(r->umax, high);
    }
    if (sign_extend(low, bits) <= sign_extend(high, bits)) {
        r->smin = MAX(r->smin, sign_extend(low, bits));
        r->smax = MIN(r->smax, sign_extend(high, bits));
    }
}

static IrRange tighten(IrRange r, uint32_t bits) {
    uint64_t all = low_bits(bits), sign = (uint64_t)1 << (bits - 1), maybe = all & ~r.zeros;
    bound(&r, bits, r.ones, maybe);
    bound(&r, bits, sign_extend(r.ones | (maybe & sign), bits),
          sign_extend(maybe & (r.ones | ~sign), bits));
    bound(&r, bits, r.smin, r.smax);
    bound(&r, bits, r.umin, r.umax);
    uint64_t shared = all & ~low_bits(bit_length(r.umin ^ r.umax));
    r.ones |= r.umin & shared;
    r.zeros |= ~r.umin & shared;
    /* Facts can contradict each other only for a value that is always poison. */
    return r.umin > r.umax || r.smin > r.smax || (r.ones & r.zeros) ? anything(bits) : r;
}

/* The bounds of an exact result, which wraps unless a flag promises that it does not. */
static void bound_result(IrRange *r, uint32_t bits, Wide least, Wide most, bool is_signed,
                         bool wraps) {
    IrRange limits = anything(bits);
    Wide floor = is_signed ? limits.smin : 0, ceiling = is_signed ? (Wide)limits.smax : limits.umax;
    if (!wraps) {
        least = MIN(MAX(least, floor), ceiling);
        most = MAX(MIN(most, ceiling), floor);
    }
    bound(r, bits, least, most);
}

typedef struct {
    Wide least, most;
} WideInterval;

static WideInterval product(IrRange a, Wide b_least, Wide b_most) {
    Wide p = a.smin * b_least, q = a.smin * b_most, r = a.smax * b_least, s = a.smax * b_most;
    return (WideInterval){MIN(MIN(p, q), MIN(r, s)), MAX(MAX(p, q), MAX(r, s))};
}

static void add_or_subtract(IrRange *r, const IrValue *inst, IrRange a, IrRange b) {
    uint32_t bits = inst->type->bits;
    IrOp op = inst->op;
    bool plain = !ir_op_is(op, OP_SATURATES), is_signed = ir_op_is(op, OP_SIGNED);
    bool adds = (plain ? op : ir_op_step(op)) == IR_ADD;

    if (plain)
        r->zeros = low_bits(MIN(ir_low_zeros(a), ir_low_zeros(b)));
    if (plain || is_signed)
        bound_result(r, bits, a.smin + (adds ? b.smin : -(Wide)b.smax),
                     a.smax + (adds ? b.smax : -(Wide)b.smin), true,
                     plain && !(inst->flags & FLAG_NSW));
    if (!is_signed)
        bound_result(r, bits, a.umin + (adds ? b.umin : -(Wide)b.umax),
                     a.umax + (adds ? b.umax : -(Wide)b.umin), false,
                     plain && !(inst->flags & FLAG_NUW));
}

static void shift(IrRange *r, const IrValue *inst, IrRange a, IrRange b) {
    uint32_t bits = inst->type->bits;
    uint32_t least = (uint32_t)MIN(b.umin, bits - 1), most = (uint32_t)MIN(b.umax, bits - 1);
    if (inst->op == IR_SHL) {
        WideInterval exact = product(a, (Wide)1 << least, (Wide)1 << most);
        bound_result(r, bits, exact.least, exact.most, true, !(inst->flags & FLAG_NSW));
        r->zeros = low_bits(ir_low_zeros(a) + least) | (least == most ? a.zeros << least : 0);
        r->ones = least == most ? a.ones << least : 0;
        return;
    }

    if (inst->op == IR_LSHR)
        bound(r, bits, a.umin >> most, a.umax >> least);
    else
        bound(r, bits, MIN(a.smin >> least, a.smin >> most), MAX(a.smax >> least, a.smax >> most));
    r->zeros = least == most ? a.zeros >> least : 0;
    r->ones = least == most ? a.ones >> least : 0;
}

static void logic(IrRange *r, const IrValue *inst, IrRange a, IrRange b) {
    uint32_t bits = inst->type->bits;
    Wide reach = (Wide)1 << (MAX(ir_range_bits(a, true), ir_range_bits(b, true)) - 1);
    bound(r, bits, -reach, reach - 1);
    if (inst->op == IR_AND) {
        r->zeros = a.zeros | b.zeros;
        r->ones = a.ones & b.ones;
        bound(r, bits, 0, MIN(a.umax, b.umax));
    } else if (inst->op == IR_OR) {
        r->zeros = a.zeros & b.zeros;
        r->ones = a.ones | b.ones;
        bound_result(r, bits, MAX(a.umin, b.umin), (Wide)a.umax + b.umax, false, false);
    } else {
        r->zeros = (a.zeros & b.zeros) | (a.ones & b.ones);
        r->ones = (a.zeros & b.ones) | (a.ones & b.zeros);
    }
}

static IrRange of_constant(const IrValue *constant) {
    uint32_t bits = constant->type->bits, count = 0;
    if (constant->op == IR_CONST)
        return exactly(constant->bits, bits);
    IrRange r = anything(bits);
    for (uint32_t i = 0; constant->op == IR_ELEMENTS && i < constant->arg_count; i++) {
        const IrValue *lane = constant->args[i];
        if (lane->op == IR_POISON || (i && lane == constant->args[i - 1]))
            continue;
        IrRange own = lane->op == IR_CONST ? exactly(lane->bits, bits) : anything(bits);
        r = count++ ? either(r, own) : own;
    }
    return r;
}

/* Constant weights are taken pair by pair, as a large one often has a small partner. */
static void dot(IrRange *r, const IrValue *inst, IrRange a, IrRange b) {
    const IrValue *weights = inst->args[1];
    bool bytes = inst->op == IR_DOT_BYTES, by_pairs = weights->op == IR_ELEMENTS;
    Wide least = bytes ? a.umin : (Wide)a.smin, most = bytes ? a.umax : (Wide)a.smax;
    WideInterval all = {0, 0};
    for (uint32_t i = 0; i < (by_pairs ? weights->arg_count : 2); i += 2) {
        WideInterval first = product(by_pairs ? of_constant(weights->args[i]) : b, least, most);
        WideInterval second =
            product(by_pairs ? of_constant(weights->args[i + 1]) : b, least, most);
        all = (WideInterval){MIN(all.least, first.least + second.least),
                             MAX(all.most, first.most + second.most)};
    }
    bound_result(r, inst->type->bits, all.least, all.most, true, !bytes);
}

static void multiply(IrRange *r, const IrValue *inst, IrRange a, IrRange b) {
    uint32_t bits = inst->type->bits;
    WideInterval exact = product(a, b.smin, b.smax);
    switch (inst->op) {
    case IR_MUL:
        r->zeros = low_bits(ir_low_zeros(a) + ir_low_zeros(b));
        bound_result(r, bits, exact.least, exact.most, true, !(inst->flags & FLAG_NSW));
        break;
    case IR_SMUL_HIGH: bound(r, bits, exact.least >> bits, exact.most >> bits); break;
    case IR_UMUL_HIGH:
        if (bits < 64)
            bound(r, bits, (Wide)a.umin * b.umin >> bits, (Wide)a.umax * b.umax >> bits);
        break;
    case IR_MUL_ROUND:
        bound(r, bits, exact.least >> (bits - 1), (exact.most >> (bits - 1)) + 1);
        break;
    default: dot(r, inst, a, b); break;
    }
}

static IrRange recall(const IrRanges *ranges, const IrValue *value) {
    if (!ir_has_range(value))
        return anything(64);
    if (ir_is_constant(value))
        return of_constant(value);
    const IrRange *known = ranges->by_id.items[value->id];
    return known == &pending ? anything(value->type->bits) : *known;
}

/* For an instruction whose every lane is a lane of one of the operands from `first` to `end`. */
static IrRange any_operand(const IrRanges *ranges, const IrValue *inst, uint32_t first,
                           uint32_t end) {
    IrRange r = anything(inst->type->bits);
    for (uint32_t i = first, count = 0; i < end; i++)
        if (inst->args[i]->op != IR_POISON) {
            IrRange own = recall(ranges, inst->args[i]);
            r = count++ ? either(r, own) : own;
        }
    return r;
}

static void convert(IrRange *r, const IrValue *inst, IrRange a) {
    uint32_t bits = inst->type->bits, from = inst->args[0]->type->bits;
    if (!ir_has_range(inst->args[0]))
        return;

    if (inst->op == IR_BITCAST) {
        for (uint32_t at = 0; bits % from == 0 && at < bits; at += from)
            r->zeros |= a.zeros << at;
        return;
    }

    r->zeros = a.zeros;
    r->ones = a.ones;
    if (inst->op != IR_ZEXT)
        bound(r, bits, a.smin, a.smax);
    if (inst->op != IR_SEXT)
        bound(r, bits, a.umin, a.umax);
}

static IrRange derive(const IrRanges *ranges, const IrValue *inst) {
    uint32_t bits = inst->type->bits;
    IrRange r = anything(bits), a = recall(ranges, inst->args[0]);
    IrRange b = inst->arg_count > 1 ? recall(ranges, inst->args[1]) : a;
    Wide lanes = inst->args[0]->type->lanes, magnitude = MAX(-(Wide)a.smin, a.smax);
    // clang-format off
    switch (inst->op) {
    case IR_ADD: case IR_SUB: case IR_SADD_SAT: case IR_UADD_SAT: case IR_SSUB_SAT:
    case IR_USUB_SAT: add_or_subtract(&r, inst, a, b); break;
    case IR_MUL: case IR_SMUL_HIGH: case IR_UMUL_HIGH: case IR_MUL_ROUND: case IR_DOT_WORDS:
    case IR_DOT_BYTES: multiply(&r, inst, a, b); break;
    case IR_SHL: case IR_LSHR: case IR_ASHR: shift(&r, inst, a, b); break;
    case IR_AND: case IR_OR: case IR_XOR: logic(&r, inst, a, b); break;
    case IR_TRUNC: case IR_ZEXT: case IR_SEXT: case IR_BITCAST: convert(&r, inst, a); break;
    case IR_EXTRACT: case IR_LOOKUP: case IR_REDUCE_SMIN: case IR_REDUCE_SMAX:
    case IR_REDUCE_UMIN: case IR_REDUCE_UMAX: return a;
    case IR_INSERT: case IR_SHUFFLE: return any_operand(ranges, inst, 0, 2);
    case IR_SELECT: return any_operand(ranges, inst, 1, 3);
    case IR_PHI: return any_operand(ranges, inst, 0, inst->arg_count);
    case IR_SMIN: r = either(a, b); r.smax = MIN(a.smax, b.smax); break;
    case IR_SMAX: r = either(a, b); r.smin = MAX(a.smin, b.smin); break;
    case IR_UMIN: r = either(a, b); r.umax = MIN(a.umax, b.umax); break;
    case IR_UMAX: r = either(a, b); r.umin = MAX(a.umin, b.umin); break;
    case IR_ABS: bound(&r, bits, 0, magnitude); break;
    case IR_APPLY_SIGN: bound(&r, bits, -magnitude, magnitude); break;
    case IR_AVERAGE: bound(&r, bits, 0, ((Wide)a.umax + b.umax + 1) / 2); break;
    case IR_UDIV: bound(&r, bits, 0, a.umax / MAX(b.umin, 1)); break;
    case IR_UREM: bound(&r, bits, 0, MIN(a.umax, b.umax - 1)); break;
    case IR_SDIV:
        if (b.smin > 0)
            bound(&r, bits, MIN(a.smin / b.smin, 0), MAX(a.smax / b.smin, 0));
        break;
    case IR_SREM:
        if (b.smin > 0)
            bound(&r, bits, a.smin < 0 ? 1 - b.smax : 0, b.smax - 1);
        break;
    case IR_CTPOP: case IR_CTLZ: case IR_CTTZ: bound(&r, bits, 0, bits); break;
    case IR_SNARROW: case IR_UNARROW:
        bound_result(&r, bits, a.smin, a.smax, inst->op == IR_SNARROW, false);
        break;
    case IR_SUM_DIFFS: bound(&r, bits, 0, (Wide)8 * MAX(a.umax, b.umax)); break;
    case IR_REDUCE_ADD: bound(&r, bits, lanes * a.smin, lanes * a.smax); break;
    case IR_REDUCE_AND: case IR_REDUCE_OR: case IR_REDUCE_XOR: r.zeros = a.zeros; break;
    default: break;
    }
    // clang-format on
    r.zeros &= low_bits(bits);
    r.ones &= low_bits(bits);
    return tighten(r, bits);
}

static const IrRange **slot(IrRanges *ranges, const IrValue *value) {
    while (ranges->by_id.count <= value->id)
        VEC_PUSH(ranges->arena, ranges->by_id, NULL);
    return &ranges->by_id.items[value->id];
}

static bool is_opaque(const IrValue *value) {
    return !value->arg_count || ir_op_is(value->op, OP_READS) || value->op == IR_FREEZE;
}

IrRange ir_range(IrRanges *ranges, const IrValue *value) {
    if (ir_is_constant(value) || !ir_has_range(value) || *slot(ranges, value))
        return recall(ranges, value);
    VEC_PUSH(ranges->arena, ranges->stack, value);
    while (ranges->stack.count) {
        const IrValue *top = VEC_POP(ranges->stack);
        if (top) { /* First visit: the NULL above it says when its operands are done. */
            if (*slot(ranges, top))
                continue;
            *slot(ranges, top) = &pending;
            VEC_PUSH(ranges->arena, ranges->stack, top);
            VEC_PUSH(ranges->arena, ranges->stack, NULL);
            for (uint32_t i = 0; !is_opaque(top) && i < top->arg_count; i++)
                if (!ir_is_constant(top->args[i]) && ir_has_range(top->args[i]))
                    VEC_PUSH(ranges->arena, ranges->stack, top->args[i]);
            continue;
        }
        top = VEC_POP(ranges->stack);
        IrRange found = is_opaque(top) ? anything(top->type->bits) : derive(ranges, top);
        *slot(ranges, top) = COPY_ARRAY(ranges->arena, IrRange, &found, 1);
    }
    return recall(ranges, value);
}

uint32_t ir_low_zeros(IrRange range) {
    return trailing_zeros(~range.zeros);
}

uint32_t ir_range_bits(IrRange range, bool is_signed) {
    if (!is_signed)
        return MAX(bit_length(range.umax), 1);
    return 1 + bit_length((uint64_t)MAX(~range.smin, range.smax));
}

bool ir_fits(IrRanges *ranges, const IrValue *value, uint32_t bits, bool is_signed) {
    return ir_has_range(value) && ir_range_bits(ir_range(ranges, value), is_signed) <= bits;
}

bool ir_is_sum(IrRanges *ranges, const IrValue *value) {
    if (value->op != IR_OR || (value->flags & FLAG_DISJOINT))
        return value->op == IR_ADD || value->op == IR_OR;
    uint64_t zeros =
        ir_range(ranges, value->args[0]).zeros | ir_range(ranges, value->args[1]).zeros;
    return zeros == low_bits(value->type->bits);
}

/* Intervals. */

static bool is_bounded(IrInterval interval) {
    return interval.least > ir_unbounded.least && interval.most < ir_unbounded.most;
}

static IrInterval interval_of(Wide least, Wide most) {
    bool fits = least > ir_unbounded.least && most < ir_unbounded.most;
    return fits ? (IrInterval){(int64_t)least, (int64_t)most} : ir_unbounded;
}

IrInterval ir_interval(IrRanges *ranges, const IrValue *value, bool is_signed) {
    IrRange range = ir_range(ranges, value);
    return is_signed ? interval_of(range.smin, range.smax) : interval_of(range.umin, range.umax);
}

IrInterval ir_interval_sum(IrInterval a, IrInterval b) {
    return is_bounded(a) && is_bounded(b) ? interval_of(a.least + b.least, a.most + b.most)
                                          : ir_unbounded;
}

IrInterval ir_interval_product(IrInterval a, IrInterval b) {
    WideInterval exact = product((IrRange){.smin = a.least, .smax = a.most}, b.least, b.most);
    return is_bounded(a) && is_bounded(b) ? interval_of(exact.least, exact.most) : ir_unbounded;
}

bool ir_interval_fits(IrInterval interval, uint32_t bits, bool is_signed) {
    int64_t most = (int64_t)low_bits(MIN(bits - is_signed, 62));
    return is_bounded(interval) && interval.most <= most &&
           interval.least >= (is_signed ? -most - 1 : 0);
}
