/* The words of the text form, and the choice of a unique name for each value and block. */
#include <stdlib.h>

#include "ir/print.h"

const char *const ir_flag_spelling[] = {
    "nsw",  "nuw", "exact", "disjoint", "nneg", "inbounds", NULL,       "nnan",
    "ninf", "nsz", "arcp",  "contract", "afn",  "reassoc",  "volatile", "samesign"};
const char *const ir_attribute_spelling[] = {
    "zeroext",  "signext",   "noalias",          "byval",      "sret",     "noundef",
    "readnone", "readonly",  "willreturn",       "nounwind",   "noreturn", "returns_twice",
    "cold",     "noredzone", "\"stackrealign\"", "elementtype"};
const char *const ir_linkage_spelling[] = {
    "external", "private", "internal",  "available_externally", "linkonce", "linkonce_odr", "weak",
    "weak_odr", "common",  "appending", "extern_weak"};
const char *const ir_visibility_spelling[] = {"default", "hidden", "protected"};
const char *const ir_tls_spelling[] = {NULL, NULL, "localdynamic", "initialexec", "localexec"};

uint32_t ir_allowed_flags(const IrValue *inst) {
    bool takes_fast = ir_op_is(inst->op, OP_FLOAT) || inst->op == IR_CALL || inst->op == IR_PHI ||
                      inst->op == IR_SELECT;
    uint32_t flags = ir_op_is(inst->op, OP_ATOMIC) ? FLAG_VOLATILE : ir_op_info[inst->op].flags;
    return flags | (takes_fast && ir_is_float(inst->type) ? FLAGS_FAST : 0);
}

uint32_t ir_flag_argument(IrOp op) {
    if (op == IR_ABS || op == IR_CTLZ || op == IR_CTTZ)
        return FLAG_EDGE_POISON;
    return op == IR_MEMCPY || op == IR_MEMMOVE || op == IR_MEMSET ? FLAG_VOLATILE : 0;
}

typedef struct {
    Arena *arena;
    Table taken;
    Text text;
    int last_number;
    uint32_t serial;
    bool inventing; /* The first round lets each keep its name; the second names the rest. */
} Namer;

static bool same_string(const void *item, const void *key) {
    return strcmp(item, key) == 0;
}

const char *ir_claim_text(Arena *arena, Table *taken, Text *text) {
    text_char(text, '\0');
    void **slot = table_slot(arena, taken, hash_bytes(0, text->chars, text->length), same_string,
                             text->chars);
    const char *name = *slot ? NULL : (*slot = arena_copy(arena, text->chars, text->length));
    text->length = 0;
    return name;
}

static const char *claim(Namer *namer, const char *name) {
    ir_print_name(&namer->text, '%', name);
    return ir_claim_text(namer->arena, &namer->taken, &namer->text);
}

static void choose(Namer *namer, const char **chosen, const char *wish, const char *stem) {
    size_t digits = wish ? strspn(wish, "0123456789") : 0;
    bool is_number = digits && digits < 10 && !wish[digits];
    bool has_name = wish && !is_number;
    int number = is_number ? (int)strtol(wish, NULL, 10) : 0;
    if (namer->inventing) {
        while (!*chosen)
            *chosen = claim(namer, arena_format(namer->arena, has_name ? "%s.%u" : "%s%u",
                                                has_name ? wish : stem, ++namer->serial));
    } else if (has_name) {
        *chosen = claim(namer, wish);
    } else if (is_number && number > namer->last_number) {
        /* LLVM wants numbered values in rising order, which also keeps them unique. */
        namer->last_number = number;
        *chosen = arena_format(namer->arena, "%%%d", namer->last_number);
    }
}

static void count_repeated_edges(IrNames *names, Arena *arena) {
    const IrBlock **last_from = NEW_ARRAY(arena, const IrBlock *, names->fn->blocks.count);
    IR_EACH_BLOCK (block, names->fn)
        VEC_EACH (succ, block->succs) {
            if (last_from[succ->id] == block) {
                uint64_t edge = (uint64_t)block->id << 32 | succ->id;
                ++*(uint32_t *)table_record(arena, &names->repeated_edges, edge, sizeof(uint32_t));
            }
            last_from[succ->id] = block;
        }
}

IrNames ir_name_values(const IrFunction *fn, Arena *arena) {
    IrNames names = {fn,
                     NEW_ARRAY(arena, const char *, fn->value_count),
                     NEW_ARRAY(arena, const char *, fn->blocks.count),
                     {0}};
    Namer namer = {.arena = arena, .last_number = -1};
    for (int round = 0; round < 2; round++, namer.inventing = true) {
        for (uint32_t i = 0; i < fn->signature->param_count; i++)
            choose(&namer, &names.values[fn->params[i]->id], fn->params[i]->name, "arg");
        IR_EACH_BLOCK (block, fn) {
            choose(&namer, &names.blocks[block->id], block->name, "block");
            IR_EACH_INST (inst, block)
                if (inst->type->kind != TYPE_VOID)
                    choose(&namer, &names.values[inst->id], inst->name, "v");
        }
    }
    text_free(&namer.text);
    count_repeated_edges(&names, arena);
    return names;
}
