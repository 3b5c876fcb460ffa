/* Vector operations for AVX2. Legalization rewrites the IR until each vector instruction either
 * moves lanes or is one machine instruction a register; selection is then a matter of tables. */
#ifndef X86_VECTOR_VECTOR_H
#define X86_VECTOR_VECTOR_H

#include "x86/machine.h"

/* Afterwards every vector has lanes of 8, 16, 32 or 64 bits, and signatures have the types that
 * the ABI passes. Adds scalar instructions of any width, and changes no edge. Returns false after
 * an error in `diags`, which may be NULL. */
bool x86_legalize_vectors(IrFunction *fn, Diagnostics *diags);

/* The instruction that does a vector operation on each register, or X86_NO_OP. */
X86Op x86_direct_op(const IrValue *inst);

/* By value id, for legal IR: a bit for each byte of a vector that can reach a result. A vector of
 * more than 64 bytes has all bits set or none. */
uint64_t *x86_demanded_bytes(const IrFunction *fn, Arena *arena);

#endif
