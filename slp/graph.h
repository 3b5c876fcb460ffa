/* The graph of packs that the vectorizer builds beside the IR. Private to slp/.
 *
 * A *bundle* is a list of scalars that someone wants as a vector. A *pack* is a list of distinct
 * scalars that one vector operation computes; it has a bundle for each operand. A scalar that is no
 * load is in at most one pack, its *home*. A bundle names no pack: its `sources` are looked up anew
 * from the homes of its scalars. So sharing, reordering and reuse are one mechanism, and a pack's
 * lanes can be permuted or the pack dissolved without telling its users.
 *
 * Where a scalar must be computed a second time (as `x + 0`, say, to be like its neighbours), a
 * *stand-in* takes its place in the bundle. A stand-in is in no block's list and equals its
 * original.
 *
 * Larsen and Amarasinghe, "Exploiting Superword Level Parallelism with Multimedia Instruction
 * Sets", PLDI 2000. */
#ifndef SLP_GRAPH_H
#define SLP_GRAPH_H

#include "base/bits.h"
#include "ir/analysis/range.h"
#include "ir/build.h"
#include "slp/refusal.h"
#include "slp/scalars.h"
#include "slp/strategy.h"

enum {
    MAX_LANES = 256,      /* Of a bundle. */
    MAX_PACK_LANES = 128, /* Of a seed, or of lanes that are regrouped. */
};

typedef struct Pack Pack;
typedef VEC(Pack *) Packs;

/* A scalar or its negation. With no value it is an idle lane. */
typedef struct {
    IrValue *value;
    bool negated;
} Term;
typedef VEC(Term) Terms;

/* A vector that a bundle takes lanes from: a pack's, or one that the input extracts from. */
typedef struct {
    Pack *pack;
    IrValue *vector;
    uint32_t lanes;
} Supply;

typedef struct {
    Term *lanes;
    uint32_t count;
    const IrType *type;    /* Of a lane. */
    IrBlock *block;        /* Where it is wanted. */
    Pack *first_home;      /* The pack that was made for it, if any. */
    Refusal refusal;       /* Why some of its scalars have no pack. */
    bool scalar;           /* One value that is used as it is. */
    bool regrouped;        /* It has been through regrouping, and is not set aside again. */
    bool feeds_arithmetic; /* Its user is float arithmetic, which frees the bits of a NaN. */
    bool optional_seed;    /* No pack uses it; it only asks that its scalars be packed. */
    int cost;

    /* How it is built: see shuffle_builder.c. */
    VEC(Supply) sources;
    int32_t *reuse, *reorder, *mask;
    uint32_t distinct_count, insert_count;
} Bundle;

/* What one vector instruction does to each lane. */
typedef struct {
    IrOp op;
    IrPredicate predicate;
    const IrType *operand_type, *element;
} Form;

typedef enum {
    PACK_OPERATION, /* An operand for each of the opcode's, or for each term of a sum. */
    PACK_ALTERNATE, /* Two operations on the same operands, and a blend. */
    PACK_PHI,       /* An operand for each predecessor. */
    PACK_LOAD,      /* Made on demand by slp_resolve. It is no scalar's home. */
    PACK_STORE,     /* Operand: the value. */
    PACK_BUILD,     /* One "lane", a chain of insertelements. Operands: the lanes, the start. */
    /* Of extensions: */
    PACK_REDUCTION,         /* One lane. Operands: groups of terms, and single terms. */
    PACK_GROUPED_REDUCTION, /* A reduction in each lane. Operand: the terms, lane after lane. */
    PACK_SCAN,              /* Each lane is the one before it, combined with its operand. */
} PackKind;

/* Why a lane's operands are not in the written order. */
typedef enum {
    SWAP_NONE,
    SWAP_SPLAT,
    SWAP_ADJACENT,
    SWAP_OPCODE,
    SWAP_LOOK_AHEAD,
    SWAP_MIRROR,
    /* Of extensions: */
    SWAP_SHAPE,
    SWAP_SIGN,
    SWAP_SLIDE,
    SWAP_BUTTERFLY,
} SwapReason;

typedef struct {
    IrValue *scalar; /* NULL if the lane is idle. */
    bool other;      /* It does the second of two alternate operations. */
    SwapReason swap;
} PackLane;

struct Pack {
    PackKind kind;
    uint32_t id, count;
    PackLane *lanes;
    const IrType *type; /* Of a lane. */
    IrBlock *block;
    VEC(Bundle *) operands;
    Form forms[2]; /* The second is for an alternate pack, as are the second flags. */
    uint32_t flags[2];
    IrValue *pointer; /* Of a load or a store, with `offset`. */
    int64_t offset;
    bool freezes; /* A reduction of selects, which must not pass on poison that they would not. */
    bool relaid;  /* Its lanes are not in the order in which they were first wanted. */
    Refusal refusal; /* Why it was dissolved. */
    bool live;       /* The function needs its result. */
    bool extracted;  /* Some of its lanes are needed as scalars. */

    struct {
        Packs needs;
        uint32_t earliest, latest; /* It can stand after the instruction at any such position. */
        uint8_t visit;
    } schedule;
    struct {
        int scalar; /* Of the instructions that it makes needless. */
        int vector, extract, operand;
        int64_t gain; /* Of all the packs that it is connected with. */
    } cost;
    struct {
        IrValue *vector;
        IrValue **extracts; /* By lane, if it is `extracted`. */
    } output;
};

/* What has been decided about one value. */
typedef struct {
    Pack *home;
    uint8_t lane;   /* In its home. */
    bool reserved;  /* Regrouping has found it a pack, which is yet to be made. */
    bool kept;      /* The scalar instruction stays. */
    bool extracted; /* Its lane is needed as a scalar. */
} ScalarState;
_Static_assert(MAX_LANES <= UINT8_MAX + 1, "a lane's number fits a byte");

typedef struct {
    IrValue *value;
    Term original; /* What it equals. */
} StandIn;

typedef struct StoreRun StoreRun;
typedef struct Seed Seed;
typedef struct Demand Demand;

struct Graph {
    Arena facts, arena; /* The second holds the decisions, and lasts for one attempt. */
    IrFunction *fn;
    IrModule *module;
    const SlpOptions *options;
    Strategy strategy;
    uint32_t choices_met;
    bool is_salvaged;     /* As grown it clearly lost, and what is left of it clearly gains. */
    uint32_t widest_seed; /* The bits of the longest run of stores, rows joined. */

    /* Facts. */
    IrCfg cfg;
    IrUses uses;
    IrAliases *aliases;
    IrRanges ranges;
    IrValues effects;       /* The instructions that have one. */
    IrValues inserts, sums; /* Those that may be seeds, operands before users. */
    VEC(StoreRun) store_runs;
    ScalarInfo *info; /* By id. This and `states` have room for `value_capacity` values. */
    uint32_t value_capacity;
    Table lane_costs; /* The memo of cost.c. */

    /* Decisions. */
    ScalarState *states;
    VEC(StandIn) stand_ins; /* Their ids follow those of the function's values. */
    VEC(Seed) seeds;
    VEC(Demand) demands; /* A heap. */
    uint32_t demand_serial;
    Packs packs;
    Packs order;   /* The standing packs, each after those that it needs. */
    Pack **owners; /* Of a scalar with no live home: the pack that is credited with removing it. */

    /* For extensions. */
    VEC(Bundle *) pool;        /* Unlike bundles that wait to be regrouped. */
    uint32_t *shapes, *levels; /* By id; made when first needed. */
};

static inline bool slp_uses(const Graph *g, SlpTechnique technique) {
    return slp_is_enabled(g->options, technique);
}
static inline ScalarInfo *slp_info(const Graph *g, const IrValue *value) {
    return &g->info[value->id];
}
static inline ScalarState *slp_state(const Graph *g, const IrValue *value) {
    return &g->states[value->id];
}
/* What a stand-in equals. For any other value, a term with none. */
static inline Term slp_stood_for(const Graph *g, const IrValue *value) {
    uint32_t n = value->id - g->uses.value_count;
    return n < g->stand_ins.count ? g->stand_ins.items[n].original : (Term){0};
}
/* The value of the function behind any stand-ins. */
static inline const IrValue *slp_original(const Graph *g, const IrValue *value) {
    while (slp_stood_for(g, value).value)
        value = slp_stood_for(g, value).value;
    return value;
}
/* Whether a value can go into a constant vector. */
static inline bool slp_is_literal(const IrValue *value) {
    return value->op == IR_CONST || ir_is_undefined(value);
}
static inline bool slp_is_variable(Term term) {
    return term.value && !slp_is_literal(term.value);
}
static inline uint32_t slp_register_lanes(const Graph *g, const IrType *lane) {
    return g->options->target->vector_bits / MAX(lane->bits, 8);
}

/* Forgets every decision, and keeps the facts. */
void slp_clear_graph(Graph *g);
static inline bool slp_is_lane_type(const IrType *type) {
    bool scalar = type->kind == TYPE_INT || type->kind == TYPE_FLOAT || type->kind == TYPE_PTR;
    return scalar && (type->bits == 1 ||
                      (type->bits >= 8 && type->bits <= 64 && is_power_of_two(type->bits)));
}
Bundle *slp_new_bundle(Graph *g, const IrType *type, uint32_t count, IrBlock *block);
Pack *slp_new_pack(Graph *g, PackKind kind, const IrType *type, uint32_t count, IrBlock *block);
Bundle *slp_add_operand(Graph *g, Pack *pack, const IrType *type, uint32_t count);
void slp_add_scalar_operand(Graph *g, Pack *pack, Term term);
/* Makes the pack the home of its lanes. */
void slp_claim(Graph *g, Pack *pack);
void slp_dissolve(Graph *g, Pack *pack, Refusal why);
bool slp_has_room(const Graph *g, uint32_t stand_ins);
/* A stand-in that repeats the instruction of `equal`, or with `block` one that only passes it on.
 */
IrValue *slp_stand_in(Graph *g, Term equal, IrBlock *block);
/* Whether the lanes of its operands correspond to its own, so that all can be permuted alike. */
bool slp_is_lanewise(const Pack *pack);
/* The one value in all of the bundle's busy lanes, or NULL. */
IrValue *slp_splat_value(const Bundle *bundle);
/* How often a block is expected to run. */
static inline int slp_weight(const Graph *g, const IrBlock *block) {
    return ir_block_frequency(&g->cfg, block);
}

#endif
