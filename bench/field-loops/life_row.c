// Cellular automata: a row of Conway's Life.
#include "../kernels/kernel.h"

void life_row(uint8_t *restrict next, const uint8_t *above, const uint8_t *row,
              const uint8_t *below, int n) {
    for (int x = 1; x <= n; x++) {
        int around = above[x - 1] + above[x] + above[x + 1] + row[x - 1] + row[x + 1] +
                     below[x - 1] + below[x] + below[x + 1];
        next[x] = around == 3 || (around == 2 && row[x]);
    }
}
