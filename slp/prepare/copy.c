/* Copies regions of blocks. Values leave a region through memory, so no copy has to repair SSA. */
#include "slp/prepare/copy.h"

#include "ir/build.h"

static IrValue *slot_holding(IrFunction *fn, IrValue *value) {
    IrBuilder b = {fn, value->block, value->block->last, value->span, NULL, 0};
    IrValue *slot = ir_slot(&b, value->type);
    slot->name = value->name;
    ir_store(&b, value, slot, 1);
    return slot;
}

static void reload_foreign_args(SlpCopier *copier, IrValue *inst, IrValue **slots) {
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        IrValue *value = inst->args[i];
        IrValue *user = inst->op == IR_PHI ? inst->block->preds.items[i]->last : inst;
        uint32_t home = value->block ? copier->regions[value->block->id] : 0;
        if (!home || home == copier->regions[user->block->id])
            continue;
        if (!slots[value->id])
            slots[value->id] = slot_holding(copier->fn, value);
        IrBuilder b = {copier->fn, user->block, user, value->span, NULL, 0};
        inst->args[i] = ir_load(&b, value->type, slots[value->id], 1);
    }
}

SlpCopier slp_isolate_regions(IrFunction *fn, const IrBlocks *regions, uint32_t count,
                              Arena *arena) {
    SlpCopier copier = {.fn = fn,
                        .regions = NEW_ARRAY(arena, uint32_t, fn->blocks.count),
                        .blocks = NEW_ARRAY(arena, IrBlock *, fn->blocks.count)};
    for (uint32_t i = 0; i < count; i++)
        VEC_EACH (block, regions[i])
            copier.regions[block->id] = i + 1;
    IrValue **slots = NEW_ARRAY(arena, IrValue *, fn->value_count);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            reload_foreign_args(&copier, inst, slots);
    copier.values = NEW_ARRAY(arena, IrValue *, fn->value_count);
    copier.block_count = fn->blocks.count;
    return copier;
}

static bool lies_with(const SlpCopier *copier, const IrBlock *block, const IrBlock *original) {
    return block && block->id < copier->block_count &&
           copier->regions[block->id] == copier->regions[original->id];
}

static IrValue *copy_of(const SlpCopier *copier, IrValue *value, const IrBlock *original) {
    return lies_with(copier, value->block, original) ? copier->values[value->id] : value;
}

static void copy_edges(const SlpCopier *copier, const IrBlock *block) {
    IrFunction *fn = copier->fn;
    IrBlock *twin = copier->blocks[block->id];
    VEC_EACH (pred, block->preds)
        VEC_PUSH(&fn->arena, twin->preds,
                 lies_with(copier, pred, block) ? copier->blocks[pred->id] : pred);
    VEC_EACH (succ, block->succs) {
        if (lies_with(copier, succ, block)) {
            VEC_PUSH(&fn->arena, twin->succs, copier->blocks[succ->id]);
            continue;
        }
        ir_add_edge(fn, twin, succ);
        uint32_t index = ir_pred_index(succ, block);
        IR_EACH_PHI (phi, succ)
            phi->args[phi->arg_count - 1] = copy_of(copier, phi->args[index], block);
    }
}

void slp_copy_region(SlpCopier *copier, IrBlocks region) {
    VEC_EACH (block, region) {
        IrBlock *twin = copier->blocks[block->id] = ir_new_block(copier->fn, block->name);
        twin->span = block->span;
        twin->unlikely = block->unlikely;
        IR_EACH_INST (inst, block)
            ir_insert(twin, NULL, copier->values[inst->id] = ir_copy_inst(copier->fn, inst));
    }
    VEC_EACH (block, region) {
        IR_EACH_INST (inst, copier->blocks[block->id])
            for (uint32_t i = 0; i < inst->arg_count; i++)
                inst->args[i] = copy_of(copier, inst->args[i], block);
        copy_edges(copier, block);
    }
}
