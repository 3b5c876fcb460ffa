/* Chooses how bytes come in from memory and from general registers.
 *
 * A goal is either assembled in place, or its memory is cut into windows that are loaded side by
 * side and then shuffled as registers. Each way of cutting, a tiling, is priced for all the goals
 * together, and the cheapest is built. */
#include "base/bits.h"
#include "x86/shuffle/plan.h"

/* Which windows go to the upper half of a register. */
typedef enum __attribute__((packed)) {
    AS_THEY_COME,
    BY_USE,    /* Those that the goal's upper half reads. */
    BY_ADDRESS /* The later half of them. */
} Sharing;

typedef struct {
    uint8_t window; /* Its size; 0 to assemble each goal as it is. */
    uint8_t align;  /* Windows on a grid are more often shared. */
    Sharing sharing;
    uint8_t unit;   /* It is not worth trying on wider lanes. */
    bool is_common; /* A rough search tries it. */
} Tiling;

/* Of equal tilings the first wins. */
// clang-format off
static const Tiling tilings[] = {
    { 0,  0, AS_THEY_COME, 4, true},
    {16, 16, BY_USE,       4, true},
    {32, 32, AS_THEY_COME, 4, true},
    {16, 16, AS_THEY_COME, 4, false},
    {16, 16, BY_ADDRESS,   2, false},
    {16,  4, BY_USE,       2, false},
    {16,  1, BY_USE,       4, true},
    {16,  1, AS_THEY_COME, 4, true},
    {32,  1, AS_THEY_COME, 4, false},
    { 8,  8, BY_USE,       2, false},
    { 8,  1, BY_USE,       2, false},
    { 8,  1, AS_THEY_COME, 4, false},
    { 4,  1, BY_USE,       2, false},
    { 4,  1, AS_THEY_COME, 4, false},
    { 2,  1, AS_THEY_COME, 2, false},
    { 1,  1, AS_THEY_COME, 1, false},
};
// clang-format on

/* The least of the loaded bytes of `goal` that are in the set. */
static int32_t least_byte(const Goal *goal, uint32_t set) {
    int32_t least = INT32_MAX;
    for (; set; set &= set - 1)
        least = MIN(least, goal->at[trailing_zeros(set)]);
    return least;
}

/* Lays windows over these bytes of the goal side by side in `slots`, from byte `start` of each, and
 * points the goal at them. Returns how many slots that takes. */
static uint32_t lay_windows(const Planner *planner, Tiling tiling, Goal *goal, uint32_t set,
                            uint32_t start, Goal *slots, uint32_t slot_count) {
    uint32_t room = MAX(tiling.window, HALF);
    for (uint32_t at = 0; set; at += tiling.window) {
        int32_t least = least_byte(goal, set);
        uint32_t size = planner->network.inputs.items[node_of(least)].size;
        uint32_t width = MIN(tiling.window, 1U << (bit_length(size) - 1));
        uint32_t offset = offset_of(least) & -MIN(tiling.align, width);
        int32_t window = byte_of(node_of(least), MIN(offset, size - width));
        uint32_t slot = at / room, position = start + at % room;
        if (slot == slot_count)
            clear_goal(&slots[slot_count++]);
        for (uint32_t i = 0; i < width; i += planner->unit)
            slots[slot].at[position + i] = window + (int32_t)i;
        for (uint32_t rest = set; rest; rest &= rest - 1) {
            int32_t *byte = &goal->at[trailing_zeros(rest)];
            if (*byte < window + (int32_t)width) {
                *byte = byte_of(slot, position + (uint32_t)(*byte - window));
                set &= ~(rest & -rest);
            }
        }
    }
    return slot_count;
}

/* The slots that siblings have loaded so far. */
typedef struct {
    Goal slots[MAX_INNER];
    uint32_t nodes[MAX_INNER], count;
} Loaded;

static uint32_t load_slot(Planner *planner, Loaded *known, const Goal *slot) {
    for (uint32_t n = 0; n < known->count; n++)
        if (!memcmp(&known->slots[n], slot, sizeof *slot))
            return known->nodes[n];
    uint32_t n = known->count < MAX_INNER ? known->count++ : 0;
    known->slots[n] = *slot;
    return known->nodes[n] = x86_assemble(planner, slot);
}

static uint32_t upper_bytes(Sharing sharing, const Goal *goal, uint32_t loaded) {
    if (sharing != BY_ADDRESS)
        return sharing == BY_USE ? loaded & ~(uint32_t)LOW_HALF : 0;
    uint32_t upper = loaded;
    while (2 * __builtin_popcount(upper) > __builtin_popcount(loaded)) {
        int32_t least = least_byte(goal, upper);
        for (uint32_t i = 0; i < WIDTH; i++)
            upper &= ~((uint32_t)(goal->at[i] == least) << i);
    }
    return upper;
}

/* Loads the goal's windows, and rewrites it over the registers that hold them. */
static bool tile(Planner *planner, Tiling tiling, Loaded *known, Goal *goal, int limit) {
    const Network *network = &planner->network;
    uint32_t loaded = x86_byte_sets(planner, goal).loaded, first = network->nodes.count;
    uint32_t upper = upper_bytes(tiling.sharing, goal, loaded), nodes[WIDTH];
    Goal slots[WIDTH];
    uint32_t count = lay_windows(planner, tiling, goal, loaded & ~upper, 0, slots, 0);
    count = lay_windows(planner, tiling, goal, upper, HALF, slots, count);

    for (uint32_t n = 0; n < count; n++) {
        nodes[n] = load_slot(planner, known, &slots[n]);
        if (nodes[n] == NO_NODE || x86_network_cost(network, first) >= limit)
            return false;
    }

    for (uint32_t i = 0; i < WIDTH; i++)
        if (loaded >> i & 1)
            goal->at[i] = byte_of(nodes[node_of(goal->at[i])], offset_of(goal->at[i]));
    return true;
}

static bool assemble_in_place(Planner *planner, Goal *goal) {
    uint32_t node = x86_assemble(planner, goal);
    for (uint32_t i = 0; i < WIDTH && node != NO_NODE; i++)
        goal->at[i] = goal->at[i] == MASK_UNDEF ? MASK_UNDEF : byte_of(node, i);
    return node != NO_NODE;
}

/* Rewrites the goals over registers. Returns the cost of the steps that this adds. */
static int load_goals(Planner *planner, Tiling tiling, Goal *goals, uint32_t count, int limit) {
    uint32_t first = planner->network.nodes.count;
    int cost = 0;
    Loaded known;
    known.count = 0;
    for (Goal *goal = goals; goal < goals + count; goal++) {
        if (cost >= limit || !(tiling.window ? tile(planner, tiling, &known, goal, limit - cost)
                                             : assemble_in_place(planner, goal)))
            return NO_PLAN;
        cost = x86_network_cost(&planner->network, first);
    }
    return cost;
}

/* Goals that differ only in how far into their memory they lie take the same tiling. */
static uint64_t hash_shape(const Planner *planner, const Goal *goals, uint32_t count) {
    uint32_t start = UINT16_MAX, end = 0;
    for (const Goal *goal = goals; goal < goals + count; goal++) {
        for (uint32_t i = 0; i < WIDTH; i += planner->unit) {
            start = MIN(start, offset_of(goal->at[i]));
            end = MAX(end, goal->at[i] < 0 ? 0 : offset_of(goal->at[i]));
        }
    }

    start = start < 2 * WIDTH ? 0 : (start & -(uint32_t)WIDTH) - WIDTH;
    uint64_t hash = 2 * planner->unit + planner->is_rough;
    VEC_EACH (input, planner->network.inputs)
        hash = hash_mix(hash, (uint64_t)input.kind << 32 | (MIN(input.size, end + WIDTH) - start));

    for (const Goal *goal = goals; goal < goals + count; goal++)
        for (uint32_t i = 0; i < WIDTH; i += planner->unit)
            hash = hash_mix(hash, (uint32_t)goal->at[i] - (goal->at[i] < 0 ? 0 : start));
    return hash;
}

static bool is_worth_trying(const Planner *planner, const Tiling *tiling, bool is_wide) {
    return tiling->unit >= planner->unit &&
           (is_wide || (tiling->sharing == AS_THEY_COME && tiling->window <= HALF));
}

static int price_tiling(Planner *planner, const Tiling *tiling, const Goal *goals, uint32_t count,
                        int limit) {
    uint32_t first = planner->network.nodes.count;
    Goal tiled[MAX_GOALS];
    memcpy(tiled, goals, count * sizeof *goals);
    int cost = load_goals(planner, *tiling, tiled, count, limit);
    if (cost < limit)
        cost += x86_price_goals(planner, tiled, count, limit - cost);
    planner->network.nodes.count = first;
    return cost;
}

/* How high a rough price may be for its tiling to stay in the running. */
static int with_margin(int best) {
    return best == NO_PLAN ? best : best + best / 10 + 1;
}

/* A rough search prices every tiling, and a full one those that come close to the best. */
static const Tiling *compare_tilings(Planner *planner, const Goal *goals, uint32_t count) {
    uint32_t defined = 0;
    for (uint32_t g = 0; g < count; g++)
        defined |= x86_byte_sets(planner, &goals[g]).defined;

    bool is_rough = planner->is_rough;
    int costs[COUNT(tilings)], least = NO_PLAN;
    const Tiling *best = NULL;
    planner->is_rough = true;
    for (uint32_t n = 0; n < COUNT(tilings); n++) {
        costs[n] = NO_PLAN;
        if (is_worth_trying(planner, &tilings[n], defined > LOW_HALF) &&
            (tilings[n].is_common || !is_rough))
            costs[n] = price_tiling(planner, &tilings[n], goals, count,
                                    is_rough ? least : with_margin(least));
        best = costs[n] < least ? &tilings[n] : best;
        least = MIN(least, costs[n]);
    }

    planner->is_rough = is_rough;
    int surest = NO_PLAN;
    for (uint32_t n = 0; n < COUNT(tilings) && !is_rough; n++) {
        if (costs[n] >= with_margin(least))
            continue;
        int cost = price_tiling(planner, &tilings[n], goals, count, surest);
        best = cost < surest ? &tilings[n] : best;
        surest = MIN(surest, cost);
    }
    return best;
}

static const Tiling *choose_tiling(Planner *planner, const Goal *goals, uint32_t count) {
    void **slot = table_at(planner->arena, &planner->tilings, hash_shape(planner, goals, count));
    if (!*slot)
        *slot = (void *)compare_tilings(planner, goals, count);
    return *slot;
}

void x86_plan_loads(Planner *planner, const Goal *goals, uint32_t count, uint32_t *results) {
    Goal rest[MAX_GOALS]; /* Those that take more than one load. */
    uint32_t members[MAX_GOALS], nodes[MAX_GOALS], rest_count = 0;
    bool loads = false;
    for (uint32_t g = 0; g < count; g++) {
        results[g] = x86_load_at_once(planner, &goals[g]);
        if (results[g] != NO_NODE)
            continue;
        loads |= x86_byte_sets(planner, &goals[g]).loaded != 0;
        members[rest_count] = g;
        rest[rest_count++] = goals[g];
    }
    if (!rest_count)
        return;

    if (loads)
        load_goals(planner, *choose_tiling(planner, rest, rest_count), rest, rest_count, NO_PLAN);
    x86_build_goals(planner, rest, rest_count, nodes);
    for (uint32_t n = 0; n < rest_count; n++)
        results[members[n]] = nodes[n];
}
