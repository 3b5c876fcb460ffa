/* Writes IR as text that LLVM and the front end both read. */
#ifndef IR_PRINT_H
#define IR_PRINT_H

#include "ir/ir.h"

/* What each value and block is called in print: unique, with its % and any quotes. A snapshot. */
typedef struct {
    const IrFunction *fn;
    const char **values, **blocks; /* By id. NULL for an instruction with no result. */
} IrNames;

IrNames ir_name_values(const IrFunction *fn, Arena *arena);

void ir_print_type(Text *out, const IrType *type);
const char *ir_type_name(Arena *arena, const IrType *type);
/* A name or a constant, without its type. For a constant, `names` may be NULL. */
void ir_print_operand(Text *out, const IrNames *names, const IrValue *value);
/* One line, with no indentation and no ending. An idiom is written as a call of @slpc.SPELLING. */
void ir_print_inst(Text *out, const IrNames *names, const IrValue *inst);
/* If `lines` is not NULL it has `value_count` entries, and receives by id the line of each
 * instruction, where that of `define` is 0. */
void ir_print_function(Text *out, const IrFunction *fn, uint32_t *lines);
/* With a declaration of each intrinsic that it uses. */
void ir_print_module(Text *out, const IrModule *module);

#endif
