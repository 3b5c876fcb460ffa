/* What lanes.c records during selection, and emit.c fulfils after it. Private to x86/shuffle/. */
#ifndef X86_SHUFFLE_DEMAND_H
#define X86_SHUFFLE_DEMAND_H

#include "x86/shuffle/lanes.h"
#include "x86/shuffle/moves.h"

/* Where a byte comes from. With no register it is free, or with `extent` 1 the number `offset`. */
typedef struct {
    X86Reg reg;
    uint16_t offset;
    uint16_t extent; /* 0 for the register itself; else so many bytes from where it was loaded. */
} Origin;

static inline bool is_free(Origin origin) {
    return !origin.reg && !origin.extent;
}

/* Up to WIDTH bytes of a row. */
typedef struct {
    const Origin *bytes; /* NULL if they run on from `first`. */
    Origin first;
    uint32_t size;
    X86Reg reg; /* Once one has been asked for. */
    X86Block *block;
    const IrValue *made_for;
} Part;

static inline Origin origin_in(const Part *part, uint32_t i) {
    if (i >= part->size)
        return (Origin){0};
    return part->bytes
               ? part->bytes[i]
               : (Origin){part->first.reg, (uint16_t)(part->first.offset + i), part->first.extent};
}

typedef struct Demand {
    const Part *part;
    X86Inst *placeholder;    /* Its result stands for the part... */
    const X86Address *store; /* ...unless the part is to be stored here. */
    struct Demand *sibling;  /* The next with the same block and the same sources. */
} Demand;

typedef struct {
    Demand *first, *last;
} Siblings;

struct X86Shuffles {
    VEC(Siblings *) families;
    uint32_t demand_count;
    Table families_by_sources;
    Table loaded_regions;
};

/* Makes the instruction behind `reg` stand for the scalars that these bytes of its result hold. */
void x86_trace_bytes(X86Selector *s, X86Reg reg, const Origin *bytes, uint32_t size);
/* The same for one that loads so many bytes in a row. Returns `reg`. */
X86Reg x86_trace_load(X86Selector *s, X86Reg reg, Origin first, uint32_t size);

/* What the first few of these parts would cost, if nothing else were demanded. */
int x86_price_parts(X86Selector *s, const Part *parts, uint32_t count);
/* These move `size` bytes of a vector register, from a multiple of that, to memory or to a general
 * register. */
void x86_store_piece(X86Selector *s, X86Reg reg, uint32_t offset, uint32_t size, X86Address to);
X86Reg x86_extract_piece(X86Selector *s, X86Reg reg, uint32_t offset, uint32_t size);

#endif
