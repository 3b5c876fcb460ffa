/* The choices that cannot be made well where they arise. slp/search/ tries several sets. */
#ifndef SLP_STRATEGY_H
#define SLP_STRATEGY_H

#include "slp/slp.h"

typedef struct {
    const char *description;
    uint32_t seed_bits;    /* Runs of stores, and sorted lanes, are cut to this width. */
    uint32_t regroup_bits; /* Unlike lanes are sorted into packs this wide; with 0, made alike. */
    bool deep;             /* Lanes count as unlike if they differ anywhere further down. */
    bool keep_marginal;    /* What loses a little by the table of costs is kept. */
    bool keeps_triples;    /* A run of 6, 9 or 15 stores is cut into threes in place of fours. */
} Strategy;

/* Each is a bit of `choices_met`, which is set once that choice has had a say in a graph. */
typedef enum {
    CHOICE_REGROUP = 1,
    CHOICE_DEEP = 2,
    CHOICE_KEEP_MARGINAL = 4,
} Choice;

#endif
