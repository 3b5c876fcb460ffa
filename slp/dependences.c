/* Finds how far each load and store of a block may move, and from that the runs of adjacent
 * accesses that can be done at one place.
 *
 * Stores only ever move down and loads up. Stores choose first: each may sink to the last of its
 * group, or to the end of the block if nothing conflicts with the group. A load may then rise until
 * it meets a write, wherever that write may have sunk to.
 *
 * Each is one sweep over the block, which asks ir/analysis/history.h for the nearest conflict. */
#include "slp/dependences.h"

#include "base/sort.h"
#include "ir/analysis/history.h"

enum { MAX_GAP = 7 };

/* Accesses of one type through one base, whole elements apart, which can all move to one place. */
typedef struct {
    Accesses members;
    uint32_t limit;
} Group;

typedef struct {
    Graph *g;
    Arena scratch;
    Accesses accesses;
    IrHistory touched; /* All accesses. Filled when a gap is first met. */
} Memory;

static IrHistory new_history(Memory *m) {
    return (IrHistory){.aliases = m->g->aliases, .arena = &m->scratch};
}

/* Goes backwards, so time runs against the positions. */
static void find_later_conflicts(Memory *m) {
    IrHistory reads = new_history(m), writes = new_history(m);
    for (uint32_t i = m->accesses.count; i--;) {
        Access *access = m->accesses.items[i];
        if (access->address.base) {
            IrEvent write = ir_last_conflict(&writes, access->address);
            IrEvent read = access->writes ? ir_last_conflict(&reads, access->address) : write;
            access->before = read.time > write.time ? read.access : write.access;
        }
        ir_note_event(access->writes ? &writes : &reads,
                      (IrEvent){access->address, UINT32_MAX - access->position, access});
    }
}

/* The time of a write is where it may have sunk to. */
static void find_earlier_writes(Memory *m) {
    IrHistory writes = new_history(m);
    VEC_EACH (access, m->accesses) {
        bool meets_nothing = access->address.base && !access->before;
        if (access->writes && !meets_nothing)
            ir_note_event(&writes, (IrEvent){access->address, access->latest, access});
        else if (!access->writes && access->address.base)
            access->after = ir_last_conflict(&writes, access->address).access;
    }
}

static int compare_offsets(const void *a, const void *b, const void *context) {
    (void)context;
    return slp_compare_accesses(*(Access *const *)a, *(Access *const *)b);
}

/* Whether other accesses, sure to run if `near` does, touch each of these bytes. */
static bool is_touched(Memory *m, const Access *near, IrAddress bytes) {
    if (!m->touched.arena) {
        m->touched = new_history(m);
        VEC_EACH (access, m->accesses)
            ir_note_event(&m->touched, (IrEvent){access->address, access->position, access});
    }
    for (uint64_t i = 0; i < bytes.size; i++) {
        const Access *other =
            ir_last_touch(&m->touched, bytes.base, (uint64_t)bytes.offset + i).access;
        if (!other || slp_info(m->g, other->inst)->barrier != slp_info(m->g, near->inst)->barrier)
            return false;
    }
    return true;
}

/* How many elements lie between two accesses, if they can be in one run; else more than MAX_GAP. */
static uint64_t gap_between(Memory *m, const Access *low, const Access *high) {
    uint64_t size = low->address.size,
             distance = (uint64_t)high->address.offset - (uint64_t)low->address.offset;
    uint64_t gap = distance / size - 1;
    if (gap == 0 || gap > MAX_GAP)
        return gap;
    IrAddress span = {low->address.base, low->address.offset, distance};
    bool readable =
        !low->writes && (ir_is_dereferenceable(m->g->aliases, span) || is_touched(m, low, span));
    return readable ? gap : UINT64_MAX;
}

static void add_run(Memory *m, Access **members, uint32_t count) {
    Graph *g = m->g;
    int64_t start = members[0]->address.offset, size = (int64_t)members[0]->address.size;
    uint32_t length = (uint32_t)((members[count - 1]->address.offset - start) / size) + 1;
    IrValue **insts = NEW_ARRAY(&g->facts, IrValue *, length);
    LoadRun *run = members[0]->writes ? NULL : NEW(&g->facts, LoadRun);
    for (uint32_t i = 0; i < count; i++) {
        members[i]->index = (uint32_t)((members[i]->address.offset - start) / size);
        members[i]->run = run;
        insts[members[i]->index] = members[i]->inst;
    }
    if (run)
        *run = (LoadRun){.loads = insts, .count = length};
    else
        VEC_PUSH(&g->facts, g->store_runs, (StoreRun){insts, length, members[0]->latest});
}

static void cut_into_runs(Memory *m, Group *group) {
    Access **members = group->members.items;
    uint32_t count = group->members.count, last = members[count - 1]->position;
    if (members[0]->writes && group->limit == UINT32_MAX)
        last = slp_info(m->g, members[0]->inst->block->last)->position;
    for (uint32_t i = 0; i < count; i++)
        members[i]->latest = last;
    sort_items(members, count, sizeof(Access *), compare_offsets, NULL);
    for (uint32_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && gap_between(m, members[end - 1], members[end]) <= MAX_GAP)
            end++;
        if (end - start > 1)
            add_run(m, members + start, end - start);
    }
}

/* A store joins a group if all the others can sink to it; a load, if it can rise to the first. */
static bool can_join(const Group *group, const Access *access) {
    if (access->writes)
        return access->position < group->limit;
    return !access->after || access->after->latest < group->members.items[0]->position;
}

static void find_runs(Memory *m, bool of_stores) {
    Table open = {0};
    VEC(Group *) groups = {0};
    VEC_EACH (access, m->accesses) {
        if (!access->lane_key || access->writes != of_stores)
            continue;
        uint64_t phase = (uint64_t)access->address.offset & (access->address.size - 1);
        uint64_t key = (uint64_t)access->address.base->id << 24 | phase << 16 | access->lane_key;
        Group **group = (Group **)table_at(&m->scratch, &open, key);
        if (!*group || !can_join(*group, access)) {
            *group = NEW(&m->scratch, Group);
            (*group)->limit = UINT32_MAX;
            VEC_PUSH(&m->scratch, groups, *group);
        }
        VEC_PUSH(&m->scratch, (*group)->members, access);
        if (access->before)
            (*group)->limit = MIN((*group)->limit, access->before->position);
    }
    VEC_EACH (group, groups)
        cut_into_runs(m, group);
}

Access *slp_new_access(Graph *g, IrValue *inst) {
    uint32_t position = slp_info(g, inst)->position;
    Access access = {inst, .position = position, .latest = position,
                     .writes = ir_writes_memory(inst)};
    if (ir_is_plain_access(inst)) {
        const IrType *type = ir_data_type(inst);
        access.address = ir_address_of(g->aliases, inst);
        if (slp_is_lane_type(type) && type->bits > 1)
            access.lane_key = (uint16_t)(type->bits << 8 | type->kind);
    }
    return COPY_ARRAY(&g->facts, Access, &access, 1);
}

void slp_analyze_memory(Graph *g, Accesses accesses) {
    if (accesses.count < 2)
        return;
    Memory m = {.g = g, .accesses = accesses};
    find_later_conflicts(&m);
    find_runs(&m, true);
    find_earlier_writes(&m);
    find_runs(&m, false);
    arena_free(&m.scratch);
}

int slp_compare_accesses(const Access *a, const Access *b) {
    if (a->address.base != b->address.base)
        return ORDER(a->address.base->id, b->address.base->id);
    return ORDER(a->address.offset, b->address.offset);
}
