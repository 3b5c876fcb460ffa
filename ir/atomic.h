/* The words of atomic operations, and what each kind of `atomicrmw` computes. */
#ifndef IR_ATOMIC_H
#define IR_ATOMIC_H

#include "ir/build.h"

typedef struct {
    const char *spelling;
    IrOp op; /* The operation that it is, or that it starts with. */
} IrUpdateInfo;

extern const IrUpdateInfo ir_update_info[UPDATE_COUNT];
extern const char *const ir_ordering_spelling[ORDER_SEQ_CST + 1];

/* Builds the value that an ATOMIC_UPDATE stores if it finds `old`. */
IrValue *ir_atomic_update(IrBuilder *b, const IrValue *update, IrValue *old);

#endif
