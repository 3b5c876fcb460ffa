/* Sums as linear forms: lists of terms, scale * x * y. */
#ifndef SLP_COMBINE_SUMS_H
#define SLP_COMBINE_SUMS_H

#include "slp/combine/combiner.h"

enum { MAX_TERMS = 32 };

/* The number in `bits` bits of `value` from `position` on: signed if the range goes below 0. */
typedef struct {
    IrValue *value;
    uint32_t position, bits;
    Interval range;
    Home home;
    uint32_t start_bits; /* The narrowest lanes that it can be had in without packing. */
    bool is_inverted;    /* It is the complement of that number. Only a dot product takes it. */
    int32_t share;       /* Among how many users the cost of preparing it is shared. */
} Factor;

typedef struct {
    int64_t scale;
    const Factor *x, *y; /* `y` may be NULL for 1. */
} Term;

/* The terms are sorted by where they come from, so that the best partners are neighbours. */
typedef struct {
    Term *terms;
    uint32_t count;
} Form;

typedef struct {
    const Factor *factor; /* The value as a factor. */
    Form form;            /* Empty if the value is no sum. */
    int32_t cost;
    bool is_rebuilt;
} Node;

typedef struct {
    Combiner *c;
    Node *nodes; /* By value id. */
    /* Of the sum at hand: */
    uint32_t lanes, bits, filled_bits;
    bool has_joined;
    bool builds; /* Otherwise it is only priced. */
    bool slides; /* Its terms are being joined as taps of a filter. */
    int32_t cost;
} Sums;

/* The cost of one simple instruction on each register, at this width. */
static inline int32_t pass_cost(const Sums *s, uint32_t bits) {
    return (int32_t)(COST_UNIT * combine_registers(s->c, s->lanes, bits));
}

/* forms.c */

/* The form of an instruction, from those of its operands. Empty if it is no sum. */
Form sums_find_form(Sums *s, IrValue *inst);
Interval sums_term_range(Term term);
Interval sums_form_range(Form form);

/* joins.c */

/* Joins what terms it can, adds the cost, and returns whether it joined any. */
bool sums_join(Sums *s, Form *form);
IrValue *sums_build_factor(Sums *s, const Factor *factor, uint32_t bits);

#endif
