/* slpc bench: times each function as scalar and as vector code, beside the predicted gain. */
#include <math.h>

#include "cli/cli.h"

enum { SCALAR, VECTOR, VERSIONS };
enum { PLAIN_ATTEMPTS = 16, ATTEMPTS = 200, STEP_LIMIT = 1 << 24 };

typedef struct {
    Input files[VERSIONS];
    Native natives[VERSIONS];
    X86Backend *backends[VERSIONS];
    Program programs[VERSIONS];
    VEC(IrFunction *) copies[VERSIONS]; /* By the id of a global; NULL if it has no body. */
} Bench;

static bool build(Bench *bench, const Options *options, uint32_t version) {
    Input *file = &bench->files[version];
    Program *program = &bench->programs[version];
    *program = (Program){.module = &file->module, .reference = &bench->files[SCALAR].module};
    Compilation compilation = {file, .options = options->pipeline};
    compilation.options.no_slp = version == SCALAR;
    if (pipeline_vectorize(&compilation) && check_assemble(&compilation))
        bench->natives[version] = check_load(&compilation.assembly, &program->arena);
    pipeline_end(&compilation);
    cli_report(file);

    if (bench->natives[version].why_not)
        cli_error("nothing can be timed: %s", bench->natives[version].why_not);
    bench->backends[version] = x86_new_backend(&file->module, options->pipeline.tune);
    VEC_EACH (global, file->module.globals)
        VEC_PUSH(&program->arena, bench->copies[version],
                 global->body ? ir_clone_function(global->body) : NULL);
    return bench->natives[version].library;
}

/* The cycles that a version should take on this input, or NAN. Running a function expands its
 * idioms, so the price is that of a copy from before. */
static double predict(Bench *bench, uint32_t version, uint32_t id, const RunInput *input,
                      Arena *arena) {
    Program *program = &bench->programs[version];
    Run run = {arena, .step_limit = 16 * (uint64_t)STEP_LIMIT};
    if (!check_run(&run, check_routine(program, program->module->globals.items[id]->body), input))
        return NAN;
    return x86_predict_repeated_call(bench->backends[version], bench->copies[version].items[id],
                                     run.visits);
}

/* Plain values come first. If the function takes none of those, any input will do. Returns NULL, or
 * why there is no input. */
static const char *find_input(Bench *bench, IrFunction *fn, Arena *arena, RunInput *input) {
    Inventor inventor = check_new_inventor(check_routine(&bench->programs[SCALAR], fn));
    const char *why = NULL;
    uint64_t steps = 0;
    for (uint32_t number = 0; number < ATTEMPTS && steps < 2 * (uint64_t)STEP_LIMIT; number++) {
        inventor.for_timing = number < PLAIN_ATTEMPTS && steps < STEP_LIMIT;
        Run run = {arena, .step_limit = STEP_LIMIT};
        if (!inventor.for_timing)
            run.step_limit /= ATTEMPTS;

        if (!check_invent_input(&inventor, number, &run, input))
            why = why ? why : run.why;
        else if (run.not_native)
            why = run.not_native;
        else
            return NULL;
        steps += run.steps;
    }
    return why;
}

static bool time_function(Bench *bench, IrFunction *fn) {
    Arena arena = {0};
    Text out = {0};
    RunInput input;
    double times[VERSIONS];
    const char *why = find_input(bench, fn, &arena, &input);

    text_format(&out, "@%s: ", fn->global->name);
    if (why)
        text_format(&out, "skipped: it %s\n", why);
    else if (!check_time_natively(bench->natives, &input, false, times) &&
             !check_time_natively(bench->natives, &input, true, times))
        text_add(&out, "skipped: the native code could not be run\n");
    else
        text_format(&out, "scalar %.1f ns, vector %.1f ns, gain %.2fx, predicted %.2fx\n",
                    times[SCALAR], times[VECTOR], times[SCALAR] / times[VECTOR],
                    predict(bench, SCALAR, fn->global->id, &input, &arena) /
                        predict(bench, VECTOR, fn->global->id, &input, &arena));
    arena_free(&arena);
    return cli_print(&out);
}

static int run_bench(const Options *options) {
    cli_enter_scratch_folder(options->arena);
    Bench bench = {0};
    IrModule *module = &bench.files[SCALAR].module;
    bool ok =
        cli_load_input(&bench.files[SCALAR], options->operands[0], options) &&
        cli_load_again(&bench.files[VECTOR], &bench.files[SCALAR], options->pipeline.function);
    uint32_t count = module->globals.count; /* Callers come after these. */
    ok = ok && build(&bench, options, SCALAR) && build(&bench, options, VECTOR);
    for (uint32_t i = 0; ok && i < count; i++) {
        if (module->globals.items[i]->body)
            ok = time_function(&bench, module->globals.items[i]->body);
    }
    for (uint32_t version = 0; version < VERSIONS; version++) {
        x86_free_backend(bench.backends[version]);
        check_unload(&bench.natives[version]);
        VEC_EACH (copy, bench.copies[version])
            ir_free_function(copy);
        pipeline_unload(&bench.files[version]);
        arena_free(&bench.programs[version].arena);
    }
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command cli_bench_command = {
    .name = "bench",
    .operands = "FILE",
    .summary = "Time each function as scalar and as vector code",
    .details =
        "Integer arguments are 16, memory holds small positive numbers, and pointers do not\n"
        "overlap. A time is that of one call, in the best of many rounds.\n",
    .example = "slpc bench kernel.ll",
    .options = "--function --cflags" VECTORIZER_OPTIONS,
    .least_operands = 1,
    .most_operands = 1,
    .run = run_bench,
};
