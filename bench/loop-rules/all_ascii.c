// A variable that is only ever set to one value.
#include "../kernels/kernel.h"

int all_ascii(const uint8_t *text, int n) {
    int result = 1;
    for (int i = 0; i < n; i++)
        if (text[i] > 127)
            result = 0;
    return result;
}
