/* Rewrites vector operations into those that AVX2 has.
 *
 * A rule writes its sequence in plain IR on vectors of any length, and what it writes is lowered in
 * its turn, so rules build on each other: a remainder on a division, that on a high multiply, that
 * on vpmuludq. No operand is rewritten until the end. Rules therefore match patterns and ask for
 * ranges on plain IR, and the order of the work does not matter.
 *
 * Masks and vectors of odd lanes have no form of their own. Their producers are left alone, their
 * users ask for a form that they can use (mask.c, odd.c), and the producers then die. */
#include "x86/vector/legalize.h"

#include "ir/idiom.h"

#define BW(op) {X86_##op##B, X86_##op##W}
#define BWD(op) {X86_##op##B, X86_##op##W, X86_##op##D}
#define BWDQ(op) {X86_##op##B, X86_##op##W, X86_##op##D, X86_##op##Q}
#define ANY(op) {X86_##op, X86_##op, X86_##op, X86_##op}
#define FLOATS(op) {[2] = X86_##op##PS, X86_##op##PD}

static IrValue *lower_shuffle(Legalizer *l, IrValue *inst) {
    return ir_is_float(inst->type) ? vector_lower_float_shuffle(l, inst)
                                   : vector_merge_narrows(l, inst);
}

/* For each opcode: the rule that comes first, and the instruction for each width of the first
 * operand's lanes. */
static const struct {
    Lowering *lower;
    X86Op direct[4];
} rules[IR_OP_COUNT] = {
    [IR_ADD] = {vector_lower_sum, BWDQ(VPADD)},
    [IR_SUB] = {vector_lower_sum, BWDQ(VPSUB)},
    [IR_MUL] = {vector_lower_multiply, {[1] = X86_VPMULLW, X86_VPMULLD}},
    [IR_UDIV] = {vector_lower_divide, {0}},
    [IR_SDIV] = {vector_lower_divide, {0}},
    [IR_UREM] = {vector_lower_remainder, {0}},
    [IR_SREM] = {vector_lower_remainder, {0}},
    [IR_SHL] = {vector_lower_shift, {[2] = X86_VPSLLVD, X86_VPSLLVQ}},
    [IR_LSHR] = {vector_lower_shift, {[2] = X86_VPSRLVD, X86_VPSRLVQ}},
    [IR_ASHR] = {vector_lower_shift, {[2] = X86_VPSRAVD}},
    [IR_AND] = {vector_lower_and, ANY(VPAND)},
    [IR_OR] = {NULL, ANY(VPOR)},
    [IR_XOR] = {NULL, ANY(VPXOR)},
    [IR_ABS] = {vector_lower_abs, BWD(VPABS)},
    [IR_SMIN] = {vector_lower_min_max, BWD(VPMINS)},
    [IR_SMAX] = {vector_lower_min_max, BWD(VPMAXS)},
    [IR_UMIN] = {vector_lower_min_max, BWD(VPMINU)},
    [IR_UMAX] = {vector_lower_min_max, BWD(VPMAXU)},
    [IR_SADD_SAT] = {vector_lower_saturating, BW(VPADDS)},
    [IR_UADD_SAT] = {vector_lower_saturating, BW(VPADDUS)},
    [IR_SSUB_SAT] = {vector_lower_saturating, BW(VPSUBS)},
    [IR_USUB_SAT] = {vector_lower_saturating, BW(VPSUBUS)},
    [IR_FSHL] = {vector_lower_funnel, {0}},
    [IR_FSHR] = {vector_lower_funnel, {0}},
    [IR_CTPOP] = {vector_lower_ctpop, {0}},
    [IR_CTLZ] = {vector_lower_ctlz, {0}},
    [IR_CTTZ] = {vector_lower_cttz, {0}},
    [IR_BSWAP] = {vector_lower_bswap, {0}},
    [IR_BITREVERSE] = {vector_lower_bitreverse, {0}},

    [IR_AVERAGE] = {NULL, BW(VPAVG)},
    [IR_SMUL_HIGH] = {vector_lower_multiply_high, {[1] = X86_VPMULHW}},
    [IR_UMUL_HIGH] = {vector_lower_multiply_high, {[1] = X86_VPMULHUW}},
    [IR_MUL_ROUND] = {NULL, {[1] = X86_VPMULHRSW}},
    [IR_APPLY_SIGN] = {NULL, BWD(VPSIGN)},
    [IR_SNARROW] = {vector_lower_narrow, {0}},
    [IR_UNARROW] = {vector_lower_narrow, {0}},
    [IR_DOT_WORDS] = {NULL, {[1] = X86_VPMADDWD}},
    [IR_DOT_BYTES] = {NULL, {X86_VPMADDUBSW}},
    [IR_SUM_DIFFS] = {NULL, {X86_VPSADBW}},
    [IR_LOOKUP] = {vector_lower_lookup, {0}},

    [IR_FADD] = {vector_lower_float_sum, FLOATS(VADD)},
    [IR_FSUB] = {vector_lower_float_sum, FLOATS(VSUB)},
    [IR_FMUL] = {NULL, FLOATS(VMUL)},
    [IR_FDIV] = {NULL, FLOATS(VDIV)},
    [IR_SQRT] = {NULL, FLOATS(VSQRT)},
    [IR_FMA] = {vector_lower_fma, FLOATS(VFMADD)},
    [IR_FNEG] = {vector_lower_sign, {0}},
    [IR_FABS] = {vector_lower_sign, {0}},
    [IR_COPYSIGN] = {vector_lower_sign, {0}},
    [IR_MINNUM] = {vector_lower_float_min_max, {0}},
    [IR_MAXNUM] = {vector_lower_float_min_max, {0}},
    [IR_MINIMUM] = {vector_lower_float_min_max, {0}},
    [IR_MAXIMUM] = {vector_lower_float_min_max, {0}},
    [IR_FLOOR] = {vector_lower_round, {0}},
    [IR_CEIL] = {vector_lower_round, {0}},
    [IR_FTRUNC] = {vector_lower_round, {0}},
    [IR_RINT] = {vector_lower_round, {0}},
    [IR_NEARBYINT] = {vector_lower_round, {0}},
    [IR_ROUNDEVEN] = {vector_lower_round, {0}},
    [IR_ROUND] = {vector_lower_round, {0}},

    [IR_TRUNC] = {vector_lower_trunc, {0}},
    [IR_ZEXT] = {vector_lower_extend, {0}},
    [IR_SEXT] = {vector_lower_extend, {0}},
    [IR_FPTRUNC] = {vector_lower_float_resize, {0}},
    [IR_FPEXT] = {vector_lower_float_resize, {0}},
    [IR_FPTOUI] = {vector_lower_to_int, {0}},
    [IR_FPTOSI] = {vector_lower_to_int, {0}},
    [IR_LRINT] = {vector_lower_to_int, {0}},
    [IR_UITOFP] = {vector_lower_to_float, {0}},
    [IR_SITOFP] = {vector_lower_to_float, {0}},
    [IR_PTRTOINT] = {vector_lower_pointer_cast, {0}},
    [IR_INTTOPTR] = {vector_lower_pointer_cast, {0}},
    [IR_BITCAST] = {vector_lower_bitcast, {0}},

    [IR_SELECT] = {vector_lower_select, {0}},
    [IR_SHUFFLE] = {lower_shuffle, {0}},
    [IR_GEP] = {vector_lower_gep, {0}},
    [IR_EXTRACT] = {vector_lower_extract, {0}},
    [IR_INSERT] = {vector_lower_insert, {0}},
    [IR_MASKED_LOAD] = {vector_lower_masked, {0}},
    [IR_MASKED_STORE] = {vector_lower_masked, {0}},
    [IR_MASKED_GATHER] = {vector_lower_masked, {0}},
    [IR_MASKED_SCATTER] = {vector_lower_masked, {0}},
};

X86Op x86_direct_op(const IrValue *inst) {
    if (inst->op == IR_MACHINE)
        return (X86Op)inst->opcode;
    if (!inst->arg_count || !vector_has_legal_lanes(inst->args[0]->type))
        return X86_NO_OP;
    return rules[inst->op].direct[vector_width_index(inst->args[0]->type)];
}

static bool has_operand(const IrValue *inst, bool test(const IrType *)) {
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (test(inst->args[i]->type))
            return true;
    return false;
}

static bool touches_vector(const IrValue *inst) {
    return ir_is_vector(inst->type) || has_operand(inst, ir_is_vector);
}

static bool changes_nothing(const Legalizer *l, const IrValue *inst) {
    uint64_t number = 0;
    if (inst->arg_count != 2 || !ir_match_const(inst->args[1], &number))
        return false;
    const IrValue *identity = ir_identity(l->module, inst->op, inst->type->lane);
    return identity && identity->bits == number;
}

static IrValue *lower(Legalizer *l, IrValue *inst) {
    if (!touches_vector(inst))
        return vector_lower_mask_word(l, inst);
    if (vector_is_mask(inst->type) || vector_is_odd(inst->type))
        return inst;
    if (has_operand(inst, vector_is_odd))
        return vector_lower_odd_user(l, inst);
    if (ir_op_is(inst->op, OP_REDUCES))
        return vector_lower_reduce(l, inst);
    if (inst->arg_count && vector_is_mask(inst->args[0]->type) && inst->op != IR_SELECT)
        return vector_lower_mask_user(l, inst);
    if (changes_nothing(l, inst))
        return inst->args[0];
    IrValue *lowered = vector_split(l, inst);
    if (!lowered && rules[inst->op].lower)
        lowered = rules[inst->op].lower(l, inst);
    if (lowered || x86_direct_op(inst))
        return lowered;
    if (ir_op_is(inst->op, OP_IDIOM))
        return ir_expand_idiom(l->builder, inst);
    bool computes =
        (ir_op_is(inst->op, OP_LANEWISE) && inst->op != IR_FREEZE) || inst->op == IR_POWI;
    return computes ? vector_scalarize(l, inst) : inst;
}

/* A replaced instruction stays in its block as a landmark, unless that would keep it alive. */
static void drain(Legalizer *l) {
    while (l->work.count) {
        IrValue *inst = VEC_POP(l->work), *previous = inst->prev;
        if (inst->replacement || !inst->block)
            continue;
        *l->builder = ir_builder_before(l->builder->fn, inst);
        IrValue *lowered = lower(l, inst);
        for (IrValue *made = inst->prev; made != previous; made = made->prev)
            VEC_PUSH(l->arena, l->work, made);
        if (!lowered || lowered == inst)
            continue;
        inst->replacement = lowered;
        if (ir_has_effect(inst))
            ir_remove(inst);
    }
}

static bool may_hold_vector(const IrType *type) {
    return ir_is_vector(type) || ir_is_aggregate(type);
}

static bool may_have_vectors(const IrFunction *fn) {
    for (uint32_t i = 0; i < fn->signature->param_count; i++)
        if (may_hold_vector(fn->params[i]->type))
            return true;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (may_hold_vector(inst->type) || has_operand(inst, may_hold_vector))
                return true;
    return may_hold_vector(fn->signature->result.type);
}

bool x86_legalize_vectors(IrFunction *fn, Diagnostics *diags) {
    if (!may_have_vectors(fn))
        return true;
    Arena arena = {0};
    IrBuilder builder = {.fn = fn};
    Legalizer l = {.module = fn->module, .builder = &builder, .arena = &arena};
    l.ranges.arena = &arena;
    bool ok = vector_retype_boundaries(&l, diags);
    if (ok) {
        vector_reorder_lanes(&l);
        l.uses = ir_find_uses(fn, &arena);
        IR_EACH_BLOCK (block, fn)
            IR_EACH_INST (inst, block) {
                VEC_PUSH(&arena, l.work, inst);
                drain(&l);
            }
        ir_remove_dead_code(fn);
    }
    arena_free(&arena);
    return ok;
}
