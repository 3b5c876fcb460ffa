/* What a graph gains, by the target's table of costs. */
#ifndef SLP_COST_H
#define SLP_COST_H

#include "slp/graph.h"

/* Of bringing together the lanes that a bundle takes from vectors and from memory. */
int slp_shuffle_cost(Graph *g, const Bundle *bundle);
/* Dissolves what does not pay, and returns the gain of the rest. */
int64_t slp_weigh(Graph *g);

#endif
