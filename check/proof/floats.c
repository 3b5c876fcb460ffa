/* The meaning of float opcodes and of fast-math flags.
 *
 * Float operations stay unknown functions, for a vectorizer only moves them about; their normal
 * form knows no more than signs, identities and operand order. As everywhere in slpc, the sign and
 * payload of a computed NaN are free. */
#include <stdlib.h>

#include "check/proof/rules.h"

enum { MOST_REGROUPED = 1024 };

/* Negation adds the sign bit, so it shows in the offset of a sum. */
typedef struct {
    const Term *size; /* The float if `negative` is false; it need not be positive. */
    bool negative;
} Float;

static const Term *wrap(Terms *t, uint32_t name, const Term *value, uint32_t bits) {
    return check_opaque(t, name, bits, &value, 1, bits);
}

const Term *check_unwrap(const Term *value, uint32_t name, uint32_t bits) {
    return is_named(value, name) && value->detail >> 56 == bits ? value->args[0] : value;
}

static Float read_float(Terms *t, const Term *term, uint32_t bits) {
    term = term_reduce(t, term, bits);
    Float x = {term, term->offset & sign_bit(bits)};
    x.size = term_view(t, term_plus(t, term, x.negative ? sign_bit(bits) : 0), bits, false);
    return (Float){check_unwrap(x.size, NAME_QUIET, bits), x.negative};
}

static const Term *write_float(Terms *t, Float x, uint32_t bits) {
    return term_view(t, term_plus(t, x.size, x.negative ? sign_bit(bits) : 0), bits, false);
}

/* Whether it is the result of arithmetic, and not just some bits that were moved about. */
static bool is_computed(Float x, uint32_t bits) {
    uint32_t name = x.size->op == TERM_UNKNOWN ? x.size->detail & 0xff : NAME_OPEN;
    return name < IR_OP_COUNT && x.size->detail >> 56 == bits &&
           (ir_op_is(name, OP_FLOAT) || name == IR_SITOFP) && name != IR_FPTOSI &&
           name != IR_FPTOUI && name != IR_LRINT && name != IR_LROUND;
}

static Float unrelaxed(Float x, uint32_t bits) {
    return (Float){check_unwrap(x.size, NAME_RELAXED, bits), x.negative};
}

const Term *check_allow_nan(Terms *t, const Term *source, const Term *target, uint32_t bits) {
    if ((bits != 32 && bits != 64) || term_is(term_differ(t, source, target, bits), 0))
        return source;
    if (term_is(term_differ(t, check_unwrap(source, NAME_ANY_ZERO, bits), target, bits), 0))
        return target;
    const Term *plain = write_float(t, unrelaxed(read_float(t, source, bits), bits), bits);
    return term_is(term_differ(t, plain, target, bits), 0) ? plain : source;
}

static bool may_regroup(const Meaning *m, const IrOperation *does) {
    return m->uses_flags && (does->flags & FLAG_REASSOC);
}

/* Whether only operations that may be regrouped make this term. */
static bool is_regrouped(const Term *term) {
    static const IrOp ops[] = {IR_FADD, IR_FMUL, IR_MINNUM, IR_MAXNUM};
    for (uint32_t i = 0; i < COUNT(ops); i++)
        if (is_named(term, ops[i]))
            return term->detail >> 8 & 1;
    return is_named(term, NAME_RELAXED);
}

/* The result of adding zero or multiplying by one. The flags of a regrouped operation must not leak
 * out through it, so it is wrapped, and only another such operation takes it out. */
static Float unchanged(Meaning *m, const IrOperation *does, Float x) {
    bool regroups = may_regroup(m, does);
    if (regroups ? is_regrouped(x.size) : is_computed(x, does->bits))
        return x;
    return (Float){wrap(m->terms, regroups ? NAME_RELAXED : NAME_QUIET, x.size, does->bits),
                   x.negative};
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
    if (may_regroup(m, does))
        x = unrelaxed(x, does->bits), y = unrelaxed(y, does->bits);
    if (term_is(x.size, 0) && (x.negative || !term_is(y.size, 0)))
        SWAP(x, y);
    if (term_is(y.size, 0) && (y.negative || (may_regroup(m, does) && (does->flags & FLAG_NSZ))))
        return unchanged(m, does, x);
    return commuting(m, does, IR_FADD, write_float(t, x, does->bits),
                     write_float(t, y, does->bits));
}

static Float float_product(Meaning *m, const IrOperation *does, Float x, Float y) {
    uint64_t one = float_to_bits(1, does->bits);
    if (may_regroup(m, does))
        x = unrelaxed(x, does->bits), y = unrelaxed(y, does->bits);
    if (term_is(x.size, one))
        SWAP(x, y);
    Float product =
        term_is(y.size, one) ? unchanged(m, does, x) : commuting(m, does, IR_FMUL, x.size, y.size);
    return (Float){product.size, x.negative != y.negative};
}

static Float fused(Meaning *m, const IrOperation *does, Float x, Float y, Float z) {
    Terms *t = m->terms;
    uint32_t bits = does->bits;
    uint64_t one = float_to_bits(1, bits);
    bool comes_apart = term_is(x.size, one) || term_is(y.size, one) ||
                       (term_is(z.size, 0) && z.negative) || may_regroup(m, does);
    if (comes_apart)
        return float_sum(
            m, does, read_float(t, write_float(t, float_product(m, does, x, y), bits), bits), z);
    if (x.size->id > y.size->id)
        SWAP(x, y);
    const Term *args[] = {x.size, y.size, write_float(t, z, bits)};
    return (Float){
        check_opaque(t, name_with(IR_FMA, x.negative != y.negative), bits, args, 3, bits), false};
}

static Float quotient(Meaning *m, const IrOperation *does, Float x, Float y) {
    uint32_t bits = does->bits, fraction_bits = bits == 32 ? 23 : 52;
    uint64_t inverse = 2 * float_to_bits(1, bits) - y.size->offset;
    if (!y.size->atom_count && y.size->offset && (int64_t)inverse > 0 &&
        !(inverse & low_bits(fraction_bits)))
        return float_product(m, does, x, (Float){term_const(m->terms, inverse), y.negative});
    return (Float){check_opaque(m->terms, IR_FDIV, bits, (const Term *[]){x.size, y.size}, 2, bits),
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
                                                : check_opaque(t, name_with(IR_FCMP, predicate), 1,
                                                               (const Term *[]){a, b}, 2, bits);
    return negated ? term_not(t, truth) : truth;
}

/* A conversion to an integer is one to 64 bits, whose result must then fit. */
static const Term *to_integer(Terms *t, const IrOperation *does, const Term *x,
                              const Term **breach) {
    uint32_t bits = does->result_bits;
    IrOp op = does->op == IR_FPTOUI && bits < 64 ? IR_FPTOSI : does->op;
    const Term *whole = check_opaque(t, op, 64, &x, 1, does->bits);
    *breach = term_either(t, *breach,
                          check_opaque(t, name_with(NAME_BREACH, op << 1), 1, &x, 1, does->bits));
    if (bits < 64)
        *breach = term_either(t, *breach, check_outside(t, whole, bits, does->op != IR_FPTOUI));
    return whole;
}

const Term *check_float_result(Meaning *m, const IrOperation *does, const Symbolic *args,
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
    case IR_MINNUM:
    case IR_MAXNUM:
    case IR_MINIMUM:
    case IR_MAXIMUM: return commuting(m, does, op, plain[0], plain[1]).size;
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

const Term *check_to_float(Terms *t, const IrOperation *does, const Term *a) {
    a = term_view(t, a, does->bits, does->op == IR_SITOFP);
    return check_opaque(t, a->low >= 0 ? IR_SITOFP : does->op, does->result_bits, &a, 1, 64);
}

/* Fast-math flags. */

static const Term *float_breach(Terms *t, uint32_t flags, const Term *value, uint32_t bits) {
    const Term *size = term_view(t, read_float(t, value, bits).size, bits - 1, false),
               *breach = term_const(t, 0);
    const Term *infinity = term_const(t, float_to_bits(__builtin_inf(), bits));
    if (flags & FLAG_NNAN)
        breach = term_binary(t, TERM_LESS, infinity, size);
    return flags & FLAG_NINF ? term_either(t, breach, equals(t, size, infinity->offset, 64))
                             : breach;
}

/* The source is taken to use none of its liberties. The target may have those that the source has
 * for the same term; with any other its result is open. Where the grouping is free, partial results
 * are no common terms. There the target may have the flags that all such operations of the source
 * have, and `nnan` and `ninf` count as liberties too. */
static const Term *with_liberties(Meaning *m, const IrOperation *does, const Term *result,
                                  bool is_partial) {
    Terms *t = m->terms;
    uint32_t bits = does->result_bits,
             flags = does->flags & (is_partial ? FLAGS_FAST : FLAGS_LIBERTY);
    if (is_partial && does->op == IR_FMA) /* Its two halves may be fused again. */
        flags |= FLAG_CONTRACT;

    /* Bits that are only moved, such as an argument's, also get here without the flag. */
    bool is_moved = !is_partial && !is_computed(read_float(t, result, bits), bits);
    if (is_moved && (flags & FLAG_NSZ) && (m->is_target || m->uses_flags))
        result = wrap(t, NAME_ANY_ZERO, result, bits);

    uint64_t key = is_partial ? UINT64_MAX : read_float(t, result, bits).size->id;
    uint32_t *allowed = table_get(&m->liberties, key);
    if (m->is_target && flags & ~(allowed ? *allowed : 0))
        return term_unknown(t, name_with(NAME_OPEN, t->count), 64, NULL, 0);
    if (!m->is_target && !allowed)
        table_put(&t->arena, &m->liberties, key, arena_copy(&t->arena, &flags, sizeof flags));
    else if (!m->is_target)
        *allowed &= flags;
    return result;
}

const Term *check_fenced(Meaning *m, const Term *value, uint32_t bits) {
    if (bits != 32 && bits != 64)
        return value;
    const Term *size = read_float(m->terms, value, bits).size;
    const uint32_t *allowed = table_get(&m->liberties, size->id);
    bool has_liberties = is_regrouped(size) || (allowed && *allowed);
    return has_liberties ? wrap(m->terms, NAME_FENCED, value, bits) : value;
}

void check_apply_fast_math(Meaning *m, const IrOperation *does, const Symbolic *args,
                           Symbolic *result) {
    Terms *t = m->terms;
    bool on_floats = does->op != IR_SELECT, gives_float = does->op != IR_FCMP;
    bool is_partial = gives_float && may_regroup(m, does) &&
                      is_regrouped(read_float(t, result->bits, does->result_bits).size);
    if ((does->flags & (FLAG_NNAN | FLAG_NINF)) && !is_partial) {
        for (uint32_t n = 0; on_floats && n < does->arg_count; n++)
            result->poison = term_either(t, result->poison,
                                         float_breach(t, does->flags, args[n].bits, does->bits));
        if (gives_float)
            result->poison = term_either(
                t, result->poison, float_breach(t, does->flags, result->bits, does->result_bits));
    }
    if (gives_float)
        result->bits = with_liberties(m, does, result->bits, is_partial);
}
