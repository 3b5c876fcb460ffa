/* Unrolls loops with constant trip counts, so that their iterations can become lanes.
 *
 * The trip count is found by running the few instructions that the exit depends on. The loop is
 * then peeled that many times, which is right whatever the count, and ir_simplify folds the exits
 * and drops the loop that is left. Each round may make the counts of other loops of a nest
 * constant. */
#include "ir/cfg.h"
#include "ir/edges.h"
#include "ir/fold.h"
#include "ir/simplify.h"
#include "slp/prepare/copy.h"

enum {
    MAX_TRIPS = 65,        /* Runs of the header: 64 iterations, and the test that ends them. */
    MAX_UNROLLED = 8192,   /* Instructions that one loop may become. */
    GROWTH_BUDGET = 32768, /* Instructions that one function may gain. */
    EDGES_PER_INST = 16,   /* So many edges, or operands that they give phis, count as one. */
    MAX_ROUNDS = 5,
    MAX_COUNTERS = 4,
    MAX_DEPTH = 4, /* Of an expression that is run. */
    MAX_NEST = 8
};

typedef struct {
    const IrLoop *loop;
    IrBlocks blocks; /* Those of inner loops too. */
    uint32_t size, trips;
    Span span;
    bool walks_memory, refused;
} Candidate;

/* A run of the header's phis that an exit depends on. */
typedef struct {
    const IrBlock *header;
    uint32_t entry; /* The index of the predecessor outside of the loop. */
    IrValue *phis[MAX_COUNTERS];
    IrNumber values[MAX_COUNTERS];
    uint32_t count, trip;
    const IrValue *anchor; /* The one pointer that may be unknown: only distances from it count. */
} Run;

static bool evaluate(Run *run, IrValue *value, uint32_t depth, IrNumber *result);

static bool evaluate_counter(Run *run, IrValue *phi, uint32_t depth, IrNumber *result) {
    uint32_t at = 0;
    while (at < run->count && run->phis[at] != phi)
        at++;
    if (at == run->count) {
        IrNumber start;
        if (run->trip > 1 || !evaluate(run, phi->args[run->entry], depth + 1, &start) ||
            (at = run->count) == MAX_COUNTERS)
            return false;
        run->phis[at] = phi;
        run->values[run->count++] = start;
    }
    *result = run->values[at];
    return true;
}

static bool evaluate(Run *run, IrValue *value, uint32_t depth, IrNumber *result) {
    if (value->op == IR_CONST) {
        *result = (IrNumber){value->bits, false};
        return !ir_is_ptr(value->type);
    }
    if (depth > MAX_DEPTH || ir_is_vector(value->type))
        return false;
    if (value->op == IR_PHI && value->block == run->header)
        return evaluate_counter(run, value, depth, result);
    if (ir_is_ptr(value->type) && (value->op != IR_GEP || value->args[1]->op != IR_CONST)) {
        run->anchor = run->anchor ? run->anchor : value;
        *result = (IrNumber){(uint64_t)1 << 40, false};
        return value == run->anchor;
    }
    if (!ir_op_is(value->op, OP_LANEWISE) || value->op == IR_PTRTOINT)
        return false;
    IrNumber args[3];
    for (uint32_t i = 0; i < value->arg_count; i++)
        if (!evaluate(run, value->args[i], depth + 1, &args[i]))
            return false;
    IrOperation operation = ir_operation_of(value);
    return ir_evaluate(&operation, args, result) == FOLD_DONE && !result->poison;
}

/* How often the header runs until `branch` takes its side `leaving`; 0 if that is not known. */
static uint32_t count_trips(Run run, const IrValue *branch, bool leaving) {
    for (run.trip = 1; run.trip <= MAX_TRIPS; run.trip++) {
        IrNumber test, next[MAX_COUNTERS];
        if (!evaluate(&run, branch->args[0], 0, &test))
            return 0;
        if (test.bits == leaving)
            return run.trip;
        for (uint32_t i = 0; i < run.count; i++)
            if (!evaluate(&run, run.phis[i]->args[!run.entry], 0, &next[i]))
                return 0;
        memcpy(run.values, next, run.count * sizeof *next);
    }
    return 0;
}

/* Looks for an exit with a known count among those that every iteration passes. */
static void find_trips(const IrCfg *cfg, Candidate *c) {
    const IrBlock *header = c->loop->header;
    if (header->preds.count != 2)
        return;
    Run run = {.header = header, .entry = ir_loop_contains(cfg, c->loop, header->preds.items[0])};
    VEC_EACH (block, c->blocks) {
        if (block->last->op != IR_BRANCH || cfg->info[block->id].loop != c->loop ||
            !ir_dominates(cfg, block, header->preds.items[!run.entry]))
            continue;
        bool stays = ir_loop_contains(cfg, c->loop, block->succs.items[0]);
        if (stays != ir_loop_contains(cfg, c->loop, block->succs.items[1]))
            c->trips = count_trips(run, block->last, !stays);
        c->span = block->last->span;
        if (c->trips)
            return;
    }
}

/* What each copy of a block adds besides its instructions. Stops once that is too much. */
static uint32_t weigh_edges(const IrCfg *cfg, const IrLoop *loop, const IrBlock *block) {
    uint32_t count = block->succs.count;
    for (uint32_t i = 0; i < block->succs.count && count < MAX_UNROLLED * EDGES_PER_INST; i++)
        if (!ir_loop_contains(cfg, loop, block->succs.items[i]))
            IR_EACH_PHI (phi, block->succs.items[i])
                count++;
    return count / EDGES_PER_INST;
}

/* Lanes can only come of a scalar loop without calls that steps through memory. */
static void survey(const IrCfg *cfg, Candidate *c, const IrBlock *block) {
    c->size += weigh_edges(cfg, c->loop, block);
    for (const IrValue *inst = block->first; inst && !c->refused; inst = inst->next) {
        c->refused = ++c->size > MAX_UNROLLED / 2 || inst->op == IR_CALL || inst->op == IR_ALLOCA ||
                     ir_is_vector(inst->type) || block->fallback;
        if (inst->op != IR_LOAD && inst->op != IR_STORE)
            continue;
        const IrBlock *home = inst->args[inst->op == IR_STORE]->block;
        c->walks_memory |= home && ir_loop_contains(cfg, c->loop, home);
        c->refused |= inst->scope != 0;
    }
}

/* By loop number, so inner loops follow the loops around them. */
static Candidate *find_candidates(const IrCfg *cfg, Arena *arena, uint32_t *count) {
    VEC_EACH (block, cfg->order)
        *count += cfg->info[block->id].loop && cfg->info[block->id].loop->header == block;
    Candidate *all = NEW_ARRAY(arena, Candidate, *count);
    VEC_EACH (block, cfg->order)
        for (const IrLoop *loop = cfg->info[block->id].loop; loop && loop->size <= MAX_NEST;
             loop = loop->parent) {
            Candidate *c = &all[loop->number];
            c->loop = loop;
            survey(cfg, c, block);
            VEC_PUSH(arena, c->blocks, block);
        }
    return all;
}

static void peel(SlpCopier *copier, const Candidate *c, uint32_t entry) {
    IrBlock *header = c->loop->header;
    slp_copy_region(copier, c->blocks);
    IrBlock *first = copier->blocks[header->id], *latch = first->preds.items[!entry];
    ir_retarget(header->preds.items[entry], header, first);
    ir_retarget(latch, first, header);
    header->preds.items[entry] = latch;
    IR_EACH_PHI (phi, header)
        phi->args[entry] = copier->values[phi->id]->args[!entry];
    ir_remove_pred(first, latch);
}

static bool unroll_round(IrFunction *fn, uint32_t *budget, SlpChanges *changes, Arena *arena) {
    IrCfg cfg = ir_analyze_cfg(fn, arena);
    uint32_t count = 0, last_chosen = UINT32_MAX;
    Candidate *all = find_candidates(&cfg, arena, &count);
    VEC(Candidate *) chosen = {0};
    VEC(IrBlocks) regions = {0};
    VEC(uint32_t) entries = {0};
    while (count--) {
        Candidate *c = &all[count];
        if (!c->walks_memory || c->refused || last_chosen < count + c->loop->size)
            continue;
        find_trips(&cfg, c);
        if (!c->trips || c->trips * c->size > MIN(*budget, MAX_UNROLLED))
            continue;
        *budget -= c->trips * c->size;
        last_chosen = count;
        VEC_PUSH(arena, chosen, c);
        VEC_PUSH(arena, regions, c->blocks);
        VEC_PUSH(arena, entries, ir_loop_contains(&cfg, c->loop, c->loop->header->preds.items[0]));
    }
    if (!chosen.count)
        return false;
    VEC_EACH (c, chosen) /* Peeling moves this edge, so it must be no other loop's exit. */
        ir_split_edge(fn, c->loop->header->preds.items[entries.items[c_index]], c->loop->header);
    SlpCopier copier = slp_isolate_regions(fn, regions.items, regions.count, arena);
    VEC_EACH (c, chosen) {
        for (uint32_t trip = 0; trip < c->trips; trip++)
            peel(&copier, c, entries.items[c_index]);
        bool tests_first =
            c->blocks.count > 1 && c->span.start == c->loop->header->last->span.start;
        slp_report(
            changes,
            (SlpChange){.kind = CHANGE_UNROLLED, .span = c->span, .count = c->trips - tests_first});
    }
    return true;
}

bool slp_unroll_loops(IrFunction *fn, SlpChanges *changes) {
    uint32_t budget = GROWTH_BUDGET, round = 0;
    for (; round < MAX_ROUNDS && fn->blocks.count > 1; round++) {
        Arena scratch = {0};
        bool unrolled = unroll_round(fn, &budget, changes, &scratch);
        arena_free(&scratch);
        if (!unrolled)
            break;
        ir_simplify(fn);
    }
    return round > 0;
}
