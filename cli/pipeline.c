/* The compiler from end to end: the table of passes, and the loop that runs, prints and checks. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "cli/cli.h"
#include "frontend/frontend.h"
#include "ir/idiom.h"
#include "ir/print.h"
#include "ir/simplify.h"
#include "ir/verify.h"

static X86Backend *backend_of(Compilation *c) {
    if (!c->backend)
        c->backend = x86_new_backend(&c->input->module, c->options->tune);
    return c->backend;
}

static void simplify(Compilation *c) {
    ir_simplify(c->fn);
}

static void vectorize(Compilation *c) {
    const Options *options = c->options;
    if (!options->no_slp)
        slp_vectorize(c->fn, &(SlpOptions){.target = x86_target(backend_of(c)),
                                           .threshold = options->threshold,
                                           .overlap_checks = !options->no_overlap_checks,
                                           .record = c->record});
}

static void select_instructions(Compilation *c) {
    c->machine = x86_select(backend_of(c), c->fn, &c->input->diags);
}

static void emit(Compilation *c) {
    x86_emit(c->machine, &c->assembly, c->lines);
}

/* The form that a pass leaves says how its result is printed and checked. */
typedef enum { FORM_SSA, FORM_MACHINE, FORM_ALLOCATED, FORM_TEXT } Form;

typedef struct {
    const char *name;
    Form form;
    void (*run)(Compilation *compilation);
    void (*run_on_machine_code)(X86Function *fn);
} Pass;

static const Pass passes[] = {
    {"parse", FORM_SSA, NULL, NULL},
    {"simplify", FORM_SSA, simplify, NULL},
    {"slp", FORM_SSA, vectorize, NULL},
    {"select", FORM_MACHINE, select_instructions, NULL},
    {"optimize", FORM_MACHINE, NULL, x86_optimize},
    {"schedule", FORM_MACHINE, NULL, x86_schedule},
    {"allocate", FORM_ALLOCATED, NULL, x86_allocate},
    {"layout", FORM_MACHINE, NULL, x86_lay_out},
    {"emit", FORM_TEXT, emit, NULL},
};

typedef struct PassCost {
    double seconds;
    long kibibytes; /* By how much it raised the peak of the process's memory. */
} PassCost;

static PassCost cost_so_far(void) {
    struct timespec now;
    struct rusage usage;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    getrusage(RUSAGE_SELF, &usage);
    return (PassCost){(double)now.tv_sec + (double)now.tv_nsec * 1e-9, usage.ru_maxrss};
}

static void add_cost_since(PassCost *sum, PassCost start) {
    PassCost end = cost_so_far();
    sum->seconds += end.seconds - start.seconds;
    sum->kibibytes += end.kibibytes - start.kibibytes;
}

static void print_costs(const PassCost *costs) {
    PassCost total = cost_so_far();
    fprintf(stderr, "%-10s %10s %12s\n", "pass", "time (ms)", "memory (KiB)");
    for (size_t i = 0; i < COUNT(passes); i++)
        fprintf(stderr, "%-10s %10.3f %+12ld\n", passes[i].name, costs[i].seconds * 1e3,
                costs[i].kibibytes);
    fprintf(stderr, "%-10s %10.3f %12ld\n", "total", total.seconds * 1e3, total.kibibytes);
}

static void print_after(const Compilation *c, const Pass *pass) {
    Text text = {0};
    text_format(&text, "; after %s\n", pass->name);
    if (pass->form == FORM_SSA)
        ir_print_function(&text, c->fn, NULL);
    else
        x86_print(c->machine, &text);
    fwrite(text.chars, 1, text.length, stderr);
    text_free(&text);
}

static bool verify_after(Compilation *c, const Pass *pass) {
    Diagnostics *diags = &c->input->diags;
    Text why = {0};
    if (pass->form == FORM_SSA)
        ir_verify_function(c->fn, diags);
    else if (pass->form == FORM_ALLOCATED && !x86_check_allocation(c->machine, &why))
        diag_error(diags, c->fn->global->span, "%.*s", (int)why.length, why.chars);
    text_free(&why);
    if (diags->error_count)
        diag_note(diags, (Span){0}, "this is a bug in slpc: the pass '%s' broke '@%s'", pass->name,
                  c->fn->global->name);
    return !diags->error_count;
}

static bool run_pass(Compilation *c, const Pass *pass) {
    const char *shown = c->options->print_after;
    PassCost start = c->costs ? cost_so_far() : (PassCost){0};
    if (pass->run)
        pass->run(c);
    else if (pass->run_on_machine_code)
        pass->run_on_machine_code(c->machine);
    if (c->costs)
        add_cost_since(&c->costs[pass - passes], start);
    if (pass->form != FORM_SSA && !c->machine)
        return false;
    /* Printing comes first, so that broken code can be read. */
    if (shown && pass->form != FORM_TEXT && (!strcmp(shown, pass->name) || !strcmp(shown, "all")))
        print_after(c, pass);
    return !c->options->verify || verify_after(c, pass);
}

static const Pass *find_pass(const char *name) {
    const Pass *pass = passes;
    while (strcmp(pass->name, name) != 0) {
        pass++;
        assert(pass < passes + COUNT(passes));
    }
    return pass;
}

static void free_machine_code(Compilation *c) {
    if (c->machine)
        x86_free_function(c->machine);
    c->machine = NULL;
}

bool cli_run_passes(Compilation *compilation, IrFunction *fn, const char *first, const char *last) {
    compilation->fn = fn;
    const Pass *end = find_pass(last);
    bool ok = true;
    for (const Pass *pass = find_pass(first); ok && pass <= end; pass++)
        ok = run_pass(compilation, pass);
    if (!ok || end->form == FORM_TEXT)
        free_machine_code(compilation);
    return ok;
}

bool cli_compile_to_ir(Compilation *compilation) {
    VEC_EACH (global, compilation->input->module.globals) {
        if (!global->body)
            continue;
        if (!cli_run_passes(compilation, global->body, "parse", "slp"))
            return false;
        ir_expand_idioms(global->body);
    }
    return true;
}

bool cli_compile_to_assembly(Compilation *compilation) {
    VEC_EACH (global, compilation->input->module.globals) {
        IrFunction *fn = global->body;
        if (!fn)
            continue;
        if (!cli_run_passes(compilation, fn, "parse", "emit"))
            return false;
        /* The empty body stays, to say that the function is defined here. */
        arena_free(&fn->arena);
        fn->blocks = (IrBlocks){0};
        fn->params = NULL;
    }
    return x86_emit_data(backend_of(compilation), &compilation->assembly,
                         &compilation->input->diags);
}

void cli_end_compilation(Compilation *compilation) {
    free_machine_code(compilation);
    if (compilation->backend)
        x86_free_backend(compilation->backend);
    text_free(&compilation->assembly);
}

static bool wants_colour(void) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(refusal && *refusal) && !(terminal && !strcmp(terminal, "dumb")) &&
           isatty(STDERR_FILENO);
}

void cli_report(Input *input) {
    if (input->diags.text.length)
        fwrite(input->diags.text.chars, 1, input->diags.text.length, stderr);
    text_free(&input->diags.text);
    input->diags.error_count = 0;
}

static bool parse(Input *input, const char *path, const char *only) {
    source_open(&input->source, path, input->bytes.chars, (uint32_t)input->bytes.length);
    input->diags = (Diagnostics){.source = &input->source, .colour = wants_colour()};
    bool ok = frontend_parse(&input->module, &input->diags, only);
    cli_report(input);
    return ok;
}

bool cli_load(Input *input, const char *path, const char *only) {
    *input = (Input){0};
    return cli_read(path, &input->bytes) &&
           parse(input, strcmp(path, "-") ? path : "<stdin>", only);
}

bool cli_load_again(Input *twin, const Input *input, const char *only) {
    *twin = (Input){0};
    text_bytes(&twin->bytes, input->bytes.chars, input->bytes.length);
    return parse(twin, input->source.path, only);
}

void cli_unload(Input *input) {
    ir_free_module(&input->module);
    arena_free(&input->source.arena);
    text_free(&input->diags.text);
    text_free(&input->bytes);
}

bool cli_compile_file(const char *path, const Options *options, Text *out) {
    Input input;
    PassCost costs[COUNT(passes)] = {0}, start = cost_so_far();
    Compilation compilation = {&input, options, .costs = options->time_passes ? costs : NULL};
    bool ok = cli_load(&input, path, options->function);
    add_cost_since(&costs[0], start);
    if (ok && options->emit && strcmp(options->emit, "ir") == 0) {
        ok = cli_compile_to_ir(&compilation);
        if (ok)
            ir_print_module(out, &input.module);
    } else if (ok) {
        SWAP(*out, compilation.assembly);
        ok = cli_compile_to_assembly(&compilation);
        SWAP(*out, compilation.assembly);
    }
    cli_report(&input);
    if (ok && options->time_passes)
        print_costs(costs);
    cli_end_compilation(&compilation);
    cli_unload(&input);
    return ok;
}
