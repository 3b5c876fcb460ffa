/* Finds the least shift at which a rounded-up reciprocal is exact for every dividend.
 *
 * Granlund and Montgomery, "Division by Invariant Integers using Multiplication", PLDI 1994. */
#include "ir/transform/divide.h"

#include "base/bits.h"

typedef unsigned __int128 Wide;

/* m = ceil(2^p / d) is too large by e / d, where e = m * d - 2^p. That never carries into the
 * quotient of a dividend up to `largest` if e * largest < 2^p, as holds once 2^shift >= d. */
static Wide reciprocal(uint64_t divisor, uint32_t bits, uint64_t largest, uint32_t *shift) {
    for (*shift = 0;; ++*shift) {
        Wide below_power = ~(Wide)0 >> (128 - bits - *shift);
        Wide excess = divisor - 1 - below_power % divisor;
        if (excess * largest <= below_power)
            return below_power / divisor + 1;
    }
}

IrMagic ir_unsigned_magic(uint64_t divisor, uint32_t bits, uint32_t dividend_bits) {
    IrMagic magic = {0};
    uint64_t largest = low_bits(dividend_bits);
    Wide multiplier = reciprocal(divisor, bits, largest, &magic.shift);
    if (multiplier >> bits && divisor % 2 == 0) { /* A shorter dividend leaves room. */
        magic.pre_shift = trailing_zeros(divisor);
        multiplier =
            reciprocal(divisor >> magic.pre_shift, bits, largest >> magic.pre_shift, &magic.shift);
    }
    magic.add = multiplier >> bits;
    magic.shift -= magic.add;
    magic.multiplier = (uint64_t)multiplier & low_bits(bits);
    return magic;
}

IrMagic ir_signed_magic(int64_t divisor, uint32_t bits) {
    uint64_t size = divisor < 0 ? -(uint64_t)divisor : (uint64_t)divisor;
    uint64_t half = (uint64_t)1 << (bits - 1);
    IrMagic magic = {0};
    if (is_power_of_two(
            size)) /* Negative dividends need a reciprocal that is a little too large. */
        return (IrMagic){.multiplier = half + 1, .shift = trailing_zeros(size) - 1, .add = true};
    magic.multiplier = (uint64_t)reciprocal(size, bits, half, &magic.shift);
    magic.add = magic.multiplier >= half;
    return magic;
}
