// Look-ups in a table, between stores that may overlap the input.
#include "../kernels/kernel.h"

void hex_may_alias(char *out, const uint8_t *in) {
    for (int i = 0; i < 16; i++) {
        out[2 * i] = "0123456789abcdef"[in[i] >> 4];
        out[2 * i + 1] = "0123456789abcdef"[in[i] & 15];
    }
}
