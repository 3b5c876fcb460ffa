/* Copies a region of a function into a function of its own, and puts a changed copy back.
 *
 * What the region reads from outside becomes parameters, which keep their alias facts. Each edge
 * out of it becomes a block that stores the values needed outside, and returns. Outlining changes
 * nothing, so any number of regions can be outlined, and those that got better grafted at once. */
#ifndef IR_OUTLINE_H
#define IR_OUTLINE_H

#include "ir/analysis/alias.h"
#include "ir/analysis/cfg.h"
#include "ir/analysis/uses.h"

/* Blocks that are entered only through the first, in reverse postorder. */
typedef struct {
    IrBlocks blocks;
    /* Whether the first heads a loop that lies within and has one way in. If not, its phis lie
     * outside of the region, and an edge back to it leaves the region. */
    bool starts_loop;
} IrRegion;

typedef struct {
    IrBlock *from, *to;
} IrEdge;

typedef struct {
    IrRegion region;
    IrFunction *fn;  /* The copy, which the caller frees. */
    IrValues inputs; /* By parameter. */
    IrValues outputs;
    VEC(IrEdge) exits;
} IrOutline;

typedef struct {
    IrFunction *fn;
    Arena *arena;
    IrCfg cfg;
    IrUses uses;
    IrAliases *aliases;
    bool is_reducible;
    IrGlobal *outside; /* What the blocks at the exits store to. */
    IrValue **copies;  /* By id, for the region at hand; so is `twins`. */
    IrBlock **twins;
    bool *is_input; /* By id: of a region that will be grafted. */
    VEC(IrOutline) grafts;
} IrOutliner;

IrOutliner ir_new_outliner(IrFunction *fn, Arena *arena);
/* Whether an instruction means the same in another function. */
bool ir_can_outline(const IrValue *inst);
/* Its `fn` is NULL if too many values leave by too many edges. Regions that are whole loops must
 * come first, and then the others from the last to the first. */
IrOutline ir_outline(IrOutliner *outliner, IrRegion region);
/* Notes that `better`, which must live until ir_graft_all, is to take the region's place. */
void ir_plan_graft(IrOutliner *outliner, const IrOutline *outline, IrFunction *better);
/* Carries out the grafts, which are of disjoint regions, and simplifies the function. */
void ir_graft_all(IrOutliner *outliner);

/* For ir/graft.c: the exit stores to offset 0, and output `n` to 1 + n times this. */
enum { IR_OUTPUT_SPACING = 1 << 16 };

#endif
