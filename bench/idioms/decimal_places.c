// Digits times the powers of ten, in 64 bits.
#include "../kernels/kernel.h"

uint64_t decimal_places(const uint8_t *digits) {
    uint64_t number = 0;
    for (int i = 0; i < 16; i++)
        number = number * 10 + digits[i];
    return number;
}
