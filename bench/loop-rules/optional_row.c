// A row of pixels from luma and chroma, and the row below if there is one. The body is too long for
// clang to unswitch.
#include "../kernels/kernel.h"

INLINE uint8_t to_pixel(int v) {
    return (uint8_t)(v < 0 ? 0 : v > 16383 ? 255 : v >> 6);
}

INLINE void convert(uint8_t *pixel, int y, int u, int v) {
    int luma = y * 19077 >> 8;
    pixel[0] = to_pixel(luma + (v * 26149 >> 8) - 14234);
    pixel[1] = to_pixel(luma - (u * 6419 >> 8) - (v * 13320 >> 8) + 8708);
    pixel[2] = to_pixel(luma + (u * 33050 >> 8) - 17685);
    pixel[3] = 255;
}

void optional_row(uint8_t *restrict top, uint8_t *restrict bottom, const uint8_t *restrict luma,
                  const uint8_t *restrict chroma, long n) {
    for (long i = 0; i < n / 2; i++) {
        int u = chroma[2 * i], v = chroma[2 * i + 1];
        convert(top + 8 * i, luma[2 * i], u, v);
        convert(top + 8 * i + 4, luma[2 * i + 1], u, v);
        if (bottom) {
            convert(bottom + 8 * i, luma[n + 2 * i], u, v);
            convert(bottom + 8 * i + 4, luma[n + 2 * i + 1], u, v);
        }
    }
}
