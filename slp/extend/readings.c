/* The ways in which a scalar can be read as another operation: `x << 3` is `x * 8`, and `a - b` is
 * `a + -b`. Scalar clean-ups make lanes unlike; this undoes that. */
#include "base/bits.h"
#include "slp/extend/extend.h"

static uint32_t give(Term *terms, IrValue *x, IrValue *y, IrValue *z) {
    terms[0] = (Term){x, false};
    terms[1] = (Term){y, false};
    if (!z)
        return 2;
    terms[2] = (Term){z, false};
    return 3;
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

uint32_t slp_read_as_other(Graph *g, IrOp op, IrValue *value, bool stretch, Term *terms) {
    bool subtracts = value->op == IR_SUB || value->op == IR_FSUB;
    bool only_moves_sign = subtracts && (op == IR_ADD || op == IR_FADD);
    if (subtracts && op != IR_MUL && !slp_uses(g, TECHNIQUE_SIGNS))
        return 0;
    if (!only_moves_sign && !slp_uses(g, TECHNIQUE_READINGS))
        return 0;

    uint32_t count = read_as_other(g->module, op, value, stretch, terms);
    for (uint32_t n = 0; n < count; n++)
        terms[n] = slp_term(g, terms[n].value, terms[n].negated);
    return count;
}
