/* Where a lane, or a run of its bits, comes from. */
#ifndef IR_ANALYSIS_ORIGIN_H
#define IR_ANALYSIS_ORIGIN_H

#include "ir/ir.h"

enum { IR_MAX_TRACE = 12 }; /* How many steps back a field is followed. */

/* Whether `value` is a constant with a number in this lane, and which. */
bool ir_match_lane(const IrValue *value, uint32_t lane, uint64_t *number);

/* Steps from a lane of a shuffle or of an insert to the lane that it copies. A scalar is its own
 * lane 0, and `*value` becomes NULL for an undefined lane. Fails for all other values. */
bool ir_trace_lane(IrValue **value, uint32_t *lane);
/* What each lane is a copy of: a scalar, or a vector with the lane. NULL if they may differ. */
IrValue *ir_splat_source(IrValue *value);

/* A lane that is bits `position` to `position + length` of a lane of `source`, extended. */
typedef struct {
    IrValue *source; /* NULL for a lane that is poison. */
    uint32_t lane, position, length;
    bool is_signed;
    bool is_inverted;    /* Only for a test of one bit. */
    bool straddles;      /* It was joined from two parts, and may go on into the next lane. */
    uint32_t shift_bits; /* The width of the last shift on the way, or 0. */
} IrField;

/* Follows the bits that `part` names in `value` back through shifts, masks, casts and shuffles.
 * `joins` is how many `or`s of two parts it may look through; with none, no funnel shift either. */
IrField ir_trace_field(IrValue *value, IrField part, uint32_t joins);
/* The same for a whole lane, with no joins. */
IrField ir_lane_origin(IrValue *value, uint32_t lane);
/* Goes on through a comparison that tests one bit. */
IrField ir_trace_bit_test(IrField field);
/* Drops the flags along each lane's trace, so that the lane is poison only where its source is. */
void ir_drop_traced_flags(IrValue *value);

#endif
