/* Plans the loops of a function. Private to slp/search/. */
#ifndef SLP_SEARCH_LOOPS_H
#define SLP_SEARCH_LOOPS_H

#include "ir/outline.h"
#include "slp/search/search.h"

typedef VEC(Search *) Searches;

/* Plans a graft for each loop that is faster widened, marks its blocks in `taken`, and adds its
 * search to `searches`. */
void slp_plan_loops(IrOutliner *outliner, const SlpOptions *options, bool *taken,
                    Searches *searches);

#endif
