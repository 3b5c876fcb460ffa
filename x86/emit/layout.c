/* The last steps before emission: peepholes, the frame, vzeroupper and the order of the blocks. */
#include "x86/emit/emit.h"

enum { LOOK_BACK = 12 };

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

static bool leaves_function(const X86Inst *inst) {
    return x86_is(inst, X86_CLOBBERS) || inst->op == X86_RET || inst->op == X86_TAIL_CALL;
}

/* Returns whether the upper halves may be in use at the end of the block. */
static bool clear_upper_halves(X86Function *fn, X86Block *block, bool is_dirty, bool inserts) {
    X86_EACH_INST (inst, block) {
        if (!leaves_function(inst)) {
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

/* If a loop ends by leaving or else jumping back, its last block goes first, to fall through. */
static void finish_loop(X86Blocks *order, uint32_t start, const X86Loop *loop) {
    X86Block **blocks = order->items + start;
    uint32_t count = order->count - start;
    if (loop->has_inner || !count || blocks[0] != loop->header)
        return;
    X86Block *last = blocks[count - 1];
    if (count > 1 && last->last->op == X86_JUMP && last->succs.items[0] == loop->header &&
        blocks[count - 2]->last->op == X86_BRANCH) {
        memmove(blocks + 1, blocks, (count - 1) * sizeof(X86Block *));
        blocks[0] = last;
    }
    blocks[0]->aligned = true;
}

static void order_blocks(X86Function *fn, Arena *arena) {
    X86Block **target = skip_empty_blocks(fn, arena);
    X86Blocks order = {0}, rare = {0};
    uint32_t loop_start = 0;
    VEC_EACH (block, fn->blocks) {
        if (block->loop && block->loop->header == block)
            loop_start = order.count;
        if (target[block->id] == block)
            VEC_PUSH(&fn->arena, *(block->is_rare ? &rare : &order), block);
        if (block->loop && block->loop->last == block->id)
            finish_loop(&order, loop_start, block->loop);
    }
    VEC_EACH (block, rare)
        VEC_PUSH(&fn->arena, order, block);
    fn->blocks = order;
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
    arena_free(&arena);
}
