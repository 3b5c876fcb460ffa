/* Changes the shape of the control flow, and keeps phis in step with it. */
#ifndef IR_TRANSFORM_EDGES_H
#define IR_TRANSFORM_EDGES_H

#include "ir/build.h"

/* Puts a new block on the edges from one block to another, and returns it. */
IrBlock *ir_split_edge(IrFunction *fn, IrBlock *from, IrBlock *to);
/* Moves `first` and all after it, with the outgoing edges, to the end of a block that has no
 * terminator. */
void ir_move_tail(IrValue *first, IrBlock *to);
/* Moves what follows the builder's place into a new block, and returns that. The builder then
 * stands at the end of its own, which has no terminator. */
IrBlock *ir_cut_block(IrBuilder *b);
/* Moves `first` and all after it into a new block, to which the old one then jumps. */
IrBlock *ir_split_block(IrFunction *fn, IrValue *first);
/* Makes each edge of `from` that leads to `old` lead to `target`. Leaves `preds` to the caller. */
void ir_retarget(IrBlock *from, const IrBlock *old, IrBlock *target);
/* Turns the block's terminator into a jump to `target`. Leaves `preds` to the caller. */
void ir_keep_edge(IrBlock *block, IrBlock *target);
/* Removes the blocks that the entry does not lead to, and renumbers the rest. A predecessor that
 * has become a jump or a branch to elsewhere is dropped too, with its operand in each phi. */
void ir_remove_unreachable_blocks(IrFunction *fn);

#endif
