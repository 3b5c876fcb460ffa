/* Splits, joins and removes blocks and edges. */
#include "ir/transform/edges.h"

#include "ir/build.h"

void ir_retarget(IrBlock *from, const IrBlock *old, IrBlock *target) {
    for (uint32_t i = 0; i < from->succs.count; i++)
        if (from->succs.items[i] == old)
            from->succs.items[i] = target;
}

void ir_keep_edge(IrBlock *block, IrBlock *target) {
    block->last->op = IR_JUMP;
    block->last->arg_count = 0;
    block->succs.items[0] = target;
    block->succs.count = 1;
    block->unlikely = 0;
}

IrBlock *ir_split_edge(IrFunction *fn, IrBlock *from, IrBlock *to) {
    IrBlock *middle = ir_new_block(fn, "edge");
    IrBuilder b = {.fn = fn, .block = middle, .span = from->last->span};
    ir_build(&b, IR_JUMP, ir_void_type(fn->module), NULL, 0);
    VEC_PUSH(&fn->arena, middle->preds, from);
    VEC_PUSH(&fn->arena, middle->succs, to);
    ir_retarget(from, to, middle);
    to->preds.items[ir_pred_index(to, from)] = middle;
    return middle;
}

void ir_move_tail(IrValue *first, IrBlock *to) {
    IrBlock *from = first->block;
    for (IrValue *inst = first, *next; inst; inst = next) {
        next = inst->next;
        ir_remove(inst);
        ir_insert(to, NULL, inst);
    }

    VEC_EACH (succ, from->succs) {
        uint32_t index = ir_pred_index(succ, from);
        if (index < succ->preds.count)
            succ->preds.items[index] = to;
    }

    to->succs = from->succs;
    to->unlikely = from->unlikely;
    from->succs = (IrBlocks){0};
    from->unlikely = 0;
}

IrBlock *ir_cut_block(IrBuilder *b) {
    IrBlock *tail = ir_new_block(b->fn, b->block->name);
    tail->span = b->block->span;
    tail->fallback = b->block->fallback;
    ir_move_tail(b->before, tail);
    b->before = NULL;
    return tail;
}

IrBlock *ir_split_block(IrFunction *fn, IrValue *first) {
    IrBuilder b = {.fn = fn, .block = first->block, .before = first, .span = first->span};
    IrBlock *tail = ir_cut_block(&b);
    ir_jump(&b, tail);
    return tail;
}

static bool still_leads(const IrBlock *from, const IrBlock *to) {
    IrBlocks succs = from->succs;
    return succs.count > 2 || (succs.count && (succs.items[0] == to || VEC_LAST(succs) == to));
}

static void prune_preds(IrBlock *block, const bool *is_reached) {
    uint32_t kept = 0;
    VEC_EACH (pred, block->preds) {
        if (!is_reached[pred->id] || !still_leads(pred, block))
            continue;
        if (kept != pred_index)
            IR_EACH_PHI (phi, block)
                phi->args[kept] = phi->args[pred_index];
        block->preds.items[kept++] = pred;
    }

    if (kept != block->preds.count)
        IR_EACH_PHI (phi, block)
            phi->arg_count = kept;
    block->preds.count = kept;
}

void ir_remove_unreachable_blocks(IrFunction *fn) {
    Arena scratch = {0};
    bool *is_reached = NEW_ARRAY(&scratch, bool, fn->blocks.count);
    IrBlocks reached = {0};
    VEC_PUSH(&scratch, reached, fn->blocks.items[0]);
    is_reached[0] = true;
    VEC_EACH (block, reached)
        VEC_EACH (succ, block->succs) {
            if (!is_reached[succ->id])
                VEC_PUSH(&scratch, reached, succ);
            is_reached[succ->id] = true;
        }
    VEC_EACH (block, reached)
        prune_preds(block, is_reached);

    uint32_t kept = 0;
    IR_EACH_BLOCK (block, fn)
        if (is_reached[block->id]) {
            block->id = kept;
            fn->blocks.items[kept++] = block;
        }
    fn->blocks.count = kept;
    arena_free(&scratch);
}
