/* What the preparations share. */
#ifndef SLP_PREPARE_COPY_H
#define SLP_PREPARE_COPY_H

#include "ir/clone.h"
#include "slp/prepare/prepare.h"

static inline bool slp_only_asks(const SlpChanges *changes) {
    return changes && changes->only_asks;
}

static inline void slp_report(SlpChanges *changes, SlpChange change) {
    if (changes)
        VEC_PUSH(changes->arena, changes->list, change);
}

#endif
