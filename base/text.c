/* A buffer that doubles when it is full. */
#include "base/text.h"

#include <stdio.h>

void text_reserve(Text *text, size_t more) {
    if (text->chars && text->capacity - text->length >= more)
        return;
    text->capacity = MAX(2 * text->capacity, text->length + more + 128);
    text->chars = memory_resize(text->chars, text->capacity);
}

void text_bytes(Text *text, const char *chars, size_t length) {
    text_reserve(text, length);
    if (length)
        memcpy(text->chars + text->length, chars, length);
    text->length += length;
}

void text_int(Text *text, int64_t number) {
    char digits[20];
    size_t at = sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        digits[--at] = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        digits[--at] = '-';
    text_bytes(text, digits + at, sizeof digits - at);
}

void text_vformat(Text *text, const char *format, va_list arguments) {
    for (size_t room = 64;;) {
        text_reserve(text, room);
        va_list copy;
        va_copy(copy, arguments);
        int length = vsnprintf(text->chars + text->length, room, format, copy);
        va_end(copy);
        if (length < 0)
            out_of_memory();
        if ((size_t)length < room) {
            text->length += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(text, format, arguments);
    va_end(arguments);
}

void text_free(Text *text) {
    memory_free(text->chars);
    *text = (Text){0};
}

char *text_finish(Text *text, Arena *arena) {
    char *string = arena_string(arena, text->chars, text->length);
    text_free(text);
    return string;
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    Text text = {0};
    text_vformat(&text, format, arguments);
    return text_finish(&text, arena);
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return string;
}

bool text_equals(const Text *a, const Text *b) {
    return a->length == b->length && (!a->length || memcmp(a->chars, b->chars, a->length) == 0);
}

bool text_is_listed(const char *list, const char *separator, const char *word, size_t length) {
    for (; *list; list += strcspn(list, separator), list += strspn(list, separator))
        if (strcspn(list, separator) == length && strncmp(list, word, length) == 0)
            return true;
    return false;
}
