// The pivot search of a solver: a NaN wins, so the maximum is not the usual compare and select.
#include "../kernels/kernel.h"

int largest_magnitude(const float *x, int n) {
    int at = 0;
    float most = __builtin_fabsf(x[0]);
    for (int i = 1; i < n; i++) {
        if (__builtin_fabsf(x[i]) <= most)
            continue;
        at = i;
        most = __builtin_fabsf(x[i]);
    }
    return at;
}
