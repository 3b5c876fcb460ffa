/* The state of one attempt at a proof, and its symbolic memory. */
#ifndef CHECK_PROOF_WORLD_H
#define CHECK_PROOF_WORLD_H

#include "check/check.h"
#include "check/proof/meaning.h"
#include "check/proof/solver.h"

/* `base` is the pointer to one region plus whatever is not constant. */
typedef struct {
    const Term *base;
    uint64_t offset, region;
} Address;

typedef struct {
    Address address;
    uint32_t size;
} Extent;

/* One of the two functions. */
typedef struct {
    Program *program;
    Table logs;            /* The bytes written, by the class of addresses that may be equal. */
    Table stores;          /* By address: each byte that was written there, in order. */
    const Term *undefined; /* When it has undefined behaviour. */
    const Term *traps;
    const Term *error_number; /* What the C library has left in `errno`. */
} Side;

typedef struct {
    Terms terms;
    Meaning meaning;
    const IrFunction *source;
    VEC(const Term *) givens; /* The truths that this case takes to hold. */
    const Term *count;        /* See Goal. */
    Goals goals;
    Table goal_numbers;
    bool has_loop;

    /* Of one run of the two functions: */
    Arena scratch;
    Side sides[2], *side;     /* The source and the target, and the one that is running. */
    Table permits;            /* When the source reads a byte, writes it, or has it aligned. */
    Table causes;             /* Of the source's undefined behaviour. */
    Table gaps;               /* What the givens say of the distance between two bases. */
    Table habits;             /* By base: what the source's accesses have in common. */
    IrClasses step_classes;   /* Those of the step that is running. */
    VEC(Extent) written;      /* What either writes, and a caller can see. */
    VEC(Extent) unset;        /* What the target promises to write before it reads. */
    VEC(uint64_t) slot_sizes; /* 0 once a slot's function has returned. */
    uint32_t first_slot;      /* Those before are out of reach, since there was a tail call. */
    bool stuck;               /* It met what it cannot reason about. */
} World;

/* Forgets the last run. */
void check_start_run(World *w, Checker *checker);
const Term *check_pointer(World *w, uint64_t region);
Address check_address(World *w, const Term *pointer);
/* Whether the two are known to differ. */
bool check_are_distinct(World *w, Address a, Address b);
/* For an access that happens when `when` holds. In the source it gives permits, and in the target
 * it needs them. */
void check_touch(World *w, Address address, uint32_t size, bool writes, const Term *when);
/* Whether a pointer is neither in its object nor just past it. */
const Term *check_is_outside(World *w, const Term *pointer);
void check_align(World *w, Address address, uint32_t align, const Term *when);
/* For a way of access, named by a number that is not 0, that the source must have used there too.
 */
void check_manner(World *w, Address address, uint64_t manner, bool writes, const Term *when);

/* contents.c */

Symbolic check_load_term(World *w, Address address, uint32_t size);
void check_store_term(World *w, Address address, uint32_t size, Symbolic value, const Term *when);

/* goals.c */

/* Adds a goal, unless it holds on its face. */
void check_require(World *w, Goal goal);
/* Requires that the lowest bits of the target's value refine those of the source's. */
void check_require_equal(World *w, Symbolic source, Symbolic target, uint32_t bits);

static inline const IrGlobal *global_at(const World *w, Address address) {
    return check_global_in(w->side->program, address.region);
}
/* Whether it is a known distance into its region. */
static inline bool is_direct(Address address) {
    return address.base->op == TERM_UNKNOWN;
}
static inline bool in_target(const World *w) {
    return w->side != w->sides;
}
static inline const Term *either(World *w, const Term *a, const Term *b) {
    return term_either(&w->terms, a, b);
}

static inline Symbolic defined(World *w, const Term *bits) {
    return (Symbolic){bits, term_const(&w->terms, 0), NULL};
}

static inline Symbolic merge(World *w, const Term *condition, Symbolic yes, Symbolic no) {
    const Term *bits = term_select(&w->terms, condition, yes.bits, no.bits);
    return (Symbolic){bits, term_select(&w->terms, condition, yes.poison, no.poison), NULL};
}

#endif
