/* The places where a graph starts. */
#ifndef SLP_SEEDS_H
#define SLP_SEEDS_H

#include "slp/graph.h"

struct Seed {
    const char *kind;
    Pack *pack; /* Or, for an optional seed, NULL and: */
    Bundle *bundle;
};

void slp_add_seed(Graph *g, const char *kind, Pack *pack, Bundle *bundle);
/* Whether a seed may take this scalar. */
bool slp_can_seed(const Graph *g, const IrValue *value);
/* Plants each kind of seed and grows the graph from it. */
void slp_build_graph(Graph *g, bool stores_only);

#endif
