// An outer loop whose output may overlap what its inner loop reads.
#include "../kernels/kernel.h"

void fir_may_alias(float *out, const float *in, const float *taps, int n) {
    int count = n / 32 + 1;
    for (int i = 0; i < n; i++) {
        float sum = 0;
        for (int k = 0; k < count; k++)
            sum += taps[k] * in[i + k];
        out[i] = sum;
    }
}
