/* The compiler from end to end: text in, and a table of passes that leads to assembly. Nothing here
 * prints or exits; errors go to the input's diagnostics. */
#ifndef PIPELINE_PIPELINE_H
#define PIPELINE_PIPELINE_H

#include "lib/slpc.h"
#include "slp/slp.h"
#include "x86/x86.h"

/* A file and its IR. It must not move. */
typedef struct {
    Text bytes; /* Empty, unless the input owns its text. */
    Source source;
    Diagnostics diags;
    IrModule module;
} Input;

/* Parses and verifies `text`, which must outlive the input. Call pipeline_unload either way. `only`
 * is the name of the one function that is wanted, or NULL. */
bool pipeline_parse(Input *input, const Text *text, const char *path, const char *only);
void pipeline_unload(Input *input);

/* In the order in which they run. Those up to LAST_PORTABLE_PASS leave IR for any target. */
typedef enum {
    PASS_PARSE,
    PASS_SIMPLIFY,
    PASS_SLP,
    PASS_COMBINE,
    PASS_REPEAT,
    PASS_LEGALIZE,
    PASS_SELECT,
    PASS_OPTIMIZE,
    PASS_SCHEDULE,
    PASS_ALLOCATE,
    PASS_LAYOUT,
    PASS_EMIT,
    PASS_COUNT,
    LAST_PORTABLE_PASS = PASS_REPEAT
} Pass;

const char *pipeline_pass_name(Pass pass);

/* A run of the pipeline. Set the first group of fields as needed and leave the rest zero. */
typedef struct {
    Input *input;
    SlpcOptions options; /* Its `after_pass` is called before the pass is verified. */
    SlpRecord *record;   /* If set, receives the vectorizer's decisions. */
    X86Lines *lines;     /* If set, receives where each line of assembly comes from. */

    Text assembly;
    bool found_bug; /* The errors come from verifying a pass, not from the input. */
    X86Backend *backend;
    IrFunction *fn;
    X86Function *machine;
} Compilation;

/* Runs the passes from `first` to `last` on one function. Returns false after an error. */
bool pipeline_run(Compilation *compilation, IrFunction *fn, Pass first, Pass last);
/* Simplifies and vectorizes each function, and leaves the idioms in. */
bool pipeline_vectorize(Compilation *compilation);
/* The same, and expands the idioms. */
bool pipeline_compile_to_ir(Compilation *compilation);
/* Fills `assembly`, and frees each function's IR once it is done with. */
bool pipeline_compile_to_assembly(Compilation *compilation);
void pipeline_end(Compilation *compilation);

#endif
