/* Reports mistakes in words that help: what is at fault, what was expected, what may be meant.
 *
 * An error abandons one step, such as an instruction or a global, and reading goes on with the
 * next. All memory is in arenas, so a step can be left with a jump. */
#include <ctype.h>
#include <inttypes.h>

#include "frontend/parser.h"
#include "frontend/reader.h"
#include "ir/print.h"

enum { LONGEST_GUESS = 48 };

bool attempt(Reader *r, void (*step)(Reader *r, void *subject), void *subject) {
    jmp_buf here;
    jmp_buf *outer = r->on_failure;
    uint32_t depth = r->depth;
    if (setjmp(here)) {
        r->on_failure = outer;
        r->depth = depth;
        r->failure_count++;
        return false;
    }
    r->on_failure = &here;
    step(r, subject);
    r->on_failure = outer;
    return true;
}

void give_up(Reader *r) {
    longjmp(*r->on_failure, 1);
}

void fail(Reader *r, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_verror(r->diags, span, format, arguments);
    va_end(arguments);
    give_up(r);
}

static void report_unsupported(Reader *r, Span span, const char *message) {
    diag_error(r->diags, span, "%s", message);
    if (!r->refusal.message)
        r->refusal = (Refusal){span, message};
}

void refuse_because(Reader *r, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report_unsupported(r, span, arena_vformat(&r->module->arena, format, arguments));
    va_end(arguments);
    give_up(r);
}

void refuse_code(Reader *r, Span span, const char *format, ...) {
    if (r->module->obstacle)
        return;
    va_list arguments;
    va_start(arguments, format);
    r->module->obstacle = arena_vformat(&r->module->arena, format, arguments);
    r->module->obstacle_span = span;
    va_end(arguments);
}

static void report_refusal(Reader *r, Span span) {
    static const struct {
        const char *words, *topic;
    } topics[] = {
        {" asm ", "inline assembly"},
        {" invoke landingpad resume catchpad catchret catchswitch cleanuppad cleanupret ",
         "exceptions"},
        {" vscale ", "scalable vectors"},
        {" x86_fp80 ", "long double"},
    };
    const char *word = arena_format(&r->arena, " %.*s ", QUOTE(r, span)), *why = "";
    for (size_t i = 0; i < COUNT(topics); i++)
        if (strstr(topics[i].words, word))
            why = arena_format(&r->arena, ": slpc leaves out %s", topics[i].topic);
    report_unsupported(
        r, span, arena_format(&r->module->arena, "'%.*s' is not supported%s", QUOTE(r, span), why));
}

void refuse(Reader *r, Span span) {
    report_refusal(r, span);
    give_up(r);
}

void check_limit(Reader *r, Span span, uint64_t amount, uint64_t limit, const char *unit) {
    if (amount > limit)
        refuse_because(r, span, "this is past the limit of %" PRIu64 " %s", limit, unit);
}

void descend(Reader *r, Span span) {
    check_limit(r, span, ++r->depth, LIMIT_NESTING, "levels of nesting");
}

void ascend(Reader *r) {
    r->depth--;
}

const char *type_text(Reader *r, const IrType *type) {
    return ir_type_name(&r->arena, type);
}

/* The search for the known name that is nearest to a misspelt one. */
typedef struct {
    const char *text, *best;
    size_t length, best_distance;
} Guess;

static Guess start_guess(const char *text) {
    size_t length = strlen(text);
    return (Guess){.text = text, .length = length, .best_distance = (length + 2) / 4 + 1};
}

/* The distance counts insertions, deletions, changes and swaps of neighbours. Case is free. */
static void consider(Guess *guess, const char *name) {
    size_t length = strlen(name);
    if (MAX(length, guess->length) >= MIN(length, guess->length) + guess->best_distance ||
        MAX(length, guess->length) > LONGEST_GUESS)
        return;
    const char *text = guess->text;
    uint8_t cost[LONGEST_GUESS + 1][LONGEST_GUESS + 1];
    for (size_t i = 0; i <= guess->length; i++)
        for (size_t j = 0; j <= length; j++) {
            size_t least = i + j;
            if (i && j) {
                bool differ = tolower((uint8_t)text[i - 1]) != tolower((uint8_t)name[j - 1]);
                least = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            }
            if (i > 1 && j > 1 && text[i - 1] == name[j - 2] && text[i - 2] == name[j - 1])
                least = MIN(least, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)least;
        }
    if (cost[guess->length][length] < guess->best_distance)
        *guess = (Guess){text, name, guess->length, cost[guess->length][length]};
}

static const char *suggestion(Reader *r, const Guess *guess, const char *sigil) {
    if (!guess->best)
        return "";
    return arena_format(&r->arena, "; did you mean '%.1s%s'?", sigil, guess->best);
}

const char *suggest_word(Reader *r, const char *text, const bool *wanted) {
    static const struct {
        const char *foreign, *ours;
    } from_c[] = {{"int", "i32"},    {"long", "i64"},  {"short", "i16"},  {"char", "i8"},
                  {"bool", "i1"},    {"f32", "float"}, {"f64", "double"}, {"u32", "i32"},
                  {"return", "ret"}, {"div", "sdiv"},  {"jmp", "br"},     {"gep", "getelementptr"}};
    Guess guess = start_guess(text);
    for (size_t i = 0; i < COUNT(from_c); i++)
        if (wanted && !wanted[TOKEN_DEFINE] && strcmp(from_c[i].foreign, text) == 0)
            guess.best = from_c[i].ours, guess.best_distance = 0;
    VEC_EACH (word, r->word_list)
        if (wanted ? wanted[word->token] : word->token == TOKEN_INTRINSIC)
            consider(&guess, word->spelling);
    return suggestion(r, &guess, "");
}

const char *suggest_symbol(Reader *r, const Scope *scope, const Symbol *symbol, const char *sigil) {
    Guess guess = start_guess(symbol->name);
    bool is_local = scope == &r->body.locals;
    if (r->diags->error_count < DIAG_ERRORS_SHOWN && !isdigit((uint8_t)symbol->name[0]))
        VEC_EACH (other, scope->symbols)
            if (other->defined && strcmp(other->name, symbol->name) != 0 &&
                (!is_local || !other->block == !symbol->block))
                consider(&guess, other->name);
    return suggestion(r, &guess, sigil);
}

void report_undefined(Reader *r, const Scope *scope, Symbol *symbol, Span use, const char *kind) {
    if (!symbol->failed)
        diag_error(r->diags, use, "the %s '%.*s' is not defined%s", kind, QUOTE(r, use),
                   suggest_symbol(r, scope, symbol, r->chars + use.start));
    symbol->failed = true;
}

void report_redefinition(Reader *r, const Symbol *symbol, Span span) {
    diag_error(r->diags, span, "'%.*s' is defined twice", QUOTE(r, span));
    diag_note(r->diags, symbol->span, "the first definition is here");
}

static bool looks_like_c(const Reader *r) {
    Span all = {0, r->diags->source->length};
    const char *extension = strrchr(r->diags->source->path, '.');
    if (span_contains(r, all, "\ndefine ") || span_starts_with(r, all, "define "))
        return false;
    return (extension && (!strcmp(extension, ".c") || !strcmp(extension, ".h"))) ||
           span_contains(r, all, "#include") ||
           (span_contains(r, all, "{") &&
            (span_contains(r, all, ";\n") || span_contains(r, all, "; }")));
}

bool reject_other_format(Reader *r, bool after_syntax_error) {
    const Source *source = r->diags->source;
    const char *path = source->path[0] == '<' ? "FILE" : source->path;
    const char *magic = source->length >= 4 ? r->chars : "    ";
    if (after_syntax_error && looks_like_c(r))
        diag_note(r->diags, (Span){0},
                  "this looks like C; make IR from it with: "
                  "clang -O2 -march=x86-64-v3 -fno-slp-vectorize -S -emit-llvm %s",
                  path);
    else if (!memcmp(magic, "BC\xc0\xde", 4) || !memcmp(magic, "\xde\xc0\x17\x0b", 4))
        diag_error(r->diags, (Span){0, 1},
                   "this is LLVM bitcode; make text from it with: llvm-dis %s", path);
    else if (memchr(r->chars, 0, MIN(source->length, 64)))
        diag_error(r->diags, (Span){0, 1},
                   "this is not text in UTF-8 or UTF-16, so it is no LLVM IR");
    else
        return false;
    return true;
}

static const char *advice_on_stray(const char *text) {
    if (text[0] == '/' || text[0] == '#')
        return "; a comment starts with ';'";
    if (text[0] == '"')
        return "; this string has no closing quote on its line";
    if (!strncmp(text, "\xc2\xa0", 2))
        return "; this is a no-break space, so use a plain one";
    if (text[0] == '\'' || !strncmp(text, "\xe2\x80\x9c", 3) || !strncmp(text, "\xe2\x80\x9d", 3))
        return "; a string needs plain quotes (\")";
    return "";
}

static const char *advice_on_word(const Lexer *lexer, const char *text, const bool *wanted) {
    Reader *r = lexer->reader;
    size_t length = strlen(text);
    const char *before = r->chars + lexer->previous.start;
    Span after = {lexer->at, MIN(2, lexer->end - lexer->at)};
    Symbol *local = lexer->is_body ? symbol_named(r, &r->body.locals, text, length) : NULL;
    if (local && wanted[TOKEN_LABEL] && (local->block || span_contains(r, after, "="))) {
        local->failed = true;
        return arena_format(
            &r->arena, local->block ? "; did you mean '%s:'?" : "; did you mean '%%%s'?", text);
    }
    if (wanted[TOKEN_LOCAL] && (wanted[')'] || (local && local->defined)))
        return arena_format(&r->arena, "; did you mean '%%%s'?", text);
    if (wanted[TOKEN_GLOBAL] && span_contains(r, after, "("))
        return arena_format(&r->arena, "; did you mean '@%s'?", text);
    if (length == 2 && strstr("lt le gt ge", text) && lexer->previous.length == 4 &&
        !memcmp(before + 1, "cmp", 3))
        return arena_format(&r->arena, "; did you mean '%c%s'?", *before == 'i' ? 's' : 'o', text);
    return suggest_word(r, text, wanted);
}

static const char *advice(const Lexer *lexer, int token, const char *text, const bool *wanted) {
    if (token == TOKEN_UNKNOWN_WORD)
        return advice_on_word(lexer, text, wanted);
    if (wanted[TOKEN_FLOAT] && (token == TOKEN_INT_TYPE || token == TOKEN_SCALAR_TYPE))
        return "; the type is written only once";
    return "";
}

/* The grammar takes any local name for a type, so it finds out late when one is a value. */
static bool follows_value_without_type(const Lexer *lexer, const bool *wanted) {
    Reader *r = lexer->reader;
    return lexer->is_body && wanted['*'] && r->chars[lexer->previous.start] == '%' &&
           !find_symbol(r, &r->types, lexer->previous)->defined;
}

void report_syntax_error(Lexer *lexer, int token, const bool *wanted, const char *expectation) {
    Reader *r = lexer->reader;
    Diagnostics *diags = r->diags;
    Span span = lexer->token, previous = lexer->previous;
    Span line_end = {previous.start + previous.length, 1};
    const char *text = token == TOKEN_BODY ? "{" : arena_format(&r->arena, "%.*s", QUOTE(r, span));
    bool is_complete = wanted[TOKEN_LABEL] || wanted[TOKEN_DEFINE];
    bool is_first_error = !diags->error_count, on_new_line = !token || starts_line(r, span);
    lexer->recovering = !starts_statement(lexer, token);
    lexer->header = token == TOKEN_DEFINE ? lexer->header : HEADER_NONE;
    if (lexer->word && lexer->word->role == WORD_REFUSED && token != TOKEN_MODIFIER)
        report_refusal(r, span);
    else if (token == TOKEN_UNCLOSED)
        diag_error(diags, span, "this bracket is never closed");
    else if (token == TOKEN_STRAY)
        diag_error(diags, span, "unexpected '%s'%s", text, advice_on_stray(text));
    else if (token == ',' && is_complete)
        diag_error(diags, span, "after this ',' can only come 'align N' or metadata");
    else if (!token && is_complete)
        diag_error(diags, line_end, "expected '}' to end the function");
    else if (token == TOKEN_LOCAL && is_complete && on_new_line)
        diag_error(diags, span, "expected '=' after '%s'", text);
    else if (!is_complete && follows_value_without_type(lexer, wanted))
        diag_error(diags, previous, "expected a type, such as i32, ptr or label, before '%.*s'",
                   QUOTE(r, previous));
    else if (!is_complete && on_new_line && token != TOKEN_UNKNOWN_WORD)
        diag_error(diags, line_end, "expected %s after '%.*s'", expectation, QUOTE(r, previous));
    else if (token == TOKEN_UNKNOWN_WORD && wanted[TOKEN_RET] && (!is_complete || on_new_line))
        diag_error(diags, span, "unknown instruction '%s'%s", text,
                   advice(lexer, token, text, wanted));
    else
        diag_error(diags, span, "expected %s, but found '%s'%s",
                   is_complete && !on_new_line ? "the end of the line" : expectation, text,
                   advice(lexer, token, text, wanted));
    if (token == TOKEN_LOCAL && is_complete && lexer->is_body)
        find_symbol(r, &r->body.locals, span)->failed = true;
    if (is_first_error && !lexer->is_body)
        reject_other_format(r, true);
}
