// A running sum that saturates, written with a branch on its sign, which is anybody's guess.
#include "../kernels/kernel.h"

int32_t track_level(const int32_t *in, long n) {
    int32_t level = 0;
    for (long i = 0; i < 4 * n; i++) {
        int32_t kept = level >> 1, sum = (int32_t)((uint32_t)kept + (uint32_t)in[i]);
        if (sum >= 0)
            level = (kept & in[i]) < 0 ? INT32_MIN : sum;
        else
            level = (kept | in[i]) >= 0 ? INT32_MAX : sum;
    }
    return level;
}
