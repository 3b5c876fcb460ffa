// The sum of the channels' distances between two rows of packed pixels.
#include "../kernels/kernel.h"

int pixel_distance(const uint32_t *a, const uint32_t *b) {
    int sum = 0;
    for (int i = 0; i < 32; i++)
        for (int shift = 0; shift < 32; shift += 8)
            sum += iabs((int)(a[i] >> shift & 255) - (int)(b[i] >> shift & 255));
    return sum;
}
