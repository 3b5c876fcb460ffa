/* Reductions: sums whose terms lie side by side in a vector, which is then added up across lanes.
 */
#include "base/bits.h"
#include "slp/emit.h"
#include "slp/extend/extend.h"
#include "slp/grow.h"
#include "slp/seeds.h"

enum { RECENT_TRIPS = 4, TERM_DEPTH = 5, MOST_USERS = 8 };

/* Takes whole registers, then powers of two. What is left is added as a scalar. */
static void add_term_group(Graph *g, Pack *pack, Terms group) {
    uint32_t register_lanes = MIN(slp_register_lanes(g, pack->type), 16), at = 0;
    const IrValue *first = group.items[0].value;
    bool has_vector_form =
        slp_is_packable(g, first) || first->op == IR_LOAD || first->op == IR_EXTRACT;
    slp_sort_by_anchor(g, group.items, group.count);
    while (has_vector_form && group.count - at >= 2) {
        uint32_t left = MIN(group.count - at, MAX_PACK_LANES);
        uint32_t count =
            left >= register_lanes ? left - left % register_lanes : 1U << (bit_length(left) - 1);
        if (count == 2 && register_lanes > 4 && first->op == IR_LOAD)
            break;
        Bundle *operand = slp_add_operand(g, pack, pack->type, count);
        memcpy(operand->lanes, group.items + at, count * sizeof(Term));
        slp_demand(g, operand);
        at += count;
    }
    for (; at < group.count; at++)
        slp_add_scalar_operand(g, pack, group.items[at]);
}

/* If `value` is computed from a phi that the sum `root` may feed, what that phi gets for the next
 * trip. Else NULL. */
static const IrValue *feedback_of(const Graph *g, const IrValue *value, const IrValue *root) {
    const IrValue *phi = slp_info(g, value)->phi;
    for (uint32_t n = 0; phi && n < phi->arg_count; n++)
        if (slp_info(g, phi->args[n])->height >= slp_info(g, root)->height)
            return phi->args[n];
    return NULL;
}

/* Whether it is computed from one of the last few places that `feedback` has been stored to. */
static bool reads_recent(const Graph *g, const IrValue *value, const IrValue *feedback, int depth) {
    for (uint32_t n = 0; n < value->arg_count && depth && ir_op_is(value->op, OP_LANEWISE); n++)
        if (reads_recent(g, value->args[n], feedback, depth - 1))
            return true;

    const Access *load = slp_access(g, value);
    for (uint32_t n = 0; load && n < MIN(ir_use_count(&g->uses, feedback), MOST_USERS); n++) {
        const Access *store = slp_access(g, ir_user(&g->uses, feedback, n));
        uint64_t reach = RECENT_TRIPS * load->address.size;
        if (store && store->address.base == load->address.base &&
            (uint64_t)store->address.offset - (uint64_t)load->address.offset + reach <= 2 * reach)
            return true;
    }
    return false;
}

/* In a recursive filter, one term waits for the trip before, and a vector load would have to wait
 * for the stores of a few more. Those terms stay scalar. */
static void split_off_late_terms(Graph *g, Pack *pack, Terms *group, const IrValue *root) {
    const IrValue *feedback = NULL;
    uint32_t count = 0, kept = 0;
    VEC_EACH (term, *group)
        if (feedback_of(g, term.value, root)) {
            feedback = feedback_of(g, term.value, root);
            count++;
        }
    if (count != 1)
        return;

    VEC_EACH (term, *group)
        if (feedback_of(g, term.value, root) || reads_recent(g, term.value, feedback, TERM_DEPTH))
            slp_add_scalar_operand(g, pack, term);
        else
            group->items[kept++] = term;
    group->count = kept;
}

static Pack *pack_reduction(Graph *g, IrValue *root) {
    uint32_t count = slp_info(g, root)->terms;
    Terms terms = {NEW_ARRAY(&g->arena, Term, count), count, count};
    Pack *pack = slp_new_sum(g, PACK_REDUCTION, root, 1);
    pack->flags[0] = slp_flatten(g, root, terms.items);
    pack->freezes = root->op == IR_SELECT;
    TermGroups classes = slp_classify(g, &terms, false);
    if (classes.count > 1 && is_power_of_two(count)) {
        g->choices_met |= CHOICE_REGROUP;
        if (!g->strategy.regroup_bits)
            classes = (TermGroups){&terms, 1, 1};
    }
    VEC_EACH (class, classes) {
        split_off_late_terms(g, pack, &class, root);
        if (!class.count)
            continue;
        TermGroups parts = slp_refine(g, class, slp_least_lanes(g, root->type));
        VEC_EACH (part, parts)
            add_term_group(g, pack, part);
    }
    if (pack->operands.count == count) {
        g->packs.count--;
        return NULL;
    }
    pack->lanes[0].scalar = root;
    slp_claim(g, pack);
    return pack;
}

static void plant_reduction(Graph *g, IrValue *root) {
    if (!slp_can_seed(g, root) || slp_is_inner_sum(g, root) || slp_decides_overlap(root))
        return;
    Pack *pack = pack_reduction(g, root);
    if (pack) {
        slp_add_seed(g, "reduction", pack, NULL);
        slp_grow(g);
    }
}

void slp_plant_reductions(Graph *g) {
    for (uint32_t at = g->sums.count; at--;)
        plant_reduction(g, g->sums.items[at]);
}

static IrValue *reduce_lanes(IrBuilder *b, const Pack *pack, IrValue *vector) {
    IrValue *sum = slp_flagged(ir_reduce(b, pack->forms[0].op, vector), pack->flags[0]);
    return ir_cast(b, IR_TRUNC, sum, pack->type);
}

/* To truncate 64-bit lanes takes shuffles across the register, so their sum is truncated instead.
 */
static void sum_before_truncating(const Pack *pack, IrValue **operands) {
    VEC_EACH (bundle, pack->operands) {
        const IrValue *vector = operands[bundle_index];
        if (!bundle->scalar && (vector->op != IR_TRUNC || vector->args[0]->type->bits != 64))
            return;
    }
    VEC_EACH (bundle, pack->operands)
        if (!bundle->scalar)
            operands[bundle_index] = operands[bundle_index]->args[0];
}

/* Adds its slices of so many lanes, by halves where it can. */
static IrValue *fold_lanes(IrBuilder *b, const Pack *pack, IrValue *vector, uint32_t lanes) {
    while (vector->type->lanes > lanes) {
        uint32_t all = vector->type->lanes, part = all % (2 * lanes) ? lanes : all / 2;
        IrValue *folded = ir_slice(b, vector, 0, 1, part);
        for (uint32_t at = part; at < all; at += part)
            folded = slp_sum_step(b, pack, folded, ir_slice(b, vector, at, 1, part));
        vector = folded;
    }
    return vector;
}

/* Groups are combined as vectors, a wider one folded down to a narrower, before lanes are. */
IrValue *slp_build_reduction(IrBuilder *b, const Pack *pack, IrValue **operands) {
    IrValue *vector = NULL, *total = NULL;
    for (uint32_t n = 0; pack->freezes && n < pack->operands.count; n++)
        operands[n] = ir_unary(b, IR_FREEZE, operands[n]);
    if (pack->forms[0].op == IR_ADD && pack->type->bits == 32)
        sum_before_truncating(pack, operands);

    for (uint32_t lanes = MAX_PACK_LANES; lanes > 1; lanes--)
        for (uint32_t n = 0; n < pack->operands.count; n++) {
            if (pack->operands.items[n]->count != lanes)
                continue;
            if (vector && vector->type->lanes % lanes) {
                IrValue *part = reduce_lanes(b, pack, vector);
                total = total ? slp_sum_step(b, pack, total, part) : part;
                vector = NULL;
            }
            IrValue *folded = vector ? fold_lanes(b, pack, vector, lanes) : NULL;
            vector = slp_accumulate(b, pack, folded, pack->operands.items[n], operands[n]);
        }
    assert(vector);
    IrValue *last = reduce_lanes(b, pack, vector);
    total = total ? slp_sum_step(b, pack, total, last) : last;
    for (uint32_t n = 0; n < pack->operands.count; n++)
        if (pack->operands.items[n]->scalar)
            total = slp_accumulate(b, pack, total, pack->operands.items[n], operands[n]);
    return total;
}
