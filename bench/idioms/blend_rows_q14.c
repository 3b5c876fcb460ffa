// Four rows of words mixed by four weights from memory, as in a vertical resampler.
#include "../kernels/kernel.h"

void blend_rows_q14(int16_t *restrict out, const int16_t *restrict rows,
                    const int16_t *restrict w) {
    for (int i = 0; i < 16; i++)
        out[i] = clip_i16(
            (rows[i] * w[0] + rows[i + 32] * w[1] + rows[i + 64] * w[2] + rows[i + 96] * w[3]) >>
            14);
}
