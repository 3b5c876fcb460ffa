// Each element comes from one of two arrays, and the other's need not exist.
#include "../kernels/kernel.h"

void pick_source(float *restrict out, const float *near, const float *far, const float *depth,
                 size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = (depth[i] < 0.5f ? near : far)[i];
}
