/* slpc update: writes a test's CHECK lines from what slpc makes of it today.
 *
 * It replaces only lines that look as it would have written them. A prefix that has any other
 * line, or that checks output which it cannot foresee, is left alone. Where RUN lines share a
 * prefix, a function's lines get that prefix if all of them make the same code of it. */
#include <stdio.h>

#include "cli/run_lines.h"
#include "ir/print.h"
#include "ir/transform/expand.h"

#define HEADING "; %s%-7s "   /* Of a line that is written here: its prefix and its kind. */
#define FILLER "; %s: {{.*}}" /* FileCheck demands a line for each prefix. */

typedef struct {
    const char *name;
    VEC(uint32_t) runs;
    bool is_kept; /* Its lines stay as they are. */
    bool is_used; /* It has got new lines. */
} Prefix;

typedef struct {
    const char *text;
    Span span;
    const Prefix *prefix; /* If it is a line for FileCheck. */
    const char **code;    /* If a function starts here: what each RUN line makes of it. */
} Line;

typedef struct {
    Arena arena;
    Input input;
    VEC(Line) lines;
    RunLines runs;
    VEC(Prefix *) prefixes; /* Those that more RUN lines share come first. */
    const char *ending;
} Test;

/* Reading the test. */

static void find_lines(Test *test) {
    Source *source = &test->input.source;
    uint32_t count = source->length ? source_line(source, (Span){source->length - 1, 1}) : 0;
    for (uint32_t number = 1; number <= count; number++) {
        Span span = source_line_span(source, number);
        const char *text = arena_string(&test->arena, source->chars + span.start, span.length);
        VEC_PUSH(&test->arena, test->lines, (Line){text, .span = span});
    }
    test->ending = memchr(source->chars, '\r', source->length) ? "\r\n" : "\n";
}

static bool find_runs(Test *test) {
    const char *command = "";
    VEC_EACH (line, test->lines) {
        const char *start = strstr(line.text, "RUN:");
        if (!start)
            continue;
        command = arena_format(&test->arena, "%s%s", command, start + strlen("RUN:"));
        if (cli_ends_with(command, "\\")) {
            command = arena_string(&test->arena, command, strlen(command) - 1);
            continue;
        }

        if (!cli_read_run_line(&test->arena, command, line.span, &test->runs))
            return false;
        command = "";
    }
    return true;
}

static Prefix *prefix_named(Test *test, const char *name) {
    VEC_EACH (prefix, test->prefixes)
        if (strcmp(prefix->name, name) == 0)
            return prefix;
    Prefix *prefix = NEW(&test->arena, Prefix);
    prefix->name = name;
    VEC_PUSH(&test->arena, test->prefixes, prefix);
    return prefix;
}

static void find_prefixes(Test *test) {
    VEC_EACH (run, test->runs)
        VEC_EACH (name, run.prefixes) {
            Prefix *prefix = prefix_named(test, name);
            VEC_PUSH(&test->arena, prefix->runs, run_index);
        }

    Prefix **order = test->prefixes.items;
    for (uint32_t i = 1; i < test->prefixes.count; i++)
        for (uint32_t k = i; k && order[k]->runs.count > order[k - 1]->runs.count; k--)
            SWAP(order[k], order[k - 1]);
}

/* What stays as it is. */

static bool has_prefix(const char *text, const char *name) {
    static const char *const kinds[] = {
        ":", "-LABEL:", "-NEXT:", "-SAME:", "-NOT:", "-DAG:", "-EMPTY:", "-COUNT-", "{LITERAL}:"};
    const char *comment = strchr(text, ';');
    if (!comment)
        return false;
    comment += strspn(comment, "; \t");
    for (size_t i = 0; i < COUNT(kinds) && text_starts_with(comment, name); i++)
        if (text_starts_with(comment + strlen(name), kinds[i]))
            return true;
    return false;
}

static bool has_heading(Test *test, const char *text, const Prefix *prefix, const char *kind) {
    return text_starts_with(text, arena_format(&test->arena, HEADING, prefix->name, kind));
}

/* add_literally writes no pattern but an escaped bracket or brace. */
static bool has_pattern(const char *text) {
    for (const char *at = text; (at = strstr(at, "{{")); at += 2)
        if (!text_starts_with(at, "{{\\[}}") && !text_starts_with(at, "{{\\{}}"))
            return true;
    return strstr(text, "[[") != NULL;
}

/* The lines written here come in blocks that start with a label. */
static bool looks_written_here(Test *test, const Line *line) {
    const Prefix *prefix = line->prefix;
    if (strcmp(line->text, arena_format(&test->arena, FILLER, prefix->name)) == 0)
        return true;
    if (has_pattern(line->text))
        return false;
    if (has_heading(test, line->text, prefix, "-LABEL:"))
        return true;

    bool continues_block = line > test->lines.items && line[-1].prefix == prefix;
    return continues_block && (has_heading(test, line->text, prefix, ":") ||
                               has_heading(test, line->text, prefix, "-NEXT:"));
}

/* All that one FileCheck reads must fit together, so its other prefixes are kept too. */
static void keep(Test *test, Prefix *prefix, Span span, const char *why) {
    if (prefix->is_kept)
        return;
    prefix->is_kept = true;
    diag_warning(&test->input.diags, span, "the lines of %s stay as they are: %s", prefix->name,
                 why);

    VEC_EACH (index, prefix->runs) {
        const RunLine *run = &test->runs.items[index];
        VEC_EACH (name, run->prefixes)
            keep(test, prefix_named(test, name), run->span,
                 "they are checked with lines that stay");
    }
}

/* Returns whether any prefix is left to refresh. */
static bool find_kept_prefixes(Test *test) {
    VEC_EACH (run, test->runs)
        if (!run.is_plain)
            keep(test, prefix_named(test, run.prefixes.items[0]), run.span,
                 "this is not 'slpc OPTION... %s | FileCheck %s'");

    for (Line *line = test->lines.items; line < test->lines.items + test->lines.count; line++)
        VEC_EACH (prefix, test->prefixes) {
            if (!has_prefix(line->text, prefix->name))
                continue;
            line->prefix = prefix;
            if (!looks_written_here(test, line))
                keep(test, prefix, line->span, "this one is written by hand");
        }

    VEC_EACH (prefix, test->prefixes)
        if (!prefix->is_kept)
            return true;
    diag_error(&test->input.diags, (Span){0}, "no lines are left to refresh");
    return false;
}

/* The new lines. */

/* Doubled brackets and braces would start one of FileCheck's patterns. */
static void add_literally(Text *out, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if ((text[i] == '[' || text[i] == '{') && i + 1 < length &&
            (text[i + 1] == '[' || text[i + 1] == '{'))
            text_format(out, "{{\\%c}}", text[i]);
        else
            text_char(out, text[i]);
    }
}

/* Directives and comments are left out: they would make a test break for no good reason. */
static void add_checks(const Test *test, Text *out, const char *prefix, const char *code) {
    const char *kind = "-LABEL:";
    bool started = false;
    for (; *code; code += strcspn(code, "\n") + 1) {
        const char *text = code + strspn(code, " \t");
        size_t length = strcspn(text, "\n");
        if (!memchr(text, '"', length))
            length = strcspn(text, "#\n");
        while (length && strchr(" \t", text[length - 1]))
            length--;
        if (!length || (text != code && *text == '.')) {
            kind = started ? ":" : kind;
            continue;
        }
        text_format(out, HEADING "%s", prefix, kind, text != code ? "  " : "");
        add_literally(out, text, length);
        text_add(out, test->ending);
        kind = "-NEXT:";
        started = true;
    }
}

static bool compile_functions(Test *test, const Options *options, uint32_t run) {
    Input twin = {0};
    Compilation c = {&twin, .options = options->pipeline};
    bool ok = cli_load_again(&twin, &test->input, options->pipeline.function);
    bool as_ir = strcmp(options->emit, "ir") == 0;
    VEC_EACH (global, twin.module.globals) {
        if (!ok || !global->body)
            continue;
        ok = pipeline_run(&c, global->body, PASS_PARSE, as_ir ? LAST_PORTABLE_PASS : PASS_EMIT);
        if (ok && as_ir) {
            ir_expand_idioms(global->body);
            ir_print_function(&c.assembly, global->body, NULL);
        }

        Line *line = &test->lines.items[source_line(&twin.source, global->span) - 1];
        if (!line->code)
            line->code = NEW_ARRAY(&test->arena, const char *, test->runs.count);
        line->code[run] = text_finish(&c.assembly, &test->arena);
    }
    cli_report(&twin);
    pipeline_end(&c);
    pipeline_unload(&twin);
    return ok;
}

/* Whether each RUN line of the prefix still needs lines for this very code. */
static bool fits(const Prefix *prefix, const Line *line, const char *code) {
    VEC_EACH (run, prefix->runs)
        if (!line->code[run] || strcmp(line->code[run], code) != 0)
            return false;
    return true;
}

static bool add_function_checks(Test *test, const Line *line, Text *out) {
    VEC_EACH (prefix, test->prefixes) {
        const char *code = line->code[prefix->runs.items[0]];
        if (!code || !fits(prefix, line, code))
            continue;
        add_checks(test, out, prefix->name, code);
        prefix->is_used = true;
        VEC_EACH (run, prefix->runs)
            line->code[run] = NULL;
    }

    VEC_EACH (run, test->runs) {
        if (!line->code[run_index])
            continue;
        diag_error(&test->input.diags, line->span,
                   "RUN lines that share a prefix make different code of this function");
        diag_note(&test->input.diags, run.span, "give this one a prefix of its own");
        return false;
    }
    return true;
}

static bool write_lines(Test *test, Text *out) {
    VEC_EACH (line, test->lines) {
        if (line.code && !add_function_checks(test, &line, out))
            return false;
        if (!line.prefix || line.prefix->is_kept)
            text_format(out, "%s%s", line.text, test->ending);
    }

    VEC_EACH (prefix, test->prefixes)
        if (!prefix->is_kept && !prefix->is_used)
            text_format(out, FILLER "%s", prefix->name, test->ending);
    return true;
}

static bool refresh(Test *test, const Options *options, Text *out) {
    find_lines(test);
    if (!find_runs(test))
        return false;
    if (!test->runs.count) {
        char *command =
            arena_format(&test->arena, "slpc --emit=%s %%s | FileCheck %%s", options->emit);
        text_format(out, "; RUN: %s%s", command, test->ending);
        cli_read_run_line(&test->arena, command, (Span){0}, &test->runs);
    }

    find_prefixes(test);
    if (!find_kept_prefixes(test))
        return false;
    VEC_EACH (run, test->runs) {
        bool is_kept = prefix_named(test, run.prefixes.items[0])->is_kept;
        if (!is_kept && !compile_functions(test, &run.options, run_index))
            return false;
    }
    return write_lines(test, out);
}

/* Reading takes UTF-8's byte order mark off. */
static Text start_text(const Test *test) {
    static const char mark[] = "\xef\xbb\xbf";
    const Text *bytes = &test->input.bytes;
    Text text = {0};
    if (bytes->length >= strlen(mark) && memcmp(bytes->chars, mark, strlen(mark)) == 0)
        text_add(&text, mark);
    return text;
}

/* Lines are compared without their endings. */
static bool is_stale(Test *test, const Text *fresh) {
    Text old = start_text(test);
    VEC_EACH (line, test->lines)
        text_format(&old, "%s%s", line.text, test->ending);
    bool differs = !text_equals(&old, fresh);
    text_free(&old);
    return differs;
}

static int update_file(const char *path, const Options *options) {
    Test test = {0};
    bool ok = cli_load(&test.input, path);
    Text out = start_text(&test);
    ok = ok && refresh(&test, options, &out);
    cli_report(&test.input);

    int status = ok ? STATUS_DONE : STATUS_BAD_INPUT;
    bool must_change = ok && is_stale(&test, &out);
    if (must_change && options->only_report) {
        (void)printf("%s is stale\n", path);
        status = STATUS_DIFFERENT;
    } else if (must_change || (ok && !options->only_report && strcmp(path, "-") == 0)) {
        status = cli_write(path, &out) ? STATUS_DONE : STATUS_BAD_INPUT;
    }

    text_free(&out);
    pipeline_unload(&test.input);
    arena_free(&test.arena);
    return status;
}

static int update(const Options *options) {
    int status = STATUS_DONE;
    for (int i = 0; i < options->operand_count; i++) {
        int own = update_file(options->operands[i], options);
        if (own != STATUS_DONE && status != STATUS_BAD_INPUT)
            status = own;
    }
    return status;
}

const Command cli_update_command = {
    .name = "update",
    .operands = "FILE...",
    .summary = "Write or refresh the CHECK lines of regression tests",
    .details =
        "Each line '; RUN: slpc OPTION... %s | FileCheck %s' gets new CHECK lines before each\n"
        "function, in place of its old ones. A file that runs no FileCheck is given such a line.\n"
        "A prefix that has lines written by hand is left alone.\n",
    .example = "slpc update --emit=ir sum.ir",
    .options = "--emit --check",
    .least_operands = 1,
    .most_operands = INT32_MAX,
    .run = update,
};
