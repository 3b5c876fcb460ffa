// Machine learning: a step of the Adam optimizer.
#include "../kernels/kernel.h"

void adam_step(float *weights, float *mean, float *square, const float *gradient, int n) {
    for (int i = 0; i < n; i++) {
        float g = gradient[i];
        mean[i] = 0.9f * mean[i] + 0.1f * g;
        square[i] = 0.999f * square[i] + 0.001f * g * g;
        weights[i] -= 0.001f * mean[i] / (sqrtf(square[i]) + 1e-8f);
    }
}
