/* Casts: between lane widths, between integers and floats, and between vectors and scalars. */
#include "x86/legalize/legalize.h"

/* Narrowing. */

static IrValue *pack_step(IrRewriter *r, IrValue *x, IrValue *y, bool to_signed) {
    static const X86Op ops[2][2] = {{X86_VPACKUSWB, X86_VPACKSSWB}, {X86_VPACKUSDW, X86_VPACKSSDW}};
    const IrType *type = ir_int_vector(r->module, x->type->bits / 2, 2 * x->type->lanes);
    return vector_machine(r, ops[x->type->bits == 32][to_signed], type, x, y, NULL);
}

static bool has_halves_apart(const IrValue *x) {
    return x->op == IR_SHUFFLE || x->op == IR_LOAD ||
           (x->op == IR_MACHINE && x->opcode == X86_VCVTTPD2DQ);
}

/* Halves the lanes with one pack instruction for each two registers. A pack works within 128-bit
 * halves, so it leaves lanes out of order; `places` follows where each of `count` lanes is. */
static IrValue *pack(IrRewriter *r, IrValue *x, bool to_signed, int32_t *places, uint32_t count) {
    uint32_t half = 128 / x->type->bits, lanes = x->type->lanes;
    /* One register is packed with itself, so that the lanes' last move can merge with later ones,
     * unless its halves are to be had apart anyway. */
    bool by_halves = lanes <= 2 * half && (lanes <= half || has_halves_apart(x));
    uint32_t step = by_halves ? half : 2 * half;
    uint32_t length = (uint32_t)round_up(lanes, 2 * step) / 2;
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, length);
    IrValue *sides[2];

    for (uint32_t side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < length; i++) {
            uint32_t start = i / step * 2 * step; /* A last register pairs with itself. */
            uint32_t from = start + (side && start + step < lanes ? step : 0) + i % step;
            mask[i] = from < lanes ? (int32_t)from : MASK_UNDEF;
        }
        sides[side] = ir_shuffle(r->b, x, NULL, mask, length);
    }

    for (uint32_t i = 0; step > half && i < count; i++) {
        uint32_t quarter = (uint32_t)places[i] / half % 4;
        places[i] += quarter == 1 ? (int32_t)half : quarter == 2 ? -(int32_t)half : 0;
    }
    return pack_step(r, sides[0], sides[1], to_signed);
}

/* Packs once or twice, and puts the lanes in order only at the end. */
static IrValue *narrow(IrRewriter *r, IrValue *x, uint32_t bits, bool first_signed,
                       bool last_signed) {
    uint32_t lanes = x->type->lanes;
    int32_t *places = NEW_ARRAY(r->arena, int32_t, lanes);
    for (uint32_t i = 0; i < lanes; i++)
        places[i] = (int32_t)i;
    while (x->type->bits > bits)
        x = pack(r, x, x->type->bits == 2 * bits ? last_signed : first_signed, places, lanes);
    return ir_shuffle(r->b, x, NULL, places, lanes);
}

IrValue *vector_narrow_signs(IrRewriter *r, IrValue *x, uint32_t bits) {
    if (x->type->bits == 64)
        x = ir_slice(r->b, vector_view(r, x, 32), 1, 2, x->type->lanes);
    return narrow(r, x, bits, true, true);
}

IrValue *vector_lower_narrow(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0];
    if (x->type->bits != 16 && x->type->bits != 32)
        return NULL;
    bool follows = x->type->bits == 16 && (x->op == IR_SNARROW || x->op == IR_UNARROW);
    return narrow(r, follows ? x->args[0] : x, inst->type->bits, x->op == IR_SNARROW,
                  inst->op == IR_SNARROW);
}

static bool is_narrow(const IrValue *x) {
    return (x->op == IR_SNARROW || x->op == IR_UNARROW) && x->type->bits <= 16;
}

/* The same narrowing as `left` and `right`, done on their operands laid end to end. */
static IrValue *narrow_together(IrRewriter *r, IrValue *left, IrValue *right, uint32_t depth) {
    if (!depth || left->op != right->op || !is_narrow(left))
        return ir_concat(r->b, left, right);
    IrValue *both = narrow_together(r, left->args[0], right->args[0], depth - 1);
    return ir_cast(r->b, left->op, both,
                   ir_int_vector(r->module, left->type->bits, both->type->lanes));
}

/* A pack takes two registers, so two narrowings of one each are done at once for a shuffle. */
IrValue *vector_merge_narrows(IrRewriter *r, IrValue *shuffle) {
    IrValue *left = shuffle->args[0], *right = shuffle->args[1];
    if (!is_narrow(left) || left->op != right->op || left == right || vector_size(left->type) > 16)
        return NULL;
    if (ir_user_count(r, left) != ir_user_count(r, right)) /* One is needed by itself anyway. */
        return NULL;
    IrValue *both = narrow_together(r, left, right, 2);
    return ir_shuffle(r->b, both, NULL, shuffle->mask, shuffle->type->lanes);
}

/* A shuffle that takes the lanes as a pack does is one, if the others only extend them. */
IrValue *vector_shuffle_as_pack(IrRewriter *r, IrValue *shuffle) {
    uint32_t bits = shuffle->type->bits, lanes = shuffle->type->lanes, half = 128 / bits;
    const IrValue *left = shuffle->args[0], *right = shuffle->args[1];
    if (left->op != IR_BITCAST || right->op != IR_BITCAST || left->type != shuffle->type ||
        bits > 16 || lanes % half)
        return NULL;

    for (uint32_t i = 0; i < lanes; i++) {
        uint32_t even = i % half * 2, from = even / half * lanes + i / half * half + even % half;
        if (shuffle->mask[i] != (int32_t)from)
            return NULL;
    }

    IrValue *x = left->args[0], *y = right->args[0];
    for (int is_signed = 0; is_signed < 2; is_signed++)
        if (x->type->bits == 2 * bits && y->type == x->type &&
            ir_fits(&r->ranges, x, bits, is_signed) && ir_fits(&r->ranges, y, bits, is_signed))
            return pack_step(r, x, y, is_signed);
    return NULL;
}

/* A pack truncates lanes that are in its range already. Beyond one register it pays to bring them
 * into range first; within one, a shuffle does as well and may merge with others. */
IrValue *vector_lower_trunc(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0];
    uint32_t bits = inst->type->bits, lanes = x->type->lanes, size = vector_size(x->type);

    if (x->type->bits == 64 && size > 32 && bits < 32)
        x = ir_slice(r->b, vector_view(r, x, 32), 0, 2, lanes);
    bool once = x->type->bits == 2 * bits;
    if (x->type->bits < 64 && size > (once ? 16 : 32)) {
        if ((inst->flags & FLAG_NSW) || ir_fits(&r->ranges, inst->args[0], bits, true))
            return narrow(r, x, bits, true, true);
        if ((inst->flags & FLAG_NUW) || ir_fits(&r->ranges, inst->args[0], bits, false))
            return narrow(r, x, bits, false, false);
        if (vector_size(x->type) > 32)
            return narrow(r, ir_binary_const(r->b, IR_AND, x, low_bits(bits)), bits, false, false);
    }
    return ir_slice(r->b, vector_view(r, x, bits), 0, x->type->bits / bits, lanes);
}

/* Integers and floats. */

IrValue *vector_lower_float_resize(IrRewriter *r, IrValue *inst) {
    X86Op op = inst->op == IR_FPEXT ? X86_VCVTPS2PD : X86_VCVTPD2PS;
    return vector_machine(r, op, inst->type, inst->args[0], NULL, NULL);
}

/* Each half of a lane becomes the fraction of a float with a fixed exponent, which is exact. Taking
 * the exponents' worth off is exact too, so only the last add rounds. */
static IrValue *to_float_by_halves(IrRewriter *r, IrValue *x, bool is_signed, const IrType *type) {
    uint32_t half = type->bits / 2;
    double unit = type->bits == 32 ? 0x1p23 : 0x1p52,
           high_unit = unit * (double)((uint64_t)1 << half);
    uint64_t low_base = ir_const_float(r->module, type->lane, unit)->bits;
    uint64_t high_base = ir_const_float(r->module, type->lane, high_unit)->bits;
    IrValue *base = vector_view(r, ir_const(r->module, x->type, low_base), half);
    IrValue *low = vector_cast(r, vector_alternate(r, vector_view(r, x, half), base), type);
    IrValue *high = ir_binary_const(r->b, IR_XOR, ir_binary_const(r->b, IR_LSHR, x, half),
                                    high_base | (uint64_t)is_signed << (half - 1));
    double excess = high_unit + unit + (is_signed ? (double)vector_sign_bit(type) : 0);
    high = ir_binary(r->b, IR_FSUB, vector_cast(r, high, type),
                     ir_const_float(r->module, type, excess));
    return ir_binary(r->b, IR_FADD, high, low);
}

IrValue *vector_lower_to_float(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0];
    const IrType *type = inst->type;
    bool is_signed = inst->op == IR_SITOFP || (inst->flags & FLAG_NNEG);
    if ((is_signed && x->type->bits <= 32) ||
        ir_fits(&r->ranges, x, is_signed ? 32 : 31, is_signed))
        return vector_machine(r, type->bits == 32 ? X86_VCVTDQ2PS : X86_VCVTDQ2PD, type,
                              ir_resize(r->b, x, 32, inst->op == IR_SITOFP), NULL, NULL);

    if (x->type->bits == type->bits)
        return to_float_by_halves(r, x, is_signed, type);
    if (type->bits == 32)
        return NULL;

    IrValue *unit = ir_const_float(r->module, type, 0x1p52);
    IrValue *biased = vector_machine(r, X86_VPOR, type, ir_resize(r->b, x, 64, false), unit, NULL);
    return ir_binary(r->b, IR_FSUB, biased, unit);
}

IrValue *vector_lower_to_int(IrRewriter *r, IrValue *inst) {
    IrValue *x = inst->args[0];
    uint32_t bits = inst->type->bits;
    if (bits == 64)
        return NULL;
    if (inst->op == IR_LRINT)
        return ir_cast(r->b, IR_FPTOSI, ir_unary(r->b, IR_RINT, x), inst->type);

    const IrType *words = ir_int_vector(r->module, 32, x->type->lanes);
    X86Op op = x->type->bits == 32 ? X86_VCVTTPS2DQ : X86_VCVTTPD2DQ;
    bool is_signed = inst->op == IR_FPTOSI;
    IrValue *small = vector_machine(r, op, words, x, NULL, NULL);
    if (x->type->bits == 32 && (x->op == IR_RINT || x->op == IR_NEARBYINT))
        small = vector_machine(r, X86_VCVTPS2DQ, words, x->args[0], NULL, NULL);
    if (bits < 32) /* What does not fit is poison. */
        return narrow(r, small, bits, is_signed, is_signed);
    if (is_signed)
        return small;

    /* From 2^31 on the conversion gives just the top bit, which also tells us to add the rest. */
    IrValue *excess = ir_binary(r->b, IR_FSUB, x, ir_const_float(r->module, x->type, 0x1p31));
    IrValue *large = vector_machine(r, op, words, excess, NULL, NULL);
    large = ir_binary(r->b, IR_AND, large, ir_binary_const(r->b, IR_ASHR, small, 31));
    return ir_binary(r->b, IR_OR, small, large);
}

/* Casts that keep the bits. */

IrValue *vector_lower_pointer_cast(IrRewriter *r, IrValue *inst) {
    IrValue *x = vector_view(r, inst->args[0], inst->args[0]->type->bits);
    return vector_cast(r, ir_resize(r->b, x, inst->type->bits, false), inst->type);
}

/* Selection moves scalars of 8, 16, 32 and 64 bits. Other integers go word by word. */
IrValue *vector_lower_bitcast(IrRewriter *r, IrValue *inst) {
    IrBuilder *b = r->b;
    IrValue *x = inst->args[0];
    const IrType *scalar = ir_is_vector(x->type) ? inst->type : x->type;
    if (ir_is_vector(scalar) || vector_has_legal_lanes(scalar))
        return inst;

    if (scalar != x->type)
        return vector_pack_lanes(r, vector_view(r, x, 64), scalar->bits);

    uint32_t count = (scalar->bits + 63) / 64;
    IrValue *words = ir_poison(r->module, ir_int_vector(r->module, 64, count));
    for (uint32_t i = 0; i < count; i++) {
        IrValue *shifted = i ? ir_binary_const(b, IR_LSHR, x, (uint64_t)64 * i) : x;
        words = ir_insert_lane(b, words, ir_resize(b, shifted, 64, false), i);
    }
    return vector_cast(r, words, inst->type);
}
