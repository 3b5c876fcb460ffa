/* The report as JSON, which docs/explain.md describes, and the page that is built around it. */

#include "explain/page.h"
#include "explain/report.h"

typedef struct {
    Text *out;
    Report *report;
    const Explanation *function; /* The one that is being written. */
} Json;

/* Starts a member, or with no key an element, after a comma if one came before. */
static void begin(Json *json, const char *key, const char *opening) {
    char last = json->out->chars[json->out->length - 1];
    if (last != '{' && last != '[')
        text_add(json->out, last == '}' && !key ? ",\n" : ",");
    if (key)
        text_format(json->out, "\"%s\":", key);
    text_add(json->out, opening);
}

static void end(Json *json, char closing) {
    text_char(json->out, closing);
}

/* With < escaped too, no name can end the page's script element. */
void report_escape_json(Text *out, char c) {
    if (c == '"' || c == '\\')
        text_format(out, "\\%c", c);
    else if (c < ' ' || c == '<')
        text_format(out, "\\u%04x", c);
    else
        text_char(out, c);
}

static void write_chars(Json *json, const char *key, const char *chars, size_t length) {
    begin(json, key, chars ? "\"" : "null");
    if (!chars)
        return;
    report_escape(json->out, chars, length, report_escape_json);
    end(json, '"');
}

static void write_string(Json *json, const char *key, const char *string) {
    write_chars(json, key, string, string ? strlen(string) : 0);
}

static void write_flag(Json *json, const char *key, bool flag) {
    begin(json, key, flag ? "true" : "false");
}

/* A negative number stands for none. */
static void write_index(Json *json, const char *key, int64_t index) {
    begin(json, key, index < 0 ? "null" : "");
    if (index >= 0)
        text_int(json->out, index);
}

static void write_line(Json *json, const char *key, uint32_t line) {
    write_index(json, key, line ? (int64_t)line : -1);
}

static void write_place(Json *json, const char *key, Span span) {
    write_line(json, key, report_line(json->report, span));
}

static void write_number(Json *json, const char *key, double number, bool exists) {
    begin(json, key, "");
    text_format(json->out, exists ? "%.15g" : "null", number);
}

static void write_cost(Json *json, const char *key, int64_t cost) {
    write_number(json, key, report_instructions(cost), true);
}

static void write_cycles(Json *json, int64_t price) {
    write_number(json, "cycles", report_cycles(price), price >= 0);
}

/* Runs `write` on each `item` of a VEC, as the elements of an array. */
#define WRITE_ARRAY(json, key, item, vec, write) \
    do {                                         \
        begin(json, key, "[");                   \
        VEC_EACH (item, vec)                     \
            (write);                             \
        end(json, ']');                          \
    } while (0)

/* The same for objects, whose members `write` gives. */
#define WRITE_OBJECTS(json, key, item, vec, write) \
    WRITE_ARRAY(json, key, item, vec, (begin(json, NULL, "{"), write, end(json, '}')))

static void write_mask(Json *json, const char *key, const int32_t *mask, uint32_t length) {
    begin(json, key, mask ? "[" : "null");
    if (!mask)
        return;
    for (uint32_t i = 0; i < length; i++)
        write_index(json, NULL, mask[i]);
    end(json, ']');
}

static void write_lanes(Json *json, const SlpLane *lanes, uint32_t count) {
    begin(json, "lanes", "[");
    for (const SlpLane *lane = lanes; lane < lanes + count; lane++) {
        begin(json, NULL, "{");
        write_string(json, "name", lane->name);
        write_place(json, "line", lane->span);
        uint32_t copy = report_copy(json->function, lane->span, lane->id);
        if (copy)
            write_index(json, "copy", copy);
        if (lane->variable)
            write_string(json, "variable", lane->variable);
        if (lane->negated)
            write_flag(json, "negated", true);
        if (lane->other)
            write_flag(json, "other", true);
        end(json, '}');
    }
    end(json, ']');
}

static void write_remark(Json *json, const char *key, const SlpRemark *remark) {
    begin(json, key, remark->text ? "{" : "null");
    if (!remark->text)
        return;
    write_string(json, "id", remark->id);
    write_string(json, "text", remark->text);
    write_string(json, "advice", remark->advice);
    begin(json, "lines", "[");
    for (size_t i = 0; i < COUNT(remark->places); i++)
        if (remark->places[i].length)
            write_place(json, NULL, remark->places[i]);
    text_add(json->out, "]}");
}

static void write_operand(Json *json, const SlpOperand *operand, const char *role) {
    write_string(json, "role", role);
    write_string(json, "how", operand->how);
    write_lanes(json, operand->lanes, operand->lane_count);
    WRITE_ARRAY(json, "sources", source, operand->sources, write_index(json, NULL, source));
    write_mask(json, "mask", operand->mask, operand->lane_count);
    write_mask(json, "order", operand->order, operand->order_count);
    write_mask(json, "reorder", operand->reorder, operand->reorder_count);
    write_mask(json, "reuse", operand->reuse, operand->lane_count);
    write_cost(json, "cost", operand->cost);
    write_remark(json, "remark", &operand->remark);
}

static void write_swap(Json *json, const SlpSwap *swap) {
    write_index(json, "lane", swap->lane);
    write_string(json, "reason", swap->reason);
    write_string(json, "criterion", swap->criterion);
}

static void write_node(Json *json, const SlpNode *node) {
    write_string(json, "kind", node->kind);
    write_string(json, "operation", node->operation);
    write_string(json, "type", node->type);
    write_lanes(json, node->lanes, node->lane_count);
    WRITE_OBJECTS(json, "operands", operand, node->operands,
                  write_operand(json, &operand, report_role(node, operand_index)));
    WRITE_OBJECTS(json, "swaps", swap, node->swaps, write_swap(json, &swap));
    WRITE_ARRAY(json, "notes", note, node->notes, write_string(json, NULL, note));
    write_cost(json, "scalar_cost", node->scalar_cost);
    write_cost(json, "vector_cost", node->vector_cost);
    write_cost(json, "extract_cost", node->extract_cost);
    write_flag(json, "emitted", node->emitted);
}

static void write_graph(Json *json, const Graph *graph) {
    WRITE_ARRAY(json, "nodes", node, graph->nodes, write_index(json, NULL, node));
    write_cost(json, "scalar_cost", graph->scalar_cost);
    write_cost(json, "vector_cost", graph->vector_cost);
    write_flag(json, "emitted", graph->emitted);
}

static void write_loop(Json *json, const SlpLoop *loop) {
    write_place(json, "line", loop->span);
    write_flag(json, "vectorized", loop->vectorized);
    write_string(json, "outcome", loop->outcome);
    write_index(json, "lanes", loop->lanes);
    write_index(json, "tests", loop->tests);
    write_remark(json, "cause", &loop->remark);
}

static void write_seed(Json *json, const SlpSeed *seed, Span place) {
    write_place(json, "line", place);
    write_string(json, "kind", seed->kind);
    write_lanes(json, seed->lanes, seed->lane_count);
    write_index(json, "node", seed->node);
    write_flag(json, "vectorized", seed->vectorized);
    write_cost(json, "gain", seed->gain);
    write_remark(json, "cause", &seed->cause);
}

static void write_plan(Json *json, const SlpPlan *plan) {
    write_string(json, "description", plan->description);
    write_cost(json, "gain", plan->gain);
    write_number(json, "price", report_instructions(plan->price), plan->price >= 0);
    write_cycles(json, plan->price);
    write_flag(json, "chosen", plan->chosen);
}

static void write_expense(Json *json, const Expense *expense) {
    write_string(json, "kind", expense->kind);
    write_index(json, "count", expense->count);
    write_cost(json, "cost", expense->cost);
}

static void write_code(Json *json, const CodeLine *code) {
    write_string(json, "text", code->text);
    write_place(json, "line", code->span);
    begin(json, "lanes", "[");
    for (uint32_t i = 0; i < code->lane_count; i++)
        write_place(json, NULL, code->lanes[i]);
    end(json, ']');
    begin(json, "copies", "[");
    for (uint32_t i = 0; i < code->lane_count; i++) {
        uint32_t id = code->lanes[i].length; /* So slp/emit.c leaves it in a lane's span. */
        write_line(json, NULL, report_copy(json->function, code->lanes[i], id));
    }
    end(json, ']');
}

static void write_frames(Json *json, Span span) {
    begin(json, arena_format(&json->report->arena, "%u", report_line(json->report, span)), "[");
    for (const IrLocation *at = ir_line_at(json->report->module, span); at; at = at->inlined_at) {
        if (!at->line)
            continue;
        begin(json, NULL, "{");
        write_index(json, "file", at->file->id);
        write_line(json, "line", at->line);
        write_line(json, "column", at->column);
        write_string(json, "function", at->function);
        end(json, '}');
    }
    end(json, ']');
}

static void write_places(Json *json, const Explanation *function) {
    begin(json, "places", "{");
    if (ir_line_at(json->report->module, function->span))
        write_frames(json, function->span);
    VEC_EACH (span, function->located)
        write_frames(json, span);
    end(json, '}');
}

static void write_c_file(Json *json, const IrFile *file) {
    const Source *source = &json->report->c_files[file->id];
    write_string(json, "path", file->name);
    write_chars(json, "text", source->chars, source->length);
}

static void write_function(Json *json, const Explanation *function) {
    const SlpRecord *record = &function->record;
    Source *source = json->report->source;
    json->function = function;
    write_string(json, "name", function->name);
    write_place(json, "line", function->span);
    write_cycles(json, function->price);
    WRITE_OBJECTS(json, "loops", loop, record->loops, write_loop(json, &loop));
    WRITE_OBJECTS(json, "expenses", expense, function->expenses, write_expense(json, &expense));
    WRITE_OBJECTS(json, "plans", plan, record->plans, write_plan(json, &plan));
    WRITE_ARRAY(json, "preparations", step, record->preparations, write_remark(json, NULL, &step));
    WRITE_OBJECTS(json, "seeds", seed, record->seeds,
                  write_seed(json, &seed, function->labels.items[seed_index].place));
    WRITE_OBJECTS(json, "nodes", node, record->nodes, write_node(json, &node));
    WRITE_OBJECTS(json, "graphs", graph, function->graphs, write_graph(json, &graph));
    WRITE_ARRAY(json, "rewrites", step, record->rewrites, write_remark(json, NULL, &step));
    begin(json, "source", "[");
    for (uint32_t line = source_line(source, function->span); line <= function->last_line; line++) {
        Span span = source_line_span(source, line);
        write_chars(json, NULL, source->chars + span.start, span.length);
    }
    end(json, ']');
    write_places(json, function);
    WRITE_OBJECTS(json, "ir", code, function->ir, write_code(json, &code));
    WRITE_OBJECTS(json, "assembly", code, function->assembly, write_code(json, &code));
}

void report_json(Text *out, Report *report) {
    Json json = {.out = out, .report = report};
    text_add(out, "{\"version\":1");
    write_string(&json, "file", report->source->path);
    WRITE_OBJECTS(&json, "c_files", file, report->module->files, write_c_file(&json, file));
    WRITE_OBJECTS(&json, "functions", function, report->functions, write_function(&json, function));
    text_add(out, "}\n");
}

void report_html(Text *out, Report *report) {
    text_add(out, PAGE_BEFORE_REPORT);
    report_json(out, report);
    text_add(out, PAGE_AFTER_REPORT);
}
