/* Exercises, and their grades. The command line and the playground both grade by this.
 *
 * An exercise is a file of IR or C to be mended, with its terms in comment lines:
 *
 *     ; reference: ../13-narrowing.ir     the scalar code, by a path from the exercise's folder
 *     ; function: average
 *     ; limit: instructions 10            one or more, each a measure and the most that passes
 *     ; limit: lane-bits 16
 *
 * An answer passes if it is proved to do what the reference does, calls no function, and keeps
 * every limit as it is written: the vectorizer never sees it. */
#ifndef EXPLAIN_GRADE_H
#define EXPLAIN_GRADE_H

#include "pipeline/pipeline.h"

typedef struct {
    uint32_t measure;
    double most;
} Limit;

typedef struct {
    const char *reference, *function;
    VEC(Limit) limits;
} Exercise;

typedef enum { GRADE_PASSED, GRADE_WRONG, GRADE_NOT_YET } Grade;

/* Reads the terms in `diags->source`, into its arena. Returns false after an error. */
bool grade_read_exercise(Exercise *exercise, Diagnostics *diags);
/* Adds a line to `out` for the proof, one for each limit, and one for the grade. The reference
 * must define the function. */
Grade grade_answer(const Exercise *exercise, Input *reference, Input *answer, Text *out);

#endif
