/* Who uses each value: a snapshot, which later changes to the function do not update. */
#ifndef IR_ANALYSIS_USES_H
#define IR_ANALYSIS_USES_H

#include "ir/ir.h"

typedef struct {
    uint32_t *starts; /* By value id: where its users start in `users`. */
    IrValue **users;
    uint32_t value_count;
} IrUses;

IrUses ir_find_uses(const IrFunction *fn, Arena *arena);

/* A user counts once for each operand. Constants, and values made since, have no users. */
static inline uint32_t ir_use_count(const IrUses *uses, const IrValue *value) {
    return value->id < uses->value_count ? uses->starts[value->id + 1] - uses->starts[value->id]
                                         : 0;
}
static inline IrValue *ir_user(const IrUses *uses, const IrValue *value, uint32_t n) {
    return uses->users[uses->starts[value->id] + n];
}

/* Removes each instruction that no effect depends on, dead cycles of phis included, and applies
 * the pending replacements. */
void ir_remove_dead_code(IrFunction *fn);

#endif
