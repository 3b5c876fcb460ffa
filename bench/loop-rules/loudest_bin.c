// The index of a maximum, written with no variable for the maximum itself.
#include "../kernels/kernel.h"

int loudest_bin(const int32_t *power, int n) {
    int best = 0;
    for (int i = 1; i < n; i++)
        if (power[i] > power[best])
            best = i;
    return best;
}
