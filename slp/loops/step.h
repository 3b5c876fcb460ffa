/* One step of a widened loop: its trips one after the other, with their stores put off. */
#ifndef SLP_LOOPS_STEP_H
#define SLP_LOOPS_STEP_H

#include "slp/loops/loop.h"

typedef struct {
    const LoopAccess *access;
    int64_t offset; /* From the base of its area in the step's first trip. */
    uint32_t trip;
} PendingStore;

/* A load of what the step before has stored, or of what none changes, which takes it from a slot
 * instead. */
typedef struct {
    const LoopAccess *access;
    int64_t offset;
    IrValue *slot;
} KeptValue;

typedef VEC(KeptValue) KeptValues;

typedef struct {
    Loop *loop;
    IrBuilder *b;
    uint32_t width;
    IrValue *first;  /* The number of its first trip, as an i64. */
    IrValue **slots; /* By carry: what holds its value between steps. */
    KeptValues kept;
    bool is_repeated; /* It is the body of the wide loop. */

    IrValue **copies; /* By trip, then by id. */
    uint32_t value_count;
    IrValue **starts, **partials; /* By carry: before the step, and its own share so far. */
    Table ramps;                  /* By counter and width: its values in all trips, as a vector. */
    VEC(PendingStore) stores;
} Step;

/* Builds the counters. Set the first group of fields. */
void slp_open_step(Step *step);
/* Builds all the rest but the stores. In a nest, the builder moves on. */
void slp_compute_step(Step *step);
/* What a value of the loop is in a trip of the step. */
IrValue *slp_value_in_trip(Step *step, IrValue *value, uint32_t trip);
/* Builds the stores, and leaves the carried values in their slots. */
void slp_finish_step(Step *step);
/* A vector of these lanes, with `rest` for those that are NULL. */
IrValue *slp_build_vector(IrBuilder *b, IrValue *const *lanes, uint32_t count, IrValue *rest);

/* What `value` is in a trip, cut to `type`, as a lane of a ramp; NULL unless it is a counter plus a
 * constant. */
IrValue *slp_counter_lane(Step *step, const IrValue *value, const IrType *type, uint32_t trip);

/* The slots in which the lanes of a choice keep their best number, and the step that found it. */
typedef struct {
    IrValue *best, *steps;
} ChoiceLanes;

/* These are built before the steps, in each, and after them. The last gives a trip's number. */
ChoiceLanes slp_start_choice(const Step *step, const TripChoice *choice);
void slp_step_choice(Step *step, const TripChoice *choice, ChoiceLanes state);
IrValue *slp_chosen_trip(const Step *step, const TripChoice *choice, ChoiceLanes state);

#endif
