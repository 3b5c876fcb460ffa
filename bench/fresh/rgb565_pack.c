// Displays: sixteen RGBA pixels packed into 5-6-5 bits.
#include "../kernels/kernel.h"

void rgb565_pack(uint16_t *restrict out, const uint8_t *restrict p) {
    for (int i = 0; i < 16; i++, p += 4)
        out[i] = (uint16_t)((p[0] >> 3) << 11 | (p[1] >> 2) << 5 | p[2] >> 3);
}
