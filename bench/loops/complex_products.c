// Products of complex numbers, stored as pairs.
#include "../kernels/kernel.h"

void complex_products(float *restrict out, const float *restrict a, const float *restrict b,
                      int n) {
    for (int i = 0; i < n; i++) {
        out[2 * i] = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
        out[2 * i + 1] = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
    }
}
