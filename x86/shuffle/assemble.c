/* Puts bytes from memory and from general registers straight in their places.
 *
 * A load can move lanes for nothing: it may start anywhere, spread a lane or a half, or fill the
 * upper half alone. From the first missing byte on, the load or insertion that brings the most is
 * taken, and a blend joins it to those before. */
#include <stdlib.h>

#include "base/bits.h"
#include "x86/shuffle/plan.h"

static bool is_loaded(const Network *network, int32_t byte) {
    return byte >= 0 && node_of(byte) < network->inputs.count &&
           network->inputs.items[node_of(byte)].kind != IN_VECTOR;
}

ByteSets x86_byte_sets(const Planner *planner, const Goal *goal) {
    const Network *network = &planner->network;
    ByteSets sets = {0};
    for (uint32_t i = 0; i < WIDTH; i += planner->unit) {
        int32_t byte = goal->at[i];
        sets.defined |= (uint32_t)(byte != MASK_UNDEF) << i;
        sets.zeros |= (uint32_t)(byte == MASK_ZERO) << i;
        if (is_loaded(network, byte)) {
            sets.loaded |= 1U << i;
            sets.has_scalar |= network->inputs.items[node_of(byte)].kind == IN_SCALAR;
        }
    }
    return sets;
}

/* Widens a set of bytes to whole lanes of 4. */
static uint32_t whole_words(uint32_t bytes) {
    bytes |= bytes >> 2;
    return ((bytes | bytes >> 1) & 0x11111111) * 15;
}

/* A goal in the course of being assembled: `node` has the bytes in `done`. */
typedef struct {
    const Goal *goal;
    ByteSets sets;
    uint32_t node, done;
} Assembly;

typedef struct {
    Step step;
    uint32_t covers;
} LoadStep;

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

    uint32_t right = inserts && assembly->node == NO_NODE ? assembly->sets.zeros & ~written : 0;
    for (near &= written; near; near &= near - 1) {
        uint32_t i = trailing_zeros(near);
        int32_t byte = x86_step_byte(step, i);
        if (wanted[i] == (byte < 0 ? byte : byte_of(source, step->offset + (uint32_t)byte % WIDTH)))
            right |= 1U << i;
    }
    return right;
}

static bool is_usable(const Planner *planner, const Move *move, bool is_wide) {
    uint32_t unfit = !is_wide ? ONLY_YMM : move->pattern == INSERT ? ONLY_XMM : 0;
    return move->grain >= planner->unit && !(move->properties & unfit);
}

/* Doubled lanes can be had from two windows, and one of them may straddle cache lines. */
static bool is_askew(const Step *step) {
    return step->move->pattern == SPLAT && step->move->span < WIDTH && step->offset % HALF;
}

/* With the blend that joins it to the rest. A whole register's load can fold into that. */
static int cost_of(const Assembly *assembly, const LoadStep *piece) {
    const Move *move = piece->step.move;
    const int blend = x86_moves[MOVE_VPBLENDD].cost;
    if (move->pattern == INSERT)
        return move->cost + (assembly->done ? -(move->grain == HALF) : x86_moves[MOVE_VZERO].cost);
    if (!assembly->done)
        return move->cost;
    bool folds = move->pattern == KEEP && piece->step.offset % HALF == 0 &&
                 move->span == (assembly->sets.defined > LOW_HALF ? WIDTH : HALF);
    return move->cost + (whole_words(piece->covers) & assembly->done ? 2 * blend : blend) - folds;
}

/* More bytes come first, then a lower cost, then an insertion, then an aligned load. */
static int score_of(const Assembly *assembly, const LoadStep *piece) {
    const ByteSets *sets = &assembly->sets;
    bool leaves_zeros = sets->zeros & ~assembly->done & ~piece->covers;
    int cost = cost_of(assembly, piece) + (leaves_zeros ? 5 : 0);
    return 256 * __builtin_popcount(piece->covers & sets->loaded) - 4 * cost +
           2 * (piece->step.move->pattern == INSERT) - is_askew(&piece->step);
}

/* The best of the moves that supply the first missing byte. */
static LoadStep choose_piece(const Planner *planner, const Assembly *assembly) {
    const ByteSets *sets = &assembly->sets;
    uint32_t missing = sets->loaded & ~assembly->done, first = trailing_zeros(missing);
    uint32_t near = sets->zeros & ~assembly->done; /* What one load could bring along. */
    for (uint32_t rest = missing; rest; rest &= rest - 1)
        if (abs(assembly->goal->at[trailing_zeros(rest)] - assembly->goal->at[first]) < WIDTH)
            near |= rest & -rest;

    LoadStep best = {0};
    int best_score = 0;
    for (const Move *move = &x86_moves[FIRST_LOADING_MOVE]; move < &x86_moves[MOVE_COUNT]; move++) {
        if (!is_usable(planner, move, sets->defined > LOW_HALF))
            continue;
        LoadStep piece = {.step.move = move};
        piece.covers = aim(planner, assembly, first, near, &piece.step);
        int score = piece.covers ? score_of(assembly, &piece) : 0;
        if (score > best_score) {
            best = piece;
            best_score = score;
        }
        if (best.covers == sets->defined && !is_askew(&best.step))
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

/* Scalars and small pieces can only be inserted in the low half. */
static uint32_t assemble_halves(Planner *planner, const Goal *goal, uint32_t loaded) {
    Goal joined = *goal, low;
    for (uint32_t half = 0; half < WIDTH; half += HALF) {
        if (!(loaded >> half & LOW_HALF))
            continue;
        clear_goal(&low);
        memcpy(low.at, &goal->at[half], HALF * sizeof *low.at);
        uint32_t node = x86_assemble(planner, &low);
        if (node == NO_NODE)
            return NO_NODE;
        for (uint32_t i = 0; i < HALF; i++)
            joined.at[half + i] = low.at[i] == MASK_UNDEF ? MASK_UNDEF : byte_of(node, i);
    }
    return build(planner, &joined);
}

uint32_t x86_assemble(Planner *planner, const Goal *goal) {
    Network *network = &planner->network;
    Assembly assembly = {goal, x86_byte_sets(planner, goal), NO_NODE, 0};
    const ByteSets *sets = &assembly.sets;
    if (sets->defined > LOW_HALF && sets->loaded) {
        LoadStep piece = choose_piece(planner, &assembly);
        if (piece.covers == sets->defined)
            return x86_add_step(network, piece.step);
        if (sets->has_scalar || whole_words(piece.covers) & sets->defined & ~piece.covers)
            return assemble_halves(planner, goal, sets->loaded);
    }

    if (!sets->loaded || sets->defined & ~sets->loaded & ~sets->zeros) {
        Goal rest = *goal;
        for (uint32_t i = 0; i < WIDTH; i++)
            rest.at[i] = sets->loaded >> i & 1 ? MASK_UNDEF : rest.at[i];
        assembly.node = build(planner, &rest);
        assembly.done = sets->defined & ~sets->loaded;
    }

    while (sets->loaded & ~assembly.done) {
        LoadStep piece = choose_piece(planner, &assembly);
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

    if (sets->zeros & ~assembly.done)
        blend_in(planner, &assembly, ZERO_NODE, sets->zeros);
    return assembly.node;
}

uint32_t x86_load_at_once(Planner *planner, const Goal *goal) {
    Assembly assembly = {goal, x86_byte_sets(planner, goal), NO_NODE, 0};
    if (!assembly.sets.loaded)
        return NO_NODE;
    LoadStep piece = choose_piece(planner, &assembly);
    bool suffices = piece.covers == assembly.sets.defined && piece.step.move->pattern != INSERT;
    return suffices ? x86_add_step(&planner->network, piece.step) : NO_NODE;
}
