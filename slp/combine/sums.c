/* Sees sums as linear forms, and rebuilds those with narrow terms from dot products and shuffles.
 *
 * A form is a list of terms, scale * x * y, whatever adds, subtractions, shifts, multiplications
 * and extensions it was written with. Two terms of bytes or words are one dot product of their
 * interleaved factors. Terms that each fill a field of the lane are those fields side by side.
 *
 * A value is rebuilt from its form if that costs less than its own operation plus its share of its
 * operands' costs, so that parts which several sums use stay shared. */
#include <stdlib.h>

#include "slp/combine/combiner.h"

enum { MAX_TERMS = 32 };

/* The number in `bits` bits of `value` from `position` on: signed if the range goes below 0. */
typedef struct {
    IrValue *value;
    uint32_t position, bits;
    Interval range;
    Home home;
    uint32_t start_bits; /* The narrowest lanes that it can be had in without packing. */
    bool is_inverted;    /* It is the complement of that number. Only a dot product takes it. */
    int32_t share;       /* Among how many users the cost of preparing it is shared. */
} Factor;

typedef struct {
    int64_t scale;
    const Factor *x, *y; /* `y` may be NULL for 1. */
} Term;

/* The terms are sorted by where they come from, so that the best partners are neighbours. */
typedef struct {
    Term *terms;
    uint32_t count;
} Form;

typedef struct {
    const Factor *factor; /* The value as a factor. */
    Form form;            /* Empty if the value is no sum. */
    int32_t cost;
    bool is_rebuilt;
} Node;

typedef struct {
    Combiner *c;
    Node *nodes; /* By value id. */
    /* Of the sum at hand: */
    uint32_t lanes, bits, filled_bits;
    bool has_joined;
    bool builds; /* Otherwise it is only priced. */
    bool slides; /* Its terms are being joined as taps of a filter. */
    int32_t cost;
} Sums;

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

static Interval term_range(Term term) {
    Interval range = interval_product(term.x->range, (Interval){term.scale, term.scale});
    return term.y ? interval_product(range, term.y->range) : range;
}

static Interval form_range(Form form) {
    Interval range = {0, 0};
    for (uint32_t i = 0; i < form.count; i++)
        range = interval_sum(range, term_range(form.terms[i]));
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
    if (form.count && !is_signed && form_range(form).least < 0) {
        form.terms = COPY_ARRAY(&s->c->arena, Term, form.terms, form.count);
        for (Term *term = form.terms; term < form.terms + form.count; term++)
            term->scale = (int64_t)((uint64_t)term->scale & low_bits(bits));
    }
    return interval_fits(form_range(form), bits, is_signed) ? form : (Form){0};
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

static Form find_form(Sums *s, IrValue *inst) {
    uint64_t shift = 0;
    if (inst->op == IR_AND ||
        (combine_match(inst, IR_SHL, &shift) &&
         (inst->type->bits == 8 || shift >= inst->type->bits / 2) &&
         !combine_fits(s->c, inst->args[0], inst->type->bits - (uint32_t)shift, false)))
        return as_field(s, inst);
    uint32_t bits = inst->type->bits;
    uint64_t number = 0;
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

/* The cost of one simple instruction on each register, at this width. */
static int32_t pass_cost(const Sums *s, uint32_t bits) {
    return (int32_t)(COST_UNIT * combine_registers(s->c, s->lanes, bits));
}

static int32_t scaling_cost(const Sums *s, bool multiplies) {
    return pass_cost(s, s->bits) * (multiplies ? (int32_t)s->bits / 16 : 1);
}

static IrValue *build_factor(Sums *s, const Factor *factor, uint32_t bits) {
    if (!factor->position)
        return combine_resize(s->c, factor->value, bits, factor->range.least < 0);
    uint32_t length = MIN(factor->bits, bits);
    IrValue *field = combine_field(s->c, factor->value, factor->position, length, bits);
    return combine_binary_const(s->c, IR_AND, field, low_bits(length));
}

/* Whether the two are cut from the same stretch of one vector. */
static bool are_entwined(const Sums *s, const Factor *a, const Factor *b) {
    int64_t distance = llabs((int64_t)a->home.lane - b->home.lane);
    return a->home.source == b->home.source &&
           (distance == 0 || (a->home.stride != 1 && distance < s->lanes));
}

/* Neighbours in their vector are interleaved already. Two vectors take two shuffles a register. */
static int32_t interleaving_cost(const Sums *s, const Factor *a, const Factor *b, uint32_t bits) {
    if (!are_entwined(s, a, b))
        return 2 * pass_cost(s, bits) / MIN(a->share, b->share);
    return a->home.stride == 2 * ((int64_t)b->home.lane - a->home.lane) ? 0
                                                                        : pass_cost(s, bits) / 2;
}

/* Whether a term is x times a weight, y * scale, both of `bits` bits. Of two bytes one is unsigned:
 * x, unless they are `swapped`. */
static bool fits_dot(Term term, uint32_t bits, bool swapped) {
    Interval weight = {term.scale, term.scale};
    weight = interval_product(weight, term.y ? term.y->range : (Interval){1, 1});
    return !ir_is_constant(term.x->value) && term.x->start_bits <= bits &&
           (!term.y || term.y->start_bits <= bits) &&
           interval_fits(term.x->range, bits, bits == 16 || swapped) &&
           interval_fits(weight, bits, bits == 16 || !swapped);
}

static bool is_uniform(IrValue *value) {
    if (value->op != IR_ELEMENTS)
        return combine_splat_source(combine_is_extension(value) ? value->args[0] : value);
    for (uint32_t i = 1; i < value->arg_count; i++)
        if (value->args[i] != value->args[0])
            return false;
    return true;
}

/* Two taps of a filter need no interleaving: the first one's lanes, read as pairs, are the factors
 * of the even results, and the second one's of the odd results. */
static bool slides(Term a, Term b) {
    for (int i = 0; i < 2; i++) {
        const Factor *x = (i ? b : a).x, *y = (i ? b : a).y;
        if (x->position || x->bits != x->value->type->bits || (y && !is_uniform(y->value)))
            return false;
    }
    return a.x->value == b.x->value ? !b.scale && a.x->value->type->lanes % 2 == 0
                                    : (a.x->range.least < 0) == (b.x->range.least < 0) &&
                                          combine_slides(a.x->value, b.x->value);
}

static IrValue *build_dot(Sums *s, const Term pair[2], uint32_t bits, bool swapped) {
    Combiner *c = s->c;
    IrValue *xs[2], *ys[2];
    for (int i = 0; i < 2; i++) {
        xs[i] = build_factor(s, pair[i].x, bits);
        ys[i] = pair[i].y ? build_factor(s, pair[i].y, bits) : ir_const(c->module, xs[i]->type, 1);
        ys[i] = combine_binary_const(c, IR_MUL, ys[i], (uint64_t)pair[i].scale);
    }
    IrValue *x = s->slides ? ir_concat(&c->b, xs[0], xs[1]) : combine_interleave(c, xs, 2);
    IrValue *y = combine_interleave(c, ys, 2);
    if (pair[1].y && pair[1].y->is_inverted) {
        IrValue *flips[] = {ir_const(c->module, ys[0]->type, 0),
                            ir_const(c->module, ys[0]->type, UINT64_MAX)};
        y = combine_binary(c, IR_XOR, y, combine_interleave(c, flips, 2));
    }
    int32_t lanes = (int32_t)s->lanes, *mask = NEW_ARRAY(&c->arena, int32_t, 2 * lanes);
    if (s->slides && pair[0].x == pair[1].x) { /* A lone tap: the odd results read the odd lanes. */
        for (int32_t i = 0; i < 2 * lanes; i++)
            mask[i] = i ^ (i >= lanes);
        y = ir_shuffle(&c->b, y, NULL, mask, 2 * s->lanes);
    }

    IrValue *dot =
        combine_dot(c, bits == 8 ? IR_DOT_BYTES : IR_DOT_WORDS, swapped ? y : x, swapped ? x : y);
    for (int32_t i = 0; i < lanes; i++)
        mask[i] = s->slides ? i / 2 + i % 2 * lanes / 2 : i;
    return ir_shuffle(&c->b, dot, NULL, mask, s->lanes);
}

/* Joins two terms into one, with `common` taken out of their scales. */
static bool join_with(Sums *s, Term *a, Term b, int64_t common, uint32_t bits) {
    Term pair[2] = {{a->scale / common, a->x, a->y}, {b.scale / common, b.x, b.y}};
    Interval range = interval_sum(term_range(pair[0]), term_range(pair[1]));
    bool swapped = !fits_dot(pair[0], bits, false) || !fits_dot(pair[1], bits, false);
    if (!fits_dot(pair[0], bits, swapped) || !fits_dot(pair[1], bits, swapped))
        return false;
    /* DOT_BYTES saturates. DOT_WORDS wraps, as a sum of its own width may. */
    if (!interval_fits(range, 2 * bits, true) && !(bits == 16 && s->bits == 32))
        return false;
    Factor *dot = COPY_ARRAY(&s->c->arena, Factor, a->x, 1);
    dot->bits = dot->start_bits = 2 * bits;
    dot->range = range;
    dot->share = 1;
    dot->position = 0;
    if (s->builds)
        dot->value = build_dot(s, pair, bits, swapped);
    s->cost +=
        pass_cost(s, 2 * bits) + (s->slides ? -1 : interleaving_cost(s, a->x, b.x, 2 * bits));
    *a = (Term){common, dot, NULL};
    s->has_joined = true;
    return true;
}

static bool join(Sums *s, Term *a, Term b, uint32_t bits) {
    uint64_t divisor = a->scale < 0 ? -(uint64_t)a->scale : (uint64_t)a->scale;
    for (uint64_t rest = b.scale < 0 ? -(uint64_t)b.scale : (uint64_t)b.scale; rest;) {
        divisor %= rest;
        SWAP(divisor, rest);
    }
    /* Any other factor than a power of two takes a multiplication, unless a later join absorbs it.
     */
    if (!s->filled_bits && a->scale != b.scale)
        divisor &= -divisor;
    int64_t common = (int64_t)(a->scale < 0 && b.scale < 0 ? -divisor : divisor);
    bool divides = common != 0 && common != 1 && a->scale != INT64_MIN && b.scale != INT64_MIN;
    return join_with(s, a, b, 1, bits) || (divides && join_with(s, a, b, common, bits));
}

static bool may_join(Term term, uint32_t bits) {
    term.scale = 1;
    return fits_dot(term, bits, false) || fits_dot(term, bits, true);
}

/* Joins the taps of a filter, if there are any. The other terms then take the same order of lanes,
 * so that one shuffle at the end serves all. */
static bool join_taps(Sums *s, Form *form, uint32_t bits) {
    Term *terms = form->terms;
    bool is_joined[MAX_TERMS] = {false};
    uint32_t count = 0;
    s->slides = true;
    for (uint32_t i = 0; i < form->count; i++) {
        terms[count] = terms[i];
        is_joined[count] = i + 1 < form->count && may_join(terms[i], bits) &&
                           slides(terms[i], terms[i + 1]) &&
                           join(s, &terms[count], terms[i + 1], bits);
        i += is_joined[count++];
    }
    bool found = count < form->count;
    for (uint32_t i = 0; found && i < count; i++) {
        Term nothing = {0, terms[i].x, NULL};
        if (!is_joined[i] && slides(terms[i], nothing))
            join(s, &terms[i], nothing, bits);
    }
    s->slides = false;
    s->cost += found ? pass_cost(s, s->bits) : 0;
    form->count = count;
    return found;
}

/* a*b - x*y is a*b + x*~y + x, as -y may not fit. Leaves that x in `other`. */
static bool join_difference(Sums *s, Term *term, Term *other) {
    if (!term->y || !other->y || MIN(term->scale, other->scale) != -1 ||
        MAX(term->scale, other->scale) != 1)
        return false;
    Term plus = term->scale > 0 ? *term : *other, minus = term->scale > 0 ? *other : *term;
    Factor *inverted = COPY_ARRAY(&s->c->arena, Factor, minus.y, 1);
    inverted->is_inverted = true;
    inverted->range = (Interval){~minus.y->range.most, ~minus.y->range.least};
    if (!join(s, &plus, (Term){1, minus.x, inverted}, 16))
        return false;
    *term = plus;
    *other = (Term){1, minus.x, NULL};
    return true;
}

/* Joins neighbouring terms. Of an odd number, one may be shared out between two dot products, so
 * that neither saturates: 77r + 150g + 29b is (77r + 51g) + (99g + 29b). */
static void join_pairs(Sums *s, Form *form, uint32_t bits) {
    uint32_t count = 0, left = 0;
    Term *waiting = NULL;
    for (uint32_t i = 0; i < form->count; i++)
        left += may_join(form->terms[i], bits);
    for (uint32_t i = 0; i < form->count; i++) {
        Term term = form->terms[i];
        bool joins = may_join(term, bits);
        left -= joins;
        if (joins && waiting && join(s, waiting, term, bits)) {
            waiting = NULL;
            continue;
        }
        if (joins && waiting && bits == 16 && join_difference(s, waiting, &term))
            waiting = NULL, joins = false;
        if (joins && waiting && bits == 8 && left % 2 && waiting->scale > 0 &&
            waiting->scale < 128) {
            Term part = {128 - waiting->scale, term.x, term.y};
            if (part.scale < term.scale && term.scale - part.scale < 128 &&
                join(s, waiting, part, bits))
                term.scale -= part.scale;
        }
        form->terms[count++] = term;
        waiting = joins ? &form->terms[count - 1] : waiting;
    }
    form->count = count;
}

/* The fields, of which those that are NULL hold 0, as lanes of the sum. */
static IrValue *build_fields(Sums *s, const Factor *const *fields, uint32_t slots, uint32_t width) {
    Combiner *c = s->c;
    IrValue *values[64];
    uint32_t count = 0, places[64];
    for (uint32_t i = 0; i < slots; i++) {
        places[i] = count;
        if (fields[i] && !fields[i]->position && fields[i]->bits > width)
            values[count++] = combine_field(c, fields[i]->value, 0, width, width);
        else if (fields[i])
            values[count++] = build_factor(s, fields[i], width);
    }
    IrValue *woven = combine_interleave(c, values, count);
    int32_t *mask = NEW_ARRAY(&c->arena, int32_t, s->lanes *slots);
    for (uint32_t i = 0; i < s->lanes * slots; i++)
        mask[i] =
            (int32_t)(fields[i % slots] ? i / slots * count + places[i % slots] : s->lanes * count);
    woven = ir_shuffle(&c->b, woven, ir_const(c->module, woven->type, 0), mask, s->lanes * slots);
    return ir_cast(&c->b, IR_BITCAST, woven,
                   ir_vector_type(c->module, ir_int_type(c->module, s->bits), s->lanes));
}

/* Packing such a value does the clamping too. */
static bool is_clamped(const IrValue *value) {
    value = combine_is_extension(value) || value->op == IR_TRUNC ? value->args[0] : value;
    return (value->op == IR_UMIN || value->op == IR_SMIN || value->op == IR_SMAX) &&
           ir_is_constant(value->args[1]);
}

/* If each variable term fills a field of `width` bits, puts the fields side by side instead. */
static bool join_fields(Sums *s, Form *form, uint32_t width) {
    const Factor *fields[64] = {0}, *first = NULL;
    uint32_t count = 0, slots = s->bits / width;
    bool entwined = true, narrow = true;
    for (Term *term = form->terms; term < form->terms + form->count; term++) {
        uint64_t scale = (uint64_t)term->scale & low_bits(s->bits);
        uint32_t at = trailing_zeros(scale);
        if (ir_is_constant(term->x->value) && !term->y)
            continue;
        if (term->y || !is_power_of_two(scale) || at % width || fields[at / width] ||
            !interval_fits(term->x->range, width, false))
            return false;
        first = first ? first : term->x;
        entwined &= are_entwined(s, first, term->x);
        narrow &= term->x->start_bits <= MAX(width, 8) || is_clamped(term->x->value);
        fields[at / width] = term->x;
        count++;
    }
    if (count < 2 || 2 * count <= slots || !(entwined || narrow) ||
        s->lanes * slots > COMBINE_MAX_LANES)
        return false;
    Factor *whole = COPY_ARRAY(&s->c->arena, Factor, first, 1);
    whole->bits = whole->start_bits = s->bits;
    whole->range = unbounded;
    whole->position = 0;
    if (s->builds)
        whole->value = build_fields(s, fields, slots, width);
    s->cost += entwined ? 0 : pass_cost(s, s->bits);
    count = 0;
    for (uint32_t i = 0; i < form->count; i++)
        if (ir_is_constant(form->terms[i].x->value))
            form->terms[count++] = form->terms[i];
    form->terms[count] = (Term){1, whole, NULL};
    form->count = count + 1;
    return s->has_joined = true;
}

static bool join_any_fields(Sums *s, Form *form) {
    for (uint32_t width = 1; width < s->bits; width = MAX(2 * width, 8))
        if (join_fields(s, form, width))
            return true;
    return false;
}

static IrValue *build_term(Sums *s, Term term) {
    IrValue *value = build_factor(s, term.x, s->bits);
    if (term.y)
        value = combine_binary(s->c, IR_MUL, value, build_factor(s, term.y, s->bits));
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
    s->has_joined = false;
    for (uint32_t bits = 8; !join_any_fields(s, &form) && bits <= MIN(16, s->bits / 2); bits *= 2)
        if (!join_taps(s, &form, bits))
            join_pairs(s, &form, bits);
    if (!s->has_joined)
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
        interval_fits(form_range(s->nodes[inst->id].form), inst->type->bits, false))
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
            node->form = find_form(&s, inst);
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
