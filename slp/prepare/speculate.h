/* Acyclic regions of blocks that may run as one, whichever way their branches go. */
#ifndef SLP_PREPARE_SPECULATE_H
#define SLP_PREPARE_SPECULATE_H

#include "ir/analysis/alias.h"

enum { MAX_REGION_BLOCKS = 36, MAX_REGION_CASES = 9 /* Of a switch, with its default. */ };

typedef struct {
    IrValue *inst;
    IrAddress address;
    uint32_t block; /* Its index in the region. */
    bool is_masked; /* It must happen only where its block would have run. */
} SlpAccess;

typedef struct {
    /* Each follows its predecessors. Only the first has any outside of the region. */
    IrBlock *blocks[MAX_REGION_BLOCKS];
    uint32_t count;
    IrBlock *exit; /* Where all ways out lead, but those straight to `unreachable`. */
    /* The loads and stores after the first block, in order. Before them come the last few stores of
     * the first block. */
    VEC(SlpAccess) accesses;
    /* Of a region that is refused: the instruction that cannot run on every path, or NULL. */
    const IrValue *obstacle;
    bool is_on_every_path; /* That is a store which does, but cannot move to the end. */
} SlpBranches;

/* Finds the smallest region that starts with the branch or switch at the end of `head`, and says
 * whether all its instructions can run on every path, with its stores at the end, or with masks. */
bool slp_find_branches(SlpBranches *region, IrBlock *head, IrAliases *aliases, bool may_mask,
                       Arena *arena);
/* The index of a block in the region, or `count`. */
uint32_t slp_branches_index(const SlpBranches *region, const IrBlock *block);
/* Whether they touch the same bytes as the same type. */
bool slp_same_cell(const SlpAccess *a, const SlpAccess *b);

#endif
