/* Algebraic rules. None makes code slower, and none regroups what a person may have written to
 * study. */
#include "base/bits.h"
#include "ir/analysis/origin.h"
#include "ir/transform/steps.h"

enum { MAX_STEPS_BACK = 64 }; /* Along a chain of inserts. */
enum { MAX_SUM_DEPTH = 2 };

IrValue *ir_rule_fold(IrRewriter *r, IrValue *inst) {
    inst->flags &= ~(uint32_t)FLAG_SAMESIGN;
    if (!inst->arg_count)
        return NULL;

    bool may_swap = ir_op_is(inst->op, OP_COMMUTES) || inst->op == IR_ICMP || inst->op == IR_FCMP;
    if (may_swap && ir_is_constant(inst->args[0]) && !ir_is_constant(inst->args[1])) {
        SWAP(inst->args[0], inst->args[1]);
        inst->predicate = ir_mirror(inst->predicate);
    }
    return ir_is_constant(inst->args[inst->arg_count - 1]) ? ir_fold(r->module, inst) : NULL;
}

IrValue *ir_rule_merge_casts(IrRewriter *r, IrValue *inst) {
    const IrValue *inner = inst->args[0];
    if (inner->op != inst->op && inner->op != IR_ZEXT &&
        !(inner->op == IR_SEXT && inst->op == IR_TRUNC))
        return NULL;

    return ir_resize(r->b, inner->args[0], inst->type->bits, inner->op == IR_SEXT);
}

/* How many low bits are 0, supposing that those of `phi` are. A range cannot suppose that. */
static uint32_t low_zeros(const IrValue *value, const IrValue *phi, uint32_t depth) {
    if (value == phi)
        return 64;
    if (value->op == IR_CONST)
        return trailing_zeros(value->bits);
    if (!depth || (value->arg_count != 1 && value->arg_count != 2))
        return 0;

    const IrValue *x = value->args[0], *y = value->args[value->arg_count - 1];
    switch (value->op) {
    case IR_SHL: return y->op == IR_CONST ? (uint32_t)MIN(y->bits, 64) : 0;
    case IR_MUL:
    case IR_AND:
    case IR_ZEXT:
    case IR_SEXT: return low_zeros(y, phi, depth - 1);
    case IR_PHI: phi = value; break;
    case IR_ADD: break;
    default: return 0;
    }
    uint32_t left = low_zeros(x, phi, depth - 1), right = left ? low_zeros(y, phi, depth - 1) : 0;
    return MIN(left, right);
}

/* x - x, x & x, x * 0, x | -1 and the like. */
static IrValue *arithmetic(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1];
    IrOp op = inst->op;
    if (op == IR_SUB || op == IR_XOR)
        return x == y ? ir_const(r->module, inst->type, 0) : NULL;

    if (op != IR_MUL && x == y)
        return x;

    /* Before LLVM 18, 4 * i + 1 has a plain `or`. With the flag, addresses are seen through. */
    if (op == IR_OR && y->op == IR_CONST && !y->words &&
        low_zeros(x, NULL, 4) >= bit_length(y->bits))
        inst->flags |= FLAG_DISJOINT;
    return ir_is_const(y, op == IR_OR ? UINT64_MAX : 0) ? y : NULL;
}

static IrValue *bitcast(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0];
    if (x->type == inst->type)
        return x;
    return x->op == IR_BITCAST ? ir_cast(r->b, IR_BITCAST, x->args[0], inst->type) : NULL;
}

/* Splits `*pointer` into a base and a constant. Says whether both lie in one object. */
static bool strip_offset(IrValue **pointer, int64_t *bytes) {
    const IrValue *gep = *pointer;
    if (gep->op != IR_GEP || gep->args[1]->op != IR_CONST)
        return true;
    *pointer = gep->args[0];
    *bytes = (int64_t)(gep->args[1]->bits * gep->element->size);
    return gep->flags & FLAG_INBOUNDS;
}

/* x == x, and p + 4 < p + 8. */
static IrValue *compare(IrRewriter *r, IrValue *inst) {
    IrValue *left = inst->args[0], *right = inst->args[1];
    int64_t a = 0, b = 0;
    bool ordered = strip_offset(&left, &a);
    ordered &= strip_offset(&right, &b) && !(inst->predicate & CMP_SIGNED);
    if (left != right || !(a == b || ordered || ir_mirror(inst->predicate) == inst->predicate))
        return NULL;
    uint32_t unequal = a < b ? CMP_LESS : CMP_GREATER;
    return ir_const(r->module, inst->type, (inst->predicate & (a == b ? CMP_EQUAL : unequal)) != 0);
}

static IrValue *negation(IrRewriter *r, IrValue *truth) {
    if (truth->op == IR_ICMP)
        return ir_compare(r->b, ir_negate(truth->predicate), truth->args[0], truth->args[1]);
    return ir_binary_const(r->b, IR_XOR, truth, 1);
}

/* A test for 0 of an `xor` compares its operands, and one of a truth value needs no compare. */
static IrValue *test_for_zero(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0];
    if ((inst->predicate != ICMP_EQ && inst->predicate != ICMP_NE) ||
        !ir_is_const(inst->args[1], 0))
        return NULL;
    if (x->op == IR_XOR)
        return ir_compare(r->b, inst->predicate, x->args[0], x->args[1]);
    if (x->op != IR_ZEXT || x->args[0]->type != inst->type)
        return NULL;

    return inst->predicate == ICMP_NE ? x->args[0] : negation(r, x->args[0]);
}

static bool is_negation(const IrValue *value, const IrValue *of) {
    return value->op == IR_SUB && value->args[1] == of && ir_is_const(value->args[0], 0);
}

/* x < y ? x : y is a minimum, and x < 0 ? -x : x an absolute value, however they are written. */
static IrValue *select_by_order(IrRewriter *r, IrValue *inst, const IrValue *test) {
    IrValue *x = test->args[0], *y = test->args[1], *less = inst->args[1], *more = inst->args[2];
    bool is_signed = test->predicate & CMP_SIGNED, below = test->predicate & CMP_LESS;
    if (below == !!(test->predicate & CMP_GREATER) || !ir_is_int(x->type) || x->type->bits > 64)
        return NULL;

    if (!below)
        SWAP(less, more);
    if (less == x && more == y)
        return ir_binary(r->b, is_signed ? IR_SMIN : IR_UMIN, x, y);
    if (less == y && more == x)
        return ir_binary(r->b, is_signed ? IR_SMAX : IR_UMAX, x, y);

    bool by_sign = (is_signed && ir_is_const(y, 0)) ||
                   (test->predicate == ICMP_SGT && ir_is_const(y, UINT64_MAX));
    return by_sign && more == x && is_negation(less, x) ? ir_unary(r->b, IR_ABS, x) : NULL;
}

/* The same for floats, which only holds where there is no NaN and the sign of zero is free. The
 * compare must say the first, as it sees both values, and the select the second. */
static IrValue *select_by_float_order(IrRewriter *r, IrValue *inst, const IrValue *test) {
    IrValue *x = test->args[0], *y = test->args[1];
    bool straight = inst->args[1] == x && inst->args[2] == y,
         crossed = inst->args[1] == y && inst->args[2] == x;
    if (!(test->flags & FLAG_NNAN) || !(inst->flags & FLAG_NSZ) ||
        ir_mirror(test->predicate) == test->predicate || straight == crossed)
        return NULL;

    bool is_minimum = !!(test->predicate & CMP_LESS) == straight;
    return ir_flagged_binary(r->b, is_minimum ? IR_MINNUM : IR_MAXNUM, x, y, FLAG_NNAN | FLAG_NSZ);
}

/* Whether it plainly is not negative. */
static bool is_natural(const IrValue *value, int depth) {
    if (value->op == IR_ADD && value->flags & FLAG_NSW && depth < MAX_SUM_DEPTH)
        return is_natural(value->args[0], depth + 1) && is_natural(value->args[1], depth + 1);
    return value->op == IR_ZEXT || (value->op == IR_LSHR && value->args[1]->op == IR_CONST &&
                                    !ir_is_const(value->args[1], 0));
}

/* Whether `test` is `v < 0`. If `v` is `x - k`, it may be written as `x < k`. */
static bool tests_sign(const IrValue *test, const IrValue *v) {
    if (test->op != IR_ICMP || test->args[1]->op != IR_CONST)
        return false;
    const IrValue *x = test->args[0];
    int64_t k = sign_extend(test->args[1]->bits, x->type->bits);
    if (x == v)
        return test->predicate == ICMP_SLT && !k;

    bool is_less =
        test->predicate == ICMP_SLT || (test->predicate == ICMP_ULT && k > 0 && is_natural(x, 0));
    return is_less && v->op == IR_ADD && v->flags & FLAG_NSW && v->args[0] == x &&
           v->args[1]->op == IR_CONST && x->type->bits < 64 &&
           sign_extend(v->args[1]->bits, x->type->bits) == -k;
}

/* Fixed point to a pixel: `(unsigned)v < 256 << s ? v >> s : v < 0 ? 0 : 255` clamps `v >> s`. */
static IrValue *shifted_clamp(IrRewriter *r, IrValue *inst) {
    const IrValue *test = inst->args[0], *inside = inst->args[1], *outside = inst->args[2];
    if (test->op != IR_ICMP || test->predicate != ICMP_ULT || inside->op != IR_LSHR ||
        outside->op != IR_SELECT || ir_is_vector(inst->type) || inst->type->bits > 32)
        return NULL;

    IrValue *v = inside->args[0], *shift = inside->args[1], *most = outside->args[2];
    uint32_t bits = inst->type->bits;
    if (test->args[0] != v || shift->op != IR_CONST || shift->bits >= bits ||
        most->op != IR_CONST || most->bits >> (bits - 1 - shift->bits) ||
        !ir_is_const(test->args[1], (most->bits + 1) << shift->bits) ||
        !ir_is_const(outside->args[1], 0) || !tests_sign(outside->args[0], v))
        return NULL;

    IrValue *scaled = ir_binary(r->b, IR_ASHR, v, shift);
    return ir_binary(r->b, IR_SMIN, ir_binary_const(r->b, IR_SMAX, scaled, 0), most);
}

static IrValue *choice(IrRewriter *r, IrValue *inst) {
    IrValue *test = inst->args[0], *yes = inst->args[1], *no = inst->args[2];
    if (yes == no || no->op == IR_POISON || ir_is_const(test, 1))
        return yes;
    if (yes->op == IR_POISON || ir_is_const(test, 0))
        return no;
    if (test->type == inst->type && ir_is_const(yes, 1) && ir_is_const(no, 0))
        return test;
    if (test->type == inst->type && ir_is_const(yes, 0) && ir_is_const(no, 1))
        return negation(r, test);
    if (test->op == IR_FCMP)
        return select_by_float_order(r, inst, test);
    return test->op == IR_ICMP ? select_by_order(r, inst, test) : NULL;
}

/* p + 0, and (p + c1) + c2. */
static IrValue *address(IrRewriter *r, IrValue *inst) {
    IrValue *base = inst->args[0], *index = inst->args[1];
    if (index->op != IR_CONST)
        return NULL;

    uint64_t bytes = index->bits * inst->element->size;
    if (!bytes)
        return base;
    if (base->op != IR_GEP || base->args[1]->op != IR_CONST)
        return NULL;

    inst->args[0] = base->args[0];
    inst->args[1] =
        ir_const(r->module, index->type, bytes + base->args[1]->bits * base->element->size);
    inst->element = ir_int_type(r->module, 8);
    inst->flags &= base->flags & FLAG_INBOUNDS;
    return ir_revisit(r, inst);
}

/* A lane that was put in as a scalar, or is constant. */
static IrValue *extract(IrRewriter *r, IrValue *inst) {
    IrValue *source = inst->args[0];
    uint64_t index = 0;
    if (!ir_match_const(inst->args[1], &index) || index >= source->type->lanes)
        return NULL;

    uint32_t lane = (uint32_t)index;
    for (uint32_t step = 0; step < MAX_STEPS_BACK && source && ir_trace_lane(&source, &lane);)
        step++;
    if (!source)
        return ir_poison(r->module, inst->type);
    if (ir_is_constant(source))
        return ir_const_element(r->module, source, lane);
    return ir_is_vector(source->type) ? NULL : source;
}

static const IrRuleRow rules[] = {
    {ON_ANY, ir_rule_fold},
    {ON(IR_SUB, IR_MUL, IR_AND, IR_OR, IR_XOR), arithmetic},
    {ON(IR_TRUNC, IR_ZEXT, IR_SEXT), ir_rule_merge_casts},
    {ON(IR_BITCAST), bitcast},
    {ON(IR_ICMP), compare},
    {ON(IR_ICMP), test_for_zero},
    {ON(IR_SELECT), choice},
    {ON(IR_SELECT), shifted_clamp},
    {ON(IR_GEP), address},
    {ON(IR_EXTRACT), extract},
    {ON(IR_EXTRACT_VALUE), ir_open_member},
    {ON(IR_LOAD, IR_STORE), ir_open_access},
    {ON(IR_POWI), ir_open_power},
    {ON_ANY, ir_rule_share},
    /* The last rows are only for vectorized code. */
    {ON_ANY, ir_hoist},
    {ON(IR_SHUFFLE), ir_merge_shuffles},
};
enum { VECTORIZED_ROWS = 2 };

IrRewriter *ir_new_simplifier(IrFunction *fn, Arena *arena, bool vectorized) {
    IrRewriter *r =
        ir_new_rewriter(fn, arena, rules, COUNT(rules) - (vectorized ? 0 : VECTORIZED_ROWS));
    r->drops_flags = true;
    table_reserve(arena, &r->values, fn->value_count / 2);
    return r;
}
