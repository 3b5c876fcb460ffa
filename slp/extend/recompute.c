/* Near the loads it is cheaper to compute lanes again than to move them: a load can start at any
 * address and repeat lanes for free. */
#include "slp/extend/extend.h"
#include "slp/value_set.h"

enum { CHEAP_HEIGHT = 2 };

/* A load, or a few integer steps with constants away from one. */
static bool is_cheap(const Graph *g, const IrValue *value) {
    if (value->op == IR_LOAD)
        return true;
    if (!ir_op_is(value->op, OP_LANEWISE | OP_CAST) || ir_op_is(value->op, OP_TRAPS | OP_FLOAT) ||
        slp_info(g, value)->height > CHEAP_HEIGHT)
        return false;

    uint32_t variables = 0;
    const IrValue *variable = NULL;
    for (uint32_t n = 0; n < value->arg_count; n++)
        if (!ir_is_constant(value->args[n])) {
            variable = value->args[n];
            variables++;
        }
    return variables == 1 && is_cheap(g, variable);
}

/* Whether the lanes repeat, or lie in packs already and would need a shuffle to get here. */
static bool is_scattered(Graph *g, const Bundle *bundle) {
    ValueSet seen;
    slp_empty_set(&seen, bundle->count);
    uint32_t homeless = 0, in_place = 0;
    const ScalarState *first = slp_state(g, bundle->lanes[0].value);
    for (uint32_t i = 0; i < bundle->count; i++) {
        ScalarState *state = slp_state(g, bundle->lanes[i].value);
        if (!slp_add_value(&seen, bundle->lanes[i].value))
            return true;
        homeless += !state->home;
        in_place += state->home && state->home == first->home &&
                    (state->home->count == bundle->count ||
                     (state->lane == first->lane + i && first->lane % bundle->count == 0));
    }
    return homeless != bundle->count && in_place != bundle->count;
}

void slp_recompute_scattered_lanes(Graph *g, Bundle *bundle) {
    const IrValue *first = bundle->lanes[0].value;
    for (uint32_t i = 0; i < bundle->count; i++) {
        const IrValue *value = bundle->lanes[i].value;
        if (!value || value->op != first->op || value->block != first->block)
            return;
        if (!slp_is_packable(g, value) || !slp_info(g, value)->anchor ||
            slp_stood_for(g, value).value || !is_cheap(g, value))
            return;
    }

    if (!is_scattered(g, bundle) || !slp_has_room(g, bundle->count))
        return;
    for (uint32_t i = 0; i < bundle->count; i++)
        bundle->lanes[i].value = slp_stand_in(g, (Term){bundle->lanes[i].value, false}, NULL);
}
