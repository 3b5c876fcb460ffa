/* The front end's shared state, and what its files ask of each other.
 *
 * A file is read in two passes. The first parses the outline and steps over function bodies, so
 * that the second knows every type, global and attribute group, wherever it is defined. The second
 * parses each body, and turns each instruction into IR as soon as the grammar has its tree. */
#ifndef FRONTEND_READER_H
#define FRONTEND_READER_H

#include <setjmp.h>

#include "frontend/frontend.h"
#include "frontend/syntax.h"
#include "ir/build.h"

typedef struct {
    const char *name; /* Without its sigil, quotes or escapes. In the module's arena. */
    uint64_t head;    /* The first bytes of the name, which for most are all. */
    Span span;        /* Its definition, or its first use until then. */
    bool defined, busy;
    bool failed; /* An error about it has been reported, so its uses need none. */
    Node *node;  /* The definition of a type, a global or an attribute group. */
    union {
        struct {
            IrValue *value; /* Until it is defined, a stand-in. */
            IrBlock *block;
        };
        const IrType *type;
        IrGlobal *global;
        uint64_t number;
    };
} Symbol;

typedef struct {
    Arena arena;
    Table table;
    VEC(Symbol *) symbols;
} Scope;

/* A phi's operands stay in the order of the text until all edges are known. */
typedef struct {
    IrValue *phi;
    IrBlock **from;
} OpenPhi;

/* The function being built. */
typedef struct {
    IrBuilder at; /* Its block is NULL after a terminator. */
    Scope locals;
    VEC(OpenPhi) phis;
    Span result;          /* The name that the statement being read defines. */
    uint64_t next_number; /* The name of the next value or block that has none. */
    uint64_t stack_size;
    bool has_stand_ins;
    bool block_is_damaged; /* Its terminator may be the statement that failed. */
} Body;

typedef struct Reader {
    IrModule *module;
    Diagnostics *diags;
    const char *chars, *only;
    Arena arena, nodes;
    Table words, intrinsics, branch_weights;
    VEC(Word *) word_list;
    Scope types, globals, attribute_groups, block_addresses, labels_taken;
    VEC(Symbol *) unfinished; /* Variables and aliases that wait for their initializers. */
    Body body;
    uint32_t depth, failure_count;
    bool in_initializer, in_alias;
    jmp_buf *on_failure;
} Reader;

/* The arguments for a "%.*s" that quotes the source. */
#define QUOTE(r, span) (int)MIN((span).length, 80), (r)->chars + (span).start

/* parser.y and lexer.l */

void parse_text(Reader *r, Span text, bool is_body);
void lexer_open(Lexer *lexer);
void lexer_close(Lexer *lexer);
/* Whether the last token can start a statement or a global, and stands where one would. */
bool starts_statement(const Lexer *lexer, int token);
/* Whether only blanks stand before `span` on its line. */
bool starts_line(const Reader *r, Span span);

/* words.c */

void add_words(Reader *r);
void add_word_list(Reader *r, const char *spellings, int token, WordRole role, uint32_t value);
const Word *find_word(const Table *words, const char *spelling, size_t length);

/* errors.c */

/* Runs one step of building, and returns false if it ended in `fail` or `give_up`. */
bool attempt(Reader *r, void (*step)(Reader *r, void *subject), void *subject);
PRINTF_LIKE(3) _Noreturn void fail(Reader *r, Span span, const char *format, ...);
/* Abandons the step, whose error has been reported. */
_Noreturn void give_up(Reader *r);
_Noreturn void refuse(Reader *r, Span span);
void check_limit(Reader *r, Span span, uint64_t amount, uint64_t limit, const char *unit);
/* Brackets each recursion into a type or a constant. */
void descend(Reader *r, Span span);
void ascend(Reader *r);
void report_undefined(Reader *r, const Scope *scope, Symbol *symbol, Span use, const char *kind);
void report_redefinition(Reader *r, const Symbol *symbol, Span span);
/* These two give "; did you mean ...?" or "". `wanted` is by token, or NULL for intrinsics. */
const char *suggest_symbol(Reader *r, const Scope *scope, const Symbol *symbol, const char *sigil);
const char *suggest_word(Reader *r, const char *text, size_t length, const bool *wanted);
void report_syntax_error(Lexer *lexer, int token, const bool *wanted, const char *expectation);
/* Reports a file that is no textual IR at all. */
bool reject_other_format(Reader *r, bool after_syntax_error);
const char *type_text(Reader *r, const IrType *type);

/* symbols.c */

/* The text of a name or a string, without quotes or escapes. `length` may be NULL. */
char *decode_text(Reader *r, Arena *arena, Span span, size_t *length);
Symbol *find_symbol(Reader *r, Scope *scope, Span span);
Symbol *symbol_named(Reader *r, Scope *scope, const char *name, size_t length);
void define_symbol(Reader *r, Scope *scope, Span name, Node *node);
/* The first run of digits in `span`; UINT64_MAX if that is too large, negative or hexadecimal. */
uint64_t number_in(const Reader *r, Span span);
bool span_contains(const Reader *r, Span span, const char *text);

/* types.c */

const IrType *read_type(Reader *r, const Node *node);
/* A type that an SSA value may have. */
const IrType *read_value_type(Reader *r, const Node *node);
void reserve_stack(Reader *r, Span span, const IrType *type, uint64_t count);

/* modifiers.c */

/* All that the words around a global, a parameter or an instruction can say. */
typedef struct {
    IrParam param;
    uint32_t flags;
    bool atomic, has_linkage;
    const Node *predicate, *profile, *bundles;
    IrGlobal *global; /* If it is set, it receives linkage, section and the like. */
} Modifiers;

void read_modifiers(Reader *r, const Node *first, Modifiers *into);
/* From a function's type or header, or from a call's arguments. */
IrSignature *read_signature(Reader *r, const Node *result, const Node *params, uint32_t count,
                            const Modifiers *modifiers);
void note_metadata(Reader *r, Span name, Span contents);
/* The value for IrBlock's `unlikely`. */
uint8_t read_branch_weights(Reader *r, const Node *profile);

/* values.c */

IrValue *read_value(Reader *r, const Node *node, const IrType *type);
/* A value with its type before it. */
IrValue *read_operand(Reader *r, const Node *node);
/* The number that stands for a block in `blockaddress` and `indirectbr`. */
uint64_t block_address(Reader *r, const IrGlobal *function, const char *label);

/* literals.c */

IrValue *read_integer(Reader *r, Span span, const IrType *type);
IrValue *read_float(Reader *r, Span span, const IrType *type);

/* module.c */

void read_target(Reader *r, Span key, Span value);
IrGlobal *use_global(Reader *r, Span name);
/* A function of the C library, which is declared with this signature unless the file has it. */
IrGlobal *use_library(Reader *r, const char *name, const IrSignature *signature);

/* function.c */

void read_body(Reader *r, IrFunction *fn, const Node *definition);
void add_label(Reader *r, Span name);
void name_result(Reader *r, Span name);
void add_statement(Reader *r, Span span, Node *operation);
void abandon_statement(Reader *r);
void end_block(Reader *r, Span next);
IrValue *use_local(Reader *r, Span name, const IrType *type);
IrBlock *use_block(Reader *r, const Node *label);

/* operations.c, calls.c and intrinsics.c. Each returns the result, or NULL for void. */

IrValue *read_operation(Reader *r, const Node *node);
IrValue *checked(Reader *r, IrValue *inst);
IrValue *read_call(Reader *r, const Node *node, const Modifiers *modifiers);
void add_intrinsic_words(Reader *r);
/* `call` is in no block, and its first operand is NULL. */
IrValue *read_intrinsic(Reader *r, Span name, const Word *word, IrValue *call);
/* The word for a callee that is named llvm.*, or NULL for any other. */
const Word *find_intrinsic(Reader *r, const Node *callee);
bool is_dropped_intrinsic(const Word *word);

/* expansions.c: the intrinsics that need no opcode of their own. */

/* A call of one, whose types fit the row's signature. */
typedef struct {
    Reader *r;
    IrBuilder *b;
    const IrType *type;
    IrValue **args;
    const char *name; /* Without "llvm." and the types. */
    int variant;
} Call;

typedef struct {
    const char *names,
        *signature; /* Names are separated by spaces. For signatures, see ir/ops.h. */
    uint32_t properties;
    int variant;
    IrValue *(*expand)(const Call *call); /* NULL if the call is just dropped. */
} Expansion;

/* Ends with a row that has no names. */
extern const Expansion expansions[];

#endif
