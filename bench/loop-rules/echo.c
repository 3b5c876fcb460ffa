// Adds what was heard a while ago, at a distance that is known only at run time.
#include "../kernels/kernel.h"

void echo(float *sound, size_t n) {
    size_t delay = n / 64 * 16;
    for (size_t i = delay; i < n; i++)
        sound[i] += 0.5f * sound[i - delay];
}
