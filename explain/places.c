/* Speaks of the input in C, where it was built with -g: files, lines, their text, and variables. */
#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

#include "explain/report.h"

enum { LARGEST_C_FILE = 1 << 26 };

/* Leaves `source` without text if there is no such file, as when the IR was made elsewhere. */
static void read_c_file(Arena *arena, Source *source, const IrFile *file) {
    const char *path = file->name;
    if (*path != '/' && *file->directory)
        path = arena_format(arena, "%s/%s", file->directory, file->name);

    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_C_FILE)
        return;
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return;

    char *bytes = arena_alloc(arena, (size_t)status.st_size + 1);
    size_t length = fread(bytes, 1, (size_t)status.st_size, stream);
    (void)fclose(stream);
    source_open(source, file->name, bytes, (uint32_t)length);
}

void report_open_c_files(Report *report) {
    report->c_files = NEW_ARRAY(&report->arena, Source, report->module->files.count);
    VEC_EACH (file, report->module->files) {
        Source *source = &report->c_files[file->id];
        if (file->source)
            source_open(source, file->name, file->source, (uint32_t)strlen(file->source));
        else
            read_c_file(&report->arena, source, file);
    }
}

const char *report_place(Report *report, Span span) {
    const IrLocation *location = ir_line_at(report->module, span);
    if (location)
        return arena_format(&report->arena, "%s:%u:%u", location->file->name, location->line,
                            MAX(location->column, 1));
    return arena_format(&report->arena, "%s:%u:%u", report->source->path,
                        source_line(report->source, span), source_column(report->source, span));
}

const char *report_callers(Report *report, Span span) {
    const IrLocation *callee = ir_line_at(report->module, span);
    Text chain = {0};
    text_add(&chain, callee->function);
    for (; callee->inlined_at; callee = callee->inlined_at) {
        const IrLocation *call = callee->inlined_at;
        text_format(&chain, ", inlined into %s", call->function);
        if (call->line)
            text_format(&chain, " at %s:%u", call->file->name, call->line);
    }
    return text_finish(&chain, &report->arena);
}

static const char *whole_line(Report *report, const IrLocation *location) {
    Source *source = &report->c_files[location->file->id];
    if (!source->chars || location->line > source_line(source, (Span){source->length, 1}))
        return NULL;
    Span line = source_line_span(source, location->line);
    return arena_string(&report->arena, source->chars + line.start, line.length);
}

const char *report_c_line(Report *report, const IrLocation *location) {
    const char *text = whole_line(report, location);
    return text ? text + strspn(text, " \t") : NULL;
}

const char *report_assigned(Report *report, Span store) {
    const IrLocation *location = ir_location_at(report->module, store);
    const char *text = location && location->line ? whole_line(report, location) : NULL;
    if (!text)
        return NULL;

    /* clang places a store at its operator, such as = or +=. */
    uint32_t end = location->column - 1;
    if (end >= strlen(text) || text[end + strspn(text + end, "+-*/%&|^<>")] != '=')
        return NULL;
    while (end && isspace((unsigned char)text[end - 1]))
        end--;

    uint32_t start = end;
    int depth = 0;
    for (; start; start--) {
        char c = text[start - 1];
        bool ends_condition = c == ')' && start < end && !strchr("[.-+", text[start]);
        if (!depth && (ends_condition || strchr(" \t;,{}([=:?", c)))
            break;
        depth += (c == ')' || c == ']') - (c == '(' || c == '[');
    }
    return start < end && !depth ? arena_string(&report->arena, text + start, end - start) : NULL;
}

const char *report_lane_name(Report *report, const SlpLane *lane) {
    if (!lane->name)
        return "_";
    const char *variable = lane->variable;
    return arena_format(&report->arena, "%s%s", lane->negated ? "-" : "",
                        variable ? variable : lane->name);
}
