/* The control flow of machine code: block order, loops, dominators and expected frequencies.
 *
 * Loops and dominators are taken over from the IR. The order is a reverse postorder, regrouped so
 * that the blocks of each loop lie in a row. */
#include "base/bits.h"
#include "ir/analysis/loop.h"
#include "x86/machine/code.h"

enum { MAX_TRIPS = 1 << 16 };
static const float most_often = 1e15F, odds_of_call = 0.25F;

X86Block *x86_new_block(X86Function *fn, const IrBlock *source, bool is_extra) {
    X86Block *block = NEW(&fn->arena, X86Block);
    *block = (X86Block){.id = fn->blocks.count, .source = source, .is_extra = is_extra};
    VEC_PUSH(&fn->arena, fn->blocks, block);
    return block;
}

void x86_add_edge(X86Function *fn, X86Block *from, X86Block *to) {
    from->pred_index = to->preds.count;
    VEC_PUSH(&fn->arena, from->succs, to);
    VEC_PUSH(&fn->arena, to->preds, from);
}

bool x86_is_short(const X86Block *block, uint32_t most) {
    const X86Inst *inst = block->first;
    for (uint32_t count = 0; inst && count < most; count++)
        inst = inst->next;
    return !inst;
}

void x86_copy_tail(X86Function *fn, X86Block *block) {
    for (const X86Block *next = block; block->last->op == X86_JUMP;) {
        next = next->succs.items[0];
        x86_remove(block->last);
        X86_EACH_INST (inst, next)
            x86_insert(block, NULL, x86_copy_inst(fn, inst));
    }
    assert(block->last->op != X86_BRANCH);
    block->succs.count = 0;
}

static uint64_t edge_key(const X86Block *from, const X86Block *to) {
    return (uint64_t)from->id << 32 | to->id;
}

/* A block lists each successor once, but a jump table may list very many. */
static void split_critical_edges(X86Function *fn, Arena *arena) {
    Table edges = {0};
    VEC_EACH (to, fn->blocks) {
        VEC_EACH (from, to->preds) {
            if (to->preds.count == 1 || from->last->op == X86_JUMP)
                continue;
            X86Block *edge = to->preds.items[from_index] = x86_new_block(fn, from->source, true);
            x86_insert(edge, NULL, x86_new_inst(fn, X86_JUMP, 0, 0));
            edge->pred_index = from_index;
            VEC_PUSH(&fn->arena, edge->preds, from);
            VEC_PUSH(&fn->arena, edge->succs, to);
            table_put(arena, &edges, edge_key(from, to), edge);
        }
    }
    VEC_EACH (from, fn->blocks) {
        VEC_EACH (to, from->succs) {
            X86Block *edge = table_get(&edges, edge_key(from, to));
            if (edge)
                from->succs.items[to_index] = edge;
        }
    }
}

/* The block that an edge block leads to, or the block itself. */
static const X86Block *destination(const X86Block *block) {
    while (block->is_extra && block->last->op == X86_JUMP)
        block = block->succs.items[0];
    return block;
}

static const IrLoop *source_loop(const X86Function *fn, const X86Block *block) {
    const X86Block *to = destination(block);
    const IrLoop *loop = fn->cfg.info[to->source->id].loop;
    return loop && !ir_loop_contains(&fn->cfg, loop, block->source) ? loop->parent : loop;
}

/* What decides the odds of a branch that has no weights. */
typedef struct {
    bool calls;
    bool is_cold; /* It leads only to the end of the program, or to a function marked cold. */
} Outlook;

/* By the IR block's id. */
static Outlook *look_ahead(const X86Function *fn, Arena *arena) {
    Outlook *outlooks = NEW_ARRAY(arena, Outlook, fn->ir->blocks.count);
    for (uint32_t i = fn->cfg.order.count; i--;) {
        const IrBlock *block = fn->cfg.order.items[i];
        Outlook outlook = {.is_cold = block->last->op != IR_RET};
        VEC_EACH (succ, block->succs)
            outlook.is_cold &= outlooks[succ->id].is_cold;
        IR_EACH_INST (inst, block) {
            outlook.calls |= inst->op == IR_CALL;
            outlook.is_cold |= inst->op == IR_CALL && inst->signature->attributes & ATTR_COLD;
        }
        outlooks[block->id] = outlook;
    }
    return outlooks;
}

static Outlook outlook_of(const Outlook *outlooks, const X86Block *succ) {
    const X86Block *to = destination(succ);
    if (to->is_extra)
        return (Outlook){0};

    Outlook outlook = outlooks[to->source->id];
    outlook.is_cold |= to->source->fallback;
    outlook.calls &= to->preds.count == 1; /* Else both ways may lead there. */
    return outlook;
}

/* The odds for the first way if a hint gives `odds` to the way that it points at. */
static float odds_for(bool points_at_first, float odds) {
    return points_at_first ? odds : 1 - odds;
}

/* Whether this way out of a branch and one out of the next lead to the same block, with many
 * others, as when a search has found something. */
static bool leaves_search(const X86Block *block, uint32_t side) {
    enum { LEAST_EXITS = 4 };
    const X86Block *join = destination(block->succs.items[side]), *next = block->succs.items[!side];
    return join->preds.count >= LEAST_EXITS && next->last->op == X86_BRANCH &&
           (destination(next->succs.items[0]) == join || destination(next->succs.items[1]) == join);
}

/* Ball and Larus, "Branch Prediction for Free", PLDI 1993. */
static void adjust_odds(const X86Function *fn, const Outlook *outlooks, X86Block *block) {
    X86Block **succs = block->succs.items;
    Outlook first = outlook_of(outlooks, succs[0]), second = outlook_of(outlooks, succs[1]);
    if (first.is_cold != second.is_cold && !block->source->fallback) {
        block->odds = odds_for(first.is_cold, X86_RARE);
        return;
    }
    if (block->odds <= X86_RARE || block->odds >= 1 - X86_RARE)
        return;

    const IrLoop *loop = source_loop(fn, block);
    bool stays[2];
    for (int i = 0; i < 2; i++)
        stays[i] = !loop || ir_loop_contains(&fn->cfg, loop, destination(succs[i])->source);
    if (stays[0] != stays[1]) {
        block->odds = odds_for(stays[1], 1.0F / IR_USUAL_TRIPS);
    } else if (leaves_search(block, 0) != leaves_search(block, 1)) {
        uint32_t side = leaves_search(block, 1);
        float exits = (float)destination(succs[side])->preds.count;
        block->odds = odds_for(side == 0, MAX(1 / exits, 2 * X86_RARE));
    } else if (first.calls != second.calls) {
        float hint = odds_for(first.calls, odds_of_call);
        float for_first = block->odds * hint, for_second = (1 - block->odds) * (1 - hint);
        block->odds = for_first / (for_first + for_second);
    }
}

/* The successor that should follow a block is visited last. */
static X86Block *nth_to_visit(const X86Block *block, uint32_t n) {
    X86Block **succs = block->succs.items;
    bool keeps_order =
        block->last->op == X86_BRANCH &&
        (block->odds == 0.5F ? destination(succs[1])->source->id < destination(succs[0])->source->id
                             : block->odds < 0.5F);
    return succs[keeps_order ? n : block->succs.count - 1 - n];
}

static X86Blocks postorder(const X86Function *fn, Arena *arena) {
    X86Blocks order = {0}, stack = {0};
    uint32_t *visited = NEW_ARRAY(arena, uint32_t, fn->blocks.count); /* 1 + successors seen */
    VEC_PUSH(arena, stack, fn->blocks.items[0]);
    for (visited[0] = 1; stack.count;) {
        X86Block *block = VEC_LAST(stack);
        if (visited[block->id] > block->succs.count) {
            VEC_PUSH(arena, order, VEC_POP(stack));
            continue;
        }
        X86Block *next = nth_to_visit(block, visited[block->id]++ - 1);
        if (!visited[next->id]) {
            visited[next->id] = 1;
            VEC_PUSH(arena, stack, next);
        }
    }
    return order;
}

static void find_loops(X86Function *fn, X86Blocks order, Arena *arena) {
    X86Loop **by_header = NEW_ARRAY(arena, X86Loop *, fn->ir->blocks.count);
    for (uint32_t i = order.count; i--;) {
        X86Block *block = order.items[i];
        const IrLoop *source = source_loop(fn, block);
        if (source && !by_header[source->header->id]) {
            X86Loop *loop = by_header[source->header->id] = NEW(&fn->arena, X86Loop);
            *loop = (X86Loop){
                .header = block,
                .parent = source->parent ? by_header[source->parent->header->id] : NULL,
                .id = fn->loops.count,
                .trips = (float)MIN(MAX(ir_expected_trips(&fn->cfg, source), 2), MAX_TRIPS)};
            VEC_PUSH(&fn->arena, fn->loops, loop);
        }
        block->loop = source ? by_header[source->header->id] : NULL;
    }
}

/* A header claims room for its whole loop within the loop around it. */
static void number_blocks(X86Function *fn, X86Blocks order, Arena *arena) {
    uint32_t *size = NEW_ARRAY(arena, uint32_t, fn->loops.count);
    uint32_t *next = NEW_ARRAY(arena, uint32_t, fn->loops.count), outermost = 0;
    VEC_EACH (block, order) {
        const X86Loop *loop = block->loop;
        if (loop)
            size[loop->id]++;
        if (loop && loop->header == block && loop->parent) {
            size[loop->parent->id] += size[loop->id];
            loop->parent->height = MAX(loop->parent->height, loop->height + 1);
        }
    }
    for (uint32_t i = order.count; i--;) {
        X86Block *block = order.items[i];
        X86Loop *loop = block->loop;
        if (loop && loop->header == block) {
            uint32_t *around = loop->parent ? &next[loop->parent->id] : &outermost;
            next[loop->id] = *around;
            *around += size[loop->id];
            loop->last = *around - 1;
        }
        block->id = loop ? next[loop->id]++ : outermost++;
        fn->blocks.items[block->id] = block;
    }
    fn->blocks.count = order.count;
}

static void find_dominators(X86Function *fn, Arena *arena) {
    X86Block **starts = NEW_ARRAY(arena, X86Block *, fn->ir->blocks.count);
    VEC_EACH (block, fn->blocks) {
        const IrBlock *above =
            block->is_extra ? block->source : fn->cfg.info[block->source->id].dominator;
        if (!block->is_extra)
            starts[block->source->id] = block;
        block->dominator = above ? starts[above->id] : NULL;
    }
}

float x86_edge_odds(const X86Block *from, uint32_t index) {
    if (from->last->op == X86_BRANCH)
        return index ? 1 - from->odds : from->odds;
    return 1 / (float)from->succs.count;
}

/* What leaves a loop is scaled to what enters it. */
static void estimate_frequencies(X86Function *fn, Arena *arena) {
    float *entering = NEW_ARRAY(arena, float, fn->loops.count);
    float *leaving = NEW_ARRAY(arena, float, fn->loops.count);
    fn->blocks.items[0]->frequency = 1;
    VEC_EACH (block, fn->blocks) {
        const X86Loop *loop = block->loop;
        VEC_EACH (pred, block->preds)
            if (block->preds.count == 1 && pred->loop && !x86_in_loop(pred->loop, block))
                block->frequency *= entering[pred->loop->id] / leaving[pred->loop->id];
        block->frequency = MIN(MAX(block->frequency, 1 / most_often), most_often);
        if (loop && loop->header == block) {
            entering[loop->id] = block->frequency;
            block->frequency *= loop->trips;
        }
        VEC_EACH (succ, block->succs) {
            float share = block->frequency * x86_edge_odds(block, succ_index);
            if (loop && !x86_in_loop(loop, succ))
                leaving[loop->id] += share;
            if (succ->id <= block->id)
                continue;
            bool is_rare = block->is_rare || (block->last->op == X86_BRANCH &&
                                              x86_edge_odds(block, succ_index) <= X86_RARE);
            succ->is_rare = is_rare && (succ->is_rare || succ->frequency == 0);
            succ->frequency += share;
        }
    }
}

void x86_analyze_flow(X86Function *fn) {
    Arena arena = {0};
    split_critical_edges(fn, &arena);
    const Outlook *outlooks = fn->blocks.count > 1 ? look_ahead(fn, &arena) : NULL;
    VEC_EACH (block, fn->blocks)
        if (block->last->op == X86_BRANCH)
            adjust_odds(fn, outlooks, block);

    X86Blocks order = postorder(fn, &arena);
    find_loops(fn, order, &arena);

    number_blocks(fn, order, &arena);
    find_dominators(fn, &arena);
    estimate_frequencies(fn, &arena);
    arena_free(&arena);
}
