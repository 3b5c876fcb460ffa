// Differences from neighbours at run-time distances: the distances belong outside the loop.
#include "../kernels/kernel.h"

void previous_row(uint8_t *out, const uint8_t *in, long n) {
    long pixel = 1 + (in[0] & 3), row = 64 + in[1];
    for (long i = 512; i < 512 + 16 * n; i++)
        out[i] = (uint8_t)(in[i] - in[i - pixel] - in[i - row] + in[i - row - pixel]);
}
