/* Reads LLVM's textual IR. This is the one place that refuses input: what it lets through, and
 * ir/verify.h accepts, the rest of the compiler must handle. */
#ifndef FRONTEND_FRONTEND_H
#define FRONTEND_FRONTEND_H

#include "ir/ir.h"

/* Input past one of these gets an error that names it. */
enum {
    LIMIT_FILE_SIZE = 1 << 29,
    LIMIT_NESTING = 256, /* Of types and of constants. */
    LIMIT_LANES = 1024,
    LIMIT_INT_BITS = 1024,
    LIMIT_VALUE_PARTS = 4096,   /* The members, at all depths, of an aggregate that is a value. */
    LIMIT_STACK_SIZE = 1 << 30, /* The bytes of a function's stack slots and byval arguments. */
    LIMIT_ALIGNMENT = 1 << 28,
};
#define LIMIT_OBJECT_SIZE ((uint64_t)1 << 40)

/* Fills an empty module from `diags->source`, and returns whether there was no error. The module
 * must be freed either way. With a name in `only`, every other function becomes a declaration, and
 * need only parse. */
bool frontend_parse(IrModule *module, Diagnostics *diags, const char *only);

#endif
