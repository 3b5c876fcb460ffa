/* What the vectorizer tried, chose and refused in one function, as plain data.
 *
 * The record points at no IR, so it outlives the function. Costs are in COST_UNITs. */
#ifndef SLP_RECORD_RECORD_H
#define SLP_RECORD_RECORD_H

#include "slp/slp.h"

enum { SLP_NO_NODE = -1 };

/* Advice. */
#define SLP_PASS_APART \
    "pass the pointers as noalias parameters (restrict in C) to a function that is not inlined"
/* The threshold also applies to the price of a whole loop, so a small one may not do. */
#define SLP_FORCE_IT "take graphs that do not pay, with --threshold=-1000000000"

/* A scalar in a lane. An idle lane has no name. */
typedef struct {
    const char *name;     /* As names.c gives it: %x, %x'2, (fmul), %out[3] or a constant. */
    const char *variable; /* What it is called instead if the input tells of its C, or NULL. */
    Span span;    /* Its instruction in the input; no place for a constant or an argument. */
    uint32_t id;  /* Of the value, within its piece of code. */
    bool negated; /* The operand is minus this scalar. */
    bool other;   /* Of an alternate node: this lane takes the second operation. */
} SlpLane;

/* A finding in words. `text` is NULL where there is none. */
typedef struct {
    const char *text;
    const char *advice; /* What would change it, or NULL. */
    Span places[2];     /* The instructions involved, if any. */
    const char *id;     /* Of a cause: its kind, in a word that never changes. Else NULL. */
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
     * reorder[k] is the source's lane that holds distinct scalar k, NULL if that is lane k.
     * `order` is the inverse of `reorder`, with -1 for a lane that is not used. */
    int32_t *reuse, *reorder, *order;
    uint32_t reorder_count, order_count;
    int cost;
    SlpRemark remark; /* Why scalars had to be gathered. */
} SlpOperand;

typedef struct {
    uint32_t lane;
    const char *reason;
    const char *criterion; /* The one that decided, in a word that never changes. */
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
    const char *kind; /* "stores", "reduction", "built vector", or that of an optional seed. */
    SlpLane *lanes;
    uint32_t lane_count;
    int32_t node; /* The root of its graph, or SLP_NO_NODE if that was never weighed. */
    bool vectorized;
    int gain;   /* Of its whole graph, which other seeds may share. */
    int weight; /* How many times the costs of its root count, which is more than 1 in a loop. */
    SlpRemark cause; /* Why it is left scalar, or why it is vectorized without a gain. */
} SlpSeed;

/* What became of a loop. */
typedef struct SlpLoop {
    Span span;           /* The branch that ends a trip. */
    const char *outcome; /* "vectorized", "vectorized only within each trip" or "left scalar" */
    bool vectorized;
    uint32_t lanes, tests; /* The trips in one step, and the overlap tests before the loop. */
    SlpRemark remark;      /* How it runs, rest included; or the cause that left it scalar. */

    /* Private. */
    struct SlpLoop *parent;
    bool is_short, is_unrolled, has_nodes;
} SlpLoop;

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
    Source *source; /* The caller sets this and `module`, for remarks to name places. */
    const IrModule *module;
    VEC(SlpPlan) plans;
    uint32_t wide_trips; /* At which those price a widened loop of unknown count; 0 for none. */
    VEC(SlpRemark) preparations; /* Overlap tests, branches turned to selects, unrolled loops. */
    VEC(SlpLoop) loops;
    VEC(SlpSeed) seeds;
    VEC(SlpNode) nodes;      /* In the order in which they were grown. */
    VEC(SlpRemark) rewrites; /* Narrowing and idioms, after the graph was emitted. */

    Table loop_at; /* Private: by the start of a span, the innermost loop around it. */
    /* Private: what the first graph of a piece of code leaves for its retries. */
    struct {
        uint32_t first_seed;
        Table copy_numbers; /* By id, of each value but the first that has its name. */
        Table refused_runs; /* By the id of a store: a flag, set once its run is split. */
    } piece;
};

struct Graph;

/* For slp/: adds a graph that has been weighed. The first graph of a piece of code also tells of
 * what a reader would take for seeds; a retry would only find those again. */
void slp_record_graph(struct Graph *g, SlpRecord *record, bool is_retry);
/* "the store on line 12", or with debug information "the store at mix.c:4:9". `what`, unless it is
 * NULL, takes the place of the opcode. */
const char *slp_describe_at(SlpRecord *record, const IrValue *inst, const char *what);
/* What gets rid of a call; `usual` if nothing better is known. */
const char *slp_advise_on_call(const IrValue *call, const char *usual);

#endif
