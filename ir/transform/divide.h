/* Division by a constant as a multiplication by its reciprocal. */
#ifndef IR_TRANSFORM_DIVIDE_H
#define IR_TRANSFORM_DIVIDE_H

#include <stdbool.h>
#include <stdint.h>

/* With `high` for the upper half of a product, the quotient of `x` is:
 *
 *   unsigned   q = high(x >> pre_shift, multiplier)
 *              if (add) q += (x - q) >> 1
 *              q >>= shift
 *
 *   signed     q = high(x, multiplier)                 both as signed numbers
 *              if (add) q += x
 *              q = (q >> shift) + (x < 0)              an arithmetic shift
 *              if (divisor < 0) q = -q */
typedef struct {
    uint64_t multiplier; /* Cut to the width. */
    uint32_t pre_shift, shift;
    bool add;
} IrMagic;

/* For a width of 2 to 64 bits, a divisor of 2 or more, and dividends that need at most
 * `dividend_bits`. Fewer of those often spare the add and the shift. */
IrMagic ir_unsigned_magic(uint64_t divisor, uint32_t bits, uint32_t dividend_bits);
/* For any divisor but -1, 0 and 1. */
IrMagic ir_signed_magic(int64_t divisor, uint32_t bits);

#endif
