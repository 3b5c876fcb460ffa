/* slpc FILE: writes assembly or IR, and what each pass cost if that is asked for. */
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#include "cli/cli.h"

typedef struct {
    double seconds;
    long kibibytes; /* By how much it raised the peak of the process's memory. */
} PassCost;

typedef struct {
    PassCost start, sums[PASS_COUNT];
} Stopwatch;

static PassCost cost_so_far(void) {
    struct timespec now;
    struct rusage usage;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    getrusage(RUSAGE_SELF, &usage);
    return (PassCost){(double)now.tv_sec + (double)now.tv_nsec * 1e-9, usage.ru_maxrss};
}

static void time_pass(void *context, const char *name, const char *listing) {
    Stopwatch *watch = context;
    PassCost end = cost_so_far();
    Pass pass = 0;
    while (strcmp(pipeline_pass_name(pass), name) != 0)
        pass++;
    watch->sums[pass].seconds += end.seconds - watch->start.seconds;
    watch->sums[pass].kibibytes += end.kibibytes - watch->start.kibibytes;

    cli_print_listing(NULL, name, listing);
    watch->start = cost_so_far();
}

static void print_costs(const Stopwatch *watch) {
    PassCost total = cost_so_far();
    fprintf(stderr, "%-10s %10s %12s\n", "pass", "time (ms)", "memory (KiB)");
    for (Pass pass = 0; pass < PASS_COUNT; pass++)
        fprintf(stderr, "%-10s %10.3f %+12ld\n", pipeline_pass_name(pass),
                watch->sums[pass].seconds * 1e3, watch->sums[pass].kibibytes);
    fprintf(stderr, "%-10s %10.3f %12ld\n", "total", total.seconds * 1e3, total.kibibytes);
}

static int compile(const Options *given) {
    Options options = *given;
    Stopwatch watch = {.start = cost_so_far()};
    if (options.time_passes) {
        options.pipeline.after_pass = time_pass;
        options.pipeline.context = &watch;
    }
    int status = cli_translate(&options);
    if (status == STATUS_DONE && options.time_passes)
        print_costs(&watch);
    return status;
}

const Command cli_compile_command = {
    .name = "",
    .operands = "FILE",
    .summary = "Vectorize LLVM IR, and write x86-64 assembly for AVX2",
    .details =
        "FILE holds what clang -S -emit-llvm writes, or is - for standard input. A FILE that\n"
        "ends in .c goes through clang first.\n",
    .example = "slpc kernel.c -o kernel.s\n"
               "  cc main.c kernel.s",
    .options = "-o --emit --cflags --function --no-slp" VECTORIZER_OPTIONS "--print-after "
               "--remarks --time-passes --verify",
    .least_operands = 1,
    .most_operands = 1,
    .run = compile,
};
