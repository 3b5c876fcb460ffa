#include "mix.h"

void mix(short *restrict out, const short *a, const short *b) {
    for (int i = 0; i < 8; i++)
        out[i] = (short)(a[i] + b[i]);
}
