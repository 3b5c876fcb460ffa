/* Copies regions of blocks, for unrolling and versioning. */
#ifndef SLP_PREPARE_COPY_H
#define SLP_PREPARE_COPY_H

#include "slp/prepare/prepare.h"

typedef struct {
    IrFunction *fn;
    uint32_t *regions; /* By block id: the number of its region from 1, or 0. */
    IrValue **values;  /* By id: the latest copy. */
    IrBlock **blocks;
    uint32_t block_count; /* Before any copy. */
} SlpCopier;

/* Readies disjoint regions for copying. A value that is used outside of its region is sent there
 * through a stack slot, which every copy then writes; ir_simplify makes the phis. */
SlpCopier slp_isolate_regions(IrFunction *fn, const IrBlocks *regions, uint32_t count,
                              Arena *arena);
/* The copy has the edges that leave the region. It also lists the predecessors outside of the
 * region, but their edges are the caller's to move. */
void slp_copy_region(SlpCopier *copier, IrBlocks region);

static inline void slp_report(SlpChanges *changes, SlpChange change) {
    if (changes)
        VEC_PUSH(changes->arena, changes->list, change);
}

#endif
