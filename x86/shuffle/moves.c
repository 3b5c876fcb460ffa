/* The meaning of each move, and the search for one move that reaches a goal.
 *
 * `pick` is the only place that knows what an instruction does. Matching tries the values of each
 * field of the immediate against it, so a new row of the table needs no matcher of its own. */
#include "x86/shuffle/moves.h"

#include "base/bits.h"

/* Two opcodes have a second row. */
#define X86_VLOAD128 X86_VLOAD
#define X86_VINSERT_LOAD X86_VINSERTI128
#define AS_MOVE(name, float_name, ...) [MOVE_##name] = {X86_##name, X86_##float_name, __VA_ARGS__},
const Move x86_moves[MOVE_COUNT] = {REGISTER_MOVES(AS_MOVE) LOADING_MOVES(AS_MOVE)};

Traits x86_goal_traits(const Goal *goal, uint32_t unit) {
    Traits traits = {0};
    uint32_t moved = 0, seams = HALF, previous = 0;
    int32_t previous_shift = 0;
    for (uint32_t i = 0; i < WIDTH; i += unit) {
        int32_t byte = goal->at[i];
        if (byte == MASK_UNDEF)
            continue;
        int32_t shift = byte == MASK_ZERO ? INT32_MIN : byte - (int32_t)i;
        moved |= byte == MASK_ZERO ? 0 : (uint32_t)byte ^ i;
        if (shift != previous_shift || !traits.halves) { /* A run of adjacent bytes starts. */
            seams |= traits.halves ? 1U << (bit_length(i ^ previous) - 1) : 0;
            uint64_t source = byte == MASK_ZERO ? 0 : (uint64_t)1 << node_of(byte) % 64;
            traits.source_count += (source & ~traits.sources) != 0;
            traits.sources |= source;
            traits.has_zero |= !source;
            traits.halves |= 1U << i / HALF;
            previous_shift = shift;
        }
        previous = i;
    }

    moved = offset_of((int32_t)moved);
    traits.halves |= previous >= HALF ? 2 : 0;
    traits.grain = 1U << trailing_zeros(seams | moved);
    traits.reach = moved >= HALF ? CROSSES_HALVES : moved ? STAYS_IN_HALF : STAYS;
    return traits;
}

static inline int32_t pick(const Move *move, uint32_t i, uint32_t field) {
    uint32_t grain = move->grain, span = move->span;
    uint32_t within = i & (span - 1), group = i - within, part = i & (grain - 1);
    if (i >= HALF && move->properties & ONLY_XMM)
        return MASK_ZERO;

    switch (move->pattern) {
    case KEEP: return i < span ? (int32_t)(move->start + i) : MASK_ZERO;
    case BLEND: return (int32_t)(field * WIDTH + i);
    case PERMUTE: return (int32_t)(group + field * grain + part);
    case PERMUTE_8: return (int32_t)((i & 8) == move->start ? group + field * grain + part : i);
    case PERMUTE_2: return (int32_t)((i & 8 ? WIDTH : 0) + group + field * grain + part);
    case SPLAT: return (int32_t)(group + move->start + part);
    case UNPACK:
        return (int32_t)((i & grain ? WIDTH : 0) + group + move->start +
                         (within & -(2 * grain)) / 2 + part);
    case PACK: return (int32_t)((i & 8 ? WIDTH : 0) + group + (i % 8 - part) * 2 + part);
    case SHIFT_UP: return within >= field ? (int32_t)(i - field) : MASK_ZERO;
    case SHIFT_DOWN: return within + field < span ? (int32_t)(i + field) : MASK_ZERO;
    case ALIGN: return (int32_t)(within + field < span ? WIDTH + i + field : i + field - span);
    case EXTEND: return within < grain ? (int32_t)(group / span * grain + part) : MASK_ZERO;
    case INSERT:
        return (int32_t)(i - part == move->start + (field * grain & (span - 1))
                             ? WIDTH + field * grain / span * grain + part
                             : i);
    }
    return MASK_UNDEF;
}

int32_t x86_step_byte(const Step *step, uint32_t i) {
    const Move *move = step->move;
    if (step->cleared >> (i & -(uint32_t)move->grain) & 1)
        return MASK_ZERO;
    return pick(move, i, step->field[i >> trailing_zeros(move->grain) & (move->fields - 1U)]);
}

typedef enum { MISFIT, FITS, UNCONSTRAINED } Fit;

/* Tests one value of a field on all the lanes that obey it. */
static inline Fit try_field(const Goal *goal, const Step *step, uint32_t field, uint32_t value) {
    const Move *move = step->move;
    Fit fit = UNCONSTRAINED;
    for (uint32_t i = field * move->grain; i < WIDTH; i += move->fields * move->grain) {
        int32_t wanted = goal->at[i];
        if (wanted == MASK_UNDEF || (wanted == MASK_ZERO && move->properties & CLEARS))
            continue;
        int32_t got = pick(move, i, value);
        if (got >= 0) {
            uint32_t node = step->args[got >= WIDTH];
            got = node == ZERO_NODE ? MASK_ZERO : byte_of(node, (uint32_t)got % WIDTH);
        }
        if (got != wanted)
            return MISFIT;
        fit = FITS;
    }
    return fit;
}

/* A field that nothing constrains keeps its lane in place, or completes a splat. */
static void settle_free_fields(Step *step, uint32_t free) {
    const Move *move = step->move;
    if (move->pattern == BLEND || move->fields == 1)
        return;
    uint32_t values = 0;
    for (uint32_t field = 0; field < move->fields; field++)
        values |= free >> field & 1 ? 0 : 1U << step->field[field];
    for (uint32_t field = 0; field < move->fields; field++)
        if (free >> field & 1)
            step->field[field] =
                (uint8_t)(is_power_of_two(values) ? trailing_zeros(values) : field % move->choices);
}

/* The distance of a shift follows from any one byte, which is `first`. */
static bool fit_distance(const Goal *goal, uint32_t first, Step *step) {
    const Move *move = step->move;
    uint32_t down = offset_of(goal->at[first]) - first;
    step->field[0] = (move->pattern == SHIFT_UP ? -down : down) & (move->span - 1U);
    return step->field[0] && try_field(goal, step, 0, step->field[0]) == FITS;
}

static bool fit_fields(const Goal *goal, uint32_t first, Step *step) {
    const Move *move = step->move;
    if (move->pattern == SHIFT_UP || move->pattern == SHIFT_DOWN || move->pattern == ALIGN)
        return fit_distance(goal, first, step);

    uint32_t free = 0;
    for (uint32_t field = 0; field < move->fields; field++) {
        /* A permutation's field is the lane wanted, so start with that. */
        uint32_t value = (uint32_t)goal->at[field * move->grain] >> trailing_zeros(move->grain);
        value = move->choices > 2 ? value & (move->choices - 1U) : 0;
        Fit fit;
        for (uint32_t tries = 1; (fit = try_field(goal, step, field, value)) == MISFIT; tries++) {
            if (tries == move->choices)
                return false;
            value = (value + 1) & (move->choices - 1U);
        }
        step->field[field] = (uint8_t)value;
        free |= (uint32_t)(fit == UNCONSTRAINED) << field;
    }

    settle_free_fields(step, free);
    for (uint32_t i = 0; i < WIDTH && move->properties & CLEARS; i += move->grain)
        step->cleared |= (uint32_t)(goal->at[i] == MASK_ZERO) << i;
    return true;
}

Goal x86_fill_lanes(const Goal *goal, uint32_t grain, uint32_t unit) {
    Goal filled;
    clear_goal(&filled);
    for (uint32_t lane = 0; lane < WIDTH; lane += grain) {
        uint32_t known = lane;
        while (known < lane + grain - 1 && goal->at[known] == MASK_UNDEF)
            known++;
        int32_t byte = goal->at[known];
        for (uint32_t i = lane; i < lane + grain; i += unit)
            filled.at[i] = byte < 0 ? byte : byte + (int32_t)(i - known);
    }
    return filled;
}

static bool fills_upper_half(const Traits *traits) {
    return traits->halves & 2 && !traits->has_zero;
}

/* Rules out most moves at a glance. */
static bool may_fit(const Move *move, const Traits *traits) {
    uint32_t needed = (traits->source_count == 2 ? TWO_ARGUMENTS : 0) |
                      (traits->reach == CROSSES_HALVES ? CROSSES : 0);
    uint32_t useless = NEEDS_ZEROS | (traits->reach == CROSSES_HALVES ? 0 : ONLY_YMM) |
                       (fills_upper_half(traits) ? ONLY_XMM : 0);
    if (move->grain > traits->grain || (move->properties & (needed | useless)) != needed)
        return false;

    switch (move->pattern) {
    case KEEP: return move->start || traits->reach == STAYS;
    case BLEND: return traits->reach == STAYS;
    case UNPACK:
    case SPLAT:
    case EXTEND:
    case PERMUTE_8: return move->grain == traits->grain;
    case SHIFT_UP:
    case SHIFT_DOWN: return move->span > traits->grain;
    default: return true;
    }
}

/* A bit for each move that may fit. */
static uint64_t list_candidates(const Traits *traits, uint64_t *memo) {
    memo += (traits->reach * 5 + trailing_zeros(traits->grain)) * 4 +
            (traits->source_count - 1) * 2 + fills_upper_half(traits);
    for (uint32_t name = *memo ? FIRST_LOADING_MOVE : 0; name < FIRST_LOADING_MOVE; name++)
        *memo |= (uint64_t)may_fit(&x86_moves[name], traits) << name;
    return *memo;
}

int x86_match_step(const Goal *goal, const Traits *traits, uint64_t memo[TRAIT_CLASSES],
                   Step *step) {
    static const uint32_t bindings[][2] = {{0, 0}, {0, ZERO_NODE}, {ZERO_NODE, 0}, {0, 1}, {1, 0}};
    const int zero_cost = x86_moves[MOVE_VZERO].cost;
    if (traits->source_count == 0) {
        *step = (Step){.move = &x86_moves[MOVE_VZERO]};
        return zero_cost;
    }

    if (traits->source_count > 2)
        return NO_PLAN;
    uint64_t names = list_candidates(traits, memo);
    if (!names)
        return NO_PLAN;

    /* With whole lanes, the first byte of a move's lane speaks for the rest. */
    Goal whole = traits->grain > 1 ? x86_fill_lanes(goal, traits->grain, 1) : *goal;
    uint32_t first = 0;
    while (goal->at[first] < 0)
        first++;

    int best = NO_PLAN;
    for (; names; names &= names - 1) {
        const Move *move = &x86_moves[trailing_zeros(names)];
        if (move->cost >= best)
            break;
        bool may_take_zero = traits->has_zero && move->properties & TWO_ARGUMENTS;
        uint32_t start = traits->source_count == 2 ? 3 : 0;
        for (uint32_t n = start; n < (start ? 5 : may_take_zero ? 3 : 1); n++) {
            int cost = move->cost + (n == 1 || n == 2 ? zero_cost : 0);
            Step trial = {.move = move, .args = {bindings[n][0], bindings[n][1]}};
            if (cost < best && fit_fields(&whole, first, &trial)) {
                *step = trial;
                best = cost;
            }
        }
    }
    return best;
}

X86Op x86_step_opcode(const Step *step, bool is_float) {
    X86Op op = is_float ? step->move->float_op : step->move->op;
    if (op != X86_VPERMILPS)
        return op;
    switch (x86_step_immediate(step)) { /* These three are a byte shorter. */
    case 0xa0: return X86_VMOVSLDUP;
    case 0xf5: return X86_VMOVSHDUP;
    case 0x44: return X86_VMOVDDUP;
    default: return op;
    }
}

int64_t x86_step_immediate(const Step *step) {
    const Move *move = step->move;
    uint32_t immediate = 0, bits = move->op == X86_VPERM2I128 ? 4 : trailing_zeros(move->choices);
    for (uint32_t field = 0; field < move->fields; field++)
        immediate |= (uint32_t)step->field[field] << field * bits;

    switch (move->op) {
    case X86_VEXTRACTI128: return 1;
    case X86_VPERM2I128: return immediate | (step->cleared & 1) << 3 | step->cleared >> HALF << 7;
    case X86_VINSERTPS:
        immediate <<= 4;
        for (uint32_t lane = 0; lane < 4; lane++)
            immediate |= (step->cleared >> 4 * lane & 1) << lane;
        return immediate;
    default: break;
    }

    bool counts_bits =
        (move->pattern == SHIFT_UP || move->pattern == SHIFT_DOWN) && move->span <= 8;
    return counts_bits ? 8 * immediate : immediate;
}

void x86_step_control(const Step *step, uint8_t control[WIDTH]) {
    const Move *move = step->move;
    memset(control, 0, WIDTH);
    for (uint32_t i = 0; i < WIDTH; i += move->grain) {
        int32_t byte = x86_step_byte(step, i);
        if (move->pattern == PERMUTE)
            control[i] = byte == MASK_ZERO ? 0x80 : step->field[i / move->grain];
        else
            control[i] = byte >= (move->pattern == BLEND ? WIDTH : 0) ? 0xff : 0;
    }
}
