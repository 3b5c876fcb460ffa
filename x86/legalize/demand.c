/* Finds the bytes of each vector that can reach a result, by one walk backward through each block.
 *
 * Selection then works on xmm registers where an upper half is idle, and shuffles are free to leave
 * anything in idle lanes. A ladder that is written at full width so costs no more than a shrinking
 * one. A value that leaves its block is wanted whole. */
#include "x86/legalize/legalize.h"

enum { TRACKED_BYTES = 64 };

static uint64_t bytes_of(const IrType *type, uint32_t first, uint32_t count) {
    return vector_size(type) > TRACKED_BYTES ? UINT64_MAX : low_bits(count) << first;
}

static uint64_t lane_bytes(const IrType *type, uint32_t lane) {
    return bytes_of(type, lane * type->bits / 8, type->bits / 8);
}

/* For an instruction in which each `grain` bytes of the result depend on the matching part of the
 * operand. */
static uint64_t matching_bytes(const IrType *result, uint64_t demanded, const IrType *operand,
                               uint32_t grain) {
    uint32_t size = vector_size(result), share = grain * vector_size(operand) / size;
    uint64_t needed = 0;
    for (uint32_t i = 0; i * grain < size; i++)
        if (demanded & bytes_of(result, i * grain, grain))
            needed |= bytes_of(operand, i * share, share);
    return needed;
}

static uint64_t operand_demand(const IrValue *inst, uint64_t demanded, uint32_t index) {
    const IrType *type = inst->type, *operand = inst->args[index]->type;
    uint64_t needed = 0;
    if (inst->op == IR_EXTRACT)
        return lane_bytes(operand, (uint32_t)inst->args[1]->bits);
    if (!ir_is_vector(type) || vector_size(operand) > TRACKED_BYTES)
        return UINT64_MAX;

    switch (inst->op) {
    case IR_BITCAST: return demanded;
    case IR_INSERT: return demanded & ~lane_bytes(type, (uint32_t)inst->args[2]->bits);
    case IR_SHUFFLE:
        for (uint32_t i = 0; i < type->lanes; i++) {
            uint32_t from = (uint32_t)inst->mask[i] - index * operand->lanes;
            if (from < operand->lanes && (demanded & lane_bytes(type, i)))
                needed |= lane_bytes(operand, from);
        }
        return needed;
    case IR_MACHINE: /* None mixes the halves of a register, but a count serves both. */
        return index && operand->lanes == 1 ? UINT64_MAX
                                            : matching_bytes(type, demanded, operand, 16);
    default:
        if (!x86_direct_op(inst) && !ir_op_is(inst->op, OP_LANEWISE))
            return UINT64_MAX;
        return matching_bytes(type, demanded, operand, type->bits / 8);
    }
}

uint64_t *x86_demanded_bytes(const IrFunction *fn, Arena *arena) {
    uint64_t *demand = NEW_ARRAY(arena, uint64_t, fn->value_count);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            for (uint32_t i = 0; i < inst->arg_count; i++)
                if (inst->op == IR_PHI || inst->args[i]->block != block)
                    demand[inst->args[i]->id] = UINT64_MAX;

    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST_BACKWARDS (inst, block)
            for (uint32_t i = 0; i < inst->arg_count; i++) {
                uint64_t *operand = &demand[inst->args[i]->id];
                if (ir_is_vector(inst->args[i]->type) && *operand != UINT64_MAX)
                    *operand |= operand_demand(inst, demand[inst->id], i);
            }
    return demand;
}
