/* Lanes as fields of other values. */
#ifndef SLP_COMBINE_TRACE_H
#define SLP_COMBINE_TRACE_H

#include "slp/combine/combiner.h"

enum { MAX_STEPS = 12 }; /* How far back a value is followed. */

/* A lane that is bits `position` to `position + length` of a lane of `source`, extended. */
typedef struct {
    IrValue *source; /* NULL for a lane that is poison. */
    uint32_t lane, position, length;
    bool is_signed;
    bool is_inverted;    /* Only for a test of one bit. */
    bool straddles;      /* It was joined from two parts, and may go on into the next lane. */
    uint32_t shift_bits; /* The width of the last shift on the way, or 0. */
} Field;

/* Where the bits that `part` names in `value` come from. `depth` is how many
 * joins of two parts it may look through. */
Field field_trace_within(IrValue *value, Field part, uint32_t depth);
Field field_trace(IrValue *value, uint32_t lane, uint32_t position, uint32_t length);
/* Drops the flags along each lane's trace, so that the lane is poison only where its source is. */
void field_drop_flags(IrValue *value);
/* Goes on through a comparison that tests one bit. */
Field field_past_bit_test(Field field);
/* `x` as a vector of `bits`-bit lanes. */
IrValue *field_split(Combiner *c, IrValue *x, uint32_t bits);
/* A vector of `bits`-bit lanes, each of which starts with the byte that its field starts in. */
IrValue *field_gather(Combiner *c, const Field *fields, uint32_t count, uint32_t bits);

#endif
