/* Chooses the order of each pack's lanes over the whole graph.
 *
 * Packs that feed each other with no shuffle between them form a *group*. Permuting a whole group
 * changes only the shuffles at its border, so that is the move of a local search. The orders tried
 * are those that make one border shuffle vanish. */
#include "base/sets.h"
#include "base/sort.h"
#include "ir/mask.h"
#include "slp/cost.h"
#include "slp/extend/extend.h"
#include "slp/shuffle_builder.h"

enum { MOST_BORDERS_TRIED = 8, STEPS_PER_VALUE = 4, FREE_STEPS = 12000, TIE_BREAK_SCALE = 16 };

typedef struct {
    Packs members;
    VEC(Bundle *) inputs;  /* The members' operands that are shuffled. */
    VEC(Bundle *) outputs; /* Other packs' operands that take lanes from members. */
} Group;

typedef struct {
    Graph *g;
    Arena scratch;
    uint32_t *sets;             /* The groups, of packs by id. */
    Table tried;                /* Borders often ask for the same order. */
    int64_t steps;              /* What is left of the budget, in lanes visited. */
    int32_t unmoved[MAX_LANES]; /* The order that leaves a group as it stands. */
} Search;

/* The pack that an operand takes as it stands, if its lanes can be permuted. */
static Pack *direct_source(const Pack *user, const Bundle *operand) {
    Pack *source = slp_is_identity(operand) ? operand->sources.items[0].pack : NULL;
    return source && slp_is_lanewise(user) && slp_is_lanewise(source) ? source : NULL;
}

static void add_output(Search *s, Group *groups, const Pack *user, Bundle *operand) {
    VEC_EACH (supply, operand->sources) {
        if (!supply.pack || !slp_is_lanewise(supply.pack) ||
            set_of(s->sets, supply.pack->id) == set_of(s->sets, user->id))
            continue;
        Group *group = &groups[set_of(s->sets, supply.pack->id)];
        if (!group->outputs.count || VEC_LAST(group->outputs) != operand)
            VEC_PUSH(&s->scratch, group->outputs, operand);
    }
}

/* By the id of each group's set. */
static Group *find_groups(Search *s) {
    Graph *g = s->g;
    s->sets = NEW_ARRAY(&s->scratch, uint32_t, g->packs.count);
    VEC_EACH (pack, g->order)
        VEC_EACH (operand, pack->operands)
            if (pack->live && direct_source(pack, operand))
                join_sets(s->sets, direct_source(pack, operand)->id, pack->id);
    Group *groups = NEW_ARRAY(&s->scratch, Group, g->packs.count);
    VEC_EACH (pack, g->order) {
        Group *group = &groups[set_of(s->sets, pack->id)];
        if (pack->live && slp_is_lanewise(pack))
            VEC_PUSH(&s->scratch, group->members, pack);
        VEC_EACH (operand, pack->operands) {
            /* A reduction takes its terms in whatever order they come. */
            if (!pack->live || !operand->sources.count || direct_source(pack, operand) ||
                pack->kind == PACK_REDUCTION)
                continue;
            VEC_PUSH(&s->scratch, group->inputs, operand);
            add_output(s, groups, pack, operand);
        }
    }
    return groups;
}

#define PERMUTE(Type, items, order, count)          \
    do {                                            \
        Type old[MAX_LANES];                        \
        memcpy(old, items, (count) * sizeof(Type)); \
        for (uint32_t at = 0; at < (count); at++)   \
            (items)[at] = old[(order)[at]];         \
    } while (0)

/* Lane `i` of each member becomes what lane `order[i]` was. */
static void permute(Search *s, const Group *group, const int32_t *order) {
    VEC_EACH (pack, group->members) {
        PERMUTE(PackLane, pack->lanes, order, pack->count);
        slp_claim(s->g, pack);
        pack->relaid = true;
        VEC_EACH (operand, pack->operands)
            if (!operand->scalar)
                PERMUTE(Term, operand->lanes, order, pack->count);
        s->steps -= pack->count;
    }
    VEC_EACH (pack, group->members)
        VEC_EACH (operand, pack->operands)
            slp_resolve(s->g, operand);
    VEC_EACH (bundle, group->outputs)
        slp_resolve(s->g, bundle);
}

static bool is_member(const Search *s, const Group *group, const Pack *pack) {
    return pack && slp_is_lanewise(pack) &&
           set_of(s->sets, pack->id) == set_of(s->sets, group->members.items[0]->id);
}

/* An order that is priced without being carried out. */
typedef struct {
    const Group *group;
    const int32_t *order, *inverse;
    Table seen;
} Trial;

/* What the bundle's shuffle would cost. Its own lanes move only if it `is_input` to the group. */
static int64_t bundle_cost(Search *s, Trial *trial, const Bundle *bundle, bool is_input) {
    Supply sources[MAX_LANES];
    int32_t mask[MAX_LANES], renumbered[MAX_LANES];
    bool moves[MAX_LANES];
    Bundle moved = *bundle;
    moved.mask = mask;
    moved.sources.items = sources;
    moved.sources.count = 0;
    ir_mask_compose(mask, bundle->mask, bundle->count, is_input ? trial->order : s->unmoved,
                    bundle->count);

    VEC_EACH (supply, bundle->sources) {
        renumbered[supply_index] = -1;
        moves[supply_index] = is_member(s, trial->group, supply.pack);
    }
    for (uint32_t i = 0; i < bundle->count; i++) {
        Origin old = slp_origin(&moved, i);
        if (old.source < 0)
            continue;
        if (renumbered[old.source] < 0) {
            renumbered[old.source] = (int32_t)moved.sources.count;
            sources[moved.sources.count++] = bundle->sources.items[old.source];
        }
        int32_t lane = moves[old.source] ? trial->inverse[old.lane] : (int32_t)old.lane;
        mask[i] = renumbered[old.source] * MAX_LANES + lane;
    }

    s->steps -= bundle->count;
    if (!table_add(&s->scratch, &trial->seen, slp_hash_shuffle(&moved)))
        return 0;

    /* Between equals, the order with fewer shuffles in the IR wins. */
    int64_t cost = (int64_t)slp_shuffle_cost(s->g, &moved) * TIE_BREAK_SCALE;
    return (cost + !slp_is_identity(&moved)) * slp_weight(s->g, bundle->block);
}

/* Stops once the sum has reached `bound`. */
static int64_t border_cost(Search *s, const Group *group, const int32_t *order, int64_t bound) {
    int32_t inverse[MAX_LANES];
    ir_mask_invert(inverse, order, group->members.items[0]->count);
    Trial trial = {group, order, inverse, {0}};
    int64_t cost = 0;
    VEC_EACH (bundle, group->inputs)
        cost += cost < bound ? bundle_cost(s, &trial, bundle, true) : 0;
    VEC_EACH (bundle, group->outputs)
        cost += cost < bound ? bundle_cost(s, &trial, bundle, false) : 0;
    return cost;
}

static int compare_keys(const void *a, const void *b, const void *context) {
    const uint64_t *keys = context;
    return ORDER(keys[*(const int32_t *)a], keys[*(const int32_t *)b]);
}

static void order_by_keys(int32_t *order, const uint64_t *keys, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        order[i] = (int32_t)i;
    sort_items(order, count, sizeof *order, compare_keys, keys);
}

/* The order in which a bundle's lanes lie in its sources. */
static void order_of_sources(int32_t *order, const Bundle *bundle) {
    uint64_t keys[MAX_LANES];
    for (uint32_t i = 0; i < bundle->count; i++)
        keys[i] = (uint32_t)bundle->mask[i];
    order_by_keys(order, keys, bundle->count);
}

/* The order in which a bundle asks for the group's lanes. */
static void order_of_use(const Search *s, int32_t *order, const Group *group, const Bundle *bundle,
                         uint32_t count) {
    uint64_t keys[MAX_LANES];
    memset(keys, 0xff, count * sizeof *keys);
    for (uint32_t i = bundle->count; i--;) {
        Origin origin = slp_origin(bundle, i);
        if (origin.source >= 0 && is_member(s, group, bundle->sources.items[origin.source].pack))
            keys[origin.lane] = i;
    }
    order_by_keys(order, keys, count);
}

/* Keeps the order if it lowers `*cost`. */
static void try_order(Search *s, const Group *group, const int32_t *order, int64_t *cost) {
    uint32_t count = group->members.items[0]->count;
    if (s->steps < 0 || ir_mask_is_identity(order, count, count))
        return;

    uint64_t attempt = hash_mix(group->members.items[0]->id, (uint64_t)*cost);
    if (!table_add(&s->scratch, &s->tried, hash_bytes(attempt, order, count * sizeof *order)))
        return;

    int64_t estimate = border_cost(s, group, order, *cost);
    if (estimate < *cost) {
        permute(s, group, order);
        *cost = estimate;
    }
}

static bool needs_shuffles(const Group *group) {
    VEC_EACH (bundle, group->inputs)
        if (!slp_is_identity(bundle))
            return true;
    VEC_EACH (bundle, group->outputs)
        if (!slp_is_identity(bundle))
            return true;
    return false;
}

static void improve(Search *s, const Group *group) {
    uint32_t count = group->members.items[0]->count;
    int32_t order[MAX_LANES];
    int64_t cost = border_cost(s, group, s->unmoved, INT64_MAX);
    for (uint32_t n = 0; n < MIN(group->inputs.count, MOST_BORDERS_TRIED); n++) {
        order_of_sources(order, group->inputs.items[n]);
        try_order(s, group, order, &cost);
    }
    for (uint32_t n = 0; n < MIN(group->outputs.count, MOST_BORDERS_TRIED); n++) {
        order_of_use(s, order, group, group->outputs.items[n], count);
        try_order(s, group, order, &cost);
    }
}

/* A reduction is at no group's border, so its masks are stale. */
static void sort_reduction_terms(Graph *g, const Pack *pack) {
    VEC_EACH (operand, pack->operands) {
        int32_t order[MAX_LANES];
        slp_resolve(g, operand);
        order_of_sources(order, operand);
        PERMUTE(Term, operand->lanes, order, operand->count);
        slp_resolve(g, operand);
    }
}

void slp_choose_layouts(Graph *g) {
    Search s = {.g = g, .steps = FREE_STEPS + (int64_t)STEPS_PER_VALUE * g->uses.value_count};
    for (int32_t i = 0; i < MAX_LANES; i++)
        s.unmoved[i] = i;

    const Group *groups = find_groups(&s);
    VEC_EACH (pack, g->order) {
        const Group *group = &groups[pack->id];
        if (s.steps > 0 && group->members.count && needs_shuffles(group))
            improve(&s, group);
    }
    arena_free(&s.scratch);

    VEC_EACH (pack, g->order)
        if (pack->kind == PACK_REDUCTION)
            sort_reduction_terms(g, pack);
}
