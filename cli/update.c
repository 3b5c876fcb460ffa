/* `slpc update`: writes a test's CHECK lines from what slpc makes of it today. */
#include "cli/cli.h"
#include "ir/idiom.h"
#include "ir/print.h"

/* What one RUN line asks for. */
typedef struct {
    const char *prefix;
    Options options;
} Run;

typedef struct {
    Arena arena;
    Input input;
    VEC(Run) runs;
    Text *checks; /* By line: what goes before it. */
    uint32_t line_count;
    const char *ending;
} Test;

static char *line_text(Test *test, uint32_t line) {
    Span span = source_line_span(&test->input.source, line);
    return arena_string(&test->arena, test->input.source.chars + span.start, span.length);
}

/* What follows the semicolon of a line that is all comment, or "". */
static char *comment_of(char *line) {
    line += strspn(line, " \t");
    return *line == ';' ? line + 1 + strspn(line + 1, " \t") : line + strlen(line);
}

/* Takes a line of the form `slpc OPTION... %s | FileCheck %s [--check-prefix=P]`. */
static bool read_run_line(Test *test, char *command) {
    VEC(char *) words = {0};
    char *rest = NULL;
    for (char *word = strtok_r(command, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        VEC_PUSH(&test->arena, words, word);
    uint32_t pipe = 0;
    while (pipe < words.count && strcmp(words.items[pipe], "|") != 0)
        pipe++;
    if (pipe + 1 >= words.count || strcmp(words.items[0], "slpc") != 0 ||
        strcmp(words.items[pipe + 1], "FileCheck") != 0)
        return true;
    Run run = {.prefix = "CHECK"};
    for (uint32_t i = pipe + 2; i < words.count; i++) {
        const char *option = strstr(words.items[i], "-check-prefix"),
                   *sign = option ? strchr(option, '=') : NULL;
        if (option && (sign || i + 1 < words.count))
            run.prefix = sign ? sign + 1 : words.items[i + 1];
    }
    for (uint32_t i = 1; i < pipe; i++)
        if (cli_find_command(words.items[i]))
            return true;
    if (!cli_parse_options(&cli_compile_command, (int)pipe - 1, words.items + 1, &run.options))
        return false;
    VEC_EACH (earlier, test->runs)
        if (strcmp(earlier.prefix, run.prefix) == 0)
            return true;
    VEC_PUSH(&test->arena, test->runs, run);
    return true;
}

static bool is_check_line(const Test *test, const char *comment) {
    static const char *const kinds[] = {
        ":", "-LABEL:", "-NEXT:", "-SAME:", "-NOT:", "-DAG:", "-EMPTY:", "-COUNT-"};
    VEC_EACH (run, test->runs) {
        size_t length = strlen(run.prefix);
        for (size_t i = 0; i < COUNT(kinds) && strncmp(comment, run.prefix, length) == 0; i++)
            if (strncmp(comment + length, kinds[i], strlen(kinds[i])) == 0)
                return true;
    }
    return false;
}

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
static void add_checks(const Test *test, Text *out, const Run *run, const char *code) {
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
        text_format(out, "; %s%-7s %s", run->prefix, kind, text != code ? "  " : "");
        add_literally(out, text, length);
        text_add(out, test->ending);
        kind = "-NEXT:";
        started = true;
    }
}

static bool make_checks(Test *test, const Run *run) {
    Input twin;
    Compilation c = {.input = &twin, .options = &run->options};
    bool ok = cli_load_again(&twin, &test->input, run->options.function);
    bool as_ir = run->options.emit && strcmp(run->options.emit, "ir") == 0;
    VEC_EACH (global, twin.module.globals) {
        if (!ok || !global->body)
            continue;
        ok = cli_run_passes(&c, global->body, "parse", as_ir ? "slp" : "emit");
        if (ok && as_ir) {
            ir_expand_idioms(global->body);
            ir_print_function(&c.assembly, global->body, NULL);
        }
        add_checks(test, &test->checks[source_line(&twin.source, global->span)], run,
                   text_finish(&c.assembly, &test->arena));
    }
    cli_report(&twin);
    cli_end_compilation(&c);
    cli_unload(&twin);
    return ok;
}

static bool refresh(Test *test, const Options *options, Text *out) {
    Source *source = &test->input.source;
    test->line_count = source_line(source, (Span){source->length - (source->length > 0), 1});
    test->checks = NEW_ARRAY(&test->arena, Text, test->line_count + 1);
    test->ending = source->length && memchr(source->chars, '\r', source->length) ? "\r\n" : "\n";
    for (uint32_t line = 1; line <= test->line_count; line++) {
        char *comment = comment_of(line_text(test, line));
        if (strncmp(comment, "RUN:", 4) == 0 && !read_run_line(test, comment + 4))
            return false;
    }
    if (!test->runs.count) {
        char *command = arena_format(&test->arena, "slpc --emit=%s %%s | FileCheck %%s",
                                     options->emit ? options->emit : "asm");
        text_format(out, "; RUN: %s%s", command, test->ending);
        read_run_line(test, command);
    }
    bool ok = true;
    VEC_EACH (run, test->runs)
        ok = ok && make_checks(test, &run);
    for (uint32_t line = 1; line <= test->line_count; line++) {
        char *text = line_text(test, line);
        text_add(out, text_finish(&test->checks[line], &test->arena));
        if (!is_check_line(test, comment_of(text)))
            text_format(out, "%s%s", text, test->ending);
    }
    return ok;
}

static int update(const Options *options) {
    int status = STATUS_DONE;
    for (int i = 0; i < options->operand_count; i++) {
        const char *path = options->operands[i];
        Test test = {0};
        Text out = {0};
        if (!cli_load(&test.input, path, NULL) || !refresh(&test, options, &out) ||
            !cli_write(path, &out))
            status = STATUS_BAD_INPUT;
        text_free(&out);
        cli_unload(&test.input);
        arena_free(&test.arena);
    }
    return status;
}

const Command cli_update_command = {
    .name = "update",
    .operands = "FILE...",
    .summary = "Write or refresh the CHECK lines of regression tests",
    .details =
        "Each line '; RUN: slpc OPTION... %s | FileCheck %s' gets new CHECK lines before each\n"
        "function, in place of its old ones. A file with no such line is given one.\n",
    .example = "slpc update --emit=ir sum.ir",
    .options = "--emit",
    .least_operands = 1,
    .most_operands = INT32_MAX,
    .run = update,
};
