// Graphs: one row of Floyd and Warshall's shortest paths.
#include "../kernels/kernel.h"

void relax_row(int32_t *row, const int32_t *through, int n) {
    int32_t first_leg = through[n] >> 2;
    for (int j = 0; j < n; j++)
        row[j] = imin(row[j], first_leg + (through[j] >> 2));
}
