/* Jump threading: where the two ways of a branch meet only to branch on the same condition again,
 * each gets a copy of the code between, and goes straight on.
 *
 *   if (c) a(); else b();  shared();  if (c) x(); else y();
 *
 *   if (c) { a(); shared(); x(); } else { b(); shared(); y(); }
 *
 * Each bit that an arithmetic decoder reads leaves this shape. */
#include "ir/clone.h"
#include "ir/transform/edges.h"
#include "ir/transform/simplify.h"
#include "slp/prepare/prepare.h"

enum { MAX_SIZE = 16, MAX_JOINS = 256 };

static bool is_small(const IrBlock *block) {
    uint32_t size = 0;
    IR_EACH_INST (inst, block)
        if (++size > MAX_SIZE || inst->op == IR_CALL || inst->op == IR_ALLOCA)
            return false;
    return true;
}

/* The block before an arm with one way in and one way out. Any other block may be a fork itself. */
static IrBlock *fork_of(IrBlock *arm) {
    return arm->preds.count == 1 && arm->last->op == IR_JUMP ? arm->preds.items[0] : arm;
}

/* The block that has tested the join's condition already, or NULL. */
static IrBlock *find_fork(const IrBlock *join) {
    if (join->preds.count != 2 || join->last->op != IR_BRANCH || join->fallback)
        return NULL;
    IrBlock *fork = fork_of(join->preds.items[0]);
    bool has_one_fork = fork != join && fork == fork_of(join->preds.items[1]);
    return has_one_fork && fork->last->op == IR_BRANCH && fork->last->args[0] == join->last->args[0]
               ? fork
               : NULL;
}

static void decide(IrFunction *fn, IrBlock *block, bool outcome) {
    block->last->args[0] = ir_const(fn->module, block->last->args[0]->type, outcome);
}

/* The join stays with the arm for true. */
static void thread(IrCopier *copier, IrBlocks region) {
    IrBlock *join = region.items[0];
    IrBlock *const *arms = fork_of(join->preds.items[0])->succs.items;
    ir_copy_region(copier, region);

    IrBlock *twin = copier->blocks[join->id];
    ir_retarget(arms[1], join, twin);
    ir_remove_pred(join, arms[1]);
    ir_remove_pred(twin, arms[0]);
    decide(copier->fn, join, true);
    decide(copier->fn, twin, false);
}

void slp_thread_jumps(IrFunction *fn) {
    Arena arena = {0};
    VEC(IrBlocks) regions = {0};
    IR_EACH_BLOCK (block, fn) {
        /* Copying a fork would give its arms a second way in. */
        const IrBlock *fork = find_fork(block);
        if (!fork || find_fork(fork) || !is_small(block) || regions.count == MAX_JOINS)
            continue;
        VEC_PUSH(&arena, regions, (IrBlocks){0});
        VEC_PUSH(&arena, VEC_LAST(regions), block);
    }

    VEC_EACH (region, regions) {
        IrBlock *join = region.items[0], *fork = find_fork(join);
        if (ir_pred_index(join, fork) < join->preds.count)
            ir_split_edge(fn, fork, join);
    }

    if (regions.count) {
        IrCopier copier = ir_isolate_regions(fn, regions.items, regions.count, &arena);
        VEC_EACH (region, regions)
            thread(&copier, region);
        ir_simplify(fn);
    }
    arena_free(&arena);
}
