/* The algebra of shuffle masks.
 *
 * A shuffle has two sources `a` and `b` of `n` lanes each. Entry `i` of its mask, which has
 * `length` entries, names the lane that result lane `i` takes: below `n` one of `a`, from `n` on
 * one of `b`. MASK_UNDEF fits any pattern but a transpose; MASK_ZERO fits none. Neither counts for
 * a source. A function that writes a mask takes the place for it first. */
#ifndef IR_MASK_H
#define IR_MASK_H

#include "ir/ir.h"

enum { MASK_READS_A = 1, MASK_READS_B = 2, MASK_READS_BOTH = 3 };

/* The position of the first entry that is neither undefined nor below 2n, or `length`. */
uint32_t ir_mask_find_invalid(const int32_t *mask, uint32_t length, uint32_t n);
/* Which sources it reads, as MASK_READS bits. */
uint32_t ir_mask_sources(const int32_t *mask, uint32_t length, uint32_t n);
bool ir_mask_reads_one_source(const int32_t *mask, uint32_t length, uint32_t n);
bool ir_mask_is_undefined(const int32_t *mask, uint32_t length);

/* Classes of masks that keep the length. Those of one source may read `b` instead of `a`. */

bool ir_mask_is_single_source(const int32_t *mask, uint32_t length, uint32_t n);
bool ir_mask_is_identity(const int32_t *mask, uint32_t length, uint32_t n);
/* Each lane stays in place, and both sources are read. */
bool ir_mask_is_select(const int32_t *mask, uint32_t length, uint32_t n);
bool ir_mask_is_reverse(const int32_t *mask, uint32_t length, uint32_t n);
/* Each lane is the source's lane 0. */
bool ir_mask_is_zero_splat(const int32_t *mask, uint32_t length, uint32_t n);
/* The even lanes of both sources in turn, or the odd ones: 0,4,2,6 or 1,5,3,7. */
bool ir_mask_is_transpose(const int32_t *mask, uint32_t length, uint32_t n);
/* One source, with the first `count` lanes of the other put in from lane `at`. */
bool ir_mask_is_insert(const int32_t *mask, uint32_t length, uint32_t n, uint32_t *count,
                       uint32_t *at);

/* Classes of masks that change the length. */

static inline bool ir_mask_changes_length(uint32_t length, uint32_t n) {
    return length != n;
}
static inline bool ir_mask_increases_length(uint32_t length, uint32_t n) {
    return length > n;
}
/* A whole source, then undefined lanes. */
bool ir_mask_is_padding(const int32_t *mask, uint32_t length, uint32_t n);
/* The first lanes of a source. */
bool ir_mask_is_prefix(const int32_t *mask, uint32_t length, uint32_t n);
/* Adjacent lanes of one source, from lane `offset`. */
bool ir_mask_is_extract(const int32_t *mask, uint32_t length, uint32_t n, uint32_t *offset);
/* All of `a`, then all of `b`. */
bool ir_mask_is_concat(const int32_t *mask, uint32_t length, uint32_t n);
/* The same of an instruction, neither of whose sources may be undefined. */
bool ir_shuffle_is_concat(const IrValue *shuffle);
/* Each of `lanes` lanes `factor` times in a row; the largest factor, if there is a choice. */
bool ir_mask_is_replication(const int32_t *mask, uint32_t length, uint32_t *factor,
                            uint32_t *lanes);
/* Whether it replicates exactly the `n` lanes of `a`. */
bool ir_mask_replicates(const int32_t *mask, uint32_t length, uint32_t n);

/* "1,0,u,z" */
const char *ir_mask_text(Arena *arena, const int32_t *mask, uint32_t length);

/* Operations. */

/* The mask for exchanged sources. `out` may be `mask`. */
void ir_mask_commute(int32_t *out, const int32_t *mask, uint32_t length, uint32_t n);
/* The same shuffle on lanes `factor` times narrower: `length * factor` entries. `out` may be
 * `mask`. */
void ir_mask_narrow(int32_t *out, const int32_t *mask, uint32_t length, uint32_t factor);
/* The same shuffle on lanes twice as wide, if there is one: `length / 2` entries. `out` may be
 * `mask`, and is unchanged on failure. */
bool ir_mask_widen(int32_t *out, const int32_t *mask, uint32_t length, uint32_t n);
/* A shuffle by `first` and then by `second` as one, of `second_length` entries. An index past the
 * end of `first` becomes undefined. `out` may be `second`. */
void ir_mask_compose(int32_t *out, const int32_t *first, uint32_t first_length,
                     const int32_t *second, uint32_t second_length);
/* The permutation that undoes `mask`. `out` is other memory. */
void ir_mask_invert(int32_t *out, const int32_t *mask, uint32_t length);

#endif
