/* Turns plain integer vector code into what an expert would write: narrow lanes and idioms. */
#ifndef SLP_IDIOMS_COMBINE_H
#define SLP_IDIOMS_COMBINE_H

#include "ir/transform/rewrite.h"

/* Rewrites `fn` in place. It has no dead code before, and the changes leave none. `log` may be
 * NULL. Takes linear time, and one quick scan if there is no vector of integers. */
void slp_combine(IrFunction *fn, const IrTarget *target, IrRewrites *log);

#endif
