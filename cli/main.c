/* Finds the subcommand, reads its options, and runs it. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"

void out_of_memory(void) {
    cli_error("out of memory");
    _exit(STATUS_BAD_INPUT);
}

static int print_and_free(const char *path, Text *text) {
    bool ok = cli_write(path, text);
    text_free(text);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

static int compile(const Options *options) {
    Text out = {0};
    if (cli_compile_file(options->operands[0], options, &out))
        return print_and_free(options->output, &out);
    text_free(&out);
    return STATUS_BAD_INPUT;
}

const Command cli_compile_command = {
    .name = "",
    .operands = "FILE",
    .summary = "Vectorize LLVM IR, and write x86-64 assembly for AVX2",
    .details = "FILE holds what clang -S -emit-llvm writes, or - for standard input.\n",
    .example = "clang -O2 -march=x86-64-v3 -fno-slp-vectorize -S -emit-llvm kernel.c\n"
               "  slpc kernel.ll -o kernel.s\n"
               "  cc main.c kernel.s",
    .options = "-o --emit --function --no-slp --threshold --tune --no-overlap-checks --print-after "
               "--time-passes --verify",
    .least_operands = 1,
    .most_operands = 1,
    .run = compile,
};

static const Command *const commands[] = {
    &cli_compile_command, &cli_explain_command, &cli_run_command,    &cli_check_command,
    &cli_bench_command,   &cli_shuffle_command, &cli_update_command,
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

static int print_help(const Command *command) {
    Text out = {0};
    add_usage(&out, command);
    text_format(&out, "\n%s.\n%s\noptions:\n", command->summary,
                command->details ? command->details : "");
    cli_describe_options(&out, command);
    if (command == &cli_compile_command) {
        text_add(&out, "  --version             print the version\n\nsubcommands, each with its "
                       "own --help:\n");
        for (size_t i = 1; i < COUNT(commands); i++)
            text_format(&out, "  %-14s%s\n", commands[i]->name, commands[i]->summary);
    }
    text_format(&out, "\nexample:\n  %s\n", command->example);
    return print_and_free(NULL, &out);
}

static int reject_usage(const Command *command) {
    Text usage = {0};
    add_usage(&usage, command);
    fprintf(stderr, "%.*sSee 'slpc %s%s--help'.\n", (int)usage.length, usage.chars, command->name,
            *command->name ? " " : "");
    text_free(&usage);
    return STATUS_BAD_USAGE;
}

int main(int argc, char **argv) {
    /* A closed pipe and a limit on the size of files are then errors like a full disk. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (argc > 1 && strcmp(argv[1], "--version") == 0) {
        Text version = {0};
        text_add(&version, "slpc " SLPC_VERSION "\n");
        return print_and_free(NULL, &version);
    }
    const Command *subcommand = argc > 1 ? cli_find_command(argv[1]) : NULL;
    const Command *command = subcommand ? subcommand : &cli_compile_command;
    int skipped = subcommand ? 2 : 1;
    Options options;
    if (!cli_parse_options(command, argc - skipped, argv + skipped, &options))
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
