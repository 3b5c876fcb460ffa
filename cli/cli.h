/* What the subcommands share: options, files and the pipeline. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "lib/call.h"

enum { STATUS_DONE, STATUS_BAD_INPUT, STATUS_BAD_USAGE, STATUS_DIFFERENT, STATUS_TOO_WEAK };

/* A new option is a field here and a row in options.c. */
typedef struct {
    Arena *arena; /* Lives as long as the options. */
    SlpcOptions pipeline;
    const char *output, *format, *cflags, *require; /* NULL if not given. */
    const char *emit;
    int steps, inputs, solver_seconds;
    bool no_tests, no_proof;
    bool no_overlap_checks, time_passes, strict, only_report, help;
    bool wants_c_lines; /* clang is to say where in a C file each instruction comes from. */
    char **operands;    /* The arguments that are no options. */
    int operand_count;
} Options;

/* The options of every subcommand that compiles. */
#define VECTORIZER_OPTIONS " --threshold --tune --disable --textbook --no-overlap-checks "

/* A new subcommand is one of these, and a row in main.c. */
typedef struct {
    const char *name, *operands, *summary;
    const char *details, *example;
    /* The names of those that it takes, separated by spaces. Where rows share a name, the
     * choices tell which is meant: --format=text|json. */
    const char *options;
    bool hands_options_on; /* Those that it does not take are operands. */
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
extern const Command cli_grade_command;
extern const Command cli_reduce_command;
extern const Command cli_cc_command;

/* The subcommand of this name, or NULL. */
const Command *cli_find_command(const char *name);

/* options.c */

/* Returns false after saying what is wrong. It moves the operands to the front of `arguments`. */
bool cli_parse_options(Arena *arena, const Command *command, int count, char **arguments,
                       Options *options);
void cli_describe_options(Text *out, const Command *command);

/* files.c */

/* Writes `slpc: error: ...` to standard error. */
PRINTF_LIKE(1) void cli_error(const char *format, ...);
/* These two say why if they fail. The path "-" is standard input or output, and so is NULL for
 * output. A file is replaced only once all of it is written. */
bool cli_read(const char *path, Text *contents);
bool cli_write(const char *path, const Text *contents);
/* These two write to standard output and to standard error, and free the text. */
bool cli_print(Text *text);
void cli_print_messages(Text *text);

/* words.c */

typedef VEC(const char *) Words;

/* Adds the words of one line, and returns where the next line starts. */
const char *cli_split_line(Arena *arena, const char *line, Words *words);
/* The words, and then NULL. */
const char *const *cli_argv(Arena *arena, Words words);

bool cli_ends_with(const char *word, const char *end);

/* scratch.c */

/* Returns only in a child process, whose TMPDIR is a new folder. The parent removes that
 * afterwards, and then ends as the child did. */
void cli_enter_scratch_folder(Arena *arena);

/* load.c. All print any errors. */

/* Follows the name of a C file in messages, whose lines are those of its IR. */
#define IR_OF_C " (as IR)"

bool cli_wants_colour(void);
/* Reads a FILE of the command line. A C file goes through clang. */
bool cli_read_input(const char *path, const Options *options, Text *bytes);
/* What messages call that file. */
const char *cli_input_name(const char *path, const Options *options);
/* Reads, parses and verifies a file of IR. Call pipeline_unload either way. */
bool cli_load(Input *input, const char *path);
/* The same for a FILE of the command line, and the function that the options name. `input` must be
 * empty, but for the settings of its module. */
bool cli_load_input(Input *input, const char *path, const Options *options);
/* Makes the empty `twin` a second module from the same text, as standard input cannot be read
 * twice. */
bool cli_load_again(Input *twin, const Input *input, const char *only);
/* Prints the messages in `input->diags` to standard error, and forgets them. */
void cli_report(Input *input);

/* The `after_pass` of --print-after. */
void cli_print_listing(void *context, const char *pass, const char *listing);
/* Writes the report on FILE if there is a format, and else its code. Returns the exit status. */
int cli_translate(const Options *options);

#endif
