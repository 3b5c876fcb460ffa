/* Copies blocks with their instructions and edges. */
#include "ir/clone.h"

#include "ir/build.h"

IrCopier ir_new_copier(const IrFunction *from, IrFunction *to, Arena *arena) {
    return (IrCopier){to, NEW_ARRAY(arena, IrValue *, from->value_count),
                      NEW_ARRAY(arena, IrBlock *, from->blocks.count), from->value_count,
                      .block_count = from->blocks.count};
}

IrBlock *ir_copy_block_head(IrFunction *fn, const IrBlock *block) {
    IrBlock *twin = ir_new_block(fn, block->name);
    *twin = (IrBlock){.id = twin->id,
                      .name = block->name,
                      .span = block->span,
                      .trips = block->trips,
                      .unlikely = block->unlikely,
                      .fallback = block->fallback};
    return twin;
}

static IrBlock *twin_of(const IrCopier *copier, IrBlock *block) {
    IrBlock *twin = block->id < copier->block_count ? copier->blocks[block->id] : NULL;
    return twin ? twin : block;
}

void ir_copy_blocks(IrCopier *copier, IrBlocks blocks) {
    IrFunction *fn = copier->fn;
    VEC_EACH (block, blocks) {
        IrBlock *twin = copier->blocks[block->id] = ir_copy_block_head(fn, block);
        IR_EACH_INST (inst, block)
            if (!copier->omits || !copier->omits[inst->id])
                ir_insert(twin, NULL, copier->values[inst->id] = ir_copy_inst(fn, inst));
    }

    VEC_EACH (block, blocks) {
        IrBlock *twin = copier->blocks[block->id];
        VEC_EACH (pred, block->preds)
            VEC_PUSH(&fn->arena, twin->preds, twin_of(copier, pred));
        VEC_EACH (succ, block->succs)
            VEC_PUSH(&fn->arena, twin->succs, twin_of(copier, succ));
        IR_EACH_INST (inst, twin)
            for (uint32_t n = 0; n < inst->arg_count; n++)
                inst->args[n] = ir_copy_of(copier, inst->args[n]);
    }
}

IrCopier ir_copy_function(const IrFunction *fn, const bool *omits, Arena *arena) {
    IrFunction *copy = ir_empty_function(fn->module, fn->global);
    IrCopier copier = ir_new_copier(fn, copy, arena);
    copier.omits = omits;
    for (uint32_t i = 0; i < fn->signature->param_count; i++)
        copy->params[i] = copier.values[fn->params[i]->id] = ir_copy_inst(copy, fn->params[i]);
    ir_copy_blocks(&copier, fn->blocks);

    for (uint32_t id = 1; id < fn->value_count; id++)
        if (copier.values[id])
            copier.values[id]->id = id;
    copy->value_count = fn->value_count;
    copy->scope_count = fn->scope_count;
    return copier;
}

IrFunction *ir_clone_function(const IrFunction *fn) {
    Arena scratch = {0};
    IrFunction *copy = ir_copy_function(fn, NULL, &scratch).fn;
    arena_free(&scratch);
    return copy;
}

/* A phi's operand is needed at the end of the block that it comes from. */
static IrValue *place_of_use(IrValue *inst, uint32_t n) {
    return inst->op == IR_PHI ? inst->block->preds.items[n]->last : inst;
}

void ir_reload_operand(IrFunction *fn, IrValue *inst, uint32_t n, IrValue *slot) {
    IrValue *user = place_of_use(inst, n);
    IrBuilder b = {.fn = fn, .block = user->block, .before = user, .span = slot->span};
    inst->args[n] = ir_load(&b, slot->element, slot, 1);
}

static IrValue *slot_holding(IrFunction *fn, IrValue *value) {
    IrBuilder b = {
        .fn = fn, .block = value->block, .before = value->block->last, .span = value->span};
    IrValue *slot = ir_slot(&b, value->type);
    slot->name = value->name;
    ir_store(&b, value, slot, 1);
    return slot;
}

IrCopier ir_isolate_regions(IrFunction *fn, const IrBlocks *regions, uint32_t count, Arena *arena) {
    uint32_t *numbers = NEW_ARRAY(arena, uint32_t, fn->blocks.count);
    for (uint32_t i = 0; i < count; i++)
        VEC_EACH (block, regions[i])
            numbers[block->id] = i + 1;

    IrValue **slots = NEW_ARRAY(arena, IrValue *, fn->value_count);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            for (uint32_t n = 0; n < inst->arg_count; n++) {
                IrValue *value = inst->args[n];
                uint32_t home = value->block ? numbers[value->block->id] : 0;
                if (!home || home == numbers[place_of_use(inst, n)->block->id])
                    continue;
                if (!slots[value->id])
                    slots[value->id] = slot_holding(fn, value);
                ir_reload_operand(fn, inst, n, slots[value->id]);
            }

    IrCopier copier = ir_new_copier(fn, fn, arena);
    copier.slots = slots;
    return copier;
}

void ir_copy_region(IrCopier *copier, IrBlocks region) {
    ir_copy_blocks(copier, region);
    VEC_EACH (block, region) {
        IrBlock *twin = copier->blocks[block->id];
        twin->succs.count = 0;
        VEC_EACH (succ, block->succs) {
            if (twin_of(copier, succ) != succ) {
                VEC_PUSH(&copier->fn->arena, twin->succs, twin_of(copier, succ));
                continue;
            }
            ir_add_edge(copier->fn, twin, succ);
            uint32_t index = ir_pred_index(succ, block);
            IR_EACH_PHI (phi, succ)
                phi->args[phi->arg_count - 1] = ir_copy_of(copier, phi->args[index]);
        }
    }
}
