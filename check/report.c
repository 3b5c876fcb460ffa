/* Verdicts as text and as JSON. docs/checking.md describes both. */
#include "check/report.h"

#include "check/notation.h"
#include "explain/report.h"

static const char *const kind_names[] = {[VERDICT_PROVED] = "proved",
                                         [VERDICT_TESTED] = "tested",
                                         [VERDICT_SKIPPED] = "skipped",
                                         [VERDICT_WRONG] = "wrong"};

static const char *plural(uint32_t count) {
    return count == 1 ? "" : "s";
}

/* The line that a reason is about, or 0. */
static uint32_t line_of(CheckSession *s, const Verdict *verdict) {
    if (verdict->kind < VERDICT_SKIPPED || !verdict->where || !verdict->where->span.length)
        return 0;
    return source_line(&s->inputs[verdict->kind == VERDICT_WRONG].source, verdict->where->span);
}

static const char *count_name(CheckSession *s, uint32_t index) {
    IrNames names = ir_name_values(s->functions.items[index]->body, &s->checker.source.arena);
    return names.values[s->verdicts.items[index].bound.count->id];
}

/* NULL if the verdict has no input that can be written down. */
static const char *command_for(CheckSession *s, uint32_t index) {
    const char *arguments = s->verdicts.items[index].arguments;
    const char *name = s->functions.items[index]->name;
    const char *path = s->compilation.options.name;
    if (!arguments)
        return NULL;

    Text command = {0};
    text_format(&command, "slpc run %s", s->run_options ? s->run_options : "");
    text_add(&command, *path == '-' || *name == '-' ? "-- " : "");
    check_print_quoted(&command, path);
    text_char(&command, ' ');
    check_print_quoted(&command, name);
    text_add(&command, arguments);
    return text_finish(&command, &s->checker.source.arena);
}

/* Text. */

static void print_blocks(Text *out, const Verdict *verdict) {
    static const char *const sides[] = {"source", "output"};
    const char *opening = "; the inputs reached";
    for (uint32_t side = 0; side < COUNT(sides); side++) {
        BlockCount blocks = verdict->blocks[side];
        if (blocks.reached == blocks.total)
            continue;
        text_format(out, "%s %u of %u blocks of the %s", opening, blocks.reached, blocks.total,
                    sides[side]);
        opening = " and";
    }
}

void check_print_verdict(Text *out, CheckSession *s, uint32_t index) {
    const Verdict *verdict = &s->verdicts.items[index];
    const char *name = s->functions.items[index]->name;
    if (strpbrk(name, "\r\n")) /* A verdict takes one line. */
        ir_print_name(out, '@', name);
    else
        text_format(out, "@%s", name);

    text_format(out, ": %s", kind_names[verdict->kind]);
    if (verdict->kind == VERDICT_TESTED)
        text_format(out, " on %u input%s", verdict->inputs, plural(verdict->inputs));
    else if (verdict->kind != VERDICT_PROVED)
        text_format(out, ": %s", verdict->why);

    Bound bound = verdict->bound;
    const char *joint = verdict->kind == VERDICT_TESTED ? ", and" : ", but it is";
    if (bound.trips)
        text_format(out, "%s proved for up to %u trip%s", joint, bound.trips, plural(bound.trips));
    else if (bound.count)
        text_format(out, "%s proved for %s from 0 to %u", joint, count_name(s, index), bound.most);

    if (verdict->kind == VERDICT_TESTED)
        print_blocks(out, verdict);
    if (line_of(s, verdict))
        text_format(out, " (line %u)", line_of(s, verdict));
    if (verdict->kind < VERDICT_SKIPPED && s->checker.native.library && !verdict->ran_natively)
        text_add(out, " (the native code could not be run)");
    text_char(out, '\n');

    const char *command = command_for(s, index);
    if (command)
        text_format(out, "  %s\n", command);
}

void check_print_totals(Text *out, const CheckSession *s) {
    const char *joint = ":";
    text_format(out, "slpc: %u function%s", s->verdicts.count, plural(s->verdicts.count));
    for (uint32_t kind = 0; kind < COUNT(kind_names); kind++)
        if (s->totals[kind]) {
            text_format(out, "%s %u %s", joint, s->totals[kind], kind_names[kind]);
            joint = ",";
        }
    text_char(out, '\n');
}

/* JSON. A member that does not apply is left out. */

static void write_string(Text *out, const char *key, const char *string) {
    if (!string)
        return;
    text_format(out, ",\"%s\":\"", key);
    report_escape(out, string, strlen(string), report_escape_json);
    text_char(out, '"');
}

static void write_verdict(Text *out, CheckSession *s, uint32_t index) {
    static const char *const sides[] = {"source_blocks", "output_blocks"};
    const Verdict *verdict = &s->verdicts.items[index];
    text_format(out, "{\"verdict\":\"%s\"", kind_names[verdict->kind]);
    write_string(out, "name", s->functions.items[index]->name);
    text_format(out, ",\"inputs\":%u,\"native\":%s", verdict->inputs,
                verdict->ran_natively ? "true" : "false");

    for (uint32_t side = 0; side < COUNT(sides) && verdict->blocks[side].total; side++)
        text_format(out, ",\"%s\":{\"reached\":%u,\"total\":%u}", sides[side],
                    verdict->blocks[side].reached, verdict->blocks[side].total);
    if (verdict->bound.trips) {
        text_format(out, ",\"proved_trips\":%u", verdict->bound.trips);
    } else if (verdict->bound.count) {
        write_string(out, "proved_parameter", count_name(s, index));
        text_format(out, ",\"proved_up_to\":%u", verdict->bound.most);
    }

    if (verdict->kind >= VERDICT_SKIPPED)
        write_string(out, "reason", verdict->why);
    if (line_of(s, verdict))
        text_format(out, ",\"line\":%u", line_of(s, verdict));
    write_string(out, "command", command_for(s, index));
    text_char(out, '}');
}

void check_print_json(Text *out, CheckSession *s) {
    text_add(out, "{\"version\":1,\"functions\":[");
    for (uint32_t index = 0; index < s->verdicts.count; index++) {
        text_add(out, index ? ",\n" : "\n");
        write_verdict(out, s, index);
    }
    text_add(out, "],\n\"totals\":");
    for (uint32_t kind = 0; kind < COUNT(kind_names); kind++)
        text_format(out, "%c\"%s\":%u", kind ? ',' : '{', kind_names[kind], s->totals[kind]);
    text_add(out, "}}\n");
}
