// Coefficients that the stores might change, as far as the types tell.
#include "../kernels/kernel.h"

void polynomial_may_alias(double *y, const double *x, const double *c, int n) {
    for (int i = 0; i < n; i++) {
        double sum = c[7];
        for (int k = 6; k >= 0; k--)
            sum = sum * x[i] + c[k];
        y[i] = sum;
    }
}
