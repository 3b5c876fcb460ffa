// A recursive filter with a clamp: each sample waits for the one before, and for nothing else.
#include "../kernels/kernel.h"

void predict_samples(int16_t *restrict out, const int16_t *in, const int16_t *k, long n) {
    int last = 0;
    for (long i = 0; i < 4 * n; i++) {
        int sum = last * k[0] >> 15;
        sum += in[i] * k[1] >> 15;
        sum += in[i + 7] * k[2] >> 14;
        sum += in[i + 19] * k[3] >> 13;
        out[i] = (int16_t)(last = clip_i16(sum));
    }
}
