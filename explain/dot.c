/* The report for Graphviz: a cluster for each function, and a table of lanes for each node and for
 * each operand that takes work to make. Edges run with the data. */
#include "explain/report.h"
#include "ir/mask.h"

enum { LANES_PER_ROW = 16 };

typedef struct {
    const Report *report;
    const Explanation *function;
    uint32_t number; /* Of the function. */
    Arena arena;
} Scope;

/* Labels are Graphviz's HTML, in which a backslash also starts an escape. */
static void escape(Text *out, char c) {
    if (c < ' ')
        text_char(out, ' ');
    else if (strchr("<>&\"", c))
        text_format(out, "&#%d;", c);
    else
        text_bytes(out, (char[]){c, c}, c == '\\' ? 2 : 1);
}

static void write_words(Text *out, const char *words) {
    report_escape(out, words, strlen(words), escape);
}

static void begin_table(Text *out, const char *id, const char *colour) {
    text_format(out,
                "    %s [label=<<table border=\"0\" cellborder=\"1\" cellspacing=\"0\" "
                "cellpadding=\"3\" bgcolor=\"%s\">",
                id, colour);
}

/* A row that is as wide as the table, unless there is nothing to say. */
static void write_sentence(Text *out, const char *sentence, uint32_t lanes) {
    if (!sentence || !*sentence)
        return;
    text_format(out, "<tr><td colspan=\"%u\">", MAX(MIN(lanes, LANES_PER_ROW), 1));
    write_words(out, sentence);
    text_add(out, "</td></tr>");
}

static void write_lanes(Text *out, Scope *scope, const SlpLane *lanes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        text_add(out, i % LANES_PER_ROW ? "" : "<tr>");
        text_add(out, "<td bgcolor=\"white\">");
        write_words(out, report_lane_name(&lanes[i], &scope->arena));
        text_add(out, i + 1 == count || (i + 1) % LANES_PER_ROW == 0 ? "</td></tr>" : "</td>");
    }
}

static void write_operand(Text *out, Scope *scope, const char *id, const SlpOperand *operand) {
    Arena *arena = &scope->arena;
    const char *mask = "";
    if (operand->mask)
        mask = arena_format(arena, "[%s]", ir_mask_text(arena, operand->mask, operand->lane_count));
    begin_table(out, id, "moccasin");
    write_sentence(out,
                   arena_format(arena, "%s %s cost %g", operand->how, mask,
                                report_instructions(operand->cost)),
                   operand->lane_count);
    write_lanes(out, scope, operand->lanes, operand->lane_count);
    write_sentence(out, operand->remark.text, operand->lane_count);
    text_add(out, "</table>>];\n");
}

static void write_node(Text *out, Scope *scope, uint32_t index, const SlpNode *node) {
    const char *id = arena_format(&scope->arena, "f%un%u", scope->number, index);
    begin_table(out, id, node->emitted ? "lightblue" : "lightgray");
    const char *heading =
        arena_format(&scope->arena, "#%u %s %s cost %g, scalar %g", index, node->operation,
                     node->type, report_instructions(node->vector_cost + node->extract_cost),
                     report_instructions(node->scalar_cost));
    write_sentence(out, heading, node->lane_count);
    write_lanes(out, scope, node->lanes, node->lane_count);
    VEC_EACH (swap, node->swaps)
        write_sentence(out,
                       arena_format(&scope->arena, "lane %u swapped: %s", swap.lane, swap.reason),
                       node->lane_count);
    VEC_EACH (note, node->notes)
        write_sentence(out, note, node->lane_count);
    text_add(out, "</table>>];\n");
    VEC_EACH (operand, node->operands) {
        const char *role = report_role(node, operand_index), *user = id;
        if (strcmp(operand.how, "node") != 0) {
            user = arena_format(&scope->arena, "%so%u", id, operand_index);
            write_operand(out, scope, user, &operand);
            text_format(out, "    %s -> %s [label=\" %s\"];\n", user, id, role);
            role = "";
        }
        VEC_EACH (source, operand.sources)
            text_format(out, "    f%un%d -> %s [label=\" %s\"];\n", scope->number, source, user,
                        role);
    }
}

/* Rows for the place and the text of a line of C, if there is one. */
static void write_place(Text *out, Scope *scope, Span span, uint32_t lanes) {
    const IrLocation *location = ir_line_at(scope->report->module, span);
    if (!location)
        return;
    Text words = {0};
    report_place(&words, scope->report, span);
    text_add(&words, " in ");
    report_callers(&words, scope->report, span);
    write_sentence(out, text_finish(&words, &scope->arena), lanes);
    write_sentence(out, report_c_line(scope->report, location, &scope->arena), lanes);
}

static void write_loop(Text *out, Scope *scope, uint32_t index, const SlpLoop *loop) {
    const char *id = arena_format(&scope->arena, "f%ul%u", scope->number, index);
    begin_table(out, id, loop->vectorized ? "palegreen" : "mistyrose");
    write_sentence(out, arena_format(&scope->arena, "loop: %s", loop->outcome), 1);
    write_place(out, scope, report_nearest_place(scope->report, scope->function, loop->span), 1);
    write_sentence(out, loop->remark.text, 1);
    write_sentence(out, loop->remark.advice, 1);
    text_add(out, "</table>>];\n");
}

static void write_seed(Text *out, Scope *scope, uint32_t index, const SlpSeed *seed) {
    const char *id = arena_format(&scope->arena, "f%us%u", scope->number, index);
    const char *verdict = seed->vectorized ? "vectorized" : "left scalar";
    begin_table(out, id, seed->vectorized ? "palegreen" : "mistyrose");
    write_sentence(out, arena_format(&scope->arena, "seed (%s): %s", seed->kind, verdict),
                   seed->lane_count);
    write_place(out, scope, report_seed_place(scope->report, scope->function, seed),
                seed->lane_count);
    write_lanes(out, scope, seed->lanes, seed->node == SLP_NO_NODE ? seed->lane_count : 0);
    write_sentence(out, seed->cause.text, seed->lane_count);
    write_sentence(out, seed->cause.advice, seed->lane_count);
    text_add(out, "</table>>];\n");
    if (seed->node != SLP_NO_NODE)
        text_format(out, "    f%un%d -> %s [style=dashed];\n", scope->number, seed->node, id);
}

/* The cluster's label: the name, then what holds for the function as a whole, a line each. */
static void write_caption(Text *out, const Explanation *function) {
    text_add(out, "    label=<");
    write_words(out, function->name);
    VEC_EACH (step, function->record.preparations) {
        text_add(out, "<br/>");
        write_words(out, step.text);
    }
    VEC_EACH (plan, function->record.plans) {
        text_add(out, plan.chosen ? "<br/>chosen plan: " : "<br/>plan: ");
        write_words(out, plan.description);
        if (plan.price >= 0)
            text_format(out, ", %.15g cycles", report_cycles(plan.price));
    }
    VEC_EACH (step, function->record.rewrites) {
        text_add(out, "<br/>");
        write_words(out, step.text);
    }
    text_add(out, ">;\n");
}

void report_dot(Text *out, const Report *report) {
    text_add(out, "digraph slp {\n"
                  "  graph [fontname=monospace, labelloc=t];\n"
                  "  node [shape=plain, fontname=monospace, fontsize=11];\n"
                  "  edge [fontname=monospace, fontsize=10];\n");
    VEC_EACH (function, report->functions) {
        Scope scope = {.report = report, .function = function, .number = function_index};
        text_format(out, "  subgraph cluster%u {\n", function_index);
        write_caption(out, function);
        if (!function->record.seeds.count && !function->record.loops.count)
            text_format(out, "    f%u [label=\"no seeds\"];\n", function_index);
        VEC_EACH (node, function->record.nodes)
            write_node(out, &scope, node_index, &node);
        VEC_EACH (seed, function->record.seeds)
            write_seed(out, &scope, seed_index, &seed);
        VEC_EACH (loop, function->record.loops)
            write_loop(out, &scope, loop_index, &loop);
        text_add(out, "  }\n");
        arena_free(&scope.arena);
    }
    text_add(out, "}\n");
}
