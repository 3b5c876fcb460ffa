/* The table of passes, and the loop that runs and checks them. */
#include "pipeline/pipeline.h"

#include "frontend/frontend.h"
#include "ir/print.h"
#include "ir/transform/expand.h"
#include "ir/transform/simplify.h"
#include "ir/verify.h"

static X86Backend *backend_of(Compilation *c) {
    if (!c->backend)
        c->backend = x86_new_backend(&c->input->module, c->options.tune);
    return c->backend;
}

static void legalize(Compilation *c) {
    x86_legalize_vectors(c->fn, &c->input->diags);
}

static void select_instructions(Compilation *c) {
    c->machine = x86_select(backend_of(c), c->fn, &c->input->diags);
}

static void emit(Compilation *c) {
    x86_emit(c->machine, &c->assembly, c->lines);
}

/* The form that a pass leaves says how its result is printed and checked. */
typedef enum { FORM_SSA, FORM_LEGAL, FORM_MACHINE, FORM_ALLOCATED, FORM_TEXT } Form;

/* A pass has at most one of the four functions. */
static const struct {
    const char *name;
    Form form;
    void (*on_ir)(IrFunction *fn);
    void (*vectorizes)(IrFunction *fn, const SlpOptions *options);
    void (*on_machine_code)(X86Function *fn);
    void (*run)(Compilation *compilation);
} passes[PASS_COUNT] = {
    [PASS_PARSE] = {"parse", .form = FORM_SSA},
    [PASS_SIMPLIFY] = {"simplify", FORM_SSA, .on_ir = ir_simplify},
    [PASS_SLP] = {"slp", FORM_SSA, .vectorizes = slp_vectorize},
    [PASS_COMBINE] = {"combine", FORM_SSA, .vectorizes = slp_clean_up},
    [PASS_REPEAT] = {"repeat", FORM_SSA, .vectorizes = slp_repeat_short_loops},
    [PASS_LEGALIZE] = {"legalize", FORM_LEGAL, .run = legalize},
    [PASS_SELECT] = {"select", FORM_MACHINE, .run = select_instructions},
    [PASS_OPTIMIZE] = {"optimize", FORM_MACHINE, .on_machine_code = x86_optimize},
    [PASS_SCHEDULE] = {"schedule", FORM_MACHINE, .on_machine_code = x86_schedule},
    [PASS_ALLOCATE] = {"allocate", FORM_ALLOCATED, .on_machine_code = x86_allocate},
    [PASS_LAYOUT] = {"layout", FORM_MACHINE, .on_machine_code = x86_lay_out},
    [PASS_EMIT] = {"emit", FORM_TEXT, .run = emit},
};

const char *pipeline_pass_name(Pass pass) {
    return passes[pass].name;
}

static void tell_observer(const Compilation *c, Pass pass) {
    const char *name = passes[pass].name, *asked = c->options.print_after;
    Text listing = {0};
    if (asked && pass != PASS_EMIT && (strcmp(asked, name) == 0 || strcmp(asked, "all") == 0)) {
        if (passes[pass].form == FORM_SSA || passes[pass].form == FORM_LEGAL)
            ir_print_function(&listing, c->fn, NULL);
        else
            x86_print(c->machine, &listing);
        text_char(&listing, '\0');
    }
    c->options.after_pass(c->options.context, name, listing.chars);
    text_free(&listing);
}

static bool verify_after(Compilation *c, Pass pass) {
    Diagnostics *diags = &c->input->diags;
    Text why = {0};
    if (passes[pass].form == FORM_SSA)
        ir_verify_function(c->fn, diags);
    else if (passes[pass].form == FORM_ALLOCATED && !x86_check_allocation(c->machine, &why))
        diag_error(diags, c->fn->global->span, "%.*s", (int)why.length, why.chars);
    text_free(&why);

    c->found_bug = diags->error_count;
    if (c->found_bug)
        diag_note(diags, (Span){0}, "this is a bug in slpc: the pass '%s' broke '@%s'",
                  passes[pass].name, c->fn->global->name);
    return !c->found_bug;
}

static bool run_pass(Compilation *c, Pass pass) {
    if (passes[pass].on_ir) {
        passes[pass].on_ir(c->fn);
    } else if (passes[pass].vectorizes && !c->options.no_slp) {
        SlpOptions options = {x86_target(backend_of(c)), c->options.threshold, .record = c->record};
        if (c->options.disable)
            slp_read_techniques(c->options.disable, &options.disabled);
        if (c->options.textbook)
            options.disabled |= slp_extensions();
        passes[pass].vectorizes(c->fn, &options);
    } else if (passes[pass].on_machine_code) {
        passes[pass].on_machine_code(c->machine);
    } else if (passes[pass].run) {
        passes[pass].run(c);
    }
    if (c->input->diags.error_count)
        return false;

    /* The observer comes first, so that broken code can be read. */
    if (c->options.after_pass)
        tell_observer(c, pass);
    return !c->options.verify || verify_after(c, pass);
}

static void free_machine_code(Compilation *c) {
    x86_free_function(c->machine);
    c->machine = NULL;
}

bool pipeline_run(Compilation *compilation, IrFunction *fn, Pass first, Pass last) {
    compilation->fn = fn;
    bool ok = true;
    for (Pass pass = first; ok && pass <= last; pass++)
        ok = run_pass(compilation, pass);
    if (!ok || last == PASS_EMIT)
        free_machine_code(compilation);
    return ok;
}

bool pipeline_vectorize(Compilation *compilation) {
    VEC_EACH (global, compilation->input->module.globals)
        if (global->body &&
            !pipeline_run(compilation, global->body, PASS_PARSE, LAST_PORTABLE_PASS))
            return false;
    return true;
}

bool pipeline_compile_to_ir(Compilation *compilation) {
    if (!pipeline_vectorize(compilation))
        return false;
    VEC_EACH (global, compilation->input->module.globals)
        if (global->body)
            ir_expand_idioms(global->body);
    return true;
}

bool pipeline_compile_to_assembly(Compilation *compilation) {
    VEC_EACH (global, compilation->input->module.globals) {
        IrFunction *fn = global->body;
        if (!fn)
            continue;
        if (!pipeline_run(compilation, fn, PASS_PARSE, PASS_EMIT))
            return false;
        /* The empty body stays, to say that the function is defined here. */
        arena_free(&fn->arena);
        fn->blocks = (IrBlocks){0};
        fn->params = NULL;
    }
    return x86_emit_data(backend_of(compilation), &compilation->assembly,
                         &compilation->input->diags);
}

void pipeline_end(Compilation *compilation) {
    free_machine_code(compilation);
    x86_free_backend(compilation->backend);
    text_free(&compilation->assembly);
}

bool pipeline_parse(Input *input, const Text *text, const char *path, const char *only) {
    source_open(&input->source, path, text->chars, (uint32_t)text->length);
    input->diags.source = &input->source;
    return frontend_parse(&input->module, &input->diags, only);
}

void pipeline_unload(Input *input) {
    ir_free_module(&input->module);
    arena_free(&input->source.arena);
    text_free(&input->diags.text);
    text_free(&input->bytes);
}
