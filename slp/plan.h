/* One complete attempt to vectorize a function. Private to slp/. */
#ifndef SLP_PLAN_H
#define SLP_PLAN_H

#include "slp/graph.h"

/* What came of a strategy, and what that says about the others. */
typedef struct {
    bool changed;
    int64_t gain;                   /* By the table of costs. */
    uint64_t fingerprint;           /* Equal for equal graphs. */
    uint32_t mattered, widest_seed; /* As in Graph. */
    bool promising; /* Enough of the function came into packs to be worth another strategy. */
    bool flawless;  /* Every seed is vectorized, at a large gain and with no shuffle or loop. */
} Outcome;

/* Vectorizes `fn` in place. `record` may be NULL. */
Outcome slp_carry_out(IrFunction *fn, const Strategy *strategy, const SlpOptions *options,
                      SlpRecord *record);
/* Cleans up after that, narrows lanes and finds idioms. */
void slp_polish(IrFunction *fn, const SlpOptions *options, SlpRecord *record);

/* For the plan that has won: lets its short loops do several trips at once. */
void slp_unroll_vector_loops(IrFunction *fn, const IrTarget *target);

#endif
