/* Splits a command into words as a shell does, with quotes and backslashes but no expansions. */
#include "cli/cli.h"

static bool is_escape(const char *at, char quote) {
    if (at[0] != '\\' || !at[1] || quote == '\'')
        return false;
    return !quote || strchr("\"\\$`", at[1]);
}

static const char *read_word(const char *at, Text *word) {
    char quote = '\0';
    for (; *at && (quote || !strchr(" \t\r\n", *at)); at++) {
        if (is_escape(at, quote))
            text_char(word, *++at);
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            text_char(word, *at);
    }
    return at;
}

const char *cli_split_line(Arena *arena, const char *line, Words *words) {
    for (;;) {
        line += strspn(line, " \t\r");
        if (!*line || *line == '\n')
            return line + (*line == '\n');

        Text word = {0};
        line = read_word(line, &word);
        VEC_PUSH(arena, *words, text_finish(&word, arena));
    }
}

const char *const *cli_argv(Arena *arena, Words words) {
    const char **argv = NEW_ARRAY(arena, const char *, words.count + 1);
    VEC_EACH (word, words)
        argv[word_index] = word;
    return argv;
}

bool cli_ends_with(const char *word, const char *end) {
    size_t length = strlen(word);
    return length >= strlen(end) && strcmp(word + length - strlen(end), end) == 0;
}
