/* Packs for sums whose terms lie side by side in a vector: one sum (a reduction), several at once
 * (a fold), and all the partial sums of one (a scan). "Sum" is any associative operation. */
#include "slp/graph.h"

#include "base/bits.h"

enum { LONG_SUM = 8 };

static Pack *new_sum(Graph *g, PackKind kind, const IrValue *model, uint32_t count) {
    Pack *pack = slp_new_pack(g, kind, model->type, count, model->block);
    pack->forms[0].op = slp_sum_op(model);
    pack->flags[0] = ir_is_float(model->type) ? FLAGS_FAST : 0;
    return pack;
}

/* Takes whole registers, then powers of two. What is left is added as a scalar. */
static void add_term_group(Graph *g, Pack *pack, Terms group) {
    uint32_t register_lanes = MIN(slp_register_lanes(g, pack->type), 16), at = 0;
    const IrValue *first = group.items[0].value;
    bool has_vector_form =
        slp_is_packable(first) || first->op == IR_LOAD || first->op == IR_EXTRACT;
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

Pack *slp_pack_reduction(Graph *g, IrValue *root) {
    uint32_t count = slp_facts(g, root)->terms;
    Terms terms = {NEW_ARRAY(&g->arena, Term, count), count, count};
    Pack *pack = new_sum(g, PACK_REDUCTION, root, 1);
    pack->flags[0] = slp_flatten(g, root, terms.items);
    pack->freezes = root->op == IR_SELECT;
    TermGroups classes = slp_classify(g, &terms, false);
    if (classes.count > 1 && is_power_of_two(count)) {
        g->mattered |= CHOICE_REGROUP;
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

bool slp_prefers_across(Graph *g, const Terms *lanes) {
    uint32_t fewest = UINT32_MAX;
    VEC_EACH (lane, *lanes)
        fewest = MIN(fewest, lane.value->op == IR_SELECT ? 0 : slp_facts(g, lane.value)->terms);
    if (fewest < SHORT_SUM)
        return false;
    g->mattered |= CHOICE_TURN_SUMS;
    return (fewest >= LONG_SUM && fewest >= 2 * lanes->count) != g->strategy.turn_sums;
}

Pack *slp_pack_fold(Graph *g, const Terms *lanes) {
    const IrValue *first = lanes->items[0].value;
    uint32_t terms = slp_facts(g, first)->terms;
    if (lanes->count < 2 || !is_power_of_two(terms) || terms > MAX_LANES / lanes->count)
        return NULL;
    VEC_EACH (lane, *lanes)
        if (slp_sum_op(lane.value) != slp_sum_op(first) || lane.value->block != first->block ||
            slp_facts(g, lane.value)->terms != terms)
            return NULL;
    Pack *pack = new_sum(g, PACK_FOLD, first, lanes->count);
    Bundle *operand = slp_add_operand(g, pack, pack->type, terms * lanes->count);
    for (uint32_t i = 0; i < lanes->count; i++) {
        Term *own = operand->lanes + (size_t)i * terms;
        pack->lanes[i].scalar = lanes->items[i].value;
        pack->flags[0] &= slp_flatten(g, lanes->items[i].value, own);
        slp_sort_by_anchor(g, own, terms);
    }
    return pack;
}

Pack *slp_pack_scan(Graph *g, Bundle *bundle) {
    Term *lanes = bundle->lanes;
    const IrValue *model = lanes[bundle->count - 1].value;
    if (bundle->count < SHORT_SUM || !model || !slp_is_variable(lanes[0]) || !slp_has_room(g, 1) ||
        slp_sum_op(model) != model->op || !ir_identity(g->module, model->op, model->type))
        return NULL;
    for (uint32_t i = 1; i < bundle->count; i++) {
        const IrValue *value = lanes[i].value, *before = lanes[i - 1].value;
        if (!value || value->op != model->op || slp_sum_op(value) != model->op ||
            !slp_is_packable(value) || value->block != model->block || slp_fate(g, value)->home ||
            (value->args[0] != before && value->args[1] != before))
            return NULL;
    }
    /* Adding an identity to the first lane would change the bits of a float that is only copied. */
    if (ir_is_constant(lanes[0].value) ||
        (ir_is_float(model->type) && lanes[0].value->op != model->op))
        return NULL;
    Pack *pack = new_sum(g, PACK_SCAN, model, bundle->count);
    Bundle *operand = slp_add_operand(g, pack, pack->type, bundle->count);
    operand->lanes[0].value = lanes[0].value;
    /* The first lane goes through the steps too, and the identity may be an infinity. */
    pack->flags[0] &= lanes[0].value->flags & ~(uint32_t)FLAG_NINF;
    for (uint32_t i = 1; i < bundle->count; i++) {
        IrValue *value = pack->lanes[i].scalar = lanes[i].value;
        operand->lanes[i] = slp_term(value->args[value->args[0] == lanes[i - 1].value], false);
        pack->flags[0] &= value->flags;
    }
    pack->lanes[0].scalar = lanes[0].value =
        slp_stand_in(g, (Term){lanes[0].value, false}, pack->block);
    return pack;
}
