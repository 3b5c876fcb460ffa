/* From packs to instructions. */
#ifndef SLP_EMIT_H
#define SLP_EMIT_H

#include "slp/graph.h"

/* A copy of the function with the live packs in it, which the caller frees. */
IrFunction *slp_emit(Graph *g);

/* operation.c: the instructions of a pack that is no phi, given its operands before their signs. */
IrValue *slp_build_operation(IrBuilder *b, const Pack *pack, IrValue **operands);
/* One of the pack's two forms, in all lanes. */
IrValue *slp_build_form(IrBuilder *b, const Pack *pack, uint32_t which, IrValue **operands);

static inline IrValue *slp_flagged(IrValue *inst, uint32_t flags) {
    inst->flags = flags;
    return inst;
}

#endif
