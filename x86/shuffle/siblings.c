/* Plans fewer goals than were asked for, where the others then take a step each.
 *
 * A goal whose bytes a sibling holds can be made from that sibling. And two goals that each fill a
 * part of a register can be planned as one, which halves their network, as in the transpose of
 * eight rows of eight bytes. Each is kept only if it beats planning the goals as they are. */
#include "base/bits.h"
#include "x86/shuffle/plan.h"

enum {
    YMM_COST = 4,     /* Code that had no ymm register then needs vzeroupper. */
    LATENCY_COST = 2, /* A goal that is made from another waits for it. */
    PICKING_COST = 2, /* A store of an upper lane, over a plain one. */
};

/* The goals that are planned, and for each goal the way to it: a goal whose node `n` is root `n`.
 */
typedef struct {
    Goal roots[MAX_GOALS], ways[MAX_GOALS];
    uint32_t root_count;
    int surcharge; /* On the cost of the steps. */
} Derivation;

/* The power of two that covers the goal's defined bytes. */
static uint32_t length_of(const Goal *goal) {
    uint32_t end = WIDTH;
    while (end > 4 && goal->at[end - 1] == MASK_UNDEF)
        end--;
    return (uint32_t)next_power_of_two(end);
}

static uint32_t least_source_byte(const Goal *goal) {
    uint32_t least = UINT32_MAX;
    for (uint32_t i = 0; i < WIDTH; i++)
        least = MIN(least, (uint32_t)goal->at[i]);
    return least;
}

/* Pairs the shortest goals, each with the one that reads the next bytes. */
static void pair_up(Derivation *d, const Goal *goals, uint32_t count, uint32_t stored,
                    uint32_t unit) {
    uint64_t order[MAX_GOALS];
    uint32_t length = HALF;
    for (uint32_t g = 0; g < count; g++) {
        length = MIN(length, length_of(&goals[g]));
        insert_key(order, g, (uint64_t)least_source_byte(&goals[g]) * MAX_GOALS + g);
    }

    /* A store can pick the second of a pair by itself, which saves the step to it. */
    int step = x86_moves[length == HALF ? MOVE_VEXTRACTI128 : MOVE_VPSHUFD].cost;
    d->surcharge = length == HALF ? YMM_COST : 0;
    uint32_t single = NO_NODE;
    for (uint32_t n = 0; n < count; n++) {
        uint32_t g = order[n] % MAX_GOALS, root = single, start = length,
                 size = length_of(&goals[g]);
        if (size == length && single != NO_NODE) {
            memcpy(&d->roots[root].at[start], goals[g].at, length * sizeof(int32_t));
            d->surcharge += stored >> g & 1 && length > 4 ? PICKING_COST - step : 1;
            single = NO_NODE;
        } else {
            root = d->root_count++;
            start = 0;
            d->roots[root] = goals[g];
            single = size == length ? root : single;
        }

        clear_goal(&d->ways[g]);
        for (uint32_t i = 0; i < size; i += unit)
            d->ways[g].at[i] = byte_of(root, start + i);
    }
}

/* Finds the way to `goal` from a root, if that has all its bytes. */
static bool find_way(const Goal *goal, const Derivation *d, uint32_t root, uint32_t unit,
                     Goal *way) {
    const int32_t *held = d->roots[root].at;
    *way = *goal;
    for (uint32_t i = 0; i < WIDTH; i += unit) {
        uint32_t distance = 0; /* The nearest place is the cheapest. */
        while (goal->at[i] >= 0 && held[i ^ distance] != goal->at[i])
            if ((distance += unit) == WIDTH)
                return false;
        if (goal->at[i] != MASK_UNDEF && held[i ^ distance] == goal->at[i])
            way->at[i] = byte_of(root, i ^ distance);
    }
    return true;
}

/* A goal is a root unless an earlier root has all its bytes. */
static void derive(Derivation *d, const Goal *goals, uint32_t count, uint32_t unit) {
    d->surcharge = LATENCY_COST;
    for (uint32_t g = 0; g < count; g++) {
        uint32_t root = 0;
        d->roots[d->root_count] = goals[g];
        while (!find_way(&goals[g], d, root, unit, &d->ways[g]))
            root++;
        d->root_count += root == d->root_count;
    }
}

/* Each is compared with the one before it. */
typedef enum { AS_THEY_ARE, IN_PAIRS, FROM_SIBLINGS } Approach;

static void plan(Planner *planner, Approach approach, const Goal *goals, uint32_t count,
                 uint32_t stored, uint32_t *results) {
    if (approach == AS_THEY_ARE) {
        x86_plan_loads(planner, goals, count, results);
        return;
    }

    Network *network = &planner->network;
    uint32_t first = network->nodes.count, nodes[MAX_GOALS];
    plan(planner, approach - 1, goals, count, stored, results);
    int cost = x86_network_cost(network, first);
    if (count == 1 || cost <= 6 * (int)count) /* A step each cannot be beaten. */
        return;

    Derivation d;
    d.root_count = 0;
    if (approach == IN_PAIRS)
        pair_up(&d, goals, count, stored, planner->unit);
    else
        derive(&d, goals, count, planner->unit);
    if (d.root_count == count)
        return;

    network->nodes.count = first;
    plan(planner, IN_PAIRS, d.roots, d.root_count, 0, nodes);
    x86_rename_sources(d.ways, count, nodes);
    x86_build_goals(planner, d.ways, count, results);
    if (x86_network_cost(network, first) + d.surcharge < cost)
        return;
    network->nodes.count = first;
    plan(planner, approach - 1, goals, count, stored, results);
}

void x86_plan(Planner *planner, const Goal *goals, uint32_t count, uint32_t stored,
              uint32_t *results) {
    Goal thinned[MAX_GOALS];
    memcpy(thinned, goals, count * sizeof *goals);
    x86_thin_goals(planner, thinned, count);
    plan(planner, FROM_SIBLINGS, thinned, count, stored, results);
}
