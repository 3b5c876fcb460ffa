/* What the core may call on beyond the textbook. Each group is a technique of slp/technique.h, and
 * decides nothing unless it is enabled. */
#ifndef SLP_EXTEND_EXTEND_H
#define SLP_EXTEND_EXTEND_H

#include "slp/dependences.h"
#include "slp/isomorphism.h"
#include "slp/reorder.h"

enum {
    SHORT_SUM = 4,    /* The fewest terms that are worth adding up in a vector. */
    BLOCK_BITS = 128, /* Lanes move cheaply within so many bits. */
};

typedef VEC(Terms) TermGroups;

static inline bool slp_is_float_arithmetic(IrOp op) {
    return op == IR_FADD || op == IR_FSUB || op == IR_FMUL || op == IR_FDIV || op == IR_FMA;
}

/* signs.c */
Term slp_strip_negations(Term term);
bool slp_has_signs(const Bundle *bundle);
int slp_keeps_sign(const Matching *m, uint32_t column, Candidate candidate);
/* Moves each sign to where it is cheapest. */
void slp_settle_signs(Graph *g, Pack *pack, Row *rows, uint32_t width);
/* Returns `vector` itself if no lane is negated. */
IrValue *slp_apply_signs(IrBuilder *b, const Bundle *bundle, IrValue *vector);
/* Combines a total, which may be NULL, with one more operand. */
IrValue *slp_accumulate(IrBuilder *b, const Pack *pack, IrValue *total, const Bundle *bundle,
                        IrValue *vector);

/* readings.c: as slp_read_as, for a value that is not written as `op`. */
uint32_t slp_read_as_other(Graph *g, IrOp op, IrValue *value, bool stretch, Term *terms);

/* padding.c */
/* The operands with which `form` gives `value` back unchanged; 0 if there are none. */
uint32_t slp_pad_as(Graph *g, Form form, IrValue *value, Term *terms);
static inline bool slp_is_padding(const IrValue *scalar) {
    return scalar->op == IR_PARAM; /* A stand-in that only passes its original on. */
}
/* How much it speaks for a form that the values which lack it can be padded. */
uint32_t slp_padding_bonus(Graph *g, Form form, const Terms *values);
/* Whether values of two forms had better be padded than alternate. */
bool slp_prefers_padding(Graph *g, const Forms *forms, const Terms *values);
/* A stand-in that takes the place of `value` in the bundle and can be a lane of the pack, or NULL.
 */
IrValue *slp_pad(Graph *g, const Pack *pack, Bundle *bundle, IrValue *value);

/* sums.c */
/* The associative operation that it does, a difference being a sum; or IR_OP_COUNT. */
IrOp slp_chain_op(const IrValue *value);
/* Whether it does one, with the flags that allow any order. */
bool slp_may_regroup(const IrValue *value);
/* The operation whose terms `value` combines in any order, or IR_OP_COUNT. */
IrOp slp_sum_op(const IrValue *value);
/* Whether `value` is part of a larger sum, and of nothing else. */
bool slp_is_inner_sum(const Graph *g, const IrValue *value);
/* Sets an instruction's `terms`, and lists it among the graph's `sums` if they are enough. */
void slp_count_terms(Graph *g, IrValue *inst);
/* Lists the terms of a sum from left to right. Returns the flags that all parts share. */
uint32_t slp_flatten(Graph *g, IrValue *sum, Term *terms);
bool slp_should_flatten(const Graph *g, const Pack *pack);
/* Makes rows of different lengths all `width` long. */
void slp_fill_short_rows(Graph *g, const Pack *pack, Row *rows, uint32_t width);
/* Proposes an order for a row of more than two terms: `from[column]` is the one that goes there. */
void slp_match_terms(const Matching *m, const Candidate *row, uint32_t *from);
Pack *slp_new_sum(Graph *g, PackKind kind, const IrValue *model, uint32_t count);
IrValue *slp_sum_step(IrBuilder *b, const Pack *pack, IrValue *x, IrValue *y);
/* Whether the pack is a sum of many terms, or of terms with signs. */
bool slp_is_general_sum(const Pack *pack);
IrValue *slp_build_sum(IrBuilder *b, const Pack *pack, IrValue **operands);

/* shapes.c */
/* Sets an instruction's `shape` and `exact_shape`. */
void slp_hash_expression(Graph *g, const IrValue *inst);
uint32_t slp_shape_at(Graph *g, const IrValue *value, uint32_t depth);
bool slp_same_shape(const Graph *g, const IrValue *a, const IrValue *b);
/* Among the terms of its own shape, which one it is by address, from 1; 0 if it has no like. */
uint8_t slp_shape_rank(const Matching *m, const Term *row, uint32_t n);
int slp_keeps_shape(const Matching *m, uint32_t column, Candidate candidate);
/* Orders values by the addresses that they load, then by their places. */
int slp_compare_anchors(const Graph *g, const IrValue *a, const IrValue *b);
void slp_sort_by_anchor(Graph *g, Term *terms, uint32_t count);

/* slides.c. The first is for rows of two terms, and the second a criterion. */
bool slp_slides(const Pack *pack, Row *rows);
int slp_keeps_sliding(const Matching *m, uint32_t column, Candidate candidate);

/* butterflies.c */
void slp_cross_butterflies(Graph *g, Pack *pack, Row *rows, const bool *commuting);

/* recompute.c */
void slp_recompute_scattered_lanes(Graph *g, Bundle *bundle);

/* classes.c */
uint32_t slp_least_lanes(const Graph *g, const IrType *lane);
/* Sorts values into classes of like ones. With `independent`, none in a class uses another. */
TermGroups slp_classify(Graph *g, const Terms *values, bool independent);
/* Splits a class further by what lies below, as long as each part has `least` lanes. */
TermGroups slp_refine(Graph *g, Terms class, uint32_t least);

/* regroup.c */
/* Leaves the bundle's scalars to regrouping, if the strategy is for that and they are unlike. */
bool slp_set_aside(Graph *g, Bundle *bundle, const Terms *open);
void slp_regroup_pool(Graph *g);

/* rows.c: how many of these runs of stores to grow as one bundle, of at most `width` lanes. */
uint32_t slp_count_joined_rows(const Graph *g, const StoreRun *runs, uint32_t available,
                               uint32_t width);

/* optional_seeds.c */
void slp_plant_optional_seeds(Graph *g);
/* The comparison of an overlap test, or one of its sides. The user did not write it, so it is no
 * seed. */
bool slp_decides_overlap(const IrValue *inst);

/* reductions.c */
void slp_plant_reductions(Graph *g);
IrValue *slp_build_reduction(IrBuilder *b, const Pack *pack, IrValue **operands);

/* grouped.c */
/* Whether the terms of each lane had better lie side by side than the lanes themselves. */
bool slp_prefers_across(Graph *g, const Terms *lanes);
/* NULL if the lanes are not sums of one length. */
Pack *slp_pack_grouped_reduction(Graph *g, const Terms *lanes);
IrValue *slp_build_grouped_reduction(IrBuilder *b, const Pack *pack, IrValue *terms);

/* scans.c. NULL if the bundle is not the partial sums of one sum. */
Pack *slp_pack_scan(Graph *g, Bundle *bundle);
IrValue *slp_build_scan(IrBuilder *b, const Pack *pack, IrValue *sums);

/* layout.c */
void slp_choose_layouts(Graph *g);

#endif
