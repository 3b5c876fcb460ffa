/* The table of instructions, and the making and linking of them. */
#include "x86/machine/code.h"

#include "base/bits.h"

#define AS_INFO(op, ...) [X86_##op] = {__VA_ARGS__},
const X86OpInfo x86_op_info[X86_OP_COUNT] = {[X86_NO_OP] = {"", "", 0, "", 0}, X86_OPS(AS_INFO)};

static uint8_t read_number(const char **at) {
    uint8_t number = 0;
    for (; **at >= '0' && **at <= '9'; ++*at)
        number = (uint8_t)(number * 10 + **at - '0');
    return number;
}

static void decode_operands(X86Form *form, const char *at) {
    while (*at) {
        X86Operand operand = {.letter = *at++};
        operand.bytes = read_number(&at);
        if (*at == '/') {
            at++;
            operand.shift = (uint8_t)trailing_zeros(read_number(&at));
        }
        if (operand.letter == 'r' || operand.letter == 'v')
            form->result = operand;
        if (operand.letter == 'm' || *at == '*')
            form->memory = operand;
        at += *at == '*';
        at += *at == ',';
        assert(form->operand_count < COUNT(form->operands));
        form->operands[form->operand_count++] = operand;
    }
}

static void decode_micro_ops(X86Form *form, const char *at) {
    for (; *at; at += *at == ' ') {
        if (*at == 'd') {
            at++;
            form->divider = read_number(&at);
            continue;
        }
        uint8_t ports = 0;
        for (; *at && *at != ' '; at++)
            ports |= *at == '-' ? 0 : 1 << (*at - '0');
        assert(form->micro_op_count < X86_MAX_MICRO_OPS);
        form->ports[form->micro_op_count++] = ports;
    }
}

X86Form x86_decode_form(X86Op op) {
    X86Form form = {0};
    decode_operands(&form, x86_op_info[op].operands);
    decode_micro_ops(&form, x86_op_info[op].micro_ops);
    if (x86_op_info[op].properties & X86_FIXED_RESULT)
        form.result.letter = 'r';
    return form;
}

X86Inst *x86_new_inst(X86Function *fn, X86Op op, uint32_t size, uint32_t use_count) {
    use_count = MAX(use_count, USE_PASSED);
    X86Inst *inst = arena_alloc(&fn->arena, sizeof *inst + use_count * sizeof(X86Reg));
    inst->op = op;
    inst->size = (uint8_t)size;
    inst->use_count = use_count;
    return inst;
}

X86Inst *x86_copy_inst(X86Function *fn, const X86Inst *inst) {
    return arena_copy(&fn->arena, inst, sizeof *inst + inst->use_count * sizeof(X86Reg));
}

X86Reg x86_new_reg(X86Function *fn, X86Inst *def, bool is_vector, uint32_t size) {
    X86RegInfo info = {.def = def,
                       .is_vector = is_vector,
                       .size = (uint8_t)(is_vector ? MAX(size, 4) : 8),
                       .zero_from = 64};
    VEC_PUSH(&fn->arena, fn->regs, info);
    return def->result = fn->regs.count - 1;
}

void x86_insert(X86Block *block, X86Inst *before, X86Inst *inst) {
    inst->block = block;
    inst->next = before;
    inst->prev = before ? before->prev : block->last;
    *(inst->prev ? &inst->prev->next : &block->first) = inst;
    *(before ? &before->prev : &block->last) = inst;
}

void x86_remove(X86Inst *inst) {
    *(inst->prev ? &inst->prev->next : &inst->block->first) = inst->next;
    *(inst->next ? &inst->next->prev : &inst->block->last) = inst->prev;
}

void x86_move(X86Block *block, X86Inst *before, X86Inst *inst) {
    x86_remove(inst);
    x86_insert(block, before, inst);
}

void x86_set_address(X86Inst *inst, X86Address address) {
    inst->uses[USE_BASE] = address.base;
    inst->uses[USE_INDEX] = address.index;
    inst->place = address.place;
}

X86Address x86_address_in(const X86Inst *inst) {
    return (X86Address){inst->uses[USE_BASE], inst->uses[USE_INDEX], inst->place};
}

uint32_t x86_new_slot(X86Function *fn, uint64_t size, uint32_t align) {
    VEC_PUSH(&fn->arena, fn->frame.slots, {.size = size, .align = align});
    return fn->frame.slots.count - 1;
}

uint32_t x86_count_reads(const X86Inst *inst, X86Reg reg) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < inst->use_count; i++)
        count += inst->uses[i] == reg;
    return count;
}

uint32_t *x86_count_uses(const X86Function *fn, Arena *arena) {
    uint32_t *counts = NEW_ARRAY(arena, uint32_t, fn->regs.count);
    VEC_EACH (block, fn->blocks)
        X86_EACH_INST (inst, block)
            for (uint32_t i = 0; i < inst->use_count; i++)
                counts[inst->uses[i]]++;
    return counts;
}

bool x86_same_base(const X86Inst *a, const X86Inst *b) {
    return a->uses[USE_BASE] == b->uses[USE_BASE] && a->uses[USE_INDEX] == b->uses[USE_INDEX] &&
           a->place.anchor == b->place.anchor && a->place.scale == b->place.scale &&
           a->place.slot == b->place.slot;
}

bool x86_may_alias(const X86Function *fn, const X86Inst *a, const X86Inst *b) {
    const X86Place *p = &a->place, *q = &b->place;
    if (!p->region || !q->region || p->is_volatile || q->is_volatile)
        return true;
    if (p->region != q->region)
        return ir_bases_may_alias(fn->aliases, p->region, q->region);
    uint64_t distance = (uint64_t)q->position - (uint64_t)p->position;
    return distance < x86_memory_width(fn, a) || -distance < x86_memory_width(fn, b);
}

bool x86_is_local(const IrGlobal *global) {
    if (global->linkage == LINK_EXTERN_WEAK)
        return false;
    return global->dso_local || global->visibility != VISIBILITY_DEFAULT || ir_is_internal(global);
}
