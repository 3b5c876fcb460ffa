/* The meaning of each integer opcode, spelled out in terms. */
#include "check/proof/rules.h"

#define MINUS UINT64_MAX

/* Makes two terms that sort as the values do. Unsigned words may get their top bit flipped for
 * that: returns whether they have. */
static bool put_in_order(Terms *t, const Term **a, const Term **b, uint32_t bits, bool is_signed) {
    bool flips = bits == 64 && !is_signed && ((*a)->low < 0 || (*b)->low < 0);
    *a = flips ? term_plus(t, *a, sign_bit(64)) : term_view(t, *a, bits, is_signed);
    *b = flips ? term_plus(t, *b, sign_bit(64)) : term_view(t, *b, bits, is_signed);
    return flips;
}

static const Term *compare(Terms *t, IrPredicate predicate, uint32_t bits, const Term *a,
                           const Term *b) {
    bool negated = predicate & CMP_EQUAL;
    predicate = negated ? ir_negate(predicate) : predicate;
    const Term *truth = NULL;
    if (predicate == ICMP_NE) {
        truth = term_differ(t, a, b, bits);
    } else {
        put_in_order(t, &a, &b, bits, predicate & CMP_SIGNED);
        truth = predicate & CMP_LESS ? term_binary(t, TERM_LESS, a, b)
                                     : term_binary(t, TERM_LESS, b, a);
    }
    return negated ? term_not(t, truth) : truth;
}

static const Term *extreme(Terms *t, IrOp op, uint32_t bits, const Term *a, const Term *b) {
    bool flips = put_in_order(t, &a, &b, bits, ir_op_is(op, OP_SIGNED));
    a = term_binary(t, ir_op_is(op, OP_MINIMUM) ? IR_SMIN : IR_SMAX, a, b);
    return flips ? term_plus(t, a, sign_bit(64)) : a;
}

/* Choosing between the two things compared is a minimum or a maximum. */
const Term *check_choose(Terms *t, const Term *condition, const Term *yes, const Term *no,
                         uint32_t bits) {
    bool negated = condition->op != TERM_LESS;
    const Term *test = negated ? term_not(t, condition) : condition;
    for (uint32_t n = 0; test->op == TERM_LESS && n < 2; n++) {
        const Term *left = test->args[0], *right = test->args[1];
        const Term *for_left = n == negated ? yes : no, *for_right = n == negated ? no : yes;
        if (!term_is(term_differ(t, left, for_left, bits), 0))
            continue;
        /* x < 5 is x <= 4. */
        if (!right->atom_count &&
            term_is(term_differ(t, term_plus(t, right, MINUS), for_right, bits), 0))
            right = term_plus(t, right, MINUS);
        if (term_is(term_differ(t, right, for_right, bits), 0))
            return term_binary(t, n ? IR_SMAX : IR_SMIN, left, right);
    }
    return term_select(t, condition, yes, no);
}

static const Term *shifted(Terms *t, IrOp op, uint32_t bits, const Term *a, const Term *amount) {
    uint32_t count = amount->offset % bits;
    if (op != IR_SHL)
        a = term_view(t, a, bits, op == IR_ASHR);
    if (amount->atom_count)
        return term_binary(t, op == IR_LSHR && bits < 64 ? IR_ASHR : op, a, amount);
    if (op == IR_SHL)
        return term_times(t, a, (uint64_t)1 << count);
    return term_view(t, term_shift(t, a, count), op == IR_LSHR ? bits - count : 64, false);
}

/* The sum of the fields of `unit` bits: in reverse order, or else all in the lowest place. */
static const Term *rearranged(Terms *t, const Term *a, uint32_t bits, uint32_t unit,
                              bool reverses) {
    const Term *result = term_const(t, 0);
    for (uint32_t at = 0; at < bits; at += unit)
        result = term_add(t, result, (uint64_t)1 << (reverses ? bits - unit - at : 0),
                          term_view(t, term_shift(t, a, at), unit, false));
    return result;
}

/* ADD, SUB, MUL or SHL, in 64 bits. */
static const Term *arithmetic(Terms *t, IrOp op, uint32_t bits, const Term *a, const Term *b) {
    if (op == IR_SHL)
        return shifted(t, op, bits, a, term_view(t, b, bits, false));
    return op == IR_MUL ? term_binary(t, op, a, b) : term_add(t, a, op == IR_ADD ? 1 : MINUS, b);
}

const Term *check_opaque(Terms *t, uint64_t name, uint32_t result_bits, const Term *const *args,
                         uint32_t count, uint32_t bits) {
    const Term *views[3] = {0};
    for (uint32_t n = 0; n < count; n++)
        views[n] = term_view(t, args[n], bits, false);
    return term_unknown(t, name | (uint64_t)bits << 48 | (uint64_t)result_bits << 56, result_bits,
                        views, count);
}

const Term *check_outside(Terms *t, const Term *number, uint32_t bits, bool is_signed) {
    const Term *most = term_const(t, low_bits(bits - is_signed));
    return term_either(
        t, term_binary(t, TERM_LESS, most, number),
        term_binary(t, TERM_LESS, number, term_const(t, is_signed ? ~most->offset : 0)));
}

static const Term *wraps(Terms *t, IrOp op, bool is_signed, uint32_t bits, const Term *a,
                         const Term *b) {
    a = term_view(t, a, bits, is_signed), b = term_view(t, b, bits, is_signed && op != IR_SHL);
    const Term *exact = arithmetic(t, op, bits, a, b);
    if (bits <= 32)
        return check_outside(t, exact, bits, is_signed);
    if (op != IR_SHL && MAX(a->high, b->high) <= INT32_MAX &&
        MIN(a->low, b->low) >= (is_signed ? INT32_MIN : 0))
        return bits == 64 && is_signed ? term_const(t, 0)
                                       : check_outside(t, exact, MIN(bits, 63), is_signed);
    if (ir_op_is(op, OP_COMMUTES) && a->id > b->id)
        SWAP(a, b);
    return check_opaque(t, name_with(NAME_BREACH, op << 1 | is_signed), 1, (const Term *[]){a, b},
                        2, bits);
}

static const Term *saturated(Terms *t, IrOp op, uint32_t bits, const Term *a, const Term *b) {
    bool is_signed = ir_op_is(op, OP_SIGNED);
    uint64_t most = low_bits(bits - is_signed);
    a = term_view(t, a, bits, is_signed);
    a = term_add(t, a, ir_op_is(op, OP_COMMUTES) ? 1 : MINUS, term_view(t, b, bits, is_signed));
    a = term_binary(t, IR_SMAX, a, term_const(t, is_signed ? ~most : 0));
    return term_binary(t, IR_SMIN, a, term_const(t, most));
}

static const Term *divided(Meaning *m, IrOp op, uint32_t bits, const Symbolic *args) {
    Terms *t = m->terms;
    bool is_signed = ir_op_is(op, OP_SIGNED);
    const Term *a = term_view(t, args[0].bits, bits, is_signed),
               *b = term_view(t, args[1].bits, bits, is_signed);
    m->undefined = term_either(t, args[1].poison, equals(t, b, 0, 64));
    if (is_signed) {
        const Term *least = term_either(t, args[0].poison, equals(t, a, 0 - sign_bit(bits), 64));
        m->undefined =
            term_either(t, m->undefined, term_binary(t, IR_AND, least, equals(t, b, MINUS, 64)));
    }
    bool divides = op == IR_UDIV || op == IR_SDIV, natural = a->low >= 0 && b->low >= 0;
    if (!b->atom_count && is_power_of_two(b->offset) && (natural || !is_signed))
        return divides ? shifted(t, IR_LSHR, bits, a, term_const(t, trailing_zeros(b->offset)))
                       : term_binary(t, IR_AND, a, term_plus(t, b, MINUS));
    if (divides && term_is(b, 1))
        return a;
    return term_binary(t, !natural ? op : divides ? IR_SDIV : IR_SREM, a, b);
}

static const Term *bitwise(Terms *t, IrOp op, uint32_t bits, const Term *a, const Term *b) {
    if (!a->atom_count)
        SWAP(a, b);
    uint64_t mask = low_bits(bits), constant = b->offset & mask;
    if (bits == 1)
        return term_binary(t, op, term_view(t, a, 1, false), term_view(t, b, 1, false));
    if (op != IR_AND && !(a->ones & b->ones & mask))
        return term_add(t, a, 1, b);
    if (b->atom_count)
        return term_binary(t, op, a, b);
    if (op == IR_XOR && constant == sign_bit(bits))
        return term_plus(t, a, constant);
    if (op == IR_OR)
        return term_plus(t, term_binary(t, IR_AND, a, term_const(t, ~constant & mask)), constant);
    return term_binary(t, op, a,
                       term_const(t, op == IR_AND && constant != mask
                                         ? constant
                                         : (uint64_t)sign_extend(constant, bits)));
}

static const Term *funnel(Terms *t, IrOp op, uint32_t bits, const Term *high, const Term *low,
                          uint64_t count) {
    count = op == IR_FSHL ? count % bits : bits - count % bits;
    if (count % bits == 0)
        return count ? low : high;
    return term_add(t, shifted(t, IR_LSHR, bits, low, term_const(t, bits - count)),
                    (uint64_t)1 << count, high);
}

const Term *check_integer_result(Meaning *m, const IrOperation *does, const Symbolic *args) {
    Terms *t = m->terms;
    IrOp op = does->op;
    uint32_t bits = does->bits;
    const Term *a = args[0].bits, *b = args[1].bits, *c = args[2].bits;
    if (ir_op_is(op, OP_TRAPS))
        return divided(m, op, bits, args);
    if (ir_op_is(op, OP_SHIFTS))
        return shifted(t, op, bits, a, term_view(t, b, bits, false));
    if (ir_op_is(op, OP_MINIMUM | OP_MAXIMUM))
        return extreme(t, op, bits, a, b);
    if (ir_op_is(op, OP_OVERFLOWS))
        return wraps(t, ir_op_step(op), ir_op_is(op, OP_SIGNED), bits, a, b);

    switch (op) {
    case IR_ADD:
    case IR_SUB:
    case IR_MUL: return arithmetic(t, op, bits, a, b);
    case IR_AND:
    case IR_OR:
    case IR_XOR: return bitwise(t, op, bits, a, b);
    case IR_ICMP: return compare(t, does->predicate, bits, a, b);
    case IR_GEP: return term_add(t, a, does->stride, b);
    case IR_TRUNC:
    case IR_PTRTOINT: return a;
    case IR_ZEXT:
    case IR_INTTOPTR: return term_view(t, a, bits, false);
    case IR_SEXT:
        return args[0].whole && does->result_bits == 64 ? args[0].whole
                                                        : term_view(t, a, bits, true);
    case IR_BSWAP: return rearranged(t, a, bits, 8, true);
    case IR_BITREVERSE: return rearranged(t, a, bits, 1, true);
    case IR_CTPOP: return rearranged(t, a, bits, 1, false);
    case IR_ABS:
        a = term_view(t, a, bits, true);
        return term_binary(t, IR_SMAX, a, term_times(t, a, MINUS));
    default: break;
    }

    if (ir_op_is(op, OP_SATURATES) && bits < 62)
        return saturated(t, op, bits, a, b);
    if ((op == IR_FSHL || op == IR_FSHR) && !c->atom_count)
        return funnel(t, op, bits, a, b, c->offset & low_bits(bits));
    if (ir_op_is(op, OP_COMMUTES) &&
        term_view(t, a, bits, false)->id > term_view(t, b, bits, false)->id)
        SWAP(a, b);
    bool counts = op == IR_CTLZ || op == IR_CTTZ;
    return check_opaque(t, op, counts ? bit_length(bits) : bits, (const Term *[]){a, b, c},
                        does->arg_count, bits);
}

const Term *check_integer_breach(Terms *t, const IrOperation *does, const Term *a, const Term *b) {
    IrOp op = does->op;
    uint32_t bits = does->bits, flags = does->flags;
    const Term *breach = term_const(t, 0);
    if (ir_op_is(op, OP_SHIFTS))
        breach = compare(t, ICMP_UGE, bits, b, term_const(t, bits));
    for (uint32_t is_signed = 0; is_signed < 2 && op != IR_GEP; is_signed++)
        if (flags & (is_signed ? FLAG_NSW : FLAG_NUW))
            breach = term_either(t, breach,
                                 op == IR_TRUNC ? check_outside(t, term_view(t, a, bits, is_signed),
                                                                does->result_bits, is_signed)
                                                : wraps(t, op, is_signed, bits, a, b));
    const Term *must_be_zero = term_const(t, 0);
    if (flags & FLAG_DISJOINT)
        must_be_zero = bitwise(t, IR_AND, bits, a, b);
    if ((flags & FLAG_EXACT) && ir_op_is(op, OP_TRAPS))
        must_be_zero =
            term_binary(t, op == IR_SDIV ? IR_SREM : IR_UREM, term_view(t, a, bits, op == IR_SDIV),
                        term_view(t, b, bits, op == IR_SDIV));
    else if (flags & FLAG_EXACT)
        must_be_zero =
            bitwise(t, IR_AND, bits, a,
                    term_plus(t, arithmetic(t, IR_SHL, bits, term_const(t, 1), b), MINUS));
    if ((flags & FLAG_INBOUNDS) && (b->low < INT32_MIN || b->high > UINT32_MAX) && does->stride > 1)
        breach = wraps(t, IR_MUL, true, 64, b, term_const(t, does->stride));
    if (flags & FLAG_NNEG)
        breach = compare(t, ICMP_SLT, bits, a, term_const(t, 0));
    if (flags & FLAG_SAMESIGN)
        breach = compare(t, ICMP_SLT, bits, bitwise(t, IR_XOR, bits, a, b), term_const(t, 0));
    if (flags & FLAG_EDGE_POISON)
        breach = equals(t, a, op == IR_ABS ? sign_bit(bits) : 0, bits);
    return term_either(t, breach, term_differ(t, must_be_zero, term_const(t, 0), bits));
}

const Term *check_whole_result(Terms *t, const IrOperation *does, const Symbolic *args) {
    const Term *wholes[2];
    for (uint32_t n = 0; n < 2; n++)
        wholes[n] = args[n].whole ? args[n].whole : term_view(t, args[n].bits, does->bits, true);
    return arithmetic(t, does->op, does->bits, wholes[0], wholes[1]);
}
