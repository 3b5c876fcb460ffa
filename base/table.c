/* Open addressing with linear probing, at most half full. */
#include "base/table.h"

#include "base/bits.h"

struct TableEntry {
    uint64_t hash;
    void *item; /* NULL in a free entry. */
};

/* Multiplied twice: after once, keys that lie a fixed stride apart can pile up. Hashes in a row
 * stay in short rows, which saves cache misses in a large table. */
static uint64_t first_index(uint64_t hash) {
    return (hash_mix(0, hash / 8) * HASH_FACTOR >> 32) + hash % 8;
}

static inline struct TableEntry *probe(const Table *table, uint64_t hash, TableMatch *matches,
                                       const void *key) {
    for (uint64_t at = first_index(hash);; at++) {
        struct TableEntry *entry = &table->entries[at & (table->capacity - 1)];
        if (!entry->item || (entry->hash == hash && (!matches || matches(entry->item, key))))
            return entry;
    }
}

static bool never(const void *item, const void *key) {
    (void)item, (void)key;
    return false;
}

void table_reserve(Arena *arena, Table *table, uint32_t count) {
    Table old = *table;
    table->capacity = (uint32_t)next_power_of_two(2 * (uint64_t)MAX(count, old.count));
    table->entries = NEW_ARRAY(arena, struct TableEntry, table->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.entries[i].item)
            *probe(table, old.entries[i].hash, never, NULL) = old.entries[i];
}

void *table_find(const Table *table, uint64_t hash, TableMatch *matches, const void *key) {
    return table->count ? probe(table, hash, matches, key)->item : NULL;
}

void **table_slot(Arena *arena, Table *table, uint64_t hash, TableMatch *matches, const void *key) {
    if (2 * table->count >= table->capacity)
        table_reserve(arena, table, MAX(table->capacity, 8));
    struct TableEntry *entry = probe(table, hash, matches, key);
    table->count += !entry->item;
    entry->hash = hash;
    return &entry->item;
}

void *table_get(const Table *table, uint64_t key) {
    return table_find(table, key, NULL, NULL);
}

void **table_at(Arena *arena, Table *table, uint64_t key) {
    return table_slot(arena, table, key, NULL, NULL);
}

void table_put(Arena *arena, Table *table, uint64_t key, const void *item) {
    *table_at(arena, table, key) = (void *)item;
}

void *table_record(Arena *arena, Table *table, uint64_t key, size_t size) {
    void **slot = table_at(arena, table, key);
    return *slot = *slot ? *slot : arena_alloc(arena, size);
}

bool table_add(Arena *arena, Table *table, uint64_t key) {
    uint32_t before = table->count;
    table_put(arena, table, key, table);
    return table->count > before;
}

uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
    const unsigned char *bytes = data;
    uint64_t word = 0;
    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_mix(hash, word);
    }
    for (word = size; size; size--)
        word = word << 8 | bytes[size - 1];
    return hash_mix(hash, word);
}
