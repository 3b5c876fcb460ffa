/* What the files that write assembly share. */
#ifndef X86_EMIT_EMIT_H
#define X86_EMIT_EMIT_H

#include "ir/location.h"
#include "x86/machine/code.h"

typedef enum {
    SECTION_CODE,
    SECTION_CONSTANTS,
    SECTION_ADDRESSES, /* Constants that the loader must first fill in. */
    SECTION_DATA,
    SECTION_ZEROS,
    SECTION_THREAD_DATA,
    SECTION_THREAD_ZEROS,
} X86SectionKind;

/* symbols.c */

/* The global's name as the assembler reads it, quoted if it must be. */
void x86_write_symbol(Text *out, const IrGlobal *global);
/* The same for an operand of an instruction. */
void x86_write_reference(Text *out, const IrModule *module, const IrGlobal *global);
void x86_write_directive(Text *out, const char *directive, const IrGlobal *global,
                         const char *rest);
void x86_write_string(Text *out, const char *bytes, uint64_t size);
/* Says how the linker sees the name, and defines what stands for it in operands. */
void x86_write_binding(Text *out, const IrModule *module, const IrGlobal *global);
/* Switches to the section for this global, which holds contents of this kind. */
void x86_write_section(Text *out, const IrModule *module, const IrGlobal *global,
                       X86SectionKind kind);
/* Switches to its section, declares it, and writes its label. */
void x86_begin_global(Text *out, const IrModule *module, const IrGlobal *global,
                      X86SectionKind kind, uint32_t align);
/* Returns false after an error about a name that the assembler cannot take. */
bool x86_check_name(const IrGlobal *global, Diagnostics *diags);

/* data.c and instruction.c */

void x86_write_constant_label(Text *out, X86Backend *backend, X86Constant *constant);
void x86_write_block_label(Text *out, const X86Function *fn, const char *prefix,
                           const X86Block *block);
/* One line, with its comment. Before allocation it names virtual registers. */
void x86_write_inst(Text *out, const X86Function *fn, const X86Inst *inst);
void x86_write_register(Text *out, uint32_t reg, uint32_t width);
extern const char *const x86_condition_names[];

/* debug.c. A function that has a location lies between the labels .LFB and .LFE with its id. */

void x86_declare_files(Text *out, const IrModule *module);
void x86_write_location(Text *out, const IrLocation *place, const char *options);
void x86_write_compile_unit(Text *out, const IrModule *module);

/* frame.c: sets the offsets of the slots, and the blocks' `in_frame` and `opens_frame`. */
void x86_plan_frame(X86Function *fn, Arena *arena);

#endif
