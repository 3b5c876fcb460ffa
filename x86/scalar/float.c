/* Scalar floating point: arithmetic, conversions, selects and calls of the C library. */
#include <math.h>

#include "x86/scalar/scalar.h"

enum { ROUND_NEAREST = 8, ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO, ROUND_QUIETLY, ROUND_AS_SET = 4 };

static X86Reg sign_mask(X86Selector *s, const IrType *type, bool inverted) {
    uint64_t sign = (uint64_t)1 << (type->bits - 1);
    return x86_splat_constant(s, inverted ? ~sign : sign, type->bits, 16);
}

static X86Reg blend(X86Selector *s, const IrType *type, X86Reg mask, X86Reg yes, X86Reg no) {
    return x86_add_inst(s, type->bits == 64 ? X86_VBLENDVPD : X86_VBLENDVPS, 16, no, yes, mask, 0)
        ->result;
}

static X86Reg compare_mask(X86Selector *s, const IrType *type, IrPredicate predicate, X86Reg a,
                           X86Reg b) {
    static const uint8_t codes[] = {11, 0, 14, 13, 1, 2, 12, 7, 3, 8, 6, 5, 9, 10, 4, 15};
    return x86_op_imm(s, x86_float_op(X86_VCMPSS, type), 16, a, b, codes[predicate]);
}

static X86Reg move_in(X86Selector *s, uint32_t size, X86Reg bits) {
    return x86_op(s, size == 8 ? X86_VMOVQ : X86_VMOVD, size, bits, 0);
}

static bool is_number(const IrValue *value) {
    return value->op == IR_CONST && !isnan(ir_float_value(value));
}

/* `x < y ? x : y` is exactly what vminss does, with NaNs and zeros too. Returns 0 for no match. */
static X86Reg match_extreme(X86Selector *s, const IrValue *select) {
    const IrValue *test = select->args[0];
    IrValue *x = select->args[1], *y = select->args[2];
    IrPredicate predicate = test->predicate;
    if (predicate & CMP_UNORDERED) {
        predicate = ir_negate(predicate);
        SWAP(x, y);
    }
    if (test->args[0] == y && test->args[1] == x)
        predicate = ir_mirror(predicate);
    else if (test->args[0] != x || test->args[1] != y)
        return 0;
    if (select->flags & FLAG_NSZ || (is_number(y) && ir_float_value(y) != 0))
        predicate &= ~CMP_EQUAL; /* Equal values then have equal bits, or it does not matter. */
    if (predicate != FCMP_OLT && predicate != FCMP_OGT)
        return 0;
    return x86_binary(s, x86_float_op(predicate == FCMP_OLT ? X86_VMINSS : X86_VMAXSS, x->type), 16,
                      x, y);
}

static X86Reg choose(X86Selector *s, const IrValue *select) {
    IrValue *test = select->args[0], *x = select->args[1], *y = select->args[2];
    const IrType *type = select->type;
    X86Reg yes = x86_reg(s, x), no = x86_reg(s, y), mask;
    if (test->op == IR_FCMP && test->args[0]->type->bits >= type->bits) {
        X86Reg extreme = match_extreme(s, select), a = x86_reg(s, test->args[0]);
        if (extreme)
            return extreme;
        mask = compare_mask(s, test->args[0]->type, test->predicate, a, x86_reg(s, test->args[1]));
    } else {
        mask = move_in(s, type->bits / 8, x86_extended(s, test, true, type->bits / 8));
    }
    if (ir_is_const(y, 0))
        return x86_op(s, X86_VANDPS, 16, mask, yes);
    return ir_is_const(x, 0) ? x86_op(s, X86_VANDNPS, 16, mask, no) : blend(s, type, mask, yes, no);
}

void x86_choose_float(X86Selector *s, IrValue *select) {
    x86_set_reg(s, select, choose(s, select));
}

/* vminss gives its second operand if either is a NaN, or both are zeros. */
static X86Reg select_extreme(X86Selector *s, const IrValue *inst) {
    const IrType *type = inst->type;
    IrValue *x = inst->args[0], *y = inst->args[1];
    bool is_min = inst->op == IR_MINNUM || inst->op == IR_MINIMUM;
    bool keeps_nan = inst->op == IR_MINIMUM || inst->op == IR_MAXIMUM;
    X86Op op = x86_float_op(is_min ? X86_VMINSS : X86_VMAXSS, type);
    if (is_number(y))
        SWAP(x, y);
    X86Reg a = x86_reg(s, x), b = x86_reg(s, y);
    if (!keeps_nan) {
        X86Reg result = x86_op(s, op, 16, b, a);
        if (is_number(x) || inst->flags & FLAG_NNAN)
            return result;
        return blend(s, type, compare_mask(s, type, FCMP_UNO, a, a), b, result);
    }
    if (!(inst->flags & FLAG_NSZ)) { /* Puts second the zero that must win. */
        X86Reg positive = blend(s, type, a, b, a), negative = blend(s, type, a, a, b);
        a = is_min ? positive : negative;
        b = is_min ? negative : positive;
    }
    X86Reg result = x86_op(s, op, 16, a, b);
    return inst->flags & FLAG_NNAN
               ? result
               : blend(s, type, compare_mask(s, type, FCMP_UNO, a, a), a, result);
}

/* The register of `x`, or of its negation if that takes less; `is_negated` then flips. */
static X86Reg without_negation(X86Selector *s, IrValue *x, bool *is_negated) {
    if (x->op == IR_FNEG) {
        *is_negated ^= true;
        return x86_reg(s, x->args[0]);
    }
    for (int i = 0; i < 2 && x->op == IR_FMUL && x86_has_one_use(s, x); i++) {
        if (x->args[i]->op == IR_FNEG && x->block == s->origin->block) {
            *is_negated ^= true;
            return x86_binary(s, x86_float_op(X86_VMULSS, x->type), 16, x->args[!i],
                              x->args[i]->args[0]);
        }
    }
    return x86_reg(s, x);
}

static X86Reg fuse(X86Selector *s, IrValue *x, IrValue *y, IrValue *z, bool negates_product,
                   bool subtracts) {
    X86Reg a = without_negation(s, x, &negates_product),
           b = without_negation(s, y, &negates_product);
    X86Reg c = without_negation(s, z, &subtracts);
    X86Op op = x86_float_op(X86_VFMADDSS + subtracts + 2 * negates_product, x->type);
    return x86_add_inst(s, op, 16, a, b, c, 0)->result;
}

static bool contracts(const X86Selector *s, const IrValue *sum, const IrValue *term) {
    return term->op == IR_FMUL && sum->flags & term->flags & FLAG_CONTRACT &&
           x86_has_one_use(s, term);
}

static X86Reg select_sum(X86Selector *s, const IrValue *inst) {
    IrValue *x = inst->args[0], *y = inst->args[1];
    bool subtracts = inst->op == IR_FSUB;
    if (contracts(s, inst, x))
        return fuse(s, x->args[0], x->args[1], y, false, subtracts);
    if (contracts(s, inst, y))
        return fuse(s, y->args[0], y->args[1], x, subtracts, false);
    X86Reg a = x86_reg(s, x), b = without_negation(s, y, &subtracts);
    return x86_op(s, x86_float_op(subtracts ? X86_VSUBSS : X86_VADDSS, inst->type), 16, a, b);
}

static X86Reg copy_sign(X86Selector *s, const IrType *type, X86Reg magnitude, X86Reg sign) {
    magnitude = x86_op(s, X86_VANDPS, 16, magnitude, sign_mask(s, type, true));
    return x86_op(s, X86_VORPS, 16, magnitude,
                  x86_op(s, X86_VANDPS, 16, sign, sign_mask(s, type, false)));
}

static X86Reg round_to(X86Selector *s, const IrType *type, X86Reg x, int mode) {
    return x86_op_imm(s, x86_float_op(X86_VROUNDSS, type), 16, x, 0, mode);
}

/* Adds the float just below one half, away from zero, and truncates. */
static X86Reg round_half_away(X86Selector *s, const IrType *type, X86Reg x) {
    uint64_t half = ir_const_float(s->module, type, 0.5)->bits;
    X86Reg nudge = x86_op(s, X86_VORPS, 16, x86_op(s, X86_VANDPS, 16, x, sign_mask(s, type, false)),
                          x86_splat_constant(s, half - 1, type->bits, 16));
    return round_to(s, type, x86_op(s, x86_float_op(X86_VADDSS, type), 16, x, nudge),
                    ROUND_TO_ZERO);
}

/* Converts between a float and an integer of up to 128 bits through the compiler's runtime. */
static IrValue *convert_wide(X86Selector *s, const IrValue *inst) {
    static const char *const names[][2] = {{"__fixunssfti", "__fixunsdfti"},
                                           {"__fixsfti", "__fixdfti"},
                                           {"__floatuntisf", "__floatuntidf"},
                                           {"__floattisf", "__floattidf"}};
    IrValue *x = inst->args[0];
    const char *const *name = names[inst->op - IR_FPTOUI];
    if (MAX(x->type->bits, inst->type->bits) > 128)
        x86_refuse(s, "conversion between a float and more than 128 bits is not supported");
    if (ir_is_float(inst->type)) {
        x = ir_resize(s->builder, x, 128, inst->op == IR_SITOFP);
        return x86_call_library(s, name[inst->type->bits == 64], inst->type, &x, 1);
    }
    x = x86_call_library(s, name[x->type->bits == 64], ir_int_type(s->module, 128), &x, 1);
    return ir_resize(s->builder, x, inst->type->bits, false);
}

static X86Reg from_signed(X86Selector *s, const IrType *type, uint32_t size, X86Reg x) {
    return x86_op(s, x86_float_op(X86_VCVTSI2SS, type), size, x86_splat_constant(s, 0, 8, 16), x);
}

static X86Reg from_integer(X86Selector *s, const IrValue *inst) {
    const IrType *type = inst->type;
    bool is_signed = inst->op == IR_SITOFP || inst->flags & FLAG_NNEG;
    uint32_t bits = inst->args[0]->type->bits + !is_signed, size = bits <= 32 ? 4 : 8;
    X86Reg x = x86_extended(s, inst->args[0], is_signed, size),
           direct = from_signed(s, type, size, x);
    if (bits <= 64)
        return direct;
    /* With the top bit set: halve it, keeping the lowest bit for the rounding, and double back. */
    X86Reg half = x86_op_imm(s, X86_SHR_I, 8, x, 0, 1);
    half =
        from_signed(s, type, 8, x86_op(s, X86_OR, 8, half, x86_op_imm(s, X86_AND_I, 4, x, 0, 1)));
    return blend(s, type, direct, x86_op(s, x86_float_op(X86_VADDSS, type), 16, half, half),
                 direct);
}

static X86Reg to_integer(X86Selector *s, const IrValue *inst) {
    const IrType *type = inst->args[0]->type;
    uint32_t bits = inst->type->bits + (inst->op == IR_FPTOUI);
    X86Op op = x86_float_op(inst->op == IR_LRINT ? X86_VCVTSS2SI : X86_VCVTTSS2SI, type);
    X86Reg x = x86_reg(s, inst->args[0]);
    if (inst->op == IR_LROUND)
        x = round_half_away(s, type, x);
    X86Reg direct = x86_op(s, op, bits <= 32 ? 4 : 8, x, 0);
    if (bits <= 64)
        return direct;
    /* From 2^63 up the conversion gives only the top bit, and the rest comes from x - 2^63. */
    X86Reg limit = x86_reg(s, ir_const_float(s->module, type, 0x1p63));
    X86Reg rest = x86_op(s, op, 8, x86_op(s, x86_float_op(X86_VSUBSS, type), 16, x, limit), 0);
    rest = x86_op(s, X86_AND, 8, rest, x86_op_imm(s, X86_SAR_I, 8, direct, 0, 63));
    return x86_op(s, X86_OR, 8, rest, direct);
}

static X86Reg select_bitcast(X86Selector *s, const IrValue *inst) {
    X86Reg x = x86_reg(s, inst->args[0]);
    uint32_t size = inst->type->bits / 8;
    bool to_float = ir_is_float(inst->type);
    if (inst->type == inst->args[0]->type)
        return x;
    if (x86_loaded_bytes(s, x) >= size && x86_has_one_use(s, inst->args[0]))
        return x86_load_again(s, x86_load_op(to_float, size), size, x, 0);
    return to_float ? move_in(s, size, x)
                    : x86_op(s, size == 8 ? X86_VMOVQ_OUT : X86_VMOVD_OUT, size, x, 0);
}

static X86Reg call_libm(X86Selector *s, const IrValue *inst) {
    bool is_single = inst->type->bits == 32;
    IrValue *args[] = {inst->args[0], inst->args[inst->arg_count > 1]};
    if (!ir_is_float(args[1]->type)) {
        if (args[1]->type->bits > 32)
            x86_refuse(s, "an exponent of more than 32 bits is not supported");
        args[1] = ir_resize(s->builder, args[1], 32, true);
    }
    const char *name = inst->op == IR_FREM ? "fmod" : ir_op_info[inst->op].spelling;
    if (inst->op == IR_POWI)
        name = is_single ? "__powisf2" : "__powidf2";
    else if (is_single)
        name = arena_format(s->arena, "%sf", name);
    return x86_reg(s, x86_call_library(s, name, inst->type, args, inst->arg_count));
}

static X86Reg select_operation(X86Selector *s, const IrValue *inst) {
    const IrType *type = inst->type;
    IrValue *x = inst->args[0], *y = inst->args[inst->arg_count > 1];
    X86Reg a = x86_reg(s, x);
    switch (inst->op) {
    case IR_FADD:
    case IR_FSUB: return select_sum(s, inst);
    case IR_FMUL:
        if (y->op == IR_CONST && ir_float_value(y) == 2)
            return x86_op(s, x86_float_op(X86_VADDSS, type), 16, a, a);
        return x86_binary(s, x86_float_op(X86_VMULSS, type), 16, x, y);
    case IR_FDIV: return x86_binary(s, x86_float_op(X86_VDIVSS, type), 16, x, y);
    case IR_FMA: return fuse(s, x, y, inst->args[2], false, false);
    case IR_SQRT: return x86_op(s, x86_float_op(X86_VSQRTSS, type), 16, a, 0);
    case IR_FNEG: return x86_op(s, X86_VXORPS, 16, a, sign_mask(s, type, false));
    case IR_FABS: return x86_op(s, X86_VANDPS, 16, a, sign_mask(s, type, true));
    case IR_COPYSIGN: return copy_sign(s, type, a, x86_reg(s, y));
    case IR_MINNUM:
    case IR_MAXNUM:
    case IR_MINIMUM:
    case IR_MAXIMUM: return select_extreme(s, inst);
    case IR_FLOOR: return round_to(s, type, a, ROUND_DOWN);
    case IR_CEIL: return round_to(s, type, a, ROUND_UP);
    case IR_FTRUNC: return round_to(s, type, a, ROUND_TO_ZERO);
    case IR_RINT: return round_to(s, type, a, ROUND_AS_SET);
    case IR_NEARBYINT: return round_to(s, type, a, ROUND_QUIETLY);
    case IR_ROUNDEVEN: return round_to(s, type, a, ROUND_NEAREST);
    case IR_ROUND: return round_half_away(s, type, a);
    case IR_FPEXT: return x86_op(s, X86_VCVTSS2SD, 16, a, 0);
    case IR_FPTRUNC: return x86_op(s, X86_VCVTSD2SS, 16, a, 0);
    case IR_SITOFP:
    case IR_UITOFP: return from_integer(s, inst);
    case IR_FPTOSI:
    case IR_FPTOUI:
    case IR_LRINT:
    case IR_LROUND: return to_integer(s, inst);
    case IR_BITCAST: return select_bitcast(s, inst);
    default: return call_libm(s, inst);
    }
}

void x86_select_float(X86Selector *s, IrValue *inst) {
    if (!x86_is_wide(inst->type) && !x86_is_wide(inst->args[0]->type)) {
        x86_set_reg(s, inst, select_operation(s, inst));
    } else if (ir_op_is(inst->op, OP_CAST)) {
        x86_set_same(s, inst, convert_wide(s, inst));
    } else {
        x86_refuse(s, "rounding to more than 64 bits is not supported");
        x86_set_same(s, inst, ir_poison(s->module, inst->type));
    }
}
