/* The last resort: one scalar instruction for each lane.
 *
 * It serves operations that have no vector sequence, and vectors of odd lanes such as i24 or i128.
 * Those never exist as a whole. A user asks for single lanes; each request is answered once, beside
 * the producer, by asking the producer's operands for theirs. */
#include "x86/vector/legalize.h"

enum { MAX_INSERTS_SKIPPED = 16 };

static IrValue *scalar_copy(Legalizer *l, const IrValue *inst, uint32_t lane) {
    IrValue *copy = ir_copy_inst(l->builder->fn, inst);
    copy->type = inst->type->lane;
    copy->lane_spans = NULL;
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (ir_is_vector(inst->args[i]->type))
            copy->args[i] = vector_lane(l, inst->args[i], lane);
    ir_insert(l->builder->block, l->builder->before, copy);
    return copy;
}

IrValue *vector_scalarize(Legalizer *l, IrValue *inst) {
    IrValue *vector = ir_poison(l->module, inst->type);
    for (uint32_t i = 0; i < inst->type->lanes; i++)
        vector = ir_insert_lane(l->builder, vector, scalar_copy(l, inst, i), i);
    return vector;
}

static bool inserts_elsewhere(const IrValue *vector, uint32_t lane) {
    return vector->op == IR_INSERT && vector->args[2]->op == IR_CONST &&
           vector->args[2]->bits != lane;
}

/* A request that stops within a long chain of inserts goes on from there when it is lowered. */
static IrValue *request_lane(Legalizer *l, IrValue *vector, uint32_t lane) {
    for (int steps = 0; steps < MAX_INSERTS_SKIPPED && inserts_elsewhere(vector, lane); steps++)
        vector = vector->args[0];
    if (ir_is_constant(vector))
        return vector_lane(l, vector, lane);
    IrValue **request = vector_request(l, vector, lane);
    if (!*request) {
        IrBuilder builder = vector_builder_at(l, vector);
        *request = ir_extract(&builder, vector, lane);
        VEC_PUSH(l->arena, l->work, *request);
    }
    return *request;
}

/* `yes` if `index` is `lane`, else `no`. */
static IrValue *choose_by_index(Legalizer *l, IrValue *index, uint32_t lane, IrValue *yes,
                                IrValue *no) {
    if (lane > low_bits(index->type->bits))
        return no;
    IrValue *wanted = ir_const(l->module, index->type, lane);
    return ir_select(l->builder, ir_compare(l->builder, ICMP_EQ, index, wanted), yes, no);
}

static IrValue *produce_lane(Legalizer *l, IrValue *vector, uint32_t lane) {
    IrBuilder *b = l->builder;
    const IrType *type = vector->type;
    IrValue **args = vector->args;
    switch (vector->op) {
    case IR_SHUFFLE: {
        uint32_t from = (uint32_t)vector->mask[lane], lanes = args[0]->type->lanes;
        return vector->mask[lane] < 0 ? ir_poison(l->module, type->lane)
                                      : vector_lane(l, args[from / lanes], from % lanes);
    }
    case IR_INSERT:
        return args[2]->op == IR_CONST
                   ? args[1]
                   : choose_by_index(l, args[2], lane, args[1], vector_lane(l, args[0], lane));
    case IR_BITCAST: {
        IrValue *word =
            ir_cast(b, IR_BITCAST, args[0], ir_int_type(l->module, type->lanes * type->bits));
        word = ir_binary_const(b, IR_LSHR, word, (uint64_t)lane * type->bits);
        return ir_resize(b, word, type->bits, false);
    }
    case IR_PHI: {
        IrValue *phi = ir_phi(b, type->lane);
        for (uint32_t i = 0; i < phi->arg_count; i++)
            phi->args[i] = request_lane(l, args[i], lane);
        return phi;
    }
    default: return scalar_copy(l, vector, lane);
    }
}

static IrValue *extract(Legalizer *l, IrValue *inst) {
    IrValue *vector = inst->args[0], *index = inst->args[1];
    if (index->op == IR_CONST && index->bits < vector->type->lanes) {
        IrValue *request = request_lane(l, vector, (uint32_t)index->bits);
        return request == inst ? produce_lane(l, vector, (uint32_t)index->bits) : request;
    }
    IrValue *result = vector_lane(l, vector, 0);
    for (uint32_t i = 1; i < vector->type->lanes; i++)
        result = choose_by_index(l, index, i, vector_lane(l, vector, i), result);
    return result;
}

static IrValue *pack_lanes(Legalizer *l, IrValue *vector) {
    IrBuilder *b = l->builder;
    uint32_t bits = vector->type->bits, total = vector->type->lanes * bits;
    IrValue *word = ir_resize(b, vector_lane(l, vector, 0), total, false);
    for (uint32_t i = 1; i < vector->type->lanes; i++) {
        IrValue *lane = ir_resize(b, vector_lane(l, vector, i), total, false);
        word = ir_binary(b, IR_OR, word, ir_binary_const(b, IR_SHL, lane, (uint64_t)i * bits));
    }
    return word;
}

IrValue *vector_lower_odd_user(Legalizer *l, IrValue *inst) {
    IrValue *vector = inst->args[0];
    if (inst->op == IR_EXTRACT)
        return extract(l, inst);
    if (inst->op == IR_BITCAST)
        return ir_cast(l->builder, IR_BITCAST, pack_lanes(l, vector), inst->type);
    if (!ir_op_is(inst->op, OP_REDUCES))
        return vector_scalarize(l, inst);
    IrValue *total = vector_lane(l, vector, 0);
    for (uint32_t i = 1; i < vector->type->lanes; i++)
        total =
            ir_binary(l->builder, ir_reduction_step(inst->op), total, vector_lane(l, vector, i));
    return total;
}
