/* The options of all subcommands: one table parses them and writes their help. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/cli.h"

enum { LARGEST_NUMBER = 100000000 }; /* Beyond it, a number counts as this. */

typedef enum {
    OPTION_SWITCH,
    OPTION_TEXT,
    OPTION_CHOICE,
    OPTION_NUMBER,
    OPTION_TECHNIQUES
} OptionKind;

typedef struct {
    const char *name;
    OptionKind kind;
    size_t offset;
    const char *value; /* What the help calls it. For a choice, all of them, between bars. */
    const char *help;
} Option;

#define FIELD(name) offsetof(Options, name)
static const Option table[] = {
    {"-o", OPTION_TEXT, FIELD(output), "FILE", "write to FILE instead of standard output"},
    {"--emit", OPTION_CHOICE, FIELD(emit), "asm|ir", "what to write; assembly by default"},
    {"--format", OPTION_CHOICE, FIELD(format), LIB_EXPLAIN_FORMATS, "text by default"},
    {"--format", OPTION_CHOICE, FIELD(format), LIB_CHECK_FORMATS, "text by default"},
    {"--cflags", OPTION_TEXT, FIELD(cflags), "FLAGS", "give these flags to clang, for a C file"},
    {"--function", OPTION_TEXT, FIELD(pipeline.function), "NAME", "take only this function"},
    {"--no-slp", OPTION_SWITCH, FIELD(pipeline.no_slp), NULL, "leave the vectorizer out"},
    {"--threshold", OPTION_NUMBER, FIELD(pipeline.threshold), "N",
     "vectorize where the gain exceeds N instructions; -1000 forces it"},
    {"--tune", OPTION_CHOICE, FIELD(pipeline.tune), LIB_TUNINGS,
     "the core for which plans are priced; generic takes the mean"},
    {"--disable", OPTION_TECHNIQUES, FIELD(pipeline.disable), "NAME,...",
     "switch off techniques, which slpc --help lists"},
    {"--textbook", OPTION_SWITCH, FIELD(pipeline.textbook), NULL,
     "switch off all techniques but the core"},
    {"--no-overlap-checks", OPTION_SWITCH, FIELD(no_overlap_checks), NULL,
     "never test pointers for overlap at run time"},
    {"--print-after", OPTION_CHOICE, FIELD(pipeline.print_after),
     "parse|simplify|slp|combine|repeat|legalize|select|optimize|schedule|allocate|layout|all",
     "print each function to standard error after this pass"},
    {"--remarks", OPTION_SWITCH, FIELD(pipeline.remarks), NULL,
     "say on standard error what was vectorized, and why the rest was not"},
    {"--time-passes", OPTION_SWITCH, FIELD(time_passes), NULL,
     "print each pass's time and memory to standard error"},
    {"--verify", OPTION_SWITCH, FIELD(pipeline.verify), NULL,
     "check the IR and the register allocation after each pass"},
    {"--steps", OPTION_NUMBER, FIELD(steps), "N", "stop after N steps; 100000000 by default"},
    {"--inputs", OPTION_NUMBER, FIELD(inputs), "N",
     "test each function on N inputs; 1000 by default"},
    {"--seed", OPTION_NUMBER, FIELD(pipeline.seed), "N", "choose other inputs; 0 by default"},
    {"--require", OPTION_CHOICE, FIELD(require), "tested|proved",
     "exit with 4 if a verdict is weaker, or a function is missing"},
    {"--no-native", OPTION_SWITCH, FIELD(pipeline.no_native), NULL,
     "check only the IR, not the native code"},
    {"--no-tests", OPTION_SWITCH, FIELD(no_tests), NULL, "only prove"},
    {"--no-proof", OPTION_SWITCH, FIELD(no_proof), NULL, "only test"},
    {"--no-solver", OPTION_SWITCH, FIELD(pipeline.no_solver), NULL,
     "prove what can be proved without Z3"},
    {"--solver-seconds", OPTION_NUMBER, FIELD(solver_seconds), "N",
     "what Z3 may spend on a function; 5 by default"},
    {"--strict", OPTION_SWITCH, FIELD(strict), NULL, "fail rather than leave a file to clang"},
    {"--check", OPTION_SWITCH, FIELD(only_report), NULL,
     "change nothing; name the stale files, and exit with 3 if there are any"},
    {"--help", OPTION_SWITCH, FIELD(help), NULL, "print this text"},
};

static bool takes(const Command *command, const Option *option) {
    if (option->offset == FIELD(help))
        return true;
    char with_choices[128] = "";
    if (option->kind == OPTION_CHOICE)
        (void)snprintf(with_choices, sizeof with_choices, "%s=%s", option->name, option->value);
    return text_is_listed(command->options, " ", option->name, strlen(option->name)) ||
           text_is_listed(command->options, " ", with_choices, strlen(with_choices));
}

static const Option *find_option(const Command *command, const char *argument) {
    argument = strcmp(argument, "-h") ? argument : "--help";
    size_t length = argument[1] == '-' ? strcspn(argument, "=") : 2;
    for (const Option *option = table; option < table + COUNT(table); option++)
        if (takes(command, option) && text_is_listed(option->name, " ", argument, length))
            return option;
    return NULL;
}

static void disable(Options *options, const char *names) {
    const char *earlier = options->pipeline.disable;
    if (earlier)
        names = arena_format(options->arena, "%s,%s", earlier, names);
    options->pipeline.disable = names;
}

static bool set_option(const Option *option, const char *value, Options *options) {
    void *field = (char *)options + option->offset;
    bool is_missing = !value || (!*value && option->offset != FIELD(cflags));
    if (option->kind == OPTION_SWITCH ? value != NULL : is_missing) {
        cli_error("%s %s", option->name, option->value ? "needs a value" : "takes no value");
        return false;
    }
    if (option->kind == OPTION_SWITCH) {
        *(bool *)field = true;
    } else if (option->kind == OPTION_NUMBER) {
        char *end = NULL;
        long number = strtol(value, &end, 10);
        if (*end) {
            cli_error("%s needs a whole number, not '%s'", option->name, value);
            return false;
        }
        *(int *)field = (int)MAX(MIN(number, LARGEST_NUMBER), -LARGEST_NUMBER);
    } else if (option->kind == OPTION_TECHNIQUES) {
        disable(options, value);
        const char *unknown = slp_read_techniques(options->pipeline.disable, &(SlpTechniques){0});
        if (unknown) {
            cli_error("no technique is called '%.*s'", (int)strcspn(unknown, ","), unknown);
            return false;
        }
    } else if (option->kind == OPTION_CHOICE &&
               !text_is_listed(option->value, "|", value, strlen(value))) {
        cli_error("%s takes %s, not '%s'", option->name, option->value, value);
        return false;
    } else {
        *(const char **)field =
            value + (option->offset == FIELD(pipeline.function) && *value == '@');
    }
    return true;
}

/* Negative numbers, -inf and -nan are operands of `slpc run`. */
static bool is_option(const char *argument) {
    return argument[0] == '-' && argument[1] && !strchr("0123456789.", argument[1]) &&
           !text_starts_with(argument, "-inf") && !text_starts_with(argument, "-nan");
}

/* Of a command that hands its arguments on, only the long options of its own are taken, and not
 * even those after a flag such as -Xlinker. */
static bool is_handed_on(const Command *command, const char *argument, const char *previous) {
    if (!command->hands_options_on)
        return false;
    return !text_starts_with(argument, "--") || !find_option(command, argument) ||
           text_starts_with(previous, "-X");
}

bool cli_parse_options(Arena *arena, const Command *command, int count, char **arguments,
                       Options *options) {
    const char *verify = getenv("SLPC_VERIFY");
    *options = (Options){.arena = arena,
                         .emit = "asm",
                         .operands = arguments,
                         .pipeline = {.verify = verify && *verify,
                                      .colour = cli_wants_colour(),
                                      .after_pass = cli_print_listing}};

    bool only_operands = false;
    for (int i = 0; i < count; i++) {
        char *argument = arguments[i];
        if (only_operands || !is_option(argument) ||
            is_handed_on(command, argument, i ? arguments[i - 1] : "")) {
            arguments[options->operand_count++] = argument;
            continue;
        }
        only_operands = strcmp(argument, "--") == 0;
        if (only_operands)
            continue;

        const Option *option = find_option(command, argument);
        if (!option) {
            cli_error("unknown option '%s'", argument);
            return false;
        }
        const char *rest = argument[1] == '-' ? argument + strlen(option->name) : argument + 2;
        const char *value = *rest ? rest + (*rest == '=') : NULL;
        if (!value && option->value && i + 1 < count)
            value = arguments[++i];
        if (!set_option(option, value, options))
            return false;
    }

    if (options->no_overlap_checks)
        disable(options, slp_technique_info[TECHNIQUE_OVERLAP].name);
    options->wants_c_lines = options->pipeline.remarks;
    options->pipeline.inputs = MAX(options->inputs, 0);
    return true;
}

void cli_describe_options(Text *out, const Command *command) {
    enum { HELP_COLUMN = 24 };
    for (const Option *option = table; option < table + COUNT(table); option++) {
        if (!takes(command, option))
            continue;
        size_t start = out->length;
        text_format(out, "  %s", option->name);
        if (option->value)
            text_format(out, "%c%s", option->name[1] == '-' ? '=' : ' ', option->value);
        int width = (int)(out->length - start);
        text_format(out, "%s%*s%s\n", width < HELP_COLUMN ? "" : "\n",
                    HELP_COLUMN - (width < HELP_COLUMN ? width : 0), "", option->help);
    }
}
