/* Finds the uses of FileCheck in a command, their prefixes, and what they are fed. */
#include "cli/run_lines.h"

static bool is_operator(const char *word) {
    return strpbrk(word, "|&;<>") != NULL;
}

/* With a folder or a version, too: /usr/bin/FileCheck-22. */
static bool names_program(const char *word, const char *program) {
    const char *slash = strrchr(word, '/'), *name = slash ? slash + 1 : word;
    return text_is_listed(program, " ", name, strcspn(name, "-"));
}

/* `words` are the arguments of FileCheck, and all that follows. Returns whether nothing follows. */
static bool read_prefixes(Arena *arena, const char *const *words, Words *prefixes) {
    for (; *words && !is_operator(*words); words++) {
        if (!strstr(*words, "-check-prefix"))
            continue;
        const char *sign = strchr(*words, '='), *list = sign ? sign + 1 : words[1];
        char *rest = arena_format(arena, "%s", list ? list : "");
        for (const char *prefix; (prefix = strsep(&rest, ","));)
            VEC_PUSH(arena, *prefixes, prefix);
    }

    if (!prefixes->count)
        VEC_PUSH(arena, *prefixes, "CHECK");
    return !*words;
}

/* Whether the words before FileCheck only compile this file. If so, gives slpc's arguments. */
static bool is_compilation(Arena *arena, Words before, Words *arguments) {
    if (before.count < 3 || !names_program(before.items[0], "slpc") ||
        cli_find_command(before.items[1]) || strcmp(VEC_LAST(before), "|") != 0)
        return false;

    bool reads_test = false;
    for (uint32_t i = 1; i + 1 < before.count; i++) {
        const char *word = before.items[i];
        if (text_is_listed("%s < <%s", " ", word, strlen(word)))
            reads_test |= cli_ends_with(word, "%s");
        else if (is_operator(word) || strpbrk(word, "%$"))
            return false;
        else
            VEC_PUSH(arena, *arguments, word);
    }
    return reads_test;
}

bool cli_read_run_line(Arena *arena, const char *command, Span span, RunLines *runs) {
    Words words = {0};
    cli_split_line(arena, command, &words);
    const char *const *argv = cli_argv(arena, words);

    VEC_EACH (word, words) {
        const char *pipe = strrchr(word, '|');
        if (!names_program(pipe ? pipe + 1 : word, "FileCheck %FileCheck"))
            continue;

        RunLine run = {.span = span};
        Words before = {words.items, .count = word_index}, arguments = {0};
        bool is_last = read_prefixes(arena, argv + word_index + 1, &run.prefixes);
        run.is_plain = is_last && is_compilation(arena, before, &arguments);
        if (run.is_plain && !cli_parse_options(arena, &cli_compile_command, (int)arguments.count,
                                               (char **)arguments.items, &run.options))
            return false;
        VEC_PUSH(arena, *runs, run);
    }
    return true;
}
