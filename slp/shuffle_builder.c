/* The shuffle builder: makes the vector that a bundle asks for, from wherever its scalars lie.
 *
 *   a pack holds       a b c d
 *   the bundle wants   c a c d     distinct scalars: c a d
 *   reuse mask         0 1 0 2     which distinct scalar each lane is
 *   reorder mask       2 0 3       where each distinct scalar lies in the pack
 *   merged mask        2 0 2 3     reorder[reuse[i]]
 *
 * So two shuffles become one, or none if the merged mask is the identity. The scalars may lie in
 * several sources: an entry is then 256 times the source, plus the lane. Constants are blended in
 * afterwards, and scalars that are in no vector are inserted one by one. */
#include "slp/shuffle_builder.h"

#include "base/bits.h"
#include "base/sort.h"
#include "ir/mask.h"
#include "slp/loads.h"
#include "slp/value_set.h"

enum { LONGEST_ROW = 2 * MAX_LANES };

/* Finding the masks. */

/* A stand-in that got no pack gives way to its original. */
static void drop_homeless_stand_ins(const Graph *g, Bundle *bundle) {
    for (Term *lane = bundle->lanes; lane < bundle->lanes + bundle->count; lane++)
        while (lane->value && slp_stood_for(g, lane->value).value &&
               !slp_state(g, lane->value)->home) {
            Term original = slp_stood_for(g, lane->value);
            *lane = (Term){original.value, lane->negated != original.negated};
        }
}

/* Lists the distinct scalars, and sets the reuse mask. Returns how many lanes have a scalar. */
static uint32_t find_reuse(Bundle *bundle, ValueSet *scalars) {
    uint32_t variables = 0;
    slp_empty_set(scalars, bundle->count);
    for (uint32_t i = 0; i < bundle->count; i++) {
        bundle->reuse[i] = MASK_UNDEF;
        if (slp_is_variable(bundle->lanes[i])) {
            bundle->reuse[i] = (int32_t)slp_number_value(scalars, bundle->lanes[i].value);
            variables++;
        }
    }
    bundle->distinct_count = scalars->count;
    return variables;
}

/* The entry of a mask for this lane of a vector, which becomes one of the bundle's sources. */
static int32_t take_lane(Graph *g, Bundle *bundle, Supply supply, uint32_t lane) {
    for (uint32_t at = bundle->sources.count; at--;)
        if (bundle->sources.items[at].pack == supply.pack &&
            bundle->sources.items[at].vector == supply.vector)
            return (int32_t)(at * MAX_LANES + lane);

    VEC_PUSH(&g->arena, bundle->sources, supply);
    return (int32_t)((bundle->sources.count - 1) * MAX_LANES + lane);
}

/* A scalar lies in its home, in a vector that the input extracts it from, in memory, or nowhere. */
static int32_t locate(Graph *g, Bundle *bundle, const ValueSet *scalars, IrValue *value) {
    const ScalarState *state = slp_state(g, value);
    if (state->home && state->home->kind != PACK_REDUCTION)
        return take_lane(g, bundle, (Supply){state->home, NULL, state->home->count}, state->lane);

    if (value->op == IR_EXTRACT && value->args[1]->op == IR_CONST) {
        Supply input = {NULL, value->args[0], value->args[0]->type->lanes};
        if (value->args[1]->bits < input.lanes && input.lanes <= MAX_LANES)
            return take_lane(g, bundle, input, (uint32_t)value->args[1]->bits);
    }

    if (scalars->count == 1 && slp_splat_value(bundle))
        return MASK_UNDEF; /* A broadcast can load its scalar itself. */
    uint32_t lane = 0;
    Pack *load = slp_find_load(g, bundle, scalars, value, &lane);
    return load ? take_lane(g, bundle, (Supply){load, NULL, load->count}, lane) : MASK_UNDEF;
}

/* Whether the distinct scalars lie otherwise than one after another. */
static bool needs_reordering(const Bundle *bundle) {
    int32_t last = MASK_UNDEF;
    for (uint32_t k = 0; k < bundle->distinct_count; k++) {
        int32_t entry = bundle->reorder[k];
        if (entry == MASK_UNDEF)
            continue;
        bool opens_source = last == MASK_UNDEF || entry / MAX_LANES > last / MAX_LANES;
        if (!opens_source && entry != last + 1)
            return !slp_is_identity(bundle);
        last = entry;
    }
    return false;
}

/* Takes no lane from any vector: all are inserted. */
static void give_up_masks(Bundle *bundle, Refusal why) {
    bundle->refusal = why;
    bundle->sources.count = 0;
    for (uint32_t i = 0; i < bundle->count; i++)
        bundle->reorder[i] = bundle->mask[i] = MASK_UNDEF;
}

void slp_resolve(Graph *g, Bundle *bundle) {
    if (!bundle->mask) {
        bundle->mask = NEW_ARRAY(&g->arena, int32_t, (size_t)3 * bundle->count);
        bundle->reuse = bundle->mask + bundle->count;
        bundle->reorder = bundle->reuse + bundle->count;
    }
    drop_homeless_stand_ins(g, bundle);

    ValueSet scalars;
    uint32_t variables = find_reuse(bundle, &scalars);

    bundle->sources.count = 0;
    for (uint32_t k = 0; k < scalars.count; k++)
        bundle->reorder[k] =
            bundle->scalar ? MASK_UNDEF : locate(g, bundle, &scalars, scalars.members[k]);

    /* The mask merge. */
    ir_mask_compose(bundle->mask, bundle->reorder, scalars.count, bundle->reuse, bundle->count);

    if (!slp_uses(g, TECHNIQUE_REUSE) && scalars.count < variables && !slp_splat_value(bundle))
        give_up_masks(bundle, REFUSAL_NO_REUSE);
    else if (!slp_uses(g, TECHNIQUE_REORDER) && needs_reordering(bundle))
        give_up_masks(bundle, REFUSAL_NO_REORDER);

    bundle->insert_count = 0;
    for (uint32_t i = 0; i < bundle->count; i++)
        bundle->insert_count += bundle->reuse[i] != MASK_UNDEF && bundle->mask[i] == MASK_UNDEF;
}

bool slp_is_identity(const Bundle *bundle) {
    return bundle->sources.count == 1 &&
           ir_mask_is_identity(bundle->mask, bundle->count, bundle->sources.items[0].lanes);
}

uint64_t slp_hash_shuffle(const Bundle *bundle) {
    uint64_t hash = 0;
    VEC_EACH (supply, bundle->sources)
        hash = hash_mix(hash, supply.pack ? supply.pack->id : ~(uint64_t)supply.vector->id);
    return hash_bytes(hash, bundle->mask, bundle->count * sizeof *bundle->mask);
}

/* Renumbers a bundle's mask for sources that begin at these lanes of one long vector. */
static void place_sources(int32_t *mask, const Bundle *bundle, const uint32_t *starts) {
    for (uint32_t i = 0; i < bundle->count; i++) {
        Origin origin = slp_origin(bundle, i);
        mask[i] = origin.source < 0 ? MASK_UNDEF : (int32_t)(starts[origin.source] + origin.lane);
    }
}

void slp_flat_mask(int32_t *mask, const Bundle *bundle, uint32_t unit) {
    uint32_t starts[MAX_LANES], end = 0;
    VEC_EACH (supply, bundle->sources) {
        starts[supply_index] = end;
        end += (uint32_t)round_up(supply.lanes, unit);
    }
    place_sources(mask, bundle, starts);
}

/* Building the vector. */

IrValue *slp_scalar_for(const Graph *g, IrValue *value) {
    const ScalarState *state = slp_state(g, value);
    return state->home ? state->home->output.extracts[state->lane] : value;
}

/* A vector with the literals among these terms in place, and poison elsewhere. */
static IrValue *constant_vector(Graph *g, const IrType *lane, const Term *terms, uint32_t count) {
    IrValue *lanes[MAX_LANES], *poison = ir_poison(g->module, lane);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = terms[i].value && slp_is_literal(terms[i].value) ? terms[i].value : poison;
    return ir_const_elements(g->module, ir_vector_type(g->module, lane, count), lanes);
}

IrValue *slp_build_constants(Graph *g, const Bundle *bundle) {
    return constant_vector(g, bundle->type, bundle->lanes, bundle->count);
}

/* Values from outer loops go in first, so that the front of the chain can be hoisted. */
static IrValue *insert_scalars(Graph *g, IrBuilder *b, IrValue *vector, const Term *terms,
                               uint32_t count) {
    for (int weight = 1, heaviest = 1; weight <= heaviest; weight *= 2)
        for (uint32_t i = 0; i < count; i++) {
            if (!slp_is_variable(terms[i]))
                continue;
            int own = slp_weight(g, terms[i].value->block);
            heaviest = MAX(heaviest, own);
            if (own == weight)
                vector = ir_insert_lane(b, vector, slp_scalar_for(g, terms[i].value), i);
        }
    return vector;
}

/* A vector of constants and scalars. Repeated scalars are inserted once and spread by a shuffle, if
 * that saves two inserts or more. */
static IrValue *gather(Graph *g, IrBuilder *b, const IrType *lane, const Term *terms,
                       uint32_t count) {
    Term slots[MAX_LANES];
    int32_t reuse[MAX_LANES];
    uint32_t used = 0, repeats = 0;
    memset(slots, 0, count * sizeof *slots);
    for (uint32_t i = 0; i < count; i++) {
        reuse[i] = MASK_UNDEF;
        if (!terms[i].value || terms[i].value->op == IR_POISON)
            continue;
        uint32_t slot = slp_is_variable(terms[i]) ? 0 : used;
        while (slot < used && slots[slot].value != terms[i].value)
            slot++;
        repeats += slot < used;
        used += slot == used;
        slots[slot] = terms[i];
        reuse[i] = (int32_t)slot;
    }

    bool is_splat = repeats && used == 1;
    bool spread = is_splat || (repeats >= 2 && slp_uses(g, TECHNIQUE_REUSE));
    const Term *inserted = spread ? slots : terms;
    IrValue *vector =
        insert_scalars(g, b, constant_vector(g, lane, inserted, count), inserted, count);
    return spread ? ir_shuffle(b, vector, NULL, reuse, count) : vector;
}

/* The vectors laid end to end, by a balanced tree of concatenations. */
static IrValue *join(IrBuilder *b, IrValue **vectors, uint32_t count) {
    if (count == 1)
        return vectors[0];
    IrValue *low = join(b, vectors, count / 2);
    return ir_concat(b, low, join(b, vectors + count / 2, count - count / 2));
}

/* Sources stand in one order for all bundles, so that bundles can share a concatenation. */
static int compare_sources(const void *a, const void *b, const void *bundle) {
    const Supply *sources = ((const Bundle *)bundle)->sources.items;
    const Supply *x = &sources[*(const uint32_t *)a], *y = &sources[*(const uint32_t *)b];
    uint64_t left = x->pack ? x->pack->id : (uint64_t)x->vector->id << 32,
             right = y->pack ? y->pack->id : (uint64_t)y->vector->id << 32;
    return ORDER(left, right);
}

/* Cuts a source down to the lanes that the bundle takes, and updates the bundle's mask. */
static IrValue *trim(IrBuilder *b, IrValue *vector, uint32_t source, Bundle *bundle) {
    int32_t lanes[MAX_LANES];
    uint32_t taken = 0;
    for (uint32_t i = 0; i < bundle->count; i++) {
        Origin origin = slp_origin(bundle, i);
        if (origin.source == (int32_t)source) {
            bundle->mask[i] = (int32_t)(source * MAX_LANES + taken);
            lanes[taken++] = (int32_t)origin.lane;
        }
    }
    return ir_shuffle(b, vector, NULL, lanes, taken);
}

static IrValue *shuffle_sources(Graph *g, IrBuilder *b, const Bundle *bundle) {
    uint32_t count = bundle->sources.count, order[MAX_LANES] = {0}, total = 0;
    VEC_EACH (supply, bundle->sources) {
        order[supply_index] = supply_index;
        total += supply.lanes;
    }

    int32_t mask[MAX_LANES];
    slp_flat_mask(mask, bundle, 1);
    bool concatenates = total <= bundle->count && ir_mask_is_identity(mask, total, total);
    if (!concatenates)
        sort_items(order, count, sizeof *order, compare_sources, bundle);

    Bundle trimmed = *bundle;
    trimmed.mask = memcpy(mask, bundle->mask, bundle->count * sizeof *mask);
    IrValue *vectors[MAX_LANES] = {0};
    uint32_t starts[MAX_LANES], end = 0;
    for (uint32_t at = 0; at < count; at++) {
        Supply supply = bundle->sources.items[order[at]];
        vectors[at] = supply.pack ? supply.pack->output.vector : slp_scalar_for(g, supply.vector);
        if (total > LONGEST_ROW)
            vectors[at] = trim(b, vectors[at], order[at], &trimmed);
        starts[order[at]] = end;
        end += vectors[at]->type->lanes;
    }
    place_sources(mask, &trimmed, starts);
    if (count == 1)
        return ir_shuffle(b, vectors[0], NULL, mask, bundle->count);

    /* A shuffle has two sources of one type. */
    IrBuilder plain = *b;
    plain.lane_spans = NULL;
    IrValue *low = join(&plain, vectors, count / 2);
    IrValue *high = join(&plain, vectors + count / 2, count - count / 2);
    if (high->type != low->type)
        return ir_shuffle(b, ir_concat(&plain, low, high), NULL, mask, bundle->count);
    return ir_shuffle(b, low, high, mask, bundle->count);
}

IrValue *slp_build_bundle(Graph *g, IrBuilder *b, const Bundle *bundle) {
    if (bundle->scalar)
        return slp_scalar_for(g, bundle->lanes[0].value);
    if (!bundle->sources.count)
        return gather(g, b, bundle->type, bundle->lanes, bundle->count);

    Term rest[MAX_LANES];
    int32_t blend[MAX_LANES];
    uint32_t others = 0;
    for (uint32_t i = 0; i < bundle->count; i++) {
        bool other = slp_origin(bundle, i).source < 0 && bundle->lanes[i].value &&
                     bundle->lanes[i].value->op != IR_POISON;
        rest[i] = other ? bundle->lanes[i] : (Term){0};
        blend[i] = (int32_t)(other ? bundle->count + i : i);
        others += other;
    }

    IrValue *vector = shuffle_sources(g, b, bundle);
    if (others == bundle->insert_count && others <= 2)
        return insert_scalars(g, b, vector, rest, bundle->count);
    return ir_shuffle(b, vector, gather(g, b, bundle->type, rest, bundle->count), blend,
                      bundle->count);
}
