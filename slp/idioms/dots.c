/* Rebuilds sums of narrow terms from dot products and shuffles.
 *
 * A value is rebuilt from its linear form if that costs less than its own operation plus its share
 * of its operands' costs, so that parts which several sums use stay shared. */
#include "slp/idioms/dots.h"

#include "ir/analysis/demand.h"

static IrValue *build_term(Sums *s, SumTerm term) {
    IrValue *value = sums_build_factor(s, term.x, s->bits);
    if (term.y)
        value = ir_binary(s->r->b, IR_MUL, value, sums_build_factor(s, term.y, s->bits));
    uint64_t scale = (uint64_t)term.scale & low_bits(s->bits);
    return is_power_of_two(scale) ? ir_binary_const(s->r->b, IR_SHL, value, trailing_zeros(scale))
                                  : ir_binary_const(s->r->b, IR_MUL, value, scale);
}

/* Of a term that is no constant, apart from adding it. */
static int32_t term_cost(const Sums *s, SumTerm term) {
    int32_t cost = 0;
    if (term.x->start_bits < s->bits)
        cost += sums_cost(s, IR_ADD, s->bits) / term.x->share;
    if (term.y)
        cost += sums_cost(s, IR_MUL, s->bits);
    if (term.scale != 1)
        cost += sums_cost(s, is_power_of_two((uint64_t)term.scale) ? IR_ADD : IR_MUL, s->bits);
    return cost;
}

/* Adds up the terms, the constants last. */
static IrValue *add_up(Sums *s, LinearForm form) {
    IrValue *variables = NULL, *constants = NULL;
    bool has_variable = false, has_constant = false;
    for (uint32_t i = 0; i < form.count; i++) {
        SumTerm term = form.terms[i];
        bool is_constant = ir_is_constant(term.x->value) && !term.y;
        bool subtracts = term.scale == -1 && has_variable && !is_constant;
        if (subtracts)
            term.scale = 1;

        /* The first variable takes no add, and all constants take one together. */
        bool takes_add = is_constant ? !has_constant : has_variable;
        if (takes_add)
            s->cost += sums_cost(s, IR_ADD, s->bits);
        if (!is_constant)
            s->cost += term_cost(s, term);
        has_constant |= is_constant;
        has_variable |= !is_constant;

        if (s->builds) {
            IrValue *value = build_term(s, term), **sum = is_constant ? &constants : &variables;
            *sum = *sum ? ir_binary(s->r->b, subtracts ? IR_SUB : IR_ADD, *sum, value) : value;
        }
    }
    return constants ? ir_binary(s->r->b, IR_ADD, variables, constants) : variables;
}

/* The width of the lanes that the terms lie side by side in, if they fill them; or else 0. */
static uint32_t filled_width(LinearForm form) {
    for (; form.count && ir_is_constant(form.terms->x->value); form.count--)
        form.terms++;
    for (uint32_t i = 0; i < form.count; i++) {
        LaneSource origin = form.terms[i].x->origin, first = form.terms[0].x->origin;
        if (origin.source != first.source || origin.lane != first.lane + (int32_t)i ||
            origin.stride % (int32_t)form.count || origin.stride <= 0)
            return 0;
    }
    uint32_t bits = form.count ? form.count * form.terms[0].x->start_bits : 0;
    return form.count > 1 && (bits == 16 || bits == 32) ? bits : 0;
}

/* Sets the width of the sum at hand to the least that holds it, and says how it extends. Terms
 * that lie side by side are best summed where they lie, even if that is wider. */
static bool measure(Sums *s, const IrValue *inst) {
    IrRange range = ir_range(&s->r->ranges, inst);
    uint32_t needed = MIN(ir_range_bits(range, false), ir_range_bits(range, true));
    s->lanes = inst->type->lanes;
    s->bits = MIN((uint32_t)next_power_of_two(MAX(needed, 16)), inst->type->bits);
    s->filled_bits = filled_width(s->nodes[inst->id].form);
    s->bits = MAX(s->bits, s->filled_bits);
    return ir_range_bits(range, false) > s->bits;
}

/* Prices or builds a form. Returns whether any terms were joined. */
static bool realize(Sums *s, LinearForm original, IrValue **result) {
    SumTerm terms[MAX_TERMS];
    LinearForm form = {memcpy(terms, original.terms, original.count * sizeof(SumTerm)),
                       original.count};
    s->cost = 0;
    if (!sums_join(s, &form))
        return false;
    *result = add_up(s, form);
    return true;
}

/* As it stands, a sum of which only a word is read will be narrowed to words. */
static uint32_t plain_bits(Sums *s, const IrValue *inst) {
    if (s->bits > 16 && !s->demanded)
        s->demanded = ir_demanded_bits(s->r->fn, &s->r->ranges);
    return s->bits > 16 && s->demanded[inst->id] <= 16 ? 16 : s->bits;
}

static void price(Sums *s, IrValue *inst) {
    SumNode *node = &s->nodes[inst->id];
    measure(s, inst);
    node->cost = sums_cost(s, inst->op == IR_MUL ? IR_MUL : IR_ADD, plain_bits(s, inst));
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (!ir_is_constant(inst->args[i]))
            node->cost +=
                s->nodes[inst->args[i]->id].cost / (int32_t)ir_user_count(s->r, inst->args[i]);
    IrValue *unused = NULL;
    node->is_rebuilt = node->form.count > 1 && realize(s, node->form, &unused) &&
                       (s->cost < node->cost || s->filled_bits);
    if (node->is_rebuilt)
        node->cost = s->cost;
}

static void rebuild(Sums *s, IrValue *inst) {
    IrRewriter *r = s->r;
    IrValue *sum = NULL;
    bool is_signed = measure(s, inst);
    *r->b = ir_folding_builder(r, inst);
    realize(s, s->nodes[inst->id].form, &sum);
    ir_log_rewrite(r, inst, "linear form", "narrow terms are joined by dot products or as fields");
    IrValue *result = ir_resize(r->b, sum, inst->type->bits, is_signed);
    if (s->bits > inst->type->bits && result->op == IR_TRUNC &&
        ir_interval_fits(sums_form_range(s->nodes[inst->id].form), inst->type->bits, false))
        result->flags = FLAG_NUW;
    ir_commit(r, inst, result);
}

void combine_sums(IrRewriter *r) {
    Sums s = {.r = r, .nodes = NEW_ARRAY(r->arena, SumNode, r->fn->value_count)};
    IrValues chosen = {0};
    VEC_EACH (block, r->cfg->order)
        IR_EACH_INST (inst, block) {
            const IrType *type = inst->type;
            if (!combine_takes(type) || type->bits < 8 || !is_power_of_two(type->bits) ||
                2 * type->lanes > COMBINE_MAX_LANES)
                continue;
            SumNode *node = &s.nodes[inst->id];
            node->form = sums_find_form(&s, inst);
            if (node->form.count || ir_is_extension(inst))
                price(&s, inst);
            if (node->is_rebuilt)
                VEC_PUSH(r->arena, chosen, inst);
        }

    /* Users first: a partial sum that only a rebuilt sum used is dead, and is left alone. */
    s.builds = true;
    while (chosen.count) {
        IrValue *inst = VEC_POP(chosen);
        if (ir_user_count(r, inst))
            rebuild(&s, inst);
    }
}
