/* What a graph gains, by the target's table of costs. */
#ifndef SLP_COST_H
#define SLP_COST_H

#include "slp/graph.h"

/* Of bringing together the lanes that a bundle takes from vectors and from memory. */
int slp_shuffle_cost(Graph *g, const Bundle *bundle);
/* What a pack saves, without the packs that it needs. */
int64_t slp_own_gain(const Pack *pack);
/* Puts a pack in one part with those that it takes vectors from. `parts` are sets of their ids. */
void slp_join_to_sources(uint32_t *parts, const Pack *pack);
/* Dissolves what does not pay, and returns the gain of the rest. */
int64_t slp_weigh(Graph *g);

#endif
