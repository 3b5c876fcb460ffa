/* Vectors as rows of bytes, which move between lanes at no cost until a register is needed.
 *
 * A row says where each of its bytes comes from: a register, memory that a load has read, a
 * constant, or nowhere. Shuffling a row only makes a new map, so chains of shuffles merge, and
 * slices and concatenations are free. Asking for a register records a demand. When the function
 * has been selected, x86_finish_shuffles plans all the demands on the same sources together.
 *
 * Rows never change, and live as long as the selector. Sizes and offsets are in bytes. */
#ifndef X86_SHUFFLE_LANES_H
#define X86_SHUFFLE_LANES_H

#include "x86/select/select.h"

typedef struct X86Lanes X86Lanes;

/* 32 bytes from each register. */
X86Lanes *x86_lanes_of_regs(X86Selector *s, const X86Reg *regs, uint32_t size);
/* The first 1, 2, 4 or 8 bytes of a general or a vector register. A scalar that was loaded is read
 * from memory again. */
X86Lanes *x86_lanes_of_scalar(X86Selector *s, X86Reg reg, uint32_t size);
X86Lanes *x86_lanes_of_constant(X86Selector *s, const void *bytes, uint32_t size);
/* Memory as it is at this point. No byte outside it is ever read. */
X86Lanes *x86_lanes_of_memory(X86Selector *s, X86Address address, uint32_t size);
/* Bytes that may hold anything. */
X86Lanes *x86_lanes_free(X86Selector *s, uint32_t size);

uint32_t x86_lanes_size(const X86Lanes *row);
/* `count` lanes, picked from `a` followed by `b`. The two may differ in size, and `b` may be NULL.
 * The mask may hold MASK_UNDEF and MASK_ZERO. */
X86Lanes *x86_lanes_shuffle(X86Selector *s, X86Lanes *a, X86Lanes *b, const int32_t *mask,
                            uint32_t count, uint32_t lane_size);
/* Bytes past the end of `row` are free. */
X86Lanes *x86_lanes_slice(X86Selector *s, X86Lanes *row, uint32_t offset, uint32_t size);
/* `row` with all of `piece` in place of its bytes from `offset` on. */
X86Lanes *x86_lanes_insert(X86Selector *s, X86Lanes *row, X86Lanes *piece, uint32_t offset);
/* Changes each lane from `from` bytes to `to`: cuts it, or extends it with zeros or its sign. */
X86Lanes *x86_lanes_resize(X86Selector *s, X86Lanes *row, uint32_t from, uint32_t to,
                           bool is_signed);

/* A vector register with the 32 bytes from `32 * part` on, or as many as there are. */
X86Reg x86_lanes_reg(X86Selector *s, X86Lanes *row, uint32_t part);
/* A register of either kind that starts with these 1, 2, 4 or 8 bytes. */
X86Reg x86_lanes_scalar(X86Selector *s, X86Lanes *row, uint32_t offset, uint32_t size,
                        bool is_vector);
/* Writes exactly the bytes of the row. */
void x86_lanes_store(X86Selector *s, X86Lanes *row, X86Address address);

/* The origin of an instruction that makes or stores only these bytes of what `whole` does. */
const IrValue *x86_origin_of_piece(X86Selector *s, const IrValue *whole, uint32_t offset,
                                   uint32_t size);

/* Plans and inserts the instructions that the demands need. Call it once, when every instruction
 * and every operand of a phi is in place. */
void x86_finish_shuffles(X86Selector *s);

#endif
