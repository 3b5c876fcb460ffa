/* Changes to scalar code that let lanes meet, but may not pay.
 *
 * Each takes a simplified scratch copy of a function and says whether it changed it. If so, the
 * caller simplifies it again, vectorizes it and keeps it if it is cheaper. They combine in the
 * order in which they stand here. The first two change nothing in a function of one block. */
#ifndef SLP_PREPARE_PREPARE_H
#define SLP_PREPARE_PREPARE_H

#include "ir/ir.h"

typedef enum {
    CHANGE_UNROLLED,
    CHANGE_IF_CONVERTED,
    CHANGE_OVERLAP_TEST,
    CHANGE_EVEN_SUM,
    CHANGE_TABLE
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

/* The caller sets `arena`. Where a function takes one of these, it also takes NULL. */
typedef struct {
    Arena *arena;
    VEC(SlpChange) list;
} SlpChanges;

/* Unrolls loops and nests with small constant trip counts completely. */
bool slp_unroll_loops(IrFunction *fn, SlpChanges *changes);

/* Turns acyclic regions into one block with selects, where all of it is safe to run. */
bool slp_convert_branches(IrFunction *fn, SlpChanges *changes);

/* Where pointers that may overlap keep adjacent accesses apart, tests them at run time and runs a
 * copy in which they do not. The original becomes a block marked `fallback`. */
bool slp_version_blocks(IrFunction *fn, SlpChanges *changes);
/* Whether that would change anything, which saves making the scratch copy. */
bool slp_wants_versions(IrFunction *fn);

/* Writes each long sum whose terms look unlike as a reduction of one vector of them. */
bool slp_even_out_sums(IrFunction *fn, SlpChanges *changes);
/* Whether that would change anything. */
bool slp_has_uneven_sums(IrFunction *fn);

/* Computes the loads from constant tables of up to 16 bytes, in a form that becomes a LOOKUP. */
bool slp_inline_tables(IrFunction *fn, SlpChanges *changes);
bool slp_has_small_tables(IrFunction *fn);

#endif
