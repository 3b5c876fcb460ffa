/* Where the lanes of a bundle come from, and the instructions that bring them together. */
#ifndef SLP_SHUFFLE_BUILDER_H
#define SLP_SHUFFLE_BUILDER_H

#include "slp/graph.h"

/* An entry of a bundle's `mask` or `reorder` is `source * MAX_LANES + lane`, or MASK_UNDEF. */
typedef struct {
    int32_t source; /* Negative for an idle lane, a constant, or a scalar that is inserted. */
    uint32_t lane;
} Origin;

static inline Origin slp_origin(const Bundle *bundle, uint32_t lane) {
    int32_t entry = bundle->mask[lane];
    return entry < 0 ? (Origin){-1, 0} : (Origin){entry / MAX_LANES, (uint32_t)entry % MAX_LANES};
}
static inline bool slp_is_inserted(const Bundle *bundle, uint32_t lane) {
    return slp_is_variable(bundle->lanes[lane]) && bundle->mask[lane] < 0;
}

/* Finds a bundle's sources and masks, from the homes that its scalars have now. */
void slp_resolve(Graph *g, Bundle *bundle);
/* Whether the bundle is one vector as it stands, apart from constants. */
bool slp_is_identity(const Bundle *bundle);
/* Equal for bundles that take the same lanes of the same sources. */
uint64_t slp_hash_shuffle(const Bundle *bundle);
/* The bundle's mask into its sources laid end to end, each padded to a multiple of `unit` lanes. */
void slp_flat_mask(int32_t *mask, const Bundle *bundle, uint32_t unit);

/* The lane that has been extracted for a scalar with a home, or else the scalar itself. */
IrValue *slp_scalar_for(const Graph *g, IrValue *value);
/* The vector of a resolved bundle, before its signs. */
IrValue *slp_build_bundle(Graph *g, IrBuilder *b, const Bundle *bundle);
IrValue *slp_build_constants(Graph *g, const Bundle *bundle);

#endif
