// Two taps in each trip, of which clang writes the index -j - 1 as ~j.
#include "../kernels/kernel.h"

int32_t convolve_pairs(const int16_t *history, const int16_t *taps, long n) {
    const int16_t *newest = history + 2 * n;
    uint32_t sum = 0;
    for (long j = 0; j < 2 * n; j += 2)
        sum += (uint32_t)(newest[-j] * taps[j]) + (uint32_t)(newest[-j - 1] * taps[j + 1]);
    return (int32_t)sum;
}
