/* What the two halves of the prover share: execute.c runs a function, and prove.c picks the cases.
 */
#ifndef CHECK_PROOF_PROVER_H
#define CHECK_PROOF_PROVER_H

#include "check/proof/world.h"

enum { MOST_MEMORY = 1 << 28, MOST_SPLITS = 96, MOST_COPIED = 4096 };

/* Why a run has stopped, if taking a condition both ways could get it further. */
typedef struct {
    const Term *condition; /* NULL if not. */
    uint32_t trips;        /* At the end of a trip of a loop, how many it has made. */
    bool in_target;
} Stop;

typedef struct {
    World world;
    Checker *checker;
    const Routine *source, *target;
    uint64_t most_work;
    uint32_t most_trips; /* The source stops after more. */
    uint32_t depth, splits;
    Stop stop;
    VEC(Symbolic) phis; /* Scratch. */

    bool *entered;    /* By rank: the target's loop headers that some run has entered. */
    bool has_entered; /* Set when there is one more. */
    bool *reached[2]; /* As for check_prove. Those that get a lead are added. */
    Goals leads;      /* Goals whose failure means that such a stretch runs. */

    uint32_t count_piece; /* The piece of the parameters for which `world.count` stands. */
    const IrValue *count; /* NULL, or its parameter. */
    uint32_t trips;       /* The cases left out all have a loop with more. UINT32_MAX if none. */
} Prover;

bool check_can_go_on(const Prover *p);
/* Runs a routine on the world's current side, when `when` holds. Returns false if it gets stuck. */
bool check_execute(Prover *p, const Routine *routine, const Symbolic *args, const Term *when,
                   Symbolic **results);

#endif
