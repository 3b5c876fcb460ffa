/* The vectorizer's public face. */
#ifndef SLP_SLP_H
#define SLP_SLP_H

#include "ir/target.h"
#include "slp/technique.h"

typedef struct SlpRecord SlpRecord;

typedef struct {
    const IrTarget *target;
    int threshold; /* Vectorize where the predicted gain, in instructions, exceeds this. */
    SlpTechniques disabled;
    bool seeds_any_store; /* Set for a wide loop that stores lane by lane. */
    SlpRecord *record;    /* Receives every decision about the function; may be NULL. */
} SlpOptions;

static inline bool slp_is_enabled(const SlpOptions *options, SlpTechnique technique) {
    return !(options->disabled & slp_only(technique));
}

/* Whether any of its instructions stands for several of the input. */
bool slp_has_packs(const IrFunction *fn);

/* The vectorizer's three passes, in order. */

/* Packs the scalars of a function that has been simplified. */
void slp_vectorize(IrFunction *fn, const SlpOptions *options);
/* Shares and hoists vector code, narrows its lanes and finds idioms. */
void slp_clean_up(IrFunction *fn, const SlpOptions *options);
/* Unrolls small scalar loops, and lets each short loop that is left do several trips at once. */
void slp_repeat_short_loops(IrFunction *fn, const SlpOptions *options);

#endif
