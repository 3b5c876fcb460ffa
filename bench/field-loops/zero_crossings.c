// Speech: how often a signal changes its sign.
#include "../kernels/kernel.h"

int zero_crossings(const int16_t *samples, int n) {
    int count = 0;
    for (int i = 1; i < n; i++)
        count += (samples[i - 1] < 0) != (samples[i] < 0);
    return count;
}
