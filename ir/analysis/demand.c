/* Passes demands from users back to operands, on a worklist. Around a loop a demand may rise again,
 * but no more often than the value has bits. */
#include "ir/analysis/demand.h"

#include "base/bits.h"

static uint32_t operand_demand(IrRanges *ranges, const IrValue *inst, uint32_t demand,
                               uint32_t index) {
    uint32_t all = inst->args[index]->type->bits;
    if (!ir_has_range(inst) || !ir_has_range(inst->args[index]) || !ir_is_data(inst, index))
        return all;

    if (inst->op == IR_AND && ir_is_constant(inst->args[!index]))
        return MIN(demand, bit_length(ir_range(ranges, inst->args[!index]).umax));
    if (ir_op_is(inst->op, OP_LOW_BITS) || (inst->op == IR_SHL && index == 0))
        return MIN(demand, all);
    if (ir_op_is(inst->op, OP_SHIFTS) && index == 0 && ir_is_constant(inst->args[1])) {
        uint64_t farthest = ir_range(ranges, inst->args[1]).umax;
        return farthest < all ? MIN(demand + (uint32_t)farthest, all) : all;
    }
    return all;
}

uint32_t *ir_demanded_bits(const IrFunction *fn, IrRanges *ranges) {
    Arena *arena = ranges->arena;
    uint32_t *demands = NEW_ARRAY(arena, uint32_t, fn->value_count);
    bool *waiting = NEW_ARRAY(arena, bool, fn->value_count);
    IrValues work = {0};
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            VEC_PUSH(arena, work, inst);
            waiting[inst->id] = true;
        }

    while (work.count) {
        IrValue *inst = VEC_POP(work);
        waiting[inst->id] = false;
        for (uint32_t i = 0; i < inst->arg_count; i++) {
            IrValue *arg = inst->args[i];
            if (ir_is_constant(arg))
                continue;
            uint32_t demand = operand_demand(ranges, inst, demands[inst->id], i);
            if (demand <= demands[arg->id])
                continue;

            demands[arg->id] = demand;
            if (!waiting[arg->id])
                VEC_PUSH(arena, work, arg);
            waiting[arg->id] = true;
        }
    }
    return demands;
}
