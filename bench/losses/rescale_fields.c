// Two adjacent arrays of words, each read under the same condition.
#include "../kernels/kernel.h"

typedef struct {
    int16_t gains[16], offsets[16];
} Calibration;

void rescale_fields(int16_t *restrict out, const int16_t *restrict in,
                    const int32_t *restrict floors, const Calibration *restrict c) {
    for (int i = 0; i < 16; i++)
        out[i] = in[i] > floors[i] ? (int16_t)(in[i] * c->gains[i] + c->offsets[i]) : 0;
}
