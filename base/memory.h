/* The heap under arenas and texts, and what happens when it runs out. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Like realloc, but never returns NULL. The memory is aligned to 16 bytes. */
void *memory_resize(void *memory, size_t size);
void memory_free(void *memory);

/* Calls `work`, and returns true. If memory runs out meanwhile, it abandons the work, frees all
 * that the work had allocated, and returns false. So no caller of memory_resize needs a check. */
bool memory_guard(void (*work)(void *context), void *context);

/* For a child process that goes on in its parent's stead: the innermost guard becomes its own. */
void memory_inherit_guard(void);

/* Returns from the innermost memory_guard, or aborts if there is none. */
_Noreturn void out_of_memory(void);

#endif
