/* Inputs for a function that nobody wrote a harness for: made up, written down and read back. */
#ifndef CHECK_INPUT_H
#define CHECK_INPUT_H

#include "check/run.h"
#include "ir/print.h"

/* Makes up the inputs of one function. They depend on nothing but the function and their number. */
typedef struct {
    Program *program;
    IrFunction *fn;
    VEC(uint64_t) integers; /* The constants in the function, which are likely to be edges. */
    VEC(double) floats;
    uint64_t state, last; /* The random generator, and the value that it made last. */
    uint32_t styles[2];   /* Each value of this input takes one of the two. */
    uint64_t failures;    /* A long probe that fails counts as many. */
    bool for_timing;      /* Only harmless values, and pointers that do not overlap. */
} Inventor;

Inventor check_new_inventor(Program *program, IrFunction *fn);
/* Tries to make input `number`: picks arguments, sees in `probe` how far each pointer reaches, and
 * lays buffers of that size out, some overlapping, each against an end of its pages. Fails if the
 * probe does not return. The caller fills in the probe as for check_run. */
bool check_invent_input(Inventor *inventor, uint32_t number, Run *probe, RunInput *input);

/* The notation of `slpc run`; docs/checking.md describes it. */

/* The buffer's own element type if that divides it evenly, else bytes. */
Piece check_shown_element(const Buffer *buffer);
void check_print_lane(Text *out, Piece type, Lane lane);
/* Names the byte at `address` after a parameter or a global, as in `%out[3]`. */
void check_print_place(Text *out, Program *program, const IrFunction *fn, const RunInput *input,
                       uint64_t address, uint32_t element_size);
/* Each argument after a space, quoted for a shell. Unless asked, gives the alignment of a pointer
 * only where the source would not accept it fully aligned. */
void check_print_input(Text *out, Program *program, const IrFunction *fn, const RunInput *input,
                       bool with_alignment);
/* The result and the buffers that changed, a line each. */
void check_print_effects(Text *out, const Run *run, const IrFunction *fn, const RunInput *input);
/* Returns NULL, or what is wrong with the words. The input lives in the program's arena. */
const char *check_parse_input(Program *program, IrFunction *fn, char *const *words, uint32_t count,
                              RunInput *input);
void check_print_quoted(Text *out, const char *word);

#endif
