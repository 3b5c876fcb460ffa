// The inner sum is in order and of unknown length, so the lanes are trips of the outer loop.
#include "../kernels/kernel.h"

void fir_any_taps(float *restrict out, const float *restrict in, const float *restrict taps,
                  int n) {
    int count = n / 32 + 3;
    for (int i = 0; i < n; i++) {
        float sum = 0;
        for (int k = 0; k < count; k++)
            sum += in[i + k] * taps[k];
        out[i] = sum;
    }
}
