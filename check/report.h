/* Checks a whole file, and words the verdicts. Nothing here prints or exits. */
#ifndef CHECK_REPORT_H
#define CHECK_REPORT_H

#include "check/check.h"

/* The caller sets the first group of fields. It must not move. */
typedef struct {
    Text texts[2];        /* The source, and its other version. They are only read. */
    const char *names[2]; /* With no second name, the source's own output is checked. */
    /* For the `slpc run` command of a verdict: NULL, or options that end with a space. */
    const char *run_options;
    bool no_tests, no_proof;
    int solver_seconds; /* The default unless it is above 0. */
    /* Its options are those of the check too. Their name is that of the source's file. */
    Compilation compilation;

    Text messages; /* Errors and notes, which the caller may take at any time. */
    Input inputs[2];
    Checker checker;
    VEC(const IrGlobal *) functions;
    VEC(Verdict) verdicts;              /* For the first of `functions`. */
    uint32_t totals[VERDICT_WRONG + 1]; /* By kind. */
    bool has_refusal;                   /* A function is skipped because slpc cannot compile it. */
} CheckSession;

/* Parses and compiles. Returns false after an error. Call check_end either way. */
bool check_start(CheckSession *session);
/* Adds the verdict on the next function, or returns false if there is none. */
bool check_next(CheckSession *session);
void check_end(CheckSession *session);

/* A line, and after a wrong one the command that shows the fault. */
void check_print_verdict(Text *out, CheckSession *session, uint32_t index);
void check_print_totals(Text *out, const CheckSession *session);
void check_print_json(Text *out, CheckSession *session);

#endif
