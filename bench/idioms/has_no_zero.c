// Whether none of 32 bytes is zero; all of them are known to exist.
#include "../kernels/kernel.h"

int has_no_zero(const uint8_t bytes[static 32]) {
    for (int i = 0; i < 32; i++)
        if (bytes[i] == 0)
            return 0;
    return 1;
}
