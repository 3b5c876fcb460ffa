/* Algebraic rules. None makes code slower, and none regroups what a person may have written to
 * study. A rule returns a simpler value, the instruction if it changed it in place, or NULL. */
#include "base/bits.h"
#include "ir/simplify/steps.h"

enum { MAX_STEPS_BACK = 64 }; /* Along a chain of inserts. */

typedef IrValue *Rule(IrFunction *fn, IrValue *inst);

static IrValue *become(IrValue *inst, IrOp op, IrValue *x, IrValue *y) {
    inst->op = op;
    inst->flags = 0;
    inst->arg_count = y ? 2 : 1;
    inst->args[0] = x;
    if (y)
        inst->args[1] = y;
    return inst;
}

/* How many low bits are 0, supposing that those of `phi` are. */
static uint32_t low_zeros(const IrValue *value, const IrValue *phi, uint32_t depth) {
    if (value == phi || value->op == IR_CONST)
        return value == phi ? 64 : trailing_zeros(value->bits);
    if (depth == 0 || value->arg_count - 1 > 1 || ir_is_constant(value))
        return 0;
    const IrValue *x = value->args[0], *y = value->args[value->arg_count - 1];
    switch (value->op) {
    case IR_SHL: return y->op == IR_CONST ? (uint32_t)MIN(y->bits, 64) : 0;
    case IR_MUL:
    case IR_AND: return low_zeros(y, phi, depth - 1);
    case IR_ZEXT:
    case IR_SEXT: return low_zeros(x, phi, depth - 1);
    case IR_PHI: phi = value; break;
    case IR_ADD: break;
    default: return 0;
    }
    uint32_t left = low_zeros(x, phi, depth - 1), right = left ? low_zeros(y, phi, depth - 1) : 0;
    return MIN(left, right);
}

/* x + 0, x * 1, x & 0, x | -1, x - x, x & x and the like. */
static IrValue *arithmetic(IrFunction *fn, IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1];
    IrOp op = inst->op;
    uint64_t c = 0, ones = low_bits(inst->type->bits);
    if (x == y && (op == IR_SUB || op == IR_XOR))
        return ir_const(fn->module, inst->type, 0);
    if ((op == IR_AND || op == IR_OR) &&
        (x == y || (x->op == op && (x->args[0] == y || x->args[1] == y))))
        return x;
    /* Before LLVM 18, 4 * i + 1 has a plain `or`. With the flag, addresses are seen through. */
    if (op == IR_OR && y->op == IR_CONST && !y->words &&
        low_zeros(x, NULL, 4) >= bit_length(y->bits))
        inst->flags |= FLAG_DISJOINT;
    if (!ir_is_constant(y) || !ir_match_const(y, &c) ||
        (ir_is_int(inst->type) && c > 1 && c != ones))
        return NULL;
    if ((c == 0 && (op == IR_MUL || op == IR_AND)) || (c == ones && op == IR_OR))
        return y;
    /* Generated transforms multiply some lanes by 1.0. That stays, or the lanes would be unlike. */
    if (op == IR_FMUL && !ir_is_vector(inst->type))
        return NULL;
    IrValue *identity = ir_identity(fn->module, op, inst->type->lane);
    return identity && identity->bits == c ? x : NULL;
}

/* -(-x), and a freeze of a freeze. */
static IrValue *repeated(IrFunction *fn, IrValue *inst) {
    (void)fn;
    IrValue *x = inst->args[0];
    return x->op != inst->op ? NULL : inst->op == IR_FNEG ? x->args[0] : x;
}

/* A truncation or extension of an extension. */
static IrValue *resize(IrFunction *fn, IrValue *inst) {
    (void)fn;
    IrValue *x = inst->args[0];
    if ((x->op != IR_ZEXT && x->op != IR_SEXT) || (x->op == IR_SEXT && inst->op == IR_ZEXT))
        return NULL;
    IrValue *source = x->args[0];
    if (source->type == inst->type)
        return source;
    become(inst, source->type->bits < inst->type->bits ? x->op : IR_TRUNC, source, NULL);
    inst->flags = inst->op == IR_ZEXT ? x->flags : 0;
    return inst;
}

static IrValue *bitcast(IrFunction *fn, IrValue *inst) {
    (void)fn;
    IrValue *x = inst->args[0];
    if (x->type == inst->type)
        return x;
    return x->op == IR_BITCAST ? become(inst, IR_BITCAST, x->args[0], NULL) : NULL;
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

/* Whether nothing is less than `bound`, or nothing greater, as the predicate asks. */
static bool is_beyond_reach(IrPredicate strict, const IrValue *bound) {
    uint64_t ones = low_bits(bound->type->bits), least = strict & CMP_SIGNED ? ~(ones >> 1) : 0;
    return ir_mirror(strict) != strict && ir_is_const(bound, strict & CMP_LESS ? least : ~least);
}

/* x == x, x < 0 unsigned, p + 4 < p + 8, and a truth value that is extended only to be tested. */
static IrValue *compare(IrFunction *fn, IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1];
    IrValue *left = x, *right = y;
    int64_t a = 0, b = 0;
    bool ordered = strip_offset(&left, &a);
    ordered &= strip_offset(&right, &b) && !(inst->predicate & CMP_SIGNED);
    if (left == right && (a == b || ordered || ir_mirror(inst->predicate) == inst->predicate)) {
        uint32_t outcome = a == b ? CMP_EQUAL : a < b ? CMP_LESS : CMP_GREATER;
        return ir_const(fn->module, inst->type, (inst->predicate & outcome) != 0);
    }
    bool or_equal = inst->predicate & CMP_EQUAL;
    if (is_beyond_reach(or_equal ? ir_negate(inst->predicate) : inst->predicate, y))
        return ir_const(fn->module, inst->type, or_equal);
    bool extended = x->op == IR_ZEXT && x->args[0]->type == inst->type;
    return extended && inst->predicate == ICMP_NE && ir_is_const(y, 0) ? x->args[0] : NULL;
}

static bool is_negation(const IrValue *value, const IrValue *of) {
    return value->op == IR_SUB && value->args[1] == of && ir_is_const(value->args[0], 0);
}

/* x < y ? x : y is a minimum, and x < 0 ? -x : x an absolute value, however they are written. */
static IrValue *select_by_order(IrValue *inst, const IrValue *test) {
    IrValue *x = test->args[0], *y = test->args[1], *less = inst->args[1], *more = inst->args[2];
    bool is_signed = test->predicate & CMP_SIGNED, below = test->predicate & CMP_LESS;
    if (below == !!(test->predicate & CMP_GREATER) || !ir_is_int(x->type) || x->type->bits > 64)
        return NULL;
    if (!below)
        SWAP(less, more);
    if (less == x && more == y)
        return become(inst, is_signed ? IR_SMIN : IR_UMIN, x, y);
    if (less == y && more == x)
        return become(inst, is_signed ? IR_SMAX : IR_UMAX, x, y);
    bool by_sign = (is_signed && ir_is_const(y, 0)) ||
                   (test->predicate == ICMP_SGT && ir_is_const(y, UINT64_MAX));
    return by_sign && more == x && is_negation(less, x) ? become(inst, IR_ABS, x, NULL) : NULL;
}

/* The same for floats, which only holds where there is no NaN and the sign of zero is free. */
static IrValue *select_by_float_order(IrValue *inst, const IrValue *test) {
    IrValue *x = test->args[0], *y = test->args[1];
    uint32_t flags = inst->flags;
    bool straight = inst->args[1] == x && inst->args[2] == y,
         crossed = inst->args[1] == y && inst->args[2] == x;
    if (!(flags & test->flags & FLAG_NNAN) || !(flags & FLAG_NSZ) ||
        ir_mirror(test->predicate) == test->predicate || straight == crossed)
        return NULL;
    become(inst, !!(test->predicate & CMP_LESS) == straight ? IR_MINNUM : IR_MAXNUM, x, y);
    inst->flags = FLAG_NNAN | FLAG_NSZ;
    return inst;
}

static IrValue *choice(IrFunction *fn, IrValue *inst) {
    (void)fn;
    IrValue *test = inst->args[0], *yes = inst->args[1], *no = inst->args[2];
    if (yes == no || no->op == IR_POISON || ir_is_const(test, 1))
        return yes;
    if (yes->op == IR_POISON || ir_is_const(test, 0))
        return no;
    if (test->type == inst->type && ir_is_const(yes, 1) && ir_is_const(no, 0))
        return test;
    if (test->op == IR_FCMP)
        return select_by_float_order(inst, test);
    return test->op == IR_ICMP ? select_by_order(inst, test) : NULL;
}

/* p + 0, and (p + c1) + c2. */
static IrValue *address(IrFunction *fn, IrValue *inst) {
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
        ir_const(fn->module, index->type, bytes + base->args[1]->bits * base->element->size);
    inst->element = ir_int_type(fn->module, 8);
    inst->flags &= base->flags & FLAG_INBOUNDS;
    return inst;
}

static bool names_lane(const IrValue *index, const IrValue *vector) {
    return index->op == IR_CONST && !index->words && index->bits < vector->type->lanes;
}

/* Steps from a lane of a shuffle to the lane that it copies. Fails if that is undefined. */
static bool step_through(IrValue **shuffle, uint32_t *lane) {
    int32_t from = (*shuffle)->mask[*lane];
    uint32_t width = (*shuffle)->args[0]->type->lanes;
    if (from < 0)
        return false;
    *shuffle = (*shuffle)->args[(uint32_t)from / width];
    *lane = (uint32_t)from % width;
    return true;
}

/* A lane that was put in as a scalar, or is constant. */
static IrValue *extract(IrFunction *fn, IrValue *inst) {
    IrValue *vector = inst->args[0];
    if (!names_lane(inst->args[1], vector))
        return NULL;
    uint32_t lane = (uint32_t)inst->args[1]->bits;
    for (uint32_t step = 0; step < MAX_STEPS_BACK; step++) {
        if (ir_is_constant(vector))
            return ir_const_element(fn->module, vector, lane);
        if (vector->op == IR_INSERT && names_lane(vector->args[2], vector)) {
            if (vector->args[2]->bits == lane)
                return vector->args[1];
            vector = vector->args[0];
        } else if (vector->op != IR_SHUFFLE) {
            break;
        } else if (!step_through(&vector, &lane)) {
            return ir_poison(fn->module, inst->type);
        }
    }
    return NULL;
}

/* Inserting poison, or what the lane holds already. */
static IrValue *insert(IrFunction *fn, IrValue *inst) {
    (void)fn;
    IrValue *vector = inst->args[0], *x = inst->args[1];
    bool same = x->op == IR_EXTRACT && x->args[0] == vector && x->args[1] == inst->args[2];
    return same || x->op == IR_POISON ? vector : NULL;
}

/* The vector whose lanes all end where they began, after so many shuffles. */
static IrValue *unmoved_source(IrFunction *fn, IrValue *inst, uint32_t depth) {
    IrValue *source = NULL;
    for (uint32_t i = 0; i < inst->type->lanes; i++) {
        IrValue *from = inst;
        uint32_t lane = i;
        bool defined = true;
        for (uint32_t step = 0; defined && step < depth && from->op == IR_SHUFFLE; step++)
            defined = step_through(&from, &lane);
        if (!defined || from->op == IR_POISON)
            continue;
        if (lane != i || from->type != inst->type || (source && source != from))
            return NULL;
        source = from;
    }
    return source ? source : ir_poison(fn->module, inst->type);
}

/* Shuffles that cancel. Other chains are the back end's to merge, as it knows their price. */
static IrValue *shuffle(IrFunction *fn, IrValue *inst) {
    IrValue *source = NULL;
    for (uint32_t depth = 1; !source && depth <= 3; depth++)
        source = unmoved_source(fn, inst, depth);
    return source;
}

/* A member that was just put in, or one of a loaded aggregate, which is then loaded by itself. */
static IrValue *member(IrFunction *fn, IrValue *inst) {
    IrValue *whole = inst->args[0];
    for (uint32_t step = 0; step < MAX_STEPS_BACK && whole->op == IR_INSERT_VALUE; step++) {
        if (whole->index == inst->index)
            return whole->args[1];
        whole = whole->args[0];
    }
    if (ir_is_constant(whole))
        return ir_const_element(fn->module, whole, inst->index);
    if (whole->op != IR_LOAD || (whole->flags & FLAG_VOLATILE))
        return NULL;
    IrBuilder b = {.fn = fn, .block = whole->block, .before = whole, .span = inst->span};
    uint64_t offset = ir_member_offset(whole->type, inst->index);
    uint32_t align = 1U << trailing_zeros(MAX(whole->align, 1) | offset);
    IrValue *load = ir_load(&b, inst->type, ir_offset(&b, whole->args[0], (int64_t)offset), align);
    load->name = inst->name;
    return load;
}

static Rule *const rules[IR_OP_COUNT] = {
    [IR_ADD] = arithmetic,       [IR_SUB] = arithmetic,      [IR_MUL] = arithmetic,
    [IR_UDIV] = arithmetic,      [IR_SDIV] = arithmetic,     [IR_SHL] = arithmetic,
    [IR_LSHR] = arithmetic,      [IR_ASHR] = arithmetic,     [IR_AND] = arithmetic,
    [IR_OR] = arithmetic,        [IR_XOR] = arithmetic,      [IR_FADD] = arithmetic,
    [IR_FSUB] = arithmetic,      [IR_FMUL] = arithmetic,     [IR_FDIV] = arithmetic,
    [IR_FNEG] = repeated,        [IR_FREEZE] = repeated,     [IR_TRUNC] = resize,
    [IR_ZEXT] = resize,          [IR_SEXT] = resize,         [IR_BITCAST] = bitcast,
    [IR_ICMP] = compare,         [IR_SELECT] = choice,       [IR_GEP] = address,
    [IR_EXTRACT] = extract,      [IR_INSERT] = insert,       [IR_SHUFFLE] = shuffle,
    [IR_EXTRACT_VALUE] = member, [IR_STORE] = ir_open_store, [IR_POWI] = ir_open_power,
};

IrValue *ir_apply_rules(IrFunction *fn, IrValue *inst) {
    bool compares = inst->op == IR_ICMP || inst->op == IR_FCMP;
    inst->flags &= ~(uint32_t)FLAG_SAMESIGN;
    if ((compares || ir_op_is(inst->op, OP_COMMUTES)) && ir_is_constant(inst->args[0]) &&
        !ir_is_constant(inst->args[1])) {
        SWAP(inst->args[0], inst->args[1]);
        inst->predicate = ir_mirror(inst->predicate);
    }
    return rules[inst->op] ? rules[inst->op](fn, inst) : NULL;
}
