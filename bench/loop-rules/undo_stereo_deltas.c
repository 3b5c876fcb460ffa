// Running sums of two interleaved channels, in place. Scalar code waits for each store.
#include "../kernels/kernel.h"

void undo_stereo_deltas(float *x, int n) {
    for (int i = 2; i < n; i++)
        x[i] += x[i - 2];
}
