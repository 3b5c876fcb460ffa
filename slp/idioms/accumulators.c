/* Lets the rules for sums into a loop that another vectorizer has written. If a loop's vectors are
 * only summed in the end, it does not matter which lane takes which term.
 *
 *   s0 += x[0..7] * y[0..7]                      s0 += dot.words(x[0..15], y[0..15])
 *   s1 += x[8..15] * y[8..15]       becomes      s1 stays as it started
 *   afterwards, reduce(s0 + s1) */
#include "slp/idioms/combiner.h"

enum { MOST_ACCUMULATORS = 8 };

/* The operand of `phi + term` that is a phi which carries only this sum round its block, or NULL.
 */
static IrValue *carrier_of(const IrRewriter *r, const IrValue *sum) {
    if (sum->op != IR_ADD || sum->replacement || ir_user_count(r, sum) != 2)
        return NULL;
    for (uint32_t side = 0; side < 2; side++) {
        IrValue *phi = sum->args[side];
        if (phi->op == IR_PHI && phi->block == sum->block && phi->arg_count == 2 &&
            ir_user_count(r, phi) == 1 && (phi->args[0] == sum) != (phi->args[1] == sum))
            return phi;
    }
    return NULL;
}

/* Lists the accumulators that a reduction adds up, in the order of their loop. They are 0 unless it
 * adds nothing else. */
static uint32_t find_accumulators(const IrRewriter *r, const IrValue *reduction, IrValue **sums) {
    IrValue *found[MOST_ACCUMULATORS] = {reduction->args[0]};
    uint32_t count = 1, listed = 0;
    for (uint32_t i = 0; i < count; i++)
        while (!carrier_of(r, found[i])) {
            const IrValue *add = found[i];
            if (add->op != IR_ADD || (add->flags & FLAGS_POISON) || ir_user_count(r, add) != 1 ||
                count == MOST_ACCUMULATORS)
                return 0;
            found[i] = add->args[0];
            found[count++] = add->args[1];
        }

    IR_EACH_INST (inst, found[0]->block)
        for (uint32_t i = 0; i < count; i++)
            if (inst == found[i])
                sums[listed++] = inst;
    return listed == count && found[0]->block != reduction->block ? count : 0;
}

static void shorten_terms(IrRewriter *r, IrValue *const *sums, uint32_t count) {
    IrValue *terms[MOST_ACCUMULATORS], *phis[MOST_ACCUMULATORS];
    const IrType *type = sums[0]->type;
    for (uint32_t i = 0; i < count; i++) {
        phis[i] = carrier_of(r, sums[i]);
        terms[i] = sums[i]->args[sums[i]->args[0] == phis[i]];
    }

    /* Lanes that one accumulator leaves empty save nothing, unless they save a multiplication. */
    *r->b = ir_folding_builder(r, sums[count - 1]);
    IrValue *all = combine_rows(r, terms, count);
    all = all ? combine_shorten(r, all, count == 1) : NULL;
    if (!all) {
        ir_commit(r, sums[0], sums[0]);
        return;
    }

    ir_log_rewrite(r, sums[0], "dot product", "the lanes are only summed, after the loop");
    uint32_t lanes = all->type->lanes;
    all = ir_concat(r->b, all, ir_const_zero(r->module, type));
    for (uint32_t i = 0; i < count; i++) {
        IrValue *sum = phis[i]->args[phis[i]->args[0] == sums[i]];
        if (i * type->lanes < lanes)
            sum = ir_binary(r->b, IR_ADD, phis[i],
                            ir_slice(r->b, all, i * type->lanes, 1, type->lanes));
        ir_commit(r, sums[i], sum);
    }
}

void combine_accumulators(IrRewriter *r) {
    VEC_EACH (block, r->cfg->order)
        IR_EACH_INST (inst, block) {
            IrValue *sums[MOST_ACCUMULATORS];
            bool adds_up = inst->op == IR_REDUCE_ADD && combine_takes(inst->args[0]->type);
            uint32_t count = adds_up ? find_accumulators(r, inst, sums) : 0;
            if (count)
                shorten_terms(r, sums, count);
        }
}
