// Four neighbouring bytes that are summed where they lie, although the sum fits a byte.
#include "../kernels/kernel.h"

void pack_two_bits(uint8_t *restrict out, const uint8_t *restrict codes, int n) {
    for (int i = 0; i < n; i++)
        out[i] = (codes[4 * i] & 3) | (codes[4 * i + 1] & 3) << 2 | (codes[4 * i + 2] & 3) << 4 |
                 (codes[4 * i + 3] & 3) << 6;
}
