/* What the lexer and the parser make of the text: words, and trees of nodes. */
#ifndef FRONTEND_SYNTAX_H
#define FRONTEND_SYNTAX_H

#include "ir/ir.h"

/* What a word means, and so what its `value` holds. */
typedef enum {
    WORD_INERT,         /* The grammar gives it its meaning. */
    WORD_REFUSED,       /* Valid in LLVM, but outside our subset. */
    WORD_RULE,          /* An index into `attribute_rules`. */
    WORD_OPCODE,        /* IrOp */
    WORD_EXPANSION,     /* An index into `expansions`. */
    WORD_X86_EXPANSION, /* An index into `x86_expansions`. */
    WORD_FLAG,          /* IrFlag */
    WORD_PREDICATE,
    WORD_ATTRIBUTE,    /* IrAttribute */
    WORD_LINKAGE,      /* IrLinkage */
    WORD_VISIBILITY,   /* IrVisibility */
    WORD_TYPE,         /* The bits of a float, or 0 for ptr. */
    WORD_FOREIGN_TYPE, /* The bits that it takes in memory. */
    WORD_ORDERING,     /* IrOrdering */
    WORD_UPDATE,       /* IrUpdate */
    WORD_LITERAL,      /* The IrOp of the constant. */
    WORD_BOOLEAN,      /* 0 or 1 */
    WORD_DEREFERENCEABLE,
    WORD_MEMORY,
    WORD_SECTION,
    WORD_COMDAT,
    WORD_THREAD_LOCAL,
    WORD_DSO_LOCAL,
    WORD_UNNAMED_ADDR,
    WORD_CONSTANT,
    WORD_ADDRSPACE,
    WORD_ATOMIC,
    WORD_SYNCSCOPE,
} WordRole;

typedef struct {
    const char *spelling;
    uint16_t length, token;
    WordRole role;
    uint32_t value;
} Word;

typedef enum {
    NODE_WORD,    /* A named scalar type, a literal or a modifier. */
    NODE_INTEGER, /* Among modifiers, an alignment. */
    NODE_FLOAT,
    NODE_STRING,
    NODE_LOCAL, /* A value, a block or a named type. */
    NODE_GLOBAL,
    NODE_ATTRIBUTE_GROUP,
    NODE_METADATA,
    NODE_VOID,
    NODE_INT_TYPE,
    NODE_POINTER_TYPE,
    NODE_FUNCTION_TYPE,
    NODE_ELLIPSIS,
    /* These four are types or constants, by where they stand. */
    NODE_VECTOR,
    NODE_ARRAY,
    NODE_STRUCT,
    NODE_PACKED_STRUCT,
    NODE_SPLAT,
    NODE_BLOCK_ADDRESS,
    NODE_EMPTY_ASM, /* Inline assembly with no instruction, up to the end of its constraints. */
    NODE_OPERATION, /* An instruction or a constant expression. */
    NODE_VARIABLE,
    NODE_ALIAS,
    NODE_DECLARATION,
    NODE_DEFINITION,
} NodeKind;

/* A node holds no text: its span says where the text is. */
typedef struct Node {
    NodeKind kind;
    uint32_t count; /* Of `children`. */
    Span span;
    const Word *word;
    struct Node *type;      /* The type written before a value. */
    struct Node *argument;  /* The type that an operation names; an attribute's argument. */
    struct Node *modifiers; /* Flags and attributes. */
    struct Node *children, *next;
} Node;

/* A list that is still growing is a ring, held by its last node. NULL is the empty one. */
typedef Node *NodeList;

#define EACH_NODE(node, first) for (const Node *node = (first); node; node = node->next)

/* What the lexer looks for when it steps over a body. */
enum {
    MARK_OPEN,
    MARK_CLOSE,
    MARK_QUOTE,
    MARK_COMMENT,
    MARK_NEWLINE,
    MARK_DEFINE,
    MARK_DECLARE,
    MARK_COUNT
};

/* The state of a pass over one stretch of the source: the whole file, or a function's body. */
typedef struct {
    struct Reader *reader;
    void *scanner;
    bool is_body, has_started;
    uint32_t at, fed, end; /* `fed` is how far the text has been copied into Flex's buffer. */
    uint32_t start;        /* Of the token being scanned. */
    uint32_t marks[MARK_COUNT];
    Span token, previous; /* The last two tokens. */
    const Word *word;     /* What the last token spells, if it is a known word. */
    int depth, group_token, parentheses;
    enum { HEADER_NONE, HEADER_BEFORE_NAME, HEADER_AFTER_NAME } header; /* Of a definition. */
    bool recovering; /* After a syntax error, until a statement starts a line. */
} Lexer;

#endif
