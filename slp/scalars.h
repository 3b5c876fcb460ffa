/* The facts about a function that its graph is grown from. */
#ifndef SLP_SCALARS_H
#define SLP_SCALARS_H

#include "ir/analysis/alias.h"
#include "ir/analysis/cfg.h"
#include "ir/analysis/uses.h"

typedef struct Graph Graph;
typedef struct Access Access;

/* What is known about one value before the graph grows. */
typedef struct {
    uint32_t position;    /* In its block, from 1. A phi has 0. */
    uint32_t barrier;     /* The position of the last call before it that may not return. */
    uint32_t height;      /* The longest path of operands below it. */
    bool is_counter;      /* A phi that steps by a constant, or that step. */
    const Access *anchor; /* Its own access, or the lowest that its expression loads. */
    /* For extensions: */
    uint32_t terms;     /* How many terms it sums, through inner nodes that have no other use. */
    const IrValue *phi; /* NULL, or one that it is computed from, and that is no counter. */
    uint32_t shape, exact_shape; /* Hashes of its expression, without and with the constants. */
} ScalarInfo;

/* Fills in the graph's analyses, `info` and lists of instructions. */
void slp_measure_scalars(Graph *g);

#endif
