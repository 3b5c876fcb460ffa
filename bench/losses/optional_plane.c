// Fixed point to pixels, into a second plane too if there is one.
#include "../kernels/kernel.h"

INLINE uint8_t to_pixel(int v) {
    return (uint8_t)((v & ~0x1fff) == 0 ? v >> 5 : v < 0 ? 0 : 255);
}

void optional_plane(uint8_t *restrict light, uint8_t *restrict dark, const uint8_t *restrict in,
                    long n) {
    for (long i = 0; i < 8 * n; i++) {
        light[i] = to_pixel(in[i] * 45 - 700);
        if (dark)
            dark[i] = to_pixel(in[i] * 39 - 1900);
    }
}
