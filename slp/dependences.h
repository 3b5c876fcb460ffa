/* How far loads and stores may move, and which of them can be done as one. */
#ifndef SLP_DEPENDENCES_H
#define SLP_DEPENDENCES_H

#include "slp/graph.h"

/* Loads of adjacent addresses that can all be done at the place of the first. */
typedef struct {
    IrValue **loads; /* By address. NULL in a gap that may be read. */
    uint32_t count;
    Table windows; /* The packs that load parts of it. */
} LoadRun;

/* Stores to adjacent addresses that can all be put off until position `latest`. */
struct StoreRun {
    IrValue **stores; /* By address. */
    uint32_t count, latest;
};

/* An instruction that touches memory, and how far it may move within its block. */
struct Access {
    IrValue *inst;
    IrAddress address;    /* Has no base unless it is a plain load or store. */
    const Access *after;  /* Of a load: the last earlier one that may write its bytes. */
    const Access *before; /* The next one that conflicts with it. */
    LoadRun *run;
    uint32_t index;    /* In `run`. */
    uint32_t position; /* As in ScalarInfo. */
    uint32_t latest;   /* The last position to which a write may be moved. */
    bool writes;
    uint16_t lane_key; /* Equal for equal types of data; 0 if that cannot be a lane. */
};
typedef VEC(Access *) Accesses;

/* NULL unless it is a plain load or store. */
static inline const Access *slp_access(const Graph *g, const IrValue *value) {
    return value->op == IR_LOAD || value->op == IR_STORE ? slp_info(g, value)->anchor : NULL;
}

/* NULL unless it is a load that belongs to a run. */
static inline const Access *slp_load_in_run(const Graph *g, const IrValue *value) {
    const Access *access = slp_access(g, value);
    return access && access->run ? access : NULL;
}

Access *slp_new_access(Graph *g, IrValue *inst);
/* `accesses` are all those of one block, in order. Adds to the graph's `store_runs`. */
void slp_analyze_memory(Graph *g, Accesses accesses);
/* Orders accesses by their bases, then by their offsets. */
int slp_compare_accesses(const Access *a, const Access *b);

#endif
