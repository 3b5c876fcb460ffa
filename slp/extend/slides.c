/* Where each lane takes a value and that of the lane before, as in `s1 + s0`, `s2 + s1`, `s3 + s2`,
 * both operands are one vector, slid by a lane. Putting equal values below each other would spoil
 * that. */
#include "slp/extend/extend.h"

enum { LEAST_LANES = 4 };

static uint32_t count_shared(const Term *a, const Term *b) {
    uint32_t count = 0;
    for (uint32_t n = 0; n < 4; n++)
        count += a[n / 2].value == b[n % 2].value;
    return count;
}

bool slp_slides(const Pack *pack, Row *rows) {
    for (uint32_t i = 1; i < pack->count; i++)
        if (count_shared(rows[i - 1], rows[i]) != 1 ||
            (i > 1 && count_shared(rows[i - 2], rows[i])))
            return false;
    return pack->count >= LEAST_LANES;
}

int slp_keeps_sliding(const Matching *m, uint32_t column, Candidate candidate) {
    return m->slides && candidate.value == m->above[!column].value;
}
