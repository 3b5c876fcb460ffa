/* Sizes the stack frame, and opens it only on the paths that need it (shrink-wrapping), so that
 * vector code does not save the registers of its scalar fallback. Once open, it stays to the exit.
 */
#include "base/bits.h"
#include "x86/emit/emit.h"

enum { RED_ZONE = 128, WIDE_SPILLS_WORTH_ALIGNING = 4, SHORT_EXIT = 3 /* Instructions. */ };

/* Small slots come first, where their offsets fit in a byte. */
static void size_frame(X86Function *fn) {
    X86Frame *frame = &fn->frame;
    uint32_t wide = 0;
    VEC_EACH (slot, frame->slots)
        wide += slot.align == 32;
    if (wide >= WIDE_SPILLS_WORTH_ALIGNING && !(frame->used & 1 << RBP) && !frame->is_dynamic) {
        frame->has_pointer = true;
        frame->align = MAX(frame->align, 32);
    }
    uint64_t end = frame->outgoing;
    for (int is_large = 0; is_large < 2; is_large++) {
        for (X86Slot *slot = frame->slots.items; slot < frame->slots.items + frame->slots.count;
             slot++) {
            if ((slot->size > 32) != is_large)
                continue;
            slot->offset = (int64_t)round_up(end, MIN(slot->align, frame->align));
            end = (uint64_t)slot->offset + slot->size;
        }
    }
    frame->pushed = frame->used & CALLEE_SAVED;
    uint64_t above = 8 * (1 + (uint64_t)__builtin_popcount(frame->pushed) + frame->has_pointer);
    frame->size =
        end || frame->has_calls || frame->is_dynamic ? round_up(end + above, 16) - above : 0;
    if (frame->has_calls || frame->has_pointer || frame->size > RED_ZONE ||
        fn->ir->signature->attributes & ATTR_NO_RED_ZONE)
        return;
    for (uint32_t i = 0; i < frame->slots.count; i++)
        frame->slots.items[i].offset -= (int64_t)frame->size;
    frame->size = 0;
}

static bool needs_frame(const X86Block *block) {
    X86_EACH_INST (inst, block) {
        bool on_stack = inst->place.anchor >= AT_SLOT && inst->place.anchor <= AT_OUTGOING;
        if (on_stack || x86_is(inst, X86_CLOBBERS) || inst->op == X86_GET_STACK ||
            (uint64_t)CALLEE_SAVED >> inst->result_at & 1)
            return true;
    }
    return false;
}

static bool is_short_exit(const X86Block *block) {
    const X86Inst *inst = block->first;
    for (int count = 1; count < SHORT_EXIT && inst->next; count++)
        inst = inst->next;
    return inst->op == X86_RET && !needs_frame(block);
}

static void mark(X86Block *block, X86Blocks *work, Arena *arena) {
    if (!block->in_frame)
        VEC_PUSH(arena, *work, block);
    block->in_frame = true;
}

/* All edges into a block must agree on whether the frame is open. Short exits are left out. */
static void spread_frame(X86Function *fn, Arena *arena) {
    X86Blocks work = {0};
    bool *entered = NEW_ARRAY(arena, bool, fn->blocks.count); /* With the frame open. */
    VEC_EACH (block, fn->blocks)
        if (needs_frame(block) || fn->frame.is_dynamic || fn->frame.returns_twice)
            mark(block, &work, arena);
    while (work.count) {
        const X86Block *block = VEC_POP(work);
        VEC_EACH (succ, block->succs) {
            if (entered[succ->id])
                continue;
            entered[succ->id] = true;
            mark(succ, &work, arena);
            if (is_short_exit(succ))
                continue;
            VEC_EACH (pred, succ->preds)
                mark(pred, &work, arena);
        }
    }
    VEC_EACH (block, fn->blocks)
        block->opens_frame = block->in_frame && !entered[block->id];
}

/* A short exit that closes the frame is copied into those of its predecessors that have none. */
static void copy_exit(X86Function *fn, X86Block *block) {
    const X86Block *exit = block->succs.items[0];
    assert(block->last->op == X86_JUMP);
    x86_remove(block->last);
    block->succs.count = 0;
    X86_EACH_INST (inst, exit)
        x86_insert(block, NULL,
                   arena_copy(&fn->arena, inst, sizeof *inst + inst->use_count * sizeof(X86Reg)));
}

void x86_plan_frame(X86Function *fn, Arena *arena) {
    size_frame(fn);
    if (!fn->frame.size && !fn->frame.pushed && !fn->frame.has_pointer)
        return;
    spread_frame(fn, arena);
    VEC_EACH (block, fn->blocks) {
        const X86Block *next = block->succs.count ? block->succs.items[0] : block;
        if (!block->in_frame && next->in_frame && !next->opens_frame)
            copy_exit(fn, block);
    }
}
