/* The meaning of each scalar opcode in terms.
 *
 * Integer operations are spelled out. Float operations stay unknown functions, for a vectorizer
 * only moves them about; their normal form knows no more than signs, identities and operand order.
 * As everywhere in slpc, the sign and payload of a computed NaN are free. */
#include "check/proof/meaning.h"

#include <stdlib.h>

#include "check/run.h"

#define MINUS UINT64_MAX

enum { FLAGS_LIBERTY = FLAGS_FAST & ~FLAGS_POISON, MOST_REGROUPED = 1024 };

static uint64_t sign_bit(uint32_t bits) {
    return (uint64_t)1 << (bits - 1);
}

static const Term *either(Terms *t, const Term *a, const Term *b) {
    return term_binary(t, TERM_EITHER, a, b);
}

static const Term *equals(Terms *t, const Term *a, uint64_t number, uint32_t bits) {
    return term_not(t, term_differ(t, a, term_const(t, number), bits));
}

/* Integers. */

/* A term that sorts as the value does. Unsigned words get their top bit flipped for that. */
static const Term *in_order(Terms *t, const Term *a, uint32_t bits, bool is_signed, bool flips) {
    return flips ? term_plus(t, a, sign_bit(64)) : term_view(t, a, bits, is_signed);
}

static bool must_flip(const Term *a, const Term *b, uint32_t bits, bool is_signed) {
    return bits == 64 && !is_signed && (a->low < 0 || b->low < 0);
}

static const Term *compare(Terms *t, IrPredicate predicate, uint32_t bits, const Term *a,
                           const Term *b) {
    bool negated = predicate & CMP_EQUAL, is_signed = predicate & CMP_SIGNED;
    bool flips = must_flip(a, b, bits, is_signed);
    predicate = negated ? ir_negate(predicate) : predicate;
    const Term *truth = NULL;
    if (predicate == ICMP_NE) {
        truth = term_differ(t, a, b, bits);
    } else {
        a = in_order(t, a, bits, is_signed, flips), b = in_order(t, b, bits, is_signed, flips);
        truth = predicate & CMP_LESS ? term_binary(t, TERM_LESS, a, b)
                                     : term_binary(t, TERM_LESS, b, a);
    }
    return negated ? term_not(t, truth) : truth;
}

static const Term *extreme(Terms *t, IrOp op, uint32_t bits, const Term *a, const Term *b) {
    bool is_signed = op == IR_SMIN || op == IR_SMAX, flips = must_flip(a, b, bits, is_signed);
    a = in_order(t, a, bits, is_signed, flips), b = in_order(t, b, bits, is_signed, flips);
    a = term_binary(t, op == IR_SMIN || op == IR_UMIN ? IR_SMIN : IR_SMAX, a, b);
    return flips ? term_plus(t, a, sign_bit(64)) : a;
}

/* Choosing between the two things compared is a minimum or a maximum. */
static const Term *choose(Terms *t, const Term *condition, const Term *yes, const Term *no,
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

static const Term *opaque(Terms *t, uint64_t name, uint32_t result_bits, const Term *const *args,
                          uint32_t count, uint32_t bits) {
    const Term *views[3] = {0};
    for (uint32_t n = 0; n < count; n++)
        views[n] = term_view(t, args[n], bits, false);
    return term_unknown(t, name | (uint64_t)bits << 48 | (uint64_t)result_bits << 56, result_bits,
                        views, count);
}

static const Term *outside(Terms *t, const Term *number, uint32_t bits, bool is_signed) {
    const Term *most = term_const(t, low_bits(bits - is_signed));
    return either(t, term_binary(t, TERM_LESS, most, number),
                  term_binary(t, TERM_LESS, number, term_const(t, is_signed ? ~most->offset : 0)));
}

static const Term *wraps(Terms *t, IrOp op, bool is_signed, uint32_t bits, const Term *a,
                         const Term *b) {
    a = term_view(t, a, bits, is_signed), b = term_view(t, b, bits, is_signed && op != IR_SHL);
    const Term *exact = arithmetic(t, op, bits, a, b);
    if (bits <= 32)
        return outside(t, exact, bits, is_signed);
    if (op != IR_SHL && MAX(a->high, b->high) <= INT32_MAX &&
        MIN(a->low, b->low) >= (is_signed ? INT32_MIN : 0))
        return bits == 64 && is_signed ? term_const(t, 0)
                                       : outside(t, exact, MIN(bits, 63), is_signed);
    if (ir_op_is(op, OP_COMMUTES) && a->id > b->id)
        SWAP(a, b);
    return opaque(t, name_with(NAME_BREACH, op << 1 | is_signed), 1, (const Term *[]){a, b}, 2,
                  bits);
}

static const Term *saturated(Terms *t, IrOp op, uint32_t bits, const Term *a, const Term *b) {
    bool is_signed = op == IR_SADD_SAT || op == IR_SSUB_SAT;
    uint64_t most = low_bits(bits - is_signed);
    a = term_view(t, a, bits, is_signed);
    a = term_add(t, a, ir_op_is(op, OP_COMMUTES) ? 1 : MINUS, term_view(t, b, bits, is_signed));
    a = term_binary(t, IR_SMAX, a, term_const(t, is_signed ? ~most : 0));
    return term_binary(t, IR_SMIN, a, term_const(t, most));
}

static const Term *divided(Meaning *m, IrOp op, uint32_t bits, const Symbolic *args) {
    Terms *t = m->terms;
    bool is_signed = op == IR_SDIV || op == IR_SREM;
    const Term *a = term_view(t, args[0].bits, bits, is_signed),
               *b = term_view(t, args[1].bits, bits, is_signed);
    m->undefined = either(t, args[1].poison, equals(t, b, 0, 64));
    if (is_signed) {
        const Term *least = either(t, args[0].poison, equals(t, a, 0 - sign_bit(bits), 64));
        m->undefined =
            either(t, m->undefined, term_binary(t, IR_AND, least, equals(t, b, MINUS, 64)));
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

static const Term *integer_result(Meaning *m, const IrOperation *does, const Symbolic *args) {
    Terms *t = m->terms;
    IrOp op = does->op;
    uint32_t bits = does->bits;
    const Term *a = args[0].bits, *b = args[1].bits, *c = args[2].bits;
    bool is_signed = false;
    switch (op) {
    case IR_ADD ... IR_MUL: return arithmetic(t, op, bits, a, b);
    case IR_UDIV ... IR_SREM: return divided(m, op, bits, args);
    case IR_SHL ... IR_ASHR: return shifted(t, op, bits, a, term_view(t, b, bits, false));
    case IR_AND ... IR_XOR: return bitwise(t, op, bits, a, b);
    case IR_SMIN ... IR_UMAX: return extreme(t, op, bits, a, b);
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
    case IR_SADD_OVERFLOW ... IR_UMUL_OVERFLOW:
        op = ir_overflow_step(op, &is_signed);
        return wraps(t, op, is_signed, bits, a, b);
    default: break;
    }
    if (op >= IR_SADD_SAT && op <= IR_USUB_SAT && bits < 62)
        return saturated(t, op, bits, a, b);
    if ((op == IR_FSHL || op == IR_FSHR) && !c->atom_count)
        return funnel(t, op, bits, a, b, c->offset & low_bits(bits));
    if (ir_op_is(op, OP_COMMUTES) &&
        term_view(t, a, bits, false)->id > term_view(t, b, bits, false)->id)
        SWAP(a, b);
    bool counts = op == IR_CTLZ || op == IR_CTTZ;
    return opaque(t, op, counts ? bit_length(bits) : bits, (const Term *[]){a, b, c},
                  does->arg_count, bits);
}

/* Whether the operation makes poison of operands that are none. */
static const Term *integer_breach(Terms *t, const IrOperation *does, const Term *a, const Term *b) {
    IrOp op = does->op;
    uint32_t bits = does->bits, flags = does->flags;
    const Term *breach = term_const(t, 0);
    if (op >= IR_SHL && op <= IR_ASHR)
        breach = compare(t, ICMP_UGE, bits, b, term_const(t, bits));
    for (uint32_t is_signed = 0; is_signed < 2 && op != IR_GEP; is_signed++)
        if (flags & (is_signed ? FLAG_NSW : FLAG_NUW))
            breach = either(t, breach,
                            op == IR_TRUNC ? outside(t, term_view(t, a, bits, is_signed),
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
    if (flags & FLAG_NNEG)
        breach = compare(t, ICMP_SLT, bits, a, term_const(t, 0));
    if (flags & FLAG_SAMESIGN)
        breach = compare(t, ICMP_SLT, bits, bitwise(t, IR_XOR, bits, a, b), term_const(t, 0));
    if (flags & FLAG_EDGE_POISON)
        breach = equals(t, a, op == IR_ABS ? sign_bit(bits) : 0, bits);
    return either(t, breach, term_differ(t, must_be_zero, term_const(t, 0), bits));
}

/* Floats. Negation adds the sign bit, so it shows in the offset of a sum. */

typedef struct {
    const Term *size; /* The float if `negative` is false; it need not be positive. */
    bool negative;
} Float;

static Float read_float(Terms *t, const Term *term, uint32_t bits) {
    term = term_reduce(t, term, bits);
    Float x = {term, term->offset & sign_bit(bits)};
    x.size = term_view(t, term_plus(t, term, x.negative ? sign_bit(bits) : 0), bits, false);
    if (!is_named(x.size, NAME_QUIET) || x.size->detail >> 56 != bits)
        return x;
    return (Float){x.size->args[0], x.negative};
}

static const Term *write_float(Terms *t, Float x, uint32_t bits) {
    return term_view(t, term_plus(t, x.size, x.negative ? sign_bit(bits) : 0), bits, false);
}

static Float quiet(Terms *t, Float x, uint32_t bits) {
    uint32_t name = x.size->op == TERM_UNKNOWN ? x.size->detail & 0xff : NAME_OPEN;
    bool is_computed = name < IR_OP_COUNT && x.size->detail >> 56 == bits &&
                       (ir_op_is(name, OP_FLOAT) || name == IR_SITOFP) && name != IR_COPYSIGN &&
                       name != IR_FPTOSI && name != IR_FPTOUI && name != IR_LRINT &&
                       name != IR_LROUND;
    return is_computed ? x : (Float){opaque(t, NAME_QUIET, bits, &x.size, 1, bits), x.negative};
}

const Term *check_allow_nan(Terms *t, const Term *source, const Term *target, uint32_t bits) {
    if ((bits != 32 && bits != 64) || term_is(term_differ(t, source, target, bits), 0))
        return source;
    const Term *plain = write_float(t, read_float(t, source, bits), bits);
    return term_is(term_differ(t, plain, target, bits), 0) ? plain : source;
}

static bool may_regroup(const Meaning *m, const IrOperation *does) {
    return m->uses_flags && (does->flags & FLAG_REASSOC);
}

/* Sorts the operands and, where the grouping is free, opens those of its own kind. */
static Float commuting(Meaning *m, const IrOperation *does, IrOp op, const Term *a, const Term *b) {
    Terms *t = m->terms;
    bool regroups = may_regroup(m, does) || op == IR_MINIMUM || op == IR_MAXIMUM;
    uint64_t name = name_with(op, regroups) | (uint64_t)does->bits << 56;
    const Term *pair[] = {a, b};
    VEC(const Term *) args = {0};
    for (uint32_t n = 0; n < 2; n++) {
        bool opens = regroups && pair[n]->op == TERM_UNKNOWN && pair[n]->detail == name &&
                     pair[n]->count < MOST_REGROUPED;
        for (uint32_t i = 0; i < (opens ? pair[n]->count : 1); i++)
            VEC_PUSH(&t->arena, args, opens ? pair[n]->args[i] : pair[n]);
    }
    qsort((void *)args.items, args.count, sizeof *args.items, term_order);
    return (Float){term_unknown(t, name, does->bits, args.items, args.count), false};
}

static Float float_sum(Meaning *m, const IrOperation *does, Float x, Float y) {
    Terms *t = m->terms;
    if (term_is(x.size, 0) && (x.negative || !term_is(y.size, 0)))
        SWAP(x, y);
    if (term_is(y.size, 0) && (y.negative || (may_regroup(m, does) && (does->flags & FLAG_NSZ))))
        return quiet(t, x, does->bits);
    return commuting(m, does, IR_FADD, write_float(t, x, does->bits),
                     write_float(t, y, does->bits));
}

static Float float_product(Meaning *m, const IrOperation *does, Float x, Float y) {
    uint64_t one = check_float_bits(1, does->bits);
    if (term_is(x.size, one))
        SWAP(x, y);
    Float product = term_is(y.size, one) ? quiet(m->terms, x, does->bits)
                                         : commuting(m, does, IR_FMUL, x.size, y.size);
    return (Float){product.size, x.negative != y.negative};
}

static Float fused(Meaning *m, const IrOperation *does, Float x, Float y, Float z) {
    Terms *t = m->terms;
    uint32_t bits = does->bits;
    uint64_t one = check_float_bits(1, bits);
    bool comes_apart = term_is(x.size, one) || term_is(y.size, one) ||
                       (term_is(z.size, 0) && z.negative) ||
                       (may_regroup(m, does) && (does->flags & FLAG_CONTRACT));
    if (comes_apart)
        return float_sum(
            m, does, read_float(t, write_float(t, float_product(m, does, x, y), bits), bits), z);
    if (x.size->id > y.size->id)
        SWAP(x, y);
    const Term *args[] = {x.size, y.size, write_float(t, z, bits)};
    return (Float){opaque(t, name_with(IR_FMA, x.negative != y.negative), bits, args, 3, bits),
                   false};
}

static Float quotient(Meaning *m, const IrOperation *does, Float x, Float y) {
    uint32_t bits = does->bits, fraction_bits = bits == 32 ? 23 : 52;
    uint64_t inverse = 2 * check_float_bits(1, bits) - y.size->offset;
    if (!y.size->atom_count && y.size->offset && (int64_t)inverse > 0 &&
        !(inverse & low_bits(fraction_bits)))
        return float_product(m, does, x, (Float){term_const(m->terms, inverse), y.negative});
    return (Float){opaque(m->terms, IR_FDIV, bits, (const Term *[]){x.size, y.size}, 2, bits),
                   x.negative != y.negative};
}

static const Term *float_compare(Terms *t, IrPredicate predicate, uint32_t bits, const Term *a,
                                 const Term *b) {
    bool negated = predicate & CMP_UNORDERED;
    predicate = negated ? ir_negate(predicate) : predicate;
    if (a->id > b->id) {
        predicate = ir_mirror(predicate);
        SWAP(a, b);
    }
    const Term *truth = predicate == FCMP_FALSE ? term_const(t, 0)
                                                : opaque(t, name_with(IR_FCMP, predicate), 1,
                                                         (const Term *[]){a, b}, 2, bits);
    return negated ? term_not(t, truth) : truth;
}

/* A conversion to an integer is one to 64 bits, whose result must then fit. */
static const Term *to_integer(Terms *t, const IrOperation *does, const Term *x,
                              const Term **breach) {
    uint32_t bits = does->result_bits;
    IrOp op = does->op == IR_FPTOUI && bits < 64 ? IR_FPTOSI : does->op;
    const Term *whole = opaque(t, op, 64, &x, 1, does->bits);
    *breach = either(t, *breach, opaque(t, name_with(NAME_BREACH, op << 1), 1, &x, 1, does->bits));
    if (bits < 64)
        *breach = either(t, *breach, outside(t, whole, bits, does->op != IR_FPTOUI));
    return whole;
}

static const Term *float_result(Meaning *m, const IrOperation *does, const Symbolic *args,
                                const Term **breach) {
    Terms *t = m->terms;
    IrOp op = does->op;
    uint32_t bits = does->bits, count = does->arg_count - (op == IR_LDEXP || op == IR_POWI);
    Float x[3] = {0};
    const Term *plain[3] = {0};
    for (uint32_t n = 0; n < does->arg_count; n++) {
        x[n] = read_float(t, args[n].bits, bits);
        plain[n] = n < count ? write_float(t, x[n], bits)
                             : term_view(t, args[n].bits, does->last_bits, true);
    }
    const Term *unsigned_part = term_view(t, args[0].bits, bits - 1, false);
    switch (op) {
    case IR_FNEG: return term_plus(t, args[0].bits, sign_bit(bits));
    case IR_FABS: return unsigned_part;
    case IR_COPYSIGN:
        return term_add(t, unsigned_part, sign_bit(bits), term_shift(t, args[1].bits, bits - 1));
    case IR_FADD:
    case IR_FSUB:
        x[1].negative ^= op == IR_FSUB;
        return write_float(t, float_sum(m, does, x[0], x[1]), bits);
    case IR_FMUL: return write_float(t, float_product(m, does, x[0], x[1]), bits);
    case IR_FDIV: return write_float(t, quotient(m, does, x[0], x[1]), bits);
    case IR_FMA: return write_float(t, fused(m, does, x[0], x[1], x[2]), bits);
    case IR_MINNUM ... IR_MAXIMUM: return commuting(m, does, op, plain[0], plain[1]).size;
    case IR_FCMP: return float_compare(t, does->predicate, bits, plain[0], plain[1]);
    case IR_FPTOUI:
    case IR_FPTOSI:
    case IR_LRINT:
    case IR_LROUND: return to_integer(t, does, plain[0], breach);
    default:
        return term_unknown(t, op | (uint64_t)does->result_bits << 56, does->result_bits, plain,
                            does->arg_count);
    }
}

static const Term *to_float(Terms *t, const IrOperation *does, const Term *a) {
    a = term_view(t, a, does->bits, does->op == IR_SITOFP);
    return opaque(t, a->low >= 0 ? IR_SITOFP : does->op, does->result_bits, &a, 1, 64);
}

/* Fast-math flags. */

static const Term *float_breach(Terms *t, uint32_t flags, const Term *value, uint32_t bits) {
    const Term *size = term_view(t, read_float(t, value, bits).size, bits - 1, false),
               *breach = term_const(t, 0);
    const Term *infinity = term_const(t, check_float_bits(__builtin_inf(), bits));
    if (flags & FLAG_NNAN)
        breach = term_binary(t, TERM_LESS, infinity, size);
    return flags & FLAG_NINF ? either(t, breach, equals(t, size, infinity->offset, 64)) : breach;
}

/* The source is taken to use none of its liberties. The target may have those that the source has
 * for the same term; with any other its result is open. Where the grouping is free, partial results
 * are no common terms, so `nnan` and `ninf` count as liberties too. */
static const Term *with_liberties(Meaning *m, const IrOperation *does, const Term *result) {
    Terms *t = m->terms;
    uint32_t flags = does->flags & (may_regroup(m, does) ? FLAGS_FAST : FLAGS_LIBERTY);
    uint64_t key =
        may_regroup(m, does) ? UINT64_MAX : read_float(t, result, does->result_bits).size->id;
    uint32_t *allowed = table_find(&m->liberties, key, NULL, NULL);
    if (m->is_target && flags & ~(allowed ? *allowed : 0))
        return term_unknown(t, name_with(NAME_OPEN, t->count), 64, NULL, 0);
    if (!m->is_target && !allowed)
        *table_slot(&t->arena, &m->liberties, key, NULL, NULL) =
            arena_copy(&t->arena, &flags, sizeof flags);
    else if (!m->is_target)
        *allowed &= flags;
    return result;
}

/* What poison freezes to is open, but the source may take the target's choice as its own. */
static const Term *frozen(Meaning *m, Symbolic x) {
    Terms *t = m->terms;
    uint64_t key = (uint64_t)x.bits->id << 1 | m->is_target;
    void **count = table_slot(&t->arena, &m->frozen, key, NULL, NULL);
    uint64_t *earlier = *count = *count ? *count : NEW(&t->arena, uint64_t);
    const Term *args[] = {x.bits, term_const(t, ++*earlier)};
    return term_select(t, x.poison, term_unknown(t, IR_FREEZE, 64, args, 2), x.bits);
}

static bool folds(const IrOperation *does, const Symbolic *args, IrNumber *result) {
    IrNumber numbers[3] = {0};
    for (uint32_t n = 0; n < does->arg_count; n++) {
        if (args[n].bits->atom_count || !term_is(args[n].poison, 0))
            return false;
        numbers[n].bits = args[n].bits->offset & low_bits(n ? does->last_bits : does->bits);
    }
    bool is_open = (does->flags & FLAGS_LIBERTY) || does->op == IR_MINNUM || does->op == IR_MAXNUM;
    return !is_open && ir_evaluate(does, numbers, result) == FOLD_DONE;
}

Symbolic check_meaning(Meaning *m, const IrOperation *does, const Symbolic *args) {
    Terms *t = m->terms;
    IrOp op = does->op;
    IrNumber number = {0};
    Symbolic result = {.poison = m->undefined = term_const(t, 0)};
    m->met_flags |= does->flags & (FLAG_REASSOC | FLAG_NSW);
    if (folds(does, args, &number))
        return (Symbolic){term_const(t, number.bits), term_const(t, number.poison), NULL};
    if (op == IR_FREEZE)
        return (Symbolic){frozen(m, args[0]), result.poison, NULL};
    for (uint32_t n = 0; n < (op == IR_SELECT ? 1 : does->arg_count); n++)
        result.poison = either(t, result.poison, args[n].poison);
    bool on_floats = ir_op_is(op, OP_FLOAT), from_int = op == IR_SITOFP || op == IR_UITOFP;
    if (op == IR_SELECT) {
        const Term *condition = term_view(t, args[0].bits, 1, false);
        result.bits = choose(t, condition, args[1].bits, args[2].bits, does->result_bits);
        result.poison =
            either(t, result.poison, term_select(t, condition, args[1].poison, args[2].poison));
    } else if (on_floats) {
        result.bits = float_result(m, does, args, &result.poison);
    } else {
        result.bits = from_int ? to_float(t, does, args[0].bits) : integer_result(m, does, args);
        result.poison =
            either(t, result.poison, integer_breach(t, does, args[0].bits, args[1].bits));
    }
    if (m->uses_flags && (does->flags & FLAG_NSW) && does->bits <= 32 &&
        (op <= IR_MUL || op == IR_SHL)) {
        const Term *wholes[2];
        for (uint32_t n = 0; n < 2; n++)
            wholes[n] =
                args[n].whole ? args[n].whole : term_view(t, args[n].bits, does->bits, true);
        result.whole = arithmetic(t, op, does->bits, wholes[0], wholes[1]);
    }
    bool gives_float =
        (on_floats && op != IR_FCMP) || (op == IR_SELECT && (does->flags & FLAGS_FAST));
    if ((does->flags & (FLAG_NNAN | FLAG_NINF)) && !(gives_float && may_regroup(m, does))) {
        for (uint32_t n = 0; on_floats && n < does->arg_count; n++)
            result.poison =
                either(t, result.poison, float_breach(t, does->flags, args[n].bits, does->bits));
        if (gives_float)
            result.poison = either(t, result.poison,
                                   float_breach(t, does->flags, result.bits, does->result_bits));
    }
    if (gives_float)
        result.bits = with_liberties(m, does, result.bits);
    return result;
}
