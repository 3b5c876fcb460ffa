/* Carries out one plan: grows the graph, places it, chooses lane orders, weighs it and emits what
 * pays. Runs of stores that do not pay are then tried again in halves. */
#include "slp/plan.h"

#include "ir/simplify.h"
#include "slp/combine/combine.h"
#include "slp/record.h"

enum { MOST_RETRIES = 3, PROMISING_SHARE = 24 /* One value in so many. */ };

static bool is_flawless(const Bundle *operand) {
    if (operand->sources.count)
        return slp_is_identity(operand) && !operand->insert_count;
    return !operand->insert_count || slp_splat_value(operand);
}

static void summarize(const Graph *g, Outcome *outcome) {
    int64_t scalar_cost = 0;
    uint32_t lanes = 0;
    VEC_EACH (seed, g->seeds)
        outcome->flawless &= !seed.pack || seed.pack->live;
    VEC_EACH (pack, g->packs) {
        lanes +=
            pack->kind == PACK_REDUCTION ? slp_facts(g, pack->lanes[0].scalar)->terms : pack->count;
        if (!pack->live)
            continue;
        scalar_cost += pack->scalar_cost;
        outcome->changed = true;
        outcome->flawless &=
            !pack->extract_cost && pack->kind != PACK_ALTERNATE && pack->kind != PACK_PHI;
        /* A sum, since the order in which packs were grown makes no difference. */
        uint64_t hash = hash_mix(pack->kind, (uint64_t)pack->vector_cost << 16 | pack->count);
        VEC_EACH (operand, pack->operands) {
            outcome->flawless &= is_flawless(operand);
            hash = hash_bytes(hash, operand->origins, operand->count * sizeof(Origin));
        }
        outcome->fingerprint += hash;
    }
    outcome->flawless &=
        2 * outcome->gain >= scalar_cost && !(g->mattered & (CHOICE_BOLD | CHOICE_REGROUP));
    outcome->promising |= lanes * PROMISING_SHARE >= g->uses.value_count;
    outcome->mattered |= g->mattered;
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

Outcome slp_carry_out(IrFunction *fn, const Strategy *strategy, const SlpOptions *options,
                      SlpRecord *record) {
    Outcome outcome = {.flawless = true};
    for (uint32_t retry = 0, bits = strategy->seed_bits; retry <= MOST_RETRIES && bits; retry++) {
        Graph g = {.fn = fn, .module = fn->module, .options = options, .strategy = *strategy};
        g.strategy.seed_bits = bits;
        slp_gather_facts(&g);
        slp_build_graph(&g, retry > 0);
        if (g.packs.count || record) {
            slp_schedule(&g);
            slp_find_live(&g);
            slp_choose_layouts(&g);
            outcome.gain += slp_weigh(&g);
        }
        summarize(&g, &outcome);
        bits = widest_failed_run(&g) / 2;
        bool emits = has_live_pack(&g);
        if (record && (emits || retry == 0))
            slp_record_graph(&g, record);
        if (emits)
            slp_emit(&g);
        arena_free(&g.arena);
        if (emits)
            ir_remove_dead_code(fn);
    }
    return outcome;
}

void slp_polish(IrFunction *fn, const SlpOptions *options, SlpRecord *record) {
    SlpRewrites rewrites = {.arena = record ? &record->arena : NULL};
    ir_tidy(fn);
    uint32_t values_before = fn->value_count;
    slp_combine(fn, options->target, record ? &rewrites : NULL);
    if (fn->value_count > values_before) {
        ir_remove_dead_code(fn);
        ir_tidy(fn);
    }
    VEC_EACH (rewrite, rewrites.list)
        VEC_PUSH(&record->arena, record->rewrites,
                 (SlpRemark){arena_format(&record->arena, "%s: %s", rewrite.rule, rewrite.reason),
                             .places = {rewrite.span}});
}
