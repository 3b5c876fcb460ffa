/* An input file, places in it, and the messages that point at them. */
#ifndef BASE_SOURCE_H
#define BASE_SOURCE_H

#include "base/text.h"

/* A run of bytes in the source; a length of 0 means no place. An instruction's span starts at its
 * first character, so `start` also identifies a value of the input. */
typedef struct {
    uint32_t start, length;
} Span;

typedef struct {
    Arena arena;
    const char *path, *chars;
    uint32_t length;
    VEC(uint32_t) line_starts; /* Filled on first use. */
} Source;

/* Lines and columns count from 1; a column counts characters, not bytes. */
uint32_t source_line(Source *source, Span span);
uint32_t source_column(Source *source, Span span);
/* A line without its ending. */
Span source_line_span(Source *source, uint32_t line);

/* Takes the bytes of a file, which must outlive it, and turns UTF-16 into UTF-8. */
void source_open(Source *source, const char *path, const char *bytes, uint32_t length);

/* Collects `FILE:LINE:COL: error: ...` messages, each with its line and a caret. */
typedef struct {
    Source *source;
    Text text;
    uint32_t error_count;
    bool colour;
} Diagnostics;

enum { DIAG_ERRORS_SHOWN = 20 }; /* The rest are only counted. */

PRINTF_LIKE(3) void diag_error(Diagnostics *diags, Span span, const char *format, ...);
void diag_verror(Diagnostics *diags, Span span, const char *format, va_list arguments);
/* Says what the user should know, and lets the work go on. */
PRINTF_LIKE(3) void diag_warning(Diagnostics *diags, Span span, const char *format, ...);
/* Adds to the message before it. */
PRINTF_LIKE(3) void diag_note(Diagnostics *diags, Span span, const char *format, ...);

#endif
