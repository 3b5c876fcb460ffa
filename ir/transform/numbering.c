/* Applies the rules of the clean-ups to each instruction, and folds branches and phis.
 *
 * Blocks are visited in reverse postorder, so operands are final when their user is reached. A
 * branch on a constant drops its other edges at once, and the phis further on ignore them: a whole
 * chain of decisions folds in one visit. */
#include "ir/transform/edges.h"
#include "ir/transform/steps.h"

typedef struct {
    IrRewriter *rewriter;
    const IrCfg *cfg;
    bool *dead; /* By block id. */
    IrFindings found;
} Numbering;

static bool edge_is_live(const Numbering *n, const IrBlock *from, const IrBlock *to) {
    return !n->dead[from->id] && (from->succs.count > 1 || from->succs.items[0] == to);
}

static bool is_reached(const Numbering *n, const IrBlock *block) {
    VEC_EACH (pred, block->preds)
        if (edge_is_live(n, pred, block) && !ir_dominates(n->cfg, block, pred))
            return true;
    return block->id == 0;
}

/* The one value other than itself that a phi can take, or NULL. */
static IrValue *only_input(const Numbering *n, IrValue *phi) {
    IrValue *only = NULL;
    VEC_EACH (pred, phi->block->preds) {
        IrValue *input = phi->args[pred_index];
        if (input == phi || input == only || !edge_is_live(n, pred, phi->block))
            continue;
        if (only)
            return NULL;
        only = input;
    }

    /* A cycle with two entries may have lost both, and then feeds only itself. */
    bool defined = only && (!only->block ||
                            n->cfg->info[only->block->id].rank < n->cfg->info[phi->block->id].rank);
    return defined ? only : NULL;
}

static void fold_branch(Numbering *n, IrValue *branch) {
    IrBlock *block = branch->block;
    uint32_t taken = 0;
    if (branch->args[0]->op == IR_CONST) {
        taken = branch->op == IR_BRANCH && !branch->args[0]->bits;
        for (uint32_t i = 1; i < branch->arg_count; i++)
            if (branch->args[i] == branch->args[0])
                taken = i;
    } else {
        VEC_EACH (succ, block->succs)
            if (succ != block->succs.items[0])
                return;
    }

    ir_keep_edge(block, block->succs.items[taken]);
    n->found.edges_dropped = true;
}

static void visit(Numbering *n, IrValue *inst) {
    if (inst->op == IR_PHI || ir_op_is(inst->op, OP_TERMINATOR) || inst->block->fallback)
        ir_resolve_args(inst);
    if (inst->op == IR_BRANCH || inst->op == IR_SWITCH)
        fold_branch(n, inst);
    n->found.has_slots |= inst->op == IR_ALLOCA;
    if (inst->block->fallback) /* It was simplified before it became one. */
        return;

    IrValue *only = inst->op == IR_PHI ? only_input(n, inst) : NULL;
    if (only)
        ir_replace(inst, only);
    else
        ir_rewrite(n->rewriter, inst);
}

IrFindings ir_number_values(IrFunction *fn, const IrCfg *cfg, bool vectorized) {
    Arena arena = {0};
    Numbering n = {.rewriter = ir_new_simplifier(fn, &arena, vectorized),
                   .cfg = cfg,
                   .dead = NEW_ARRAY(&arena, bool, fn->blocks.count)};
    n.rewriter->cfg = cfg;

    VEC_EACH (block, cfg->order) {
        n.dead[block->id] = !is_reached(&n, block);
        if (!n.dead[block->id])
            IR_EACH_INST (inst, block)
                visit(&n, inst);
    }

    VEC_EACH (block, cfg->order) /* Only now are the values on back edges final. */
        IR_EACH_PHI (phi, block) {
            ir_resolve_args(phi);
            IrValue *only = n.dead[block->id] ? NULL : only_input(&n, phi);
            if (only)
                ir_replace(phi, only);
            n.found.phis_dropped |= only != NULL;
        }
    arena_free(&arena);
    return n.found;
}
