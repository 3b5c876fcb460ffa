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

typedef struct {
    const IrLoop *loop;
    IrValue *branch;
    IrBlock *entry;
} Candidate;

/* The way into the loop forks. The condition is frozen, as no trip might have reached it. */
static void add_fork(IrFunction *fn, Candidate *c) {
    c->entry = ir_split_edge(fn, c->entry, c->loop->header);
    IrBuilder b = {.fn = fn, .block = c->entry, .span = c->branch->span};
    ir_remove(b.block->last);
    IrValue *condition = ir_unary(&b, IR_FREEZE, c->branch->args[0]);
    ir_build(&b, IR_BRANCH, c->branch->type, &condition, 1);
    c->branch->args[0] = ir_const(fn->module, condition->type, 1);
}

static void add_copy(IrCopier *copier, Candidate c) {
    IrFunction *fn = copier->fn;
    ir_copy_region(copier, c.loop->blocks);
    VEC_PUSH(&fn->arena, c.entry->succs, copier->blocks[c.loop->header->id]);

    IrValue *branch = copier->values[c.branch->id];
    branch->args[0] = ir_const(fn->module, branch->args[0]->type, 0);
}

void slp_unswitch_loops(IrFunction *fn) {
    Arena arena = {0};
    IrCfg cfg = ir_analyze_cfg(fn, &arena);
    ir_list_loop_blocks(&cfg, &arena);
    Candidate chosen[MAX_LOOPS];
    IrBlocks regions[MAX_LOOPS];
    uint32_t count = 0;
    VEC_EACH (loop, cfg.loops) {
        IrValue *branch = count < MAX_LOOPS ? find_branch(&cfg, loop) : NULL;
        if (branch) {
            chosen[count] = (Candidate){loop, branch, ir_loop_entry(&cfg, loop)};
            regions[count++] = loop->blocks;
        }
    }

    if (count) {
        for (uint32_t i = 0; i < count; i++)
            add_fork(fn, &chosen[i]);
        ir_isolate_regions(fn, regions, count, &arena);
        IrCopier copier = ir_new_copier(fn, fn, &arena);
        for (uint32_t i = 0; i < count; i++)
            add_copy(&copier, chosen[i]);
        ir_simplify(fn);
    }
    arena_free(&arena);
}
