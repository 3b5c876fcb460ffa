/* Inputs and results in the notation of `slpc run`, which docs/checking.md describes. */
#ifndef CHECK_NOTATION_H
#define CHECK_NOTATION_H

#include "check/run.h"
#include "ir/print.h"

/* The buffer's own element type if that divides it evenly, else bytes. */
Piece check_shown_element(const Buffer *buffer);
void check_print_lane(Text *out, Piece type, Lane lane);
/* Names the byte at `address` after a parameter or a global, as in `%out[3]`. */
void check_print_place(Text *out, const RunInput *input, uint64_t address, uint32_t element_size);
/* Each argument after a space, quoted for a shell. Unless asked, gives the alignment of a pointer
 * only where the source would not accept it fully aligned. */
void check_print_input(Text *out, const RunInput *input, bool with_alignment);
/* The result and the buffers that changed, a line each. */
void check_print_effects(Text *out, const Run *run, const RunInput *input);
/* Returns NULL, or what is wrong with the words. The input lives in the program's arena. */
const char *check_parse_input(const Routine *routine, char *const *words, uint32_t count,
                              RunInput *input);
void check_print_quoted(Text *out, const char *word);

#endif
