// RGBA pixels to BGRA, written with shifts and masks.
#include "../kernels/kernel.h"

void swap_red_blue(uint32_t *restrict out, const uint32_t *restrict in) {
    for (int i = 0; i < 64; i++)
        out[i] = (in[i] & 0xff00ff00) | (in[i] >> 16 & 0xff) | (in[i] & 0xff) << 16;
}
