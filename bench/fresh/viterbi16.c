// Telecoms: one add-compare-select step of a Viterbi decoder with sixteen states.
#include "../kernels/kernel.h"

void viterbi16(int16_t *restrict next, const int16_t *restrict old,
               const int16_t *restrict branch) {
    for (int i = 0; i < 8; i++) {
        next[2 * i] =
            (int16_t)imax((int16_t)(old[i] + branch[i]), (int16_t)(old[i + 8] - branch[i]));
        next[2 * i + 1] =
            (int16_t)imax((int16_t)(old[i] - branch[i]), (int16_t)(old[i + 8] + branch[i]));
    }
}
