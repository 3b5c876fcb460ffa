/* Asks Z3 what the normal form of terms leaves open. */
#ifndef CHECK_PROOF_SOLVER_H
#define CHECK_PROOF_SOLVER_H

#include "check/input.h"
#include "check/proof/term.h"

/* A claim that `fault` never holds, unless `excuse` does. Both are truths. `source` and `target`
 * are what the fault compares; what they have in common is unlikely to matter. */
typedef struct {
    const Term *fault, *excuse, *source, *target;
    bool is_false; /* Z3 has found values for which it fails. */
    /* NULL, or what stands for the piece of the parameters that a bounded proof counts with. */
    const Term *count;
} Goal;

typedef VEC(Goal) Goals;

/* Leaves only the goals that are not proved. Returns false if there is no Z3. */
bool check_solve(Terms *t, Goals *goals, uint32_t seconds);
/* Adds a lead for each goal that Z3 finds a way to break. Returns false if there is no Z3. */
bool check_find_leads(Terms *t, Goals goals, uint32_t count_piece, Arena *arena, Leads *leads);

#endif
