/* Turns plain integer vector code into what an expert would write: narrow lanes and idioms. */
#ifndef SLP_COMBINE_COMBINE_H
#define SLP_COMBINE_COMBINE_H

#include "ir/target.h"

/* One rewrite, for the record. Both strings are static. */
typedef struct {
    Span span;
    const char *rule, *reason;
} SlpRewrite;

/* The rewrites made, in order. `arena` is the caller's, and holds the list. */
typedef struct {
    Arena *arena;
    VEC(SlpRewrite) list;
} SlpRewrites;

/* Rewrites `fn` in place. It has no dead code before, and the changes leave none. `log` may be
 * NULL. Takes linear time, and one quick scan if there is no vector of integers. */
void slp_combine(IrFunction *fn, const IrTarget *target, SlpRewrites *log);

#endif
