/* clang, which reads C for slpc. */
#ifndef CLI_CLANG_H
#define CLI_CLANG_H

#include "base/process.h"
#include "cli/cli.h"

#define CLANG_DEFAULT_TARGET "-march=x86-64-v3"

/* The program to run. If there is none, says what to install and returns NULL. */
const char *clang_find(Arena *arena);
/* Runs clang or one of its jobs. Says so if it could not be started, or crashed. */
int clang_run(Arena *arena, Words command, Process streams);
/* Adds the IR of a C file to `ir`, unvectorized. clang prints any errors. */
bool clang_read_c(const char *path, const Options *options, Text *ir);

/* What clang would do for a command line. */
typedef struct {
    VEC(Words) jobs;
    const char *listing;  /* All that `clang -###` printed. */
    const char *warnings; /* The part of it that clang prints anyway. */
} ClangPlan;

/* Returns false, and prints nothing, if clang rejects the command. */
bool clang_plan(Arena *arena, Words command, ClangPlan *plan);

/* Whether a job has this very word, and the word that follows it: NULL if there is none. */
bool clang_has(Words job, const char *flag);
const char *clang_value(Words job, const char *flag);

#endif
