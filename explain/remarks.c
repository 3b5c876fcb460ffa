/* What each loop and seed is called and where it is, and the format that gives each one line:
 *
 *   mix.c:4:9: remark: 8 stores to out[i] vectorized, gain 26.75 instructions */
#include "explain/report.h"

enum { MOST_NAMED_LANES = 4 };

/* `span`, unless only later instructions have a line of C: then the next of those. */
static Span nearest_place(Report *report, const Explanation *function, Span span) {
    if (span.length && (!function->located.count || ir_line_at(report->module, span)))
        return span;
    VEC_EACH (next, function->located)
        if (span.length && next.start >= span.start)
            return next;
    return function->span;
}

static Span place_of_seed(Report *report, const Explanation *function, const SlpSeed *seed) {
    Span first = {0};
    for (uint32_t i = 0; i < seed->lane_count; i++) {
        if (ir_line_at(report->module, seed->lanes[i].span))
            return seed->lanes[i].span;
        if (!first.length)
            first = seed->lanes[i].span;
    }

    /* A phi seldom has a line of C. */
    for (size_t i = 0; i < COUNT(seed->cause.places); i++)
        if (ir_line_at(report->module, seed->cause.places[i]))
            return seed->cause.places[i];
    return nearest_place(report, function, first);
}

/* NULL if the C does not show what the first and the last of these stores assign to. */
static const char *name_assignments(Report *report, const SlpSeed *seed) {
    const char *first = report_assigned(report, seed->lanes[0].span);
    const char *last = report_assigned(report, seed->lanes[seed->lane_count - 1].span);
    if (!first || !last)
        return NULL;
    if (strcmp(first, last) == 0)
        return arena_format(&report->arena, "%u stores to %s", seed->lane_count, first);
    return arena_format(&report->arena, "%u stores to %s %s %s", seed->lane_count, first,
                        seed->lane_count == 2 ? "and" : "..", last);
}

static const char *title_of(Report *report, const SlpSeed *seed) {
    /* A vector that clang builds may be named for a variable of any function that it is passed to.
     */
    if (report->module->files.count && seed->lane_count == 1 &&
        strcmp(seed->kind, "built vector") == 0)
        return seed->kind;
    const char *title = strcmp(seed->kind, "stores") == 0 ? name_assignments(report, seed) : NULL;
    if (title)
        return title;

    title = seed->kind;
    for (uint32_t i = 0; i < seed->lane_count; i++) {
        bool is_named = !i || seed->lane_count <= MOST_NAMED_LANES;
        if (is_named || i + 1 == seed->lane_count)
            title = arena_format(&report->arena, is_named ? "%s %s" : "%s .. %s", title,
                                 report_lane_name(report, &seed->lanes[i]));
    }
    return title;
}

static const char *gain_of(Report *report, const Explanation *function, const SlpSeed *seed) {
    const Graph *graph = &function->graphs.items[function->graph_of[seed->node]];
    Text gain = {0};
    text_format(&gain, "gain %.15g instructions",
                report_instructions(graph->scalar_cost - graph->vector_cost));
    if (graph->seed_count > 1)
        text_format(&gain, " among %u seeds", graph->seed_count);
    if (seed->weight > 1)
        text_format(&gain, ", with its loop counted %d times", seed->weight);
    return text_finish(&gain, &report->arena);
}

void report_label(Report *report, Explanation *function) {
    VEC_EACH (loop, function->record.loops)
        function->record.loops.items[loop_index].span = nearest_place(report, function, loop.span);
    VEC_EACH (seed, function->record.seeds)
        VEC_PUSH(&report->arena, function->labels,
                 {place_of_seed(report, function, &seed), title_of(report, &seed),
                  seed.vectorized ? gain_of(report, function, &seed) : NULL});
}

static void add_remark(Text *out, Report *report, Span place, const char *subject,
                       const char *outcome, const SlpRemark *remark) {
    text_format(out, "%s: remark: %s %s", report_place(report, place), subject, outcome);
    if (remark->text)
        text_format(out, ": %s", remark->text);
    if (remark->advice)
        text_format(out, "; advice: %s", remark->advice);

    const IrLocation *location = ir_line_at(report->module, place);
    if (location && location->inlined_at)
        text_format(out, " (in %s)", report_callers(report, place));
    if (remark->id)
        text_format(out, " [%s]", remark->id);
    text_char(out, '\n');
}

void report_remarks(Text *out, Report *report) {
    VEC_EACH (function, report->functions) {
        VEC_EACH (loop, function->record.loops)
            add_remark(out, report, loop.span, "loop", loop.outcome, &loop.remark);
        VEC_EACH (seed, function->record.seeds) {
            SeedLabel label = function->labels.items[seed_index];
            const char *outcome = "left scalar";
            if (seed.vectorized)
                outcome = arena_format(&report->arena, "vectorized, %s", label.gain);
            add_remark(out, report, label.place, label.title, outcome, &seed.cause);
        }
    }
}
