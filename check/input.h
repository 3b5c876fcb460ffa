/* Inputs for a function that nobody wrote a harness for. */
#ifndef CHECK_INPUT_H
#define CHECK_INPUT_H

#include "check/run.h"

/* How far apart the bytes may be that one of the caller's pointers leads to. */
enum { PROBE_REACH = 1 << 17 };
enum { PLAIN_INPUTS = 4 }; /* So many of the first have only small numbers. */

/* The values that were made up for an input, in order. */
typedef VEC(uint64_t) Tape;

/* Part of an input that is worth a try. It maps the index of a piece of the parameters, or the
 * address of a byte, to a uint64_t. The pointers are taken to be at the homes of their regions. */
typedef Table Lead;
typedef VEC(Lead) Leads;

/* Makes up the inputs of one function. They are the same on each run with the same seed. */
typedef struct Inventor {
    const Routine *routine;
    Program *program;
    const IrFunction *fn;
    uint64_t seed;
    bool for_timing;  /* Only harmless values, and pointers that do not overlap. */
    bool wants_plain; /* Only small numbers, which are easy to read. */
    const Lead *lead; /* NULL, or what the next input must have. */
    /* If `long_count` is not 0, it is each wide argument, and `fill` is each other integer. */
    uint64_t long_count, fill;

    VEC(uint64_t) integers; /* The constants in the code, which are likely to be edges. */
    VEC(double) floats;
    uint32_t callees; /* How many functions were searched for those. */
    bool compares_pointers;
    uint64_t failures; /* A long probe that fails counts as many. */
    VEC(Tape) kept;    /* Inputs that others are made from, by changing a few values. */

    struct Draft { /* The input in the making. */
        Arena *arena;
        uint64_t state, last; /* The random generator, and the value that it made last. */
        uint64_t last_argument, last_pointer;
        uint32_t styles[2]; /* Each value takes one of the two. */
        bool is_plain, overlaps;
        uint64_t swept_count; /* 0, or the next integer argument. */
        Tape tape, model;
        VEC(uint64_t) holders; /* Where it has put a pointer in memory. */
        uint64_t region_count; /* Its pointers lead to the regions below this. */
        uint64_t shared[FIRST_GLOBAL_REGION / 64]; /* A bit for each that has several pointers. */
    } draft;
} Inventor;

Inventor check_new_inventor(const Routine *routine);
/* Takes the constants of one more function as likely values. */
void check_note_constants(Inventor *inventor, const IrFunction *fn);
/* Tries to make input `number`, and leaves in `run` what the function does on it. Fails as
 * check_run does, and the caller fills in the run as for that. */
bool check_invent_input(Inventor *inventor, uint32_t number, Run *run, RunInput *input);
/* Has some later inputs made from the last one, as it led somewhere new. */
void check_keep_input(Inventor *inventor);

/* For the interpreter: what memory holds at the start, what a function without a body returns or
 * writes, and whether it writes at all. */
uint64_t check_invent_contents(Inventor *inventor, Piece type, uint64_t address);
uint64_t check_invent_result(Inventor *inventor, Piece type);
bool check_invent_change(Inventor *inventor, Piece type);
/* What so many bytes are taken to hold, when they are only copied. */
Piece check_invent_type(Inventor *inventor, uint64_t size);

#endif
