/* Predicts how long a function takes when it is called again and again: its cycles on the core
 * that is tuned for, or their mean on a narrow core and a wide one.
 *
 * The code of each loop, and that outside all loops, is priced as a whole, since the processor
 * overlaps blocks. It takes as long as its busiest resource needs: the front end, a group of
 * ports, or the divider. Chains of latency count where the window of instructions in flight cannot
 * hide them, and always where they run from one trip of a loop to the next. */
#include "x86/machine.h"

enum {
    ISSUE_WIDTH = 4, /* Of the core whose ports the table of instructions names. */
    LOAD_LATENCY = 5,
    LOAD_PORTS = 1 << 2 | 1 << 3,
    VECTOR_PORTS = 1 << 0 | 1 << 1 | 1 << 5,
    STORE_PORT = 1 << 4,
    ADDRESS_PORTS = LOAD_PORTS | 1 << 7,
    RECENT_STORES = 8,
    FORWARDING_STALL = 11, /* A load that spans a store in flight waits for it to retire. */
};

typedef struct {
    const char *name;
    double throughput; /* Of its front end and its ports, over the table's. */
    double window; /* Micro-ops in flight, between the scheduler's size and the reorder buffer's. */
    uint32_t least_vector_latency;
} Core;

/* On Zen 5, a chain of simple vector steps takes twice as long as one of scalar steps. */
static const Core cores[] = {{"skylake", 1, 140, 1}, {"zen5", 1.5, 300, 2}};

/* Sets of ports that can be the bottleneck. */
static const uint8_t port_groups[] = {0x01, 0x02, 0x20, 0x40,       0x03,       0x22,         0x41,
                                      0x23, 0x43, 0x63, LOAD_PORTS, STORE_PORT, ADDRESS_PORTS};

/* Each figure is summed over the blocks, weighted by their frequency. */
typedef struct {
    double issued, divider, stalls, by_group[COUNT(port_groups)];
} Work;

typedef struct {
    const X86Function *fn;
    const Core *core;
    uint32_t *ready; /* By virtual register: the cycle at which it is. */
} Pricer;

static void add_micro_op(Work *work, uint8_t ports, double weight) {
    for (uint32_t i = 0; i < COUNT(port_groups) && ports; i++)
        work->by_group[i] += ports & ~port_groups[i] ? 0 : weight;
}

/* What is left of an instruction's micro-ops once it reads memory: the load unit itself extends and
 * broadcasts, and what it loads needs no shuffle port to be inserted. */
static uint32_t folded_micro_ops(const X86Function *fn, const X86Inst *inst, uint8_t *ports) {
    const char *name = x86_op_info[inst->op].mnemonic;
    if (!strncmp(name, "mov", 3) || inst->op == X86_VMOVD || inst->op == X86_VMOVQ ||
        (strstr(name, "broadcast") && x86_memory_width(fn, inst) >= 4))
        return 0;
    if (strstr(name, "vinsert") && inst->size == 32)
        ports[0] = VECTOR_PORTS;
    return strstr(name, "vpinsr") ? 1 : x86_form(fn, inst)->micro_op_count;
}

static void add_inst(const X86Function *fn, Work *work, const X86Inst *inst, double weight) {
    X86Form form = *x86_form(fn, inst);
    bool loads = x86_reads_memory(inst), stores = x86_is(inst, X86_STORES);
    uint32_t count = inst->folded ? folded_micro_ops(fn, inst, form.ports) : form.micro_op_count;
    for (uint32_t i = 0; i < count; i++)
        add_micro_op(work, form.ports[i], weight);
    if (loads)
        add_micro_op(work, LOAD_PORTS, weight);
    if (stores) {
        add_micro_op(work, STORE_PORT, weight);
        add_micro_op(work, inst->uses[USE_INDEX] ? LOAD_PORTS : ADDRESS_PORTS, weight);
    }
    /* A load rides along with its operation, unless there is an immediate or an index to carry. */
    bool splits = inst->folded && count && inst->size >= 16 &&
                  (inst->uses[USE_INDEX] || form.operands[0].letter == 'i');
    work->issued += weight * (MAX(count, loads) + stores + splits);
    work->divider += weight * form.divider * (inst->size == 32 ? 1.8 : 1);
}

/* Times the instruction's result. With `within`, values from other blocks are there at once. */
static uint32_t finish_time(const Pricer *p, const X86Inst *inst, const X86Block *within,
                            uint32_t flags) {
    uint32_t start = x86_is(inst, X86_USES_FLAGS) ? flags : 0;
    uint32_t load = LOAD_LATENCY + (inst->size >= 16 ? 2 : 0);
    for (uint32_t i = 0; i < inst->use_count; i++) {
        const X86Inst *def = x86_def(p->fn, inst->uses[i]);
        if (def && def->block && (!within || def->block == within))
            start = MAX(start,
                        p->ready[inst->uses[i]] + (i < USE_A && x86_reads_memory(inst) ? load : 0));
    }
    uint32_t latency = x86_op_info[inst->op].latency;
    bool is_vector = latency && p->fn->regs.items[inst->result].is_vector;
    return start + (is_vector ? MAX(latency, p->core->least_vector_latency) : latency);
}

/* Returns when the last result of the block is ready. */
static uint32_t time_block(const Pricer *p, const X86Block *block, bool alone) {
    uint32_t longest = 0, flags = 0;
    X86_EACH_INST (inst, block) {
        if (inst->is_copy) {
            p->ready[inst->result] += x86_is(inst, X86_LOADS) ? 2 : 0;
            continue;
        }
        uint32_t time =
            alone && inst->op == X86_PHI ? 0 : finish_time(p, inst, alone ? block : NULL, flags);
        p->ready[inst->result] = time;
        flags = x86_is(inst, X86_SETS_FLAGS) ? time : flags;
        longest = MAX(longest, time);
    }
    return longest;
}

/* How much later each trip of an innermost loop ends than the one before, by latency alone. */
static double recurrence(const Pricer *p, const X86Loop *loop) {
    enum { WARM_TRIPS = 3, TIMED_TRIPS = 2 };
    uint32_t ends[WARM_TRIPS + TIMED_TRIPS] = {0};
    for (uint32_t trip = 0; trip < COUNT(ends); trip++) {
        for (uint32_t id = loop->header->id; id <= loop->last; id++)
            if (p->fn->blocks.items[id]->frequency * 4 >= loop->header->frequency)
                time_block(p, p->fn->blocks.items[id], false);
        for (const X86Inst *phi = loop->header->first; phi->op == X86_PHI; phi = phi->next)
            ends[trip] = MAX(ends[trip], p->ready[phi->result]);
    }
    return ((double)ends[WARM_TRIPS + TIMED_TRIPS - 1] - ends[WARM_TRIPS - 1]) / TIMED_TRIPS;
}

static bool fails_to_forward(const X86Function *fn, const X86Inst *store, const X86Inst *load) {
    if (!store || !load->place.region || store->place.region != load->place.region ||
        !x86_may_alias(fn, store, load))
        return false;
    int64_t inside = load->place.position - store->place.position;
    return inside < 0 || inside + x86_memory_width(fn, load) > x86_memory_width(fn, store);
}

static void add_block(const X86Function *fn, Work *work, const X86Block *block) {
    const X86Inst *recent[RECENT_STORES] = {0};
    uint32_t store_count = 0;
    X86_EACH_INST (inst, block) {
        add_inst(fn, work, inst, block->frequency);
        for (uint32_t i = 0; i < RECENT_STORES && x86_reads_memory(inst); i++) {
            if (fails_to_forward(fn, recent[i], inst)) {
                work->stalls += FORWARDING_STALL * block->frequency;
                break;
            }
        }
        if (x86_is(inst, X86_STORES))
            recent[store_count++ % RECENT_STORES] = inst;
    }
}

/* Limits that are close to each other get in each other's way. */
static double combine(double a, double b) {
    double most = MAX(a, b), least = MIN(a, b);
    return most > 0 ? most + 0.25 * least * least / most : 0;
}

/* `path` is the sum of the blocks' longest chains, and `carried` the chain between two runs. */
static double cycles(const Core *core, const Work *work, double runs, double path, double carried) {
    double ports = work->divider;
    for (uint32_t i = 0; i < COUNT(port_groups); i++)
        ports = MAX(ports, work->by_group[i] / __builtin_popcount(port_groups[i]));
    double busy = combine(work->issued / ISSUE_WIDTH, ports) / core->throughput;
    double length = work->issued / runs, exposed = path * length / (length + core->window);
    return combine(busy, MAX(exposed, carried * runs)) + work->stalls;
}

/* Each loop has a place in the tables below, after that of the code outside all loops. */
static uint32_t place_of(const X86Loop *loop) {
    return loop ? loop->id + 1 : 0;
}

static double cycles_on(const Core *core, const X86Function *fn, const Work *work, Arena *arena) {
    Pricer p = {fn, core, NEW_ARRAY(arena, uint32_t, fn->regs.count)};
    double *paths = NEW_ARRAY(arena, double, fn->loops.count + 1);
    VEC_EACH (block, fn->blocks)
        paths[place_of(block->loop)] += (double)time_block(&p, block, true) * block->frequency;
    double total = cycles(core, work, 1, paths[0], 0);
    memset(p.ready, 0, fn->regs.count * sizeof *p.ready);
    VEC_EACH (loop, fn->loops)
        total += cycles(core, &work[place_of(loop)], loop->header->frequency, paths[place_of(loop)],
                        loop->has_inner ? 0 : recurrence(&p, loop));
    return total;
}

static double price_function(const X86Function *fn, Arena *arena) {
    Work *work = NEW_ARRAY(arena, Work, fn->loops.count + 1);
    VEC_EACH (block, fn->blocks)
        add_block(fn, &work[place_of(block->loop)], block);
    work->issued += 2 * __builtin_popcount(fn->frame.used & CALLEE_SAVED);
    double sum = 0;
    for (const Core *core = cores; core < cores + COUNT(cores); core++) {
        double time = cycles_on(core, fn, work, arena);
        if (fn->backend->tune && strcmp(fn->backend->tune, core->name) == 0)
            return time;
        sum += time;
    }
    uint32_t count = COUNT(cores);
    return sum / count;
}

int64_t x86_price(const IrTarget *target, IrFunction *ir) {
    const double most = 1e17;
    X86Function *fn = x86_select(target->state, ir, NULL);
    if (!fn)
        return (int64_t)most;
    x86_optimize(fn);
    x86_schedule(fn);
    x86_allocate(fn);
    double cost = price_function(fn, &fn->arena) * ISSUE_WIDTH * COST_UNIT;
    x86_free_function(fn);
    return (int64_t)MIN(cost, most);
}
