// Each sample gains half of the one before. One store for all would wait for the whole chain.
#include "../kernels/kernel.h"

void decay_in_place(float *a) {
    for (int i = 1; i < 9; i++)
        a[i] = a[i - 1] * 0.5f + a[i];
}
