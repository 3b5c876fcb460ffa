/* Copies blocks: the one cloner, for whole functions, outlined regions, unrolling and versioning.
 */
#ifndef IR_CLONE_H
#define IR_CLONE_H

#include "ir/ir.h"

typedef struct {
    IrFunction *fn;   /* Where the copies go. */
    IrValue **values; /* By the id of an original: its latest copy, or NULL. So is `blocks`. */
    IrBlock **blocks;
    uint32_t value_count, block_count; /* What is made later has no entry. */
    const bool *omits;                 /* NULL, or by id the instructions to leave out. */
    IrValue **slots; /* After ir_isolate_regions: by id, the slot through which a value leaves. */
} IrCopier;

/* The two functions may be the same. */
IrCopier ir_new_copier(const IrFunction *from, IrFunction *to, Arena *arena);
/* Its entry, or the value itself if that is NULL. */
static inline IrValue *ir_copy_of(const IrCopier *copier, IrValue *value) {
    IrValue *copy = value->id < copier->value_count ? copier->values[value->id] : NULL;
    return copy ? copy : value;
}
/* An empty block of `fn` with the name, the place and the marks of `block`. */
IrBlock *ir_copy_block_head(IrFunction *fn, const IrBlock *block);
/* Each operand and each end of an edge becomes its copy, if it has one. The blocks at the other end
 * of an edge that stays are not told. */
void ir_copy_blocks(IrCopier *copier, IrBlocks blocks);
/* As ir_clone_function, with the table of copies. The caller redirects uses of what it omits. */
IrCopier ir_copy_function(const IrFunction *fn, const bool *omits, Arena *arena);

/* Within one function, values leave the blocks that are copied through stack slots, which each copy
 * writes. So nothing has to repair SSA: ir_simplify makes the phis. */

/* Makes operand `n` a load from `slot`. */
void ir_reload_operand(IrFunction *fn, IrValue *inst, uint32_t n, IrValue *slot);
/* Readies regions that are disjoint and share no edge. */
IrCopier ir_isolate_regions(IrFunction *fn, const IrBlocks *regions, uint32_t count, Arena *arena);
/* The copy has the edges that leave the region. It also lists the predecessors outside of the
 * region, but their edges are the caller's to move. */
void ir_copy_region(IrCopier *copier, IrBlocks region);

#endif
