/* Gives spilled values their slots in the frame. A phi and its operands share one where their
 * lives do not meet, which spares the edge a copy; other values take turns. */
#include <stdlib.h>

#include "base/sort.h"
#include "x86/machine/allocate/allocator.h"

enum { MAX_SHARERS = 8 };

static bool is_live_after(const Allocator *a, X86Reg value, const X86Inst *inst) {
    const X86Inst *def = x86_def(a->fn, value);
    const X86Block *block = inst->block;
    if (def->block == block && def->op == X86_PHI && inst->op == X86_PHI)
        return true;
    if (def->block == block ? def->position > inst->position : !x86_is_live_in(a, block, value))
        return false;
    uint32_t next = x86_first_use_from(a, value, inst->position + 1);
    if (next < a->values[value].end_use && a->use_positions[next] <= a->blocks[block->id].end)
        return true;
    VEC_EACH (succ, block->succs)
        if (succ_index == MAX_SHARERS || x86_is_live_in(a, succ, value))
            return true;
    return false;
}

/* In SSA form two lives meet exactly if one value is live where the other is defined. */
static bool can_share(const Allocator *a, X86Reg first, X86Reg second) {
    uint32_t pairs = 0;
    for (X86Reg x = first; x; x = a->values[x].next_sharer)
        for (X86Reg y = second; y; y = a->values[y].next_sharer)
            if (++pairs > MAX_SHARERS * MAX_SHARERS || is_live_after(a, x, x86_def(a->fn, y)) ||
                is_live_after(a, y, x86_def(a->fn, x)))
                return false;
    return true;
}

static void share(Allocator *a, X86Reg owner, X86Reg other) {
    Value *values = a->values;
    X86Reg last = other;
    for (X86Reg x = other; x; x = values[x].next_sharer)
        values[last = x].slot_owner = owner;
    values[last].next_sharer = values[owner].next_sharer;
    values[owner].next_sharer = other;
    values[owner].start = MIN(values[owner].start, values[other].start);
    values[owner].end = MAX(values[owner].end, values[other].end);
    values[owner].needs_slot = true;
}

void x86_share_slots(Allocator *a, const X86Block *join) {
    X86_EACH_PHI (phi, join) {
        const Value *joined = &a->values[phi->result];
        if (phi->result_at != NOWHERE || joined->is_untracked || a->fn->frame.returns_twice)
            continue;
        for (uint32_t i = phi->use_count; i-- > USE_A;) {
            const Value *operand = &a->values[phi->uses[i]];
            if (phi->uses[i] && !operand->is_untracked &&
                operand->slot_owner != joined->slot_owner &&
                a->fn->regs.items[phi->uses[i]].size == a->fn->regs.items[phi->result].size &&
                can_share(a, joined->slot_owner, operand->slot_owner))
                share(a, joined->slot_owner, operand->slot_owner);
        }
    }
}

static int ascending(const void *first, const void *second) {
    const uint64_t *x = first, *y = second;
    return ORDER(*x, *y);
}

/* A sweep over the starts and ends of lives. After a longjmp any slot may be read again. */
void x86_assign_slots(Allocator *a) {
    X86Function *fn = a->fn;
    VEC(uint64_t) events = {0};
    VEC(uint32_t) free[3] = {0}; /* Of 8, 16 and 32 bytes. */
    for (X86Reg reg = 1; reg < fn->regs.count; reg++) {
        if (!a->values[reg].needs_slot || a->values[reg].slot_owner != reg)
            continue;
        VEC_PUSH(&a->arena, events, (uint64_t)a->values[reg].start << 33 | reg);
        VEC_PUSH(&a->arena, events, (uint64_t)a->values[reg].end << 33 | (uint64_t)1 << 32 | reg);
    }
    if (events.count)
        qsort(events.items, events.count, sizeof(uint64_t), ascending);
    VEC_EACH (event, events) {
        X86RegInfo *info = &fn->regs.items[(X86Reg)event];
        uint32_t size = MAX(info->size, 8), kind = size / 16;
        if (!(event >> 32 & 1))
            info->slot = free[kind].count ? VEC_POP(free[kind]) : x86_new_slot(fn, size, size);
        else if (!fn->frame.returns_twice)
            VEC_PUSH(&a->arena, free[kind], info->slot);
        for (X86Reg x = (X86Reg)event; x; x = a->values[x].next_sharer)
            fn->regs.items[x].slot = info->slot;
    }
}
