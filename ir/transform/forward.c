/* Removes loads whose value is known, and stores that are overwritten before anything reads them.
 *
 * Either takes an earlier access to the very same bytes. Only when there is one are conflicts
 * looked for, so clean code pays for no alias query.
 *
 * In reverse postorder, all that can run between a block and one that it dominates is visited
 * between them, unless a cycle starts there. So what is known lasts until a cycle or a call. */
#include "ir/analysis/history.h"
#include "ir/transform/steps.h"

typedef struct {
    const IrCfg *cfg;
    IrHistory reads, writes;
    uint32_t now;
    bool forwarded;
} Memory;

/* The access of `history` that was the last to start at `address`, unless one of `others` may have
 * met it since. Else NULL. */
static IrValue *find_undisturbed(const IrHistory *history, IrAddress address,
                                 const IrHistory *others) {
    IrEvent last = ir_last_touch(history, address.base, (uint64_t)address.offset);
    bool fits =
        last.access && last.address.offset == address.offset && last.address.size <= address.size;
    return fits && ir_last_conflict(others, last.address).time <= last.time ? last.access : NULL;
}

/* What an earlier access of `history` tells of the value of a load, or NULL. */
static IrValue *known_value(Memory *m, const IrHistory *history, IrAddress address, IrValue *load) {
    IrValue *access = find_undisturbed(history, address, &m->writes);
    if (!access || !access->block || !ir_dominates(m->cfg, access->block, load->block) ||
        ir_data_type(access) != load->type)
        return NULL;
    return access->op == IR_STORE ? ir_resolve(access->args[0]) : access;
}

static void visit_load(Memory *m, IrAddress address, IrValue *load) {
    IrValue *value = known_value(m, &m->writes, address, load);
    if (!value)
        value = known_value(m, &m->reads, address, load);

    if (value) {
        ir_replace(load, value);
        m->forwarded = true;
    } else {
        ir_note_event(&m->reads, (IrEvent){address, ++m->now, load});
    }
}

static void visit_store(Memory *m, IrAddress address, IrValue *store) {
    IrValue *unread = find_undisturbed(&m->writes, address, &m->reads);
    if (unread && unread->block == store->block)
        ir_remove(unread);
    ir_note_event(&m->writes, (IrEvent){address, ++m->now, store});
}

static void note_barrier(Memory *m, IrHistory *history) {
    ir_note_event(history, (IrEvent){.time = ++m->now});
}

bool ir_forward_memory(IrFunction *fn, const IrCfg *cfg) {
    Arena arena = {0};
    IrHistory empty = {.aliases = ir_analyze_aliases(fn, &arena), .arena = &arena};
    Memory m = {cfg, empty, .writes = empty};
    VEC_EACH (block, cfg->order) {
        VEC_EACH (pred, block->preds)
            if (cfg->info[pred->id].rank >= block_index)
                note_barrier(&m, &m.writes);

        IR_EACH_INST (inst, block) {
            if (ir_is_plain_access(inst)) {
                ir_resolve_args(inst);
                IrAddress address = ir_address_of(empty.aliases, inst);
                (inst->op == IR_LOAD ? visit_load : visit_store)(&m, address, inst);
            } else if (ir_op_is(inst->op, OP_READS | OP_WRITES)) {
                bool writes = ir_writes_memory(inst);
                if (writes)
                    note_barrier(&m, &m.writes);
                if (writes || ir_reads_memory(inst))
                    note_barrier(&m, &m.reads);
            }
        }
    }
    arena_free(&arena);
    return m.forwarded;
}
