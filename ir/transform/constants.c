/* Computes instructions whose operands are constants, and loads from constant globals.
 *
 * Any choice for undef or poison is right, so the tamest is made: an undef operand is 0, and a
 * broken promise such as nsw gives the wrapped result. */
#include "ir/analysis/origin.h"
#include "ir/transform/evaluate.h"
#include "ir/transform/steps.h"

/* The scalar that holds the byte at `*offset`, which becomes an offset into it, or NULL. */
static IrValue *scalar_at(IrModule *module, IrValue *part, uint64_t *offset) {
    while (*offset < part->type->store_size) {
        const IrType *type = part->type;
        bool is_aggregate = ir_is_aggregate(type);
        if (!is_aggregate && !ir_is_vector(type))
            return part;
        if (!is_aggregate && !ir_fills_bytes(type))
            break;

        uint64_t index = is_aggregate ? ir_member_at(type, *offset) : *offset / (type->bits / 8);
        *offset -= is_aggregate ? ir_member_offset(type, index) : index * (type->bits / 8);
        part = ir_const_element(module, part, index);
    }
    return NULL;
}

static IrValue *read_scalar(IrModule *module, IrValue *whole, uint64_t offset, const IrType *type) {
    uint64_t bits = 0;
    for (uint32_t byte = 0; byte < type->store_size; byte++) {
        uint64_t within = offset + byte;
        IrValue *part = scalar_at(module, whole, &within);
        if (part && part->type == type && byte == 0 && within == 0)
            return part;
        if (!part || part->op != IR_CONST || part->words || !ir_fills_bytes(part->type) ||
            !ir_fills_bytes(type) || type->bits > 64)
            return NULL;
        bits |= (part->bits >> 8 * within & 0xff) << 8 * byte;
    }
    return ir_is_ptr(type) && bits ? NULL : ir_const(module, type, bits);
}

static IrValue *fold_lane(IrModule *module, const IrValue *inst, uint32_t lane) {
    IrOperation operation = ir_operation_of(inst);
    operation.flags &= ~(uint32_t)FLAGS_POISON;
    IrNumber args[3], result;
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        const IrValue *arg = ir_const_element(module, inst->args[i], lane);
        if (arg->op != IR_CONST && !ir_is_undefined(arg))
            return NULL;
        args[i] = (IrNumber){arg->op == IR_CONST ? arg->bits : 0, arg->op == IR_POISON};
    }

    if (ir_evaluate(&operation, args, &result) != FOLD_DONE ||
        (ir_is_ptr(inst->type) && result.bits))
        return NULL;
    return result.poison ? ir_poison(module, inst->type->lane)
                         : ir_const(module, inst->type->lane, result.bits);
}

static IrValue *result_lane(IrModule *module, const IrValue *inst, uint32_t lane) {
    IrValue *source = (IrValue *)inst, *x = inst->args[0];
    const IrType *type = inst->type->lane;
    uint64_t offset = lane * type->store_size;
    if (inst->op == IR_LOAD)
        return read_scalar(module, x->global->initializer, (uint64_t)x->offset + offset, type);
    if (inst->op == IR_BITCAST && x->type->lanes != inst->type->lanes)
        return read_scalar(module, x, offset, type);
    if (!ir_trace_lane(&source, &lane))
        return fold_lane(module, inst, lane);
    return source ? ir_const_element(module, source, lane) : ir_poison(module, type);
}

static IrValue *fold_lanes(IrModule *module, const IrValue *inst) {
    if (!ir_is_vector(inst->type))
        return result_lane(module, inst, 0);
    Arena scratch = {0};
    IrValue **lanes = NEW_ARRAY(&scratch, IrValue *, inst->type->lanes);
    bool known = true;
    for (uint32_t i = 0; known && i < inst->type->lanes; i++)
        known = (lanes[i] = result_lane(module, inst, i));
    IrValue *vector = known ? ir_const_elements(module, inst->type, lanes) : NULL;
    arena_free(&scratch);
    return vector;
}

/* Whether no other definition can take the place of this one when the program is linked. */
static bool has_fixed_contents(const IrGlobal *global) {
    IrLinkage linkage = global->linkage;
    return global->kind == GLOBAL_VARIABLE && global->constant && global->initializer &&
           linkage != LINK_WEAK && linkage != LINK_LINKONCE && linkage != LINK_APPENDING;
}

static IrValue *fold_address(IrModule *module, const IrValue *gep) {
    const IrValue *x = gep->args[0], *index = gep->args[1];
    if (x->op != IR_ADDRESS || index->op != IR_CONST || x->global->tls)
        return NULL;
    uint64_t offset = (uint64_t)x->offset + index->bits * gep->element->size;
    bool inside = x->global->type && offset < MIN(x->global->type->size, INT32_MAX / 2);
    return inside ? ir_const_address(module, x->type, x->global, (int64_t)offset) : NULL;
}

static bool folds_by_lanes(const IrValue *inst) {
    const IrValue *x = inst->args[0], *last = inst->args[inst->arg_count - 1];
    bool has_byte_lanes = !ir_is_vector(inst->type) || ir_fills_bytes(inst->type);
    switch (inst->op) {
    case IR_LOAD:
        return has_byte_lanes && x->op == IR_ADDRESS && has_fixed_contents(x->global) &&
               !(inst->flags & FLAG_VOLATILE);
    case IR_BITCAST: return has_byte_lanes || x->type->lanes == inst->type->lanes;
    case IR_INSERT: return last->op == IR_CONST && last->bits < x->type->lanes;
    case IR_SHUFFLE: return true;
    /* The C library of the machine that runs the program has the last word on its functions. */
    default: return ir_op_is(inst->op, OP_LANEWISE) && !ir_op_is(inst->op, OP_LIBM);
    }
}

IrValue *ir_fold_constants(IrModule *module, const IrValue *inst) {
    if (inst->op == IR_GEP)
        return fold_address(module, inst);
    if (inst->op == IR_EXTRACT_VALUE)
        return ir_const_element(module, inst->args[0], inst->index);
    return folds_by_lanes(inst) && !ir_is_aggregate(inst->type) ? fold_lanes(module, inst) : NULL;
}

static bool changes_nothing(IrModule *module, const IrValue *inst) {
    IrIdentity kind = ir_op_info[inst->op].identity;
    uint64_t number = 0;
    if (kind == IDENTITY_NONE || !ir_match_const(inst->args[1], &number))
        return false;
    if (kind == IDENTITY_ZERO)
        return number == 0;

    /* Generated transforms multiply some lanes by 1.0. That stays, or the lanes would be unlike. */
    if (inst->op == IR_FMUL && !ir_is_vector(inst->type))
        return false;
    const IrValue *identity = ir_identity(module, inst->op, inst->type->lane);
    return identity && identity->bits == number;
}

IrValue *ir_fold(IrModule *module, const IrValue *inst) {
    uint32_t constants = 0;
    while (constants < inst->arg_count && ir_is_constant(inst->args[constants]))
        constants++;
    IrValue *folded =
        constants && constants == inst->arg_count ? ir_fold_constants(module, inst) : NULL;
    return !folded && changes_nothing(module, inst) ? inst->args[0] : folded;
}
