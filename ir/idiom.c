/* Defines each idiom opcode by the plain operations that it stands for. The printer, the
 * interpreter and the prover all see an idiom through this one definition. */
#include "ir/idiom.h"

#include "base/bits.h"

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
        IrValue *hit = ir_compare(b, ICMP_EQ, index, ir_const(module, index->type, i));
        result = ir_select(b, hit, ir_slice(b, table, i, 0, index->type->lanes), result);
    }
    return result;
}

IrValue *ir_expand_idiom(IrBuilder *b, const IrValue *idiom) {
    IrValue *x = idiom->args[0], *y = idiom->args[idiom->arg_count - 1];
    uint32_t bits = x->type->bits;
    switch (idiom->op) {
    case IR_AVERAGE: return average(b, x, y);
    case IR_SMUL_HIGH: return shifted_down(b, full_product(b, idiom, true, true), bits, false);
    case IR_UMUL_HIGH: return shifted_down(b, full_product(b, idiom, false, false), bits, false);
    case IR_MUL_ROUND: return shifted_down(b, full_product(b, idiom, true, true), bits - 1, true);
    case IR_APPLY_SIGN: return apply_sign(b, x, y);
    case IR_SNARROW: return narrow(b, x, true);
    case IR_UNARROW: return narrow(b, x, false);
    case IR_DOT_WORDS: return combine_pairs(b, IR_ADD, full_product(b, idiom, true, true));
    case IR_DOT_BYTES: return combine_pairs(b, IR_SADD_SAT, full_product(b, idiom, false, true));
    case IR_SUM_DIFFS: return sum_diffs(b, x, y);
    default: assert(idiom->op == IR_LOOKUP); return lookup(b, x, y);
    }
}

void ir_expand_idioms(IrFunction *fn) {
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            if (!ir_op_is(inst->op, OP_IDIOM))
                continue;
            IrBuilder b = ir_builder_before(fn, inst);
            IrValue *plain = ir_expand_idiom(&b, inst);
            plain->name = inst->name;
            ir_replace(inst, plain);
        }
    ir_apply_replacements(fn);
}
