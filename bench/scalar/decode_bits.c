// A binary arithmetic decoder: each bit steers first the interval, and then its caller.
#include "../kernels/kernel.h"

INLINE int next_bit(uint32_t *state, uint32_t odds) {
    uint32_t range = state[0], split = (range >> 8) * odds + 1;
    int bit = (state[1] ^ state[3]) >= split;
    if (bit) {
        state[1] -= split;
        range -= split;
    } else {
        range = split;
    }
    int shift = __builtin_clz(range | 1);
    state[0] = range << shift;
    state[2] += (uint32_t)shift;
    state[3] = (state[3] ^ state[0] >> 3) * 5 + 1;
    return bit;
}

void decode_bits(uint8_t *runs, uint32_t *state, const uint8_t *odds, long n) {
    for (long i = 0; i < 4 * n; i++)
        if (next_bit(state, odds[i]))
            runs[i] = (uint8_t)(state[0] >> 24);
}
