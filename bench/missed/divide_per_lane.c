// Sixteen signed records, each field divided by a constant of its own, among them 1 and a power of
// two.
#include <stdint.h>

void divide_per_lane(int16_t *restrict out, const int16_t *restrict in) {
    static const int16_t unit[6] = {1, 10, 16, 60, 100, 1000};
    for (int record = 0; record < 16; record++)
        for (int i = 0; i < 6; i++)
            out[6 * record + i] = (int16_t)(in[6 * record + i] / unit[i]);
}
