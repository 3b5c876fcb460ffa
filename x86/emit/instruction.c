/* Writes one instruction in AT&T syntax, as its row in the table says. */
#include "base/bits.h"
#include "x86/emit/emit.h"

enum { COMMENT_COLUMN = 40 };

const char *const x86_condition_names[] = {"o",  "no", "b",  "ae", "e",    "ne",
                                           "be", "a",  "s",  "ns", "p",    "np",
                                           "l",  "ge", "le", "g",  "e&np", "ne|p"};

static void write_name(Text *out, uint32_t reg, uint32_t width) {
    static const char names[][4][5] = {{"al", "ax", "eax", "rax"},  {"cl", "cx", "ecx", "rcx"},
                                       {"dl", "dx", "edx", "rdx"},  {"bl", "bx", "ebx", "rbx"},
                                       {"spl", "sp", "esp", "rsp"}, {"bpl", "bp", "ebp", "rbp"},
                                       {"sil", "si", "esi", "rsi"}, {"dil", "di", "edi", "rdi"}};
    if (reg < R8) {
        text_add(out, names[reg][trailing_zeros(MIN(width, 8))]);
        return;
    }
    text_add(out, reg < XMM0 ? "r" : width == 32 ? "ymm" : "xmm");
    text_int(out, reg % 16);
    if (reg < XMM0 && width < 8)
        text_char(out, "bwd"[trailing_zeros(width)]);
}

void x86_write_register(Text *out, uint32_t reg, uint32_t width) {
    text_char(out, '%');
    write_name(out, reg, width);
}

void x86_write_block_label(Text *out, const X86Function *fn, const char *prefix,
                           const X86Block *block) {
    text_add(out, prefix);
    text_int(out, fn->ir->global->id);
    text_char(out, '_');
    text_int(out, block->id);
}

static void write_value(Text *out, const X86Function *fn, X86Reg value, uint32_t reg,
                        uint32_t width) {
    if (fn->is_allocated) {
        x86_write_register(out, reg, width);
    } else {
        text_add(out, "%v");
        text_int(out, value);
    }
}

/* Adds a place in the frame to `offset`, and returns the register that it is counted from. */
static uint32_t locate_in_frame(const X86Function *fn, const X86Place *place, int64_t *offset) {
    const X86Frame *frame = &fn->frame;
    int64_t below_return = (int64_t)frame->size + 8L * __builtin_popcount(frame->pushed);
    if (place->anchor == AT_OUTGOING)
        return RSP;
    if (place->anchor == AT_INCOMING) {
        *offset += frame->has_pointer ? 16 : 8 + below_return;
        return frame->has_pointer ? RBP : RSP;
    }
    *offset +=
        frame->slots
            .items[place->anchor == AT_SPILL ? fn->regs.items[place->slot].slot : place->slot]
            .offset;
    *offset -= frame->is_dynamic ? below_return : 0;
    return frame->is_dynamic ? RBP : RSP;
}

static void write_relative(Text *out, const X86Function *fn, const X86Place *place) {
    if (place->anchor == AT_CONSTANT)
        x86_write_constant_label(out, fn->backend, place->constant);
    else if (place->anchor == AT_TABLE)
        x86_write_block_label(out, fn, ".LJT", place->block);
    else
        x86_write_reference(out, fn->ir->module, place->global);
    if (place->offset > 0)
        text_char(out, '+');
    if (place->offset)
        text_int(out, place->offset);
    text_add(out, place->anchor == AT_GOT         ? "@GOTPCREL(%rip)"
                  : place->anchor == AT_GOT_TPOFF ? "@GOTTPOFF(%rip)"
                                                  : "(%rip)");
}

static void write_address(Text *out, const X86Function *fn, const X86Inst *inst) {
    const X86Place *place = &inst->place;
    if (place->anchor >= AT_CONSTANT) {
        write_relative(out, fn, place);
        return;
    }
    int64_t offset = place->offset;
    uint32_t anchor = place->anchor == AT_REGISTERS ? NOWHERE : locate_in_frame(fn, place, &offset);
    if (place->anchor == AT_SLOT && !fn->is_allocated)
        text_format(out, "slot%u+", (uint32_t)place->slot);
    if (offset)
        text_int(out, offset);
    text_char(out, '(');
    if (anchor != NOWHERE)
        x86_write_register(out, anchor, 8);
    else if (inst->uses[USE_BASE])
        write_value(out, fn, inst->uses[USE_BASE], inst->uses_at[USE_BASE], 8);
    if (inst->uses[USE_INDEX]) {
        text_char(out, ',');
        write_value(out, fn, inst->uses[USE_INDEX], inst->uses_at[USE_INDEX], 8);
        if (place->scale > 1) {
            text_char(out, ',');
            text_int(out, place->scale);
        }
    }
    text_char(out, ')');
}

static bool is_memory(const X86Inst *inst, char letter) {
    return letter == 'm' || inst->folded == USE_A + letter - 'a';
}

static void write_operand(Text *out, const X86Function *fn, const X86Inst *inst,
                          X86Operand operand) {
    uint32_t width = x86_operand_width(operand, inst->size),
             index = USE_A + (uint32_t)(operand.letter - 'a');
    if (x86_op_info[inst->op].mnemonic[0] == 'v')
        width = MAX(width, 4);
    if (operand.letter == 'i') {
        text_char(out, '$');
        text_int(out, inst->immediate);
    } else if (is_memory(inst, operand.letter)) {
        write_address(out, fn, inst);
    } else if (operand.letter == 'r' || operand.letter == 'v') {
        write_value(out, fn, inst->result, inst->result_at, width);
    } else {
        write_value(out, fn, inst->uses[index], inst->uses_at[index], width);
    }
}

static void write_mnemonic(Text *out, const X86Function *fn, const X86Inst *inst,
                           const char *mnemonic) {
    for (const char *at = mnemonic; *at; at++) {
        if (*at == '?') {
            text_char(out, "bwlq"[trailing_zeros(inst->size)]);
        } else if (*at == '@') {
            text_add(out, x86_condition_names[inst->condition]);
        } else if (*at == '2' && x86_is(inst, X86_FMA) && fn->is_allocated) {
            text_int(out, inst->immediate);
            at += 2;
        } else {
            text_char(out, *at);
        }
    }
}

static void write_comment(Text *out, const X86Function *fn, const X86Inst *inst,
                          size_t line_start) {
    const X86Form *form = x86_form(fn, inst);
    do
        text_char(out, ' ');
    while (out->length - line_start < COMMENT_COLUMN);
    text_add(out, "# ");
    for (const char *at = inst->comment; *at; at++) {
        if (*at != '%') {
            text_char(out, *at);
            continue;
        }
        X86Operand operand = {*++at, 0, 0};
        for (uint32_t i = 0; i < form->operand_count; i++)
            if (form->operands[i].letter == *at)
                operand = form->operands[i];
        uint32_t width = MAX(x86_operand_width(operand, inst->size), 4);
        if (is_memory(inst, *at))
            text_add(out, "mem");
        else if (!fn->is_allocated)
            write_operand(out, fn, inst, operand);
        else
            write_name(
                out, *at == 'v' || *at == 'r' ? inst->result_at : inst->uses_at[USE_A + *at - 'a'],
                width);
    }
}

/* The few instructions whose spelling depends on more than their row. */
static const char *adjust(const X86Inst *inst, X86Form *form) {
    static const char *const prefetches[] = {"prefetchnta", "prefetcht2", "prefetcht1",
                                             "prefetcht0"};
    switch (inst->op) {
    case X86_MOV_I:
        return inst->size == 8 && inst->immediate != (int32_t)inst->immediate ? "movabsq" : "mov?";
    case X86_PREFETCH: return prefetches[inst->immediate];
    case X86_X87_PUSH: return inst->size == 4 ? "flds" : "fldl";
    case X86_X87_POP: return inst->size == 4 ? "fstps" : "fstpl";
    case X86_VMOVLHPS: return inst->folded ? "vmovhps" : "vmovlhps";
    case X86_CMP_I:
        if (inst->immediate || inst->folded)
            break;
        form->operands[0].letter = 'a';
        return "test?";
    default: break;
    }
    if (x86_is(inst, X86_FMA) && inst->immediate && inst->immediate != 213) {
        form->operands[0].letter = 'b';
        form->operands[1].letter = inst->immediate == 231 ? 'a' : 'c';
    }
    return x86_op_info[inst->op].mnemonic;
}

void x86_write_inst(Text *out, const X86Function *fn, const X86Inst *inst) {
    X86Form form = *x86_form(fn, inst);
    size_t line_start = out->length;
    bool is_table_jump = inst->op == X86_JUMP_THROUGH;
    text_char(out, '\t');
    if (is_table_jump && fn->ir->module->flags & MODULE_MARKS_TARGETS)
        text_add(out, "notrack "); /* Its targets have no mark, and its table is read-only. */
    write_mnemonic(out, fn, inst, adjust(inst, &form));
    for (uint32_t i = 0; i < form.operand_count; i++) {
        if (i)
            text_char(out, ',');
        text_char(out, ' ');
        if (is_table_jump)
            text_char(out, '*');
        write_operand(out, fn, inst, form.operands[i]);
    }
    if (inst->op == X86_SET_STACK || inst->op == X86_PROBE_STACK)
        text_add(out, ", %rsp");
    if (inst->comment)
        write_comment(out, fn, inst, line_start);
    text_char(out, '\n');
}
