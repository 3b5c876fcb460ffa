/* Runs a function on numbers, with LLVM's meaning, and remembers each byte that it touches. */
#ifndef CHECK_RUN_H
#define CHECK_RUN_H

#include "check/steps.h"
#include "frontend/frontend.h"

/* Bytes that exist when a run starts: what a parameter points at, or part of a global. */
typedef struct {
    uint64_t address, size;
    uint8_t *bytes;
    Piece element;  /* How to show them. */
    uint32_t align; /* The most that the source needs of a pointer into them. */
} Buffer;

typedef struct {
    const Routine *routine; /* Of the function that it is made for. */
    uint64_t *args;         /* The pieces of all parameters. */
    VEC(Buffer) buffers;
    bool holds_pointers; /* So its buffers must be at exactly these addresses. */
} RunInput;

enum {
    CELL_FILLED = 1,
    CELL_READ = 2,
    CELL_WRITTEN = 4,
    CELL_PROMISED = 8,
    CELL_RECENT = 16, /* Touched since a function without a body could last write it. */
    CELL_UNSEEN = 32, /* Written since such a function could last read it. */
};

/* One byte of memory. */
typedef struct {
    uint8_t value, initial, marks;
    uint8_t certainty : 4;
    uint8_t float_size : 4; /* In the first byte of a float that is ANY_SIGN. */
} Cell;

typedef struct {
    uint64_t address;
    uint32_t size;
    Lane value;
} Patch;

/* Something that the world outside sees; events.c says more. */
typedef struct {
    const IrValue *inst;
    Lane *operands, *results;
    uint32_t operand_count;
    bool is_open;              /* A callee can see all objects that are not private. */
    VEC(Patch) shown, written; /* What a callee finds in memory, and what it leaves there. */
    VEC(uint64_t) exposed;     /* An address in each object that it may write. */
} Event;

typedef struct {
    uint64_t lower, upper; /* The addresses that are valid. */
    uint64_t start, size;  /* Those that have cells so far. */
    Cell *cells;
    const IrGlobal *global;
    Piece element;                     /* Of the first access; 0 bits before there is one. */
    uint32_t align;                    /* The most that any access asked for. */
    bool is_private;                   /* Only a callee that is given it can reach it. */
    Event *last_call;                  /* The last that could write it, or NULL. */
    uint64_t recent_start, recent_end; /* Around the cells that are CELL_RECENT. */
} Object;

typedef enum {
    RUN_RETURNED,
    RUN_HALTED,      /* It trapped, or called a function that does not return. */
    RUN_DIFFERENT,   /* Its events are not those of the reference. */
    RUN_UNDEFINED,   /* The function has undefined behaviour. */
    RUN_UNCERTAIN,   /* Where it goes or what it touches depends on a LOOSE value. */
    RUN_TOO_LONG,    /* It went past `step_limit`. */
    RUN_UNSUPPORTED, /* It needs what the interpreter does not have. */
} Outcome;

typedef struct Run {
    Arena *arena;
    uint64_t steps, step_limit;
    /* If set, the run that this one should equal: what that left alone, this must not touch. */
    const struct Run *reference;
    /* If set, the caller's pointers may be used at any modest offset, and this makes up what is
     * read through them and from variables, and what functions without a body do. */
    struct Inventor *inventor;

    Program *program;
    Table by_region;
    VEC(Object *) objects; /* Those that outlive the run. */
    VEC(Event *) events;
    Event *last_call; /* The last that could write any object that is not private. */
    uint32_t *visits; /* How often each block of the function has run, by its id. */
    uint64_t stack_count;
    bool calls_outside;     /* It has called a function without a body. */
    const char *not_native; /* NULL, or why compiled code cannot be held to this run. */
    Lane *result;
    Outcome outcome;
    const char *why; /* Unless it returned. */
    const IrValue *where;
} Run;

/* The caller fills in the fields before `program`. Returns whether the function returned or
 * halted. */
bool check_run(Run *run, const Routine *routine, const RunInput *input);
/* Ends the run, unless it has ended. Returns false. */
bool check_stop(Run *run, Outcome outcome, const char *why);
/* The same, because the interpreter lacks the instruction at `run->where`. */
bool check_stop_unsupported(Run *run);
enum { MOST_WIDE_RESULTS = LIMIT_INT_BITS / 64 + 1 };
/* A STEP_WIDE. Returns false if it ends the run. */
bool check_compute_wide(Run *run, const IrOperation *step, const Lane *lanes, Lane *results);

/* certainty.c */

/* That of a result which is not poison. */
Certainty check_certainty_of(const Run *run, const IrOperation *does, const Lane *args,
                             uint64_t result);
/* Whether `target`, a value of this run, is one of those that `source` allows. */
bool check_refines(const Run *run, Lane source, Lane target, uint32_t bits);

/* compare.c */

/* `actual` is a run of the target or, if it has no reference, what compiled code left. Where the
 * two differ, adds to `why` how. */
bool check_runs_agree(const RunInput *input, const Run *expected, const Run *actual, Text *why);
/* Whether the run has effects, but leaves them all open. */
bool check_says_nothing(const Run *run, const Routine *routine);

/* events.c */

/* Records an event or, with a reference, compares it. NULL ends the run. */
const Event *check_add_event(Run *run, const IrValue *inst, const Lane *operands, uint32_t count);
/* At the end of a run: whether it has made each event of its reference. */
bool check_has_all_events(Run *run);

/* memory.c */

/* The cells of these bytes, or NULL unless there is an object and it has them all. */
Cell *check_cells_at(const Object *object, uint64_t address, uint64_t size);
void check_add_buffers(Run *run, const RunInput *input);
/* The address of a new stack slot. Its life ends when `stack_count` falls back. */
uint64_t check_add_slot(Run *run, uint64_t size);
/* The object in the region of `address`, if the run has met it. */
Object *check_object_at(const Run *run, uint64_t address);
/* The same, but meets it now if there is one. */
Object *check_meet_object(Run *run, uint64_t address);
/* Checks an access of at least one byte, marks it as CELL_READ or CELL_WRITTEN, and returns the
 * cells, which the next access may move. NULL ends the run. */
Cell *check_access(Run *run, uint64_t address, uint64_t size, Piece type, uint32_t align,
                   uint8_t mark);
/* Marks those of these bytes that exist as safe to read. */
void check_promise(Run *run, uint64_t address, uint64_t size);
Lane check_read_cells(const Cell *cells, uint32_t size);
void check_write_cells(Cell *cells, uint32_t size, Lane lane);
/* How many bytes from here on are compared as one: those of an open float or of an address, or 1.
 */
uint32_t check_unit_at(const Object *object, uint64_t address);
/* Reads up to 8 bytes without leaving a mark. */
Lane check_peek(const Run *run, uint64_t address, uint32_t size);
/* Sets a byte, if there is one, without leaving a mark. */
void check_poke(Run *run, uint64_t address, Lane byte);
/* From the first marked byte to the last, as they were when the run started. */
Buffer check_used_part(Arena *arena, const Object *object);

#endif
