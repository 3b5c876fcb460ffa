/* One complete attempt to vectorize a function. Private to slp/. */
#ifndef SLP_VECTORIZE_H
#define SLP_VECTORIZE_H

#include "slp/graph.h"

/* What came of a strategy, and what that says about the others. */
typedef struct {
    bool changed;
    IrFunction *fn;       /* The vectorized copy, which the caller frees; NULL unless `changed`. */
    bool is_in_loop;      /* Some pack is, so latency may count for more than work. */
    bool extracts;        /* Scalar code takes lanes of its vectors. */
    int64_t gain;         /* By the table of costs. */
    uint64_t fingerprint; /* Equal for equal graphs. */
    uint32_t choices_met, widest_seed; /* As in Graph. */
    bool is_salvaged;                  /* As in Graph. */
    bool promising; /* Enough of the function came into packs to be worth another strategy. */
    bool needs_no_pricing; /* Every seed is vectorized, at a large gain and with no shuffle or loop.
                            */
} Outcome;

/* A graph that knows nothing yet. The caller frees its `facts`. */
static inline Graph slp_new_graph(IrFunction *fn, const SlpOptions *options) {
    return (Graph){.fn = fn, .module = fn->module, .options = options};
}
/* The first strategy on a graph finds the facts for all. With less than `least_gain`, the outcome
 * may have no `fn`. `record` may be NULL. */
Outcome slp_try_strategy(Graph *g, const Strategy *strategy, int64_t least_gain, SlpRecord *record);
/* Vectorizes `fn` in place. */
void slp_run_strategy(IrFunction *fn, const Strategy *strategy, const SlpOptions *options,
                      SlpRecord *record);

#endif
