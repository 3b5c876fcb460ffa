// Linear algebra: a plane rotation of two vectors, whose strides are known only at run time.
#include "../kernels/kernel.h"

void rotate_strided(float *x, float *y, float c, float s, int n) {
    int stride = n / 512 + 1;
    for (int i = 0; i < n; i++) {
        float a = x[i * stride], b = y[i * stride];
        x[i * stride] = c * a + s * b;
        y[i * stride] = c * b - s * a;
    }
}
