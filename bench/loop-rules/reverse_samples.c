// A copy from back to front, in a body that clang has unrolled.
#include "../kernels/kernel.h"

void reverse_samples(int16_t *out, const int16_t *in, int n) {
#pragma unroll 4
    for (int i = 0; i < n; i++)
        out[i] = in[n - 1 - i];
}
