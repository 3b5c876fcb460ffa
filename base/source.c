/* Finds lines and columns in a source, and writes messages that quote it. */
#include "base/source.h"

#include <iconv.h>

enum { QUOTED_BEFORE = 100, QUOTED_AFTER = 60 }; /* Bytes of a long line, around the caret. */

static bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* A text that does not convert is left as it is, for the lexer to refuse. */
static void convert_to_utf8(Source *source, const char *encoding) {
    size_t unread = source->length, size = 2 * unread, room = size;
    char *in = (char *)source->chars, *utf8 = arena_alloc(&source->arena, size), *out = utf8;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1)
        return;
    if (iconv(converter, &in, &unread, &out, &room) != (size_t)-1) {
        source->chars = utf8;
        source->length = (uint32_t)(size - room);
    }
    iconv_close(converter);
}

void source_open(Source *source, const char *path, const char *bytes, uint32_t length) {
    *source = (Source){.path = path, .chars = length ? bytes : "", .length = length};
    if (length >= 4) {
        if (!memcmp(bytes, "\xff\xfe", 2) || (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]))
            convert_to_utf8(source, "UTF-16LE");
        else if (!memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && bytes[1] && !bytes[2] && bytes[3]))
            convert_to_utf8(source, "UTF-16BE");
    }
    if (source->length >= 3 && !memcmp(source->chars, "\xef\xbb\xbf", 3)) {
        source->chars += 3;
        source->length -= 3;
    }
    if (!memchr(source->chars, '\n', source->length)) { /* Its lines may end in CR alone. */
        char *copy = arena_string(&source->arena, source->chars, source->length);
        for (char *at = copy; (at = strchr(at, '\r'));)
            *at = '\n';
        source->chars = copy;
    }
}

static void find_lines(Source *source) {
    if (source->line_starts.count)
        return;
    VEC_PUSH(&source->arena, source->line_starts, 0);
    if (!source->length)
        return;
    const char *end = source->chars + source->length;
    for (const char *at = source->chars; (at = memchr(at, '\n', (size_t)(end - at)));)
        VEC_PUSH(&source->arena, source->line_starts, (uint32_t)(++at - source->chars));
}

uint32_t source_line(Source *source, Span span) {
    find_lines(source);
    uint32_t low = 0, high = source->line_starts.count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(source->line_starts.items[middle] <= span.start ? &low : &high) = middle;
    }
    return high;
}

Span source_line_span(Source *source, uint32_t line) {
    find_lines(source);
    uint32_t start = source->line_starts.items[line - 1];
    uint32_t end =
        line < source->line_starts.count ? source->line_starts.items[line] : source->length;
    while (end > start && (source->chars[end - 1] == '\n' || source->chars[end - 1] == '\r'))
        end--;
    return (Span){start, end - start};
}

uint32_t source_column(Source *source, Span span) {
    uint32_t column = 1;
    for (uint32_t at = source_line_span(source, source_line(source, span)).start; at < span.start;
         at++)
        column += !continues_character(source->chars[at]);
    return column;
}

/* Control characters of the input must not reach a terminal. */
static void add_printable(Text *text, const char *chars, size_t length) {
    for (size_t i = 0; i < length; i++) {
        uint8_t byte = (uint8_t)chars[i];
        bool is_c1 = i && (uint8_t)chars[i - 1] == 0xc2 && byte < 0xa0;
        bool is_control = (byte < ' ' && byte != '\t') || byte == 0x7f;
        text_char(text, (char)(is_c1 ? 0xbf : is_control ? '?' : byte));
    }
}

static void set_colour(Diagnostics *diags, const char *code) {
    if (diags->colour)
        text_format(&diags->text, "\033[%sm", code);
}

static void quote_line(Diagnostics *diags, Span span, uint32_t number) {
    const char *chars = diags->source->chars;
    Span line = source_line_span(diags->source, number);
    uint32_t line_end = line.start + line.length, caret = MIN(span.start, line_end);
    uint32_t start = caret - MIN(caret - line.start, QUOTED_BEFORE);
    uint32_t end = MIN(line_end, MAX(caret + QUOTED_AFTER, start + QUOTED_BEFORE + QUOTED_AFTER));
    while (start < caret && continues_character(chars[start]))
        start++;
    while (end > caret && end < line_end && continues_character(chars[end]))
        end--;
    Text *text = &diags->text;
    text_add(text, start > line.start ? "..." : "");
    add_printable(text, chars + start, end - start);
    text_add(text, end < line_end ? "...\n" : "\n");
    text_add(text, start > line.start ? "   " : "");
    for (uint32_t at = start; at < caret; at++)
        if (!continues_character(chars[at]))
            text_char(text, chars[at] == '\t' ? '\t' : ' ');
    set_colour(diags, "1;32");
    text_char(text, '^');
    for (uint32_t at = caret + 1; at < MIN(end, span.start + span.length); at++)
        if (!continues_character(chars[at]))
            text_char(text, '~');
    set_colour(diags, "0");
    text_char(text, '\n');
}

static void report(Diagnostics *diags, const char *label, const char *colour, Span span,
                   const char *format, va_list arguments) {
    if (diags->error_count > DIAG_ERRORS_SHOWN)
        return;
    Source *source = diags->source;
    uint32_t line = span.length ? source_line(source, span) : 0;
    set_colour(diags, "1");
    add_printable(&diags->text, source->path, strlen(source->path));
    if (line)
        text_format(&diags->text, ":%u:%u", line, source_column(source, span));
    text_add(&diags->text, ": ");
    set_colour(diags, colour);
    text_add(&diags->text, label);
    set_colour(diags, "0");
    Text message = {0};
    text_vformat(&message, format, arguments);
    add_printable(&diags->text, message.chars, message.length);
    text_free(&message);
    text_char(&diags->text, '\n');
    if (line)
        quote_line(diags, span, line);
}

void diag_verror(Diagnostics *diags, Span span, const char *format, va_list arguments) {
    if (diags->error_count == DIAG_ERRORS_SHOWN)
        diag_note(diags, (Span){0}, "errors after the first %d are not shown", DIAG_ERRORS_SHOWN);
    diags->error_count++;
    report(diags, "error: ", "1;31", span, format, arguments);
}

void diag_error(Diagnostics *diags, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_verror(diags, span, format, arguments);
    va_end(arguments);
}

void diag_warning(Diagnostics *diags, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(diags, "warning: ", "1;35", span, format, arguments);
    va_end(arguments);
}

void diag_note(Diagnostics *diags, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(diags, "note: ", "1;36", span, format, arguments);
    va_end(arguments);
}
