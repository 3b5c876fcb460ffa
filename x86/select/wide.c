/* Integers of more than 64 bits, as limbs of 64, the lowest first. The top limb may hold junk. */
#include "x86/select/scalar.h"

static bool is_zero(const X86Selector *s, X86Reg reg) {
    return !s->fn->regs.items[reg].zero_from;
}

/* The value as `count` limbs, with its sign or zeros above its bits. */
static X86Reg *extended_limbs(X86Selector *s, IrValue *value, bool is_signed, uint32_t count) {
    uint32_t own = x86_part_count(value->type);
    X86Reg *limbs = NEW_ARRAY(s->arena, X86Reg, MAX(count, own));
    memcpy(limbs, x86_parts(s, value), own * sizeof *limbs);
    X86Reg top = limbs[own - 1] =
        x86_extend_reg(s, limbs[own - 1], value->type->bits - 64 * (own - 1), is_signed, 8);
    for (uint32_t i = own; i < count; i++)
        limbs[i] = is_signed ? x86_op_imm(s, X86_SAR_I, 8, top, 0, 63) : x86_int_constant(s, 0);
    return limbs;
}

static void carry_chain(X86Selector *s, bool adds, X86Reg *out, const X86Reg *a, const X86Reg *b,
                        uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        out[i] = x86_op(s, adds ? (i ? X86_ADC : X86_ADD) : (i ? X86_SBB : X86_SUB), 8, a[i], b[i]);
}

static X86Reg combine(X86Selector *s, X86Op op, X86Reg a, X86Reg b) {
    if (is_zero(s, a) || is_zero(s, b))
        return is_zero(s, a) == (op == X86_AND || op == X86_IMUL) ? a : b;
    return x86_op(s, op, 8, a, b);
}

static void multiply(X86Selector *s, X86Reg *out, const X86Reg *a, const X86Reg *b,
                     uint32_t count) {
    X86Reg zero = x86_int_constant(s, 0), *row = NEW_ARRAY(s->arena, X86Reg, count + 1);
    for (uint32_t k = 0; k < count; k++)
        out[k] = zero;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t high = 0; high < 2 && i + high < count && !is_zero(s, a[i]); high++) {
            uint32_t first = i + high, length = count - first;
            for (uint32_t j = 0; j < length; j++)
                row[j] = !high              ? combine(s, X86_IMUL, a[i], b[j])
                         : is_zero(s, b[j]) ? zero
                                            : x86_op(s, X86_UMUL_HIGH, 8, a[i], b[j]);
            if (!first)
                memcpy(out, row, length * sizeof *out);
            else if (length == 1)
                out[first] = combine(s, X86_ADD, out[first], row[0]);
            else
                carry_chain(s, true, out + first, out + first, row, length);
        }
    }
}

/* The 64 bits of `limbs` from bit `first` on; `fill` lies above them and zeros below. */
static X86Reg window(X86Selector *s, const X86Reg *limbs, uint32_t count, X86Reg fill,
                     int64_t first) {
    int64_t index = first >> 6, shift = first & 63;
    X86Reg pair[2];
    for (int64_t i = index; i < index + 2; i++)
        pair[i - index] = i < 0 ? x86_int_constant(s, 0) : i < count ? limbs[i] : fill;
    if (!shift)
        return pair[0];
    if (is_zero(s, pair[1]))
        return is_zero(s, pair[0]) ? pair[0] : x86_op_imm(s, X86_SHR_I, 8, pair[0], 0, shift);
    if (is_zero(s, pair[0]))
        return x86_op_imm(s, X86_SHL_I, 8, pair[1], 0, 64 - shift);
    return x86_op_imm(s, X86_SHLD_I, 8, pair[1], pair[0], 64 - shift);
}

/* Moves whole limbs by each bit of the amount in turn, then bits within them. */
static void shift_variable(X86Selector *s, X86Reg *out, X86Reg *limbs, uint32_t count, bool left,
                           X86Reg amount) {
    X86Reg fill = left ? x86_int_constant(s, 0) : limbs[count];
    for (uint32_t step = 1; step < count; step *= 2) {
        x86_op_imm(s, X86_TEST_I, 4, amount, 0, 64L * step);
        for (uint32_t n = 0; n < count; n++) {
            uint32_t i = left ? count - 1 - n : n, from = left ? i - step : i + step;
            limbs[i] = x86_move_if(s, CC_NE, 8, from < count ? limbs[from] : fill, limbs[i]);
        }
    }
    X86Reg rest = x86_op(s, X86_NOT, 4, amount, 0);
    for (uint32_t i = 0; i < count; i++) {
        X86Reg neighbour = !left ? limbs[i + 1] : i ? limbs[i - 1] : fill;
        if (!is_zero(s, neighbour)) {
            neighbour = x86_op_imm(s, left ? X86_SHR_I : X86_SHL_I, 8, neighbour, 0, 1);
            neighbour = x86_op(s, left ? X86_SHRX : X86_SHLX, 8, neighbour, rest);
        }
        out[i] = combine(s, X86_OR, x86_op(s, left ? X86_SHLX : X86_SHRX, 8, limbs[i], amount),
                         neighbour);
    }
}

static void shift(X86Selector *s, X86Reg *out, const IrValue *inst, uint32_t count) {
    X86Reg *limbs = extended_limbs(s, inst->args[0], inst->op == IR_ASHR, count + 1);
    IrValue *amount = inst->args[1];
    if (amount->op != IR_CONST) {
        shift_variable(s, out, limbs, count, inst->op == IR_SHL, x86_reg(s, amount));
        return;
    }
    int64_t distance = (int64_t)(amount->words[0] % inst->type->bits);
    for (uint32_t i = 0; i < count; i++)
        out[i] = window(s, limbs, count, limbs[count],
                        64L * i + (inst->op == IR_SHL ? -distance : distance));
}

static void reverse(X86Selector *s, X86Reg *out, const IrValue *inst, uint32_t count) {
    const X86Reg *a = x86_parts(s, inst->args[0]);
    X86Reg *limbs = NEW_ARRAY(s->arena, X86Reg, count);
    for (uint32_t i = 0; i < count; i++) {
        IrValue *limb = x86_wrap(s, ir_int_type(s->module, 64), &a[count - 1 - i]);
        limbs[i] = x86_reg(s, ir_unary(s->builder, inst->op, limb));
    }
    for (uint32_t i = 0; i < count; i++)
        out[i] =
            window(s, limbs, count, x86_int_constant(s, 0), 64L * (i + count) - inst->type->bits);
}

static X86Reg count_bits(X86Selector *s, const IrValue *inst, uint32_t count) {
    const X86Reg *limbs = extended_limbs(s, inst->args[0], false, count);
    int64_t bits = inst->type->bits;
    X86Reg total = x86_int_constant(s, inst->op == IR_CTPOP ? 0 : (uint64_t)bits);
    for (uint32_t n = 0; n < count; n++) {
        if (inst->op == IR_CTPOP) {
            total = combine(s, X86_ADD, total, x86_op(s, X86_POPCNT, 8, limbs[n], 0));
            continue;
        }
        /* The last limb met that is not zero decides. */
        bool leading = inst->op == IR_CTLZ;
        uint32_t i = leading ? n : count - 1 - n;
        X86Reg own = x86_op(s, leading ? X86_LZCNT : X86_TZCNT, 8, limbs[i], 0);
        own = x86_add_constant(s, 8, own, leading ? bits - 64L * (i + 1) : 64L * i);
        x86_op_imm(s, X86_CMP_I, 8, limbs[i], 0, 0);
        total = x86_move_if(s, CC_NE, 8, own, total);
    }
    return total;
}

static IrValue *divide(X86Selector *s, const IrValue *inst) {
    static const char *const names[] = {[IR_UDIV] = "__udivti3",
                                        [IR_SDIV] = "__divti3",
                                        [IR_UREM] = "__umodti3",
                                        [IR_SREM] = "__modti3"};
    if (inst->type->bits > 128)
        x86_refuse(s, "division of more than 128 bits is not supported");
    IrValue *args[2];
    for (uint32_t i = 0; i < COUNT(args); i++)
        args[i] = ir_resize(s->builder, inst->args[i], 128, ir_op_is(inst->op, OP_SIGNED));
    IrValue *result = x86_call_library(s, names[inst->op], args[0]->type, args, COUNT(args));
    return ir_resize(s->builder, result, inst->type->bits, false);
}

X86Condition x86_compare_wide(X86Selector *s, IrPredicate predicate, IrValue *x, IrValue *y) {
    uint32_t count = x86_part_count(x->type);
    X86Reg *a = extended_limbs(s, x, predicate & CMP_SIGNED, count);
    X86Reg *b = extended_limbs(s, y, predicate & CMP_SIGNED, count);
    if (predicate == ICMP_EQ || predicate == ICMP_NE) {
        X86Reg differences = x86_int_constant(s, 0);
        for (uint32_t i = 0; i < count; i++)
            differences = combine(s, X86_OR, differences, combine(s, X86_XOR, a[i], b[i]));
        x86_op_imm(s, X86_CMP_I, 8, differences, 0, 0);
        return x86_integer_condition(predicate);
    }
    /* A chain of borrows tells "less" from "not less", but not whether all limbs were equal. */
    if (!(predicate & CMP_GREATER) != !(predicate & CMP_EQUAL)) {
        SWAP(a, b);
        predicate = ir_mirror(predicate);
    }
    for (uint32_t i = 0; i < count; i++)
        x86_op(s, i ? X86_SBB : X86_CMP, 8, a[i], b[i]);
    return x86_integer_condition(predicate);
}

static bool select_limbs(X86Selector *s, X86Reg *out, const IrValue *inst, uint32_t count) {
    IrValue *x = inst->args[0], *y = inst->args[inst->arg_count > 1];
    const X86Reg *a = x86_parts(s, x), *b = x86_parts(s, y);
    switch (inst->op) {
    case IR_ADD:
    case IR_SUB: carry_chain(s, inst->op == IR_ADD, out, a, b, count); return true;
    case IR_MUL: multiply(s, out, a, b, count); return true;
    case IR_AND:
    case IR_OR:
    case IR_XOR:
        for (uint32_t i = 0; i < count; i++)
            out[i] = combine(s,
                             inst->op == IR_AND  ? X86_AND
                             : inst->op == IR_OR ? X86_OR
                                                 : X86_XOR,
                             a[i], b[i]);
        return true;
    case IR_SHL:
    case IR_LSHR:
    case IR_ASHR: shift(s, out, inst, count); return true;
    case IR_BSWAP:
    case IR_BITREVERSE: reverse(s, out, inst, count); return true;
    case IR_CTPOP:
    case IR_CTLZ:
    case IR_CTTZ:
        for (uint32_t i = 0; i < count; i++)
            out[i] = i ? x86_int_constant(s, 0) : count_bits(s, inst, count);
        return true;
    default:
        if (!ir_op_is(inst->op, OP_CAST))
            return false;
        memcpy(out, extended_limbs(s, x, inst->op == IR_SEXT, count), count * sizeof *out);
        return true;
    }
}

void x86_select_wide(X86Selector *s, IrValue *inst) {
    if (ir_op_is(inst->op, OP_TRAPS))
        x86_set_same(s, inst, divide(s, inst));
    else if (!select_limbs(s, x86_new_parts(s, inst), inst, x86_part_count(inst->type)))
        x86_expand(s, inst);
}
