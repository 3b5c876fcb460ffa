// A running sum that is stored in each step, since it may lie among its terms.
#include "../kernels/kernel.h"

void total_may_alias(uint32_t *total, const uint8_t *in) {
    for (int i = 0; i < 32; i++)
        *total += in[i];
}
