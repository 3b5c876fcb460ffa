/* The form in which the interpreter and the prover both read a function: scalar steps on numbered
 * slots. Vectors, aggregates and idioms are taken apart once, here, so neither has to know them. */
#ifndef CHECK_STEPS_H
#define CHECK_STEPS_H

#include "base/bits.h"
#include "ir/fold.h"

/* One scalar of a value, `offset` bits from its start in memory. An integer above 64 bits has a
 * piece for each word. */
typedef struct {
    uint32_t offset;
    uint8_t bits;
    IrTypeKind kind;
} Piece;
typedef VEC(Piece) Pieces;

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

typedef uint32_t Slot;
typedef VEC(Slot) Slots;

/* One lane of a lanewise opcode, or one of these:
 *
 *   LOAD, STORE      pointer, condition, and a STORE's value; `offset` bytes past the pointer
 *   MEMCPY, ALLOCA   as in the IR, and so are MEMMOVE and MEMSET
 *   *_OVERFLOW       only the flag
 *   CALL             callee; `call` has the slots of the arguments and the result
 *   UNREACHABLE      any instruction that ends the run */
typedef struct {
    IrOperation does;
    Slot result, args[3];
    Piece type; /* What a LOAD or a STORE moves. */
    uint32_t offset;
    const struct CallSlots {
        Slots arguments, results;
    } *call;
    const IrValue *inst;
} Step;

/* An edge. Taking it copies `values` into the target's phis, all at once. */
typedef struct {
    Slot condition;
    struct Stretch *target;
    Slots values;
} Exit;

/* A block. It leaves by the first exit whose condition holds, or returns if it has no exits. */
typedef struct Stretch {
    uint32_t rank; /* Every edge goes to a higher rank, unless it closes a loop. */
    struct Stretch *dominator;
    Slots phis, returned;
    VEC(Step) steps;
    VEC(Exit) exits;
    const IrValue *terminator;
} Stretch;

typedef struct {
    const IrFunction *fn;
    VEC(Stretch *) stretches; /* By rank. */
    VEC(Lane) slots;          /* As a call finds them: the constants are in place. */
    Slots params;
    Pieces result_pieces;
    bool has_loop;
    const IrValue *unsupported; /* If not NULL, the routine must not be run. */
} Routine;

/* A module whose functions are turned into routines on demand. Its globals take the addresses of
 * their namesakes in `reference`, which may be the module itself. */
typedef struct {
    Arena arena;
    IrModule *module;
    const IrModule *reference;
    Table routines, pieces;
} Program;

/* Expands the idioms of `fn` in place. */
const Routine *check_routine(Program *program, IrFunction *fn);
Pieces check_pieces(Program *program, const IrType *type);
/* Whether a call with the first signature hands a function with the second what it expects. */
bool check_call_fits(const IrSignature *call, const IrSignature *callee);
/* A scalar constant of at most 64 bits. */
Lane check_constant(const Program *program, const IrValue *constant);

/* Each object has a region of the address space to itself: first one for each parameter, then the
 * globals, then the stack slots. Regions are no power of two apart, lest a wild index hit one. */
enum { FIRST_GLOBAL_REGION = 1 << 10, FIRST_STACK_REGION = 1 << 26 };
#define FIRST_ADDRESS 0x200000000000U
#define REGION_SIZE 0x135790000U

/* The middle of the region, where its object starts. */
static inline uint64_t region_home(uint64_t region) {
    return FIRST_ADDRESS + region * REGION_SIZE + REGION_SIZE / 2;
}
static inline uint64_t region_of(uint64_t address) {
    return (address - FIRST_ADDRESS) / REGION_SIZE;
}
uint64_t check_global_address(const Program *program, const IrGlobal *global);
/* The global in this region, or NULL. */
const IrGlobal *check_global_in(const Program *program, uint64_t region);

#endif
