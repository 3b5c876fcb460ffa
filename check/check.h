/* Is one module a correct version of another? The public face of check/. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "check/native.h"

typedef struct Checker {
    Program source, target; /* The reference of both is the source's module. */
    Native native;          /* The target as compiled; without a library, only its IR is checked. */
    uint32_t inputs;        /* How many to try for each function, unless they take too long. */
    bool prove;
    uint32_t solver_seconds; /* What Z3 may spend on each function; 0 to do without it. */
    bool solver_missing;     /* Set if a proof needed Z3, and there is none. */
} Checker;

typedef enum { VERDICT_PROVED, VERDICT_TESTED, VERDICT_SKIPPED, VERDICT_WRONG } VerdictKind;

/* Its strings live in the source's arena. */
typedef struct {
    VerdictKind kind;
    uint32_t inputs; /* On how many the two were compared. */
    bool ran_natively;
    const char *why; /* If skipped or wrong. */
    const IrValue
        *where; /* NULL, or the instruction meant: the target's if wrong, else the source's. */
    const char *arguments; /* If wrong on an input: that input for `slpc run`, after a space. */
} Verdict;

/* Compares a function of the source with its namesake in the target. */
Verdict check_function(Checker *checker, IrFunction *fn);

/* Whether `target` refines `source` on all inputs. False means only that no proof was found. */
bool check_prove(Checker *checker, IrFunction *source, IrFunction *target);

#endif
