/* What the subcommands share: options, files and the pipeline. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "slp/slp.h"
#include "x86/x86.h"

enum { STATUS_DONE, STATUS_BAD_INPUT, STATUS_BAD_USAGE, STATUS_DIFFERENT };

/* A new option is a field here and a row in options.c. */
typedef struct {
    const char *output, *function, *emit, *format, *tune, *print_after; /* NULL if not given. */
    int threshold, steps, inputs, solver_seconds;
    bool no_native, no_tests, no_proof, no_solver;
    bool no_slp, no_overlap_checks, time_passes, verify, help;
    char **operands; /* The arguments that are no options. */
    int operand_count;
} Options;

/* A new subcommand is one of these, and a row in main.c. */
typedef struct {
    const char *name, *operands, *summary;
    const char *details, *example;
    const char *options; /* The names of those that it takes, separated by spaces. */
    int least_operands, most_operands;
    int (*run)(const Options *options); /* Returns the exit status. */
} Command;

/* One line for each subcommand. */
extern const Command cli_compile_command;
extern const Command cli_explain_command;
extern const Command cli_run_command;
extern const Command cli_check_command;
extern const Command cli_bench_command;
extern const Command cli_shuffle_command;
extern const Command cli_update_command;

/* The subcommand of this name, or NULL. */
const Command *cli_find_command(const char *name);

/* options.c */

/* Returns false after saying what is wrong. It moves the operands to the front of `arguments`. */
bool cli_parse_options(const Command *command, int count, char **arguments, Options *options);
void cli_describe_options(Text *out, const Command *command);

/* files.c */

/* Writes `slpc: error: ...` to standard error. */
PRINTF_LIKE(1) void cli_error(const char *format, ...);
/* These two say why if they fail. The path "-" is standard input or output, and so is NULL for
 * output. A file is replaced only once all of it is written. */
bool cli_read(const char *path, Text *contents);
bool cli_write(const char *path, const Text *contents);

/* pipeline.c */

/* A file and its IR. It must not move. */
typedef struct {
    Text bytes;
    Source source;
    Diagnostics diags;
    IrModule module;
} Input;

/* Reads, parses and verifies, and prints any errors. Call cli_unload either way. `only` is the
 * name of the one function that is wanted, or NULL. */
bool cli_load(Input *input, const char *path, const char *only);
/* Makes `twin` a second module from the same text, as standard input cannot be read twice. */
bool cli_load_again(Input *twin, const Input *input, const char *only);
/* Prints the messages in `input->diags` to standard error, and forgets them. */
void cli_report(Input *input);
void cli_unload(Input *input);

/* A run of the pipeline. Set the first four fields as needed and leave the rest zero. */
typedef struct Compilation {
    Input *input;
    const Options *options;
    SlpRecord *record; /* If set, receives the vectorizer's decisions. */
    X86Lines *lines;   /* If set, receives where each line of assembly comes from. */

    Text assembly;
    X86Backend *backend;
    IrFunction *fn;
    X86Function *machine;
    struct PassCost *costs;
} Compilation;

/* Runs the passes from `first` to `last` on one function. In order, they are: simplify, slp,
 * select, optimize, schedule, allocate, layout and emit. Returns false after an error in the
 * input's diagnostics. `select` changes the IR's vector types. */
bool cli_run_passes(Compilation *compilation, IrFunction *fn, const char *first, const char *last);
/* Simplifies and vectorizes each function, and expands the idioms. */
bool cli_compile_to_ir(Compilation *compilation);
/* Fills `assembly`, and frees each function's IR once it is done with. */
bool cli_compile_to_assembly(Compilation *compilation);
void cli_end_compilation(Compilation *compilation);
/* Loads a file and adds its assembly or IR to `out`, as the options say. Prints any errors. */
bool cli_compile_file(const char *path, const Options *options, Text *out);

/* check.c. Both print any errors. */

/* Simplifies and vectorizes each function, and leaves the idioms in. */
bool cli_vectorize(Input *input, const Options *options);
/* Compiles the module for check/native.h, and leaves its functions as they are. */
bool cli_assemble(Input *input, const Options *options, Text *assembly);

#endif
