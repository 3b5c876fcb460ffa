/* Unrolls loops with constant trip counts, so that their iterations can become lanes.
 *
 * A loop is peeled as often as its trip count says, which is right whatever the count, and
 * ir_simplify folds the exits and drops the loop that is left. Each round may make the counts of
 * other loops of a nest constant. */
#include "ir/analysis/loop.h"
#include "ir/transform/edges.h"
#include "ir/transform/simplify.h"
#include "slp/prepare/copy.h"

enum {
    MAX_TRIPS = 65,        /* Runs of the header: 64 iterations, and the test that ends them. */
    MAX_UNROLLED = 8192,   /* Instructions that one loop may become. */
    GROWTH_BUDGET = 32768, /* Instructions that one function may gain. */
    MAX_SMALL = 320,       /* Those that a loop may become if no lanes come of it. */
    EDGES_PER_INST = 16,   /* So many edges, or operands that they give phis, count as one. */
    MAX_ROUNDS = 5,
    MAX_NEST = 8
};

typedef struct {
    const IrLoop *loop;
    IrBlocks blocks; /* Those of inner loops too. */
    uint32_t size, trips;
    Span span;
    bool walks_memory, refused;
} Candidate;

static bool is_small_count(uint64_t trips) {
    return trips && trips <= MAX_TRIPS;
}

/* Looks for an exit with a small constant count. */
static uint32_t find_trips(const IrCfg *cfg, const IrLoop *loop, IrBlocks blocks, Span *span) {
    VEC_EACH (block, blocks) {
        IrCountedExit exit;
        if (ir_find_latest_exit(cfg, loop, block, &exit) &&
            is_small_count(ir_constant_trip_count(&exit))) {
            *span = block->last->span;
            return (uint32_t)ir_constant_trip_count(&exit);
        }
    }
    return 0;
}

uint32_t slp_short_trip_count(const IrCfg *cfg, const IrLoop *loop, IrBlocks blocks) {
    Span span;
    return find_trips(cfg, loop, blocks, &span);
}

bool slp_is_kept_scalar(const IrCfg *cfg, const IrLoop *loop) {
    VEC_EACH (pred, loop->header->preds)
        if (ir_loop_contains(cfg, loop, pred) && (pred->last->flags & FLAG_KEEP_SCALAR))
            return true;
    return false;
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

static void peel(IrCopier *copier, const Candidate *c, uint32_t entry) {
    IrBlock *header = c->loop->header;
    ir_copy_region(copier, c->blocks);
    IrBlock *first = copier->blocks[header->id], *latch = first->preds.items[!entry];
    ir_retarget(header->preds.items[entry], header, first);
    ir_retarget(latch, first, header);
    header->preds.items[entry] = latch;
    IR_EACH_PHI (phi, header)
        phi->args[entry] = copier->values[phi->id]->args[!entry];
    ir_remove_pred(first, latch);
}

/* Which loops are unrolled, and how far the function may still grow. */
typedef struct {
    uint32_t least_depth, most_size, budget;
} Limits;

static bool unroll_round(IrFunction *fn, Limits *limits, SlpChanges *changes, Arena *arena) {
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
        if (c->loop->depth < limits->least_depth || slp_is_kept_scalar(&cfg, c->loop))
            continue;
        c->trips = find_trips(&cfg, c->loop, c->blocks, &c->span);
        if (!c->trips || c->trips * c->size > MIN(limits->budget, limits->most_size))
            continue;
        limits->budget -= c->trips * c->size;
        last_chosen = count;
        VEC_PUSH(arena, chosen, c);
        VEC_PUSH(arena, regions, c->blocks);
        VEC_PUSH(arena, entries, ir_loop_contains(&cfg, c->loop, c->loop->header->preds.items[0]));
    }
    if (!chosen.count)
        return false;
    VEC_EACH (c, chosen) /* Peeling moves this edge, so it must be no other loop's exit. */
        ir_split_edge(fn, c->loop->header->preds.items[entries.items[c_index]], c->loop->header);
    ir_isolate_regions(fn, regions.items, regions.count, arena);
    IrCopier copier = ir_new_copier(fn, fn, arena);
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

static bool unroll_within(IrFunction *fn, Limits limits, SlpChanges *changes) {
    uint32_t round = 0;
    for (; round < MAX_ROUNDS && fn->blocks.count > 1; round++) {
        Arena scratch = {0};
        bool unrolled = unroll_round(fn, &limits, changes, &scratch);
        arena_free(&scratch);
        if (!unrolled)
            break;
        ir_simplify(fn);
    }
    return round > 0;
}

bool slp_unroll_loops(IrFunction *fn, SlpChanges *changes) {
    return unroll_within(fn, (Limits){1, MAX_UNROLLED, GROWTH_BUDGET}, changes);
}

bool slp_unroll_inner_loops(IrFunction *fn, uint32_t most_size, SlpChanges *changes) {
    return unroll_within(fn, (Limits){2, most_size, GROWTH_BUDGET}, changes);
}

void slp_unroll_small_loops(IrFunction *fn) {
    if (slp_has_short_loops(fn))
        unroll_within(fn, (Limits){1, MAX_SMALL, MAX_UNROLLED}, NULL);
}

bool slp_has_short_loops(IrFunction *fn) {
    IR_EACH_BLOCK (block, fn)
        IR_EACH_PHI (phi, block)
            if (phi->arg_count == 2 && (ir_is_constant(phi->args[0]) ||
                                        ir_is_constant(phi->args[1]) || ir_is_ptr(phi->type)))
                return true;
    return false;
}
