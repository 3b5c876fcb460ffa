/* Magic numbers against division: every case at 8 bits, and the edges at wider widths. */
#include "ir/transform/divide.h"
#include "base/bits.h"
#include "tests/unit/support.h"

static bool divides_unsigned(uint64_t x, uint64_t divisor, uint32_t bits) {
    IrMagic magic = ir_unsigned_magic(divisor, bits, bit_length(x));
    uint64_t q = (uint64_t)((unsigned __int128)(x >> magic.pre_shift) * magic.multiplier >> bits);
    q += magic.add ? (x - q) >> 1 : 0;
    return q >> magic.shift == x / divisor;
}

static bool divides_signed(int64_t x, int64_t divisor, uint32_t bits) {
    IrMagic magic = ir_signed_magic(divisor, bits);
    int64_t q = (int64_t)((__int128)x * sign_extend(magic.multiplier, bits) >> bits);
    q = ((q + (magic.add ? x : 0)) >> magic.shift) + (x < 0);
    return (divisor < 0 ? -q : q) == x / divisor;
}

static void check_both(uint64_t x, uint64_t divisor, uint32_t bits) {
    x &= low_bits(bits);
    divisor &= low_bits(bits);
    if (divisor > 1 && (!divides_unsigned(x, divisor, bits) ||
                        (divisor != low_bits(bits) &&
                         !divides_signed(sign_extend(x, bits), sign_extend(divisor, bits), bits))))
        ck_abort_msg("%ju / %ju at %u bits", (uintmax_t)x, (uintmax_t)divisor, bits);
}

START_TEST(every_byte_divides) {
    for (uint32_t both = 0; both <= UINT16_MAX; both++)
        check_both(both, both >> 8, 8);
}
END_TEST

START_TEST(the_largest_multiples_divide) {
    uint64_t random = 1;
    for (uint32_t i = 0; i < 20000; i++) {
        random = hash_mix(random, i);
        uint32_t bits = 16U << i % 3;
        uint64_t divisor = (random & low_bits(bits)) >> i % bits | 2;
        for (uint32_t top = bits - 1; top <= bits; top++) {
            uint64_t multiple = low_bits(top) / divisor * divisor;
            check_both(multiple, divisor, bits);
            check_both(multiple - 1, divisor, bits);
            check_both(1 - multiple, divisor, bits);
            check_both(low_bits(top) + 1, -divisor, bits);
        }
    }
}
END_TEST

SUITE(divide, every_byte_divides, the_largest_multiples_divide)
