/* Chooses the order of each pack's lanes over the whole graph.
 *
 * Packs that feed each other with no shuffle between them form a *group*. Permuting a whole group
 * changes only the shuffles at its border, so that is the move of a local search. The orders tried
 * are those that make one border shuffle vanish, and those that exchange two bits of the lane's
 * index, which turn shuffles across the halves of a register into cheap ones within them. */
#include "slp/graph.h"

#include "base/bits.h"
#include "base/sort.h"
#include "ir/mask.h"

enum { ROUNDS = 3, MOST_BORDERS_TRIED = 8, STEPS_PER_VALUE = 4, FREE_STEPS = 40000 };

typedef struct {
    Packs members;
    VEC(Bundle *) inputs;  /* The members' operands that are shuffled. */
    VEC(Bundle *) outputs; /* Other packs' operands that take lanes from members. */
} Group;

typedef struct {
    Graph *g;
    Arena scratch;
    PackSets sets;              /* The groups. */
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
            slp_set_of(s->sets, supply.pack) == slp_set_of(s->sets, user))
            continue;
        Group *group = &groups[slp_set_of(s->sets, supply.pack)];
        if (!group->outputs.count || VEC_LAST(group->outputs) != operand)
            VEC_PUSH(&s->scratch, group->outputs, operand);
    }
}

/* By the id of each group's set. */
static Group *find_groups(Search *s) {
    Graph *g = s->g;
    s->sets = slp_new_sets(g, &s->scratch);
    VEC_EACH (pack, g->order)
        VEC_EACH (operand, pack->operands)
            if (pack->live && direct_source(pack, operand))
                slp_join_sets(s->sets, direct_source(pack, operand), pack);
    Group *groups = NEW_ARRAY(&s->scratch, Group, g->packs.count);
    VEC_EACH (pack, g->order) {
        Group *group = &groups[slp_set_of(s->sets, pack)];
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
           slp_set_of(s->sets, pack) == slp_set_of(s->sets, group->members.items[0]);
}

/* An order that is priced without being carried out. */
typedef struct {
    const Group *group;
    const int32_t *order, *inverse;
    bool exactly;
    Table seen;
} Trial;

/* What the bundle's shuffle would cost. Its own lanes move only if it `is_input` to the group. */
static int64_t bundle_cost(Search *s, Trial *trial, const Bundle *bundle, bool is_input) {
    Supply sources[MAX_LANES];
    Origin origins[MAX_LANES];
    int16_t renumbered[MAX_LANES];
    bool moves[MAX_LANES];
    Bundle moved = *bundle;
    moved.origins = origins;
    moved.sources.items = sources;
    moved.sources.count = 0;
    VEC_EACH (supply, bundle->sources) {
        renumbered[supply_index] = -1;
        moves[supply_index] = is_member(s, trial->group, supply.pack);
    }
    for (uint32_t i = 0; i < bundle->count; i++) {
        Origin old = origins[i] = bundle->origins[is_input ? (uint32_t)trial->order[i] : i];
        if (old.source < 0)
            continue;
        if (renumbered[old.source] < 0) {
            renumbered[old.source] = (int16_t)moved.sources.count;
            sources[moved.sources.count++] = bundle->sources.items[old.source];
        }
        origins[i] = (Origin){renumbered[old.source],
                              moves[old.source] ? (uint16_t)trial->inverse[old.lane] : old.lane};
    }
    s->steps -= bundle->count;
    void **known = table_slot(&s->scratch, &trial->seen, slp_hash_shuffle(&moved), NULL, NULL);
    if (*known)
        return 0;
    *known = s;
    /* Between equals, the order with fewer shuffles in the IR wins. */
    return ((int64_t)slp_shuffle_cost(s->g, &moved, trial->exactly) * 16 +
            !slp_is_identity(&moved)) *
           slp_weight(s->g, bundle->block);
}

static int64_t border_cost(Search *s, const Group *group, const int32_t *order, bool exactly) {
    int32_t inverse[MAX_LANES];
    ir_mask_invert(inverse, order, group->members.items[0]->count);
    Trial trial = {group, order, inverse, exactly, {0}};
    int64_t cost = 0;
    VEC_EACH (bundle, group->inputs)
        cost += bundle_cost(s, &trial, bundle, true);
    VEC_EACH (bundle, group->outputs)
        cost += bundle_cost(s, &trial, bundle, false);
    return cost;
}

static int compare_keys(const void *a, const void *b, const void *keys) {
    uint64_t x = ((const uint64_t *)keys)[*(const int32_t *)a],
             y = ((const uint64_t *)keys)[*(const int32_t *)b];
    return (x > y) - (x < y);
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
        keys[i] = (uint64_t)(uint16_t)bundle->origins[i].source << 16 | bundle->origins[i].lane;
    order_by_keys(order, keys, bundle->count);
}

/* The order in which a bundle asks for the group's lanes. */
static void order_of_use(const Search *s, int32_t *order, const Group *group, const Bundle *bundle,
                         uint32_t count) {
    uint64_t keys[MAX_LANES];
    memset(keys, 0xff, count * sizeof *keys);
    for (uint32_t i = bundle->count; i--;) {
        Origin origin = bundle->origins[i];
        if (origin.source >= 0 && is_member(s, group, bundle->sources.items[origin.source].pack))
            keys[origin.lane] = i;
    }
    order_by_keys(order, keys, count);
}

/* Keeps the order if it lowers the estimate `*cost` and, where there is time to ask it, the planner
 * agrees. */
static bool try_order(Search *s, const Group *group, const int32_t *order, int64_t *cost) {
    uint32_t count = group->members.items[0]->count;
    if (s->steps < 0 || ir_mask_is_identity(order, count, count))
        return false;
    int64_t estimate = border_cost(s, group, order, false);
    if (estimate >= *cost || (slp_is_small(s->g) && border_cost(s, group, order, true) >=
                                                        border_cost(s, group, s->unmoved, true)))
        return false;
    permute(s, group, order);
    *cost = estimate;
    return true;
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

static bool improve(Search *s, const Group *group) {
    uint32_t count = group->members.items[0]->count;
    int32_t order[MAX_LANES];
    int64_t cost = border_cost(s, group, s->unmoved, false);
    bool improved = false;
    for (uint32_t n = 0; n < MIN(group->inputs.count, MOST_BORDERS_TRIED); n++) {
        order_of_sources(order, group->inputs.items[n]);
        improved |= try_order(s, group, order, &cost);
    }
    for (uint32_t n = 0; n < MIN(group->outputs.count, MOST_BORDERS_TRIED); n++) {
        order_of_use(s, order, group, group->outputs.items[n], count);
        improved |= try_order(s, group, order, &cost);
    }
    for (uint32_t high = count / 2; is_power_of_two(count) && count >= 8 && high > 1; high /= 2)
        for (uint32_t low = high / 2; low; low /= 2) {
            for (uint32_t i = 0; i < count; i++)
                order[i] = (int32_t)(!(i & high) == !(i & low) ? i : i ^ high ^ low);
            improved |= try_order(s, group, order, &cost);
        }
    return improved;
}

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
    bool again = true;
    for (int round = 0; round < ROUNDS && again && s.steps > 0; round++) {
        Group *groups = find_groups(&s);
        again = false;
        VEC_EACH (pack, g->order) {
            const Group *group = &groups[pack->id];
            if (s.steps > 0 && group->members.count && needs_shuffles(group))
                again |= improve(&s, group);
        }
        arena_free(&s.scratch);
    }
    VEC_EACH (pack, g->order)
        if (pack->kind == PACK_REDUCTION)
            sort_reduction_terms(g, pack);
}
