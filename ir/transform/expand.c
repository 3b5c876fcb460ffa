/* One expansion for each opcode that has any. The printer, the interpreter and the prover see an
 * idiom through it, and so does the back end at the widths that have no instruction. */
#include "ir/transform/expand.h"

#include "base/bits.h"

/* Idioms. */

static IrValue *doubled(IrBuilder *b, IrValue *x, bool is_signed) {
    return ir_resize(b, x, 2 * x->type->bits, is_signed);
}

static IrValue *full_product(IrBuilder *b, const IrValue *idiom, bool left_signed,
                             bool right_signed) {
    IrValue *left = doubled(b, idiom->args[0], left_signed);
    return ir_binary(b, IR_MUL, left, doubled(b, idiom->args[1], right_signed));
}

static IrValue *shifted_down(IrBuilder *b, IrValue *wide, uint32_t shift, bool rounds) {
    if (rounds)
        wide = ir_binary_const(b, IR_ADD, wide, (uint64_t)1 << (shift - 1));
    return ir_resize(b, ir_binary_const(b, IR_LSHR, wide, shift), wide->type->bits / 2, false);
}

static IrValue *combine_pairs(IrBuilder *b, IrOp op, IrValue *x) {
    uint32_t pairs = x->type->lanes / 2;
    IrValue *even = ir_slice(b, x, 0, 2, pairs);
    return ir_binary(b, op, even, ir_slice(b, x, 1, 2, pairs));
}

static IrValue *average(IrBuilder *b, IrValue *x, IrValue *y) {
    x = doubled(b, x, false);
    return shifted_down(b, ir_binary(b, IR_ADD, x, doubled(b, y, false)), 1, true);
}

static IrValue *apply_sign(IrBuilder *b, IrValue *x, IrValue *sign) {
    IrValue *unit = ir_binary_const(b, IR_SMAX, ir_binary_const(b, IR_SMIN, sign, 1), UINT64_MAX);
    return ir_binary(b, IR_MUL, x, unit);
}

static IrValue *narrow(IrBuilder *b, IrValue *x, bool to_signed) {
    uint32_t bits = x->type->bits / 2;
    uint64_t most = low_bits(bits - to_signed);
    x = ir_binary_const(b, IR_SMAX, x, to_signed ? ~most : 0);
    return ir_resize(b, ir_binary_const(b, IR_SMIN, x, most), bits, false);
}

static IrValue *sum_diffs(IrBuilder *b, IrValue *x, IrValue *y) {
    IrValue *larger = ir_binary(b, IR_UMAX, x, y);
    IrValue *sums = doubled(b, ir_binary(b, IR_SUB, larger, ir_binary(b, IR_UMIN, x, y)), false);
    for (uint32_t terms = 1; terms < 8; terms *= 2)
        sums = combine_pairs(b, IR_ADD, sums);
    return ir_resize(b, sums, 64, false);
}

static IrValue *lookup(IrBuilder *b, IrValue *table, IrValue *index) {
    IrModule *module = b->fn->module;
    IrValue *result = ir_poison(module, index->type);
    for (uint32_t i = 0; i < table->type->lanes; i++) {
        IrValue *hit = ir_compare_const(b, ICMP_EQ, index, i);
        result = ir_select(b, hit, ir_slice(b, table, i, 0, index->type->lanes), result);
    }
    return result;
}

/* Moves the bits of `x` that `chosen` has, by so many places down. */
static IrValue *move_down(IrBuilder *b, IrValue *x, IrValue *chosen, uint32_t distance) {
    IrValue *moving = ir_binary(b, IR_AND, x, chosen);
    IrValue *staying = ir_binary(b, IR_XOR, x, moving);
    return ir_binary(b, IR_OR, staying, ir_binary_const(b, IR_LSHR, moving, distance));
}

/* Gathering moves each bit of the mask down by the count of zeros below it, and step i does so for
 * the bits where that count has 2^i in it. Scattering takes the same steps backwards. Warren,
 * "Hacker's Delight", chapter 7. */
static IrValue *move_bits(IrBuilder *b, const IrValue *inst) {
    IrValue *x = inst->args[0], *mask = inst->args[1], *movers[6];
    IrValue *zeros = ir_binary_const(b, IR_XOR, mask, UINT64_MAX);
    uint32_t steps = trailing_zeros(x->type->bits);
    for (uint32_t i = 0; i < steps; i++) {
        IrValue *odd = zeros; /* Where the count of them so far is odd. */
        for (uint32_t j = 0; j < steps; j++)
            odd = ir_binary(b, IR_XOR, odd, ir_binary_const(b, IR_SHL, odd, 1U << j));
        movers[i] = ir_binary(b, IR_AND, odd, mask);
        mask = move_down(b, mask, movers[i], 1U << i);
        zeros = ir_binary(b, IR_AND, zeros, ir_binary_const(b, IR_XOR, odd, UINT64_MAX));
    }

    if (inst->op == IR_GATHER_BITS) {
        x = ir_binary(b, IR_AND, x, inst->args[1]);
        for (uint32_t i = 0; i < steps; i++)
            x = move_down(b, x, movers[i], 1U << i);
        return x;
    }
    for (uint32_t i = steps; i--;) {
        IrValue *change = ir_binary(b, IR_XOR, x, ir_binary_const(b, IR_SHL, x, 1U << i));
        x = ir_binary(b, IR_XOR, x, ir_binary(b, IR_AND, change, movers[i]));
    }
    return ir_binary(b, IR_AND, x, inst->args[1]);
}

/* Integers. */

static IrValue *all_ones(IrBuilder *b, const IrType *type) {
    IrModule *module = b->fn->module;
    if (type->bits <= 64)
        return ir_const(module, type, UINT64_MAX);
    return ir_resize(b, ir_const(module, ir_with_int_bits(module, type, 1), 1), type->bits, true);
}

static IrValue *extreme(IrBuilder *b, IrPredicate keeps_first, IrValue *x, IrValue *y) {
    return ir_select(b, ir_compare(b, keeps_first, x, y), x, y);
}

static IrValue *magnitude(IrBuilder *b, IrValue *x) {
    IrValue *negated = ir_const_binary(b, IR_SUB, 0, x);
    return ir_select(b, ir_is_negative(b, x), negated, x);
}

/* A signed sum or difference has wrapped if it moved from `x` against the sign of `y`. */
static IrValue *moved_wrongly(IrBuilder *b, IrOp op, IrValue *x, IrValue *y, IrValue *result) {
    IrValue *moved = ir_compare(b, op == IR_ADD ? ICMP_SLT : ICMP_SGT, result, x);
    return ir_is_negative(b, ir_binary(b, IR_XOR, ir_resize(b, moved, y->type->bits, true), y));
}

IrValue *ir_expand_overflow(IrBuilder *b, const IrValue *inst, IrValue **wraps) {
    IrOp op = ir_op_step(inst->op);
    bool is_signed = ir_op_is(inst->op, OP_SIGNED);
    IrValue *x = inst->args[0], *y = inst->args[1], *result = ir_binary(b, op, x, y);

    if (op == IR_MUL) {
        IrValue *exact = full_product(b, inst, is_signed, is_signed);
        *wraps = ir_compare(b, ICMP_NE, exact, doubled(b, result, is_signed));
    } else if (is_signed) {
        *wraps = moved_wrongly(b, op, x, y, result);
    } else {
        *wraps = ir_compare(b, ICMP_UGT, op == IR_ADD ? x : y, op == IR_ADD ? result : x);
    }
    return result;
}

static IrValue *saturate_signed(IrBuilder *b, IrOp op, IrValue *x, IrValue *y) {
    uint32_t bits = x->type->bits;
    if (bits < 32) {
        IrValue *wide = ir_resize(b, x, 32, true);
        wide = ir_binary(b, op, wide, ir_resize(b, y, 32, true));
        wide = ir_binary_const(b, IR_SMIN, wide, low_bits(bits - 1));
        return ir_resize(b, ir_binary_const(b, IR_SMAX, wide, ~low_bits(bits - 1)), bits, true);
    }

    IrValue *result = ir_binary(b, op, x, y), *wraps = moved_wrongly(b, op, x, y, result);
    IrValue *greatest = ir_binary_const(b, IR_LSHR, all_ones(b, x->type), 1);
    IrValue *limit = ir_binary(b, IR_XOR, ir_binary_const(b, IR_ASHR, x, bits - 1), greatest);
    return ir_select(b, wraps, limit, result);
}

/* `x` is first held to what `y` leaves room for. */
static IrValue *saturate_unsigned(IrBuilder *b, IrOp op, IrValue *x, IrValue *y) {
    if (op == IR_SUB)
        return ir_binary(b, IR_SUB, ir_binary(b, IR_UMAX, x, y), y);
    IrValue *room = ir_binary(b, IR_XOR, y, all_ones(b, y->type));
    return ir_binary(b, IR_ADD, ir_binary(b, IR_UMIN, x, room), y);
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
    IrValue *far = ir_const_binary(b, IR_SUB, bits - 1, near);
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

/* Floats. */

/* Halves go away from zero: adds the last float below 0.5, and truncates. */
static IrValue *round_half_away(IrBuilder *b, IrValue *x) {
    uint64_t half = ir_const_float(b->fn->module, x->type->lane, 0.5)->bits;
    IrValue *nudge = ir_const_binary(b, IR_COPYSIGN, half - 1, x);
    return ir_unary(b, IR_FTRUNC, ir_binary(b, IR_FADD, x, nudge));
}

/* For 64 bits. A number with its top bit set is halved first, keeping its lowest bit for the
 * rounding, and doubled after. */
static IrValue *unsigned_to_float(IrBuilder *b, IrValue *x, const IrType *type) {
    IrValue *is_large = ir_is_negative(b, x), *lowest = ir_binary_const(b, IR_AND, x, 1);
    IrValue *halved = ir_binary(b, IR_OR, ir_binary_const(b, IR_LSHR, x, 1), lowest);
    IrValue *real = ir_cast(b, IR_SITOFP, ir_select(b, is_large, halved, x), type);
    return ir_select(b, is_large, ir_binary(b, IR_FADD, real, real), real);
}

IrValue *ir_expand(IrBuilder *b, const IrValue *inst) {
    if (!inst->arg_count)
        return NULL;
    IrValue *x = inst->args[0], *y = inst->args[inst->arg_count > 1];
    uint32_t bits = x->type->bits;

    switch (inst->op) {
    case IR_AVERAGE: return average(b, x, y);
    case IR_SMUL_HIGH: return shifted_down(b, full_product(b, inst, true, true), bits, false);
    case IR_UMUL_HIGH: return shifted_down(b, full_product(b, inst, false, false), bits, false);
    case IR_MUL_ROUND: return shifted_down(b, full_product(b, inst, true, true), bits - 1, true);
    case IR_APPLY_SIGN: return apply_sign(b, x, y);
    case IR_SNARROW: return narrow(b, x, true);
    case IR_UNARROW: return narrow(b, x, false);
    case IR_DOT_WORDS: return combine_pairs(b, IR_ADD, full_product(b, inst, true, true));
    case IR_DOT_BYTES: return combine_pairs(b, IR_SADD_SAT, full_product(b, inst, false, true));
    case IR_SUM_DIFFS: return sum_diffs(b, x, y);
    case IR_SUM_GROUPS: return ir_reduce_groups(b, IR_ADD, 0, x, inst->type->lanes);
    case IR_OR_GROUPS: return ir_reduce_groups(b, IR_OR, 0, x, inst->type->lanes);
    case IR_GATHER_BITS:
    case IR_SCATTER_BITS: return move_bits(b, inst);
    case IR_LOOKUP: return lookup(b, x, y);

    case IR_SMIN: return extreme(b, ICMP_SLT, x, y);
    case IR_SMAX: return extreme(b, ICMP_SGT, x, y);
    case IR_UMIN: return extreme(b, ICMP_ULT, x, y);
    case IR_UMAX: return extreme(b, ICMP_UGT, x, y);
    case IR_ABS: return magnitude(b, x);
    case IR_SADD_SAT:
    case IR_SSUB_SAT: return saturate_signed(b, ir_op_step(inst->op), x, y);
    case IR_UADD_SAT:
    case IR_USUB_SAT: return saturate_unsigned(b, ir_op_step(inst->op), x, y);
    case IR_FSHL:
    case IR_FSHR: return funnel(b, inst->op, x, y, inst->args[2]);
    case IR_BITREVERSE: return bits <= 64 ? reverse_bits(b, x) : NULL;

    case IR_ROUND: return round_half_away(b, x);
    case IR_LROUND: return ir_cast(b, IR_FPTOSI, round_half_away(b, x), inst->type);
    case IR_UITOFP: return bits == 64 ? unsigned_to_float(b, x, inst->type) : NULL;
    default: assert(!ir_op_is(inst->op, OP_IDIOM)); return NULL;
    }
}

void ir_expand_idioms(IrFunction *fn) {
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            if (!ir_op_is(inst->op, OP_IDIOM))
                continue;
            IrBuilder b = ir_builder_before(fn, inst);
            IrValue *plain = ir_expand(&b, inst);
            plain->name = inst->name;
            ir_replace(inst, plain);
        }
    ir_apply_replacements(fn);
}
