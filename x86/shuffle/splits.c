/* Ways to reach a goal in two stages.
 *
 * A split says, for each byte of the goal, in which slot and where in it the byte waits between the
 * stages. That gives an inner goal for each slot, and an outer goal over the slots. When several
 * goals are split alike, inner goals that do not contradict each other become one: that is how the
 * two unpacks of a transpose come to share their arguments. */
#include "base/bits.h"
#include "x86/shuffle/plan.h"

/* One goal in the course of being split. */
typedef struct {
    const Goal *goal;
    const Traits *traits;
    uint32_t turn; /* Its rank among its siblings. */
    uint32_t unit, slot_count;
    Goal *outer;
    const Move *last; /* If set, the outer stage is this move on slots 0 and 1. */
    Goal slots[WIDTH];
} Draft;

#define EACH_BYTE(i, draft) for (uint32_t i = 0; i < WIDTH; i += (draft)->unit)

static int32_t *place(Draft *draft, uint32_t slot, uint32_t position) {
    while (draft->slot_count <= slot)
        clear_goal(&draft->slots[draft->slot_count++]);
    return &draft->slots[slot].at[position];
}

/* Lets byte `i` of the goal wait at this place, unless another is there. */
static inline bool put(Draft *draft, uint32_t i, uint32_t slot, uint32_t position) {
    int32_t *waiting = place(draft, slot, position);
    if (*waiting != MASK_UNDEF && *waiting != draft->goal->at[i])
        return false;
    *waiting = draft->goal->at[i];
    draft->outer->at[i] = byte_of(slot, position);
    return true;
}

static bool agree(const int32_t *a, const int32_t *b, uint32_t count, uint32_t unit) {
    for (uint32_t i = 0; i < count; i += unit)
        if (a[i] != b[i] && a[i] != MASK_UNDEF && b[i] != MASK_UNDEF)
            return false;
    return true;
}

/* The last step is a move with no fields. Siblings take the low and the high unpack in turn. */
static bool end_with(Draft *draft, uint32_t name) {
    const Move *move = &x86_moves[name];
    if (move->grain < draft->traits->grain || (move->pattern == KEEP && !draft->traits->has_zero) ||
        (move->properties & CROSSES && draft->traits->halves == 1 && move->grain >= 4))
        return false;

    if (move->pattern == UNPACK && draft->turn) {
        if (move->start)
            return false;
        static const uint8_t high_unpacks[] = {[1] = MOVE_VPUNPCKHBW,
                                               [2] = MOVE_VPUNPCKHWD,
                                               [4] = MOVE_VPUNPCKHDQ,
                                               [8] = MOVE_VPUNPCKHQDQ};
        if (draft->turn % 2)
            move = &x86_moves[high_unpacks[move->grain]];
    }

    Step step = {.move = draft->last = move};
    EACH_BYTE (i, draft) {
        if (draft->goal->at[i] == MASK_UNDEF)
            continue;
        int32_t byte = x86_step_byte(&step, i);
        uint32_t slot = (uint32_t)byte / WIDTH, position = (uint32_t)byte % WIDTH;
        if (byte == MASK_ZERO ? draft->goal->at[i] != MASK_ZERO : !put(draft, i, slot, position))
            return false;
        /* A pack saturates, so all of the upper part must be zero, and none of it undefined. */
        for (uint32_t k = 0; move->pattern == PACK && k < move->grain; k += draft->unit)
            *place(draft, slot, (position & -(uint32_t)move->grain) + move->grain + k) = MASK_ZERO;
    }
    return true;
}

/* The last step is vshufps. A pair of lanes from two sources is first brought into one register. */
static bool end_with_pairs(Draft *draft, uint32_t unused) {
    (void)unused;
    const Traits *traits = draft->traits;
    if (traits->grain != 4 || traits->reach != STAYS_IN_HALF || traits->source_count < 2)
        return false;

    uint64_t sources[2] = {0, 0};
    EACH_BYTE (i, draft)
        if (draft->goal->at[i] != MASK_UNDEF)
            sources[i / 8 % 2] |= (uint64_t)1 << node_of(draft->goal->at[i]) % 64;

    EACH_BYTE (i, draft) {
        int32_t byte = draft->goal->at[i];
        uint32_t slot = i / 8 % 2, spread = (i & HALF) + (i & 4) * 2 + draft->turn % 2 * 4 + i % 4;
        bool stays = byte >= 0 && is_power_of_two(sources[slot]);
        if (byte != MASK_UNDEF && !put(draft, i, slot, stays ? offset_of(byte) : spread))
            return false;
    }
    return true;
}

/* Bytes reach their places in slots that are then joined. */
typedef enum { BY_SOURCE, BY_HALF_OF_SOURCES, BY_LAST_SOURCE, BY_HALF, BY_ZERO } Partition;

static uint32_t slot_in(const Draft *draft, Partition partition, uint32_t i) {
    int32_t byte = draft->goal->at[i];
    uint32_t source = byte < 0 ? 0 : node_of(byte), count = draft->traits->source_count;
    switch (partition) {
    case BY_SOURCE: return source % WIDTH;
    case BY_HALF_OF_SOURCES: return source >= (count + 1) / 2;
    case BY_LAST_SOURCE: return source == count - 1;
    case BY_HALF: return i / HALF;
    case BY_ZERO: return 0;
    }
    return 0;
}

static bool end_with_blend(Draft *draft, uint32_t partition) {
    const Traits *traits = draft->traits;
    bool applies[] = {
        [BY_SOURCE] = traits->source_count > 2,
        [BY_HALF_OF_SOURCES] = traits->source_count > 1,
        [BY_LAST_SOURCE] = traits->source_count > 3,
        [BY_HALF] = traits->halves == 3 && traits->source_count > 1,
        [BY_ZERO] = traits->has_zero,
    };
    if (!applies[partition])
        return false;

    EACH_BYTE (i, draft)
        if (draft->goal->at[i] >= (partition == BY_ZERO ? 0 : MASK_ZERO) &&
            draft->goal->at[i] != MASK_UNDEF)
            put(draft, i, slot_in(draft, partition, i), i);
    return true;
}

/* vpor joins bytes for less than a blend, and vpshufb supplies its zeros for nothing. */
static bool end_with_or(Draft *draft, uint32_t partition) {
    if (!end_with_blend(draft, partition))
        return false;
    EACH_BYTE (i, draft)
        if (draft->goal->at[i] != MASK_UNDEF)
            *place(draft, !slot_in(draft, partition, i), i) = MASK_ZERO;
    draft->last = &x86_moves[MOVE_VPOR];
    return true;
}

/* The first step blends the sources into one register. */
static bool start_with_blend(Draft *draft, uint32_t unused) {
    (void)unused;
    if (draft->traits->source_count < 2 || draft->traits->reach == STAYS)
        return false;
    EACH_BYTE (i, draft)
        if (draft->goal->at[i] >= 0 && !put(draft, i, 0, offset_of(draft->goal->at[i])))
            return false;
    return true;
}

/* The distinct pieces of `grain` bytes that a half of the goal reads, in the order of first use. */
static uint32_t list_pieces(const Draft *draft, uint32_t half, uint32_t grain, int32_t *pieces) {
    uint32_t count = 0;
    for (uint32_t i = half; i < half + HALF; i += draft->unit) {
        uint32_t n = 0;
        pieces[count] = draft->goal->at[i] & -(int32_t)grain;
        while (pieces[n] != pieces[count])
            n++;
        count += n == count && draft->goal->at[i] >= 0;
    }
    return count;
}

/* By source; but of whole halves, first those that need not cross. */
static void sort_pieces(int32_t *pieces, uint32_t count, uint32_t half, uint32_t grain) {
    for (uint32_t i = 1; i < count; i++) {
        for (uint32_t k = i; k > 0; k--) {
            bool differ = grain == HALF && (pieces[k] ^ pieces[k - 1]) & HALF;
            if (differ ? offset_of(pieces[k]) != half : pieces[k] > pieces[k - 1])
                break;
            SWAP(pieces[k], pieces[k - 1]);
        }
    }
}

enum { SORTED = 1 };

/* The first stage brings pieces of 4, 8 or 16 bytes to the half that needs them. */
static bool start_with_pieces(Draft *draft, uint32_t option) {
    uint32_t grain = option & ~(uint32_t)SORTED;
    const Traits *traits = draft->traits;
    if (traits->reach != CROSSES_HALVES && traits->source_count < 2)
        return false;

    for (uint32_t half = 0; half < WIDTH; half += HALF) {
        int32_t pieces[HALF + 1];
        uint32_t count = list_pieces(draft, half, grain, pieces);
        if (grain < HALF && count * grain > HALF)
            return false;
        if (option & SORTED)
            sort_pieces(pieces, count, half, grain);
        /* vshufps takes its third lane from the second source. */
        bool gap = grain == 4 && count > 1 && count < 4 && node_of(pieces[0] ^ pieces[1]);
        for (uint32_t i = half; i < half + HALF; i += draft->unit) {
            int32_t byte = draft->goal->at[i];
            if (byte < 0)
                continue;
            uint32_t n = 0;
            while (pieces[n] != (byte & -(int32_t)grain))
                n++;
            uint32_t at = (n + (gap && n)) * grain + offset_of(byte) % grain;
            put(draft, i, at / HALF, half + at % HALF);
        }
    }
    return true;
}

/* The first stage merges the sources as unpacks would, or as packs would, with no byte leaving its
 * half. One register is then left to be put in order. */
static bool start_with_merge(Draft *draft, uint32_t interleaves) {
    const Traits *traits = draft->traits;
    if (traits->source_count < 2 || traits->reach == STAYS)
        return false;

    uint64_t keys[WIDTH];
    uint32_t count = 0, grain = traits->grain;
    EACH_BYTE (i, draft) {
        int32_t byte = draft->goal->at[i];
        if (byte < 0)
            continue;
        uint32_t lane = offset_of(byte) & -grain, source = node_of(byte);
        insert_key(keys, count++,
                   (interleaves ? lane * 64 + source : source * 64 + lane) * WIDTH + i);
    }

    uint32_t filled[2] = {0, 0};
    for (uint32_t n = 0; n < count; n++) {
        uint32_t i = keys[n] % WIDTH, half = offset_of(draft->goal->at[i]) / HALF;
        filled[half] += n && keys[n] / WIDTH == keys[n - 1] / WIDTH ? 0 : grain;
        if (filled[half] > HALF)
            return false;
        put(draft, i, 0, half * HALF + filled[half] - grain + i % grain);
    }
    return true;
}

/* The last stage moves pieces of 4, 8 or 16 bytes, each made in the half where its bytes are. */
static bool end_with_pieces(Draft *draft, uint32_t grain) {
    if (draft->traits->reach != CROSSES_HALVES)
        return false;
    for (uint32_t piece = 0; piece < WIDTH; piece += grain) {
        const int32_t *bytes = &draft->goal->at[piece];
        uint32_t homes = 0;
        for (uint32_t i = 0; i < grain; i += draft->unit)
            homes |= bytes[i] >= 0 ? 1U << offset_of(bytes[i]) / HALF : 0;
        if (homes == 3 && grain < HALF)
            return false;
        if (!homes)
            continue;
        uint32_t half = homes == 3 ? piece : (homes - 1) * HALF, at = 0;
        while (!agree(bytes, place(draft, at / HALF, half + at % HALF), grain, draft->unit))
            at += grain;
        if (at >= HALF && grain < HALF)
            return false;
        for (uint32_t i = 0; i < grain; i += draft->unit)
            if (bytes[i] != MASK_UNDEF)
                put(draft, piece + i, at / HALF, half + at % HALF + i);
    }
    return true;
}

/* Of equal plans the first wins. Starting with halves and ending with blends reaches every goal. */
static const struct {
    bool (*apply)(Draft *draft, uint32_t option);
    uint32_t option;
    uint32_t common_up_to; /* Sources. */
} splits[] = {
    {end_with, MOVE_VKEEP128, 2},
    {start_with_blend, 0, 32},
    {end_with_pieces, HALF, 2},
    {start_with_pieces, HALF, 32},
    {end_with, MOVE_VPUNPCKLQDQ, 4},
    {end_with, MOVE_VPUNPCKLDQ, 2},
    {end_with, MOVE_VPUNPCKLWD, 2},
    {end_with, MOVE_VPUNPCKLBW, 2},
    {end_with_pieces, 8, 2},
    {end_with_blend, BY_HALF_OF_SOURCES, 32},
    {end_with_or, BY_HALF_OF_SOURCES, 2},
    {end_with_blend, BY_ZERO, 1},
    {start_with_pieces, HALF | SORTED, 0},
    {start_with_pieces, 8 | SORTED, 1},
    {start_with_pieces, 4 | SORTED, 2},
    {start_with_merge, true, 2},
    {start_with_merge, false, 0},
    {end_with_pairs, 0, 1},
    {end_with_pieces, 4, 1},
    {end_with, MOVE_VPUNPCKHQDQ, 0},
    {end_with, MOVE_VPUNPCKHDQ, 0},
    {end_with, MOVE_VPUNPCKHWD, 0},
    {end_with, MOVE_VPUNPCKHBW, 0},
    {end_with, MOVE_VPACKUSDW, 0},
    {end_with, MOVE_VPACKUSWB, 0},
    {end_with_blend, BY_SOURCE, 32},
    {end_with_blend, BY_LAST_SOURCE, 0},
    {end_with_blend, BY_HALF, 0},
    {end_with, MOVE_VPBROADCASTD, 0},
    {end_with, MOVE_VPBROADCASTW, 0},
    {end_with, MOVE_VPBROADCASTB, 0},
    {end_with, MOVE_VPMOVZXDQ, 0},
    {end_with, MOVE_VPMOVZXWD, 0},
    {end_with, MOVE_VPMOVZXWQ, 0},
    {end_with, MOVE_VPMOVZXBW, 0},
    {end_with, MOVE_VPMOVZXBD, 0},
    {end_with, MOVE_VPMOVZXBQ, 0},
};
static_assert(COUNT(splits) == SPLIT_COUNT, "plan.h counts the splits");

bool x86_is_common_split(uint32_t number, uint32_t source_count) {
    return source_count <= splits[number].common_up_to;
}

/* What a slot must have in common with an inner goal to join it. With the same sources, a shared
 * step never waits for a register that one of its users could do without. */
static uint64_t sharing_key(const Goal *slot, uint32_t unit) {
    Traits traits = x86_goal_traits(slot, unit);
    return is_reached(&traits) ? ~traits.sources : traits.sources;
}

/* The index of the inner goal that covers `slot`. The first `settled` belong to other goals. */
static uint32_t join_inner(Stages *stages, uint64_t *keys, const Goal *slot, uint64_t own_key,
                           uint32_t settled, uint32_t unit) {
    for (uint32_t n = 0; n < stages->inner_count; n++) {
        Goal *inner = &stages->inner[n];
        if (n < settled ? keys[n] != own_key || !agree(inner->at, slot->at, WIDTH, unit)
                        : memcmp(inner, slot, sizeof *slot) != 0)
            continue;
        for (uint32_t i = 0; i < WIDTH; i++)
            inner->at[i] = slot->at[i] == MASK_UNDEF ? inner->at[i] : slot->at[i];
        return n;
    }

    keys[stages->inner_count] = own_key;
    stages->inner[stages->inner_count] = *slot;
    return stages->inner_count++;
}

static bool is_empty(const Goal *slot) {
    int32_t all = MASK_UNDEF;
    for (uint32_t i = 0; i < WIDTH; i++)
        all &= slot->at[i];
    return all == MASK_UNDEF;
}

bool x86_split(uint32_t number, const Goal *goals, const Traits *traits, uint32_t count,
               uint32_t unit, Stages *stages) {
    uint64_t keys[MAX_INNER];
    bool shares = false;
    Draft draft;
    draft.unit = unit;
    stages->inner_count = 0;
    for (uint32_t g = 0; g < count; g++) {
        draft.goal = &goals[g];
        draft.traits = &traits[g];
        draft.turn = g;
        draft.slot_count = 0;
        draft.last = NULL;
        draft.outer = &stages->outer[g];
        *draft.outer = goals[g];
        if (!splits[number].apply(&draft, splits[number].option) ||
            stages->inner_count + draft.slot_count > MAX_INNER)
            return false;
        uint32_t settled = stages->inner_count, index[WIDTH], any = 0;
        bool used[2] = {false, false};
        for (uint32_t n = 0; n < draft.slot_count; n++) {
            if (is_empty(&draft.slots[n]))
                continue;
            uint64_t own_key = count > 1 ? sharing_key(&draft.slots[n], unit) : 0;
            any = index[n] = join_inner(stages, keys, &draft.slots[n], own_key, settled, unit);
            shares |= index[n] < settled && !(own_key >> 63);
            used[n % 2] = true;
        }
        /* With a single slot, the inner goals are siblings as before, and may share later. */
        shares |= draft.slot_count == 1 && traits[g].source_count > 1;
        if (!shares && g > count / 2) /* Partners would have met by now. */
            return false;
        stages->ends_in_step = draft.last;
        stages->last[g].move = draft.last;
        for (uint32_t n = 0; n < 2; n++)
            stages->last[g].args[n] = used[n] ? index[n] : any;
        for (int32_t *byte = draft.outer->at; byte < draft.outer->at + WIDTH && !draft.last;
             byte += unit)
            if (*byte >= 0)
                *byte = byte_of(index[node_of(*byte)], offset_of(*byte));
    }
    return shares || count == 1;
}
