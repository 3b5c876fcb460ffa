/* Reduces groups of neighbouring lanes, all at once, by a ladder whose shuffles are cheap. */
#include "base/bits.h"
#include "ir/transform/expand.h"

enum {
    MOST_TERMS = 256,
    BLOCK_BITS = 128, /* Lanes move cheaply within so many bits. */
};

/* Where the terms lie: for each bit of a lane's index, the bit of the term's first index that
 * it stands for. Those below `term_bits` tell the terms of one sum apart. */
typedef struct {
    uint32_t meaning[8], count, term_bits;
} IndexBits;

/* Each lane of the result is the one that means the same in `from`, with the bits `also` set. */
static IrValue *relay(IrBuilder *b, IrValue *vector, const IndexBits *from, const IndexBits *to,
                      uint32_t also, uint32_t lanes) {
    int32_t mask[MOST_TERMS];
    for (uint32_t i = 0; i < lanes; i++) {
        uint32_t lane = also;
        for (uint32_t bit = 0; bit < to->count; bit++)
            for (uint32_t old = 0; old < from->count; old++)
                lane |= from->meaning[old] == to->meaning[bit] ? (i >> bit & 1) << old : 0;
        mask[i] = lane < vector->type->lanes ? (int32_t)lane : MASK_UNDEF;
    }
    return ir_shuffle(b, vector, NULL, mask, lanes);
}

/* Picks the bit in which the terms to add next differ, and takes it out of the index. Whole
 * registers go first, which takes no shuffle. After that the top bit, which tells two registers
 * apart, moves into the block that has room, so that one cheap shuffle serves both. */
static uint32_t drop_term_bit(IndexBits *bits, uint32_t block_bits) {
    uint32_t top = bits->count - 1, bit = top, end = top;
    while (bits->meaning[bit] >= bits->term_bits)
        bit--;
    if (bit <= block_bits && bit != top && bits->meaning[0] < bits->term_bits)
        bit = 0;
    if (bit <= block_bits)
        end = MIN(MAX(bit, block_bits - 1), top);
    for (uint32_t at = bit; at < end; at++)
        bits->meaning[at] = bits->meaning[at + 1];
    bits->meaning[end] = bits->meaning[top];
    bits->count--;
    return bit;
}

/* Halves each lane's terms until one is left. */
IrValue *ir_reduce_groups(IrBuilder *b, IrOp op, uint32_t flags, IrValue *terms, uint32_t count) {
    IndexBits bits = {{0, 1, 2, 3, 4, 5, 6, 7},
                      bit_length(terms->type->lanes - 1),
                      trailing_zeros(terms->type->lanes / count)};
    IndexBits sums = {.count = bits.count - bits.term_bits};
    memcpy(sums.meaning, bits.meaning + bits.term_bits, sums.count * sizeof *sums.meaning);
    uint32_t block_bits = trailing_zeros(BLOCK_BITS / MAX(terms->type->bits, 8));
    while (bits.count > sums.count) {
        IndexBits before = bits;
        uint32_t bit = drop_term_bit(&bits, block_bits);
        uint32_t lanes = 1U << bits.count;
        IrValue *left = relay(b, terms, &before, &bits, 0, lanes);
        IrValue *right = relay(b, terms, &before, &bits, 1U << bit, lanes);
        terms = ir_flagged_binary(b, op, left, right, flags);
    }
    return relay(b, terms, &bits, &sums, 0, count);
}
