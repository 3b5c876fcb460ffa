// An interpreter whose operands are fields of a word, and index slots of sixteen bytes.
#include "../kernels/kernel.h"

typedef struct {
    uint64_t value, tag;
} Slot;

void register_machine(Slot *slots, const uint32_t *code, long n) {
    for (long i = 0; i < 16 * n; i++) {
        uint32_t word = code[i & 63];
        Slot *to = &slots[word >> 7 & 63];
        const Slot *from = &slots[word >> 16 & 63];
        switch (word & 7) {
        case 1: to->value += from->value; break;
        case 2: to->value ^= from->tag; break;
        case 3: to->tag = from->value * 3; break;
        case 4: to->tag -= word >> 24; break;
        case 5: to->value = from->value >> 1; break;
        default: break;
        }
    }
}
