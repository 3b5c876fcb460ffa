/* What the files of this folder share while they fill a record. */
#ifndef SLP_RECORD_RECORDER_H
#define SLP_RECORD_RECORDER_H

#include "base/sets.h"
#include "slp/dependences.h"
#include "slp/record/record.h"

/* Packs that were accepted or refused together. */
typedef struct {
    Packs packs;
    int gain;
    bool is_shown;
} Part;

typedef struct {
    Graph *g;
    SlpRecord *record;
    Arena *arena;
    const Pack **given_up; /* By id: the dissolved pack that a scalar was in. */
    uint8_t *noted;        /* By id: NOTED bits. */
    uint32_t *sets;        /* Of packs, by id. */
    Part *parts;           /* By set. */
    int32_t *nodes;        /* By the id of a pack. */
    Table leaves;          /* The nodes of loads and input vectors. */
} Recorder;

enum {
    NOTED_MOVED = 1,    /* A load whose cost has gone to the node that loads it. */
    NOTED_IN_GRAPH = 2, /* A lane of some pack, or of its operands. */
    NOTED_IN_CHAIN = 4, /* A step of a chain that has been looked at. */
};

typedef struct {
    const char *id, *sentence;
} Wording;

extern const Wording slp_refusals[REFUSAL_COUNT];

/* Some scalars that a sentence is about. */
typedef struct {
    const IrValue *first, *last;
    uint32_t count;
} Some;

static inline void include(Some *some, const IrValue *value) {
    *some = (Some){some->count ? some->first : value, value, some->count + 1};
}

static inline Part *slp_part_of(const Recorder *r, const Pack *pack) {
    return &r->parts[set_of(r->sets, pack->id)];
}

static inline bool slp_is_gather(const Bundle *bundle) {
    return !bundle->scalar && bundle->insert_count && !slp_splat_value(bundle);
}

/* names.c */
void slp_number_copies(const Recorder *r);
SlpLane slp_lane_of(const Recorder *r, Term term);
SlpLane *slp_lanes_of(const Recorder *r, const Term *terms, uint32_t count);
/* These two are for sentences, which speak C if they can. */
const char *slp_name_of(const Recorder *r, const IrValue *value);
const char *slp_names_of(const Recorder *r, Some some);
/* As slp_describe_at, but in C an access is named too: "the store to %out[0] at mix.c:4:9" */
const char *slp_describe(const Recorder *r, const IrValue *inst);
/* A region has other parameters too, for the values that it takes from the code around it. */
bool slp_is_argument(const Recorder *r, const IrValue *value);

/* causes.c */
SlpRemark slp_overlap_remark(const Recorder *r, const Access *access, const Access *obstacle);
/* Why a bundle has scalars that are inserted one by one. */
SlpRemark slp_gather_remark(const Recorder *r, const Bundle *bundle);
/* Why the seed with this root stays scalar, or is vectorized without a gain. Else no remark. */
SlpRemark slp_find_cause(const Recorder *r, const Pack *root);

/* near_seeds.c */
/* Adds what a reader would take for a seed but never became one. */
void slp_record_near_seeds(Recorder *r);

#endif
