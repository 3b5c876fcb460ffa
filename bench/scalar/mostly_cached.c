// A look-up that mostly returns at once: only the slow path should save registers.
#include "../kernels/kernel.h"

static __attribute__((noinline)) uint64_t work(volatile uint64_t *from) {
    return *from * 31;
}

uint64_t mostly_cached(uint64_t *cache, uint64_t *source, uint64_t *log) {
    if (cache[0] != source[0])
        return cache[1] + source[1];
    cache[1] = work(source + 1);
    log[0] += work(source + 2);
    return cache[2] + source[3];
}
