/* Sums as linear forms: lists of terms, scale * x * y. */
#ifndef SLP_IDIOMS_DOTS_H
#define SLP_IDIOMS_DOTS_H

#include "slp/idioms/combiner.h"

enum { MAX_TERMS = 32 };

/* The number in `bits` bits of `value` from `position` on: signed if the range goes below 0. */
typedef struct {
    IrValue *value;
    uint32_t position, bits;
    IrInterval range;
    LaneSource origin;
    uint32_t start_bits; /* The narrowest lanes that it can be had in without packing. */
    int32_t share;       /* Among how many users the cost of preparing it is shared. */
} Factor;

typedef struct {
    int64_t scale;
    const Factor *x, *y; /* `y` may be NULL for 1. */
} SumTerm;

/* The terms are sorted by where they come from, so that the best partners are neighbours. */
typedef struct {
    SumTerm *terms;
    uint32_t count;
} LinearForm;

typedef struct {
    const Factor *factor; /* The value as a factor. */
    LinearForm form;      /* Empty if the value is no sum. */
    int32_t cost;
    bool is_rebuilt;
} SumNode;

typedef struct {
    IrRewriter *r;
    SumNode *nodes;           /* By value id. */
    const uint32_t *demanded; /* Likewise; NULL until it is needed. */
    /* Of the sum at hand: */
    uint32_t lanes, bits, filled_bits;
    bool has_joined;
    bool builds; /* Otherwise it is only priced. */
    bool slides; /* Its terms are being joined as taps of a filter. */
    int32_t cost;
} Sums;

/* The cost of one operation on the lanes of the sum at hand, at this width. */
static inline int32_t sums_cost(const Sums *s, IrOp op, uint32_t bits) {
    return combine_cost(s->r, op, s->lanes, bits, bits);
}

/* terms.c */

/* The form of an instruction, from those of its operands. Empty if it is no sum. */
LinearForm sums_find_form(Sums *s, IrValue *inst);
IrInterval sums_term_range(SumTerm term);
IrInterval sums_form_range(LinearForm form);

/* joins.c */

/* Joins what terms it can, adds the cost, and returns whether it joined any. */
bool sums_join(Sums *s, LinearForm *form);
IrValue *sums_build_factor(Sums *s, const Factor *factor, uint32_t bits);

#endif
