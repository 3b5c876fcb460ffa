/* Finds where each lane of a bundle comes from: its scalar's home, a vector that the input extracts
 * it from, a wide load, or nowhere, so that it must be inserted. */
#include "slp/graph.h"

#include "base/bits.h"

enum { LOAD_WINDOW = 64 };

static const Access *load_in_run(const Graph *g, const IrValue *value) {
    const Access *access = value ? slp_access(g, value) : NULL;
    return access && access->run ? access : NULL;
}

/* Sets the address from that of the first load to run, whose pointer is sure to be ready. */
static void find_pointer(Pack *pack, const Access *first_to_run, uint32_t its_lane) {
    IrValue *pointer = first_to_run->inst->args[0];
    uint64_t offset = -(uint64_t)its_lane * pack->type->size;
    for (int steps = 0; steps < 4 && pointer->op == IR_GEP && pointer->args[1]->op == IR_CONST;
         steps++) {
        offset += pointer->args[1]->bits * pointer->element->size;
        pointer = pointer->args[0];
    }
    pack->pointer = pointer;
    pack->offset = (int64_t)offset;
}

static Pack *new_load(Graph *g, IrValue **loads, uint32_t count) {
    Pack *pack = slp_new_pack(g, PACK_LOAD, loads[0]->type, count, loads[0]->block);
    uint32_t first = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!(pack->lanes[i].scalar = loads[i]))
            continue;
        const Access *access = slp_access(g, loads[i]);
        if (access->position < slp_access(g, loads[first])->position)
            first = i;
        if (access->after) /* One further: a store may have sunk to just after its `latest`. */
            pack->earliest = MAX(pack->earliest, access->after->latest + 1);
        if (access->before)
            pack->latest = MIN(pack->latest, access->before->position - 1);
    }
    find_pointer(pack, slp_access(g, loads[first]), first);
    if (pack->pointer->block == pack->block)
        pack->earliest = MAX(pack->earliest, slp_facts(g, pack->pointer)->position);
    return pack;
}

/* The part of a run to load for one lane of a bundle. Lanes that fill a vector get a load of their
 * own. Others share a load of all that is near, from which the back end fetches what it needs. */
static Pack *load_for(Graph *g, const Bundle *bundle, const Access *access, uint32_t *first) {
    LoadRun *run = access->run;
    uint32_t low = access->index, high = low, distinct = 0, stamp = slp_new_stamp(g);
    for (uint32_t i = 0; i < bundle->count; i++) {
        const Access *other = load_in_run(g, bundle->lanes[i].value);
        if (!other || other->run != run || slp_fate(g, other->inst)->stamp == stamp)
            continue;
        slp_fate(g, other->inst)->stamp = stamp;
        distinct++;
        low = MIN(low, other->index);
        high = MAX(high, other->index);
    }
    if (distinct == 1 && (bundle->count < 4 || run->count > MAX_LANES))
        return NULL;
    if (distinct == 1 || high - low + 1 != distinct || !is_power_of_two(distinct)) {
        uint32_t window = run->count > MAX_LANES ? LOAD_WINDOW : MAX_LANES;
        low = access->index / window * window;
        high = MIN(low + window, run->count) - 1;
    }
    while (!run->loads[low])
        low++;
    while (!run->loads[high])
        high--;
    if (low == high)
        return NULL;
    *first = low;
    void **known = table_slot(&g->arena, &run->windows, (uint64_t)low << 32 | high, NULL, NULL);
    if (!*known)
        *known = new_load(g, run->loads + low, high - low + 1);
    return *known;
}

static Origin from_supply(Graph *g, Bundle *bundle, Supply supply, uint32_t lane) {
    uint32_t at = bundle->sources.count;
    while (at && (bundle->sources.items[at - 1].pack != supply.pack ||
                  bundle->sources.items[at - 1].vector != supply.vector))
        at--;
    if (!at) {
        VEC_PUSH(&g->arena, bundle->sources, supply);
        at = bundle->sources.count;
    }
    return (Origin){(int16_t)(at - 1), (uint16_t)lane};
}

static Origin from_memory(Graph *g, Bundle *bundle, const Access *access) {
    for (uint32_t at = bundle->sources.count; at--;) {
        const Pack *pack = bundle->sources.items[at].pack;
        const Access *start =
            pack && pack->kind == PACK_LOAD ? slp_access(g, pack->lanes[0].scalar) : NULL;
        if (start && start->run == access->run && access->index - start->index < pack->count)
            return (Origin){(int16_t)at, (uint16_t)(access->index - start->index)};
    }
    uint32_t first = 0;
    Pack *load = load_for(g, bundle, access, &first);
    return load ? from_supply(g, bundle, (Supply){load, NULL, load->count}, access->index - first)
                : (Origin){-1, 0};
}

static Origin find_origin(Graph *g, Bundle *bundle, IrValue *value, bool is_splat) {
    const Fate *fate = slp_fate(g, value);
    if (fate->home && fate->home->kind != PACK_REDUCTION)
        return from_supply(g, bundle, (Supply){fate->home, NULL, fate->home->count}, fate->lane);
    if (value->op == IR_EXTRACT && value->args[1]->op == IR_CONST) {
        IrValue *vector = value->args[0];
        if (value->args[1]->bits < vector->type->lanes && vector->type->lanes <= MAX_LANES)
            return from_supply(g, bundle, (Supply){NULL, vector, vector->type->lanes},
                               (uint32_t)value->args[1]->bits);
    }
    const Access *access = is_splat ? NULL : load_in_run(g, value);
    return access ? from_memory(g, bundle, access) : (Origin){-1, 0};
}

void slp_resolve(Graph *g, Bundle *bundle) {
    if (!bundle->origins)
        bundle->origins = NEW_ARRAY(&g->arena, Origin, bundle->count);
    bundle->sources.count = bundle->insert_count = 0;
    /* A stand-in that got no pack gives way to its original. */
    for (Term *lane = bundle->lanes; lane < bundle->lanes + bundle->count; lane++)
        while (lane->value && slp_stood_for(g, lane->value).value &&
               !slp_fate(g, lane->value)->home) {
            Term original = slp_stood_for(g, lane->value);
            *lane = (Term){original.value, lane->negated != original.negated};
        }
    bool is_splat = slp_splat_value(bundle) != NULL;
    for (uint32_t i = 0; i < bundle->count; i++) {
        bool variable = slp_is_variable(bundle->lanes[i]);
        bundle->origins[i] = variable && !bundle->scalar
                                 ? find_origin(g, bundle, bundle->lanes[i].value, is_splat)
                                 : (Origin){-1, 0};
        bundle->insert_count += variable && bundle->origins[i].source < 0;
    }
}

bool slp_is_identity(const Bundle *bundle) {
    if (bundle->sources.count != 1 || bundle->sources.items[0].lanes != bundle->count)
        return false;
    for (uint32_t i = 0; i < bundle->count; i++)
        if (bundle->origins[i].source == 0 && bundle->origins[i].lane != i)
            return false;
    return true;
}

uint64_t slp_hash_shuffle(const Bundle *bundle) {
    uint64_t hash = 0;
    VEC_EACH (supply, bundle->sources)
        hash = hash_mix(hash, supply.pack ? supply.pack->id : ~(uint64_t)supply.vector->id);
    return hash_bytes(hash, bundle->origins, bundle->count * sizeof(Origin));
}
