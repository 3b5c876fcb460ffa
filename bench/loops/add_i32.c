// The plainest loop: the sum of two arrays.
#include "../kernels/kernel.h"

void add_i32(uint32_t *restrict out, const uint32_t *restrict a, const uint32_t *restrict b,
             size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = a[i] + b[i];
}
