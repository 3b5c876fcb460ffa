// Networking: the ones' complement sum of 16-bit words.
#include "../kernels/kernel.h"

uint16_t internet_checksum(const uint16_t *words, size_t n) {
    uint32_t sum = 0;
    while (n--)
        sum += *words++;
    sum = (sum & 0xffff) + (sum >> 16);
    return (uint16_t)~(sum + (sum >> 16));
}
