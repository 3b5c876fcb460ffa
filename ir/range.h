/* What is known of an integer value: the bits that are fixed, and its least and greatest values.
 *
 * A range covers every lane of a vector. It says nothing of a lane that is poison. */
#ifndef IR_RANGE_H
#define IR_RANGE_H

#include "ir/ir.h"

typedef struct {
    uint64_t zeros, ones; /* The bits of the lane that are always 0, and always 1. */
    uint64_t umin, umax;  /* Read as unsigned. */
    int64_t smin, smax;   /* Read as signed. */
} IrRange;

/* A memo for one function: `IrRanges ranges = {.arena = &scratch}`. It takes values that are made
 * later too. An answer holds as long as its value computes the same thing. */
typedef struct {
    Arena *arena;
    VEC(const IrRange *) by_id;
    VEC(const IrValue *) stack;
} IrRanges;

/* For a value whose lanes are integers of at most 64 bits. All calls together take linear time. */
IrRange ir_range(IrRanges *ranges, const IrValue *value);
/* The fewest bits, at least 1, from which sign or zero extension gives the value back. */
uint32_t ir_range_bits(IrRange range, bool is_signed);
/* Whether each lane is the sign or zero extension of its lowest `bits` bits. Takes any value. */
bool ir_fits(IrRanges *ranges, const IrValue *value, uint32_t bits, bool is_signed);

#endif
