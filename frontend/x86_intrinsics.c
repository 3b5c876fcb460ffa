/* The llvm.x86.* intrinsics that portable IR can say: as an idiom, a shuffle or a few operations.
 * No later pass, nor the checker, need know them.
 *
 * An instruction on 32 bytes mostly works on each half alone, so lanes are counted by halves. */
#include "frontend/reader.h"

enum { MOST_LANES = 32, WORD = 32 | 64 | GENERAL_REGISTER };

static uint32_t lanes_per_half(const IrType *type) {
    return 128 / type->bits;
}

static IrValue *zero(const Call *c, const IrType *type) {
    return ir_const_zero(c->r->module, type);
}

static IrValue *sign_is_set(const Call *c, IrValue *x) {
    x = ir_cast(c->b, IR_BITCAST, x, ir_with_int_bits(c->r->module, x->type, x->type->bits));
    return ir_is_negative(c->b, x);
}

/* Idioms. */

static IrValue *apply(const Call *c) {
    return ir_binary(c->b, c->variant, c->args[0], c->args[1]);
}

static IrValue *sum_neighbours(const Call *c) {
    return ir_dot(c->b, c->variant, c->args[0], c->args[1]);
}

/* The first half of each operand, then the second half of each. */
static IrValue *join_halves(const Call *c) {
    const IrType *type = c->args[0]->type;
    uint32_t half = lanes_per_half(type);
    int32_t mask[2 * MOST_LANES];
    for (uint32_t i = 0; i < 2 * type->lanes; i++) {
        uint32_t run = i / half;
        mask[i] = (int32_t)(run % 2 * type->lanes + run / 2 * half + i % half);
    }
    return ir_shuffle(c->b, c->args[0], c->args[1], mask, 2 * type->lanes);
}

static IrValue *pack(const Call *c) {
    IrValue *joined = join_halves(c);
    const IrType *narrow = ir_with_int_bits(c->r->module, joined->type, joined->type->bits / 2);
    return ir_build(c->b, c->variant, narrow, &joined, 1);
}

static IrValue *horizontal(const Call *c) {
    IrValue *joined = join_halves(c), *even = ir_slice(c->b, joined, 0, 2, c->type->lanes);
    return ir_binary(c->b, c->variant, even, ir_slice(c->b, joined, 1, 2, c->type->lanes));
}

static IrValue *shuffle_bytes(const Call *c) {
    IrValue *indices = ir_binary_const(c->b, IR_AND, c->args[1], 15), *bytes = NULL;
    for (uint32_t first = 0; first < c->type->lanes; first += 16) {
        IrValue *table = ir_slice(c->b, c->args[0], first, 1, 16);
        IrValue *half = ir_binary(c->b, IR_LOOKUP, table, ir_slice(c->b, indices, first, 1, 16));
        bytes = bytes ? ir_concat(c->b, bytes, half) : half;
    }
    return ir_select(c->b, sign_is_set(c, c->args[1]), zero(c, c->type), bytes);
}

/* Shifts and masks. */

/* x86 takes a count of any size: too large a one shifts everything out. */
static IrValue *shift(const Call *c, IrValue *x, IrOp op, IrValue *count) {
    uint32_t bits = x->type->bits;
    IrValue *safe = op == IR_ASHR ? ir_binary_const(c->b, IR_UMIN, count, bits - 1) : count;
    safe = ir_resize(c->b, safe, bits, false);
    if (safe->type != x->type)
        safe = ir_splat(c->b, safe, x->type->lanes);
    IrValue *shifted = ir_binary(c->b, op, x, safe);
    if (op == IR_ASHR)
        return shifted;
    return ir_select(c->b, ir_compare_const(c->b, ICMP_ULT, count, bits), shifted,
                     zero(c, x->type));
}

static IrValue *shift_by_argument(const Call *c) {
    return shift(c, c->args[0], c->variant, c->args[1]);
}

static IrValue *shift_by_low_word(const Call *c) {
    const IrType *words = ir_int_vector(c->r->module, 64, 2);
    if (c->args[1]->type != ir_vector_type(c->r->module, c->type->lane, lanes_per_half(c->type)))
        return NULL;
    IrValue *count = ir_extract(c->b, ir_cast(c->b, IR_BITCAST, c->args[1], words), 0);
    return shift(c, c->args[0], c->variant, count);
}

static IrValue *blend(const Call *c) {
    return ir_select(c->b, sign_is_set(c, c->args[2]), c->args[1], c->args[0]);
}

static IrValue *gather_signs(const Call *c) {
    return ir_resize(c->b, ir_as_integer(c->b, sign_is_set(c, c->args[0])), 32, false);
}

/* The variant is what to flip in the first operand. */
static IrValue *test_bits(const Call *c) {
    IrValue *first = ir_binary_const(c->b, IR_XOR, c->args[0], (uint64_t)c->variant);
    IrValue *shared = ir_binary(c->b, IR_AND, first, c->args[1]);
    IrValue *any = ir_reduce(c->b, IR_OR, shared);
    return ir_resize(c->b, ir_compare_const(c->b, ICMP_ULT, any, 1), 32, false);
}

/* Whether the mask has an integer for each lane of `data`, a whole register of 32- or 64-bit lanes.
 */
static bool masks_lanes(const Call *c, const IrType *data) {
    return (data->bits == 32 || data->bits == 64) && ir_is_vector(data) &&
           c->args[1]->type == ir_with_int_bits(c->r->module, data, data->bits);
}

static IrValue *access_lanes(const Call *c) {
    bool stores = c->variant == IR_MASKED_STORE;
    if (!masks_lanes(c, stores ? c->args[2]->type : c->type))
        return NULL;
    IrValue *mask = sign_is_set(c, c->args[1]), *access = NULL;
    if (stores)
        access =
            ir_build(c->b, c->variant, c->type, (IrValue *[]){c->args[2], c->args[0], mask}, 3);
    else
        access = ir_build(c->b, c->variant, c->type,
                          (IrValue *[]){c->args[0], mask, zero(c, c->type)}, 3);
    access->align = 1;
    return access;
}

/* Floats. */

static IrValue *replace_low_lane(const Call *c, IrValue *from) {
    return ir_insert_lane(c->b, c->args[0], ir_extract(c->b, from, 0), 0);
}

/* On a NaN or a tie, x86 gives the second operand. */
static IrValue *extreme(const Call *c) {
    IrValue *x = c->args[0], *y = c->args[1];
    return ir_select(c->b, ir_compare(c->b, c->variant, x, y), x, y);
}

static IrValue *extreme_of_low_lane(const Call *c) {
    return replace_low_lane(c, extreme(c));
}

static IrValue *subtract_and_add(const Call *c) {
    int32_t mask[MOST_LANES];
    for (uint32_t i = 0; i < c->type->lanes; i++)
        mask[i] = (int32_t)(i + i % 2 * c->type->lanes);
    IrValue *differences = ir_binary(c->b, IR_FSUB, c->args[0], c->args[1]);
    IrValue *sums = ir_binary(c->b, IR_FADD, c->args[0], c->args[1]);
    return ir_shuffle(c->b, differences, sums, mask, c->type->lanes);
}

/* The variant is the index of the argument to round. The mode follows it. */
static IrValue *round_in_mode(const Call *c) {
    static const IrOp modes[] = {IR_ROUNDEVEN, IR_FLOOR, IR_CEIL, IR_FTRUNC};
    uint64_t mode = 0;
    if (!ir_match_const(c->args[c->variant + 1], &mode))
        return NULL;
    IrValue *rounded =
        ir_unary(c->b, mode & 4 ? IR_NEARBYINT : modes[mode & 3], c->args[c->variant]);
    return c->variant ? replace_low_lane(c, rounded) : rounded;
}

/* Two doubles fill only half of a result. */
static IrValue *pad_with_zeros(const Call *c, IrValue *x) {
    return x->type->lanes < c->type->lanes ? ir_concat(c->b, x, zero(c, x->type)) : x;
}

/* A NaN, or a number out of range, gives the least integer. The variant says whether to round. */
static IrValue *to_integer(const Call *c) {
    IrModule *module = c->r->module;
    uint32_t bits = c->type->bits;
    if (!ir_is_int(c->type) || (bits != 32 && bits != 64))
        return NULL;
    IrValue *x = ir_is_vector(c->type) ? c->args[0] : ir_extract(c->b, c->args[0], 0);
    if (c->variant)
        x = ir_unary(c->b, IR_RINT, x);

    uint64_t least = (uint64_t)1 << (bits - 1);
    IrValue *size = ir_unary(c->b, IR_FABS, x);
    IrValue *fits =
        ir_compare(c->b, FCMP_OLT, size, ir_const_float(module, x->type, (double)least));
    IrValue *number = ir_cast(c->b, IR_FPTOSI, x, ir_with_int_bits(module, x->type, bits));
    return pad_with_zeros(c, ir_select(c->b, fits, number, ir_const(module, number->type, least)));
}

static IrValue *to_single(const Call *c) {
    const IrType *type =
        ir_with_lane(c->r->module, c->args[0]->type, ir_float_type(c->r->module, 32));
    return pad_with_zeros(c, ir_cast(c->b, IR_FPTRUNC, c->args[0], type));
}

/* BMI. */

static IrValue *keep_low_bits(const Call *c, IrValue *x, IrValue *count) {
    IrValue *ones = ir_const(c->r->module, c->type, UINT64_MAX);
    IrValue *high = shift(c, ones, IR_SHL, ir_binary_const(c->b, IR_AND, count, 255));
    return ir_binary(c->b, IR_AND, x, ir_binary(c->b, IR_XOR, high, ones));
}

static IrValue *clear_high_bits(const Call *c) {
    return keep_low_bits(c, c->args[0], c->args[1]);
}

static IrValue *extract_field(const Call *c) {
    IrValue *field = shift(c, c->args[0], IR_LSHR, ir_binary_const(c->b, IR_AND, c->args[1], 255));
    return keep_low_bits(c, field, ir_binary_const(c->b, IR_LSHR, c->args[1], 8));
}

/* The names of an instruction on 16 bytes and of its twin on 32. */
#define INTEGER(set, name) "x86." set "." name " x86.avx2." name " "
#define SUFFIXED(set, name) "x86." set "." name ".128 x86.avx2." name " "
#define FLOATS(set, name) "x86." set "." name " x86.avx." name ".256 "
#define SHIFTS(name) \
    INTEGER("sse2", name ".w") INTEGER("sse2", name ".d") INTEGER("sse2", name ".q")
#define BY_LANE(name) "x86.avx2." name " x86.avx2." name ".256 "
#define MASKED(name) \
    FLOATS("avx", name ".ps") FLOATS("avx", name ".pd") BY_LANE(name ".d") BY_LANE(name ".q")

// clang-format off
const Expansion x86_expansions[] = {
    {INTEGER("sse2", "pavg.b") INTEGER("sse2", "pavg.w"), "T:TT", OP_INT, IR_AVERAGE, apply, 8 | 16},
    {INTEGER("sse2", "pmulh.w"), "T:TT", OP_INT, IR_SMUL_HIGH, apply, 16},
    {INTEGER("sse2", "pmulhu.w"), "T:TT", OP_INT, IR_UMUL_HIGH, apply, 16},
    {SUFFIXED("ssse3", "pmul.hr.sw"), "T:TT", OP_INT, IR_MUL_ROUND, apply, 16},
    {SUFFIXED("ssse3", "psign.b") SUFFIXED("ssse3", "psign.w") SUFFIXED("ssse3", "psign.d"),
     "T:TT", OP_INT, IR_APPLY_SIGN, apply, 8 | 16 | 32},
    {INTEGER("sse2", "pmadd.wd"), "*:TT", OP_INT, IR_DOT_WORDS, sum_neighbours, 16},
    {SUFFIXED("ssse3", "pmadd.ub.sw"), "*:TT", OP_INT, IR_DOT_BYTES, sum_neighbours, 8},
    {INTEGER("sse2", "psad.bw"), "*:TT", OP_INT, IR_SUM_DIFFS, sum_neighbours, 8},
    {SUFFIXED("sse2", "packsswb") SUFFIXED("sse2", "packssdw"), "*:TT", OP_INT, IR_SNARROW, pack, 16 | 32},
    {SUFFIXED("sse2", "packuswb") INTEGER("sse41", "packusdw"), "*:TT", OP_INT, IR_UNARROW, pack, 16 | 32},
    {SUFFIXED("ssse3", "phadd.w") SUFFIXED("ssse3", "phadd.d"), "T:TT", OP_INT, IR_ADD, horizontal, 16 | 32},
    {SUFFIXED("ssse3", "phsub.w") SUFFIXED("ssse3", "phsub.d"), "T:TT", OP_INT, IR_SUB, horizontal, 16 | 32},
    {SUFFIXED("ssse3", "phadd.sw"), "T:TT", OP_INT, IR_SADD_SAT, horizontal, 16},
    {SUFFIXED("ssse3", "phsub.sw"), "T:TT", OP_INT, IR_SSUB_SAT, horizontal, 16},
    {SUFFIXED("ssse3", "pshuf.b"), "T:TT", OP_INT, 0, shuffle_bytes, 8},

    {SHIFTS("pslli"), "T:Tw", OP_INT, IR_SHL, shift_by_argument, 16 | 32 | 64},
    {SHIFTS("psrli"), "T:Tw", OP_INT, IR_LSHR, shift_by_argument, 16 | 32 | 64},
    {SHIFTS("psrai"), "T:Tw", OP_INT, IR_ASHR, shift_by_argument, 16 | 32},
    {SHIFTS("psll"), "T:T*", OP_INT, IR_SHL, shift_by_low_word, 16 | 32 | 64},
    {SHIFTS("psrl"), "T:T*", OP_INT, IR_LSHR, shift_by_low_word, 16 | 32 | 64},
    {SHIFTS("psra"), "T:T*", OP_INT, IR_ASHR, shift_by_low_word, 16 | 32},
    {BY_LANE("psllv.d") BY_LANE("psllv.q"), "T:TT", OP_INT, IR_SHL, shift_by_argument, 32 | 64},
    {BY_LANE("psrlv.d") BY_LANE("psrlv.q"), "T:TT", OP_INT, IR_LSHR, shift_by_argument, 32 | 64},
    {BY_LANE("psrav.d"), "T:TT", OP_INT, IR_ASHR, shift_by_argument, 32},
    {INTEGER("sse41", "pblendvb"), "T:TTT", OP_INT, 0, blend, 8},
    {"x86.sse41.blendvps x86.sse41.blendvpd x86.avx.blendv.ps.256 x86.avx.blendv.pd.256",
     "T:TTT", OP_FLOAT, 0, blend, 32 | 64},
    {SUFFIXED("sse2", "pmovmskb"), "w:T", OP_INT, 0, gather_signs, 8},
    {FLOATS("sse", "movmsk.ps") FLOATS("sse2", "movmsk.pd"), "w:T", OP_FLOAT, 0, gather_signs, 32 | 64},
    {FLOATS("sse41", "ptestz"), "w:TT", OP_INT, 0, test_bits, 64},
    {FLOATS("sse41", "ptestc"), "w:TT", OP_INT, -1, test_bits, 64},
    {MASKED("maskload"), "*:p*", 0, IR_MASKED_LOAD, access_lanes, 0},
    {MASKED("maskstore"), "v:p**", 0, IR_MASKED_STORE, access_lanes, 0},

    {FLOATS("sse", "min.ps") FLOATS("sse2", "min.pd"), "T:TT", OP_FLOAT, FCMP_OLT, extreme, 32 | 64},
    {FLOATS("sse", "max.ps") FLOATS("sse2", "max.pd"), "T:TT", OP_FLOAT, FCMP_OGT, extreme, 32 | 64},
    {"x86.sse.min.ss x86.sse2.min.sd", "T:TT", OP_FLOAT, FCMP_OLT, extreme_of_low_lane, 32 | 64},
    {"x86.sse.max.ss x86.sse2.max.sd", "T:TT", OP_FLOAT, FCMP_OGT, extreme_of_low_lane, 32 | 64},
    {FLOATS("sse3", "hadd.ps") FLOATS("sse3", "hadd.pd"), "T:TT", OP_FLOAT, IR_FADD, horizontal, 32 | 64},
    {FLOATS("sse3", "hsub.ps") FLOATS("sse3", "hsub.pd"), "T:TT", OP_FLOAT, IR_FSUB, horizontal, 32 | 64},
    {FLOATS("sse3", "addsub.ps") FLOATS("sse3", "addsub.pd"), "T:TT", OP_FLOAT, 0, subtract_and_add, 32 | 64},
    {FLOATS("sse41", "round.ps") FLOATS("sse41", "round.pd"), "T:Tw", OP_FLOAT, 0, round_in_mode, 32 | 64},
    {"x86.sse41.round.ss x86.sse41.round.sd", "T:TTw", OP_FLOAT, 1, round_in_mode, 32 | 64},
    {"x86.sse.cvtss2si x86.sse.cvtss2si64 x86.sse2.cvtsd2si x86.sse2.cvtsd2si64 x86.sse2.cvtps2dq "
     "x86.sse2.cvtpd2dq x86.avx.cvt.ps2dq.256 x86.avx.cvt.pd2dq.256",
     "*:T", OP_FLOAT, true, to_integer, 32 | 64},
    {"x86.sse.cvttss2si x86.sse.cvttss2si64 x86.sse2.cvttsd2si x86.sse2.cvttsd2si64 x86.sse2.cvttps2dq "
     "x86.sse2.cvttpd2dq x86.avx.cvtt.ps2dq.256 x86.avx.cvtt.pd2dq.256",
     "*:T", OP_FLOAT, false, to_integer, 32 | 64},
    {"x86.sse2.cvtpd2ps x86.avx.cvt.pd2.ps.256", "*:T", OP_FLOAT, 0, to_single, 64},

    {"x86.bmi.bzhi.32 x86.bmi.bzhi.64", "T:TT", OP_INT, 0, clear_high_bits, WORD},
    {"x86.bmi.bextr.32 x86.bmi.bextr.64", "T:TT", OP_INT, 0, extract_field, WORD},
    {"x86.bmi.pext.32 x86.bmi.pext.64", "T:TT", OP_INT, IR_GATHER_BITS, apply, WORD},
    {"x86.bmi.pdep.32 x86.bmi.pdep.64", "T:TT", OP_INT, IR_SCATTER_BITS, apply, WORD},
    {0},
};
// clang-format on
