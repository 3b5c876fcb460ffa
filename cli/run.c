/* slpc run: interprets one function. */
#include "check/notation.h"
#include "cli/cli.h"

enum { DEFAULT_STEPS = 100000000 };

static int interpret(Input *file, IrFunction *fn, const Options *options) {
    Program program = {.module = &file->module, .reference = &file->module};
    Run run = {&program.arena, .step_limit = options->steps > 0 ? options->steps : DEFAULT_STEPS};
    RunInput input;
    Text out = {0};
    int status = STATUS_BAD_INPUT;
    const char *mistake = check_parse_input(check_routine(&program, fn), options->operands + 2,
                                            options->operand_count - 2, &input);
    if (mistake) {
        cli_error("%s", mistake);
        status = STATUS_BAD_USAGE;
    } else if (check_run(&run, input.routine, &input)) {
        check_print_effects(&out, &run, &input);
        status = cli_print(&out) ? STATUS_DONE : STATUS_BAD_INPUT;
    } else {
        diag_error(&file->diags, run.where ? run.where->span : fn->global->span, "%sthis %s",
                   run.outcome == RUN_UNDEFINED ? "undefined behaviour: " : "", run.why);
        cli_report(file);
    }

    arena_free(&program.arena);
    return status;
}

static int run_function(const Options *options) {
    Input file = {.module.for_checking = true};
    int status = STATUS_BAD_INPUT;
    if (cli_load_input(&file, options->operands[0], options)) {
        const char *name = options->operands[1] + (*options->operands[1] == '@');
        const IrGlobal *global = ir_find_global(&file.module, name);
        if (global && global->body)
            status = interpret(&file, global->body, options);
        else
            cli_error("%s defines no function @%s", file.source.path, name);
    }
    pipeline_unload(&file);
    return status;
}

const Command cli_run_command = {
    .name = "run",
    .operands = "FILE FUNCTION [ARG...]",
    .summary = "Interpret a function, and print its result and the buffers that changed",
    .details =
        "An ARG is a number, or a list such as [1,2,3,4] for a vector or a pointer. A pointer's\n"
        "list may name its type, as in i16[1,2]. arg1+4 points 4 bytes past the first ARG.\n"
        "Undefined behaviour stops the run, with its line.\n",
    .example = "slpc run add.ir add4 [0,0,0,0] [1,2,3,4] [10,20,30,40]",
    .options = "--steps --cflags",
    .least_operands = 2,
    .most_operands = INT32_MAX,
    .run = run_function,
};
