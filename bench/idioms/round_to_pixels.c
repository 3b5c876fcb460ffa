// Filtered words, rounded and clipped to bytes.
#include "../kernels/kernel.h"

void round_to_pixels(uint8_t *restrict out, const int16_t *restrict in) {
    for (int i = 0; i < 64; i++)
        out[i] = clip_u8((in[i] + 32) >> 6);
}
