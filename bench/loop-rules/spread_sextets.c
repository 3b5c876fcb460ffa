// Three bytes as four digits. clang masks the index of the stores to 32 bits.
#include "../kernels/kernel.h"

void spread_sextets(uint8_t *restrict out, const uint8_t *in, int n) {
    for (int i = 0; i < n; i++) {
        int word = in[3 * i] << 16 | in[3 * i + 1] << 8 | in[3 * i + 2];
        for (int k = 0; k < 4; k++)
            out[4 * i + k] = (uint8_t)('0' + (word >> (18 - 6 * k) & 63));
    }
}
