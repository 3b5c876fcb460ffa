/* The report for Graphviz: a cluster for each function, and a table of lanes for each node and for
 * each operand that takes work to make. Edges run with the data. */
#include "explain/report.h"
#include "ir/mask.h"

enum { LANES_PER_ROW = 16 };

typedef struct {
    Text *out;
    Report *report;
    Arena *arena;
    const Explanation *function;
    uint32_t number;  /* Of the function. */
    uint32_t columns; /* Of the table that is open. */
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

static const char *escaped(Scope *scope, const char *words) {
    Text text = {0};
    report_escape(&text, words, strlen(words), escape);
    return text_finish(&text, scope->arena);
}

static void begin_table(Scope *scope, const char *id, const char *colour, uint32_t lanes) {
    scope->columns = MAX(MIN(lanes, LANES_PER_ROW), 1);
    text_format(scope->out,
                "    %s [label=<<table border=\"0\" cellborder=\"1\" cellspacing=\"0\" "
                "cellpadding=\"3\" bgcolor=\"%s\">",
                id, colour);
}

/* A row that is as wide as the table, unless there is nothing to say. */
static void write_sentence(Scope *scope, const char *sentence) {
    if (!sentence || !*sentence)
        return;
    text_format(scope->out, "<tr><td colspan=\"%u\">%s</td></tr>", scope->columns,
                escaped(scope, sentence));
}

static void write_lanes(Scope *scope, const SlpLane *lanes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        bool ends_row = i + 1 == count || (i + 1) % LANES_PER_ROW == 0;
        text_format(
            scope->out, "%s<td bgcolor=\"white\">%s</td>%s", i % LANES_PER_ROW ? "" : "<tr>",
            escaped(scope, report_lane_name(scope->report, &lanes[i])), ends_row ? "</tr>" : "");
    }
}

static void end_table(Scope *scope) {
    text_add(scope->out, "</table>>];\n");
}

static void write_operand(Scope *scope, const char *id, const SlpOperand *operand) {
    Arena *arena = scope->arena;
    const char *mask = "";
    if (operand->mask)
        mask = arena_format(arena, "[%s]", ir_mask_text(arena, operand->mask, operand->lane_count));
    begin_table(scope, id, "moccasin", operand->lane_count);
    write_sentence(scope, arena_format(arena, "%s %s cost %g", operand->how, mask,
                                       report_instructions(operand->cost)));
    write_lanes(scope, operand->lanes, operand->lane_count);
    write_sentence(scope, operand->remark.text);
    end_table(scope);
}

static void write_node(Scope *scope, uint32_t index, const SlpNode *node) {
    const char *id = arena_format(scope->arena, "f%un%u", scope->number, index);
    begin_table(scope, id, node->emitted ? "lightblue" : "lightgray", node->lane_count);
    const char *heading =
        arena_format(scope->arena, "#%u %s %s cost %g, scalar %g", index, node->operation,
                     node->type, report_instructions(node->vector_cost + node->extract_cost),
                     report_instructions(node->scalar_cost));
    write_sentence(scope, heading);
    write_lanes(scope, node->lanes, node->lane_count);
    VEC_EACH (swap, node->swaps)
        write_sentence(scope,
                       arena_format(scope->arena, "lane %u swapped: %s", swap.lane, swap.reason));
    VEC_EACH (note, node->notes)
        write_sentence(scope, note);
    end_table(scope);
    VEC_EACH (operand, node->operands) {
        const char *role = report_role(node, operand_index), *user = id;
        if (strcmp(operand.how, "node") != 0) {
            user = arena_format(scope->arena, "%so%u", id, operand_index);
            write_operand(scope, user, &operand);
            text_format(scope->out, "    %s -> %s [label=\" %s\"];\n", user, id, role);
            role = "";
        }
        VEC_EACH (source, operand.sources)
            text_format(scope->out, "    f%un%d -> %s [label=\" %s\"];\n", scope->number, source,
                        user, role);
    }
}

/* Opens the table of a loop or a seed, with the place and the text of its line of C, if any. */
static void begin_verdict(Scope *scope, const char *id, bool vectorized, const char *heading,
                          Span span, uint32_t lanes) {
    Report *report = scope->report;
    const IrLocation *location = ir_line_at(report->module, span);
    begin_table(scope, id, vectorized ? "palegreen" : "mistyrose", lanes);
    write_sentence(scope, heading);
    if (!location)
        return;
    write_sentence(scope, arena_format(scope->arena, "%s in %s", report_place(report, span),
                                       report_callers(report, span)));
    write_sentence(scope, report_c_line(report, location));
}

static void end_verdict(Scope *scope, const SlpRemark *remark) {
    write_sentence(scope, remark->text);
    write_sentence(scope, remark->advice);
    end_table(scope);
}

static void write_loop(Scope *scope, uint32_t index, const SlpLoop *loop) {
    const char *id = arena_format(scope->arena, "f%ul%u", scope->number, index);
    begin_verdict(scope, id, loop->vectorized,
                  arena_format(scope->arena, "loop: %s", loop->outcome), loop->span, 1);
    end_verdict(scope, &loop->remark);
}

static void write_seed(Scope *scope, uint32_t index, const SlpSeed *seed) {
    const char *id = arena_format(scope->arena, "f%us%u", scope->number, index);
    const char *verdict = seed->vectorized ? "vectorized" : "left scalar";
    begin_verdict(scope, id, seed->vectorized,
                  arena_format(scope->arena, "seed (%s): %s", seed->kind, verdict),
                  scope->function->labels.items[index].place, seed->lane_count);
    write_lanes(scope, seed->lanes, seed->node == SLP_NO_NODE ? seed->lane_count : 0);
    end_verdict(scope, &seed->cause);
    if (seed->node != SLP_NO_NODE)
        text_format(scope->out, "    f%un%d -> %s [style=dashed];\n", scope->number, seed->node,
                    id);
}

/* The cluster's label: the name, then what holds for the function as a whole, a line each. */
static void write_caption(Scope *scope, const SlpRecord *record) {
    Text *out = scope->out;
    text_format(out, "    label=<%s", escaped(scope, scope->function->name));
    VEC_EACH (step, record->preparations)
        text_format(out, "<br/>%s", escaped(scope, step.text));
    VEC_EACH (plan, record->plans) {
        text_format(out, "<br/>%splan: %s", plan.chosen ? "chosen " : "",
                    escaped(scope, plan.description));
        if (plan.price >= 0)
            text_format(out, ", %.15g cycles", report_cycles(plan.price));
    }
    VEC_EACH (step, record->rewrites)
        text_format(out, "<br/>%s", escaped(scope, step.text));
    text_add(out, ">;\n");
}

void report_dot(Text *out, Report *report) {
    text_add(out, "digraph slp {\n"
                  "  graph [fontname=monospace, labelloc=t];\n"
                  "  node [shape=plain, fontname=monospace, fontsize=11];\n"
                  "  edge [fontname=monospace, fontsize=10];\n");
    VEC_EACH (function, report->functions) {
        Scope scope = {out, report, &report->arena, function, .number = function_index};
        text_format(out, "  subgraph cluster%u {\n", function_index);
        write_caption(&scope, &function->record);
        if (!function->record.seeds.count && !function->record.loops.count)
            text_format(out, "    f%u [label=\"no seeds\"];\n", function_index);
        VEC_EACH (node, function->record.nodes)
            write_node(&scope, node_index, &node);
        VEC_EACH (seed, function->record.seeds)
            write_seed(&scope, seed_index, &seed);
        VEC_EACH (loop, function->record.loops)
            write_loop(&scope, loop_index, &loop);
        text_add(out, "  }\n");
    }
    text_add(out, "}\n");
}
