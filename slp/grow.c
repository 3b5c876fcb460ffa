/* Grows the graph: finds a pack for the scalars of each bundle, then for that pack's operands.
 *
 *   s[i] = a[i] * k + b[i]      bundle            becomes
 *                               s0 s1 s2 s3       a pack of adds, which wants two bundles:
 *                                 m0 m1 m2 m3     a pack of products, which wants two more:
 *                                   a0 a1 a2 a3   no pack yet: the shuffle builder loads them
 *                                   k  k  k  k    no pack: a splat
 *                                 b0 b1 b2 b3     loaded too
 *
 * Bundles are served highest first, so all who want a value have asked before it gets a home. Among
 * equals the latest wins: it comes from the nearest user, which is on the critical path and should
 * not wait for a shuffle. No IR changes. */
#include "slp/grow.h"

#include "slp/extend/extend.h"
#include "slp/value_set.h"

void slp_demand(Graph *g, Bundle *bundle) {
    uint64_t height = 0;
    for (uint32_t i = 0; i < bundle->count; i++)
        if (bundle->lanes[i].value)
            height = MAX(height, slp_info(g, bundle->lanes[i].value)->height);
    Demand demand = {height << 32 | (uint64_t)!bundle->optional_seed << 31 | g->demand_serial++,
                     bundle};
    VEC_PUSH(&g->arena, g->demands, demand);

    Demand *heap = g->demands.items;
    for (uint32_t at = g->demands.count - 1; at && heap[(at - 1) / 2].priority < heap[at].priority;
         at = (at - 1) / 2)
        SWAP(heap[at], heap[(at - 1) / 2]);
}

static Bundle *next_demand(Graph *g) {
    Demand *heap = g->demands.items;
    Bundle *first = heap[0].bundle;
    heap[0] = VEC_POP(g->demands);
    for (uint32_t at = 0, child = 1; child < g->demands.count; at = child, child = 2 * at + 1) {
        child += child + 1 < g->demands.count && heap[child + 1].priority > heap[child].priority;
        if (heap[child].priority < heap[at].priority)
            break;
        SWAP(heap[at], heap[child]);
    }
    return first;
}

bool slp_is_open(const Graph *g, const Bundle *bundle, const IrValue *value) {
    if (!value || !slp_is_packable(g, value))
        return false;
    const ScalarState *state = slp_state(g, value);
    bool is_for_another = state->reserved && bundle->regrouped && !bundle->optional_seed;
    return !state->home && !is_for_another;
}

static bool has_data(const Graph *g, const Bundle *bundle) {
    for (uint32_t i = 0; i < bundle->count; i++)
        if (slp_is_variable(bundle->lanes[i]) && !slp_info(g, bundle->lanes[i].value)->is_counter)
            return true;
    return false;
}

/* Lists the bundle's scalars that could still be packed, each once.
 *
 * A loop counter stays out of a pack of data, or the loop's test and addresses would wait for the
 * data. Its step can be computed a second time, and that copy packed. */
static void list_open_lanes(Graph *g, Bundle *bundle, Terms *open) {
    ValueSet seen;
    slp_empty_set(&seen, bundle->count);
    bool bars_counters = has_data(g, bundle);

    for (uint32_t i = 0; i < bundle->count; i++) {
        IrValue *value = bundle->lanes[i].value;
        if (!slp_is_open(g, bundle, value) || !slp_add_value(&seen, value))
            continue;
        if (bars_counters && slp_info(g, value)->is_counter) {
            if (value->op == IR_PHI || !slp_has_room(g, 1)) {
                bundle->refusal = REFUSAL_COUNTER;
                continue;
            }
            value = bundle->lanes[i].value = slp_stand_in(g, (Term){value, false}, NULL);
        }
        open->items[open->count++] = (Term){value, false};
    }
}

static Pack *find_pack(Graph *g, Bundle *bundle) {
    if (bundle->scalar || slp_splat_value(bundle))
        return NULL;
    if (slp_uses(g, TECHNIQUE_RECOMPUTE) && !bundle->regrouped)
        slp_recompute_scattered_lanes(g, bundle);

    Term room[MAX_LANES];
    Terms open = {room, 0, MAX_LANES};
    list_open_lanes(g, bundle, &open);
    if (!open.count)
        return NULL;

    /* Three extensions may know better than to go lane by lane. */
    Pack *scan = slp_uses(g, TECHNIQUE_SCANS) ? slp_pack_scan(g, bundle) : NULL;
    if (scan)
        return scan;
    if (slp_uses(g, TECHNIQUE_REDUCTIONS) && slp_prefers_across(g, &open)) {
        bundle->refusal = REFUSAL_LONG_SUMS;
        return slp_pack_grouped_reduction(g, &open);
    }
    if (slp_uses(g, TECHNIQUE_REGROUP) && slp_set_aside(g, bundle, &open))
        return NULL;

    Pack *pack = slp_make_alike(g, bundle, &open);
    if (pack)
        slp_find_operands(g, pack);
    return pack;
}

void slp_grow(Graph *g) {
    while (g->demands.count || g->pool.count) {
        if (!g->demands.count)
            slp_regroup_pool(g);

        Bundle *bundle = next_demand(g);
        Pack *pack = bundle->first_home = find_pack(g, bundle);
        if (!pack)
            continue;

        slp_claim(g, pack);
        for (uint32_t n = pack->operands.count; n--;)
            slp_demand(g, pack->operands.items[n]);
    }
}
