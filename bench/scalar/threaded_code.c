// An interpreter that jumps from each handler straight to the next.
#include "../kernels/kernel.h"

uint64_t threaded_code(const uint8_t *program, uint64_t *slots, long n) {
    static const void *const handlers[] = {&&add,  &&subtract, &&mix,    &&shift,
                                           &&load, &&store,    &&triple, &&again};
    uint8_t code[16] = {0, 1, 2, 3, 4, 1, 0, 5, 2, 1, 6, 2, 3, 0, 6, 7};
    code[program[0] % 15] = program[1] % 7;
    const uint8_t *at = code;
    uint64_t a = 1, b = 2;
    goto *handlers[*at++];
add:
    a += b;
    goto *handlers[*at++];
subtract:
    b -= a;
    goto *handlers[*at++];
mix:
    a ^= slots[b & 7];
    goto *handlers[*at++];
shift:
    b = b << 1 | 1;
    goto *handlers[*at++];
load:
    b = slots[a & 7];
    goto *handlers[*at++];
store:
    slots[8] = a;
    goto *handlers[*at++];
triple:
    a *= 3;
    goto *handlers[*at++];
again:
    if (--n <= 0)
        return a + b;
    at = code;
    goto *handlers[*at++];
}
