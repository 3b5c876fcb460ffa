/* What the files of this folder share. */
#ifndef SLP_COMBINE_COMBINER_H
#define SLP_COMBINE_COMBINER_H

#include "base/bits.h"
#include "ir/build.h"
#include "ir/cfg.h"
#include "ir/range.h"
#include "slp/combine/combine.h"

/* No vector is made longer than the front end reads back in. */
enum { COMBINE_MAX_LANES = 1024 };

typedef struct {
    IrFunction *fn;
    IrModule *module;
    const IrTarget *target;
    SlpRewrites *log;
    IrCfg cfg;
    uint64_t budget; /* How many more rewrites the rules may make. */
    /* The rest lasts for one step of the pass. */
    Arena arena;
    IrRanges ranges;
    VEC(uint32_t) uses; /* By value id. */
    Table gathers;      /* The set of shuffles that bring fields together, by id. */
    IrValues dead;      /* A worklist. */
    IrBuilder b;        /* Builds before the instruction that is being rewritten. */
    bool changed;
} Combiner;

/* The steps (combine.c, sums.c, narrow.c). */

void combine_sums(Combiner *c);
void combine_narrow(Combiner *c, uint32_t bits);
/* Tells the log of a rewrite. */
void combine_note(Combiner *c, const IrValue *inst, const char *rule, const char *reason);
uint32_t *combine_uses(Combiner *c, const IrValue *value);
/* Replaces `old`, and keeps the counts of uses true for all that dies with it and for what has been
 * built since `before`, which was the instruction before it. */
void combine_replace(Combiner *c, IrValue *old, IrValue *value, const IrValue *before);

/* A rule returns a value that may stand for `inst`, or NULL if it does not apply. */
typedef IrValue *CombineRule(Combiner *c, IrValue *inst);
/* tidy.c */
CombineRule combine_constants, combine_casts, combine_needless_mask, combine_shift_pair,
    combine_signed_shift, combine_constant_pair;
/* idioms.c */
CombineRule combine_average, combine_rounded_shift, combine_distance, combine_signed_by,
    combine_lookup;
/* products.c */
CombineRule combine_high_product, combine_shifted_sum, combine_divide_by_255;
/* clamps.c */
CombineRule combine_clamp, combine_saturating;
/* fields.c */
CombineRule combine_pick_fields, combine_shared_words, combine_pick_bytes, combine_woven_halves;
/* reductions.c */
CombineRule combine_flags, combine_short_sum, combine_summed_fields, combine_split_sum,
    combine_merged;
/* order.c */
CombineRule combine_permute_later, combine_permute_once, combine_permutations;

/* Questions about values, and builders that fold (values.c). */

/* Bounds on a number. Those that do not fit in 57 bits are `unbounded`, so sums cannot overflow. */
typedef struct {
    int64_t least, most;
} Interval;
static const Interval unbounded = {-((int64_t)1 << 56), (int64_t)1 << 56};

Interval combine_interval(Combiner *c, const IrValue *value, bool is_signed);
Interval interval_sum(Interval a, Interval b);
Interval interval_product(Interval a, Interval b);
bool interval_fits(Interval interval, uint32_t bits, bool is_signed);

static inline bool combine_fits(Combiner *c, const IrValue *value, uint32_t bits, bool is_signed) {
    return ir_fits(&c->ranges, value, bits, is_signed);
}
static inline bool combine_is_extension(const IrValue *value) {
    return value->op == IR_ZEXT || value->op == IR_SEXT;
}
static inline bool combine_takes(const IrType *type) {
    return ir_is_vector(type) && ir_is_int(type) && type->bits <= 64;
}
/* Whether the lowest `bits` bits of each lane can be had without packing wide lanes. */
bool combine_starts_narrow(const IrValue *value, uint32_t bits);
/* Whether it both fits in `bits` bits and starts narrow. */
bool combine_is_narrow(Combiner *c, const IrValue *value, uint32_t bits, bool is_signed);
/* An `add`, or an `or` of operands that share no bit. */
bool combine_is_sum(Combiner *c, const IrValue *value);
/* Whether `value` is `op` of something and one number, and which. */
bool combine_match(const IrValue *value, IrOp op, uint64_t *number);
/* Whether `value` is a constant with a number in this lane, and which. */
bool combine_lane(const IrValue *value, uint32_t lane, uint64_t *number);
/* What each lane is a copy of: a scalar, or a vector with the lane. NULL if they may differ. */
IrValue *combine_splat_source(IrValue *value);
uint32_t combine_registers(const Combiner *c, uint32_t lanes, uint32_t bits);

/* A sum as its terms and a constant. */
typedef struct {
    IrValue *terms[4];
    uint32_t count;
    uint64_t constant;
} Addends;
bool combine_addends(Combiner *c, IrValue *sum, Addends *addends);

IrValue *combine_vector(Combiner *c, uint32_t bits, const uint64_t *numbers, uint32_t lanes);
/* The constant that an instruction on constants gives, or NULL. */
IrValue *combine_fold(Combiner *c, const IrValue *inst);
IrValue *combine_binary(Combiner *c, IrOp op, IrValue *x, IrValue *y);
IrValue *combine_binary_const(Combiner *c, IrOp op, IrValue *x, uint64_t y);
IrValue *combine_resize(Combiner *c, IrValue *x, uint32_t bits, bool is_signed);
/* `op` on the lowest `bits` bits of two values. */
IrValue *combine_at(Combiner *c, IrOp op, uint32_t bits, IrValue *x, IrValue *y);
/* DOT_BYTES, DOT_WORDS or SUM_DIFFS of the low bytes or words of two values. */
IrValue *combine_dot(Combiner *c, IrOp op, IrValue *x, IrValue *y);

/* Lanes as fields of other values (fields.c, weave.c). */

/* Lanes of `bits` bits whose lowest `length` are those of `value` from bit `position` on. Does the
 * operations behind `value` on just that field, as far back as no carry can cross into it. */
IrValue *combine_field(Combiner *c, IrValue *value, uint32_t position, uint32_t length,
                       uint32_t bits);

/* Where a value's first lane comes from, past the operations on the way: a lane of a vector, or so
 * many lanes from a pointer. The second lane comes from `stride` lanes further on. */
typedef struct {
    const IrValue *source;
    int32_t lane, stride;
    uint32_t field_bits; /* If not 0, it is a field of wider lanes, and counted in such fields. */
} Home;
Home combine_home(IrValue *value);
/* Whether the lanes come in pairs, all from memory: times 0, a poison one would spoil its pair. */
bool combine_pairs_are_loaded(IrValue *value);
/* Whether each even lane of `b` is the next lane of `a`, as for two taps of a filter. */
bool combine_slides(IrValue *a, IrValue *b);
/* A lane of each value in turn, if the values come from one vector through like operations. Those
 * are then done on that vector instead, and nothing is taken apart. Otherwise NULL. */
IrValue *combine_reunite(Combiner *c, IrValue *const *values, uint32_t count);
/* The same, with a shuffle where that fails. */
IrValue *combine_interleave(Combiner *c, IrValue *const *values, uint32_t count);

#endif
