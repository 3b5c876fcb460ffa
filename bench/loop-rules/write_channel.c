// Shapes one channel of interleaved sound, and leaves the other as it is.
#include "../kernels/kernel.h"

void write_channel(float *restrict stereo, const float *in, const float *gain, size_t n) {
    for (size_t i = 0; i < n / 2; i++) {
        float x = in[i] * gain[i];
        stereo[2 * i] = x * (27 + x * x) / (27 + 9 * x * x);
    }
}
