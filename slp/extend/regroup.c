/* Sets bundles of unlike lanes aside in a pool until nothing else is left, and then sorts their
 * scalars into packs of like ones. That is how a transpose comes about. */
#include "slp/extend/extend.h"
#include "slp/grow.h"
#include "slp/value_set.h"

static void reserve(Graph *g, Terms class) {
    const IrValue *first = class.items[0].value;
    uint32_t most = MIN(MAX(g->strategy.seed_bits / first->type->bits, 2), MAX_PACK_LANES);
    for (uint32_t at = 0; at < class.count; at += most) {
        Bundle *optional_seed =
            slp_new_bundle(g, first->type, MIN(class.count - at, most), first->block);
        optional_seed->optional_seed = optional_seed->regrouped = true;
        memcpy(optional_seed->lanes, class.items + at, optional_seed->count * sizeof(Term));
        slp_demand(g, optional_seed);
    }
    VEC_EACH (term, class)
        slp_state(g, term.value)->reserved = true;
}

static Terms list_pooled_scalars(Graph *g) {
    Terms open = {0};
    Arena scratch = {0};
    Table seen = {0};
    VEC_EACH (bundle, g->pool)
        for (uint32_t i = 0; i < bundle->count; i++) {
            IrValue *value = bundle->lanes[i].value;
            if (slp_is_open(g, bundle, value) && !slp_info(g, value)->is_counter &&
                table_add(&scratch, &seen, value->id))
                VEC_PUSH(&g->arena, open, (Term){value, false});
        }
    arena_free(&scratch);
    return open;
}

void slp_regroup_pool(Graph *g) {
    Terms open = list_pooled_scalars(g);
    TermGroups classes = slp_classify(g, &open, true);
    VEC_EACH (class, classes) {
        uint32_t least = slp_least_lanes(g, class.items[0].value->type);
        if (class.count < least)
            continue;
        TermGroups parts = slp_refine(g, class, least);
        VEC_EACH (part, parts)
            reserve(g, part);
    }
    while (g->pool.count) {
        Bundle *bundle = VEC_POP(g->pool);
        bundle->regrouped = true;
        slp_demand(g, bundle);
    }
}

static bool has_one_opcode(const Terms *values) {
    VEC_EACH (term, *values)
        if (term.value->op != values->items[0].value->op)
            return false;
    return true;
}

static bool has_other_lanes(const Bundle *bundle, const Terms *open) {
    ValueSet members;
    slp_empty_set(&members, open->count);
    VEC_EACH (term, *open)
        slp_add_value(&members, term.value);
    for (uint32_t i = 0; i < bundle->count; i++)
        if (!bundle->lanes[i].value || !slp_has_value(&members, bundle->lanes[i].value))
            return true;
    return false;
}

bool slp_set_aside(Graph *g, Bundle *bundle, const Terms *open) {
    Form form;
    if (bundle->regrouped)
        return false;
    bool unlike =
        !has_one_opcode(open) || !slp_common_form(g, open, &form) || has_other_lanes(bundle, open);
    if (!unlike && open->count >= 2 * slp_least_lanes(g, bundle->type)) {
        TermGroups parts = slp_refine(g, *open, slp_least_lanes(g, bundle->type));
        unlike = parts.count > 1;
    }
    if (unlike)
        g->choices_met |= CHOICE_REGROUP;
    if (!unlike || !g->strategy.regroup_bits)
        return false;
    VEC_PUSH(&g->arena, g->pool, bundle);
    return true;
}
