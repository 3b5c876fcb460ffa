// Image processing: the Sobel gradient magnitude of sixteen pixels.
#include "../kernels/kernel.h"

void sobel16(uint8_t *restrict out, const uint8_t *restrict p) {
    for (int i = 0; i < 16; i++) {
        const uint8_t *up = p + i, *mid = up + 32, *down = up + 64;
        int gx = up[2] + 2 * mid[2] + down[2] - up[0] - 2 * mid[0] - down[0];
        int gy = down[0] + 2 * down[1] + down[2] - up[0] - 2 * up[1] - up[2];
        out[i] = (uint8_t)imin(iabs(gx) + iabs(gy), 255);
    }
}
