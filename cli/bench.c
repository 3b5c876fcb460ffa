/* slpc bench: times each function as scalar and as vector code, beside the predicted gain. */
#include "check/input.h"
#include "check/native.h"
#include "cli/cli.h"

enum { SCALAR, VECTOR, VERSIONS };
enum { ATTEMPTS = 16, STEP_LIMIT = 1 << 24 };

typedef struct {
    Input files[VERSIONS];
    Native natives[VERSIONS];
    X86Backend *backends[VERSIONS];
    Program program;
} Bench;

static bool build(Bench *bench, const Options *given, uint32_t version) {
    Options options = *given;
    Input *file = &bench->files[version];
    Text assembly = {0};
    options.no_slp = version == SCALAR;
    bool ok = cli_vectorize(file, &options) && cli_assemble(file, &options, &assembly);
    if (ok)
        bench->natives[version] = check_load(&assembly, &bench->program.arena);
    if (bench->natives[version].why_not)
        cli_error("nothing can be timed: %s", bench->natives[version].why_not);
    bench->backends[version] = x86_new_backend(&file->module, options.tune);
    text_free(&assembly);
    return bench->natives[version].library;
}

static double price(const Bench *bench, uint32_t version, uint32_t global_id) {
    const IrTarget *target = x86_target(bench->backends[version]);
    IrFunction *copy =
        ir_clone_function(bench->files[version].module.globals.items[global_id]->body);
    int64_t cost = target->price(target, copy);
    ir_free_function(copy);
    return (double)MAX(cost, 1);
}

static void time_function(Bench *bench, IrFunction *fn, Text *out) {
    double predicted = price(bench, SCALAR, fn->global->id) / price(bench, VECTOR, fn->global->id);
    Inventor inventor = check_new_inventor(&bench->program, fn);
    Arena arena = {0};
    Run probe = {0};
    RunInput input;
    bool has_input = false;
    double times[VERSIONS];
    inventor.for_timing = true;
    for (uint32_t number = 0; number < ATTEMPTS && !has_input && probe.outcome < RUN_TOO_LONG;
         number++) {
        probe = (Run){&bench->program, &arena, .step_limit = STEP_LIMIT};
        has_input = check_invent_input(&inventor, number, &probe, &input);
    }
    text_format(out, "@%s: ", fn->global->name);
    if (!has_input)
        text_format(out, "skipped: it %s\n", probe.why);
    else if (!check_time_natively(bench->natives, &bench->program, fn, &input, times))
        text_add(out, "skipped: it cannot be called again and again on one input\n");
    else
        text_format(out, "scalar %.1f ns, vector %.1f ns, gain %.2fx, predicted %.2fx\n",
                    times[SCALAR], times[VECTOR], times[SCALAR] / times[VECTOR], predicted);
    arena_free(&arena);
}

static int run_bench(const Options *options) {
    Bench bench = {0};
    IrModule *module = bench.program.module = &bench.files[SCALAR].module;
    bench.program.reference = module;
    bool ok = cli_load(&bench.files[SCALAR], options->operands[0], options->function) &&
              cli_load_again(&bench.files[VECTOR], &bench.files[SCALAR], options->function);
    uint32_t count = module->globals.count; /* Callers come after these. */
    ok = ok && build(&bench, options, SCALAR) && build(&bench, options, VECTOR);
    for (uint32_t i = 0; ok && i < count; i++) {
        Text line = {0};
        if (module->globals.items[i]->body)
            time_function(&bench, module->globals.items[i]->body, &line);
        ok = !line.length || cli_write(NULL, &line);
        text_free(&line);
    }
    for (uint32_t version = 0; version < VERSIONS; version++) {
        if (bench.backends[version])
            x86_free_backend(bench.backends[version]);
        check_unload(&bench.natives[version]);
        cli_unload(&bench.files[version]);
    }
    arena_free(&bench.program.arena);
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
    .options = "--function --threshold --tune --no-overlap-checks",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_bench,
};
