/* Loads the two sides of a check, and takes their functions in turn. */
#include "check/report.h"
#include "check/twins.h"

enum { DEFAULT_INPUTS = 1000, DEFAULT_SOLVER_SECONDS = 5 };

static void take_messages(CheckSession *s, Input *input) {
    text_bytes(&s->messages, input->diags.text.chars, input->diags.text.length);
    text_free(&input->diags.text);
    input->diags.error_count = 0;
}

/* The module that is compiled is read as the compiler reads it. The others keep their hints. */
static bool load(CheckSession *s, uint32_t side) {
    Input *input = &s->inputs[side];
    bool is_twin = !s->names[side];
    uint32_t from = is_twin ? 0 : side;

    input->diags.colour = s->compilation.options.colour;
    input->module.forgiving = true;
    input->module.for_checking = !is_twin;
    bool ok =
        pipeline_parse(input, &s->texts[from], s->names[from], s->compilation.options.function);

    VEC_EACH (global, input->module.globals)
        if (ok && global->refusal && !is_twin) {
            diag_error(&input->diags, global->refusal_span, "%s", global->refusal);
            s->has_refusal = true;
        }
    if (ok && is_twin) /* Its warnings have been given. */
        text_free(&input->diags.text);
    take_messages(s, input);
    return ok;
}

static bool compile(CheckSession *s) {
    Native *native = &s->checker.native;
    bool runs = !s->compilation.options.no_native && !s->no_tests;
    s->compilation.input = &s->inputs[1];
    bool ok = pipeline_vectorize(&s->compilation) && (!runs || check_assemble(&s->compilation));
    take_messages(s, &s->inputs[1]);
    if (ok && runs)
        *native = check_load(&s->compilation.assembly, &s->checker.target.arena);

    if (native->is_fault)
        text_format(&s->messages, "slpc: error: %s\n", native->why_not);
    else if (native->why_not)
        text_format(&s->messages, "slpc: note: only the IR is checked, not the native code: %s\n",
                    native->why_not);
    return ok && !native->is_fault;
}

bool check_start(CheckSession *s) {
    const SlpcOptions *options = &s->compilation.options;
    IrModule *source = &s->inputs[0].module;
    s->checker = (Checker){.source = {.module = source, .reference = source},
                           .target = {.module = &s->inputs[1].module, .reference = source},
                           .seed = options->seed,
                           .proves = !s->no_proof};
    if (!s->no_tests)
        s->checker.inputs = options->inputs ? options->inputs : DEFAULT_INPUTS;
    if (!options->no_solver)
        s->checker.solver_seconds =
            s->solver_seconds > 0 ? s->solver_seconds : DEFAULT_SOLVER_SECONDS;
    if (!load(s, 0) || !load(s, 1) || (!s->names[1] && !compile(s)))
        return false;

    VEC_EACH (global, source->globals)
        if (global->body || global->refusal)
            VEC_PUSH(&s->checker.source.arena, s->functions, global);
    VEC_EACH (global, s->inputs[1].module.globals)
        if (check_is_changed(&s->checker.target, global))
            text_format(&s->messages, "slpc: note: the files differ in @%s, so no proof uses it\n",
                        global->name);
    if (!s->functions.count)
        text_add(&s->messages, "slpc: note: the file defines no function\n");
    return true;
}

bool check_next(CheckSession *s) {
    if (s->verdicts.count == s->functions.count) {
        if (s->checker.solver_missing)
            text_add(&s->messages, "slpc: note: with z3 on the PATH, more might be proved\n");
        return false;
    }

    const IrGlobal *global = s->functions.items[s->verdicts.count];
    const IrGlobal *twin = ir_find_global(s->checker.target.module, global->name);
    Verdict verdict = {VERDICT_SKIPPED, .why = global->refusal};
    if (!verdict.why && twin)
        verdict.why = twin->refusal;
    if (!verdict.why)
        verdict = check_function(&s->checker, global->body);
    VEC_PUSH(&s->checker.source.arena, s->verdicts, verdict);
    s->totals[verdict.kind]++;
    return true;
}

void check_end(CheckSession *s) {
    check_unload(&s->checker.native);
    pipeline_end(&s->compilation);
    arena_free(&s->checker.source.arena);
    arena_free(&s->checker.target.arena);
    pipeline_unload(&s->inputs[0]);
    pipeline_unload(&s->inputs[1]);
    text_free(&s->messages);
}
