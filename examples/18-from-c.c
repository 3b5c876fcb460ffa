// From a C file to a faster program.
#include <stdint.h>

struct Image {
    uint8_t *pixels;
    int count;
};

// A store of a byte may change any object, so each trip must load both members again.
void brighten(struct Image *image, uint8_t amount) {
    for (int i = 0; i < image->count; i++) {
        int sum = image->pixels[i] + amount;
        image->pixels[i] = sum > 255 ? 255 : sum;
    }
}

// No store can reach a local variable whose address is never taken.
void brighten_faster(struct Image *image, uint8_t amount) {
    uint8_t *pixels = image->pixels;
    int count = image->count;
    for (int i = 0; i < count; i++) {
        int sum = pixels[i] + amount;
        pixels[i] = sum > 255 ? 255 : sum;
    }
}

// Adds a colour to 320 pixels of three bytes each.
void tint(uint8_t *restrict out, const uint8_t *in, const uint8_t colour[3]) {
    for (int i = 0; i < 3 * 320; i++)
        out[i] = in[i] + colour[i % 3];
}
