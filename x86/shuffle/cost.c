/* The cost of a shuffle in closed form: the vectorizer asks too often to run the planner.
 *
 * Each register of the result is taken alone: every source is permuted as far as it must be, and
 * the sources are blended. One instruction that does both for two sources is recognized. */
#include "base/bits.h"
#include "x86/shuffle/plan.h"

typedef struct {
    int32_t start; /* Of its register in the row. */
    int32_t first_lane, first_shift;
    /* Over its lanes, the bits that differ: between a lane and its place; from the first lane; from
     * the first shift; and between neighbours within 8 bytes and a run. */
    int32_t moved, other_lanes, other_shifts, broken_words;
} SourceUse;

typedef struct {
    const int32_t *mask;
    int32_t lanes, width, half; /* Of the result; of a register and its half, powers of two. */
    uint32_t lane_size;
    bool in_memory;
} ResultRegister;

static int cost_of(uint32_t move) {
    return x86_moves[move].cost;
}

static int permute_cost(const ResultRegister *p, const SourceUse *use) {
    bool whole_words = !use->broken_words;
    if (p->in_memory && (!use->other_shifts || (!use->other_lanes && p->lane_size >= 4)))
        return 0; /* The load can start anywhere, and can broadcast. */
    if (!use->moved)
        return 0;
    if (!(use->moved & p->half))
        return cost_of(p->lane_size >= 4 || whole_words ? MOVE_VSHUFPS : MOVE_VPSHUFB);

    if (whole_words || p->lane_size == 8)
        return cost_of(MOVE_VPERMQ);
    if (p->lane_size == 4)
        return cost_of(MOVE_VPERMD);
    return cost_of(MOVE_VPSHUFB) + cost_of(p->in_memory ? MOVE_VPBLENDD : MOVE_VPERMD);
}

/* The cost of one instruction that takes the lanes from two registers, or 0 if there is none. */
static int pair_cost(const ResultRegister *p, const SourceUse *uses) {
    bool halves = true, unpacks = p->lane_size < 8, quarters = p->lane_size >= 4;
    int32_t quarter = p->half / 2;
    for (int32_t i = 0; i < p->lanes; i++) {
        int32_t from = p->mask[i], at = i & (p->half - 1);
        if (from < 0)
            continue;
        int32_t lead = p->mask[i - at];
        bool repeats = i < p->half || p->mask[at] + p->half == from || p->lane_size == 8;
        halves &= (from & (p->half - 1)) == at && from == lead + at;
        unpacks &=
            repeats && (from & (quarter - 1)) == at / 2 && (at < 2 || from == p->mask[i - 2] + 1);
        quarters &= repeats && (from & -p->width) == (MAX(p->mask[at & -quarter], 0) & -p->width);
    }

    if (halves)
        return cost_of(MOVE_VPERM2I128);
    bool in_lane = !((uses[0].moved | uses[1].moved) & p->half);
    return in_lane && (unpacks || quarters) ? cost_of(MOVE_VSHUFPS) : 0;
}

static int register_cost(const ResultRegister *p) {
    SourceUse uses[WIDTH];
    int count = 0;
    int32_t in_word = MAX(8 / (int32_t)p->lane_size, 1) - 1;
    for (int32_t i = 0; i < p->lanes; i++) {
        int32_t from = p->mask[i], lane = from & (p->width - 1);
        if (from < 0)
            continue;
        SourceUse *use = uses;
        while (use < uses + count && use->start != from - lane)
            use++;
        if (use == uses + count)
            uses[count++] =
                (SourceUse){.start = from - lane, .first_lane = lane, .first_shift = lane - i};

        use->moved |= lane ^ i;
        use->other_lanes |= lane ^ use->first_lane;
        use->other_shifts |= (lane - i) ^ use->first_shift;
        use->broken_words |= (lane ^ i) & in_word;
        if (i & in_word)
            use->broken_words |= p->mask[i - 1] ^ (from - 1);
    }

    int cost = count ? (count - 1) * cost_of(MOVE_VPBLENDD) : 0;
    for (int n = 0; n < count; n++)
        cost += permute_cost(p, &uses[n]);

    int paired = count == 2 ? pair_cost(p, uses) : 0;
    /* Results that draw on many sources come in families, which share steps as a transpose does. */
    int shared =
        count > 2 ? (int)bit_length((uint64_t)count - 1) * cost_of(MOVE_VPERMD) + count : cost;
    return MIN(paired ? MIN(cost, paired) : cost, shared) +
           (p->in_memory ? count * cost_of(MOVE_VPBLENDD) : 0);
}

int x86_shuffle_cost(const IrTarget *target, uint32_t lane_bits, const int32_t *mask,
                     uint32_t lanes, bool in_memory) {
    int32_t width = (int32_t)(target->vector_bits / lane_bits);
    int cost = 0;
    for (int32_t start = 0; start < (int32_t)lanes; start += width)
        cost += register_cost(&(ResultRegister){mask + start, MIN((int32_t)lanes - start, width),
                                                width, width / 2, lane_bits / 8, in_memory});
    return cost;
}
