/* Grows the graph: finds a pack for the scalars of each bundle, then for that pack's operands.
 * Changes no IR.
 *
 * Bundles are served highest first, so all who want a value have asked before it gets a home. Among
 * equals the latest wins: it comes from the nearest user, which is on the critical path and should
 * not wait for a shuffle. Bundles of unlike lanes can be set aside in a pool until nothing else is
 * left, and their scalars then sorted into like ones. That is how a transpose comes about. */
#include "slp/graph.h"

enum { RECOMPUTE_HEIGHT = 2 };

void slp_demand(Graph *g, Bundle *bundle) {
    uint64_t height = 0;
    for (uint32_t i = 0; i < bundle->count; i++)
        if (bundle->lanes[i].value)
            height = MAX(height, slp_facts(g, bundle->lanes[i].value)->height);
    Demand demand = {height << 32 | (uint64_t)!bundle->wish << 31 | g->demand_serial++, bundle};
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

/* Adds the bundle's scalars that could still be packed, each once for each stamp. */
static void add_open_lanes(Graph *g, const Bundle *bundle, uint32_t stamp, Terms *open) {
    for (uint32_t i = 0; i < bundle->count; i++) {
        IrValue *value = bundle->lanes[i].value;
        if (!value || !slp_is_packable(value))
            continue;
        Fate *fate = slp_fate(g, value);
        bool taken = fate->home || (fate->promised && bundle->regrouped && !bundle->wish);
        if (!taken && fate->stamp != stamp)
            VEC_PUSH(&g->arena, *open, (Term){value, false});
        fate->stamp = stamp;
    }
}

/* Whether the lanes repeat, or lie in packs already and would need a shuffle to get here. */
static bool is_scattered(Graph *g, const Bundle *bundle) {
    uint32_t stamp = slp_new_stamp(g), homeless = 0, in_place = 0;
    const Fate *first = slp_fate(g, bundle->lanes[0].value);
    for (uint32_t i = 0; i < bundle->count; i++) {
        Fate *fate = slp_fate(g, bundle->lanes[i].value);
        if (fate->stamp == stamp)
            return true;
        fate->stamp = stamp;
        homeless += !fate->home;
        in_place += fate->home && fate->home == first->home &&
                    (fate->home->count == bundle->count ||
                     (fate->lane == first->lane + i && first->lane % bundle->count == 0));
    }
    return homeless != bundle->count && in_place != bundle->count;
}

/* Near the loads it is cheaper to compute lanes again than to move them: a load can start at any
 * address and repeat lanes for free. */
static void recompute_scattered_lanes(Graph *g, Bundle *bundle) {
    const IrValue *first = bundle->lanes[0].value;
    bool cheap = true;
    for (uint32_t i = 0; i < bundle->count; i++) {
        const IrValue *value = bundle->lanes[i].value;
        if (!value || !slp_is_packable(value) || value->op != first->op || value->op == IR_PHI ||
            value->block != first->block || slp_facts(g, value)->height > RECOMPUTE_HEIGHT ||
            !slp_facts(g, value)->anchor)
            return;
        cheap &= slp_facts(g, value)->cheap;
    }
    if (!is_scattered(g, bundle) || !slp_has_room(g, bundle->count))
        return;
    g->mattered |= CHOICE_RECOMPUTE;
    if (cheap == g->strategy.recompute)
        return;
    for (uint32_t i = 0; i < bundle->count; i++)
        bundle->lanes[i].value = slp_stand_in(g, (Term){bundle->lanes[i].value, false}, NULL);
}

static void promise(Graph *g, Terms class) {
    const IrValue *first = class.items[0].value;
    uint32_t most = MIN(8 * slp_register_lanes(g, first->type), MAX_PACK_LANES);
    for (uint32_t at = 0; at < class.count; at += most) {
        Bundle *wish = slp_new_bundle(g, first->type, MIN(class.count - at, most), first->block);
        wish->wish = wish->regrouped = true;
        memcpy(wish->lanes, class.items + at, wish->count * sizeof(Term));
        slp_demand(g, wish);
    }
    VEC_EACH (term, class)
        slp_fate(g, term.value)->promised = true;
}

static void regroup_pool(Graph *g) {
    Terms open = {0};
    uint32_t stamp = slp_new_stamp(g);
    VEC_EACH (bundle, g->pool)
        add_open_lanes(g, bundle, stamp, &open);
    TermGroups classes = slp_classify(g, &open, true);
    VEC_EACH (class, classes) {
        uint32_t least = slp_least_lanes(g, class.items[0].value->type);
        if (class.count < least)
            continue;
        TermGroups parts = slp_refine(g, class, least);
        VEC_EACH (part, parts)
            promise(g, part);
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

static bool has_other_lanes(Graph *g, const Bundle *bundle, const Terms *open) {
    uint32_t stamp = slp_new_stamp(g);
    VEC_EACH (term, *open)
        slp_fate(g, term.value)->stamp = stamp;
    for (uint32_t i = 0; i < bundle->count; i++)
        if (!bundle->lanes[i].value || slp_fate(g, bundle->lanes[i].value)->stamp != stamp)
            return true;
    return false;
}

/* Leaves the bundle's scalars to regrouping, if the strategy is for that and they are unlike. */
static bool set_aside(Graph *g, Bundle *bundle, const Terms *open) {
    Form form;
    if (bundle->regrouped)
        return false;
    bool unlike = !has_one_opcode(open) || !slp_common_form(g, open, &form) ||
                  has_other_lanes(g, bundle, open);
    if (!unlike && open->count >= 2 * slp_least_lanes(g, bundle->type)) {
        TermGroups parts = slp_refine(g, *open, slp_least_lanes(g, bundle->type));
        unlike = parts.count > 1;
    }
    if (unlike)
        g->mattered |= CHOICE_REGROUP;
    if (!unlike || !g->strategy.regroup_bits)
        return false;
    VEC_PUSH(&g->arena, g->pool, bundle);
    return true;
}

static Pack *find_pack(Graph *g, Bundle *bundle) {
    if (bundle->scalar || slp_splat_value(bundle))
        return NULL;
    if (!bundle->regrouped)
        recompute_scattered_lanes(g, bundle);
    Term room[MAX_LANES];
    Terms open = {room, 0, MAX_LANES};
    add_open_lanes(g, bundle, slp_new_stamp(g), &open);
    if (!open.count)
        return NULL;
    Pack *scan = slp_pack_scan(g, bundle);
    if (scan)
        return scan;
    if (slp_prefers_across(g, &open)) {
        bundle->refusal = "each lane is a long sum of its own";
        return slp_pack_fold(g, &open);
    }
    if (set_aside(g, bundle, &open))
        return NULL;
    Pack *pack = slp_make_alike(g, bundle, &open);
    if (pack)
        slp_find_operands(g, pack);
    return pack;
}

void slp_grow(Graph *g) {
    while (g->demands.count || g->pool.count) {
        if (!g->demands.count)
            regroup_pool(g);
        Bundle *bundle = next_demand(g);
        Pack *pack = bundle->first_home = find_pack(g, bundle);
        if (!pack)
            continue;
        slp_claim(g, pack);
        for (uint32_t n = pack->operands.count; n--;)
            slp_demand(g, pack->operands.items[n]);
    }
}
