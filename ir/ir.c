/* Makes, links, copies and frees the parts of a module. */
#include "ir/ir.h"

#include "base/memory.h"

static bool has_name(const void *global, const void *name) {
    return strcmp(((const IrGlobal *)global)->name, name) == 0;
}

IrGlobal *ir_find_global(const IrModule *module, const char *name) {
    return table_find(&module->globals_by_name, hash_bytes(0, name, strlen(name)), has_name, name);
}

IrGlobal *ir_add_global(IrModule *module, const char *name) {
    Arena *arena = &module->arena;
    size_t length = strlen(name);
    void **slot =
        table_slot(arena, &module->globals_by_name, hash_bytes(0, name, length), has_name, name);
    if (!*slot) {
        IrGlobal *global = *slot = NEW(arena, IrGlobal);
        global->name = arena_string(arena, name, length);
        global->id = module->globals.count;
        VEC_PUSH(arena, module->globals, global);
    }
    return *slot;
}

void ir_free_module(IrModule *module) {
    VEC_EACH (global, module->globals)
        ir_free_function(global->body);
    arena_free(&module->arena);
    *module = (IrModule){0};
}

IrFunction *ir_empty_function(IrModule *module, IrGlobal *global) {
    IrFunction *fn = memory_resize(NULL, sizeof *fn);
    *fn = (IrFunction){
        .module = module, .global = global, .signature = global->signature, .value_count = 1};
    fn->params = NEW_ARRAY(&fn->arena, IrValue *, fn->signature->param_count);
    return fn;
}

IrFunction *ir_new_function(IrModule *module, IrGlobal *global) {
    IrFunction *fn = global->body = ir_empty_function(module, global);
    for (uint32_t i = 0; i < fn->signature->param_count; i++) {
        fn->params[i] = ir_new_inst(fn, IR_PARAM, fn->signature->params[i].type, NULL, 0);
        fn->params[i]->index = i;
    }
    return fn;
}

void ir_free_function(IrFunction *fn) {
    if (fn)
        arena_free(&fn->arena);
    memory_free(fn);
}

static void grow_phi(IrFunction *fn, IrValue *phi) {
    if (phi->arg_count >= phi->capacity) {
        phi->capacity = phi->arg_count;
        phi->args = arena_grow(&fn->arena, phi->args, &phi->capacity, sizeof(IrValue *));
    }
    phi->args[phi->arg_count++] = NULL;
}

IrValue *ir_new_inst(IrFunction *fn, IrOp op, const IrType *type, IrValue *const *args,
                     uint32_t arg_count) {
    IrValue *inst = arena_take(&fn->arena, sizeof(IrValue) + arg_count * sizeof(IrValue *));
    memset(inst, 0, sizeof *inst);
    inst->op = op;
    inst->type = type;
    inst->id = fn->value_count++;
    inst->arg_count = arg_count;
    inst->args = (IrValue **)(inst + 1);
    for (uint32_t i = 0; i < arg_count; i++)
        inst->args[i] = args ? args[i] : NULL;
    return inst;
}

IrValue *ir_copy_inst(IrFunction *fn, const IrValue *inst) {
    IrValue *copy = ir_new_inst(fn, inst->op, inst->type, inst->args, inst->arg_count);
    IrValue **args = copy->args;
    *copy = *inst;
    copy->id = fn->value_count - 1;
    copy->args = args;
    copy->block = NULL;
    copy->prev = copy->next = copy->replacement = NULL;
    if (inst->op == IR_PHI)
        copy->capacity = 0;
    if (inst->op == IR_SHUFFLE)
        copy->mask = COPY_ARRAY(&fn->arena, int32_t, inst->mask, inst->type->lanes);
    if (inst->lane_spans)
        copy->lane_spans = COPY_ARRAY(&fn->arena, Span, inst->lane_spans, ir_lane_span_count(inst));
    return copy;
}

void ir_insert(IrBlock *block, IrValue *before, IrValue *inst) {
    assert(!inst->block && (!before || before->block == block));
    inst->block = block;
    inst->next = before;
    inst->prev = before ? before->prev : block->last;
    *(inst->prev ? &inst->prev->next : &block->first) = inst;
    *(before ? &before->prev : &block->last) = inst;
    if (inst->op == IR_PHI && inst->prev == block->last_phi)
        block->last_phi = inst;
}

void ir_remove(IrValue *inst) {
    if (inst == inst->block->last_phi)
        inst->block->last_phi = inst->prev;
    *(inst->prev ? &inst->prev->next : &inst->block->first) = inst->next;
    *(inst->next ? &inst->next->prev : &inst->block->last) = inst->prev;
    inst->block = NULL;
}

void ir_replace(IrValue *old, IrValue *value) {
    assert(old->type == value->type && ir_resolve(value) != old);
    old->replacement = value;
    if (old->block)
        ir_remove(old);
}

IrValue *ir_resolve(IrValue *value) {
    IrValue *end = value;
    while (end->replacement)
        end = end->replacement;
    while (value != end) { /* Shorten the path, so that long chains are walked once. */
        IrValue *next = value->replacement;
        value->replacement = end;
        value = next;
    }
    return end;
}

void ir_resolve_args(IrValue *inst) {
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (inst->args[i]->replacement)
            inst->args[i] = ir_resolve(inst->args[i]);
}

void ir_apply_replacements(IrFunction *fn) {
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            ir_resolve_args(inst);
}

IrValue *ir_first_non_phi(const IrBlock *block) {
    return block->last_phi ? block->last_phi->next : block->first;
}

bool ir_has_byval(const IrSignature *signature) {
    for (uint32_t i = 0; i < signature->param_count; i++)
        if (signature->params[i].attributes & ATTR_BYVAL)
            return true;
    return false;
}

bool ir_reads_memory(const IrValue *inst) {
    if (inst->op == IR_CALL)
        return !(inst->signature->attributes & ATTR_READNONE) || ir_has_byval(inst->signature);
    return ir_op_is(inst->op, OP_READS);
}

bool ir_writes_memory(const IrValue *inst) {
    if (inst->op != IR_CALL)
        return ir_op_is(inst->op, OP_WRITES) || (inst->flags & FLAG_VOLATILE);
    uint32_t known = inst->signature->attributes;
    return !((known & (ATTR_READNONE | ATTR_READONLY)) && (known & ATTR_WILLRETURN) &&
             (known & ATTR_NOUNWIND));
}

bool ir_has_effect(const IrValue *inst) {
    return ir_op_is(inst->op, OP_TERMINATOR) || ir_writes_memory(inst);
}

IrBlock *ir_new_block(IrFunction *fn, const char *name) {
    IrBlock *block = NEW(&fn->arena, IrBlock);
    block->id = fn->blocks.count;
    block->name = name;
    VEC_PUSH(&fn->arena, fn->blocks, block);
    return block;
}

uint32_t ir_pred_index(const IrBlock *block, const IrBlock *pred) {
    uint32_t index = 0;
    while (index < block->preds.count && block->preds.items[index] != pred)
        index++;
    return index;
}

/* Searches the shorter of the two lists, so that a wide switch or a wide join stays linear. */
static bool has_edge(const IrBlock *from, const IrBlock *to) {
    if (to->preds.count < from->succs.count)
        return ir_pred_index(to, from) < to->preds.count;
    VEC_EACH (succ, from->succs)
        if (succ == to)
            return true;
    return false;
}

void ir_add_edge(IrFunction *fn, IrBlock *from, IrBlock *to) {
    if (!has_edge(from, to)) {
        VEC_PUSH(&fn->arena, to->preds, from);
        IR_EACH_PHI (phi, to)
            grow_phi(fn, phi);
    }
    VEC_PUSH(&fn->arena, from->succs, to);
}

void ir_remove_pred(IrBlock *block, const IrBlock *pred) {
    uint32_t index = ir_pred_index(block, pred);
    assert(index < block->preds.count);
    block->preds.items[index] = VEC_LAST(block->preds);
    block->preds.count--;
    IR_EACH_PHI (phi, block)
        phi->args[index] = phi->args[--phi->arg_count];
}

bool ir_has_op(const IrFunction *fn, IrOp op) {
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (inst->op == op)
                return true;
    return false;
}
