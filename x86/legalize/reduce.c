/* Reductions. A ladder combines the upper half of a vector with the lower until one lane is left,
 * so each step runs at the narrowest width that holds its lanes. A few have shortcuts. */
#include "ir/analysis/origin.h"
#include "x86/legalize/legalize.h"

typedef struct {
    IrOp op;
    uint32_t flags;
} Rung;

static IrValue *combine(IrRewriter *r, Rung step, IrValue *x, IrValue *y) {
    return ir_flagged_binary(r->b, step.op, x, y, step.flags);
}

/* Folds the lanes from the largest power of two on into the lanes before them. */
static IrValue *halve(IrRewriter *r, Rung step, IrValue *x) {
    IrBuilder *b = r->b;
    uint32_t lanes = x->type->lanes, half = (uint32_t)next_power_of_two(lanes) / 2;
    uint32_t rest = lanes - half;
    IrValue *high = ir_slice(b, x, half, 1, rest);
    if (rest < half && rest * x->type->bits % 256 == 0) {
        IrValue *front = combine(r, step, ir_slice(b, x, 0, 1, rest), high);
        return ir_concat(b, front, ir_slice(b, x, rest, 1, half - rest));
    }

    if (rest < half) {
        /* minnum and maxnum have no identity, but do not mind seeing a lane twice. */
        IrValue *identity = ir_identity(r->module, step.op, x->type);
        high = ir_concat(b, high, ir_slice(b, identity ? identity : x, rest, 1, half - rest));
    }
    return combine(r, step, ir_slice(b, x, 0, 1, half), high);
}

static IrValue *shrink(IrRewriter *r, Rung step, IrValue *x, uint32_t size) {
    while (vector_size(x->type) > size)
        x = halve(r, step, x);
    return x;
}

static IrValue *ladder(IrRewriter *r, Rung step, IrValue *x) {
    return ir_extract(r->b, shrink(r, step, x, x->type->bits / 8), 0);
}

static IrValue *in_sequence(IrRewriter *r, Rung step, IrValue *total, IrValue *x) {
    for (uint32_t i = 0; i < x->type->lanes; i++) {
        IrValue *lane = ir_extract(r->b, x, i);
        total = total ? combine(r, step, total, lane) : lane;
    }
    return total;
}

static IrValue *reduce_mask(IrRewriter *r, IrOp op, IrValue *mask) {
    if (op == IR_ADD || op == IR_XOR) {
        IrValue *word =
            ir_resize(r->b, ir_as_integer(r->b, mask), MAX(mask->type->lanes, 32), false);
        return ir_resize(r->b, ir_unary(r->b, IR_CTPOP, word), 1, false);
    }
    return vector_test_mask(r, mask, op != IR_OR && op != IR_UMAX && op != IR_SMIN);
}

/* vpsadbw sums eight bytes at once. Other sums of narrow lanes are the work of slp/idioms/. */
static IrValue *byte_sum(IrRewriter *r, Rung step, IrValue *x) {
    uint32_t bits = x->type->bits;
    x = bits > 8 ? x->args[0] : shrink(r, step, x, 8);
    uint32_t lanes = (uint32_t)round_up(x->type->lanes, 8);
    IrValue *zeros = ir_const(r->module, ir_int_vector(r->module, 8, lanes), 0);
    x = ir_slice(r->b, ir_concat(r->b, x, zeros), 0, 1, lanes);
    return ir_resize(r->b, ladder(r, step, ir_dot(r->b, IR_SUM_DIFFS, x, zeros)), bits, false);
}

/* Flipping bits turns one order into another: any into the unsigned minimum that vphminposuw finds,
 * and for 64 bits an unsigned one into the signed one that vpcmpgtq knows. */
static IrValue *extreme(IrRewriter *r, Rung step, IrValue *x) {
    uint32_t bits = x->type->bits;
    bool is_signed = ir_op_is(step.op, OP_SIGNED);
    bool is_max = ir_op_is(step.op, OP_MAXIMUM);
    uint64_t flip = vector_sign_bit(x->type);
    IrValue *found = NULL;
    if (bits == 64 && !is_signed && x->type->lanes > 2) {
        x = ir_binary_const(r->b, IR_XOR, x, flip);
        found = ir_reduce(r->b, is_max ? IR_SMAX : IR_SMIN, x);
    } else if (bits <= 16 && vector_size(x->type) >= 16) {
        flip = (is_signed ? flip : 0) ^ (is_max ? UINT64_MAX : 0);
        x = shrink(r, step, x, 16);
        x = ir_binary_const(r->b, IR_XOR, x, flip);
        if (bits == 8) {
            IrValue *odd = ir_binary_const(r->b, IR_LSHR, vector_view(r, x, 16), 8);
            x = ir_binary(r->b, IR_UMIN, x, vector_view(r, odd, 8));
        }
        found = ir_extract(r->b, vector_machine(r, X86_VPHMINPOSUW, x->type, x, NULL, NULL), 0);
    }
    return found ? ir_binary_const(r->b, IR_XOR, found, flip) : found;
}

/* Whether a register of it would be put together from four loads or more. */
static bool is_of_short_rows(IrValue *x) {
    const IrValue *row = ir_lane_origin(x, 0).source;
    return row && row->op == IR_LOAD && row->type->store_size <= 8;
}

/* Short rows can be loaded only into lower halves. Joining the halves of both operands, to part
 * the result again, costs more than working on halves throughout. */
static IrValue *distances_by_halves(IrRewriter *r, Rung step, const IrValue *x) {
    IrValue *total = NULL;
    for (uint32_t first = 0; first < x->args[0]->type->lanes; first += 16) {
        IrValue *left = ir_slice(r->b, x->args[0], first, 1, 16);
        IrValue *sums = ir_dot(r->b, IR_SUM_DIFFS, left, ir_slice(r->b, x->args[1], first, 1, 16));
        total = total ? combine(r, step, total, sums) : sums;
    }
    return ladder(r, step, total);
}

static IrValue *shortcut(IrRewriter *r, Rung step, IrValue *x) {
    bool has_bytes = (x->op == IR_ZEXT ? x->args[0] : x)->type->bits == 8;
    if (step.op == IR_ADD && has_bytes && x->type->lanes >= 4)
        return byte_sum(r, step, x);
    if (x->op == IR_SUM_DIFFS && x->type->lanes % 4 == 0 && ir_user_count(r, x) == 1 &&
        is_of_short_rows(x->args[0]) && is_of_short_rows(x->args[1]))
        return distances_by_halves(r, step, x);
    if (ir_op_is(step.op, OP_MINIMUM | OP_MAXIMUM) && ir_is_int(x->type))
        return extreme(r, step, x);
    return NULL;
}

IrValue *vector_lower_reduce(IrRewriter *r, IrValue *inst) {
    Rung step = {ir_op_step(inst->op), inst->flags};
    IrValue *x = inst->args[inst->arg_count - 1];
    if (vector_is_mask(x->type))
        return reduce_mask(r, step.op, x);
    if (vector_is_odd(x->type))
        return in_sequence(r, step, NULL, x);

    if (inst->arg_count == 1) {
        IrValue *result = shortcut(r, step, x);
        return result ? result : ladder(r, step, x);
    }

    IrValue *start = inst->args[0];
    bool ignores_zero = step.op == IR_FADD && (step.flags & FLAG_NSZ) && ir_is_const(start, 0);
    if (ignores_zero || start == ir_identity(r->module, step.op, start->type))
        start = NULL;
    if (!(step.flags & FLAG_REASSOC))
        return in_sequence(r, step, start, x);
    return start ? combine(r, step, start, ladder(r, step, x)) : ladder(r, step, x);
}
