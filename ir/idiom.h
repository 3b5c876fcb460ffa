/* The meaning of the idiom opcodes, which name what vector units do in one instruction and LLVM
 * has no word for. Each is defined once, as an expansion into plain operations. */
#ifndef IR_IDIOM_H
#define IR_IDIOM_H

#include "ir/build.h"

/* Builds the plain operations that compute what `idiom` does, and returns the last. */
IrValue *ir_expand_idiom(IrBuilder *b, const IrValue *idiom);
/* Replaces every idiom with its expansion, which takes over its name. */
void ir_expand_idioms(IrFunction *fn);

#endif
