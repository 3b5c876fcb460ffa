// Samples times a Q15 gain, rounded, added to a mix and saturated.
#include "../kernels/kernel.h"

void gain_q15(int16_t *restrict mix, const int16_t *restrict in, const int16_t *restrict gain,
              int n) {
    for (int i = 0; i < n; i++)
        mix[i] = clip_i16(mix[i] + (int16_t)((in[i] * gain[i] + 0x4000) >> 15));
}
