// With a trip for each pixel, every index is a constant or moves by one.
#include <stdint.h>

void tint(uint8_t *restrict out, const uint8_t *in, const uint8_t colour[3]) {
    for (int i = 0; i < 3 * 320; i += 3)
        for (int k = 0; k < 3; k++)
            out[i + k] = in[i + k] + colour[k];
}
