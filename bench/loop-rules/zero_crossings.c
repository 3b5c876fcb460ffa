// A count beside a value of the trip before, of the same type.
#include "../kernels/kernel.h"

int zero_crossings(const int16_t *sound, size_t n) {
    int count = 0, was_negative = 0;
    for (size_t i = 0; i < n; i++) {
        int is_negative = sound[i] < 0;
        count += is_negative != was_negative;
        was_negative = is_negative;
    }
    return count;
}
