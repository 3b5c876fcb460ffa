/* Unswitching: a branch that goes the same way in every trip moves in front of its loop, and each
 * way gets a copy of the loop.
 *
 *   for (...) { a[i] = x; if (b) b[i] = y; }
 *
 *   if (b) for (...) { a[i] = x; b[i] = y; }
 *   else   for (...) { a[i] = x; }
 *
 * A loop is copied once at most, and only if that spares a store its mask. */
#include "ir/analysis/loop.h"
#include "ir/clone.h"
#include "ir/transform/edges.h"
#include "ir/transform/simplify.h"
#include "slp/prepare/prepare.h"

enum { MAX_SIZE = 512, MAX_LOOPS = 64 };

static bool is_guarded_store(const IrBlock *block) {
    IR_EACH_INST (inst, block)
        if (inst->op == IR_STORE)
            return block->preds.count == 1;
    return false;
}

static bool has_fixed_branch(const IrCfg *cfg, const IrLoop *loop, const IrBlock *block) {
    const IrValue *branch = block->last;
    if (branch->op != IR_BRANCH || !ir_is_invariant(cfg, loop, branch->args[0]))
        return false;

    const IrBlock *yes = block->succs.items[0], *no = block->succs.items[1];
    return ir_loop_contains(cfg, loop, yes) && ir_loop_contains(cfg, loop, no) &&
           (is_guarded_store(yes) || is_guarded_store(no));
}

/* The first such branch, if the loop is an innermost one that may be widened; or NULL. */
static IrValue *find_branch(const IrCfg *cfg, const IrLoop *loop) {
    IrValue *branch = NULL;
    uint32_t size = 0;
    bool is_counted = false;
    VEC_EACH (block, loop->blocks) {
        if (loop->size > 1 || block->succs.count > 2 || ir_enters_irregular_cycle(cfg, block))
            return NULL;
        IR_EACH_INST (inst, block)
            if (++size > MAX_SIZE || inst->op == IR_CALL || inst->op == IR_ALLOCA ||
                ir_is_vector(inst->type) || inst->flags & FLAG_KEEP_SCALAR)
                return NULL;

        is_counted |= ir_find_counted_exit(cfg, loop, block, &(IrCountedExit){0});
        if (!branch && has_fixed_branch(cfg, loop, block))
            branch = block->last;
    }
    return is_counted ? branch : NULL;
}

/* The way into the loop forks. The condition is frozen, as no trip might have reached it. */
static void add_fork(IrFunction *fn, const IrLoop *loop, IrValue *branch) {
    IrBlock *entry = ir_split_edge(fn, loop->header->preds.items[!loop->latch], loop->header);
    IrBuilder b = {.fn = fn, .block = entry, .span = branch->span};
    ir_remove(entry->last);
    IrValue *condition = ir_unary(&b, IR_FREEZE, branch->args[0]);
    ir_build(&b, IR_BRANCH, branch->type, &condition, 1);
    branch->args[0] = ir_const(fn->module, condition->type, 1);
}

static void add_copy(IrCopier *copier, const IrLoop *loop, const IrValue *branch) {
    IrFunction *fn = copier->fn;
    IrBlock *entry = loop->header->preds.items[!loop->latch];
    ir_copy_region(copier, loop->blocks);
    VEC_PUSH(&fn->arena, entry->succs, copier->blocks[loop->header->id]);
    copier->values[branch->id]->args[0] = ir_const(fn->module, branch->args[0]->type, 0);
}

void slp_unswitch_loops(IrFunction *fn) {
    Arena arena = {0};
    IrCfg cfg = ir_analyze_cfg(fn, &arena);
    ir_list_loop_blocks(&cfg, &arena);
    IrValues branches = {0};
    IrBlocks regions[MAX_LOOPS];
    VEC_EACH (loop, cfg.loops) {
        IrValue *branch = branches.count < MAX_LOOPS ? find_branch(&cfg, loop) : NULL;
        if (branch) {
            regions[branches.count] = loop->blocks;
            VEC_PUSH(&arena, branches, branch);
        }
    }

    if (branches.count) {
        VEC_EACH (branch, branches)
            add_fork(fn, cfg.info[branch->block->id].loop, branch);
        IrCopier copier = ir_isolate_regions(fn, regions, branches.count, &arena);
        VEC_EACH (branch, branches)
            add_copy(&copier, cfg.info[branch->block->id].loop, branch);
        ir_simplify(fn);
    }
    arena_free(&arena);
}
