/* Makes a report: compiles each function with a record, and keeps its vector IR and its assembly
 * with the lines of the input that they stand for. */
#include "explain/report.h"
#include "ir/print.h"

static const struct {
    const char *name;
    void (*write)(Text *out, Report *report);
} formats[] = {
    {"text", report_text}, {"html", report_html},       {"json", report_json},
    {"dot", report_dot},   {"remarks", report_remarks},
};

static void find_places(Report *report, Explanation *function, const IrFunction *fn) {
    function->span = fn->global->span;
    uint32_t end = function->span.start;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            bool is_new =
                !function->located.count || VEC_LAST(function->located).start != inst->span.start;
            if (is_new && ir_line_at(report->module, inst->span))
                VEC_PUSH(&report->arena, function->located, inst->span);
            end = MAX(end, inst->span.start + inst->span.length);
        }
    const Source *source = report->source;
    const char *brace = memchr(source->chars + end, '}', source->length - end);
    function->last_line = report_line(report, (Span){brace ? brace - source->chars : end, 1});
}

static void set_origin(Report *report, CodeLine *code, Span span, const Span *lanes,
                       uint32_t count) {
    code->span = span;
    code->lane_count = lanes ? count : 0;
    code->lanes = COPY_ARRAY(&report->arena, Span, lanes, code->lane_count);
}

static void list_ir(Report *report, Listing *listing, const IrFunction *fn) {
    Text text = {0};
    uint32_t *lines = NEW_ARRAY(&report->arena, uint32_t, fn->value_count);
    ir_print_function(&text, fn, lines);
    for (char *rest = text_finish(&text, &report->arena); *rest;)
        VEC_PUSH(&report->arena, *listing, {.text = strsep(&rest, "\n")});
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            set_origin(report, &listing->items[lines[inst->id]], inst->span, inst->lane_spans,
                       ir_lane_span_count(inst));
}

static void list_assembly(Report *report, Listing *listing, Text *text, const X86Lines *origins) {
    uint32_t next = 0;
    for (char *start = text_finish(text, &report->arena), *rest = start; rest;) {
        CodeLine code = {.text = strsep(&rest, "\n")};
        size_t end = (size_t)(code.text - start) + strlen(code.text);
        for (; next < origins->lines.count && origins->lines.items[next].offset <= end; next++) {
            const X86Line *from = &origins->lines.items[next];
            set_origin(report, &code, from->span, from->lane_spans, from->lane_count);
        }
        size_t indent = strspn(code.text, " \t");
        if (code.text[indent] &&
            !(indent && code.text[indent] == '.')) /* A directive teaches nothing. */
            VEC_PUSH(&report->arena, *listing, code);
    }
}

static bool explain_function(Report *report, Compilation *compilation, IrFunction *fn) {
    Explanation *function = NEW(&report->arena, Explanation);
    X86Lines origins = {.arena = &report->arena};

    VEC_PUSH(&report->arena, report->functions, function);
    Text name = {0};
    ir_print_name(&name, '@', fn->global->name);
    function->name = text_finish(&name, &report->arena);
    find_places(report, function, fn);

    function->record.source = report->source;
    function->record.module = report->module;
    compilation->record = &function->record;
    compilation->lines = &origins;
    bool ok = pipeline_run(compilation, fn, PASS_PARSE, LAST_PORTABLE_PASS);
    if (ok) {
        list_ir(report, &function->ir, fn);
        function->price = report_price(fn, compilation->options.tune);
    }
    ok = ok && pipeline_run(compilation, fn, PASS_LEGALIZE, PASS_EMIT);
    compilation->lines = NULL;
    list_assembly(report, &function->assembly, &compilation->assembly, &origins);
    report_digest(function, &report->arena);
    report_label(report, function);
    return ok;
}

bool report_explain(Text *out, Compilation *compilation, const char *format) {
    Report report = {.source = &compilation->input->source, .module = &compilation->input->module};
    report_open_c_files(&report);
    bool ok = true;
    VEC_EACH (global, report.module->globals)
        if (ok && global->body)
            ok = explain_function(&report, compilation, global->body);
    for (size_t i = 0; ok && i < COUNT(formats); i++)
        if (!strcmp(formats[i].name, format))
            formats[i].write(out, &report);

    VEC_EACH (function, report.functions)
        arena_free(&function->record.arena);
    VEC_EACH (file, report.module->files)
        arena_free(&report.c_files[file->id].arena);
    arena_free(&report.arena);
    return ok;
}
