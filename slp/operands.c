/* Gives a lanewise pack its operands: reads each lane as a row of terms, lets matching.c line the
 * rows up, and makes a bundle of each column.
 *
 * A sum is read whole, through all its inner nodes, so lanes that group their terms differently are
 * alike. Signs travel with the terms, so `a - b` is like `c + d`.
 * Porpodas and others, "Super-Node SLP", CGO 2019. */
#include "slp/graph.h"

static bool is_padding(const IrValue *scalar) {
    return scalar->op == IR_PARAM;
}

static void find_phi_operands(Graph *g, Pack *pack) {
    VEC_EACH (pred, pack->block->preds) {
        Bundle *operand = slp_add_operand(g, pack, pack->type, pack->count);
        operand->block = pred;
        for (uint32_t i = 0, n = pack->operands.count - 1; i < pack->count; i++)
            if (pack->lanes[i].scalar)
                operand->lanes[i] = slp_term(pack->lanes[i].scalar->args[n], false);
    }
}

/* Whether the lanes are sums that are worth reading whole. */
static bool should_flatten(const Graph *g, const Pack *pack) {
    uint32_t most = 0;
    for (uint32_t i = 0; i < pack->count; i++) {
        const IrValue *scalar = pack->lanes[i].scalar;
        if (scalar && ir_is_float(pack->type) && slp_sum_op(scalar) != pack->forms[0].op)
            return false;
        if (scalar && slp_sum_op(scalar) == pack->forms[0].op)
            most = MAX(most, slp_facts(g, scalar)->terms);
    }
    return pack->kind == PACK_OPERATION && most > 2 && most <= MAX_TERMS;
}

/* Reads one lane, and drops the pack's flags that do not hold for it. */
static uint32_t read_lane(Graph *g, Pack *pack, PackLane *lane, bool flatten, Term *row) {
    IrValue *scalar = lane->scalar;
    Form form = pack->forms[lane->other];
    uint32_t *flags = &pack->flags[lane->other];
    if (is_padding(scalar)) {
        *flags = 0;
        return slp_pad_as(g, form, slp_stood_for(g, scalar).value, row);
    }
    if (flatten && slp_sum_op(scalar) == form.op && slp_facts(g, scalar)->terms) {
        *flags &= slp_flatten(g, scalar, row);
        return slp_facts(g, scalar)->terms;
    }
    *flags &= (scalar->op == form.op && !flatten) || ir_is_float(scalar->type) ? scalar->flags : 0;
    if (scalar->predicate != form.predicate)
        lane->swap = SWAP_MIRROR;
    return slp_read_as(g, form, scalar, true, row);
}

/* A term that changes nothing in a sum. A float minimum or maximum repeats one that it has: its
 * identity, if any, is an infinity, which `ninf` would make poison. */
static Term filler(Graph *g, const Pack *pack, Term present) {
    IrOp op = pack->forms[0].op;
    return op >= IR_MINNUM && op <= IR_MAXIMUM
               ? present
               : (Term){ir_identity(g->module, op, pack->type), false};
}

static void fold_sign(Graph *g, Term *term) {
    IrValue *value = term->value;
    if (value->op != IR_CONST)
        return;
    uint64_t opposite = ir_is_float(value->type)
                            ? value->bits ^ (uint64_t)1 << (value->type->bits - 1)
                            : -value->bits;
    *term = (Term){term->negated ? ir_const(g->module, value->type, opposite) : value, false};
}

/* `x + a * -b` is `x - a * b`: a sum takes a sign for free, and a product does not. */
static void pull_sign_out_of_product(Graph *g, Term *term) {
    IrValue *product = term->value;
    if (product->op != IR_FMUL || slp_fate(g, product)->home ||
        ir_use_count(&g->uses, product) != 1 || !slp_has_room(g, 1))
        return;
    Term x = slp_term(product->args[0], false), y = slp_term(product->args[1], false);
    if (x.negated == y.negated)
        return;
    term->value = slp_stand_in(g, (Term){product, true}, NULL);
    term->value->args[0] = x.value;
    term->value->args[1] = y.value;
    term->negated = !term->negated;
}

/* Moves the signs of a product's factors to the one factor that has most of them. */
static void merge_factor_signs(Graph *g, const Pack *pack, Row *rows) {
    int balance = 0;
    for (uint32_t i = 0; i < pack->count; i++)
        balance += rows[i][1].negated - rows[i][0].negated;
    for (uint32_t i = 0; i < pack->count; i++) {
        Term *row = rows[i];
        if (!row[0].value)
            continue;
        uint32_t carrier =
            row[1].value->op == IR_CONST || (row[0].value->op != IR_CONST && balance > 0);
        row[carrier].negated = row[0].negated != row[1].negated;
        row[!carrier].negated = false;
        fold_sign(g, &row[carrier]);
    }
}

static void settle_signs(Graph *g, Pack *pack, Row *rows, uint32_t width) {
    IrOp op = pack->kind == PACK_OPERATION ? pack->forms[0].op : IR_OP_COUNT;
    if (op == IR_FMUL || op == IR_FDIV || op == IR_FMA)
        merge_factor_signs(g, pack, rows);
    for (uint32_t i = 0; i < pack->count; i++)
        for (uint32_t n = 0; n < width && pack->lanes[i].scalar; n++) {
            if (op == IR_FADD || (op == IR_FMA && n == 2))
                pull_sign_out_of_product(g, &rows[i][n]);
            if (rows[i][n].negated)
                fold_sign(g, &rows[i][n]);
        }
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
    IrValue *same =
        (op == IR_SELECT && n == 0) || (op == IR_POWI && n == 1) ? slp_splat_value(operand) : NULL;
    if (same || (op == IR_POWI && n == 1)) {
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
    uint32_t width = 0, fullest = 0;
    bool flatten = should_flatten(g, pack), commuting[MAX_LANES];
    pack->flags[0] = pack->flags[1] = FLAGS_POISON | FLAGS_FAST;
    for (uint32_t i = 0; i < pack->count; i++) {
        memset(rows[i], 0, (flatten ? MAX_TERMS : 3) * sizeof(Term));
        uint32_t count =
            pack->lanes[i].scalar ? read_lane(g, pack, &pack->lanes[i], flatten, rows[i]) : 0;
        commuting[i] = count && commutes(pack->forms[pack->lanes[i].other]);
        fullest = count > width ? i : fullest;
        width = MAX(width, count);
    }
    for (uint32_t i = 0; flatten && i < pack->count; i++)
        for (uint32_t n = 0; n < width && pack->lanes[i].scalar; n++)
            if (!rows[i][n].value)
                rows[i][n] = filler(g, pack, rows[i][0]);
    if (width > 1)
        slp_match_operands(g, pack, rows, flatten ? width : 2, commuting);
    settle_signs(g, pack, rows, width);
    for (uint32_t n = 0; n < width; n++)
        add_column(g, pack, rows, n, rows[fullest][n].value->type);
}
