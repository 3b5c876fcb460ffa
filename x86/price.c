/* Predicts how long a function takes when it is called again and again: its cycles on the core
 * that is tuned for, or their mean on a narrow core and a wide one.
 *
 * The code of each loop, and that outside all loops, is priced as a whole, since the processor
 * overlaps blocks. It takes as long as its busiest resource needs: the front end, a group of
 * ports, or the divider. Chains of latency count where the window of instructions in flight cannot
 * hide them, and always where they run from one trip of a loop to the next. A chain also runs
 * through memory, and so from one call to the next if both work on the same data. */
#include "x86/machine/code.h"

enum {
    ISSUE_WIDTH = 4, /* Of the core whose ports the table of instructions names. */
    LOAD_LATENCY = 5,
    LOAD_PORTS = 1 << 2 | 1 << 3,
    VECTOR_PORTS = 1 << 0 | 1 << 1 | 1 << 5,
    STORE_PORT = 1 << 4,
    ADDRESS_PORTS = LOAD_PORTS | 1 << 7,
    RECENT_STORES = 8,
    MOST_STORES = 64, /* Through which chains are followed. More would hide them. */
    CALL_CYCLES = 5,
    FORWARDING_STALL = 11, /* A load that spans a store in flight waits for it to retire. */
};

typedef struct {
    const char *name;
    double throughput; /* Of its front end and its ports, over the table's. */
    double window; /* Micro-ops in flight, between the scheduler's size and the reorder buffer's. */
    uint32_t least_vector_latency;
    double masked_store; /* The cycles for which 16 bytes of one hold up all else. */
} Core;

/* On Zen 5, a chain of simple vector steps takes twice as long as one of scalar steps. */
static const Core cores[] = {{"skylake", 1, 140, 1, 0}, {"zen5", 1.5, 300, 2, 7}};

/* What is assumed of the calls. */
typedef struct {
    double same_data;     /* The share of them that work on what the call before has stored. */
    double misprediction; /* The cycles lost each time that a branch on data goes the rarer way. */
    double mixed_masks;   /* The share of masked stores whose masks are neither empty nor full. */
} Calls;

/* A miss takes 16 cycles, and happens one time in four. */
static const Calls usual_calls = {0.25, 4, 1};
static const Calls predicted_calls = {0.25, 0, 0.75};
static const Calls repeated_call = {1, 0, 1};

/* Sets of ports that can be the bottleneck. */
static const uint8_t port_groups[] = {0x01, 0x02, 0x20, 0x40,       0x03,       0x22,         0x41,
                                      0x23, 0x43, 0x63, LOAD_PORTS, STORE_PORT, ADDRESS_PORTS};

/* Each figure is summed over the blocks, weighted by their frequency. */
typedef struct {
    double issued, divider, stalls, surprises, masked_stores, by_group[COUNT(port_groups)];
} Work;

typedef struct {
    const X86Function *fn;
    const Core *core;
    uint32_t *ready; /* By virtual register: the cycle at which it is. */
    /* By position: */
    uint32_t *finished;      /* The cycle at which the instruction has, in the latest round. */
    const X86Inst **sources; /* NULL, or the store that a load waits for. */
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
    if (inst->op == X86_VMASKSTORED || inst->op == X86_VMASKSTOREQ) {
        const X86Loop *loop = inst->block->loop; /* `mixed_masks` says how many trips skip it. */
        work->masked_stores += (loop ? loop->header->frequency : weight) * inst->size / 16;
    }
    work->divider += weight * form.divider * (inst->size == 32 ? 1.8 : 1);
}

static bool overlaps(const X86Function *fn, const X86Inst *store, const X86Inst *load) {
    return load->place.region && store->place.region == load->place.region &&
           x86_may_alias(fn, store, load);
}

static bool fails_to_forward(const X86Function *fn, const X86Inst *store, const X86Inst *load) {
    int64_t inside = load->place.position - store->place.position;
    return overlaps(fn, store, load) &&
           (inside < 0 || inside + x86_memory_width(fn, load) > x86_memory_width(fn, store));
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

    const X86Inst *store = within ? NULL : p->sources[inst->position];
    if (store) {
        load += fails_to_forward(p->fn, store, inst) ? FORWARDING_STALL : 0;
        start = MAX(start, p->finished[store->position] + load);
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
        p->finished[inst->position] = alone ? 0 : time;
        flags = x86_is(inst, X86_SETS_FLAGS) ? time : flags;
        longest = MAX(longest, time);
    }
    return longest;
}

/* The blocks that run again and again: those of an innermost loop, or of a function without loops,
 * but for those that seldom run. */
static X86Blocks find_circuit(const X86Function *fn, const X86Loop *loop, Arena *arena) {
    X86Blocks circuit = {0};
    const X86Block *first = loop ? loop->header : fn->blocks.items[0];
    for (uint32_t id = first->id; id < (loop ? loop->last + 1 : fn->blocks.count); id++)
        if (fn->blocks.items[id]->frequency * 4 >= first->frequency)
            VEC_PUSH(arena, circuit, fn->blocks.items[id]);
    return circuit;
}

static bool stores_to_one_place(const X86Function *fn, const X86Inst *inst) {
    const X86Loop *loop = inst->block->loop;
    bool moves = loop && (x86_is_made_in(fn, loop, inst->uses[USE_BASE]) ||
                          x86_is_made_in(fn, loop, inst->uses[USE_INDEX]));
    return x86_is(inst, X86_STORES) && inst->place.region && !moves;
}

/* Finds for each load the last store to its bytes, in this round or the one before. Returns whether
 * there is any. */
static bool find_sources(const Pricer *p, X86Blocks circuit) {
    const X86Inst *stores[MOST_STORES];
    uint32_t count = 0;
    VEC_EACH (block, circuit)
        X86_EACH_INST (inst, block)
            if (count < MOST_STORES && stores_to_one_place(p->fn, inst))
                stores[count++] = inst;

    bool found = false;
    VEC_EACH (block, circuit)
        X86_EACH_INST (inst, block)
            for (uint32_t i = 0; i < count && x86_reads_memory(inst); i++) {
                const X86Inst **source = &p->sources[inst->position];
                bool has_one_in_round = *source && (*source)->position < inst->position;
                if (has_one_in_round && stores[i]->position >= inst->position)
                    break;
                *source = overlaps(p->fn, stores[i], inst) ? stores[i] : *source;
                found |= *source != NULL;
            }
    return found;
}

/* How much later each round ends than the one before, by latency alone. */
static double recurrence(const Pricer *p, const X86Loop *loop, Arena *arena) {
    enum { WARM_ROUNDS = 3, TIMED_ROUNDS = 2 };
    X86Blocks circuit = find_circuit(p->fn, loop, arena);
    if (!find_sources(p, circuit) && !loop)
        return 0;

    uint32_t ends[WARM_ROUNDS + TIMED_ROUNDS] = {0};
    for (uint32_t round = 0; round < COUNT(ends); round++)
        VEC_EACH (block, circuit) {
            time_block(p, block, false);
            X86_EACH_INST (inst, block)
                if (inst->op == X86_PHI || p->sources[inst->position])
                    ends[round] = MAX(ends[round], p->finished[inst->position]);
        }
    return ((double)ends[WARM_ROUNDS + TIMED_ROUNDS - 1] - ends[WARM_ROUNDS - 1]) / TIMED_ROUNDS;
}

/* A guess: a branch on data stands in a block that loads, and does not decide whether a loop goes
 * on. */
static bool branches_on_data(const X86Block *block) {
    bool loads = false;
    X86_EACH_INST (inst, block)
        loads |= x86_reads_memory(inst) && inst->place.region;
    return loads && block->last->op == X86_BRANCH && block->succs.items[0]->loop == block->loop &&
           block->succs.items[1]->loop == block->loop;
}

static void add_block(const X86Function *fn, Work *work, const X86Block *block) {
    const X86Inst *recent[RECENT_STORES] = {0};
    uint32_t store_count = 0;
    X86_EACH_INST (inst, block) {
        add_inst(fn, work, inst, block->frequency);
        for (uint32_t i = 0; i < RECENT_STORES && x86_reads_memory(inst); i++) {
            if (recent[i] && fails_to_forward(fn, recent[i], inst)) {
                work->stalls += FORWARDING_STALL * block->frequency;
                break;
            }
        }
        if (x86_is(inst, X86_STORES))
            recent[store_count++ % RECENT_STORES] = inst;
    }
    if (branches_on_data(block))
        work->surprises += MIN(block->odds, 1 - block->odds) * block->frequency;
}

/* Limits that are close to each other get in each other's way. */
static double combine(double a, double b) {
    double most = MAX(a, b), least = MIN(a, b);
    return most > 0 ? most + 0.25 * least * least / most : 0;
}

/* `path` is the sum of the blocks' longest chains, and `carried` the chain between two runs. */
static double cycles(const Core *core, const Work *work, double runs, double path, double carried) {
    double computing = work->divider, memory = 0;
    for (uint32_t i = 0; i < COUNT(port_groups); i++) {
        double *kind = port_groups[i] & (ADDRESS_PORTS | STORE_PORT) ? &memory : &computing;
        *kind = MAX(*kind, work->by_group[i] / __builtin_popcount(port_groups[i]));
    }
    double ports = combine(computing, memory);
    double busy = combine(work->issued / ISSUE_WIDTH, ports) / core->throughput;
    busy = combine(busy, work->masked_stores * core->masked_store);
    double length = work->issued / runs, exposed = path * length / (length + core->window);
    return combine(busy, MAX(exposed, carried * runs)) + work->stalls;
}

/* Each loop has a place in the tables below, after that of the code outside all loops. */
static uint32_t place_of(const X86Loop *loop) {
    return loop ? loop->id + 1 : 0;
}

static double cycles_on(const Pricer *p, const Calls *calls, const Work *work, Arena *arena) {
    const X86Function *fn = p->fn;
    double *paths = NEW_ARRAY(arena, double, fn->loops.count + 1);
    VEC_EACH (block, fn->blocks)
        paths[place_of(block->loop)] += (double)time_block(p, block, true) * block->frequency;
    memset(p->ready, 0, fn->regs.count * sizeof *p->ready);

    double carried = fn->loops.count ? 0 : recurrence(p, NULL, arena);
    double total = calls->same_data * cycles(p->core, work, 1, paths[0], carried) +
                   (1 - calls->same_data) * cycles(p->core, work, 1, paths[0], 0);
    VEC_EACH (loop, fn->loops)
        total += cycles(p->core, &work[place_of(loop)], loop->header->frequency,
                        paths[place_of(loop)], loop->height ? 0 : recurrence(p, loop, arena));
    for (uint32_t i = 0; i <= fn->loops.count; i++)
        total += calls->misprediction * work[i].surprises;
    return total;
}

static double price_function(X86Function *fn, const Calls *calls, Arena *arena) {
    Work *work = NEW_ARRAY(arena, Work, fn->loops.count + 1);
    uint32_t count = 0;
    VEC_EACH (block, fn->blocks) {
        add_block(fn, &work[place_of(block->loop)], block);
        X86_EACH_INST (inst, block)
            inst->position = count++;
    }
    for (uint32_t i = 0; i <= fn->loops.count; i++)
        work[i].masked_stores *= calls->mixed_masks;
    work->issued += 2 * __builtin_popcount(fn->frame.used & CALLEE_SAVED);

    double sum = 0;
    for (const Core *core = cores; core < cores + COUNT(cores); core++) {
        Pricer p = {fn, core, NEW_ARRAY(arena, uint32_t, fn->regs.count),
                    NEW_ARRAY(arena, uint32_t, count), NEW_ARRAY(arena, const X86Inst *, count)};
        double time = cycles_on(&p, calls, work, arena);
        if (fn->backend->tune && strcmp(fn->backend->tune, core->name) == 0)
            return time;
        sum += time;
    }
    uint32_t core_count = COUNT(cores);
    return sum / core_count;
}

/* NULL if it cannot be compiled. */
static X86Function *compile(X86Backend *backend, IrFunction *ir) {
    X86Function *fn = x86_legalize_vectors(ir, NULL) ? x86_select(backend, ir, NULL) : NULL;
    if (fn) {
        x86_optimize(fn);
        x86_schedule(fn);
        x86_allocate(fn);
    }
    return fn;
}

static double price_and_free(X86Function *fn, const Calls *calls) {
    const double most = 1e15;
    double time = fn ? price_function(fn, calls, &fn->arena) : most;
    x86_free_function(fn);
    return MIN(time, most);
}

int64_t x86_price(const IrTarget *target, IrFunction *ir, bool is_predicted) {
    const Calls *calls = is_predicted ? &predicted_calls : &usual_calls;
    double time = price_and_free(compile(target->state, ir), calls);
    return (int64_t)(time * ISSUE_WIDTH * COST_UNIT);
}

/* A block that the back end has added runs as often as the one before it, and an edge no more often
 * than the block that it leads to. */
static void count_frequencies(X86Function *fn, const uint32_t *visits, uint32_t count) {
    const float never = 1e-6F;
    VEC_EACH (block, fn->blocks)
        block->frequency = block->source->id < count ? MAX((float)visits[block->source->id], never)
                                                     : block->preds.items[0]->frequency;
    VEC_EACH (block, fn->blocks)
        if (block->is_extra && block->succs.count == 1)
            block->frequency = MIN(block->frequency, block->succs.items[0]->frequency);
}

double x86_predict_repeated_call(X86Backend *backend, IrFunction *ir, const uint32_t *visits) {
    uint32_t count = ir->blocks.count;
    X86Function *fn = compile(backend, ir);
    if (fn)
        count_frequencies(fn, visits, count);
    return combine(price_and_free(fn, &repeated_call), CALL_CYCLES);
}
