/* The report for a terminal. A graph is a table: a row for each node and each of its operands, with
 * the costs and then the lanes side by side. Sentences are not wrapped, so that grep finds them. */
#include "explain/report.h"
#include "ir/analysis/loop.h"
#include "ir/mask.h"

enum {
    LABEL_WIDTH = 32,
    COST_WIDTH = 7,
    LANES_COLUMN = LABEL_WIDTH + 2 * COST_WIDTH + 3,
    LANES_PER_ROW = 8,
    MOST_LANES = 16, /* Of a wider node, only the first row and the last lane are shown. */
    WIDEST_LANE = 16,
    MOST_SWAPS = 4,   /* Reasons shown for a node of more than MOST_LANES. */
    LARGE_RECORD = 12 /* Nodes and seeds, above which a summary comes first. */
};

typedef struct {
    Text *out;
    Report *report;
    Arena *arena;
    uint32_t lane_width;
    const char *last_quote;
} Printer;

static void end_line(Printer *printer) {
    text_char(printer->out, '\n');
}

PRINTF_LIKE(2) static void print_line(Printer *printer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vformat(printer->out, format, arguments);
    va_end(arguments);
    end_line(printer);
}

/* Adds at least one space. A column is a character, not a byte. */
static void move_to(Printer *printer, size_t column) {
    const Text *out = printer->out;
    size_t at = 0;
    for (size_t i = out->length; i-- && out->chars[i] != '\n';)
        at += (out->chars[i] & 0xc0) != 0x80;
    do
        text_char(printer->out, ' ');
    while (++at < column);
}

/* In the first or the second column of costs. */
static void print_cost(Printer *printer, size_t column, int64_t cost) {
    const char *figure = arena_format(printer->arena, "%.15g", report_instructions(cost));
    move_to(printer, LABEL_WIDTH + (column + 1) * COST_WIDTH - strlen(figure));
    text_add(printer->out, figure);
}

/* Ends the row. */
static void print_lanes(Printer *printer, const SlpLane *lanes, uint32_t count) {
    uint32_t shown = count > MOST_LANES ? LANES_PER_ROW : count;
    for (uint32_t i = 0; i < shown; i++) {
        if (i && i % LANES_PER_ROW == 0)
            end_line(printer);
        move_to(printer, LANES_COLUMN + i % LANES_PER_ROW * printer->lane_width);
        text_add(printer->out, report_lane_name(printer->report, &lanes[i]));
    }
    if (shown < count) {
        end_line(printer);
        move_to(printer, LANES_COLUMN);
        text_format(printer->out, "and %u more, to %s", count - shown,
                    report_lane_name(printer->report, &lanes[count - 1]));
    }
    end_line(printer);
}

/* A line of C if there is one, and else the instruction. */
static const char *quote(Printer *printer, Span span) {
    const IrLocation *location = ir_line_at(printer->report->module, span);
    if (location) {
        const char *text = report_c_line(printer->report, location);
        return arena_format(printer->arena, "%s:%u%s%s", location->file->name, location->line,
                            text ? " | " : "", text ? text : "");
    }

    Source *source = printer->report->source;
    uint32_t line = source_line(source, span);
    Span whole = source_line_span(source, line);
    return arena_format(printer->arena, "%5u | %.*s", line,
                        (int)(whole.start + whole.length - span.start), source->chars + span.start);
}

/* Not if it was the last to be quoted under this heading. */
static void print_quote(Printer *printer, int indent, Span span) {
    if (!span.length)
        return;
    const char *text = quote(printer, span);
    if (!printer->last_quote || strcmp(text, printer->last_quote) != 0)
        print_line(printer, "%*s%s", indent, "", text);
    printer->last_quote = text;
}

static void print_remark(Printer *printer, int indent, const char *label, const SlpRemark *remark) {
    if (remark->text) {
        print_line(printer, "%*s%s%s", indent, "", label, remark->text);
        for (size_t i = 0; i < COUNT(remark->places); i++)
            print_quote(printer, indent, remark->places[i]);
        if (remark->advice)
            print_line(printer, "%*sadvice: %s", indent, "", remark->advice);
    }
    printer->last_quote = NULL;
}

static void print_mask(Printer *printer, const char *label, const int32_t *mask, uint32_t length) {
    print_line(printer, "         %-13s[%s]", label, ir_mask_text(printer->arena, mask, length));
}

static void print_masks(Printer *printer, const SlpOperand *operand) {
    bool merged = operand->order && operand->reuse;
    if (merged) {
        print_mask(printer, "reorder mask", operand->reorder, operand->reorder_count);
        print_mask(printer, "reuse mask", operand->reuse, operand->lane_count);
    }
    const char *label = operand->order ? "reorder mask" : operand->reuse ? "reuse mask" : "mask";
    print_mask(printer, merged ? "merged mask" : label, operand->mask, operand->lane_count);
}

static void print_sources(Printer *printer, const SlpOperand *operand) {
    VEC_EACH (source, operand->sources)
        text_format(printer->out, " #%d", source);
}

static void print_operand(Printer *printer, const SlpOperand *operand, const char *role) {
    bool direct = !strcmp(operand->how, "node");
    text_format(printer->out, "       %s:", role);
    if (!direct)
        text_format(printer->out, " %s%s", operand->how, operand->sources.count ? " of" : "");
    bool many = operand->sources.count > 2; /* They would push the lanes out of line. */
    if (many)
        text_format(printer->out, " %u", operand->sources.count);
    else
        print_sources(printer, operand);
    if (!direct || operand->cost)
        print_cost(printer, 1, operand->cost);
    print_lanes(printer, operand->lanes, operand->lane_count);
    if (many) {
        text_add(printer->out, "         sources     ");
        print_sources(printer, operand);
        end_line(printer);
    }
    if (!direct && operand->mask)
        print_masks(printer, operand);
    if (operand->remark.text && operand->cost)
        print_line(printer, "         why: %s", operand->remark.text);
}

/* Lanes in a row that have one reason share a line. */
static void print_swaps(Printer *printer, const SlpNode *node) {
    const SlpSwap *swap = node->swaps.items;
    for (uint32_t left = node->swaps.count, lines = 0; left; lines++) {
        if (lines == MOST_SWAPS && node->lane_count > MOST_LANES) {
            print_line(printer, "       swap in %u more lanes", left);
            return;
        }
        uint32_t run = 1;
        while (run < left && !strcmp(swap[run].reason, swap->reason))
            run++;
        text_format(printer->out, "       swap in lane%s %u", run > 1 ? "s" : "", swap->lane);
        for (uint32_t i = 1; i < run; i++)
            text_format(printer->out, ", %u", swap[i].lane);
        print_line(printer, ": %s", swap->reason);
        swap += run;
        left -= run;
    }
}

static void print_node(Printer *printer, const SlpNode *node, uint32_t index) {
    text_format(printer->out, "  #%-2u %s %s", index, node->operation, node->type);
    print_cost(printer, 0, node->scalar_cost);
    print_cost(printer, 1, node->vector_cost);
    print_lanes(printer, node->lanes, node->lane_count);
    VEC_EACH (operand, node->operands)
        print_operand(printer, &operand, report_role(node, operand_index));
    if (node->extract_cost) {
        text_add(printer->out, "       extracts for scalars");
        print_cost(printer, 1, node->extract_cost);
        end_line(printer);
    }
    print_swaps(printer, node);
    VEC_EACH (note, node->notes)
        print_line(printer, "       note: %s", note);
}

static void fit_lanes(Printer *printer, const SlpLane *lanes, uint32_t count) {
    for (uint32_t i = 0; i < MIN(count, MOST_LANES); i++) {
        size_t width = MIN(strlen(report_lane_name(printer->report, &lanes[i])), WIDEST_LANE) + 2;
        printer->lane_width = MAX(printer->lane_width, width);
    }
}

static void print_graph(Printer *printer, const SlpRecord *record, const Graph *graph) {
    uint32_t lanes = 0;
    printer->lane_width = sizeof "lane 0";
    VEC_EACH (index, graph->nodes) {
        const SlpNode *node = &record->nodes.items[index];
        lanes = MAX(lanes, node->lane_count);
        fit_lanes(printer, node->lanes, node->lane_count);
        VEC_EACH (operand, node->operands)
            fit_lanes(printer, operand.lanes, operand.lane_count);
    }
    text_add(printer->out, graph->emitted ? "\nGraph" : "\nGraph, not emitted");
    move_to(printer, LABEL_WIDTH + 1);
    text_add(printer->out, "scalar vector");
    for (uint32_t i = 0; i < MIN(lanes, LANES_PER_ROW); i++) {
        move_to(printer, LANES_COLUMN + i * printer->lane_width);
        text_format(printer->out, "lane %u", i);
    }
    end_line(printer);
    VEC_EACH (index, graph->nodes)
        print_node(printer, &record->nodes.items[index], index);
    text_add(printer->out, "  total, in instructions");
    print_cost(printer, 0, graph->scalar_cost);
    print_cost(printer, 1, graph->vector_cost);
    end_line(printer);
}

/* In C if it can, and else by the lines of the IR. */
static const char *name_place(Report *report, Span place, const SlpLane *lanes, uint32_t count) {
    if (ir_line_at(report->module, place))
        return report_place(report, place);
    uint32_t first = report_line(report, place), last = first;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t line = report_line(report, lanes[i].span);
        if (line) {
            first = MIN(first, line);
            last = MAX(last, line);
        }
    }
    return arena_format(&report->arena, first < last ? "lines %u-%u" : "line %u", first, last);
}

static void print_reason(Printer *printer, Span place, bool vectorized, const SlpRemark *remark) {
    const IrLocation *location = ir_line_at(printer->report->module, place);
    if (location)
        print_quote(printer, 4, place);
    if (location && location->inlined_at)
        print_line(printer, "    in %s", report_callers(printer->report, place));
    print_remark(printer, 4, vectorized ? "" : "cause: ", remark);
}

static void print_loop(Printer *printer, const SlpLoop *loop) {
    print_line(printer, "  loop (%s): %s", name_place(printer->report, loop->span, NULL, 0),
               loop->outcome);
    print_reason(printer, loop->span, loop->vectorized, &loop->remark);
}

static void print_seed(Printer *printer, const SlpSeed *seed, SeedLabel label) {
    text_format(printer->out, "  %s (%s): ", label.title,
                name_place(printer->report, label.place, seed->lanes, seed->lane_count));
    if (seed->vectorized)
        print_line(printer, "vectorized from #%d, %s", seed->node, label.gain);
    else
        print_line(printer, "left scalar");
    print_reason(printer, label.place, seed->vectorized, &seed->cause);
}

static void print_plans(Printer *printer, const Explanation *function) {
    const SlpRecord *record = &function->record;
    text_add(printer->out, "\nPlans\n    cycles  (as machine code; - if it was not priced");
    if (record->loops.count)
        text_format(printer->out, "; an unknown count is taken as %d trips", IR_USUAL_TRIPS);
    if (record->wide_trips)
        text_format(printer->out, ", but as %u in all plans for a loop that was widened",
                    record->wide_trips);
    print_line(printer, ")");
    VEC_EACH (plan, record->plans) {
        if (record->plans.count == 1) /* With no rival, the search did not price it. */
            plan.price = function->price;
        const char *price = arena_format(printer->arena, "%.15g", report_cycles(plan.price));
        print_line(printer, "  %8s  %s%s", plan.price < 0 ? "-" : price, plan.description,
                   plan.chosen ? "  <- chosen" : "");
    }
}

/* Where the cost of the vector code goes, by the kind of work. */
static void print_summary(Printer *printer, const Explanation *function) {
    if (!function->expenses.count)
        return;
    int scalar_cost = 0;
    VEC_EACH (graph, function->graphs)
        if (graph.emitted)
            scalar_cost += graph.scalar_cost;

    print_line(printer, "\nSummary\n  scalar code that costs %g instructions becomes",
               report_instructions(scalar_cost));
    VEC_EACH (expense, function->expenses)
        print_line(printer, "  %6d %s%s, cost %g", expense.count, expense.kind,
                   expense.count > 1 ? "s" : "", report_instructions(expense.cost));
}

static void print_count(Printer *printer, uint32_t some, uint32_t all, const char *noun) {
    text_format(printer->out, " %u of %u %s%s", some, all, noun, all > 1 ? "s" : "");
}

static void print_counts(Printer *printer, const SlpRecord *record) {
    uint32_t loops = 0, seeds = 0;
    VEC_EACH (loop, record->loops)
        loops += loop.vectorized;
    VEC_EACH (seed, record->seeds)
        seeds += seed.vectorized;

    if (record->loops.count)
        print_count(printer, loops, record->loops.count, "loop");
    if (record->loops.count && record->seeds.count)
        text_add(printer->out, " and");
    if (record->seeds.count)
        print_count(printer, seeds, record->seeds.count, "seed");
    print_line(printer, " vectorized");
}

static void print_function(Printer *printer, const Explanation *function) {
    const SlpRecord *record = &function->record;
    text_format(printer->out, "%s:", function->name);
    if (!record->seeds.count && !record->loops.count) {
        print_line(printer, " no seeds");
        return;
    }
    print_counts(printer, record);

    bool large = record->nodes.count + record->seeds.count > LARGE_RECORD;
    if (large) {
        print_summary(printer, function);
        print_plans(printer, function);
    }
    if (record->preparations.count)
        print_line(printer, "\nPreparations");
    VEC_EACH (step, record->preparations)
        print_remark(printer, 2, "", &step);

    if (record->loops.count)
        print_line(printer, "\nLoops");
    VEC_EACH (loop, record->loops)
        print_loop(printer, &loop);
    if (record->seeds.count)
        print_line(printer, "\nSeeds");
    VEC_EACH (seed, record->seeds)
        print_seed(printer, &seed, function->labels.items[seed_index]);
    VEC_EACH (graph, function->graphs)
        print_graph(printer, record, &graph);
    if (record->rewrites.count)
        print_line(printer, "\nRewrites");
    VEC_EACH (step, record->rewrites)
        print_remark(printer, 2, "", &step);
    if (!large)
        print_plans(printer, function);
}

void report_text(Text *out, Report *report) {
    Printer printer = {out, report, .arena = &report->arena};
    bool any_seeds = false;
    VEC_EACH (function, report->functions) {
        if (function_index)
            end_line(&printer);
        print_function(&printer, function);
        any_seeds |= function->record.seeds.count || function->record.loops.count;
    }
    if (!report->functions.count)
        print_line(&printer, "%s defines no function", report->source->path);
    else if (!any_seeds)
        print_line(&printer,
                   "\nA seed is a run of adjacent stores, a reduction, a built vector or a group "
                   "of phis.");
}
