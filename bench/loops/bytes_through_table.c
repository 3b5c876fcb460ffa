// Look-ups in a table of 256 bytes: nothing here may be slower than the scalar loop.
#include "../kernels/kernel.h"

void bytes_through_table(uint8_t *restrict out, const uint8_t *restrict in,
                         const uint8_t *restrict table, size_t n) {
    for (size_t i = 0; i < n; i++)
        out[i] = table[in[i]];
}
