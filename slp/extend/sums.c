/* Reads a sum whole, through all its inner nodes, so that lanes which group their terms differently
 * are alike. "Sum" is any associative operation.
 *
 * Porpodas and others, "Super-Node SLP", CGO 2019. */
#include "slp/emit.h"
#include "slp/extend/extend.h"

/* `a ? b : false` and `a ? true : b` are `and` and `or`, but for poison in `b`. */
static IrOp logical_op(const IrValue *select) {
    if (select->type->bits != 1 || ir_is_vector(select->type))
        return IR_OP_COUNT;
    return ir_is_const(select->args[2], 0)   ? IR_AND
           : ir_is_const(select->args[1], 1) ? IR_OR
                                             : IR_OP_COUNT;
}

static IrValue *second_term(const IrValue *sum) {
    return sum->args[sum->op == IR_SELECT && logical_op(sum) == IR_OR ? 2 : 1];
}

IrOp slp_chain_op(const IrValue *value) {
    IrOp op = value->op == IR_SUB ? IR_ADD : value->op == IR_FSUB ? IR_FADD : value->op;
    return ir_op_is(op, OP_ASSOCIATES) ? op : IR_OP_COUNT;
}

bool slp_may_regroup(const IrValue *value) {
    IrOp op = slp_chain_op(value);
    if (op == IR_FADD || op == IR_FMUL)
        return value->flags & FLAG_REASSOC;
    return op == IR_MINNUM || op == IR_MAXNUM ? value->flags & FLAG_NNAN : op != IR_OP_COUNT;
}

IrOp slp_sum_op(const IrValue *value) {
    if (value->op == IR_SELECT)
        return logical_op(value);
    return slp_may_regroup(value) && slp_is_lane_type(value->type) ? slp_chain_op(value)
                                                                   : IR_OP_COUNT;
}

bool slp_is_inner_sum(const Graph *g, const IrValue *value) {
    if (ir_use_count(&g->uses, value) != 1 || slp_sum_op(value) == IR_OP_COUNT)
        return false;
    const IrValue *user = ir_user(&g->uses, value, 0);
    return user->block == value->block && slp_sum_op(user) == slp_sum_op(value) &&
           (user->op == IR_SELECT) == (value->op == IR_SELECT);
}

static uint32_t count_terms(const Graph *g, const IrValue *operand) {
    return slp_is_inner_sum(g, operand) ? slp_info(g, operand)->terms : 1;
}

void slp_count_terms(Graph *g, IrValue *inst) {
    if (slp_sum_op(inst) == IR_OP_COUNT)
        return;
    ScalarInfo *info = slp_info(g, inst);
    info->terms = count_terms(g, inst->args[0]) + count_terms(g, second_term(inst));
    if (info->terms >= SHORT_SUM)
        VEC_PUSH(&g->facts, g->sums, inst);
}

uint32_t slp_flatten(Graph *g, IrValue *sum, Term *terms) {
    /* Each sum waits in the first of the places that its terms will fill, and is split in place. */
    uint32_t count = slp_info(g, sum)->terms, flags = ir_is_float(sum->type) ? FLAGS_FAST : 0;
    terms[0] = (Term){sum, false};
    for (uint32_t at = 0; at < count; at++) {
        while (terms[at].value == sum || slp_is_inner_sum(g, terms[at].value)) {
            const IrValue *part = terms[at].value;
            IrValue *left = part->args[0];
            bool subtracts = part->op == IR_SUB || part->op == IR_FSUB;
            flags &= part->flags;
            terms[at + (slp_is_inner_sum(g, left) ? slp_info(g, left)->terms : 1)] =
                (Term){second_term(part), terms[at].negated != subtracts};
            terms[at].value = left;
        }
        terms[at] = slp_term(g, terms[at].value, terms[at].negated);
    }
    return flags;
}

/* Whether the lanes are sums that are worth reading whole. */
bool slp_should_flatten(const Graph *g, const Pack *pack) {
    uint32_t most = 0, long_lanes = 0;
    for (uint32_t i = 0; i < pack->count; i++) {
        const IrValue *scalar = pack->lanes[i].scalar;
        if (scalar && ir_is_float(pack->type) && slp_sum_op(scalar) != pack->forms[0].op)
            return false;
        if (!scalar || slp_sum_op(scalar) != pack->forms[0].op)
            continue;
        most = MAX(most, slp_info(g, scalar)->terms);
        long_lanes += slp_info(g, scalar)->terms > 2;
    }

    /* One long lane among many, such as the last of a running sum, would fill a column with idling.
     */
    bool is_odd_one = long_lanes == 1 && pack->count >= SHORT_SUM;
    return pack->kind == PACK_OPERATION && most > 2 && most <= MAX_TERMS && !is_odd_one;
}

/* A term that changes nothing in a sum. A float minimum or maximum repeats one that it has: its
 * identity, if any, is an infinity, which `ninf` would make poison. */
static Term filler(Graph *g, const Pack *pack, Term present) {
    IrOp op = pack->forms[0].op;
    return ir_op_is(op, OP_FLOAT) && ir_op_is(op, OP_MINIMUM | OP_MAXIMUM)
               ? present
               : (Term){ir_identity(g->module, op, pack->type), false};
}

void slp_fill_short_rows(Graph *g, const Pack *pack, Row *rows, uint32_t width) {
    for (uint32_t i = 0; i < pack->count; i++)
        for (uint32_t n = 0; n < width && pack->lanes[i].scalar; n++)
            if (!rows[i][n].value)
                rows[i][n] = filler(g, pack, rows[i][0]);
}

/* The best pair of a column and a term is settled first, then the best of the rest. */
void slp_match_terms(const Matching *m, const Candidate *row, uint32_t *from) {
    uint64_t scores[MAX_TERMS][MAX_TERMS];
    for (uint32_t column = 0; column < m->width; column++)
        for (uint32_t n = 0; n < m->width; n++)
            scores[column][n] = 1 + slp_match_score(m, column, row[n]);

    for (uint32_t settled = 0; settled < m->width; settled++) {
        uint32_t best_column = 0, best_term = 0;
        for (uint32_t column = 0; column < m->width; column++)
            for (uint32_t n = 0; n < m->width; n++)
                if (scores[column][n] > scores[best_column][best_term]) {
                    best_column = column;
                    best_term = n;
                }

        from[best_column] = best_term;
        for (uint32_t n = 0; n < m->width; n++)
            scores[best_column][n] = scores[n][best_term] = 0;
    }
}

Pack *slp_new_sum(Graph *g, PackKind kind, const IrValue *model, uint32_t count) {
    Pack *pack = slp_new_pack(g, kind, model->type, count, model->block);
    pack->forms[0].op = slp_sum_op(model);
    pack->flags[0] = ir_is_float(model->type) ? FLAGS_FAST : 0;
    return pack;
}

IrValue *slp_sum_step(IrBuilder *b, const Pack *pack, IrValue *x, IrValue *y) {
    return ir_flagged_binary(b, pack->forms[0].op, x, y, pack->flags[0]);
}

bool slp_is_general_sum(const Pack *pack) {
    if (pack->kind != PACK_OPERATION || !ir_op_is(pack->forms[0].op, OP_ASSOCIATES))
        return false;
    return pack->operands.count > 2 || slp_has_signs(pack->operands.items[0]) ||
           slp_has_signs(pack->operands.items[1]);
}

static bool shuffled_alike(const IrValue *x, const IrValue *y) {
    return x->op == IR_SHUFFLE && y->op == IR_SHUFFLE && x->args[1]->op == IR_POISON &&
           y->args[1]->op == IR_POISON && x->args[0]->type == x->type &&
           y->args[0]->type == x->type &&
           memcmp(x->mask, y->mask, x->type->lanes * sizeof *x->mask) == 0;
}

/* Terms that are shuffled alike are combined first, and shuffled once. The others become NULL. */
static void share_shuffles(IrBuilder *b, const Pack *pack, IrValue **operands) {
    for (uint32_t n = 0; n < pack->operands.count; n++) {
        IrValue *first = operands[n], *inner = NULL;
        for (uint32_t m = n + 1; first && m < pack->operands.count; m++)
            if (operands[m] && shuffled_alike(first, operands[m]) &&
                !slp_has_signs(pack->operands.items[n]) &&
                !slp_has_signs(pack->operands.items[m])) {
                inner = slp_sum_step(b, pack, inner ? inner : first->args[0], operands[m]->args[0]);
                operands[m] = NULL;
            }
        if (inner)
            operands[n] = ir_shuffle(b, inner, NULL, first->mask, pack->count);
    }
}

IrValue *slp_build_sum(IrBuilder *b, const Pack *pack, IrValue **operands) {
    if (pack->operands.count > 2)
        share_shuffles(b, pack, operands);
    uint32_t first = 0, count = pack->operands.count;
    while (first + 1 < count && slp_has_signs(pack->operands.items[first]))
        first++;
    IrValue *total = slp_accumulate(b, pack, NULL, pack->operands.items[first], operands[first]);
    for (uint32_t n = 0; n < count; n++)
        if (n != first && operands[n])
            total = slp_accumulate(b, pack, total, pack->operands.items[n], operands[n]);
    return total;
}
