// Genetics: how many bases are G or C.
#include "../kernels/kernel.h"

size_t gc_content(const char *bases, size_t n) {
    size_t count = 0;
    for (size_t i = 0; i < n; i++)
        count += bases[i] == 'G' || bases[i] == 'C';
    return count;
}
