// The inner loop walks down a column, and the outer one along a row.
#include "../kernels/kernel.h"

void row_times_matrix(double *restrict out, const double *restrict row,
                      const double *restrict matrix, int n) {
    int columns = n / 8, rows = n / 16;
    for (int j = 0; j < columns; j++) {
        double sum = 0;
        for (int k = 0; k < rows; k++)
            sum += row[k] * matrix[k * columns + j];
        out[j] = sum;
    }
}
