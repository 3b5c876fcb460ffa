/* Copies a region into a function of its own. */
#include "ir/outline.h"

#include "ir/clone.h"

enum { CONTEXT_DEPTH = 4, MOST_EXIT_STORES = 4096 };

typedef struct {
    IrOutliner *outliner;
    IrOutline outline;
    IrBlock *head, *entry;
    VEC(IrParam) declarations;
    IrValues params;
    Table imports; /* By id: what stands for a value from outside. */
} Copier;

IrOutliner ir_new_outliner(IrFunction *fn, Arena *arena) {
    IrOutliner outliner = {fn,
                           arena,
                           ir_analyze_cfg(fn, arena),
                           ir_find_uses(fn, arena),
                           ir_analyze_aliases(fn, arena),
                           .is_reducible = true};
    outliner.copies = NEW_ARRAY(arena, IrValue *, fn->value_count);
    outliner.twins = NEW_ARRAY(arena, IrBlock *, fn->blocks.count);
    outliner.is_input = NEW_ARRAY(arena, bool, fn->value_count);
    VEC_EACH (block, outliner.cfg.order)
        outliner.is_reducible &= !ir_enters_irregular_cycle(&outliner.cfg, block);
    return outliner;
}

bool ir_can_outline(const IrValue *inst) {
    if (inst->op == IR_CALL)
        return !(inst->flags & FLAG_MUSTTAIL) &&
               !(inst->signature->attributes & ATTR_RETURNS_TWICE);
    if (inst->op == IR_ALLOCA)
        return ir_is_static_slot(inst);
    return inst->op != IR_VA_START && inst->op != IR_STACK_SAVE && inst->op != IR_STACK_RESTORE;
}

static bool lies_inside(const Copier *c, const IrValue *value) {
    if (!value->block || !c->outliner->twins[value->block->id] || ir_is_static_slot(value))
        return false;
    return value->op != IR_PHI || value->block != c->head || c->outline.region.starts_loop;
}

static bool is_used_outside(const Copier *c, const IrValue *value) {
    const IrUses *uses = &c->outliner->uses;
    for (uint32_t n = 0; n < ir_use_count(uses, value); n++)
        if (!lies_inside(c, ir_user(uses, value, n)))
            return true;
    return c->outliner->is_input[value->id];
}

/* A stack slot that serves the region alone moves into it, unless the region may run again. */
static bool is_own_slot(const Copier *c, const IrValue *value) {
    const IrLoop *around = c->outliner->cfg.info[c->head->id].loop;
    if (c->outline.region.starts_loop)
        around = around->parent;
    return ir_is_static_slot(value) && !around && c->outliner->is_reducible &&
           !is_used_outside(c, value);
}

/* Addresses, casts and steps by a constant are computed again in the copy, so that it knows which
 * pointers are neighbours and how wide a number is. */
static bool is_context(const Copier *c, const IrValue *value) {
    const IrCfg *cfg = &c->outliner->cfg;
    const IrLoop *loop = value->block ? cfg->info[value->block->id].loop : NULL;
    if (!value->block || (loop && !ir_loop_contains(cfg, loop, c->head)) ||
        ir_is_vector(value->type))
        return false;
    if (value->op == IR_GEP || value->op == IR_ZEXT || value->op == IR_SEXT || value->op == IR_FNEG)
        return true;
    return value->arg_count == 2 && ir_op_is(value->op, OP_LANEWISE) && ir_is_int(value->type) &&
           !ir_op_is(value->op, OP_TRAPS) && ir_is_constant(value->args[1]);
}

static IrValue *import(Copier *c, IrValue *value, uint32_t depth);

static IrParam declare_pointer(Copier *c, IrValue *pointer) {
    IrAliases *aliases = c->outliner->aliases;
    IrParam param = {pointer->type, .dereferenceable = ir_known_size(aliases, pointer)};
    IrValue *object = ir_object_of(aliases, pointer);
    if (object->op != IR_PARAM && object->op != IR_ALLOCA) {
        param.is_opaque = true;
    } else if (object != pointer) {
        c->outliner->is_input[object->id] = true;
        const IrValue *owner = import(c, object, 0);
        param.derived_from = 1 + owner->index;
    } else if (ir_is_local(aliases, object)) {
        param.attributes = ATTR_NOALIAS;
        param.escapes = !ir_is_private(aliases, &(IrBase){.object = object});
    }
    return param;
}

static IrValue *new_parameter(Copier *c, IrValue *value) {
    Arena *arena = c->outliner->arena;
    IrParam declaration = {.type = value->type};
    if (value->type->kind == TYPE_PTR)
        declaration = declare_pointer(c, value);

    IrValue *param = ir_new_inst(c->outline.fn, IR_PARAM, value->type, NULL, 0);
    param->index = c->params.count;
    param->name = value->name;
    param->span = value->span;
    VEC_PUSH(arena, c->declarations, declaration);
    VEC_PUSH(arena, c->params, param);
    VEC_PUSH(arena, c->outline.inputs, value);
    return param;
}

static IrValue *import(Copier *c, IrValue *value, uint32_t depth) {
    if (ir_is_constant(value))
        return value;
    if (lies_inside(c, value))
        return c->outliner->copies[value->id];
    IrValue *copy = table_get(&c->imports, value->id);
    if (copy)
        return copy;

    if (is_own_slot(c, value) || (depth && is_context(c, value))) {
        copy = ir_copy_inst(c->outline.fn, value);
        for (uint32_t n = 0; n < copy->arg_count; n++)
            copy->args[n] = import(c, copy->args[n], depth - 1);
        ir_insert(c->entry, c->entry->last, copy);
    } else {
        copy = new_parameter(c, value);
    }
    table_put(c->outliner->arena, &c->imports, value->id, copy);
    return copy;
}

static bool leaves(const Copier *c, const IrBlock *to) {
    return !c->outliner->twins[to->id] || (to == c->head && !c->outline.region.starts_loop);
}

static void copy_instructions(Copier *c, const IrBlock *block) {
    IrOutliner *outliner = c->outliner;
    IR_EACH_INST (inst, block) {
        if (!lies_inside(c, inst))
            continue;
        outliner->copies[inst->id] = ir_copy_inst(c->outline.fn, inst);
        ir_insert(outliner->twins[block->id], NULL, outliner->copies[inst->id]);
        if (is_used_outside(c, inst))
            VEC_PUSH(outliner->arena, c->outline.outputs, inst);
    }
}

static void store_outside(const Copier *c, IrBuilder *b, IrValue *value, uint32_t place) {
    IrModule *module = b->fn->module;
    IrValue *address = ir_const_address(module, ir_ptr_type(module), c->outliner->outside,
                                        (int64_t)place * IR_OUTPUT_SPACING);
    ir_store(b, value, address, 1)->flags = FLAG_VOLATILE;
}

static IrBlock *build_exit(Copier *c, IrEdge edge) {
    IrFunction *fn = c->outline.fn;
    IrBuilder b = {.fn = fn, .block = ir_new_block(fn, NULL)};
    VEC_PUSH(&fn->arena, b.block->preds, c->outliner->twins[edge.from->id]);
    VEC_EACH (output, c->outline.outputs)
        if (ir_dominates(&c->outliner->cfg, output->block, edge.from))
            store_outside(c, &b, c->outliner->copies[output->id], 1 + output_index);

    store_outside(c, &b, ir_const(fn->module, ir_int_type(fn->module, 32), c->outline.exits.count),
                  0);
    VEC_PUSH(c->outliner->arena, c->outline.exits, edge);
    const IrType *type = fn->signature->result.type;
    IrValue *result = type->kind == TYPE_VOID ? NULL : ir_poison(fn->module, type);
    ir_build(&b, IR_RET, ir_void_type(fn->module), &result, result != NULL);
    return b.block;
}

static void copy_edges(Copier *c, IrBlock *block) {
    IrBlock **twins = c->outliner->twins, *twin = twins[block->id];
    Arena *arena = &c->outline.fn->arena;
    if (block == c->head && !c->outline.region.starts_loop)
        VEC_PUSH(arena, twin->preds, c->entry);
    else
        VEC_EACH (pred, block->preds)
            VEC_PUSH(arena, twin->preds, twins[pred->id] ? twins[pred->id] : c->entry);

    Table exits = {0};
    VEC_EACH (succ, block->succs) {
        void **target = table_at(c->outliner->arena, &exits, succ->id);
        if (!*target)
            *target = leaves(c, succ) ? build_exit(c, (IrEdge){block, succ}) : twins[succ->id];
        VEC_PUSH(arena, twin->succs, *target);
    }
}

static void start_copy(Copier *c, IrSignature *signature) {
    IrOutliner *outliner = c->outliner;
    IrModule *module = outliner->fn->module;
    if (!outliner->outside) {
        outliner->outside = NEW(&module->arena, IrGlobal);
        *outliner->outside = (IrGlobal){.name = "outside",
                                        .linkage = LINK_INTERNAL,
                                        .dso_local = true,
                                        .type = ir_int_type(module, 8)};
    }

    IrGlobal *global = COPY_ARRAY(outliner->arena, IrGlobal, outliner->fn->global, 1);
    global->signature = signature;
    IrFunction *fn = c->outline.fn = ir_new_function(module, global);
    fn->scope_count = outliner->fn->scope_count;
    c->entry = ir_new_block(fn, NULL);
    VEC_EACH (block, c->outline.region.blocks)
        outliner->twins[block->id] = ir_copy_block_head(fn, block);
    ir_build(&(IrBuilder){.fn = fn, .block = c->entry}, IR_JUMP, ir_void_type(module), NULL, 0);
    VEC_PUSH(&fn->arena, c->entry->succs, outliner->twins[c->head->id]);
}

static uint64_t count_edges_out(const Copier *c) {
    uint64_t count = 0;
    VEC_EACH (block, c->outline.region.blocks)
        VEC_EACH (succ, block->succs)
            count += leaves(c, succ);
    return count;
}

IrOutline ir_outline(IrOutliner *outliner, IrRegion region) {
    Copier c = {outliner, {.region = region}, .head = region.blocks.items[0]};
    IrSignature *signature = NEW(outliner->arena, IrSignature);
    signature->result = outliner->fn->signature->result;
    start_copy(&c, signature);
    VEC_EACH (block, region.blocks)
        copy_instructions(&c, block);

    if (count_edges_out(&c) * c.outline.outputs.count > MOST_EXIT_STORES) {
        ir_free_function(c.outline.fn);
        c.outline.fn = NULL;
    } else {
        VEC_EACH (block, region.blocks) {
            IR_EACH_INST (inst, outliner->twins[block->id])
                for (uint32_t n = 0; n < inst->arg_count; n++)
                    inst->args[n] = import(&c, inst->args[n], CONTEXT_DEPTH);
            copy_edges(&c, block);
        }
        c.outline.fn->params = c.params.items;
        signature->params = c.declarations.items;
        signature->param_count = signature->fixed_count = c.params.count;
    }

    VEC_EACH (block, region.blocks)
        outliner->twins[block->id] = NULL;
    return c.outline;
}
