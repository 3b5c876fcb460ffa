/* Cuts LLVM's textual IR into tokens.
 *
 * Keywords are looked up in the table of words.c. Whatever the parser need not see the inside of
 * is one token, found by counting brackets: a metadata node, the arguments of an attribute, and, in
 * the outline of a file, the body of a function. */

%top{
#define _GNU_SOURCE /* For memmem. */
#include "base/memory.h"
#include "frontend/reader.h"
#include "frontend/parser.h"
}

%option reentrant prefix="ir_yy" extra-type="Lexer *" 8bit full ecs never-interactive warn
%option noyywrap nounput noinput nodefault noyyalloc noyyrealloc noyyfree

%{
#define YY_DECL static int scan(yyscan_t yyscanner)
#define YY_FATAL_ERROR(message) ((void)yy_fatal_error, out_of_memory())
#define YY_USER_ACTION advance(lexer, yytext, (uint32_t)yyleng, YY_START == INITIAL);

#define YY_READ_BUF_SIZE LIMIT_FILE_SIZE /* Or a long token would be scanned again and again. */
#define YY_INPUT(buffer, count, room) ((count) = feed(yyextra, buffer, (uint32_t)(room)))
#define OPEN_GROUP(token, open) (BEGIN(GROUP), lexer->group_token = (token), lexer->depth = (open))

enum { DEBUG_RECORD = -1 }; /* A group that the parser does not see. */

static inline void advance(Lexer *lexer, const char *match, uint32_t length, bool starts_token) {
    uint32_t space = 0;
    while (space + 1 < length && (uint8_t)match[space] <= ' ')
        space++;
    if (starts_token)
        lexer->start = lexer->at + space;
    lexer->at += length;
}

static int feed(Lexer *lexer, char *buffer, uint32_t room) {
    uint32_t count = MIN(room, lexer->end - lexer->fed);
    memcpy(buffer, lexer->reader->chars + lexer->fed, count);
    lexer->fed += count;
    return (int)count;
}

/* Where a mark is next found from `at` on, or the end. The answer serves until `at` passes it. */
static uint32_t find(Lexer *lexer, int mark, uint32_t at) {
    static const char *const texts[MARK_COUNT] = {"{", "}", "\"", ";", "\n", "\ndefine ", "\ndeclare "};
    if (lexer->marks[mark] < at) {
        const char *chars = lexer->reader->chars;
        const char *found = memmem(chars + at, lexer->end - at, texts[mark], strlen(texts[mark]));
        lexer->marks[mark] = found ? (uint32_t)(found - chars) : lexer->end;
    }
    return lexer->marks[mark];
}

/* Just past the brace that closes a body. If it is missing, where the next function starts. */
static uint32_t end_of_body(Lexer *lexer) {
    uint32_t at = lexer->at;
    uint32_t end = MIN(find(lexer, MARK_DEFINE, at), find(lexer, MARK_DECLARE, at));
    for (uint32_t depth = 1; depth;) {
        int first = MARK_OPEN;
        for (int mark = MARK_OPEN; mark < MARK_NEWLINE; mark++)
            if (find(lexer, mark, at) < lexer->marks[first])
                first = mark;
        if (lexer->marks[first] >= end)
            return end;
        at = lexer->marks[first] + 1;
        depth += (first == MARK_OPEN) - (first == MARK_CLOSE);
        if (first == MARK_COMMENT)
            at = find(lexer, MARK_NEWLINE, at);
        else if (first == MARK_QUOTE)
            at = MIN(find(lexer, MARK_NEWLINE, at), find(lexer, MARK_QUOTE, at) + 1);
    }
    return at;
}

static char next_char(const Lexer *lexer) {
    return lexer->at < lexer->end ? lexer->reader->chars[lexer->at] : '\0';
}
%}

%x GROUP

/* Each rule takes the space before its token too, which halves the number of matches. */
_        [ \t\r\n\f]*
blank    [ \t]
letter   [-a-zA-Z$._\x80-\xff]
name     ({letter}|[0-9])+
string   \"[^"\n]*\"
symbol   {name}|{string}
hex      [0-9a-fA-F]
decimal  [0-9]+(\.[0-9]*([eE][-+]?[0-9]+)?|[eE][-+]?[0-9]+)|\.[0-9]+([eE][-+]?[0-9]+)?
special  [-+](inf|qnan|s?nan\(0x{hex}+\))
comment  ;[^\r\n]*|"/*"([^*\r\n]|\*+[^*/\r\n])*\*+"/"

%%
%{
    Lexer *lexer = yyextra;
%}

{_}({comment}|"\xef\xbb\xbf")        ;
{_}"$"{symbol}{blank}*={blank}*comdat[^\r\n]* note_comdat(lexer->reader, (Span){lexer->start, lexer->at - lexer->start});
{_}(uselistorder|"^"[0-9]+" = ")[^\r\n]* ;
{_}(distinct|dso_local_equivalent|no_cfi) ;
{_}"#dbg_"[a-z_]+"("                 OPEN_GROUP(DEBUG_RECORD, 1);

{_}"%"{symbol}                       return TOKEN_LOCAL;
{_}"%"{symbol}{blank}*=              return TOKEN_LOCAL_DEFINITION;
{_}"@"{symbol}{blank}*=              return TOKEN_GLOBAL_DEFINITION;
{_}"@"{symbol}                       {
    if (lexer->header == HEADER_BEFORE_NAME)
        lexer->header = HEADER_AFTER_NAME;
    return TOKEN_GLOBAL;
}
{_}{symbol}:                         return TOKEN_LABEL;
{_}"#"[0-9]+                         return TOKEN_ATTRIBUTE_GROUP;

{_}"!"{name}{blank}*=                return TOKEN_METADATA_DEFINITION;
{_}"!"{symbol}                       return TOKEN_METADATA;
{_}("!"{name}"("|"!{")               OPEN_GROUP(TOKEN_METADATA, 1);
{_},{blank}*"!"[a-zA-Z]{name}?       return TOKEN_ATTACHMENT;
{_},{_}align{_}[0-9]+                return TOKEN_COMMA_ALIGN;
{_},{blank}*"addrspace(0)"           ;

{_}i[0-9]+                           return TOKEN_INT_TYPE;
{_}(-?[0-9]+|[us]0x{hex}+)           return TOKEN_INTEGER;
{_}([-+]?({decimal}|0x{hex}*\.?{hex}*[pP][-+]?[0-9]+)|{special}) return TOKEN_FLOAT;
{_}(f0x{hex}+|0x[KLMHR]?{hex}+)      return TOKEN_FLOAT;
{_}{string}                          return TOKEN_STRING;
{_}asm({blank}+(sideeffect|alignstack|inteldialect))*{blank}+\"\",{blank}*{string} return TOKEN_EMPTY_ASM;
{_}c{string}                         return TOKEN_BYTES;

{_}[a-zA-Z_][a-zA-Z0-9_.]*           {
    const Word *word = lexer->word = find_word(&lexer->reader->words, lexer->reader->chars + lexer->start, lexer->at - lexer->start);
    int token = word ? word->token : TOKEN_UNKNOWN_WORD;
    if (token == TOKEN_DEFINE) {
        lexer->header = HEADER_BEFORE_NAME;
        lexer->parentheses = 0;
    }
    if ((token != TOKEN_MODIFIER && token != TOKEN_ADDRSPACE) || next_char(lexer) != '(')
        return token;
    OPEN_GROUP(token, 0);
}

{_}"{"                               {
    if (lexer->header != HEADER_AFTER_NAME || lexer->parentheses)
        return '{';
    lexer->header = HEADER_NONE;
    lexer->at = lexer->fed = end_of_body(lexer);
    YY_FLUSH_BUFFER;
    return TOKEN_BODY;
}
{_}"("                               { lexer->parentheses++; return '('; }
{_}")"                               { lexer->parentheses--; return ')'; }
{_}[][}<>,*=]                        return yytext[yyleng - 1];
{_}"<{"                              return TOKEN_OPEN_PACKED;
{_}"..."                             return TOKEN_ELLIPSIS;
{_}("//"|"/*"|[\xc0-\xff][\x80-\xbf]*|[^ \t\r\n\f]) return TOKEN_STRAY;
[ \t\r\n\f]+                         ;

<GROUP>{
    [({]                         lexer->depth++;
    [)}]                         {
        if (--lexer->depth == 0) {
            BEGIN(INITIAL);
            if (lexer->group_token != DEBUG_RECORD)
                return lexer->group_token;
            note_debug_record(lexer->reader, (Span){lexer->start, lexer->at - lexer->start});
        }
    }
    [^(){}";]+|{string}|{comment}|. ;
    <<EOF>>                      { BEGIN(INITIAL); return TOKEN_UNCLOSED; }
}

%%

void *yyrealloc(void *memory, yy_size_t size, yyscan_t scanner) {
    (void)scanner;
    return memory_resize(memory, size);
}

void *yyalloc(yy_size_t size, yyscan_t scanner) {
    return yyrealloc(NULL, size, scanner);
}

void yyfree(void *memory, yyscan_t scanner) {
    (void)scanner;
    memory_free(memory);
}

void parse_text(Reader *r, Span text, bool is_body) {
    Lexer lexer = {.reader = r, .is_body = is_body, .at = text.start, .fed = text.start,
                   .end = text.start + text.length, .token = {text.start, 0}};
    yylex_init_extra(&lexer, &lexer.scanner);
    ir_yyparse(&lexer);
    yylex_destroy(lexer.scanner);
}


bool starts_line(const Reader *r, Span span) {
    uint32_t at = span.start;
    while (at && (r->chars[at - 1] == ' ' || r->chars[at - 1] == '\t'))
        at--;
    return !at || r->chars[at - 1] == '\n';
}

/* The span of a name that is being defined leaves out the sign that says so. */
static Span trim(const Reader *r, int token, Span span) {
    if (token == TOKEN_LABEL || token == TOKEN_LOCAL_DEFINITION || token == TOKEN_GLOBAL_DEFINITION)
        do
            span.length--;
        while (strchr(" \t", r->chars[span.start + span.length - 1]));
    return span;
}

bool starts_statement(const Lexer *lexer, int token) {
    const Reader *r = lexer->reader;
    uint32_t start = lexer->token.start;
    switch (token) {
    case TOKEN_LOCAL_DEFINITION: /* Outside a body, an indented one is a stray instruction. */
        return lexer->is_body ? starts_line(r, lexer->token) : !start || r->chars[start - 1] == '\n';
    case TOKEN_GLOBAL_DEFINITION:
    case TOKEN_METADATA_DEFINITION:
    case TOKEN_DEFINE:
    case TOKEN_DECLARE:
    case TOKEN_ATTRIBUTES:
    case TOKEN_TARGET: return !lexer->is_body && starts_line(r, lexer->token);
    case '}': return lexer->is_body && lexer->at == lexer->end;
    default:
        return lexer->is_body && starts_line(r, lexer->token) &&
               (token == TOKEN_LABEL || token == TOKEN_TAIL || (lexer->word && lexer->word->role == WORD_OPCODE));
    }
}

/* After an error, the next line that starts with a word may hold another. */
static bool ends_recovery(const Lexer *lexer, int token) {
    bool is_suspect = token == TOKEN_UNKNOWN_WORD || token == TOKEN_REFUSED;
    return !token || starts_statement(lexer, token) || (is_suspect && lexer->is_body && starts_line(lexer->reader, lexer->token));
}

int next_token(IR_YYSTYPE *value, Span *span, Lexer *lexer) {
    int token = lexer->is_body ? TOKEN_START_BODY : TOKEN_START_OUTLINE;
    lexer->previous = lexer->token;
    while (lexer->has_started) {
        lexer->word = NULL;
        token = scan(lexer->scanner);
        lexer->token = token ? (Span){lexer->start, lexer->at - lexer->start} : (Span){lexer->end, 0};
        if (!lexer->recovering || ends_recovery(lexer, token))
            break;
    }
    lexer->has_started = true;
    lexer->recovering = false;
    value->word = lexer->word;
    *span = trim(lexer->reader, token, lexer->token);
    return token;
}
