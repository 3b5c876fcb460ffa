/* The keywords: each one's token, and what it means to the builder. */
#include "frontend/attributes.h"
#include "frontend/parser.h"
#include "frontend/reader.h"
#include "ir/atomic.h"
#include "ir/print.h"

/* A row gives one meaning to each of its words. */
static const struct {
    const char *spellings;
    int token;
    WordRole role;
    uint32_t value;
} rows[] = {
#define KEYWORD(spelling, name) {spelling, TOKEN_##name, WORD_INERT, 0}
    KEYWORD("define", DEFINE),
    KEYWORD("declare", DECLARE),
    KEYWORD("attributes", ATTRIBUTES),
    KEYWORD("target", TARGET),
    KEYWORD("triple datalayout", TARGET_KEY),
    KEYWORD("source_filename", SOURCE_FILENAME),
    KEYWORD("module", MODULE),
    KEYWORD("alias", ALIAS),
    KEYWORD("ifunc", IFUNC),
    KEYWORD("personality", PERSONALITY),
    KEYWORD("global", STORAGE),
    KEYWORD("type", TYPE),
    KEYWORD("opaque", OPAQUE),
    KEYWORD("void", VOID),
    KEYWORD("label", LABEL_TYPE),
    KEYWORD("metadata", METADATA_TYPE),
    KEYWORD("x", X),
    KEYWORD("vscale", VSCALE),
    KEYWORD("to", TO),
    KEYWORD("splat", SPLAT),
    KEYWORD("catch cleanup filter", CLAUSE),
    KEYWORD("blockaddress", BLOCKADDRESS),
    KEYWORD("notail", TAIL),
    KEYWORD("partition", SECTION),
    {"constant", TOKEN_STORAGE, WORD_CONSTANT, 0},
    {"ptr", TOKEN_SCALAR_TYPE, WORD_TYPE, 0},
    {"float", TOKEN_SCALAR_TYPE, WORD_TYPE, 32},
    {"double", TOKEN_SCALAR_TYPE, WORD_TYPE, 64},
    {"false", TOKEN_LITERAL, WORD_BOOLEAN, 0},
    {"true", TOKEN_LITERAL, WORD_BOOLEAN, 1},
    {"null", TOKEN_LITERAL, WORD_LITERAL, IR_ADDRESS},
    {"undef", TOKEN_LITERAL, WORD_LITERAL, IR_UNDEF},
    {"poison", TOKEN_LITERAL, WORD_LITERAL, IR_POISON},
    {"zeroinitializer", TOKEN_LITERAL, WORD_LITERAL, IR_ZEROS},
    {"addrspacecast", TOKEN_CAST, WORD_OPCODE, IR_BITCAST},
    {"ptrtoaddr", TOKEN_CAST, WORD_OPCODE, IR_PTRTOINT},
    {"indirectbr", TOKEN_INDIRECTBR, WORD_OPCODE, IR_SWITCH},
    {"tail", TOKEN_TAIL, WORD_FLAG, FLAG_TAIL},
    {"musttail", TOKEN_TAIL, WORD_FLAG, FLAG_TAIL | FLAG_MUSTTAIL},
    {"fast", TOKEN_MODIFIER, WORD_FLAG, FLAGS_FAST},
    {"atomicrmw", TOKEN_ATOMIC, WORD_OPCODE, IR_ATOMIC_UPDATE},
    {"cmpxchg", TOKEN_ATOMIC, WORD_OPCODE, IR_COMPARE_EXCHANGE},
    {"fence", TOKEN_FENCE, WORD_OPCODE, IR_FENCE},
    {"fmuladd", TOKEN_INTRINSIC, WORD_OPCODE, IR_FMA},
    {"llrint", TOKEN_INTRINSIC, WORD_OPCODE, IR_LRINT},
    {"llround", TOKEN_INTRINSIC, WORD_OPCODE, IR_LROUND},
    {"memcpy.inline", TOKEN_INTRINSIC, WORD_OPCODE, IR_MEMCPY},
    {"memset.inline", TOKEN_INTRINSIC, WORD_OPCODE, IR_MEMSET},
    {"arithmetic.fence", TOKEN_INTRINSIC, WORD_OPCODE, IR_FREEZE},

    {"byval", TOKEN_TYPE_ATTRIBUTE, WORD_ATTRIBUTE, ATTR_BYVAL},
    {"sret", TOKEN_TYPE_ATTRIBUTE, WORD_ATTRIBUTE, ATTR_SRET},
    {"elementtype", TOKEN_TYPE_ATTRIBUTE, WORD_ATTRIBUTE, ATTR_ELEMENTTYPE},
    KEYWORD("align", ALIGN),
    {"section", TOKEN_SECTION, WORD_SECTION, 0},
    {"addrspace", TOKEN_ADDRSPACE, WORD_ADDRSPACE, 0},
    {"dereferenceable", TOKEN_MODIFIER, WORD_DEREFERENCEABLE, 0},
    {"memory", TOKEN_MODIFIER, WORD_MEMORY, 0},
    {"comdat", TOKEN_MODIFIER, WORD_COMDAT, 0},
    {"thread_local", TOKEN_MODIFIER, WORD_THREAD_LOCAL, 0},
    {"dso_local", TOKEN_MODIFIER, WORD_DSO_LOCAL, 0},
    {"unnamed_addr", TOKEN_MODIFIER, WORD_UNNAMED_ADDR, 0},
    {"atomic", TOKEN_MODIFIER, WORD_ATOMIC, 0},
    {"syncscope", TOKEN_MODIFIER, WORD_SYNCSCOPE, 0},
    KEYWORD("inrange nusw", MODIFIER),

    /* These types only give memory a size and an alignment. */
    {"half bfloat", TOKEN_SCALAR_TYPE, WORD_FOREIGN_TYPE, 16},
    {"x86_mmx", TOKEN_SCALAR_TYPE, WORD_FOREIGN_TYPE, 64},
    {"x86_fp80 fp128 ppc_fp128", TOKEN_SCALAR_TYPE, WORD_FOREIGN_TYPE, 128},

    /* These are refused only when they are used, so that `--function` can pass over them. */
    {"x86_amx token", TOKEN_SCALAR_TYPE, WORD_REFUSED, 0},
    {"gc", TOKEN_SECTION, WORD_REFUSED, 0},
    {"asm", TOKEN_ASM, WORD_REFUSED, 0},
    {"callbr catchpad catchret catchswitch cc cleanuppad cleanupret invoke "
     "landingpad prefix prologue resume va_arg",
     TOKEN_REFUSED, WORD_REFUSED, 0},
};

static bool spells(const void *item, const void *key) {
    const Word *a = item, *b = key;
    return a->length == b->length && memcmp(a->spelling, b->spelling, a->length) == 0;
}

const Word *find_word(const Table *words, const char *spelling, size_t length) {
    Word key = {.spelling = spelling, .length = (uint16_t)MIN(length, UINT16_MAX)};
    return table_find(words, hash_bytes(0, spelling, length), spells, &key);
}

const Word *find_quoted_word(const Reader *r, Span span) {
    const char *family = "\"no-builtin-*\"";
    if (span_starts_with(r, span, "\"no-builtin-"))
        return find_word(&r->words, family, strlen(family));
    return find_word(&r->words, r->chars + span.start, span.length);
}

/* A word that is there already keeps its meaning. */
static void add_word_list(Reader *r, const char *spellings, int token, WordRole role,
                          uint32_t value) {
    while (spellings && *spellings) {
        Word word = {spellings, (uint16_t)strcspn(spellings, " "), (uint16_t)token, role, value};
        uint64_t hash = hash_bytes(0, spellings, word.length);
        void **slot = table_slot(&r->arena, token == TOKEN_INTRINSIC ? &r->intrinsics : &r->words,
                                 hash, spells, &word);
        if (!*slot) {
            word.spelling = arena_string(&r->arena, spellings, word.length);
            *slot = COPY_ARRAY(&r->arena, Word, &word, 1);
            VEC_PUSH(&r->arena, r->word_list, *slot);
        }
        spellings += word.length + (spellings[word.length] == ' ');
    }
}

/* The token says how the instruction is written. */
static int token_of(IrOp op) {
    switch (op) {
    case IR_ICMP:
    case IR_FCMP: return TOKEN_COMPARE;
    case IR_FNEG:
    case IR_FREEZE: return TOKEN_UNARY;
    case IR_EXTRACT:
    case IR_STORE: return TOKEN_PAIR;
    case IR_SELECT:
    case IR_INSERT:
    case IR_SHUFFLE: return TOKEN_TERNARY;
    case IR_GEP:
    case IR_LOAD: return TOKEN_ADDRESSING;
    case IR_EXTRACT_VALUE:
    case IR_INSERT_VALUE: return TOKEN_MEMBER;
    case IR_ALLOCA: return TOKEN_ALLOCA;
    case IR_PHI: return TOKEN_PHI;
    case IR_CALL: return TOKEN_CALL;
    case IR_JUMP:
    case IR_BRANCH: return TOKEN_BR;
    case IR_SWITCH: return TOKEN_SWITCH;
    case IR_RET: return TOKEN_RET;
    case IR_UNREACHABLE: return TOKEN_UNREACHABLE;
    default: break;
    }
    if (ir_op_is(op, OP_INTRINSIC))
        return TOKEN_INTRINSIC;
    return ir_op_is(op, OP_CAST) ? TOKEN_CAST : TOKEN_BINARY;
}

/* Adds the words of a table whose index is the value, or the number of its one bit. */
static void add_spellings(Reader *r, const char *const *spellings, size_t count, WordRole role) {
    bool is_bit = role == WORD_FLAG || role == WORD_ATTRIBUTE;
    for (uint32_t i = 0; i < count; i++)
        add_word_list(r, spellings[i], TOKEN_MODIFIER, role, is_bit ? 1U << i : i);
}

void add_words(Reader *r) {
    for (size_t i = 0; i < COUNT(rows); i++)
        add_word_list(r, rows[i].spellings, rows[i].token, rows[i].role, rows[i].value);
    for (uint32_t op = 0; op < IR_OP_COUNT; op++)
        if (op != IR_PARAM && op != IR_MACHINE && !ir_op_is(op, OP_CONSTANT | OP_IDIOM))
            add_word_list(r, ir_op_info[op].spelling, token_of(op), WORD_OPCODE, op);
    add_spellings(r, ir_predicate_spelling, COUNT(ir_predicate_spelling), WORD_PREDICATE);
    add_spellings(r, ir_flag_spelling, COUNT(ir_flag_spelling), WORD_FLAG);
    add_spellings(r, ir_attribute_spelling, COUNT(ir_attribute_spelling), WORD_ATTRIBUTE);
    add_spellings(r, ir_linkage_spelling, COUNT(ir_linkage_spelling), WORD_LINKAGE);
    add_spellings(r, ir_visibility_spelling, COUNT(ir_visibility_spelling), WORD_VISIBILITY);
    add_spellings(r, ir_ordering_spelling, COUNT(ir_ordering_spelling), WORD_ORDERING);
    for (uint32_t i = 0; i < UPDATE_COUNT; i++)
        add_word_list(r, ir_update_info[i].spelling, TOKEN_MODIFIER, WORD_UPDATE, i);
    for (uint32_t i = 0; attribute_rules[i].names; i++) {
        const AttributeRule *rule = &attribute_rules[i];
        /* `code_model` is followed by a string, as `section` is. */
        int token = strstr(rule->names, "code_model") ? TOKEN_SECTION : TOKEN_MODIFIER;
        if (rule->place != IN_FEATURES && rule->place != ON_MODULE)
            add_word_list(r, rule->names, token, WORD_RULE, i);
    }
    for (uint32_t i = 0; expansions[i].names; i++)
        add_word_list(r, expansions[i].names, TOKEN_INTRINSIC, WORD_EXPANSION, i);
    for (uint32_t i = 0; x86_expansions[i].names; i++)
        add_word_list(r, x86_expansions[i].names, TOKEN_INTRINSIC, WORD_X86_EXPANSION, i);
}
