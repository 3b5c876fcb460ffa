/* The shape of the control flow: an order of the blocks, dominators and natural loops.
 * A cycle with several entries is no loop here. ir/transform/edges.h changes the shape. */
#ifndef IR_ANALYSIS_CFG_H
#define IR_ANALYSIS_CFG_H

#include "ir/ir.h"

typedef struct IrLoop {
    IrBlock *header;
    struct IrLoop *parent;
    uint32_t depth; /* 1 for an outermost loop. */
    /* It and the loops within it are numbered from `number` up; an innermost one has size 1. */
    uint32_t number, size;
    /* Whether its header has one predecessor outside and one inside, the latch; and then the index
     * of the latch among the two. */
    bool has_latch;
    uint32_t latch;
    IrBlocks blocks; /* See ir_list_loop_blocks. */
} IrLoop;

typedef struct {
    bool reachable;
    uint32_t rank;         /* Its index in `order`. */
    IrBlock *dominator;    /* The immediate one; NULL for the entry. */
    uint32_t enter, leave; /* When a walk of the dominator tree enters and leaves it. */
    IrLoop *loop;          /* The innermost loop around it, or NULL. */
} IrBlockInfo;

/* A snapshot: it holds until a block or an edge changes. */
typedef struct {
    IrBlocks order;      /* The reachable blocks in reverse postorder. */
    IrBlockInfo *info;   /* By block id. */
    VEC(IrLoop *) loops; /* By number. */
} IrCfg;

IrCfg ir_analyze_cfg(const IrFunction *fn, Arena *arena);
/* Gives each loop its blocks in reverse postorder, with those of the loops within it. A loop whose
 * size is over IR_LARGEST_NEST gets none. */
enum { IR_LARGEST_NEST = 8 };
void ir_list_loop_blocks(const IrCfg *cfg, Arena *arena);
/* A block dominates itself; no other dominates an unreachable one. */
bool ir_dominates(const IrCfg *cfg, const IrBlock *a, const IrBlock *b);
bool ir_loop_contains(const IrCfg *cfg, const IrLoop *loop, const IrBlock *block);
/* The one block outside of the loop that leads into it, or NULL if there are several. */
IrBlock *ir_loop_entry(const IrCfg *cfg, const IrLoop *loop);
/* Whether an edge comes back to the block from a cycle that is no loop. */
bool ir_enters_irregular_cycle(const IrCfg *cfg, const IrBlock *block);
/* A rough measure of how often a block runs, by the depth of its loop. 1 for NULL. */
int ir_block_frequency(const IrCfg *cfg, const IrBlock *block);

#endif
