// The area between each two samples of a product: each value serves two trips.
#include "../kernels/kernel.h"

void trapezoids(float *restrict area, const float *force, const float *speed, size_t n) {
    float before = 0;
    for (size_t i = 0; i < n; i++) {
        float power = force[i] * speed[i];
        area[i] = 0.5f * (power + before);
        before = power;
    }
}
