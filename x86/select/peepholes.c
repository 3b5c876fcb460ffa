/* What the passes over machine code need to know of particular x86 instructions. */
#include "base/bits.h"
#include "x86/machine/code.h"

X86Op x86_load_op(bool is_vector, uint32_t size) {
    if (is_vector)
        return size == 4 ? X86_VLOAD32 : size == 8 ? X86_VLOAD64 : X86_VLOAD;
    return size == 1 ? X86_LOAD8 : size == 2 ? X86_LOAD16 : X86_LOAD;
}

X86Op x86_store_op(bool is_vector, uint32_t size) {
    if (is_vector)
        return size == 4 ? X86_VSTORE32 : size == 8 ? X86_VSTORE64 : X86_VSTORE;
    return X86_STORE;
}

X86Op x86_copy_op(bool is_vector) {
    return is_vector ? X86_VMOVAPS : X86_MOV;
}

X86Op x86_swap_op(bool is_vector) {
    return is_vector ? X86_NO_OP : X86_XCHG;
}

X86Fixed x86_fixed_registers(const X86Inst *inst) {
    const RegisterSet pair = 1 << RAX | 1 << RDX;
    if (x86_is(inst, X86_RAX_TO_RAX))
        return (X86Fixed){USE_A, RAX, RAX, pair};
    if (x86_is(inst, X86_RAX_TO_RDX))
        return (X86Fixed){USE_A, RAX, RDX, pair};
    if (x86_is(inst, X86_COUNT_IN_CL))
        return (X86Fixed){USE_B, RCX, NOWHERE, 0};
    return (X86Fixed){0, NOWHERE, NOWHERE, 0};
}

/* The digits in the name of an FMA say which operands are multiplied, and which is added. */
void x86_tie_fma(X86Inst *inst, uint32_t index) {
    if (index == USE_C)
        inst->immediate = 231;
    else
        inst->immediate = inst->folded == USE_B ? 132 : 213;
}

uint32_t x86_tied_use(const X86Inst *inst) {
    return x86_is(inst, X86_FMA) && inst->immediate == 231 ? USE_C : USE_A;
}

bool x86_commute(X86Inst *inst) {
    if (inst->folded == USE_B || (inst->op != X86_CMOV && !x86_is(inst, X86_COMMUTES | X86_FMA)))
        return false;
    inst->condition ^= inst->op == X86_CMOV;
    SWAP(inst->uses[USE_A], inst->uses[USE_B]);
    return true;
}

uint32_t x86_choose_fold(const X86Function *fn, X86Inst *inst, X86FoldTest *test,
                         const void *context) {
    char letter = x86_form(fn, inst)->memory.letter;
    if (!letter || letter == 'm' || inst->folded)
        return 0;

    uint32_t index = USE_A + (uint32_t)(letter - 'a');
    if (x86_is(inst, X86_FMA) && !test(context, inst, USE_C))
        index = USE_B;
    if (test(context, inst, index))
        return index;
    return index == USE_B && test(context, inst, USE_A) && x86_commute(inst) ? USE_B : 0;
}

/* How many bits an instruction copies while it clears the rest; 0 if that is not what it does. */
static uint32_t extended_bits(const X86Inst *inst) {
    switch (inst->op) {
    case X86_MOVZB: return 8;
    case X86_MOVZW: return 16;
    case X86_MOV: return 8 * inst->size;
    default: return 0;
    }
}

bool x86_is_idle(const X86Function *fn, const X86Inst *inst) {
    return extended_bits(inst) &&
           fn->regs.items[inst->uses[USE_A]].zero_from <= extended_bits(inst);
}

/* A field that is cut out of a word and scaled takes one shift: `(x >> 7 & 255) << 4` becomes
 * `x >> 3 & 255 << 4`. */
static void scale_field(X86Function *fn, const uint32_t *use_counts, X86Inst *scale) {
    X86Inst *cut = x86_def(fn, scale->uses[USE_A]);
    uint64_t mask = cut->op == X86_AND_I ? (uint64_t)cut->immediate : low_bits(extended_bits(cut));
    int64_t count = scale->immediate;
    if (!mask || bit_length(mask) + count > 31 || use_counts[cut->result] != 1 ||
        x86_feeds_next(cut) || x86_feeds_next(scale))
        return;

    X86Inst *shift = x86_def(fn, cut->uses[USE_A]);
    if ((shift->op != X86_RORX && shift->op != X86_SHR_I) || shift->immediate <= count ||
        use_counts[shift->result] != 1 || x86_feeds_next(shift))
        return;

    shift->immediate -= count;
    fn->regs.items[shift->result].zero_from = (uint8_t)(8 * shift->size);
    scale->op = X86_AND_I;
    scale->size = 4;
    scale->immediate = (int64_t)(mask << count);
    scale->uses[USE_A] = shift->result;
    x86_remove(cut);
}

void x86_scale_fields(X86Function *fn, const uint32_t *use_counts) {
    VEC_EACH (block, fn->blocks)
        X86_EACH_INST (inst, block)
            if (inst->op == X86_SHL_I)
                scale_field(fn, use_counts, inst);
}

bool x86_untie(X86Inst *inst) {
    bool scales = inst->op == X86_SHL_I && inst->immediate <= 3;
    bool adds = inst->op == X86_ADD || inst->op == X86_ADD_I;
    if ((!adds && !scales) || inst->folded || inst->size < 4 || x86_feeds_next(inst))
        return false;

    X86Reg a = inst->uses[USE_A], b = inst->uses[USE_B];
    X86Address sum = {a, b, {.scale = 1, .offset = (int32_t)inst->immediate}};
    if (scales && inst->immediate == 1)
        sum = (X86Address){a, a, {.scale = 1}};
    else if (scales)
        sum = (X86Address){0, a, {.scale = (uint8_t)(1 << inst->immediate)}};

    inst->op = X86_LEA;
    inst->uses[USE_A] = inst->uses[USE_B] = 0;
    x86_set_address(inst, sum);
    return true;
}
