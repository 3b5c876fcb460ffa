// Radio: the power of complex samples of 8 bits.
#include "../kernels/kernel.h"

void iq_power(uint16_t *power, const int8_t *iq, size_t n) {
    for (size_t i = 0; i < n; i++)
        power[i] = (uint16_t)(iq[2 * i] * iq[2 * i] + iq[2 * i + 1] * iq[2 * i + 1]);
}
