/* What attributes and metadata promise about a value. */
#ifndef CHECK_PROMISES_H
#define CHECK_PROMISES_H

#include "ir/ir.h"

typedef struct {
    bool noundef, nonnull, has_range;
    uint64_t low, high; /* The range runs from `low` to before `high`, and may wrap. */
    uint32_t align;
    uint32_t operand_aligns[2];  /* Of the pointers of a memcpy, memmove or memset. */
    uint64_t tag;                /* Of an access: 0, or a number for its type in `!tbaa`. */
    bool goes_forward;           /* Of a GEP: `nuw`. */
    uint64_t first_set, end_set; /* The offsets that a parameter `initializes`. */
    bool is_unread;              /* It promises more, which these fields cannot say. */
} Promise;

Promise check_read_param(const IrParam *param);
/* What the flags and metadata of an instruction say beyond its own fields. */
Promise check_read_instruction(const IrFunction *fn, const IrValue *inst);
/* Whether the target's header makes a promise that no step stands for, and that the source's does
 * not make. With no `source`, whether it makes any. */
bool check_header_promises_more(const IrSignature *source, const IrSignature *target);
/* Whether the callee says that it reaches none of the program's memory but through arguments. */
bool check_call_is_confined(const IrValue *call);

#endif
