/* What each loop and seed is called and where it is, and the format that gives each one line:
 *
 *   mix.c:4:9: remark: 8 stores to out[i] vectorized, gain 26.75 instructions */
#include "explain/report.h"

enum { MOST_NAMED_LANES = 4 };

Span report_seed_place(const Report *report, const Explanation *function, const SlpSeed *seed) {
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
    return report_nearest_place(report, function, first);
}

Span report_nearest_place(const Report *report, const Explanation *function, Span span) {
    if (span.length && (!function->located.count || ir_line_at(report->module, span)))
        return span;
    VEC_EACH (next, function->located)
        if (span.length && next.start >= span.start)
            return next;
    return function->span;
}

/* False if the C does not show what the first and the last of these stores assign to. */
static bool write_assignments(Text *out, const Report *report, const SlpSeed *seed, Arena *arena) {
    const char *first = report_assigned(report, seed->lanes[0].span, arena);
    const char *last = report_assigned(report, seed->lanes[seed->lane_count - 1].span, arena);
    if (!first || !last)
        return false;

    text_format(out, "%u stores to %s", seed->lane_count, first);
    if (strcmp(first, last) != 0)
        text_format(out, seed->lane_count == 2 ? " and %s" : " .. %s", last);
    return true;
}

static void write_lanes(Text *out, const SlpSeed *seed, Arena *arena) {
    text_add(out, seed->kind);
    for (uint32_t i = 0; i < seed->lane_count; i++) {
        const char *name = report_lane_name(&seed->lanes[i], arena);
        if (!i || seed->lane_count <= MOST_NAMED_LANES)
            text_format(out, " %s", name);
        else if (i + 1 == seed->lane_count)
            text_format(out, " .. %s", name);
    }
}

void report_seed_title(Text *out, const Report *report, const SlpSeed *seed) {
    Arena scratch = {0};
    /* A vector that clang builds may be named for a variable of any function that it is passed to.
     */
    if (report->module->files.count && seed->lane_count == 1 &&
        strcmp(seed->kind, "built vector") == 0)
        text_add(out, seed->kind);
    else if (strcmp(seed->kind, "stores") != 0 || !write_assignments(out, report, seed, &scratch))
        write_lanes(out, seed, &scratch);
    arena_free(&scratch);
}

static void begin_remark(Text *out, const Report *report, Span place) {
    report_place(out, report, place);
    text_add(out, ": remark: ");
}

static void end_remark(Text *out, const Report *report, Span place, const SlpRemark *remark) {
    if (remark->text)
        text_format(out, ": %s", remark->text);
    if (remark->advice)
        text_format(out, "; advice: %s", remark->advice);

    const IrLocation *location = ir_line_at(report->module, place);
    if (location && location->inlined_at) {
        text_add(out, " (in ");
        report_callers(out, report, place);
        text_char(out, ')');
    }
    if (remark->id)
        text_format(out, " [%s]", remark->id);
    text_char(out, '\n');
}

static void add_remarks(Text *out, const Report *report, const Explanation *function) {
    VEC_EACH (loop, function->record.loops) {
        Span place = report_nearest_place(report, function, loop.span);
        begin_remark(out, report, place);
        text_format(out, "loop %s", loop.outcome);
        end_remark(out, report, place, &loop.remark);
    }

    VEC_EACH (seed, function->record.seeds) {
        Span place = report_seed_place(report, function, &seed);
        begin_remark(out, report, place);
        report_seed_title(out, report, &seed);
        text_add(out, seed.vectorized ? " vectorized, " : " left scalar");
        if (seed.vectorized)
            report_gain(out, function, &seed);
        end_remark(out, report, place, &seed.cause);
    }
}

void report_remarks(Text *out, const Report *report) {
    VEC_EACH (function, report->functions)
        add_remarks(out, report, function);
}
