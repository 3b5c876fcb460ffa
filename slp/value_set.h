/* A set of as many values as two bundles hold, numbered in the order in which they came. It lives
 * on the stack, and emptying it takes time in proportion to its use. */
#ifndef SLP_VALUE_SET_H
#define SLP_VALUE_SET_H

#include "slp/graph.h"

typedef struct {
    uint32_t count, slot_mask;
    IrValue *members[2 * MAX_LANES];
    uint16_t slots[8 * MAX_LANES]; /* A hash table: 0, or 1 + the number of a member. */
} ValueSet;

/* Makes an empty set with room for `most` values. */
static inline void slp_empty_set(ValueSet *set, uint32_t most) {
    assert(most <= COUNT(set->members));
    uint32_t size = 16;
    while (size < 4 * most)
        size *= 2;
    set->count = 0;
    set->slot_mask = size - 1;
    memset(set->slots, 0, size * sizeof *set->slots);
}

static inline uint32_t slp_slot_of(const ValueSet *set, const IrValue *value) {
    uint32_t slot = (uint32_t)hash_mix(0, (uintptr_t)value) & set->slot_mask;
    while (set->slots[slot] && set->members[set->slots[slot] - 1] != value)
        slot = (slot + 1) & set->slot_mask;
    return slot;
}

static inline bool slp_has_value(const ValueSet *set, const IrValue *value) {
    return set->slots[slp_slot_of(set, value)] != 0;
}

/* The number of a value, which is added if it is new. */
static inline uint32_t slp_number_value(ValueSet *set, IrValue *value) {
    uint16_t *slot = &set->slots[slp_slot_of(set, value)];
    if (!*slot) {
        set->members[set->count++] = value;
        *slot = (uint16_t)set->count;
    }
    return *slot - 1U;
}

/* Returns whether it is new. */
static inline bool slp_add_value(ValueSet *set, IrValue *value) {
    uint32_t before = set->count;
    return slp_number_value(set, value) == before;
}

#endif
