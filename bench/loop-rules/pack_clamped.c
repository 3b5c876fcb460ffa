// Clamped words that become the bytes of a pixel.
#include "../kernels/kernel.h"

static inline uint32_t to_byte(int x) {
    return x < 0 ? 0 : x > 255 ? 255 : x;
}

void pack_clamped(uint32_t *restrict out, const int16_t *restrict r, const int16_t *restrict g,
                  const int16_t *restrict b, int n) {
    for (int i = 0; i < n; i++)
        out[i] = to_byte(r[i] >> 2) | to_byte(g[i] >> 2) << 8 | to_byte(b[i] >> 2) << 16;
}
