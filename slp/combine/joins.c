/* Joins the terms of a linear form. Two terms of bytes or words are one dot product of their
 * interleaved factors. Terms that each fill a field of the lane are those fields side by side. */
#include <stdlib.h>

#include "slp/combine/sums.h"
#include "slp/combine/trace.h"

IrValue *sums_build_factor(Sums *s, const Factor *factor, uint32_t bits) {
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
    return a.x->value == b.x->value ? !b.scale && combine_pairs_are_loaded(a.x->value)
                                    : (a.x->range.least < 0) == (b.x->range.least < 0) &&
                                          combine_slides(a.x->value, b.x->value);
}

static IrValue *build_dot(Sums *s, const Term pair[2], uint32_t bits, bool swapped) {
    Combiner *c = s->c;
    IrValue *xs[2], *ys[2];
    for (int i = 0; i < 2; i++) {
        if (s->slides) /* A tap's lanes go into their neighbours' results too. */
            field_drop_flags(pair[i].x->value);
        xs[i] = sums_build_factor(s, pair[i].x, bits);
        ys[i] =
            pair[i].y ? sums_build_factor(s, pair[i].y, bits) : ir_const(c->module, xs[i]->type, 1);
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
    Interval range = interval_sum(sums_term_range(pair[0]), sums_term_range(pair[1]));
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
    /* A factor that is no power of two takes a multiplication, unless a later join absorbs it. */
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
            values[count++] = sums_build_factor(s, fields[i], width);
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

bool sums_join(Sums *s, Form *form) {
    s->has_joined = false;
    for (uint32_t bits = 8; !join_any_fields(s, form) && bits <= MIN(16, s->bits / 2); bits *= 2)
        if (!join_taps(s, form, bits))
            join_pairs(s, form, bits);
    return s->has_joined;
}
