// A recursive filter down each column of an image, in place.
#include "../kernels/kernel.h"

void smooth_columns(float *image, int n) {
    int width = n / 8;
    for (int x = 0; x < width; x++)
        for (int y = 1; y < n / 64; y++)
            image[y * width + x] =
                0.25f * image[y * width + x] + 0.75f * image[(y - 1) * width + x];
}
