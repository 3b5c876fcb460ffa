/* Where loads and stores point, and which of them may share a byte.
 *
 * An address is a base plus a constant offset. The base is a pointer plus a sum of scaled indices,
 * held once, so two addresses lie a known distance apart exactly when their bases are `==`. */
#ifndef IR_ANALYSIS_ALIAS_H
#define IR_ANALYSIS_ALIAS_H

#include "ir/analysis/linear.h"

typedef struct IrAliases IrAliases;

typedef struct {
    uint32_t id; /* Counts from 0, in the order in which bases are first met. */
    /* What it points into: a parameter, an alloca, a global's address, or the first value on the
     * way there that cannot be seen through. */
    IrValue *object;
    uint16_t scope, group; /* Those of the accesses. */
    const IrSum *sum;
    IrClasses classes; /* What holds for all the accesses that have been asked about. */
} IrBase;

typedef struct {
    const IrBase *base;
    int64_t offset;
    uint64_t size;
} IrAddress;

/* Lives in `arena`. Values made later may be asked about too. */
IrAliases *ir_analyze_aliases(IrFunction *fn, Arena *arena);
IrLinears *ir_linears_of(IrAliases *aliases);

/* These two hold with a mask too. The pointer is operand 1 of a store, and operand 0 of a load. */
static inline bool ir_is_store(const IrValue *inst) {
    return inst->op == IR_STORE || inst->op == IR_MASKED_STORE;
}
static inline bool ir_is_access(const IrValue *inst) {
    return inst->op == IR_LOAD || inst->op == IR_MASKED_LOAD || ir_is_store(inst);
}
static inline bool ir_is_plain_access(const IrValue *inst) {
    return (inst->op == IR_LOAD || inst->op == IR_STORE) && !(inst->flags & FLAG_VOLATILE);
}
static inline const IrType *ir_accessed_type(const IrValue *access) {
    return (ir_is_store(access) ? access->args[0] : access)->type;
}
/* The bytes that an access touches, if all of its mask is true. */
IrAddress ir_address_of(IrAliases *aliases, const IrValue *access);
/* What a pointer points into, as in IrBase. */
IrValue *ir_object_of(IrAliases *aliases, IrValue *pointer);
/* How many bytes from `root` on are known to exist. */
uint64_t ir_known_size(const IrAliases *aliases, const IrValue *root);
/* Whether accesses through two different bases, one of them a write, can ever share a byte. */
bool ir_bases_may_alias(IrAliases *aliases, const IrBase *a, const IrBase *b);
bool ir_may_alias(IrAliases *aliases, IrAddress a, IrAddress b);
/* Whether it is a stack slot or a noalias parameter. */
bool ir_is_local(const IrAliases *aliases, const IrValue *object);
/* Whether only this function's loads and stores reach the object, so that no call touches it. */
bool ir_is_private(IrAliases *aliases, const IrBase *base);
/* Whether these bytes can be read anywhere in the function without a fault. */
bool ir_is_dereferenceable(IrAliases *aliases, IrAddress address);

#endif
