// Animation: four points moved by a 3x4 matrix, and blended with their old places.
#include "../kernels/kernel.h"

void skin_vertices(float *restrict out, const float *restrict p, const float *restrict m,
                   float weight) {
    for (int i = 0; i < 4; i++, out += 3, p += 3)
        for (int row = 0; row < 3; row++) {
            const float *r = m + 4 * row;
            float moved = r[0] * p[0] + r[1] * p[1] + r[2] * p[2] + r[3];
            out[row] = p[row] + weight * (moved - p[row]);
        }
}
