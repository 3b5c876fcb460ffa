/* Packs whose lanes do one of two operations. */
#ifndef SLP_ALTERNATE_H
#define SLP_ALTERNATE_H

#include "slp/isomorphism.h"

/* Whether `values`, which have these forms, can be two operations and a blend. */
bool slp_can_alternate(const Forms *forms, const Terms *values);
/* Turns a pack, whose lanes are filled, into an alternate one of these two forms. */
void slp_make_alternate(Graph *g, Pack *pack, const Forms *forms);
/* The mask that picks each lane's result from those of the two operations. */
void slp_blend_mask(int32_t *mask, const Pack *pack);
IrValue *slp_build_alternate(IrBuilder *b, const Pack *pack, IrValue **operands);

#endif
