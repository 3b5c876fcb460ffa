/* Writes IR as text that LLVM and the front end both read. */
#ifndef IR_PRINT_H
#define IR_PRINT_H

#include "ir/ir.h"

/* The words of the text, by the number of a bit or by the value of an enumeration. */
extern const char *const ir_flag_spelling[16], *const ir_attribute_spelling[16];
extern const char *const ir_linkage_spelling[LINK_EXTERN_WEAK + 1];
extern const char *const ir_visibility_spelling[VISIBILITY_PROTECTED + 1];
extern const char *const ir_tls_spelling[TLS_LOCAL_EXEC + 1];

/* The flags that mean something on this instruction. */
uint32_t ir_allowed_flags(const IrValue *inst);
/* The flag that an intrinsic takes as a last argument of type i1, or 0. */
uint32_t ir_flag_argument(IrOp op);

/* What each value and block is called in print: unique, with its % and any quotes. A snapshot. */
typedef struct {
    const IrFunction *fn;
    const char **values, **blocks; /* By id. NULL for an instruction with no result. */
    Table
        repeated_edges; /* LLVM's phis have an entry for each edge, where ours have one a block. */
} IrNames;

IrNames ir_name_values(const IrFunction *fn, Arena *arena);
/* Empties `text`. Returns a copy of it and adds that to the set, or NULL if it is there already. */
const char *ir_claim_text(Arena *arena, Table *taken, Text *text);

/* In quotes, and with escapes, if it needs them. */
void ir_print_name(Text *out, char sigil, const char *name);
void ir_print_type(Text *out, const IrType *type);
const char *ir_type_name(Arena *arena, const IrType *type);
/* A name or a constant, without its type. For a constant, `names` may be NULL. */
void ir_print_operand(Text *out, const IrNames *names, const IrValue *value);
/* If `lines` is not NULL it has `value_count` entries, and receives by id the line of each
 * instruction, where that of `define` is 0. */
void ir_print_function(Text *out, const IrFunction *fn, uint32_t *lines);
/* With a declaration of each intrinsic that it uses. */
void ir_print_module(Text *out, const IrModule *module);

#endif
