/* slpc cc: stands in for a C compiler.
 *
 * clang reads the command line and lists its jobs. Each job that would make machine code is done in
 * three steps instead: clang writes IR, slpc compiles that, and clang assembles. All other jobs run
 * as they are listed, so preprocessing, dependency files and linking stay clang's. */
#include <stdio.h>

#include "cli/clang.h"

/* What the code that slpc writes may use, by the macros that announce it. */
static const char *const needed_features[] = {"__AVX2__", "__FMA__",   "__F16C__",  "__BMI__",
                                              "__BMI2__", "__LZCNT__", "__MOVBE__", "__POPCNT__"};

/* Flags of a job that only LLVM's back end would obey, and what the user calls them. */
static const struct {
    const char *start, *name;
} foreign_flags[] = {
    {"-flto", "-flto"},
    {"-split-dwarf-output", "-gsplit-dwarf"},
    {"-pg", "-pg"},
    {"-ftrap-function=", "-ftrap-function"},
    {"-femulated-tls", "-femulated-tls"},
    {"-stack-usage-file", "-fstack-usage"},
    {"-fstack-size-section", "-fstack-size-section"},
    {"-fbasic-block-", "-fbasic-block-sections"},
    {"-fno-zero-initialized-in-bss", "-fno-zero-initialized-in-bss"},
    {"-x86-asm-syntax=intel", "-masm=intel"},
};

typedef struct {
    Arena *arena;
    const Options *options;
    const char *clang;
} Driver;

/* A job that makes machine code, on its way. */
typedef struct {
    Words job;
    const char *source, *output;
    Text *typed;   /* The source, if it is standard input, which cannot be read twice. */
    bool was_read; /* clang has printed its warnings. */
} Unit;

static bool makes_code(Words job) {
    if (!clang_has(job, "-cc1"))
        return false;
    bool links_late = clang_has(job, "-flto-unit") && clang_has(job, "-emit-llvm-bc");
    return clang_has(job, "-emit-obj") || clang_has(job, "-S") || links_late;
}

/* Only clang knows what each -march and -mno-... leaves, so it is asked for its macros. */
static bool has_features(Driver *driver, Words job) {
    Arena *arena = driver->arena;
    Words probe = {0};
    VEC_PUSH(arena, probe, job.items[0]);
    cli_split_line(arena, "-cc1 -E -dM -x c /dev/null", &probe);
    bool is_default = true;
    for (uint32_t i = 0; i + 1 < job.count; i++) {
        const char *flag = job.items[i], *value = job.items[i + 1];
        if (!text_is_listed("-triple -target-cpu -target-feature", " ", flag, strlen(flag)))
            continue;
        VEC_PUSH(arena, probe, flag);
        VEC_PUSH(arena, probe, value);
        is_default &= strcmp(flag, "-triple") == 0 || strcmp(value, "x86-64-v3") == 0;
    }
    if (is_default)
        return true;

    Text said = {0};
    clang_run(arena, probe, (Process){.output = &said, .errors = &said});
    const char *macros = text_finish(&said, arena);
    for (size_t i = 0; i < COUNT(needed_features); i++)
        if (!strstr(macros, needed_features[i]))
            return false;
    return true;
}

/* Why the flags rule slpc out, or NULL. */
static const char *find_obstacle(Driver *driver, Words job) {
    const char *triple = clang_value(job, "-triple");
    if (!text_starts_with(triple, "x86_64-") || !strstr(triple, "-linux") || strstr(triple, "x32"))
        return arena_format(driver->arena, "the target is %s", triple);
    VEC_EACH (word, job)
        for (size_t i = 0; i < COUNT(foreign_flags); i++)
            if (text_starts_with(word, foreign_flags[i].start))
                return arena_format(driver->arena, "%s needs LLVM's back end",
                                    foreign_flags[i].name);
    return has_features(driver, job) ? NULL : "the flags rule out AVX2 or other parts of x86-64-v3";
}

static int fall_back(Driver *driver, const Unit *unit, const char *why) {
    if (driver->options->strict) {
        cli_error("--strict forbids leaving '%s' to clang: %s", unit->source, why);
        return STATUS_BAD_INPUT;
    }

    /* Autoconf and Libtool take any message about their probes for a failure. */
    const char *name = clang_value(unit->job, "-main-file-name");
    if (!name || !text_starts_with(name, "conftest."))
        (void)fprintf(stderr, "slpc: note: clang compiles '%s': %s\n", unit->source, why);

    Words job = unit->job;
    if (unit->was_read)
        VEC_PUSH(driver->arena, job, "-w");
    return clang_run(driver->arena, job, (Process){.input = unit->typed});
}

static const char *first_error(Arena *arena, const char *messages) {
    const char *error = strstr(messages, ": error: ") + strlen(": error: ");
    return arena_string(arena, error, strcspn(error, "\n"));
}

/* Runs the job so that it writes IR to standard output, with loops and lanes left to slpc. */
static int write_ir(Driver *driver, Unit *unit, Text *ir) {
    static const char *const dropped = "-emit-obj -S -vectorize-loops -vectorize-slp";
    Words job = {0};
    VEC_EACH (word, unit->job)
        if (!text_is_listed(dropped, " ", word, strlen(word)))
            VEC_PUSH(driver->arena, job, word);
    cli_split_line(driver->arena, "-emit-llvm -fno-unroll-loops -o -", &job);

    bool has_lines = false;
    VEC_EACH (word, unit->job)
        has_lines |= text_starts_with(word, "-debug-info-kind=");
    if (driver->options->pipeline.remarks && !has_lines)
        cli_split_line(driver->arena, "-debug-info-kind=constructor -dwarf-version=5", &job);

    unit->was_read = true;
    return clang_run(driver->arena, job, (Process){.input = unit->typed, .output = ir});
}

static int write_output(Driver *driver, const Unit *unit, const Text *assembly) {
    if (clang_has(unit->job, "-S"))
        return cli_write(unit->output, assembly) ? STATUS_DONE : STATUS_BAD_INPUT;

    Words command = {0};
    VEC_PUSH(driver->arena, command, driver->clang);
    VEC_EACH (word, unit->job) /* The assembler, too, records folders in a line table. */
        if (text_starts_with(word, "-fdebug-prefix-map=") ||
            text_starts_with(word, "-fdebug-compilation-dir="))
            VEC_PUSH(driver->arena, command, word);
    cli_split_line(driver->arena, "-w -c -x assembler - -o", &command);
    VEC_PUSH(driver->arena, command, unit->output);
    return clang_run(driver->arena, command, (Process){.input = assembly});
}

static int compile_ir(Driver *driver, const Unit *unit, const Text *ir) {
    SlpcOptions options = driver->options->pipeline;
    options.name = unit->source;
    if (unit->was_read)
        options.name = arena_format(driver->arena, "%s" IR_OF_C, unit->source);
    options.function_sections = clang_has(unit->job, "-ffunction-sections");
    options.data_sections = clang_has(unit->job, "-fdata-sections");
    options.colour = false;
    SlpcResult result = slpc_assembly(ir->chars, ir->length, &options);

    bool is_refused = result.status == SLPC_BAD_INPUT && !driver->options->strict;
    bool is_quiet = result.status == SLPC_DONE && clang_has(unit->job, "-w") && !options.remarks;
    if (!is_refused && !is_quiet)
        (void)fputs(result.messages, stderr);

    int status = STATUS_BAD_INPUT;
    if (is_refused)
        status = fall_back(driver, unit, first_error(driver->arena, result.messages));
    else if (result.status == SLPC_DONE)
        status =
            write_output(driver, unit, &(Text){(char *)result.output, .length = result.length});
    slpc_free(&result);
    return status;
}

static int compile_unit(Driver *driver, Unit *unit) {
    const char *obstacle = find_obstacle(driver, unit->job);
    if (obstacle)
        return fall_back(driver, unit, obstacle);

    /* Textual IR goes to slpc as it is, so that errors name its own lines. */
    bool is_ir = strcmp(clang_value(unit->job, "-x"), "ir") == 0;
    if (is_ir && unit->typed)
        return compile_ir(driver, unit, unit->typed);

    Text ir = {0};
    int status = STATUS_DONE;
    if (!is_ir || cli_ends_with(unit->source, ".bc"))
        status = write_ir(driver, unit, &ir);
    else if (!cli_read(unit->source, &ir))
        status = STATUS_BAD_INPUT;
    if (status == STATUS_DONE)
        status = compile_ir(driver, unit, &ir);
    text_free(&ir);
    return status;
}

static int run_job(Driver *driver, Words job) {
    if (!makes_code(job))
        return clang_run(driver->arena, job, (Process){0});

    Unit unit = {job, .source = VEC_LAST(job), .output = clang_value(job, "-o")};
    Text typed = {0};
    if (strcmp(unit.source, "-") == 0 || strcmp(unit.source, "/dev/stdin") == 0)
        unit.typed = &typed;
    int status =
        !unit.typed || cli_read("-", &typed) ? compile_unit(driver, &unit) : STATUS_BAD_INPUT;
    text_free(&typed);
    return status;
}

/* As in clang, a failure stops only the jobs that need what the failed one would have made. */
static int run_jobs(Driver *driver, const ClangPlan *plan) {
    Words missing = {0};
    int worst = STATUS_DONE;
    VEC_EACH (job, plan->jobs) {
        int status = STATUS_DONE;
        VEC_EACH (file, missing)
            if (clang_has(job, file))
                status = STATUS_BAD_INPUT;
        if (status == STATUS_DONE)
            status = run_job(driver, job);

        if (status != STATUS_DONE && clang_value(job, "-o"))
            VEC_PUSH(driver->arena, missing, clang_value(job, "-o"));
        worst = MAX(worst, status);
    }
    return worst;
}

/* The user's arguments come last, so that their own -march wins. */
static Words clang_command(Driver *driver, const char *target) {
    Arena *arena = driver->arena;
    Words command = {0};
    VEC_PUSH(arena, command, driver->clang);
    cli_split_line(arena, target, &command);

    for (int i = 0; i < driver->options->operand_count; i++) {
        const char *word = driver->options->operands[i];
        bool is_ir =
            *word != '-' && cli_ends_with(word, ".ir") && strcmp(VEC_LAST(command), "-o") != 0;
        if (is_ir) /* clang knows only the name .ll. */
            VEC_PUSH(arena, command, "-xir");
        VEC_PUSH(arena, command, word);
        if (is_ir)
            cli_split_line(arena, "-xnone -Wno-unused-command-line-argument", &command);
    }
    return command;
}

static int run_cc(const Options *options) {
    cli_enter_scratch_folder(options->arena);
    Driver *driver = &(Driver){options->arena, options, clang_find(options->arena)};
    if (!driver->clang)
        return STATUS_BAD_INPUT;

    /* clang rejects the default if the flags name another kind of processor. */
    ClangPlan plan;
    Words command = clang_command(driver, CLANG_DEFAULT_TARGET);
    bool is_planned = clang_plan(driver->arena, command, &plan);
    if (!is_planned) {
        command = clang_command(driver, "");
        is_planned = clang_plan(driver->arena, command, &plan);
    }

    bool has_code = false;
    VEC_EACH (job, plan.jobs)
        has_code |= makes_code(job);
    if (!is_planned || !has_code || clang_has(command, "-###"))
        return clang_run(driver->arena, command, (Process){0});

    (void)fputs(clang_has(command, "-v") ? plan.listing : plan.warnings, stderr);
    return run_jobs(driver, &plan);
}

const Command cli_cc_command = {
    .name = "cc",
    .operands = "ARG...",
    .summary = "Stand in for cc: clang reads the C, and slpc makes the code",
    .details =
        "Each ARG is one of clang's. The target is x86-64-v3 unless they say otherwise. A file\n"
        "that slpc cannot compile goes to clang, with a note. slpcc is the same command.\n",
    .example = "slpc cc -O2 main.c kernel.c -o program\n"
               "  make CC=slpcc",
    .options = "--strict --no-slp" VECTORIZER_OPTIONS "--remarks --verify",
    .hands_options_on = true,
    .most_operands = INT32_MAX,
    .run = run_cc,
};
