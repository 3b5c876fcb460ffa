// Products of complex numbers in Q15.
#include "../kernels/kernel.h"

void complex_q15(int16_t *restrict out, const int16_t *restrict a, const int16_t *restrict b) {
    for (int i = 0; i < 32; i += 2) {
        out[i] = (int16_t)((a[i] * b[i] - a[i + 1] * b[i + 1]) >> 15);
        out[i + 1] = (int16_t)((a[i] * b[i + 1] + a[i + 1] * b[i]) >> 15);
    }
}
