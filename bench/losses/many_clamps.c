// The work of clamp_keep_alpha eight times over, in one function: each part should cost what it
// does alone.
#include "../kernels/kernel.h"

void many_clamps(uint8_t *restrict out, const uint8_t *restrict in) {
    for (int i = 0; i < 1024; i += 4) {
        for (int c = 0; c < 3; c++)
            out[i + c] = in[i + c] < 16 ? 16 : in[i + c] > 235 ? 235 : in[i + c];
        out[i + 3] = in[i + 3];
    }
}
