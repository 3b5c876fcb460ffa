// Tables that are indexed by signed differences: the indices need no extension.
#include "../kernels/kernel.h"

int table_differences(const uint8_t *row, const int8_t *table, long n) {
    const int8_t *middle = table + 512;
    int state = 0;
    for (long i = 0; i < 4 * n; i++)
        state = middle[(int8_t)state - row[i]] + middle[(row[i] - row[i + 1] + 4) >> 1];
    return state;
}
