/* Splits, joins and removes blocks and edges. */
#include "ir/transform/edges.h"

#include "ir/build.h"

void ir_retarget(IrBlock *from, const IrBlock *old, IrBlock *target) {
    for (uint32_t i = 0; i < from->succs.count; i++)
        if (from->succs.items[i] == old)
            from->succs.items[i] = target;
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

IrBlock *ir_split_block(IrFunction *fn, IrValue *first) {
    IrBlock *head = first->block, *tail = ir_new_block(fn, head->name);
    tail->span = head->span;
    tail->fallback = head->fallback;
    ir_move_tail(first, tail);
    ir_jump(&(IrBuilder){.fn = fn, .block = head, .span = first->span}, tail);
    return tail;
}

/* Keeps the predecessors whose mark is the block itself. */
static void keep_marked_preds(IrBlock *block, IrBlock *const *marks) {
    uint32_t kept = 0;
    VEC_EACH (pred, block->preds) {
        if (marks[pred->id] != block)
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
    IrBlocks *sources = NEW_ARRAY(&scratch, IrBlocks, fn->blocks.count), reached = {0};
    IrBlock **marks = NEW_ARRAY(&scratch, IrBlock *, fn->blocks.count);
    VEC_PUSH(&scratch, reached, fn->blocks.items[0]);
    VEC_EACH (block, reached)
        VEC_EACH (succ, block->succs) {
            if (!sources[succ->id].count)
                VEC_PUSH(&scratch, reached, succ);
            VEC_PUSH(&scratch, sources[succ->id], block);
        }

    VEC_EACH (block, reached) {
        VEC_EACH (source, sources[block->id])
            marks[source->id] = block;
        keep_marked_preds(block, marks);
    }

    uint32_t kept = 0;
    IR_EACH_BLOCK (block, fn)
        if (block->id == 0 || sources[block->id].count) {
            block->id = kept;
            fn->blocks.items[kept++] = block;
        }
    fn->blocks.count = kept;
    arena_free(&scratch);
}
