/* Alternate opcodes: lanes that do one of two operations on like operands. The vector code does
 * both in all lanes, and a blend keeps the right result in each.
 *
 *   the lanes      a0-b0  a1+b1  a2-b2  a3+b3
 *   a - b          d0     d1     d2     d3         lanes 0 to 3 of the blend's sources
 *   a + b          s0     s1     s2     s3         lanes 4 to 7
 *   mask           0      5      2      7
 *   result         d0     s1     d2     s3
 *
 * That is how --textbook adds and subtracts. Otherwise extend/signs.c reads `a - b` as `a + -b`
 * first, so those lanes are alike, and this is left for pairs such as minimum and maximum. */
#include "slp/alternate.h"

#include "slp/emit.h"
#include "slp/isomorphism.h"

/* Each operation also runs in the lanes that are thrown away, and must be harmless there. */
static bool can_run_in_all_lanes(IrOp op) {
    bool has_plain_operands = ir_op_info[op].signature[0] && op != IR_POWI && op != IR_LDEXP;
    return has_plain_operands && !ir_op_is(op, OP_TRAPS);
}

bool slp_can_alternate(const Forms *forms, const Terms *values) {
    if (forms->count != 2 || forms->items[0].operand_type != forms->items[1].operand_type)
        return false;

    VEC_EACH (term, *values)
        if (!can_run_in_all_lanes(term.value->op) ||
            term.value->arg_count != values->items[0].value->arg_count)
            return false;
    return true;
}

void slp_make_alternate(Graph *g, Pack *pack, const Forms *forms) {
    Form first = pack->forms[0] = forms->items[0];
    pack->forms[1] = forms->items[1];

    for (PackLane *lane = pack->lanes; lane < pack->lanes + pack->count; lane++)
        if (lane->scalar)
            lane->other = lane->scalar->op != first.op || !slp_fits(g, first, lane->scalar);
}

void slp_blend_mask(int32_t *mask, const Pack *pack) {
    for (uint32_t i = 0; i < pack->count; i++)
        mask[i] = (int32_t)(pack->lanes[i].other ? pack->count + i : i);
}

IrValue *slp_build_alternate(IrBuilder *b, const Pack *pack, IrValue **operands) {
    IrValue *first = slp_build_form(b, pack, 0, operands);
    IrValue *second = slp_build_form(b, pack, 1, operands);

    int32_t mask[MAX_LANES];
    slp_blend_mask(mask, pack);
    return ir_shuffle(b, first, second, mask, pack->count);
}
