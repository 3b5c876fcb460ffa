/* Joins the terms of a linear form. Two terms of bytes or words are one dot product of their
 * interleaved factors. Terms that each fill a field of the lane are those fields side by side. */
#include <stdlib.h>

#include "slp/idioms/combiner.h"
#include "slp/idioms/dots.h"

IrValue *sums_build_factor(Sums *s, const Factor *factor, uint32_t bits) {
    if (!factor->position)
        return ir_resize(s->r->b, factor->value, bits, factor->range.least < 0);
    uint32_t length = MIN(factor->bits, bits);
    IrValue *field = combine_field(s->r, factor->value, factor->position, length, bits);
    return ir_binary_const(s->r->b, IR_AND, field, low_bits(length));
}

/* Whether the two are cut from the same stretch of one vector. */
static bool share_vector(const Sums *s, const Factor *a, const Factor *b) {
    int64_t distance = llabs((int64_t)a->origin.lane - b->origin.lane);
    return a->origin.source == b->origin.source &&
           (distance == 0 || (a->origin.stride != 1 && distance < s->lanes));
}

/* Neighbours in their vector are interleaved already. Two vectors take two shuffles a register. */
static int32_t interleaving_cost(const Sums *s, const Factor *a, const Factor *b, uint32_t bits) {
    if (!share_vector(s, a, b))
        return 2 * sums_cost(s, IR_ADD, bits) / MIN(a->share, b->share);
    return a->origin.stride == 2 * ((int64_t)b->origin.lane - a->origin.lane)
               ? 0
               : sums_cost(s, IR_ADD, bits) / 2;
}

/* Whether a term is x times a weight, y * scale, both of `bits` bits. Of two bytes one is unsigned:
 * x, unless they are `swapped`. */
static bool fits_dot(SumTerm term, uint32_t bits, bool swapped) {
    IrInterval weight = {term.scale, term.scale};
    weight = ir_interval_product(weight, term.y ? term.y->range : (IrInterval){1, 1});
    return !ir_is_constant(term.x->value) && term.x->start_bits <= bits &&
           (!term.y || term.y->start_bits <= bits) &&
           ir_interval_fits(term.x->range, bits, bits == 16 || swapped) &&
           ir_interval_fits(weight, bits, bits == 16 || !swapped);
}

static bool is_uniform(IrValue *value) {
    return ir_splat_source(ir_is_extension(value) ? value->args[0] : value);
}

/* Two taps of a filter need no interleaving: the first one's lanes, read as pairs, are the factors
 * of the even results, and the second one's of the odd results. */
static bool slides(SumTerm a, SumTerm b) {
    for (int i = 0; i < 2; i++) {
        const Factor *x = (i ? b : a).x, *y = (i ? b : a).y;
        if (x->position || x->bits != x->value->type->bits || (y && !is_uniform(y->value)))
            return false;
    }
    return a.x->value == b.x->value ? !b.scale && combine_pairs_are_loaded(a.x->value)
                                    : (a.x->range.least < 0) == (b.x->range.least < 0) &&
                                          combine_slides(a.x->value, b.x->value);
}

static IrValue *build_dot(Sums *s, const SumTerm pair[2], uint32_t bits, bool swapped) {
    IrRewriter *r = s->r;
    IrValue *xs[2], *ys[2];
    for (int i = 0; i < 2; i++) {
        if (s->slides) /* A tap's lanes go into their neighbours' results too. */
            ir_drop_traced_flags(pair[i].x->value);
        xs[i] = sums_build_factor(s, pair[i].x, bits);
        ys[i] =
            pair[i].y ? sums_build_factor(s, pair[i].y, bits) : ir_const(r->module, xs[i]->type, 1);
        ys[i] = ir_binary_const(r->b, IR_MUL, ys[i], (uint64_t)pair[i].scale);
    }
    IrValue *x = s->slides ? ir_concat(r->b, xs[0], xs[1]) : combine_interleave(r, xs, 2);
    IrValue *y = combine_interleave(r, ys, 2);

    uint32_t lanes = s->lanes;
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, 2 * lanes);
    if (s->slides && pair[0].x == pair[1].x) {
        /* A lone tap: the odd results, in the second half, have their two weights exchanged. */
        for (uint32_t i = 0; i < 2 * lanes; i++)
            mask[i] = (int32_t)(i < lanes ? i : i ^ 1);
        y = ir_shuffle(r->b, y, NULL, mask, 2 * lanes);
    }

    if (swapped)
        SWAP(x, y);
    IrValue *dot = combine_dot(r, bits == 8 ? IR_DOT_BYTES : IR_DOT_WORDS, x, y);
    if (!s->slides)
        return dot;
    for (uint32_t i = 0; i < lanes; i++) /* The even results came first. */
        mask[i] = (int32_t)(i / 2 + i % 2 * lanes / 2);
    return ir_shuffle(r->b, dot, NULL, mask, lanes);
}

/* Joins two terms into one, with `common` taken out of their scales. */
static bool join_with(Sums *s, SumTerm *a, SumTerm b, int64_t common, uint32_t bits) {
    SumTerm pair[2] = {{a->scale / common, a->x, a->y}, {b.scale / common, b.x, b.y}};
    IrInterval range = ir_interval_sum(sums_term_range(pair[0]), sums_term_range(pair[1]));
    bool swapped = !fits_dot(pair[0], bits, false) || !fits_dot(pair[1], bits, false);
    if (!fits_dot(pair[0], bits, swapped) || !fits_dot(pair[1], bits, swapped))
        return false;

    /* DOT_BYTES saturates. DOT_WORDS wraps, as a sum of its own width may. */
    if (!ir_interval_fits(range, 2 * bits, true) && !(bits == 16 && s->bits == 32))
        return false;

    Factor *dot = COPY_ARRAY(s->r->arena, Factor, a->x, 1);
    dot->bits = dot->start_bits = 2 * bits;
    dot->range = range;
    dot->share = 1;
    dot->position = 0;
    if (s->builds)
        dot->value = build_dot(s, pair, bits, swapped);
    s->cost += sums_cost(s, IR_ADD, 2 * bits) +
               (s->slides ? -1 : interleaving_cost(s, a->x, b.x, 2 * bits));
    *a = (SumTerm){common, dot, NULL};
    s->has_joined = true;
    return true;
}

static bool join(Sums *s, SumTerm *a, SumTerm b, uint32_t bits) {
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

static bool may_join(SumTerm term, uint32_t bits) {
    term.scale = 1;
    return fits_dot(term, bits, false) || fits_dot(term, bits, true);
}

/* Joins the taps of a filter, if there are any. The other terms then take the same order of lanes,
 * so that one shuffle at the end serves all. */
static bool join_taps(Sums *s, LinearForm *form, uint32_t bits) {
    SumTerm *terms = form->terms;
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
        SumTerm nothing = {0, terms[i].x, NULL};
        if (!is_joined[i] && slides(terms[i], nothing))
            join(s, &terms[i], nothing, bits);
    }

    s->slides = false;
    s->cost += found ? sums_cost(s, IR_ADD, s->bits) : 0;
    form->count = count;
    return found;
}

/* Joins neighbouring terms. Of an odd number, one may be shared out between two dot products, so
 * that neither saturates: the first takes as much of it as brings its two weights to 128. */
static void join_pairs(Sums *s, LinearForm *form, uint32_t bits) {
    uint32_t count = 0, left = 0;
    SumTerm *waiting = NULL;
    for (uint32_t i = 0; i < form->count; i++)
        left += may_join(form->terms[i], bits);

    for (uint32_t i = 0; i < form->count; i++) {
        SumTerm term = form->terms[i];
        bool joins = may_join(term, bits);
        left -= joins;
        if (joins && waiting && join(s, waiting, term, bits)) {
            waiting = NULL;
            continue;
        }
        if (joins && waiting && bits == 8 && left % 2 && waiting->scale > 0 &&
            waiting->scale < 128) {
            SumTerm part = {128 - waiting->scale, term.x, term.y};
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
    IrRewriter *r = s->r;
    IrValue *values[64];
    uint32_t count = 0, places[64];
    for (uint32_t i = 0; i < slots; i++) {
        places[i] = count;
        if (fields[i] && !fields[i]->position && fields[i]->bits > width)
            values[count++] = combine_field(r, fields[i]->value, 0, width, width);
        else if (fields[i])
            values[count++] = sums_build_factor(s, fields[i], width);
    }

    IrValue *woven = combine_interleave(r, values, count);
    int32_t *mask = NEW_ARRAY(r->arena, int32_t, s->lanes *slots);
    for (uint32_t i = 0; i < s->lanes * slots; i++)
        mask[i] =
            (int32_t)(fields[i % slots] ? i / slots * count + places[i % slots] : s->lanes * count);
    woven = ir_shuffle(r->b, woven, ir_const(r->module, woven->type, 0), mask, s->lanes * slots);
    return ir_cast(r->b, IR_BITCAST, woven, ir_int_vector(r->module, s->bits, s->lanes));
}

/* Packing such a value does the clamping too. */
static bool is_clamped(const IrValue *value) {
    value = ir_is_extension(value) || value->op == IR_TRUNC ? value->args[0] : value;
    return ir_op_is(value->op, OP_MINIMUM | OP_MAXIMUM) && value->op != IR_UMAX &&
           ir_is_constant(value->args[1]);
}

/* If each variable term fills a field of `width` bits, puts the fields side by side instead. */
static bool join_fields(Sums *s, LinearForm *form, uint32_t width) {
    const Factor *fields[64] = {0}, *first = NULL;
    uint32_t count = 0, slots = s->bits / width;
    bool in_one_vector = true, narrow = true;
    for (SumTerm *term = form->terms; term < form->terms + form->count; term++) {
        uint64_t scale = (uint64_t)term->scale & low_bits(s->bits);
        uint32_t at = trailing_zeros(scale);
        if (ir_is_constant(term->x->value) && !term->y)
            continue;
        if (term->y || !is_power_of_two(scale) || at % width || fields[at / width] ||
            !ir_interval_fits(term->x->range, width, false))
            return false;
        first = first ? first : term->x;
        in_one_vector &= share_vector(s, first, term->x);
        narrow &= term->x->start_bits <= MAX(width, 8) || is_clamped(term->x->value);
        fields[at / width] = term->x;
        count++;
    }

    if (count < 2 || 2 * count <= slots || !(in_one_vector || narrow) ||
        s->lanes * slots > COMBINE_MAX_LANES)
        return false;

    Factor *whole = COPY_ARRAY(s->r->arena, Factor, first, 1);
    whole->bits = whole->start_bits = s->bits;
    whole->range = ir_unbounded;
    whole->position = 0;
    if (s->builds)
        whole->value = build_fields(s, fields, slots, width);
    s->cost += in_one_vector ? 0 : sums_cost(s, IR_ADD, s->bits);
    count = 0;
    for (uint32_t i = 0; i < form->count; i++)
        if (ir_is_constant(form->terms[i].x->value))
            form->terms[count++] = form->terms[i];

    form->terms[count] = (SumTerm){1, whole, NULL};
    form->count = count + 1;
    return s->has_joined = true;
}

static bool join_any_fields(Sums *s, LinearForm *form) {
    for (uint32_t width = 1; width < s->bits; width = MAX(2 * width, 8))
        if (join_fields(s, form, width))
            return true;
    return false;
}

bool sums_join(Sums *s, LinearForm *form) {
    s->has_joined = false;
    for (uint32_t bits = 8; !join_any_fields(s, form) && bits <= MIN(16, s->bits / 2); bits *= 2)
        if (!join_taps(s, form, bits))
            join_pairs(s, form, bits);
    return s->has_joined;
}
