/* Instruction selection: from IR straight to machine code in SSA form.
 *
 * Each IR value maps to a list of virtual registers, its parts: one for most scalars, 64-bit limbs
 * for a wide integer, pieces for a vector, and its members' parts in a row for an aggregate. The
 * bits of a register beyond those of its value are junk. A part may be wider than its value, so
 * the low half of a ymm register, or the first lane of a float vector, takes no instruction.
 *
 * Select plainly. Later passes drop dead and repeated instructions and fold loads into operands. */
#ifndef X86_SELECT_SELECT_H
#define X86_SELECT_SELECT_H

#include "ir/analysis/uses.h"
#include "ir/build.h"
#include "x86/machine/code.h"

typedef struct {
    X86Function *fn;
    IrModule *module;
    Arena *arena; /* Lasts until the function is selected. */
    IrUses uses;
    X86Block *block;       /* Where instructions go. */
    X86Inst *before;       /* NULL for the end of the block. Restore both after a detour. */
    const IrValue *origin; /* What they are made for. */
    /* Expands an operation into simpler IR, in a scratch block. What it builds is selected when
     * the parts of any of it are asked for, or else when the current instruction is done. */
    IrBuilder *builder;
    struct X86Vectors *vectors;   /* The state of x86/legalize/; NULL at first. */
    struct X86Shuffles *shuffles; /* The state of x86/shuffle/; NULL at first. */
    struct X86Scalars *scalars;   /* The rest is private. */
} X86Selector;

/* Values. */

uint32_t x86_part_count(const IrType *type);
const X86Reg *x86_parts(X86Selector *s, IrValue *value);
/* The first part. */
X86Reg x86_reg(X86Selector *s, IrValue *value);
/* The parts that have been set for a value, or NULL. Selects nothing. */
const X86Reg *x86_known_parts(const X86Selector *s, const IrValue *value);
/* Copies x86_part_count registers. */
void x86_set_parts(X86Selector *s, const IrValue *value, const X86Reg *parts);
void x86_set_reg(X86Selector *s, const IrValue *value, X86Reg reg);
/* Gives `inst` the parts of `value`, which `builder` may just have made. */
void x86_set_same(X86Selector *s, const IrValue *inst, IrValue *value);
/* An IR value with these parts, for `builder` to work on. Its opcode is PARAM. */
IrValue *x86_wrap(X86Selector *s, const IrType *type, const X86Reg *parts);
/* Selects what `builder` has made so far. */
void x86_flush(X86Selector *s);
/* An integer of at most 64 bits, extended to `size` bytes: 4 or 8. */
X86Reg x86_extended(X86Selector *s, IrValue *value, bool is_signed, uint32_t size);
/* Notes that a general register's bits from `bit` up are 0, which saves extensions. */
X86Reg x86_zero_from(X86Selector *s, X86Reg reg, uint32_t bit);
/* Whether a phi, or an instruction in another block, uses it. */
bool x86_leaves_block(const X86Selector *s, const IrValue *value);
/* Reports that the current instruction cannot be compiled. Selection stops after it. */
PRINTF_LIKE(2) void x86_refuse(X86Selector *s, const char *format, ...);

/* Instructions. Unused arguments are 0. Those that return a register return 0 if there is none. */

X86Inst *x86_add_inst(X86Selector *s, X86Op op, uint32_t size, X86Reg a, X86Reg b, X86Reg c,
                      int64_t immediate);
X86Reg x86_op(X86Selector *s, X86Op op, uint32_t size, X86Reg a, X86Reg b);
X86Reg x86_op_imm(X86Selector *s, X86Op op, uint32_t size, X86Reg a, X86Reg b, int64_t immediate);
/* For an opcode with the operand `m`. */
X86Inst *x86_memory_op(X86Selector *s, X86Op op, uint32_t size, X86Address address, X86Reg a,
                       X86Reg b);
/* 1, 2, 4 or 8 bytes, or for a vector register 4, 8, 16 or 32. A load clears the other bytes. */
X86Reg x86_load(X86Selector *s, bool is_vector, uint32_t size, X86Address address);
void x86_store(X86Selector *s, uint32_t size, X86Address address, X86Reg value);
/* How many of its first bytes come straight from a load that may be repeated; else 0. */
uint32_t x86_loaded_bytes(const X86Selector *s, X86Reg reg);
/* Reads the memory that `loaded` came from again, `offset` bytes further on, just beside the first
 * load. The opcode has the operand `m` and no argument. */
X86Reg x86_load_again(X86Selector *s, X86Op op, uint32_t size, X86Reg loaded, int32_t offset);
/* The condition as an i1, from the flags of the instruction added last. */
X86Reg x86_set_if(X86Selector *s, X86Condition condition);

/* Constants. They take no place in a block: the allocator folds them or makes them on demand. */

X86Reg x86_int_constant(X86Selector *s, uint64_t bits);
/* Of 4, 8, 16 or 32 bytes. */
X86Reg x86_vector_constant(X86Selector *s, const void *bytes, uint32_t size);
X86Reg x86_splat_constant(X86Selector *s, uint64_t lane, uint32_t lane_bits, uint32_t size);
/* The 32 bytes of a constant in a vector register, zeros past its size; NULL for other values. */
const uint8_t *x86_constant_bytes(const X86Selector *s, X86Reg reg);

/* Addresses. x86_displace moves one by up to a gigabyte. */

/* Of a LOAD or a STORE, with what is known of its aliases. */
X86Address x86_access(X86Selector *s, const IrValue *access);
X86Address x86_address(X86Selector *s, IrValue *pointer);
X86Address x86_stack_temporary(X86Selector *s, uint64_t size, uint32_t align);

/* What x86/legalize/ provides.
 *
 * A vector with lanes of 8, 16, 32 or 64 bits has them packed as in memory, 32 bytes a part. */

uint32_t x86_vector_part_count(const IrType *type);
/* The bytes that count in each part: 16 or 32. */
uint32_t x86_vector_part_size(const IrType *type);
/* Called for a vector whose parts have not been set: a constant, or a value selected lazily. */
const X86Reg *x86_vector_parts(X86Selector *s, IrValue *value);
/* Whether it extracts a lane only to store it. x86_select_vector takes that store too. */
bool x86_is_stored_lane(const X86Selector *s, const IrValue *value);
/* Called for each instruction with a vector as its result or an operand, except phis, calls,
 * returns, extractvalue and insertvalue. */
void x86_select_vector(X86Selector *s, IrValue *inst);

#endif
