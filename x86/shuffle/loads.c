/* Brings bytes from memory and from general registers into vector registers.
 *
 * A load can move lanes for nothing: it may start anywhere, spread a lane or a half, or fill the
 * upper half alone. So a goal is either assembled from loads that put each byte in its place, or
 * its memory is cut into windows that are loaded side by side and then shuffled as registers. Each
 * way of cutting, a tiling, is priced for all the goals together, and the cheapest is built. */
#include <stdlib.h>

#include "base/bits.h"
#include "x86/shuffle/plan.h"

enum { NO_NODE = UINT16_MAX, LOW_HALF = 0xffff };

/* Sets of a goal's bytes, a bit for each. */
typedef struct {
    uint32_t defined, loaded, zeros;
    bool has_scalar;
} Census;

static bool is_loaded(const Network *network, int32_t byte) {
    return byte >= 0 && node_of(byte) < network->inputs.count &&
           network->inputs.items[node_of(byte)].kind != IN_VECTOR;
}

static Census take_census(const Planner *planner, const Goal *goal) {
    const Network *network = &planner->network;
    Census census = {0};
    for (uint32_t i = 0; i < WIDTH; i += planner->unit) {
        int32_t byte = goal->at[i];
        census.defined |= (uint32_t)(byte != MASK_UNDEF) << i;
        census.zeros |= (uint32_t)(byte == MASK_ZERO) << i;
        if (is_loaded(network, byte)) {
            census.loaded |= 1U << i;
            census.has_scalar |= network->inputs.items[node_of(byte)].kind == IN_SCALAR;
        }
    }
    return census;
}

/* Widens a set of bytes to whole lanes of 4. */
static uint32_t whole_words(uint32_t bytes) {
    bytes |= bytes >> 2;
    return ((bytes | bytes >> 1) & 0x11111111) * 15;
}

/* A goal in the course of being assembled: `node` has the bytes in `done`. */
typedef struct {
    const Goal *goal;
    Census census;
    uint32_t node, done;
} Assembly;

typedef struct {
    Step step;
    uint32_t covers;
    int cost;
} Piece;

/* Aims a loading move so that it supplies byte `first`. Returns those of the bytes in `near` that
 * it gets right. */
static uint32_t aim(const Planner *planner, const Assembly *assembly, uint32_t first, uint32_t near,
                    Step *step) {
    const Move *move = step->move;
    const int32_t *wanted = assembly->goal->at;
    uint32_t source = node_of(wanted[first]);
    Input input = planner->network.inputs.items[source];
    if (!(move->properties & (input.kind == IN_MEMORY ? FROM_MEMORY : FROM_SCALAR)))
        return 0;
    bool inserts = move->pattern == INSERT;
    step->args[0] = !inserts ? source : assembly->node == NO_NODE ? ZERO_NODE : assembly->node;
    step->args[1] = source;
    step->field[0] = inserts ? (uint8_t)((first - move->start) / move->grain) : 0;
    if (step->field[0] >= move->choices)
        return 0;
    int32_t picked = x86_step_byte(step, first);
    if (picked < 0 || (uint32_t)picked % WIDTH > offset_of(wanted[first]))
        return 0;
    step->offset = offset_of(wanted[first]) - (uint32_t)picked % WIDTH;
    /* The moves that double lanes read as much as they write. */
    bool doubles = move->pattern == SPLAT && move->span < WIDTH;
    uint32_t room = input.size - step->offset;
    uint32_t size = doubles && room < WIDTH && !(move->properties & ONLY_YMM) ? HALF : WIDTH;
    uint32_t reads = doubles ? size : move->pattern == KEEP ? move->span : move->grain;
    if (reads > room || (input.kind == IN_SCALAR && step->offset))
        return 0;
    uint32_t written = inserts ? (uint32_t)low_bits(move->grain) << (first & -(uint32_t)move->grain)
                               : (uint32_t)low_bits(size);
    if (inserts && written & assembly->done)
        return 0;
    uint32_t right = inserts && assembly->node == NO_NODE ? assembly->census.zeros & ~written : 0;
    for (near &= written; near; near &= near - 1) {
        uint32_t i = trailing_zeros(near);
        int32_t byte = x86_step_byte(step, i);
        if (wanted[i] == (byte < 0 ? byte : byte_of(source, step->offset + (uint32_t)byte % WIDTH)))
            right |= 1U << i;
    }
    return right;
}

/* Of the moves that supply the first missing byte: the cheapest of those that supply the most. */
static Piece choose_piece(const Planner *planner, const Assembly *assembly) {
    const Census *census = &assembly->census;
    uint32_t missing = census->loaded & ~assembly->done, first = trailing_zeros(missing);
    uint32_t near = census->zeros & ~assembly->done; /* What one load could bring along. */
    for (uint32_t rest = missing; rest; rest &= rest - 1)
        if (abs(assembly->goal->at[trailing_zeros(rest)] - assembly->goal->at[first]) < WIDTH)
            near |= rest & -rest;
    Piece best = {0};
    int best_score = 0;
    for (const Move *move = &x86_moves[FIRST_LOADING_MOVE]; move < &x86_moves[MOVE_COUNT]; move++) {
        if (move->grain < planner->unit ||
            move->properties & (census->defined <= LOW_HALF ? ONLY_YMM
                                : move->pattern == INSERT   ? ONLY_XMM
                                                            : 0))
            continue;
        Piece piece = {.step.move = move, .cost = move->cost};
        piece.covers = aim(planner, assembly, first, near, &piece.step);
        if (!piece.covers)
            continue;
        bool folds = move->pattern == KEEP &&
                     move->span == (census->defined > LOW_HALF ? WIDTH : HALF) &&
                     piece.step.offset % HALF == 0;
        if (move->pattern == INSERT)
            piece.cost +=
                assembly->node == NO_NODE ? x86_moves[MOVE_VZERO].cost : -(move->grain == HALF);
        else if (assembly->done)
            piece.cost += (whole_words(piece.covers) & assembly->done ? 6 : 3) - folds;
        /* Among equals: one that brings the zeros, then an insertion, then an aligned one. */
        bool is_aligned =
            piece.step.offset % (move->grain < HALF && move->span < WIDTH ? HALF : 1) == 0;
        int score = 256 * __builtin_popcount(piece.covers & missing) - 4 * piece.cost +
                    (census->zeros & ~assembly->done & ~piece.covers ? 0 : 20) +
                    2 * (move->pattern == INSERT) + (move->pattern != SPLAT || is_aligned);
        if (score > best_score) {
            best = piece;
            best_score = score;
        }
        if (!assembly->done && best.covers == census->defined && is_aligned)
            break;
    }
    return best;
}

static uint32_t build(Planner *planner, const Goal *goal) {
    uint32_t node;
    x86_build_goals(planner, goal, 1, &node);
    return node;
}

/* Blends these bytes of `node`, or zeros, into the assembly. */
static void blend_in(Planner *planner, Assembly *assembly, uint32_t node, uint32_t bytes) {
    Goal blend;
    for (uint32_t i = 0; i < WIDTH; i++)
        blend.at[i] = assembly->done >> i & 1 ? byte_of(assembly->node, i)
                      : !(bytes >> i & 1)     ? MASK_UNDEF
                      : node == ZERO_NODE     ? MASK_ZERO
                                              : byte_of(node, i);
    assembly->node = build(planner, &blend);
}

static uint32_t assemble(Planner *planner, const Goal *goal);

/* Scalars and small pieces can only be inserted in the low half. */
static uint32_t assemble_halves(Planner *planner, const Goal *goal, uint32_t loaded) {
    Goal joined = *goal, low;
    for (uint32_t half = 0; half < WIDTH; half += HALF) {
        if (!(loaded >> half & LOW_HALF))
            continue;
        clear_goal(&low);
        memcpy(low.at, &goal->at[half], HALF * sizeof *low.at);
        uint32_t node = assemble(planner, &low);
        if (node == NO_NODE)
            return NO_NODE;
        for (uint32_t i = 0; i < HALF; i++)
            joined.at[half + i] = low.at[i] == MASK_UNDEF ? MASK_UNDEF : byte_of(node, i);
    }
    return build(planner, &joined);
}

/* Puts each loaded byte straight in its place. Only the bytes of a scalar can make this fail. */
static uint32_t assemble(Planner *planner, const Goal *goal) {
    Network *network = &planner->network;
    Assembly assembly = {goal, take_census(planner, goal), NO_NODE, 0};
    const Census *census = &assembly.census;
    if (census->defined > LOW_HALF && census->loaded) {
        Piece piece = choose_piece(planner, &assembly);
        if (piece.covers == census->defined)
            return x86_add_step(network, piece.step);
        if (census->has_scalar || whole_words(piece.covers) & census->defined & ~piece.covers)
            return assemble_halves(planner, goal, census->loaded);
    }
    if (!census->loaded || census->defined & ~census->loaded & ~census->zeros) {
        Goal rest = *goal;
        for (uint32_t i = 0; i < WIDTH; i++)
            rest.at[i] = census->loaded >> i & 1 ? MASK_UNDEF : rest.at[i];
        assembly.node = build(planner, &rest);
        assembly.done = census->defined & ~census->loaded;
    }
    while (census->loaded & ~assembly.done) {
        Piece piece = choose_piece(planner, &assembly);
        if (!piece.covers)
            return NO_NODE;
        uint32_t node = x86_add_step(network, piece.step);
        bool inserts = piece.step.move->pattern == INSERT;
        if (inserts || assembly.node == NO_NODE)
            assembly.node = node;
        else
            blend_in(planner, &assembly, node, piece.covers);
        assembly.done |= piece.covers;
    }
    if (census->zeros & ~assembly.done)
        blend_in(planner, &assembly, ZERO_NODE, census->zeros);
    return assembly.node;
}

typedef struct {
    uint8_t window; /* Its size; 0 to assemble each goal as it is. */
    uint8_t align;  /* Windows on a grid are more often shared. */
    bool by_half;   /* Each half of a goal gets its windows in that half. */
    bool is_common; /* A rough search tries it. */
    uint8_t unit;   /* It is not worth trying on wider lanes. */
} Tiling;

/* Of equal tilings the first wins. */
static const Tiling tilings[] = {
    {0, 0, false, true, 4},    {16, 16, true, true, 4},  {32, 32, false, true, 4},
    {16, 16, false, false, 4}, {16, 4, true, false, 2},  {16, 1, true, true, 4},
    {16, 1, false, true, 4},   {32, 1, false, false, 4}, {8, 8, true, false, 2},
    {8, 1, true, false, 2},    {8, 1, false, false, 4},  {4, 1, true, false, 2},
    {4, 1, false, false, 4},   {2, 1, false, false, 2},  {1, 1, false, false, 1},
};

typedef struct {
    const Tiling *tiling;
    int cost;
} Choice;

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
    return known->nodes[n] = assemble(planner, slot);
}

/* Loads the goal's windows, and rewrites it over the registers that hold them. */
static bool tile(Planner *planner, Tiling tiling, Loaded *known, Goal *goal, int limit) {
    const Network *network = &planner->network;
    uint32_t loaded = take_census(planner, goal).loaded, first = network->nodes.count;
    uint32_t upper = tiling.by_half ? loaded & ~(uint32_t)LOW_HALF : 0, nodes[WIDTH];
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
    uint32_t node = assemble(planner, goal);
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
    return tiling->unit >= planner->unit && (tiling->is_common || !planner->is_rough) &&
           (is_wide || !(tiling->by_half || tiling->window > HALF));
}

static const Choice *choose_tiling(Planner *planner, const Goal *goals, uint32_t count) {
    Network *network = &planner->network;
    void **slot = table_slot(planner->arena, &planner->tilings, hash_shape(planner, goals, count),
                             NULL, NULL);
    if (*slot)
        return *slot;
    Choice *best = *slot = NEW(planner->arena, Choice);
    best->cost = NO_PLAN;
    uint32_t first = network->nodes.count, defined = 0;
    for (uint32_t g = 0; g < count; g++)
        defined |= take_census(planner, &goals[g]).defined;
    for (const Tiling *tiling = tilings; tiling < tilings + COUNT(tilings); tiling++) {
        if (!is_worth_trying(planner, tiling, defined > LOW_HALF))
            continue;
        Goal tiled[MAX_GOALS];
        memcpy(tiled, goals, count * sizeof *goals);
        int cost = load_goals(planner, *tiling, tiled, count, best->cost);
        if (cost < best->cost)
            cost += x86_price_goals(planner, tiled, count, best->cost - cost);
        if (cost < best->cost)
            *best = (Choice){tiling, cost};
        network->nodes.count = first;
    }
    return best;
}

/* The goals that take more than one load. */
typedef struct {
    Goal goals[MAX_GOALS];
    uint32_t members[MAX_GOALS], count;
    bool loads;
} Rest;

static void load_simple_goals(Planner *planner, const Goal *goals, uint32_t count,
                              uint32_t *results, Rest *rest) {
    rest->count = 0;
    rest->loads = false;
    for (uint32_t g = 0; g < count; g++) {
        Assembly assembly = {&goals[g], take_census(planner, &goals[g]), NO_NODE, 0};
        Piece piece = assembly.census.loaded ? choose_piece(planner, &assembly) : (Piece){0};
        if (piece.covers && piece.covers == assembly.census.defined &&
            piece.step.move->pattern != INSERT) {
            results[g] = x86_add_step(&planner->network, piece.step);
            continue;
        }
        rest->loads |= assembly.census.loaded != 0;
        rest->members[rest->count] = g;
        rest->goals[rest->count++] = goals[g];
    }
}

int x86_price_loads(Planner *planner, const Goal *goals, uint32_t count) {
    Rest rest;
    uint32_t results[MAX_GOALS], first = planner->network.nodes.count;
    load_simple_goals(planner, goals, count, results, &rest);
    return x86_network_cost(&planner->network, first) +
           (rest.loads ? choose_tiling(planner, rest.goals, rest.count)->cost
                       : x86_price_goals(planner, rest.goals, rest.count, NO_PLAN));
}

void x86_plan_loads(Planner *planner, const Goal *goals, uint32_t count, uint32_t *results) {
    Rest rest;
    uint32_t nodes[MAX_GOALS];
    load_simple_goals(planner, goals, count, results, &rest);
    if (rest.loads)
        load_goals(planner, *choose_tiling(planner, rest.goals, rest.count)->tiling, rest.goals,
                   rest.count, NO_PLAN);
    x86_build_goals(planner, rest.goals, rest.count, nodes);
    for (uint32_t n = 0; n < rest.count; n++)
        results[rest.members[n]] = nodes[n];
}
