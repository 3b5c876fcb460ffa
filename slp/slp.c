/* Tries a few complete plans on copies of a function, and keeps the fastest.
 *
 * A plan is a version of the scalar code (as it is, or prepared so that lanes can meet) and a
 * strategy for growing the graph. The table of costs decides what to keep within a plan. Between
 * plans, and against the scalar code, the back end decides: it prices each as machine code. A
 * strategy is skipped if an earlier one shows that the choices in which they differ never arise. */
#include "slp/slp.h"

#include "ir/simplify.h"
#include "slp/combine/combine.h"
#include "slp/graph.h"
#include "slp/prepare/prepare.h"
#include "slp/record.h"

enum {
    WIDE = 2048,
    NARROWING_ROUNDS = 3,
    /* A function with more instructions than this gets the first strategy only, and no price. */
    LARGE_FUNCTION = 3000,
    PROMISING_SHARE = 24, /* One value in so many. */
 HOPELESS_RATIO = 2,
 UNPRICED = -1,
};

// clang-format off
static const Strategy strategies[] = {
    {"vectorized",                                        WIDE, 256, .deep = false},
    {"whole runs, unlike lanes made alike",               WIDE,   0, .deep = false},
    {"whole runs, regrouped into half registers",         WIDE, 128, .deep = false},
    {"whole runs, regrouped by whole expressions",        WIDE, 256, .deep = true},
    {"whole runs, sums turned the other way",             WIDE,   0, .turn_sums = true},
    {"whole runs, the other choice of what to recompute", WIDE,   0, .recompute = true},
    {"a register at a time, regrouped by expressions",     256, 256, .deep = true},
    {"half a register at a time, regrouped by expressions", 128, 128, .deep = true},
    {"half a register at a time, lanes made alike",        128,   0, .deep = false},
};
// clang-format on

/* The scalar code, as it is or prepared. */
typedef struct {
    IrFunction *fn;
    const char *description;
    uint32_t change_count; /* How many of the changes so far it has. */
    int64_t must_exceed;   /* The gain without which preparing it was pointless. */
    int64_t price;         /* Of its first plan. */
} Version;

typedef struct {
    IrFunction *base; /* The scalar code that it starts from. */
    const Strategy *strategy;
    IrFunction *fn; /* NULL if nothing was vectorized, or once it has lost. */
    int64_t gain, price;
    uint32_t mattered, widest_seed, record_index;
    uint64_t fingerprint;
    bool promising; /* Enough of the function came into packs to be worth another strategy. */
    bool flawless; /* Every seed is vectorized at a large gain and with no shuffle. */
} Plan;

typedef struct {
    const SlpOptions *options;
    Arena arena;
    bool large;
    VEC(Plan) tried;
    Plan best;
} Planner;

/* Notes what later plans need to know of this graph. Returns the width of its widest failed run. */
static uint32_t summarize(const Graph *g, Plan *plan) {
    uint32_t failed_bits = 0;
    int64_t scalar_cost = 0;
    VEC_EACH (seed, g->seeds)
        if (seed.pack && !seed.pack->live) {
            plan->flawless = false;
            if (seed.pack->kind == PACK_STORE && seed.pack->count > 2)
                failed_bits = MAX(failed_bits, seed.pack->count * seed.pack->type->bits);
        }
    VEC_EACH (pack, g->order) {
        if (!pack->live)
            continue;
        scalar_cost += pack->scalar_cost;
        plan->flawless &= !pack->extract_cost && pack->kind != PACK_ALTERNATE;
        plan->fingerprint = hash_mix(hash_mix(plan->fingerprint, pack->kind),
                                     (uint64_t)pack->vector_cost << 16 | pack->count);
        VEC_EACH (operand, pack->operands) {
            plan->flawless &= operand->sources.count
                                  ? slp_is_identity(operand) && !operand->insert_count
                                  : !operand->insert_count || slp_splat_value(operand);
            plan->fingerprint =
                hash_bytes(plan->fingerprint, operand->origins, operand->count * sizeof(Origin));
        }
    }
    plan->flawless &= 2 * plan->gain >= scalar_cost;
    plan->mattered |= g->mattered;
    plan->widest_seed = MAX(plan->widest_seed, g->widest_seed);
    uint32_t lanes = 0;
    VEC_EACH (pack, g->packs)
        lanes += pack->count;
    VEC_EACH (seed, g->seeds)
        lanes += seed.pack && seed.pack->kind == PACK_REDUCTION ? slp_facts(g, seed.pack->lanes[0].scalar)->terms : 0;
    plan->promising |= lanes * PROMISING_SHARE >= g->uses.value_count;
    return failed_bits;
}

static bool has_live_pack(const Graph *g) {
    VEC_EACH (pack, g->order)
        if (pack->live)
            return true;
    return false;
}

/* Vectorizes `fn`. Runs of stores that fail are tried again in halves. */
static bool carry_out(Plan *plan, IrFunction *fn, const SlpOptions *options, SlpRecord *record) {
    bool changed = false;
    Strategy strategy = *plan->strategy;
    plan->flawless = true;
    for (int round = 0; round <= NARROWING_ROUNDS && strategy.seed_bits; round++) {
        Graph g = {.fn = fn, .module = fn->module, .options = options, .strategy = strategy};
        slp_gather_facts(&g);
        slp_build_graph(&g, round > 0);
        if (g.packs.count || record) {
            slp_schedule(&g);
            slp_find_live(&g);
            slp_choose_layouts(&g);
            plan->gain += slp_weigh(&g);
        }
        strategy.seed_bits = summarize(&g, plan) / 2;
        bool pays = has_live_pack(&g);
        if (record && (pays || round == 0))
            slp_record_graph(&g, record);
        if (pays)
            slp_emit(&g);
        changed |= pays;
        arena_free(&g.arena);
    }
    return changed;
}

static void polish(IrFunction *fn, const SlpOptions *options, SlpRecord *record) {
    SlpRewrites rewrites = {.arena = record ? &record->arena : NULL};
    ir_tidy(fn);
    slp_combine(fn, options->target, record ? &rewrites : NULL);
    ir_tidy(fn);
    VEC_EACH (rewrite, rewrites.list)
        VEC_PUSH(&record->arena, record->rewrites,
                 (SlpRemark){arena_format(&record->arena, "%s: %s", rewrite.rule, rewrite.reason),
                             .places = {rewrite.span}});
}

static int64_t price(const Planner *p, const IrFunction *fn) {
    IrFunction *copy = ir_clone_function(fn);
    int64_t time = p->options->target->price(p->options->target, copy);
    ir_free_function(copy);
    return time;
}

static uint32_t differences(const Plan *earlier, const Strategy *b) {
    const Strategy *a = earlier->strategy;
    return (MIN(a->seed_bits, earlier->widest_seed) != MIN(b->seed_bits, earlier->widest_seed)
                ? CHOICE_WIDTH
                : 0) |
           (a->regroup_bits != b->regroup_bits ? CHOICE_REGROUP : 0) |
           (a->deep != b->deep ? CHOICE_DEEP : 0) |
           (a->recompute != b->recompute ? CHOICE_RECOMPUTE : 0) |
           (a->turn_sums != b->turn_sums ? CHOICE_TURN_SUMS : 0);
}

static bool is_foregone(const Planner *p, const IrFunction *base, const Strategy *strategy) {
    VEC_EACH (plan, p->tried)
        if (plan.base == base && (p->large || plan.flawless || (plan.strategy == strategies && !plan.promising) ||
                                  !(differences(&plan, strategy) & (plan.mattered | CHOICE_WIDTH))))
            return true;
    return false;
}

/* Whether the plan is the same as an earlier one, or so much worse by the table that it has no
 * chance. */
static bool is_pointless(const Planner *p, const Plan *new_plan) {
    VEC_EACH (plan, p->tried)
        if (plan.base == new_plan->base && plan.gain > 0 &&
            (plan.fingerprint == new_plan->fingerprint || plan.gain > HOPELESS_RATIO * new_plan->gain))
            return true;
    return false;
}

static void record_price(const Planner *p, const Plan *plan) {
    if (p->options->record)
        p->options->record->plans.items[plan->record_index].price = plan->price;
}

static void set_price(const Planner *p, Plan *plan) {
    if (plan->price == UNPRICED && !p->large)
        plan->price = price(p, plan->fn);
    record_price(p, plan);
}

/* Returns the plan's price, if it needed one. */
static int64_t compete(Planner *p, Plan *plan) {
    if (p->best.fn) {
        set_price(p, &p->best);
        set_price(p, plan);
    }
    int64_t own = plan->price;
    if (!p->best.fn || (p->large ? plan->gain > p->best.gain : plan->price < p->best.price))
        SWAP(*plan, p->best);
    if (plan->fn != plan->base)
        ir_free_function(plan->fn);
    return own;
}

/* With `in_place`, nothing will compete with this plan, so it needs no copy to work on. */
static void try_strategy(Planner *p, Version *version, const Strategy *strategy, bool in_place) {
    SlpRecord *record = p->options->record;
    IrFunction *base = version->fn;
    if (is_foregone(p, base, strategy))
        return;
    Plan plan = {.base = base, .strategy = strategy, .fn = in_place ? base : ir_clone_function(base), .price = UNPRICED};
    bool competes = carry_out(&plan, plan.fn, p->options, NULL) && plan.gain > version->must_exceed && !is_pointless(p, &plan);
    VEC_PUSH(&p->arena, p->tried, plan);
    if (!competes) {
        if (!in_place)
            ir_free_function(plan.fn);
        return;
    }
    if (record) {
        plan.record_index = record->plans.count;
        const char *description = arena_format(&record->arena, "%s%s", version->description, strategy->description);
        VEC_PUSH(&record->arena, record->plans, (SlpPlan){description, plan.gain, UNPRICED, false});
    }
    polish(plan.fn, p->options, NULL);
    compete(p, &plan);
}

static uint32_t count_instructions(const IrFunction *fn) {
    uint32_t count = 0;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            count += inst->op != IR_GEP;
    return count;
}



static bool test_overlaps(IrFunction *fn, SlpChanges *changes) {
    return slp_version_blocks(fn, NULL, changes);
}

/* Each version builds on the one before it, whether or not that one pays by itself. */
static const struct {
    bool (*apply)(IrFunction *, SlpChanges *);
    const char *description;
} preparations[] = {
    {slp_unroll_loops, "loops unrolled; "},
    {slp_convert_branches, "branches turned into selects; "},
    {test_overlaps, "pointers tested for overlap; "},
    {slp_even_out_sums, "sums evened out; "},
};

static bool may_apply(const Planner *p, IrFunction *fn, size_t preparation) {
    if (preparations[preparation].apply == test_overlaps)
        return p->options->overlap_checks && slp_wants_versions(fn);
    if (preparations[preparation].apply == slp_even_out_sums)
        return !p->large && slp_has_uneven_sums(fn);
    return fn->blocks.count > 1 && !p->large;
}

/* Tries the function and each prepared version of it. Returns how many `versions` there are. */
static uint32_t try_versions(Planner *p, IrFunction *fn, Version *versions, SlpChanges *changes) {
    uint32_t count = 1;
    const char *description = "";
    versions[0] = (Version){fn, 0};
    try_strategies(p, fn, description, INT64_MIN);
    for (size_t i = 0; i < COUNT(preparations); i++) {
        if (!may_apply(p, versions[count - 1].fn, i))
            continue;
        IrFunction *copy = ir_clone_function(versions[count - 1].fn);
        if (!preparations[i].apply(copy, changes)) {
            ir_free_function(copy);
            continue;
        }
        ir_simplify(copy);
        versions[count++] = (Version){copy, changes->list.count};
        description = arena_format(&p->arena, "%s%s", description, preparations[i].description);
        /* Evening out does part of the vectorizer's work, so less gain is left to show. */
        bool must_gain = p->best.fn && preparations[i].apply != slp_even_out_sums;
        try_strategies(p, copy, description, must_gain ? p->best.gain : INT64_MIN);
    }
    return count;
}

static bool beats_scalar_code(Planner *p, const IrFunction *fn) {
    bool settled = p->best.flawless && p->best.base == fn; /* Then only a record wants prices. */
    if (!p->best.fn || p->large || (settled && !p->options->record))
        return p->best.fn != NULL;
    Plan scalar = {.price = price(p, fn)};
    record_price(p, &scalar);
    set_price(p, &p->best);
    return settled || scalar.price - p->best.price >= (int64_t)p->options->threshold * COST_UNIT;
}

/* Plans run without a record, so the one to explain is carried out once more. */
static void explain(const Planner *p, const Version *versions, const SlpChanges *changes,
                    bool vectorized) {
    SlpRecord *record = p->options->record;
    Plan plan = {.base = p->best.fn ? p->best.base : versions[0].fn,
                 .strategy = p->best.fn ? p->best.strategy : strategies};
    while (versions->fn != plan.base)
        versions++;
    IrFunction *copy = ir_clone_function(plan.base);
    carry_out(&plan, copy, p->options, record);
    if (vectorized || !p->best.fn)
        polish(copy, p->options, record);
    ir_free_function(copy);
    slp_record_outcome(record, changes->list.items, versions->change_count,
                       vectorized ? p->best.record_index : 0);
}

void slp_vectorize(IrFunction *fn, const SlpOptions *options) {
    Planner p = {.options = options, .large = count_instructions(fn) > LARGE_FUNCTION};
    SlpChanges changes = {.arena = &p.arena};
    Version versions[1 + COUNT(preparations)];
    if (options->record)
        VEC_PUSH(&options->record->arena, options->record->plans,
                 (SlpPlan){"scalar", 0, UNPRICED, false});
    uint32_t version_count = try_versions(&p, fn, versions, &changes);
    bool vectorized = beats_scalar_code(&p, fn);
    if (options->record)
        explain(&p, versions, &changes, vectorized);
    if (vectorized) {
        ir_adopt_body(fn, p.best.fn);
    } else {
        ir_free_function(p.best.fn);
        slp_combine(fn, options->target, NULL);
    }
    for (uint32_t i = 1; i < version_count; i++)
        ir_free_function(versions[i].fn);
    arena_free(&p.arena);
}
