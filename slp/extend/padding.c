/* Gives a lane the operation that its neighbours have and it lacks: any `x` is `x + 0`.
 *
 * Porpodas, Magni and Jones, "PSLP: Padded SLP Automatic Vectorization", CGO 2015. */
#include "slp/extend/extend.h"

uint32_t slp_pad_as(Graph *g, Form form, IrValue *value, Term *terms) {
    IrModule *module = g->module;
    const IrType *type = value->type;
    terms[0] = slp_term(g, value, false);
    switch (form.op) {
    case IR_FMA:
        terms[1] = (Term){ir_const_float(module, type, 1), false};
        terms[2] = (Term){ir_const_float(module, type, -0.0), false};
        return 3;
    case IR_FSHL:
        terms[1] = terms[0];
        terms[2] = (Term){ir_const(module, type, 0), false};
        return 3;
    case IR_GEP: terms[1] = (Term){ir_const(module, ir_int_type(module, 64), 0), false}; return 2;
    default:
        terms[1] = (Term){ir_identity(module, form.op, type), false};
        return terms[1].value ? 2 : 0;
    }
}

/* How many of the lanes that lack the form would meet their like among the operands of those that
 * have it. Padding them brings the lanes into step. */
static uint32_t count_one_step_behind(Graph *g, Form form, const Terms *values) {
    bool below[IR_OP_COUNT] = {0};
    uint32_t count = 0;
    VEC_EACH (term, *values) {
        Term operands[3];
        uint32_t operand_count =
            form.op == IR_PHI ? 0 : slp_read_as(g, form, term.value, false, operands);
        for (uint32_t n = 0; n < operand_count; n++)
            below[operands[n].value->op] = true;
    }
    VEC_EACH (term, *values)
        count += below[term.value->op] && !slp_fits(g, form, term.value);
    return count;
}

uint32_t slp_padding_bonus(Graph *g, Form form, const Terms *values) {
    Term terms[3];
    if (!slp_pad_as(g, form, values->items[0].value, terms))
        return 0;
    return 1 + 4 * count_one_step_behind(g, form, values);
}

bool slp_prefers_padding(Graph *g, const Forms *forms, const Terms *values) {
    /* Padding saves the blend, where it costs no new operand. */
    bool all_constant = true;
    VEC_EACH (term, *values) {
        const IrValue *value = term.value;
        all_constant &= value->arg_count == 2 && value->args[1]->op == IR_CONST &&
                        ir_identity(g->module, value->op, value->type) && ir_is_int(value->type);
    }
    if (all_constant)
        return true;

    bool first_leads = count_one_step_behind(g, forms->items[0], values) > 0;
    bool second_leads = count_one_step_behind(g, forms->items[1], values) > 0;
    return first_leads != second_leads;
}

/* Float arithmetic changes the bits of a NaN, so it pads only what is computed anyway. */
static bool can_pad(Graph *g, const Pack *pack, const Bundle *bundle, IrValue *value) {
    Term terms[3];
    if (pack->kind != PACK_OPERATION || bundle->optional_seed || ir_is_constant(value) ||
        slp_state(g, value)->reserved || !slp_has_room(g, 1))
        return false;
    if (value->block && !ir_dominates(&g->cfg, value->block, pack->block))
        return false;
    if (ir_is_float(value->type) && !bundle->feeds_arithmetic &&
        !slp_is_float_arithmetic(value->op))
        return false;
    return slp_pad_as(g, pack->forms[0], value, terms) > 0;
}

IrValue *slp_pad(Graph *g, const Pack *pack, Bundle *bundle, IrValue *value) {
    if (!can_pad(g, pack, bundle, value))
        return NULL;

    IrValue *stand_in = slp_stand_in(g, (Term){value, false}, pack->block);
    for (uint32_t i = 0; i < bundle->count; i++)
        if (bundle->lanes[i].value == value)
            bundle->lanes[i].value = stand_in;
    return stand_in;
}
