/* Changes to scalar code that let lanes meet, but may not pay.
 *
 * Each takes a simplified function, and reports each change before it makes it. If there are any,
 * the caller simplifies the function again, vectorizes it and keeps it if it is cheaper. They
 * combine in the order in which they stand here. */
#ifndef SLP_PREPARE_PREPARE_H
#define SLP_PREPARE_PREPARE_H

#include "ir/analysis/cfg.h"

typedef enum {
    CHANGE_UNROLLED,
    CHANGE_IF_CONVERTED,
    CHANGE_OVERLAP_TEST,
    CHANGE_EVEN_SUM,
    CHANGE_TABLE,
    CHANGE_MASKED,
    CHANGE_OVERFLOW_CHECKS,
    CHANGE_SEARCH,
    CHANGE_CONDITIONAL_SUM,
    CHANGE_WORD
} SlpChangeKind;

typedef struct {
    SlpChangeKind kind;
    /* The loop's exit, the region's first branch, or a store through the first pointer. */
    Span span;
    uint32_t count; /* The iterations, the blocks that became one, the terms or loads, or 1. */
    /* Of an overlap test: an access through the second pointer, and both pointers' names, which
     * may be NULL. They are the same where one pointer's rows are tested against each other. */
    Span other_span;
    const char *names[2];
} SlpChange;

/* The caller sets `arena`. */
typedef struct {
    Arena *arena;
    VEC(SlpChange) list;
    /* If `watched` is set, a copy of it is saved just before the first change, for the caller to
     * free. So a step that finds nothing to do costs no copy. */
    const IrFunction *watched;
    IrFunction *saved;
} SlpChanges;

static inline void slp_report(SlpChanges *changes, SlpChange change) {
    if (changes->watched && !changes->saved)
        changes->saved = ir_clone_function(changes->watched);
    VEC_PUSH(changes->arena, changes->list, change);
}

typedef void SlpPreparation(IrFunction *fn, SlpChanges *changes);

/* Unrolls loops and nests with small constant trip counts completely. */
SlpPreparation slp_unroll_loops;
/* The same, but for the outermost loops and those that would become more instructions than this.
 * Says whether it unrolled any. */
bool slp_unroll_inner_loops(IrFunction *fn, uint32_t most_size, SlpChanges *changes);
/* Those that stay scalar and are small: their counters and tests are much of their work. */
void slp_unroll_small_loops(IrFunction *fn);
/* The count of a loop whose blocks are listed, if it is such a one; else 0. */
uint32_t slp_short_trip_count(const IrCfg *cfg, const IrLoop *loop);
/* Whether a pragma forbids making lanes of its trips. */
bool slp_is_kept_scalar(const IrCfg *cfg, const IrLoop *loop);

/* Copies each loop that stores under a condition which does not change, once for each outcome. */
void slp_unswitch_loops(IrFunction *fn);
/* Copies each short block that lies between two branches on one condition, once for each outcome.
 */
void slp_thread_jumps(IrFunction *fn);

/* Turns acyclic regions into one block with selects, where all of it is safe to run. */
SlpPreparation slp_convert_branches;
/* The same for the branches of scalar code that are likely to be mispredicted. */
void slp_convert_toss_ups(IrFunction *fn);
/* The same for other purposes. An access that cannot be made on every path then becomes a
 * MASKED_LOAD or MASKED_STORE of one scalar, which only slp/loops/ and the step below understand.
 */
typedef enum {
    CONVERT_SAFE_CODE,
    CONVERT_WITH_MASKS,
    CONVERT_LOOP_BODY,
    CONVERT_TOSS_UPS
} SlpConversion;
void slp_convert(IrFunction *fn, SlpConversion purpose, SlpChanges *changes);

/* Turns rows of conditional loads or stores of adjacent elements into masked ones. Where it fails,
 * it takes its reports back, and the function is spoilt. */
SlpPreparation slp_mask_accesses;
/* The same where that takes a test for overlap, as below. */
SlpPreparation slp_mask_tested_accesses;
/* Branches around each masked store from that id on, for when its mask is empty. Where
 * conditions may hold in long runs, as over a loop's trips, a full mask takes a plain store. */
void slp_skip_idle_stores(IrFunction *fn, uint32_t first_id, bool expects_runs);

/* Where pointers that may overlap keep adjacent accesses apart, tests them at run time and runs a
 * copy in which they do not. The original becomes a block marked `fallback`. */
SlpPreparation slp_version_blocks;

/* Writes each long sum whose terms look unlike as a reduction of one vector of them. */
SlpPreparation slp_even_out_sums;

/* Computes the loads from constant tables of up to 16 bytes, in a form that becomes a LOOKUP. */
SlpPreparation slp_inline_tables;

/* Writes the sums with an overflow check, where a block has several, as sums and comparisons. */
SlpPreparation slp_expand_overflow_checks;

/* Writes a chain of selects that searches as a mask, and one that sums as a reduction. */
SlpPreparation slp_break_select_chains;

/* Writes a returned integer that is an `or` of equal fields as a vector of them. */
SlpPreparation slp_split_words;

#endif
