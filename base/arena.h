/* Memory that is handed out piece by piece and freed all at once. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define SWAP(a, b)                 \
    do {                           \
        __typeof__(a) held_ = (a); \
        (a) = (b);                 \
        (b) = held_;               \
    } while (0)

/* `Arena arena = {0}` is an empty arena. */
typedef struct {
    struct ArenaChunk *chunks;
    char *next;
    size_t left, total;
} Arena;

/* Starts a new chunk; arena_take calls it. */
void *arena_refill(Arena *arena, size_t size);

/* Returns memory that is not cleared, aligned to 8 bytes. Never returns NULL. */
static inline void *arena_take(Arena *arena, size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (size >= arena->left)
        return arena_refill(arena, size);
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}
/* The same, zeroed. */
static inline void *arena_alloc(Arena *arena, size_t size) {
    return memset(arena_take(arena, size), 0, size);
}
void *arena_copy(Arena *arena, const void *data, size_t size);
/* Copies `length` characters and ends them with a NUL. */
char *arena_string(Arena *arena, const char *text, size_t length);
/* Frees everything, and leaves the arena empty and usable. */
void arena_free(Arena *arena);

#define NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))
#define COPY_ARRAY(arena, Type, items, count) \
    ((Type *)arena_copy(arena, items, sizeof(Type) * (size_t)(count)))

/* A growing array in an arena; `{0}` is empty. A push may move the items. */
#define VEC(Type)                 \
    struct {                      \
        Type *items;              \
        uint32_t count, capacity; \
    }
#define VEC_PUSH(arena, vec, ...)                                                           \
    do {                                                                                    \
        __typeof__(*(vec).items) pushed_ = __VA_ARGS__;                                     \
        if ((vec).count == (vec).capacity)                                                  \
            (vec).items = arena_grow(arena, (vec).items, &(vec).capacity, sizeof(pushed_)); \
        (vec).items[(vec).count++] = pushed_;                                               \
    } while (0)
#define VEC_FORGET(vec) ((vec).count = (vec).capacity = 0)
#define VEC_POP(vec) ((vec).items[--(vec).count])
#define VEC_LAST(vec) ((vec).items[(vec).count - 1])
/* Gives `item` a copy of each item in turn, those that the body pushes included. */
#define VEC_EACH(item, vec)                                                          \
    for (uint32_t item##_index = 0, item##_go = 1; item##_go; item##_go = 0)         \
        for (__typeof__(*(vec).items) item;                                          \
             item##_index < (vec).count && (item = (vec).items[item##_index], true); \
             item##_index++)

/* Doubles an array's capacity; VEC_PUSH calls it. */
void *arena_grow(Arena *arena, const void *items, uint32_t *capacity, size_t item_size);

#endif
