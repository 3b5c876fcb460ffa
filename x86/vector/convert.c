/* Casts: between lane widths, between integers and floats, and between vectors and scalars. */
#include "x86/vector/legalize.h"

/* Where a shuffle can put each lane at the top of its wide lane without crossing a 128-bit half, an
 * arithmetic shift extends it. That beats gathering the lanes for vpmovsx. */
static IrValue *extend_in_place(Legalizer *l, const IrValue *shuffle, const IrType *type) {
    uint32_t bits = shuffle->type->bits, ratio = type->bits / bits, moved = 0;
    int32_t *mask = NEW_ARRAY(l->arena, int32_t, type->lanes *ratio);
    memset(mask, MASK_UNDEF, type->lanes * ratio * sizeof *mask);
    for (uint32_t i = 0; i < type->lanes; i++) {
        uint32_t from = (uint32_t)shuffle->mask[i] % shuffle->args[0]->type->lanes;
        if (shuffle->mask[i] >= 0 && from * bits / 128 % 2 != i * type->bits / 128 % 2)
            return NULL;
        mask[(i + 1) * ratio - 1] = shuffle->mask[i];
        moved += i && shuffle->mask[i] != shuffle->mask[i - 1] + 1;
    }
    if (!moved)
        return NULL;
    IrValue *spread =
        ir_shuffle(l->builder, shuffle->args[0], shuffle->args[1], mask, type->lanes * ratio);
    return vector_op_const(l, IR_ASHR, vector_cast(l, spread, type), type->bits - bits);
}

IrValue *vector_lower_extend(Legalizer *l, IrValue *inst) {
    IrValue *x = inst->args[0];
    if ((x->op == IR_ZEXT || x->op == inst->op) && vector_has_legal_lanes(x->args[0]->type))
        return vector_resize(l, x->args[0], inst->type->bits, x->op == IR_SEXT);
    bool may_shift = inst->op == IR_SEXT && x->op == IR_SHUFFLE && inst->type->bits < 64;
    IrValue *shifted = may_shift ? extend_in_place(l, x, inst->type) : NULL;
    return shifted ? shifted : inst;
}

/* Narrowing. */

static bool has_halves_apart(const IrValue *x) {
    return x->op == IR_SHUFFLE || x->op == IR_LOAD ||
           (x->op == IR_MACHINE && x->opcode == X86_VCVTTPD2DQ);
}

/* Halves the lanes with one pack instruction for each two registers. A pack works within 128-bit
 * halves, so it leaves lanes out of order; `places` follows where each of `count` lanes is. */
static IrValue *pack(Legalizer *l, IrValue *x, bool to_signed, int32_t *places, uint32_t count) {
    static const X86Op ops[2][2] = {{X86_VPACKUSWB, X86_VPACKSSWB}, {X86_VPACKUSDW, X86_VPACKSSDW}};
    uint32_t bits = x->type->bits, half = 128 / bits, lanes = x->type->lanes;
    /* One register is packed with itself, so that the lanes' last move can merge with later ones,
     * unless its halves are to be had apart anyway. */
    bool by_halves = lanes <= 2 * half && (lanes <= half || has_halves_apart(x));
    uint32_t step = by_halves ? half : 2 * half;
    uint32_t length = (uint32_t)round_up(lanes, 2 * step) / 2;
    int32_t *mask = NEW_ARRAY(l->arena, int32_t, length);
    IrValue *sides[2];
    for (uint32_t side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < length; i++) {
            uint32_t start = i / step * 2 * step; /* A last register pairs with itself. */
            uint32_t from = start + (side && start + step < lanes ? step : 0) + i % step;
            mask[i] = from < lanes ? (int32_t)from : MASK_UNDEF;
        }
        sides[side] = ir_shuffle(l->builder, x, NULL, mask, length);
    }
    for (uint32_t i = 0; step > half && i < count; i++) {
        uint32_t quarter = (uint32_t)places[i] / half % 4;
        places[i] += quarter == 1 ? (int32_t)half : quarter == 2 ? -(int32_t)half : 0;
    }
    return vector_machine(l, ops[bits == 32][to_signed], vector_int_type(l, bits / 2, 2 * length),
                          sides[0], sides[1], NULL);
}

/* Packs once or twice, and puts the lanes in order only at the end. */
static IrValue *narrow(Legalizer *l, IrValue *x, uint32_t bits, bool first_signed,
                       bool last_signed) {
    uint32_t lanes = x->type->lanes;
    int32_t *places = NEW_ARRAY(l->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        places[i] = (int32_t)i;
    while (x->type->bits > bits)
        x = pack(l, x, x->type->bits == 2 * bits ? last_signed : first_signed, places, lanes);
    return ir_shuffle(l->builder, x, NULL, places, lanes);
}

IrValue *vector_narrow_signs(Legalizer *l, IrValue *x, uint32_t bits) {
    if (x->type->bits == 64)
        x = ir_slice(l->builder, vector_view(l, x, 32), 1, 2, x->type->lanes);
    return narrow(l, x, bits, true, true);
}

IrValue *vector_lower_narrow(Legalizer *l, IrValue *inst) {
    IrValue *x = inst->args[0];
    if (x->type->bits != 16 && x->type->bits != 32)
        return NULL;
    bool follows = x->type->bits == 16 && (x->op == IR_SNARROW || x->op == IR_UNARROW);
    return narrow(l, follows ? x->args[0] : x, inst->type->bits, x->op == IR_SNARROW,
                  inst->op == IR_SNARROW);
}

static bool is_narrow(const IrValue *x) {
    return (x->op == IR_SNARROW || x->op == IR_UNARROW) && x->type->bits <= 16;
}

/* The same narrowing as `left` and `right`, done on their operands laid end to end. */
static IrValue *narrow_together(Legalizer *l, IrValue *left, IrValue *right, uint32_t depth) {
    if (!depth || left->op != right->op || !is_narrow(left))
        return ir_concat(l->builder, left, right);
    IrValue *both = narrow_together(l, left->args[0], right->args[0], depth - 1);
    return ir_cast(l->builder, left->op, both,
                   vector_int_type(l, left->type->bits, both->type->lanes));
}

/* A pack takes two registers, so two narrowings of one each are done at once for a shuffle. */
IrValue *vector_merge_narrows(Legalizer *l, IrValue *shuffle) {
    IrValue *left = shuffle->args[0], *right = shuffle->args[1];
    if (!is_narrow(left) || left->op != right->op || left == right || vector_size(left->type) > 16)
        return NULL;
    uint32_t users = ir_use_count(&l->uses, left);
    for (uint32_t n = 0; n < MIN(users, 4); n++) {
        const IrValue *user = ir_user(&l->uses, left, n);
        if (user->op != IR_SHUFFLE || user->args[0] != left || user->args[1] != right)
            return NULL;
    }
    IrValue *both = narrow_together(l, left, right, 2);
    return ir_shuffle(l->builder, both, NULL, shuffle->mask, shuffle->type->lanes);
}

/* A pack truncates lanes that are in its range already. Beyond one register it pays to bring them
 * into range first; within one, a shuffle does as well and may merge with others. */
IrValue *vector_lower_trunc(Legalizer *l, IrValue *inst) {
    IrValue *x = inst->args[0];
    uint32_t bits = inst->type->bits, lanes = x->type->lanes, size = vector_size(x->type);
    if (x->op == IR_TRUNC && vector_has_legal_lanes(x->args[0]->type))
        return vector_resize(l, x->args[0], bits, false);
    if (x->type->bits == 64 && size > 32 && bits < 32)
        x = ir_slice(l->builder, vector_view(l, x, 32), 0, 2, lanes);
    bool once = x->type->bits == 2 * bits;
    if (x->type->bits < 64 && size > (once ? 16 : 32)) {
        if ((inst->flags & FLAG_NSW) || ir_fits(&l->ranges, inst->args[0], bits, true))
            return narrow(l, x, bits, true, true);
        if ((inst->flags & FLAG_NUW) || ir_fits(&l->ranges, inst->args[0], bits, false))
            return narrow(l, x, bits, false, false);
        if (vector_size(x->type) > 32)
            return narrow(l, vector_op_const(l, IR_AND, x, low_bits(bits)), bits, false, false);
    }
    return ir_slice(l->builder, vector_view(l, x, bits), 0, x->type->bits / bits, lanes);
}

/* Integers and floats. */

IrValue *vector_lower_float_resize(Legalizer *l, IrValue *inst) {
    X86Op op = inst->op == IR_FPEXT ? X86_VCVTPS2PD : X86_VCVTPD2PS;
    return vector_machine(l, op, inst->type, inst->args[0], NULL, NULL);
}

/* Each half of a lane becomes the fraction of a float with a fixed exponent, which is exact. Taking
 * the exponents' worth off is exact too, so only the last add rounds. */
static IrValue *to_float_by_halves(Legalizer *l, IrValue *x, bool is_signed, const IrType *type) {
    uint32_t half = type->bits / 2;
    double unit = type->bits == 32 ? 0x1p23 : 0x1p52,
           high_unit = unit * (double)((uint64_t)1 << half);
    uint64_t low_base = ir_const_float(l->module, type->lane, unit)->bits;
    uint64_t high_base = ir_const_float(l->module, type->lane, high_unit)->bits;
    IrValue *base = vector_view(l, ir_const(l->module, x->type, low_base), half);
    IrValue *low = vector_cast(l, vector_alternate(l, vector_view(l, x, half), base), type);
    IrValue *high = vector_op_const(l, IR_XOR, vector_op_const(l, IR_LSHR, x, half),
                                    high_base | (uint64_t)is_signed << (half - 1));
    double excess = high_unit + unit + (is_signed ? (double)vector_sign_bit(type) : 0);
    high = ir_binary(l->builder, IR_FSUB, vector_cast(l, high, type),
                     ir_const_float(l->module, type, excess));
    return ir_binary(l->builder, IR_FADD, high, low);
}

/* Only signed lanes convert, one by one. A lane with its top bit set is halved first, keeping its
 * lowest bit for the rounding, and doubled after. */
static IrValue *large_to_single(Legalizer *l, IrValue *x, const IrType *type) {
    IrBuilder *b = l->builder;
    IrValue *is_large = vector_is_negative(l, x), *lowest = vector_op_const(l, IR_AND, x, 1);
    IrValue *halved = vector_op(l, IR_OR, vector_op_const(l, IR_LSHR, x, 1), lowest);
    IrValue *real = ir_cast(b, IR_SITOFP, ir_select(b, is_large, halved, x), type);
    return ir_select(b, is_large, ir_binary(b, IR_FADD, real, real), real);
}

IrValue *vector_lower_to_float(Legalizer *l, IrValue *inst) {
    IrValue *x = inst->args[0];
    const IrType *type = inst->type;
    bool is_signed = inst->op == IR_SITOFP || (inst->flags & FLAG_NNEG);
    if ((is_signed && x->type->bits <= 32) ||
        ir_fits(&l->ranges, x, is_signed ? 32 : 31, is_signed))
        return vector_machine(l, type->bits == 32 ? X86_VCVTDQ2PS : X86_VCVTDQ2PD, type,
                              vector_resize(l, x, 32, inst->op == IR_SITOFP), NULL, NULL);
    if (x->type->bits == type->bits)
        return to_float_by_halves(l, x, is_signed, type);
    if (type->bits == 32)
        return is_signed ? NULL : large_to_single(l, x, type);
    IrValue *unit = ir_const_float(l->module, type, 0x1p52);
    IrValue *biased = vector_machine(l, X86_VPOR, type, vector_resize(l, x, 64, false), unit, NULL);
    return ir_binary(l->builder, IR_FSUB, biased, unit);
}

IrValue *vector_lower_to_int(Legalizer *l, IrValue *inst) {
    IrValue *x = inst->args[0];
    uint32_t bits = inst->type->bits;
    if (bits == 64)
        return NULL;
    if (inst->op == IR_LRINT)
        return ir_cast(l->builder, IR_FPTOSI, ir_unary(l->builder, IR_RINT, x), inst->type);
    const IrType *words = vector_int_type(l, 32, x->type->lanes);
    X86Op op = x->type->bits == 32 ? X86_VCVTTPS2DQ : X86_VCVTTPD2DQ;
    bool is_signed = inst->op == IR_FPTOSI;
    IrValue *small = vector_machine(l, op, words, x, NULL, NULL);
    if (x->type->bits == 32 && (x->op == IR_RINT || x->op == IR_NEARBYINT))
        small = vector_machine(l, X86_VCVTPS2DQ, words, x->args[0], NULL, NULL);
    if (bits < 32) /* What does not fit is poison. */
        return narrow(l, small, bits, is_signed, is_signed);
    if (is_signed)
        return small;
    /* From 2^31 on the conversion gives just the top bit, which also tells us to add the rest. */
    IrValue *excess = ir_binary(l->builder, IR_FSUB, x, ir_const_float(l->module, x->type, 0x1p31));
    IrValue *large = vector_machine(l, op, words, excess, NULL, NULL);
    large = vector_op(l, IR_AND, large, vector_op_const(l, IR_ASHR, small, 31));
    return vector_op(l, IR_OR, small, large);
}

/* Casts that keep the bits. */

IrValue *vector_lower_pointer_cast(Legalizer *l, IrValue *inst) {
    IrValue *x = vector_view(l, inst->args[0], inst->args[0]->type->bits);
    return vector_cast(l, vector_resize(l, x, inst->type->bits, false), inst->type);
}

/* Selection moves scalars of 8, 16, 32 and 64 bits. Other integers go word by word. */
IrValue *vector_lower_bitcast(Legalizer *l, IrValue *inst) {
    IrBuilder *b = l->builder;
    IrValue *x = inst->args[0];
    const IrType *scalar = ir_is_vector(x->type) ? inst->type : x->type;
    if (ir_is_vector(scalar) || vector_has_legal_lanes(scalar))
        return inst;
    uint32_t count = (scalar->bits + 63) / 64;
    if (scalar == x->type) {
        IrValue *words = ir_poison(l->module, vector_int_type(l, 64, count));
        for (uint32_t i = 0; i < count; i++) {
            IrValue *shifted = i ? ir_binary_const(b, IR_LSHR, x, (uint64_t)64 * i) : x;
            words = ir_insert_lane(b, words, ir_resize(b, shifted, 64, false), i);
        }
        return vector_cast(l, words, inst->type);
    }
    IrValue *words = vector_view(l, x, 64), *result = NULL;
    for (uint32_t i = 0; i < count; i++) {
        IrValue *word = ir_resize(b, vector_lane(l, words, i), scalar->bits, false);
        result = i ? ir_binary(b, IR_OR, result, ir_binary_const(b, IR_SHL, word, (uint64_t)64 * i))
                   : word;
    }
    return result;
}
