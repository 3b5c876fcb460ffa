/* What is known of an integer value: the bits that are fixed, and its least and greatest values.
 *
 * A range covers every lane of a vector. It says nothing of a lane that is poison. */
#ifndef IR_ANALYSIS_RANGE_H
#define IR_ANALYSIS_RANGE_H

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

static inline bool ir_has_range(const IrValue *value) {
    return ir_is_int(value->type) && value->type->bits <= 64;
}

/* For a value that has a range. All calls together take linear time. */
IrRange ir_range(IrRanges *ranges, const IrValue *value);
/* How many of the lowest bits are always 0. */
uint32_t ir_low_zeros(IrRange range);
/* The fewest bits, at least 1, from which sign or zero extension gives the value back. */
uint32_t ir_range_bits(IrRange range, bool is_signed);
/* Whether each lane is the sign or zero extension of its lowest `bits` bits. Takes any value. */
bool ir_fits(IrRanges *ranges, const IrValue *value, uint32_t bits, bool is_signed);
/* An `add`, or an `or` of operands that share no bit. */
bool ir_is_sum(IrRanges *ranges, const IrValue *value);

/* Bounds on a number that does not wrap. Those that need over 57 bits are `ir_unbounded`. */
typedef struct {
    int64_t least, most;
} IrInterval;
static const IrInterval ir_unbounded = {-((int64_t)1 << 56), (int64_t)1 << 56};

IrInterval ir_interval(IrRanges *ranges, const IrValue *value, bool is_signed);
IrInterval ir_interval_sum(IrInterval a, IrInterval b);
IrInterval ir_interval_product(IrInterval a, IrInterval b);
bool ir_interval_fits(IrInterval interval, uint32_t bits, bool is_signed);

#endif
