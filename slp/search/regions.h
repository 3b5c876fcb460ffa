/* Divides a function into regions that are planned apart. Private to slp/search/. */
#ifndef SLP_SEARCH_REGIONS_H
#define SLP_SEARCH_REGIONS_H

#include "ir/outline.h"

typedef VEC(IrRegion) IrRegions;

/* Splits blocks outside of loops where nothing before has to do with anything after. Says if it
 * did. */
bool slp_cut_unrelated_code(IrFunction *fn);
/* The regions of the blocks that are not `taken`, which is by block id, in reverse postorder. */
IrRegions slp_find_regions(const IrCfg *cfg, const bool *taken, Arena *arena);
/* False if a region has nothing that could become lanes. */
bool slp_may_have_seeds(const IrRegion *region);

#endif
