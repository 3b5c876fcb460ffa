/* Bump allocation from chunks that grow with the arena, so small arenas stay small. */
#include "base/arena.h"

enum { SMALLEST_CHUNK = 8 << 10, LARGEST_CHUNK = 1 << 20 };

struct ArenaChunk {
    struct ArenaChunk *previous;
};

static char *add_chunk(Arena *arena, size_t size) {
    struct ArenaChunk *chunk = memory_resize(NULL, sizeof *chunk + MIN(size, PTRDIFF_MAX));
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    arena->total += size;
    return (char *)(chunk + 1);
}

void *arena_refill(Arena *arena, size_t size) {
    size_t chunk_size = MIN(MAX(arena->total, SMALLEST_CHUNK), LARGEST_CHUNK);
#ifdef __SANITIZE_ADDRESS__
    chunk_size = 0; /* A chunk for each piece lets the sanitizer see overruns. */
#endif
    if (size >= chunk_size / 2)
        return add_chunk(arena, size);
    char *piece = add_chunk(arena, chunk_size);
    arena->next = piece + size;
    arena->left = chunk_size - size;
    return piece;
}

void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_take(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
    char *copy = arena_take(arena, length + 1);
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

void *arena_grow(Arena *arena, const void *items, uint32_t *capacity, size_t item_size) {
    if (*capacity > UINT32_MAX / 2)
        out_of_memory();
    size_t old_size = *capacity * item_size;
    *capacity = *capacity ? 2 * *capacity : item_size > 16 ? 1 : 4;
    void *grown = arena_take(arena, *capacity * item_size);
    return old_size ? memcpy(grown, items, old_size) : grown;
}

void arena_free(Arena *arena) {
    while (arena->chunks) {
        struct ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        memory_free(chunk);
    }
    *arena = (Arena){0};
}
