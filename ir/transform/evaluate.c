/* The meaning of the lanewise opcodes, after LLVM's Language Reference.
 *
 * Integers are computed at 128 bits, where nothing wraps. Floats are computed as doubles: for +, -,
 * *, / and sqrt, rounding a double result to float gives what rounding once would. */
#include "ir/transform/evaluate.h"

#include <math.h>

#include "base/bits.h"

typedef __int128 Wide;

IrOperation ir_operation_of(const IrValue *inst) {
    uint32_t count = inst->arg_count;
    return (IrOperation){.op = inst->op,
                         .predicate = inst->predicate,
                         .flags = inst->flags,
                         .arg_count = count,
                         .bits = count ? inst->args[0]->type->bits : 0,
                         .last_bits = count ? inst->args[count - 1]->type->bits : 0,
                         .result_bits = inst->type->bits,
                         .stride = inst->op == IR_GEP ? inst->element->size : 0};
}

IrOperation ir_binary_operation(IrOp op, uint32_t bits, uint32_t flags) {
    return (IrOperation){op, 0, flags, 2, bits, bits, bits, 0};
}

static Wide widen(uint64_t word, uint32_t bits, bool is_signed) {
    return is_signed ? (Wide)sign_extend(word, bits) : (Wide)word;
}

static Wide clamp(Wide number, uint32_t bits, bool is_signed) {
    Wide most = low_bits(bits - is_signed), least = is_signed ? -most - 1 : 0;
    return MIN(MAX(number, least), most);
}

bool ir_wraps(IrOp op, bool is_signed, uint32_t bits, uint64_t a, uint64_t b) {
    Wide x = widen(a, bits, is_signed), y = widen(b, bits, is_signed);
    Wide exact = op == IR_ADD ? x + y : x - y;
    if (op == IR_SHL)
        y = (Wide)1 << MIN(b, 64);
    if ((op == IR_MUL || op == IR_SHL) && __builtin_mul_overflow(x, y, &exact))
        return true;
    return clamp(exact, bits, is_signed) != exact;
}

static bool compare_ints(IrPredicate predicate, uint32_t bits, uint64_t a, uint64_t b) {
    Wide x = widen(a, bits, predicate & CMP_SIGNED), y = widen(b, bits, predicate & CMP_SIGNED);
    return predicate & (x == y ? CMP_EQUAL : x < y ? CMP_LESS : CMP_GREATER);
}

/* Reverses the order of the pieces of `unit` bits. */
static uint64_t reverse(uint64_t word, uint32_t bits, uint32_t unit) {
    uint64_t reversed = 0;
    for (uint32_t at = 0; at < bits; at += unit)
        reversed = reversed << unit | (word >> at & low_bits(unit));
    return reversed;
}

static uint64_t int_result(const IrOperation *o, uint64_t a, uint64_t b, uint64_t c, bool *known) {
    uint32_t bits = o->bits;
    Wide x = sign_extend(a, bits), y = sign_extend(b, bits);
    switch (o->op) {
    case IR_ADD: return a + b;
    case IR_SUB: return a - b;
    case IR_MUL: return a * b;
    case IR_UDIV: return a / b;
    case IR_UREM: return a % b;
    case IR_SDIV: return (uint64_t)(x / y);
    case IR_SREM: return (uint64_t)(x % y);
    case IR_SHL: return a << b % 64;
    case IR_LSHR: return a >> b % 64;
    case IR_ASHR: return (uint64_t)(x >> b % 64);
    case IR_AND: return a & b;
    case IR_OR: return a | b;
    case IR_XOR: return a ^ b;
    case IR_ICMP: return compare_ints(o->predicate, bits, a, b);
    case IR_SEXT: return (uint64_t)x;
    case IR_GEP: return a + b * o->stride;
    case IR_ABS: return (uint64_t)(x < 0 ? -x : x);
    case IR_SMIN: return x < y ? a : b;
    case IR_SMAX: return x > y ? a : b;
    case IR_UMIN: return MIN(a, b);
    case IR_UMAX: return MAX(a, b);
    case IR_FSHL: return c % bits ? a << c % bits | b >> (bits - c % bits) : a;
    case IR_FSHR: return c % bits ? b >> c % bits | a << (bits - c % bits) : b;
    case IR_SADD_SAT: return (uint64_t)clamp(x + y, bits, true);
    case IR_SSUB_SAT: return (uint64_t)clamp(x - y, bits, true);
    case IR_UADD_SAT: return (uint64_t)clamp((Wide)a + b, bits, false);
    case IR_USUB_SAT: return a > b ? a - b : 0;
    case IR_CTPOP: return (uint64_t)__builtin_popcountll(a);
    case IR_CTLZ: return bits - bit_length(a);
    case IR_CTTZ: return MIN(trailing_zeros(a), bits);
    case IR_BSWAP: return reverse(a, bits, 8);
    case IR_BITREVERSE: return reverse(a, bits, 1);
    case IR_TRUNC:
    case IR_ZEXT:
    case IR_PTRTOINT:
    case IR_INTTOPTR:
    case IR_BITCAST:
    case IR_FREEZE: return a;
    default: *known = false; return 0;
    }
}

static bool int_is_poison(const IrOperation *o, uint64_t a, uint64_t b) {
    uint32_t bits = o->bits, flags = o->flags;
    Wide x = sign_extend(a, bits);
    if (ir_op_is(o->op, OP_SHIFTS) && b >= bits)
        return true;

    switch (o->op) {
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_SHL:
        return ((flags & FLAG_NSW) && ir_wraps(o->op, true, bits, a, b)) ||
               ((flags & FLAG_NUW) && ir_wraps(o->op, false, bits, a, b));
    case IR_TRUNC:
        return ((flags & FLAG_NSW) && clamp(x, o->result_bits, true) != x) ||
               ((flags & FLAG_NUW) && a > low_bits(o->result_bits));
    case IR_LSHR:
    case IR_ASHR: return (flags & FLAG_EXACT) && trailing_zeros(a) < b;
    case IR_UDIV: return (flags & FLAG_EXACT) && a % b;
    case IR_SDIV: return (flags & FLAG_EXACT) && x % sign_extend(b, bits);
    case IR_OR: return (flags & FLAG_DISJOINT) && (a & b);
    case IR_ZEXT: return (flags & FLAG_NNEG) && x < 0;
    case IR_ICMP: return (flags & FLAG_SAMESIGN) && sign_extend(a ^ b, bits) < 0;
    case IR_ABS: return (flags & FLAG_EDGE_POISON) && a == (uint64_t)1 << (bits - 1);
    case IR_CTLZ:
    case IR_CTTZ: return (flags & FLAG_EDGE_POISON) && a == 0;
    default: return false;
    }
}

static bool division_is_undefined(const IrOperation *o, IrNumber a, IrNumber b) {
    bool is_signed = ir_op_is(o->op, OP_SIGNED);
    bool may_be_least = a.poison || a.bits == (uint64_t)1 << (o->bits - 1);
    return b.poison || !b.bits || (is_signed && may_be_least && b.bits == low_bits(o->bits));
}

/* As compilers' run-time libraries do it: by squaring, rounding each product. */
static double integer_power(double x, int64_t exponent, uint32_t bits) {
    double product = 1;
    for (int64_t left = exponent; left; left /= 2) {
        if (left % 2)
            product = float_from_bits(float_to_bits(product * x, bits), bits);
        x = float_from_bits(float_to_bits(x * x, bits), bits);
    }
    return exponent < 0 ? 1 / product : product;
}

/* The lesser or the greater of two numbers that are not NaN, with -0 below +0. */
static double extreme(double x, double y, bool least) {
    return (x < y || (x == y && signbit(x))) == least ? x : y;
}

#define LIBM(name) (o->bits == 32 ? name##f((float)x) : name(x))

static double float_result(const IrOperation *o, double x, double y, double z, int64_t n,
                           bool *known) {
    switch (o->op) {
    case IR_FADD: return x + y;
    case IR_FSUB: return x - y;
    case IR_FMUL: return x * y;
    case IR_FDIV: return x / y;
    case IR_FREM: return fmod(x, y);
    case IR_FMA: return o->bits == 32 ? fmaf((float)x, (float)y, (float)z) : fma(x, y, z);
    case IR_SQRT: return sqrt(x);
    case IR_MINNUM:
    case IR_MAXNUM: return isnan(x) ? y : isnan(y) ? x : extreme(x, y, o->op == IR_MINNUM);
    case IR_MINIMUM:
    case IR_MAXIMUM: return isunordered(x, y) ? NAN : extreme(x, y, o->op == IR_MINIMUM);
    case IR_FLOOR: return floor(x);
    case IR_CEIL: return ceil(x);
    case IR_FTRUNC:
    case IR_FPTOSI:
    case IR_FPTOUI: return trunc(x);
    case IR_RINT:
    case IR_LRINT:
    case IR_NEARBYINT:
    case IR_ROUNDEVEN: return rint(x);
    case IR_ROUND:
    case IR_LROUND: return round(x);
    case IR_SIN: return LIBM(sin);
    case IR_COS: return LIBM(cos);
    case IR_TAN: return LIBM(tan);
    case IR_EXP: return LIBM(exp);
    case IR_EXP2: return LIBM(exp2);
    case IR_LOG: return LIBM(log);
    case IR_LOG2: return LIBM(log2);
    case IR_LOG10: return LIBM(log10);
    case IR_POW: return o->bits == 32 ? powf((float)x, (float)y) : pow(x, y);
    case IR_LDEXP: return ldexp(x, (int)clamp(n, 32, true));
    case IR_POWI: return integer_power(x, n, o->bits);
    case IR_CANONICALIZE: return isnan(x) ? NAN : x;
    case IR_FPTRUNC:
    case IR_FPEXT: return x;
    default: *known = false; return 0;
    }
}

static uint32_t compare_floats(double x, double y) {
    if (isunordered(x, y))
        return CMP_UNORDERED;
    if (x == y)
        return CMP_EQUAL;
    return x < y ? CMP_LESS : CMP_GREATER;
}

static bool breaks_promise(uint32_t flags, double x) {
    return ((flags & FLAG_NNAN) && isnan(x)) || ((flags & FLAG_NINF) && isinf(x));
}

static IrNumber float_to_int(double whole, uint32_t bits, bool is_signed) {
    double end = ldexp(1, (int)(bits - is_signed));
    if (!(whole < end && whole >= (is_signed ? -end : 0)))
        return (IrNumber){.poison = true};
    return (IrNumber){is_signed ? (uint64_t)(int64_t)whole : (uint64_t)whole, false};
}

static IrNumber int_to_float(const IrOperation *o, uint64_t a) {
    Wide x = widen(a, o->bits, o->op == IR_SITOFP);
    double number = o->result_bits == 32 ? (float)x : (double)x;
    return (IrNumber){float_to_bits(number, o->result_bits),
                      (o->flags & FLAG_NNEG) && sign_extend(a, o->bits) < 0};
}

static IrNumber evaluate_float(const IrOperation *o, uint64_t a, uint64_t b, uint64_t c,
                               bool *known) {
    uint64_t sign = (uint64_t)1 << (o->bits - 1);
    bool has_exponent = o->op == IR_LDEXP || o->op == IR_POWI;
    double x = float_from_bits(a, o->bits), y = has_exponent ? 0 : float_from_bits(b, o->bits);
    double z = float_from_bits(c, o->bits);
    if (breaks_promise(o->flags, x) || breaks_promise(o->flags, y) || breaks_promise(o->flags, z))
        return (IrNumber){.poison = true};

    switch (o->op) {
    case IR_FNEG: return (IrNumber){a ^ sign, false};
    case IR_FABS: return (IrNumber){a & ~sign, false};
    case IR_COPYSIGN: return (IrNumber){(a & ~sign) | (b & sign), false};
    case IR_FCMP: return (IrNumber){(o->predicate & compare_floats(x, y)) != 0, false};
    default: break;
    }

    double r = float_result(o, x, y, z, sign_extend(b, o->last_bits), known);
    if (o->op == IR_FPTOUI || o->op == IR_FPTOSI || o->op == IR_LRINT || o->op == IR_LROUND)
        return float_to_int(r, o->result_bits, o->op != IR_FPTOUI);
    uint64_t word = float_to_bits(r, o->result_bits);
    return (IrNumber){word, breaks_promise(o->flags, float_from_bits(word, o->result_bits))};
}

IrFoldStatus ir_evaluate(const IrOperation *o, const IrNumber *args, IrNumber *result) {
    bool lanewise = ir_op_is(o->op, OP_LANEWISE) || o->op == IR_BITCAST || o->op == IR_POWI;
    if (!lanewise || ir_op_is(o->op, OP_IDIOM) || o->bits - 1 >= 64 || o->last_bits - 1 >= 64 ||
        o->result_bits - 1 >= 64)
        return FOLD_UNKNOWN;
    IrNumber none = {0}, a = args[0];
    IrNumber b = o->arg_count > 1 ? args[1] : none, c = o->arg_count > 2 ? args[2] : none;
    if (ir_op_is(o->op, OP_TRAPS) && division_is_undefined(o, a, b))
        return FOLD_UNDEFINED;

    bool known = true;
    if (o->op == IR_SELECT) {
        *result = a.bits ? b : c;
        result->poison |=
            a.poison || breaks_promise(o->flags, float_from_bits(result->bits, o->last_bits));
    } else if (a.poison || b.poison || c.poison) {
        *result = (IrNumber){.poison = o->op != IR_FREEZE};
    } else if (o->op == IR_UITOFP || o->op == IR_SITOFP) {
        *result = int_to_float(o, a.bits);
    } else if (ir_op_is(o->op, OP_FLOAT)) {
        *result = evaluate_float(o, a.bits, b.bits, c.bits, &known);
    } else {
        *result = (IrNumber){int_result(o, a.bits, b.bits, c.bits, &known),
                             int_is_poison(o, a.bits, b.bits)};
    }
    result->bits &= result->poison ? 0 : low_bits(o->result_bits);
    return known ? FOLD_DONE : FOLD_UNKNOWN;
}

bool ir_can_evaluate(IrOp op) {
    IrOperation operation = ir_binary_operation(op, 32, 0);
    IrNumber ones[] = {{.bits = 1}, {.bits = 1}}, result;
    return ir_evaluate(&operation, ones, &result) == FOLD_DONE;
}
