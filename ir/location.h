/* Where the IR's text says that its instructions come from, in a C file built with -g.
 *
 * Every pass carries each instruction's span in the IR's text, so the span is the key. All of this
 * lives in the module's arena. */
#ifndef IR_LOCATION_H
#define IR_LOCATION_H

#include "ir/ir.h"

typedef struct IrFile {
    uint32_t id;                  /* Its index in the module's `files`. */
    const char *name, *directory; /* A relative name counts from the directory. */
    const char *source;           /* The file's text if the input embeds it, or NULL. */
} IrFile;

typedef struct IrLocation {
    const IrFile *file;
    uint32_t line, column; /* From 1, or 0 where there is none. A column counts bytes. */
    const char *function;  /* The one that the line is in. */
    const struct IrLocation *inlined_at; /* The call of that function, or NULL. */
} IrLocation;

/* For the span of an instruction or of a function's global. NULL if the input gives none. */
static inline const IrLocation *ir_location_at(const IrModule *module, Span span) {
    return span.length ? table_get(&module->locations, span.start) : NULL;
}

/* The innermost place that has a line. Code that clang merged from several lines has none, but the
 * call that brought it has. */
static inline const IrLocation *ir_line_at(const IrModule *module, Span span) {
    const IrLocation *location = ir_location_at(module, span);
    while (location && !location->line)
        location = location->inlined_at;
    return location;
}

/* For the span of an instruction or a parameter: the C variable that holds its value, or that an
 * alloca is the home of. NULL if there is none. */
static inline const char *ir_variable_at(const IrModule *module, Span span) {
    return span.length ? table_get(&module->variables, span.start) : NULL;
}

#endif
