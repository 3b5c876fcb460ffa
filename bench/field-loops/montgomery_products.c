// Cryptography: Montgomery products modulo 3329, as in lattice schemes.
#include "../kernels/kernel.h"

void montgomery_products(int16_t *out, const int16_t *a, const int16_t *b, int n) {
    for (int i = 0; i < n; i++) {
        int32_t product = a[i] * b[i];
        int16_t quotient = (int16_t)((int16_t)product * -3327);
        out[i] = (int16_t)((product - quotient * 3329) >> 16);
    }
}
