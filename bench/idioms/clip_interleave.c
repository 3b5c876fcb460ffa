// Two channels of 32 bits, clipped to words and interleaved.
#include "../kernels/kernel.h"

void clip_interleave(int16_t *restrict out, const int32_t *restrict left,
                     const int32_t *restrict right) {
    for (int i = 0; i < 8; i++) {
        out[2 * i] = clip_i16(left[i] >> 8);
        out[2 * i + 1] = clip_i16(right[i] * 3);
    }
}
