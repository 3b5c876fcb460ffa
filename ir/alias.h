/* Where loads and stores point, and which of them may share a byte.
 *
 * An address is a base plus a constant offset. The base is a pointer plus a sum of scaled indices,
 * held once, so two addresses lie a known distance apart exactly when their bases are `==`. */
#ifndef IR_ALIAS_H
#define IR_ALIAS_H

#include "ir/linear.h"

typedef struct IrAliases IrAliases;

typedef struct {
    uint32_t id; /* Counts from 0, in the order in which bases are first met. */
    /* What it points into: a parameter, an alloca, a global's address, or the first value on the
     * way there that cannot be seen through. */
    IrValue *object;
    uint16_t scope, group; /* Those of the accesses. */
    const IrSum *sum;
} IrBase;

typedef struct {
    const IrBase *base;
    int64_t offset;
    uint64_t size;
} IrAddress;

/* Lives in `arena`. Values made later may be asked about too. */
IrAliases *ir_analyze_aliases(IrFunction *fn, Arena *arena);
IrLinears *ir_linears_of(IrAliases *aliases);

static inline bool ir_is_plain_access(const IrValue *inst) {
    return (inst->op == IR_LOAD || inst->op == IR_STORE) && !(inst->flags & FLAG_VOLATILE);
}
/* The bytes that a LOAD or a STORE touches. */
IrAddress ir_address_of(IrAliases *aliases, const IrValue *access);
/* Whether accesses through two different bases, one of them a write, can ever share a byte. */
bool ir_bases_may_alias(IrAliases *aliases, const IrBase *a, const IrBase *b);
bool ir_may_alias(IrAliases *aliases, IrAddress a, IrAddress b);
/* Whether only this function's loads and stores reach the object, so that no call touches it. */
bool ir_is_private(IrAliases *aliases, const IrBase *base);
/* Whether these bytes can be read anywhere in the function without a fault. */
bool ir_is_dereferenceable(IrAliases *aliases, IrAddress address);

#endif
