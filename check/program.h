/* A module as the checker sees it: types as scalars, globals at addresses, constants as numbers. */
#ifndef CHECK_PROGRAM_H
#define CHECK_PROGRAM_H

#include "base/bits.h"
#include "ir/ir.h"

/* One scalar of a value, `offset` bits from its start in memory. An integer above 64 bits has a
 * piece for each word. */
typedef struct {
    uint32_t offset;
    uint8_t bits;
    IrTypeKind kind;
} Piece;
typedef VEC(Piece) Pieces;
static const Piece byte_type = {0, 8, TYPE_INT};

/* How much is known of a scalar, from most to least. */
typedef enum {
    EXACT,
    ANY_SIGN, /* A NaN that stands for any NaN, or a zero that stands for either zero. */
    PLACED,   /* Made from the address of a global or a stack slot, which differs between runs. */
    LOOSE,    /* Other values would be right too: undef, or the work of fast-math flags. */
    POISON,
} Certainty;

typedef struct {
    uint64_t bits;
    Certainty certainty;
} Lane;

/* What undef reads as: a pattern that is unlikely to pass for a right answer. */
#define GARBAGE 0xa5c396e1d2b4879bU

/* A module whose functions are turned into routines on demand. Its globals take the addresses of
 * their namesakes in `reference`, which may be the module itself. */
typedef struct {
    Arena arena;
    IrModule *module;
    const IrModule *reference;
    Table routines, pieces;
} Program;

Pieces check_pieces(Program *program, const IrType *type);
/* A word of a scalar constant. Up to 64 bits there is only word 0. */
Lane check_constant(const Program *program, const IrValue *constant, uint32_t word);
/* One byte of a global's initializer. */
Lane check_initial_byte(const Program *program, IrValue *constant, uint64_t offset);

/* Each object has a region of the address space to itself: first one for each parameter, then the
 * globals, then the stack slots. Regions are no power of two apart, lest a wild index hit one. */
enum { FIRST_GLOBAL_REGION = 1 << 10, FIRST_STACK_REGION = 1 << 26, LAST_REGION = 1 << 27 };
#define FIRST_ADDRESS 0x200000000000U
#define REGION_SIZE 0x135790000U

/* The middle of the region, where its object starts. */
static inline uint64_t region_home(uint64_t region) {
    return FIRST_ADDRESS + region * REGION_SIZE + REGION_SIZE / 2;
}
static inline uint64_t region_of(uint64_t address) {
    return (address - FIRST_ADDRESS) / REGION_SIZE;
}
static inline bool is_on_stack(uint64_t address) {
    return region_of(address) >= FIRST_STACK_REGION && region_of(address) < LAST_REGION;
}

/* Whether the linker may take another definition, which need not do the same. */
static inline bool check_may_be_replaced(const IrGlobal *global) {
    return global->linkage == LINK_WEAK || global->linkage == LINK_LINKONCE;
}
/* Whether it is a constant whose contents are known. */
static inline bool check_is_table(const IrGlobal *global) {
    return global && global->constant && global->initializer && !check_may_be_replaced(global);
}
static inline uint32_t check_align_of(const IrGlobal *variable) {
    return variable->align ? variable->align : variable->type->align;
}
uint64_t check_global_address(const Program *program, const IrGlobal *global);
/* The global in this region, or NULL. */
const IrGlobal *check_global_in(const Program *program, uint64_t region);

#endif
