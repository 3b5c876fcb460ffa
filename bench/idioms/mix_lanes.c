// Eight running hashes that end in scalar code, so that no store and no sum starts a graph.
#include "../kernels/kernel.h"

uint32_t mix_lanes(const uint32_t *words) {
    uint32_t lanes[8] = {1, 2, 3, 5, 7, 11, 13, 17};
#pragma nounroll
    for (int row = 0; row < 32; row++)
        for (int i = 0; i < 8; i++)
            lanes[i] = rotl32(lanes[i] + words[8 * row + i], 5) ^ (lanes[i] >> 3);
    uint32_t hash = 0;
    for (int i = 0; i < 8; i++)
        hash = rotl32(hash, 7) ^ lanes[i];
    return hash;
}
