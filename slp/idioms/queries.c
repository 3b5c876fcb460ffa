/* Questions that the rules ask about values, and two shorthands for building. */

#include "slp/idioms/combiner.h"

static bool starts_narrow(const IrValue *value, uint32_t bits, uint32_t depth) {
    if (ir_is_constant(value) || value->type->bits <= bits || !ir_is_vector(value->type))
        return true;
    if (!depth || !ir_is_int(value->type) ||
        !(ir_op_is(value->op, OP_LANEWISE) || value->op == IR_SHUFFLE || value->op == IR_INSERT))
        return false;
    for (uint32_t i = 0; i < value->arg_count; i++)
        if (!starts_narrow(value->args[i], bits, depth - 1))
            return false;
    return true;
}

bool combine_starts_narrow(const IrValue *value, uint32_t bits) {
    enum { DEPTH = 5 }; /* What lies deeper shows once it has been narrowed. */
    return starts_narrow(value, bits, DEPTH);
}

bool combine_is_narrow(IrRewriter *r, const IrValue *value, uint32_t bits, bool is_signed) {
    return ir_fits(&r->ranges, value, bits, is_signed) && combine_starts_narrow(value, bits);
}

bool combine_match(const IrValue *value, IrOp op, uint64_t *number) {

    return value->op == op && ir_match_const(value->args[1], number) &&
           (!ir_op_is(op, OP_SHIFTS) || *number < value->type->bits);
}

int combine_cost(const IrRewriter *r, IrOp op, uint32_t lanes, uint32_t from, uint32_t bits) {
    IrValue operand = {.op = IR_PARAM, .id = 1, .type = ir_int_vector(r->module, from, lanes)};
    IrValue inst = {.op = op,
                    .type = ir_int_vector(r->module, bits, lanes),
                    .args = (IrValue *[]){&operand, &operand},
                    .arg_count = ir_op_is(op, OP_CAST) ? 1 : 2};
    return r->target->inst_cost(r->target, &inst);
}

bool combine_addends(IrRewriter *r, IrValue *sum, Addends *addends) {
    IrValue *pending[8] = {sum};
    *addends = (Addends){0};
    for (uint32_t next = 0, count = 1; next < count; next++) {
        IrValue *term = pending[next];
        uint64_t number = 0;
        if (ir_match_const(term, &number)) {
            addends->constant = (addends->constant + number) & low_bits(sum->type->bits);
        } else if (count + 2 <= COUNT(pending) && ir_is_sum(&r->ranges, term) &&
                   (next == 0 || ir_user_count(r, term) == 1 || ir_is_constant(term->args[1]))) {
            pending[count++] = term->args[0];
            pending[count++] = term->args[1];
        } else if (addends->count < COUNT(addends->terms)) {
            addends->terms[addends->count++] = term;
        } else {
            return false;
        }
    }
    return addends->count > 0;
}

IrValue *combine_at(IrRewriter *r, IrOp op, uint32_t bits, IrValue *x, IrValue *y) {
    x = ir_resize(r->b, x, bits, false);
    return ir_binary(r->b, op, x, ir_resize(r->b, y, bits, false));
}

IrValue *combine_dot(IrRewriter *r, IrOp op, IrValue *x, IrValue *y) {
    uint32_t bits = op == IR_DOT_WORDS ? 16 : 8;
    x = ir_resize(r->b, x, bits, false);
    return ir_dot(r->b, op, x, ir_resize(r->b, y, bits, false));
}
