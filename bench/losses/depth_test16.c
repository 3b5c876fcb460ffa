// Sixteen depths, each stored only if it is nearer than the one there.
#include "../kernels/kernel.h"

void depth_test16(int32_t *restrict depth, uint32_t *restrict colour, const int32_t *restrict z,
                  uint32_t ink) {
    for (int i = 0; i < 16; i++)
        if (z[i] < depth[i])
            depth[i] = z[i], colour[i] = ink;
}
