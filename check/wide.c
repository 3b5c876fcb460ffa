/* Arithmetic on integers above 64 bits.
 *
 * The operands are extended to more than twice their width, where nothing wraps. The result is cut
 * back, and the operation has wrapped if that changes it. */
#include "check/run.h"

enum { MOST_WORDS = 2 * LIMIT_INT_BITS / 64 + 1 };

typedef struct {
    uint32_t count;
    uint64_t words[MOST_WORDS];
} Big;

static bool bit_of(const Big *a, uint32_t index) {
    return a->words[index / 64] >> index % 64 & 1;
}

static bool is_negative(const Big *a) {
    return bit_of(a, 64 * a->count - 1);
}

static bool equals(Big a, Big b) {
    return memcmp(a.words, b.words, a.count * sizeof *a.words) == 0;
}

/* The number that the lowest `bits` bits stand for. */
static Big view(Big a, uint32_t bits, bool is_signed) {
    uint64_t fill = 0 - (uint64_t)(is_signed && bit_of(&a, bits - 1));
    for (uint32_t i = bits / 64; i < a.count; i++) {
        uint64_t kept = i == bits / 64 ? low_bits(bits % 64) : 0;
        a.words[i] = (a.words[i] & kept) | (fill & ~kept);
    }
    return a;
}

static Big add(Big a, Big b, bool subtracts) {
    unsigned __int128 carry = subtracts;
    for (uint32_t i = 0; i < a.count; i++, carry >>= 64) {
        carry += (unsigned __int128)a.words[i] + (subtracts ? ~b.words[i] : b.words[i]);
        a.words[i] = (uint64_t)carry;
    }
    return a;
}

static Big negate_if(Big a, bool negates) {
    return add((Big){.count = a.count}, a, negates);
}

static Big multiply(Big a, Big b) {
    Big product = {.count = a.count};
    for (uint32_t i = 0; i < a.count; i++) {
        unsigned __int128 carry = 0;
        for (uint32_t j = 0; i + j < a.count; j++, carry >>= 64) {
            carry += (unsigned __int128)a.words[i] * b.words[j] + product.words[i + j];
            product.words[i + j] = (uint64_t)carry;
        }
    }
    return product;
}

/* To the left, or to the right if `distance` is negative. */
static Big shift(Big a, int64_t distance) {
    Big result = {.count = a.count};
    for (int64_t top = 64 * (int64_t)a.count - 1, i = MAX(distance, 0); i <= top; i++)
        result.words[i / 64] |= (uint64_t)bit_of(&a, MIN(i - distance, top)) << i % 64;
    return result;
}

static Big divide(Big a, Big b, uint32_t bits) {
    Big dividend = negate_if(a, is_negative(&a)), divisor = negate_if(b, is_negative(&b));
    Big quotient = {.count = a.count}, rest = quotient;
    for (uint32_t i = bits; i--;) {
        rest = add(rest, rest, false);
        rest.words[0] |= bit_of(&dividend, i);
        Big less = add(rest, divisor, true);
        if (!is_negative(&less)) {
            rest = less;
            quotient.words[i / 64] |= (uint64_t)1 << i % 64;
        }
    }
    return negate_if(quotient, is_negative(&a) != is_negative(&b));
}

static Big count_bits(IrOp op, Big a, uint32_t bits) {
    Big count = {.count = a.count};
    for (uint32_t i = 0; i < bits; i++) {
        bool bit = bit_of(&a, op == IR_CTLZ ? bits - 1 - i : i);
        if (bit && op != IR_CTPOP)
            break;
        count.words[0] += bit == (op == IR_CTPOP);
    }
    return count;
}

/* Works on the operands as signed or as unsigned numbers. A fault ends the run. */
static Big compute(Run *run, const IrOperation *does, const Big *args, bool is_signed) {
    Big a = view(args[0], does->bits, is_signed), b = view(args[1], does->bits, is_signed);
    Big zero = {.count = a.count}, difference = add(a, b, true);
    int64_t distance = (int64_t)(b.words[0] % does->bits);
    bool is_less = is_negative(&difference);
    uint32_t order = is_less ? CMP_LESS : equals(a, b) ? CMP_EQUAL : CMP_GREATER;
    switch (does->op) {
    case IR_TRUNC:
    case IR_ZEXT:
    case IR_SEXT: return a;
    case IR_ADD: return add(a, b, false);
    case IR_SUB: return difference;
    case IR_MUL: return multiply(a, b);
    case IR_SHL: return shift(a, distance);
    case IR_LSHR:
    case IR_ASHR: return shift(a, -distance);
    case IR_ABS: return negate_if(a, is_negative(&a));
    case IR_SMIN:
    case IR_UMIN: return is_less ? a : b;
    case IR_SMAX:
    case IR_UMAX: return is_less ? b : a;
    case IR_ICMP: return (Big){a.count, {(does->predicate & order) != 0}};
    case IR_CTPOP:
    case IR_CTLZ:
    case IR_CTTZ: return count_bits(does->op, a, does->bits);
    case IR_UDIV:
    case IR_SDIV:
    case IR_UREM:
    case IR_SREM: break;
    default: check_stop_unsupported(run); return zero;
    }

    Big quotient = divide(a, b, does->bits);
    if (equals(b, zero) || !equals(quotient, view(quotient, does->bits, is_signed)))
        check_stop(run, RUN_UNDEFINED, "divides by zero, or overflows in a division");
    bool wants_rest = does->op == IR_UREM || does->op == IR_SREM;
    return wants_rest ? add(a, multiply(quotient, b), true) : quotient;
}

static bool wraps(Run *run, const IrOperation *does, const Big *args, bool is_signed) {
    Big exact = compute(run, does, args, is_signed);
    return !equals(exact, view(exact, does->result_bits, is_signed));
}

bool check_compute_wide(Run *run, const IrOperation *step, const Lane *lanes, Lane *results) {
    IrOperation does = *step;
    uint32_t words = (does.bits + 63) / 64, count = MAX(does.bits, does.result_bits) / 32 + 1;
    Big args[2] = {{.count = count}, {.count = count}};
    Certainty worst = EXACT;
    for (uint32_t i = 0; i < MIN(does.arg_count, 2) * words; i++) {
        args[i / words].words[i % words] = lanes[i].bits;
        worst = MAX(worst, lanes[i].certainty == PLACED ? LOOSE : lanes[i].certainty);
    }
    run->steps += (uint64_t)count * count;

    bool is_signed =
        ir_op_is(does.op, OP_SIGNED) || does.op == IR_ABS || (does.predicate & CMP_SIGNED);
    bool gives_flag = ir_op_is(does.op, OP_OVERFLOWS);
    if (gives_flag)
        does.op = ir_op_step(does.op);
    Big result = view(compute(run, &does, args, is_signed), does.result_bits, false);

    Big room = add(args[1], (Big){count, {does.bits}}, true);
    if ((ir_op_is(does.op, OP_SHIFTS) && !is_negative(&room)) ||
        ((does.flags & FLAG_NSW) && wraps(run, &does, args, true)) ||
        ((does.flags & FLAG_NUW) && wraps(run, &does, args, false)))
        worst = POISON;

    for (uint32_t i = 0; 64 * i < does.result_bits; i++)
        *results++ = (Lane){result.words[i], worst};
    if (gives_flag)
        *results = (Lane){wraps(run, &does, args, is_signed), worst};
    return run->outcome == RUN_RETURNED;
}
