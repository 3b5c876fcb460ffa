/* Float arithmetic, on vectors and on scalars. Most of the work is in signs: a negation, of all
 * lanes or of every other one, disappears into an add or a fused multiply-add. */
#include <math.h>

#include "ir/mask.h"
#include "x86/legalize/legalize.h"

static X86Op by_width(const IrType *type, X86Op singles, X86Op doubles) {
    return type->bits == 32 ? singles : doubles;
}

static IrValue *logic(IrRewriter *r, X86Op op, IrValue *x, IrValue *y) {
    return vector_machine(r, op, x->type, x, y, NULL);
}

IrValue *vector_lower_sign(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0];
    IrValue *sign = ir_const(r->module, x->type, vector_sign_bit(x->type));
    if (inst->op == IR_FNEG)
        return logic(r, X86_VXORPS, x, sign);
    uint64_t number = 0, rest = ~vector_sign_bit(x->type);
    IrValue *magnitude = ir_match_const(x, &number)
                             ? ir_const(r->module, x->type, number & rest)
                             : logic(r, X86_VANDPS, x, ir_const(r->module, x->type, rest));
    if (inst->op == IR_FABS)
        return magnitude;
    return logic(r, X86_VORPS, logic(r, X86_VANDPS, inst->args[1], sign), magnitude);
}

/* Signs. */

typedef enum { NEGATES_NONE, NEGATES_EVEN, NEGATES_ODD, NEGATES_ALL } Negation;

static IrValue *negated_operand(const IrValue *x) {
    if (x->op == IR_FSUB && ir_is_const(x->args[0], vector_sign_bit(x->type)))
        return x->args[1];
    return x->op == IR_FNEG ? x->args[0] : NULL;
}

/* For a shuffle of a value and its negation: the value, and which source is the negation. */
static IrValue *mixes_signs(const IrValue *shuffle, uint32_t *negated_side) {
    for (*negated_side = 0; shuffle->op == IR_SHUFFLE && *negated_side < 2; ++*negated_side)
        if (negated_operand(shuffle->args[*negated_side]) == shuffle->args[!*negated_side])
            return shuffle->args[!*negated_side];
    return NULL;
}

/* The shuffle's mask, applied to `x` in place of both sources. */
static IrValue *permute_alike(IrRewriter *r, const IrValue *shuffle, IrValue *x) {
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, shuffle->type->lanes);
    for (uint32_t i = 0; i < shuffle->type->lanes; i++)
        mask[i] = shuffle->mask[i] < 0 ? MASK_UNDEF : shuffle->mask[i] % (int32_t)x->type->lanes;
    return ir_shuffle(r->b, x, NULL, mask, shuffle->type->lanes);
}

static bool reads_side(const IrValue *shuffle, uint32_t lane, uint32_t side) {
    return shuffle->mask[lane] >= 0 &&
           (uint32_t)shuffle->mask[lane] / shuffle->args[0]->type->lanes == side;
}

/* Takes a negation off `*x`, or off a factor of it. */
static bool strip_negation(IrRewriter *r, IrValue **x) {
    IrValue *value = *x;
    if (negated_operand(value))
        *x = negated_operand(value);
    if (value->op != IR_FMUL || ir_user_count(r, value) != 1 || value->block != r->b->block)
        return *x != value;

    for (int side = 0; side < 2 && *x == value; side++)
        if (value->args[side]->op == IR_FNEG)
            *x = ir_binary(r->b, IR_FMUL, value->args[!side], value->args[side]->args[0]);
    return *x != value;
}

/* Takes negations off `*x`, and says which lanes they covered. */
static Negation strip_signs(IrRewriter *r, IrValue **x, bool may_alternate) {
    Negation outer = strip_negation(r, x) ? NEGATES_ALL : NEGATES_NONE;
    uint32_t side = 0, negated = 0, kept = 0;
    IrValue *plain = mixes_signs(*x, &side);
    for (uint32_t i = 0; plain && i < (*x)->type->lanes; i++) {
        Negation parity = i % 2 ? NEGATES_ODD : NEGATES_EVEN;
        negated |= reads_side(*x, i, side) ? parity : 0;
        kept |= reads_side(*x, i, !side) ? parity : 0;
    }
    if (!plain || (negated & kept) || (!may_alternate && negated % NEGATES_ALL))
        return outer;
    *x = permute_alike(r, *x, plain);
    return outer ^ negated;
}

static IrValue *fused(IrRewriter *r, IrValue *x, IrValue *y, Negation product, IrValue *z,
                      Negation addend) {
    static const X86Op ops[2][4][2] = {{{X86_VFMADDPS, X86_VFMADDPD},
                                        {X86_VFMADDSUBPS, X86_VFMADDSUBPD},
                                        {X86_VFMSUBADDPS, X86_VFMSUBADDPD},
                                        {X86_VFMSUBPS, X86_VFMSUBPD}},
                                       {[NEGATES_NONE] = {X86_VFNMADDPS, X86_VFNMADDPD},
                                        [NEGATES_ALL] = {X86_VFNMSUBPS, X86_VFNMSUBPD}}};
    product ^= strip_signs(r, &x, false) ^ strip_signs(r, &y, false);
    addend ^= strip_signs(r, &z, !product);
    return vector_machine(r, ops[!!product][addend][x->type->bits == 64], x->type, x, y, z);
}

/* A product with 1 or -1 is exact, so a sum does as well. */
IrValue *vector_lower_fma(IrRewriter *r, IrValue *inst) {
    uint64_t one = ir_const_float(r->module, inst->type->lane, 1)->bits;
    bool adds = ir_is_const(inst->args[1], one);
    if (adds || ir_is_const(inst->args[1], one | vector_sign_bit(inst->type)))
        return ir_binary(r->b, adds ? IR_FADD : IR_FSUB, inst->args[2], inst->args[0]);
    return fused(r, inst->args[0], inst->args[1], NEGATES_NONE, inst->args[2], NEGATES_NONE);
}

static bool may_fuse(const IrRewriter *r, const IrValue *sum, const IrValue *product) {
    return product->op == IR_FMUL && (sum->flags & product->flags & FLAG_CONTRACT) &&
           ir_user_count(r, product) == 1;
}

IrValue *vector_lower_float_sum(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1];
    const IrType *type = inst->type;
    Negation own = inst->op == IR_FSUB ? NEGATES_ALL : NEGATES_NONE;
    if (negated_operand(inst))
        return ir_unary(r->b, IR_FNEG, y);
    if (may_fuse(r, inst, x))
        return fused(r, x->args[0], x->args[1], NEGATES_NONE, y, own);
    if (may_fuse(r, inst, y))
        return fused(r, y->args[0], y->args[1], own, x, NEGATES_NONE);

    static const X86Op ops[4][2] = {[NEGATES_NONE] = {X86_VADDPS, X86_VADDPD},
                                    [NEGATES_EVEN] = {X86_VADDSUBPS, X86_VADDSUBPD},
                                    [NEGATES_ALL] = {X86_VSUBPS, X86_VSUBPD}};
    for (uint32_t side = 0; side < (own ? 1 : 2); side++) {
        IrValue *plain = inst->args[!side];
        X86Op op = ops[own ^ strip_signs(r, &plain, true)][type->bits == 64];
        if (op && plain != inst->args[!side])
            return vector_machine(r, op, type, inst->args[side], plain, NULL);
    }
    return NULL;
}

/* A blend of `x + y` and `x - y` is one sum, with a blend of signs. */
static IrValue *merge_alternatives(IrRewriter *r, const IrValue *shuffle) {
    uint32_t lanes = shuffle->type->lanes, side = shuffle->args[1]->op == IR_FSUB;
    const IrValue *difference = shuffle->args[side], *sum = shuffle->args[!side];
    if (difference->op != IR_FSUB || sum->op != IR_FADD || ir_user_count(r, difference) > 1 ||
        ir_user_count(r, sum) > 1 || !ir_mask_is_select(shuffle->mask, lanes, sum->type->lanes))
        return NULL;

    IrValue *x = difference->args[0], *y = difference->args[1];
    if (!(sum->args[0] == x && sum->args[1] == y) && !(sum->args[0] == y && sum->args[1] == x))
        return NULL;

    IrValue *sides[] = {y, y};
    sides[side] = ir_unary(r->b, IR_FNEG, y);
    y = ir_shuffle(r->b, sides[0], sides[1], shuffle->mask, lanes);
    return ir_binary(r->b, IR_FADD, x, y);
}

IrValue *vector_lower_float_shuffle(IrRewriter *r, IrValue *inst) {
    uint32_t side = 0;
    IrValue *plain = mixes_signs(inst, &side);
    if (!plain || inst->args[side]->op != IR_FNEG)
        return merge_alternatives(r, inst);
    uint64_t *signs = vector_new_numbers(r, inst->type);
    for (uint32_t i = 0; i < inst->type->lanes; i++)
        signs[i] = reads_side(inst, i, side) ? vector_sign_bit(inst->type) : 0;
    IrValue *moved = vector_view(r, permute_alike(r, inst, plain), inst->type->bits);
    return vector_cast(r, ir_binary(r->b, IR_XOR, moved, ir_const_lanes(r, moved->type, signs)),
                       inst->type);
}

/* Minimum, maximum and rounding. */

static bool is_never_nan(const IrValue *x) {
    for (uint32_t i = 0; x->op == IR_ELEMENTS && i < x->arg_count; i++)
        if (!is_never_nan(x->args[i]))
            return false;
    if (x->op == IR_CONST)
        return !isnan(ir_float_value(x));
    return x->op == IR_ELEMENTS || x->op == IR_SITOFP || x->op == IR_UITOFP;
}

/* vminps and vmaxps give their second operand on a NaN or on two zeros. */
IrValue *vector_lower_float_min_max(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1];
    const IrType *type = inst->type;
    bool is_min = ir_op_is(inst->op, OP_MINIMUM);
    bool no_nans = inst->flags & FLAG_NNAN;
    X86Op op =
        is_min ? by_width(type, X86_VMINPS, X86_VMINPD) : by_width(type, X86_VMAXPS, X86_VMAXPD);
    if (is_never_nan(x))
        SWAP(x, y);
    IrValue *result = logic(r, op, x, y);

    if (inst->op == IR_MINNUM || inst->op == IR_MAXNUM) {
        if (no_nans || is_never_nan(y))
            return result;
        return ir_select(r->b, ir_compare(r->b, FCMP_UNO, y, y), x, result);
    }

    /* Both orders together: `or` prefers -0, and `and` +0. That garbles a NaN, so one is put in. */
    if (!(inst->flags & FLAG_NSZ))
        result = logic(r, is_min ? X86_VORPS : X86_VANDPS, result, logic(r, op, y, x));
    if (no_nans)
        return result;
    return ir_select(r->b, ir_compare(r->b, FCMP_UNO, x, y), ir_const_float(r->module, type, NAN),
                     result);
}

IrValue *vector_lower_round(IrRewriter *r, IrValue *inst) {
    static const uint8_t modes[IR_OP_COUNT] = {[IR_ROUNDEVEN] = 8, [IR_FLOOR] = 9,
                                               [IR_CEIL] = 10,     [IR_FTRUNC] = 11,
                                               [IR_RINT] = 4,      [IR_NEARBYINT] = 12};
    X86Op op = by_width(inst->type, X86_VROUNDPS, X86_VROUNDPD);
    return vector_machine_imm(r, op, inst->type, inst->args[0], NULL, modes[inst->op]);
}

/* A product with 1 makes a NaN quiet. As a machine instruction, no rule drops it. */
IrValue *vector_lower_canonicalize(IrRewriter *r, IrValue *inst) {
    X86Op op = by_width(inst->type, X86_VMULPS, X86_VMULPD);
    return logic(r, op, inst->args[0], ir_const_float(r->module, inst->type, 1));
}
