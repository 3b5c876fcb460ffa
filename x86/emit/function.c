/* Writes a function: its prologue and epilogues with their CFI, its blocks and its jump tables. */
#include "base/bits.h"
#include "x86/emit/emit.h"

enum {
    SHORT_JUMP_INSTS = 24, /* About so many fit in the reach of a two-byte jump. */
    PAGE_SIZE = 4096,
};

typedef struct {
    X86Function *fn;
    Text *out;

    bool is_open;            /* Whether the unwinding rules so far are those of an open frame. */
    const IrLocation *place; /* The last one written; NULL in a function that has none. */
    bool is_in_body;         /* Whether one has been written after the function's own. */
} Emitter;

static void write_number_line(Text *out, const char *before, int64_t number, const char *after) {
    text_add(out, before);
    text_int(out, number);
    text_add(out, after);
}

static void write_register_line(Text *out, const char *before, uint32_t reg, const char *after) {
    text_add(out, before);
    x86_write_register(out, reg, 8);
    text_add(out, after);
}

/* Tells unwinders how far the stack pointer is from the caller's, unless %rbp tells them. */
static void note_depth(const Emitter *e, int64_t depth) {
    if (!e->fn->frame.has_pointer)
        write_number_line(e->out, "\t.cfi_def_cfa_offset ", depth, "\n");
}

static void note_saved(const Emitter *e, uint32_t reg, int64_t depth) {
    write_register_line(e->out, "\t.cfi_offset ", reg, "");
    write_number_line(e->out, ", ", -depth, "\n");
}

/* Tells unwinders of a frame that other code than the lines above has opened, or left unopened. */
static void describe_frame(Emitter *e, bool is_open) {
    const X86Frame *frame = &e->fn->frame;
    int64_t depth = frame->has_pointer ? 16 : 8;
    e->is_open = is_open;
    if (frame->has_pointer)
        text_add(e->out, is_open ? "\t.cfi_def_cfa %rbp, 16\n\t.cfi_offset %rbp, -16\n"
                                 : "\t.cfi_def_cfa %rsp, 8\n\t.cfi_restore %rbp\n");
    for (uint32_t reg = 0; reg < XMM0; reg++) {
        if (frame->pushed >> reg & 1 && is_open)
            note_saved(e, reg, depth += 8);
        else if (frame->pushed >> reg & 1)
            write_register_line(e->out, "\t.cfi_restore ", reg, "\n");
    }
    note_depth(e, is_open ? depth + (int64_t)frame->size : 8);
}

/* Touches each page that the frame will take, from the top down, so that the frame cannot step over
 * the stack's guard page. Leaves every register as it was: the prologue may come late. */
static void write_probes(const Emitter *e, int64_t depth) {
    const X86Frame *frame = &e->fn->frame;
    int64_t reach = (int64_t)((frame->size + frame->align) / PAGE_SIZE * PAGE_SIZE);
    if (!reach)
        return;
    text_add(e->out, "\tpushq %r11\n");
    note_depth(e, depth + 8);
    write_number_line(e->out, "\tleaq ", -reach, "(%rsp), %r11\n");
    if (!frame->has_pointer)
        write_number_line(e->out, "\t.cfi_def_cfa %r11, ", depth + 8 + reach, "\n");

    write_number_line(e->out, "1:\n\tsubq $", PAGE_SIZE, ", %rsp\n\tcmpb $0, (%rsp)\n");
    text_add(e->out, "\tcmpq %r11, %rsp\n\tjne 1b\n");

    write_number_line(e->out, "\taddq $", reach, ", %rsp\n");
    if (!frame->has_pointer)
        write_number_line(e->out, "\t.cfi_def_cfa %rsp, ", depth + 8, "\n");
    text_add(e->out, "\tpopq %r11\n");
    note_depth(e, depth);
}

static void write_prologue(Emitter *e) {
    const X86Frame *frame = &e->fn->frame;
    int64_t depth = frame->has_pointer ? 16 : 8;
    e->is_open = true;
    if (frame->has_pointer)
        text_add(e->out, "\tpushq %rbp\n\t.cfi_def_cfa_offset 16\n\t.cfi_offset %rbp, -16\n"
                         "\tmovq %rsp, %rbp\n\t.cfi_def_cfa_register %rbp\n");
    for (uint32_t reg = 0; reg < XMM0; reg++) {
        if (!(frame->pushed >> reg & 1))
            continue;
        write_register_line(e->out, "\tpushq ", reg, "\n");
        note_depth(e, depth += 8);
        note_saved(e, reg, depth);
    }
    if (e->fn->ir->signature->attributes & ATTR_PROBES_STACK)
        write_probes(e, depth);
    if (frame->size) {
        write_number_line(e->out, "\tsubq $", (int64_t)frame->size, ", %rsp\n");
        note_depth(e, depth + (int64_t)frame->size);
    }
    if (frame->align > 16)
        write_number_line(e->out, "\tandq $", -(int64_t)frame->align, ", %rsp\n");
}

static void write_epilogue(const Emitter *e) {
    const X86Frame *frame = &e->fn->frame;
    int64_t pushed = 8L * __builtin_popcount(frame->pushed);
    if (frame->has_pointer && pushed) {
        write_number_line(e->out, "\tleaq ", -pushed, "(%rbp), %rsp\n");
    } else if (frame->size && !frame->has_pointer) {
        write_number_line(e->out, "\taddq $", (int64_t)frame->size, ", %rsp\n");
        note_depth(e, pushed + 8);
    }
    for (uint32_t reg = XMM0; reg--;) {
        if (frame->pushed >> reg & 1) {
            write_register_line(e->out, "\tpopq ", reg, "\n");
            note_depth(e, pushed);
            pushed -= 8;
        }
    }
    if (frame->has_pointer)
        text_add(e->out, frame->pushed ? "\tpopq %rbp\n\t.cfi_def_cfa %rsp, 8\n"
                                       : "\tleave\n\t.cfi_def_cfa %rsp, 8\n");
}

static bool marks_targets(const Emitter *e) {
    return e->fn->ir->module->flags & MODULE_MARKS_TARGETS;
}

static bool avoids_plt(const Emitter *e) {
    return e->fn->ir->module->flags & MODULE_NO_PLT;
}

/* Those of the call in the IR, which include its callee's. */
static uint32_t call_attributes(const X86Inst *call) {
    return call->origin && call->origin->op == IR_CALL ? call->origin->signature->attributes : 0;
}

static void write_direct_call(const Emitter *e, const char *mnemonic, const IrGlobal *callee) {
    bool is_eager = callee->signature && callee->signature->attributes & ATTR_NO_PLT;
    const char *before = "", *after = "\n";
    if (!x86_is_local(callee) && (is_eager || avoids_plt(e))) {
        before = "*";
        after = "@GOTPCREL(%rip)\n";
    } else if (!x86_is_local(callee)) {
        after = "@PLT\n";
    }
    text_format(e->out, "\t%s %s", mnemonic, before);
    x86_write_reference(e->out, e->fn->ir->module, callee);
    text_add(e->out, after);
}

static void write_call(const Emitter *e, const char *mnemonic, const X86Inst *inst) {
    bool is_untracked = call_attributes(inst) & ATTR_UNTRACKED && marks_targets(e);
    if (inst->place.anchor == AT_GLOBAL)
        write_direct_call(e, mnemonic, inst->place.global);
    else
        text_format(e->out, "\t%s%s *%%r11\n", is_untracked ? "notrack " : "", mnemonic);

    if (call_attributes(inst) & ATTR_RETURNS_TWICE && marks_targets(e))
        text_add(e->out, "\tendbr64\n"); /* longjmp comes back by an indirect jump. */
}

/* The linker rewrites exactly these sequences, padding included. */
static void write_thread_call(const Emitter *e, const X86Inst *inst) {
    text_add(e->out, "\t.byte 0x66\n\tleaq ");
    x86_write_reference(e->out, e->fn->ir->module, inst->place.global);
    text_add(e->out, "@TLSGD(%rip), %rdi\n");
    text_add(e->out, avoids_plt(e) ? "\t.byte 0x66, 0x48\n" : "\t.byte 0x66, 0x66, 0x48\n");
    write_direct_call(e, "callq", &(IrGlobal){.name = "__tls_get_addr"});
}

static void write_guard_check(const Emitter *e, const X86Inst *inst) {
    x86_write_inst(e->out, e->fn, inst);
    text_add(e->out, "\tje 1f\n");
    write_direct_call(e, "callq", &(IrGlobal){.name = "__stack_chk_fail"});
    text_add(e->out, "1:\n");
}

/* Moves the stack pointer down to the operand, and touches each page on the way. */
static void write_probed_move(const Emitter *e, const X86Inst *inst) {
    write_number_line(e->out, "1:\n\tcmpb $0, (%rsp)\n\tsubq $", PAGE_SIZE, ", %rsp\n");
    write_register_line(e->out, "\tcmpq ", inst->uses_at[USE_A], ", %rsp\n\tja 1b\n");
    x86_write_inst(e->out, e->fn, inst);
    text_add(e->out, "\tcmpb $0, (%rsp)\n");
}

static void write_exit(const Emitter *e, const X86Inst *inst, bool is_last) {
    bool changes_rules = !is_last && e->is_open;
    text_add(e->out, changes_rules ? "\t.cfi_remember_state\n" : "");
    if (e->is_open)
        write_epilogue(e);
    if (inst->op == X86_RET)
        text_add(e->out, "\tretq\n");
    else
        write_call(e, "jmp", inst);
    text_add(e->out, changes_rules ? "\t.cfi_restore_state\n" : "");
}

/* With no `out` yet, only notes that the target needs a label. */
static void write_jump(const Emitter *e, const char *condition, X86Block *target) {
    target->has_label = true;
    if (!e->out)
        return;
    text_add(e->out, "\tj");
    text_add(e->out, condition);
    x86_write_block_label(e->out, e->fn, " .LBB", target);
    text_char(e->out, '\n');
}

static void write_jumps(const Emitter *e, const X86Block *block, const X86Block *next) {
    X86Block *yes = block->succs.items[0], *no = VEC_LAST(block->succs);
    X86Condition condition = block->last->condition;
    if (yes != no) {
        bool is_pair = condition >= CC_E_AND_NP;
        if (is_pair ? condition == CC_E_AND_NP
                    : yes == next || (no != next && block->odds < 0.5F)) {
            SWAP(yes, no);
            condition ^= 1;
        }
        write_jump(e, x86_condition_names[is_pair ? CC_NE : condition], yes);
        if (is_pair)
            write_jump(e, "p", yes);
    }
    if (no != next)
        write_jump(e, "mp", no);
}

/* A division of 64 bits takes three times as long as one of 32, so it first looks whether both
 * operands fit in those. */
static void write_division(const Emitter *e, const X86Inst *inst) {
    bool tries_narrow = inst->size == 8;
    if (tries_narrow) {
        write_register_line(e->out, "\tmovq %rax, %rdx\n\torq ", inst->uses_at[USE_B], ", %rdx\n");
        text_add(e->out, "\tshrq $32, %rdx\n\tjne 1f\n\tdivl ");
        x86_write_register(e->out, inst->uses_at[USE_B], 4);
        text_add(e->out, "\n\tjmp 2f\n1:\n");
    }
    if (inst->op == X86_UDIV || inst->op == X86_UREM)
        text_add(e->out, "\txorl %edx, %edx\n");
    else
        text_add(e->out, inst->size == 8 ? "\tcqto\n" : "\tcltd\n");
    x86_write_inst(e->out, e->fn, inst);
    text_add(e->out, tries_narrow ? "2:\n" : "");
}

static void write_inst(const Emitter *e, const X86Inst *inst, const X86Block *next) {
    Text *out = e->out;
    switch (inst->op) {
    case X86_RESULT: return;
    case X86_JUMP:
    case X86_BRANCH: write_jumps(e, inst->block, next); return;
    case X86_CALL: write_call(e, "callq", inst); return;
    case X86_RET:
    case X86_TAIL_CALL: write_exit(e, inst, !next); return;
    case X86_TLS_CALL: write_thread_call(e, inst); return;
    case X86_CHECK_GUARD: write_guard_check(e, inst); return;
    case X86_PROBE_STACK: write_probed_move(e, inst); return;
    case X86_UDIV:
    case X86_UREM:
    case X86_SDIV:
    case X86_SREM: write_division(e, inst); return;
    default: break;
    }
    x86_write_inst(out, e->fn, inst);
}

/* Skylake keeps no code in its micro-op cache from a 32-byte line where a branch, with the compare
 * fused to it, touches the end. This pads if about so few bytes are left. */
static void keep_branch_in_line(Text *out, const X86Inst *first, const X86Inst *branch,
                                bool is_near) {
    int64_t length = is_near ? 2 : 6;
    if (first != branch)
        length += 3 + (first->immediate != 0) + 3 * (first->immediate != (int8_t)first->immediate) +
                  2 * (first->folded != 0);
    write_number_line(out, "\t.p2align 5,,", length, "\n");
}

/* Other cores only pay for the padding. Unless the code is for Skylake, it is kept for loops of one
 * block, which would lose most. */
static bool wants_branch_in_line(const X86Function *fn, const X86Block *block) {
    const X86Loop *loop = block->loop;
    if (block->last->op != X86_BRANCH || !loop || loop->height || block->is_rare)
        return false;

    const char *tune = fn->backend->tune;
    if (tune && strcmp(tune, "generic") != 0)
        return strcmp(tune, "skylake") == 0;
    return block->succs.items[0] == block || block->succs.items[1] == block;
}

/* An instruction with no line of its own stays with the line before it. */
static void note_location(Emitter *e, const X86Inst *inst) {
    if (!e->place || !inst->origin)
        return;
    const IrLocation *place = ir_location_at(e->fn->ir->module, inst->origin->span);
    if (!place || !place->line || place == e->place)
        return;
    x86_write_location(e->out, place, e->is_in_body ? "" : " prologue_end");
    e->place = place;
    e->is_in_body = true;
}

static void write_block(Emitter *e, const X86Block *block, const X86Block *next, X86Lines *lines) {
    if (e->is_open != (block->in_frame && !block->opens_frame))
        describe_frame(e, !e->is_open);
    if (block->aligned)
        text_add(e->out, "\t.p2align 4\n");
    if (block->has_label) {
        x86_write_block_label(e->out, e->fn, ".LBB", block);
        text_add(e->out, ":\n");
    }
    if (block->opens_frame)
        write_prologue(e);
    const X86Inst *branch = block->last, *fused = NULL;
    if (wants_branch_in_line(e->fn, block))
        fused = branch->prev && x86_is(branch->prev, X86_SETS_FLAGS) ? branch->prev : branch;
    uint32_t count = 0;
    X86_EACH_INST (inst, block) {
        if (inst == fused)
            keep_branch_in_line(e->out, fused, branch,
                                count < SHORT_JUMP_INSTS && block->loop->header == block);
        count++;
        note_location(e, inst);
        size_t offset = e->out->length;
        write_inst(e, inst, next);
        const IrValue *origin = inst->origin;
        if (lines && origin && origin->span.length && e->out->length > offset)
            VEC_PUSH(lines->arena, lines->lines,
                     {offset, origin->span, origin->lane_spans, ir_lane_span_count(origin)});
    }
}

/* It shares the comdat of its function, so that the linker may drop both. */
static void write_table(const Emitter *e, const X86Block *block) {
    IrGlobal table = *e->fn->ir->global;
    table.section = NULL;
    x86_write_section(e->out, e->fn->ir->module, &table, SECTION_ADDRESSES);
    x86_write_block_label(e->out, e->fn, "\t.p2align 3\n.LJT", block);
    text_add(e->out, ":\n");
    VEC_EACH (entry, block->table) {
        x86_write_block_label(e->out, e->fn, "\t.quad .LBB", block->succs.items[entry]);
        text_char(e->out, '\n');
    }
}

static void begin_function(Emitter *e) {
    const IrModule *module = e->fn->ir->module;
    const IrGlobal *global = e->fn->ir->global;
    if (!e->out->length)
        x86_declare_files(e->out, module);
    x86_begin_global(e->out, module, global, SECTION_CODE, MAX(global->align, 16));
    e->place = ir_location_at(module, global->span);
    if (e->place) {
        text_format(e->out, ".LFB%u:\n", global->id);
        x86_write_location(e->out, e->place, "");
    }
    text_add(e->out, "\t.cfi_startproc\n");
    if (marks_targets(e))
        text_add(e->out, "\tendbr64\n");
}

static void end_function(const Emitter *e) {
    const IrGlobal *global = e->fn->ir->global;
    if (e->place)
        text_format(e->out, ".LFE%u:\n", global->id);
    x86_write_directive(e->out, "\t.cfi_endproc\n\t.size ", global, "");
    x86_write_directive(e->out, ", .-", global, "\n");
}

static const X86Block *block_after(const X86Function *fn, uint32_t index) {
    return index + 1 < fn->blocks.count ? fn->blocks.items[index + 1] : NULL;
}

void x86_emit(X86Function *fn, Text *out, X86Lines *lines) {
    const IrGlobal *global = fn->ir->global;
    if (global->linkage == LINK_AVAILABLE_EXTERNALLY)
        return;
    Emitter e = {.fn = fn};
    VEC_EACH (block, fn->blocks) {
        if (block->last->op == X86_JUMP || block->last->op == X86_BRANCH)
            write_jumps(&e, block, block_after(fn, block_index));
        VEC_EACH (entry, block->table)
            block->succs.items[entry]->has_label = true;
    }
    e.out = out;
    begin_function(&e);
    VEC_EACH (block, fn->blocks)
        write_block(&e, block, block_after(fn, block_index), lines);
    end_function(&e);
    VEC_EACH (block, fn->blocks)
        if (block->table.count)
            write_table(&e, block);
    text_char(out, '\n');
}

/* Before allocation, says what the assembly leaves implicit: the result, and all that is read. */
static void print_inst(const X86Function *fn, const X86Inst *inst, Text *out) {
    x86_write_inst(out, fn, inst);
    bool has_operands = x86_form(fn, inst)->operand_count;
    if (inst->op == X86_ENTRY)
        return;
    if (has_operands &&
        (fn->is_allocated || !x86_is(inst, X86_TIED | X86_FMA | X86_RAX_TO_RAX | X86_RAX_TO_RDX)))
        return;
    out->length--;
    text_add(out, "  #");
    if (inst->result)
        text_format(out, " %%v%u <-", inst->result);
    if (inst->op == X86_RESULT)
        write_register_line(out, " ", (uint32_t)inst->immediate, "");
    for (uint32_t i = USE_A; i < inst->use_count; i++)
        if (inst->uses[i])
            text_format(out, " %%v%u", inst->uses[i]);
    if (inst == inst->block->last)
        VEC_EACH (succ, inst->block->succs)
            text_format(out, " block%u", succ->id);
    text_char(out, '\n');
}

void x86_print(const X86Function *fn, Text *out) {
    x86_write_symbol(out, fn->ir->global);
    text_add(out, ":\n");
    for (X86Reg reg = 1; reg < fn->regs.count && !fn->is_allocated; reg++)
        if (x86_is_constant(fn, reg))
            x86_write_inst(out, fn, x86_def(fn, reg));
    VEC_EACH (block, fn->blocks) {
        text_format(out, "block%u:  # runs %.3g times\n", block->id, (double)block->frequency);
        X86_EACH_INST (inst, block)
            print_inst(fn, inst, out);
    }
}
