/* Hash tables in an arena. They cannot be listed, so output never depends on a hash. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/arena.h"

/* A set of items, each found by a hash and a test of equality. `{0}` is empty. */
typedef struct {
    struct TableEntry *entries;
    uint32_t count, capacity;
} Table;

typedef bool TableMatch(const void *item, const void *key);

/* The item with this hash for which `matches(item, key)` holds, or NULL. With no `matches`, the
 * hash itself is the key. */
void *table_find(const Table *table, uint64_t hash, TableMatch *matches, const void *key);
/* The place of that item, made (holding NULL) if there is none. The next call may move it. */
void **table_slot(Arena *arena, Table *table, uint64_t hash, TableMatch *matches, const void *key);

/* Most tables map integers, or pointers as integers, to items. */
void *table_get(const Table *table, uint64_t key);
void **table_at(Arena *arena, Table *table, uint64_t key);
void table_put(Arena *arena, Table *table, uint64_t key, const void *item);
/* The item of a key, which starts as `size` zero bytes and never moves. */
void *table_record(Arena *arena, Table *table, uint64_t key, size_t size);
/* For a table that is a set of integers: adds one, and returns whether it is new. */
bool table_add(Arena *arena, Table *table, uint64_t key);

/* Makes room for so many items at once, which saves growing step by step. */
void table_reserve(Arena *arena, Table *table, uint32_t count);

#define HASH_FACTOR 0x9e3779b97f4a7c15U

static inline uint64_t hash_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * HASH_FACTOR + 0x632be59bd9b4e019U;
    return hash ^ hash >> 29;
}
uint64_t hash_bytes(uint64_t hash, const void *data, size_t size);

#endif
