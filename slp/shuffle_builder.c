/* Builds the vector that a bundle asks for.
 *
 * Every lane is looked up where it now lies, so a pack's order, the reuse of its lanes and the
 * choice among several sources all end in one mask and one shuffle; none if that mask is the
 * identity. Constants are then blended in, and scalars that are in no vector are inserted. */
#include "slp/graph.h"

#include "base/sort.h"

enum { LONGEST_ROW = 2 * MAX_LANES };

static IrValue *scalar_for(const Graph *g, IrValue *value) {
    const Fate *fate = slp_fate(g, value);
    return fate->home ? fate->home->extracts[fate->lane] : value;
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
                vector = ir_insert_lane(b, vector, scalar_for(g, terms[i].value), i);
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
    bool spread = repeats >= 2 || (repeats && used == 1);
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
    return (left > right) - (left < right);
}

/* Cuts a source down to the lanes that the bundle takes, and updates their origins. */
static IrValue *trim(IrBuilder *b, IrValue *vector, uint32_t source, Origin *origins,
                     uint32_t count) {
    int32_t mask[MAX_LANES];
    uint16_t taken = 0;
    for (uint32_t i = 0; i < count; i++)
        if (origins[i].source == (int16_t)source) {
            mask[taken] = origins[i].lane;
            origins[i].lane = taken++;
        }
    return ir_shuffle(b, vector, NULL, mask, taken);
}

static bool is_concatenation(const Bundle *bundle) {
    uint32_t i = 0;
    for (uint32_t source = 0; source < bundle->sources.count; source++)
        for (uint32_t lane = 0; lane < bundle->sources.items[source].lanes; lane++, i++)
            if (i == bundle->count || bundle->origins[i].source != (int16_t)source ||
                bundle->origins[i].lane != lane)
                return false;
    return true;
}

static IrValue *shuffle_sources(Graph *g, IrBuilder *b, const Bundle *bundle) {
    uint32_t count = bundle->sources.count, order[MAX_LANES] = {0}, starts[MAX_LANES], total = 0,
             end = 0;
    IrValue *vectors[MAX_LANES] = {0};
    Origin origins[MAX_LANES];
    memcpy(origins, bundle->origins, bundle->count * sizeof *origins);
    for (uint32_t at = 0; at < count; at++) {
        order[at] = at;
        total += bundle->sources.items[at].lanes;
    }
    if (!is_concatenation(bundle))
        sort_items(order, count, sizeof *order, compare_sources, bundle);
    for (uint32_t at = 0; at < count; at++) {
        Supply supply = bundle->sources.items[order[at]];
        vectors[at] = supply.pack ? supply.pack->vector : scalar_for(g, supply.vector);
        if (total > LONGEST_ROW)
            vectors[at] = trim(b, vectors[at], order[at], origins, bundle->count);
        starts[order[at]] = end;
        end += vectors[at]->type->lanes;
    }
    int32_t mask[MAX_LANES];
    for (uint32_t i = 0; i < bundle->count; i++)
        mask[i] = origins[i].source < 0 ? MASK_UNDEF
                                        : (int32_t)(starts[origins[i].source] + origins[i].lane);
    IrBuilder plain = *b;
    plain.lane_spans = NULL;
    IrValue *low = join(&plain, vectors, MAX(count / 2, 1)),
            *high = count > 1 ? join(&plain, vectors + count / 2, count - count / 2) : NULL;
    if (high && high->type != low->type)
        return ir_shuffle(b, ir_concat(&plain, low, high), NULL, mask, bundle->count);
    return ir_shuffle(b, low, high, mask, bundle->count);
}

IrValue *slp_build_bundle(Graph *g, IrBuilder *b, const Bundle *bundle) {
    if (bundle->scalar)
        return scalar_for(g, bundle->lanes[0].value);
    if (!bundle->sources.count)
        return gather(g, b, bundle->type, bundle->lanes, bundle->count);
    Term rest[MAX_LANES];
    int32_t blend[MAX_LANES];
    uint32_t others = 0;
    for (uint32_t i = 0; i < bundle->count; i++) {
        bool other = bundle->origins[i].source < 0 && bundle->lanes[i].value &&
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
