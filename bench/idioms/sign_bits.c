// The top bit of each of 16 bytes, gathered into a mask.
#include "../kernels/kernel.h"

uint32_t sign_bits(const uint8_t *in) {
    uint32_t mask = 0;
    for (int i = 0; i < 16; i++)
        mask |= (uint32_t)(in[i] >> 7) << i;
    return mask;
}
