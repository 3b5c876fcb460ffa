/* An index that is computed in `unsigned` may wrap, so its addresses are not known to be
 * neighbours. The steps take it that it does not, and a test before them makes sure.
 *
 *   y[zext(row + i + 1)]     becomes     y[j + 1],   where j counts in 64 bits from zext(row) */
#include "base/bits.h"
#include "slp/loops/loop.h"

enum { MOST_WIDE_INDICES = 6, WIDEST_INDEX = 32, LARGEST_STEP = 1 << 16 };

/* Whether the term is narrow, and moves evenly unless it wraps. */
static bool can_widen(const Loop *loop, IrTerm term, IrAffine *affine) {
    return term.index->type->bits <= WIDEST_INDEX &&
           ir_find_affine(&loop->cfg, loop->loop, term.index, affine) &&
           MAX(affine->step, -affine->step) <= LARGEST_STEP;
}

static bool may_wrap(const Loop *loop, IrLinears *linears, IrTerm term) {
    IrSum sum = {.terms = {term}, .term_count = 1};
    int64_t stride = 0;
    return can_widen(loop, term, &(IrAffine){0}) &&
           !ir_rewind_sum(linears, &loop->cfg, loop->loop, &sum, &stride);
}

static IrInduction build_counter(Loop *loop, IrTerm narrow, const IrAffine *affine) {
    IrInduction wide = {.step = affine->step};

    /* It is frozen, as no trip might have used it. */
    IrBuilder b = slp_before_loop(loop);
    IrValue *first = ir_resize(&b, ir_build_sum(&b, &affine->first, affine->offset),
                               narrow.index->type->bits, false);
    wide.start = ir_resize(&b, ir_unary(&b, IR_FREEZE, first), 64, narrow.is_signed);

    b = ir_builder_before(loop->fn, ir_first_non_phi(loop->loop->header));
    wide.phi = ir_phi(&b, wide.start->type);
    wide.next = ir_build_advance(&b, wide.phi, wide.step, 0);
    wide.phi->args[!loop->latch] = wide.start;
    wide.phi->args[loop->latch] = wide.next;
    return wide;
}

/* Indices that differ by a constant share a counter. NULL if the term gets none. */
static WideIndex *wide_index_for(Loop *loop, IrTerm narrow, int64_t *offset) {
    IrAffine own;
    if (!can_widen(loop, narrow, &own))
        return NULL;

    VEC_EACH (known, loop->wide_indices) {
        IrSum gap = own.first;
        if (known.narrow.index->type != narrow.index->type ||
            known.narrow.is_signed != narrow.is_signed || known.affine.step != own.step ||
            !ir_add_terms(&gap, &known.affine.first, UINT64_MAX) || gap.term_count)
            continue;
        *offset = sign_extend((uint64_t)own.offset - (uint64_t)known.affine.offset,
                              narrow.index->type->bits);
        return &loop->wide_indices.items[known_index];
    }

    if (loop->wide_indices.count == MOST_WIDE_INDICES)
        return NULL;
    VEC_PUSH(&loop->arena, loop->wide_indices,
             (WideIndex){narrow, own, .wide = build_counter(loop, narrow, &own)});
    return &VEC_LAST(loop->wide_indices);
}

static void widen_address(Loop *loop, IrValue *access, IrAddress address) {
    IrSum sum = *address.base->sum;
    uint64_t bytes = (uint64_t)address.offset;
    bool has_changed = false;
    for (IrTerm *term = sum.terms; term < sum.terms + sum.term_count; term++) {
        int64_t offset = 0;
        WideIndex *index = wide_index_for(loop, *term, &offset);
        if (!index)
            continue;
        index->low = MIN(index->low, offset);
        index->high = MAX(index->high, offset);
        bytes += (uint64_t)offset * term->scale;
        term->index = index->wide.phi;
        has_changed = true;
    }
    if (!has_changed)
        return;

    IrValue **operand = &access->args[ir_op_is(access->op, OP_WRITES)];
    IrBuilder b = ir_builder_before(loop->fn, access);
    VEC_PUSH(&loop->arena, loop->old_pointers, (OldPointer){operand, *operand});
    *operand = ir_build_sum(&b, &sum, (int64_t)bytes);
}

/* clang writes the extension of an index that it has cut to 32 bits as a mask or as two shifts. */
static IrValue *as_extension(IrBuilder *b, IrRanges *ranges, IrValue *inst, uint64_t number) {
    IrValue *x = inst->args[0];
    uint64_t shift = 0;
    if (inst->type->bits != 64)
        return NULL;
    if (inst->op == IR_ASHR && number == WIDEST_INDEX && x->op == IR_SHL &&
        ir_match_const(x->args[1], &shift) && shift >= WIDEST_INDEX && shift < 64)
        x = ir_binary_const(b, IR_SHL, x->args[0], shift - WIDEST_INDEX);
    else if (inst->op != IR_AND ||
             (number | low_bits(ir_low_zeros(ir_range(ranges, x)))) != low_bits(WIDEST_INDEX))
        return NULL;
    return ir_resize(b, ir_resize(b, x, WIDEST_INDEX, false), 64, inst->op == IR_ASHR);
}

/* In a body that it has unrolled, it writes `c - i` as `i ^ c`, where i is a multiple of more than
 * the bits that c has clear. */
static IrValue *as_difference(IrBuilder *b, IrValue *inst, uint64_t number, const IrAffine *index) {
    uint64_t clear = ~number & low_bits(inst->type->bits);
    if (!clear || index->first.term_count ||
        bit_length(clear) > trailing_zeros((uint64_t)(index->step | index->offset)))
        return NULL;
    return ir_const_binary(b, IR_SUB, number, inst->args[0]);
}

IrValue *slp_expose_index(Loop *loop, IrBuilder *b, IrValue *inst) {
    IrAffine index;
    uint64_t number = 0;
    if ((inst->op != IR_AND && inst->op != IR_ASHR && inst->op != IR_XOR) ||
        !ir_match_const(inst->args[1], &number) ||
        !ir_find_affine(&loop->cfg, loop->loop, inst->args[0], &index))
        return NULL;
    return inst->op == IR_XOR ? as_difference(b, inst, number, &index)
                              : as_extension(b, &loop->ranges, inst, number);
}

/* If one index may wrap, all are widened, so that those into one array stay comparable. */
void slp_assume_no_wrap(Loop *loop) {
    IrAliases *aliases = ir_analyze_aliases(loop->fn, &loop->arena);
    IrValues accesses = {0};
    bool is_needed = false;
    VEC_EACH (inst, loop->insts) {
        if (!ir_is_plain_access(inst) && !slp_mask_of(inst))
            continue;
        VEC_PUSH(&loop->arena, accesses, inst);
        const IrSum *sum = slp_address_of(aliases, inst).base->sum;
        for (uint32_t i = 0; i < sum->term_count; i++)
            is_needed |= may_wrap(loop, ir_linears_of(aliases), sum->terms[i]);
    }

    VEC_EACH (access, accesses)
        if (is_needed)
            widen_address(loop, access, slp_address_of(aliases, access));
}

/* It stays in range if its two ends do. The trips must fit too, or the last value might overflow.
 */
IrValue *slp_build_wrap_test(IrBuilder *b, const WideIndex *index, IrValue *trips) {
    uint32_t bits = index->narrow.index->type->bits;
    uint64_t bias = index->narrow.is_signed ? (uint64_t)1 << (bits - 1) : 0;
    IrValue *last_trip = ir_binary_const(b, IR_SUB, trips, 1);
    IrValue *least = index->wide.start, *greatest = ir_build_induction(b, &index->wide, last_trip);
    if (index->wide.step < 0)
        SWAP(least, greatest);

    least = ir_binary_const(b, IR_ADD, least, (uint64_t)index->low + bias);
    greatest = ir_binary_const(b, IR_ADD, greatest, (uint64_t)index->high + bias);
    IrValue *all = ir_binary(b, IR_OR, ir_binary(b, IR_OR, least, greatest), last_trip);
    return ir_compare(b, ICMP_UGT, all, ir_const(b->fn->module, all->type, low_bits(bits)));
}
