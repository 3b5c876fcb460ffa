/* The instructions that each kind of pack becomes, once its operands are vectors. */
#include "slp/graph.h"

#include "base/bits.h"
#include "slp/fold.h"

enum { BLOCK_BITS = 128 }; /* Lanes move cheaply within so many bits. */

typedef enum { SIGNS_NONE, SIGNS_ALL, SIGNS_EVEN_LANES, SIGNS_MIXED } Signs;

static Signs signs_of(const Bundle *bundle) {
    bool none = true, all = true, even = true;
    for (uint32_t i = 0; i < bundle->count; i++)
        if (bundle->lanes[i].value) {
            none &= !bundle->lanes[i].negated;
            all &= bundle->lanes[i].negated;
            even &= bundle->lanes[i].negated == (i % 2 == 0);
        }
    return none ? SIGNS_NONE : all ? SIGNS_ALL : even ? SIGNS_EVEN_LANES : SIGNS_MIXED;
}

static IrValue *flagged(IrValue *inst, uint32_t flags) {
    inst->flags = flags;
    return inst;
}

static IrValue *step(IrBuilder *b, const Pack *pack, IrValue *x, IrValue *y) {
    return flagged(ir_binary(b, pack->forms[0].op, x, y), pack->flags[0]);
}

/* Takes the bundle's negated lanes from one vector and its other lanes from the other. */
static IrValue *blend_by_sign(IrBuilder *b, const Bundle *bundle, IrValue *negated,
                              IrValue *plain) {
    int32_t mask[MAX_LANES];
    for (uint32_t i = 0; i < bundle->count; i++)
        mask[i] = (int32_t)(bundle->lanes[i].negated ? i : bundle->count + i);
    return ir_shuffle(b, negated, plain, mask, bundle->count);
}

/* 1 or -1 in each lane. */
static IrValue *sign_factors(IrModule *module, const Bundle *bundle, const IrType *type) {
    IrValue *lanes[MAX_LANES];
    for (uint32_t i = 0; i < bundle->count; i++) {
        int sign = bundle->lanes[i].negated ? -1 : 1;
        lanes[i] = ir_is_float(type) ? ir_const_float(module, type->lane, sign)
                                     : ir_const(module, type->lane, (uint64_t)sign);
    }
    return ir_const_elements(module, type, lanes);
}

IrValue *slp_apply_signs(IrBuilder *b, const Bundle *bundle, IrValue *vector) {
    Signs signs = signs_of(bundle);
    IrModule *module = b->fn->module;
    if (signs == SIGNS_NONE)
        return vector;
    if (ir_is_float(vector->type)) {
        IrValue *opposite = ir_unary(b, IR_FNEG, vector);
        return signs == SIGNS_ALL ? opposite : blend_by_sign(b, bundle, opposite, vector);
    }
    if (signs == SIGNS_ALL)
        return ir_binary(b, IR_SUB, ir_const(module, vector->type, 0), vector);
    return ir_binary(b, IR_MUL, vector, sign_factors(module, bundle, vector->type));
}

/* Combines a total with one more operand. A sum takes that operand's signs for free. */
static IrValue *accumulate(IrBuilder *b, const Pack *pack, IrValue *total, const Bundle *bundle,
                           IrValue *vector) {
    IrOp op = pack->forms[0].op;
    uint32_t flags = pack->flags[0];
    Signs signs = signs_of(bundle);
    if (!total)
        return slp_apply_signs(b, bundle, vector);
    if (signs == SIGNS_ALL && (op == IR_ADD || op == IR_FADD))
        return flagged(ir_binary(b, op == IR_ADD ? IR_SUB : IR_FSUB, total, vector), flags);
    if (signs == SIGNS_NONE || op != IR_FADD)
        return flagged(ir_binary(b, op, total, slp_apply_signs(b, bundle, vector)), flags);
    if (signs == SIGNS_EVEN_LANES) {
        IrValue *difference = flagged(ir_binary(b, IR_FSUB, total, vector), flags);
        return blend_by_sign(b, bundle, difference,
                             flagged(ir_binary(b, IR_FADD, total, vector), flags));
    }
    /* A product with 1 or -1 is exact, so this rounds just as the sum or the difference does. */
    IrValue *operands[] = {vector, sign_factors(b->fn->module, bundle, vector->type), total};
    return flagged(ir_build(b, IR_FMA, total->type, operands, 3), flags);
}

static bool shuffled_alike(const IrValue *x, const IrValue *y) {
    return x->op == IR_SHUFFLE && y->op == IR_SHUFFLE && x->args[1]->op == IR_POISON &&
           y->args[1]->op == IR_POISON && x->args[0]->type == x->type &&
           y->args[0]->type == x->type &&
           memcmp(x->mask, y->mask, x->type->lanes * sizeof *x->mask) == 0;
}

/* Terms that are shuffled alike are combined first, and shuffled once. The others become NULL. */
static void share_shuffles(IrBuilder *b, const Pack *pack, IrValue **operands) {
    for (uint32_t n = 0; n < pack->operands.count; n++) {
        IrValue *first = operands[n], *inner = NULL;
        for (uint32_t m = n + 1; first && m < pack->operands.count; m++)
            if (operands[m] && shuffled_alike(first, operands[m]) &&
                signs_of(pack->operands.items[n]) == SIGNS_NONE &&
                signs_of(pack->operands.items[m]) == SIGNS_NONE) {
                inner = step(b, pack, inner ? inner : first->args[0], operands[m]->args[0]);
                operands[m] = NULL;
            }
        if (inner)
            operands[n] = ir_shuffle(b, inner, NULL, first->mask, pack->count);
    }
}

static IrValue *build_sum(IrBuilder *b, const Pack *pack, IrValue **operands) {
    if (pack->operands.count > 2)
        share_shuffles(b, pack, operands);
    uint32_t first = 0, count = pack->operands.count;
    while (first + 1 < count && signs_of(pack->operands.items[first]) != SIGNS_NONE)
        first++;
    IrValue *total = accumulate(b, pack, NULL, pack->operands.items[first], operands[first]);
    for (uint32_t n = 0; n < count; n++)
        if (n != first && operands[n])
            total = accumulate(b, pack, total, pack->operands.items[n], operands[n]);
    return total;
}

static IrValue *build_form(IrBuilder *b, const Pack *pack, uint32_t which, IrValue **operands) {
    Form form = pack->forms[which];
    IrValue *inst = ir_build(b, form.op, ir_vector_type(b->fn->module, pack->type, pack->count),
                             operands, pack->operands.count);
    inst->predicate = form.predicate;
    inst->element = form.element;
    return flagged(inst, pack->flags[which]);
}

static IrValue *build_alternate(IrBuilder *b, const Pack *pack, IrValue **operands) {
    int32_t mask[MAX_LANES];
    for (uint32_t i = 0; i < pack->count; i++)
        mask[i] = (int32_t)(pack->lanes[i].other ? pack->count + i : i);
    IrValue *main = build_form(b, pack, 0, operands);
    return ir_shuffle(b, main, build_form(b, pack, 1, operands), mask, pack->count);
}

static IrValue *reduce_lanes(IrBuilder *b, const Pack *pack, IrValue *vector) {
    IrOp op = pack->forms[0].op;
    bool has_start = op == IR_FADD || op == IR_FMUL;
    IrValue *operands[] = {has_start ? ir_identity(b->fn->module, op, pack->type) : vector, vector};
    return flagged(ir_build(b, ir_reduction_of(op), pack->type, operands, 1 + has_start),
                   pack->flags[0]);
}

/* Groups are combined as vectors, a wider one folded down to a narrower, before lanes are. */
static IrValue *build_reduction(IrBuilder *b, const Pack *pack, IrValue **operands) {
    IrValue *vector = NULL, *total = NULL;
    for (uint32_t n = 0; pack->freezes && n < pack->operands.count; n++)
        operands[n] = ir_unary(b, IR_FREEZE, operands[n]);
    for (uint32_t lanes = MAX_PACK_LANES; lanes > 1; lanes--)
        for (uint32_t n = 0; n < pack->operands.count; n++) {
            if (pack->operands.items[n]->count != lanes)
                continue;
            if (vector && vector->type->lanes % lanes) {
                IrValue *part = reduce_lanes(b, pack, vector);
                total = total ? step(b, pack, total, part) : part;
                vector = NULL;
            }
            IrValue *folded = vector ? ir_slice(b, vector, 0, 1, lanes) : NULL;
            for (uint32_t at = lanes; vector && at < vector->type->lanes; at += lanes)
                folded = step(b, pack, folded, ir_slice(b, vector, at, 1, lanes));
            vector = accumulate(b, pack, folded, pack->operands.items[n], operands[n]);
        }
    assert(vector);
    IrValue *last = reduce_lanes(b, pack, vector);
    total = total ? step(b, pack, total, last) : last;
    for (uint32_t n = 0; n < pack->operands.count; n++)
        if (pack->operands.items[n]->scalar)
            total = accumulate(b, pack, total, pack->operands.items[n], operands[n]);
    return total;
}

/* Where a fold's terms lie: for each bit of a lane's index, the bit of the term's first index that
 * it stands for. Those below `term_bits` tell the terms of one sum apart. */
typedef struct {
    uint32_t meaning[8], count, term_bits;
} IndexBits;

/* Each lane of the result is the one that means the same in `from`, with the bits `also` set. */
static IrValue *relay(IrBuilder *b, IrValue *vector, const IndexBits *from, const IndexBits *to,
                      uint32_t also, uint32_t lanes) {
    int32_t mask[MAX_LANES];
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
static uint32_t drop_term_bit(IndexBits *bits, uint32_t block_bits, bool neighbours) {
    uint32_t top = bits->count - 1, bit = top, end = top;
    while (bits->meaning[bit] >= bits->term_bits)
        bit--;
    if (neighbours || (bit <= block_bits && bit != top && bits->meaning[0] < bits->term_bits))
        bit = 0;
    if (!neighbours && bit <= block_bits)
        end = MIN(MAX(bit, block_bits - 1), top);
    for (uint32_t at = bit; at < end; at++)
        bits->meaning[at] = bits->meaning[at + 1];
    bits->meaning[end] = bits->meaning[top];
    bits->count--;
    return bit;
}

/* Halves each lane's terms until one is left. Integers start with neighbours, which is the pattern
 * of a dot product. */
IrValue *slp_build_fold(IrBuilder *b, IrOp op, uint32_t flags, IrValue *terms, uint32_t count) {
    IndexBits bits = {{0, 1, 2, 3, 4, 5, 6, 7},
                      bit_length(terms->type->lanes - 1),
                      trailing_zeros(terms->type->lanes / count)};
    IndexBits sums = {.count = bits.count - bits.term_bits};
    memcpy(sums.meaning, bits.meaning + bits.term_bits, sums.count * sizeof *sums.meaning);
    uint32_t block_bits = trailing_zeros(BLOCK_BITS / MAX(terms->type->bits, 8));
    for (bool neighbours = op == IR_ADD; bits.count > sums.count; neighbours = false) {
        IndexBits before = bits;
        uint32_t bit = drop_term_bit(&bits, block_bits, neighbours);
        uint32_t lanes = neighbours ? terms->type->lanes / 2 : 1U << bits.count;
        IrValue *left = relay(b, terms, &before, &bits, 0, lanes);
        IrValue *right = relay(b, terms, &before, &bits, 1U << bit, lanes);
        terms = flagged(ir_binary(b, op, left, right), flags);
    }
    return relay(b, terms, &bits, &sums, 0, count);
}

/* Within a block each lane adds the one 1, 2, 4... before it (Hillis and Steele). Then each block
 * adds the last lane of the blocks before it (Sklansky). */
static IrValue *build_scan(IrBuilder *b, const Pack *pack, IrValue *sums) {
    uint32_t block = BLOCK_BITS / MAX(pack->type->bits, 8), count = pack->count;
    IrValue *identity = ir_identity(b->fn->module, pack->forms[0].op, sums->type);
    for (uint32_t distance = 1; distance < count; distance *= 2) {
        int32_t mask[MAX_LANES];
        for (uint32_t i = 0; i < count; i++)
            if (distance < block)
                mask[i] = (int32_t)(i % block >= distance ? i - distance : count + i);
            else
                mask[i] = (int32_t)(i & distance ? i / distance * distance - 1 : count + i);
        sums = step(b, pack, sums, ir_shuffle(b, sums, identity, mask, count));
    }
    return sums;
}

static IrValue *build_over(IrBuilder *b, const Bundle *lanes, IrValue *vector, IrValue *start) {
    int32_t mask[MAX_LANES];
    for (uint32_t i = 0; i < lanes->count; i++)
        mask[i] = (int32_t)(lanes->lanes[i].value ? i : lanes->count + i);
    return start->op == IR_POISON ? vector : ir_shuffle(b, vector, start, mask, lanes->count);
}

static IrValue *build_access(IrBuilder *b, const Pack *pack, IrValue *value) {
    const IrValue *lowest = pack->lanes[0].scalar;
    IrValue *pointer = ir_offset(b, pack->pointer, pack->offset);
    IrValue *access = value ? ir_store(b, value, pointer, lowest->align)
                            : ir_load(b, ir_vector_type(b->fn->module, pack->type, pack->count),
                                      pointer, lowest->align);
    access->scope = lowest->scope;
    access->group = lowest->group;
    return access;
}

IrValue *slp_build_operation(IrBuilder *b, const Pack *pack, IrValue **operands) {
    if (pack->kind == PACK_REDUCTION)
        return build_reduction(b, pack, operands);
    if (pack->kind == PACK_OPERATION && ir_op_is(pack->forms[0].op, OP_ASSOCIATES))
        return build_sum(b, pack, operands);
    for (uint32_t n = 0; n < pack->operands.count; n++)
        operands[n] = slp_apply_signs(b, pack->operands.items[n], operands[n]);
    switch (pack->kind) {
    case PACK_ALTERNATE: return build_alternate(b, pack, operands);
    case PACK_LOAD: return build_access(b, pack, NULL);
    case PACK_STORE: return build_access(b, pack, operands[0]);
    case PACK_BUILD: return build_over(b, pack->operands.items[0], operands[0], operands[1]);
    case PACK_FOLD:
        return slp_build_fold(b, pack->forms[0].op, pack->flags[0], operands[0], pack->count);
    case PACK_SCAN: return build_scan(b, pack, operands[0]);
    default: return build_form(b, pack, 0, operands);
    }
}
