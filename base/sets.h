/* Disjoint sets of small numbers. An array of zeros has each number in a set of its own. */
#ifndef BASE_SETS_H
#define BASE_SETS_H

#include <stdint.h>

/* The member by which the set is known. An entry is 0 for that one, and else 1 + another member. */
static inline uint32_t set_of(uint32_t *sets, uint32_t member) {
    for (; sets[member]; member = sets[member] - 1)
        if (sets[sets[member] - 1])
            sets[member] = sets[sets[member] - 1];
    return member;
}

/* The joined set is known as that of `b` was. */
static inline void join_sets(uint32_t *sets, uint32_t a, uint32_t b) {
    if (set_of(sets, a) != set_of(sets, b))
        sets[set_of(sets, a)] = 1 + set_of(sets, b);
}

#endif
