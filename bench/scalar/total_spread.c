// Square roots of numbers that may be negative, so that each may have to set errno.
#include "../kernels/kernel.h"

float total_spread(const float *variances, long n) {
    float total = 0;
    for (long i = 0; i < 4 * n; i++)
        total += sqrtf(variances[i] * variances[i] + 4 - variances[i]);
    return total;
}
