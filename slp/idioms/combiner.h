/* What the files of this folder share. */
#ifndef SLP_IDIOMS_COMBINER_H
#define SLP_IDIOMS_COMBINER_H

#include "base/bits.h"
#include "ir/analysis/origin.h"
#include "slp/idioms/combine.h"

/* No vector is made longer than the front end reads back in. */
enum { COMBINE_MAX_LANES = 1024 };

/* The steps that are no rules: accumulators.c, dots.c and narrow.c. */
void combine_accumulators(IrRewriter *r);
void combine_sums(IrRewriter *r);
void combine_narrow(IrRewriter *r, uint32_t bits);

/* tidy.c */
IrRule combine_shift_pair, combine_constant_pair, combine_cut_product;
/* arithmetic.c */
IrRule combine_average, combine_rounded_shift, combine_distance, combine_signed_by, combine_lookup;
/* products.c */
IrRule combine_high_product, combine_shifted_sum, combine_divide_by_255;
/* clamps.c */
IrRule combine_clamp, combine_saturating;
/* fields.c */
IrRule combine_pick_fields, combine_pick_bytes, combine_woven_halves;
/* reductions.c */
IrRule combine_flags, combine_short_sum, combine_summed_fields, combine_split_sum, combine_merged;
/* Fewer lanes of the same type that have the same sum, or NULL. */
IrValue *combine_shorten(IrRewriter *r, IrValue *terms, bool only_products);
/* permute.c */
IrRule combine_permute_later;

/* Questions about values, and shorthands for building (queries.c). */

static inline bool combine_takes(const IrType *type) {
    return ir_is_vector(type) && ir_is_int(type) && type->bits <= 64;
}
/* Whether the lowest `bits` bits of each lane can be had without packing wide lanes. */
bool combine_starts_narrow(const IrValue *value, uint32_t bits);
/* Whether it both fits in `bits` bits and starts narrow. */
bool combine_is_narrow(IrRewriter *r, const IrValue *value, uint32_t bits, bool is_signed);
/* Whether `value` is `op` of something and one number, and which. */
bool combine_match(const IrValue *value, IrOp op, uint64_t *number);
/* What the target takes for `op`, from lanes of `from` bits to lanes of `bits`. */
int combine_cost(const IrRewriter *r, IrOp op, uint32_t lanes, uint32_t from, uint32_t bits);

/* A sum as its terms and a constant. */
typedef struct {
    IrValue *terms[4];
    uint32_t count;
    uint64_t constant;
} Addends;
bool combine_addends(IrRewriter *r, IrValue *sum, Addends *addends);

/* `op` on the lowest `bits` bits of two values. */
IrValue *combine_at(IrRewriter *r, IrOp op, uint32_t bits, IrValue *x, IrValue *y);
/* DOT_BYTES, DOT_WORDS or SUM_DIFFS of the low bytes or words of two values. */
IrValue *combine_dot(IrRewriter *r, IrOp op, IrValue *x, IrValue *y);

/* Lanes as fields of other values (fields.c, weave.c). */

/* `x` as a vector of `bits`-bit lanes. */
IrValue *combine_view(IrRewriter *r, IrValue *x, uint32_t bits);
/* A vector of `bits`-bit lanes, each of which starts with the byte that its field starts in. */
IrValue *combine_gather(IrRewriter *r, const IrField *fields, uint32_t count, uint32_t bits);
/* Lanes of `bits` bits whose lowest `length` are those of `value` from bit `position` on. They are
 * taken from behind any shifts and masks. */
IrValue *combine_field(IrRewriter *r, IrValue *value, uint32_t position, uint32_t length,
                       uint32_t bits);

/* Where a value's first lane comes from, past the operations on the way: a lane of a vector, or so
 * many lanes from a pointer. The second lane comes from `stride` lanes further on. */
typedef struct {
    const IrValue *source;
    int32_t lane, stride;
    uint32_t field_bits; /* If not 0, it is a field of wider lanes, and counted in such fields. */
} LaneSource;
LaneSource combine_source(IrValue *value);
/* Whether the lanes come in pairs, all from memory: times 0, a poison one would spoil its pair. */
bool combine_pairs_are_loaded(IrValue *value);
/* Whether each even lane of `b` is the next lane of `a`, as for two taps of a filter. */
bool combine_slides(IrValue *a, IrValue *b);
/* A lane of each value in turn, if the values come from one vector through like operations. Those
 * are then done on that vector instead, and nothing is taken apart. Otherwise NULL. */
IrValue *combine_reunite(IrRewriter *r, IrValue *const *values, uint32_t count);
/* The values end to end, on the same terms, if they come from neighbouring loads. */
IrValue *combine_rows(IrRewriter *r, IrValue *const *values, uint32_t count);
/* combine_reunite, with a shuffle where that fails. */
IrValue *combine_interleave(IrRewriter *r, IrValue *const *values, uint32_t count);

#endif
