/* Growing the graph, from users to their operands. */
#ifndef SLP_GROW_H
#define SLP_GROW_H

#include "slp/graph.h"

struct Demand {
    uint64_t priority;
    Bundle *bundle;
};

/* Puts a bundle in the queue of those that want a pack. */
void slp_demand(Graph *g, Bundle *bundle);
/* Serves the queue until it is empty. */
void slp_grow(Graph *g);
/* Whether a scalar of this bundle could still get a home. */
bool slp_is_open(const Graph *g, const Bundle *bundle, const IrValue *value);

#endif
