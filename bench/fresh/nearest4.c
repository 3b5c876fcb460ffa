// Vector search: the squared distances from a 16-byte query to four centroids.
#include "../kernels/kernel.h"

void nearest4(int *restrict out, const uint8_t *restrict query, const uint8_t *restrict centroids) {
    for (int c = 0; c < 4; c++) {
        int sum = 0;
        for (int i = 0; i < 16; i++) {
            int difference = query[i] - centroids[16 * c + i];
            sum += difference * difference;
        }
        out[c] = sum;
    }
}
