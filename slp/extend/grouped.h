/* Sums groups of neighbouring lanes, for the vectorizer and for slp/idioms/. */
#ifndef SLP_EXTEND_GROUPED_H
#define SLP_EXTEND_GROUPED_H

#include "ir/build.h"

enum { SLP_MAX_FOLDED_LANES = 256 };

/* A vector of `count` lanes, each the `op` of as many neighbours in `terms`: a power of two. */
IrValue *slp_build_grouped_reduction(IrBuilder *b, IrOp op, uint32_t flags, IrValue *terms,
                                     uint32_t count);

#endif
