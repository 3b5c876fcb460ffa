/* Lowers `select`. A blend costs two or three micro-ops, so cheaper patterns are tried first. */
#include "x86/vector/legalize.h"

/* `x < y ? x : y` and its mirrors are one instruction. For floats, the one that picks its second
 * operand on a NaN or two zeros, just as the select does. */
static IrValue *min_or_max(Legalizer *l, const IrValue *select) {
    const IrValue *compare = select->args[0];
    IrValue *yes = select->args[1], *no = select->args[2];
    if (compare->op != IR_ICMP && compare->op != IR_FCMP)
        return NULL;
    IrPredicate predicate = compare->predicate;
    if (compare->args[0] == no && compare->args[1] == yes)
        predicate = ir_mirror(predicate);
    else if (compare->args[0] != yes || compare->args[1] != no)
        return NULL;
    if (!(predicate & CMP_LESS) == !(predicate & CMP_GREATER))
        return NULL;
    if (compare->op == IR_ICMP) {
        static const IrOp ops[2][2] = {{IR_UMAX, IR_UMIN}, {IR_SMAX, IR_SMIN}};
        IrOp op = ops[!!(predicate & CMP_SIGNED)][!!(predicate & CMP_LESS)];
        return yes->type->bits < 64 ? vector_op(l, op, yes, no) : NULL;
    }
    bool or_equal = predicate & CMP_EQUAL;
    bool no_nans = (compare->flags | select->flags) & FLAG_NNAN;
    if (no_nans ? or_equal : predicate & CMP_UNORDERED) { /* The same with the arms exchanged. */
        SWAP(yes, no);
        or_equal = !or_equal;
    }
    if (or_equal && !(select->flags & FLAG_NSZ))
        return NULL;
    static const X86Op ops[2][2] = {{X86_VMAXPS, X86_VMINPS}, {X86_VMAXPD, X86_VMINPD}};
    X86Op op = ops[yes->type->bits == 64][!!(predicate & CMP_LESS)];
    return vector_machine(l, op, select->type, yes, no, NULL);
}

/* `x` where the mask is set (with `inverted`, clear), and 0 elsewhere. */
static IrValue *keep(Legalizer *l, IrValue *mask, bool inverted, IrValue *x) {
    static const X86Op ops[2][2] = {{X86_VPAND, X86_VPANDN}, {X86_VANDPS, X86_VANDNPS}};
    IrValue *lanes = vector_mask(l, mask, x->type->bits);
    if (ir_is_int(x->type) && !inverted && ir_is_const(x, UINT64_MAX))
        return lanes;
    if (ir_is_int(x->type) && !inverted && ir_is_const(x, 1) && x->type->bits > 8)
        return vector_op_const(l, IR_LSHR, lanes, x->type->bits - 1);
    return vector_machine(l, ops[ir_is_float(x->type)][inverted], x->type, lanes, x, NULL);
}

/* `mask ? x op y : x` is `x op (y & mask)`, where 0 changes nothing. */
static IrValue *masked_operation(Legalizer *l, IrValue *mask, bool inverted, IrValue *changed,
                                 IrValue *x) {
    IrOp op = changed->op;
    bool takes_zero = op == IR_ADD || op == IR_SUB || op == IR_OR || op == IR_XOR;
    if (!takes_zero || ir_use_count(&l->uses, changed) != 1)
        return NULL;
    bool x_first = changed->args[0] == x;
    if (!x_first && (changed->args[1] != x || op == IR_SUB))
        return NULL;
    IrValue *y = changed->args[x_first];
    if (op == IR_ADD && !inverted && ir_is_const(y, 1))
        return vector_op(l, IR_SUB, x, vector_mask(l, mask, x->type->bits));
    return vector_op(l, op, x, keep(l, mask, inverted, y));
}

static IrValue *by_logic(Legalizer *l, IrValue *mask, IrValue *yes, IrValue *no) {
    if (ir_is_const(no, 0))
        return keep(l, mask, false, yes);
    if (ir_is_const(yes, 0))
        return keep(l, mask, true, no);
    if (!ir_is_int(yes->type))
        return NULL;
    if (ir_is_const(yes, UINT64_MAX))
        return vector_op(l, IR_OR, vector_mask(l, mask, no->type->bits), no);
    const uint64_t *base = vector_numbers(l, no);
    if (base && vector_numbers(l, yes)) {
        no = vector_constant(l, no->type,
                             base); /* It counts in every lane now, so none is poison. */
        IrValue *step = vector_op(l, IR_SUB, yes, no);
        return ir_is_const(step, 1) ? vector_op(l, IR_SUB, no, vector_mask(l, mask, no->type->bits))
                                    : vector_op(l, IR_ADD, keep(l, mask, false, step), no);
    }
    IrValue *result = masked_operation(l, mask, false, yes, no);
    return result ? result : masked_operation(l, mask, true, no, yes);
}

IrValue *vector_lower_select(Legalizer *l, IrValue *inst) {
    IrValue *mask = inst->args[0], *yes = inst->args[1], *no = inst->args[2];
    const IrType *type = inst->type;
    if (!ir_is_vector(mask->type))
        mask = ir_splat(l->builder, mask, type->lanes);
    const uint64_t *chosen = vector_numbers(l, mask);
    if (chosen)
        return vector_blend(l, chosen, yes, no);
    IrValue *result = min_or_max(l, inst);
    if (result)
        return result;
    IrValue *complement = vector_complement(l, mask);
    if (complement) {
        mask = complement;
        SWAP(yes, no);
    }
    result = by_logic(l, mask, yes, no);
    if (result)
        return result;
    static const X86Op blends[] = {X86_VPBLENDVB, X86_VPBLENDVB, X86_VBLENDVPS, X86_VBLENDVPD};
    IrValue *signs =
        type->bits == 16 ? vector_mask(l, mask, 16) : vector_mask_signs(l, mask, type->bits);
    return vector_machine(l, blends[vector_width_index(type)], type, no, yes, signs);
}
