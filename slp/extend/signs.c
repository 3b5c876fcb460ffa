/* Lets a sign travel with a term, so that `a - b` is like `c + d` and a negation needs no pack. A
 * sum takes the signs of an operand for free or nearly, and so does a constant. */
#include "slp/emit.h"
#include "slp/extend/extend.h"

typedef enum { SIGNS_NONE, SIGNS_ALL, SIGNS_EVEN_LANES, SIGNS_MIXED } Signs;

Term slp_strip_negations(Term term) {
    while (term.value->op == IR_FNEG)
        term = (Term){term.value->args[0], !term.negated};
    return term;
}

int slp_keeps_sign(const Matching *m, uint32_t column, Candidate candidate) {
    return candidate.negated && m->has_signs[column];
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
    if (product->op != IR_FMUL || slp_state(g, product)->home ||
        ir_use_count(&g->uses, product) != 1 || !slp_has_room(g, 1))
        return;
    Term x = slp_term(g, product->args[0], false), y = slp_term(g, product->args[1], false);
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

void slp_settle_signs(Graph *g, Pack *pack, Row *rows, uint32_t width) {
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

static Signs signs_of(const Bundle *bundle) {
    bool none = true, all = true, even = true;
    for (uint32_t i = 0; i < bundle->count; i++)
        if (bundle->lanes[i].value) {
            none &= !bundle->lanes[i].negated;
            all &= bundle->lanes[i].negated;
            even &= bundle->lanes[i].negated == (i % 2 == 0);
        }
    return none ? SIGNS_NONE : all ? SIGNS_ALL : even ? SIGNS_EVEN_LANES : SIGNS_MIXED;
}

bool slp_has_signs(const Bundle *bundle) {
    return signs_of(bundle) != SIGNS_NONE;
}

/* Takes the bundle's negated lanes from one vector and its other lanes from the other. */
static IrValue *blend_by_sign(IrBuilder *b, const Bundle *bundle, IrValue *negated,
                              IrValue *plain) {
    int32_t mask[MAX_LANES];
    for (uint32_t i = 0; i < bundle->count; i++)
        mask[i] = (int32_t)(bundle->lanes[i].negated ? i : bundle->count + i);
    return ir_shuffle(b, negated, plain, mask, bundle->count);
}

/* 1 or -1 in each lane. */
static IrValue *sign_factors(IrModule *module, const Bundle *bundle, const IrType *type) {
    IrValue *lanes[MAX_LANES];
    for (uint32_t i = 0; i < bundle->count; i++) {
        int sign = bundle->lanes[i].negated ? -1 : 1;
        lanes[i] = ir_is_float(type) ? ir_const_float(module, type->lane, sign)
                                     : ir_const(module, type->lane, (uint64_t)sign);
    }
    return ir_const_elements(module, type, lanes);
}

IrValue *slp_apply_signs(IrBuilder *b, const Bundle *bundle, IrValue *vector) {
    Signs signs = signs_of(bundle);
    IrModule *module = b->fn->module;
    if (signs == SIGNS_NONE)
        return vector;
    if (ir_is_float(vector->type)) {
        IrValue *opposite = ir_unary(b, IR_FNEG, vector);
        return signs == SIGNS_ALL ? opposite : blend_by_sign(b, bundle, opposite, vector);
    }
    if (signs == SIGNS_ALL)
        return ir_binary(b, IR_SUB, ir_const(module, vector->type, 0), vector);
    return ir_binary(b, IR_MUL, vector, sign_factors(module, bundle, vector->type));
}

/* A sum takes the new operand's signs for free. */
IrValue *slp_accumulate(IrBuilder *b, const Pack *pack, IrValue *total, const Bundle *bundle,
                        IrValue *vector) {
    IrOp op = pack->forms[0].op;
    uint32_t flags = pack->flags[0];
    Signs signs = signs_of(bundle);
    if (!total)
        return slp_apply_signs(b, bundle, vector);
    if (signs == SIGNS_ALL && (op == IR_ADD || op == IR_FADD))
        return ir_flagged_binary(b, op == IR_ADD ? IR_SUB : IR_FSUB, total, vector, flags);
    if (signs == SIGNS_NONE || op != IR_FADD)
        return ir_flagged_binary(b, op, total, slp_apply_signs(b, bundle, vector), flags);
    if (signs == SIGNS_EVEN_LANES) {
        IrValue *difference = ir_flagged_binary(b, IR_FSUB, total, vector, flags);
        return blend_by_sign(b, bundle, difference,
                             ir_flagged_binary(b, IR_FADD, total, vector, flags));
    }
    /* A product with 1 or -1 is exact, so this rounds just as the sum or the difference does. */
    IrValue *operands[] = {vector, sign_factors(b->fn->module, bundle, vector->type), total};
    return slp_flagged(ir_build(b, IR_FMA, total->type, operands, 3), flags);
}
