/* Unrolls loops with constant trip counts, so that their iterations can become lanes.
 *
 * A loop is peeled as often as its trip count says, which is right whatever the count, and
 * ir_simplify folds the exits and drops the loop that is left. Each round may make the counts of
 * other loops of a nest constant. */
#include "ir/analysis/loop.h"
#include "ir/clone.h"
#include "ir/transform/edges.h"
#include "ir/transform/simplify.h"
#include "slp/prepare/prepare.h"

enum {
    MAX_TRIPS = 65,        /* Runs of the header: 64 iterations, and the test that ends them. */
    MAX_UNROLLED = 8192,   /* Instructions that one loop may become. */
    GROWTH_BUDGET = 32768, /* Instructions that one function may gain. */
    MAX_SMALL = 320,       /* Those that a loop may become if no lanes come of it. */
    EDGES_PER_INST = 16,   /* So many edges, or operands that they give phis, count as one. */
    MAX_ROUNDS = 5
};

/* Looks for an exit with a small constant count. */
static uint32_t find_trips(const IrCfg *cfg, const IrLoop *loop, IrCountedExit *exit) {
    VEC_EACH (block, loop->blocks) {
        uint64_t trips =
            ir_find_latest_exit(cfg, loop, block, exit) ? ir_constant_trip_count(exit) : 0;
        if (trips && trips <= MAX_TRIPS)
            return (uint32_t)trips;
    }
    return 0;
}

uint32_t slp_short_trip_count(const IrCfg *cfg, const IrLoop *loop) {
    return find_trips(cfg, loop, &(IrCountedExit){0});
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

/* The size of a loop, or 0 if no lanes can come of it: that takes a scalar loop without calls that
 * steps through memory. */
static uint32_t measure(const IrCfg *cfg, const IrLoop *loop) {
    uint32_t size = 0;
    bool walks_memory = false;
    VEC_EACH (block, loop->blocks) {
        size += weigh_edges(cfg, loop, block);
        IR_EACH_INST (inst, block) {
            bool is_access = inst->op == IR_LOAD || inst->op == IR_STORE;
            if (++size > MAX_UNROLLED / 2 || inst->op == IR_CALL || inst->op == IR_ALLOCA ||
                ir_is_vector(inst->type) || block->fallback || (is_access && inst->scope))
                return 0;
            walks_memory |=
                is_access && !ir_is_invariant(cfg, loop, inst->args[inst->op == IR_STORE]);
        }
    }
    return walks_memory ? size : 0;
}

typedef struct {
    const IrLoop *loop;
    uint32_t trips;
} Candidate;

static void peel(IrCopier *copier, const IrLoop *loop) {
    IrBlock *header = loop->header;
    uint32_t entry = !loop->latch;
    ir_copy_region(copier, loop->blocks);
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
    ir_list_loop_blocks(&cfg, arena);
    VEC(Candidate) chosen = {0};
    VEC(IrBlocks) regions = {0};
    while (cfg.loops.count) { /* Inner loops come first. */
        const IrLoop *loop = VEC_POP(cfg.loops);
        if (loop->depth < limits->least_depth || slp_is_kept_scalar(&cfg, loop) ||
            (chosen.count && ir_loop_contains(&cfg, loop, VEC_LAST(chosen).loop->header)))
            continue;
        IrCountedExit exit;
        uint32_t trips = find_trips(&cfg, loop, &exit),
                 size = trips ? trips * measure(&cfg, loop) : 0;
        if (!size || size > MIN(limits->budget, limits->most_size))
            continue;

        limits->budget -= size;
        Span span = exit.block->last->span;
        bool tests_first = loop->blocks.count > 1 && span.start == loop->header->last->span.start;
        slp_report(changes, (SlpChange){CHANGE_UNROLLED, span, .count = trips - tests_first});
        VEC_PUSH(arena, chosen, (Candidate){loop, trips});
        VEC_PUSH(arena, regions, loop->blocks);
    }
    if (!chosen.count)
        return false;

    VEC_EACH (c, chosen) /* Peeling moves this edge, so it must be no other loop's exit. */
        ir_split_edge(fn, c.loop->header->preds.items[!c.loop->latch], c.loop->header);
    IrCopier copier = ir_isolate_regions(fn, regions.items, regions.count, arena);
    VEC_EACH (c, chosen)
        for (uint32_t trip = 0; trip < c.trips; trip++)
            peel(&copier, c.loop);
    return true;
}

/* A quick test, which saves most functions the search for their loops. */
static bool may_have_short_loops(const IrFunction *fn) {
    IR_EACH_BLOCK (block, fn)
        IR_EACH_PHI (phi, block)
            if (phi->arg_count == 2 && (ir_is_constant(phi->args[0]) ||
                                        ir_is_constant(phi->args[1]) || ir_is_ptr(phi->type)))
                return true;
    return false;
}

static bool unroll_within(IrFunction *fn, Limits limits, SlpChanges *changes) {
    uint32_t round = 0;
    for (; round < MAX_ROUNDS && may_have_short_loops(fn); round++) {
        Arena scratch = {0};
        bool unrolled = unroll_round(fn, &limits, changes, &scratch);
        arena_free(&scratch);
        if (!unrolled)
            break;
        ir_simplify(fn);
    }
    return round > 0;
}

void slp_unroll_loops(IrFunction *fn, SlpChanges *changes) {
    unroll_within(fn, (Limits){1, MAX_UNROLLED, GROWTH_BUDGET}, changes);
}

bool slp_unroll_inner_loops(IrFunction *fn, uint32_t most_size, SlpChanges *changes) {
    return unroll_within(fn, (Limits){2, most_size, GROWTH_BUDGET}, changes);
}

void slp_unroll_small_loops(IrFunction *fn) {
    unroll_within(fn, (Limits){1, MAX_SMALL, MAX_UNROLLED}, &(SlpChanges){.arena = &fn->arena});
}
