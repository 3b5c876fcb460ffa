// A scan whose rare arm holds a call: the common path should keep its values in registers.
#include "../kernels/kernel.h"

static __attribute__((noinline)) void note(volatile uint64_t *to, unsigned value) {
    *to += value;
}

uint64_t rare_call(const uint8_t *x, const uint8_t *y, long n, uint64_t *o1, uint64_t *o2,
                   uint64_t *o3) {
    unsigned last = 0;
    uint64_t from = 0, s1 = 0, s2 = 0, s3 = 0;
    for (long i = 0; i < 16 * n; i++) {
        unsigned value = x[i] + y[i] > 490;
        if (value != last) {
            uint64_t run = i - from;
            s1 += run * last, s2 += run;
            note(o3 + 1, last);
            s3 ^= s1 + s2;
            o1[run > 3] += s1, o2[last] += s2, *o3 = s3;
            last = value, from = i;
        }
    }
    return s1 + s2 + s3 + from;
}
