/* Reductions: sums whose terms lie side by side in a vector, which is then added up across lanes.
 */
#include "base/bits.h"
#include "slp/emit.h"
#include "slp/extend/extend.h"
#include "slp/grow.h"
#include "slp/seeds.h"

/* Takes whole registers, then powers of two. What is left is added as a scalar. */
static void add_term_group(Graph *g, Pack *pack, Terms group) {
    uint32_t register_lanes = MIN(slp_register_lanes(g, pack->type), 16), at = 0;
    const IrValue *first = group.items[0].value;
    bool has_vector_form =
        slp_is_packable(g, first) || first->op == IR_LOAD || first->op == IR_EXTRACT;
    slp_sort_by_anchor(g, group.items, group.count);
    while (has_vector_form && group.count - at >= 2) {
        uint32_t left = MIN(group.count - at, MAX_PACK_LANES);
        uint32_t count =
            left >= register_lanes ? left - left % register_lanes : 1U << (bit_length(left) - 1);
        if (count == 2 && register_lanes > 4 && first->op == IR_LOAD)
            break;
        Bundle *operand = slp_add_operand(g, pack, pack->type, count);
        memcpy(operand->lanes, group.items + at, count * sizeof(Term));
        slp_demand(g, operand);
        at += count;
    }
    for (; at < group.count; at++)
        slp_add_scalar_operand(g, pack, group.items[at]);
}

static Pack *pack_reduction(Graph *g, IrValue *root) {
    uint32_t count = slp_info(g, root)->terms;
    Terms terms = {NEW_ARRAY(&g->arena, Term, count), count, count};
    Pack *pack = slp_new_sum(g, PACK_REDUCTION, root, 1);
    pack->flags[0] = slp_flatten(g, root, terms.items);
    pack->freezes = root->op == IR_SELECT;
    TermGroups classes = slp_classify(g, &terms, false);
    if (classes.count > 1 && is_power_of_two(count)) {
        g->choices_met |= CHOICE_REGROUP;
        if (!g->strategy.regroup_bits)
            classes = (TermGroups){&terms, 1, 1};
    }
    VEC_EACH (class, classes) {
        TermGroups parts = slp_refine(g, class, slp_least_lanes(g, root->type));
        VEC_EACH (part, parts)
            add_term_group(g, pack, part);
    }
    if (pack->operands.count == count) {
        g->packs.count--;
        return NULL;
    }
    pack->lanes[0].scalar = root;
    slp_claim(g, pack);
    return pack;
}

static void plant_reduction(Graph *g, IrValue *root) {
    if (!slp_can_seed(g, root) || slp_is_inner_sum(g, root) || slp_decides_overlap(root))
        return;
    Pack *pack = pack_reduction(g, root);
    if (pack) {
        slp_add_seed(g, "reduction", pack, NULL);
        slp_grow(g);
    }
}

void slp_plant_reductions(Graph *g) {
    for (uint32_t at = g->sums.count; at--;)
        plant_reduction(g, g->sums.items[at]);
}

static IrValue *reduce_lanes(IrBuilder *b, const Pack *pack, IrValue *vector) {
    return slp_flagged(ir_reduce(b, pack->forms[0].op, vector), pack->flags[0]);
}

/* Groups are combined as vectors, a wider one folded down to a narrower, before lanes are. */
IrValue *slp_build_reduction(IrBuilder *b, const Pack *pack, IrValue **operands) {
    IrValue *vector = NULL, *total = NULL;
    for (uint32_t n = 0; pack->freezes && n < pack->operands.count; n++)
        operands[n] = ir_unary(b, IR_FREEZE, operands[n]);
    for (uint32_t lanes = MAX_PACK_LANES; lanes > 1; lanes--)
        for (uint32_t n = 0; n < pack->operands.count; n++) {
            if (pack->operands.items[n]->count != lanes)
                continue;
            if (vector && vector->type->lanes % lanes) {
                IrValue *part = reduce_lanes(b, pack, vector);
                total = total ? slp_sum_step(b, pack, total, part) : part;
                vector = NULL;
            }
            IrValue *folded = vector ? ir_slice(b, vector, 0, 1, lanes) : NULL;
            for (uint32_t at = lanes; vector && at < vector->type->lanes; at += lanes)
                folded = slp_sum_step(b, pack, folded, ir_slice(b, vector, at, 1, lanes));
            vector = slp_accumulate(b, pack, folded, pack->operands.items[n], operands[n]);
        }
    assert(vector);
    IrValue *last = reduce_lanes(b, pack, vector);
    total = total ? slp_sum_step(b, pack, total, last) : last;
    for (uint32_t n = 0; n < pack->operands.count; n++)
        if (pack->operands.items[n]->scalar)
            total = slp_accumulate(b, pack, total, pack->operands.items[n], operands[n]);
    return total;
}
