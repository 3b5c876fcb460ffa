/* Splits a wide operation whose registers deserve different code. A constant that varies over the
 * whole vector is often one number in each register: the factors of a butterfly may be 1 in the
 * first and -1 in the second, which makes an add and a subtract. */
#include "x86/legalize/legalize.h"

static bool scales_by_constant(const IrRewriter *r, const IrValue *x) {
    return x->op == IR_MUL && ir_is_constant(x->args[1]) && ir_user_count(r, x) <= 1;
}

static bool mixes_with_negation(const IrValue *x) {
    return x->op == IR_SHUFFLE && (x->args[0]->op == IR_FNEG || x->args[1]->op == IR_FNEG);
}

/* Whether a register's worth of this constant may make the operation cheaper. */
static bool is_special(IrRewriter *r, const IrValue *inst, uint64_t number) {
    const IrType *lane = inst->type->lane;
    if (ir_is_float(lane))
        return (number & ~vector_sign_bit(lane)) == ir_const_float(r->module, lane, 1)->bits;
    bool is_logic = inst->op == IR_AND || inst->op == IR_OR || inst->op == IR_XOR;
    return (!is_logic && inst->op != IR_ADD) || number <= 1 || number == low_bits(lane->bits);
}

/* Whether the operand is one special thing throughout some register, but not throughout. */
static bool varies_by_register(IrRewriter *r, const IrValue *inst, const IrValue *x) {
    bool sums = inst->op == IR_ADD || inst->op == IR_SUB;
    uint64_t *keys = vector_numbers(r, sums && scales_by_constant(r, x) ? x->args[1] : x);
    if (mixes_with_negation(x)) {
        keys = vector_new_numbers(r, x->type);
        for (uint32_t i = 0; i < x->type->lanes; i++)
            keys[i] = x->mask[i] >= (int32_t)x->args[0]->type->lanes;
    }

    bool varies = false, has_special = false;
    for (uint32_t first = 0, step = 256 / x->type->bits; keys && first < x->type->lanes;
         first += step) {
        bool is_uniform = true;
        for (uint32_t i = first; i < MIN(first + step, x->type->lanes); i++)
            is_uniform &= keys[i] == keys[first];
        varies |= !is_uniform || keys[first] != keys[0];
        has_special |= is_uniform && (x->op == IR_SHUFFLE || is_special(r, inst, keys[first]));
    }
    return varies && has_special;
}

/* Whether 64-bit factors fit 32 bits in some register but not in all, which saves a multiply. */
static bool is_narrow_in_part(IrRewriter *r, const IrValue *inst, const IrValue *x) {
    const uint64_t *factors =
        inst->op == IR_MUL && x->type->bits == 64 ? vector_numbers(r, x) : NULL;
    if (!factors || ir_fits(&r->ranges, x, 32, false) || ir_fits(&r->ranges, x, 32, true))
        return false;
    for (const uint64_t *at = factors; at + 4 <= factors + x->type->lanes; at += 4)
        if ((at[0] | at[1] | at[2] | at[3]) <= UINT32_MAX)
            return true;
    return false;
}

/* Some lanes of an operand, in a form in which the rules still recognize it. */
static IrValue *lanes_of(IrRewriter *r, IrValue *x, uint32_t first, uint32_t lanes) {
    IrBuilder *b = r->b;
    if (mixes_with_negation(x))
        return ir_shuffle(b, x->args[0], x->args[1], x->mask + first, lanes);
    if (x->op == IR_FNEG)
        return ir_unary(b, IR_FNEG, ir_slice(b, x->args[0], first, 1, lanes));
    if (!scales_by_constant(r, x))
        return ir_slice(b, x, first, 1, lanes);
    IrValue *scaled = ir_slice(b, x->args[0], first, 1, lanes);
    return ir_binary(b, IR_MUL, scaled, lanes_of(r, x->args[1], first, lanes));
}

static IrValue *part_of(IrRewriter *r, const IrValue *inst, uint32_t first, uint32_t lanes) {
    IrValue *operands[3];
    for (uint32_t i = 0; i < inst->arg_count; i++)
        operands[i] = lanes_of(r, inst->args[i], first, lanes);
    IrValue *part = ir_build(r->b, inst->op, operands[0]->type, operands, inst->arg_count);
    part->flags = inst->flags;
    return part;
}

IrValue *vector_split(IrRewriter *r, IrValue *inst) {
    if (vector_size(inst->type) <= 32 || !text_starts_with(ir_op_info[inst->op].signature, "T:TT"))
        return NULL;
    bool pays = false;
    for (uint32_t i = 0; i < inst->arg_count && !pays; i++)
        pays =
            varies_by_register(r, inst, inst->args[i]) || is_narrow_in_part(r, inst, inst->args[i]);
    if (!pays)
        return NULL;
    uint32_t lanes = inst->type->lanes, half = (uint32_t)next_power_of_two(lanes) / 2;
    IrValue *low = part_of(r, inst, 0, half);
    return ir_concat(r->b, low, part_of(r, inst, half, lanes - half));
}
