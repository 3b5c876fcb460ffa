// Halves one plane of an image, with the unsigned arithmetic of indices that such code often has.
#include "../kernels/kernel.h"

void dim_plane(uint8_t *restrict out, const uint8_t *in, int n) {
    unsigned width = (unsigned)n;
    for (unsigned row = 0; row < 2; row++)
        for (unsigned i = 0; i < width; i++)
            out[row * width + i] = in[row * width + i] >> 1;
}
