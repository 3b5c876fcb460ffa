/* Turns the text of names into symbols. */
#include <ctype.h>

#include "frontend/reader.h"

typedef struct {
    const char *chars;
    size_t length;
} Name;

static int hex_digit(char c) {
    return c <= '9' ? c - '0' : (c | ' ') - 'a' + 10;
}

char *decode_text(Reader *r, Arena *arena, Span span, size_t *length) {
    const char *from = r->chars + span.start, *end = from + span.length;
    const char *quote = memchr(from, '"', span.length);
    if (quote) {
        from = quote + 1;
        end--;
    }
    char *text = arena_alloc(arena, (size_t)(end - from) + 1), *to = text;
    while (from < end) {
        if (*from == '\\' && end - from > 2 && isxdigit((uint8_t)from[1]) &&
            isxdigit((uint8_t)from[2])) {
            *to++ = (char)(hex_digit(from[1]) << 4 | hex_digit(from[2]));
            from += 3;
        } else {
            *to++ = *from;
            from += *from == '\\' && end - from > 1 && from[1] == '\\' ? 2 : 1;
        }
    }
    if (length)
        *length = (size_t)(to - text);
    return text;
}

static bool has_name(const void *item, const void *key) {
    const Symbol *symbol = item;
    const Name *wanted = key;
    return strncmp(symbol->name, wanted->chars, wanted->length) == 0 &&
           !symbol->name[wanted->length];
}

Symbol *symbol_named(Reader *r, Scope *scope, const char *name, size_t length) {
    /* Names that are numbered in a row get hashes in a row, and so lie together in the table. */
    uint64_t hash = length ? hash_bytes(0, name, length - 1) + (uint8_t)name[length - 1] : 0;
    Arena *arena = scope == &r->body.locals ? &r->body.arena : &r->arena;
    void **slot = table_slot(arena, &scope->table, hash, has_name, &(Name){name, length});
    if (!*slot) {
        Symbol *symbol = *slot = NEW(arena, Symbol);
        symbol->name = arena_string(&r->module->arena, name, length);
        VEC_PUSH(arena, scope->symbols, symbol);
    }
    return *slot;
}

Symbol *find_symbol(Reader *r, Scope *scope, Span span) {
    const char *name = r->chars + span.start;
    size_t length = span.length;
    if (name[length - 1] == '"') {
        name = decode_text(r, &r->nodes, span, &length);
        if (!length || strlen(name) != length)
            diag_error(r->diags, span, "a name cannot be empty or hold a NUL");
        length = strlen(name);
    } else if (*name == '%' || *name == '@' || *name == '#') {
        name++;
        length--;
    }
    Symbol *symbol = symbol_named(r, scope, name, length);
    if (!symbol->span.length)
        symbol->span = span;
    return symbol;
}

void define_symbol(Reader *r, Scope *scope, Span name, Node *node) {
    Symbol *symbol = find_symbol(r, scope, name);
    if (symbol->defined && scope != &r->attribute_groups) {
        report_redefinition(r, symbol, name);
        return;
    }
    symbol->defined = true;
    symbol->node = node;
}

uint64_t number_in(const Reader *r, Span span) {
    const char *at = r->chars + span.start, *end = at + span.length;
    while (at < end && (*at < '0' || *at > '9'))
        if (*at++ == '-')
            return UINT64_MAX;
    uint64_t number = 0;
    for (; at < end && *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *at - '0', &number))
            return UINT64_MAX;
    return at < end && *at == 'x' ? UINT64_MAX : number;
}

const char *span_text(Reader *r, Span span) {
    return arena_string(&r->nodes, r->chars + span.start, span.length);
}

bool span_starts_with(const Reader *r, Span span, const char *text) {
    size_t length = strlen(text);
    return span.length >= length && memcmp(r->chars + span.start, text, length) == 0;
}

bool span_contains(const Reader *r, Span span, const char *text) {
    size_t length = strlen(text);
    for (const char *at = r->chars + span.start; span.length >= length; at++, span.length--)
        if (*at == *text && memcmp(at, text, length) == 0)
            return true;
    return false;
}
