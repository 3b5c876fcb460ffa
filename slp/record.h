/* What the vectorizer tried, chose and refused in one function, as plain data.
 *
 * The record points at no IR, so it outlives the function. Costs are in COST_UNITs. */
#ifndef SLP_RECORD_H
#define SLP_RECORD_H

#include "slp/slp.h"

enum { SLP_NO_NODE = -1 };

/* A scalar in a lane. An idle lane has no name. */
typedef struct {
    const char *name; /* %x, a constant, or for a store the address that it writes. */
    Span span;        /* Its instruction in the input; no place for a constant or a parameter. */
    bool negated;     /* The operand is minus this scalar. */
} SlpLane;

/* A finding in words. `text` is NULL where there is none. */
typedef struct {
    const char *text;
    const char *advice; /* What would change it, or NULL. */
    Span places[2];     /* The instructions involved, if any. */
} SlpRemark;

/* The scalars that a node wants for one operand, and how that vector is made. */
typedef struct {
    SlpLane *lanes;
    uint32_t lane_count;
    /* "node" (a node's vector as it is), "shuffle", "constant", "splat", "gather" (some scalars are
     * inserted one by one) or "scalar" (the operand stays a scalar). */
    const char *how;
    VEC(int32_t) sources; /* The nodes that lanes come from. */
    /* With sources, an entry for each lane: an index into the sources laid end to end, or -1. */
    int32_t *mask;
    /* With one source and no other lanes, the two masks that merged into `mask`; else NULL.
     * reuse[i] is the position of lane i among the distinct scalars, NULL if none repeats.
     * order[k] is that position for the source's lane k (-1 if unused), NULL for the identity. */
    int32_t *reuse, *order;
    uint32_t order_count;
    int cost;
    SlpRemark remark; /* Why scalars had to be gathered. */
} SlpOperand;

typedef struct {
    uint32_t lane;
    const char *reason;
} SlpSwap;

typedef struct {
    /* "operation", "alternate", "phi", "load", "store", "build", "reduction", "fold", "scan", or
     * "vector" for a vector of the input that lanes are extracted from. */
    const char *kind;
    const char *operation; /* "fadd", "icmp slt", "smin/smax" */
    const char *type;      /* "<4 x float>" */
    SlpLane *lanes;
    uint32_t lane_count;
    VEC(SlpOperand) operands;
    VEC(SlpSwap) swaps;      /* Lanes whose operands are not in the written order. */
    VEC(const char *) notes; /* Padding, regrouping, a changed lane order: a sentence each. */
    int scalar_cost;         /* Of the scalars that it makes needless. */
    int vector_cost;         /* Of its own instructions; its operands have their own. */
    int extract_cost;        /* Of handing lanes to scalar users. */
    bool emitted;
} SlpNode;

typedef struct {
    const char *kind; /* "stores", "reduction", "built vector", "phis" or "operands" */
    SlpLane *lanes;
    uint32_t lane_count;
    int32_t node; /* The root of its graph, or SLP_NO_NODE. */
    bool vectorized;
    int gain;        /* Of its whole graph, which other seeds may share. */
    SlpRemark cause; /* Always there for a seed left scalar. */
} SlpSeed;

/* A complete version of the function. The first is the scalar one. */
typedef struct {
    const char *description;
    int64_t gain;  /* By the table of costs. */
    int64_t price; /* As machine code; negative if it was not priced. */
    bool chosen;
} SlpPlan;

/* The seeds and nodes are those of the chosen plan or, if the scalar one won, of the best loser. */
struct SlpRecord {
    Arena arena;
    Source *source; /* The caller sets this; remarks quote line numbers. */
    VEC(SlpPlan) plans;
    VEC(SlpRemark) preparations; /* Overlap tests, branches turned to selects, unrolled loops. */
    VEC(SlpSeed) seeds;
    VEC(SlpNode) nodes;      /* In the order in which they were grown. */
    VEC(SlpRemark) rewrites; /* Narrowing and idioms, after the graph was emitted. */
};

#endif
