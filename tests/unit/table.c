/* Keys that lie a fixed stride apart, as offsets and constants do, must spread over a table. */
#include "base/table.h"
#include "base/sort.h"
#include "tests/unit/support.h"

enum { KEYS = 20000, LONGEST_RUN = 400 };

static int compare_places(const void *a, const void *b, const void *context) {
    (void)context;
    uintptr_t x = *(const uintptr_t *)a, y = *(const uintptr_t *)b;
    return (x > y) - (x < y);
}

/* The most entries in a row that are taken, which bounds the steps of a search. */
static uint32_t longest_run(uint64_t stride) {
    Arena arena = {0};
    Table table = {0};
    uintptr_t *places = NEW_ARRAY(&arena, uintptr_t, KEYS), step = UINTPTR_MAX;
    table_reserve(&arena, &table, KEYS);
    for (uint32_t i = 0; i < KEYS; i++) {
        void **slot = table_at(&arena, &table, i * stride);
        *slot = &places[i];
        places[i] = (uintptr_t)slot;
    }
    for (uint32_t i = 0; i < KEYS; i++)
        ck_assert_ptr_eq(table_get(&table, i * stride), &places[i]);
    sort_items(places, KEYS, sizeof *places, compare_places, NULL);
    for (uint32_t i = 1; i < KEYS; i++)
        step = MIN(step, places[i] - places[i - 1]);
    uint32_t longest = 1;
    for (uint32_t i = 1, run = 1; i < KEYS; i++) {
        run = places[i] - places[i - 1] == step ? run + 1 : 1;
        longest = MAX(longest, run);
    }
    arena_free(&arena);
    return longest;
}

START_TEST(strided_keys_spread) {
    /* One multiplication by the golden ratio would pile up the keys of the last four. */
    static const uint64_t strides[] = {1,          3,    8,      4096,         1ULL << 32,
                                       1ULL << 48, 7264, 112592, 8 * 832040ULL};
    for (size_t i = 0; i < COUNT(strides); i++)
        ck_assert_uint_le(longest_run(strides[i]), LONGEST_RUN);
}
END_TEST

SUITE(table, strided_keys_spread)
