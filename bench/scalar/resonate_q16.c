// A recursive filter of nine taps in fixed point: only one product has to wait for the last sample.
#include "../kernels/kernel.h"

void resonate_q16(int32_t *restrict y, const int32_t *restrict x, const int16_t *restrict k,
                  long n) {
    int32_t last = y[8];
    for (long i = 0; i < 4 * n; i++) {
        uint32_t sum = (uint32_t)x[i] + (uint32_t)((int64_t)last * k[8] >> 16);
        for (int tap = 0; tap < 8; tap++)
            sum += (uint32_t)((int64_t)y[i + tap] * k[tap] >> 16);
        y[i + 9] = last = (int32_t)sum;
    }
}
