// A recursive filter of sixteen taps in fixed point: only the first few wait for recent samples.
#include "../kernels/kernel.h"

void resonate_q16(int32_t *restrict y, const int32_t *restrict x, const int16_t *restrict k,
                  long n) {
    int32_t last = y[15];
    for (long i = 0; i < 4 * n; i++) {
        uint32_t sum = (uint32_t)x[i] + (uint32_t)((int64_t)last * k[15] >> 16);
#pragma GCC unroll 15
        for (int tap = 0; tap < 15; tap++)
            sum += (uint32_t)((int64_t)y[i + tap] * k[tap] >> 16);
        y[i + 16] = last = (int32_t)sum;
    }
}
