/* slpc check: is the compiler's output, or a second file, a correct version of the input? */
#include "check/check.h"

#include <stdio.h>
#include <unistd.h>

#include "check/input.h"
#include "cli/cli.h"

enum { DEFAULT_INPUTS = 1000, DEFAULT_SOLVER_SECONDS = 5 };

typedef struct {
    const Options *options;
    Input source, target;
    Checker checker;
} Session;

bool cli_vectorize(Input *input, const Options *options) {
    Compilation compilation = {.input = input, .options = options};
    bool ok = true;
    VEC_EACH (global, input->module.globals)
        ok = ok && (!global->body || cli_run_passes(&compilation, global->body, "parse", "slp"));
    cli_end_compilation(&compilation);
    cli_report(input);
    return ok;
}

bool cli_assemble(Input *input, const Options *options, Text *assembly) {
    Compilation compilation = {.input = input, .options = options};
    check_add_callers(&input->module);
    compilation.backend = x86_new_backend(&input->module, options->tune);
    bool ok = true;
    VEC_EACH (global, input->module.globals) {
        if (!ok || !global->body)
            continue;
        IrFunction *copy = ir_clone_function(global->body);
        ok = cli_run_passes(&compilation, copy, "select", "emit");
        ir_free_function(copy);
    }
    ok = ok && x86_emit_data(compilation.backend, &compilation.assembly, &input->diags);
    SWAP(*assembly, compilation.assembly);
    cli_end_compilation(&compilation);
    cli_report(input);
    return ok;
}

static bool load_native_code(Session *s) {
    Text assembly = {0};
    Native *native = &s->checker.native;
    bool ok = cli_assemble(&s->target, s->options, &assembly);
    if (ok)
        *native = check_load(&assembly, &s->checker.target.arena);
    text_free(&assembly);
    if (native->is_fault)
        cli_error("%s", native->why_not);
    else if (native->why_not)
        (void)fprintf(stderr, "slpc: note: only the IR is checked, not the native code: %s\n",
                      native->why_not);
    return ok && !native->is_fault;
}

static void print_command(Text *out, const char *path, const IrFunction *fn,
                          const char *arguments) {
    text_add(out, "  slpc run ");
    text_add(out, *path == '-' || *fn->global->name == '-' ? "-- " : "");
    check_print_quoted(out, path);
    text_char(out, ' ');
    check_print_quoted(out, fn->global->name);
    text_format(out, "%s\n", arguments);
}

static void print_verdict(Text *out, Session *s, const IrFunction *fn, const Verdict *verdict) {
    bool wrong = verdict->kind == VERDICT_WRONG;
    text_format(out, "@%s: ", fn->global->name);
    if (verdict->kind == VERDICT_PROVED)
        text_add(out, "proved");
    else if (verdict->kind == VERDICT_TESTED)
        text_format(out, "tested on %u input%s", verdict->inputs, verdict->inputs == 1 ? "" : "s");
    else
        text_format(out, "%s: %s", wrong ? "wrong" : "skipped", verdict->why);
    if (verdict->kind >= VERDICT_SKIPPED && verdict->where && verdict->where->span.length)
        text_format(
            out, " (line %u)",
            source_line(wrong ? &s->target.source : &s->source.source, verdict->where->span));
    else if (verdict->kind < VERDICT_SKIPPED && s->checker.native.library && !verdict->ran_natively)
        text_add(out, " (the native code could not be run)");
    text_char(out, '\n');
    if (verdict->arguments)
        print_command(out, s->options->operands[0], fn, verdict->arguments);
}

static int check_functions(Session *s) {
    bool on_terminal = isatty(STDERR_FILENO), wrong = false;
    uint32_t total = 0, done = 0;
    VEC_EACH (global, s->source.module.globals)
        total += global->body != NULL;
    VEC_EACH (global, s->source.module.globals) {
        if (!global->body)
            continue;
        if (on_terminal)
            (void)fprintf(stderr, "checking function %u of %u\r", ++done, total);
        Verdict verdict = check_function(&s->checker, global->body);
        if (on_terminal)
            (void)fprintf(stderr, "%48s\r", "");
        Text line = {0};
        print_verdict(&line, s, global->body, &verdict);
        bool written = cli_write(NULL, &line);
        text_free(&line);
        if (!written)
            return STATUS_BAD_INPUT;
        wrong |= verdict.kind == VERDICT_WRONG;
    }
    if (!total)
        (void)fputs("slpc: note: the file defines no function\n", stderr);
    if (s->checker.solver_missing)
        (void)fputs("slpc: note: with z3 on the PATH, more might be proved\n", stderr);
    return wrong ? STATUS_DIFFERENT : STATUS_DONE;
}

static bool load(Session *s) {
    const Options *options = s->options;
    if (!cli_load(&s->source, options->operands[0], options->function))
        return false;
    if (options->operand_count == 2)
        return cli_load(&s->target, options->operands[1], options->function);
    return cli_load_again(&s->target, &s->source, options->function) &&
           cli_vectorize(&s->target, options) &&
           (options->no_native || options->no_tests || load_native_code(s));
}

static int check(const Options *options) {
    Session s = {.options = options};
    s.checker = (Checker){
        .source = {.module = &s.source.module, .reference = &s.source.module},
        .target = {.module = &s.target.module, .reference = &s.source.module},
        .inputs = options->no_tests     ? 0
                  : options->inputs > 0 ? options->inputs
                                        : DEFAULT_INPUTS,
        .prove = !options->no_proof,
        .solver_seconds = options->no_solver            ? 0
                          : options->solver_seconds > 0 ? options->solver_seconds
                                                        : DEFAULT_SOLVER_SECONDS,
    };
    int status = load(&s) ? check_functions(&s) : STATUS_BAD_INPUT;
    check_unload(&s.checker.native);
    arena_free(&s.checker.source.arena);
    arena_free(&s.checker.target.arena);
    cli_unload(&s.source);
    cli_unload(&s.target);
    return status;
}

const Command cli_check_command = {
    .name = "check",
    .operands = "FILE [OTHER]",
    .summary = "Test and prove that the output, or OTHER, does what FILE does",
    .details =
        "Prints a line for each function: proved, tested, skipped or wrong. A proof is about\n"
        "the IR; the native code is tested as well. Exits with 3 if a function is wrong.\n",
    .example = "slpc check kernel.ll\n"
               "  slpc check scalar.ir my-answer.ir",
    .options = "--function --no-slp --threshold --tune --no-overlap-checks --print-after --verify "
               "--inputs --no-native "
               "--no-tests --no-proof --no-solver --solver-seconds",
    .least_operands = 1,
    .most_operands = 2,
    .run = check,
};
