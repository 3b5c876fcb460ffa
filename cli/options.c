/* The options of all subcommands: one table parses them and writes their help. */
#include <stdlib.h>

#include "cli/cli.h"

enum { LARGEST_NUMBER = 100000000 }; /* Beyond it, a number counts as this. */

typedef enum { OPTION_SWITCH, OPTION_TEXT, OPTION_CHOICE, OPTION_NUMBER } OptionKind;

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
    {"--format", OPTION_CHOICE, FIELD(format), "text|html|json|dot", "text by default"},
    {"--function", OPTION_TEXT, FIELD(function), "NAME", "take only this function"},
    {"--no-slp", OPTION_SWITCH, FIELD(no_slp), NULL, "leave the vectorizer out"},
    {"--threshold", OPTION_NUMBER, FIELD(threshold), "N",
     "vectorize where the gain exceeds N instructions; -1000 forces it"},
    {"--tune", OPTION_CHOICE, FIELD(tune), "generic|skylake|zen5",
     "the core for which plans are priced; generic takes the mean"},
    {"--no-overlap-checks", OPTION_SWITCH, FIELD(no_overlap_checks), NULL,
     "never test pointers for overlap at run time"},
    {"--print-after", OPTION_CHOICE, FIELD(print_after),
     "parse|simplify|slp|select|optimize|schedule|allocate|layout|all",
     "print each function to standard error after this pass"},
    {"--time-passes", OPTION_SWITCH, FIELD(time_passes), NULL,
     "print each pass's time and memory to standard error"},
    {"--verify", OPTION_SWITCH, FIELD(verify), NULL,
     "check the IR and the register allocation after each pass"},
    {"--steps", OPTION_NUMBER, FIELD(steps), "N", "stop after N steps; 100000000 by default"},
    {"--inputs", OPTION_NUMBER, FIELD(inputs), "N",
     "test each function on N inputs; 1000 by default"},
    {"--no-native", OPTION_SWITCH, FIELD(no_native), NULL,
     "check only the IR, not the native code"},
    {"--no-tests", OPTION_SWITCH, FIELD(no_tests), NULL, "only prove"},
    {"--no-proof", OPTION_SWITCH, FIELD(no_proof), NULL, "only test"},
    {"--no-solver", OPTION_SWITCH, FIELD(no_solver), NULL, "prove what can be proved without Z3"},
    {"--solver-seconds", OPTION_NUMBER, FIELD(solver_seconds), "N",
     "what Z3 may spend on a function; 5 by default"},
    {"--help", OPTION_SWITCH, FIELD(help), NULL, "print this text"},
};

/* Whether `word` is one of those in `list`. */
static bool is_listed(const char *list, const char *separator, const char *word, size_t length) {
    for (; *list; list += strcspn(list, separator), list += strspn(list, separator))
        if (strcspn(list, separator) == length && strncmp(list, word, length) == 0)
            return true;
    return false;
}

static bool takes(const Command *command, const Option *option) {
    return option->offset == FIELD(help) ||
           is_listed(command->options, " ", option->name, strlen(option->name));
}

static const Option *find_option(const Command *command, const char *argument) {
    argument = strcmp(argument, "-h") ? argument : "--help";
    size_t length = argument[1] == '-' ? strcspn(argument, "=") : 2;
    for (const Option *option = table; option < table + COUNT(table); option++)
        if (takes(command, option) && is_listed(option->name, " ", argument, length))
            return option;
    return NULL;
}

static bool set_option(const Option *option, const char *value, Options *options) {
    void *field = (char *)options + option->offset;
    if (option->kind == OPTION_SWITCH ? value != NULL : !value || !*value) {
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
    } else if (option->kind == OPTION_CHOICE &&
               !is_listed(option->value, "|", value, strlen(value))) {
        cli_error("%s takes %s, not '%s'", option->name, option->value, value);
        return false;
    } else {
        *(const char **)field = value + (option->offset == FIELD(function) && *value == '@');
    }
    return true;
}

/* Negative numbers, -inf and -nan are operands of `slpc run`. */
static bool is_option(const char *argument) {
    return argument[0] == '-' && argument[1] && !strchr("0123456789.", argument[1]) &&
           strncmp(argument, "-inf", 4) != 0 && strncmp(argument, "-nan", 4) != 0;
}

bool cli_parse_options(const Command *command, int count, char **arguments, Options *options) {
    const char *verify = getenv("SLPC_VERIFY");
    *options = (Options){.operands = arguments, .verify = verify && *verify};
    bool only_operands = false;
    for (int i = 0; i < count; i++) {
        char *argument = arguments[i];
        if (only_operands || !is_option(argument)) {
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
