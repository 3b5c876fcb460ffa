/* Which of the values from before a loop stay in registers during it.
 *
 * An invariant in a register spares a load wherever the loop uses it, and costs one wherever the
 * loop runs short of registers, as it does at a call. The busiest invariants are kept while the
 * first happens more often. So a call on a side path saves and restores what it must, and the usual
 * path loads nothing. All figures here are times per trip. */
#include "x86/machine/allocate/allocator.h"

/* A loop with more levels of loops within it keeps nothing: surveys would take quadratic time. */
enum { MAX_HEIGHT = 6 };
static const float hardly_ever = 1 / 64.0F;

typedef struct {
    const X86Loop *loop;
    const Registers *before;
    Candidates candidates;
    int live_through[2]; /* General and vector. */
    /* By kind, and by how many are kept already: how often one more would have no room. */
    float crowded[2][REGISTERS_PER_KIND + 1];
    float calls;
} Survey;

/* What an inner loop does over and over is settled once, on the way into it. */
static float times_per_trip(const X86Loop *loop, const X86Block *block) {
    float frequency = block->frequency;
    for (const X86Loop *inner = block->loop; inner != loop; inner = inner->parent)
        frequency = MIN(frequency, inner->header->frequency / inner->trips);
    return frequency / loop->header->frequency;
}

/* How many registers the loop's own values leave free in a block. */
static int room_in(const Allocator *a, const Survey *survey, const X86Block *block, bool kind) {
    int own = (int)a->blocks[block->id].pressure[kind] - survey->live_through[kind];
    return MAX(__builtin_popcount(a->usable[kind]) - MAX(own, 0), 0);
}

/* A row of crowded blocks costs one reload, so only the first of them counts. */
static void survey_room(const Allocator *a, Survey *survey, const X86Block *block, float times) {
    for (int kind = 0; kind < 2; kind++) {
        int room_before = REGISTERS_PER_KIND + 1;
        if (block != survey->loop->header)
            room_before = room_in(a, survey, block->dominator, kind);
        for (int kept = room_in(a, survey, block, kind); kept < room_before; kept++)
            survey->crowded[kind][kept] += times;
    }
    if (a->blocks[block->id].has_call)
        survey->calls += times;
}

/* A value that is in a register already spares a load once; any other takes one. */
static void add_gain(Allocator *a, Survey *survey, X86Reg value, float gain) {
    uint32_t *index = &a->values[value].candidate;
    if (*index >= survey->candidates.count || survey->candidates.items[*index].value != value) {
        float once = 1 / survey->loop->trips;
        bool is_loaded = x86_find_in(survey->before, value) != NOWHERE;
        *index = survey->candidates.count;
        VEC_PUSH(&a->arena, survey->candidates, {value, is_loaded ? once : -once});
    }
    survey->candidates.items[*index].gain += gain;
}

static void survey_uses(Allocator *a, Survey *survey, const X86Inst *inst, float times) {
    for (uint32_t i = 0; i < inst->use_count; i++) {
        X86Reg value = inst->uses[i];
        const X86Inst *def = x86_def(a->fn, value);
        if (!def)
            continue;

        /* An argument is made as quickly as it is copied. */
        bool is_useful_constant = !def->block && i < USE_PASSED;
        bool is_invariant =
            def->block && !x86_in_loop(survey->loop, def->block) && !a->values[value].is_untracked;
        if (is_useful_constant || is_invariant)
            add_gain(a, survey, value, times);
    }
}

static void survey_loop(Allocator *a, Survey *survey) {
    const X86Loop *loop = survey->loop;
    VEC_EACH (value, a->blocks[loop->header->id].live_in)
        survey->live_through[is_vector(a, value)]++;
    EACH_REGISTER (reg, survey->before->taken)
        if (x86_is_live_in(a, loop->header, survey->before->holds[reg]))
            add_gain(a, survey, survey->before->holds[reg], 0);

    for (uint32_t id = loop->header->id; id <= loop->last; id++) {
        const X86Block *block = a->fn->blocks.items[id];
        float times = times_per_trip(loop, block);
        survey_room(a, survey, block, times);
        X86_EACH_INST (inst, block)
            if (inst->op != X86_PHI)
                survey_uses(a, survey, inst, times);
    }

    x86_rank(&survey->candidates);
}

/* Those that have room even at most calls get the registers that calls preserve. */
static RegisterSet choose_homes(const Survey *survey, bool kind, uint32_t kept) {
    if (survey->calls < hardly_ever)
        return UINT32_MAX;
    bool has_room = survey->crowded[kind][kept] < survey->calls / 2;
    return has_room ? CALLEE_SAVED : ~(RegisterSet)CALLEE_SAVED;
}

static void choose_kind(Allocator *a, const Survey *survey, bool kind, Invariants *chosen) {
    uint32_t kept = 0;
    VEC_EACH (candidate, survey->candidates) {
        if (is_vector(a, candidate.value) != kind)
            continue;
        /* Left in memory, it would be loaded once a trip at most. */
        if (kept == REGISTERS_PER_KIND || MIN(candidate.gain, 1) <= survey->crowded[kind][kept])
            return;
        VEC_PUSH(&a->arena, *chosen, {candidate.value, choose_homes(survey, kind, kept++)});
    }
}

Invariants x86_choose_invariants(Allocator *a, const Registers *before) {
    Survey survey = {.loop = a->block->loop, .before = before};
    Invariants chosen = {0};
    if (survey.loop->height > MAX_HEIGHT)
        return chosen;

    survey_loop(a, &survey);
    for (int kind = 0; kind < 2; kind++)
        choose_kind(a, &survey, kind, &chosen);
    return chosen;
}
