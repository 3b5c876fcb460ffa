/* The ways in which a scalar can be read as a given operation: `x << 3` is `x * 8`, `a - b` is
 * `a + -b`, and any `x` is `x + 0`. Scalar clean-ups make lanes unlike; this undoes that.
 *
 * Porpodas, Magni and Jones, "PSLP: Padded SLP Automatic Vectorization", CGO 2015. */
#include "slp/graph.h"

#include "base/bits.h"

bool slp_is_packable(const IrValue *value) {
    if (!value->block || value->block->fallback || !slp_is_lane_type(value->type))
        return false;
    if (value->op == IR_PHI)
        return true;
    bool lanewise =
        ir_op_is(value->op, OP_LANEWISE) || value->op == IR_BITCAST || value->op == IR_POWI;
    return lanewise && value->op != IR_FNEG && slp_is_lane_type(value->args[0]->type) &&
           slp_is_lane_type(value->args[value->arg_count - 1]->type);
}

Form slp_form_of(const IrValue *value) {
    Form form = {.op = value->op, .predicate = value->predicate, .operand_type = value->type};
    if (value->op != IR_PHI && value->op != IR_SELECT)
        form.operand_type = value->args[value->op == IR_LDEXP]->type;
    if (value->op == IR_GEP)
        form.element = value->element;
    return form;
}

Term slp_term(IrValue *value, bool negated) {
    for (; value->op == IR_FNEG; value = value->args[0])
        negated = !negated;
    return (Term){value, negated};
}

static uint32_t give(Term *terms, IrValue *x, IrValue *y, IrValue *z) {
    terms[0] = slp_term(x, false);
    terms[1] = slp_term(y, false);
    if (z)
        terms[2] = slp_term(z, false);
    return z ? 3 : 2;
}

#define READING(from, as) ((from) * IR_OP_COUNT + (as))

/* Readings of an operation with a constant on its right. */
static uint32_t read_with_constant(IrModule *module, IrOp op, IrValue *value, bool stretch,
                                   Term *terms) {
    const IrType *type = value->type;
    IrValue *x = value->args[0], *zero = ir_const(module, type, 0);
    uint64_t c = value->args[1]->bits;
    bool is_count = c > 0 && c < type->bits;
    switch (READING(value->op, op)) {
    case READING(IR_SHL, IR_MUL):
        return is_count ? give(terms, x, ir_const(module, type, (uint64_t)1 << c), NULL) : 0;
    case READING(IR_LSHR, IR_UDIV):
        return is_count ? give(terms, x, ir_const(module, type, (uint64_t)1 << c), NULL) : 0;
    case READING(IR_AND, IR_UREM):
        return c < low_bits(type->bits) && is_power_of_two(c + 1)
                   ? give(terms, x, ir_const(module, type, c + 1), NULL)
                   : 0;
    case READING(IR_SHL, IR_FSHL):
        return stretch && is_count ? give(terms, x, zero, value->args[1]) : 0;
    case READING(IR_LSHR, IR_FSHL):
        return stretch && is_count ? give(terms, zero, x, ir_const(module, type, type->bits - c))
                                   : 0;
    default: return 0;
    }
}

static uint32_t read_as_other(IrModule *module, IrOp op, IrValue *value, bool stretch,
                              Term *terms) {
    const IrType *type = value->type;
    IrValue *x = value->args[0], *y = value->args[value->arg_count - 1];
    uint32_t count = 0;
    switch (READING(value->op, op)) {
    case READING(IR_OR, IR_ADD):
    case READING(IR_OR, IR_XOR): return value->flags & FLAG_DISJOINT ? give(terms, x, y, NULL) : 0;
    case READING(IR_SUB, IR_ADD):
    case READING(IR_FSUB, IR_FADD): count = give(terms, x, y, NULL); break;
    case READING(IR_SUB, IR_MUL):
        return ir_is_const(x, 0) ? give(terms, y, ir_const(module, type, UINT64_MAX), NULL) : 0;
    case READING(IR_ZEXT, IR_SELECT):
    case READING(IR_SEXT, IR_SELECT):
        y = ir_const(module, type, value->op == IR_ZEXT ? 1 : UINT64_MAX);
        return x->type->bits == 1 ? give(terms, x, y, ir_const(module, type, 0)) : 0;
    case READING(IR_FMUL, IR_FMA):
        return stretch ? give(terms, x, y, ir_const_float(module, type, -0.0)) : 0;
    case READING(IR_FADD, IR_FMA):
    case READING(IR_FSUB, IR_FMA):
        count = stretch ? give(terms, x, ir_const_float(module, type, 1), y) : 0;
        break;
    default:
        return value->arg_count == 2 && y->op == IR_CONST
                   ? read_with_constant(module, op, value, stretch, terms)
                   : 0;
    }
    if (count && value->op != IR_FADD)
        terms[count - 1].negated = !terms[count - 1].negated;
    return count;
}

uint32_t slp_read_as(Graph *g, Form form, IrValue *value, bool stretch, Term *terms) {
    if (value->op == IR_PHI || form.op == IR_PHI)
        return value->op == form.op;
    if (value->op != form.op)
        return read_as_other(g->module, form.op, value, stretch, terms);
    Form own = slp_form_of(value);
    bool mirrored = own.predicate != form.predicate;
    if (own.operand_type != form.operand_type || own.element != form.element ||
        (mirrored && ir_mirror(own.predicate) != form.predicate))
        return 0;
    for (uint32_t n = 0; n < value->arg_count; n++)
        terms[n ^ mirrored] = slp_term(value->args[n], false);
    return value->arg_count;
}

uint32_t slp_pad_as(Graph *g, Form form, IrValue *value, Term *terms) {
    IrModule *module = g->module;
    const IrType *type = value->type;
    switch (form.op) {
    case IR_FMA:
        return give(terms, value, ir_const_float(module, type, 1),
                    ir_const_float(module, type, -0.0));
    case IR_FSHL: return give(terms, value, value, ir_const(module, type, 0));
    case IR_GEP: return give(terms, value, ir_const(module, ir_int_type(module, 64), 0), NULL);
    default: break;
    }
    IrValue *identity = ir_identity(module, form.op, type);
    return identity ? give(terms, value, identity, NULL) : 0;
}

/* `a ? b : false` and `a ? true : b` are `and` and `or`, but for poison in `b`. */
static IrOp logical_op(const IrValue *select) {
    if (select->type->bits != 1 || ir_is_vector(select->type))
        return IR_OP_COUNT;
    return ir_is_const(select->args[2], 0)   ? IR_AND
           : ir_is_const(select->args[1], 1) ? IR_OR
                                             : IR_OP_COUNT;
}

IrValue *slp_second_term(const IrValue *sum) {
    return sum->args[sum->op == IR_SELECT && logical_op(sum) == IR_OR ? 2 : 1];
}

IrOp slp_sum_op(const IrValue *value) {
    if (value->op == IR_SELECT)
        return logical_op(value);
    IrOp op = value->op == IR_SUB ? IR_ADD : value->op == IR_FSUB ? IR_FADD : value->op;
    if (!ir_op_is(op, OP_ASSOCIATES) || !slp_is_lane_type(value->type))
        return IR_OP_COUNT;
    uint32_t needed = op == IR_FADD || op == IR_FMUL       ? FLAG_REASSOC
                      : op == IR_MINNUM || op == IR_MAXNUM ? FLAG_NNAN
                                                           : 0;
    return (value->flags & needed) == needed ? op : IR_OP_COUNT;
}

bool slp_is_inner_sum(const Graph *g, const IrValue *value) {
    if (ir_use_count(&g->uses, value) != 1 || slp_sum_op(value) == IR_OP_COUNT)
        return false;
    const IrValue *user = ir_user(&g->uses, value, 0);
    return user->block == value->block && slp_sum_op(user) == slp_sum_op(value) &&
           (user->op == IR_SELECT) == (value->op == IR_SELECT);
}

uint32_t slp_flatten(Graph *g, IrValue *sum, Term *terms) {
    /* Each sum waits in the first of the places that its terms will fill, and is split in place. */
    uint32_t count = slp_facts(g, sum)->terms, flags = ir_is_float(sum->type) ? FLAGS_FAST : 0;
    terms[0] = (Term){sum, false};
    for (uint32_t at = 0; at < count; at++) {
        while (terms[at].value == sum || slp_is_inner_sum(g, terms[at].value)) {
            const IrValue *part = terms[at].value;
            IrValue *left = part->args[0];
            bool subtracts = part->op == IR_SUB || part->op == IR_FSUB;
            flags &= part->flags;
            terms[at + (slp_is_inner_sum(g, left) ? slp_facts(g, left)->terms : 1)] =
                (Term){slp_second_term(part), terms[at].negated != subtracts};
            terms[at].value = left;
        }
        terms[at] = slp_term(terms[at].value, terms[at].negated);
    }
    return flags;
}
