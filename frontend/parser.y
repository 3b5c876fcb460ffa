/* The grammar of LLVM's textual IR, in two parts: a file's outline, and a function's body.
 *
 * It only makes trees. Which modifiers may stand where, and all that concerns types, is checked
 * when a tree becomes IR, where the message can say more. */

%require "3.6"
%define api.prefix {ir_yy}
%define api.pure full
%define api.token.prefix {TOKEN_}
%define api.location.type {Span}
%define parse.error custom
%locations
%param {Lexer *lexer}
%expect 0

%code requires {
#include "frontend/syntax.h"
}

%union {
    const Word *word;
    Node *node;
    NodeList list;
}

%code provides {
int next_token(IR_YYSTYPE *value, Span *span, Lexer *lexer);
}

%code {
#include "base/memory.h"
#include "frontend/reader.h"

#define YYMALLOC(size) memory_resize(NULL, size)
#define YYFREE memory_free
#undef yylex
#define yylex next_token
#define R (lexer->reader)
#define NONE NULL
/* Drops the token at fault, unless it starts the next statement. */
#define RECOVER()                 \
    do {                          \
        if (yychar == TOKEN_YYEOF)    \
            YYABORT;              \
        if (lexer->recovering)    \
            yyclearin;            \
        yyerrok;                  \
    } while (0)
#define YYLLOC_DEFAULT(whole, parts, count) \
    ((whole) = (count) ? join(YYRHSLOC(parts, 1), YYRHSLOC(parts, count)) : after(YYRHSLOC(parts, 0)))

static Span join(Span first, Span last) {
    return (Span){first.start, last.start + last.length - first.start};
}

static Span after(Span span) {
    return (Span){span.start + span.length, 0};
}

static Node *leaf(Reader *r, NodeKind kind, Span span) {
    Node *node = NEW(&r->nodes, Node);
    node->kind = kind;
    node->span = span;
    return node;
}

static Node *attribute(Reader *r, Span span, const Word *word, Node *argument) {
    Node *node = leaf(r, NODE_WORD, span);
    node->word = word;
    node->argument = argument;
    return node;
}

static Node *keyword(Reader *r, Span span, const Word *word) {
    return attribute(r, span, word, NULL);
}

/* Those that mean anything are among the words. */
static Node *quoted_attribute(Reader *r, Span name, Node *value) {
    const Word *word = find_quoted_word(r, name);
    return word ? attribute(r, name, word, value) : leaf(r, NODE_STRING, name);
}

static NodeList one(Node *node) {
    return node->next = node;
}

static NodeList concat(NodeList front, NodeList back) {
    if (front && back)
        SWAP(front->next, back->next);
    return back ? back : front;
}

/* Opens the ring, puts `rest` after its last node, and returns its first. */
static Node *finish(NodeList list, Node *rest) {
    if (list)
        SWAP(list->next, rest);
    return rest;
}

static Node *branch(Reader *r, NodeKind kind, Span span, Node *argument, NodeList children) {
    Node *node = leaf(r, kind, span);
    node->argument = argument;
    node->children = finish(children, NULL);
    EACH_NODE (child, node->children)
        node->count++;
    return node;
}

static NodeList append(NodeList list, Node *node) {
    return concat(list, one(node));
}

static Node *with(Node *node, NodeList modifiers) {
    node->modifiers = finish(modifiers, node->modifiers);
    return node;
}

static Node *typed(Node *type, Node *value) {
    value->type = type;
    return value;
}

static Node *operation(Reader *r, Span span, const Word *word, NodeList modifiers, Node *type, NodeList operands) {
    Node *node = with(branch(r, NODE_OPERATION, span, type, operands), modifiers);
    node->word = word;
    return node;
}

/* Bison calls this only when its stack is full. */
static void yyerror(const Span *span, Lexer *lexer, const char *message) {
    (void)message;
    diag_error(R->diags, *span, "this is past the limit of %d levels of nesting", LIMIT_NESTING);
}
}

%token START_OUTLINE START_BODY
%token LOCAL "a local name" GLOBAL "a global name" LABEL "a label"
%token LOCAL_DEFINITION GLOBAL_DEFINITION METADATA_DEFINITION
%token INTEGER "an integer" FLOAT STRING "a string" BYTES INT_TYPE
%token ATTRIBUTE_GROUP "an attribute group" METADATA "metadata" ATTACHMENT COMMA_ALIGN
%token BODY "'{'" OPEN_PACKED ELLIPSIS EMPTY_ASM
%token UNKNOWN_WORD REFUSED STRAY UNCLOSED INTRINSIC CLAUSE
%token DEFINE DECLARE ATTRIBUTES TARGET SOURCE_FILENAME MODULE ASM "'asm'" ALIAS IFUNC PERSONALITY
%token TYPE "'type'" OPAQUE VOID LABEL_TYPE METADATA_TYPE X "'x'" VSCALE TO "'to'" SPLAT BLOCKADDRESS
%token TARGET_KEY "'triple' or 'datalayout'"
%token <word> SCALAR_TYPE LITERAL MODIFIER ADDRSPACE ALIGN SECTION TYPE_ATTRIBUTE TAIL
%token <word> STORAGE "'global' or 'constant'" CALL "'call'"
%token <word> BINARY COMPARE CAST UNARY TERNARY PAIR ADDRESSING ALLOCA MEMBER PHI BR SWITCH INDIRECTBR RET UNREACHABLE
%token <word> ATOMIC FENCE

%type <node> type result_type value typed label integer parameter argument modifier attribute
%type <node> instruction call callee expression header variable count
%type <list> types type_list parameters parameter_list arguments argument_list operands operand_list
%type <list> modifiers attributes trailers variable_trailers predicate update indices incoming cases labels bundles personality

%%

start: START_OUTLINE entities | START_BODY '{' statements '}' { end_block(R, @4); } ;

/* The outline. */

entities: %empty | entities entity | entities error { RECOVER(); } ;
entity
    : SOURCE_FILENAME '=' STRING
    | TARGET TARGET_KEY '=' STRING                    { read_target(R, @2, @4); }
    | MODULE ASM STRING                               { read_target(R, join(@1, @2), @3); }
    | LOCAL_DEFINITION TYPE type                      { define_symbol(R, &R->types, @1, $3); }
    | LOCAL_DEFINITION TYPE OPAQUE                    { define_symbol(R, &R->types, @1, NULL); }
    | GLOBAL_DEFINITION modifiers variable variable_trailers
                                                      { define_symbol(R, &R->globals, @1, with($3, concat($2, $4))); }
    | DECLARE header                                  { define_symbol(R, &R->globals, $2->span, $2); }
    | DEFINE header personality BODY                  { define_symbol(R, &R->globals, $2->span, with($2, $3));
                                                        $2->kind = NODE_DEFINITION;
                                                        $2->span = @4; }
    | ATTRIBUTES ATTRIBUTE_GROUP '=' '{' attributes '}' { define_symbol(R, &R->attribute_groups, @2, finish($5, NULL)); }
    | METADATA_DEFINITION METADATA                    { note_metadata(R, @1, @2); }
    ;

header: attributes result_type GLOBAL '(' parameters ')' attributes
    { $$ = with(branch(R, NODE_DECLARATION, @3, $2, $5), concat($1, $7)); } ;
/* With no invoke, a personality has nothing to do. */
personality: %empty { $$ = NONE; } | PERSONALITY typed attributes { $$ = $3; } ;

variable
    : STORAGE type                     { $$ = with(branch(R, NODE_VARIABLE, @$, $2, NONE), one(keyword(R, @1, $1))); }
    | STORAGE type value               { $$ = with(branch(R, NODE_VARIABLE, @$, $2, one($3)), one(keyword(R, @1, $1))); }
    | ALIAS type ',' typed             { $$ = branch(R, NODE_ALIAS, @$, $2, one($4)); }
    | ALIAS type ',' expression        { $$ = branch(R, NODE_ALIAS, @$, $2, one($4)); }
    | IFUNC type ',' typed             { $$ = branch(R, NODE_ALIAS, @1, $2, NONE); }
    ;
variable_trailers
    : %empty                                  { $$ = NONE; }
    | variable_trailers ',' attribute         { $$ = append($1, $3); }
    | variable_trailers COMMA_ALIGN           { $$ = append($1, leaf(R, NODE_INTEGER, @2)); }
    | variable_trailers ATTACHMENT METADATA
    | variable_trailers ATTRIBUTE_GROUP       { $$ = append($1, leaf(R, NODE_ATTRIBUTE_GROUP, @2)); }
    ;

/* Types. */

type
    : INT_TYPE                         { $$ = leaf(R, NODE_INT_TYPE, @1); }
    | SCALAR_TYPE                      { $$ = keyword(R, @1, $1); }
    | LOCAL                            { $$ = leaf(R, NODE_LOCAL, @1); }
    | type '*'                         { $$ = leaf(R, NODE_POINTER_TYPE, @$); }
    | type ADDRSPACE                   { $$ = with(leaf(R, NODE_POINTER_TYPE, @$), one(keyword(R, @2, $2))); }
    | '<' count X type '>'             { $$ = branch(R, NODE_VECTOR, @$, $2, one($4)); }
    | '[' integer X type ']'           { $$ = branch(R, NODE_ARRAY, @$, $2, one($4)); }
    | '{' types '}'                    { $$ = branch(R, NODE_STRUCT, @$, NULL, $2); }
    | OPEN_PACKED types '}' '>'        { $$ = branch(R, NODE_PACKED_STRUCT, @$, NULL, $2); }
    | type '(' parameters ')'          { $$ = branch(R, NODE_FUNCTION_TYPE, @$, $1, $3); }
    | VOID '(' parameters ')'          { $$ = branch(R, NODE_FUNCTION_TYPE, @$, leaf(R, NODE_VOID, @1), $3); }
    ;
count: integer | VSCALE X INTEGER      { $$ = keyword(R, @1, NULL); } ;
result_type: type | VOID               { $$ = leaf(R, NODE_VOID, @1); } ;
types: %empty { $$ = NONE; } | type_list ;
type_list: type { $$ = one($1); } | type_list ',' type { $$ = append($1, $3); } ;

parameters: %empty { $$ = NONE; } | parameter_list ;
parameter_list: parameter { $$ = one($1); } | parameter_list ',' parameter { $$ = append($1, $3); } ;
parameter
    : type attributes                  { $$ = with(typed($1, leaf(R, NODE_VOID, @1)), $2); }
    | type attributes LOCAL            { $$ = with(typed($1, leaf(R, NODE_LOCAL, @3)), $2); }
    | METADATA_TYPE                    { $$ = leaf(R, NODE_METADATA, @1); }
    | ELLIPSIS                         { $$ = leaf(R, NODE_ELLIPSIS, @1); }
    ;

/* Flags and attributes. */

modifiers: %empty { $$ = NONE; } | modifiers modifier { $$ = append($1, $2); }
    | modifiers ADDRSPACE              { $$ = append($1, keyword(R, @2, $2)); } ;
modifier: MODIFIER                     { $$ = keyword(R, @1, $1); } ;
attributes: %empty { $$ = NONE; } | attributes attribute { $$ = append($1, $2); } ;
attribute
    : modifier
    | MODIFIER '=' INTEGER             { $$ = keyword(R, @1, $1); }
    | ALIGN INTEGER                    { $$ = leaf(R, NODE_INTEGER, @$); }
    | SECTION STRING                   { $$ = attribute(R, @1, $1, leaf(R, NODE_STRING, @2)); }
    | TYPE_ATTRIBUTE '(' type ')'      { $$ = attribute(R, @1, $1, $3); }
    | ATTRIBUTE_GROUP                  { $$ = leaf(R, NODE_ATTRIBUTE_GROUP, @1); }
    | STRING                           { $$ = quoted_attribute(R, @1, NULL); }
    | STRING '=' STRING                { $$ = quoted_attribute(R, @1, leaf(R, NODE_STRING, @3)); }
    | METADATA                         { $$ = leaf(R, NODE_STRING, @1); }
    ;

/* Values. */

value
    : LOCAL                            { $$ = leaf(R, NODE_LOCAL, @1); }
    | GLOBAL                           { $$ = leaf(R, NODE_GLOBAL, @1); }
    | INTEGER                          { $$ = leaf(R, NODE_INTEGER, @1); }
    | FLOAT                            { $$ = leaf(R, NODE_FLOAT, @1); }
    | LITERAL                          { $$ = keyword(R, @1, $1); }
    | BYTES                            { $$ = leaf(R, NODE_STRING, @1); }
    | '<' operand_list '>'             { $$ = branch(R, NODE_VECTOR, @$, NULL, $2); }
    | '[' operands ']'                 { $$ = branch(R, NODE_ARRAY, @$, NULL, $2); }
    | '{' operands '}'                 { $$ = branch(R, NODE_STRUCT, @$, NULL, $2); }
    | OPEN_PACKED operands '}' '>'     { $$ = branch(R, NODE_PACKED_STRUCT, @$, NULL, $2); }
    | SPLAT '(' typed ')'              { $$ = branch(R, NODE_SPLAT, @$, NULL, one($3)); }
    | BLOCKADDRESS '(' GLOBAL ',' LOCAL ')'
        { $$ = branch(R, NODE_BLOCK_ADDRESS, @$, leaf(R, NODE_GLOBAL, @3), one(leaf(R, NODE_LOCAL, @5))); }
    | expression
    ;
expression
    : BINARY modifiers '(' typed ',' typed ')'             { $$ = operation(R, @$, $1, $2, NULL, append(one($4), $6)); }
    | COMPARE modifiers '(' typed ',' typed ')'            { $$ = operation(R, @$, $1, $2, NULL, append(one($4), $6)); }
    | PAIR '(' typed ',' typed ')'                         { $$ = operation(R, @$, $1, NONE, NULL, append(one($3), $5)); }
    | TERNARY '(' typed ',' typed ',' typed ')'            { $$ = operation(R, @$, $1, NONE, NULL, append(append(one($3), $5), $7)); }
    | CAST '(' typed TO type ')'                           { $$ = operation(R, @$, $1, NONE, $5, one($3)); }
    | ADDRESSING modifiers '(' type ',' operand_list ')'   { $$ = operation(R, @$, $1, $2, $4, $6); }
    ;
integer: INTEGER                       { $$ = leaf(R, NODE_INTEGER, @1); } ;
typed: type value                      { $$ = typed($1, $2); } ;
label: LABEL_TYPE LOCAL                { $$ = leaf(R, NODE_LOCAL, @2); } ;
operands: %empty { $$ = NONE; } | operand_list ;
operand_list: typed { $$ = one($1); } | operand_list ',' typed { $$ = append($1, $3); } ;

/* A body. */

statements
    : %empty
    | statements LABEL                       { start_block(R, @2, @2); }
    | statements instruction trailers        { add_statement(R, join(@2, @3), with($2, $3)); }
    | statements result instruction trailers { add_statement(R, join(@2, @4), with($3, $4)); }
    | statements error                       { abandon_statement(R); RECOVER(); }
    ;
result: LOCAL_DEFINITION               { name_result(R, @1); } ;
trailers
    : %empty                           { $$ = NONE; }
    | trailers COMMA_ALIGN             { $$ = append($1, leaf(R, NODE_INTEGER, @2)); }
    | trailers ATTACHMENT METADATA     { $$ = append($1, branch(R, NODE_METADATA, @2, leaf(R, NODE_METADATA, @3), NONE)); }
    ;

instruction
    : BINARY modifiers typed ',' value                 { $$ = operation(R, @1, $1, $2, NULL, append(one($3), $5)); }
    | COMPARE predicate typed ',' value                { $$ = operation(R, @1, $1, $2, NULL, append(one($3), $5)); }
    | CAST modifiers typed TO type                     { $$ = operation(R, @1, $1, $2, $5, one($3)); }
    | UNARY modifiers typed                            { $$ = operation(R, @1, $1, $2, NULL, one($3)); }
    | PAIR modifiers typed ',' typed modifiers         { $$ = operation(R, @1, $1, concat($2, $6), NULL, append(one($3), $5)); }
    | TERNARY modifiers typed ',' typed ',' typed      { $$ = operation(R, @1, $1, $2, NULL, append(append(one($3), $5), $7)); }
    | ADDRESSING modifiers type ',' operand_list modifiers { $$ = operation(R, @1, $1, concat($2, $6), $3, $5); }
    | ATOMIC update operand_list modifiers             { $$ = operation(R, @1, $1, concat($2, $4), NULL, $3); }
    | FENCE modifiers                                  { $$ = operation(R, @1, $1, $2, NULL, NONE); }
    | ALLOCA modifiers type                            { $$ = operation(R, @1, $1, $2, $3, NONE); }
    | ALLOCA modifiers type ',' typed                  { $$ = operation(R, @1, $1, $2, $3, one($5)); }
    | MEMBER operand_list ',' indices                  { $$ = operation(R, @1, $1, NONE, finish($4, NULL), $2); }
    | PHI modifiers type incoming                      { $$ = operation(R, @1, $1, $2, $3, $4); }
    | call
    | TAIL call                                        { $$ = with($2, one(keyword(R, @1, $1))); }
    | BR label                                         { $$ = operation(R, @1, $1, NONE, NULL, one($2)); }
    | BR typed ',' label ',' label                     { $$ = operation(R, @1, $1, NONE, NULL, append(append(one($2), $4), $6)); }
    | SWITCH typed ',' label '[' cases ']'             { $$ = operation(R, @1, $1, NONE, NULL, concat(append(one($2), $4), $6)); }
    | INDIRECTBR typed ',' '[' labels ']'              { $$ = operation(R, @1, $1, NONE, NULL, concat(one($2), $5)); }
    | RET VOID                                         { $$ = operation(R, @1, $1, NONE, NULL, NONE); }
    | RET typed                                        { $$ = operation(R, @1, $1, NONE, NULL, one($2)); }
    | UNREACHABLE                                      { $$ = operation(R, @1, $1, NONE, NULL, NONE); }
    ;
predicate: modifiers | modifiers LITERAL { $$ = append($1, keyword(R, @2, $2)); } ;
update: modifiers | modifiers BINARY   { $$ = append($1, keyword(R, @2, $2)); } ;
indices: integer { $$ = one($1); } | indices ',' integer { $$ = append($1, $3); } ;
incoming
    : '[' value ',' LOCAL ']'                          { $$ = append(one($2), leaf(R, NODE_LOCAL, @4)); }
    | incoming ',' '[' value ',' LOCAL ']'             { $$ = append(append($1, $4), leaf(R, NODE_LOCAL, @6)); }
    ;
cases: %empty { $$ = NONE; } | cases typed ',' label   { $$ = append(append($1, $2), $4); } ;
labels: label { $$ = one($1); } | labels ',' label     { $$ = append($1, $3); } ;

call: CALL attributes result_type callee '(' arguments ')' attributes bundles
    { $$ = operation(R, @1, $1, concat($2, concat($8, $9)), $3, concat(one($4), $6)); } ;
callee: value | EMPTY_ASM              { $$ = leaf(R, NODE_EMPTY_ASM, @1); } ;
arguments: %empty { $$ = NONE; } | argument_list ;
argument_list: argument { $$ = one($1); } | argument_list ',' argument { $$ = append($1, $3); } ;
argument
    : type attributes value            { $$ = with(typed($1, $3), $2); }
    | METADATA_TYPE METADATA           { $$ = leaf(R, NODE_METADATA, @$); }
    | METADATA_TYPE typed              { $$ = leaf(R, NODE_METADATA, @$); }
    ;
bundles: %empty { $$ = NONE; } | '[' bundle_list ']'   { $$ = one(leaf(R, NODE_ARRAY, @$)); } ;
bundle_list: STRING '(' operands ')' | bundle_list ',' STRING '(' operands ')' ;

%%

/* What a token that may come next stands for, where the message names a whole class. The first
 * row whose token is wanted gives the expectation. */
static const struct {
    int token;
    const char *phrase;
} classes[] = {
    {TOKEN_DEFINE, "a function, a global or a type"},
    {TOKEN_RET, "an instruction"},
    {TOKEN_INT_TYPE, "a type"},
    {TOKEN_FLOAT, "a value"},
    {TOKEN_LABEL_TYPE, "'label'"},
};

/* Tokens that merely could go on with a type or an attribute are not worth naming. */
static bool is_worth_naming(int token) {
    const char *name = yysymbol_name(YYTRANSLATE(token));
    return token != '*' && token != TOKEN_STRING && token != TOKEN_METADATA && token != TOKEN_ATTRIBUTE_GROUP &&
           (name[0] == '\'' || name[0] == 'a');
}

static int yyreport_syntax_error(const yypcontext_t *context, Lexer *lexer) {
    yysymbol_kind_t kinds[YYNTOKENS];
    bool wanted[YYMAXUTOK + 1] = {0};
    int found = 0, count = yypcontext_expected_tokens(context, kinds, YYNTOKENS);
    for (int token = 0; token <= YYMAXUTOK; token++) {
        for (int i = 0; i < count; i++)
            wanted[token] |= YYTRANSLATE(token) == kinds[i];
        if (YYTRANSLATE(token) == yypcontext_token(context))
            found = token;
    }
    wanted[TOKEN_MODIFIER] |= wanted[TOKEN_DEFINE] || wanted[TOKEN_LABEL]; /* What has just ended may have gone on. */
    wanted['('] &= !wanted['*'];
    const char *phrase = NULL;
    for (size_t i = 0; !phrase && i < COUNT(classes); i++)
        phrase = wanted[classes[i].token] ? classes[i].phrase : NULL;
    bool is_class = phrase;
    for (int token = 1; !is_class && token <= YYMAXUTOK; token++)
        if (wanted[token] && (count == 1 || is_worth_naming(token)))
            phrase = arena_format(&R->arena, "%s%s%s", phrase ? phrase : "", phrase ? " or " : "", yysymbol_name(YYTRANSLATE(token)));
    report_syntax_error(lexer, found, wanted, phrase ? phrase : "an attribute");
    return 0;
}

