/* Sizes the stack frame, and opens it only on the paths that need it (shrink-wrapping), so that
 * vector code does not save the registers of its scalar fallback. Once open, it stays to the exit.
 */
#include "base/bits.h"
#include "x86/emit/emit.h"

enum {
    RED_ZONE = 128,
    WIDE_SPILLS_WORTH_ALIGNING = 4,
    EXIT_BLOCKS = 3, /* Of a short exit. */
    SHORT_EXIT = 12, /* Instructions, in each of them. */
};

/* Lays the small or the large slots of one kind out from `end` on, and returns their end. */
static uint64_t place_slots(X86Frame *frame, uint64_t end, X86SlotKind kind, bool is_large) {
    for (uint32_t i = 0; i < frame->slots.count; i++) {
        X86Slot *slot = &frame->slots.items[i];
        if (slot->kind != kind || (slot->size > 32) != is_large)
            continue;
        slot->offset = (int64_t)round_up(end, MIN(slot->align, frame->align));
        end = (uint64_t)slot->offset + slot->size;
    }
    return end;
}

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
    for (X86SlotKind kind = SLOT_PLAIN; kind <= SLOT_GUARD; kind++) {
        end = place_slots(frame, end, kind, false);
        end = place_slots(frame, end, kind, true);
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

/* Whether it returns soon, at once or through other short blocks, and needs no frame for that. */
static bool is_short_exit(const X86Block *block) {
    for (int steps = 0; steps < EXIT_BLOCKS; steps++, block = block->succs.items[0]) {
        if (!x86_is_short(block, SHORT_EXIT) || needs_frame(block))
            return false;
        if (block->last->op != X86_JUMP)
            return block->last->op == X86_RET;
    }
    return false;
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
    bool is_everywhere = fn->frame.keeps_pointer || fn->frame.is_dynamic || fn->frame.returns_twice;
    VEC_EACH (block, fn->blocks)
        if (is_everywhere || needs_frame(block))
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

void x86_plan_frame(X86Function *fn, Arena *arena) {
    size_frame(fn);
    if (!fn->frame.size && !fn->frame.pushed && !fn->frame.has_pointer)
        return;
    spread_frame(fn, arena);

    /* A short exit that closes the frame is copied into those of its predecessors that have none.
     */
    VEC_EACH (block, fn->blocks) {
        const X86Block *next = block->succs.count ? block->succs.items[0] : block;
        bool closes_frame = !block->in_frame && next->in_frame && !next->opens_frame;
        if (closes_frame && block->last->op == X86_JUMP)
            x86_copy_tail(fn, block);
    }
}
