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
    const Term *undefined; /* When it has undefined behaviour. */
} Side;

typedef struct {
    Terms terms;
    Meaning meaning;
    const IrFunction *source;
    Side sides[2], *side;     /* The source and the target, and the one that is running. */
    VEC(const Term *) givens; /* The truths that this attempt takes to hold. */
    Table permits;            /* When the source reads a byte, writes it, or has it aligned. */
    VEC(Extent) written;      /* What either writes, and a caller can see. */
    VEC(uint64_t) slot_sizes;
    VEC(Goal) goals;
    bool stuck; /* It met what it cannot reason about. */
} World;

const Term *check_pointer(World *w, uint64_t region);
Address check_address(World *w, const Term *pointer);
/* For an access that happens when `when` holds. In the source it gives permits, and in the target
 * it needs them. */
void check_touch(World *w, Address address, uint32_t size, bool writes, const Term *when);
void check_align(World *w, Address address, uint32_t align, const Term *when);
Symbolic check_load_term(World *w, Address address, uint32_t size);
void check_store_term(World *w, Address address, uint32_t size, Symbolic value, const Term *when);
/* Adds a goal, unless it holds on its face. */
void check_require(World *w, Goal goal);

#endif
