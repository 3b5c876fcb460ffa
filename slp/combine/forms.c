/* Finds the linear form of a sum, whatever adds, subtractions, shifts, multiplications and
 * extensions it was written with. A form holds modulo the width of its value. */
#include "slp/combine/sums.h"

static const Factor *factor_of(Sums *s, IrValue *value) {
    if (!ir_is_constant(value) && s->nodes[value->id].factor)
        return s->nodes[value->id].factor;
    Combiner *c = s->c;
    IrRange range = ir_range(&c->ranges, value);
    bool is_signed =
        ir_range_bits(range, true) < ir_range_bits(range, false) + (value->type->bits > 8);
    Factor *factor = NEW(&c->arena, Factor);
    *factor = (Factor){.value = value,
                       .bits = value->type->bits,
                       .range = combine_interval(c, value, is_signed),
                       .home = combine_home(value),
                       .start_bits = 8,
                       .share = (int32_t)MAX(*combine_uses(c, value), 1)};
    while (factor->start_bits < factor->bits && !combine_starts_narrow(value, factor->start_bits))
        factor->start_bits *= 2;
    if (factor->home.field_bits)
        factor->start_bits = MIN(factor->start_bits, factor->home.field_bits);
    return s->nodes[value->id].factor = factor;
}

Interval sums_term_range(Term term) {
    Interval range = interval_product(term.x->range, (Interval){term.scale, term.scale});
    return term.y ? interval_product(range, term.y->range) : range;
}

Interval sums_form_range(Form form) {
    Interval range = {0, 0};
    for (uint32_t i = 0; i < form.count; i++)
        range = interval_sum(range, sums_term_range(form.terms[i]));
    return range;
}

static uint64_t rank(const Factor *factor) {
    return (uint64_t)factor->home.source->id << 32 | ((uint32_t)factor->home.lane ^ 1U << 31);
}

/* Adds a term to a form that has room for it, modulo 2^bits. */
static void add_term(Form *form, Term term, uint64_t scale, uint32_t bits) {
    uint32_t at = 0;
    while (at < form->count && (form->terms[at].x != term.x || form->terms[at].y != term.y))
        at++;
    scale *= (uint64_t)term.scale;
    if (at < form->count)
        scale += (uint64_t)form->terms[at].scale;
    else
        for (form->count++; at && rank(form->terms[at - 1].x) > rank(term.x); at--)
            form->terms[at] = form->terms[at - 1];
    form->terms[at] = (Term){sign_extend(scale, bits), term.x, term.y};
}

static Form form_of(Sums *s, IrValue *value) {
    if (s->nodes[value->id].form.count)
        return s->nodes[value->id].form;
    Term term = {1, factor_of(s, value), NULL};
    return (Form){COPY_ARRAY(&s->c->arena, Term, &term, 1), 1};
}

/* a * a_scale + b * b_scale. Empty if too long, or if no term is narrower than the sum. */
static Form combination(Sums *s, Form a, uint64_t a_scale, Form b, uint64_t b_scale,
                        uint32_t bits) {
    bool has_narrow_term = false;
    for (uint32_t i = 0; i < a.count + b.count; i++) {
        const Factor *x = (i < a.count ? a.terms[i] : b.terms[i - a.count]).x;
        has_narrow_term |= !ir_is_constant(x->value) &&
                           (x->start_bits < bits || interval_fits(x->range, bits / 2, false));
    }
    if (!has_narrow_term || a.count + b.count > MAX_TERMS)
        return (Form){0};
    Form sum = {NEW_ARRAY(&s->c->arena, Term, a.count + b.count), 0};
    for (uint32_t i = 0; i < a.count; i++)
        add_term(&sum, a.terms[i], a_scale, bits);
    for (uint32_t i = 0; i < b.count; i++)
        add_term(&sum, b.terms[i], b_scale, bits);
    return sum;
}

/* A form holds past an extension if it does not wrap. */
static Form extended(Sums *s, const IrValue *extension) {
    Form form = s->nodes[extension->args[0]->id].form;
    uint32_t bits = extension->args[0]->type->bits;
    bool is_signed = extension->op == IR_SEXT;
    if (form.count && !is_signed && sums_form_range(form).least < 0) {
        form.terms = COPY_ARRAY(&s->c->arena, Term, form.terms, form.count);
        for (Term *term = form.terms; term < form.terms + form.count; term++)
            term->scale = (int64_t)((uint64_t)term->scale & low_bits(bits));
    }
    return interval_fits(sums_form_range(form), bits, is_signed) ? form : (Form){0};
}

static Form single(Sums *s, Term term, uint64_t scale, uint32_t bits) {
    Form form = {NEW(&s->c->arena, Term), 0};
    add_term(&form, term, scale, bits);
    return form;
}

/* A value of which only one run of bits can be set is that field, shifted up. */
static Form as_field(Sums *s, IrValue *inst) {
    uint32_t bits = inst->type->bits;
    uint64_t maybe = ~ir_range(&s->c->ranges, inst).zeros & low_bits(bits);
    uint32_t position = trailing_zeros(maybe), length = bit_length(maybe) - position;
    if (!maybe || !position || length > MIN(bits - 1, 32))
        return (Form){0};
    Factor *field = COPY_ARRAY(&s->c->arena, Factor, factor_of(s, inst), 1);
    field->position = position;
    field->bits = length;
    field->range = (Interval){0, (int64_t)(maybe >> position)};
    return single(s, (Term){1, field, NULL}, (uint64_t)1 << position, bits);
}

Form sums_find_form(Sums *s, IrValue *inst) {
    uint32_t bits = inst->type->bits;
    uint64_t number = 0;
    if (inst->op == IR_AND ||
        (combine_match(inst, IR_SHL, &number) && (bits == 8 || number >= bits / 2) &&
         !combine_fits(s->c, inst->args[0], bits - (uint32_t)number, false)))
        return as_field(s, inst);
    Form none = {0};
    if (combine_is_extension(inst))
        return extended(s, inst);
    if (inst->op == IR_SUB || combine_is_sum(s->c, inst))
        return combination(s, form_of(s, inst->args[0]), 1, form_of(s, inst->args[1]),
                           inst->op == IR_SUB ? UINT64_MAX : 1, bits);
    if (combine_match(inst, IR_SHL, &number) || combine_match(inst, IR_MUL, &number)) {
        Form scaled = form_of(s, inst->args[0]);
        number = inst->op == IR_SHL ? (uint64_t)1 << number : number;
        return scaled.count > 1 ? combination(s, scaled, number, none, 0, bits)
                                : single(s, scaled.terms[0], number, bits);
    }
    if (inst->op != IR_MUL)
        return none;
    Term product = {1, factor_of(s, inst->args[0]), factor_of(s, inst->args[1])};
    if (!ir_is_constant(inst->args[1]) && rank(product.x) > rank(product.y))
        SWAP(product.x, product.y);
    return (Form){COPY_ARRAY(&s->c->arena, Term, &product, 1), 1};
}
