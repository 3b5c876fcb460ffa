// One sum of two kinds of products, each of which is a dot product of its own.
#include "../kernels/kernel.h"

int error_and_product(const uint8_t *a, const uint8_t *b, const uint8_t *c, const uint8_t *d) {
    int sum = 0;
    for (int i = 0; i < 32; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]) + c[i] * d[i];
    return sum;
}
