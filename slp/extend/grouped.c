/* Several reductions at once: each lane is a long sum, whose terms lie side by side in one vector.
 */
#include "base/bits.h"
#include "ir/transform/expand.h"
#include "slp/extend/extend.h"

enum { LONG_SUM = 8 };

bool slp_prefers_across(Graph *g, const Terms *lanes) {
    uint32_t fewest = UINT32_MAX;
    VEC_EACH (lane, *lanes)
        fewest = MIN(fewest, lane.value->op == IR_SELECT ? 0 : slp_info(g, lane.value)->terms);
    return fewest >= LONG_SUM && fewest >= 2 * lanes->count;
}

Pack *slp_pack_grouped_reduction(Graph *g, const Terms *lanes) {
    const IrValue *first = lanes->items[0].value;
    uint32_t terms = slp_info(g, first)->terms;
    if (lanes->count < 2 || !is_power_of_two(terms) || terms > MAX_LANES / lanes->count)
        return NULL;
    VEC_EACH (lane, *lanes)
        if (slp_sum_op(lane.value) != slp_sum_op(first) || lane.value->block != first->block ||
            slp_info(g, lane.value)->terms != terms)
            return NULL;
    Pack *pack = slp_new_sum(g, PACK_GROUPED_REDUCTION, first, lanes->count);
    Bundle *operand = slp_add_operand(g, pack, pack->type, terms * lanes->count);
    for (uint32_t i = 0; i < lanes->count; i++) {
        Term *own = operand->lanes + (size_t)i * terms;
        pack->lanes[i].scalar = lanes->items[i].value;
        pack->flags[0] &= slp_flatten(g, lanes->items[i].value, own);
        slp_sort_by_anchor(g, own, terms);
    }
    return pack;
}

/* Those that an idiom may shorten stay one instruction until the rules have seen them. */
IrValue *slp_build_grouped_reduction(IrBuilder *b, const Pack *pack, IrValue *terms) {
    IrOp op = pack->forms[0].op;
    if ((op != IR_ADD && op != IR_OR) || pack->type->bits == 1)
        return ir_reduce_groups(b, op, pack->flags[0], terms, pack->count);
    return ir_build(b, op == IR_ADD ? IR_SUM_GROUPS : IR_OR_GROUPS,
                    ir_vector_type(b->fn->module, pack->type, pack->count), &terms, 1);
}
