/* Conditions: compares that set the flags, and the instructions that turn flags into values. */
#include "x86/select/scalar.h"

X86Condition x86_integer_condition(IrPredicate predicate) {
    static const X86Condition by_outcomes[2][7] = {{CC_O, CC_E, CC_A, CC_AE, CC_B, CC_BE, CC_NE},
                                                   {CC_O, CC_E, CC_G, CC_GE, CC_L, CC_LE, CC_NE}};
    return by_outcomes[!!(predicate & CMP_SIGNED)]
                      [predicate & (CMP_EQUAL | CMP_GREATER | CMP_LESS)];
}

/* Tests `x & y` against zero; x86 has forms for 8, 32 and 64 bits. */
static X86Condition test_bits(X86Selector *s, IrValue *x, IrValue *y, X86Condition condition) {
    uint32_t size = x->type->bits / 8;
    if (x->op == IR_SHL)
        SWAP(x, y);
    X86Reg a = x86_reg(s, x);
    if (y->op == IR_SHL && ir_is_const(y->args[0], 1) && size >= 4) {
        x86_op(s, X86_BT, size, a, x86_reg(s, y->args[1]));
        return condition == CC_E ? CC_AE : CC_B;
    }
    int64_t mask;
    if (x86_is_immediate(y, &mask))
        x86_op_imm(s, X86_TEST_I, mask >= 0 && mask < 128 ? 1 : size, a, 0, mask);
    else
        x86_op(s, X86_TEST, size, a, x86_reg(s, y));
    return condition;
}

X86Condition x86_compare_regs(X86Selector *s, IrPredicate predicate, uint32_t size, X86Reg a,
                              X86Reg b) {
    X86Condition condition = x86_integer_condition(predicate);
    const X86Inst *def = x86_def(s->fn, b);
    int64_t number = sign_extend((uint64_t)def->immediate, size * 8);
    if (def->op != X86_MOV_I || !x86_fits_immediate(number)) {
        /* "Above" reads two flags, which takes a second micro-op in a move or a set. */
        bool mirrors = condition == CC_A || condition == CC_BE;
        x86_op(s, X86_CMP, size, mirrors ? b : a, mirrors ? a : b);
        return mirrors ? x86_integer_condition(ir_mirror(predicate)) : condition;
    }
    if (number == -1 && condition == CC_G) {
        number = 0;
        condition = CC_NS;
    } else if (!number && condition == CC_L) {
        condition = CC_S;
    } else if (condition == CC_A && number > 0 && number < INT8_MAX) {
        number++;
        condition = CC_AE;
    }
    x86_op_imm(s, X86_CMP_I, size, a, 0, number);
    return condition;
}

static X86Condition compare_integers(X86Selector *s, IrPredicate predicate, IrValue *x,
                                     IrValue *y) {
    uint32_t bits = x->type->bits, size = bits == 8 ? 1 : x86_size_of(x->type);
    X86Condition condition = x86_integer_condition(predicate);
    if ((condition == CC_E || condition == CC_NE) && ir_is_const(y, 0) && x->op == IR_AND &&
        bits == size * 8 && x86_has_one_use(s, x))
        return test_bits(s, x->args[0], x->args[1], condition);
    bool is_signed = predicate & CMP_SIGNED;
    int64_t number = 0;
    if (bits == 16 && (!x86_is_immediate(y, &number) || number == (int8_t)number))
        size = 2; /* A 16-bit immediate would stall the decoder. */
    X86Reg a = x86_extend_reg(s, x86_reg(s, x), bits, is_signed, size);
    X86Reg b = x86_extend_reg(s, x86_reg(s, y), bits, is_signed, size);
    return x86_compare_regs(s, predicate, size, a, b);
}

static X86Condition compare_floats(X86Selector *s, IrPredicate predicate, IrValue *x, IrValue *y) {
    /* An unordered outcome sets the flags of "equal" and "below" at once. */
    static const X86Condition conditions[] = {
        [FCMP_OEQ] = CC_E_AND_NP, [FCMP_OGT] = CC_A,      [FCMP_OGE] = CC_AE, [FCMP_ONE] = CC_NE,
        [FCMP_ORD] = CC_NP,       [FCMP_UNO] = CC_P,      [FCMP_UEQ] = CC_E,  [FCMP_ULT] = CC_B,
        [FCMP_ULE] = CC_BE,       [FCMP_UNE] = CC_NE_OR_P};
    if (predicate == FCMP_FALSE || predicate == FCMP_TRUE) {
        x86_op_imm(s, X86_CMP_I, 4, x86_int_constant(s, 0), 0, 0);
        return predicate == FCMP_TRUE ? CC_E : CC_NE;
    }
    if (!conditions[predicate]) {
        SWAP(x, y);
        predicate = ir_mirror(predicate);
    }
    x86_binary(s, x->type->bits == 64 ? X86_VUCOMISD : X86_VUCOMISS, 16, x, y);
    return conditions[predicate];
}

X86Condition x86_compare(X86Selector *s, IrPredicate predicate, IrValue *x, IrValue *y) {
    if (!(predicate & CMP_INTEGER))
        return compare_floats(s, predicate, x, y);
    if (x86_is_wide(x->type))
        return x86_compare_wide(s, predicate, x, y);
    if (x->op == IR_CONST)
        return compare_integers(s, ir_mirror(predicate), y, x);
    return compare_integers(s, predicate, x, y);
}

X86Condition x86_test(X86Selector *s, IrValue *condition) {
    if (condition->op == IR_FREEZE)
        condition = condition->args[0];
    if (x86_is_compare(condition))
        return x86_compare(s, condition->predicate, condition->args[0], condition->args[1]);
    X86Reg bit = x86_reg(s, condition);
    if (s->fn->regs.items[bit].zero_from <= 1)
        x86_op_imm(s, X86_CMP_I, 1, bit, 0, 0);
    else
        x86_op_imm(s, X86_TEST_I, 1, bit, 0, 1);
    return CC_NE;
}

static X86Reg with_condition(X86Inst *inst, X86Condition condition) {
    inst->condition = condition;
    return inst->result;
}

X86Reg x86_set_if(X86Selector *s, X86Condition condition) {
    bool both = condition == CC_E_AND_NP, is_pair = condition >= CC_E_AND_NP;
    X86Reg bit = with_condition(x86_add_inst(s, X86_SETCC, 1, 0, 0, 0, 0), !is_pair ? condition
                                                                           : both   ? CC_E
                                                                                    : CC_NE);
    if (is_pair) {
        X86Reg parity =
            with_condition(x86_add_inst(s, X86_SETCC, 1, 0, 0, 0, 0), both ? CC_NP : CC_P);
        bit = x86_op(s, both ? X86_AND : X86_OR, 1, bit, parity);
    }
    return x86_zero_from(s, x86_op(s, X86_MOVZB, 4, bit, 0), 1);
}

X86Reg x86_move_if(X86Selector *s, X86Condition condition, uint32_t size, X86Reg yes, X86Reg no) {
    if (condition == CC_E_AND_NP)
        SWAP(yes, no);
    if (condition >= CC_E_AND_NP) {
        no = with_condition(x86_add_inst(s, X86_CMOV, size, no, yes, 0, 0), CC_P);
        condition = CC_NE;
    }
    X86Reg result = with_condition(x86_add_inst(s, X86_CMOV, size, no, yes, 0, 0), condition);
    const X86RegInfo *regs = s->fn->regs.items;
    return x86_zero_from(s, result, MAX(regs[yes].zero_from, regs[no].zero_from));
}

static void choose_parts(X86Selector *s, const IrValue *select) {
    const X86Reg *yes = x86_parts(s, select->args[1]), *no = x86_parts(s, select->args[2]);
    X86Reg *parts = x86_new_parts(s, select);
    for (uint32_t i = 0, count = x86_part_count(select->type); i < count; i++) {
        const X86RegInfo *regs = s->fn->regs.items;
        uint32_t size = MAX(MAX(regs[yes[i]].size, regs[no[i]].size), 16);
        if (regs[yes[i]].is_vector) {
            X86Reg mask = x86_op(s, X86_VMOVD, 4, x86_extended(s, select->args[0], true, 4), 0);
            mask = x86_op(s, X86_VPBROADCASTD, size, mask, 0);
            parts[i] = x86_add_inst(s, X86_VBLENDVPS, size, no[i], yes[i], mask, 0)->result;
        } else {
            size = ir_is_aggregate(select->type) ? 8 : x86_size_of(select->type);
            parts[i] = x86_move_if(s, x86_test(s, select->args[0]), size, yes[i], no[i]);
        }
    }
}

/* Between two constants a power of two apart, arithmetic on the condition is shorter. */
static bool choose_by_arithmetic(X86Selector *s, const IrValue *select) {
    IrValue *x = select->args[1], *y = select->args[2];
    int64_t offset;
    if (x->op != IR_CONST || !x86_is_immediate(y, &offset))
        return false;
    uint32_t bits = select->type->bits, size = x86_size_of(select->type);
    uint64_t step = (x->bits - y->bits) & low_bits(bits);
    if (!is_power_of_two(step) && step != low_bits(bits))
        return false;
    X86Reg bit = x86_extended(s, select->args[0], false, 8);
    X86Reg scaled = x86_multiply_constant(s, size, bit, is_power_of_two(step) ? (int64_t)step : -1);
    x86_set_reg(s, select, x86_add_constant(s, size, scaled, offset));
    return true;
}

void x86_select_choice(X86Selector *s, IrValue *select) {
    IrValue *condition = select->args[0], *x = select->args[1], *y = select->args[2];
    if (ir_is_float(select->type)) {
        x86_set_reg(s, select, x86_choose_float(s, select));
    } else if (select->type->bits == 1 && (ir_is_const(x, 1) || ir_is_const(y, 0))) {
        bool is_or = ir_is_const(x, 1);
        x86_set_same(s, select,
                     ir_binary(s->builder, is_or ? IR_OR : IR_AND, condition, is_or ? y : x));
    } else if (!choose_by_arithmetic(s, select)) {
        choose_parts(s, select);
    }
}
