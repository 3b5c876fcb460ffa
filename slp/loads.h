/* Vector loads, which are made when a bundle asks for their lanes. */
#ifndef SLP_LOADS_H
#define SLP_LOADS_H

#include "slp/value_set.h"

/* The load from which a bundle with these distinct `scalars` takes `value`, and the lane in it.
 * NULL if `value` is no load, or is best loaded alone. */
Pack *slp_find_load(Graph *g, const Bundle *bundle, const ValueSet *scalars, const IrValue *value,
                    uint32_t *lane);

#endif
