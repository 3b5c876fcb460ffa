// Text: Latin-1 from UTF-16, and whether any character did not fit.
#include "../kernels/kernel.h"

int narrow_utf16(uint8_t *out, const uint16_t *in, size_t n) {
    uint16_t seen = 0;
    for (const uint16_t *end = in + n; in != end; in++) {
        seen |= *in;
        *out++ = (uint8_t)*in;
    }
    return seen > 255;
}
