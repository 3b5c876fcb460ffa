/* The shape of the control flow: an order of the blocks, dominators and natural loops. */
#ifndef IR_CFG_H
#define IR_CFG_H

#include "ir/ir.h"

typedef struct IrLoop {
    IrBlock *header;
    struct IrLoop *parent;
    uint32_t depth; /* 1 for an outermost loop. */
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
    IrBlocks order;    /* The reachable blocks in reverse postorder. */
    IrBlockInfo *info; /* By block id. */
} IrCfg;

IrCfg ir_analyze_cfg(const IrFunction *fn, Arena *arena);
/* A block dominates itself. */
bool ir_dominates(const IrCfg *cfg, const IrBlock *a, const IrBlock *b);
bool ir_loop_contains(const IrCfg *cfg, const IrLoop *loop, const IrBlock *block);

#endif
