/* Chooses the loops to widen, from the inside out. Strategies compete on a sketch of the wide loop,
 * and only the winner is built in full. */
#include "slp/search/loops.h"

#include "ir/analysis/range.h"
#include "slp/loops/loop.h"

enum {
    ASSUMED_TRIPS = 256,                 /* Of a loop whose count is not known. */
    SHORT_TRIPS = 33,                    /* Runs of the header. */
    FORWARDING_COST = 5 * 4 * COST_UNIT, /* Five cycles, from a store to its load. */
};

typedef struct {
    const IrLoop *loop;
    bool is_short; /* It can be unrolled completely, inner loops and all. */
    bool has_wide_inner, has_long_inner;
    bool guesses_strides, scatters; /* The last resorts. */
    bool keeps_stores, stores_with_gaps;
    uint64_t reloads;
    uint64_t known_trips; /* Of its steps; 0 unless that is a constant. */
    LoopVerdict verdict;
} Candidate;

static LoopCause obstacle_in(const IrValue *inst) {
    if (inst->op == IR_CALL || ir_op_is(inst->op, OP_LIBM))
        return inst->op == IR_CALL ? LOOP_CALL : LOOP_LIBM;
    if (inst->op == IR_MEMCPY || inst->op == IR_MEMMOVE || inst->op == IR_MEMSET)
        return LOOP_BLOCK;
    if (ir_is_vector(ir_data_type(inst)))
        return LOOP_VECTORS;
    bool touches_memory = ir_op_is(inst->op, OP_READS | OP_WRITES) || inst->op == IR_ALLOCA;
    return touches_memory && !ir_is_plain_access(inst) ? LOOP_EFFECT : LOOP_NONE;
}

/* Of several, the one whose cause is listed first. */
static const IrValue *find_obstacle(const Candidate *c) {
    const IrValue *found = NULL;
    VEC_EACH (block, c->loop->blocks)
        IR_EACH_INST (inst, block)
            if (obstacle_in(inst) && (!found || obstacle_in(inst) < obstacle_in(found)))
                found = inst;
    return found;
}

static const IrValue *last_of_trip(const IrCfg *cfg, const IrLoop *loop) {
    const IrBlock *latch = NULL;
    VEC_EACH (pred, loop->header->preds)
        if (ir_loop_contains(cfg, loop, pred))
            latch = pred;
    assert(latch);
    return latch->last;
}

/* Only a wide loop can store under a mask, and a long body is planned sooner as one. */
static bool is_better_unrolled(const IrCfg *cfg, const Candidate *c, uint32_t trips) {
    const IrBlock *latch = last_of_trip(cfg, c->loop)->block;
    bool stores_conditionally = false;
    VEC_EACH (block, c->loop->blocks)
        IR_EACH_INST (inst, block)
            stores_conditionally |= inst->op == IR_STORE && !ir_dominates(cfg, block, latch);
    return c->loop->size > 1 || trips < IR_FEW_TRIPS ||
           (trips <= SHORT_TRIPS && !stores_conditionally);
}

/* What can be seen without copying the loop. */
static LoopCause survey(const IrCfg *cfg, IrRanges *ranges, const SlpOptions *options,
                        Candidate *c) {
    if (!slp_is_enabled(options, TECHNIQUE_LOOPS))
        return LOOP_SWITCHED_OFF;
    if (c->has_wide_inner)
        return LOOP_INNER_WON;
    if (slp_is_kept_scalar(cfg, c->loop))
        return LOOP_PRAGMA;
    if (!c->loop->blocks.count)
        return LOOP_DEEP_NEST;
    const IrValue *obstacle = find_obstacle(c);
    if (obstacle) {
        c->verdict.places[0] = obstacle->span;
        return obstacle_in(obstacle);
    }

    IrCountedExit exit;
    bool is_counted = false;
    VEC_EACH (block, c->loop->blocks) {
        if (ir_enters_irregular_cycle(cfg, block))
            return LOOP_ENTRIES;
        is_counted = is_counted || ir_find_latest_exit(cfg, c->loop, block, &exit);
    }

    if (!c->loop->has_latch)
        return LOOP_ENTRIES;
    uint32_t trips = slp_short_trip_count(cfg, c->loop);
    c->is_short = trips && !c->has_long_inner && slp_is_enabled(options, TECHNIQUE_UNROLL);
    if (c->is_short && is_better_unrolled(cfg, c, trips))
        return LOOP_SHORT;
    if (!is_counted)
        return LOOP_UNCOUNTED;
    return ir_has_few_trips(ranges, &exit) ? LOOP_FEW_TRIPS : LOOP_NONE;
}

/* Unrolls short inner loops, and turns branches into selects. Returns whether it unrolled any. */
static bool straighten(Search *search, IrFunction *body, uint32_t longest_inner) {
    bool unrolls = slp_is_enabled(&search->options, TECHNIQUE_UNROLL) &&
                   slp_unroll_inner_loops(body, longest_inner, &search->changes);
    if (slp_is_enabled(&search->options, TECHNIQUE_IF_CONVERT))
        slp_convert(body, CONVERT_LOOP_BODY, &search->changes);
    return unrolls;
}

/* A widened copy of `body`, or NULL. */
static IrFunction *widen(const Search *search, const IrFunction *body, WidenMode mode,
                         uint64_t trips, Candidate *c) {
    LoopVerdict *verdict = &c->verdict;
    LoopOptions options = {search->options.target->vector_bits,
                           slp_is_enabled(&search->options, TECHNIQUE_OVERLAP), c->guesses_strides,
                           c->scatters};
    Loop loop;
    IrFunction *fn = ir_clone_function(body);
    bool can = slp_study_loop(&loop, fn, options);
    loop.verdict.span = verdict->span;
    if (can) {
        loop.verdict = (LoopVerdict){verdict->span,
                                     .width = loop.width,
                                     .least_width = loop.least_width,
                                     .tests = loop.tests.count,
                                     .repeats_trips = loop.is_map,
                                     .leaves_rest = slp_leaves_rest(&loop),
                                     .guesses_strides = loop.guesses.count > 0,
                                     .tests_indices = loop.wide_indices.count > 0,
                                     .tests_pitch = loop.units_a_trip || loop.small_numbers.count};
        slp_widen_loop(&loop, mode, trips);
    }
    *verdict = loop.verdict;
    c->keeps_stores = loop.keeps_stores;
    c->known_trips = can ? ir_constant_trip_count(&loop.exit) : 0;
    c->stores_with_gaps = can && slp_stores_with_gaps(&loop);
    arena_free(&loop.arena);
    if (!can)
        ir_free_function(fn);
    return can ? fn : NULL;
}

/* The back end does not see that a scalar trip waits for an earlier one's store, where a step keeps
 * that value in a register. */
static void charge_forwarding(Search *search, uint64_t steps) {
    search->scalar.price =
        slp_price(search, &search->scalar) + (int64_t)MIN(steps, UINT32_MAX) * FORWARDING_COST;
}

static IrBlock *outlined_header(const IrFunction *fn) {
    return fn->blocks.items[0]->succs.items[0];
}

/* The widened loop in full, or NULL if it is no better. */
static IrFunction *search_loop(Search *search, uint64_t trips, Candidate *c) {
    LoopVerdict *verdict = &c->verdict;
    IrFunction *body = ir_clone_function(search->scalar.fn), *full = NULL;
    if (c->reloads)
        slp_reload(body, c->reloads);

    /* An inner loop that would leave room for few trips is unrolled only if it must be. */
    straighten(search, body, LONGEST_STEP / IR_FEW_TRIPS);
    IrFunction *sketch = widen(search, body, WIDEN_SKETCH, trips, c);
    if (!sketch && c->loop->size > 1 && straighten(search, body, LONGEST_STEP))
        sketch = widen(search, body, WIDEN_SKETCH, trips, c);
    if (sketch) {
        const char *description = arena_format(search->arena, "%u trip%s in each step; ",
                                               verdict->width, verdict->width > 1 ? "s" : "");
        slp_add_version(search, sketch, description)->must_gain = true;
        slp_prepare_versions(search, slp_only(TECHNIQUE_EVEN_SUMS) | slp_only(TECHNIQUE_TABLES));
        /* The back end sees the count in the sketch, but not past a guess or an early exit. */
        if (c->known_trips)
            outlined_header(search->scalar.fn)->trips = (uint32_t)MIN(c->known_trips, UINT32_MAX);
        if (c->keeps_stores)
            charge_forwarding(search, trips / verdict->width);
        slp_run_search(search);
        verdict->cause = search->wins ? LOOP_NONE : search->best ? LOOP_NO_FASTER : LOOP_NO_PACKS;
    }

    if (search->wins) {
        full = widen(search, body, WIDEN_FULLY, trips, c);
        slp_prepare(full, search->best->version->preparations);
        slp_run_strategy(full, search->best->strategy, &search->options, NULL);
        slp_skip_idle_stores(full, 0, true);
    }
    ir_free_function(body);
    return full;
}

static Search *try_loop(IrOutliner *outliner, const SlpOptions *options, Candidate *c) {
    IrOutline outline = ir_outline(outliner, (IrRegion){c->loop->blocks, true});
    if (!outline.fn) {
        c->verdict.cause = LOOP_TOO_LONG;
        return NULL;
    }
    uint32_t noted = c->loop->header->trips;
    outlined_header(outline.fn)->trips = c->loop->header->trips = ASSUMED_TRIPS;
    uint64_t trips = ir_expected_trips(&outliner->cfg, c->loop);
    c->loop->header->trips = noted;

    Search *search = slp_new_search(outline.fn, options, outliner->arena);
    search->region = outline.region;
    search->options.seeds_any_store = c->scatters;
    c->reloads = slp_find_reloads(&outliner->cfg, c->loop, outliner->aliases);
    search->result = search_loop(search, trips, c);
    if (!search->result) {
        if (options->record && c->verdict.cause == LOOP_NO_PACKS)
            c->verdict.seed = slp_first_refusal(options->record, search);
        slp_end_search(search);
        ir_free_function(outline.fn);
        return NULL;
    }
    ir_plan_graft(outliner, &outline, search->result);
    return search;
}

static void take(Arena *arena, const Candidate *c, Search *search, bool *taken,
                 Searches *searches) {
    VEC_PUSH(arena, *searches, search);
    VEC_EACH (block, c->loop->blocks)
        taken[block->id] = true;
}

static bool may_blame_stride(IrOutliner *outliner, const Candidate *c) {
    LoopCause cause = c->verdict.cause;
    return (cause == LOOP_UNCOUNTED || cause == LOOP_SCATTER || cause == LOOP_SPARSE ||
            cause == LOOP_OVERLAP || cause == LOOP_RECURRENCE) &&
           slp_guess_strides(&outliner->cfg, c->loop, c->loop->blocks, outliner->aliases,
                             outliner->arena)
               .count;
}

/* Guesses that strides leave no gaps, or else stores lane by lane. These come last, since a loop
 * that walks a column is best done by the loop around it. The verdict stays as it was unless one
 * wins. */
static Search *try_last_resorts(IrOutliner *outliner, const SlpOptions *options, Candidate *c) {
    Candidate resorts[] = {*c, *c};
    resorts[0].guesses_strides =
        slp_is_enabled(options, TECHNIQUE_STRIDES) && may_blame_stride(outliner, c);
    resorts[1].scatters = slp_is_enabled(options, TECHNIQUE_SCATTERS) &&
                          (c->verdict.cause == LOOP_SCATTER || c->stores_with_gaps);

    for (Candidate *resort = resorts; resort < resorts + COUNT(resorts); resort++) {
        Search *search = resort->guesses_strides || resort->scatters
                             ? try_loop(outliner, options, resort)
                             : NULL;
        if (search) {
            *c = *resort;
            return search;
        }
    }
    return NULL;
}

void slp_plan_loops(IrOutliner *outliner, const SlpOptions *options, bool *taken,
                    Searches *searches) {
    uint32_t count = outliner->cfg.loops.count;
    IrRanges ranges = {.arena = outliner->arena};
    Candidate *all = NEW_ARRAY(outliner->arena, Candidate, count);
    ir_list_loop_blocks(&outliner->cfg, outliner->arena);
    for (Candidate *c = all + count; c-- > all;) {
        c->loop = outliner->cfg.loops.items[c - all];
        c->verdict.span = last_of_trip(&outliner->cfg, c->loop)->span;
        c->verdict.cause = survey(&outliner->cfg, &ranges, options, c);
        Search *search = c->verdict.cause ? NULL : try_loop(outliner, options, c);
        if (search)
            take(outliner->arena, c, search, taken, searches);

        if (c->loop->parent) {
            Candidate *around = &all[c->loop->parent->number];
            around->has_wide_inner |= search || c->has_wide_inner;
            around->has_long_inner |= !c->is_short;
        }
    }

    for (Candidate *c = all; c < all + count; c++) {
        bool is_open = c->loop->size == 1 && !taken[c->loop->header->id];
        Search *search = is_open ? try_last_resorts(outliner, options, c) : NULL;
        if (search)
            take(outliner->arena, c, search, taken, searches);
    }

    if (!options->record)
        return;
    LoopVerdicts verdicts = {0};
    for (uint32_t i = 0; i < count; i++)
        VEC_PUSH(outliner->arena, verdicts, all[i].verdict);
    slp_record_loops(options->record, &outliner->cfg, verdicts);
}
