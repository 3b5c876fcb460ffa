/* Loads again what a loop keeps from an earlier trip's load. Compilers turn `a[i - 1] + a[i]` into
 * one load and a phi; but in a step, the phi costs shuffles where a second load costs nothing. */
#include "ir/analysis/uses.h"
#include "ir/clone.h"
#include "slp/loops/loop.h"

enum { LONGEST_DELAY = 8, FARTHEST_START = 64 /* Instructions before the loop. */ };

typedef struct {
    const IrCfg *cfg;
    const IrLoop *loop;
    IrAliases *aliases;
} Reloader;

/* A phi that holds what `load` gave `trips` trips before. */
typedef struct {
    IrValue *load;
    int64_t trips, stride;
    IrAddress address; /* Of the load. */
    IrSum start;       /* Its base in the first trip. */
} Delay;

static bool find_delay(const Reloader *r, IrValue *phi, Delay *delay) {
    *delay = (Delay){.load = phi};
    for (; delay->load->op == IR_PHI && delay->load->block == phi->block; delay->trips++) {
        if (delay->trips == LONGEST_DELAY)
            return false;
        delay->load = delay->load->args[r->loop->latch];
    }
    if (!ir_is_plain_access(delay->load) || ir_is_invariant(r->cfg, r->loop, delay->load))
        return false;

    delay->address = ir_address_of(r->aliases, delay->load);
    delay->start = *delay->address.base->sum;
    return ir_rewind_sum(ir_linears_of(r->aliases), r->cfg, r->loop, &delay->start, &delay->stride);
}

static int64_t offset_back(const Delay *delay, int64_t trips) {
    return (int64_t)((uint64_t)delay->address.offset - (uint64_t)delay->stride * (uint64_t)trips);
}

/* Whether `start` loads from where the loop's load would have, so many trips before the first. */
static bool loads_earlier_element(const Reloader *r, const Delay *delay, const IrValue *start) {
    IrLinears *linears = ir_linears_of(r->aliases);
    IrAddress address = ir_address_of(r->aliases, start);
    IrLinear root = ir_linear_form(linears, delay->start.root, false);
    IrSum gap = *root.sum;
    uint64_t offset = (uint64_t)root.offset + (uint64_t)offset_back(delay, delay->trips);
    for (uint32_t i = 0; i < delay->start.term_count; i++) {
        IrTerm term = delay->start.terms[i];
        IrLinear form = ir_linear_form(linears, term.index, term.is_signed);
        offset += (uint64_t)form.offset * term.scale;
        if (!ir_add_terms(&gap, form.sum, term.scale))
            return false;
    }
    return ir_add_terms(&gap, address.base->sum, UINT64_MAX) && !gap.term_count &&
           gap.root == address.base->sum->root && offset == (uint64_t)address.offset;
}

/* Whether the phi's first value is a load of the right element, with no write after it. */
static bool starts_from_memory(const Reloader *r, const IrValue *phi, const Delay *delay) {
    const IrValue *start = phi->args[!r->loop->latch],
                  *inst = phi->block->preds.items[!r->loop->latch]->last;
    for (int steps = 0; inst != start; steps++) {
        bool is_past_fork = !inst->prev && inst->block->preds.count != 1;
        if (steps == FARTHEST_START || is_past_fork || inst->op == IR_CALL ||
            ir_op_is(inst->op, OP_WRITES))
            return false;
        inst = inst->prev ? inst->prev : inst->block->preds.items[0]->last;
    }
    return ir_is_plain_access(start) && loads_earlier_element(r, delay, start);
}

/* Whether a store can hit an element between its load and the trip whose phi holds it. */
static bool overwrites(const Reloader *r, const Delay *delay, const IrValue *store) {
    IrAddress stored = slp_address_of(r->aliases, store), kept = delay->address;
    if (stored.base != kept.base)
        return ir_bases_may_alias(r->aliases, stored.base, kept.base);
    for (int64_t trips = 0; trips < delay->trips; trips++) {
        kept.offset = offset_back(delay, trips);
        if (ir_may_alias(r->aliases, stored, kept))
            return true;
    }
    return false;
}

/* The recursion ends at the load. */
static bool can_reload(const Reloader *r, IrValue *phi) {
    Delay delay;
    if (!find_delay(r, phi, &delay) || !starts_from_memory(r, phi, &delay))
        return false;
    VEC_EACH (block, r->loop->blocks)
        IR_EACH_INST (inst, block)
            if (inst->op == IR_STORE && overwrites(r, &delay, inst))
                return false;
    return delay.trips == 1 || can_reload(r, phi->args[r->loop->latch]);
}

uint64_t slp_find_reloads(const IrCfg *cfg, const IrLoop *loop, IrAliases *aliases) {
    Reloader r = {cfg, loop, aliases};
    uint64_t found = 0, bit = loop->has_latch;
    IR_EACH_PHI (phi, loop->header) {
        found |= bit && can_reload(&r, phi) ? bit : 0;
        bit <<= 1;
    }
    return found;
}

void slp_reload(IrFunction *fn, uint64_t phis) {
    Arena arena = {0};
    IrCfg cfg = ir_analyze_cfg(fn, &arena);
    IrBlock *header = fn->blocks.items[0]->succs.items[0];
    Reloader r = {&cfg, cfg.info[header->id].loop, ir_analyze_aliases(fn, &arena)};

    IrBuilder b = ir_builder_before(fn, ir_first_non_phi(header));
    IrValues pairs = {0};
    IR_EACH_PHI (phi, header) {
        Delay delay;
        if (phis & 1 && find_delay(&r, phi, &delay)) {
            IrValue *load = ir_copy_inst(fn, delay.load);
            load->args[0] =
                ir_build_sum(&b, delay.address.base->sum, offset_back(&delay, delay.trips));
            load->align = 1;
            load->name = phi->name;
            VEC_PUSH(&arena, pairs, ir_place(&b, load));
            VEC_PUSH(&arena, pairs, phi);
        }
        phis >>= 1;
    }
    for (uint32_t i = 0; i < pairs.count; i += 2)
        ir_replace(pairs.items[i + 1], pairs.items[i]);
    ir_remove_dead_code(fn);
    arena_free(&arena);
}
