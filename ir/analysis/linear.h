/* Sees a pointer or an index as a linear form: root + scale * index + ... + offset, modulo 2^64. */
#ifndef IR_ANALYSIS_LINEAR_H
#define IR_ANALYSIS_LINEAR_H

#include "ir/build.h"

enum { IR_MAX_TERMS = 6 };

typedef struct {
    IrValue *index;
    bool is_signed; /* How an index of under 64 bits is extended. */
    uint64_t scale;
} IrTerm;

/* The part of a form that is not constant. Each is held once, so `==` compares them. */
typedef struct {
    uint32_t id; /* Counts from 0. */
    uint32_t term_count;
    IrValue *root; /* The pointer; NULL in the form of an integer. */
    IrTerm terms[IR_MAX_TERMS];
} IrSum;

typedef struct {
    const IrSum *sum;
    int64_t offset;
} IrLinear;

/* How a value is read: modulo its own width, or extended to 64 bits. */
typedef enum { EXTEND_NONE, EXTEND_UNSIGNED, EXTEND_SIGNED } IrExtension;

/* One instruction as the sum of at most two of its operands, each scaled. */
typedef struct {
    IrTerm parts[2];
    uint32_t count; /* 0 if it cannot be seen through. */
} IrLinearStep;

/* For a pointer, or an integer of at most 64 bits. The operand of an extension comes with the way
 * in which it is extended. */
IrLinearStep ir_linear_step(const IrValue *value, IrExtension extension);

typedef struct IrLinears IrLinears;

/* Lives in `arena` and remembers each answer, so it is stale once an instruction loses a flag. */
IrLinears *ir_new_linears(IrFunction *fn, Arena *arena);
/* The form of a scalar pointer, or of a scalar integer once it is extended to 64 bits. It equals
 * the value wherever the value is not poison. */
IrLinear ir_linear_form(IrLinears *linears, IrValue *value, bool is_signed);
/* Adds `scale` times the terms of `other` to `sum`. Fails if that makes too many. */
bool ir_add_terms(IrSum *sum, const IrSum *other, uint64_t scale);
/* Computes a sum plus an offset, with no flags: a pointer if it has a root, or else an i64. */
IrValue *ir_build_sum(IrBuilder *b, const IrSum *sum, int64_t offset);

#endif
