/* What the two halves of the inventor share: invent.c makes values, and input.c places them. */
#ifndef CHECK_DRAFT_H
#define CHECK_DRAFT_H

#include "check/input.h"

void check_start_draft(Inventor *inventor, uint32_t number, Arena *arena);
void check_invent_arguments(Inventor *inventor, RunInput *input);

static inline uint64_t draw(Inventor *inventor) {
    uint64_t state = inventor->draft.state += 0x9e3779b97f4a7c15U;
    return hash_mix(hash_mix(0, state), state >> 32);
}

static inline uint64_t below(Inventor *inventor, uint64_t end) {
    return draw(inventor) % end;
}

static inline void mark_shared(Inventor *inventor, uint64_t address) {
    inventor->draft.shared[region_of(address) / 64] |= (uint64_t)1 << region_of(address) % 64;
}

#endif
