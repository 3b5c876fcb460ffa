// Pairs of 12-bit samples from three bytes each.
#include "../kernels/kernel.h"

void unpack_raw12(uint16_t *restrict out, const uint8_t *restrict in) {
    for (int i = 0; i < 16; i++, in += 3) {
        out[2 * i] = (uint16_t)(in[0] | (in[1] & 15) << 8);
        out[2 * i + 1] = (uint16_t)(in[1] >> 4 | in[2] << 4);
    }
}
