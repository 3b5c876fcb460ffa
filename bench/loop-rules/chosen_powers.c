// The power of each complex number that a flag picks. Its two masked loads become one.
#include "../kernels/kernel.h"

void chosen_powers(float *restrict out, const float *x, const int *flags, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = flags[i] > 0 ? x[2 * i] * x[2 * i] + x[2 * i + 1] * x[2 * i + 1] : 0;
}
