/* What a loop does from trip to trip: its counters, how often it runs, and how its addresses move.
 *
 * All of this is about loops that have a latch. */
#ifndef IR_ANALYSIS_LOOP_H
#define IR_ANALYSIS_LOOP_H

#include "ir/analysis/cfg.h"
#include "ir/analysis/linear.h"
#include "ir/analysis/range.h"

enum { IR_USUAL_TRIPS = 16 }; /* What is assumed of a loop that says nothing. */
enum { IR_FEW_TRIPS = 8 };

bool ir_is_invariant(const IrCfg *cfg, const IrLoop *loop, const IrValue *value);

/* An integer or a pointer that is `start + step * t` in trip t, modulo its width. */
typedef struct {
    IrValue *phi, *start, *next;
    int64_t step;   /* Never 0. Bytes, for a pointer. */
    uint32_t flags; /* Those of FLAG_NSW, FLAG_NUW and FLAG_INBOUNDS that hold for each step. */
} IrInduction;

/* Whether `phi`, of the loop's header, is one. */
bool ir_find_induction(const IrCfg *cfg, const IrLoop *loop, IrValue *phi, IrInduction *induction);
/* The same of `value`, if it is such a phi plus the constant `offset`. */
bool ir_find_counter(const IrCfg *cfg, const IrLoop *loop, IrValue *value, IrInduction *induction,
                     int64_t *offset);
/* Its value in a trip, which is an i64. */
IrValue *ir_build_induction(IrBuilder *b, const IrInduction *induction, IrValue *trip);
/* An integer or a pointer plus a constant, with the flags that its type can have. */
IrValue *ir_build_advance(IrBuilder *b, IrValue *value, int64_t distance, uint32_t flags);

/* An integer that is `first + offset + step * t` in trip t, modulo its width. */
typedef struct {
    IrSum first; /* Of values from before the loop. */
    int64_t offset, step;
} IrAffine;

/* Whether `value` is one whose step is not 0: made of counters and invariants, by sums, constant
 * multiples and truncations. */
bool ir_find_affine(const IrCfg *cfg, const IrLoop *loop, IrValue *value, IrAffine *affine);

/* An exit that each trip passes. The loop goes on while `counter + offset`, cut to the type of
 * `bound`, `repeats` that bound. */
typedef struct {
    IrBlock *block;
    IrInduction counter;
    int64_t offset;
    IrPredicate repeats;
    IrValue *bound;
    IrValue *sooner; /* The other condition of the branch, if it has two. */
} IrCountedExit;

bool ir_find_counted_exit(const IrCfg *cfg, const IrLoop *loop, IrBlock *block,
                          IrCountedExit *exit);
/* The same, but the branch may also leave sooner, as in `while (i < n && !found)`. */
bool ir_find_latest_exit(const IrCfg *cfg, const IrLoop *loop, IrBlock *block, IrCountedExit *exit);
/* How often the exit's test runs, as an i64 to be computed before the loop. Where the counter wraps
 * or steps over the bound, the test runs more often than that; never less often. */
IrValue *ir_build_trip_count(IrBuilder *b, const IrCountedExit *exit);
/* The same, if it is a constant; else 0. */
uint64_t ir_constant_trip_count(const IrCountedExit *exit);
/* Whether the test runs just that often. */
bool ir_trip_count_is_exact(const IrCountedExit *exit);
/* Whether it must run fewer than IR_FEW_TRIPS times, as in the rest of a loop that was unrolled. */
bool ir_has_few_trips(IrRanges *ranges, const IrCountedExit *exit);
/* How often the header runs each time that the loop is entered: known, noted in it, or usual. */
uint64_t ir_expected_trips(const IrCfg *cfg, const IrLoop *loop);

/* Turns `sum`, the form of an address in the loop, into its form in the first trip, and sets the
 * bytes by which it moves in each. False if it does not move by a constant. */
bool ir_rewind_sum(IrLinears *linears, const IrCfg *cfg, const IrLoop *loop, IrSum *sum,
                   int64_t *stride);

#endif
