// A conditional store, whose condition soon holds nowhere; and one whose condition holds in long
// runs.
#include "../kernels/kernel.h"

void keep_larger(float *restrict peak, float *restrict late, const float *in, int n) {
    for (int i = 0; i < n; i++) {
        if (in[i] > peak[i])
            peak[i] = in[i];
        if (i > n / 4)
            late[i] = in[i];
    }
}
