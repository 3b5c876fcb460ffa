/* The prover's terms against the evaluator: on random chains of operations and random inputs, each
 * term must have the value and the poison that ir/transform/evaluate.h gives, and must stay within
 * its range. */
#include "check/proof/meaning.h"

#include <math.h>

#include "check/run.h"
#include "tests/unit/support.h"

enum { CHAINS = 6000, INPUTS = 3, LENGTH = 14, TRIALS = 12 };

typedef struct {
    uint32_t bits;
    Symbolic symbolic;
    IrNumber numbers[TRIALS];
    IrOperation does;
    bool untold[TRIALS]; /* After undefined behaviour, or a NaN. */
} Value;

typedef struct {
    uint64_t state;
    Terms terms;
    Value values[INPUTS + 3 * LENGTH];
    uint32_t count, trial;
    Table known; /* The value of each term in this trial. */
    bool opaque;
} Chain;

static uint64_t draw(Chain *c) {
    return hash_mix(hash_mix(0, c->state += 0x9e3779b97f4a7c15U), 1);
}

static uint64_t edgy(Chain *c, uint32_t bits) {
    uint64_t power = (uint64_t)1 << draw(c) % bits, sign = (uint64_t)1 << (bits - 1);
    uint64_t one = bits >= 32 ? float_to_bits(1 << draw(c) % 2, bits) : 1;
    uint64_t choices[] = {draw(c),  draw(c) % 9, power,          power - 1, -power, sign,
                          sign - 1, -1,          draw(c) % bits, 0,         one,    one | sign};
    return choices[draw(c) % COUNT(choices)] & low_bits(bits);
}

static uint64_t apply(IrOperation does, uint64_t a, uint64_t b, uint64_t z, bool *opaque) {
    IrNumber result = {0};
    *opaque |= ir_evaluate(&does, (IrNumber[]){{a, 0}, {b, 0}, {z, 0}}, &result) != FOLD_DONE ||
               result.poison;
    return result.bits;
}

static uint64_t unknown_value(Chain *c, const Term *term, const uint64_t *args) {
    uint32_t name = term->detail & 0xff, bits = term->detail >> 56,
             extra = term->detail >> 8 & 0xff;
    uint64_t value = term->count ? args[0] : c->values[extra].numbers[c->trial].bits;
    if (name == IR_FADD || name == IR_FMUL || name == IR_FDIV)
        return apply(ir_binary_operation(name, bits, 0), args[0], args[1], 0, &c->opaque);
    if (name == IR_FMA)
        return apply((IrOperation){name, 0, 0, 3, bits, bits, bits, 0},
                     args[0] ^ (uint64_t)extra << (bits - 1), args[1], args[2], &c->opaque);
    c->opaque |= name != NAME_ARGUMENT && name != NAME_QUIET;
    return value;
}

static uint64_t evaluate(Chain *c, const Term *term) {
    const uint64_t *known = table_get(&c->known, term->id);
    if (known) {
        c->opaque |= known[1];
        return known[0];
    }
    bool was_opaque = c->opaque;
    uint64_t *args = NEW_ARRAY(&c->terms.arena, uint64_t, term->count + 3), value = term->offset;
    c->opaque = false;
    for (uint32_t i = 0; i < term->count; i++)
        args[i] = evaluate(c, term->args[i]);
    for (uint32_t i = 0; i < term->count; i++)
        if (term->op == TERM_SUM)
            value += term->factors[i] * args[i];
        else if (term->op < TERM_SUM && term->op != IR_SELECT)
            value = i ? apply(ir_binary_operation(term->op, 64, 0), value, args[i], 0, &c->opaque)
                      : args[0];
    switch (term->op) {
    case IR_SELECT: value = args[0] ? args[1] : args[2]; break;
    case TERM_LOW: value = args[0] & low_bits(term->detail); break;
    case TERM_SHIFT: value = (uint64_t)((int64_t)args[0] >> term->detail); break;
    case TERM_LESS: value = (int64_t)args[0] < (int64_t)args[1]; break;
    case TERM_ZERO: value = !args[0]; break;
    case TERM_EITHER: value = args[0] | args[1]; break;
    case TERM_UNKNOWN: value = unknown_value(c, term, args); break;
    default: break;
    }
    if (!c->opaque &&
        ((int64_t)value < term->low || (int64_t)value > term->high || (value & ~term->ones)))
        ck_abort_msg("a term of kind %u is out of its range", term->op);
    table_put(&c->terms.arena, &c->known, term->id,
              arena_copy(&c->terms.arena, (uint64_t[]){value, c->opaque}, 16));
    c->opaque |= was_opaque;
    return value;
}

/* An earlier value of this width, or else a new constant. */
static const Value *operand(Chain *c, uint32_t bits) {
    for (uint32_t tries = draw(c) % 4 ? 8 : 0; tries; tries--) {
        const Value *value = &c->values[draw(c) % c->count];
        if (value->bits == bits)
            return value;
    }
    Value *value = &c->values[c->count++];
    uint64_t number = edgy(c, bits);
    *value =
        (Value){bits, .symbolic = {term_const(&c->terms, number), term_const(&c->terms, 0), NULL}};
    for (uint32_t trial = 0; trial < TRIALS; trial++)
        value->numbers[trial].bits = number;
    return value;
}

static uint32_t any_width(Chain *c) {
    return (uint32_t[]){1, 5, 8, 8, 16, 16, 32, 32, 32, 48, 64, 64}[draw(c) % 12];
}

static IrOperation any_operation(Chain *c, uint32_t bits) {
    static const IrOp ops[] = {
        IR_ADD,      IR_ADD,      IR_SUB,      IR_MUL,      IR_UDIV,       IR_SDIV,  IR_UREM,
        IR_SREM,     IR_SHL,      IR_SHL,      IR_LSHR,     IR_LSHR,       IR_ASHR,  IR_ASHR,
        IR_AND,      IR_AND,      IR_OR,       IR_XOR,      IR_ICMP,       IR_ICMP,  IR_SELECT,
        IR_SELECT,   IR_ZEXT,     IR_ZEXT,     IR_ZEXT,     IR_SEXT,       IR_SEXT,  IR_SEXT,
        IR_ABS,      IR_SMIN,     IR_SMAX,     IR_UMIN,     IR_UMAX,       IR_FSHL,  IR_FSHR,
        IR_SADD_SAT, IR_UADD_SAT, IR_SSUB_SAT, IR_USUB_SAT, IR_BITREVERSE, IR_CTPOP, IR_FADD,
        IR_FSUB,     IR_FMUL,     IR_FDIV,     IR_FMA,      IR_FNEG,       IR_FABS,  IR_COPYSIGN};
    IrOp op = ops[draw(c) % COUNT(ops)];
    op = ir_op_is(op, OP_FLOAT) && bits != 32 && bits != 64 ? IR_SUB : op;
    IrOperation does = ir_binary_operation(op, bits, 0);
    does.arg_count = op == IR_SELECT ? 3 : strlen(ir_op_info[op].signature) - 2;
    if (op == IR_ZEXT || op == IR_SEXT)
        does.result_bits = any_width(c), does.op = does.result_bits == bits  ? IR_ABS
                                                   : does.result_bits < bits ? IR_TRUNC
                                                                             : op;
    if (op == IR_ICMP)
        does.result_bits = 1,
        does.predicate = draw(c) % 2 ? ICMP_EQ + draw(c) % 6 : ICMP_SGT + draw(c) % 4;
    if (op == IR_SELECT)
        does.bits = 1;
    op = does.op;
    uint32_t flags = ir_op_info[op].flags & FLAG_NSW ? FLAG_NSW | FLAG_NUW
                     : op == IR_LSHR || op == IR_ASHR || op == IR_SDIV || op == IR_UDIV ? FLAG_EXACT
                     : op == IR_OR            ? FLAG_DISJOINT
                     : op == IR_ZEXT          ? FLAG_NNEG
                     : op == IR_ICMP          ? FLAG_SAMESIGN
                     : op == IR_ABS           ? FLAG_EDGE_POISON
                     : ir_op_is(op, OP_FLOAT) ? FLAG_NNAN | FLAG_NINF
                                              : 0;
    does.flags = flags & draw(c) & draw(c) & draw(c);
    return does;
}

static void extend(Chain *c, Meaning *m) {
    const Value *base = &c->values[c->count - 1 - draw(c) % 2 * (draw(c) % c->count)],
                *args[3] = {0};
    IrOperation does = any_operation(c, base->bits);
    Symbolic symbols[3] = {0};
    for (uint32_t n = 0, own = draw(c) % 4 ? does.op == IR_SELECT : does.arg_count - 1;
         n < does.arg_count; n++) {
        args[n] = n == own ? base : operand(c, n ? base->bits : does.bits);
        symbols[n] = args[n]->symbolic;
    }
    Value result = {does.result_bits, .symbolic = check_meaning(m, &does, symbols), .does = does};
    for (uint32_t trial = 0; trial < TRIALS; trial++) {
        IrNumber numbers[3] = {0};
        for (uint32_t n = 0; n < does.arg_count; n++)
            numbers[n] = args[n]->numbers[trial], result.untold[trial] |= args[n]->untold[trial];
        result.untold[trial] |= ir_evaluate(&does, numbers, &result.numbers[trial]) != FOLD_DONE;
        result.untold[trial] |= ir_op_is(does.op, OP_FLOAT) &&
                                isnan(float_from_bits(result.numbers[trial].bits, does.bits));
    }
    c->values[c->count++] = result;
}

START_TEST(terms_mean_what_the_evaluator_computes) {
    uint64_t compared = 0;
    for (uint32_t seed = 0; seed < CHAINS; seed++) {
        Chain chain = {.state = hash_mix(1, seed)}, *c = &chain;
        Meaning meaning = {&c->terms, .uses_flags = seed % 2};
        for (uint32_t bits = any_width(c); c->count < INPUTS; c->count++) {
            Value *input = &c->values[c->count];
            input->bits = bits;
            input->symbolic.bits =
                term_unknown(&c->terms, name_with(NAME_ARGUMENT, c->count), bits, NULL, 0);
            input->symbolic.poison = term_const(&c->terms, 0);
            for (uint32_t trial = 0; trial < TRIALS; trial++)
                input->numbers[trial].bits = edgy(c, bits);
        }
        for (uint32_t i = 0; i < LENGTH; i++)
            extend(c, &meaning);
        for (; c->trial < TRIALS; c->trial++, c->known = (Table){0})
            for (const Value *value = c->values; value < c->values + c->count; value++) {
                IrNumber number = value->numbers[c->trial];
                c->opaque = value->untold[c->trial];
                bool agrees = evaluate(c, value->symbolic.poison) == number.poison;
                agrees &=
                    number.poison || evaluate(c, term_view(&c->terms, value->symbolic.bits,
                                                           value->bits, false)) == number.bits;
                if (!agrees && !c->opaque)
                    ck_abort_msg("chain %u differs at %s of %u bits, with flags %x", seed,
                                 ir_op_info[value->does.op].spelling, value->does.bits,
                                 value->does.flags);
                compared += !c->opaque;
            }
        arena_free(&c->terms.arena);
    }
    ck_assert_uint_gt(compared, (uint64_t)CHAINS * LENGTH * TRIALS / 2);
}
END_TEST

SUITE(meaning, terms_mean_what_the_evaluator_computes)
