/* Runs a function on numbers, with LLVM's meaning, and remembers each byte that it touches. */
#ifndef CHECK_RUN_H
#define CHECK_RUN_H

#include "check/steps.h"

/* Bytes that exist when a run starts: what a parameter points at, or part of a global. */
typedef struct {
    uint64_t address, size;
    uint8_t *bytes;
    Piece element;  /* How to show them. */
    uint32_t align; /* The most that the source needs of a pointer into them. */
} Buffer;

typedef struct {
    uint64_t *args; /* The pieces of all parameters. */
    VEC(Buffer) buffers;
} RunInput;

enum { CELL_FILLED = 1, CELL_READ = 2, CELL_WRITTEN = 4, CELL_PROMISED = 8 };

/* One byte of memory. */
typedef struct {
    uint8_t value, initial, marks;
    uint8_t certainty : 4;
    uint8_t float_size : 4; /* In the first byte of a float that is ANY_SIGN. */
} Cell;

typedef struct {
    uint64_t lower, upper; /* The addresses that are valid. */
    uint64_t start, size;  /* Those that have cells so far. */
    Cell *cells;
    const IrGlobal *global;
    Piece element;  /* Of the first access; 0 bits before there is one. */
    uint32_t align; /* The most that any access asked for. */
} Object;

typedef enum {
    RUN_RETURNED,
    RUN_UNDEFINED,   /* The function has undefined behaviour. */
    RUN_UNCERTAIN,   /* Where it goes or what it touches depends on a LOOSE value. */
    RUN_TOO_LONG,    /* It went past `step_limit`. */
    RUN_UNSUPPORTED, /* It needs what the interpreter does not have. */
} Outcome;

typedef struct Run {
    Program *program;
    Arena *arena;
    uint64_t steps, step_limit;
    /* If set, the run that this one should equal: what that left alone, this must not touch. */
    const struct Run *reference;
    /* If set, pointer parameters may be used at any modest offset, and this makes up what is read
     * through them and from variables. */
    uint64_t (*invent)(void *inventor, Piece type);
    void *inventor;

    Table by_region;
    VEC(Object *) objects; /* Those that outlive the run. */
    uint64_t stack_count;
    bool relies_on_noalias; /* Beyond that of its own parameters, which inputs respect anyway. */
    Lane *result;
    Outcome outcome;
    const char *why; /* Unless it returned. */
    const IrValue *where;
} Run;

/* The caller fills in the fields before `by_region`. Returns whether the function returned. */
bool check_run(Run *run, IrFunction *fn, const RunInput *input);
/* Ends the run, unless it has ended. Returns false. */
bool check_stop(Run *run, Outcome outcome, const char *why);

void check_add_buffers(Run *run, const RunInput *input);
/* The address of a new stack slot. Its life ends when `stack_count` falls back. */
uint64_t check_add_slot(Run *run, uint64_t size);
/* The object in the region of `address`, if the run has met it. */
Object *check_object_at(const Run *run, uint64_t address);
/* Checks an access of at least one byte, marks it as CELL_READ or CELL_WRITTEN, and returns the
 * cells, which the next access may move. NULL ends the run. */
Cell *check_access(Run *run, uint64_t address, uint64_t size, Piece type, uint32_t align,
                   uint8_t mark);
/* Marks those of these bytes that exist as safe to read. */
void check_promise(Run *run, uint64_t address, uint64_t size);
Lane check_read_cells(const Cell *cells, uint32_t size);
void check_write_cells(Cell *cells, uint32_t size, Lane lane);
/* Reads up to 8 bytes without leaving a mark. */
Lane check_peek(const Run *run, uint64_t address, uint32_t size);
/* From the first marked byte to the last, as they were when the run started. */
Buffer check_used_part(Arena *arena, const Object *object);
/* One byte of a global's initializer. */
Lane check_initial_byte(const Program *program, IrValue *constant, uint64_t offset);

double check_float_value(uint64_t bits, uint32_t width);
uint64_t check_float_bits(double number, uint32_t width);

#endif
