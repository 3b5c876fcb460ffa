/* A filter loads many windows that overlap, and then waits for the load ports, the more so as every
 * other window straddles two cache lines. One that lies between two others is made from those.
 *
 *   x[0..7]   x[1..8]   x[4..11]      the second is vpalignr of the first and the third */
#include "x86/machine/code.h"

enum { HALF = 16, MOST_WINDOWS = 64 };

/* Loads of whole registers, with no store between them. */
typedef struct {
    X86Inst *loads[MOST_WINDOWS];
    uint32_t count;
} Windows;

static X86Inst *find_window(const Windows *windows, const X86Inst *like, int32_t offset) {
    for (X86Inst *const *load = windows->loads; load < windows->loads + windows->count; load++)
        if ((*load)->op == X86_VLOAD && (*load)->place.offset == offset &&
            x86_same_base(*load, like))
            return *load;
    return NULL;
}

/* The windows that stay lie whole halves from the lowest. */
static bool derive_window(const Windows *windows, X86Inst *load) {
    int32_t offset = load->place.offset, lowest = offset;
    for (uint32_t i = 0; i < windows->count; i++)
        if (windows->loads[i]->op == X86_VLOAD && x86_same_base(windows->loads[i], load))
            lowest = MIN(lowest, windows->loads[i]->place.offset);

    int32_t shift = (offset - lowest) % HALF;
    X86Inst *sides[] = {find_window(windows, load, offset - shift),
                        find_window(windows, load, offset - shift + HALF)};
    if (!shift || !sides[0] || !sides[1])
        return false;

    for (uint32_t i = 0; i < COUNT(sides); i++)
        if (sides[i]->position > load->position) {
            x86_move(load->block, load, sides[i]);
            sides[i]->position = load->position;
        }
    x86_set_address(load, (X86Address){0});
    load->op = X86_VPALIGNR;
    load->uses[USE_A] = sides[1]->result;
    load->uses[USE_B] = sides[0]->result;
    load->immediate = shift;
    return true;
}

/* Twice the block's vector loads less its other vector work: while that is positive, loads are what
 * it waits for. */
static int32_t excess_of_loads(const X86Block *block) {
    int32_t excess = 0;
    X86_EACH_INST (inst, block)
        if (inst->size >= HALF)
            excess += x86_is(inst, X86_LOADS) ? 2 : -1;
    return excess;
}

void x86_derive_windows(X86Function *fn) {
    VEC_EACH (block, fn->blocks) {
        int32_t excess = excess_of_loads(block);
        Windows windows = {.count = 0};
        for (X86Inst *inst = block->first; inst && excess > 0; inst = inst->next) {
            if (inst->op == X86_VLOAD && inst->size == 2 * HALF && !inst->place.is_volatile &&
                windows.count < MOST_WINDOWS) {
                inst->position = windows.count;
                windows.loads[windows.count++] = inst;
            } else if (x86_has_effect(inst) || !inst->next) {
                for (uint32_t i = 0; i < windows.count && excess > 0; i++)
                    excess -= derive_window(&windows, windows.loads[i]) ? 3 : 0;
                windows.count = 0;
            }
        }
    }
}
