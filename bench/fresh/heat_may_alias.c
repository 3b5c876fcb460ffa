// Simulation: a five-point stencil on twelve doubles, written without restrict.
#include "../kernels/kernel.h"

void heat_may_alias(double *out, const double *up, const double *row, const double *down,
                    double k) {
    for (int i = 0; i < 12; i++)
        out[i] = row[i + 1] + k * (up[i + 1] + down[i + 1] + row[i] + row[i + 2] - 4 * row[i + 1]);
}
