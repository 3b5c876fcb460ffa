/* Gives a lanewise pack its operands: reads each lane as a row of terms, lets reorder.c line the
 * rows up, and makes a bundle of each column. */
#include "slp/extend/extend.h"

static void find_phi_operands(Graph *g, Pack *pack) {
    VEC_EACH (pred, pack->block->preds) {
        Bundle *operand = slp_add_operand(g, pack, pack->type, pack->count);
        operand->block = pred;
        for (uint32_t i = 0, n = pack->operands.count - 1; i < pack->count; i++)
            if (pack->lanes[i].scalar)
                operand->lanes[i] = slp_term(g, pack->lanes[i].scalar->args[n], false);
    }
}

/* Reads one lane, and drops the pack's flags that do not hold for it. */
static uint32_t read_lane(Graph *g, Pack *pack, PackLane *lane, bool flatten, Term *row) {
    IrValue *scalar = lane->scalar;
    Form form = pack->forms[lane->other];
    uint32_t *flags = &pack->flags[lane->other];
    if (slp_is_padding(scalar)) {
        *flags = 0;
        return slp_pad_as(g, form, slp_stood_for(g, scalar).value, row);
    }
    if (flatten && slp_sum_op(scalar) == form.op && slp_info(g, scalar)->terms) {
        *flags &= slp_flatten(g, scalar, row);
        return slp_info(g, scalar)->terms;
    }

    /* An integer's flags speak of its operation as it is written. */
    bool keeps_flags = (scalar->op == form.op && !flatten) || ir_is_float(scalar->type);
    *flags &= keeps_flags ? scalar->flags : 0;
    if (scalar->predicate != form.predicate)
        lane->swap = SWAP_MIRROR;
    return slp_read_as(g, form, scalar, true, row);
}

static bool commutes(Form form) {
    return ir_op_is(form.op, OP_COMMUTES) || ((form.op == IR_ICMP || form.op == IR_FCMP) &&
                                              ir_mirror(form.predicate) == form.predicate);
}

static void add_column(Graph *g, Pack *pack, Row *rows, uint32_t n, const IrType *type) {
    IrOp op = pack->forms[0].op;
    Bundle *operand = slp_add_operand(g, pack, type, pack->count);
    operand->feeds_arithmetic = pack->kind == PACK_OPERATION && slp_is_float_arithmetic(op);
    for (uint32_t i = 0; i < pack->count; i++) {
        operand->lanes[i] = rows[i][n];
        if (!rows[i][n].value && n == 1 && ir_op_is(op, OP_TRAPS))
            operand->lanes[i].value = ir_const(g->module, type, 1);
    }

    /* One condition for all lanes stays a scalar, and so does an exponent. */
    bool is_condition = op == IR_SELECT && n == 0, is_exponent = op == IR_POWI && n == 1;
    IrValue *same = is_condition || is_exponent ? slp_splat_value(operand) : NULL;
    if (same || is_exponent) {
        operand->scalar = true;
        operand->count = 1;
        operand->lanes[0].value = same ? same : ir_poison(g->module, type);
    }
}

void slp_find_operands(Graph *g, Pack *pack) {
    if (pack->kind == PACK_PHI) {
        find_phi_operands(g, pack);
        return;
    }

    Row rows[MAX_LANES];
    bool commuting[MAX_LANES];
    bool flatten = slp_uses(g, TECHNIQUE_FLATTEN) && slp_should_flatten(g, pack);
    uint32_t width = 0, fullest = 0;
    pack->flags[0] = pack->flags[1] = FLAGS_POISON | FLAGS_FAST;
    for (uint32_t i = 0; i < pack->count; i++) {
        PackLane *lane = &pack->lanes[i];
        memset(rows[i], 0, (flatten ? MAX_TERMS : 3) * sizeof(Term));
        uint32_t count = lane->scalar ? read_lane(g, pack, lane, flatten, rows[i]) : 0;
        commuting[i] = count && commutes(pack->forms[lane->other]);
        if (count > width) {
            width = count;
            fullest = i;
        }
    }
    if (flatten)
        slp_fill_short_rows(g, pack, rows, width);

    if (width > 1 && slp_uses(g, TECHNIQUE_SWAP))
        slp_reorder_operands(g, pack, rows, flatten ? width : 2, commuting);
    if (slp_uses(g, TECHNIQUE_SIGNS))
        slp_settle_signs(g, pack, rows, width);

    for (uint32_t n = 0; n < width; n++)
        add_column(g, pack, rows, n, rows[fullest][n].value->type);
}
