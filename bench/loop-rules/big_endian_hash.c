// Words that are put together from bytes, the highest first, as in a file format.
#include "../kernels/kernel.h"

uint32_t big_endian_hash(const uint8_t in[static 4096], int n) {
    uint32_t hash = 1;
    for (int i = 0; i < n; i++, in += 4) {
        uint32_t word = (uint32_t)in[0] << 24 | in[1] << 16 | in[2] << 8 | in[3];
        hash = (hash ^ word) + (hash >> 3);
    }
    return hash;
}
