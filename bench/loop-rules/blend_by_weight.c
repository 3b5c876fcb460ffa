// Two rows mixed by a weight of the moment. The sum could need 17 bits, of which 16 are read.
#include "../kernels/kernel.h"

void blend_by_weight(uint8_t *out, const uint8_t *a, const uint8_t *b, int n) {
    int weight = n & 255;
    for (int i = 0; i < n; i++)
        out[i] = (uint8_t)((a[i] * (256 - weight) + b[i] * weight + 128) >> 8);
}
