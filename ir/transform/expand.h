/* Operations written out as plainer ones, for a scalar or a vector of any width. A back end asks
 * for an expansion where it has nothing better.
 *
 * The idioms name what vector units do in one instruction and LLVM has no word for. Their expansion
 * is their definition. */
#ifndef IR_TRANSFORM_EXPAND_H
#define IR_TRANSFORM_EXPAND_H

#include "ir/build.h"

/* Builds the plainer operations that compute what `inst` does, and returns the last; or NULL, if
 * there are none. */
IrValue *ir_expand(IrBuilder *b, const IrValue *inst);
/* For an opcode with OP_OVERFLOWS: returns the wrapped result, and gives whether it wrapped. */
IrValue *ir_expand_overflow(IrBuilder *b, const IrValue *inst, IrValue **wraps);
/* A vector of `count` lanes, each the `op` of as many neighbours in `terms`: a power of two. There
 * are at most 256 terms in all. */
IrValue *ir_reduce_groups(IrBuilder *b, IrOp op, uint32_t flags, IrValue *terms, uint32_t count);
/* Replaces every idiom with its expansion, which takes over its name. */
void ir_expand_idioms(IrFunction *fn);

#endif
