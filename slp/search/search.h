/* The search for the fastest plan of one region. Private to slp/search/ and slp/loops/. */
#ifndef SLP_SEARCH_SEARCH_H
#define SLP_SEARCH_SEARCH_H

#include "ir/outline.h"
#include "slp/prepare/prepare.h"
#include "slp/record/record.h"
#include "slp/vectorize.h"

enum { UNPRICED = -1, MOST_VERSIONS = 12 };

typedef struct Plan Plan;

/* The scalar code, as it is or prepared. */
typedef struct {
    IrFunction *fn; /* A prepared one is freed once it is planned, unless it is to be explained. */
    const char *description;
    SlpTechniques preparations; /* Those that changed it. */
    uint32_t change_count;      /* How many of the search's changes it has. */
    uint32_t size;
    int64_t weight; /* Its instructions, each as often as the table of costs takes it to run. */
    bool must_gain; /* Preparing it was pointless unless it gains more than the versions before. */
    VEC(Plan *) plans;
} Version;

struct Plan {
    const Version *version;
    const Strategy *strategy;
    Outcome outcome;
    bool competed;
    IrFunction *fn; /* Until it has lost. */
    int64_t price;
};

typedef struct {
    SlpOptions options; /* With no record. */
    bool is_explained;
    Arena *arena;
    Plan scalar;
    Version versions[MOST_VERSIONS];
    uint32_t version_count;
    SlpChanges changes;
    uint64_t work;       /* The instructions that have been planned or priced. */
    uint64_t least_left; /* The fewest instructions that a plan leaves. */
    Plan *best;
    bool is_predicted; /* Prices take it that no branch misses. */
    bool wins;         /* Whether `best` beats the scalar code. */
    IrRegion region;
    IrFunction *result; /* Of a loop: what `best` is a sketch of. */
} Search;

/* A search leaves the code of `scalar` as it is, but may move it in memory. */
Search *slp_new_search(IrFunction *scalar, const SlpOptions *options, Arena *arena);
/* Adds a version, which the search then owns unless it is the scalar code itself. */
Version *slp_add_version(Search *search, IrFunction *fn, const char *description);
/* Adds a version for each of these preparations that changes the last one. */
void slp_prepare_versions(Search *search, SlpTechniques preparations);
/* Applies the preparations to `fn` itself. */
void slp_prepare(IrFunction *fn, SlpTechniques preparations);
/* Tries strategies on the versions, and sets `best` and `wins`. */
void slp_run_search(Search *search);
/* The time of a plan as machine code. */
int64_t slp_price(Search *search, Plan *plan);
void slp_end_search(Search *search);

/* For a search in which nothing paid: the cause of its first seed, if it has one. */
SlpRemark slp_first_refusal(SlpRecord *record, Search *search);
/* Fills the record from the searches of a function's regions, in the order of the source. */
void slp_record_searches(SlpRecord *record, Search **searches, uint32_t count);

#endif
