/* Finds the order of blocks, their dominators and their loops, all without recursion.
 *
 * Lengauer and Tarjan, "A Fast Algorithm for Finding Dominators in a Flowgraph", 1979, in its
 * simple form. Loops are found from the inside out, by walking back from each back edge. */
#include "ir/analysis/cfg.h"

#include "base/sets.h"

/* A reachable block, under its number in the depth-first search. Numbers start at 1. */
typedef struct {
    uint32_t block; /* Its id. */
    uint32_t parent, succs_seen;
    uint32_t last_edge; /* Of the list of edges that lead here, other than the parent's. */
    uint32_t semi, dominator, dominated_count;
    uint32_t ancestor, best; /* The forest of finished nodes, with compressed paths. */
    uint32_t bucket, next;   /* The list of nodes whose semidominator this is. */
} Node;

typedef struct {
    uint32_t from, previous;
} Edge;

typedef struct {
    Arena arena;
    IrBlock *const *blocks;
    uint32_t *succs, *succ_starts; /* The ids of all successors, and where each block's start. */
    Node *nodes;
    VEC(Edge) edges;
    uint32_t *numbers; /* By block id; 0 if unreachable. */
    uint32_t *path;
    uint32_t count;
    IrBlocks cycle_starts; /* In postorder. */
} Search;

/* Blocks lie far apart in memory, so they are read once, in order, and the search reads this. */
static void copy_succs(Search *search, const IrFunction *fn) {
    VEC(uint32_t) succs = {0};
    search->succ_starts = NEW_ARRAY(&search->arena, uint32_t, fn->blocks.count + 1);
    IR_EACH_BLOCK (block, fn) {
        VEC_EACH (succ, block->succs)
            VEC_PUSH(&search->arena, succs, succ->id);
        search->succ_starts[block_index + 1] = succs.count;
    }
    search->succs = succs.items;
}

static uint32_t discover(Search *search, uint32_t block, uint32_t parent) {
    uint32_t n = search->numbers[block] = ++search->count;
    search->nodes[n] = (Node){block, parent, .semi = n, .best = n};
    return n;
}

/* Takes the last successor first, so that the reversed order starts with the first. */
static void order_blocks(IrCfg *cfg, Search *search) {
    VEC_PUSH(&search->arena, search->edges, (Edge){0});
    for (uint32_t n = discover(search, 0, 0); n;) {
        Node *node = &search->nodes[n];
        const uint32_t *starts = &search->succ_starts[node->block];
        if (node->succs_seen == starts[1] - starts[0]) {
            search->path[cfg->order.count++] = node->block;
            if (node->last_edge) /* So far, only an edge from below can have led here. */
                VEC_PUSH(&search->arena, search->cycle_starts, search->blocks[node->block]);
            n = node->parent;
            continue;
        }
        uint32_t succ = search->succs[starts[1] - ++node->succs_seen], to = search->numbers[succ];
        if (to) {
            VEC_PUSH(&search->arena, search->edges, (Edge){n, search->nodes[to].last_edge});
            search->nodes[to].last_edge = search->edges.count - 1;
        } else {
            n = discover(search, succ, n);
        }
    }
    for (uint32_t rank = 0; rank < search->count; rank++) {
        uint32_t block = search->path[search->count - 1 - rank];
        cfg->order.items[rank] = search->blocks[block];
        cfg->info[block] = (IrBlockInfo){.reachable = true, .rank = rank};
    }
}

/* The node with the lowest semidominator on the path from `n` to its root in the forest. */
static uint32_t best_ancestor(Search *search, uint32_t n) {
    Node *nodes = search->nodes;
    uint32_t depth = 0;
    for (uint32_t at = n; nodes[nodes[at].ancestor].ancestor; at = nodes[at].ancestor)
        search->path[depth++] = at;
    while (depth) {
        Node *node = &nodes[search->path[--depth]], *above = &nodes[node->ancestor];
        if (nodes[above->best].semi < nodes[node->best].semi)
            node->best = above->best;
        node->ancestor = above->ancestor;
    }
    return nodes[n].best;
}

static void find_dominators(Search *search) {
    Node *nodes = search->nodes;
    for (uint32_t n = search->count; n > 1; n--) {
        Node *node = &nodes[n], *parent = &nodes[node->parent];
        node->semi = node->parent;
        for (uint32_t edge = node->last_edge; edge; edge = search->edges.items[edge].previous) {
            uint32_t best = best_ancestor(search, search->edges.items[edge].from);
            node->semi = MIN(node->semi, nodes[best].semi);
        }
        node->next = nodes[node->semi].bucket;
        nodes[node->semi].bucket = n;
        node->ancestor = node->parent;
        for (uint32_t waiting = parent->bucket; waiting; waiting = nodes[waiting].next) {
            uint32_t best = best_ancestor(search, waiting);
            nodes[waiting].dominator = nodes[best].semi < nodes[waiting].semi ? best : node->parent;
        }
        parent->bucket = 0;
    }
    for (Node *node = nodes + 2; node <= nodes + search->count; node++)
        if (node->dominator != node->semi)
            node->dominator = nodes[node->dominator].dominator;
}

/* A dominator has a lower number than its children, so two sweeps do the work of a walk. */
static void number_dominator_tree(const IrCfg *cfg, const Search *search) {
    Node *nodes = search->nodes;
    for (uint32_t n = search->count; n > 1; n--)
        nodes[nodes[n].dominator].dominated_count += nodes[n].dominated_count + 1;
    for (const Node *node = nodes + 1; node <= nodes + search->count; node++) {
        IrBlockInfo *info = &cfg->info[node->block];
        if (node->dominator) {
            uint32_t above = nodes[node->dominator].block;
            info->dominator = search->blocks[above];
            info->enter = cfg->info[above].leave;
            cfg->info[above].leave += 2 * node->dominated_count + 2;
        }
        info->leave = info->enter + 1;
    }
}

static void number_loop(IrLoop *loop, uint32_t *next_outermost, uint32_t *next_within) {
    uint32_t *next = loop->parent ? &next_within[loop->parent->number] : next_outermost;
    loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
    loop->number = *next;
    *next += loop->size;
    next_within[loop->number] = loop->number + 1;
}

static void find_loops(IrCfg *cfg, Search *search, uint32_t block_count, Arena *arena) {
    Arena *scratch = &search->arena;
    /* A block's set is known by the header of the outermost loop found so far around it. */
    uint32_t *sets = NEW_ARRAY(scratch, uint32_t, block_count);
    VEC(IrLoop *) loops = {0};
    IrBlocks work = {0};
    VEC_EACH (header, search->cycle_starts) {
        VEC_EACH (pred, header->preds)
            if (ir_dominates(cfg, header, pred))
                VEC_PUSH(scratch, work, pred);
        if (!work.count)
            continue;
        IrLoop *loop = cfg->info[header->id].loop = NEW(arena, IrLoop);
        *loop = (IrLoop){.header = header, .size = 1, .has_latch = header->preds.count == 2};
        loop->latch = work.items[0] != header->preds.items[0];
        VEC_PUSH(scratch, loops, loop);
        while (work.count) {
            IrBlock *block = search->blocks[set_of(sets, VEC_POP(work)->id)];
            IrBlockInfo *info = &cfg->info[block->id];
            if (block == header || !info->reachable)
                continue;
            join_sets(sets, block->id, header->id);
            loop->size += info->loop ? info->loop->size : 0;
            *(info->loop ? &info->loop->parent : &info->loop) = loop;
            VEC_EACH (pred, block->preds)
                VEC_PUSH(scratch, work, pred);
        }
    }
    uint32_t next_outermost = 0, *next_within = NEW_ARRAY(scratch, uint32_t, loops.count);
    cfg->loops.items = NEW_ARRAY(arena, IrLoop *, loops.count);
    cfg->loops.count = loops.count;
    while (loops.count) {
        IrLoop *loop = VEC_POP(loops);
        number_loop(loop, &next_outermost, next_within);
        cfg->loops.items[loop->number] = loop;
    }
}

IrCfg ir_analyze_cfg(const IrFunction *fn, Arena *arena) {
    uint32_t count = fn->blocks.count;
    IrCfg cfg = {{NEW_ARRAY(arena, IrBlock *, count), 0, count},
                 .info = NEW_ARRAY(arena, IrBlockInfo, count)};
    Search search = {.blocks = fn->blocks.items};
    copy_succs(&search, fn);
    search.nodes = NEW_ARRAY(&search.arena, Node, count + 1);
    search.numbers = NEW_ARRAY(&search.arena, uint32_t, count);
    search.path = NEW_ARRAY(&search.arena, uint32_t, count);
    order_blocks(&cfg, &search);
    find_dominators(&search);
    number_dominator_tree(&cfg, &search);
    find_loops(&cfg, &search, count, arena);
    arena_free(&search.arena);
    return cfg;
}

void ir_list_loop_blocks(const IrCfg *cfg, Arena *arena) {
    VEC_EACH (block, cfg->order)
        for (IrLoop *loop = cfg->info[block->id].loop; loop && loop->size <= IR_LARGEST_NEST;
             loop = loop->parent)
            VEC_PUSH(arena, loop->blocks, block);
}

bool ir_dominates(const IrCfg *cfg, const IrBlock *a, const IrBlock *b) {
    const IrBlockInfo *above = &cfg->info[a->id], *below = &cfg->info[b->id];
    return a == b ||
           (below->reachable && above->enter <= below->enter && below->leave <= above->leave);
}

bool ir_loop_contains(const IrCfg *cfg, const IrLoop *loop, const IrBlock *block) {
    const IrLoop *inner = cfg->info[block->id].loop;
    return inner && inner->number - loop->number < loop->size;
}

IrBlock *ir_loop_entry(const IrCfg *cfg, const IrLoop *loop) {
    IrBlock *entry = NULL;
    VEC_EACH (pred, loop->header->preds) {
        if (ir_loop_contains(cfg, loop, pred))
            continue;
        if (entry)
            return NULL;
        entry = pred;
    }
    return entry;
}

bool ir_enters_irregular_cycle(const IrCfg *cfg, const IrBlock *block) {
    VEC_EACH (pred, block->preds)
        if (cfg->info[pred->id].rank >= cfg->info[block->id].rank &&
            !ir_dominates(cfg, block, pred))
            return true;
    return false;
}

int ir_block_frequency(const IrCfg *cfg, const IrBlock *block) {
    enum { TRIP_BITS = 3, DEEPEST = 3 };
    const IrLoop *loop = block ? cfg->info[block->id].loop : NULL;
    return loop ? 1 << TRIP_BITS * MIN(loop->depth, DEEPEST) : 1;
}
