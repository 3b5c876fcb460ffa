/* slpc reduce: shrinks a file for as long as it fails in the same way. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/process.h"
#include "cli/cli.h"
#include "cli/shrink.h"
#include "ir/print.h"

enum { TRIAL_SECONDS = 60 };

typedef struct {
    const Options *options;
    Text text;
    char *path;             /* Of the candidate. */
    const Command *command; /* What is tried on it, or NULL for the user's command. */
    const char *symptom;
} Reduction;

static int run_own_command(const void *context) {
    const Reduction *reduction = context;
    Options options = *reduction->options;
    options.operands = (char **)&reduction->path;
    options.operand_count = 1;
    options.output = options.pipeline.function = NULL;
    options.pipeline.verify = true;
    options.pipeline.colour = false;
    return reduction->command->run(&options);
}

/* The candidate takes the place of FILE among the arguments, or else comes last. */
static const char *const *users_command(const Reduction *reduction, Arena *arena) {
    const Options *options = reduction->options;
    Words words = {0};
    bool names_file = false;
    for (int i = 1; i < options->operand_count; i++) {
        bool is_file = strcmp(options->operands[i], options->operands[0]) == 0;
        VEC_PUSH(arena, words, is_file ? reduction->path : options->operands[i]);
        names_file |= is_file;
    }
    if (!names_file)
        VEC_PUSH(arena, words, reduction->path);
    return cli_argv(arena, words);
}

/* Copies a line without the names and numbers that change as a file shrinks. */
static void add_lasting_words(Text *out, const char *line) {
    for (const char *at = line; *at && *at != '\n';) {
        if (*at == '%' || *at == '@')
            at += strcspn(at, " ,'\n");
        else if (isdigit((unsigned char)*at))
            at++;
        else
            text_char(out, *at++);
    }
}

static void describe_failure(Text *out, int status, const char *said) {
    static const char *const signs[] = {"Assertion", "the pass '", "error: "};
    text_format(out, "exit status %d", status);
    const char *verdict = strstr(said, ": wrong");
    if (verdict) {
        const char *native = strstr(verdict, "native code");
        bool is_native = native && native < verdict + strcspn(verdict, "\n");
        text_add(out, is_native ? ", wrong native code" : ", wrong IR");
        return;
    }

    for (size_t i = 0; i < COUNT(signs); i++) {
        const char *line = strstr(said, signs[i]);
        if (line) {
            text_add(out, ", ");
            add_lasting_words(out, line);
            return;
        }
    }
}

/* How the candidate fails, or NULL if it does not. */
static const char *symptom_of(const Reduction *reduction, const Text *candidate, Arena *arena) {
    Text nothing = {0}, said = {0}, symptom = {0};
    Process trial = {users_command(reduction, arena),
                     &nothing,
                     &said,
                     &said,
                     TRIAL_SECONDS,
                     .call = reduction->command ? run_own_command : NULL,
                     .context = reduction};
    if (!cli_write(reduction->path, candidate))
        return NULL;

    int status = process_run(&trial);
    const char *words = text_finish(&said, arena);
    if (status == PROCESS_NOT_FOUND)
        cli_error("cannot run '%s'", trial.argv[0]);
    if (status == 0 || status == PROCESS_NOT_FOUND)
        return NULL;
    describe_failure(&symptom, status, words);
    return text_finish(&symptom, arena);
}

static bool fails_alike(void *context, const Text *candidate) {
    const Reduction *reduction = context;
    Arena arena = {0};
    const char *symptom = symptom_of(reduction, candidate, &arena);
    bool is_alike = symptom && strcmp(symptom, reduction->symptom) == 0;
    arena_free(&arena);
    return is_alike;
}

static void find_symptom(Reduction *reduction) {
    static const Command *const quickest_first[] = {&cli_compile_command, &cli_check_command};
    Arena *arena = reduction->options->arena;
    if (reduction->options->operand_count > 1) {
        reduction->symptom = symptom_of(reduction, &reduction->text, arena);
        return;
    }
    for (size_t i = 0; i < COUNT(quickest_first) && !reduction->symptom; i++) {
        reduction->command = quickest_first[i];
        reduction->symptom = symptom_of(reduction, &reduction->text, arena);
    }
}

static int reduce_text(Reduction *reduction) {
    const Options *options = reduction->options;
    reduction->path = arena_format(options->arena, "%s/candidate.ll", getenv("TMPDIR"));
    find_symptom(reduction);
    if (!reduction->symptom) {
        cli_error("there is no failure to keep: '%s' passes, as slpc prints it",
                  options->operands[0]);
        return STATUS_BAD_INPUT;
    }

    (void)fprintf(stderr, "slpc: note: keeping %s\n", reduction->symptom);
    cli_shrink(&reduction->text, fails_alike, reduction);
    return cli_write(options->output, &reduction->text) ? STATUS_DONE : STATUS_BAD_INPUT;
}

static int reduce(const Options *options) {
    cli_enter_scratch_folder(options->arena);
    Reduction reduction = {.options = options};
    Input input = {0};
    bool ok = cli_load_input(&input, options->operands[0], options);
    if (ok)
        ir_print_module(&reduction.text, &input.module);
    pipeline_unload(&input);

    int status = ok ? reduce_text(&reduction) : STATUS_BAD_INPUT;
    text_free(&reduction.text);
    return status;
}

const Command cli_reduce_command = {
    .name = "reduce",
    .operands = "FILE [-- COMMAND...]",
    .summary = "Shrink a file for as long as it fails in the same way",
    .details =
        "The failure is a crash, or a verdict of wrong from slpc check. With a COMMAND, it is\n"
        "that command's: it gets each smaller file in place of FILE, or as a last argument.\n",
    .example = "slpc reduce big.ll -o small.ll\n"
               "  slpc reduce big.ll -- ./my-test.sh",
    .options = "-o --emit --cflags --function --no-slp" VECTORIZER_OPTIONS
               "--inputs --seed --no-native --no-proof --no-solver",
    .least_operands = 1,
    .most_operands = INT32_MAX,
    .run = reduce,
};
