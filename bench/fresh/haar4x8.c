// Wavelets: one level of the integer Haar transform of a tile, rows and then columns.
#include "../kernels/kernel.h"

void haar4x8(int *restrict out, const int *restrict in) {
    int rows[64];
    for (int y = 0; y < 4; y++)
        for (int x = 0; x < 8; x++) {
            int a = in[16 * y + 2 * x], b = in[16 * y + 2 * x + 1];
            rows[16 * y + x] = (a + b) >> 1;
            rows[16 * y + 8 + x] = a - b;
        }
    for (int y = 0; y < 2; y++)
        for (int x = 0; x < 16; x++) {
            int a = rows[32 * y + x], b = rows[32 * y + 16 + x];
            out[16 * y + x] = (a + b) >> 1;
            out[32 + 16 * y + x] = a - b;
        }
}
