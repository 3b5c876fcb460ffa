// Games: which spheres lie in front of a plane.
#include "../kernels/kernel.h"

void cull_spheres(uint8_t *restrict visible, const float *spheres, const float *plane, int n) {
    for (int i = 0; i < n; i++, spheres += 4)
        visible[i] =
            spheres[0] * plane[0] + spheres[1] * plane[1] + spheres[2] * plane[2] + plane[3] >
            -spheres[3];
}
