// slpc cannot tell that the colours repeat. Rewrite the loop so that it can, then grade its output:
//
//   slpc mine.c --emit=ir | slpc grade examples/exercises/18-from-c.c -
//
// reference: ../18-from-c.c
// function: tint
// limit: cycles 500
// limit: lane-bits 8
#include <stdint.h>

void tint(uint8_t *restrict out, const uint8_t *in, const uint8_t colour[3]) {
    for (int i = 0; i < 3 * 320; i++)
        out[i] = in[i] + colour[i % 3];
}
