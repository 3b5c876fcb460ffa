/* What the files that write assembly share. */
#ifndef X86_EMIT_EMIT_H
#define X86_EMIT_EMIT_H

#include "x86/machine.h"

/* The global's name as the assembler reads it, quoted if it must be. */
void x86_write_symbol(Text *out, const IrGlobal *global);
/* The same for an operand of an instruction. */
void x86_write_reference(Text *out, const IrGlobal *global);
/* Switches to its section, declares it, and writes its label. `usual` names the section's kind. */
void x86_begin_global(Text *out, const IrGlobal *global, const char *usual, uint32_t align);
void x86_write_constant_label(Text *out, X86Backend *backend, X86Constant *constant);
void x86_write_block_label(Text *out, const X86Function *fn, const char *prefix,
                           const X86Block *block);
/* One line, with its comment. Before allocation it names virtual registers. */
void x86_write_inst(Text *out, const X86Function *fn, const X86Inst *inst);
void x86_write_register(Text *out, uint32_t reg, uint32_t width);
extern const char *const x86_condition_names[];

/* frame.c: sets the offsets of the slots, and the blocks' `in_frame` and `opens_frame`. */
void x86_plan_frame(X86Function *fn, Arena *arena);

#endif
