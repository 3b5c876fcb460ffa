/* Makes one pack of the scalars of a bundle. Lanes are *isomorphic* if one instruction, their form,
 * computes them all.
 *
 *   add add add add     one form: a plain pack
 *   add sub add sub     two forms on like operands: an alternate pack (alternate.c)
 *   add add xor mul     the commonest form is packed, and the other lanes are left idle for the
 *                       shuffle builder to fill */
#include "slp/isomorphism.h"

#include "slp/alternate.h"
#include "slp/extend/extend.h"
#include "slp/value_set.h"

bool slp_is_packable(const Graph *g, const IrValue *value) {
    if (!value->block || value->block->fallback || !slp_is_lane_type(value->type))
        return false;
    if (value->op == IR_PHI)
        return true;
    if (value->op == IR_FNEG)
        return !slp_uses(g, TECHNIQUE_SIGNS);

    bool lanewise =
        ir_op_is(value->op, OP_LANEWISE) || value->op == IR_BITCAST || value->op == IR_POWI;
    return lanewise && slp_is_lane_type(value->args[0]->type) &&
           slp_is_lane_type(value->args[value->arg_count - 1]->type);
}

Term slp_term(const Graph *g, IrValue *value, bool negated) {
    Term term = {value, negated};
    return value->op == IR_FNEG && slp_uses(g, TECHNIQUE_SIGNS) ? slp_strip_negations(term) : term;
}

static Form form_of(const IrValue *value) {
    Form form = {.op = value->op, .predicate = value->predicate, .operand_type = value->type};
    if (value->op != IR_PHI && value->op != IR_SELECT)
        form.operand_type = value->args[value->op == IR_LDEXP]->type;
    if (value->op == IR_GEP)
        form.element = value->element;
    return form;
}

uint32_t slp_read_as(Graph *g, Form form, IrValue *value, bool stretch, Term *terms) {
    if (value->op == IR_PHI || form.op == IR_PHI)
        return value->op == form.op;
    if (value->op != form.op)
        return slp_read_as_other(g, form.op, value, stretch, terms); /* 0 in the textbook. */

    Form own = form_of(value);
    if (own.operand_type != form.operand_type || own.element != form.element)
        return 0;
    bool mirrored = own.predicate != form.predicate; /* `a < b` is `b > a`. */
    if (mirrored && (ir_mirror(own.predicate) != form.predicate || !slp_uses(g, TECHNIQUE_SWAP)))
        return 0;

    for (uint32_t n = 0; n < value->arg_count; n++)
        terms[mirrored ? 1 - n : n] = slp_term(g, value->args[n], false);
    return value->arg_count;
}

bool slp_fits(Graph *g, Form form, IrValue *value) {
    Term terms[3];
    return slp_read_as(g, form, value, false, terms) > 0;
}

static uint32_t count_fitting(Graph *g, Form form, const Terms *values) {
    uint32_t count = 0;
    VEC_EACH (term, *values)
        count += slp_fits(g, form, term.value);
    return count;
}

static Forms list_forms(Graph *g, const Terms *values) {
    Forms forms = {.count = 0};
    VEC_EACH (term, *values) {
        uint32_t known = 0;
        while (known < forms.count && (forms.items[known].op != term.value->op ||
                                       !slp_fits(g, forms.items[known], term.value)))
            known++;
        if (known == forms.count && known < MAX_FORMS)
            forms.items[forms.count++] = form_of(term.value);
    }
    return forms;
}

static bool find_form_for_all(Graph *g, const Forms *forms, const Terms *values, Form *form) {
    for (uint32_t i = 0; i < forms->count; i++) {
        *form = forms->items[i];
        if (forms->count == 1 || count_fitting(g, *form, values) == values->count)
            return true;
    }
    return false;
}

bool slp_common_form(Graph *g, const Terms *values, Form *form) {
    VEC_EACH (term, *values)
        if (term.value->block != values->items[0].value->block)
            return false;
    Forms forms = list_forms(g, values);
    return find_form_for_all(g, &forms, values, form);
}

/* Gives the pack the most promising form, and drops the members that lack it. */
static void pick_one_form(Graph *g, Pack *pack, const Forms *forms, Terms *members) {
    uint32_t best_score = 0;
    for (uint32_t i = 0; i < forms->count; i++) {
        uint32_t score = count_fitting(g, forms->items[i], members);
        if (slp_uses(g, TECHNIQUE_PADDING))
            score += slp_padding_bonus(g, forms->items[i], members);
        if (score > best_score) {
            pack->forms[0] = forms->items[i];
            best_score = score;
        }
    }

    Terms all = *members;
    members->count = 0;
    VEC_EACH (term, all) {
        Term operands[3];
        if (slp_read_as(g, pack->forms[0], term.value, true, operands))
            members->items[members->count++] = term;
    }
}

static PackKind choose_kind(Graph *g, Pack *pack, const Forms *forms, Terms *members) {
    if (!find_form_for_all(g, forms, members, &pack->forms[0])) {
        bool alternates = slp_uses(g, TECHNIQUE_ALTERNATE) && slp_can_alternate(forms, members);
        if (alternates &&
            !(slp_uses(g, TECHNIQUE_PADDING) && slp_prefers_padding(g, forms, members)))
            return PACK_ALTERNATE;
        pick_one_form(g, pack, forms, members);
    }
    return pack->forms[0].op == IR_PHI ? PACK_PHI : PACK_OPERATION;
}

/* The scalars keep their places in the bundle, unless some repeat. Returns how many places. */
static uint32_t list_places(const Bundle *bundle, IrValue **places) {
    ValueSet seen;
    slp_empty_set(&seen, bundle->count);
    uint32_t distinct = 0, variables = 0;
    for (uint32_t i = 0; i < bundle->count; i++) {
        if (!slp_is_variable(bundle->lanes[i]))
            continue;
        IrValue *value = bundle->lanes[i].value;
        variables++;
        if (ir_is_constant(value) || slp_add_value(&seen, value))
            places[distinct++] = value;
    }
    if (distinct < variables)
        return distinct;

    for (uint32_t i = 0; i < bundle->count; i++)
        places[i] = slp_is_variable(bundle->lanes[i]) ? bundle->lanes[i].value : NULL;
    return bundle->count;
}

/* Fills the pack's lanes, leaving out each register's worth of places that has no work to do.
 * Returns how many lanes are busy. */
static uint32_t fill_lanes(Graph *g, Pack *pack, Bundle *bundle, const Terms *members) {
    IrValue *places[MAX_LANES];
    uint32_t place_count = list_places(bundle, places), busy = 0;
    ValueSet packed;
    slp_empty_set(&packed, members->count);
    VEC_EACH (term, *members)
        slp_add_value(&packed, term.value);

    uint32_t chunk = bundle->optional_seed ? 1 : slp_register_lanes(g, bundle->type);
    pack->count = 0;
    for (uint32_t start = 0; start < place_count; start += chunk) {
        uint32_t end = MIN(start + chunk, place_count);
        bool has_work = false;
        for (uint32_t i = start; i < end && !has_work; i++)
            has_work = slp_has_value(&packed, places[i]);

        for (uint32_t i = start; has_work && i < end; i++) {
            IrValue *value = places[i];
            if (value && !slp_has_value(&packed, value))
                value = slp_uses(g, TECHNIQUE_PADDING) ? slp_pad(g, pack, bundle, value) : NULL;
            pack->lanes[pack->count++].scalar = value;
            busy += value != NULL;
        }
    }
    return busy;
}

/* One instruction stands in one block: that of the lane which comes last. */
static IrBlock *last_block(const Graph *g, const Terms *values) {
    IrBlock *last = values->items[0].value->block;
    VEC_EACH (term, *values)
        if (g->cfg.info[term.value->block->id].rank > g->cfg.info[last->id].rank)
            last = term.value->block;
    return last;
}

/* A vector `powi` has one exponent for all lanes. */
static bool exponents_differ(const Pack *pack, const Terms *members) {
    VEC_EACH (term, *members)
        if (pack->forms[0].op == IR_POWI && term.value->args[1] != members->items[0].value->args[1])
            return true;
    return false;
}

Pack *slp_make_alike(Graph *g, Bundle *bundle, const Terms *open) {
    Term room[MAX_LANES];
    Terms members = {room, 0, MAX_LANES};
    IrBlock *block = last_block(g, open);
    VEC_EACH (term, *open)
        if (term.value->block == block)
            room[members.count++] = term;
    Refusal refusal = members.count < open->count ? REFUSAL_OTHER_BLOCKS : REFUSAL_UNLIKE;

    Forms forms = list_forms(g, &members);
    Pack *pack = slp_new_pack(g, PACK_OPERATION, bundle->type, bundle->count, block);
    pack->kind = choose_kind(g, pack, &forms, &members);
    uint32_t busy = fill_lanes(g, pack, bundle, &members);
    if (pack->kind == PACK_ALTERNATE)
        slp_make_alternate(g, pack, &forms);

    bool fails = busy < 2 || exponents_differ(pack, &members);
    if ((fails || busy < open->count) && !bundle->refusal)
        bundle->refusal = refusal;
    if (!fails)
        return pack;
    g->packs.count--;
    return NULL;
}
