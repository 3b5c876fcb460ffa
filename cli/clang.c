/* Finds clang, has it turn a C file into IR, and asks it for the jobs of a command line. */
#include "cli/clang.h"

#include <stdlib.h>
#include <unistd.h>

enum { OLDEST_CLANG = 14, NEWEST_CLANG = 22 }; /* Those whose IR the tests read. */

static const char *find_in_folder(Arena *arena, const char *folder) {
    for (int version = NEWEST_CLANG; version >= OLDEST_CLANG; version--) {
        const char *path = arena_format(arena, "%s/clang-%d", folder, version);
        if (access(path, X_OK) == 0)
            return path;
    }
    const char *path = arena_format(arena, "%s/clang", folder);
    return access(path, X_OK) == 0 ? path : NULL;
}

const char *clang_find(Arena *arena) {
    const char *chosen = getenv("SLPC_CLANG"), *path = getenv("PATH");
    if (chosen && *chosen)
        return chosen;

    char *rest = arena_format(arena, "%s", path ? path : "");
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        const char *found = find_in_folder(arena, *folder ? folder : ".");
        if (found)
            return found;
    }
    cli_error("clang reads C for slpc, but is not on the PATH. Install it (on Debian: apt-get "
              "install clang), or set SLPC_CLANG");
    return NULL;
}

int clang_run(Arena *arena, Words command, Process streams) {
    streams.argv = cli_argv(arena, command);
    int status = process_run(&streams);
    if (status == PROCESS_NOT_FOUND)
        cli_error("cannot run '%s'", command.items[0]);
    else if (status > PROCESS_KILLED)
        cli_error("'%s' was ended by signal %d", command.items[0], status - PROCESS_KILLED);
    return status;
}

bool clang_read_c(const char *path, const Options *options, Text *ir) {
    Arena *arena = options->arena;
    Words command = {0};
    const char *clang = clang_find(arena);
    VEC_PUSH(arena, command, clang);
    cli_split_line(arena, "-O2 -fno-unroll-loops -fno-discard-value-names " CLANG_DEFAULT_TARGET,
                   &command);
    if (options->wants_c_lines)
        cli_split_line(arena, "-g -gdwarf-5 -gembed-source", &command);
    for (const char *cflags = options->cflags; cflags && *cflags;)
        cflags = cli_split_line(arena, cflags, &command);

    /* These come last, since an -O of the user's would switch the vectorizers on again. */
    cli_split_line(arena, "-fno-vectorize -fno-slp-vectorize -S -emit-llvm -o -", &command);
    VEC_PUSH(arena, command, *path == '-' ? arena_format(arena, "./%s", path) : path);

    return clang && clang_run(arena, command, (Process){.output = ir}) == 0;
}

/* A job is a line of quoted words, after one space. */
bool clang_plan(Arena *arena, Words command, ClangPlan *plan) {
    Words asking = {0};
    VEC_EACH (word, command) {
        VEC_PUSH(arena, asking, word);
        if (word_index == 0)
            cli_split_line(arena, cli_wants_colour() ? "-### -fcolor-diagnostics" : "-###",
                           &asking);
    }
    Text said = {0}, warnings = {0};
    bool ok = !process_run(&(Process){cli_argv(arena, asking), .output = &said, .errors = &said});
    *plan = (ClangPlan){.listing = text_finish(&said, arena)};

    for (const char *rest = plan->listing; *rest;) {
        if (text_starts_with(rest, " \"")) {
            VEC_PUSH(arena, plan->jobs, (Words){0});
            rest = cli_split_line(arena, rest, &VEC_LAST(plan->jobs));
            continue;
        }
        const char *line = arena_string(arena, rest, strcspn(rest, "\n"));
        rest += strlen(line);
        rest += *rest == '\n';
        ok &= !strstr(line, "error: "); /* An older clang exits with 0 all the same. */
        if (strstr(line, "warning: "))
            text_format(&warnings, "%s\n", line);
    }
    plan->warnings = text_finish(&warnings, arena);
    return ok;
}

bool clang_has(Words job, const char *flag) {
    VEC_EACH (word, job)
        if (strcmp(word, flag) == 0)
            return true;
    return false;
}

const char *clang_value(Words job, const char *flag) {
    const char *value = NULL;
    for (uint32_t i = 0; i + 1 < job.count; i++)
        if (strcmp(job.items[i], flag) == 0)
            value = job.items[i + 1];
    return value;
}
