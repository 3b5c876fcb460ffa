// Storage: the two parity bytes of RAID 6, for one more disk.
#include "../kernels/kernel.h"

void raid6_parity(uint8_t *p, uint8_t *q, const uint8_t *disk, size_t n) {
    for (size_t i = 0; i < n; i++) {
        uint8_t data = disk[i], old = q[i];
        p[i] ^= data;
        q[i] = (uint8_t)(old << 1 ^ (old & 0x80 ? 0x1d : 0) ^ data);
    }
}
