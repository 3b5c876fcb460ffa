/* Vector operations for AVX2. Legalization rewrites the IR until each vector instruction either
 * moves lanes or is one machine instruction a register; selection is then a matter of tables. */
#ifndef X86_LEGALIZE_VECTOR_H
#define X86_LEGALIZE_VECTOR_H

#include "x86/machine/code.h"

/* The instruction that does a vector operation on each register, or X86_NO_OP. */
X86Op x86_direct_op(const IrValue *inst);

/* The immediate of vcmpps and its kin. */
uint32_t x86_float_compare_code(IrPredicate predicate);

/* By value id, for legal IR: a bit for each byte of a vector that can reach a result. A vector of
 * more than 64 bytes has all bits set or none. */
uint64_t *x86_demanded_bytes(const IrFunction *fn, Arena *arena);

#endif
