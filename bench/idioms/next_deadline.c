// The earliest of sixteen deadlines that is still to come.
#include "../kernels/kernel.h"

int32_t next_deadline(const int32_t *deadline, int32_t now) {
    int32_t next = INT32_MAX;
    for (int i = 0; i < 16; i++)
        if (deadline[i] > now && deadline[i] < next)
            next = deadline[i];
    return next;
}
