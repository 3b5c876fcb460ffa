/* Runs of stores that are the rows of a small matrix or a tile. */
#include "slp/extend/extend.h"

static bool alike_runs(const StoreRun *a, const StoreRun *b) {
    const IrValue *x = a->stores[0], *y = b->stores[0];
    return a->count == b->count && x->block == y->block && x->args[0]->type == y->args[0]->type &&
           x->args[0]->op == y->args[0]->op;
}

uint32_t slp_count_joined_rows(const Graph *g, const StoreRun *runs, uint32_t available,
                               uint32_t width) {
    if (runs->count >= slp_register_lanes(g, runs->stores[0]->args[0]->type))
        return 1;

    uint32_t joined = 1;
    while (joined < available && (joined + 1) * runs->count <= width &&
           alike_runs(runs, runs + joined))
        joined++;
    return joined;
}
