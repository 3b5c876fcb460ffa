/* Finds how far each load and store of a block may move, and from that the runs of adjacent
 * accesses that can be done at one place.
 *
 * Stores only ever move down and loads up. Stores choose first: each may sink to the last of its
 * group, or to the end of the block if nothing conflicts with the group. A load may then rise until
 * it meets a write, wherever that write may have sunk to.
 *
 * A sweep remembers the nearest access to each cell of each base, and the nearest to each base as a
 * whole, so finding the nearest conflict takes constant time. */
#include "slp/graph.h"

#include "base/bits.h"
#include "base/sort.h"

enum { TRACKED_BASES = 24, MAX_CELLS = 64, MAX_GAP = 7 };

/* An instruction, and how near it is: in a sweep, greater is nearer. */
typedef struct {
    IrValue *inst;
    uint32_t nearness;
} Mark;

typedef struct {
    Table cells;
    struct {
        const IrBase *base;
        Mark mark;
    } bases[TRACKED_BASES];
    uint32_t base_count;
    Mark barrier; /* Conflicts with everything. */
} Sweep;

/* Accesses of one type through one base, whole elements apart, which can all move to one place. */
typedef struct {
    VEC(Access *) members;
    uint32_t limit;
} Group;

typedef struct {
    Graph *g;
    Arena scratch;
    IrValues touching; /* The instructions that read or write memory. */
    Table cell_sizes;  /* By base: a power of two that divides each offset and size. */
    Table touched;     /* By cell: the last access to it. Filled when a gap is first met. */
} Memory;

static Mark nearer(Mark a, Mark b) {
    return b.nearness > a.nearness ? b : a;
}

static uint32_t position(const Memory *m, const IrValue *inst) {
    return slp_facts(m->g, inst)->position;
}

/* The first cell of an access and how many it covers; 0 if it is not tracked. */
static uint64_t cells_of(const Memory *m, const Access *access, uint64_t *first) {
    if (!access)
        return 0;
    const uint64_t *sizes = table_find(&m->cell_sizes, access->address.base->id, NULL, NULL);
    uint32_t shift = trailing_zeros(*sizes);
    *first =
        (uint64_t)(access->address.offset >> shift) + ((uint64_t)access->address.base->id << 40);
    return access->address.size >> shift <= MAX_CELLS ? access->address.size >> shift : 0;
}

static Mark nearest_conflict(Memory *m, const Sweep *sweep, const Access *access) {
    Mark nearest = sweep->barrier;
    const IrBase *base = access->address.base;
    uint64_t first = 0, cells = cells_of(m, access, &first);
    for (uint64_t i = 0; i < cells; i++) {
        const Mark *mark = table_find(&sweep->cells, first + i, NULL, NULL);
        nearest = mark ? nearer(nearest, *mark) : nearest;
    }
    for (uint32_t i = 0; i < sweep->base_count; i++) {
        const IrBase *other = sweep->bases[i].base;
        if (sweep->bases[i].mark.nearness > nearest.nearness &&
            (other == base ? !cells : ir_bases_may_alias(m->g->aliases, base, other)))
            nearest = sweep->bases[i].mark;
    }
    return nearest;
}

static void remember_base(Sweep *sweep, const IrBase *base, Mark mark) {
    uint32_t at = 0, farthest = 0;
    for (; at < sweep->base_count && sweep->bases[at].base != base; at++)
        if (sweep->bases[at].mark.nearness < sweep->bases[farthest].mark.nearness)
            farthest = at;
    if (at == TRACKED_BASES) {
        at = farthest;
        sweep->barrier = nearer(sweep->barrier, sweep->bases[at].mark);
    }
    sweep->base_count = MAX(sweep->base_count, at + 1);
    sweep->bases[at].base = base;
    sweep->bases[at].mark = nearer(sweep->bases[at].mark, mark);
}

static void remember(Memory *m, Sweep *sweep, Mark mark) {
    const Access *access = slp_facts(m->g, mark.inst)->access;
    uint64_t first = 0, cells = cells_of(m, access, &first);
    if (!cells) {
        sweep->barrier = nearer(sweep->barrier, mark);
        return;
    }
    remember_base(sweep, access->address.base, mark);
    Mark *kept = COPY_ARRAY(&m->scratch, Mark, &mark, 1);
    for (uint64_t i = 0; i < cells; i++) {
        void **slot = table_slot(&m->scratch, &sweep->cells, first + i, NULL, NULL);
        if (!*slot || ((Mark *)*slot)->nearness < mark.nearness)
            *slot = kept;
    }
}

static void find_later_conflicts(Memory *m) {
    Sweep reads = {0}, writes = {0};
    for (uint32_t i = m->touching.count; i--;) {
        IrValue *inst = m->touching.items[i];
        Access *access = slp_facts(m->g, inst)->access;
        if (access) {
            Mark next = nearest_conflict(m, &writes, access);
            access->before =
                (inst->op == IR_STORE ? nearer(next, nearest_conflict(m, &reads, access)) : next)
                    .inst;
        }
        remember(m, ir_writes_memory(inst) ? &writes : &reads,
                 (Mark){inst, UINT32_MAX - position(m, inst)});
    }
}

static uint32_t written_at(const Memory *m, const IrValue *writer) {
    const Access *access = writer ? slp_facts(m->g, writer)->access : NULL;
    return access ? access->latest : writer ? position(m, writer) : 0;
}

static void find_earlier_writes(Memory *m) {
    Sweep writes = {0};
    VEC_EACH (inst, m->touching) {
        Access *access = slp_facts(m->g, inst)->access;
        if (inst->op == IR_STORE && access && !access->before)
            continue; /* No later load can meet it. */
        if (ir_writes_memory(inst))
            remember(m, &writes, (Mark){inst, written_at(m, inst)});
        else if (access)
            access->after = nearest_conflict(m, &writes, access).inst;
    }
}

static int compare_offsets(const void *a, const void *b, const void *context) {
    (void)context;
    int64_t x = (*(Access *const *)a)->address.offset, y = (*(Access *const *)b)->address.offset;
    return (x > y) - (x < y);
}

static void find_touched_cells(Memory *m) {
    VEC_EACH (inst, m->touching) {
        uint64_t first = 0, cells = cells_of(m, slp_facts(m->g, inst)->access, &first);
        for (uint64_t i = 0; i < cells; i++)
            *table_slot(&m->scratch, &m->touched, first + i, NULL, NULL) =
                slp_facts(m->g, inst)->access;
    }
}

/* Whether other accesses, sure to run if `near` does, touch each of these bytes. */
static bool is_touched(Memory *m, const Access *near, IrAddress bytes) {
    if (!m->touched.count)
        find_touched_cells(m);
    uint64_t first = 0, cells = cells_of(m, &(Access){.address = bytes}, &first);
    for (uint64_t i = 0; i < cells; i++) {
        const Access *other = table_find(&m->touched, first + i, NULL, NULL);
        uint64_t byte = (uint64_t)bytes.offset + i * (bytes.size / cells);
        if (!other || other->address.base != bytes.base ||
            byte - (uint64_t)other->address.offset >= other->address.size ||
            slp_facts(m->g, other->inst)->barrier != slp_facts(m->g, near->inst)->barrier)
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
    bool readable = low->inst->op == IR_LOAD &&
                    (ir_is_dereferenceable(m->g->aliases, span) || is_touched(m, low, span));
    return readable ? gap : UINT64_MAX;
}

static void add_run(Memory *m, Access **members, uint32_t count) {
    Graph *g = m->g;
    int64_t start = members[0]->address.offset, size = (int64_t)members[0]->address.size;
    uint32_t length = (uint32_t)((members[count - 1]->address.offset - start) / size) + 1;
    IrValue **insts = NEW_ARRAY(&g->arena, IrValue *, length);
    LoadRun *run = members[0]->inst->op == IR_LOAD ? NEW(&g->arena, LoadRun) : NULL;
    for (uint32_t i = 0; i < count; i++) {
        members[i]->index = (uint32_t)((members[i]->address.offset - start) / size);
        members[i]->run = run;
        insts[members[i]->index] = members[i]->inst;
    }
    if (run)
        *run = (LoadRun){.loads = insts, .count = length};
    else
        VEC_PUSH(&g->arena, g->store_runs, (StoreRun){insts, length, members[0]->latest});
}

static void cut_into_runs(Memory *m, Group *group) {
    Access **members = group->members.items;
    uint32_t count = group->members.count, last = position(m, members[count - 1]->inst);
    if (members[0]->inst->op == IR_STORE && group->limit == UINT32_MAX)
        last = position(m, members[0]->inst->block->last);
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
static bool can_join(const Memory *m, const Group *group, const Access *access) {
    if (access->inst->op == IR_STORE)
        return position(m, access->inst) < group->limit;
    return written_at(m, access->after) < position(m, group->members.items[0]->inst);
}

static void find_runs(Memory *m, IrOp op) {
    Table open = {0};
    VEC(Group *) groups = {0};
    VEC_EACH (inst, m->touching) {
        Access *access = slp_facts(m->g, inst)->access;
        if (!access || inst->op != op)
            continue;
        const IrType *type = ir_data_type(inst);
        if (!slp_is_lane_type(type) || type->bits == 1)
            continue;
        uint64_t phase = (uint64_t)access->address.offset % type->size;
        uint64_t key =
            (uint64_t)access->address.base->id << 16 | type->bits << 8 | phase << 4 | type->kind;
        Group **group = (Group **)table_slot(&m->scratch, &open, key, NULL, NULL);
        if (!*group || !can_join(m, *group, access)) {
            *group = NEW(&m->scratch, Group);
            (*group)->limit = UINT32_MAX;
            VEC_PUSH(&m->scratch, groups, *group);
        }
        VEC_PUSH(&m->scratch, (*group)->members, access);
        if (access->before)
            (*group)->limit = MIN((*group)->limit, position(m, access->before));
    }
    VEC_EACH (group, groups)
        cut_into_runs(m, group);
}

static void add_access(Memory *m, IrValue *inst) {
    Access *access = slp_facts(m->g, inst)->access = NEW(&m->g->arena, Access);
    *access = (Access){
        .inst = inst, .address = ir_address_of(m->g->aliases, inst), .latest = position(m, inst)};
    void **sizes = table_slot(&m->scratch, &m->cell_sizes, access->address.base->id, NULL, NULL);
    if (!*sizes)
        *sizes = NEW(&m->scratch, uint64_t);
    *(uint64_t *)*sizes |= (uint64_t)access->address.offset | access->address.size | MAX_CELLS;
}

void slp_analyze_memory(Graph *g, IrBlock *block) {
    Memory m = {.g = g};
    if (block->fallback)
        return;
    IR_EACH_INST (inst, block) {
        if (!ir_reads_memory(inst) && !ir_writes_memory(inst))
            continue;
        VEC_PUSH(&m.scratch, m.touching, inst);
        if ((inst->op == IR_LOAD || inst->op == IR_STORE) && !(inst->flags & FLAG_VOLATILE))
            add_access(&m, inst);
    }
    if (m.touching.count > 1) {
        find_later_conflicts(&m);
        find_runs(&m, IR_STORE);
        find_earlier_writes(&m);
        find_runs(&m, IR_LOAD);
    }
    arena_free(&m.scratch);
}
