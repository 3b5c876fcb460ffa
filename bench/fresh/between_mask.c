// Databases: one bit for each of 32 keys that lies in a range.
#include "../kernels/kernel.h"

uint32_t between_mask(const int *keys, int low, int high) {
    uint32_t mask = 0;
    for (int i = 0; i < 32; i++)
        mask |= (uint32_t)((keys[i] >= low) & (keys[i] <= high)) << i;
    return mask;
}
