/* Vectors of i1, as lanes that are all ones or all zeros.
 *
 * A user asks for a mask at the lane width that it needs: the request is a `sext`, made once beside
 * the producer. A mask that stems from a compare is computed at the compare's width and resized;
 * any other is computed at the width asked for. */
#include "x86/legalize/legalize.h"

enum { NEGATED_FORM = 0, WIDTH_SEARCH_DEPTH = 5 };

/* The width at which a mask is cheapest to compute, or 0 if all are alike. */
static uint32_t search_width(const IrValue *mask, uint32_t depth) {
    if (ir_is_constant(mask) || !mask->arg_count || mask->op == IR_BITCAST)
        return 0;
    const IrType *source = mask->args[0]->type;
    if (mask->op != IR_SELECT && vector_has_legal_lanes(source))
        return source->bits;
    uint32_t bits = 0;
    for (uint32_t i = 0; depth && !bits && i < MIN(mask->arg_count, 3); i++)
        if (vector_is_mask(mask->args[i]->type))
            bits = search_width(mask->args[i], depth - 1);
    return bits;
}

static uint32_t natural_width(const IrValue *mask, uint32_t otherwise) {
    uint32_t bits = search_width(mask, WIDTH_SEARCH_DEPTH);
    return bits ? bits : otherwise;
}

/* With `after`, the request goes right behind that instruction. */
static IrValue *request(IrRewriter *r, IrValue *mask, uint32_t bits, const IrValue *after) {
    IrValue **made = vector_request(r, mask, bits);
    if (!*made) {
        IrBuilder builder = ir_folding_builder(r, mask);
        if (after)
            builder.before = after->next;
        *made = ir_resize(&builder, mask, bits, true);
    }
    return *made;
}

IrValue *vector_mask(IrRewriter *r, IrValue *mask, uint32_t bits) {
    if (ir_is_constant(mask) || !mask->arg_count)
        return mask->op == IR_ELEMENTS
                   ? ir_resize(r->b, mask, bits, true)
                   : ir_const(r->module, ir_int_vector(r->module, bits, mask->type->lanes), 0);
    return request(r, mask, bits, request(r, mask, natural_width(mask, bits), NULL));
}

/* Compares. */

/* A predicate for the same compare that is signed if it may be. */
static IrPredicate best_predicate(IrRewriter *r, const IrValue *compare) {
    IrPredicate predicate = compare->predicate;
    uint32_t bits = compare->args[0]->type->bits - 1;
    bool orders = predicate != ICMP_EQ && predicate != ICMP_NE;
    if (orders && !(predicate & CMP_SIGNED) && ir_fits(&r->ranges, compare->args[1], bits, false) &&
        ir_fits(&r->ranges, compare->args[0], bits, false))
        return predicate | CMP_SIGNED;
    return predicate;
}

/* AVX2 tests for equal and for signed greater; an unsigned maximum gives "at least" as well. */
static bool needs_not(IrPredicate predicate, uint32_t bits) {
    if (predicate == ICMP_EQ || predicate == ICMP_NE)
        return predicate == ICMP_NE;
    bool has_strict_form = (predicate & CMP_SIGNED) || bits == 64;
    return has_strict_form == (bool)(predicate & CMP_EQUAL);
}

static IrValue *negated_compare(IrRewriter *r, IrValue *compare, IrPredicate predicate,
                                IrValue *right) {
    IrValue **made = vector_request(r, compare, NEGATED_FORM);
    if (!*made) {
        IrBuilder builder = ir_folding_builder(r, compare);
        *made = ir_compare(&builder, predicate, compare->args[0], right);
    }
    return *made;
}

IrValue *vector_complement(IrRewriter *r, IrValue *x) {
    if (x->op == IR_XOR && ir_is_const(x->args[1], UINT64_MAX))
        return x->args[0];
    if (x->op != IR_ICMP || !ir_is_vector(x->type) || !vector_has_legal_lanes(x->args[0]->type))
        return NULL;
    IrValue *right = x->args[1];
    if (x->predicate == ICMP_SGT && ir_is_const(right, UINT64_MAX))
        return negated_compare(r, x, ICMP_SLT, ir_const(r->module, right->type, 0));
    bool inverts = needs_not(best_predicate(r, x), right->type->bits);
    return inverts ? negated_compare(r, x, ir_negate(x->predicate), right) : NULL;
}

static IrValue *compare_integers(IrRewriter *r, const IrValue *compare) {
    static const X86Op equal[] = {X86_VPCMPEQB, X86_VPCMPEQW, X86_VPCMPEQD, X86_VPCMPEQQ};
    static const X86Op greater[] = {X86_VPCMPGTB, X86_VPCMPGTW, X86_VPCMPGTD, X86_VPCMPGTQ};
    uint32_t bits = compare->args[0]->type->bits;
    IrValue *x = vector_view(r, compare->args[0], bits),
            *y = vector_view(r, compare->args[1], bits);
    const IrType *type = x->type;
    IrPredicate predicate = best_predicate(r, compare);
    bool flips = (predicate == ICMP_UGT || predicate == ICMP_ULT) && ir_is_constant(y);
    bool inverts = !flips && needs_not(predicate, bits);
    if (inverts)
        predicate = ir_negate(predicate);
    if (predicate == ICMP_UGE || predicate == ICMP_ULE) {
        y = ir_binary(r->b, predicate == ICMP_UGE ? IR_UMAX : IR_UMIN, x, y);
    } else if (predicate == ICMP_UGT || predicate == ICMP_ULT) {
        x = ir_binary_const(r->b, IR_XOR, x, vector_sign_bit(type));
        y = ir_binary_const(r->b, IR_XOR, y, vector_sign_bit(type));
    }

    if (predicate == ICMP_SLT || predicate == ICMP_ULT)
        SWAP(x, y);
    X86Op op = (predicate & CMP_EQUAL ? equal : greater)[vector_width_index(type)];
    IrValue *result = vector_machine(r, op, type, x, y, NULL);
    return inverts ? ir_binary_const(r->b, IR_XOR, result, UINT64_MAX) : result;
}

uint32_t x86_float_compare_code(IrPredicate predicate) {
    static const uint8_t immediates[] = {
        [FCMP_FALSE] = 11, [FCMP_OEQ] = 0,  [FCMP_OGT] = 14, [FCMP_OGE] = 13,
        [FCMP_OLT] = 1,    [FCMP_OLE] = 2,  [FCMP_ONE] = 12, [FCMP_ORD] = 7,
        [FCMP_UNO] = 3,    [FCMP_UEQ] = 8,  [FCMP_UGT] = 6,  [FCMP_UGE] = 5,
        [FCMP_ULT] = 9,    [FCMP_ULE] = 10, [FCMP_UNE] = 4,  [FCMP_TRUE] = 15};
    return immediates[predicate];
}

static IrValue *compare_floats(IrRewriter *r, const IrValue *compare, const IrType *type) {
    return vector_machine_imm(r, type->bits == 32 ? X86_VCMPPS : X86_VCMPPD, type, compare->args[0],
                              compare->args[1], x86_float_compare_code(compare->predicate));
}

/* Masks from the bits of an integer. */

/* Gives each lane the word of the source that holds its bit. */
static IrValue *spread_words(IrRewriter *r, const IrValue *bitcast, uint32_t bits) {
    uint32_t lanes = bitcast->type->lanes;
    IrValue *source = bitcast->args[0];
    if (!ir_is_vector(source->type) || !vector_has_legal_lanes(source->type)) {
        uint32_t total = lanes <= 32 ? 32 : (uint32_t)round_up(lanes, 64);
        source = ir_as_integer(r->b, source);
        /* The bits above the last lane's may be anything, so a plain width needs no extension. */
        if (lanes < 8 || !is_power_of_two(lanes))
            source = ir_resize(r->b, source, total, false);
        source =
            ir_cast(r->b, IR_BITCAST, source, ir_int_vector(r->module, 8, source->type->bits / 8));
    }

    int32_t *mask = NEW_ARRAY(r->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        mask[i] = (int32_t)(i / bits);
    return ir_shuffle(r->b, vector_view(r, source, bits), NULL, mask, lanes);
}

static IrValue *mask_from_bits(IrRewriter *r, const IrValue *bitcast, uint32_t bits) {
    IrValue *words = spread_words(r, bitcast, bits);
    uint64_t *numbers = vector_new_numbers(r, words->type);
    for (uint32_t i = 0; i < words->type->lanes; i++)
        numbers[i] = (uint64_t)1 << i % bits;
    IrValue *own = ir_const_lanes(r, words->type, numbers);
    IrValue *is_set = ir_compare(r->b, ICMP_EQ, ir_binary(r->b, IR_AND, words, own), own);
    return vector_mask(r, is_set, bits);
}

/* Moves the lowest bit of each lane to the top. The other bits are junk. */
static IrValue *low_bit_as_sign(IrRewriter *r, IrValue *x) {
    IrValue *words = vector_view(r, x, MAX(x->type->bits, 16));
    return vector_cast(r, ir_binary_const(r->b, IR_SHL, words, x->type->bits - 1), x->type);
}

IrValue *vector_mask_signs(IrRewriter *r, IrValue *mask, uint32_t bits) {
    bool tests_sign =
        mask->op == IR_ICMP && mask->predicate == ICMP_SLT && ir_is_const(mask->args[1], 0);
    IrValue *x = tests_sign || mask->op == IR_TRUNC ? mask->args[0] : NULL;
    if (!x || !vector_has_legal_lanes(x->type) || x->type->bits > bits)
        return vector_mask(r, mask, bits);
    x = tests_sign ? vector_view(r, x, x->type->bits) : low_bit_as_sign(r, x);
    return ir_resize(r->b, x, bits, true);
}

/* Answering a request. */

/* The logic that an operation amounts to on one bit, or IR_OP_COUNT. */
static IrOp as_logic(IrOp op) {
    // clang-format off
    switch (op) {
    case IR_AND: case IR_MUL: case IR_UMIN: case IR_SMAX: return IR_AND;
    case IR_OR: case IR_UMAX: case IR_SMIN: case IR_UADD_SAT: case IR_SADD_SAT: return IR_OR;
    case IR_XOR: case IR_ADD: case IR_SUB: return IR_XOR;
    default: return IR_OP_COUNT;
    }
    // clang-format on
}

static IrValue *produce(IrRewriter *r, IrValue *mask, const IrType *type) {
    IrBuilder *b = r->b;
    IrValue **args = mask->args;
    uint32_t bits = type->bits;
    bool from_legal = vector_has_legal_lanes(args[0]->type);
    if (as_logic(mask->op) != IR_OP_COUNT) {
        IrValue *left = vector_mask(r, args[0], bits);
        return ir_binary(r->b, as_logic(mask->op), left, vector_mask(r, args[1], bits));
    }

    if (from_legal && mask->op == IR_ICMP)
        return compare_integers(r, mask);
    if (from_legal && mask->op == IR_TRUNC)
        return vector_mask(r, ir_is_negative(r->b, low_bit_as_sign(r, args[0])), bits);

    switch (mask->op) {
    case IR_FCMP: return compare_floats(r, mask, type);
    case IR_BITCAST: return mask_from_bits(r, mask, bits);
    case IR_FREEZE: { /* A lane of poison may hold any bits. */
        IrValue *frozen = ir_unary(b, IR_FREEZE, vector_mask(r, args[0], bits));
        bool is_whole = args[0]->op == IR_ICMP || args[0]->op == IR_FCMP;
        return is_whole ? frozen : vector_mask(r, ir_is_negative(r->b, frozen), bits);
    }
    case IR_SHUFFLE: {
        IrValue *left = vector_mask(r, args[0], bits);
        return ir_shuffle(b, left, vector_mask(r, args[1], bits), mask->mask, type->lanes);
    }
    case IR_SELECT: {
        IrValue *yes = vector_mask(r, args[1], bits);
        return ir_select(b, args[0], yes, vector_mask(r, args[2], bits));
    }
    case IR_INSERT: {
        IrValue *operands[] = {vector_mask(r, args[0], bits), NULL, args[2]};
        operands[1] = ir_resize(b, args[1], bits, true);
        return ir_build(b, IR_INSERT, type, operands, 3);
    }
    case IR_PHI: {
        IrValue *phi = ir_phi(b, type);
        for (uint32_t i = 0; i < phi->arg_count; i++)
            phi->args[i] = vector_mask(r, args[i], bits);
        return phi;
    }
    default: return vector_mask(r, vector_scalarize(r, mask), bits);
    }
}

static IrValue *answer_request(IrRewriter *r, IrValue *sext) {
    IrValue *mask = sext->args[0], *request = vector_mask(r, mask, sext->type->bits);
    if (request != sext)
        return request;
    uint32_t bits = sext->type->bits, natural = natural_width(mask, bits);
    if (natural == bits)
        return produce(r, mask, sext->type);
    IrValue *lanes = vector_mask(r, mask, natural);
    return natural < bits ? ir_resize(r->b, lanes, bits, true)
                          : vector_narrow_signs(r, lanes, bits);
}

/* Masks to the bits of an integer. */

/* The sign bits of up to a register's lanes, as an i32. Unless `exact`, junk may follow them. */
static IrValue *register_signs(IrRewriter *r, IrValue *x, bool exact) {
    static const X86Op ops[] = {X86_VPMOVMSKB, X86_NO_OP, X86_VMOVMSKPS, X86_VMOVMSKPD};
    IrValue *word = vector_machine(r, ops[vector_width_index(x->type)], ir_int_type(r->module, 32),
                                   x, NULL, NULL);
    bool has_junk = vector_size(x->type) % 16 != 0;
    return exact && has_junk ? ir_binary_const(r->b, IR_AND, word, low_bits(x->type->lanes)) : word;
}

static IrValue *mask_to_bits(IrRewriter *r, IrValue *mask, uint32_t result_bits) {
    IrBuilder *b = r->b;
    uint32_t lanes = mask->type->lanes, total = MAX(result_bits, 32);
    IrValue *x = vector_mask_signs(r, mask, natural_width(mask, 8)), *result = NULL;
    if (x->type->bits == 16 || vector_size(x->type) > 64)
        x = vector_narrow_signs(r, x, 8);
    else if (x->type->bits == 64 && lanes > 4)
        x = vector_narrow_signs(r, x, 32);

    for (uint32_t first = 0, step = 256 / x->type->bits; first < lanes; first += step) {
        IrValue *part = ir_slice(b, x, first, 1, MIN(step, lanes - first));
        part = ir_resize(b, register_signs(r, part, result_bits > lanes), total, false);
        result =
            first ? ir_binary(b, IR_OR, result, ir_binary_const(b, IR_SHL, part, first)) : part;
    }
    return ir_resize(b, result, result_bits, false);
}

/* Compares the bits of a mask with all ones or with 0. Their order does not matter here, so
 * registers are combined first, and nothing is packed. */
static IrValue *compare_bits(IrRewriter *r, IrValue *mask, IrPredicate predicate, bool with_ones) {
    IrValue *complement = vector_complement(r, mask);
    if (complement) {
        mask = complement;
        with_ones = !with_ones;
    }

    uint32_t bits = natural_width(mask, 8);
    IrValue *x =
        bits == 16 ? vector_view(r, vector_mask(r, mask, 16), 8) : vector_mask_signs(r, mask, bits);
    while (vector_size(x->type) > 32) {
        uint32_t lanes = x->type->lanes, half = (uint32_t)next_power_of_two(lanes) / 2;
        IrValue *low = ir_slice(r->b, x, 0, 1, half);
        x = ir_binary(r->b, with_ones ? IR_AND : IR_OR, low,
                      ir_slice(r->b, x, lanes - half, 1, half));
    }

    IrValue *word = register_signs(r, x, true);
    uint64_t expected = with_ones ? low_bits(x->type->lanes) : 0;
    return ir_compare_const(r->b, predicate, word, expected);
}

IrValue *vector_test_mask(IrRewriter *r, IrValue *mask, bool all) {
    return compare_bits(r, mask, all ? ICMP_EQ : ICMP_NE, all);
}

/* A scalar instruction on the bits of a mask can often skip their narrow type. */
IrValue *vector_lower_mask_word(IrRewriter *r, IrValue *inst) {
    const IrValue *word = inst->arg_count ? inst->args[0] : inst;
    if (word->op != IR_BITCAST || !vector_is_mask(word->args[0]->type))
        return inst;

    IrValue *mask = word->args[0];
    bool is_equality =
        inst->op == IR_ICMP && (inst->predicate == ICMP_EQ || inst->predicate == ICMP_NE);
    if (is_equality && (ir_is_const(inst->args[1], 0) || ir_is_const(inst->args[1], UINT64_MAX)))
        return compare_bits(r, mask, inst->predicate, !ir_is_const(inst->args[1], 0));
    if (inst->op == IR_ZEXT)
        return mask_to_bits(r, mask, inst->type->bits);
    if (inst->op != IR_CTPOP || inst->type->bits >= 32)
        return inst;
    IrValue *count = ir_unary(r->b, IR_CTPOP, mask_to_bits(r, mask, 32));
    return ir_resize(r->b, count, inst->type->bits, false);
}

IrValue *vector_lower_mask_user(IrRewriter *r, IrValue *inst) {
    IrValue *mask = inst->args[0];
    const IrType *type = inst->type;
    switch (inst->op) {
    case IR_SEXT: return answer_request(r, inst);
    case IR_BITCAST:
        return ir_cast(r->b, IR_BITCAST, mask_to_bits(r, mask, mask->type->lanes), type);
    case IR_EXTRACT: {
        IrValue *operands[] = {vector_mask(r, mask, natural_width(mask, 8)), inst->args[1]};
        IrValue *lane = ir_build(r->b, IR_EXTRACT, operands[0]->type->lane, operands, 2);
        return ir_resize(r->b, lane, 1, false);
    }
    case IR_ZEXT:
    case IR_INTTOPTR:
    case IR_SITOFP:
    case IR_UITOFP: {
        IrValue *one = ir_is_float(type)
                           ? ir_const_float(r->module, type, inst->op == IR_SITOFP ? -1 : 1)
                           : ir_const(r->module, type, 1);
        return ir_select(r->b, mask, one, ir_const(r->module, type, 0));
    }
    default: return vector_scalarize(r, inst);
    }
}
