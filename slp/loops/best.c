/* A loop that keeps only the index of its best element loads that element again in each trip, and
 * so waits for the trip before. Here it carries the element too, which makes it a choice.
 *
 *   if (a[i] < a[best]) best = i;      becomes      if (a[i] < least) { least = a[i]; best = i; }
 */
#include "slp/loops/loop.h"

/* The one term of an address that moves, if it is a phi that a select sets. */
static IrTerm *find_chosen_index(const Loop *loop, IrSum *sum) {
    IrTerm *found = NULL;
    for (IrTerm *term = sum->terms; term < sum->terms + sum->term_count; term++) {
        if (slp_is_fixed(loop, term->index))
            continue;
        if (found || term->index->op != IR_PHI || term->index->block != loop->loop->header)
            return NULL;
        found = term;
    }

    const IrValue *next = found ? found->index->args[loop->latch] : NULL;
    bool is_chosen = next && next->op == IR_SELECT &&
                     (next->args[1] == found->index) != (next->args[2] == found->index);
    return is_chosen && slp_is_fixed(loop, sum->root) ? found : NULL;
}

/* A load before `select` of what `load` would give if its term `index` were `taken`; or NULL. */
static IrValue *find_candidate(Loop *loop, IrValue *load, IrTerm index, IrValue *taken,
                               const IrValue *select) {
    if (taken->op == IR_TRUNC && (taken->flags & (index.is_signed ? FLAG_NSW : FLAG_NUW)))
        taken = taken->args[0];
    if (taken->type->bits > 64)
        return NULL;

    IrLinear own = ir_linear_form(loop->linears, load->args[0], false);
    IrLinear form = ir_linear_form(loop->linears, taken, index.is_signed);
    IrSum wanted = *own.sum;
    if (!ir_add_terms(&wanted, &(IrSum){.terms = {index}, .term_count = 1}, UINT64_MAX) ||
        !ir_add_terms(&wanted, form.sum, index.scale))
        return NULL;

    for (IrValue **inst = loop->insts.items; *inst != select; inst++) {
        if ((*inst)->op != IR_LOAD || (*inst)->type != load->type || !(*inst)->block)
            continue;
        IrLinear other = ir_linear_form(loop->linears, (*inst)->args[0], false);
        IrSum gap = wanted;
        if (other.sum->root == gap.root && ir_add_terms(&gap, other.sum, UINT64_MAX) &&
            !gap.term_count && ir_dominates(&loop->cfg, (*inst)->block, select->block) &&
            (uint64_t)other.offset == (uint64_t)own.offset + (uint64_t)form.offset * index.scale)
            return *inst;
    }
    return NULL;
}

static bool writes_memory(const Loop *loop) {
    VEC_EACH (inst, loop->insts)
        if (ir_op_is(inst->op, OP_WRITES))
            return true;
    return false;
}

/* The load must be in the header, so that the first trip is sure to do it. */
IrValue *slp_carry_best_element(Loop *loop, IrBuilder *b, IrValue *load) {
    if (load->op != IR_LOAD || load->block != loop->loop->header)
        return NULL;
    IrLinear form = ir_linear_form(loop->linears, load->args[0], false);
    IrSum first = *form.sum;
    IrTerm *index = find_chosen_index(loop, &first);
    if (!index || writes_memory(loop))
        return NULL;

    IrValue *phi = index->index, *select = phi->args[loop->latch];
    uint32_t arm = 1 + (select->args[1] == phi);
    IrValue *candidate = find_candidate(loop, load, *index, select->args[arm], select);
    if (!candidate)
        return NULL;

    IrBuilder before = slp_before_loop(loop);
    IrValue *start = ir_copy_inst(loop->fn, load);
    index->index = phi->args[!loop->latch];
    start->args[0] = ir_build_sum(&before, &first, form.offset);

    IrValue *best = ir_phi(b, load->type);
    *b = ir_builder_before(loop->fn, select);
    best->name = load->name;
    best->args[!loop->latch] = ir_place(&before, start);
    best->args[loop->latch] = arm == 1 ? ir_select(b, select->args[0], candidate, best)
                                       : ir_select(b, select->args[0], best, candidate);
    return best;
}
