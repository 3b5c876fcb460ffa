// A bit for each comma in 64 bytes of text, as two words.
#include "../kernels/kernel.h"

void comma_masks(uint32_t *restrict masks, const uint8_t *text) {
    for (int word = 0; word < 2; word++) {
        uint32_t mask = 0;
        for (int i = 0; i < 32; i++)
            mask |= (uint32_t)(text[32 * word + i] == ',') << i;
        masks[word] = mask;
    }
}
