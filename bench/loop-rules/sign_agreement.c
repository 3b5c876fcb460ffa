// A sum of small constants that float comparisons choose.
#include "../kernels/kernel.h"

int sign_agreement(const float *a, const float *b, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        sum += (a[i] > 0) == (b[i] > 0) ? 1 : -1;
    return sum;
}
