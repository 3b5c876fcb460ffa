// A walk along a chain of candidates, most of which fail the first test and skip to the next.
#include "../kernels/kernel.h"

unsigned hash_chain(const uint8_t *text, const uint8_t *links, long n) {
    unsigned best = 0, at = links[0];
    for (long tries = 16 * n; tries > 0; tries--) {
        if (text[at + best] == text[256 + best]) {
            unsigned length = 0;
            while (length < 32 && text[at + length] == text[256 + length])
                length++;
            best = length > best ? length : best;
        }
        at = links[at + (tries & 255)];
    }
    return best + at;
}
