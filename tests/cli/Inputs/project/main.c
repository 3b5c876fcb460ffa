#include <stdio.h>

#include "mix.h"

int main(void) {
    short a[8] = {1, 2, 3, 4, 5, 6, 7, 8}, out[8];
    mix(out, a, a);
    printf("mixed %d %d\n", out[0], out[7]);
    return 0;
}
