/* Terms: expressions over 64-bit integers, each held once and in a normal form, so that `==` finds
 * most pairs that are equal.
 *
 * There is one width. A narrower value is the low bits of a term, and is cut out only when an
 * operation depends on the rest; where ranges show that nothing is cut, it is not. So code reads
 * the same before and after narrowing. Sums are flat, so they read the same however they are
 * grouped. */
#ifndef CHECK_PROOF_TERM_H
#define CHECK_PROOF_TERM_H

#include "base/bits.h"
#include "ir/transform/evaluate.h"

/* Besides these, a term can be IR_SELECT, one of IR_MUL, AND, OR, XOR, SMIN and SMAX with any
 * number of operands, or a division or a variable shift. */
enum {
    TERM_SUM = IR_OP_COUNT, /* offset + each of `atoms` times its factor. With none, a constant. */
    TERM_LOW,               /* The lowest `detail` bits, as an unsigned number. */
    TERM_SHIFT,             /* Divided by 2 to the `detail`, rounding down. */
    TERM_LESS,              /* Signed. A truth is 0 or 1. */
    TERM_ZERO,
    TERM_EITHER,  /* One of two truths. It is not flattened, as poison has a great many causes. */
    TERM_UNKNOWN, /* A function about which nothing is known, named by `detail`. */
};

typedef struct Term {
    uint32_t op, count;
    const struct Term *const *args;
    uint64_t detail;
    /* Every term can be read as a sum: one that is none is its own atom. */
    uint32_t id, atom_count;
    const struct Term *const *atoms;
    const uint64_t *factors;
    uint64_t offset;
    int64_t low, high;
    uint64_t ones; /* The bits that can be set. */
} Term;

typedef struct {
    const Term *atom;
    uint64_t factor;
} Addend;

/* `{0}` is empty. */
typedef struct {
    Arena arena;
    Table table, reduced;
    VEC(Addend) addends;     /* A stack of sums in the making. */
    VEC(const Term *) atoms; /* Of the sum that is being closed, with their factors. */
    VEC(uint64_t) factors;
    uint32_t count, depth;
    uint64_t work;
} Terms;

const Term *term_const(Terms *t, uint64_t number);
/* The result has `bits` bits, which must be the same wherever the name is used. */
const Term *term_unknown(Terms *t, uint64_t name, uint32_t bits, const Term *const *args,
                         uint32_t count);
/* a + factor * b */
const Term *term_add(Terms *t, const Term *a, uint64_t factor, const Term *b);
const Term *term_plus(Terms *t, const Term *a, uint64_t number);
const Term *term_times(Terms *t, const Term *a, uint64_t factor);
/* Any operation with two operands that the list above has. */
const Term *term_binary(Terms *t, uint32_t op, const Term *a, const Term *b);
const Term *term_shift(Terms *t, const Term *a, uint32_t count);
const Term *term_select(Terms *t, const Term *condition, const Term *yes, const Term *no);
const Term *term_not(Terms *t, const Term *truth);
/* Whether the lowest `bits` bits of the two differ. */
const Term *term_differ(Terms *t, const Term *a, const Term *b, uint32_t bits);

/* The number that the lowest `bits` bits stand for. At 64 bits that is the term itself. */
const Term *term_view(Terms *t, const Term *a, uint32_t bits, bool is_signed);
/* A term with the same lowest `bits` bits, rid of all that does not affect them. */
const Term *term_reduce(Terms *t, const Term *a, uint32_t bits);
/* For qsort, on pointers to terms or on addends. */
int term_order(const void *a, const void *b);

static inline const Term *term_either(Terms *t, const Term *a, const Term *b) {
    return term_binary(t, TERM_EITHER, a, b);
}
static inline bool term_is(const Term *term, uint64_t number) {
    return !term->atom_count && term->offset == number;
}

#endif
