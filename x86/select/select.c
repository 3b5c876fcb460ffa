/* Walks a function's IR and hands each instruction to the file that selects its kind. */
#include "x86/legalize/vector.h"
#include "x86/select/scalar.h"
#include "x86/shuffle/lanes.h"

X86Inst *x86_add_inst(X86Selector *s, X86Op op, uint32_t size, X86Reg a, X86Reg b, X86Reg c,
                      int64_t immediate) {
    X86Inst *inst = x86_new_inst(s->fn, op, size, 0);
    inst->uses[USE_A] = a;
    inst->uses[USE_B] = b;
    inst->uses[USE_C] = c;
    inst->immediate = immediate;
    inst->origin = s->origin;
    x86_insert(s->block, s->before, inst);
    X86Operand result = x86_form(s->fn, inst)->result;
    if (!result.letter)
        return inst;
    uint32_t width = x86_operand_width(result, size);
    x86_new_reg(s->fn, inst, result.letter == 'v', width);
    if (op == X86_LOAD8 || op == X86_MOVZB)
        x86_zero_from(s, inst->result, 8);
    else if (op == X86_LOAD16 || op == X86_MOVZW)
        x86_zero_from(s, inst->result, 16);
    else if (result.letter == 'r' && width == 4)
        x86_zero_from(s, inst->result, 32);
    return inst;
}

X86Reg x86_op(X86Selector *s, X86Op op, uint32_t size, X86Reg a, X86Reg b) {
    return x86_add_inst(s, op, size, a, b, 0, 0)->result;
}

X86Reg x86_op_imm(X86Selector *s, X86Op op, uint32_t size, X86Reg a, X86Reg b, int64_t immediate) {
    return x86_add_inst(s, op, size, a, b, 0, immediate)->result;
}

X86Inst *x86_memory_op(X86Selector *s, X86Op op, uint32_t size, X86Address address, X86Reg a,
                       X86Reg b) {
    X86Inst *inst = x86_add_inst(s, op, size, a, b, 0, 0);
    x86_set_address(inst, address);
    return inst;
}

void x86_refuse(X86Selector *s, const char *format, ...) {
    Span span = s->origin && s->origin->span.length ? s->origin->span : s->fn->ir->global->span;
    va_list arguments;
    va_start(arguments, format);
    if (s->scalars->diags && !s->scalars->failed)
        diag_verror(s->scalars->diags, span, format, arguments);
    va_end(arguments);
    s->scalars->failed = true;
}

bool x86_leaves_block(const X86Selector *s, const IrValue *value) {
    for (uint32_t n = 0; n < ir_use_count(&s->uses, value); n++) {
        const IrValue *user = ir_user(&s->uses, value, n);
        if (user->op == IR_PHI || user->block != value->block)
            return true;
    }
    return false;
}

static bool touches_vector(const IrValue *inst) {
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (ir_is_vector(inst->args[i]->type))
            return true;
    return ir_is_vector(inst->type) || inst->op == IR_MACHINE;
}

static void select_scalar(X86Selector *s, IrValue *inst) {
    const IrType *first = inst->arg_count ? inst->args[0]->type : inst->type;
    switch (inst->op) {
    case IR_GEP: x86_select_gep(s, inst); return;
    case IR_SELECT: x86_select_choice(s, inst); return;
    case IR_ICMP:
    case IR_FCMP: x86_set_reg(s, inst, x86_set_if(s, x86_test(s, inst))); return;
    case IR_FREEZE: /* No instruction here makes two readers see different bits. */
    case IR_THREAD_ADDRESS: x86_set_same(s, inst, inst->args[0]); return;
    case IR_VA_START: x86_select_va_start(s, inst); return;
    default: break;
    }
    if (inst->op == IR_ALLOCA || ir_op_is(inst->op, OP_READS | OP_WRITES))
        x86_select_memory(s, inst);
    else if (ir_is_float(inst->type) || ir_is_float(first))
        x86_select_float(s, inst);
    else if (x86_is_wide(inst->type) || x86_is_wide(first))
        x86_select_wide(s, inst);
    else
        x86_select_integer(s, inst);
}

void x86_select_inst(X86Selector *s, IrValue *inst) {
    const IrValue *outer = s->origin;
    IrBuilder builder = *s->builder;
    s->origin = inst;
    s->builder->span = inst->span;
    s->builder->lane_spans = inst->lane_spans;
    s->builder->lane_count = ir_lane_span_count(inst);
    if (inst->op == IR_CALL)
        x86_select_call(s, inst);
    else if (inst->op == IR_RET)
        x86_select_return(s, inst);
    else if (ir_op_is(inst->op, OP_TERMINATOR))
        x86_select_branch(s, inst);
    else if (inst->op == IR_EXTRACT_VALUE || inst->op == IR_INSERT_VALUE)
        x86_select_member(s, inst);
    else if (touches_vector(inst) || (inst->op == IR_STORE && x86_is_stored_lane(s, inst->args[0])))
        x86_select_vector(s, inst);
    else
        select_scalar(s, inst);
    x86_flush(s);
    *s->builder = builder;
    s->origin = outer;
}

/* Whether its users will take it in, so that it needs no register. */
static bool is_absorbed(const X86Selector *s, const IrValue *inst) {
    if (inst->op == IR_GEP)
        return !ir_is_vector(inst->type) && x86_only_addresses(s, inst);
    const IrValue *user = x86_is_compare(inst) ? x86_only_user(s, inst) : NULL;
    return user && user->op == IR_BRANCH;
}

void x86_flush(X86Selector *s) {
    IrBlock *scratch = &s->scalars->scratch;
    IrValue *first = scratch->first;
    scratch->first = scratch->last = NULL; /* What these expand into starts a list of its own. */
    for (IrValue *inst = first; inst; inst = inst->next)
        x86_select_inst(s, inst);
}

static void make_phis(X86Selector *s, IrBlock *block, X86Block *start) {
    IR_EACH_PHI (phi, block) {
        X86Reg *parts = x86_new_parts(s, phi);
        X86Leaves leaves = x86_leaves(s, phi->type);
        VEC_EACH (leaf, leaves) {
            for (uint32_t i = 0; i < x86_part_count(leaf.type); i++) {
                uint32_t size = x86_part_size(leaf.type);
                X86Inst *inst = x86_new_inst(s->fn, X86_PHI, size, USE_A + block->preds.count);
                inst->origin = phi;
                x86_insert(start, NULL, inst);
                *parts++ = x86_new_reg(s->fn, inst, x86_in_vector_register(leaf.type), size);
            }
        }
    }
}

static void check_size(X86Selector *s, const IrValue *value) {
    if (ir_is_aggregate(value->type) && x86_part_count(value->type) > MAX_AGGREGATE_PARTS)
        x86_refuse(s, "an aggregate value exceeds the limit of %d registers", MAX_AGGREGATE_PARTS);
}

/* Checks the limit on aggregates ahead, so that no other code meets a huge one. */
static bool check_aggregates(X86Selector *s, IrBlock *block) {
    IR_EACH_INST (inst, block) {
        s->origin = inst;
        if (inst->op == IR_STORE &&
            (inst->args[0]->op == IR_ZEROS || ir_is_undefined(inst->args[0])))
            continue;
        for (uint32_t i = 0; i < inst->arg_count; i++)
            check_size(s, inst->args[i]);
        check_size(s, inst);
    }
    s->origin = NULL;
    return !s->scalars->failed;
}

static void make_blocks(X86Selector *s) {
    X86Function *fn = s->fn;
    X86BlockState *states = s->scalars->blocks;
    for (uint32_t i = 0; i < fn->ir->signature->param_count; i++)
        check_size(s, fn->ir->params[i]);
    VEC_EACH (block, fn->cfg.order) {
        if (!check_aggregates(s, block))
            return;
        states[block->id].start = x86_new_block(fn, block, false);
        VEC_EACH (pred, block->preds)
            VEC_PUSH(s->arena, states[pred->id].edges, {block, pred_index});
        if (block->preds.count > 1)
            make_phis(s, block, states[block->id].start);
    }
}

static void select_block(X86Selector *s, IrBlock *block) {
    s->block = s->scalars->blocks[block->id].start;
    if (!block->preds.count)
        x86_select_parameters(s);
    IR_EACH_INST (inst, block) {
        if (s->scalars->failed || (s->block->last && s->block->last->op == X86_TAIL_CALL))
            return;
        if (inst->op == IR_PHI && block->preds.count == 1)
            x86_set_same(s, inst, inst->args[0]);
        else if (inst->op != IR_PHI && !is_absorbed(s, inst))
            x86_select_inst(s, inst);
    }
}

static X86Function *new_function(X86Backend *backend, IrFunction *ir) {
    Arena arena = {0};
    X86Function *fn = NEW(&arena, X86Function);
    *fn = (X86Function){.arena = arena, .backend = backend, .ir = ir};
    /* The prologue aligns a frame only if it asks for more than the 16 bytes of the ABI. */
    fn->frame.align = ir->signature->attributes & ATTR_REALIGNS ? 32 : 16;
    fn->cfg = ir_analyze_cfg(ir, &fn->arena);
    x86_prepare_loops(ir, &fn->cfg);
    fn->aliases = ir_analyze_aliases(ir, &fn->arena);
    VEC_PUSH(&fn->arena, fn->regs, {0});
    x86_new_slot(fn, 0, 1);
    return fn;
}

X86Function *x86_select(X86Backend *backend, IrFunction *ir, Diagnostics *diags) {
    x86_prepare_branches(ir);
    x86_prepare_indices(ir);

    Arena arena = {0};
    struct X86Scalars scalars = {.diags = diags,
                                 .blocks = NEW_ARRAY(&arena, X86BlockState, ir->blocks.count)};
    IrBuilder builder = {.fn = ir, .block = &scalars.scratch};
    X86Function *fn = new_function(backend, ir);
    X86Selector s = {.fn = fn,
                     .module = ir->module,
                     .arena = &arena,
                     .uses = ir_find_uses(ir, &arena),
                     .builder = &builder,
                     .scalars = &scalars};
    make_blocks(&s);
    VEC_EACH (block, s.fn->cfg.order)
        if (!scalars.failed)
            select_block(&s, block);
    if (!scalars.failed) {
        x86_finish_shuffles(&s);
        x86_analyze_flow(s.fn);
    }
    arena_free(&arena);
    if (!scalars.failed)
        return s.fn;
    x86_free_function(s.fn);
    return NULL;
}
