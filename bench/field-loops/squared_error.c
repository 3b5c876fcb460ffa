// Video: the squared error of two rows of pixels.
#include "../kernels/kernel.h"

uint64_t squared_error(const uint8_t *a, const uint8_t *b, int n) {
    uint64_t sum = 0;
    for (int i = 0; i < n; i++)
        sum += (uint64_t)((a[i] - b[i]) * (a[i] - b[i]));
    return sum;
}
