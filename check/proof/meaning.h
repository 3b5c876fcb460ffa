/* What a scalar step computes, as terms. */
#ifndef CHECK_PROOF_MEANING_H
#define CHECK_PROOF_MEANING_H

#include "check/proof/term.h"

typedef struct {
    const Term *bits;   /* Only as many of its lowest bits count as the value has. */
    const Term *poison; /* A truth. */
    const Term *whole;  /* NULL, or the signed value, which `nsw` has promised. */
} Symbolic;

/* The names of unknown functions: one of these or an opcode, then whatever tells them apart. */
enum {
    NAME_ARGUMENT = IR_OP_COUNT,
    NAME_POINTER,  /* With the region that it points to. */
    NAME_BYTE,     /* Of memory at the start, at the address that is its operand. */
    NAME_OPEN,     /* Any value at all. */
    NAME_QUIET,    /* A float that went through arithmetic unchanged, unless it is a NaN. */
    NAME_RELAXED,  /* The same, where the arithmetic could be regrouped. */
    NAME_ANY_ZERO, /* A float that went through `nsz` unchanged, unless it is a zero. */
    NAME_FENCED,   /* A float through which no fast-math flag reaches. */
    NAME_ERRNO,    /* After a call: from its value before, when the call happens, and its result. */
    NAME_POISON,   /* Whether an argument is. */
    NAME_STORES,   /* A list of stores: all but the last, and where that went. */
    NAME_STORED,   /* A byte or its poison, after a list of stores, at an address. */
    NAME_OUTSIDE,  /* Whether a pointer has left its object. */
    NAME_BREACH,   /* Whether the promise of a flag is broken. */
};

static inline uint64_t name_with(uint32_t name, uint64_t detail) {
    return name | detail << 8;
}
static inline bool is_named(const Term *term, uint32_t name) {
    return term->op == TERM_UNKNOWN && (term->detail & 0xff) == name;
}

typedef struct {
    Terms *terms;
    bool is_target;
    /* Whether to lean on `nsw`, `nsz` and `reassoc`, which hinders a proof where they are dropped.
     */
    bool uses_flags;
    uint32_t met_flags; /* Those of the three that some operation had. */
    Table liberties;    /* The fast-math flags that the source has wherever it computes a term. */
    Table frozen;       /* How often the target has frozen each term. */
    const Term *undefined; /* Whether the last step has undefined behaviour. */
} Meaning;

/* Whether the prover knows what this does. It knows no opcode or flag that it was not taught. */
bool check_has_meaning(const IrOperation *does);
Symbolic check_meaning(Meaning *m, const IrOperation *does, const Symbolic *args);
/* The source's value in a form that also covers the target's, where a NaN allows that. */
const Term *check_allow_nan(Terms *t, const Term *source, const Term *target, uint32_t bits);

#endif
