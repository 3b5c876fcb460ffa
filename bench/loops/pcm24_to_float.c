// Samples of three bytes to floats.
#include "../kernels/kernel.h"

void pcm24_to_float(float *out, const uint8_t *in, size_t n) {
    for (size_t i = 0; i < n; i++, in += 3)
        out[i] = (float)((int32_t)((uint32_t)in[0] << 8 | (uint32_t)in[1] << 16 |
                                   (uint32_t)in[2] << 24) >>
                         8) /
                 8388608;
}
