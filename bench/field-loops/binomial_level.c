// Finance: one level of a binomial tree for an American option, in place.
#include "../kernels/kernel.h"

void binomial_level(double *value, const double *exercise, double up, double down, int n) {
    for (int i = 0; i < n; i++) {
        double held = up * value[i + 1] + down * value[i];
        value[i] = held > exercise[i] ? held : exercise[i];
    }
}
