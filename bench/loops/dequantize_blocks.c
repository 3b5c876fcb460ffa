// Blocks of 32 four-bit weights, each with a scale.
#include "../kernels/kernel.h"

void dequantize_blocks(float *restrict out, const uint8_t *restrict weights,
                       const float *restrict scales, int n) {
    for (int block = 0; block < n / 8; block++, out += 32, weights += 16)
        for (int i = 0; i < 16; i++) {
            out[i] = (float)((weights[i] & 15) - 8) * scales[block];
            out[i + 16] = (float)((weights[i] >> 4) - 8) * scales[block];
        }
}
