/* Text that grows at its end. All output is built in one, and only cli/ writes it to a file. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdarg.h>

#include "base/arena.h"

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* `{0}` is empty. It owns its memory until text_free; `chars` has no closing NUL. */
typedef struct {
    char *chars;
    size_t length, capacity;
} Text;

/* Makes room for so many more characters. */
void text_reserve(Text *text, size_t more);
void text_bytes(Text *text, const char *chars, size_t length);
void text_int(Text *text, int64_t number);
PRINTF_LIKE(2) void text_format(Text *text, const char *format, ...);
void text_vformat(Text *text, const char *format, va_list arguments);
void text_free(Text *text);
/* Moves the text into an arena as a C string, and leaves `text` empty. */
char *text_finish(Text *text, Arena *arena);
PRINTF_LIKE(2) char *arena_format(Arena *arena, const char *format, ...);
char *arena_vformat(Arena *arena, const char *format, va_list arguments);

bool text_equals(const Text *a, const Text *b);
/* Whether the `length` characters of `word` are one of the words in `list`. */
bool text_is_listed(const char *list, const char *separator, const char *word, size_t length);

static inline bool text_starts_with(const char *string, const char *start) {
    return strncmp(string, start, strlen(start)) == 0;
}

static inline void text_add(Text *text, const char *string) {
    text_bytes(text, string, strlen(string));
}

static inline void text_char(Text *text, char c) {
    if (text->length < text->capacity)
        text->chars[text->length++] = c;
    else
        text_bytes(text, &c, 1);
}

#endif
