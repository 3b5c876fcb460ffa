// A clamp on the chain from one sample to the next, as in ADPCM.
#include "../kernels/kernel.h"

void clamped_deltas(int16_t out[restrict static 1024], const int8_t in[static 1024], int n) {
    int level = 0;
    for (int i = 0; i < n; i++) {
        level += in[i] * 16;
        level = level > 32767 ? 32767 : level < -32768 ? -32768 : level;
        out[i] = (int16_t)level;
    }
}
