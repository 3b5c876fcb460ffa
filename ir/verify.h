/* Checks the rules of ir/ir.h and ir/ops.h: types, edges, phis and dominance. */
#ifndef IR_VERIFY_H
#define IR_VERIFY_H

#include "ir/ir.h"

/* Each reports what is wrong at its place in the source, and returns whether nothing was. */
bool ir_verify_function(const IrFunction *fn, Diagnostics *diags);
/* Only blocks, edges, phis and dominance. */
bool ir_verify_flow(const IrFunction *fn, Diagnostics *diags);
/* Only the types of one instruction, which need not be in a block. */
bool ir_verify_types(const IrFunction *fn, const IrValue *inst, Diagnostics *diags);
/* Whether an instruction's types fit a row like those of the opcode table. */
bool ir_verify_signature(IrModule *module, const IrValue *inst, const IrOpInfo *row,
                         Diagnostics *diags);

#endif
