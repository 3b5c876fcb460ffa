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
#include "ir/transform/edges.h"
#include "ir/transform/simplify.h"
#include "slp/prepare/copy.h"

enum { MAX_SIZE = 512, MAX_LOOPS = 64 };

typedef struct {
    const IrLoop *loop;
    IrBlocks blocks;
    IrValue *branch;
    IrBlock *entry;
    uint32_t size;
    bool is_counted, is_refused;
} Candidate;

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

static void survey(const IrCfg *cfg, Candidate *c, IrBlock *block) {
    IrCountedExit exit;
    c->is_counted = c->is_counted || ir_find_counted_exit(cfg, c->loop, block, &exit);
    if (!c->branch && has_fixed_branch(cfg, c->loop, block))
        c->branch = block->last;

    c->is_refused |= block->succs.count > 2 || ir_enters_irregular_cycle(cfg, block);
    IR_EACH_INST (inst, block)
        c->is_refused |= ++c->size > MAX_SIZE || inst->op == IR_CALL || inst->op == IR_ALLOCA ||
                         ir_is_vector(inst->type) || inst->flags & FLAG_KEEP_SCALAR;
}

typedef VEC(Candidate *) Candidates;

/* Among the innermost loops. */
static Candidates choose_loops(const IrCfg *cfg, Arena *arena) {
    Candidate *all = NEW_ARRAY(arena, Candidate, cfg->order.count);
    VEC_EACH (block, cfg->order) {
        const IrLoop *loop = cfg->info[block->id].loop;
        if (!loop || loop->size > 1)
            continue;
        Candidate *c = &all[loop->number];
        c->loop = loop;
        VEC_PUSH(arena, c->blocks, block);
        survey(cfg, c, block);
    }

    Candidates chosen = {0};
    for (Candidate *c = all; c < all + cfg->order.count && chosen.count < MAX_LOOPS; c++)
        if (c->branch && c->is_counted && !c->is_refused) {
            IrBlock **preds = c->loop->header->preds.items;
            c->entry = preds[ir_loop_contains(cfg, c->loop, preds[0])];
            VEC_PUSH(arena, chosen, c);
        }
    return chosen;
}

/* The way into the loop forks. The condition is frozen, as no trip might have reached it. */
static void add_fork(IrFunction *fn, Candidate *c) {
    c->entry = ir_split_edge(fn, c->entry, c->loop->header);
    IrValue *jump = c->entry->last;
    IrBuilder b = ir_builder_before(fn, jump);
    b.span = c->branch->span;

    IrValue *condition = ir_unary(&b, IR_FREEZE, c->branch->args[0]);
    ir_build(&b, IR_BRANCH, jump->type, &condition, 1);
    ir_remove(jump);
    c->branch->args[0] = ir_const(fn->module, condition->type, 1);
}

static void add_copy(IrCopier *copier, const Candidate *c) {
    IrFunction *fn = copier->fn;
    ir_copy_region(copier, c->blocks);
    VEC_PUSH(&fn->arena, c->entry->succs, copier->blocks[c->loop->header->id]);

    IrValue *branch = copier->values[c->branch->id];
    branch->args[0] = ir_const(fn->module, branch->args[0]->type, 0);
}

void slp_unswitch_loops(IrFunction *fn) {
    Arena arena = {0};
    IrCfg cfg = ir_analyze_cfg(fn, &arena);
    Candidates chosen = choose_loops(&cfg, &arena);
    if (chosen.count) {
        IrBlocks *regions = NEW_ARRAY(&arena, IrBlocks, chosen.count);
        VEC_EACH (c, chosen) {
            add_fork(fn, c);
            regions[c_index] = c->blocks;
        }

        ir_isolate_regions(fn, regions, chosen.count, &arena);
        IrCopier copier = ir_new_copier(fn, fn, &arena);
        VEC_EACH (c, chosen)
            add_copy(&copier, c);
        ir_simplify(fn);
    }
    arena_free(&arena);
}
