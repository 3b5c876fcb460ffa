/* Finds the lanes of small structs that are passed and returned in registers.
 *
 * A scalar optimizer works on each field where it lies in the word. Here the result is cut into its
 * fields, and each cut is pushed back through the operations until it reaches a word that came in:
 *
 *   bits 8 to 15 of (x + (y & 0xff00)) & 0xff00      are      lane 1 of x  +  lane 1 of y
 *
 * The word is then a bitcast of a vector that is built lane by lane, which is a seed.
 *
 * A struct of three or four floats is returned in two registers. Those become the halves of one
 * such vector. */
#include "base/bits.h"
#include "ir/analysis/range.h"
#include "ir/build.h"
#include "slp/loops/step.h"
#include "slp/prepare/prepare.h"

enum { LEAST_LANES = 4, INT_BITS = 32, STEPS_PER_LANE = 64 };

typedef struct {
    IrBuilder b;
    IrRanges *ranges;
    uint32_t lane_bits;
    uint32_t steps_left; /* Which also bounds the recursion. */
} Cutter;

/* Some bits of a value. Those beyond its type are zeros. */
typedef struct {
    uint32_t offset, bits;
} Cut;

static IrValue *take(Cutter *c, IrValue *x, Cut cut);

static IrValue *take_from_both(Cutter *c, const IrValue *x, Cut left, Cut right) {
    IrValue *first = take(c, x->args[0], left), *second = take(c, x->args[1], right);
    if (ir_is_constant(first) && ir_op_is(x->op, OP_COMMUTES))
        SWAP(first, second);
    return ir_binary(&c->b, x->op, first, second);
}

static bool is_zero_below(Cutter *c, const IrValue *x, uint32_t offset) {
    return ir_low_zeros(ir_range(c->ranges, x)) >= offset;
}

/* The same bits, computed from bits of the operands; or NULL, as where a carry may reach them. */
static IrValue *take_from_operands(Cutter *c, IrValue *x, Cut cut) {
    uint32_t end = cut.offset + cut.bits;
    bool is_signed = ir_op_is(x->op, OP_SIGNED);
    bool is_inside = end <= x->type->bits;
    bool cannot_wrap = x->flags & FLAG_NUW;
    uint64_t count = 0;
    if (ir_op_is(x->op, OP_SHIFTS) &&
        !(ir_match_const(x->args[1], &count) && count < x->type->bits))
        return NULL;
    if (!is_inside && !cannot_wrap && x->op != IR_ZEXT && x->op != IR_LSHR)
        return NULL;

    Cut lowest = {0, cut.bits};
    switch (x->op) {
    case IR_AND:
    case IR_OR:
    case IR_XOR: return take_from_both(c, x, cut, cut);
    case IR_TRUNC:
    case IR_ZEXT: return take(c, x->args[0], cut);
    case IR_SEXT: return end <= x->args[0]->type->bits ? take(c, x->args[0], cut) : NULL;
    case IR_SHL:
        return count <= cut.offset ? take(c, x->args[0], (Cut){cut.offset - count, cut.bits})
                                   : NULL;
    case IR_LSHR:
    case IR_ASHR:
        if (is_signed && end + count > x->type->bits)
            return NULL;
        return take(c, x->args[0], (Cut){cut.offset + count, cut.bits});
    case IR_ADD:
    case IR_SUB:
        if (is_zero_below(c, x->args[1], cut.offset) ||
            (x->op == IR_ADD && is_zero_below(c, x->args[0], cut.offset)))
            return take_from_both(c, x, cut, cut);
        return NULL;
    case IR_MUL:
        if (is_zero_below(c, x->args[0], cut.offset))
            return take_from_both(c, x, cut, lowest);
        return is_zero_below(c, x->args[1], cut.offset) ? take_from_both(c, x, lowest, cut) : NULL;
    case IR_SMIN:
    case IR_SMAX:
    case IR_UMIN:
    case IR_UMAX:
        if (cut.offset == 0 && ir_fits(c->ranges, x->args[0], cut.bits, is_signed) &&
            ir_fits(c->ranges, x->args[1], cut.bits, is_signed))
            return take_from_both(c, x, cut, cut);
        return NULL;
    default: return NULL;
    }
}

static bool is_word(const IrValue *x) {
    return x->op == IR_PARAM && (x->type->bits == 32 || x->type->bits == 64);
}

static IrValue *take(Cutter *c, IrValue *x, Cut cut) {
    IrModule *module = c->b.fn->module;
    const IrType *type = ir_int_type(module, cut.bits);
    if (cut.offset >= x->type->bits)
        return ir_const(module, type, 0);

    if (ir_has_range(x) && c->steps_left) {
        IrRange range = ir_range(c->ranges, x);
        uint64_t unknown = ~(range.zeros | range.ones) & low_bits(x->type->bits);
        if (!(unknown >> cut.offset & low_bits(cut.bits)))
            return ir_const(module, type, range.ones >> cut.offset);

        c->steps_left--;
        bool is_lane = cut.bits == c->lane_bits;
        if (is_word(x) && is_lane && cut.offset % cut.bits == 0) {
            const IrType *vector = ir_vector_type(module, type, x->type->bits / cut.bits);
            return ir_extract(&c->b, ir_cast(&c->b, IR_BITCAST, x, vector), cut.offset / cut.bits);
        }

        /* One field, promoted to an int. */
        bool moves_bits = ir_op_is(x->op, OP_SHIFTS | OP_CAST) || x->op == IR_AND;
        for (int is_signed = 0; is_signed < 2 && !is_lane && moves_bits && !cut.offset; is_signed++)
            if (ir_fits(c->ranges, x, c->lane_bits, is_signed) &&
                (!is_signed || x->type->bits >= cut.bits))
                return ir_resize(&c->b, take(c, x, (Cut){0, c->lane_bits}), cut.bits, is_signed);

        IrValue *part = take_from_operands(c, x, cut);
        if (part)
            return part;

        /* The lane is the upper part of an int, as in a mean. */
        uint32_t start = MIN(ir_low_zeros(range), cut.offset);
        if (is_lane && x->type->bits > cut.bits && cut.offset - start + cut.bits <= INT_BITS) {
            x = take(c, x, (Cut){start, INT_BITS});
            cut.offset -= start;
        }
    }
    return ir_resize(&c->b, ir_binary_const(&c->b, IR_LSHR, x, cut.offset), cut.bits, false);
}

/* The set of lanes in which a value may have a bit. */
static uint32_t lanes_held(IrRanges *ranges, const IrValue *x, uint32_t lane_bits) {
    uint64_t bits = ~ir_range(ranges, x).zeros;
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < x->type->bits / lane_bits; i++)
        if (bits >> i * lane_bits & low_bits(lane_bits))
            lanes |= 1U << i;
    return lanes;
}

/* How many terms an `or` has, if each has a lane to itself; else 0. */
static uint32_t count_fields(IrRanges *ranges, const IrValue *x, uint32_t lane_bits) {
    if (is_power_of_two(lanes_held(ranges, x, lane_bits)))
        return 1;
    if (x->op != IR_OR)
        return 0;
    uint32_t left = lanes_held(ranges, x->args[0], lane_bits);
    uint32_t right = lanes_held(ranges, x->args[1], lane_bits);
    if (!left || !right || (left & right))
        return 0;

    left = count_fields(ranges, x->args[0], lane_bits);
    right = count_fields(ranges, x->args[1], lane_bits);
    return left && right ? left + right : 0;
}

/* The width of the fields that an instruction returns in one word, or 0. */
static uint32_t find_lane_bits(IrRanges *ranges, const IrValue *inst) {
    if ((inst->op != IR_RET && inst->op != IR_INSERT_VALUE) || !inst->arg_count)
        return 0;
    const IrValue *word = inst->args[inst->arg_count - 1];
    if (word->op != IR_OR || ir_is_vector(word->type) ||
        (word->type->bits != 32 && word->type->bits != 64))
        return 0;

    for (uint32_t bits = 8; bits * LEAST_LANES <= word->type->bits; bits *= 2)
        if (count_fields(ranges, word, bits) * bits == word->type->bits)
            return bits;
    return 0;
}

static IrValue *rebuild(Cutter *c, IrValue *word) {
    IrModule *module = c->b.fn->module;
    uint32_t count = word->type->bits / c->lane_bits;
    IrValue *vector = ir_poison(module, ir_int_vector(module, c->lane_bits, count));
    c->b.folds = true;
    c->b.span = word->span;
    for (uint32_t i = 0; i < count; i++) {
        c->steps_left = STEPS_PER_LANE;
        IrValue *lane = take(c, word, (Cut){i * c->lane_bits, c->lane_bits});
        vector = ir_insert_lane(&c->b, vector, lane, i);
    }
    return ir_cast(&c->b, IR_BITCAST, vector, word->type);
}

/* How many floats an aggregate has, if they are computed one by one and fill two registers; or 0.
 */
static uint32_t count_floats(const IrValue *inst) {
    if (inst->op != IR_INSERT_VALUE || inst->args[0]->op != IR_INSERT_VALUE)
        return 0;
    const IrValue *low = inst->args[0]->args[1], *high = inst->args[1];
    if (low->op != IR_INSERT || low->type->lanes != 2 || low->type->bits != 32)
        return 0;
    if (high->type == low->type->lane)
        return 3;
    return high->type == low->type && high->op == IR_INSERT ? 4 : 0;
}

static void join_halves(IrFunction *fn, IrValue *inst, uint32_t count) {
    IrBuilder b = ir_builder_before(fn, inst);
    IrValue *low = inst->args[0]->args[1], *high = inst->args[1];
    IrValue *lanes[4] = {ir_extract(&b, low, 0), ir_extract(&b, low, 1), high};
    for (uint32_t i = 2; count == 4 && i < count; i++)
        lanes[i] = ir_extract(&b, high, i - 2);

    IrValue *all = slp_build_vector(&b, lanes, count, ir_poison(fn->module, low->type->lane));
    IrValue *first = ir_copy_inst(fn, inst->args[0]);
    first->args[1] = ir_slice(&b, all, 0, 1, 2);
    inst->args[0] = ir_place(&b, first);
    inst->args[1] = count == 4 ? ir_slice(&b, all, 2, 1, 2) : ir_extract(&b, all, 2);
}

void slp_split_words(IrFunction *fn, SlpChanges *changes) {
    Arena arena = {0};
    IrRanges ranges = {.arena = &arena};
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            uint32_t bits = find_lane_bits(&ranges, inst), floats = count_floats(inst);
            if (floats) {
                slp_report(changes, (SlpChange){CHANGE_WORD, inst->span, .count = floats});
                join_halves(fn, inst, floats);
            }
            if (!bits)
                continue;

            IrValue **word = &inst->args[inst->arg_count - 1];
            slp_report(changes, (SlpChange){CHANGE_WORD, (*word)->span,
                                            .count = (*word)->type->bits / bits});
            *word = rebuild(&(Cutter){ir_builder_before(fn, inst), &ranges, bits, 0}, *word);
        }
    arena_free(&arena);
}
