/* What record.c and causes.c share while they fill a record. Private to slp/. */
#ifndef SLP_RECORDER_H
#define SLP_RECORDER_H

#include "ir/print.h"
#include "slp/graph.h"
#include "slp/record.h"

typedef struct {
    Graph *g;
    SlpRecord *record;
    Arena *arena;
    IrNames names;
    int32_t first_node; /* That of pack 0. */
    Table vector_nodes;
    const Pack **given_up; /* By id: the dissolved pack that a scalar was in. */
} Recorder;

/* Some scalars that a sentence is about. */
typedef struct {
    const IrValue *first, *last;
    uint32_t count;
} Some;

static inline void include(Some *some, const IrValue *value) {
    *some = (Some){some->count ? some->first : value, value, some->count + 1};
}

static inline SlpNode *node_at(const Recorder *r, const Pack *pack) {
    return &r->record->nodes.items[r->first_node + (int32_t)pack->id];
}

/* record.c */
const char *slp_name_of(const Recorder *r, const IrValue *value);
const char *slp_names_of(const Recorder *r, Some some);
SlpLane *slp_lanes_of(const Recorder *r, const Term *terms, uint32_t count);

/* causes.c */
/* Why a bundle has scalars that are inserted one by one. */
SlpRemark slp_gather_remark(const Recorder *r, const Bundle *bundle);
/* Why the seed with this root stays scalar, once all nodes are recorded. */
SlpRemark slp_find_cause(const Recorder *r, const Pack *root);
/* Adds what a reader would take for a seed but never became one. `in_seed` stamps the stores that
 * did. */
void slp_record_near_seeds(Recorder *r, uint32_t in_seed);

#endif
