/* How certain each value of a run is, so that what the IR leaves free is never held against a
 * compiler: undef, the sign of a NaN, the work of fast-math flags, and where objects are placed. */
#include <math.h>

#include "check/run.h"
#include "check/twins.h"

enum { FLAGS_INEXACT = FLAG_REASSOC | FLAG_CONTRACT | FLAG_ARCP | FLAG_AFN };

bool check_refines(const Run *run, Lane source, Lane target, uint32_t bits) {
    if (source.certainty == PLACED && run->reference) /* Compiled code has its own addresses. */
        return target.certainty != POISON &&
               check_same_place(run->reference->program, source.bits, run->program, target.bits);
    if (source.certainty > ANY_SIGN)
        return true;
    if (target.certainty == POISON || source.certainty == EXACT)
        return target.certainty != POISON && source.bits == target.bits;
    double number = float_from_bits(target.bits, bits);
    return isnan(float_from_bits(source.bits, bits)) ? isnan(number) : number == 0;
}

/* Sums and products of such numbers are exact however they are regrouped or fused. */
static bool is_tame(uint64_t bits, uint32_t width) {
    double number = float_from_bits(bits, width);
    return fabs(number) <= 512 && number * 4 == floor(number * 4);
}

static bool is_signalling(uint64_t bits, uint32_t width) {
    return isnan(float_from_bits(bits, width)) && !(bits >> (width == 32 ? 22 : 51) & 1);
}

/* Once a product is 0 it stays tame, while its other factors may overflow if they are taken first.
 */
static bool hides_factor(const IrOperation *does, const Lane *args) {
    for (uint32_t n = 0; n < 2 && does->op == IR_FMUL && (does->flags & FLAG_REASSOC); n++)
        if (args[n].certainty == ANY_SIGN && fabs(float_from_bits(args[!n].bits, does->bits)) > 1)
            return true;
    return false;
}

/* Whether fast-math flags allow another result. */
static bool is_inexact(const IrOperation *does, const Lane *args, uint64_t result) {
    bool rounds = ir_op_is(does->op, OP_ROUNDS);
    if (!(does->flags & FLAGS_INEXACT))
        return false;
    if (!rounds || does->op == IR_FDIV)
        return rounds || ir_op_is(does->op, OP_LIBM) || does->op == IR_POWI;
    bool tame = is_tame(result, does->result_bits);
    for (uint32_t n = 0; n < does->arg_count; n++)
        tame &= is_tame(args[n].bits, does->bits);
    return !tame || hides_factor(does, args);
}

/* For a float operation on operands that are EXACT or ANY_SIGN. */
static Certainty float_certainty(const IrOperation *does, const Lane *args, uint64_t result) {
    IrOp op = does->op;
    if (op == IR_FCMP || op == IR_FPTOSI || op == IR_FPTOUI || op == IR_LRINT || op == IR_LROUND)
        return EXACT;
    bool picks = op == IR_MINNUM || op == IR_MAXNUM, open_zero = false, open_nan = false;
    for (uint32_t n = 0; n < does->arg_count; n++) {
        bool zero = float_from_bits(args[n].bits, does->bits) == 0;
        bool open = args[n].certainty == ANY_SIGN || (zero && (does->flags & FLAG_NSZ));
        bool sign_matters =
            n == 1 ? op == IR_FDIV || op == IR_COPYSIGN : zero && (op == IR_POW || op == IR_POWI);
        if ((open && sign_matters) || (picks && is_signalling(args[n].bits, does->bits)))
            return LOOSE;
        open_zero |= open && zero;
        open_nan |= open && !zero;
    }
    if (is_inexact(does, args, result))
        return LOOSE;
    double number = float_from_bits(result, does->result_bits);
    if (isnan(number))
        return open_nan || (op != IR_FNEG && op != IR_FABS && op != IR_COPYSIGN) ? ANY_SIGN : EXACT;
    open_zero |= (does->flags & (FLAG_NSZ | FLAGS_INEXACT)) ||
                 (picks && (args[0].bits ^ args[1].bits) == (uint64_t)1 << (does->bits - 1));
    return number == 0 && open_zero ? ANY_SIGN : EXACT;
}

/* Whether the value is the address of something that exists, wherever that is placed. */
static bool is_object(const Run *run, Lane lane) {
    uint64_t region = region_of(lane.bits);
    const IrGlobal *global = check_global_in(run->program, region);
    if (global)
        return global->linkage != LINK_EXTERN_WEAK;
    return region < FIRST_GLOBAL_REGION || is_on_stack(lane.bits);
}

/* Whether a comparison or a difference is the same wherever objects are placed. */
static bool is_placeless(const Run *run, const IrOperation *does, const Lane *args) {
    if (does->op != IR_ICMP && does->op != IR_SUB)
        return false;
    for (uint32_t n = 0; n < 2; n++)
        if (args[n].certainty == PLACED && !is_object(run, args[n]))
            return false;
    return region_of(args[0].bits) == region_of(args[1].bits) ||
           (does->op == IR_ICMP && (does->predicate == ICMP_EQ || does->predicate == ICMP_NE));
}

Certainty check_certainty_of(const Run *run, const IrOperation *does, const Lane *args,
                             uint64_t result) {
    if (does->op == IR_SELECT) {
        Certainty chosen = args[args[0].bits ? 1 : 2].certainty;
        bool open = (does->flags & FLAG_NSZ) && float_from_bits(result, does->result_bits) == 0;
        if (args[0].certainty == PLACED && chosen != ANY_SIGN)
            return MAX(chosen, PLACED);
        return args[0].certainty != EXACT ? LOOSE : MAX(chosen, open ? ANY_SIGN : EXACT);
    }
    if (does->op == IR_FREEZE)
        return MIN(args[0].certainty, LOOSE);
    Certainty worst = EXACT;
    bool open = false;
    for (uint32_t n = 0; n < does->arg_count; n++) {
        worst = MAX(worst, args[n].certainty);
        open |= args[n].certainty == ANY_SIGN;
    }
    if (ir_op_is(does->op, OP_FLOAT))
        return worst <= ANY_SIGN ? float_certainty(does, args, result) : LOOSE;
    if (worst != PLACED || open)
        return open ? LOOSE : worst;
    return is_placeless(run, does, args) ? EXACT : PLACED;
}
