/* The last steps before emission: peepholes, the frame, vzeroupper and the order of the blocks. */
#include "x86/emit/emit.h"

enum {
    LOOK_BACK = 12,
    MAX_ROTATED_HEIGHT = 3,
    MAX_COPIED_BLOCKS = 3,
    MAX_COPIED_DISPATCH = 12, /* These two count instructions. */
    MAX_COPIED_EXIT = 5,
};

/* The instruction whose flags stand before `inst`, if none since has written its operands. */
static const X86Inst *flags_before(const X86Inst *inst) {
    const X86Inst *at = inst->prev;
    for (int steps = 0; at && steps < LOOK_BACK; at = at->prev, steps++) {
        if (x86_is(at, X86_SETS_FLAGS))
            return at;
        for (uint32_t i = USE_A; i <= USE_B && at->result; i++)
            if (inst->uses[i] && (at->result_at == inst->uses_at[i] || at->op == X86_XCHG))
                return NULL;
    }
    return NULL;
}

static bool is_idle_compare(const X86Inst *inst, bool reads_only_zero_and_sign) {
    if (inst->result || inst->folded || x86_is(inst, X86_STORES | X86_BARRIER))
        return false;
    const X86Inst *before = flags_before(inst);
    if (!before || before->size != inst->size)
        return false;
    if (before->op == inst->op && !before->folded && before->immediate == inst->immediate)
        return before->uses[USE_A] == inst->uses[USE_A] && before->uses[USE_B] == inst->uses[USE_B];
    return inst->op == X86_CMP_I && !inst->immediate && reads_only_zero_and_sign &&
           x86_is(before, X86_TESTS_RESULT) && before->result == inst->uses[USE_A];
}

/* Backwards, knowing whether the flags are still to be read. Returns whether it uses a ymm. */
static bool tidy_block(X86Block *block) {
    bool is_wide = false, flags_live = false, only_zero_and_sign = true;
    for (X86Inst *inst = block->last, *prev; inst; inst = prev) {
        prev = inst->prev;
        is_wide |= inst->size == 32;
        if (inst->op == X86_PHI || inst->op == X86_ENTRY) {
            x86_remove(inst);
        } else if (inst->op == X86_MOV_I && !inst->immediate && !flags_live) {
            inst->op = X86_CLEAR;
        } else if (x86_is(inst, X86_SETS_FLAGS)) {
            if (is_idle_compare(inst, only_zero_and_sign)) {
                x86_remove(inst);
                continue;
            }
            flags_live = false;
            only_zero_and_sign = true;
        }
        if (x86_is(inst, X86_USES_FLAGS)) {
            flags_live = true;
            only_zero_and_sign &= (inst->condition | 1) == CC_NE || (inst->condition | 1) == CC_NS;
        }
    }
    return is_wide;
}

/* A jump through a table is predicted better if each way there has its own. */
static bool is_worth_copying(const X86Function *fn, const X86Block *tail) {
    if (tail->last->op == X86_JUMP_THROUGH)
        return x86_is_short(tail, MAX_COPIED_DISPATCH);
    uint32_t pops = tail->in_frame ? (uint32_t)__builtin_popcount(fn->frame.pushed) : 0;
    return tail->last->op == X86_RET && pops < MAX_COPIED_EXIT &&
           x86_is_short(tail, MAX_COPIED_EXIT - pops);
}

/* Whether it jumps to a tail that is worth copying, at once or through short blocks. */
static bool leads_to_tail(const X86Function *fn, const X86Block *block) {
    for (int steps = 0; steps < MAX_COPIED_BLOCKS && block->last->op == X86_JUMP; steps++) {
        const X86Block *next = block->succs.items[0];
        if (next->opens_frame || next->in_frame != block->in_frame)
            return false;
        if (is_worth_copying(fn, next))
            return true;
        if (!x86_is_short(next, MAX_COPIED_EXIT))
            return false;
        block = next;
    }
    return false;
}

/* Returns whether the upper halves may be in use at the end of the block. */
static bool clear_upper_halves(X86Function *fn, X86Block *block, bool is_dirty, bool inserts) {
    X86_EACH_INST (inst, block) {
        if (!x86_is(inst, X86_CLOBBERS | X86_RETURNS)) {
            is_dirty |= inst->size == 32;
            continue;
        }
        if (inserts && is_dirty && inst->size != 32)
            x86_insert(block, inst, x86_new_inst(fn, X86_VZEROUPPER, 0, 0));
        is_dirty = inst->size == 32;
    }
    return is_dirty;
}

/* Code built for SSE alone runs slowly while the upper halves of the ymm registers are in use. */
static void add_vzeroupper(X86Function *fn, Arena *arena) {
    bool *starts_dirty = NEW_ARRAY(arena, bool, fn->blocks.count);
    X86Blocks work = {COPY_ARRAY(arena, X86Block *, fn->blocks.items, fn->blocks.count),
                      fn->blocks.count, fn->blocks.count};
    while (work.count) {
        X86Block *block = VEC_POP(work);
        if (!clear_upper_halves(fn, block, starts_dirty[block->id], false))
            continue;
        VEC_EACH (succ, block->succs) {
            if (!starts_dirty[succ->id])
                VEC_PUSH(arena, work, succ);
            starts_dirty[succ->id] = true;
        }
    }

    VEC_EACH (block, fn->blocks)
        clear_upper_halves(fn, block, starts_dirty[block->id], true);
}

/* Points each edge past blocks that only jump. Backwards, so chains take one step each. */
static X86Block **skip_empty_blocks(X86Function *fn, Arena *arena) {
    X86Block **target = COPY_ARRAY(arena, X86Block *, fn->blocks.items, fn->blocks.count);
    for (uint32_t id = fn->blocks.count; --id;) {
        const X86Block *block = fn->blocks.items[id];
        bool is_header = false;
        VEC_EACH (pred, block->preds)
            is_header |= pred->id >= id;
        if (block->first->op == X86_JUMP && !is_header && !block->opens_frame)
            target[id] = target[block->succs.items[0]->id];
    }
    VEC_EACH (block, fn->blocks)
        VEC_EACH (succ, block->succs)
            block->succs.items[succ_index] = target[succ->id];
    return target;
}

/* What is lost if `to` does not follow `from`: a jump is taken, and may have to be added. */
static float cost_of_parting(const X86Block *from, const X86Block *to) {
    float flow = 0;
    if (from->last->op != X86_JUMP_THROUGH)
        VEC_EACH (succ, from->succs)
            if (succ == to)
                flow += from->frequency * x86_edge_odds(from, succ_index);

    float added = from->last->op == X86_JUMP ? flow : from->frequency - flow;
    return flow > 0 ? flow + added / 2 : 0;
}

static bool share_inner_loop(const X86Loop *loop, const X86Block *first, const X86Block *second) {
    for (const X86Loop *inner = first->loop; inner != loop; inner = inner->parent)
        if (x86_in_loop(inner, second))
            return true;
    return false;
}

/* A loop's blocks form a ring, which is cut where that costs least. If some paths skip to the
 * latch, say, the latch goes first and falls into the header. */
static void rotate_loop(const X86Loop *loop, X86Block **blocks, uint32_t count, Arena *arena) {
    float entering = loop->header->frequency / loop->trips;
    float least = cost_of_parting(blocks[count - 1], blocks[0]) - 2 * entering;
    uint32_t start = 0;
    for (uint32_t i = 1; i < count; i++) {
        float cost = cost_of_parting(blocks[i - 1], blocks[i]);
        if (cost <= least && !share_inner_loop(loop, blocks[i - 1], blocks[i])) {
            least = cost;
            start = i;
        }
    }

    X86Block **ring = COPY_ARRAY(arena, X86Block *, blocks, count);
    for (uint32_t i = 0; i < count; i++)
        blocks[i] = ring[(start + i) % count];
}

static void finish_loop(const X86Loop *loop, X86Block **blocks, uint32_t count, Arena *arena) {
    if (!count || blocks[0] != loop->header || loop->height > MAX_ROTATED_HEIGHT)
        return;
    rotate_loop(loop, blocks, count, arena);
    blocks[0]->aligned |= !loop->height;
}

static void order_blocks(X86Function *fn, Arena *arena) {
    X86Block **target = skip_empty_blocks(fn, arena);
    uint32_t *starts = NEW_ARRAY(arena, uint32_t, fn->loops.count);
    X86Blocks order = {0}, rare = {0};
    VEC_EACH (block, fn->blocks) {
        if (block->loop && block->loop->header == block)
            starts[block->loop->id] = order.count;
        if (target[block->id] == block)
            VEC_PUSH(&fn->arena, *(block->is_rare ? &rare : &order), block);
        for (const X86Loop *loop = block->loop; loop && loop->last == block->id;
             loop = loop->parent)
            finish_loop(loop, order.items + starts[loop->id], order.count - starts[loop->id],
                        arena);
    }
    VEC_EACH (block, rare)
        VEC_PUSH(&fn->arena, order, block);
    fn->blocks = order;
}

/* Replaces jumps by the short tails that they lead to. */
static void copy_tails(X86Function *fn) {
    VEC_EACH (block, fn->blocks) {
        bool is_last = block_index + 1 == fn->blocks.count;
        if (block->is_rare || !leads_to_tail(fn, block) ||
            (!is_last && block->succs.items[0] == fn->blocks.items[block_index + 1]))
            continue;
        x86_copy_tail(fn, block);
    }
}

/* A predictor holds few jumps for each line of code, so handlers that end in one are spread out. */
static void align_handlers(const X86Function *fn) {
    VEC_EACH (block, fn->blocks) {
        if (!block->table.count || !block->loop || block->loop->header != block)
            continue;
        VEC_EACH (handler, block->succs)
            handler->aligned |= handler->last->op != X86_UNREACHABLE;
    }
}

void x86_lay_out(X86Function *fn) {
    Arena arena = {0};
    bool is_wide = false;
    VEC_EACH (block, fn->blocks)
        is_wide |= tidy_block(block);
    x86_plan_frame(fn, &arena);
    if (is_wide)
        add_vzeroupper(fn, &arena);
    order_blocks(fn, &arena);
    copy_tails(fn);
    align_handlers(fn);
    arena_free(&arena);
}
