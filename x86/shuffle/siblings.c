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
};

/* Whether there are siblings that take more than a step each. */
static bool has_long_ways(int cost, uint32_t count) {
    return count > 1 && cost > 6 * (int)count;
}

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

/* Goal `g` is in `goals[pair_of[g]]`, from byte `length` on if its bit in `seconds` is set. */
typedef struct {
    Goal goals[MAX_GOALS];
    uint32_t count, length, pair_of[MAX_GOALS], seconds;
} Pairing;

/* Pairs the shortest goals, each with the one that reads the next bytes. */
static void pair_up(Pairing *pairing, const Goal *goals, uint32_t count) {
    uint64_t order[MAX_GOALS];
    pairing->count = pairing->seconds = 0;
    pairing->length = HALF;
    for (uint32_t g = 0; g < count; g++) {
        pairing->length = MIN(pairing->length, length_of(&goals[g]));
        order[g] = (uint64_t)least_source_byte(&goals[g]) * MAX_GOALS + g;
        for (uint32_t k = g; k > 0 && order[k] < order[k - 1]; k--)
            SWAP(order[k], order[k - 1]);
    }

    Goal *single = NULL;
    for (uint32_t n = 0; n < count; n++) {
        uint32_t g = order[n] % MAX_GOALS;
        bool is_short = length_of(&goals[g]) == pairing->length;
        if (is_short && single) {
            memcpy(&single->at[pairing->length], goals[g].at, pairing->length * sizeof(int32_t));
            pairing->pair_of[g] = (uint32_t)(single - pairing->goals);
            pairing->seconds |= 1U << g;
            single = NULL;
        } else {
            pairing->pair_of[g] = pairing->count;
            single = is_short ? &pairing->goals[pairing->count] : single;
            pairing->goals[pairing->count++] = goals[g];
        }
    }
}

static void plan_thinned(Planner *planner, const Goal *goals, uint32_t count, uint32_t stored,
                         uint32_t *results);

/* Returns the cost, to which a store adds little: it can pick the upper lane by itself. */
static int plan_pairs(Planner *planner, const Pairing *pairing, uint32_t count, uint32_t stored,
                      uint32_t *results) {
    uint32_t nodes[MAX_GOALS], first = planner->network.nodes.count;
    plan_thinned(planner, pairing->goals, pairing->count, 0, nodes);
    int cost =
        x86_network_cost(&planner->network, first) + (pairing->length == HALF ? YMM_COST : 0);
    for (uint32_t g = 0; g < count; g++) {
        results[g] = nodes[pairing->pair_of[g]];
        if (!(pairing->seconds >> g & 1))
            continue;
        Goal second;
        clear_goal(&second);
        for (uint32_t i = 0; i < pairing->length; i += planner->unit)
            second.at[i] = byte_of(results[g], pairing->length + i);
        x86_build_goals(planner, &second, 1, &results[g]);
        cost += stored >> g & 1 && pairing->length > 4
                    ? 2
                    : planner->network.nodes.items[results[g]].move->cost + 1;
    }
    return cost;
}

static void plan_thinned(Planner *planner, const Goal *goals, uint32_t count, uint32_t stored,
                         uint32_t *results) {
    Network *network = &planner->network;
    uint32_t first = network->nodes.count;
    x86_plan_loads(planner, goals, count, results);
    int apart = x86_network_cost(network, first);
    if (!has_long_ways(apart, count))
        return;

    Pairing pairing;
    pair_up(&pairing, goals, count);
    if (!pairing.seconds)
        return;

    network->nodes.count = first;
    if (plan_pairs(planner, &pairing, count, stored, results) < apart)
        return;
    network->nodes.count = first;
    x86_plan_loads(planner, goals, count, results);
}

/* Rewrites `goal` over a node 0 that holds `sibling`, if that has all its bytes. */
static bool derive(const Goal *goal, const Goal *sibling, uint32_t unit, Goal *derived) {
    *derived = *goal;
    for (uint32_t i = 0; i < WIDTH; i += unit) {
        uint32_t distance = 0; /* The nearest place is the cheapest. */
        while (goal->at[i] >= 0 && sibling->at[i ^ distance] != goal->at[i])
            if ((distance += unit) == WIDTH)
                return false;
        derived->at[i] = goal->at[i] < 0 ? goal->at[i] : byte_of(0, i ^ distance);
    }
    return true;
}

/* The goals that are planned, and for each goal one of those and the way from there to it. */
typedef struct {
    Goal roots[MAX_GOALS], ways[MAX_GOALS];
    uint32_t root_count, root_of[MAX_GOALS];
} Derivations;

static void find_derivations(Derivations *derivations, const Goal *goals, uint32_t count,
                             uint32_t unit) {
    derivations->root_count = 0;
    for (uint32_t g = 0; g < count; g++) {
        uint32_t root = 0;
        derivations->roots[derivations->root_count] = goals[g];
        while (!derive(&goals[g], &derivations->roots[root], unit, &derivations->ways[g]))
            root++;
        derivations->root_count += root == derivations->root_count;
        derivations->root_of[g] = root;
    }
}

static void plan_derivations(Planner *planner, Derivations *derivations, uint32_t count,
                             uint32_t *results) {
    uint32_t nodes[MAX_GOALS];
    plan_thinned(planner, derivations->roots, derivations->root_count, 0, nodes);
    for (uint32_t g = 0; g < count; g++) {
        const Goal *root = &derivations->roots[derivations->root_of[g]];
        int32_t *bytes = derivations->ways[g].at;
        for (uint32_t i = 0; i < WIDTH; i++)
            if (bytes[i] >= 0 || (bytes[i] == MASK_ZERO && root->at[i] == MASK_ZERO))
                bytes[i] =
                    byte_of(nodes[derivations->root_of[g]], bytes[i] < 0 ? i : offset_of(bytes[i]));
    }
    x86_build_goals(planner, derivations->ways, count, results);
}

void x86_plan(Planner *planner, const Goal *goals, uint32_t count, uint32_t stored,
              uint32_t *results) {
    Network *network = &planner->network;
    Goal thinned[MAX_GOALS];
    memcpy(thinned, goals, count * sizeof *goals);
    x86_thin_goals(planner, thinned, count);
    plan_thinned(planner, thinned, count, stored, results);
    int cost = x86_network_cost(network, network->inputs.count);
    if (!has_long_ways(cost, count))
        return;

    Derivations derivations;
    find_derivations(&derivations, thinned, count, planner->unit);
    if (derivations.root_count == count)
        return;

    network->nodes.count = network->inputs.count;
    plan_derivations(planner, &derivations, count, results);
    if (x86_network_cost(network, network->inputs.count) + LATENCY_COST < cost)
        return;
    network->nodes.count = network->inputs.count;
    plan_thinned(planner, thinned, count, stored, results);
}
