/* Finds the users of values, and removes the values that have none that matter. */
#include "ir/uses.h"

IrUses ir_find_uses(const IrFunction *fn, Arena *arena) {
    /* A counting sort. Each count sits two places up, so that filling leaves the starts behind. */
    uint32_t *starts = NEW_ARRAY(arena, uint32_t, fn->value_count + 2);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            for (uint32_t i = 0; i < inst->arg_count; i++)
                starts[inst->args[i]->id + 2] += !ir_is_constant(inst->args[i]);
    for (uint32_t id = 1; id <= fn->value_count + 1; id++)
        starts[id] += starts[id - 1];
    IrValue **users = NEW_ARRAY(arena, IrValue *, starts[fn->value_count + 1]);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            for (uint32_t i = 0; i < inst->arg_count; i++)
                if (!ir_is_constant(inst->args[i]))
                    users[starts[inst->args[i]->id + 1]++] = inst;
    return (IrUses){starts, users, fn->value_count};
}

void ir_remove_dead_code(IrFunction *fn) {
    Arena scratch = {0};
    bool *live = NEW_ARRAY(&scratch, bool, fn->value_count);
    IrValues work = {0};
    live[0] = true;
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            if (live[inst->id] || !ir_has_effect(inst))
                continue;
            live[inst->id] = true;
            VEC_PUSH(&scratch, work, inst);
            while (work.count) {
                IrValue *user = VEC_POP(work);
                ir_resolve_args(user);
                for (uint32_t i = 0; i < user->arg_count; i++)
                    if (!live[user->args[i]->id]) {
                        live[user->args[i]->id] = true;
                        VEC_PUSH(&scratch, work, user->args[i]);
                    }
            }
        }
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            if (!live[inst->id])
                ir_remove(inst);
    arena_free(&scratch);
}
