/* The last resort: one scalar instruction for each lane.
 *
 * It serves operations that have no vector sequence, and vectors of odd lanes such as i24 or i128.
 * Those never exist as a whole. A user asks for single lanes; each request is answered once, beside
 * the producer, by asking the producer's operands for theirs. */
#include "x86/legalize/legalize.h"

enum { MAX_INSERTS_SKIPPED = 16 };

static IrValue *scalar_copy(IrRewriter *r, const IrValue *inst, uint32_t lane) {
    IrValue *copy = ir_copy_inst(r->fn, inst);
    copy->type = inst->type->lane;
    copy->lane_spans = NULL;
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (ir_is_vector(inst->args[i]->type))
            copy->args[i] = ir_extract(r->b, inst->args[i], lane);
    return ir_place(r->b, copy);
}

IrValue *vector_scalarize(IrRewriter *r, IrValue *inst) {
    IrValue *vector = ir_poison(r->module, inst->type);
    for (uint32_t i = 0; i < inst->type->lanes; i++)
        vector = ir_insert_lane(r->b, vector, scalar_copy(r, inst, i), i);
    return vector;
}

static bool inserts_elsewhere(const IrValue *vector, uint32_t lane) {
    return vector->op == IR_INSERT && vector->args[2]->op == IR_CONST &&
           vector->args[2]->bits != lane;
}

/* A request that stops within a long chain of inserts goes on from there when it is lowered. */
static IrValue *request_lane(IrRewriter *r, IrValue *vector, uint32_t lane) {
    for (int steps = 0; steps < MAX_INSERTS_SKIPPED && inserts_elsewhere(vector, lane); steps++)
        vector = vector->args[0];
    if (ir_is_constant(vector))
        return ir_extract(r->b, vector, lane);
    IrValue **request = vector_request(r, vector, lane);
    if (!*request) {
        IrBuilder builder = ir_folding_builder(r, vector);
        *request = ir_extract(&builder, vector, lane);
    }
    return *request;
}

/* `yes` if `index` is `lane`, else `no`. */
static IrValue *choose_by_index(IrRewriter *r, IrValue *index, uint32_t lane, IrValue *yes,
                                IrValue *no) {
    if (lane > low_bits(index->type->bits))
        return no;
    return ir_select(r->b, ir_compare_const(r->b, ICMP_EQ, index, lane), yes, no);
}

static IrValue *produce_lane(IrRewriter *r, IrValue *vector, uint32_t lane) {
    IrBuilder *b = r->b;
    const IrType *type = vector->type;
    IrValue **args = vector->args;
    if (ir_trace_lane(&vector, &lane)) {
        if (!vector)
            return ir_poison(r->module, type->lane);
        return ir_is_vector(vector->type) ? ir_extract(b, vector, lane) : vector;
    }

    switch (vector->op) {
    case IR_INSERT: return choose_by_index(r, args[2], lane, args[1], ir_extract(b, args[0], lane));
    case IR_BITCAST: {
        IrValue *word =
            ir_binary_const(b, IR_LSHR, ir_as_integer(b, args[0]), (uint64_t)lane * type->bits);
        return ir_resize(b, word, type->bits, false);
    }
    case IR_PHI: {
        IrValue *phi = ir_phi(b, type->lane);
        for (uint32_t i = 0; i < phi->arg_count; i++)
            phi->args[i] = request_lane(r, args[i], lane);
        return phi;
    }
    default: return scalar_copy(r, vector, lane);
    }
}

static IrValue *extract(IrRewriter *r, IrValue *inst) {
    IrValue *vector = inst->args[0], *index = inst->args[1];
    if (index->op == IR_CONST && index->bits < vector->type->lanes) {
        IrValue *request = request_lane(r, vector, (uint32_t)index->bits);
        return request == inst ? produce_lane(r, vector, (uint32_t)index->bits) : request;
    }
    IrValue *result = ir_extract(r->b, vector, 0);
    for (uint32_t i = 1; i < vector->type->lanes; i++)
        result = choose_by_index(r, index, i, ir_extract(r->b, vector, i), result);
    return result;
}

IrValue *vector_pack_lanes(IrRewriter *r, IrValue *vector, uint32_t total) {
    IrBuilder *b = r->b;
    uint32_t bits = vector->type->bits;
    IrValue *word = ir_resize(b, ir_extract(r->b, vector, 0), total, false);
    for (uint32_t i = 1; i < vector->type->lanes; i++) {
        IrValue *lane = ir_resize(b, ir_extract(r->b, vector, i), total, false);
        word = ir_binary(b, IR_OR, word, ir_binary_const(b, IR_SHL, lane, (uint64_t)i * bits));
    }
    return word;
}

IrValue *vector_lower_odd_user(IrRewriter *r, IrValue *inst) {
    IrValue *vector = inst->args[0];
    if (inst->op == IR_EXTRACT)
        return extract(r, inst);
    if (inst->op != IR_BITCAST)
        return vector_scalarize(r, inst);
    IrValue *word = vector_pack_lanes(r, vector, vector->type->lanes * vector->type->bits);
    return ir_cast(r->b, IR_BITCAST, word, inst->type);
}
