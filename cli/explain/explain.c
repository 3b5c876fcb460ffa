/* `slpc explain`: compiles each function with a record, and keeps its vector IR and its assembly
 * with the lines of the input that they stand for. */
#include "cli/cli.h"
#include "cli/explain/report.h"
#include "ir/print.h"

static const struct {
    const char *name;
    void (*write)(Text *out, const Report *report);
} formats[] = {
    {"text", report_text}, {"html", report_html}, {"json", report_json}, {"dot", report_dot}};

static void find_source_lines(Report *report, Explanation *function, const IrFunction *fn) {
    const Source *source = report->source;
    uint32_t end = fn->global->span.start;
    IR_EACH_BLOCK (block, fn)
        end = MAX(end, block->last->span.start + block->last->span.length);
    const char *brace = memchr(source->chars + end, '}', source->length - end);
    function->first_line = report_line(report, fn->global->span);
    function->last_line = report_line(report, (Span){brace ? brace - source->chars : end, 1});
}

/* Adds the line that starts at `offset`, and returns where the next one does. */
static size_t add_line(Report *report, Listing *listing, const Text *text, size_t offset) {
    const char *start = text->chars + offset, *end = memchr(start, '\n', text->length - offset);
    size_t length = end ? (size_t)(end - start) : text->length - offset;
    VEC_PUSH(&report->arena, *listing,
             (CodeLine){.text = arena_string(&report->arena, start, length)});
    return offset + length + 1;
}

static void set_origin(Report *report, CodeLine *code, Span span, const Span *lanes,
                       uint32_t count) {
    code->line = report_line(report, span);
    code->lane_count = lanes ? count : 0;
    code->lanes = NEW_ARRAY(&report->arena, uint32_t, code->lane_count);
    for (uint32_t i = 0; i < code->lane_count; i++)
        code->lanes[i] = report_line(report, lanes[i]);
}

static void list_ir(Report *report, Listing *listing, const IrFunction *fn) {
    Text text = {0};
    uint32_t *lines = NEW_ARRAY(&report->arena, uint32_t, fn->value_count);
    ir_print_function(&text, fn, lines);
    for (size_t offset = 0; offset < text.length;)
        offset = add_line(report, listing, &text, offset);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            set_origin(report, &listing->items[lines[inst->id]], inst->span, inst->lane_spans,
                       ir_lane_span_count(inst));
    text_free(&text);
}

static void list_assembly(Report *report, Listing *listing, const Text *text,
                          const X86Lines *origins) {
    uint32_t next = 0;
    for (size_t offset = 0; offset < text->length;) {
        offset = add_line(report, listing, text, offset);
        for (; next < origins->lines.count && origins->lines.items[next].offset < offset; next++) {
            const X86Line *from = &origins->lines.items[next];
            set_origin(report, &VEC_LAST(*listing), from->span, from->lane_spans, from->lane_count);
        }
        const char *line = VEC_LAST(*listing).text;
        size_t indent = strspn(line, " \t");
        if (!line[indent] || (indent && line[indent] == '.')) /* A directive teaches nothing. */
            listing->count--;
    }
}

static bool explain_function(Report *report, Compilation *compilation, IrFunction *fn) {
    Explanation *function = NEW(&report->arena, Explanation);
    X86Lines origins = {.arena = &report->arena};
    Text name = {0};
    VEC_PUSH(&report->arena, report->functions, function);
    ir_print_operand(&name, NULL,
                     ir_const_address(fn->module, ir_ptr_type(fn->module), fn->global, 0));
    function->name = text_finish(&name, &report->arena);
    find_source_lines(report, function, fn);

    function->record.source = report->source;
    compilation->record = &function->record;
    compilation->lines = &origins;
    compilation->assembly.length = 0;
    bool ok = cli_run_passes(compilation, fn, "parse", "slp");
    if (ok)
        list_ir(report, &function->ir, fn);
    ok = ok && cli_run_passes(compilation, fn, "select", "emit");
    compilation->lines = NULL;
    list_assembly(report, &function->assembly, &compilation->assembly, &origins);
    report_find_graphs(function, &report->arena);
    return ok;
}

static int explain(const Options *options) {
    Input input;
    Compilation compilation = {.input = &input, .options = options};
    Report report = {.source = &input.source};
    Text out = {0};
    bool ok = cli_load(&input, options->operands[0], options->function);
    VEC_EACH (global, input.module.globals)
        if (ok && global->body)
            ok = explain_function(&report, &compilation, global->body);
    cli_report(&input);
    for (size_t i = 0; ok && i < COUNT(formats); i++)
        if (!strcmp(formats[i].name, options->format ? options->format : "text"))
            formats[i].write(&out, &report);
    ok = ok && cli_write(options->output, &out);

    text_free(&out);
    VEC_EACH (function, report.functions)
        arena_free(&function->record.arena);
    arena_free(&report.arena);
    cli_end_compilation(&compilation);
    cli_unload(&input);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

const Command cli_explain_command = {
    .name = "explain",
    .operands = "FILE",
    .summary = "Show what the vectorizer did, and why",
    .details =
        "For each function: the seeds, the graph with its lanes side by side, swaps, masks,\n"
        "costs and the plans compared; for each seed left scalar, the cause and advice.\n"
        "The HTML page steps through the algorithm, and works offline.\n",
    .example = "slpc explain kernel.ll --format=html -o kernel.html",
    .options = "-o --format --function --threshold --tune --no-overlap-checks",
    .least_operands = 1,
    .most_operands = 1,
    .run = explain,
};
