/* The meaning of a scalar step: which steps the prover knows, and where their poison comes from. */
#include "check/proof/rules.h"

/* What the rules account for: each opcode, with the flags that it may have. */
enum { KNOWN = 1 << 30, WRAPS = KNOWN | FLAG_NSW | FLAG_NUW, FLOATS = KNOWN | FLAGS_FAST };
// clang-format off
static const uint32_t known_flags[IR_OP_COUNT] = {
    [IR_ADD] = WRAPS, [IR_SUB] = WRAPS, [IR_MUL] = WRAPS, [IR_SHL] = WRAPS, [IR_TRUNC] = WRAPS,
    [IR_UDIV] = KNOWN | FLAG_EXACT, [IR_SDIV] = KNOWN | FLAG_EXACT,
    [IR_LSHR] = KNOWN | FLAG_EXACT, [IR_ASHR] = KNOWN | FLAG_EXACT,
    [IR_OR] = KNOWN | FLAG_DISJOINT, [IR_ICMP] = KNOWN | FLAG_SAMESIGN,
    [IR_ZEXT] = KNOWN | FLAG_NNEG, [IR_UITOFP] = KNOWN | FLAG_NNEG,
    [IR_GEP] = KNOWN | FLAG_INBOUNDS, [IR_ABS] = KNOWN | FLAG_EDGE_POISON,
    [IR_CTLZ] = KNOWN | FLAG_EDGE_POISON, [IR_CTTZ] = KNOWN | FLAG_EDGE_POISON,
    [IR_UREM] = KNOWN, [IR_SREM] = KNOWN, [IR_AND] = KNOWN, [IR_XOR] = KNOWN, [IR_FREEZE] = KNOWN,
    [IR_SEXT] = KNOWN, [IR_SITOFP] = KNOWN, [IR_PTRTOINT] = KNOWN, [IR_INTTOPTR] = KNOWN,
    [IR_SMIN] = KNOWN, [IR_SMAX] = KNOWN, [IR_UMIN] = KNOWN, [IR_UMAX] = KNOWN,
    [IR_FSHL] = KNOWN, [IR_FSHR] = KNOWN, [IR_CTPOP] = KNOWN, [IR_BSWAP] = KNOWN,
    [IR_BITREVERSE] = KNOWN,
    [IR_SADD_SAT] = KNOWN, [IR_UADD_SAT] = KNOWN, [IR_SSUB_SAT] = KNOWN, [IR_USUB_SAT] = KNOWN,
    [IR_SADD_OVERFLOW] = KNOWN, [IR_SSUB_OVERFLOW] = KNOWN, [IR_SMUL_OVERFLOW] = KNOWN,
    [IR_UADD_OVERFLOW] = KNOWN, [IR_USUB_OVERFLOW] = KNOWN, [IR_UMUL_OVERFLOW] = KNOWN,
    [IR_FADD] = FLOATS, [IR_FSUB] = FLOATS, [IR_FMUL] = FLOATS, [IR_FDIV] = FLOATS,
    [IR_FREM] = FLOATS, [IR_FNEG] = FLOATS, [IR_FCMP] = FLOATS, [IR_SELECT] = FLOATS,
    [IR_FPTRUNC] = FLOATS, [IR_FPEXT] = FLOATS, [IR_FPTOUI] = FLOATS, [IR_FPTOSI] = FLOATS,
    [IR_FMA] = FLOATS, [IR_SQRT] = FLOATS, [IR_FABS] = FLOATS, [IR_COPYSIGN] = FLOATS,
    [IR_MINNUM] = FLOATS, [IR_MAXNUM] = FLOATS, [IR_MINIMUM] = FLOATS, [IR_MAXIMUM] = FLOATS,
    [IR_FLOOR] = FLOATS, [IR_CEIL] = FLOATS, [IR_FTRUNC] = FLOATS, [IR_RINT] = FLOATS,
    [IR_NEARBYINT] = FLOATS, [IR_ROUNDEVEN] = FLOATS, [IR_ROUND] = FLOATS,
    [IR_SIN] = FLOATS, [IR_COS] = FLOATS, [IR_TAN] = FLOATS, [IR_EXP] = FLOATS, [IR_EXP2] = FLOATS,
    [IR_LOG] = FLOATS, [IR_LOG2] = FLOATS, [IR_LOG10] = FLOATS, [IR_POW] = FLOATS,
    [IR_LDEXP] = FLOATS, [IR_POWI] = FLOATS, [IR_LRINT] = FLOATS, [IR_LROUND] = FLOATS,
    [IR_CANONICALIZE] = FLOATS,
};
// clang-format on

bool check_has_meaning(const IrOperation *does) {
    uint32_t advice = FLAG_RARELY_TRUE | FLAG_RARELY_FALSE | FLAG_UNPREDICTABLE | FLAG_TAIL;
    return !((KNOWN | does->flags) & ~advice & ~known_flags[does->op]);
}

/* What poison freezes to is open, but the source may take the target's choice as its own. */
static const Term *frozen(Meaning *m, Symbolic x, uint32_t bits) {
    Terms *t = m->terms;
    x.bits = check_fenced(m, x.bits, bits);
    uint64_t key = (uint64_t)x.bits->id << 1 | m->is_target;
    uint64_t *earlier = table_record(&t->arena, &m->frozen, key, sizeof *earlier);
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

Symbolic check_meaning(Meaning *m, const IrOperation *does, const Symbolic *given) {
    Terms *t = m->terms;
    IrOp op = does->op;
    Symbolic args[3] = {0};
    for (uint32_t n = 0; n < does->arg_count; n++) {
        args[n] = given[n];
        if ((does->flags & FLAG_NSZ) || op == IR_FCMP)
            args[n].bits =
                check_unwrap(args[n].bits, NAME_ANY_ZERO, n ? does->last_bits : does->bits);
    }

    IrNumber number = {0};
    Symbolic result = {.poison = m->undefined = term_const(t, 0)};
    m->met_flags |= does->flags & (FLAG_REASSOC | FLAG_NSZ | FLAG_NSW);
    if (folds(does, args, &number))
        return (Symbolic){term_const(t, number.bits), term_const(t, number.poison), NULL};
    if (op == IR_FREEZE)
        return (Symbolic){frozen(m, args[0], does->result_bits), result.poison, NULL};
    for (uint32_t n = 0; n < (op == IR_SELECT ? 1 : does->arg_count); n++)
        result.poison = term_either(t, result.poison, args[n].poison);
    bool on_floats = ir_op_is(op, OP_FLOAT), from_int = op == IR_SITOFP || op == IR_UITOFP;
    if (op == IR_SELECT) {
        const Term *condition = term_view(t, args[0].bits, 1, false);
        result.bits = check_choose(t, condition, args[1].bits, args[2].bits, does->result_bits);
        result.poison = term_either(t, result.poison,
                                    term_select(t, condition, args[1].poison, args[2].poison));
    } else if (on_floats) {
        result.bits = check_float_result(m, does, args, &result.poison);
    } else {
        result.bits =
            from_int ? check_to_float(t, does, args[0].bits) : check_integer_result(m, does, args);
        result.poison = term_either(t, result.poison,
                                    check_integer_breach(t, does, args[0].bits, args[1].bits));
    }
    if (m->uses_flags && (does->flags & FLAG_NSW) && does->bits <= 32 && op != IR_TRUNC)
        result.whole = check_whole_result(t, does, args);
    if (on_floats || (op == IR_SELECT && (does->flags & FLAGS_FAST)))
        check_apply_fast_math(m, does, args, &result);
    return result;
}
