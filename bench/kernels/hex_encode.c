// Sixteen bytes as 32 hexadecimal digits.
#include "kernel.h"

INLINE uint8_t digit(unsigned n) {
    return (uint8_t)(n + (n < 10 ? '0' : 'a' - 10));
}

void hex_encode(uint8_t *restrict text, const uint8_t *restrict bytes) {
    for (int i = 0; i < 16; i++) {
        text[2 * i] = digit(bytes[i] >> 4);
        text[2 * i + 1] = digit(bytes[i] & 15);
    }
}
