/* Works out which run-time tests would free the accesses of a stretch of code from each other. */
#ifndef SLP_PREPARE_OVERLAP_H
#define SLP_PREPARE_OVERLAP_H

#include "ir/analysis/alias.h"

enum { MAX_AREAS = 16, MAX_ROWS = 64, MAX_OVERLAP_TESTS = 20 };

/* The bytes that are reached through one pointer: rows a variable step apart, often just one.
 * Row `k` is at `origin + k * step`, and its accesses lie from `low` up to `high`. */
typedef struct {
    IrSum origin, step; /* The step has no terms if there is one row. */
    int64_t first_row, last_row, low, high;
    const IrBase *base;    /* Of row 0. */
    const IrBase *latest;  /* The row of the last access. */
    const IrValue *sample; /* Its first store, or else its last load. */
    uint32_t first_access, last_access, first_store, last_store; /* Positions from 1; 0 for none. */
    bool rows_meet; /* After a store, another row is read or returned to. */
    bool tested;
    uint16_t group; /* That of its first row. */
} SlpArea;

typedef struct {
    const IrBase *base;
    SlpArea *area;
    int64_t first_stored, last_stored; /* Offsets. */
    uint32_t repeats;
    /* A seed is two scalar stores close together, or many to one place, as of a running sum. */
    bool stored, has_seed;
} SlpRow;

typedef struct {
    IrValue *first, *end; /* The stretch: plain accesses and pure code. `end` is not part of it. */
    VEC(SlpRow) rows;
    VEC(SlpArea *) areas;
    struct {
        SlpArea *a, *b; /* The same area for a test of its step. */
    } tests[MAX_OVERLAP_TESTS];
    uint32_t test_count;
} SlpOverlap;

typedef struct {
    Arena arena;
    IrAliases *aliases;
    uint32_t *positions; /* By value id: 1 + its index in the block, once that was searched. */
    VEC(SlpOverlap *) found;
} SlpOverlaps;

/* Adds each stretch of a block in which pointers that may overlap stand between adjacent stores.
 * The values that its tests need can be moved to its start. */
void slp_find_overlaps(SlpOverlaps *overlaps, IrBlock *block);

#endif
