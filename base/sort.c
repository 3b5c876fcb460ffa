/* Merge sort, from runs of one item upward. */
#include "base/sort.h"

#include "base/arena.h"

void sort_items(void *items, size_t count, size_t size, SortOrder *compare, const void *context) {
    Arena scratch = {0};
    uint64_t few[512];
    char *spare = count * size <= sizeof few ? (char *)few : arena_alloc(&scratch, count * size);
    for (size_t run = 1; run < count; run *= 2)
        for (size_t start = 0; start + run < count; start += 2 * run) {
            char *to = (char *)items + start * size, *right = to + run * size;
            const char *end = (char *)items + MIN(start + 2 * run, count) * size;
            if (compare(right - size, right, context) <= 0)
                continue;
            const char *left = memcpy(spare, to, run * size);
            for (; to < right; to += size) {
                bool from_right = right < end && compare(left, right, context) > 0;
                memcpy(to, from_right ? right : left, size);
                right += from_right ? size : 0;
                left += from_right ? 0 : size;
            }
        }
    arena_free(&scratch);
}
