/* What became of a loop, and why. */
#ifndef SLP_LOOPS_VERDICT_H
#define SLP_LOOPS_VERDICT_H

#include "ir/analysis/cfg.h"
#include "slp/record/record.h"

// clang-format off
#define LOOP_CAUSES(X) /* id, cause, advice */ \
    X(NONE, "loop-vectorized", NULL, NULL) \
    X(SWITCHED_OFF, "loop-switched-off", "the technique 'loops' is switched off", "leave it on") \
    X(PRAGMA, "loop-pragma", "a pragma keeps it as it is, or the mark of a vectorizer that ran before", "remove the pragma, or turn that vectorizer off") \
    X(SHORT, "loop-short", "its trip count is too small a constant for a wide loop, and it is not unrolled, as that takes a short body that walks memory", NULL) \
    X(UNROLLED, "loop-unrolled", "it is unrolled completely, and vectorized as straight-line code", NULL) \
    X(UNROLLED_IN_VAIN, "loop-unrolled-in-vain", "its trip count is a small constant, so it was tried unrolled, but no plan with lanes from its trips won", NULL) \
    X(FEW_TRIPS, "loop-few-trips", "it never makes 8 trips, and that is too few for a wide loop", NULL) \
    X(INNER_WON, "loop-inner", "a loop within it is vectorized instead (in the IR, where nested loops that start at one point are one)", NULL) \
    X(OUTER_WON, "loop-outer", "its lanes are trips of the loop around it, which go through it together", NULL) \
    X(CALL, "loop-call", "it calls a function", "do without the call: move it out of the loop, or have it inlined") \
    X(LIBM, "loop-libm", "it calls a function of the math library, of which slpc has no vector form", "move the call out of the loop, or write a polynomial in its place") \
    X(BLOCK, "loop-block", "it fills or copies a block of memory at once (clang also makes that of an inner loop, or of stores in a row)", NULL) \
    X(EFFECT, "loop-effect", "it has a volatile access, or another operation with an effect that slpc makes no lanes of", "do without that operation, or drop volatile") \
    X(VECTORS, "loop-vectors", "its IR works on vectors already", NULL) \
    X(ENTRIES, "loop-entries", "in the IR it is entered, or repeated, from several places", "give it one way in and one way round") \
    X(UNCOUNTED, "loop-uncounted", "slpc cannot count its trips: that takes an exit that each trip passes, and whose test, in the form that clang has given it, only compares a counter of compile-time constant step with a fixed bound", "if the count can be computed before the loop, run a size_t counter up to it") \
    X(RELOADED_BOUND, "loop-reloaded-bound", "slpc cannot count its trips, as its bound is loaded again in each", "keep the bound in a local variable whose address is never taken") \
    X(RELOADED_POINTER, "loop-reloaded-pointer", "slpc cannot tell how an address moves, as its pointer is loaded again in each trip", "keep the pointer in a local variable whose address is never taken") \
    X(EARLY_EXIT, "loop-early-exit", "it may end early, and slpc does not know that the memory of later trips exists", "pass an array of known size (a[static N] in C) and count up from a constant index, or do without the early exit") \
    X(EXIT_WALK, "loop-exit-walk", "it may end early, and slpc can tell that later trips stay within an array only if they walk it upward from a constant index", "count up from a constant index, or do without the early exit") \
    X(UNSAFE_EXIT, "loop-unsafe-exit", "it may end early, and a step would go on to a division or a conditional access of later trips", "do without the early exit") \
    X(BRANCHES, "loop-branches", "it has a branch that slpc does not turn into selects", NULL) \
    X(INNER_LOOP, "loop-uneven-inner", "its trips cannot go through its inner loops together, as slpc cannot see that a branch goes the same way in all of them", NULL) \
    X(NEST_EXIT, "loop-nest-exit", "it has inner loops, and is widened only if its one exit ends a trip", NULL) \
    X(DEEP_NEST, "loop-deep-nest", "it has 8 or more loops within it, inlined and duplicated ones included, and that is too many to widen together", NULL) \
    X(NEST, "loop-nest", "it has inner loops, and slpc cannot rule out that its trips depend on each other", NULL) \
    X(NEST_MASK, "loop-nest-mask", "it has inner loops, and an access that only some trips make", "if that is safe, make the access in every trip, and select the value") \
    X(ORDERED_FLOATS, "loop-float-order", "its float sum or product may round differently in another order", "allow regrouping with reassoc (-ffast-math in C)") \
    X(FLOAT_EXTREME, "loop-float-extreme", "with a NaN or zeros of both signs, its minimum or maximum depends on the order", "rule those out with nnan and nsz (-ffinite-math-only -fno-signed-zeros in C)") \
    X(RECURRENCE, "loop-recurrence", "each trip needs a result of the trip before, in a way that slpc cannot regroup", NULL) \
    X(MANY_CARRIES, "loop-many-carries", "it carries too many values from trip to trip", "split it into several loops") \
    X(SCATTER, "loop-scatter", "slpc cannot see that the address of a store moves by a compile-time constant", "let each trip store to the element after that of the trip before") \
    X(SPARSE, "loop-sparse", "slpc finds no array that it walks by a constant step, using at least half of the bytes", "let the innermost loop walk consecutive elements") \
    X(MASK, "loop-mask", "an access is made only in some trips, and slpc has no masked form for it", "if that is safe, make the access in every trip, and select the value") \
    X(DEPENDENCE, "loop-dependence", "a load needs what the same trip or the one before has stored, as far as slpc can tell", NULL) \
    X(OVERLAP, "loop-overlap", "slpc cannot rule out that two accesses overlap, nor test for it, as one does not simply move by a constant in each trip", SLP_PASS_APART) \
    X(MANY_TESTS, "loop-many-tests", "there are too many pairs of pointers that slpc would have to test for overlap", SLP_PASS_APART) \
    X(UNTESTED, "loop-untested", "slpc cannot rule out that two accesses overlap, and tests for that are switched off", SLP_PASS_APART) \
    X(TOO_LONG, "loop-too-long", "its body is too long to be repeated for each lane", "split it into several loops") \
    X(NO_PACKS, "loop-no-gain", "its trips were laid side by side, but gave no lanes", NULL) \
    X(ODD_TYPE, "loop-odd-type", "it computes with a type that no lane can hold, such as an integer of 128 bits", NULL) \
    X(NO_FASTER, "loop-no-faster", "by slpc's estimate of the machine code, the vector loop is not clearly faster", SLP_FORCE_IT)
// clang-format on

#define AS_ENUM(cause, ...) LOOP_##cause,
typedef enum { LOOP_CAUSES(AS_ENUM) } LoopCause;
#undef AS_ENUM

typedef struct {
    Span span;
    LoopCause cause; /* LOOP_NONE if it is vectorized. */
    Span places[2];  /* The instructions that are the cause. */
    uint32_t width, least_width, tests;
    bool repeats_trips, leaves_rest, guesses_strides, tests_indices, tests_pitch;
    SlpRemark seed; /* With LOOP_NO_PACKS: what stopped a seed of the wide loop, if it had one. */
} LoopVerdict;

typedef VEC(LoopVerdict) LoopVerdicts;

/* Takes a verdict for each loop of the function, by number. */
void slp_record_loops(SlpRecord *record, const IrCfg *cfg, LoopVerdicts verdicts);
/* A search unrolled the loop at `span`, in a version that it kept or did not. */
void slp_record_unrolling(SlpRecord *record, Span span, bool is_kept);
/* Once all graphs are in the record: tells of the loops that have lanes without being widened. */
void slp_settle_loops(SlpRecord *record);

#endif
