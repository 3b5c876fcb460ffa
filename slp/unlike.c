/* Makes one pack of a bundle whose lanes may differ.
 *
 * In order of preference: all lanes can be read as one operation; they are two operations that
 * alternate; or one operation is picked, and each lane that lacks it is padded with an identity or,
 * failing that, left idle for the shuffle builder to fill. */
#include "slp/graph.h"

enum { MAX_FORMS = 8 };

typedef struct {
    Form items[MAX_FORMS];
    uint32_t count;
} Forms;

static bool fits(Graph *g, Form form, IrValue *value, bool stretch) {
    Term terms[3];
    return slp_read_as(g, form, value, stretch, terms) > 0;
}

static uint32_t count_fitting(Graph *g, Form form, const Terms *values) {
    uint32_t count = 0;
    VEC_EACH (term, *values)
        count += fits(g, form, term.value, false);
    return count;
}

static Forms list_forms(Graph *g, const Terms *values) {
    Forms forms = {.count = 0};
    VEC_EACH (term, *values) {
        uint32_t known = 0;
        while (known < forms.count && (forms.items[known].op != term.value->op ||
                                       !fits(g, forms.items[known], term.value, false)))
            known++;
        if (known == forms.count && known < MAX_FORMS)
            forms.items[forms.count++] = slp_form_of(term.value);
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

/* How many of the lanes that lack the form would meet their like among the operands of those that
 * have it. Padding them brings the lanes into step. */
static uint32_t count_one_step_behind(Graph *g, Form form, const Terms *values) {
    bool below[IR_OP_COUNT] = {0};
    uint32_t count = 0;
    VEC_EACH (term, *values) {
        Term operands[3];
        uint32_t operand_count =
            form.op == IR_PHI ? 0 : slp_read_as(g, form, term.value, false, operands);
        for (uint32_t n = 0; n < operand_count; n++)
            below[operands[n].value->op] = true;
    }
    VEC_EACH (term, *values)
        count += below[term.value->op] && !fits(g, form, term.value, false);
    return count;
}

static bool can_alternate(Graph *g, const Forms *forms, const Terms *values) {
    if (forms->count != 2)
        return false;
    Form a = forms->items[0], b = forms->items[1];
    bool all_constant = true;
    VEC_EACH (term, *values) {
        const IrValue *value = term.value;
        /* The lanes that are thrown away must not trap. */
        if (ir_op_is(value->op, OP_TRAPS) || !ir_op_info[value->op].signature[0] ||
            value->op == IR_POWI || value->op == IR_LDEXP ||
            value->arg_count != values->items[0].value->arg_count)
            return false;
        all_constant &= value->arg_count == 2 && value->args[1]->op == IR_CONST &&
                        ir_identity(g->module, value->op, value->type) && ir_is_int(value->type);
    }
    /* Padding saves the blend, where it costs no new operand. */
    return a.operand_type == b.operand_type && !all_constant &&
           !count_one_step_behind(g, a, values) == !count_one_step_behind(g, b, values);
}

static Form most_promising_form(Graph *g, const Forms *forms, const Terms *values) {
    Form best = forms->items[0];
    uint32_t best_score = 0;
    for (uint32_t i = 0; i < forms->count; i++) {
        Term terms[3];
        Form form = forms->items[i];
        uint32_t score = count_fitting(g, form, values);
        if (slp_pad_as(g, form, values->items[0].value, terms))
            score += 1 + 4 * count_one_step_behind(g, form, values);
        if (score > best_score) {
            best = form;
            best_score = score;
        }
    }
    return best;
}

/* Float arithmetic changes the bits of a NaN, so it pads only what is computed anyway. */
static bool can_pad(Graph *g, const Pack *pack, const Bundle *bundle, IrValue *value) {
    Term terms[3];
    if (pack->kind != PACK_OPERATION || bundle->wish || ir_is_constant(value) ||
        slp_fate(g, value)->promised || !slp_has_room(g, 1))
        return false;
    if (value->block && !ir_dominates(&g->cfg, value->block, pack->block))
        return false;
    if (ir_is_float(value->type) && !bundle->feeds_arithmetic &&
        !slp_is_float_arithmetic(value->op))
        return false;
    return slp_pad_as(g, pack->forms[0], value, terms) > 0;
}

/* The scalars keep their places in the bundle, unless some repeat. Returns how many places. */
static uint32_t list_places(Graph *g, const Bundle *bundle, IrValue **places) {
    uint32_t stamp = slp_new_stamp(g), distinct = 0, variables = 0;
    for (uint32_t i = 0; i < bundle->count; i++) {
        if (!slp_is_variable(bundle->lanes[i]))
            continue;
        IrValue *value = bundle->lanes[i].value;
        variables++;
        if (ir_is_constant(value) || slp_fate(g, value)->stamp != stamp)
            places[distinct++] = value;
        slp_fate(g, value)->stamp = stamp;
    }
    if (distinct < variables)
        return distinct;
    for (uint32_t i = 0; i < bundle->count; i++)
        places[i] = slp_is_variable(bundle->lanes[i]) ? bundle->lanes[i].value : NULL;
    return bundle->count;
}

static IrValue *pad(Graph *g, Bundle *bundle, IrValue *value, IrBlock *block) {
    IrValue *stand_in = slp_stand_in(g, (Term){value, false}, block);
    for (uint32_t i = 0; i < bundle->count; i++)
        if (bundle->lanes[i].value == value)
            bundle->lanes[i].value = stand_in;
    return stand_in;
}

/* Fills the pack's lanes, leaving out each register's worth of places that has no work to do. */
static uint32_t fill_lanes(Graph *g, Pack *pack, Bundle *bundle, const Terms *members) {
    IrValue *places[MAX_LANES];
    uint32_t place_count = list_places(g, bundle, places), stamp = slp_new_stamp(g), busy = 0;
    VEC_EACH (term, *members)
        slp_fate(g, term.value)->stamp = stamp;
    uint32_t chunk = bundle->wish ? 1 : slp_register_lanes(g, bundle->type);
    pack->count = 0;
    for (uint32_t start = 0; start < place_count; start += chunk) {
        uint32_t end = MIN(start + chunk, place_count);
        bool has_work = false;
        for (uint32_t i = start; i < end; i++)
            has_work |= places[i] && slp_fate(g, places[i])->stamp == stamp;
        for (uint32_t i = start; has_work && i < end; i++) {
            IrValue *value = places[i];
            if (value && slp_fate(g, value)->stamp != stamp)
                value = can_pad(g, pack, bundle, value) ? pad(g, bundle, value, pack->block) : NULL;
            bool other = value && pack->kind == PACK_ALTERNATE &&
                         (value->op != pack->forms[0].op || !fits(g, pack->forms[0], value, false));
            pack->lanes[pack->count++] = (PackLane){.scalar = value, .other = other};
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

Pack *slp_make_alike(Graph *g, Bundle *bundle, const Terms *open) {
    Term room[MAX_LANES];
    Terms members = {room, 0, MAX_LANES};
    IrBlock *block = last_block(g, open);
    VEC_EACH (term, *open)
        if (term.value->block == block)
            room[members.count++] = term;
    Forms forms = list_forms(g, &members);
    Pack *pack = slp_new_pack(g, PACK_OPERATION, bundle->type, bundle->count, block);
    Form *form = &pack->forms[0];
    bool alike = find_form_for_all(g, &forms, &members, form);
    if (!alike && can_alternate(g, &forms, &members)) {
        pack->kind = PACK_ALTERNATE;
        memcpy(pack->forms, forms.items, sizeof pack->forms);
    } else if (!alike) {
        *form = most_promising_form(g, &forms, &members);
        Terms all = members;
        members.count = 0;
        VEC_EACH (term, all)
            if (fits(g, *form, term.value, true))
                room[members.count++] = term;
    }
    if (form->op == IR_PHI)
        pack->kind = PACK_PHI;
    uint32_t busy = fill_lanes(g, pack, bundle, &members);
    bool one_exponent = true;
    VEC_EACH (term, members)
        one_exponent &= form->op != IR_POWI || term.value->args[1] == room[0].value->args[1];
    if (busy < open->count || busy < 2 || !one_exponent)
        bundle->refusal =
            members.count < open->count && last_block(g, &(Terms){open->items, 1, 1}) != block
                ? "they are in different blocks"
                : "they are different operations";
    if (busy >= 2 && one_exponent)
        return pack;
    g->packs.count--;
    return NULL;
}
