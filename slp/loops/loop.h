/* Loops are SLP too. A loop is widened: a new one in front of it does `width` trips in each step,
 * as plain scalar code, and the old one does the rest. The graph then makes lanes of those trips.
 *
 *   for (i = 0; i < n; i++)          for (k = 0; k + 4 <= n; k += 4) {
 *       y[i] += a * x[i];                v0 = y[k] + a * x[k];  ...  v3 = y[k+3] + a * x[k+3];
 *                                        y[k] = v0;  ...  y[k+3] = v3;
 *                                    }
 *
 * A step does all its stores last. That is the one liberty taken, and what the analysis of
 * dependences, or a test before the loop, must allow. Nothing else needs to know about overlap.
 * Only where inner loops store does a step store at once: see columns.c.
 *
 * Larsen and Amarasinghe, PLDI 2000, §3.1; Chen, Mendis and Amarasinghe, "All You Need Is
 * Superword-Level Parallelism", PLDI 2022. */
#ifndef SLP_LOOPS_LOOP_H
#define SLP_LOOPS_LOOP_H

#include "ir/analysis/alias.h"
#include "ir/analysis/loop.h"
#include "slp/loops/verdict.h"

enum {
    MOST_STEP_LANES = 128,
    MOST_ACCESSES = 256,
    LONGEST_STEP = 2400, /* Instructions. */
    LARGEST_UNIT = 1 << 24,
};

/* The bytes that are reached from one base. */
typedef struct {
    const IrBase *base;
    bool is_regular; /* It moves by `stride` bytes a trip, from `start`. */
    bool is_column;  /* It moves so too, but also from row to row in an inner loop. */
    IrSum start;
    int64_t stride;
    int64_t low, high;            /* Its accesses in one trip lie between these offsets. */
    uint64_t bytes, stored_bytes; /* The sum of their sizes, and of those of the stores. */
    bool is_masked, has_masked_store;
} Area;

typedef struct {
    IrValue *inst;
    Area *area;
    int64_t offset;
    const IrType *type;
    bool stores;
    uint32_t group; /* Not 0 for loads that a step makes under a mask; those that become one have
                       the same. */
} LoopAccess;

/* A bound that is `constant + per_trip * (trips - 1)`. */
typedef struct {
    int64_t constant, per_trip;
} Reach;

/* Two areas clash if the start of `written` less that of `other` lies between the two bounds. */
typedef struct {
    const Area *written, *other;
    Reach lower, upper;
    bool spans_loop; /* The trips are all of the loop's, and not those of one step. */
    IrValue *clash;  /* Where `other` is not regular: the test itself, in place of the bounds. */
} OverlapTest;

/* A phi of the header that is no counter. It is a *chain* of one associative operation, or sums and
 * constant multiples of itself, as in `h * 31 + c`, or just a value of the trip before. */
typedef struct {
    IrValue *phi, *next;
    IrOp op;         /* Of a chain. */
    IrValues links;  /* Of a chain. */
    uint32_t choice; /* In a loop of choices: 1 + the index of the one that sets it. */
} Carry;

/* An integer counter plus a constant, which the loop uses as data. */
typedef struct {
    const IrValue *value;
    uint32_t counter; /* Its index. */
    int64_t offset;
} CounterUse;

/* Carries that one trip decides: see choice.c. */
typedef struct {
    IrValues keys;     /* What each trip offers in turn: numbers to compare, or conditions. */
    IrPredicate order; /* Holds for a number that beats the best so far. 0 for conditions. */
    uint32_t leader;   /* With an order: the carry that holds the best. */
    bool if_true;      /* Without: what a condition is where it is met. */
} TripChoice;

/* Operand `n` of `user` is `stride`, and is taken to be `number`. */
typedef struct {
    IrValue *user;
    uint32_t n;
    IrValue *stride;
    uint64_t number;
} StrideGuess;

typedef VEC(StrideGuess) StrideGuesses;

/* A narrow index that is taken not to wrap, with constants from `low` to `high` added to it. */
typedef struct {
    IrTerm narrow;
    IrAffine affine;
    IrInduction wide; /* What stands for it in the steps. */
    int64_t low, high;
} WideIndex;

/* The pointer that an access had before it took a wide index. */
typedef struct {
    IrValue **operand, *pointer;
} OldPointer;

typedef struct {
    uint32_t vector_bits;
    bool tests_overlap, guesses_strides, scatters;
} LoopOptions;

typedef struct {
    IrFunction *fn;
    Arena arena;
    IrCfg cfg;
    const IrLoop *loop;
    IrLinears *linears; /* For the LoopRule at work. */
    IrRanges ranges;
    IrAliases *aliases;
    IrBlocks blocks;
    uint32_t latch;      /* The index of the back edge among the header's predecessors. */
    IrValues insts;      /* All of the loop's, in order. */
    bool is_nest;        /* It has inner loops, which all trips of a step go through together. */
    bool stores_at_once; /* A nest whose inner loops store cannot put its stores off. */
    bool *varies;        /* Of a nest, by id: the value differs from trip to trip. */
    bool *takes_data;    /* By id: it takes counters as lanes of a ramp. */
    VEC(CounterUse) counter_uses;
    IrCountedExit exit;
    IrBlocks early_exits;
    uint64_t readable_trips; /* With early exits: in how many all that it loads exists. */
    VEC(IrInduction) counters;
    VEC(Carry) carries;
    VEC(TripChoice) choices; /* If there are any, they are all that the loop does. */
    VEC(Area *) areas;
    VEC(LoopAccess) accesses;
    VEC(OverlapTest) tests;
    StrideGuesses guesses; /* Until the loop is widened, their numbers are second operands. */
    VEC(WideIndex) wide_indices;
    VEC(OldPointer) old_pointers;
    IrValues unmasked;           /* Masked loads that are plain ones until the loop is widened. */
    IrValue *unit;               /* A pitch that is known only at run time is a multiple of this, */
    uint64_t units_a_trip;       /* which must be at least so much for each trip of a step. */
    IrValues small_numbers;      /* These and the unit must lie from 0 to LARGEST_UNIT. */
    uint32_t width, least_width; /* Of its widest step and its narrowest. */
    bool is_map;       /* No trip needs a result of another, so a trip may be done twice. */
    bool keeps_stores; /* A step loads just what the step before has stored. */
    LoopVerdict verdict;
} Loop;

/* Builds a plainer form of an instruction of the loop, or returns NULL. */
typedef IrValue *LoopRule(Loop *loop, IrBuilder *b, IrValue *inst);

static inline bool slp_is_fixed(const Loop *loop, const IrValue *value) {
    return ir_is_invariant(&loop->cfg, loop->loop, value);
}
/* Builds at the end of the block that leads into the loop, and folds. */
static inline IrBuilder slp_before_loop(const Loop *loop) {
    IrBuilder b = ir_builder_before(loop->fn, loop->loop->header->preds.items[!loop->latch]->last);
    b.folds = true;
    return b;
}

static inline bool slp_refuse_loop(Loop *loop, LoopCause cause, const IrValue *first,
                                   const IrValue *second) {
    loop->verdict.cause = cause;
    loop->verdict.places[0] = first ? first->span : (Span){0};
    loop->verdict.places[1] = second ? second->span : (Span){0};
    return false;
}

/* shape.c. Studies the one outermost loop of `fn`, and may rewrite it into a plainer form. False,
 * with a cause, if it cannot be widened. The caller frees the arena. */
bool slp_study_loop(Loop *loop, IrFunction *fn, LoopOptions options);
/* By id: whether a value of the loop depends on `source` within one trip. */
bool *slp_find_dependents(Loop *loop, const IrValue *source);
/* Marks, by id, all that depends on what is marked. */
void slp_spread_dependence(const Loop *loop, bool *marks);
/* Whether trips can be left once the steps have run. */
bool slp_leaves_rest(const Loop *loop);
/* Whether it stores to some elements of an area and passes over others. */
bool slp_stores_with_gaps(const Loop *loop);
/* Whether the loop's test ends each trip, so that it can be left after any step. */
bool slp_tests_last(const Loop *loop);

/* carries.c */
void slp_expose_chains(Loop *loop);
bool slp_find_carries(Loop *loop);

/* flags.c. Rewrites one phi, if any is of that kind. */
bool slp_expose_flag(Loop *loop);

/* strides.c */
StrideGuesses slp_guess_strides(const IrCfg *cfg, const IrLoop *loop, IrBlocks blocks,
                                IrAliases *aliases, Arena *arena);

/* reload.c. The first gives a bit for each phi of the header that a load could replace. That takes
 * the code before the loop, so it is asked before outlining; the second replaces them after it. */
uint64_t slp_find_reloads(const IrCfg *cfg, const IrLoop *loop, IrAliases *aliases);
void slp_reload(IrFunction *fn, uint64_t phis);

/* indices.c. The first undoes the forms in which clang hides that an index moves evenly. */
LoopRule slp_expose_index;
void slp_assume_no_wrap(Loop *loop);
/* Whether the index wraps within so many trips. */
IrValue *slp_build_wrap_test(IrBuilder *b, const WideIndex *index, IrValue *trips);

/* best.c */
LoopRule slp_carry_best_element;

/* forks.c */
LoopRule slp_part_chosen_load;

/* ramps.c */
void slp_find_counter_uses(Loop *loop);

/* choice.c */
bool slp_find_choices(Loop *loop);

/* dependences.c */
bool slp_find_areas(Loop *loop, bool scatters);
/* Narrows `width` to what the dependences allow, and lists the tests. */
bool slp_check_dependences(Loop *loop);
/* In how many trips all of it is known to exist. If in none, sets the cause for an early exit. */
uint64_t slp_readable_trips(const Loop *loop, const Area *area, LoopCause *cause);
bool slp_has_masked_lanes(const IrType *type);
/* Lets a step load around the gaps of an area, under a constant mask. */
void slp_mask_gaps(Loop *loop, Area *area);
/* The pointer and the mask of a load or a store. The mask is NULL unless it has one. */
IrValue *slp_pointer_of(const IrValue *access);
IrValue *slp_mask_of(const IrValue *access);
/* The bytes that it touches if its mask holds. */
IrAddress slp_address_of(IrAliases *aliases, const IrValue *access);

/* columns.c. The second tells whether different trips of a step never meet in these two accesses.
 * It may narrow the step, or ask more of the unit. */
void slp_find_columns(Loop *loop);
bool slp_keep_to_columns(Loop *loop, const LoopAccess *store, const LoopAccess *other);

/* extents.c. Builds before the loop whether the areas of two accesses overlap, or returns NULL. */
IrValue *slp_build_extents_clash(Loop *loop, const LoopAccess *store, const LoopAccess *other);

/* widen.c. A sketch is the widest step alone, with no tests and no rest: enough to price. */
typedef enum { WIDEN_SKETCH, WIDEN_FULLY } WidenMode;
void slp_widen_loop(Loop *loop, WidenMode mode, uint64_t trips);

#endif
