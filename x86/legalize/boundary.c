/* Gives vectors the types in which they cross calls and lie in memory.
 *
 * The ABI says nothing of most vector types, so we pass them as LLVM does: short lanes widened
 * until they fill a register, and lane by lane where no register type fits. Afterwards a mask or a
 * vector of odd lanes comes only from operations that can be asked for another form of it. */
#include "ir/transform/expand.h"
#include "x86/legalize/legalize.h"

enum { MAX_PACKED_BITS = 4096 };

#define ODD_MEMBER "passing a struct or array with a vector member of an odd shape"

static bool is_illegal(const IrType *type) {
    return ir_is_vector(type) && !vector_has_legal_lanes(type);
}

static const IrType *passed_type(IrRewriter *r, const IrType *type) {
    if (!ir_is_vector(type) || type->lanes == 1)
        return type->lane;
    bool is_even = is_power_of_two(type->lanes);
    if (!is_illegal(type) && (is_even || (vector_size(type) > 8 && vector_size(type) <= 32)))
        return type;
    uint32_t bits = MAX((uint32_t)next_power_of_two(type->bits), MAX(128 / type->lanes, 8));
    if (is_even && bits <= 64 && bits * type->lanes <= 256)
        return ir_int_vector(r->module, bits, type->lanes);
    return ir_array_type(r->module, type->lane, type->lanes);
}

/* Members keep their types, so one that LLVM would pass in another form cannot cross a call. */
static bool has_retyped_member(IrRewriter *r, const IrType *type) {
    uint64_t kinds = !ir_is_aggregate(type) ? 0 : type->kind == TYPE_ARRAY ? 1 : type->count;
    for (uint64_t i = 0; i < kinds && type->size; i++) {
        const IrType *member = type->members[i];
        if (passed_type(r, member) != member || has_retyped_member(r, member))
            return true;
    }
    return false;
}

static bool can_pass(IrRewriter *r, const IrSignature *signature) {
    for (uint32_t i = 0; i < signature->param_count; i++)
        if (has_retyped_member(r, signature->params[i].type))
            return false;
    return !has_retyped_member(r, signature->result.type);
}

static IrValue *to_passed(IrRewriter *r, IrValue *x, const IrParam *param) {
    const IrType *type = param->type;
    if (ir_is_vector(type))
        return ir_resize(r->b, x, type->bits, !(param->attributes & ATTR_ZEROEXT));
    if (!ir_is_aggregate(type))
        return ir_extract(r->b, x, 0);
    IrValue *array = ir_poison(r->module, type);
    for (uint32_t i = 0; i < type->count; i++)
        array = ir_insert_member(r->b, array, ir_extract(r->b, x, i), i);
    return array;
}

static IrValue *from_passed(IrRewriter *r, IrValue *passed, const IrType *type) {
    if (ir_is_vector(passed->type))
        return ir_cast(r->b, IR_TRUNC, passed, type);
    IrValue *vector = ir_poison(r->module, type);
    for (uint32_t i = 0; i < type->lanes; i++) {
        IrValue *lane = ir_is_aggregate(passed->type) ? ir_extract_member(r->b, passed, i) : passed;
        vector = ir_insert_lane(r->b, vector, lane, i);
    }
    return vector;
}

/* Returns `signature` itself if nothing in it changes. */
static const IrSignature *passed_signature(IrRewriter *r, const IrSignature *signature) {
    bool changes = passed_type(r, signature->result.type) != signature->result.type;
    for (uint32_t i = 0; i < signature->param_count; i++)
        changes |= passed_type(r, signature->params[i].type) != signature->params[i].type;
    if (!changes)
        return signature;
    IrSignature *copy = COPY_ARRAY(&r->module->arena, IrSignature, signature, 1);
    copy->params = COPY_ARRAY(&r->module->arena, IrParam, copy->params, copy->param_count);
    copy->result.type = passed_type(r, copy->result.type);
    for (uint32_t i = 0; i < copy->param_count; i++)
        copy->params[i].type = passed_type(r, copy->params[i].type);
    return copy;
}

static IrValue *retyped_copy(IrRewriter *r, const IrValue *inst, const IrType *type) {
    IrValue *copy = ir_copy_inst(r->fn, inst);
    copy->type = type;
    copy->lane_spans = NULL;
    if (inst->block)
        ir_place(r->b, copy);
    return copy;
}

static void retype_call(IrRewriter *r, IrValue *call) {
    const IrSignature *signature = passed_signature(r, call->signature);
    if (signature == call->signature)
        return;
    call->signature = signature;
    for (uint32_t i = 1; i < call->arg_count; i++)
        if (call->args[i]->type != signature->params[i - 1].type)
            call->args[i] = to_passed(r, call->args[i], &signature->params[i - 1]);
    if (call->type != signature->result.type)
        ir_replace(call, from_passed(r, retyped_copy(r, call, signature->result.type), call->type));
}

static bool is_too_long(const IrType *type) {
    return is_illegal(type) && type->lanes * type->bits > MAX_PACKED_BITS;
}

static bool is_vector_overflow(const IrValue *value) {
    return ir_op_is(value->op, OP_OVERFLOWS) && ir_is_vector(value->args[0]->type);
}

static const char *retype(IrRewriter *r, IrValue *inst);

/* An aggregate holds a member of odd lanes as memory does, so it is reached through a slot. */
static const char *retype_member(IrRewriter *r, IrValue *inst) {
    const IrType *type = inst->args[0]->type;
    IrValue *slot = ir_slot(r->b, type);
    ir_store(r->b, inst->args[0], slot, 1);
    IrValue *member = ir_offset(r->b, slot, (int64_t)ir_member_offset(type, inst->index));
    bool inserts = inst->op == IR_INSERT_VALUE;
    IrValue *access =
        inserts ? ir_store(r->b, inst->args[1], member, 1) : ir_load(r->b, inst->type, member, 1);
    ir_replace(inst, inserts ? ir_load(r->b, type, slot, 1) : access);

    *r->b = ir_builder_before(r->fn, access);
    return retype(r, access);
}

/* Returns what cannot be compiled, or NULL. */
static const char *retype(IrRewriter *r, IrValue *inst) {
    IrValue *first = inst->arg_count ? inst->args[0] : inst;
    const IrParam *result = &r->fn->signature->result;
    if (inst->op == IR_EXTRACT_VALUE && is_vector_overflow(first)) {
        IrValue *wraps = NULL, *wrapped = ir_expand_overflow(r->b, first, &wraps);
        ir_replace(inst, inst->index ? wraps : wrapped);
        return NULL;
    }

    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (is_vector_overflow(inst->args[i]))
            return "using the pair from an overflow intrinsic on vectors as a whole";

    if (inst->op == IR_CALL && !can_pass(r, inst->signature))
        return ODD_MEMBER;
    bool packs = inst->op == IR_LOAD || inst->op == IR_STORE || inst->op == IR_BITCAST;
    if (packs && (is_too_long(inst->type) || is_too_long(first->type)))
        return "loading, storing or casting odd lanes past the limit of 4096 bits";

    switch (inst->op) {
    case IR_CALL: retype_call(r, inst); break;
    case IR_RET:
        if (inst->arg_count && first->type != result->type)
            inst->args[0] = to_passed(r, first, result);
        break;
    case IR_LOAD:
        if (is_illegal(inst->type)) {
            /* In memory the lanes are packed bit to bit, as in one wide integer. */
            IrValue *word =
                retyped_copy(r, inst, ir_int_type(r->module, inst->type->lanes * inst->type->bits));
            ir_replace(inst, ir_cast(r->b, IR_BITCAST, word, inst->type));
        }
        break;
    case IR_STORE:
        if (is_illegal(first->type)) {
            inst->args[0] = ir_as_integer(r->b, first);
            inst->lane_spans = NULL;
        }
        break;
    case IR_EXTRACT_VALUE:
    case IR_INSERT_VALUE:
        if (is_illegal(inst->op == IR_INSERT_VALUE ? inst->args[1]->type : inst->type))
            return retype_member(r, inst);
        break;
    case IR_MASKED_LOAD:
    case IR_MASKED_GATHER:
    case IR_MASKED_STORE:
    case IR_MASKED_SCATTER:
        if (is_illegal(inst->type) || is_illegal(first->type))
            return "a masked access to lanes that are not 8, 16, 32 or 64 bits wide";
        break;
    default: break;
    }
    return NULL;
}

static bool refuse(Diagnostics *diags, Span span, const char *what) {
    if (diags)
        diag_error(diags, span, "%s is not supported", what);
    return false;
}

bool vector_retype_boundaries(IrRewriter *r, Diagnostics *diags) {
    IrFunction *fn = r->fn;
    if (!can_pass(r, fn->signature))
        return refuse(diags, fn->global->span, ODD_MEMBER);

    fn->signature = passed_signature(r, fn->signature);
    *r->b = ir_builder_before(fn, fn->blocks.items[0]->first);
    uint32_t value_count = fn->value_count;
    for (uint32_t i = 0; i < fn->signature->param_count; i++) {
        IrValue *param = fn->params[i];
        if (param->type != fn->signature->params[i].type) {
            fn->params[i] = retyped_copy(r, param, fn->signature->params[i].type);
            ir_replace(param, from_passed(r, fn->params[i], param->type));
        }
    }

    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block) {
            if (ir_op_is(inst->op, OP_LANEWISE) && !ir_is_aggregate(inst->type))
                continue;
            *r->b = ir_builder_before(fn, inst);
            const char *refused = retype(r, inst);
            if (refused)
                return refuse(diags, inst->span, refused);
        }

    if (fn->value_count != value_count)
        ir_apply_replacements(fn);
    return true;
}
