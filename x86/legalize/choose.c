/* Lowers `select`. A blend costs two or three micro-ops, so cheaper patterns are tried first. */
#include "x86/legalize/legalize.h"

enum { MOST_CHOICES = 24 };

/* These two see an operation before it is lowered, or after. */
static bool has_no_sign(const IrValue *x) {
    const IrValue *bound = x->op == IR_MACHINE && x->opcode == X86_VANDPS ? x->args[1] : x;
    uint64_t bits = 0;
    return x->op == IR_FABS || (ir_match_const(bound, &bits) && !(bits & vector_sign_bit(x->type)));
}

static bool is_choice(const IrValue *x) {
    if (x->op == IR_MACHINE)
        return x->opcode == X86_VMAXPS || x->opcode == X86_VMAXPD;
    return x->op == IR_PHI || x->op == IR_SELECT;
}

/* Whether it is always one of some absolute values, as a running maximum of them is. */
static bool is_absolute(IrValue *value) {
    IrValue *seen[MOST_CHOICES] = {value};
    for (uint32_t next = 0, count = 1; next < count; next++) {
        const IrValue *x = seen[next];
        if (has_no_sign(x))
            continue;
        if (!is_choice(x))
            return false;

        for (uint32_t n = x->op == IR_SELECT; n < x->arg_count; n++) {
            uint32_t at = 0;
            while (at < count && seen[at] != ir_resolve(x->args[n]))
                at++;
            if (at == MOST_CHOICES)
                return false;
            seen[at] = ir_resolve(x->args[n]);
            count += at == count;
        }
    }
    return true;
}

static bool is_nonzero_number(const IrValue *x) {
    uint64_t bits = 0;
    return ir_match_const(x, &bits) && (bits & ~vector_sign_bit(x->type));
}

/* `x < y ? x : y` and its mirrors are one instruction, which picks its second operand on a NaN or
 * two zeros, just as the select does. For integers, the clean-ups have seen to it. */
IrValue *vector_select_extreme(IrRewriter *r, IrValue *select) {
    const IrValue *compare = select->args[0];
    IrValue *yes = select->args[1], *no = select->args[2];
    if (compare->op != IR_FCMP)
        return NULL;
    IrPredicate predicate = compare->predicate;
    if (compare->args[0] == no && compare->args[1] == yes)
        predicate = ir_mirror(predicate);
    else if (compare->args[0] != yes || compare->args[1] != no)
        return NULL;
    if (ir_mirror(predicate) == predicate)
        return NULL;

    bool is_minimum = predicate & CMP_LESS;
    bool or_equal = predicate & CMP_EQUAL;
    bool no_nans = (compare->flags | select->flags) & FLAG_NNAN;
    if (no_nans ? or_equal : predicate & CMP_UNORDERED) { /* The same with the arms exchanged. */
        SWAP(yes, no);
        or_equal = !or_equal;
    }
    bool zeros_matter =
        !(select->flags & FLAG_NSZ) && !is_nonzero_number(yes) && !is_nonzero_number(no);
    if (or_equal && zeros_matter && !is_absolute(select))
        return NULL;
    static const X86Op ops[2][2] = {{X86_VMAXPS, X86_VMINPS}, {X86_VMAXPD, X86_VMINPD}};
    return vector_machine(r, ops[yes->type->bits == 64][is_minimum], select->type, yes, no, NULL);
}

/* `x` where the mask is set (with `inverted`, clear), and 0 elsewhere. */
static IrValue *keep(IrRewriter *r, IrValue *mask, bool inverted, IrValue *x) {
    static const X86Op ops[2][2] = {{X86_VPAND, X86_VPANDN}, {X86_VANDPS, X86_VANDNPS}};
    IrValue *lanes = vector_mask(r, mask, x->type->bits);
    if (ir_is_int(x->type) && !inverted && ir_is_const(x, UINT64_MAX))
        return lanes;
    if (ir_is_int(x->type) && !inverted && ir_is_const(x, 1) && x->type->bits > 8)
        return ir_binary_const(r->b, IR_LSHR, lanes, x->type->bits - 1);
    return vector_machine(r, ops[ir_is_float(x->type)][inverted], x->type, lanes, x, NULL);
}

/* `mask ? x op y : x` is `x op (y & mask)`, where 0 changes nothing. */
static IrValue *masked_operation(IrRewriter *r, IrValue *mask, bool inverted, IrValue *changed,
                                 IrValue *x) {
    IrOp op = changed->op;
    bool takes_zero = op == IR_ADD || op == IR_SUB || op == IR_OR || op == IR_XOR;
    if (!takes_zero || ir_user_count(r, changed) != 1)
        return NULL;
    bool x_first = changed->args[0] == x;
    if (!x_first && (changed->args[1] != x || op == IR_SUB))
        return NULL;
    IrValue *y = changed->args[x_first];
    if (op == IR_ADD && !inverted && ir_is_const(y, 1))
        return ir_binary(r->b, IR_SUB, x, vector_mask(r, mask, x->type->bits));
    return ir_binary(r->b, op, x, keep(r, mask, inverted, y));
}

static IrValue *by_logic(IrRewriter *r, IrValue *mask, IrValue *yes, IrValue *no) {
    if (ir_is_const(no, 0))
        return keep(r, mask, false, yes);
    if (ir_is_const(yes, 0))
        return keep(r, mask, true, no);
    if (!ir_is_int(yes->type))
        return NULL;
    if (ir_is_const(yes, UINT64_MAX))
        return ir_binary(r->b, IR_OR, vector_mask(r, mask, no->type->bits), no);

    IrValue *result = masked_operation(r, mask, false, yes, no);
    return result ? result : masked_operation(r, mask, true, no, yes);
}

IrValue *vector_lower_select(IrRewriter *r, IrValue *inst) {
    IrValue *mask = inst->args[0], *yes = inst->args[1], *no = inst->args[2];
    const IrType *type = inst->type;
    if (!ir_is_vector(type))
        return inst;
    if (!ir_is_vector(mask->type))
        mask = ir_splat(r->b, mask, type->lanes);
    const uint64_t *chosen = vector_numbers(r, mask);
    if (chosen)
        return vector_blend(r, chosen, yes, no);

    IrValue *complement = vector_complement(r, mask);
    if (complement) {
        mask = complement;
        SWAP(yes, no);
    }
    IrValue *result = by_logic(r, mask, yes, no);
    if (result)
        return result;
    static const X86Op blends[] = {X86_VPBLENDVB, X86_VPBLENDVB, X86_VBLENDVPS, X86_VBLENDVPD};
    IrValue *signs =
        type->bits == 16 ? vector_mask(r, mask, 16) : vector_mask_signs(r, mask, type->bits);
    return vector_machine(r, blends[vector_width_index(type)], type, no, yes, signs);
}
