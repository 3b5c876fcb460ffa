/* The price of a shuffle, for the vectorizer: what the planner would spend on it. */
#include "base/bits.h"
#include "x86/shuffle/plan.h"

typedef struct {
    const int32_t *mask;
    uint32_t lanes, lane_size;
    uint32_t memory_size; /* 0 if the sources are registers. */
} Query;

/* The registers of the result from byte `start` on, as many as can be planned together. */
static int price_batch(X86Backend *backend, const Query *query, uint32_t start) {
    Planner *planner = x86_start_plan(backend);
    Goal goals[MAX_GOALS];
    uint32_t size = MIN(query->lanes * query->lane_size - start, MAX_GOALS * WIDTH);
    uint32_t count = (size + WIDTH - 1) / WIDTH;
    clear_goal(&goals[count - 1]);
    for (uint32_t i = 0; i < size; i++) {
        int32_t lane = query->mask[(start + i) / query->lane_size];
        uint32_t from = (uint32_t)lane * query->lane_size + (start + i) % query->lane_size;
        goals[i / WIDTH].at[i % WIDTH] = lane < 0             ? lane
                                         : query->memory_size ? byte_of(0, from)
                                                              : byte_of(from / WIDTH, from % WIDTH);
    }
    if (query->memory_size)
        x86_add_input(planner, IN_MEMORY, query->memory_size);
    x86_thin_goals(planner, goals, count);
    planner->is_rough = true;
    return query->memory_size ? x86_price_loads(planner, goals, count)
                              : x86_price_goals(planner, goals, count, NO_PLAN);
}

int x86_shuffle_cost(const IrTarget *target, uint32_t lane_bits, const int32_t *mask,
                     uint32_t lanes, bool in_memory) {
    Query query = {mask, lanes, (uint32_t)next_power_of_two(MAX(lane_bits, 8)) / 8, 0};
    int32_t highest = -1;
    bool moves = false;
    for (uint32_t i = 0; i < lanes; i++) {
        highest = MAX(highest, mask[i]);
        moves |= mask[i] != MASK_UNDEF && mask[i] != (int32_t)i;
    }
    if (highest < 0 || (!moves && !in_memory))
        return 0;
    uint64_t extent = (uint64_t)(highest + 1) * query.lane_size;
    if (extent > UINT16_MAX) /* Too far apart for one row: lane by lane. */
        return (int)lanes * x86_moves[MOVE_VPINSRD].cost;
    query.memory_size = in_memory ? (uint32_t)extent : 0;

    X86Backend *backend = target->state;
    Planner *planner = x86_start_plan(backend);
    uint64_t hash = hash_bytes(2 * query.lane_size + in_memory, mask, lanes * sizeof *mask);
    int *cost = table_find(&planner->costs, hash, NULL, NULL);
    if (cost)
        return *cost;
    cost = NEW(planner->arena, int);
    for (uint32_t start = 0; start < lanes * query.lane_size; start += MAX_GOALS * WIDTH)
        *cost += price_batch(backend, &query, start);
    *table_slot(planner->arena, &planner->costs, hash, NULL, NULL) = cost;
    return *cost;
}
