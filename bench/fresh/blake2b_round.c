// Cryptography: the column and diagonal steps of a BLAKE2b round.
#include "../kernels/kernel.h"

INLINE void mix(uint64_t *v, int a, int b, int c, int d, uint64_t x, uint64_t y) {
    v[a] += v[b] + x, v[d] = rotl64(v[d] ^ v[a], 32);
    v[c] += v[d], v[b] = rotl64(v[b] ^ v[c], 40);
    v[a] += v[b] + y, v[d] = rotl64(v[d] ^ v[a], 48);
    v[c] += v[d], v[b] = rotl64(v[b] ^ v[c], 1);
}

void blake2b_round(uint64_t *restrict out, const uint64_t *restrict in,
                   const uint64_t *restrict m) {
    uint64_t v[16];
    for (int i = 0; i < 16; i++)
        v[i] = in[i];
    for (int i = 0; i < 4; i++)
        mix(v, i, 4 + i, 8 + i, 12 + i, m[2 * i], m[2 * i + 1]);
    for (int i = 0; i < 4; i++)
        mix(v, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4, m[8 + 2 * i], m[9 + 2 * i]);
    for (int i = 0; i < 16; i++)
        out[i] = v[i];
}
