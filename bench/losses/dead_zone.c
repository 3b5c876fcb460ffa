// A quantizer that reads its tables only outside the dead zone, and says where the last level is.
// The vector form pays where the branches cannot be learnt, as they are from one repeated input.
#include "../kernels/kernel.h"

int dead_zone(int16_t *rest, int16_t *levels, const uint16_t *restrict step,
              const uint16_t *restrict inverse) {
    int last = -1;
    for (int i = 0; i < 16; i++) {
        int c = rest[i];
        if (iabs(c) > 16000) {
            int level = c * inverse[i] >> 20;
            rest[i] = (int16_t)(c - level * step[i]);
            levels[i] = (int16_t)level;
            if (level)
                last = i;
        } else {
            levels[i] = 0;
            rest[i] = 0;
        }
    }
    return last;
}
