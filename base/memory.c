/* Keeps the blocks that guarded work allocates in a ring, so that they can all be freed. */
#include "base/memory.h"

#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

/* Precedes each block. A block that no guard watches is a ring of its own. */
typedef struct Link {
    _Alignas(16) struct Link *previous;
    struct Link *next;
} Link;

typedef struct Guard {
    Link ring;
    jmp_buf escape;
    pid_t process; /* A child must not return into its parent's callers. */
    struct Guard *outer;
} Guard;

/* The one variable that is no argument: any allocation may need it. */
static _Thread_local Guard *innermost;

static void join_neighbours(Link *link) {
    link->previous->next = link;
    link->next->previous = link;
}

static void leave_ring(const Link *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

static void enter_ring(Link *link, Guard *guard) {
    if (guard)
        *link = (Link){.previous = &guard->ring, .next = guard->ring.next};
    else
        *link = (Link){.previous = link, .next = link};
    join_neighbours(link);
}

void *memory_resize(void *memory, size_t size) {
    Link *old = memory ? (Link *)memory - 1 : NULL;
    bool is_watched = old && old->next != old;
    Link *link = size < PTRDIFF_MAX / 2 ? realloc(old, sizeof(Link) + size) : NULL;
    if (!link)
        out_of_memory();

    /* A block that grows stays with the guard under which it was made. */
    if (is_watched)
        join_neighbours(link);
    else
        enter_ring(link, memory ? NULL : innermost);
    return link + 1;
}

void memory_free(void *memory) {
    if (!memory)
        return;
    Link *link = (Link *)memory - 1;
    leave_ring(link);
    free(link);
}

static bool finishes(Guard *guard, void (*work)(void *context), void *context) {
    if (setjmp(guard->escape))
        return false;
    work(context);
    return true;
}

bool memory_guard(void (*work)(void *context), void *context) {
    Guard guard = {.process = getpid(), .outer = innermost};
    enter_ring(&guard.ring, NULL);
    innermost = &guard;
    bool finished = finishes(&guard, work, context);
    innermost = guard.outer;

    for (Link *link = guard.ring.next, *next; link != &guard.ring; link = next) {
        next = link->next;
        if (finished)
            enter_ring(link, innermost);
        else
            free(link);
    }
    return finished;
}

void memory_inherit_guard(void) {
    innermost->process = getpid();
}

void out_of_memory(void) {
    if (!innermost || innermost->process != getpid())
        abort();
    longjmp(innermost->escape, 1);
}
