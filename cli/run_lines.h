/* The RUN lines of a regression test, as far as `slpc update` must understand them. */
#ifndef CLI_RUN_LINES_H
#define CLI_RUN_LINES_H

#include "cli/cli.h"

/* One use of FileCheck. */
typedef struct {
    Span span;
    Words prefixes;
    bool is_plain; /* It is `slpc OPTION... %s | FileCheck %s ...`, whose input can be foreseen. */
    Options options; /* If it is plain. */
} RunLine;

typedef VEC(RunLine) RunLines;

/* Adds each use of FileCheck in a shell command. Returns false after saying what is wrong. */
bool cli_read_run_line(Arena *arena, const char *command, Span span, RunLines *runs);

#endif
