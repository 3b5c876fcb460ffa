/* The steps that ir_simplify and ir_tidy are made of. Each may leave replacements pending. */
#ifndef IR_SIMPLIFY_STEPS_H
#define IR_SIMPLIFY_STEPS_H

#include "ir/build.h"
#include "ir/cfg.h"
#include "ir/simplify.h"

/* A simpler value for `inst`; `inst` itself if it was changed in place; or NULL. */
IrValue *ir_apply_rules(IrFunction *fn, IrValue *inst);

/* Two of those rules: a store of an aggregate that was built member by member, and a powi with a
 * small constant exponent. */
IrValue *ir_open_store(IrFunction *fn, IrValue *store);
IrValue *ir_open_power(IrFunction *fn, IrValue *inst);

typedef struct {
    bool edges_dropped; /* Branches were folded, so `preds` are stale. */
    bool phis_dropped;  /* After their users were visited. */
    bool has_slots;
} IrFindings;

/* Folds and shares values. With `vectorized`, also hoists vector work and merges shuffles. */
IrFindings ir_number_values(IrFunction *fn, const IrCfg *cfg, bool vectorized);
/* Removes loads of known values and overwritten stores. Says whether a load went. */
bool ir_forward_memory(IrFunction *fn, const IrCfg *cfg);
/* Turns stack slots into values. Says whether any went. */
bool ir_promote_slots(IrFunction *fn, const IrCfg *cfg);
/* Does that for slots that are only loaded and stored whole, as their `element` type. Some stay if
 * their phis would be too many. */
bool ir_build_ssa(IrFunction *fn, const IrCfg *cfg, IrValues slots);

/* Whether a value has a meaning for each bit of the bytes that it is stored in. */
static inline bool ir_fills_bytes(const IrType *type) {
    return !ir_is_aggregate(type) && type->bits % 8 == 0;
}

#endif
