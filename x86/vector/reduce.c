/* Reductions. A ladder combines the upper half of a vector with the lower until one lane is left,
 * so each step runs at the narrowest width that holds its lanes. A few have shortcuts. */
#include "x86/vector/legalize.h"

typedef struct {
    IrOp op;
    uint32_t flags;
} Step;

static IrValue *combine(Legalizer *l, Step step, IrValue *x, IrValue *y) {
    IrValue *result = ir_binary(l->builder, step.op, x, y);
    result->flags = step.flags;
    return result;
}

/* Folds the lanes from the largest power of two on into the lanes before them. */
static IrValue *halve(Legalizer *l, Step step, IrValue *x) {
    IrBuilder *b = l->builder;
    uint32_t lanes = x->type->lanes, half = (uint32_t)next_power_of_two(lanes) / 2;
    uint32_t rest = lanes - half;
    IrValue *high = ir_slice(b, x, half, 1, rest);
    if (rest < half && rest * x->type->bits % 256 == 0) {
        IrValue *front = combine(l, step, ir_slice(b, x, 0, 1, rest), high);
        return ir_concat(b, front, ir_slice(b, x, rest, 1, half - rest));
    }
    if (rest < half) {
        /* minnum and maxnum have no identity, but do not mind seeing a lane twice. */
        IrValue *identity = ir_identity(l->module, step.op, x->type);
        high = ir_concat(b, high, ir_slice(b, identity ? identity : x, rest, 1, half - rest));
    }
    return combine(l, step, ir_slice(b, x, 0, 1, half), high);
}

static IrValue *shrink(Legalizer *l, Step step, IrValue *x, uint32_t size) {
    while (vector_size(x->type) > size)
        x = halve(l, step, x);
    return x;
}

static IrValue *ladder(Legalizer *l, Step step, IrValue *x) {
    return vector_lane(l, shrink(l, step, x, x->type->bits / 8), 0);
}

static IrValue *in_sequence(Legalizer *l, Step step, IrValue *total, IrValue *x) {
    for (uint32_t i = 0; i < x->type->lanes; i++) {
        IrValue *lane = vector_lane(l, x, i);
        total = total ? combine(l, step, total, lane) : lane;
    }
    return total;
}

/* A reduction of other lanes, resized to the type of `inst`. */
static IrValue *reduce_instead(Legalizer *l, const IrValue *inst, IrOp reduction, IrValue *x) {
    IrValue *total = ir_build(l->builder, reduction, x->type->lane, &x, 1);
    return ir_resize(l->builder, total, inst->type->bits, false);
}

static IrValue *count_lanes(Legalizer *l, IrValue *mask, uint32_t bits) {
    IrBuilder *b = l->builder;
    IrValue *word = ir_cast(b, IR_BITCAST, mask, ir_int_type(l->module, mask->type->lanes));
    word = ir_resize(b, word, MAX(mask->type->lanes, 32), false);
    return ir_resize(b, ir_unary(b, IR_CTPOP, word), bits, false);
}

static IrValue *reduce_mask(Legalizer *l, IrOp op, IrValue *mask) {
    if (op == IR_ADD || op == IR_XOR)
        return count_lanes(l, mask, 1);
    return vector_test_mask(l, mask, op != IR_OR && op != IR_UMAX && op != IR_SMIN);
}

/* vpsadbw sums eight bytes at once, and vpmaddwd extends words while it sums pairs. */
static IrValue *short_sum(Legalizer *l, const IrValue *inst, IrValue *x) {
    IrBuilder *b = l->builder;
    bool extends = x->op == IR_ZEXT || x->op == IR_SEXT;
    IrValue *source = extends ? x->args[0] : x;
    uint32_t bits = source->type->bits, lanes = x->type->lanes;
    if (bits == 1) {
        IrValue *count = count_lanes(l, source, x->type->bits);
        return x->op == IR_SEXT ? vector_const_op(l, IR_SUB, 0, count) : count;
    }
    if (bits == 8 && x->op != IR_SEXT && lanes >= 4) {
        if (!extends)
            source = shrink(l, (Step){IR_ADD, 0}, source, lanes > 8 ? 8 : lanes);
        uint32_t missing = -source->type->lanes % 8;
        if (missing)
            source = ir_concat(b, source, ir_const(l->module, vector_int_type(l, 8, missing), 0));
        IrValue *operands[] = {source, ir_const(l->module, source->type, 0)};
        const IrType *type = vector_int_type(l, 64, source->type->lanes / 8);
        return reduce_instead(l, inst, IR_REDUCE_ADD, ir_build(b, IR_SUM_DIFFS, type, operands, 2));
    }
    if (bits == 16 && x->op == IR_SEXT && x->type->bits == 32 && lanes % 2 == 0) {
        IrValue *operands[] = {source, ir_const(l->module, source->type, 1)};
        const IrType *type = vector_int_type(l, 32, lanes / 2);
        return reduce_instead(l, inst, IR_REDUCE_ADD, ir_build(b, IR_DOT_WORDS, type, operands, 2));
    }
    return NULL;
}

/* The low byte of a product of words is the product of their low bytes. */
static IrValue *byte_product(Legalizer *l, const IrValue *inst, IrValue *x) {
    IrValue *words = vector_view(l, x, 16);
    IrValue *pairs = vector_op(l, IR_MUL, words, vector_op_const(l, IR_LSHR, words, 8));
    return reduce_instead(l, inst, IR_REDUCE_MUL, pairs);
}

/* Flipping bits turns one order into another: any into the unsigned minimum that vphminposuw finds,
 * and for 64 bits an unsigned one into the signed one that vpcmpgtq knows. */
static IrValue *extreme(Legalizer *l, const IrValue *inst, Step step, IrValue *x) {
    uint32_t bits = x->type->bits;
    bool is_signed = step.op == IR_SMIN || step.op == IR_SMAX;
    bool is_max = step.op == IR_SMAX || step.op == IR_UMAX;
    uint64_t flip = vector_sign_bit(x->type);
    IrValue *found = NULL;
    if (bits == 64 && !is_signed && x->type->lanes > 2) {
        x = vector_op_const(l, IR_XOR, x, flip);
        found = reduce_instead(l, inst, is_max ? IR_REDUCE_SMAX : IR_REDUCE_SMIN, x);
    } else if (bits <= 16 && vector_size(x->type) >= 16) {
        flip = (is_signed ? flip : 0) ^ (is_max ? UINT64_MAX : 0);
        x = shrink(l, step, x, 16);
        x = flip ? vector_op_const(l, IR_XOR, x, flip) : x;
        if (bits == 8) {
            IrValue *odd = vector_op_const(l, IR_LSHR, vector_view(l, x, 16), 8);
            x = vector_op(l, IR_UMIN, x, vector_view(l, odd, 8));
        }
        found = vector_lane(l, vector_machine(l, X86_VPHMINPOSUW, x->type, x, NULL, NULL), 0);
    }
    return found && flip ? vector_op_const(l, IR_XOR, found, flip) : found;
}

static IrValue *shortcut(Legalizer *l, const IrValue *inst, Step step, IrValue *x) {
    uint32_t bits = x->type->bits;
    IrValue *result = NULL;
    if (step.op == IR_ADD)
        result = short_sum(l, inst, x);
    else if (step.op == IR_MUL && bits == 8 && x->type->lanes % 2 == 0)
        result = byte_product(l, inst, x);
    else if (step.op == IR_SMIN || step.op == IR_SMAX || step.op == IR_UMIN || step.op == IR_UMAX)
        result = extreme(l, inst, step, x);
    bool is_costly = step.op == IR_MUL || step.op == IR_UMIN || step.op == IR_UMAX;
    if (!result && bits == 64 && is_costly) /* The last step is one scalar instruction. */
        result = in_sequence(l, step, NULL, shrink(l, step, x, 16));
    return result;
}

IrValue *vector_lower_reduce(Legalizer *l, IrValue *inst) {
    Step step = {ir_reduction_step(inst->op), inst->flags};
    IrValue *x = inst->args[inst->arg_count - 1];
    if (vector_is_mask(x->type))
        return reduce_mask(l, step.op, x);
    if (inst->arg_count == 1) {
        IrValue *result = shortcut(l, inst, step, x);
        return result ? result : ladder(l, step, x);
    }
    IrValue *start = inst->args[0];
    bool ignores_zero = step.op == IR_FADD && (step.flags & FLAG_NSZ) && ir_is_const(start, 0);
    if (ignores_zero || start == ir_identity(l->module, step.op, start->type))
        start = NULL;
    if (!(step.flags & FLAG_REASSOC))
        return in_sequence(l, step, start, x);
    return start ? combine(l, step, start, ladder(l, step, x)) : ladder(l, step, x);
}

/* A sum or difference of adjacent lanes of two vectors is one horizontal instruction. Its order of
 * lanes is then put right once, where the two shuffles of the operands each had to. */
IrValue *vector_combine_pairs(Legalizer *l, IrValue *inst) {
    static const X86Op ops[IR_OP_COUNT][4] = {[IR_ADD] = {0, X86_VPHADDW, X86_VPHADDD},
                                              [IR_SUB] = {0, X86_VPHSUBW, X86_VPHSUBD},
                                              [IR_FADD] = {0, 0, X86_VHADDPS, X86_VHADDPD},
                                              [IR_FSUB] = {0, 0, X86_VHSUBPS, X86_VHSUBPD}};
    const IrValue *x = inst->args[0], *y = inst->args[1];
    const IrType *type = inst->type;
    X86Op op = ops[inst->op][vector_width_index(type)];
    if (!op || x->op != IR_SHUFFLE || y->op != IR_SHUFFLE || x->args[0] != y->args[0] ||
        x->args[1] != y->args[1] || x->args[0]->type != type || vector_size(type) % 16 ||
        ir_is_constant(x->args[1]) || ir_use_count(&l->uses, x) > 1 ||
        ir_use_count(&l->uses, y) > 1)
        return NULL;
    int32_t lanes = (int32_t)type->lanes, half = (int32_t)(128 / type->bits);
    int32_t *mask = NEW_ARRAY(l->arena, int32_t, lanes);
    for (int32_t i = 0; i < lanes; i++) {
        int32_t from = x->mask[i], lane = from % lanes;
        if (from < 0 || y->mask[i] != (from ^ 1) || (from % 2 && !ir_op_is(inst->op, OP_COMMUTES)))
            return NULL;
        mask[i] = lane / half * half + (from / lanes * half + lane % half) / 2;
    }
    IrValue *pairs = vector_machine(l, op, type, x->args[0], x->args[1], NULL);
    return ir_shuffle(l->builder, pairs, NULL, mask, type->lanes);
}
