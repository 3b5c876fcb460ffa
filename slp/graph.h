/* The graph of packs that the vectorizer builds beside the IR. Private to slp/.
 *
 * A *bundle* is a list of scalars that someone wants as a vector. A *pack* is a list of distinct
 * scalars that one vector operation computes; it has a bundle for each operand. A scalar is in at
 * most one pack, its *home*. Edges are never stored: a bundle is made from the homes of its
 * scalars, wherever they are. So sharing, reordering and reuse are one mechanism, and a pack's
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

#include "ir/alias.h"
#include "ir/build.h"
#include "ir/cfg.h"
#include "ir/range.h"
#include "ir/uses.h"
#include "slp/prepare/prepare.h"
#include "slp/slp.h"

enum {
    MAX_LANES = 256,      /* Of a bundle. */
    MAX_PACK_LANES = 128, /* Of a seed, or of lanes that are regrouped. */
    MAX_TERMS = 16,       /* Of a sum that one pack computes in each lane. */
    SHORT_SUM = 4,        /* The fewest terms that are worth adding up in a vector. */
    SHAPE_DEPTHS = 8,
    SMALL_FUNCTION = 400, /* Values. */
};

typedef struct Pack Pack;

/* A scalar or its negation. With no value it is an idle lane. Terms are most of a graph's bytes. */
typedef struct __attribute__((packed)) {
    IrValue *value;
    bool negated;
} Term;
typedef VEC(Term) Terms;
typedef VEC(Terms) TermGroups;
typedef Term Row[MAX_TERMS]; /* The operands of one lane. */

/* Loads of adjacent addresses that can all be done at the place of the first. */
typedef struct {
    IrValue **loads; /* By address. NULL in a gap that may be read. */
    uint32_t count;
    Table windows; /* The packs that load parts of it. */
} LoadRun;

/* Stores to adjacent addresses that can all be put off until position `latest`. */
typedef struct {
    IrValue **stores; /* By address. */
    uint32_t count, latest;
} StoreRun;

/* An instruction that touches memory, and how far it may move within its block. */
typedef struct Access {
    IrValue *inst;
    IrAddress address;           /* Has no base unless it is a plain load or store. */
    const struct Access *after;  /* Of a load: the last earlier one that may write its bytes. */
    const struct Access *before; /* The next one that conflicts with it. */
    LoadRun *run;
    uint32_t index;    /* In `run`. */
    uint32_t position; /* As in Facts. */
    uint32_t latest;   /* The last position to which a write may be moved. */
    bool writes;
    uint16_t lane_key; /* Equal for equal types of data; 0 if that cannot be a lane. */
} Access;
typedef VEC(Access *) Accesses;

/* What is known about one value before the graph grows. */
typedef struct {
    uint32_t position;   /* In its block, from 1. A phi has 0. */
    uint32_t barrier;    /* The position of the last call before it that may not return. */
    uint32_t height;     /* The longest path of operands below it. */
    uint32_t terms : 31; /* How many terms it sums, through inner nodes that have no other use. */
    bool cheap : 1;      /* A load, or a few steps with constants away from one. */
    uint32_t shape, exact_shape; /* Hashes of its expression, without and with the constants. */
    const Access *anchor;        /* Its own access, or the lowest that its expression loads. */
} Facts;

/* What has been decided about one value. Each later step asks this of every lane, so it is small.
 */
typedef struct {
    Pack *home;
    uint32_t stamp; /* For whoever needs a set of values: see slp_new_stamp. */
    uint8_t lane;   /* In its home. */
    bool promised;  /* Regrouping has found it a pack, which is yet to be made. */
    bool kept;      /* The scalar instruction stays. */
    bool extracted; /* Its lane is needed as a scalar. */
} Fate;
_Static_assert(MAX_LANES <= UINT8_MAX + 1, "a lane's number fits a byte");

typedef struct {
    IrValue *value;
    Term original; /* What it equals. */
} StandIn;

/* Hashes of a value's expression, cut off at each depth. */
typedef uint32_t Shapes[SHAPE_DEPTHS];

/* A vector that a bundle takes lanes from: a pack's, or one that the input extracts from. */
typedef struct {
    Pack *pack;
    IrValue *vector;
    uint32_t lanes;
} Supply;

typedef struct {
    int16_t source; /* Negative for an idle lane, a constant, or a scalar that is inserted. */
    uint16_t lane;
} Origin;

typedef struct {
    Term *lanes;
    const IrType *type;  /* Of a lane. */
    IrBlock *block;      /* Where it is wanted. */
    Pack *first_home;    /* The pack that was made for it, if any. */
    const char *refusal; /* Why some of its scalars have no pack. */
    uint32_t count;
    bool scalar;           /* One value that is used as it is. */
    bool regrouped;        /* It has been through regrouping, and must make do with what is left. */
    bool feeds_arithmetic; /* Its user is float arithmetic, which frees the bits of a NaN. */
    bool wish;             /* No pack uses it; it only asks that its scalars be packed. */
    /* Set by slp_resolve. */
    VEC(Supply) sources;
    Origin *origins;
    uint32_t insert_count;
    int cost;
} Bundle;

/* What one vector instruction does to each lane. */
typedef struct {
    IrOp op;
    IrPredicate predicate;
    const IrType *operand_type, *element;
} Form;

typedef enum __attribute__((packed)) {
    PACK_OPERATION, /* An operand for each of the opcode's, or for each term of a sum. */
    PACK_ALTERNATE, /* Two operations on the same operands, and a blend. */
    PACK_PHI,       /* An operand for each predecessor. */
    PACK_LOAD,      /* Made on demand by slp_resolve. It is no scalar's home. */
    PACK_STORE,     /* Operand: the value. */
    PACK_BUILD,     /* One "lane", a chain of insertelements. Operands: the lanes, the start. */
    PACK_REDUCTION, /* One lane. Operands: groups of terms, and single terms. */
    PACK_FOLD,      /* A reduction in each lane. Operand: the terms, lane after lane. */
    PACK_SCAN,      /* Each lane is the one before it, combined with its operand. */
} PackKind;

/* Why a lane's operands are not in the written order. */
typedef enum __attribute__((packed)) {
    SWAP_NONE,
    SWAP_LIKENESS,
    SWAP_SPLAT,
    SWAP_ADJACENT,
    SWAP_OPCODE,
    SWAP_BUTTERFLY,
    SWAP_MIRROR,
} SwapReason;

typedef struct __attribute__((packed)) {
    IrValue *scalar; /* NULL if the lane is idle. */
    bool other;      /* It does the second of two alternate operations. */
    SwapReason swap;
} PackLane;

struct Pack {
    PackKind kind;
    bool live;
    bool extracted; /* Some of its lanes are. */
    uint8_t visit;
    uint32_t id;
    VEC(Pack *) needs;
    int scalar_cost, vector_cost, extract_cost;
    int operand_cost;    /* The sum over its bundles. */
    int64_t gain;        /* Of all the packs that it is connected with. */
    const char *refusal; /* Why it was dissolved; NULL while it stands. */
    IrBlock *block;
    /* It can stand after the instruction at any position from `earliest` to `latest`. */
    uint32_t earliest, latest;
    VEC(Bundle *) operands;
    PackLane *lanes;
    uint32_t count;
    bool freezes; /* A reduction of selects, which must not pass on poison that they would not. */
    bool relaid;  /* Its lanes are not in the order in which they were first wanted. */
    const IrType *type; /* Of a lane. */
    IrValue *vector;
    IrValue **extracts; /* By lane, once it is emitted, if it is `extracted`. */
    IrValue *pointer;   /* Of a load or a store, with `offset`. */
    int64_t offset;
    uint32_t flags[2];
    Form forms[2];
};
typedef VEC(Pack *) Packs;

typedef struct {
    const char *kind;
    Pack *pack; /* Or, for a seed that is only a wish, NULL and: */
    Bundle *bundle;
} Seed;

/* The choices that shape a graph. Each is a bit of Graph.mattered, set once it has had a say. */
typedef enum {
    CHOICE_REGROUP = 1,
    CHOICE_DEEP = 2,
    CHOICE_RECOMPUTE = 4,
    CHOICE_TURN_SUMS = 8,
    CHOICE_BOLD = 16,
} Choice;

typedef struct {
    const char *description;
    uint32_t seed_bits;    /* Runs of stores are cut, or joined, to this width. */
    uint32_t regroup_bits; /* Unlike lanes are sorted into packs this wide; with 0, made alike. */
    bool deep;             /* Lanes count as unlike if they differ anywhere further down. */
    bool recompute;        /* Short expressions are computed again rather than shuffled. */
    bool turn_sums; /* Sums go across lanes where they would go along them, and conversely. */
    bool bold;      /* What loses a little by the table of costs is kept. */
} Strategy;

typedef struct {
    uint64_t priority;
    Bundle *bundle;
} Demand;

typedef struct {
    Arena arena;
    IrFunction *fn;
    IrModule *module;
    const SlpOptions *options;
    Strategy strategy;
    uint32_t mattered;
    uint32_t widest_seed; /* The bits of the longest run of stores, rows joined. */
    IrCfg cfg;
    IrUses uses;
    IrAliases *aliases;
    IrRanges ranges;
    /* By id. These two have room for stand-ins, up to `fact_count`. */
    Facts *facts;
    Fate *fates;
    Shapes *shapes; /* This and `levels` are made when first needed. */
    uint32_t *levels;
    Pack **owners; /* Of a scalar with no live home: the pack that is credited with removing it. */
    uint32_t fact_count, stamp;
    VEC(StandIn) stand_ins; /* Their ids follow those of the function's values. */
    IrValues effects;       /* The instructions that have one. */
    IrValues inserts, sums; /* Those that may be seeds, operands before users. */
    VEC(StoreRun) store_runs;
    VEC(Seed) seeds;
    VEC(Demand) demands; /* A heap. */
    uint32_t demand_serial;
    VEC(Bundle *) pool; /* Unlike bundles that wait to be regrouped. */
    Packs packs;
    Packs order; /* The standing packs, each after those that it needs. */
} Graph;

static inline Facts *slp_facts(const Graph *g, const IrValue *value) {
    return &g->facts[value->id];
}
static inline Fate *slp_fate(const Graph *g, const IrValue *value) {
    return &g->fates[value->id];
}
/* NULL unless it is a plain load or store. */
static inline const Access *slp_access(const Graph *g, const IrValue *value) {
    return value->op == IR_LOAD || value->op == IR_STORE ? slp_facts(g, value)->anchor : NULL;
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
/* A number that no value's `stamp` holds yet. */
static inline uint32_t slp_new_stamp(Graph *g) {
    return ++g->stamp;
}
/* Whether a value can go into a constant vector. */
static inline bool slp_is_literal(const IrValue *value) {
    return value->op == IR_CONST || ir_is_undefined(value);
}
static inline bool slp_is_variable(Term term) {
    return term.value && !slp_is_literal(term.value);
}
static inline bool slp_is_float_arithmetic(IrOp op) {
    return op == IR_FADD || op == IR_FSUB || op == IR_FMUL || op == IR_FDIV || op == IR_FMA;
}
static inline uint32_t slp_register_lanes(const Graph *g, const IrType *lane) {
    return g->options->target->vector_bits / MAX(lane->bits, 8);
}

/* Whether there is time to ask the shuffle planner, and not only for an estimate. */
static inline bool slp_is_small(const Graph *g) {
    return g->uses.value_count <= SMALL_FUNCTION;
}

/* graph.c */
bool slp_is_lane_type(const IrType *type);
Bundle *slp_new_bundle(Graph *g, const IrType *type, uint32_t count, IrBlock *block);
Pack *slp_new_pack(Graph *g, PackKind kind, const IrType *type, uint32_t count, IrBlock *block);
Bundle *slp_add_operand(Graph *g, Pack *pack, const IrType *type, uint32_t count);
void slp_add_scalar_operand(Graph *g, Pack *pack, Term term);
/* Makes the pack the home of its lanes. */
void slp_claim(Graph *g, Pack *pack);
void slp_dissolve(Graph *g, Pack *pack, const char *why);
bool slp_has_room(const Graph *g, uint32_t stand_ins);
/* A stand-in that repeats the instruction of `equal`, or with `block` one that only passes it on.
 */
IrValue *slp_stand_in(Graph *g, Term equal, IrBlock *block);
/* Whether the lanes of its operands correspond to its own, so that all can be permuted alike. */
bool slp_is_lanewise(const Pack *pack);
/* The one value in all of the bundle's busy lanes, or NULL. */
IrValue *slp_splat_value(const Bundle *bundle);
/* Disjoint sets of packs, each known by the id of one of them. At first each pack is alone. */
typedef struct {
    uint32_t *leaders;
} PackSets;
PackSets slp_new_sets(const Graph *g, Arena *arena);
uint32_t slp_set_of(PackSets sets, const Pack *pack);
/* The joined set is known as that of `b` was. */
void slp_join_sets(PackSets sets, const Pack *a, const Pack *b);
/* How often a block is expected to run. */
int slp_weight(const Graph *g, const IrBlock *block);

/* facts.c */
void slp_gather_facts(Graph *g);
uint32_t slp_shape_at(Graph *g, const IrValue *value, uint32_t depth);
/* The longest path of users above a value. */
uint32_t slp_level(Graph *g, const IrValue *value);
/* Orders accesses by their bases, then by their offsets. */
int slp_compare_accesses(const Access *a, const Access *b);
/* Orders values by the addresses that they load, then by their places. */
int slp_compare_anchors(const Graph *g, const IrValue *a, const IrValue *b);
void slp_sort_by_anchor(Graph *g, Term *terms, uint32_t count);

/* memory.c */
Access *slp_new_access(Graph *g, IrValue *inst);
/* `accesses` are all those of one block, in order. */
void slp_analyze_memory(Graph *g, Accesses accesses);

/* seeds.c: plants each kind of seed and grows the graph from it. */
void slp_build_graph(Graph *g, bool stores_only);

/* grow.c */
void slp_demand(Graph *g, Bundle *bundle);
void slp_grow(Graph *g);

/* forms.c */
bool slp_is_packable(const IrValue *value);
Form slp_form_of(const IrValue *value);
/* The operands with which `form` computes `value`, up to 3; 0 if it cannot. With `stretch`, also
 * where the form does more work than the value needs. */
uint32_t slp_read_as(Graph *g, Form form, IrValue *value, bool stretch, Term *terms);
/* The operands with which `form` gives `value` back unchanged; 0 if there are none. */
uint32_t slp_pad_as(Graph *g, Form form, IrValue *value, Term *terms);
Term slp_term(IrValue *value, bool negated);
/* The operation whose terms `value` combines in any order, or IR_OP_COUNT. */
IrOp slp_sum_op(const IrValue *value);
IrValue *slp_second_term(const IrValue *sum);
/* Whether `value` is part of a larger sum, and of nothing else. */
bool slp_is_inner_sum(const Graph *g, const IrValue *value);
/* Lists the `terms` (see Facts) of a sum from left to right. Returns the flags that all parts
 * share. */
uint32_t slp_flatten(Graph *g, IrValue *sum, Term *terms);

/* unlike.c: picks the operation for lanes that differ, and pads or idles those that lack it. */
Pack *slp_make_alike(Graph *g, Bundle *bundle, const Terms *open);
/* The form that all of these values can be read as, if there is one. */
bool slp_common_form(Graph *g, const Terms *values, Form *form);

/* operands.c: gives a lanewise pack its operands. */
void slp_find_operands(Graph *g, Pack *pack);

/* matching.c: in a table with a row for each lane, permutes the first `width` terms of each
 * row that is `commuting`, so that each column is as alike as can be. */
void slp_match_operands(Graph *g, Pack *pack, Row *rows, uint32_t width, const bool *commuting);

/* regroup.c */
uint32_t slp_least_lanes(const Graph *g, const IrType *lane);
/* Sorts values into classes of like ones. With `independent`, none in a class uses another. */
TermGroups slp_classify(Graph *g, const Terms *values, bool independent);
/* Splits a class further by what lies below, as long as each part has `least` lanes. */
TermGroups slp_refine(Graph *g, Terms class, uint32_t least);

/* sums.c: packs for sums that span lanes. Each returns NULL if the scalars are not of its kind. */
Pack *slp_pack_reduction(Graph *g, IrValue *root);
Pack *slp_pack_scan(Graph *g, Bundle *bundle);
/* Whether the terms of each lane had better lie side by side than the lanes themselves. */
bool slp_prefers_across(Graph *g, const Terms *lanes);
Pack *slp_pack_fold(Graph *g, const Terms *lanes);

/* sources.c */
void slp_resolve(Graph *g, Bundle *bundle);
/* Equal for bundles that take the same lanes of the same sources. */
uint64_t slp_hash_shuffle(const Bundle *bundle);
/* Whether the bundle is one vector as it stands, apart from constants. */
bool slp_is_identity(const Bundle *bundle);

/* schedule.c: sets `order`, `earliest` and `needs`, and dissolves what cannot be placed. */
void slp_schedule(Graph *g);
/* Sets `live`, `kept` and `extracted`. */
void slp_find_live(Graph *g);

/* layout.c */
void slp_choose_layouts(Graph *g);

/* cost.c */
int slp_shuffle_cost(Graph *g, const Bundle *bundle, bool exactly);
/* Dissolves what does not pay, and returns the gain of the rest. */
int64_t slp_weigh(Graph *g);

/* shuffle_builder.c: the vector of a resolved bundle, before its signs. */
IrValue *slp_build_bundle(Graph *g, IrBuilder *b, const Bundle *bundle);
IrValue *slp_build_constants(Graph *g, const Bundle *bundle);

/* operation.c: the instructions of a pack that is no phi, given its operands before their signs. */
IrValue *slp_build_operation(IrBuilder *b, const Pack *pack, IrValue **operands);
IrValue *slp_apply_signs(IrBuilder *b, const Bundle *bundle, IrValue *vector);

/* emit.c */
void slp_emit(Graph *g);

/* record.c */
void slp_record_graph(Graph *g, SlpRecord *record);
/* `chosen` is an index into the record's plans. */
void slp_record_outcome(SlpRecord *record, const SlpChange *changes, uint32_t change_count,
                        uint32_t chosen);

#endif
