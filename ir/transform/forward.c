/* Removes loads whose value is known, and stores that are overwritten before anything reads them.
 *
 * A cell remembers the last access at a base and an offset. An access finds the cells of its own
 * base that it overlaps by their offsets. For other bases it only notes the time in a short
 * history, which is consulted when a cell is about to be used: clean code pays for no alias query.
 *
 * In reverse postorder, all that can run between a block and one that it dominates is visited
 * between them, unless a cycle starts there. So cells last from one cycle or call to the next. */
#include "base/bits.h"
#include "ir/analysis/alias.h"
#include "ir/transform/steps.h"

enum { HISTORY_LENGTH = 16, MAX_PROBES = 64 };

typedef struct {
    IrAddress address;
    IrValue *access; /* NULL once it is overwritten. */
    uint32_t time;
    bool unread; /* Of a store: no load through its base has seen it. */
} Cell;

/* The bases that were last read, or last written, the latest first. */
typedef struct {
    struct {
        const IrBase *base;
        uint32_t time;
    } events[HISTORY_LENGTH];
    uint32_t count;
    uint32_t horizon; /* Up to this time, anything may have happened. */
} History;

/* How the cells of a base lie. */
typedef struct {
    uint64_t widest, first_offset, differing_bits;
} Grid;

typedef struct {
    IrFunction *fn;
    const IrCfg *cfg;
    Arena arena;
    IrAliases *aliases;
    Table cells;
    VEC(Grid) grids; /* By base id. */
    History reads, writes;
    uint32_t now;
    bool forwarded;
} Memory;

static void note(History *history, const IrBase *base, uint32_t time) {
    uint32_t at = 0;
    while (at < history->count && history->events[at].base != base)
        at++;
    if (at == HISTORY_LENGTH) {
        at--;
        history->horizon = MAX(history->horizon, history->events[at].time);
    }
    history->count += at == history->count;
    for (; at > 0; at--)
        history->events[at] = history->events[at - 1];
    history->events[0].base = base;
    history->events[0].time = time;
}

static bool untouched(Memory *m, const History *history, const Cell *cell) {
    const IrBase *base = cell->address.base;
    for (uint32_t i = 0; i < history->count && history->events[i].time > cell->time; i++)
        if (history->events[i].base != base &&
            ir_bases_may_alias(m->aliases, history->events[i].base, base))
            return false;
    return cell->time > history->horizon;
}

static bool starts_at(const void *cell, const void *key) {
    const IrAddress *a = &((const Cell *)cell)->address, *b = key;
    return a->base == b->base && a->offset == b->offset;
}

static uint64_t hash_address(IrAddress address) {
    uint64_t offset = (uint64_t)address.offset; /* Adjacent words get adjacent hashes. */
    return hash_mix(address.base->id, offset % 4) + offset / 4;
}

static Grid widen_grid(Memory *m, IrAddress address) {
    while (m->grids.count <= address.base->id)
        VEC_PUSH(&m->arena, m->grids, (Grid){.first_offset = (uint64_t)address.offset});
    Grid *grid = &m->grids.items[address.base->id];
    grid->widest = MAX(grid->widest, address.size);
    grid->differing_bits |= (uint64_t)address.offset - grid->first_offset;
    return *grid;
}

/* Tells the cells that an access overlaps, but that start elsewhere. */
static void touch_neighbours(Memory *m, IrAddress address, bool writes) {
    Grid grid = widen_grid(m, address);
    uint64_t step = grid.differing_bits & -grid.differing_bits;
    if (!step || step >= grid.widest)
        return;

    int64_t before = (int64_t)((grid.widest - 1) / step),
            after = (int64_t)((address.size - 1) / step);
    if (before + after > MAX_PROBES) {
        (writes ? &m->writes : &m->reads)->horizon = m->now;
        return;
    }

    for (int64_t i = -before; i <= after; i++) {
        IrAddress near = {address.base, (int64_t)((uint64_t)address.offset + (uint64_t)i * step),
                          0};
        Cell *cell = i ? table_find(&m->cells, hash_address(near), starts_at, &near) : NULL;
        if (!cell || !ir_may_alias(m->aliases, cell->address, address))
            continue;
        cell->unread = false;
        if (writes)
            cell->access = NULL;
    }
}

static IrValue *known_value(Memory *m, const Cell *cell, IrValue *load) {
    IrValue *access = cell->access;
    if (!access || !ir_dominates(m->cfg, access->block, load->block))
        return NULL;
    IrValue *value = access->op == IR_STORE ? ir_resolve(access->args[0]) : access;
    const IrType *have = value->type, *want = load->type;
    bool converts = have->store_size == want->store_size && ir_fills_bytes(have) &&
                    ir_fills_bytes(want) && !ir_is_ptr(have) && !ir_is_ptr(want);
    /* Reading the bytes again as another type is cheaper than moving between register files. */
    if (!(have == want || (converts && access->op == IR_STORE)) || !untouched(m, &m->writes, cell))
        return NULL;
    IrBuilder b = ir_builder_before(m->fn, load);
    return ir_cast(&b, IR_BITCAST, value, want);
}

static void visit_access(Memory *m, IrValue *access) {
    ir_resolve_args(access);
    bool stores = access->op == IR_STORE;
    IrAddress address = ir_address_of(m->aliases, access);
    if (!address.size)
        return;

    void **slot = table_slot(&m->arena, &m->cells, hash_address(address), starts_at, &address);
    Cell *cell = *slot = *slot ? *slot : NEW(&m->arena, Cell);
    IrValue *value = stores ? NULL : known_value(m, cell, access);
    if (value) {
        ir_replace(access, value);
        m->forwarded = true;
        return;
    }

    if (stores && cell->unread && cell->access->block == access->block &&
        cell->address.size <= address.size && untouched(m, &m->reads, cell))
        ir_remove(cell->access);
    *cell = (Cell){address, access, m->now, stores};
    touch_neighbours(m, address, stores);
    note(stores ? &m->writes : &m->reads, address.base, m->now);
}

bool ir_forward_memory(IrFunction *fn, const IrCfg *cfg) {
    Memory m = {.fn = fn, .cfg = cfg};
    m.aliases = ir_analyze_aliases(fn, &m.arena);
    table_reserve(&m.arena, &m.cells, fn->value_count / 4);
    VEC_EACH (block, cfg->order) {
        VEC_EACH (pred, block->preds)
            if (cfg->info[pred->id].rank >= block_index)
                m.writes.horizon = m.now;
        IR_EACH_INST (inst, block) {
            if (!ir_op_is(inst->op, OP_READS | OP_WRITES))
                continue;
            m.now++;
            if (ir_is_plain_access(inst))
                visit_access(&m, inst);
            else if (ir_writes_memory(inst))
                m.writes.horizon = m.reads.horizon = m.now;
            else if (ir_reads_memory(inst))
                m.reads.horizon = m.now;
        }
    }
    arena_free(&m.arena);
    return m.forwarded;
}
