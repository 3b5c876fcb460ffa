/* Rebuilds sums of narrow terms from dot products and shuffles.
 *
 * A value is rebuilt from its linear form if that costs less than its own operation plus its share
 * of its operands' costs, so that parts which several sums use stay shared. */
#include "slp/combine/sums.h"

static int32_t scaling_cost(const Sums *s, bool multiplies) {
    return pass_cost(s, s->bits) * (multiplies ? (int32_t)s->bits / 16 : 1);
}

static IrValue *build_term(Sums *s, Term term) {
    IrValue *value = sums_build_factor(s, term.x, s->bits);
    if (term.y)
        value = combine_binary(s->c, IR_MUL, value, sums_build_factor(s, term.y, s->bits));
    uint64_t scale = (uint64_t)term.scale & low_bits(s->bits);
    return is_power_of_two(scale) ? combine_binary_const(s->c, IR_SHL, value, trailing_zeros(scale))
                                  : combine_binary_const(s->c, IR_MUL, value, scale);
}

/* Adds up the terms, the constants last. */
static IrValue *add_up(Sums *s, Form form) {
    IrValue *sums[2] = {NULL, NULL};
    bool counted[2] = {false, false};
    for (uint32_t i = 0; i < form.count; i++) {
        Term term = form.terms[i];
        bool is_constant = ir_is_constant(term.x->value) && !term.y;
        bool subtracts = term.scale == -1 && counted[is_constant];
        term.scale = subtracts ? 1 : term.scale;
        if (!is_constant)
            s->cost +=
                (term.x->start_bits < s->bits ? pass_cost(s, s->bits) / term.x->share : 0) +
                (term.y ? scaling_cost(s, true) : 0) +
                (term.scale != 1 ? scaling_cost(s, !is_power_of_two((uint64_t)term.scale)) : 0);
        s->cost += counted[is_constant] != is_constant ? pass_cost(s, s->bits) : 0;
        counted[is_constant] = true;
        if (!s->builds)
            continue;
        IrValue *value = build_term(s, term), **sum = &sums[is_constant];
        *sum = *sum ? combine_binary(s->c, subtracts ? IR_SUB : IR_ADD, *sum, value) : value;
    }
    return sums[1] ? combine_binary(s->c, IR_ADD, sums[0], sums[1]) : sums[0];
}

/* The width of the lanes that the terms lie side by side in, if they fill them; or else 0. */
static uint32_t filled_width(Form form) {
    for (; form.count && ir_is_constant(form.terms->x->value); form.count--)
        form.terms++;
    for (uint32_t i = 0; i < form.count; i++) {
        Home home = form.terms[i].x->home, first = form.terms[0].x->home;
        if (home.source != first.source || home.lane != first.lane + (int32_t)i ||
            home.stride % (int32_t)form.count || home.stride <= 0)
            return 0;
    }
    uint32_t bits = form.count ? form.count * form.terms[0].x->start_bits : 0;
    return form.count > 1 && (bits == 16 || bits == 32) ? bits : 0;
}

/* Sets the width of the sum at hand to the least that holds it, and says how it extends. Terms
 * that lie side by side are best summed where they lie, even if that is wider. */
static bool measure(Sums *s, const IrValue *inst) {
    IrRange range = ir_range(&s->c->ranges, inst);
    uint32_t needed = MIN(ir_range_bits(range, false), ir_range_bits(range, true));
    s->lanes = inst->type->lanes;
    s->bits = MIN((uint32_t)next_power_of_two(MAX(needed, 16)), inst->type->bits);
    s->filled_bits = filled_width(s->nodes[inst->id].form);
    s->bits = MAX(s->bits, s->filled_bits);
    return ir_range_bits(range, false) > s->bits;
}

/* Prices or builds a form. Returns whether any terms were joined. */
static bool realize(Sums *s, Form original, IrValue **result) {
    Term terms[MAX_TERMS];
    Form form = {memcpy(terms, original.terms, original.count * sizeof(Term)), original.count};
    s->cost = 0;
    if (!sums_join(s, &form))
        return false;
    *result = add_up(s, form);
    return true;
}

static void price(Sums *s, IrValue *inst) {
    Node *node = &s->nodes[inst->id];
    measure(s, inst);
    node->cost = scaling_cost(s, inst->op == IR_MUL);
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (!ir_is_constant(inst->args[i]))
            node->cost +=
                s->nodes[inst->args[i]->id].cost / (int32_t)*combine_uses(s->c, inst->args[i]);
    IrValue *unused = NULL;
    node->is_rebuilt = node->form.count > 1 && realize(s, node->form, &unused) &&
                       (s->cost < node->cost || s->filled_bits);
    if (node->is_rebuilt)
        node->cost = s->cost;
}

static void rebuild(Sums *s, IrValue *inst) {
    Combiner *c = s->c;
    IrValue *sum = NULL;
    bool is_signed = measure(s, inst);
    c->b = ir_builder_before(c->fn, inst);
    IrValue *before = inst->prev;
    realize(s, s->nodes[inst->id].form, &sum);
    combine_note(c, inst, "linear form", "narrow terms are joined by dot products or as fields");
    IrValue *result = combine_resize(c, sum, inst->type->bits, is_signed);
    if (s->bits > inst->type->bits && result->op == IR_TRUNC &&
        interval_fits(sums_form_range(s->nodes[inst->id].form), inst->type->bits, false))
        result->flags = FLAG_NUW;
    combine_replace(c, inst, result, before);
}

void combine_sums(Combiner *c) {
    Sums s = {.c = c, .nodes = NEW_ARRAY(&c->arena, Node, c->fn->value_count)};
    IrValues chosen = {0};
    VEC_EACH (block, c->cfg.order)
        IR_EACH_INST (inst, block) {
            const IrType *type = inst->type;
            if (!combine_takes(type) || type->bits < 8 || !is_power_of_two(type->bits) ||
                2 * type->lanes > COMBINE_MAX_LANES)
                continue;
            Node *node = &s.nodes[inst->id];
            node->form = sums_find_form(&s, inst);
            if (node->form.count || combine_is_extension(inst))
                price(&s, inst);
            if (node->is_rebuilt)
                VEC_PUSH(&c->arena, chosen, inst);
        }
    /* Users first: a partial sum that only a rebuilt sum used is dead, and is left alone. */
    s.builds = true;
    while (chosen.count) {
        IrValue *inst = VEC_POP(chosen);
        if (*combine_uses(c, inst))
            rebuild(&s, inst);
    }
}
