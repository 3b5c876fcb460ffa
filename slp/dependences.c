/* Finds how far each load and store of a block may move, and from that the runs of adjacent
 * accesses that can be done at one place.
 *
 * Stores only ever move down and loads up. Stores choose first: each may sink to the last of its
 * group, or to the end of the block if nothing conflicts with the group. A load may then rise until
 * it meets a write, wherever that write may have sunk to.
 *
 * A sweep remembers the nearest access to each cell of each base, and the nearest to each base as a
 * whole, so finding the nearest conflict takes constant time. */
#include "slp/dependences.h"

#include "base/bits.h"
#include "base/sort.h"

enum { TRACKED_BASES = 24, MAX_CELLS = 64, MAX_GAP = 7 };

typedef struct {
    bool backwards;
    Table cells;
    struct {
        const IrBase *base;
        const Access *nearest;
    } bases[TRACKED_BASES];
    uint32_t base_count;
    const Access *barrier; /* Conflicts with everything. */
} Sweep;

/* Accesses of one type through one base, whole elements apart, which can all move to one place. */
typedef struct {
    Accesses members;
    uint32_t limit;
} Group;

typedef struct {
    Graph *g;
    Arena scratch;
    Accesses accesses;
    Table cell_sizes; /* By base: a power of two that divides each offset and size. */
    Table touched;    /* By cell: the last access to it. Filled when a gap is first met. */
} Memory;

/* Greater is nearer to where the sweep stands. A write is where it may have sunk to. */
static uint32_t nearness(const Sweep *sweep, const Access *access) {
    return !access ? 0 : sweep->backwards ? UINT32_MAX - access->position : access->latest;
}

static const Access *nearer(const Sweep *sweep, const Access *a, const Access *b) {
    return nearness(sweep, b) > nearness(sweep, a) ? b : a;
}

static bool is_store(const Access *access) {
    return access->address.base && access->writes;
}

/* The first cell of an access and how many it covers; 0 if it is not tracked. */
static uint64_t cells_of(const Memory *m, const Access *access, uint64_t *first) {
    if (!access->address.base)
        return 0;
    const uint64_t *sizes = table_get(&m->cell_sizes, access->address.base->id);
    uint32_t shift = trailing_zeros(*sizes);
    *first =
        (uint64_t)(access->address.offset >> shift) + ((uint64_t)access->address.base->id << 40);
    return access->address.size >> shift <= MAX_CELLS ? access->address.size >> shift : 0;
}

static const Access *nearest_conflict(Memory *m, const Sweep *sweep, const Access *access) {
    const Access *nearest = sweep->barrier;
    const IrBase *base = access->address.base;
    uint64_t first = 0, cells = cells_of(m, access, &first);
    for (uint64_t i = 0; i < cells; i++)
        nearest = nearer(sweep, nearest, table_get(&sweep->cells, first + i));
    for (uint32_t i = 0; i < sweep->base_count; i++) {
        const IrBase *other = sweep->bases[i].base;
        if (nearness(sweep, sweep->bases[i].nearest) > nearness(sweep, nearest) &&
            (other == base ? !cells : ir_bases_may_alias(m->g->aliases, base, other)))
            nearest = sweep->bases[i].nearest;
    }
    return nearest;
}

static void remember_base(Sweep *sweep, const Access *access) {
    uint32_t at = 0, farthest = 0;
    for (; at < sweep->base_count && sweep->bases[at].base != access->address.base; at++)
        if (nearness(sweep, sweep->bases[at].nearest) <
            nearness(sweep, sweep->bases[farthest].nearest))
            farthest = at;
    if (at == TRACKED_BASES) {
        at = farthest;
        sweep->barrier = nearer(sweep, sweep->barrier, sweep->bases[at].nearest);
    }
    sweep->base_count = MAX(sweep->base_count, at + 1);
    sweep->bases[at].base = access->address.base;
    sweep->bases[at].nearest = nearer(sweep, sweep->bases[at].nearest, access);
}

static void remember(Memory *m, Sweep *sweep, Access *access) {
    uint64_t first = 0, cells = cells_of(m, access, &first);
    if (!cells) {
        sweep->barrier = nearer(sweep, sweep->barrier, access);
        return;
    }
    remember_base(sweep, access);
    for (uint64_t i = 0; i < cells; i++) {
        void **slot = table_at(&m->scratch, &sweep->cells, first + i);
        if (nearness(sweep, *slot) < nearness(sweep, access))
            *slot = access;
    }
}

static void find_later_conflicts(Memory *m) {
    Sweep reads = {.backwards = true}, writes = {.backwards = true};
    for (uint32_t i = m->accesses.count; i--;) {
        Access *access = m->accesses.items[i];
        if (access->address.base)
            access->before = nearest_conflict(m, &writes, access);
        if (is_store(access))
            access->before = nearer(&reads, access->before, nearest_conflict(m, &reads, access));
        remember(m, access->writes ? &writes : &reads, access);
    }
}

static void find_earlier_writes(Memory *m) {
    Sweep writes = {0};
    VEC_EACH (access, m->accesses) {
        if (is_store(access) && !access->before)
            continue; /* No later load can meet it. */
        if (access->writes)
            remember(m, &writes, access);
        else if (access->address.base)
            access->after = nearest_conflict(m, &writes, access);
    }
}

static int compare_offsets(const void *a, const void *b, const void *context) {
    (void)context;
    return ORDER((*(Access *const *)a)->address.offset, (*(Access *const *)b)->address.offset);
}

static void find_touched_cells(Memory *m) {
    VEC_EACH (access, m->accesses) {
        uint64_t first = 0, cells = cells_of(m, access, &first);
        for (uint64_t i = 0; i < cells; i++)
            table_put(&m->scratch, &m->touched, first + i, access);
    }
}

/* Whether other accesses, sure to run if `near` does, touch each of these bytes. */
static bool is_touched(Memory *m, const Access *near, IrAddress bytes) {
    if (!m->touched.count)
        find_touched_cells(m);
    uint64_t first = 0, cells = cells_of(m, &(Access){.address = bytes}, &first);
    for (uint64_t i = 0; i < cells; i++) {
        const Access *other = table_get(&m->touched, first + i);
        uint64_t byte = (uint64_t)bytes.offset + i * (bytes.size / cells);
        if (!other || other->address.base != bytes.base ||
            byte - (uint64_t)other->address.offset >= other->address.size ||
            slp_info(m->g, other->inst)->barrier != slp_info(m->g, near->inst)->barrier)
            return false;
    }
    return cells > 0;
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

static void find_cell_sizes(Memory *m) {
    VEC_EACH (access, m->accesses) {
        if (!access->address.base)
            continue;
        uint64_t *sizes =
            table_record(&m->scratch, &m->cell_sizes, access->address.base->id, sizeof *sizes);
        *sizes |= (uint64_t)access->address.offset | access->address.size | MAX_CELLS;
    }
}

void slp_analyze_memory(Graph *g, Accesses accesses) {
    if (accesses.count < 2)
        return;
    Memory m = {.g = g, .accesses = accesses};
    find_cell_sizes(&m);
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
