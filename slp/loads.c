/* Makes vector loads. A load is no scalar's home: any part of a run of adjacent loads can be read
 * as a vector, so each bundle gets the part that suits it, and bundles that want the same one
 * share. */
#include "slp/loads.h"

#include "base/bits.h"
#include "slp/dependences.h"

enum { LOAD_WINDOW = 64 };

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
            pack->schedule.earliest = MAX(pack->schedule.earliest, access->after->latest + 1);
        if (access->before)
            pack->schedule.latest = MIN(pack->schedule.latest, access->before->position - 1);
    }

    find_pointer(pack, slp_access(g, loads[first]), first);
    if (pack->pointer->block == pack->block)
        pack->schedule.earliest =
            MAX(pack->schedule.earliest, slp_info(g, pack->pointer)->position);
    return pack;
}

/* The part of a run to load for one lane of a bundle. Lanes that fill a vector get a load of their
 * own. Others share a load of all that is near, from which the back end fetches what it needs. */
static Pack *load_for(Graph *g, const Bundle *bundle, const ValueSet *scalars,
                      const Access *access) {
    LoadRun *run = access->run;
    uint32_t low = access->index, high = low, distinct = 0;
    for (uint32_t k = 0; k < scalars->count; k++) {
        const Access *other = slp_load_in_run(g, scalars->members[k]);
        if (!other || other->run != run)
            continue;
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

    void **known = table_at(&g->arena, &run->windows, (uint64_t)low << 32 | high);
    if (!*known)
        *known = new_load(g, run->loads + low, high - low + 1);
    return *known;
}

static bool covers(const Graph *g, const Pack *pack, const Access *access) {
    if (!pack || pack->kind != PACK_LOAD)
        return false;
    const Access *start = slp_access(g, pack->lanes[0].scalar);
    return start->run == access->run && access->index - start->index < pack->count;
}

Pack *slp_find_load(Graph *g, const Bundle *bundle, const ValueSet *scalars, const IrValue *value,
                    uint32_t *lane) {
    const Access *access = slp_load_in_run(g, value);
    if (!access)
        return NULL;

    Pack *load = NULL;
    for (uint32_t at = bundle->sources.count; !load && at--;)
        if (covers(g, bundle->sources.items[at].pack, access))
            load = bundle->sources.items[at].pack;
    if (!load)
        load = load_for(g, bundle, scalars, access);

    if (load)
        *lane = access->index - slp_access(g, load->lanes[0].scalar)->index;
    return load;
}
