/* Runs the steps of the pass, and applies the table of rules.
 *
 *   rules   local rewrites, from the table below
 *   carry   what a loop adds to vectors that are summed in the end is shortened (accumulators.c)
 *   sums    linear forms become dot products and byte shuffles (dots.c)
 *   narrow  regions of operations move to narrower lanes (narrow.c)
 *
 * A step builds naively; the rules run after each and tidy up. The idioms are those of
 * ir/transform/expand.h. Root and others, "Fast Instruction Selection for Fast Digital Signal
 * Processing", ASPLOS 2023. */
#include "ir/analysis/uses.h"
#include "ir/transform/expand.h"
#include "slp/idioms/combiner.h"

/* Rules undo nothing of each other's. Should that ever fail, this bounds the work. */
enum { REWRITES_PER_VALUE = 16 };

/* Lets through pure integer work on vectors, and the scalar work that may lead into or out of it.
 */
static IrValue *keep_others(IrRewriter *r, IrValue *inst) {
    if (!inst->arg_count || !ir_has_range(inst) || !ir_has_range(inst->args[0]))
        return inst;
    if (inst->op == IR_PHI || inst->op == IR_FREEZE || ir_op_is(inst->op, OP_READS))
        return inst;
    if (r->rewrite_count > (uint64_t)REWRITES_PER_VALUE * r->first_new_id)
        return inst;

    bool may_border_vectors = inst->op == IR_ADD || inst->op == IR_TRUNC || ir_is_extension(inst);
    return ir_is_vector(inst->args[0]->type) || may_border_vectors ? NULL : inst;
}

/* The rungs of a ladder can then be narrowed and shared like other operations. */
static IrValue *expand(IrRewriter *r, IrValue *inst) {
    return ir_expand(r->b, inst);
}

// clang-format off
static const IrRuleRow rules[] = {
    {ON_ANY, keep_others},
    {ON_ANY, ir_rule_fold},
    {ON(IR_TRUNC, IR_ZEXT, IR_SEXT), ir_rule_merge_casts},
    {ON(IR_LSHR, IR_ASHR), combine_shift_pair},
    {ON(IR_ASHR), combine_cut_product},
    {ON(IR_ADD, IR_MUL), combine_constant_pair},
    {ON(IR_LSHR, IR_ASHR), combine_average, "average", "a sum halved needs no wider lanes"},
    {ON(IR_LSHR, IR_ASHR), combine_rounded_shift, "rounding", "the carry of the rounding needs no wider lanes"},
    {ON(IR_ABS), combine_distance, "distance", "|a - b| is the greater less the lesser"},
    {ON(IR_SELECT), combine_signed_by, "apply sign", "a value is negated where another is negative"},
    {ON(IR_TRUNC), combine_lookup, "lookup", "the index picks one of 16 constant bytes"},
    {ON(IR_LSHR), combine_divide_by_255, "high product", "(x + (x >> 8)) >> 8 is x * 257 >> 16"},
    {ON(IR_TRUNC, IR_SNARROW, IR_LSHR, IR_ASHR), combine_high_product, "high product",
     "only the upper half of a 16-bit product is kept"},
    {ON(IR_LSHR, IR_ASHR), combine_shifted_sum, "high product",
     "the other terms have no bits below the shift, so the product is shifted alone"},
    {ON(IR_TRUNC, IR_SELECT), combine_clamp, "clamp", "the value is held between two bounds"},
    {ON(IR_SNARROW, IR_UNARROW), combine_saturating, "saturate", "the operands fit the narrow lanes"},
    {ON(IR_TRUNC, IR_ZEXT, IR_SEXT, IR_AND, IR_OR, IR_ICMP, IR_SHUFFLE, IR_INSERT), combine_pick_fields, "fields",
     "each lane is a run of bits of another value, whose bytes a shuffle brings"},
    {ON(IR_OR), combine_pick_bytes, "bytes", "the shifts and masks only move whole bytes"},
    {ON(IR_SHUFFLE), combine_woven_halves},
    {ON(IR_REDUCE_ADD, IR_REDUCE_OR, IR_REDUCE_XOR, IR_SUM_GROUPS, IR_OR_GROUPS), combine_flags, "flags to bits",
     "each lane adds one bit, so the lanes' mask is read as an integer"},
    {ON(IR_REDUCE_ADD), combine_summed_fields, "fields", "the terms are the fields of wider lanes"},
    {ON(IR_REDUCE_ADD), combine_split_sum},
    {ON(IR_REDUCE_ADD, IR_SUM_GROUPS, IR_ADD), combine_short_sum, "dot product", "neighbouring narrow terms are summed first"},
    {ON(IR_SUM_GROUPS, IR_OR_GROUPS), expand},
    {ON(IR_ADD), combine_merged, "merged sums", "two vectors are added and reduced once"},
    {ON_ANY, combine_permute_later},
    {ON_ANY, ir_rule_share},
};
// clang-format on

typedef struct {
    IrFunction *fn;
    const IrTarget *target;
    IrRewrites *log;
    IrCfg cfg;
    Arena arena; /* Lasts for one step, as the rewriter does. */
    IrRewriter *rewriter;
} IdiomPass;

static void begin_step(IdiomPass *pass) {
    arena_free(&pass->arena);
    IrRewriter *r = pass->rewriter = ir_new_rewriter(pass->fn, &pass->arena, rules, COUNT(rules));
    r->cfg = &pass->cfg;
    r->target = pass->target;
    r->log = pass->log;
    ir_count_users(r);
}

/* If the step built or changed anything, removes what is dead and starts afresh. */
static bool end_step(IdiomPass *pass) {
    const IrRewriter *r = pass->rewriter;
    if (!r->rewrite_count && pass->fn->value_count == r->first_new_id)
        return false;
    ir_remove_dead_code(pass->fn);
    begin_step(pass);
    return true;
}

static void run_rules(IdiomPass *pass) {
    VEC_EACH (block, pass->cfg.order)
        IR_EACH_INST (inst, block)
            ir_rewrite(pass->rewriter, inst);
    end_step(pass);
}

/* The widest lane of any vector of integers, or 0. */
static uint32_t widest_lane(const IrFunction *fn) {
    uint32_t bits = 0;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            const IrType *type = inst->arg_count ? inst->args[0]->type : inst->type;
            bits = MAX(bits, combine_takes(type) ? type->bits : 0);
            bits = MAX(bits, combine_takes(inst->type) ? inst->type->bits : 0);
        }
    return bits;
}

/* Whether any integer vector operation can leave bits unused, or unneeded. */
static bool may_narrow(const IrFunction *fn) {
    static const bool fills_lanes[IR_OP_COUNT] = {
        [IR_LOAD] = true, [IR_PHI] = true, [IR_INSERT] = true, [IR_SHUFFLE] = true,
        [IR_ADD] = true,  [IR_SUB] = true, [IR_MUL] = true,    [IR_XOR] = true};
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            bool inserts_cast = inst->op == IR_INSERT && ir_op_is(inst->args[1]->op, OP_CAST);
            if (ir_is_vector(inst->type) && (!fills_lanes[inst->op] || inserts_cast))
                return true;
        }
    return false;
}

void slp_combine(IrFunction *fn, const IrTarget *target, IrRewrites *log) {
    uint32_t widest = widest_lane(fn);
    if (!widest)
        return;
    Arena arena = {0};
    IdiomPass pass = {.fn = fn, .target = target, .log = log, .cfg = ir_analyze_cfg(fn, &arena)};
    begin_step(&pass);
    run_rules(&pass);

    combine_accumulators(pass.rewriter);
    if (end_step(&pass))
        run_rules(&pass);

    combine_sums(pass.rewriter);
    if (end_step(&pass))
        run_rules(&pass);

    for (uint32_t bits = may_narrow(fn) ? 32 : 0; bits >= 8; bits /= 2) {
        if (bits < widest)
            combine_narrow(pass.rewriter, bits);
        if (end_step(&pass))
            run_rules(&pass);
    }
    arena_free(&pass.arena);
    arena_free(&arena);
}
