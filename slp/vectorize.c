/* The steps of the vectorizer, for `out[i] = a[i] + b[3 - i]` in four lanes:
 *
 *   measure    a0..a3 and b0..b3 are runs of adjacent loads, out[0..3] a run of stores
 *   seed       the four stores become a pack, which wants the bundle s0 s1 s2 s3
 *   grow       those are four adds: a pack, which wants a0 a1 a2 a3 and b3 b2 b1 b0
 *   schedule   each bundle finds its lanes: a load as it is, and a load with the mask 3 2 1 0;
 *              each pack finds its place
 *   weigh      5 vector instructions take the place of 16 scalar ones
 *   emit       two loads, a shuffle, an add and a store
 *
 * The last step makes a new function, and none changes the old one. Runs of stores that do not pay
 * are then tried again in halves. */
#include "slp/vectorize.h"

#include "slp/cost.h"
#include "slp/emit.h"
#include "slp/extend/extend.h"
#include "slp/record/record.h"
#include "slp/schedule.h"
#include "slp/seeds.h"
#include "slp/shuffle_builder.h"

enum { MOST_RETRIES = 3, PROMISING_SHARE = 24 /* One value in so many. */ };

static bool needs_no_shuffle(const Bundle *operand) {
    if (operand->sources.count)
        return slp_is_identity(operand) && !operand->insert_count;
    return !operand->insert_count || slp_splat_value(operand);
}

static bool is_plainly_good(const Pack *pack) {
    VEC_EACH (operand, pack->operands)
        if (!needs_no_shuffle(operand))
            return false;
    return !pack->cost.extract && pack->kind != PACK_ALTERNATE && pack->kind != PACK_PHI;
}

static uint64_t hash_pack(const Pack *pack) {
    uint64_t hash = hash_mix(pack->kind, (uint64_t)pack->cost.vector << 16 | pack->count);
    VEC_EACH (operand, pack->operands)
        hash = hash_bytes(hash, operand->mask, operand->count * sizeof *operand->mask);
    return hash;
}

/* Tells the search what came of this graph. */
static void summarize(const Graph *g, Outcome *outcome) {
    int64_t scalar_cost = 0;
    uint32_t lanes = 0;
    VEC_EACH (pack, g->packs) {
        lanes +=
            pack->kind == PACK_REDUCTION ? slp_info(g, pack->lanes[0].scalar)->terms : pack->count;
        if (!pack->live)
            continue;

        scalar_cost += pack->cost.scalar;
        outcome->changed = true;
        outcome->extracts |= pack->cost.extract > 0;
        outcome->is_in_loop |= g->cfg.info[pack->block->id].loop != NULL;
        outcome->needs_no_pricing &= is_plainly_good(pack);
        outcome->fingerprint += hash_pack(pack); /* A sum, so that their order does not count. */
    }

    VEC_EACH (seed, g->seeds)
        outcome->needs_no_pricing &= !seed.pack || seed.pack->live;
    outcome->needs_no_pricing &= 2 * outcome->gain >= scalar_cost;
    outcome->needs_no_pricing &= !(g->choices_met & (CHOICE_KEEP_MARGINAL | CHOICE_REGROUP));

    outcome->promising |= lanes * PROMISING_SHARE >= g->uses.value_count;
    outcome->is_salvaged |= g->is_salvaged;
    outcome->choices_met |= g->choices_met;
    outcome->widest_seed = MAX(outcome->widest_seed, g->widest_seed);
}

/* In bits; 0 if none is long enough to halve. */
static uint32_t widest_failed_run(const Graph *g) {
    uint32_t bits = 0;
    VEC_EACH (pack, g->packs)
        if (pack->kind == PACK_STORE && !pack->live && pack->count > 2)
            bits = MAX(bits, pack->count * pack->type->bits);
    return bits;
}

static bool has_live_pack(const Graph *g) {
    VEC_EACH (pack, g->order)
        if (pack->live)
            return true;
    return false;
}

/* The steps from seed to weigh. slp_try_strategy measures before, and emits after. Returns the
 * gain. */
static int64_t plan(Graph *g, bool stores_only) {
    slp_build_graph(g, stores_only);
    if (!g->packs.count)
        return 0;

    slp_schedule(g); /* Calls slp_resolve on each bundle, which merges its masks. */
    slp_find_live(g);
    if (slp_uses(g, TECHNIQUE_LAYOUT) && slp_uses(g, TECHNIQUE_REORDER))
        slp_choose_layouts(g);
    return slp_weigh(g);
}

Outcome slp_try_strategy(Graph *g, const Strategy *strategy, int64_t least_gain,
                         SlpRecord *record) {
    Outcome outcome = {.needs_no_pricing = true};
    Graph rest = {0}; /* Of what has been emitted so far. */
    for (uint32_t retry = 0, bits = strategy->seed_bits; retry <= MOST_RETRIES && bits; retry++) {
        if (!g->info)
            slp_measure_scalars(g);

        g->strategy = *strategy;
        g->strategy.seed_bits = bits;
        outcome.gain += plan(g, retry > 0);
        summarize(g, &outcome);
        bits = widest_failed_run(g) / 2;

        bool is_in_vain = !outcome.fn && !bits && outcome.gain < least_gain;
        bool emits = has_live_pack(g) && !is_in_vain;
        if (record && (emits || retry == 0))
            slp_record_graph(g, record, retry > 0);
        IrFunction *copy = emits ? slp_emit(g) : NULL;
        slp_clear_graph(g);
        if (!copy)
            continue;

        arena_free(&rest.facts);
        ir_free_function(outcome.fn);
        outcome.fn = copy;
        rest = slp_new_graph(copy, g->options);
        g = &rest;
    }
    arena_free(&rest.facts);
    return outcome;
}

void slp_run_strategy(IrFunction *fn, const Strategy *strategy, const SlpOptions *options,
                      SlpRecord *record) {
    Graph g = slp_new_graph(fn, options);
    IrFunction *copy = slp_try_strategy(&g, strategy, INT64_MIN, record).fn;
    arena_free(&g.facts);
    if (copy)
        SWAP(*fn, *copy);
    ir_free_function(copy);
}
