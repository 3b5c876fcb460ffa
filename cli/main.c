/* Finds the subcommand, reads its options, and runs it. */
#include <signal.h>
#include <unistd.h>

#include "cli/cli.h"

static const Command *const commands[] = {
    &cli_compile_command, &cli_explain_command, &cli_run_command,    &cli_check_command,
    &cli_bench_command,   &cli_shuffle_command, &cli_update_command, &cli_reduce_command,
    &cli_grade_command,   &cli_cc_command,
};

const Command *cli_find_command(const char *name) {
    for (size_t i = 1; i < COUNT(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    return NULL;
}

static void add_usage(Text *out, const Command *command) {
    text_format(out, "usage: slpc %s%s[OPTION...] %s\n", command->name, *command->name ? " " : "",
                command->operands);
}

static void add_techniques(Text *out) {
    text_add(out, "\ntechniques, of which those marked * are the core:\n");
    for (SlpTechnique technique = 0; technique < TECHNIQUE_COUNT; technique++) {
        const SlpTechniqueInfo *info = &slp_technique_info[technique];
        text_format(out, "  %c %-16s%s\n", info->is_core ? '*' : ' ', info->name, info->summary);
    }
}

static int print_help(const Command *command) {
    Text out = {0};
    add_usage(&out, command);
    text_format(&out, "\n%s.\n%s\noptions:\n", command->summary, command->details);
    cli_describe_options(&out, command);
    if (command == &cli_compile_command) {
        text_add(&out, "  --version             print the version\n\nsubcommands, each with its "
                       "own --help:\n");
        for (size_t i = 1; i < COUNT(commands); i++)
            text_format(&out, "  %-14s%s\n", commands[i]->name, commands[i]->summary);
        add_techniques(&out);
    }
    text_format(&out, "\nexample:\n  %s\n", command->example);
    return cli_print(&out) ? STATUS_DONE : STATUS_BAD_INPUT;
}

static int reject_usage(const Command *command) {
    Text usage = {0};
    add_usage(&usage, command);
    text_format(&usage, "See 'slpc %s%s--help'.\n", command->name, *command->name ? " " : "");
    cli_print_messages(&usage);
    return STATUS_BAD_USAGE;
}

static bool is_slpcc(const char *program) {
    return strcmp(program, "slpcc") == 0 || cli_ends_with(program, "/slpcc");
}

static int run_command(Arena *arena, const Command *command, int count, char **arguments) {
    Options options;
    if (!cli_parse_options(arena, command, count, arguments, &options))
        return reject_usage(command);
    if (options.help)
        return print_help(command);
    if (options.operand_count < command->least_operands)
        cli_error("too few arguments: expected %s", command->operands);
    else if (options.operand_count > command->most_operands && command == &cli_compile_command &&
             access(options.operands[0], F_OK) != 0)
        cli_error("'%s' is neither a subcommand nor a file", options.operands[0]);
    else if (options.operand_count > command->most_operands)
        cli_error("unexpected argument '%s'", options.operands[command->most_operands]);
    else
        return command->run(&options);
    return reject_usage(command);
}

static int dispatch(Arena *arena, int argc, char **argv) {
    if (argc > 0 && is_slpcc(argv[0]))
        return run_command(arena, &cli_cc_command, argc - 1, argv + 1);
    if (argc > 1 && strcmp(argv[1], "--version") == 0) {
        Text version = {0};
        text_add(&version, "slpc " SLPC_VERSION "\n");
        return cli_print(&version) ? STATUS_DONE : STATUS_BAD_INPUT;
    }

    const Command *subcommand = argc > 1 ? cli_find_command(argv[1]) : NULL;
    if (subcommand)
        return run_command(arena, subcommand, argc - 2, argv + 2);
    return run_command(arena, &cli_compile_command, argc - 1, argv + 1);
}

typedef struct {
    int argc;
    char **argv;
    int status;
} Invocation;

static void invoke(void *context) {
    Invocation *invocation = context;
    Arena arena = {0};
    invocation->status = dispatch(&arena, invocation->argc, invocation->argv);
    arena_free(&arena);
}

int main(int argc, char **argv) {
    /* A closed pipe and a limit on the size of files are then errors like a full disk. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL); /* If it is ignored, the status of a child is lost. */

    Invocation invocation = {argc, argv, STATUS_BAD_INPUT};
    if (!memory_guard(invoke, &invocation))
        cli_error("out of memory");
    return invocation.status;
}
