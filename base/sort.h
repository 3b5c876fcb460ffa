/* A stable sort with a context, which standard C lacks. Equal items keep their order on every
 * system, so output does not depend on the C library. */
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include <stddef.h>

/* -1, 0 or 1, for two numbers. */
#define ORDER(x, y) (((x) > (y)) - ((x) < (y)))

typedef int SortOrder(const void *a, const void *b, const void *context);

/* Takes linear time if the items are in order already. */
void sort_items(void *items, size_t count, size_t size, SortOrder *compare, const void *context);

#endif
