// Adds sixteen amounts to their totals, and says whether any sum overflowed.
#include "../kernels/kernel.h"

int checked_totals(int32_t *restrict out, const int32_t *restrict total,
                   const int32_t *restrict amount) {
    int overflowed = 0;
    for (int i = 0; i < 16; i++)
        overflowed |= __builtin_add_overflow(total[i], amount[i], &out[i]);
    return overflowed;
}
