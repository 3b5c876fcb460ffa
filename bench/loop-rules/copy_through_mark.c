// An early exit that clang joins with the counted one.
#include "../kernels/kernel.h"

void copy_through_mark(int32_t out[restrict static 1024], const int32_t in[static 1024], int n) {
    for (int i = 0; i < 1000; i++) {
        out[i] = in[i] + n;
        if (in[i] == 0x7654321)
            break;
    }
}
