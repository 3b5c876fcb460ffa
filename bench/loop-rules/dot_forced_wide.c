// A dot product whose pragma has clang vectorize it first, with a product in each wide lane.
#include "../kernels/kernel.h"

int32_t dot_forced_wide(const int16_t *x, const int16_t *y, size_t n) {
    int32_t sum = 0;
#pragma clang loop vectorize(enable) interleave_count(4)
    for (size_t i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}
