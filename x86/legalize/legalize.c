/* Rewrites vector operations, and scalar float arithmetic, into those that AVX2 has.
 *
 * A rule writes its sequence in plain IR on vectors of any length, and what it writes is lowered in
 * its turn, so rules build on each other: a remainder on a division, that on a high multiply, that
 * on vpmuludq. No operand is rewritten until the end. Rules therefore match patterns and ask for
 * ranges on plain IR, and the order of the work does not matter.
 *
 * Masks and vectors of odd lanes have no form of their own. Their producers are left alone, their
 * users ask for a form that they can use (mask.c, odd.c), and the producers then die. */
#include "x86/legalize/legalize.h"

#include "ir/analysis/uses.h"
#include "ir/transform/expand.h"

#define BW(op) {X86_##op##B, X86_##op##W}
#define BWD(op) {X86_##op##B, X86_##op##W, X86_##op##D}
#define BWDQ(op) {X86_##op##B, X86_##op##W, X86_##op##D, X86_##op##Q}
#define ANY(op) {X86_##op, X86_##op, X86_##op, X86_##op}
#define FLOATS(op) {[2] = X86_##op##PS, X86_##op##PD}

/* The instruction for each width of the first operand's lanes. */
// clang-format off
static const X86Op direct_ops[IR_OP_COUNT][4] = {
    [IR_ADD] = BWDQ(VPADD),
    [IR_SUB] = BWDQ(VPSUB),
    [IR_MUL] = {[1] = X86_VPMULLW, X86_VPMULLD},
    [IR_SHL] = {[2] = X86_VPSLLVD, X86_VPSLLVQ},
    [IR_LSHR] = {[2] = X86_VPSRLVD, X86_VPSRLVQ},
    [IR_ASHR] = {[2] = X86_VPSRAVD},
    [IR_AND] = ANY(VPAND),
    [IR_OR] = ANY(VPOR),
    [IR_XOR] = ANY(VPXOR),
    [IR_ABS] = BWD(VPABS),
    [IR_SMIN] = BWD(VPMINS),
    [IR_SMAX] = BWD(VPMAXS),
    [IR_UMIN] = BWD(VPMINU),
    [IR_UMAX] = BWD(VPMAXU),
    [IR_SADD_SAT] = BW(VPADDS),
    [IR_UADD_SAT] = BW(VPADDUS),
    [IR_SSUB_SAT] = BW(VPSUBS),
    [IR_USUB_SAT] = BW(VPSUBUS),
    [IR_AVERAGE] = BW(VPAVG),
    [IR_SMUL_HIGH] = {[1] = X86_VPMULHW},
    [IR_UMUL_HIGH] = {[1] = X86_VPMULHUW},
    [IR_MUL_ROUND] = {[1] = X86_VPMULHRSW},
    [IR_APPLY_SIGN] = BWD(VPSIGN),
    [IR_DOT_WORDS] = {[1] = X86_VPMADDWD},
    [IR_DOT_BYTES] = {X86_VPMADDUBSW},
    [IR_SUM_DIFFS] = {X86_VPSADBW},
    [IR_FADD] = FLOATS(VADD),
    [IR_FSUB] = FLOATS(VSUB),
    [IR_FMUL] = FLOATS(VMUL),
    [IR_FDIV] = FLOATS(VDIV),
    [IR_SQRT] = FLOATS(VSQRT),
    [IR_FMA] = FLOATS(VFMADD),
};
// clang-format on

X86Op x86_direct_op(const IrValue *inst) {
    if (inst->op == IR_MACHINE)
        return (X86Op)inst->opcode;
    if (!inst->arg_count || !vector_has_legal_lanes(inst->args[0]->type))
        return X86_NO_OP;
    return direct_ops[inst->op][vector_width_index(inst->args[0]->type)];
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

static bool is_float_arithmetic(const IrValue *inst) {
    if (!ir_is_float(inst->type))
        return inst->op == IR_LROUND;
    return inst->op == IR_SELECT || (ir_op_is(inst->op, OP_FLOAT) && !ir_op_is(inst->op, OP_CAST));
}

/* Lets through only float arithmetic and what works on lanes that registers can hold. */
static IrValue *lower_by_type(IrRewriter *r, IrValue *inst) {
    if (!touches_vector(inst))
        return is_float_arithmetic(inst) ? NULL : vector_lower_mask_word(r, inst);
    if (vector_is_mask(inst->type) || vector_is_odd(inst->type))
        return inst;
    if (ir_op_is(inst->op, OP_REDUCES))
        return vector_lower_reduce(r, inst);
    if (has_operand(inst, vector_is_odd))
        return vector_lower_odd_user(r, inst);
    if (inst->arg_count && vector_is_mask(inst->args[0]->type) && inst->op != IR_SELECT)
        return vector_lower_mask_user(r, inst);
    return NULL;
}

static IrValue *last_resort(IrRewriter *r, IrValue *inst) {
    if (x86_direct_op(inst) || ir_is_extension(inst) || inst->op == IR_FREEZE)
        return inst;
    IrValue *expansion = ir_expand(r->b, inst);
    if (expansion)
        return expansion;
    bool computes = ir_op_is(inst->op, OP_LANEWISE) || inst->op == IR_POWI;
    return computes && ir_is_vector(inst->type) ? vector_scalarize(r, inst) : inst;
}

static const IrRuleRow rules[] = {
    {ON_ANY, lower_by_type},
    {ON_ANY, ir_rule_fold},
    {ON_ANY, vector_split},

    {ON(IR_ADD, IR_SUB), vector_lower_sum},
    {ON(IR_MUL), vector_lower_multiply},
    {ON(IR_SMUL_HIGH, IR_UMUL_HIGH), vector_lower_multiply_high},
    {ON(IR_UDIV, IR_SDIV), ir_rule_share}, /* A remainder may have built the same quotient. */
    {ON(IR_UDIV, IR_SDIV), vector_lower_divide},
    {ON(IR_UREM, IR_SREM), vector_lower_remainder},
    {ON(IR_SHL, IR_LSHR, IR_ASHR), vector_lower_shift},
    {ON(IR_FSHL, IR_FSHR), vector_lower_funnel},
    {ON(IR_AND), vector_lower_and},
    {ON(IR_CTPOP), vector_lower_ctpop},
    {ON(IR_CTLZ), vector_lower_ctlz},
    {ON(IR_CTTZ), vector_lower_cttz},
    {ON(IR_BSWAP), vector_lower_bswap},
    {ON(IR_BITREVERSE), vector_lower_bitreverse},
    {ON(IR_LOOKUP), vector_lower_lookup},

    {ON(IR_FADD, IR_FSUB), vector_lower_float_sum},
    {ON(IR_FMA), vector_lower_fma},
    {ON(IR_FNEG, IR_FABS, IR_COPYSIGN), vector_lower_sign},
    {ON(IR_MINNUM, IR_MAXNUM, IR_MINIMUM, IR_MAXIMUM), vector_lower_float_min_max},
    {ON(IR_FLOOR, IR_CEIL, IR_FTRUNC, IR_RINT, IR_NEARBYINT, IR_ROUNDEVEN), vector_lower_round},
    {ON(IR_CANONICALIZE), vector_lower_canonicalize},

    {ON(IR_TRUNC), vector_lower_trunc},
    {ON(IR_SNARROW, IR_UNARROW), vector_lower_narrow},
    {ON(IR_FPTRUNC, IR_FPEXT), vector_lower_float_resize},
    {ON(IR_FPTOUI, IR_FPTOSI, IR_LRINT), vector_lower_to_int},
    {ON(IR_UITOFP, IR_SITOFP), vector_lower_to_float},
    {ON(IR_PTRTOINT, IR_INTTOPTR), vector_lower_pointer_cast},
    {ON(IR_BITCAST), vector_lower_bitcast},

    {ON(IR_SELECT), vector_select_extreme},
    {ON(IR_SELECT), vector_lower_select},
    {ON(IR_SHUFFLE), vector_lower_float_shuffle},
    {ON(IR_SHUFFLE), vector_merge_narrows},
    {ON(IR_SHUFFLE), vector_shuffle_as_pack},
    {ON(IR_GEP), vector_lower_gep},
    {ON(IR_EXTRACT), vector_lower_extract},
    {ON(IR_INSERT), vector_lower_insert},
    {ON(IR_MASKED_LOAD, IR_MASKED_STORE, IR_MASKED_GATHER, IR_MASKED_SCATTER), vector_lower_masked},

    {ON_ANY, last_resort},
};

static bool may_hold_vector(const IrType *type) {
    return ir_is_vector(type) || ir_is_aggregate(type);
}

typedef enum { NO_WORK, ONLY_FLOATS, HAS_VECTORS } Work;

static Work find_work(const IrFunction *fn) {
    for (uint32_t i = 0; i < fn->signature->param_count; i++)
        if (may_hold_vector(fn->params[i]->type))
            return HAS_VECTORS;

    Work work = NO_WORK;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            if (may_hold_vector(inst->type) || has_operand(inst, may_hold_vector))
                return HAS_VECTORS;
            if (is_float_arithmetic(inst) &&
                (!x86_direct_op(inst) || (inst->flags & FLAG_CONTRACT)))
                work = ONLY_FLOATS;
        }
    return may_hold_vector(fn->signature->result.type) ? HAS_VECTORS : work;
}

bool x86_legalize_vectors(IrFunction *fn, Diagnostics *diags) {
    x86_lower(fn);
    Work work = find_work(fn);
    if (work == NO_WORK)
        return true;
    Arena arena = {0};
    IrRewriter *r = ir_new_rewriter(fn, &arena, rules, COUNT(rules));
    r->defers = true;

    bool ok = work == ONLY_FLOATS || vector_retype_boundaries(r, diags);
    if (ok) {
        if (work == HAS_VECTORS)
            vector_reorder_lanes(r);
        ir_count_users(r);
        IR_EACH_BLOCK (block, fn)
            IR_EACH_INST (inst, block)

                ir_rewrite(r, inst);
        if (r->rewrite_count || fn->value_count > r->first_new_id)
            ir_remove_dead_code(fn);
    }
    arena_free(&arena);
    return ok;
}
