/* Checks a function: by testing first, which finds nearly every fault and can show it, then by
 * proof.
 *
 * The target is right if it refines the source. Where the source has undefined behaviour anything
 * goes, and where it leaves a value open any value will do. */
#include "check/check.h"

#include "check/notation.h"
#include "check/twins.h"

enum {
    BATCH = 128,
    STEPS_PER_RUN = 1 << 19,
    STEPS_PER_INPUT = 1 << 13, /* On average, so that a slow function gets fewer inputs. */
    ATTEMPTS_PER_INPUT = 4,
    LEAST_ATTEMPTS = 48,
    MOST_FILLS = 6,
};

typedef struct {
    Checker *checker;
    const Routine *const *routines; /* Of the source and of the target. */
    Inventor inventor;
    uint64_t steps, longest; /* Of all runs of the source, and of the longest that completed. */
    uint32_t attempts;       /* Inputs that were tried. */
    uint32_t completed;      /* Those on which the source returned. */
    bool *reached[2];        /* By the rank of a stretch of the source, and of the target. */
    Verdict verdict;
    /* The inputs that wait for the native code, and what the source made of them. */
    Arena arena;
    RunInput inputs[BATCH];
    Run expected[BATCH];
    uint32_t count;
} Tester;

/* Testing. */

static bool is_wrong(const Tester *t) {
    return t->verdict.kind == VERDICT_WRONG;
}

static void condemn(Tester *t, uint32_t index, Text *why, const IrValue *where) {
    Program *program = &t->checker->source;
    Text arguments = {0};
    t->verdict.kind = VERDICT_WRONG, t->verdict.where = where;
    t->verdict.why = text_finish(why, &program->arena);
    if (t->expected[index].calls_outside)
        return;

    bool with_alignment = strstr(t->verdict.why, "aligned");
    check_print_input(&arguments, &t->inputs[index], with_alignment);
    t->verdict.arguments = text_finish(&arguments, &program->arena);
}

static void set_aside(Tester *t, const char *side, const Run *run, const IrValue *where) {
    /* What the interpreter lacks tells more than how some random input went wrong. */
    if (t->verdict.why && run->outcome != RUN_UNSUPPORTED)
        return;
    t->verdict.why = arena_format(
        &t->checker->source.arena, "%s%s %s",
        run->outcome == RUN_UNSUPPORTED ? "" : "no input gives a result; on the first, ", side,
        run->why);
    t->verdict.where = where;
}

/* Returns whether the run reached a stretch that none had. */
static bool note_reached(Tester *t, uint32_t side, const Run *run) {
    bool is_new = false;
    BlockCount *count = &t->verdict.blocks[side];
    *count = (BlockCount){0};
    VEC_EACH (stretch, t->routines[side]->stretches) {
        bool *reached = &t->reached[side][stretch->rank];
        bool has_run = run->visits[stretch->terminator->block->id];
        is_new |= has_run && !*reached;
        *reached |= has_run;
        count->reached += *reached;
        count->total += *reached || stretch->terminator->block->first->op != IR_UNREACHABLE;
    }
    return is_new;
}

static bool has_unreached_blocks(const Verdict *verdict) {
    return verdict->blocks[0].reached < verdict->blocks[0].total ||
           verdict->blocks[1].reached < verdict->blocks[1].total;
}

static void try_input(Tester *t) {
    RunInput *input = &t->inputs[t->count];
    Run *expected = &t->expected[t->count];
    uint64_t limit = STEPS_PER_RUN + 64 * (uint64_t)t->routines[0]->fn->value_count;
    *expected = (Run){.arena = &t->arena, .step_limit = limit};
    bool is_steered = t->inventor.lead || t->inventor.long_count;
    /* A run that is far longer than any so far is lost. */
    if (t->completed > LEAST_ATTEMPTS / 4 && t->attempts % BATCH && !is_steered)
        expected->step_limit = MIN(limit, 2 * (STEPS_PER_INPUT + 2 * t->longest));
    bool valid = check_invent_input(&t->inventor, t->attempts++, expected, input);
    t->steps += (1 + valid) * expected->steps;
    if (!valid) {
        set_aside(t, "it", expected, expected->where);
        return;
    }

    Run actual = {.arena = &t->arena, .reference = expected};
    actual.step_limit = limit + 256 * expected->steps;
    Text why = {0};
    bool finished = check_run(&actual, t->routines[1], input);
    if (finished) {
        check_runs_agree(input, expected, &actual, &why);
    } else if (actual.outcome == RUN_UNSUPPORTED) {
        set_aside(t, "the output", &actual, NULL);
        return;
    } else {
        text_format(&why, "the output %s", actual.why);
    }
    if (why.length) {
        condemn(t, t->count, &why, finished ? NULL : actual.where);
        return;
    }

    bool is_new = note_reached(t, 0, expected);
    if (note_reached(t, 1, &actual) || is_new)
        check_keep_input(&t->inventor);
    if (!has_unreached_blocks(&t->verdict))
        t->inventor.kept.count = 0;
    t->count += !expected->not_native && !actual.not_native;
    t->completed++;
    t->longest = MAX(t->longest, expected->steps);
    t->verdict.inputs += !check_says_nothing(expected, t->routines[0]);
}

static void finish_batch(Tester *t) {
    Checker *checker = t->checker;
    if (checker->native.library && t->count && !is_wrong(t)) {
        Text why = {0};
        int64_t index =
            check_call_natively(&checker->native, t->inputs, t->expected, t->count, &why);
        t->verdict.ran_natively |= index >= 0;
        if (index >= 0 && index < t->count)
            condemn(t, index, &why, NULL);
        text_free(&why);
    }
    arena_free(&t->arena);
    t->count = 0;
}

static void test(Tester *t) {
    uint64_t wanted = t->checker->inputs;
    uint64_t most_steps = wanted * STEPS_PER_INPUT + STEPS_PER_RUN;
    while (!is_wrong(t) && t->verdict.inputs < wanted &&
           t->attempts < MAX(wanted * ATTEMPTS_PER_INPUT, LEAST_ATTEMPTS) &&
           (t->steps < most_steps || t->attempts < 8)) {
        try_input(t);
        if (t->count == BATCH || t->arena.total > 1 << 24)
            finish_batch(t);
    }
    finish_batch(t);
}

static bool carries_narrow_lanes(const IrFunction *fn) {
    IR_EACH_BLOCK (block, fn)
        IR_EACH_PHI (phi, block)
            if (ir_is_vector(phi->type) && phi->type->bits > 1 && phi->type->bits <= 16)
                return true;
    return false;
}

/* A sum in narrow lanes overflows only after thousands of trips, and only if nearly each adds to
 * it. So all of memory holds one number: -1, or one of the first constants of the source. */
static void try_long_inputs(Tester *t) {
    static const uint64_t counts[] = {8300, 33000};
    Inventor *inventor = &t->inventor;
    uint64_t most_steps = t->steps + (uint64_t)t->checker->inputs * STEPS_PER_INPUT / 2;
    uint32_t fills = MIN(inventor->integers.count + 1, MOST_FILLS);
    for (uint32_t i = 0; i < COUNT(counts) * fills && t->steps < most_steps && !is_wrong(t); i++) {
        inventor->long_count = counts[i / fills];
        inventor->fill = i % fills ? inventor->integers.items[i % fills - 1] : UINT64_MAX;
        try_input(t);
        finish_batch(t);
    }
    inventor->long_count = 0;
}

/* Looks for small numbers that show a fault as well. */
static void find_plain_input(Tester *t) {
    Verdict found = t->verdict;
    t->verdict.kind = VERDICT_TESTED;
    t->inventor.wants_plain = true, t->inventor.lead = NULL;
    for (uint32_t i = 0; i < LEAST_ATTEMPTS && !is_wrong(t); i++)
        try_input(t);
    finish_batch(t);
    if (!is_wrong(t))
        t->verdict = found;
}

static void follow_leads(Tester *t, const Proof *proof) {
    for (uint32_t i = 0; i < proof->leads.count && !is_wrong(t); i++) {
        t->inventor.lead = &proof->leads.items[i];
        try_input(t);
    }
    finish_batch(t);
}

/* The verdict. */

static Verdict prove_alone(Checker *checker, const Routine *const routines[2]) {
    Proof proof = check_prove(checker, routines, (bool *[]){NULL, NULL});
    if (proof.is_whole)
        return (Verdict){.kind = VERDICT_PROVED};
    return (Verdict){VERDICT_SKIPPED, .why = "no proof was found", .bound = proof.bound};
}

static Verdict test_and_prove(Checker *checker, const Routine *const routines[2]) {
    Tester t = {checker, routines, .verdict.kind = VERDICT_TESTED};
    for (uint32_t side = 0; side < 2; side++)
        t.reached[side] = NEW_ARRAY(&checker->source.arena, bool, routines[side]->stretches.count);
    t.inventor = check_new_inventor(routines[0]);
    t.inventor.seed = checker->seed;
    check_note_constants(&t.inventor, routines[1]->fn);
    test(&t);
    if (routines[1]->has_loop && carries_narrow_lanes(routines[1]->fn))
        try_long_inputs(&t);

    Proof proof = {0};
    if (!is_wrong(&t))
        proof = check_prove(checker, routines, t.reached);
    follow_leads(&t, &proof);
    if (is_wrong(&t)) {
        if (t.attempts > PLAIN_INPUTS && t.verdict.arguments)
            find_plain_input(&t);
        return t.verdict;
    }

    if (t.completed && !t.verdict.inputs) {
        t.verdict.why = "on each input tried, its results are poison or left open";
        t.verdict.where = NULL;
    }
    if (t.completed && proof.is_whole)
        t.verdict.kind = VERDICT_PROVED;
    else if (t.verdict.inputs)
        t.verdict.bound = proof.bound;
    else
        t.verdict.kind = VERDICT_SKIPPED;
    return t.verdict;
}

Verdict check_function(Checker *checker, IrFunction *fn) {
    const IrGlobal *twin = ir_find_global(checker->target.module, fn->global->name);
    if (!twin || !twin->body)
        return (Verdict){VERDICT_SKIPPED, .why = "the other file does not define it"};
    const char *misfit = check_find_misfit(fn->global, twin);
    if (misfit)
        return (Verdict){VERDICT_WRONG, .why = misfit};

    const Routine *routines[] = {check_routine(&checker->source, fn),
                                 check_routine(&checker->target, twin->body)};
    return checker->inputs ? test_and_prove(checker, routines) : prove_alone(checker, routines);
}
