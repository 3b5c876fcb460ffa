/* Is one module a correct version of another? The public face of check/. */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "check/input.h"
#include "check/native.h"

typedef struct Checker {
    Program source, target; /* The reference of both is the source's module. */
    Native native;          /* The target as compiled; without a library, only its IR is checked. */
    uint32_t inputs;        /* How many to try for each function, unless they take too long. */
    uint32_t solver_seconds; /* What Z3 may spend on each function; 0 to do without it. */
    uint32_t seed;
    bool proves;
    bool solver_missing; /* Set if a proof needed Z3, and there is none. */
} Checker;

typedef enum { VERDICT_PROVED, VERDICT_TESTED, VERDICT_SKIPPED, VERDICT_WRONG } VerdictKind;

typedef struct {
    uint32_t reached, total;
} BlockCount;

/* How far a proof goes that does not hold for all inputs. */
typedef struct {
    uint32_t trips; /* If not 0, it holds for the inputs on which no loop of the source has more. */
    const IrValue *count; /* Else, if not NULL, for those with this parameter from 0 to `most`. */
    uint32_t most;
} Bound;

/* Its strings live in the source's arena. */
typedef struct {
    VerdictKind kind;
    uint32_t inputs; /* On how many the two were compared. */
    bool ran_natively;
    BlockCount blocks[2]; /* Of the source and of the target. */
    Bound bound;
    const char *why; /* If skipped or wrong. */
    /* NULL, or the instruction meant: the target's if wrong, else the source's. */
    const IrValue *where;
    const char *arguments; /* If wrong on an input that `slpc run` can take: that, after a space. */
} Verdict;

/* Compares a function of the source with its namesake in the target. */
Verdict check_function(Checker *checker, IrFunction *fn);

typedef struct {
    bool is_whole; /* The target refines the source on all inputs. */
    Bound bound;
    Leads leads; /* To where the proof fails, or to a block that is wanted. */
} Proof;

/* Tries to prove that the second routine refines the first, if the checker proves. For each,
 * `reached` is NULL or says by rank which stretches need no lead. The leads live in the source's
 * arena. */
Proof check_prove(Checker *checker, const Routine *const routines[2], bool *const reached[2]);

#endif
