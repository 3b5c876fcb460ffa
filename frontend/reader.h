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

/* A use of valid IR that slpc does not support. */
typedef struct {
    Span span;
    const char *message; /* In the module's arena. NULL if there is none. */
} Refusal;

typedef struct {
    const char *name; /* Without its sigil, quotes or escapes. In the module's arena. */
    Span span;        /* Its definition, or its first use until then. */
    bool defined, busy;
    bool failed;     /* An error about it has been reported, so its uses need none. */
    Refusal refusal; /* What is not supported in it, if that is why it failed. */
    Span foreign;    /* Of a type: a foreign type within it. */
    Node *node;      /* The definition of a type, a global or an attribute group. */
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
    Table table;
    VEC(Symbol *) symbols;
} Scope;

/* A phi's operands stay in the order of the text until all edges are known. */
typedef struct {
    IrValue *phi;
    IrBlock **from;
} OpenPhi;

/* A load or a store, with its !tbaa, !alias.scope and !noalias. */
typedef struct {
    IrValue *access;
    Span type, within, outside;
} TaggedAccess;

typedef struct {
    const IrBlock *block;
    Span list; /* Of one scope. */
} ScopeDeclaration;

/* The function being built. */
typedef struct {
    IrBuilder at; /* Its block is NULL after a terminator. */
    Arena arena;  /* For all else that is here, the symbols of `locals` included. */
    Scope locals;
    VEC(OpenPhi) phis;
    VEC(Span) debug_records;
    VEC(TaggedAccess) tagged;
    VEC(ScopeDeclaration) scopes;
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
    Table words, intrinsics;
    Table metadata;     /* The text of each node, by its number. */
    Table fingerprints; /* Of nodes, by where their text starts. */
    Table debug_files, debug_places;
    Table warned; /* The set of words that have had their warning. */
    Span module_flags;
    Span foreign;    /* The last foreign type that read_type has met. */
    Refusal refusal; /* The first since the current function began. */
    VEC(Word *) word_list;
    Scope types, globals, attribute_groups, block_addresses, labels_taken, unique_comdats;
    VEC(Symbol *) unfinished; /* Variables and aliases that wait for their initializers. */
    Body body;
    uint32_t depth, failure_count;
    bool in_initializer, in_alias;
    jmp_buf *on_failure;
} Reader;

/* The arguments for a "%.*s" that quotes the source. */
#define QUOTE(r, span) (int)MIN((span).length, 80), (r)->chars + (span).start

/* lexer.l */

void parse_text(Reader *r, Span text, bool is_body);
/* Whether the last token can start a statement or a global, and stands where one would. */
bool starts_statement(const Lexer *lexer, int token);
/* Whether only blanks stand before `span` on its line. */
bool starts_line(const Reader *r, Span span);

/* words.c */

void add_words(Reader *r);
const Word *find_word(const Table *words, const char *spelling, size_t length);
const Word *find_quoted_word(const Reader *r, Span span);

/* errors.c */

/* Runs one step of building, and returns false if it ended in `fail` or `give_up`. */
bool attempt(Reader *r, void (*step)(Reader *r, void *subject), void *subject);
PRINTF_LIKE(3) _Noreturn void fail(Reader *r, Span span, const char *format, ...);
/* The message starts with the text at `span`, in quotes. */
#define FAIL_QUOTING(r, span, format, ...) \
    fail(r, span, "'%.*s' " format, QUOTE(r, span), ##__VA_ARGS__)
/* Abandons the step, whose error has been reported. */
_Noreturn void give_up(Reader *r);
/* These two fail on valid IR that slpc does not support. The first only names the word. */
_Noreturn void refuse(Reader *r, Span span);
PRINTF_LIKE(3) _Noreturn void refuse_because(Reader *r, Span span, const char *format, ...);
/* Lets reading go on, and leaves the error to the back end. */
PRINTF_LIKE(3) void refuse_code(Reader *r, Span span, const char *format, ...);
void check_limit(Reader *r, Span span, uint64_t amount, uint64_t limit, const char *unit);
/* Brackets each recursion into a type or a constant. */
void descend(Reader *r, Span span);
void ascend(Reader *r);
void report_undefined(Reader *r, const Scope *scope, Symbol *symbol, Span use, const char *kind);
void report_redefinition(Reader *r, const Symbol *symbol, Span span);
/* These two give "; did you mean ...?" or "". `wanted` is by token, or NULL for intrinsics. */
const char *suggest_symbol(Reader *r, const Scope *scope, const Symbol *symbol, const char *sigil);
const char *suggest_word(Reader *r, const char *text, const bool *wanted);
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
/* A copy that lasts for the statement being read. */
const char *span_text(Reader *r, Span span);
bool span_starts_with(const Reader *r, Span span, const char *text);
bool span_contains(const Reader *r, Span span, const char *text);

/* types.c */

const IrType *read_type(Reader *r, const Node *node);
/* A type that an SSA value may have. */
const IrType *read_value_type(Reader *r, const Node *node);
void reserve_stack(Reader *r, Span span, const IrType *type, uint64_t count);

/* modifiers.c */

/* All that the words around a global, a parameter or an instruction can say. */
typedef struct {
    IrOp op; /* Of the instruction, if they belong to one. */
    IrParam param;
    uint32_t flags;
    bool is_atomic, has_update, has_linkage;
    IrAtomic atomic;
    const Node *predicate, *bundles;
    const char *passed_on;
    uint32_t result_start, result_align; /* An alignment before that place is the result's. */
    IrGlobal *global; /* If it is set, it receives linkage, section and the like. */
} Modifiers;

void read_modifiers(Reader *r, const Node *first, Modifiers *into);
/* From a function's type or header, or from a call's arguments. */
IrSignature *read_signature(Reader *r, const Node *result, const Node *params, uint32_t count,
                            const Modifiers *modifiers);
void read_module_flags(Reader *r);
/* Refuses code for a signature whose vectors the current function's features pass in another way.
 */
void check_vector_abi(Reader *r, Span span, const IrSignature *signature);
/* Copies the text, if the module is read for checking. */
void add_hint(Reader *r, const IrHint **hints, const char *text);

/* metadata.c. A node is given by its text, or by that of its number. */

void note_metadata(Reader *r, Span name, Span contents);
Span resolve_metadata(const Reader *r, Span node);
/* What stands between a node's brackets. take_item cuts the first item off that. */
Span metadata_items(const Reader *r, Span node);
Span take_item(const Reader *r, Span *items);
Span item_at(const Reader *r, Span node, uint32_t index);
uint64_t metadata_number(const Reader *r, Span item);
/* The node that follows a name such as "!prof", or nothing. */
Span find_attachment(const Reader *r, const Node *modifiers, const char *name);
/* The flags for a select or a terminator. */
uint32_t read_hint_flags(const Reader *r, const Node *modifiers);
void keep_attachments(Reader *r, const Node *modifiers, const IrHint **hints);
/* Notes the `!dbg` of the instruction or the function at `span`. */
void read_location(Reader *r, const Node *modifiers, Span span);
void note_debug_record(Reader *r, Span record);
/* At the end of a body, names its values after the variables of its debug records. */
void read_variables(Reader *r);

/* alias_classes.c. The second runs once the body has its edges. */

void note_alias_tags(Reader *r, IrValue *access, const Node *modifiers);
void classify_accesses(Reader *r);

/* values.c */

IrValue *read_value(Reader *r, const Node *node, const IrType *type);
/* A value with its type before it. */
IrValue *read_operand(Reader *r, const Node *node);
/* The number that stands for a block in `blockaddress` and `indirectbr`. */
uint64_t block_address(Reader *r, const IrGlobal *function, const char *label);

/* literals.c */

IrValue *read_integer(Reader *r, Span span, const IrType *type);
IrValue *read_float(Reader *r, Span span, const IrType *type);
/* The bits of a foreign float, in the type that stands in for its own; or else NULL. */
IrValue *read_foreign_float(Reader *r, Span span, const IrType *type);

/* module.c */

void read_target(Reader *r, Span key, Span value);
void note_comdat(Reader *r, Span line);
IrGlobal *use_global(Reader *r, Span name);
/* A function of the C library, which is declared with this signature unless the file has it. */
IrGlobal *use_library(Reader *r, const char *name, const IrSignature *signature);

/* function.c */

void read_body(Reader *r, IrFunction *fn, const Node *definition);
/* With an empty `name`, the block takes the next number. */
void start_block(Reader *r, Span name, Span place);
void name_result(Reader *r, Span name);
void add_statement(Reader *r, Span span, Node *operation);
void abandon_statement(Reader *r);
void end_block(Reader *r, Span next);
IrValue *use_local(Reader *r, Span name, const IrType *type);
IrBlock *use_block(Reader *r, const Node *label);

/* operations.c, atomics.c, calls.c and intrinsics.c. Each returns the result, or NULL for void. */

IrValue *read_operation(Reader *r, const Node *node);
IrValue *checked(Reader *r, IrValue *inst);
IrValue *read_atomic(Reader *r, const Node *node, const Modifiers *modifiers);
/* Gives a LOAD or a STORE its ordering, and so another opcode. */
void make_atomic(Reader *r, IrValue *access, IrAtomic atomic);
IrValue *read_call(Reader *r, const Node *node, Modifiers *modifiers);
/* `call` is in no block, and its first operand is NULL. */
IrValue *read_intrinsic(Reader *r, Span name, const Word *word, IrValue *call);
/* The word for a callee that is named llvm.*, or NULL for any other. */
const Word *find_intrinsic(Reader *r, const Node *callee);

/* expansions.c and x86_intrinsics.c: the intrinsics that need no opcode of their own. */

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
    /* NULL if the call is just dropped. With a variant, a module read for checking keeps it. */
    IrValue *(*expand)(const Call *call);
    /* If not 0, the first argument must fill a vector register with lanes of one of these widths,
     * or with GENERAL_REGISTER be a scalar of one. */
    uint32_t lane_bits;
} Expansion;
enum { GENERAL_REGISTER = 1 };

/* Each ends with a row that has no names. */
extern const Expansion expansions[], x86_expansions[];

/* memcmp.c: NULL if `call`, which is in no block, is to stay a call. */
IrValue *expand_comparison(IrBuilder *b, const IrValue *call);

#endif
