/* Finds the users of values, and removes the values that have none that matter. */
#include "ir/analysis/uses.h"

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

typedef enum { UNSEEN, DOUBTED, LIVE } Liveness;

/* Marks the operands of a live instruction. Those that the sweep has passed wait in `revived`. */
static void keep_operands(IrValue *user, Liveness *states, IrValues *revived, Arena *arena) {
    for (uint32_t i = 0; i < user->arg_count; i++) {
        IrValue *arg = user->args[i];
        if (arg->replacement)
            arg = user->args[i] = ir_resolve(arg);
        if (states[arg->id] == DOUBTED)
            VEC_PUSH(arena, *revived, arg);
        states[arg->id] = LIVE;
    }
}

/* One sweep backwards, in which most users come before what they use. In the entry block, which
 * comes last and has no phi, all do, so nothing there needs to be doubted first. */
void ir_remove_dead_code(IrFunction *fn) {
    Arena scratch = {0};
    Liveness *states = NEW_ARRAY(&scratch, Liveness, fn->value_count);
    IrValues doubted = {0}, revived = {0};
    for (uint32_t i = fn->blocks.count; i--;) {
        IR_EACH_INST_BACKWARDS (inst, fn->blocks.items[i]) {
            if (states[inst->id] == LIVE || ir_has_effect(inst)) {
                keep_operands(inst, states, &revived, &scratch);
            } else if (i == 0) {
                ir_remove(inst);
            } else {
                states[inst->id] = DOUBTED;
                VEC_PUSH(&scratch, doubted, inst);
            }
        }
        while (revived.count)
            keep_operands(VEC_POP(revived), states, &revived, &scratch);
    }
    VEC_EACH (inst, doubted)
        if (states[inst->id] == DOUBTED)
            ir_remove(inst);
    arena_free(&scratch);
}
