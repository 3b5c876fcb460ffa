/* Tries a few complete plans on copies of a function, and keeps the fastest.
 *
 * A plan is a version of the scalar code (as it is, or prepared so that lanes can meet) and a
 * strategy for growing the graph. The table of costs decides what to keep within a plan. Between
 * plans, and against the scalar code, the back end decides: it prices each as machine code. A
 * strategy is skipped if an earlier one shows that the choices in which they differ never arise. */
#include "slp/slp.h"

#include "ir/simplify.h"
#include "slp/combine/combine.h"
#include "slp/plan.h"
#include "slp/record.h"

enum {
    WIDE = 2048,
    /* A function with more instructions than this gets the first strategy only, and no price. */
    LARGE_FUNCTION = 3000,
    /* A plan that is so many times worse than another has no chance against it. */
    HOPELESS_RATIO = 2,
    CLEAR_MARGIN = 8, /* One part in so many. */
    UNPRICED = -1,
};

// clang-format off
static const Strategy strategies[] = {
    {"vectorized",                                    WIDE, 256, .deep = true},
    {"unlike lanes padded or alternated",             WIDE,   0, .deep = false},
    {"unlike lanes sorted by opcode alone",           WIDE, 256, .deep = false},
    {"unlike lanes sorted into 128-bit packs",        WIDE, 128, .deep = false},
    {"sums turned: across the lanes, or along them",  WIDE,   0, .turn_sums = true},
    {"repeated lanes traded: shuffled or recomputed", WIDE,   0, .recompute = true},
    {"stores cut to 256 bits",                         256, 256, .deep = true},
    {"stores cut to 128 bits",                         128, 128, .deep = true},
    {"stores cut to 128 bits, unlike lanes padded",    128,   0, .deep = false},
    {"close calls taken",                             WIDE,   0, .bold = true},
    {"stores cut to 256 bits, close calls taken",      256, 256, .deep = true, .bold = true},
};
// clang-format on

static bool has_branches(IrFunction *fn) {
    return fn->blocks.count > 1;
}

/* Each builds on those before it, whether or not they pay by themselves. */
static const struct {
    bool (*may_apply)(IrFunction *); /* Saves making a copy. */
    bool (*apply)(IrFunction *, SlpChanges *);
    const char *description;
    bool vectorizes; /* It does part of the graph's work, which leaves less gain to show. */
} preparations[] = {
    {has_branches, slp_unroll_loops, "loops unrolled; ", false},
    {has_branches, slp_convert_branches, "branches turned into selects; ", false},
    {slp_wants_versions, slp_version_blocks, "pointers tested for overlap; ", false},
    {slp_has_uneven_sums, slp_even_out_sums, "sums evened out; ", true},
    {slp_has_small_tables, slp_inline_tables, "small tables held in registers; ", true},
};

typedef struct Plan Plan;

/* The scalar code, as it is or prepared. */
typedef struct {
    IrFunction *fn;
    const char *description;
    uint32_t change_count; /* How many of the changes so far it has. */
    bool must_gain; /* Preparing it was pointless unless it gains more than the versions before. */
    VEC(Plan *) plans;
} Version;

struct Plan {
    const Version *version;
    const Strategy *strategy;
    Outcome outcome;
    IrFunction *fn; /* Until it has lost. */
    int64_t price;
    uint32_t record_index;
};

typedef struct {
    const SlpOptions *options;
    Arena arena;
    bool large;
    Version versions[1 + COUNT(preparations)];
    uint32_t version_count;
    SlpChanges changes;
    Plan *best;
} Planner;

static bool is_large(const IrFunction *fn) {
    uint32_t count = 0;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (inst->op != IR_GEP && ++count > LARGE_FUNCTION)
                return true;
    return false;
}

/* Without prices, only the gain of an overlap test can be judged. */
static bool may_apply(const Planner *p, IrFunction *fn, size_t preparation) {
    bool tests_overlap = preparations[preparation].apply == slp_version_blocks;
    bool allowed = tests_overlap ? p->options->overlap_checks : !p->large;
    return allowed && preparations[preparation].may_apply(fn);
}

static void prepare_versions(Planner *p, IrFunction *fn) {
    Version *last = p->versions;
    *last = (Version){.fn = fn, ""};
    for (size_t i = 0; i < COUNT(preparations); i++) {
        IrFunction *copy = may_apply(p, last->fn, i) ? ir_clone_function(last->fn) : NULL;
        if (!copy || !preparations[i].apply(copy, &p->changes)) {
            ir_free_function(copy);
            continue;
        }
        ir_simplify(copy);
        const char *description =
            arena_format(&p->arena, "%s%s", last->description, preparations[i].description);
        *++last =
            (Version){.fn = copy, description, p->changes.list.count, !preparations[i].vectorizes};
    }
    p->version_count = (uint32_t)(last - p->versions) + 1;
}

static int64_t price(const Planner *p, Plan *plan) {
    if (plan->price == UNPRICED) {
        IrFunction *copy = ir_clone_function(plan->fn);
        plan->price = p->options->target->price(p->options->target, copy);
        ir_free_function(copy);
    }
    if (p->options->record)
        p->options->record->plans.items[plan->record_index].price = plan->price;
    return plan->price;
}

/* Whether a strategy would do just what an earlier one did. */
static bool makes_no_difference(const Plan *earlier, const Strategy *b) {
    const Strategy *a = earlier->strategy;
    uint32_t widest = earlier->outcome.widest_seed;
    uint32_t choices = (a->regroup_bits != b->regroup_bits ? CHOICE_REGROUP : 0) |
                       (a->deep != b->deep ? CHOICE_DEEP : 0) |
                       (a->recompute != b->recompute ? CHOICE_RECOMPUTE : 0) |
                       (a->turn_sums != b->turn_sums ? CHOICE_TURN_SUMS : 0) |
                       (a->bold != b->bold ? CHOICE_BOLD : 0);
    return MIN(a->seed_bits, widest) == MIN(b->seed_bits, widest) &&
           !(choices & earlier->outcome.mattered);
}

static bool is_foregone(const Version *version, const Strategy *strategy) {
    VEC_EACH (plan, version->plans)
        if (plan->outcome.flawless || makes_no_difference(plan, strategy))
            return true;
    return false;
}

static bool deserves_a_price(const Planner *p, const Version *version, Outcome outcome) {
    VEC_EACH (plan, version->plans)
        if (plan->outcome.fingerprint == outcome.fingerprint ||
            (plan->outcome.gain > 0 && plan->outcome.gain > HOPELESS_RATIO * outcome.gain))
            return false;
    bool in_vain = version->must_gain && p->best && p->best->version < version &&
                   outcome.gain <= p->best->outcome.gain;
    return outcome.changed && !in_vain;
}

static void drop(Plan *plan) {
    if (plan && plan->fn != plan->version->fn)
        ir_free_function(plan->fn);
}

/* A prepared version is longer, so it has to win clearly. */
static int64_t handicapped_price(const Planner *p, Plan *plan) {
    int64_t time = price(p, plan);
    return plan->version->must_gain ? time + time / CLEAR_MARGIN : time;
}

static void try_strategy(Planner *p, Version *version, const Strategy *strategy) {
    SlpRecord *record = p->options->record;
    bool has_no_rival = p->large && !record;
    Plan *plan = NEW(&p->arena, Plan);
    *plan =
        (Plan){version, strategy, .fn = has_no_rival ? version->fn : ir_clone_function(version->fn),
               .price = UNPRICED};
    plan->outcome = slp_carry_out(plan->fn, strategy, p->options, NULL);
    bool competes = deserves_a_price(p, version, plan->outcome);
    VEC_PUSH(&p->arena, version->plans, plan);
    if (competes && record) {
        plan->record_index = record->plans.count;
        const char *description =
            arena_format(&record->arena, "%s%s", version->description, strategy->description);
        VEC_PUSH(&record->arena, record->plans,
                 (SlpPlan){description, plan->outcome.gain, UNPRICED, false});
    }
    if (competes) {
        if (p->large)
            ir_compact_function(plan->fn);
        slp_polish(plan->fn, p->options, NULL);
        if (!p->best || handicapped_price(p, plan) < handicapped_price(p, p->best))
            SWAP(plan, p->best);
    }
    drop(plan);
}

/* Each version gets the first strategy, and the others if it is still in the running. Of a large
 * function, the most prepared version that gains anything is taken. */
static void try_strategies(Planner *p) {
    if (p->large) {
        for (uint32_t i = p->version_count; i-- && !p->best;)
            try_strategy(p, &p->versions[i], strategies);
        return;
    }
    for (Version *version = p->versions; version < p->versions + p->version_count; version++)
        try_strategy(p, version, strategies);
    for (Version *version = p->versions; version < p->versions + p->version_count; version++) {
        const Plan *first = version->plans.items[0];
        if (!first->outcome.promising || (p->best && p->best->version != version &&
                                          first->price > HOPELESS_RATIO * p->best->price))
            continue;

        for (const Strategy *strategy = strategies + 1; strategy < strategies + COUNT(strategies);
             strategy++)
            if (!is_foregone(version, strategy))
                try_strategy(p, version, strategy);
    }
}

static bool beats_scalar_code(Planner *p) {
    if (!p->best || p->large)
        return p->best != NULL;
    bool settled = p->best->outcome.flawless && p->best->version == p->versions;
    if (settled && !p->options->record) /* Only a record wants the prices. */
        return true;
    int64_t saved = price(p, &(Plan){.fn = p->versions[0].fn, .price = UNPRICED}) -
                    handicapped_price(p, p->best);
    return settled || saved >= (int64_t)p->options->threshold * COST_UNIT;
}

/* Plans run without a record, so the one to explain is carried out once more. */
static void explain(const Planner *p, bool vectorized) {
    SlpRecord *record = p->options->record;
    /* A close call that lost says less than the table's reason for refusing it. */
    bool shows_best = p->best && (vectorized || !p->best->strategy->bold);
    const Plan *plan = shows_best ? p->best : p->versions[0].plans.items[0];
    IrFunction *copy = ir_clone_function(plan->version->fn);
    slp_carry_out(copy, plan->strategy, p->options, record);
    if (vectorized || !shows_best)
        slp_polish(copy, p->options, record);
    ir_free_function(copy);
    slp_record_outcome(record, p->changes.list.items, plan->version->change_count,
                       vectorized ? plan->record_index : 0);
}

void slp_vectorize(IrFunction *fn, const SlpOptions *options) {
    Planner p = {.options = options, .large = is_large(fn)};
    p.changes.arena = &p.arena;
    if (options->record)
        VEC_PUSH(&options->record->arena, options->record->plans,
                 (SlpPlan){"scalar", 0, UNPRICED, false});
    prepare_versions(&p, fn);
    try_strategies(&p);
    bool vectorized = beats_scalar_code(&p);
    if (options->record)
        explain(&p, vectorized);
    if (!vectorized) {
        drop(p.best);
        slp_combine(fn, options->target, NULL);
    } else {
        SWAP(*fn, *p.best->fn);
        drop(p.best);
        slp_unroll_vector_loops(fn, options->target);
    }
    for (uint32_t i = 1; i < p.version_count; i++)
        ir_free_function(p.versions[i].fn);
    arena_free(&p.arena);
}
