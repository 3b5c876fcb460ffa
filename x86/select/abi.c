/* Calls, parameters and results under the System V ABI, as LLVM applies it to IR types.
 *
 * The front end of C has already classified structs, so each part of a value simply takes the next
 * register of its kind, or else the next place on the stack. */
#include "x86/select/scalar.h"

enum {
    GENERAL_ARGUMENTS = 6,
    VECTOR_ARGUMENTS = 8,
    GENERAL_RESULTS = 3,
    VECTOR_RESULTS = 4,
    FLOAT_RESULTS = 2,
    ON_X87 = NOWHERE, /* Where LLVM returns a third and a fourth float. */
    MAX_PASSED = GENERAL_ARGUMENTS + VECTOR_ARGUMENTS + 2,
    MAX_STACK_BYTES = 1 << 28,
};

static const uint8_t argument_registers[GENERAL_ARGUMENTS] = {RDI, RSI, RDX, RCX, R8, R9};
static const uint8_t result_registers[GENERAL_RESULTS] = {RAX, RDX, RCX};

/* Where one part goes. */
typedef struct {
    uint8_t reg, size; /* The register is NOWHERE for the stack. */
    bool is_vector;
    int32_t offset;
} Location;
typedef VEC(Location) Locations;

typedef struct {
    uint32_t general, vector;
    uint64_t stack;
    uint32_t align;
    Locations locations; /* One for each part of each argument; one for all of a byval. */
    Locations results;
    bool in_memory; /* The result goes there, through a pointer that is passed first. */
} Layout;

/* The registers that a call or a return reads. */
typedef struct {
    X86Reg values[MAX_PASSED];
    uint8_t regs[MAX_PASSED];
    uint32_t count, size;
} Passed;

static int32_t take_stack(Layout *layout, uint64_t size, uint32_t align) {
    uint64_t offset = round_up(layout->stack, MAX(align, 8));
    layout->stack = MIN(offset + round_up(size, 8), MAX_STACK_BYTES);
    layout->align = MAX(layout->align, align);
    return (int32_t)offset;
}

static void place_leaf(X86Selector *s, Layout *layout, const IrType *leaf, const IrType *whole,
                       bool is_variadic) {
    bool is_vector = x86_in_vector_register(leaf);
    /* An i128 keeps its halves together, unless it is a member. */
    bool is_pair = whole->kind == TYPE_INT && whole->bits == 128;
    bool splits_pair = is_pair && layout->general + 2 > GENERAL_ARGUMENTS;
    uint32_t size = x86_part_size(leaf);
    for (uint32_t i = 0; i < x86_part_count(leaf); i++) {
        Location at = {.reg = NOWHERE, .size = (uint8_t)size, .is_vector = is_vector};
        if (is_vector && layout->vector < VECTOR_ARGUMENTS && !(size == 32 && is_variadic))
            at.reg = (uint8_t)(XMM0 + layout->vector++);
        else if (!is_vector && layout->general < GENERAL_ARGUMENTS && !splits_pair)
            at.reg = argument_registers[layout->general++];
        else
            at.offset = take_stack(layout, size, is_pair && !i ? 16 : size);
        VEC_PUSH(s->arena, layout->locations, at);
    }
}

/* Returns false if the result goes through memory. */
static bool place_result(X86Selector *s, const IrType *type, Locations *results) {
    if (x86_part_count(type) > MAX_AGGREGATE_PARTS)
        return false;

    X86Leaves leaves = x86_leaves(s, type);
    uint32_t general = 0, vector = 0, on_x87 = 0;
    VEC_EACH (leaf, leaves) {
        bool is_vector = x86_in_vector_register(leaf.type);
        for (uint32_t i = 0; i < x86_part_count(leaf.type); i++) {
            Location at = {ON_X87, (uint8_t)x86_part_size(leaf.type), is_vector, 0};
            if (leaf.type->kind == TYPE_FLOAT && vector >= FLOAT_RESULTS) {
                if (on_x87++ == FLOAT_RESULTS)
                    return false;
            } else if (is_vector ? vector == VECTOR_RESULTS : general == GENERAL_RESULTS) {
                return false;
            } else {
                at.reg = is_vector ? (uint8_t)(XMM0 + vector++) : result_registers[general++];
            }
            VEC_PUSH(s->arena, *results, at);
        }
    }
    return true;
}

static Layout lay_out(X86Selector *s, const IrSignature *signature) {
    Layout layout = {0};
    layout.in_memory = !place_result(s, signature->result.type, &layout.results);
    layout.general = layout.in_memory;
    for (uint32_t i = 0; i < signature->param_count; i++) {
        const IrParam *param = &signature->params[i];
        if (param->attributes & ATTR_BYVAL) {
            uint32_t align = param->align ? param->align : param->pointee->align;
            int32_t offset = take_stack(&layout, MAX(param->pointee->size, 1), align);
            VEC_PUSH(s->arena, layout.locations, {.reg = NOWHERE, .offset = offset});
            continue;
        }
        X86Leaves leaves = x86_leaves(s, param->type);
        VEC_EACH (leaf, leaves)
            place_leaf(s, &layout, leaf.type, param->type, signature->variadic);
    }
    if (layout.stack == MAX_STACK_BYTES)
        x86_refuse(s, "the arguments exceed the limit of %d bytes", MAX_STACK_BYTES);
    return layout;
}

static X86Address on_stack(X86Anchor anchor, int64_t offset) {
    return (X86Address){.place = {.anchor = anchor, .offset = (int32_t)offset}};
}

X86Reg x86_result(X86Selector *s, uint32_t reg, uint32_t size) {
    X86Inst *inst = x86_add_inst(s, X86_RESULT, size, 0, 0, 0, reg);
    return x86_new_reg(s->fn, inst, reg >= XMM0, size);
}

static IrValue *wrap_pointer(X86Selector *s, X86Reg reg) {
    return x86_wrap(s, ir_ptr_type(s->module), &reg);
}

/* Saves the registers that may hold unnamed arguments, where va_arg looks for them. */
static void save_unnamed(X86Selector *s, const Layout *layout) {
    struct X86Scalars *scalars = s->scalars;
    X86Reg general[GENERAL_ARGUMENTS], vector[VECTOR_ARGUMENTS];
    for (uint32_t i = layout->general; i < GENERAL_ARGUMENTS; i++)
        general[i] = x86_result(s, argument_registers[i], 8);
    for (uint32_t i = layout->vector; i < VECTOR_ARGUMENTS; i++)
        vector[i] = x86_result(s, XMM0 + i, 16);
    X86Address area = x86_stack_temporary(s, 8 * GENERAL_ARGUMENTS + 16 * VECTOR_ARGUMENTS, 16);
    for (uint32_t i = layout->general; i < GENERAL_ARGUMENTS; i++)
        x86_store(s, 8, x86_displace(area, 8L * i), general[i]);
    for (uint32_t i = layout->vector; i < VECTOR_ARGUMENTS; i++)
        x86_store(s, 16, x86_displace(area, 8L * GENERAL_ARGUMENTS + 16L * i), vector[i]);
    scalars->saved_registers = area;
    scalars->named_general = layout->general;
    scalars->named_vector = layout->vector;
    scalars->named_stack = layout->stack;
}

void x86_select_va_start(X86Selector *s, IrValue *inst) {
    const struct X86Scalars *scalars = s->scalars;
    if (!s->fn->ir->signature->variadic) {
        x86_refuse(s, "va_start in a function that is not variadic");
        return;
    }
    X86Address list = x86_address(s, inst->args[0]);
    X86Reg stack = x86_address_value(s, on_stack(AT_INCOMING, (int64_t)scalars->named_stack));
    x86_store(s, 4, list, x86_int_constant(s, 8UL * scalars->named_general));
    x86_store(s, 4, x86_displace(list, 4),
              x86_int_constant(s, 8UL * GENERAL_ARGUMENTS + 16UL * scalars->named_vector));
    x86_store(s, 8, x86_displace(list, 8), stack);
    x86_store(s, 8, x86_displace(list, 16), x86_address_value(s, scalars->saved_registers));
}

void x86_select_parameters(X86Selector *s) {
    const IrSignature *signature = s->fn->ir->signature;
    Layout layout = lay_out(s, signature);
    X86Reg *regs = NEW_ARRAY(s->arena, X86Reg, layout.locations.count + 1);

    x86_op(s, X86_ENTRY, 0, 0, 0);
    if (layout.in_memory)
        s->scalars->result_pointer = x86_result(s, RDI, 8);
    VEC_EACH (at, layout.locations)
        if (at.reg != NOWHERE)
            regs[at_index] = x86_result(s, at.reg, at.size);
    s->fn->frame.keeps_pointer = signature->attributes & ATTR_FRAME_POINTER;
    if (signature->variadic)
        save_unnamed(s, &layout);
    x86_place_guard(s);
    VEC_EACH (at, layout.locations) {
        X86Address address = on_stack(AT_INCOMING, at.offset);
        if (at.reg == NOWHERE)
            regs[at_index] = at.size ? x86_load(s, at.is_vector, at.size, address)
                                     : x86_address_value(s, address);
    }
    for (uint32_t i = 0; i < signature->param_count; i++) {
        x86_set_parts(s, s->fn->ir->params[i], regs);
        if (signature->params[i].attributes & ATTR_SRET)
            s->scalars->result_pointer = regs[0];
        regs += x86_part_count(signature->params[i].type);
    }
}

static void pass(Passed *passed, X86Reg value, uint32_t reg, uint32_t size) {
    passed->values[passed->count] = value;
    passed->regs[passed->count++] = (uint8_t)reg;
    passed->size = MAX(passed->size, size);
}

/* Its size is 32 if it passes a ymm register, whose upper half must then be left alone. */
static X86Inst *add_transfer(X86Selector *s, X86Op op, const Passed *passed) {
    X86Inst *inst = x86_new_inst(s->fn, op, passed->size, USE_PASSED + passed->count);
    memcpy(inst->uses + USE_PASSED, passed->values, passed->count * sizeof(X86Reg));
    inst->passed_in = COPY_ARRAY(&s->fn->arena, uint8_t, passed->regs, passed->count);
    inst->origin = s->origin;
    x86_insert(s->block, s->before, inst);
    return inst;
}

static const X86Reg *extended_parts(X86Selector *s, IrValue *value, uint32_t attributes) {
    const IrType *type = value->type;
    bool extends = attributes & (ATTR_ZEROEXT | ATTR_SIGNEXT);
    if (type->kind == TYPE_INT && (extends || type->bits == 1))
        value =
            ir_resize(s->builder, value, type->bits <= 32 ? 32 : (uint32_t)round_up(type->bits, 64),
                      attributes & ATTR_SIGNEXT);
    return x86_parts(s, value);
}

/* Stores what goes on the stack, and lists the rest. */
static void pass_arguments(X86Selector *s, const IrValue *call, const Layout *layout,
                           X86Anchor stack, Passed *passed) {
    const Location *at = layout->locations.items;
    for (uint32_t i = 0; i < call->signature->param_count; i++) {
        const IrParam *param = &call->signature->params[i];
        IrValue *argument = call->args[i + 1];
        if (param->attributes & ATTR_BYVAL) {
            IrValue *copy = wrap_pointer(s, x86_address_value(s, on_stack(stack, at++->offset)));
            x86_write_bytes(s, IR_MEMCPY, copy, argument, param->pointee->size);
            continue;
        }
        const X86Reg *parts = extended_parts(s, argument, param->attributes);
        for (uint32_t n = 0; n < x86_part_count(argument->type); n++, at++) {
            if (at->reg != NOWHERE)
                pass(passed, parts[n], at->reg, at->size);
            else
                x86_store(s, at->size, on_stack(stack, at->offset), parts[n]);
        }
    }
}

static bool is_tail_call(X86Selector *s, const IrValue *call, const Layout *layout) {
    const IrSignature *own = s->fn->ir->signature;
    if (call->flags & FLAG_MUSTTAIL) {
        if (layout->in_memory || own->variadic || ir_has_byval(own))
            x86_refuse(s, "musttail with byval, variadic or large values is not supported");
        return true;
    }
    const IrValue *ret = call->next;
    if (!(call->flags & FLAG_TAIL) || ret->op != IR_RET || layout->stack || layout->in_memory ||
        s->scalars->result_pointer || s->fn->frame.returns_twice || ir_is_aggregate(call->type))
        return false;
    uint32_t promised = own->result.attributes & (ATTR_ZEROEXT | ATTR_SIGNEXT);
    return !ret->arg_count ||
           (ret->args[0] == call && !(promised & ~call->signature->result.attributes));
}

static void take_results(X86Selector *s, const IrValue *call, Locations results) {
    X86Reg *parts = x86_new_parts(s, call);
    VEC_EACH (at, results)
        if (at.reg != ON_X87)
            parts[at_index] = x86_result(s, at.reg, at.size);
    VEC_EACH (at, results) {
        if (at.reg != ON_X87)
            continue;
        X86Address temporary = x86_stack_temporary(s, 8, 8);
        x86_memory_op(s, X86_X87_POP, at.size, temporary, 0, 0);
        parts[at_index] = x86_load(s, true, at.size, temporary);
    }
}

static void reserve(X86Frame *frame, const Layout *layout) {
    frame->outgoing = MAX(frame->outgoing, layout->stack);
    frame->align = MAX(frame->align, layout->align);
}

void x86_reserve_outgoing(X86Selector *s) {
    VEC_EACH (block, s->fn->cfg.order) {
        IR_EACH_INST (inst, block) {
            if (inst->op != IR_CALL)
                continue;
            Layout layout = lay_out(s, inst->signature);
            reserve(&s->fn->frame, &layout);
        }
    }
}

/* The callee may count on the result's alignment, which can be more than the frame has. */
static X86Reg make_room_for(X86Selector *s, const IrType *result) {
    uint32_t slack = MAX(result->align, 16) - 16;
    X86Address room = x86_stack_temporary(s, result->size + slack, 16);
    X86Reg start = x86_address_value(s, x86_displace(room, slack));
    if (!slack)
        return start;
    return x86_op_imm(s, X86_AND_I, 8, start, 0, -(int64_t)result->align);
}

void x86_select_call(X86Selector *s, IrValue *call) {
    X86Frame *frame = &s->fn->frame;
    IrValue *callee = call->args[0];
    bool is_direct = callee->op == IR_ADDRESS && !callee->offset && !callee->global->tls;
    const IrSignature *declared =
        is_direct && callee->global->signature ? callee->global->signature : call->signature;
    frame->returns_twice |=
        (call->signature->attributes | declared->attributes) & ATTR_RETURNS_TWICE;
    Layout layout = lay_out(s, call->signature);
    bool is_tail = is_tail_call(s, call, &layout);
    Passed passed = {0};
    X86Reg memory = layout.in_memory ? make_room_for(s, call->type) : 0;
    if (is_tail)
        x86_check_guard(s);
    if (layout.in_memory)
        pass(&passed, memory, RDI, 8);
    if (!is_direct)
        pass(&passed, x86_reg(s, callee), R11, 8);
    pass_arguments(s, call, &layout, is_tail ? AT_INCOMING : AT_OUTGOING, &passed);
    if (call->signature->variadic)
        pass(&passed, x86_int_constant(s, layout.vector), RAX, 4);
    X86Inst *inst = add_transfer(s, is_tail ? X86_TAIL_CALL : X86_CALL, &passed);
    if (is_direct)
        inst->place = (X86Place){.anchor = AT_GLOBAL, .global = callee->global};
    if (is_tail)
        return;
    frame->has_calls = true;
    reserve(frame, &layout);
    if (layout.in_memory)
        x86_set_same(s, call, ir_load(s->builder, call->type, wrap_pointer(s, memory), 1));
    else
        take_results(s, call, layout.results);
}

void x86_select_return(X86Selector *s, IrValue *ret) {
    Passed passed = {0};
    Locations results = {0};
    x86_check_guard(s);
    IrValue *value = ret->arg_count && !ir_is_undefined(ret->args[0]) ? ret->args[0] : NULL;
    if (ret->arg_count && place_result(s, ret->args[0]->type, &results)) {
        const X86Reg *parts =
            extended_parts(s, ret->args[0], s->fn->ir->signature->result.attributes);
        for (uint32_t i = results.count; i--;) {
            Location at = results.items[i];
            if (at.reg == ON_X87) {
                X86Address temporary = x86_stack_temporary(s, 8, 8);
                x86_store(s, at.size, temporary, parts[i]);
                x86_memory_op(s, X86_X87_PUSH, at.size, temporary, 0, 0);
            } else if (value) {
                pass(&passed, parts[i], at.reg, at.size);
            }
        }
    } else if (s->scalars->result_pointer) {
        if (value)
            ir_store(s->builder, value, wrap_pointer(s, s->scalars->result_pointer), 1);
        x86_flush(s);
        pass(&passed, s->scalars->result_pointer, RAX, 8);
    }
    add_transfer(s, X86_RET, &passed);
}

IrValue *x86_call_library(X86Selector *s, const char *name, const IrType *result,
                          IrValue *const *args, uint32_t count) {
    IrFunction *ir = s->fn->ir;
    IrSignature *signature = NEW(&ir->arena, IrSignature);
    *signature = (IrSignature){.result.type = result,
                               .params = NEW_ARRAY(&ir->arena, IrParam, count),
                               .param_count = count,
                               .fixed_count = count};
    /* The module gains no declaration: the symbol is only a name in the assembly. */
    IrGlobal *global = NEW(&ir->arena, IrGlobal);
    *global =
        (IrGlobal){.kind = GLOBAL_FUNCTION, .name = arena_string(&ir->arena, name, strlen(name))};
    IrValue *call = ir_build(s->builder, IR_CALL, result, NULL, count + 1);
    call->signature = signature;
    call->args[0] = NEW(&ir->arena, IrValue);
    *call->args[0] = (IrValue){.op = IR_ADDRESS, .type = ir_ptr_type(s->module), .global = global};
    for (uint32_t i = 0; i < count; i++) {
        call->args[i + 1] = args[i];
        signature->params[i].type = args[i]->type;
    }
    x86_flush(s);
    return call;
}
