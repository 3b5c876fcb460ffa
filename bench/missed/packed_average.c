// Rounded means of bytes that lie eight to a 64-bit word and are taken out by shifts.
#include <stdint.h>

void packed_average(uint64_t *restrict out, const uint64_t *restrict a,
                    const uint64_t *restrict b) {
    for (int i = 0; i < 8; i++) {
        uint64_t word = 0;
        for (int at = 0; at < 64; at += 8)
            word |= (((a[i] >> at & 255) + (b[i] >> at & 255) + 1) >> 1) << at;
        out[i] = word;
    }
}
