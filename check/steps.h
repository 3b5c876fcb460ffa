/* The form in which the interpreter and the prover both read a function: scalar steps on numbered
 * slots. Vectors, aggregates and idioms are taken apart once, here, so neither has to know them. */
#ifndef CHECK_STEPS_H
#define CHECK_STEPS_H

#include "check/program.h"
#include "ir/transform/evaluate.h"

typedef uint32_t Slot;
typedef VEC(Slot) Slots;

typedef enum {
    STEP_COMPUTE, /* One lane of what `does` says. Of an opcode that overflows, only the flag. */
    STEP_WIDE,    /* The same on integers above 64 bits, whose words are in `lists`. */
    STEP_LOAD,    /* pointer, condition: reads `offset` bytes past the pointer. */
    STEP_STORE,   /* pointer, condition, value */
    STEP_FILL,    /* memcpy, memmove or memset, as in the IR. */
    STEP_ALLOCA,
    STEP_CALL,  /* The first of its `lists.operands` is the callee. */
    STEP_EVENT, /* Shows a volatile or atomic instruction to the world; other steps do its work. */
    STEP_TRAP,
    STEP_VA_START, /* pointer */
    STEP_PROMISE,  /* value, condition: the value, or poison if the condition is false. */
    STEP_ASSUME,   /* value, condition: undefined if one is poison or the condition is false. */
    STEP_ALIGNED,  /* pointer: undefined unless it is a multiple of `offset`. */
    STEP_UNKNOWN,  /* An instruction that has no steps yet. */
} StepKind;

typedef struct {
    IrOperation does;
    StepKind kind;
    Slot result, args[3];
    Piece type; /* What a load or a store moves. */
    uint32_t offset;
    uint64_t tag; /* As in a Promise. */
    const struct StepLists {
        Slots operands, results;
    } *lists;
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
    uint32_t rank;  /* Every edge goes to a higher rank, unless it closes a loop. */
    bool is_header; /* An edge that closes a loop goes here. */
    struct Stretch *dominator;
    Slots phis, returned;
    VEC(Step) steps;
    VEC(Exit) exits;
    const IrValue *terminator;
} Stretch;

typedef struct {
    Program *program;
    const IrFunction *fn;
    VEC(Stretch *) stretches; /* By rank. */
    VEC(Lane) slots;          /* As a call finds them: the constants are in place. */
    Slots params;
    uint32_t *first_piece; /* By parameter: where it starts in `params`. */
    Pieces result_pieces;
    bool has_loop, reads, writes; /* A call counts as both. */
    IrClasses read, written; /* All that the alias metadata says of its loads, and of its stores. */
    bool is_too_large;       /* It must not be run. */
    bool has_unread_promise; /* It promises something that no step stands for. */
} Routine;

/* Expands the idioms and the atomics of `fn` in place. */
const Routine *check_routine(Program *program, IrFunction *fn);

/* An access differs from the result if it differs from either. */
static inline IrClasses check_unite(IrClasses a, IrClasses b) {
    return (IrClasses){a.within | b.within, a.outside | b.outside};
}
static inline IrClasses check_classes_of(const IrValue *inst) {
    return inst->op == IR_LOAD || inst->op == IR_STORE ? inst->classes : (IrClasses){0};
}

#endif
