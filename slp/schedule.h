/* Where packs stand, and what the function still needs beside them. */
#ifndef SLP_SCHEDULE_H
#define SLP_SCHEDULE_H

#include "slp/graph.h"

/* Sets the graph's `order` and each pack's `schedule`, and dissolves what cannot be placed. */
void slp_schedule(Graph *g);
/* Sets `live`, `kept` and `extracted`. */
void slp_find_live(Graph *g);

#endif
