/* The vectorizer's public face. */
#ifndef SLP_SLP_H
#define SLP_SLP_H

#include "ir/target.h"

typedef struct SlpRecord SlpRecord;

typedef struct {
    const IrTarget *target;
    int threshold;       /* Vectorize where the predicted gain, in instructions, exceeds this. */
    bool overlap_checks; /* Whether pointers may be tested for overlap at run time. */
    SlpRecord *record;   /* Receives every decision about the function; may be NULL. */
} SlpOptions;

/* Vectorizes a function that has been simplified. */
void slp_vectorize(IrFunction *fn, const SlpOptions *options);

#endif
