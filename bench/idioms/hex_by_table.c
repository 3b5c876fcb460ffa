// Nibbles to hexadecimal digits, through a string.
#include "../kernels/kernel.h"

void hex_by_table(char *restrict out, const uint8_t *restrict in) {
    for (int i = 0; i < 16; i++) {
        out[2 * i] = "0123456789abcdef"[in[i] >> 4];
        out[2 * i + 1] = "0123456789abcdef"[in[i] & 15];
    }
}
