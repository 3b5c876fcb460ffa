/* Runs the clean-ups in rounds, as each can give the others work. Clean input takes one round. */
#include "ir/transform/simplify.h"

#include "ir/analysis/uses.h"
#include "ir/transform/edges.h"
#include "ir/transform/steps.h"

enum { MAX_ROUNDS = 6 };

static bool follows_only_pred(const IrBlock *block) {
    return block->preds.count == 1 && block->preds.items[0]->last->op == IR_JUMP;
}

static void absorb_successor(IrBlock *block) {
    IrBlock *next = block->succs.items[0];
    ir_remove(block->last);
    IR_EACH_PHI (phi, next)
        ir_replace(phi, phi->args[0]);
    IR_EACH_INST (inst, next) {
        ir_remove(inst);
        ir_insert(block, NULL, inst);
    }
    block->succs = next->succs;
    block->unlikely = next->unlikely;
}

/* Joins each straight run of blocks into its first. All blocks are reachable. */
static bool merge_blocks(IrFunction *fn, Arena *scratch) {
    IrBlock **merged_into = NEW_ARRAY(scratch, IrBlock *, fn->blocks.count);
    IrBlocks heads = {0};
    IR_EACH_BLOCK (block, fn)
        if (!follows_only_pred(block))
            VEC_PUSH(scratch, heads, block);

    if (heads.count == fn->blocks.count)
        return false;
    VEC_EACH (head, heads)
        while (head->last->op == IR_JUMP && head->succs.items[0]->preds.count == 1) {
            merged_into[head->succs.items[0]->id] = head;
            absorb_successor(head);
        }

    VEC_EACH (head, heads)
        VEC_EACH (pred, head->preds)
            if (merged_into[pred->id])
                head->preds.items[pred_index] = merged_into[pred->id];
    ir_remove_unreachable_blocks(fn);
    return true;
}

static IrCfg straighten(IrFunction *fn, Arena *scratch) {
    IrCfg cfg = ir_analyze_cfg(fn, scratch);
    bool pruned = cfg.order.count < fn->blocks.count;
    if (pruned)
        ir_remove_unreachable_blocks(fn);
    return merge_blocks(fn, scratch) || pruned ? ir_analyze_cfg(fn, scratch) : cfg;
}

void ir_simplify(IrFunction *fn) {
    Arena scratch = {0};
    IrCfg cfg = straighten(fn, &scratch);

    bool again = true;
    for (uint32_t round = 0; again && round < MAX_ROUNDS; round++) {
        IrFindings found = ir_number_values(fn, &cfg, false);
        if (found.edges_dropped) {
            ir_remove_unreachable_blocks(fn);
            arena_free(&scratch);
            cfg = straighten(fn, &scratch);
        }
        again = (found.has_slots && ir_promote_slots(fn, &cfg)) || ir_forward_memory(fn, &cfg) ||
                found.edges_dropped || found.phis_dropped;
    }

    ir_remove_dead_code(fn);
    arena_free(&scratch);
}

void ir_tidy(IrFunction *fn) {
    Arena scratch = {0};
    IrCfg cfg = straighten(fn, &scratch);
    if (ir_number_values(fn, &cfg, true).edges_dropped)
        ir_remove_unreachable_blocks(fn);
    ir_remove_dead_code(fn);
    arena_free(&scratch);
}
