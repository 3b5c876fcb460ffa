/* Asks Z3 what the normal form of terms leaves open. */
#ifndef CHECK_PROOF_SOLVER_H
#define CHECK_PROOF_SOLVER_H

#include "check/proof/term.h"

/* A claim that `fault` never holds, unless `excuse` does. Both are truths. `source` and `target`
 * are what the fault compares; what they have in common is unlikely to matter. */
typedef struct {
    const Term *fault, *excuse, *source, *target;
} Goal;

typedef enum { SOLVER_PROVED, SOLVER_FAILED, SOLVER_MISSING } SolverAnswer;

/* Reorders the goals. */
SolverAnswer check_solve(Terms *t, Goal *goals, uint32_t count, uint32_t seconds);

#endif
