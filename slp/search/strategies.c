/* Tries a few complete plans on copies of a region, and keeps the fastest.
 *
 * A plan is a version of the scalar code and a strategy for growing the graph. The table of costs
 * decides what to keep within a plan. Between plans, and against the scalar code, the back end
 * decides: it prices each as machine code. A strategy is skipped if an earlier one shows that the
 * choices in which they differ never arise. */
#include "slp/search/search.h"

enum {
    WIDE = 2048,
    NEAR_PERCENT = 65,      /* Of the greatest gain by the table. A plan with less is not priced. */
    NEAR_LOOP_PERCENT = 88, /* The same, in a loop whose work that gain halves. */
    CLEAR_MARGIN = 8,       /* One part in so many. */
    SLIGHT_MARGIN = 128,    /* Likewise. */
    /* The budget of a search, in instructions planned or priced: so many, and more for each that
     * the best plan so far leaves. */
    FREE_WORK = 12000,
    WORK_PER_INSTRUCTION_LEFT = 2,
};

// clang-format off
static const Strategy strategies[] = {
    {"vectorized",                                 WIDE, 256, .deep = true},
    {"unlike lanes padded or alternated",          WIDE,   0, .deep = false},
    {"unlike lanes sorted by opcode alone",        WIDE, 256, .deep = false},
    {"stores cut to 128 bits",                      128, 128, .deep = true, .keeps_triples = true},
    {"close calls taken",                          WIDE,   0, .keep_marginal = true},
};
// clang-format on

Search *slp_new_search(IrFunction *scalar, const SlpOptions *options, Arena *arena) {
    Search *search = NEW(arena, Search);
    *search = (Search){*options, options->record != NULL, arena,
                       .scalar = {.fn = scalar, .price = UNPRICED}, .changes.arena = arena};
    search->options.record = NULL;
    return search;
}

int64_t slp_price(Search *search, Plan *plan) {
    if (plan->price == UNPRICED) {
        const IrTarget *target = search->options.target;
        IrFunction *copy = ir_clone_function(plan->fn);
        slp_clean_up(copy, &search->options);
        plan->price = target->price(target, copy, search->is_predicted);
        ir_free_function(copy);
    }
    return plan->price;
}

/* Roughly how many instructions a plan has. */
static uint64_t instructions_left(const Plan *plan) {
    int64_t saved = plan->outcome.gain / COST_UNIT;
    return (uint64_t)MAX((int64_t)plan->version->size - saved, plan->version->size / 8);
}

/* Takes `work` from the budget, if it is there. */
static bool spend(Search *search, uint64_t work) {
    bool can = slp_is_enabled(&search->options, TECHNIQUE_SEARCH) &&
               search->work + work <= FREE_WORK + WORK_PER_INSTRUCTION_LEFT * search->least_left;
    search->work += can ? work : 0;
    return can;
}

/* Whether a strategy would do just what an earlier one did. */
static bool makes_no_difference(const Plan *earlier, const Strategy *b) {
    const Strategy *a = earlier->strategy;
    uint32_t widest = earlier->outcome.widest_seed, choices = 0;
    if (a->regroup_bits != b->regroup_bits)
        choices |= CHOICE_REGROUP;
    if (a->deep != b->deep)
        choices |= CHOICE_DEEP;
    if (a->keep_marginal != b->keep_marginal)
        choices |= CHOICE_KEEP_MARGINAL;
    return MIN(a->seed_bits, widest) == MIN(b->seed_bits, widest) &&
           !(choices & earlier->outcome.choices_met);
}

static int64_t best_gain(const Version *version) {
    int64_t gain = INT64_MIN;
    VEC_EACH (plan, version->plans)
        gain = plan->outcome.changed ? MAX(gain, plan->outcome.gain) : gain;
    return gain;
}

static bool is_halved(const Version *version) {
    return best_gain(version) >= (int64_t)version->size * COST_UNIT / 2;
}

/* For a variant of the first strategy, which regroups. Where that one is behind, narrower seeds
 * help only if the work is not halved, and other classes only if it is, and by a third at most. */
static bool may_catch_up(const Version *version, const Strategy *variant) {
    int64_t regrouped = version->plans.items[0]->outcome.gain, most = best_gain(version);
    if (regrouped >= most)
        return true;
    if (variant->seed_bits < WIDE)
        return !is_halved(version);
    return is_halved(version) && 3 * regrouped >= 2 * most;
}

static bool is_pointless(const Version *version, const Strategy *strategy) {
    if (strategy->keep_marginal &&
        (is_halved(version) || version->plans.items[0]->outcome.is_salvaged))
        return true;
    if (strategy->regroup_bits && !may_catch_up(version, strategy))
        return true;

    VEC_EACH (plan, version->plans)
        if (plan->outcome.needs_no_pricing || makes_no_difference(plan, strategy))
            return true;
    return false;
}

/* A plan with less is far behind. In a halved loop, narrow seeds must gain the most. */
static int64_t least_gain(const Version *version, const Strategy *strategy) {
    int64_t most = best_gain(version), percent = NEAR_PERCENT;
    if (is_halved(version) && version->plans.items[0]->outcome.is_in_loop)
        percent = strategy->seed_bits < WIDE ? 100 : NEAR_LOOP_PERCENT;
    return most > 0 ? percent * most / 100 : INT64_MIN;
}

/* Whether a plan is worth its price: it is new, not far behind, and not prepared in vain. */
static bool has_a_chance(const Search *search, const Plan *plan) {
    const Version *version = plan->version;
    int64_t gain = plan->outcome.gain;
    if (!plan->fn || gain < least_gain(version, plan->strategy))
        return false;

    const Plan *best = search->best;
    if (!version->must_gain || !best || best->version == version)
        return true;

    /* The table guesses how often a loop runs, so across unrolling only shares of the work compare.
     */
    if ((best->version->preparations ^ version->preparations) & slp_only(TECHNIQUE_UNROLL))
        return 8 * gain * best->version->weight > 7 * best->outcome.gain * version->weight;
    return gain > best->outcome.gain;
}

/* A prepared version is longer, so it has to win clearly. A close call must win by half as much. */
static int64_t handicapped_price(Search *search, Plan *plan) {
    int64_t time = slp_price(search, plan);
    if (plan->version->must_gain)
        return time + time / CLEAR_MARGIN;
    return plan->strategy->keep_marginal ? time + time / CLEAR_MARGIN / 2 : time;
}

static bool beats_best(Search *search, Plan *plan) {
    Plan *best = search->best;
    if (!best)
        return true;
    uint64_t work =
        instructions_left(plan) + (best->price == UNPRICED ? instructions_left(best) : 0);
    if (!spend(search, work))
        return plan->outcome.gain > best->outcome.gain;
    return handicapped_price(search, plan) < handicapped_price(search, best);
}

static bool is_new(const Version *version, Outcome outcome) {
    VEC_EACH (plan, version->plans)
        if (plan->outcome.fingerprint == outcome.fingerprint)
            return false;
    return true;
}

/* The plan keeps its code only if that is vectorized, and unlike that of the plans before. */
static void try_strategy(Search *search, Version *version, Graph *g, const Strategy *strategy) {
    Plan *plan = NEW(search->arena, Plan);
    Outcome outcome = slp_try_strategy(g, strategy, least_gain(version, strategy), NULL);
    *plan = (Plan){version, strategy, outcome, .price = UNPRICED};
    if (plan->outcome.fn && is_new(version, plan->outcome)) {
        plan->fn = plan->outcome.fn;
        search->least_left = MIN(search->least_left, instructions_left(plan));
    } else {
        ir_free_function(plan->outcome.fn);
    }
    VEC_PUSH(search->arena, version->plans, plan);
}

/* Returns the strategy that gains most, or NULL if none vectorizes anything. */
static const Strategy *try_all_strategies(Search *search, Version *version, Graph *g) {
    try_strategy(search, version, g, strategies);
    for (size_t i = 1; i < COUNT(strategies) && version->plans.items[0]->outcome.promising; i++)
        if (!is_pointless(version, &strategies[i]) && spend(search, version->size))
            try_strategy(search, version, g, &strategies[i]);

    VEC_EACH (plan, version->plans)
        if (plan->outcome.changed && plan->outcome.gain == best_gain(version))
            return plan->strategy;
    return NULL;
}

/* A masked store is slow whatever the data, so in a loop it must beat even predicted branches. */
static bool has_plan_with_masks_in_loop(const Search *search) {
    for (uint32_t i = 0; i < search->version_count; i++)
        VEC_EACH (plan, search->versions[i].plans)
            if (plan->fn && plan->outcome.is_in_loop && ir_has_op(plan->fn, IR_MASKED_STORE))
                return true;
    return false;
}

static void choose_best(Search *search) {
    search->is_predicted = has_plan_with_masks_in_loop(search);
    for (uint32_t i = 0; i < search->version_count; i++)
        VEC_EACH (plan, search->versions[i].plans) {
            Plan *loser = plan;
            plan->competed = has_a_chance(search, plan);
            if (plan->competed && beats_best(search, plan))
                SWAP(loser, search->best);
            if (loser)
                ir_free_function(loser->fn);
        }
}

static bool beats_scalar_code(Search *search) {
    Plan *best = search->best;
    const Outcome *outcome = &best->outcome;
    bool halves_work = 2 * instructions_left(best) <= best->version->size;
    bool is_sure = outcome->needs_no_pricing || (halves_work && !outcome->is_in_loop);
    if (is_sure && best->version->fn == search->scalar.fn)
        return true;

    /* A plan that gains less is priced even beyond the budget, since it may well lose. */
    bool may_go_unpriced = halves_work || !slp_is_enabled(&search->options, TECHNIQUE_SEARCH);
    if (!spend(search, search->versions[0].size + instructions_left(best)) && may_go_unpriced)
        return true;
    int64_t scalar = slp_price(search, &search->scalar);
    int64_t saved = scalar - handicapped_price(search, best);
    if (outcome->extracts) /* The price sees little of what they add to a chain across blocks. */
        saved -= scalar / SLIGHT_MARGIN;
    return saved >= (int64_t)search->options.threshold * COST_UNIT;
}

/* Strategies compete on the most prepared version that any of them vectorizes. The versions before
 * it get only the winner. */
void slp_run_search(Search *search) {
    const Strategy *winner = NULL;
    search->least_left = search->versions[0].size;
    for (uint32_t i = search->version_count; i--;) {
        Version *version = &search->versions[i];
        Graph g = slp_new_graph(version->fn, &search->options);
        search->work += version->size;
        if (winner)
            try_strategy(search, version, &g, winner);
        else
            winner = try_all_strategies(search, version, &g);

        IR_EACH_BLOCK (block, version->fn)
            IR_EACH_INST (inst, block)
                version->weight += inst->op == IR_GEP ? 0 : slp_weight(&g, block);
        arena_free(&g.facts);

        if (version->fn != search->scalar.fn && !search->is_explained) {
            ir_free_function(version->fn);
            version->fn = NULL;
        }
    }

    choose_best(search);
    search->wins = search->best && beats_scalar_code(search);
}

void slp_end_search(Search *search) {
    if (search->best)
        ir_free_function(search->best->fn);
    for (uint32_t i = 0; i < search->version_count; i++)
        if (search->versions[i].fn != search->scalar.fn)
            ir_free_function(search->versions[i].fn);
}
