/* What the parts of the register allocator share. x86/machine/allocate/allocate.c explains the
 * method. */
#ifndef X86_MACHINE_ALLOCATE_ALLOCATOR_H
#define X86_MACHINE_ALLOCATE_ALLOCATOR_H

#include "base/bits.h"
#include "x86/machine/code.h"

#define BIT(reg) ((RegisterSet)1 << (reg))
#define EACH_REGISTER(reg, set)                                                             \
    for (RegisterSet reg##_left = (set), reg; reg = trailing_zeros(reg##_left), reg##_left; \
         reg##_left &= reg##_left - 1)

enum { NO_USE = UINT32_MAX };

/* What is known of a virtual register. Positions number the instructions in block order. */
typedef struct {
    uint32_t first_use, next_use, end_use; /* Indices in the allocator's `use_positions`. */
    uint32_t start, end;                   /* It needs its slot at no position outside these. */
    uint32_t live_out_of;                  /* 1 + the id of a block that it outlives. */
    X86Reg phi;                            /* A phi that it flows into. */
    uint32_t joins_at;                     /* The position where it flows into that. */
    X86Reg slot_owner, next_sharer;        /* Values that phis join share a slot if they can. */
    uint32_t overwritten_at; /* The position of an edge that writes this owner's slot. */
    uint8_t at, preferred;   /* Registers, or NOWHERE. */
    uint8_t first_offer;     /* Of a phi: where the first of its operands was made. */
    uint32_t candidate;      /* Its index among those of the loop that was surveyed last. */
    float crossings;         /* How often it lives across a call. */
    bool crosses_call;       /* So often that it wants a register that calls preserve. */
    bool is_untracked;       /* It can be reloaded anywhere, and is in no block's `live_in`. */
    bool is_spilled;         /* Right after its definition, so it is in memory wherever it lives. */
    bool needs_slot;
} Value;

typedef struct {
    X86Reg holds[REGISTER_COUNT];
    RegisterSet taken;
} Registers;

typedef VEC(X86Reg) X86Regs;

typedef struct {
    X86Regs live_in; /* In ascending order, without its own phis. */
    uint32_t start, end;

    const X86Inst *last_phi;
    RegisterSet entered_with;
    uint32_t pressure[2]; /* The most general and vector registers wanted at once. */
    bool has_call;
    bool is_early;   /* It lies on a path from the entry to an exit that has no call and no loop. */
    bool has_lifted; /* It ends with the moves of one of its edges. */
    Registers *at_start, *at_end; /* Only a join has the first. */
} BlockInfo;

/* A value that a loop is to keep in a register, and the ones that suit it. */
typedef struct {
    X86Reg value;
    RegisterSet homes;
} Invariant;
typedef VEC(Invariant) Invariants;

/* From and to a register, or NOWHERE for a slot. `target` is `value`, or the phi that it feeds. */
typedef struct {
    X86Reg value, target;
    uint32_t from, to;
    uint32_t refuge; /* 0, or the refuge that the value has been taken to, out of harm's way. */
} Move;

/* A value that competes for a register. */
typedef struct {
    X86Reg value;
    double gain;
} Candidate;
typedef VEC(Candidate) Candidates;

typedef struct {
    X86Function *fn;
    Arena arena;
    Value *values;
    uint32_t *use_positions;
    BlockInfo *blocks;
    RegisterSet usable[2]; /* General and vector. */
    /* Where the walk stands. */
    X86Block *block;
    X86Inst *inst; /* New instructions go before it. */
    Registers now;
    RegisterSet locked; /* By the operands of `inst`. */
    VEC(Move) moves;
    VEC(uint32_t) refuges;
    VEC(X86Inst *) saves; /* The stores made at evictions. */
} Allocator;

static inline bool is_vector(const Allocator *a, X86Reg value) {
    return a->fn->regs.items[value].is_vector;
}
static inline bool is_vector_register(uint32_t reg) {
    return reg >= FIRST_VECTOR_REGISTER;
}
static inline bool has_join(const X86Block *block) {
    return block->preds.count > 1 || block->first->op == X86_PHI;
}

/* liveness.c */
void x86_find_liveness(Allocator *a);
bool x86_is_live_in(const Allocator *a, const X86Block *block, X86Reg value);
/* The index in `use_positions` of its first use at or after a position. */
uint32_t x86_first_use_from(const Allocator *a, X86Reg value, uint32_t position);
/* How far off its next use is, or NO_USE. Leaving a loop counts as very far. */
uint32_t x86_use_distance(const Allocator *a, X86Reg value, uint32_t position);

/* allocate.c */
void x86_assign(Allocator *a, X86Reg value, uint32_t reg);
void x86_release(Allocator *a, uint32_t reg);
/* Lets the other operands of the phi that it flows into ask for the same register. */
void x86_offer_register(Allocator *a, X86Reg value);
/* Where a later use, or a phi that has its register, wants the value; or NOWHERE. */
uint32_t x86_wished_register(const Allocator *a, X86Reg value);
/* The best of the free registers among `allowed`, or NOWHERE. */
uint32_t x86_choose_free(const Allocator *a, X86Reg value, RegisterSet allowed);
/* The register among `allowed` whose value is least missed, and how far off its next use is. */
uint32_t x86_choose_victim(const Allocator *a, RegisterSet allowed, uint32_t position,
                           uint32_t *distance);

/* loops.c: for the loop whose header the walk is entering. */
Invariants x86_choose_invariants(Allocator *a, const Registers *before);

/* joins.c */
/* Puts the greatest gain first. */
void x86_rank(Candidates *candidates);
uint32_t x86_find_in(const Registers *registers, X86Reg value);
void x86_enter_join(Allocator *a);
void x86_connect_join(Allocator *a, X86Block *join);

/* moves.c */
/* Adds one copy, load or store, or makes a constant. */
void x86_add_move(Allocator *a, Move move);
/* Sees to it that a value in `reg` is in its slot from here on. */
void x86_save(Allocator *a, X86Reg value, uint32_t reg);
/* Performs `moves` as if all at once, and empties it. The other registers hold nothing, but for
 * those `kept`. */
void x86_move_in_parallel(Allocator *a, RegisterSet kept);
void x86_place_spills(Allocator *a);

/* slots.c */
void x86_share_slots(Allocator *a, const X86Block *join);
void x86_assign_slots(Allocator *a);

#endif
