/* The steps that ir_simplify and ir_tidy are made of. Each may leave replacements pending. */
#ifndef IR_TRANSFORM_STEPS_H
#define IR_TRANSFORM_STEPS_H

#include "ir/transform/rewrite.h"
#include "ir/transform/simplify.h"

/* A rewriter with the rules of the clean-ups. With `vectorized`, they also hoist vector work and
 * merge shuffles. */
IrRewriter *ir_new_simplifier(IrFunction *fn, Arena *arena, bool vectorized);
/* Those of the rules that are in open.c and share.c. */
IrRule ir_open_member, ir_open_access, ir_open_power, ir_hoist, ir_merge_shuffles;

typedef struct {
    bool edges_dropped; /* Branches were folded, so `preds` are stale. */
    bool phis_dropped;  /* After their users were visited. */
    bool has_slots;
} IrFindings;

/* Folds branches and phis, and applies those rules to all else. */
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
