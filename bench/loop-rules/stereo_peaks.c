// Maxima of words that are carried as int.
#include "../kernels/kernel.h"

void stereo_peaks(int *peaks, const int16_t *sound, int n) {
    int left = 0, right = 0;
    for (int i = 0; i < n; i++) {
        left = imax(left, iabs(sound[2 * i]));
        right = imax(right, iabs(sound[2 * i + 1]));
    }
    peaks[0] = left;
    peaks[1] = right;
}
