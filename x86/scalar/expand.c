/* Integer operations that x86 has no instruction for, as simpler IR of any width. */
#include "ir/idiom.h"
#include "x86/scalar/scalar.h"

static IrValue *number(IrBuilder *b, const IrValue *like, uint64_t bits) {
    return ir_const(b->fn->module, like->type, bits);
}

static IrValue *sign_of(IrBuilder *b, IrValue *x) {
    return ir_binary_const(b, IR_ASHR, x, x->type->bits - 1);
}

static IrValue *all_ones(IrBuilder *b, const IrValue *like) {
    IrModule *module = b->fn->module;
    return ir_resize(b, ir_const(module, ir_int_type(module, 1), 1), like->type->bits, true);
}

/* Returns the wrapped result and gives whether it wrapped. */
static IrValue *checked(IrBuilder *b, IrOp op, bool is_signed, IrValue *x, IrValue *y,
                        IrValue **wraps) {
    IrValue *result = ir_binary(b, op, x, y);
    uint32_t bits = x->type->bits;
    if (op == IR_MUL) {
        IrValue *wide_x = ir_resize(b, x, 2 * bits, is_signed);
        IrValue *exact = ir_binary(b, op, wide_x, ir_resize(b, y, 2 * bits, is_signed));
        *wraps = ir_compare(b, ICMP_NE, exact, ir_resize(b, result, 2 * bits, is_signed));
    } else if (is_signed) {
        IrValue *moved = ir_compare(b, op == IR_ADD ? ICMP_SLT : ICMP_SGT, result, x);
        *wraps = ir_binary(b, IR_XOR, moved, ir_compare(b, ICMP_SLT, y, number(b, y, 0)));
    } else {
        *wraps = op == IR_ADD ? ir_compare(b, ICMP_ULT, result, x) : ir_compare(b, ICMP_ULT, x, y);
    }
    return result;
}

static IrValue *saturate(IrBuilder *b, IrOp op, IrValue *x, IrValue *y) {
    bool is_signed = op == IR_SADD_SAT || op == IR_SSUB_SAT;
    IrOp step = op == IR_SADD_SAT || op == IR_UADD_SAT ? IR_ADD : IR_SUB;
    uint32_t bits = x->type->bits;
    if (is_signed && bits < 32) {
        IrValue *wide_x = ir_resize(b, x, 32, true);
        IrValue *exact = ir_binary(b, step, wide_x, ir_resize(b, y, 32, true));
        exact = ir_binary_const(b, IR_SMIN, exact, low_bits(bits - 1));
        return ir_resize(b, ir_binary_const(b, IR_SMAX, exact, ~low_bits(bits - 1)), bits, true);
    }
    IrValue *wraps, *result = checked(b, step, is_signed, x, y, &wraps);
    IrValue *limit = op == IR_USUB_SAT ? number(b, x, 0) : all_ones(b, x);
    if (is_signed) {
        IrValue *largest = ir_binary_const(b, IR_LSHR, limit, 1);
        limit = ir_binary(b, IR_XOR, largest, sign_of(b, x));
    }
    return ir_select(b, wraps, limit, result);
}

/* `x` modulo its own width. No division is wide, so a wide one goes by digits of 32 bits. */
static IrValue *modulo_width(IrBuilder *b, IrValue *x) {
    uint32_t bits = x->type->bits;
    if (is_power_of_two(bits))
        return ir_binary_const(b, IR_AND, x, bits - 1);
    if (bits <= 64)
        return ir_binary_const(b, IR_UREM, x, bits);
    IrValue *rest = NULL;
    for (uint64_t digit = (bits + 31) / 32; digit--;) {
        IrValue *part = ir_resize(b, ir_binary_const(b, IR_LSHR, x, 32 * digit), 32, false);
        part = ir_resize(b, part, 64, false);
        if (rest)
            part = ir_binary(b, IR_OR, ir_binary_const(b, IR_SHL, rest, 32), part);
        rest = ir_binary_const(b, IR_UREM, part, bits);
    }
    return ir_resize(b, rest, bits, false);
}

/* The side that may move by the whole width moves in two steps. */
static IrValue *funnel(IrBuilder *b, IrOp op, IrValue *x, IrValue *y, IrValue *count) {
    uint32_t bits = x->type->bits;
    if (bits == 1)
        return op == IR_FSHL ? x : y;
    IrValue *near = modulo_width(b, count);
    IrValue *far = ir_binary(b, IR_SUB, number(b, x, bits - 1), near);
    if (op == IR_FSHL)
        y = ir_binary_const(b, IR_LSHR, y, 1);
    else
        x = ir_binary_const(b, IR_SHL, x, 1);
    IrValue *high = ir_binary(b, IR_SHL, x, op == IR_FSHL ? near : far);
    return ir_binary(b, IR_OR, high, ir_binary(b, IR_LSHR, y, op == IR_FSHL ? far : near));
}

static IrValue *reverse_bits(IrBuilder *b, IrValue *x) {
    uint32_t bits = x->type->bits, width = bits <= 32 ? 32 : 64;
    x = ir_unary(b, IR_BSWAP, ir_resize(b, x, width, false));
    for (uint32_t distance = 4; distance; distance /= 2) {
        uint64_t lower = UINT64_MAX / ((1U << distance) + 1);
        IrValue *up = ir_binary_const(b, IR_SHL, ir_binary_const(b, IR_AND, x, lower), distance);
        IrValue *down = ir_binary_const(b, IR_AND, ir_binary_const(b, IR_LSHR, x, distance), lower);
        x = ir_binary(b, IR_OR, up, down);
    }
    return ir_resize(b, ir_binary_const(b, IR_LSHR, x, width - bits), bits, false);
}

static void expand_overflow(X86Selector *s, const IrValue *inst) {
    static const IrOp steps[] = {IR_ADD, IR_SUB, IR_MUL};
    uint32_t row = inst->op - IR_SADD_OVERFLOW;
    IrValue *wraps;
    IrValue *result =
        checked(s->builder, steps[row / 2], row % 2 == 0, inst->args[0], inst->args[1], &wraps);
    uint32_t count = x86_part_count(result->type);
    X86Reg *parts = x86_new_parts(s, inst);
    memcpy(parts, x86_parts(s, result), count * sizeof *parts);
    parts[count] = x86_reg(s, wraps);
}

static IrValue *expansion(IrBuilder *b, const IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[inst->arg_count > 1];
    switch (inst->op) {
    case IR_SADD_SAT:
    case IR_UADD_SAT:
    case IR_SSUB_SAT:
    case IR_USUB_SAT: return saturate(b, inst->op, x, y);
    case IR_FSHL:
    case IR_FSHR: return funnel(b, inst->op, x, y, inst->args[2]);
    case IR_BITREVERSE: return reverse_bits(b, x);
    case IR_SMIN: return ir_select(b, ir_compare(b, ICMP_SLT, x, y), x, y);
    case IR_SMAX: return ir_select(b, ir_compare(b, ICMP_SGT, x, y), x, y);
    case IR_UMIN: return ir_select(b, ir_compare(b, ICMP_ULT, x, y), x, y);
    case IR_UMAX: return ir_select(b, ir_compare(b, ICMP_UGT, x, y), x, y);
    case IR_ABS: y = sign_of(b, x); return ir_binary(b, IR_SUB, ir_binary(b, IR_XOR, x, y), y);
    default: assert(ir_op_is(inst->op, OP_IDIOM)); return ir_expand_idiom(b, inst);
    }
}

void x86_expand(X86Selector *s, IrValue *inst) {
    if (ir_is_aggregate(inst->type))
        expand_overflow(s, inst);
    else
        x86_set_same(s, inst, expansion(s->builder, inst));
}
