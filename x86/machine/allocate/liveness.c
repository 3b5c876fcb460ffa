/* Where each value is used and lives, how crowded each block is, and which register a value would
 * like. Liveness is found value by value, walking back from each use to the definition. */
#include "x86/machine/allocate/allocator.h"

enum {
    /* Live sets can grow with values times blocks. Past this budget, values live in memory. */
    LIVE_PER_INST = 32,
    LIVE_FLOOR = 1 << 20,
    LOOP_EXIT_DISTANCE = 1 << 24,
};

static void list_use(Allocator *a, X86Reg reg, const X86Inst *at) {
    if (reg)
        a->use_positions[a->values[reg].end_use++] = at->position;
}

/* A phi's operand is used at the end of its predecessor. */
static void list_block_uses(Allocator *a, const X86Block *block) {
    X86_EACH_INST (inst, block)
        for (uint32_t i = 0; i < inst->use_count && inst->op != X86_PHI; i++)
            list_use(a, inst->uses[i], inst);

    VEC_EACH (succ, block->succs)
        X86_EACH_PHI (phi, succ) {
            list_use(a, x86_phi_operand(phi, block), block->last);
            Value *joined = &a->values[phi->result];
            joined->start = MIN(joined->start, block->last->position);
            joined->end = MAX(joined->end, block->last->position);
        }
}

static X86Blocks number_positions(Allocator *a) {
    X86Blocks block_at = {0};
    VEC_EACH (block, a->fn->blocks) {
        a->blocks[block->id].start = block_at.count;
        X86_EACH_INST (inst, block) {
            a->values[inst->result].start = a->values[inst->result].end = inst->position =
                block_at.count;
            VEC_PUSH(&a->arena, block_at, block);
        }
        a->blocks[block->id].end = block->last->position;
    }
    return block_at;
}

static void list_uses(Allocator *a) {
    const uint32_t *counts = x86_count_uses(a->fn, &a->arena);
    uint32_t total = 0;
    for (X86Reg reg = 0; reg < a->fn->regs.count; reg++) {
        Value *value = &a->values[reg];
        value->first_use = value->next_use = value->end_use = total;
        value->at = value->preferred = value->first_offer = NOWHERE;
        value->slot_owner = reg;
        total += reg ? counts[reg] : 0;
    }
    a->use_positions = NEW_ARRAY(&a->arena, uint32_t, total);
    VEC_EACH (block, a->fn->blocks)
        list_block_uses(a, block);
}

static void find_live_sets(Allocator *a, X86Blocks block_at) {
    int64_t budget = LIVE_FLOOR + (int64_t)LIVE_PER_INST * block_at.count;
    X86Blocks work = {0};
    for (X86Reg reg = 1; reg < a->fn->regs.count; reg++) {
        Value *value = &a->values[reg];
        const X86Block *home = x86_def(a->fn, reg)->block;
        if (value->first_use == value->end_use)
            continue;
        uint32_t last_use = a->use_positions[value->end_use - 1];
        value->end = MAX(value->end, last_use);
        if (!home || (budget < 0 && block_at.items[last_use] != home)) {
            value->is_untracked = true;
            value->is_spilled = value->needs_slot = home;
            value->end = block_at.count;
            continue;
        }
        for (uint32_t i = value->first_use; i < value->end_use; i++)
            VEC_PUSH(&a->arena, work, block_at.items[a->use_positions[i]]);
        while (work.count) {
            const X86Block *block = VEC_POP(work);
            BlockInfo *info = &a->blocks[block->id];
            if (block == home || (info->live_in.count && VEC_LAST(info->live_in) == reg))
                continue;
            VEC_PUSH(&a->arena, info->live_in, reg);
            budget--;
            VEC_EACH (pred, block->preds) {
                value->end = MAX(value->end, a->blocks[pred->id].end);
                VEC_PUSH(&a->arena, work, pred);
            }
        }
    }
}

/* A walk backwards through a block. */
typedef struct {
    uint32_t *live_in_block,
        *calls_then; /* By value: 1 + the block's id, and `calls` at its death. */
    uint32_t stamp, calls, live[2];
} Walk;

/* Returns whether this is where the value dies. */
static bool revive(Allocator *a, Walk *walk, X86Reg reg) {
    if (!reg || a->values[reg].is_untracked || walk->live_in_block[reg] == walk->stamp)
        return false;
    walk->live_in_block[reg] = walk->stamp;
    walk->calls_then[reg] = walk->calls;
    walk->live[is_vector(a, reg)]++;
    return true;
}

/* What a use asks of the value that dies in it: a fixed register, or that of the result. */
static void pass_wishes(Allocator *a, const X86Inst *inst, uint32_t index) {
    Value *value = &a->values[inst->uses[index]];
    const Value *result = &a->values[inst->result];
    X86Fixed fixed = x86_fixed_registers(inst);
    if (index >= USE_PASSED) {
        value->preferred = inst->passed_in[index - USE_PASSED];
    } else if (fixed.use && index == fixed.use) {
        value->preferred = fixed.use_at;
    } else if ((index == USE_A && x86_is(inst, X86_TIED)) ||
               (index == USE_C && x86_is(inst, X86_FMA))) {
        value->preferred = result->preferred;
        value->phi = result->phi;
        value->crosses_call |= result->crosses_call;
    }
}

static void note_crossing(Allocator *a, const Walk *walk, X86Reg reg, const X86Block *block) {
    if (walk->calls_then[reg] != walk->calls)
        a->values[reg].crossings += block->frequency;
}

/* All that it lives through has been walked. */
static void pass_definition(Allocator *a, Walk *walk, const X86Inst *def) {
    Value *value = &a->values[def->result];
    walk->live[is_vector(a, def->result)]--;
    note_crossing(a, walk, def->result, def->block);
    value->crosses_call |= value->crossings * 8 >= def->block->frequency;
}

static void note_pressure(const Allocator *a, const Walk *walk, BlockInfo *info, bool at_call) {
    for (int kind = 0; kind < 2; kind++) {
        RegisterSet clobbered = at_call ? a->usable[kind] & ~(RegisterSet)CALLEE_SAVED : 0;
        uint32_t wanted = walk->live[kind] + (clobbered ? __builtin_popcount(clobbered) : 0);
        info->pressure[kind] = MAX(info->pressure[kind], wanted);
    }
}

static void walk_block(Allocator *a, Walk *walk, const X86Block *block) {
    BlockInfo *info = &a->blocks[block->id];
    *walk = (Walk){walk->live_in_block, walk->calls_then, .stamp = block->id + 1};
    VEC_EACH (succ, block->succs) {
        VEC_EACH (reg, a->blocks[succ->id].live_in)
            revive(a, walk, reg);
        X86_EACH_PHI (phi, succ) {
            X86Reg operand = x86_phi_operand(phi, block);
            if (!revive(a, walk, operand))
                continue;
            a->values[operand].phi = phi->result;
            a->values[operand].joins_at = info->end;
        }
    }

    for (const X86Inst *inst = block->last; inst; inst = inst->prev) {
        bool is_call = x86_is(inst, X86_CLOBBERS);
        walk->calls += is_call;
        note_pressure(a, walk, info, is_call);
        if (inst->result && walk->live_in_block[inst->result] == walk->stamp)
            pass_definition(a, walk, inst);
        for (uint32_t i = 0; i < inst->use_count && inst->op != X86_PHI; i++)
            if (revive(a, walk, inst->uses[i]))
                pass_wishes(a, inst, i);
    }

    info->has_call = walk->calls;
    if (info->has_call)
        VEC_EACH (reg, info->live_in)
            note_crossing(a, walk, reg, block);
}

/* First what reaches an exit that way, then which of those are entered in no other way. */
static void find_early_blocks(Allocator *a) {
    for (uint32_t id = a->fn->blocks.count; id--;) {
        const X86Block *block = a->fn->blocks.items[id];
        bool leaves = x86_is(block->last, X86_RETURNS);
        VEC_EACH (succ, block->succs)
            leaves |= a->blocks[succ->id].is_early;
        a->blocks[id].is_early =
            leaves && !block->loop && !block->is_rare && !a->blocks[id].has_call;
    }
    VEC_EACH (block, a->fn->blocks)
        VEC_EACH (pred, block->preds)
            a->blocks[block->id].is_early &= a->blocks[pred->id].is_early;
}

void x86_find_liveness(Allocator *a) {
    X86Function *fn = a->fn;
    a->values = NEW_ARRAY(&a->arena, Value, fn->regs.count);
    a->blocks = NEW_ARRAY(&a->arena, BlockInfo, fn->blocks.count);
    X86Blocks block_at = number_positions(a);
    list_uses(a);
    find_live_sets(a, block_at);

    Walk walk = {.live_in_block = NEW_ARRAY(&a->arena, uint32_t, fn->regs.count),
                 .calls_then = NEW_ARRAY(&a->arena, uint32_t, fn->regs.count)};
    for (uint32_t i = fn->blocks.count; i--;)
        walk_block(a, &walk, fn->blocks.items[i]);
    find_early_blocks(a);
}

static uint32_t lower_bound(const uint32_t *sorted, uint32_t low, uint32_t high, uint32_t wanted) {
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (sorted[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool x86_is_live_in(const Allocator *a, const X86Block *block, X86Reg value) {
    const X86Regs *live = &a->blocks[block->id].live_in;
    uint32_t index = lower_bound(live->items, 0, live->count, value);
    return index < live->count && live->items[index] == value;
}

uint32_t x86_first_use_from(const Allocator *a, X86Reg value, uint32_t position) {
    return lower_bound(a->use_positions, a->values[value].first_use, a->values[value].end_use,
                       position);
}

/* What goes into a phi is next used where the phi is. If that is in memory, it is stored anyway. */
static uint32_t distance_past_phi(const Allocator *a, X86Reg reg, uint32_t position) {
    const Value *phi = &a->values[reg];
    const X86Inst *def = x86_def(a->fn, reg);
    if (def->position < position && def->result_at == NOWHERE)
        return LOOP_EXIT_DISTANCE / 2;
    return phi->first_use < phi->end_use ? a->use_positions[phi->first_use] - def->position : 0;
}

uint32_t x86_use_distance(const Allocator *a, X86Reg reg, uint32_t position) {
    const Value *value = &a->values[reg];
    uint32_t next = value->next_use < value->end_use ? a->use_positions[value->next_use] : NO_USE;
    uint32_t reach = a->blocks[a->block->loop ? a->block->loop->last : a->block->id].end;
    bool is_last =
        value->next_use + 1 >= value->end_use || a->use_positions[value->next_use + 1] > reach;
    if (value->phi && next == value->joins_at && next <= reach && is_last)
        return next - position + distance_past_phi(a, value->phi, position);

    uint32_t exits = 0;
    for (const X86Loop *loop = a->block->loop; loop && exits < 3; loop = loop->parent, exits++) {
        uint32_t start = a->blocks[loop->header->id].start, end = a->blocks[loop->last].end;
        if (next <= end)
            break;
        if (value->start < start && value->next_use > value->first_use &&
            a->use_positions[value->next_use - 1] >= start &&
            x86_def(a->fn, reg)->block != loop->header) {
            next = end + a->use_positions[x86_first_use_from(a, reg, start)] - start;
            break;
        }
    }
    return next == NO_USE ? NO_USE : next - position + exits * LOOP_EXIT_DISTANCE;
}
