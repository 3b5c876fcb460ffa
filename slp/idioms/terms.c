/* Finds the linear form of a sum, whatever adds, subtractions, shifts, multiplications and
 * extensions it was written with. A form holds modulo the width of its value. */
#include "slp/idioms/dots.h"

static const Factor *factor_of(Sums *s, IrValue *value) {
    if (!ir_is_constant(value) && s->nodes[value->id].factor)
        return s->nodes[value->id].factor;
    IrRewriter *r = s->r;
    IrRange range = ir_range(&r->ranges, value);
    bool is_signed =
        ir_range_bits(range, true) < ir_range_bits(range, false) + (value->type->bits > 8);
    Factor *factor = NEW(r->arena, Factor);
    *factor = (Factor){.value = value,
                       .bits = value->type->bits,
                       .range = ir_interval(&r->ranges, value, is_signed),
                       .origin = combine_source(value),
                       .start_bits = 8,
                       .share = (int32_t)MAX(ir_user_count(r, value), 1)};
    while (factor->start_bits < factor->bits && !combine_starts_narrow(value, factor->start_bits))
        factor->start_bits *= 2;

    if (factor->origin.field_bits)
        factor->start_bits = MIN(factor->start_bits, factor->origin.field_bits);
    return s->nodes[value->id].factor = factor;
}

IrInterval sums_term_range(SumTerm term) {
    IrInterval range = ir_interval_product(term.x->range, (IrInterval){term.scale, term.scale});
    return term.y ? ir_interval_product(range, term.y->range) : range;
}

IrInterval sums_form_range(LinearForm form) {
    IrInterval range = {0, 0};
    for (uint32_t i = 0; i < form.count; i++)
        range = ir_interval_sum(range, sums_term_range(form.terms[i]));
    return range;
}

static uint64_t rank(const Factor *factor) {
    return (uint64_t)factor->origin.source->id << 32 | ((uint32_t)factor->origin.lane ^ 1U << 31);
}

/* Adds a term to a form that has room for it, modulo 2^bits. */
static void add_term(LinearForm *form, SumTerm term, uint64_t scale, uint32_t bits) {
    uint32_t at = 0;
    while (at < form->count && (form->terms[at].x != term.x || form->terms[at].y != term.y))
        at++;
    scale *= (uint64_t)term.scale;
    if (at < form->count)
        scale += (uint64_t)form->terms[at].scale;
    else
        for (form->count++; at && rank(form->terms[at - 1].x) > rank(term.x); at--)
            form->terms[at] = form->terms[at - 1];
    form->terms[at] = (SumTerm){sign_extend(scale, bits), term.x, term.y};
}

static LinearForm form_of(Sums *s, IrValue *value) {
    if (s->nodes[value->id].form.count)
        return s->nodes[value->id].form;
    SumTerm term = {1, factor_of(s, value), NULL};
    return (LinearForm){COPY_ARRAY(s->r->arena, SumTerm, &term, 1), 1};
}

/* a * a_scale + b * b_scale. Empty if too long, or if no term is narrower than the sum. */
static LinearForm combination(Sums *s, LinearForm a, uint64_t a_scale, LinearForm b,
                              uint64_t b_scale, uint32_t bits) {
    bool has_narrow_term = false;
    for (uint32_t i = 0; i < a.count + b.count; i++) {
        const Factor *x = (i < a.count ? a.terms[i] : b.terms[i - a.count]).x;
        has_narrow_term |= !ir_is_constant(x->value) &&
                           (x->start_bits < bits || ir_interval_fits(x->range, bits / 2, false));
    }

    if (!has_narrow_term || a.count + b.count > MAX_TERMS)
        return (LinearForm){0};
    LinearForm sum = {NEW_ARRAY(s->r->arena, SumTerm, a.count + b.count), 0};
    for (uint32_t i = 0; i < a.count; i++)
        add_term(&sum, a.terms[i], a_scale, bits);

    for (uint32_t i = 0; i < b.count; i++)
        add_term(&sum, b.terms[i], b_scale, bits);
    return sum;
}

/* A form holds past an extension if it does not wrap. */
static LinearForm extended(Sums *s, const IrValue *extension) {
    LinearForm form = s->nodes[extension->args[0]->id].form;
    uint32_t bits = extension->args[0]->type->bits;
    bool is_signed = extension->op == IR_SEXT;
    return ir_interval_fits(sums_form_range(form), bits, is_signed) ? form : (LinearForm){0};
}

static LinearForm single(Sums *s, SumTerm term, uint64_t scale, uint32_t bits) {
    LinearForm form = {NEW(s->r->arena, SumTerm), 0};
    add_term(&form, term, scale, bits);
    return form;
}

/* A value of which only one run of bits can be set is that field, shifted up. */
static LinearForm as_field(Sums *s, IrValue *inst) {
    uint32_t bits = inst->type->bits;
    uint64_t maybe = ~ir_range(&s->r->ranges, inst).zeros & low_bits(bits);
    uint32_t position = trailing_zeros(maybe), length = bit_length(maybe) - position;
    if (!maybe || !position || length > MIN(bits - 1, 32))
        return (LinearForm){0};
    Factor *field = COPY_ARRAY(s->r->arena, Factor, factor_of(s, inst), 1);
    field->position = position;
    field->bits = length;
    field->range = (IrInterval){0, (int64_t)(maybe >> position)};
    return single(s, (SumTerm){1, field, NULL}, (uint64_t)1 << position, bits);
}

LinearForm sums_find_form(Sums *s, IrValue *inst) {
    uint32_t bits = inst->type->bits;
    uint64_t number = 0;
    if (inst->op == IR_AND ||
        (combine_match(inst, IR_SHL, &number) && (bits == 8 || number >= bits / 2) &&
         !ir_fits(&s->r->ranges, inst->args[0], bits - (uint32_t)number, false)))
        return as_field(s, inst);

    LinearForm none = {0};
    if (ir_is_extension(inst))
        return extended(s, inst);

    if (inst->op == IR_SUB || ir_is_sum(&s->r->ranges, inst))
        return combination(s, form_of(s, inst->args[0]), 1, form_of(s, inst->args[1]),
                           inst->op == IR_SUB ? UINT64_MAX : 1, bits);
    if (combine_match(inst, IR_SHL, &number) || combine_match(inst, IR_MUL, &number)) {
        LinearForm scaled = form_of(s, inst->args[0]);
        number = inst->op == IR_SHL ? (uint64_t)1 << number : number;
        return scaled.count > 1 ? combination(s, scaled, number, none, 0, bits)
                                : single(s, scaled.terms[0], number, bits);
    }

    if (inst->op != IR_MUL)
        return none;
    SumTerm product = {1, factor_of(s, inst->args[0]), factor_of(s, inst->args[1])};
    if (!ir_is_constant(inst->args[1]) && rank(product.x) > rank(product.y))
        SWAP(product.x, product.y);
    return (LinearForm){COPY_ARRAY(s->r->arena, SumTerm, &product, 1), 1};
}
