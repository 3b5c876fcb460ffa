/* Reorders straight-line code that needs more registers than there are.
 *
 * The processor finds parallelism by itself, so code that fits keeps its order. For the rest there
 * are a few candidate orders. Each pulls operands in depth-first, when they are needed, and at once
 * issues whatever then frees as many registers as it takes. The one that is least short of
 * registers stays. */
#include "x86/machine/code.h"

enum {
    STORES_PER_FENCE = 96, /* Bounds how many stores an access is compared with. */
    MIN_NODES = 16,
    HUGE_REGION = 4096,    /* Tries only every other strategy. */
    REGISTERS = 15,        /* Of either kind. */
    SCRATCH_REGISTERS = 9, /* General ones that need not be saved. */
    NEVER = UINT32_MAX,
};

typedef VEC(uint32_t) Indices;

/* A glued group of instructions. */
typedef struct {
    X86Inst *first, *last;
    uint32_t reads, writes, needs; /* Where its lists start; they end where the next node's do. */
    uint32_t waiting;              /* For so many nodes. */
    uint32_t cursor;               /* The next of its needs to look at. */
    bool is_done;
} Node;

/* A virtual register that the region reads or writes. */
typedef struct {
    X86Reg reg;
    uint32_t maker; /* NEVER if it comes from outside. */
    uint32_t readers, left;
    uint32_t last_reader; /* The XOR of the readers that are left, so the last one when one is. */

    bool is_vector, outlives;
} Value;

typedef struct {
    X86Function *fn;
    Arena arena;
    uint32_t *value_of, *use_counts; /* By virtual register. */
    VEC(Node) nodes;
    VEC(Value) values;
    Indices reads, writes, needs;
    uint32_t *follower_starts, *followers;
    Indices order, stack, eager;
    uint32_t register_counts[2];
} Scheduler;

#define EACH(item, node, list)                                                                 \
    for (uint32_t *item = s->list.items + (node)->list; item < s->list.items + (node)[1].list; \
         item++)

static uint32_t value_index(Scheduler *s, X86Reg reg) {
    uint32_t index = s->value_of[reg];
    if (index < s->values.count && s->values.items[index].reg == reg)
        return index;
    VEC_PUSH(&s->arena, s->values,
             {.reg = reg,
              .maker = NEVER,
              .is_vector = s->fn->regs.items[reg].is_vector,
              .left = s->use_counts[reg],
              .last_reader = NEVER});
    return s->value_of[reg] = s->values.count - 1;
}

static void add_operands(Scheduler *s, const X86Inst *inst) {
    uint32_t node = s->nodes.count - 1;
    for (uint32_t i = 0; i < inst->use_count; i++) {
        if (!inst->uses[i] || x86_is_constant(s->fn, inst->uses[i]))
            continue;
        uint32_t index = value_index(s, inst->uses[i]);
        Value *value = &s->values.items[index];
        value->left--;
        if (value->maker != node && value->last_reader != node) {
            value->last_reader = node;
            value->readers++;
            VEC_PUSH(&s->arena, s->reads, index);
        }
    }
    if (inst->result) {
        VEC_PUSH(&s->arena, s->writes, value_index(s, inst->result));
        VEC_LAST(s->values).maker = node;
    }
}

static void make_nodes(Scheduler *s, X86Inst *first, const X86Inst *end) {
    s->nodes.count = s->values.count = s->reads.count = s->writes.count = s->needs.count = 0;
    for (X86Inst *inst = first;; inst = inst->next) {
        if (inst == end || !x86_is(inst, X86_GLUED))
            VEC_PUSH(&s->arena, s->nodes,
                     {.first = inst, .reads = s->reads.count, .writes = s->writes.count});
        if (inst == end)
            break;
        VEC_LAST(s->nodes).last = inst;
        add_operands(s, inst);
    }
    s->nodes.count--; /* The last only ends the lists. */
    const X86Loop *loop = first->block->loop;
    for (Value *value = s->values.items; value < s->values.items + s->values.count; value++)
        value->outlives = value->left || (loop && !x86_is_made_in(s->fn, loop, value->reg));
}

static bool touches_memory(const X86Inst *inst) {
    return inst->folded || x86_is(inst, X86_LOADS | X86_STORES);
}

static bool conflict(const Scheduler *s, const Node *a, const Node *b) {
    for (const X86Inst *x = a->first; x != a->last->next; x = x->next)
        for (const X86Inst *y = b->first; y != b->last->next && touches_memory(x); y = y->next)
            if (touches_memory(y) && x86_may_alias(s->fn, x, y))
                return true;
    return false;
}

static void find_needs(Scheduler *s) {
    Indices loads = {0}, stores = {0};
    uint32_t fence = NEVER;
    for (uint32_t n = 0; n < s->nodes.count; n++) {
        Node *node = &s->nodes.items[n];
        node->needs = s->needs.count;
        bool is_store = x86_has_effect(node->first), is_access = false;
        for (const X86Inst *inst = node->first; inst != node->last->next; inst = inst->next)
            is_access |= touches_memory(inst);
        EACH (read, node, reads)
            if (s->values.items[*read].maker != NEVER)
                VEC_PUSH(&s->arena, s->needs, s->values.items[*read].maker);
        if (!is_access)
            continue;
        bool is_fence = is_store && stores.count == STORES_PER_FENCE;
        if (fence != NEVER)
            VEC_PUSH(&s->arena, s->needs, fence);
        for (uint32_t i = 0; i < stores.count + (is_store ? loads.count : 0); i++) {
            uint32_t other = i < stores.count ? stores.items[i] : loads.items[i - stores.count];
            if (is_fence || conflict(s, node, &s->nodes.items[other]))
                VEC_PUSH(&s->arena, s->needs, other);
        }
        if (is_fence) {
            fence = n;
            loads.count = stores.count = 0;
        } else {
            VEC_PUSH(&s->arena, *(is_store ? &stores : &loads), n);
        }
    }
    s->nodes.items[s->nodes.count].needs = s->needs.count;
}

static void find_followers(Scheduler *s) {
    uint32_t *starts = s->follower_starts = NEW_ARRAY(&s->arena, uint32_t, s->nodes.count + 2);
    s->followers = NEW_ARRAY(&s->arena, uint32_t, s->needs.count);
    VEC_EACH (need, s->needs)
        starts[need + 2]++;
    for (uint32_t n = 0; n < s->nodes.count; n++)
        starts[n + 2] += starts[n + 1];
    for (uint32_t n = 0; n < s->nodes.count; n++)
        EACH (need, &s->nodes.items[n], needs)
            s->followers[starts[*need + 1]++] = n;
}

/* How many more registers are in use after the node than before. */
static int growth(const Scheduler *s, const Node *node) {
    const Value *values = s->values.items;
    int change = 0;
    EACH (write, node, writes)
        change += values[*write].readers || values[*write].outlives;
    EACH (read, node, reads)
        change -= values[*read].left == 1 && !values[*read].outlives;
    return change;
}

static void issue(Scheduler *s, uint32_t n) {
    Node *node = &s->nodes.items[n];
    node->is_done = true;
    VEC_PUSH(&s->arena, s->order, n);
    EACH (read, node, reads) {
        Value *value = &s->values.items[*read];
        value->last_reader ^= n;
        if (--value->left == 1)
            VEC_PUSH(&s->arena, s->eager, value->last_reader);
    }
    for (uint32_t i = s->follower_starts[n + 1]; i-- > s->follower_starts[n];)
        if (!--s->nodes.items[s->followers[i]].waiting)
            VEC_PUSH(&s->arena, s->eager, s->followers[i]);
}

static void pull(Scheduler *s, uint32_t root, int tolerance) {
    VEC_PUSH(&s->arena, s->stack, root);
    while (s->stack.count) {
        Node *node = &s->nodes.items[VEC_LAST(s->stack)];
        if (node->is_done) {
            s->stack.count--;
        } else if (node->waiting) {
            VEC_PUSH(&s->arena, s->stack, s->needs.items[node->cursor++]);
        } else {
            issue(s, VEC_POP(s->stack));
            while (s->eager.count) {
                uint32_t n = VEC_POP(s->eager);
                const Node *ready = &s->nodes.items[n];
                if (!ready->is_done && !ready->waiting && growth(s, ready) <= tolerance)
                    issue(s, n);
            }
        }
    }
}

typedef struct {
    bool from_sinks; /* Or else from each node in its turn, leaves aside. */
    int tolerance;   /* The growth up to which a node is issued ahead of its turn. */
} Strategy;

static void make_order(Scheduler *s, Strategy strategy) {
    s->order = (Indices){0};
    for (Value *value = s->values.items; value < s->values.items + s->values.count; value++) {
        value->left = value->readers;
        value->last_reader = 0;
    }
    for (uint32_t n = 0; n < s->nodes.count; n++) {
        Node *node = &s->nodes.items[n];
        node->is_done = false;
        node->cursor = node->needs;
        node->waiting = node[1].needs - node->needs;
        EACH (read, node, reads)
            s->values.items[*read].last_reader ^= n;
    }
    for (uint32_t n = 0; n < s->nodes.count; n++) {
        const Node *node = &s->nodes.items[n];
        bool is_sink =
            s->follower_starts[n] == s->follower_starts[n + 1] || node->writes == node[1].writes;
        if (is_sink || (!strategy.from_sinks && !x86_is(node->first, X86_COPIES_MEMORY) &&
                        node->needs < node[1].needs))
            pull(s, n, strategy.tolerance);
    }
}

/* Operands that take longer to make come first, so that no leaf waits in a register for them. */
static void sort_needs(Scheduler *s) {
    uint32_t *height = NEW_ARRAY(&s->arena, uint32_t, s->nodes.count);
    for (uint32_t n = 0; n < s->nodes.count; n++) {
        Node *node = &s->nodes.items[n];
        uint32_t *first = s->needs.items + node->needs;
        EACH (need, node, needs) {
            height[n] = MAX(height[n], height[*need] + 1);
            for (uint32_t *at = need;
                 at > first && at < first + USE_PASSED && height[*at] > height[at[-1]]; at--)
                SWAP(at[0], at[-1]);
        }
    }
}

/* How many values have no register, summed over the steps of an order. It is squared, as the peaks
 * decide what spills. `order` is NULL for the present one. */
static uint64_t count_excess(Scheduler *s, const uint32_t *order) {
    Value *values = s->values.items;
    uint32_t live[2] = {0, 0};
    for (Value *value = values; value < values + s->values.count; value++) {
        value->left = value->readers;
        live[value->is_vector] += value->maker == NEVER;
    }

    uint64_t excess = 0;
    for (uint32_t time = 0; time < s->nodes.count; time++) {
        const Node *node = &s->nodes.items[order ? order[time] : time];
        EACH (read, node, reads)
            if (!--values[*read].left && !values[*read].outlives)
                live[values[*read].is_vector]--;
        EACH (write, node, writes)
            if (values[*write].readers || values[*write].outlives)
                live[values[*write].is_vector]++;
        for (int kind = 0; kind < 2; kind++) {
            uint64_t over = live[kind] - MIN(live[kind], s->register_counts[kind]);
            excess += over * over;
        }
    }
    return excess;
}

static void schedule_region(Scheduler *s, X86Inst *first, X86Inst *end) {
    static const Strategy strategies[] = {{false, -1}, {false, 0}, {true, -1}, {true, 0}};
    if (!s->use_counts) {
        s->use_counts = x86_count_uses(s->fn, &s->arena);
        s->value_of = NEW_ARRAY(&s->arena, uint32_t, s->fn->regs.count);
    }
    make_nodes(s, first, end);
    uint32_t *best = NULL;
    s->register_counts[0] = s->register_counts[1] = REGISTERS;
    uint64_t least = count_excess(s, NULL);
    /* A leaf may even do without pushes. */
    if (!least && s->fn->blocks.count == 1 && !s->fn->frame.has_calls) {
        s->register_counts[0] = SCRATCH_REGISTERS;
        least = count_excess(s, NULL);
    }
    if (!least)
        return;
    find_needs(s);
    find_followers(s);
    sort_needs(s);
    for (uint32_t i = 0; i < COUNT(strategies) && least;
         i += s->nodes.count > HUGE_REGION ? 2 : 1) {
        make_order(s, strategies[i]);
        uint64_t cost = count_excess(s, s->order.items);
        if (cost < least) {
            least = cost;
            best = s->order.items;
        }
    }
    for (uint32_t time = 0; best && time < s->nodes.count; time++) {
        const Node *node = &s->nodes.items[best[time]];
        for (X86Inst *inst = node->first, *next; inst; inst = next) {
            next = inst == node->last ? NULL : inst->next;
            x86_move(end->block, end, inst);
        }
    }
}

/* Steps a loop's counter after the last use of its old value, so that one register holds both. */
static void sink_step(X86Inst *step) {
    X86Inst *after = step;
    uint32_t budget = 200;
    for (X86Inst *at = step->next; at && !x86_count_reads(at, step->result) && budget--;
         at = at->next)
        if (x86_count_reads(at, step->uses[USE_A]))
            after = at;
    while (x86_feeds_next(after) && !x86_count_reads(after->next, step->result))
        after = after->next;
    if (after == step || !after->next || x86_feeds_next(after))
        return;
    x86_move(after->block, after->next, step);
}

/* Whether it overwrites a phi with its next value. */
static bool is_step(const X86Function *fn, const X86Inst *inst) {
    return inst && inst->block && x86_is(inst, X86_TIED) && x86_is_pure(inst) &&
           x86_def(fn, inst->uses[USE_A])->op == X86_PHI;
}

static void sink_steps(const X86Function *fn, const X86Block *join) {
    X86_EACH_PHI (phi, join)
        for (uint32_t i = USE_A; i < phi->use_count; i++)
            if (is_step(fn, x86_def(fn, phi->uses[i])))
                sink_step(x86_def(fn, phi->uses[i]));
}

void x86_schedule(X86Function *fn) {
    Scheduler s = {.fn = fn};

    VEC_EACH (block, fn->blocks) {
        X86Inst *first = block->first;
        uint32_t length = 0;
        X86_EACH_INST (inst, block) {
            length++;
            if (inst->op != X86_PHI && inst->op != X86_RESULT &&
                !x86_is(inst, X86_BARRIER | X86_ENDS_BLOCK))
                continue;
            if (length > MIN_NODES && x86_group_start(inst) != first)
                schedule_region(&s, first, x86_group_start(inst));
            first = inst->next;
            length = 0;
        }
    }
    VEC_EACH (block, fn->blocks)
        sink_steps(fn, block);
    arena_free(&s.arena);
}
