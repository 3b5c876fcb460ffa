// Every other element, with gaps that must not be touched.
#include "../kernels/kernel.h"

void left_channel(float *out, const float *stereo, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = stereo[2 * i];
}
