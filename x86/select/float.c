/* Scalar floating point: arithmetic, conversions, selects and calls of the C library. The legalizer
 * has already written arithmetic as it does for vectors, so a scalar is a vector of one lane. */
#include "x86/legalize/vector.h"
#include "x86/select/scalar.h"

#define ONE_LANE(op) [X86_##op##PS] = X86_##op##SS, [X86_##op##PD] = X86_##op##SD

/* Logic has no such form, and works on the whole register. */
static const X86Op one_lane_forms[X86_OP_COUNT] = {
    ONE_LANE(VADD),   ONE_LANE(VSUB),   ONE_LANE(VMUL),    ONE_LANE(VDIV),
    ONE_LANE(VMIN),   ONE_LANE(VMAX),   ONE_LANE(VSQRT),   ONE_LANE(VROUND),
    ONE_LANE(VFMADD), ONE_LANE(VFMSUB), ONE_LANE(VFNMADD), ONE_LANE(VFNMSUB)};

X86Op x86_one_lane_form(X86Op packed) {
    return one_lane_forms[packed] ? one_lane_forms[packed] : packed;
}

static X86Op by_width(const IrType *type, X86Op single, X86Op twice) {
    return type->bits == 32 ? single : twice;
}

static X86Reg select_direct(X86Selector *s, const IrValue *inst) {
    X86Op packed = x86_direct_op(inst), op = x86_one_lane_form(packed);
    X86Reg regs[3] = {0};
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        IrValue *arg = inst->args[i];
        bool is_whole_constant = op == packed && arg->op == IR_CONST;
        regs[i] = is_whole_constant ? x86_splat_constant(s, arg->bits, arg->type->bits, 16)
                                    : x86_reg(s, arg);
    }

    if (inst->op == IR_FMUL && inst->args[1]->op == IR_CONST && ir_float_value(inst->args[1]) == 2)
        return x86_op(s, by_width(inst->type, X86_VADDSS, X86_VADDSD), 16, regs[0], regs[0]);
    uint32_t immediate = inst->op == IR_MACHINE ? inst->immediate : 0;
    return x86_add_inst(s, op, 16, regs[0], regs[1], regs[2], immediate)->result;
}

static X86Reg move_in(X86Selector *s, uint32_t size, X86Reg bits) {
    return x86_op(s, size == 8 ? X86_VMOVQ : X86_VMOVD, size, bits, 0);
}

static X86Reg condition_mask(X86Selector *s, IrValue *test, const IrType *type) {
    if (test->op != IR_FCMP || test->args[0]->type->bits < type->bits)
        return move_in(s, type->bits / 8, x86_extended(s, test, true, type->bits / 8));
    X86Op op = by_width(test->args[0]->type, X86_VCMPSS, X86_VCMPSD);
    X86Reg a = x86_reg(s, test->args[0]), b = x86_reg(s, test->args[1]);
    return x86_op_imm(s, op, 16, a, b, x86_float_compare_code(test->predicate));
}

X86Reg x86_choose_float(X86Selector *s, const IrValue *select) {
    IrValue *x = select->args[1], *y = select->args[2];
    X86Reg yes = x86_reg(s, x), no = x86_reg(s, y);
    X86Reg mask = condition_mask(s, select->args[0], select->type);
    if (ir_is_const(y, 0))
        return x86_op(s, X86_VANDPS, 16, mask, yes);
    if (ir_is_const(x, 0))
        return x86_op(s, X86_VANDNPS, 16, mask, no);
    X86Op blend = by_width(select->type, X86_VBLENDVPS, X86_VBLENDVPD);
    return x86_add_inst(s, blend, 16, no, yes, mask, 0)->result;
}

/* Converts between a float and an integer of up to 128 bits through the compiler's runtime. */
static IrValue *convert_wide(X86Selector *s, const IrValue *inst) {
    static const char *const names[IR_OP_COUNT][2] = {
        [IR_FPTOUI] = {"__fixunssfti", "__fixunsdfti"},
        [IR_FPTOSI] = {"__fixsfti", "__fixdfti"},
        [IR_UITOFP] = {"__floatuntisf", "__floatuntidf"},
        [IR_SITOFP] = {"__floattisf", "__floattidf"}};
    IrValue *x = inst->args[0];
    const char *const *name = names[inst->op];
    if (MAX(x->type->bits, inst->type->bits) > 128)
        x86_refuse(s, "conversion between a float and more than 128 bits is not supported");
    if (ir_is_float(inst->type)) {
        x = ir_resize(s->builder, x, 128, inst->op == IR_SITOFP);
        return x86_call_library(s, name[inst->type->bits == 64], inst->type, &x, 1);
    }
    x = x86_call_library(s, name[x->type->bits == 64], ir_int_type(s->module, 128), &x, 1);
    return ir_resize(s->builder, x, inst->type->bits, false);
}

/* Returns 0 for an unsigned number of 64 bits. */
static X86Reg from_integer(X86Selector *s, const IrValue *inst) {
    bool is_signed = inst->op == IR_SITOFP || inst->flags & FLAG_NNEG;
    uint32_t bits = inst->args[0]->type->bits + !is_signed, size = bits <= 32 ? 4 : 8;
    if (bits > 64)
        return 0;
    X86Reg x = x86_extended(s, inst->args[0], is_signed, size);
    X86Op op = by_width(inst->type, X86_VCVTSI2SS, X86_VCVTSI2SD);
    return x86_op(s, op, size, x86_splat_constant(s, 0, 8, 16), x);
}

static X86Reg to_integer(X86Selector *s, const IrValue *inst) {
    const IrType *type = inst->args[0]->type;
    uint32_t bits = inst->type->bits + (inst->op == IR_FPTOUI);
    X86Op op = inst->op == IR_LRINT ? by_width(type, X86_VCVTSS2SI, X86_VCVTSD2SI)
                                    : by_width(type, X86_VCVTTSS2SI, X86_VCVTTSD2SI);
    X86Reg x = x86_reg(s, inst->args[0]);

    X86Reg direct = x86_op(s, op, bits <= 32 ? 4 : 8, x, 0);
    if (bits <= 64)
        return direct;
    /* From 2^63 up the conversion gives only the top bit, and the rest comes from x - 2^63. */
    X86Reg limit = x86_reg(s, ir_const_float(s->module, type, 0x1p63));
    X86Reg rest =
        x86_op(s, op, 8, x86_op(s, by_width(type, X86_VSUBSS, X86_VSUBSD), 16, x, limit), 0);
    rest = x86_op(s, X86_AND, 8, rest, x86_op_imm(s, X86_SAR_I, 8, direct, 0, 63));
    return x86_op(s, X86_OR, 8, rest, direct);
}

static X86Reg select_bitcast(X86Selector *s, const IrValue *inst) {
    X86Reg x = x86_reg(s, inst->args[0]);
    uint32_t size = inst->type->bits / 8;
    bool to_float = ir_is_float(inst->type);
    if (inst->type == inst->args[0]->type)
        return x;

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

/* Returns 0 if there is no instruction or function for it. */
static X86Reg select_operation(X86Selector *s, const IrValue *inst) {
    switch (inst->op) {
    case IR_FPEXT: return x86_op(s, X86_VCVTSS2SD, 16, x86_reg(s, inst->args[0]), 0);
    case IR_FPTRUNC: return x86_op(s, X86_VCVTSD2SS, 16, x86_reg(s, inst->args[0]), 0);
    case IR_SITOFP:
    case IR_UITOFP: return from_integer(s, inst);
    case IR_FPTOSI:
    case IR_FPTOUI:
    case IR_LRINT: return to_integer(s, inst);
    case IR_BITCAST: return select_bitcast(s, inst);
    case IR_FREM:
    case IR_POWI: return call_libm(s, inst);
    default: break;
    }
    if (ir_op_is(inst->op, OP_LIBM))
        return call_libm(s, inst);
    return x86_direct_op(inst) ? select_direct(s, inst) : 0;
}

void x86_select_float(X86Selector *s, IrValue *inst) {
    bool is_wide = x86_is_wide(inst->type) || x86_is_wide(inst->args[0]->type);
    X86Reg result = is_wide ? 0 : select_operation(s, inst);
    if (result) {
        x86_set_reg(s, inst, result);
    } else if (!is_wide) {
        x86_expand(s, inst);
    } else if (ir_op_is(inst->op, OP_CAST)) {
        x86_set_same(s, inst, convert_wide(s, inst));
    } else {
        x86_refuse(s, "rounding to more than 64 bits is not supported");
        x86_set_same(s, inst, ir_poison(s->module, inst->type));
    }
}
