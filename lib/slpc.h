/* slpc as a library: LLVM's textual IR goes in; assembly, IR, an explanation or verdicts come out.
 *
 * No function prints or exits. Calls share nothing, so threads may make them at the same time.
 * Build with `pkg-config --cflags --libs slpc`. */
#ifndef SLPC_H
#define SLPC_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    SLPC_DONE,
    SLPC_BAD_INPUT, /* The text is wrong, or holds what slpc does not support. */
    SLPC_BAD_USAGE, /* An option or a format is unknown. */
    SLPC_DIFFERENT, /* slpc_check found a difference. */
    SLPC_OUT_OF_MEMORY,
    SLPC_BUG /* `verify` caught a pass that broke the code. */
} SlpcStatus;

/* `{0}`, or a NULL pointer, gives the defaults. Most fields are options of the command line. */
typedef struct {
    const char *name;     /* What messages call the text. */
    const char *function; /* The only function to take, without its @. */
    const char *tune;
    const char *disable; /* Names of techniques, between commas. */
    int threshold;
    bool no_slp, textbook, verify;
    bool remarks;                          /* Messages say what was vectorized, and what not. */
    bool colour;                           /* Messages are coloured for a terminal. */
    bool function_sections, data_sections; /* Each symbol gets a section of its own. */

    /* For slpc_check. */
    unsigned inputs, seed;
    bool no_native, no_solver;

    /* If set, is called after each pass over each function. `listing` shows the function if
     * `print_after` names this pass or is "all", and is NULL otherwise. */
    void (*after_pass)(void *context, const char *pass, const char *listing);
    void *context;
    const char *print_after;
} SlpcOptions;

/* Both strings end with a NUL, are never NULL, and live until slpc_free. */
typedef struct {
    SlpcStatus status;
    const char *output; /* Empty unless the status is SLPC_DONE or SLPC_DIFFERENT. */
    size_t length;
    const char *messages; /* Errors, warnings and notes, as the command line shows them. */
} SlpcResult;

/* GNU assembly for x86-64-v3. */
SlpcResult slpc_assembly(const char *text, size_t length, const SlpcOptions *options);
/* The vectorized IR. */
SlpcResult slpc_ir(const char *text, size_t length, const SlpcOptions *options);
/* The record of the vectorizer's decisions. `format` is "text", "json", "html", "dot" or "remarks".
 */
SlpcResult slpc_explain(const char *text, size_t length, const char *format,
                        const SlpcOptions *options);
/* A verdict for each function: is `other` a correct version of `text`? If `other` is NULL, slpc's
 * own output is judged. `format` is "text" or "json". It may start `cc`, Z3 and a child. */
SlpcResult slpc_check(const char *text, size_t length, const char *other, size_t other_length,
                      const char *format, const SlpcOptions *options);

void slpc_free(SlpcResult *result);

#ifdef __cplusplus
}
#endif

#endif
