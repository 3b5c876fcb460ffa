/* Shorthands for making instructions. */
#include "ir/build.h"

#include "ir/transform/simplify.h"

IrBuilder ir_builder_before(IrFunction *fn, IrValue *inst) {
    return (IrBuilder){
        fn, inst->block, inst, inst->span, inst->lane_spans, ir_lane_span_count(inst), false, NULL};
}

IrValue *ir_place(IrBuilder *b, IrValue *inst) {
    ir_insert(b->block, inst->op == IR_PHI ? b->block->first : b->before, inst);
    if (b->made)
        VEC_PUSH(&b->fn->arena, *b->made, inst);
    return inst;
}

IrValue *ir_build(IrBuilder *b, IrOp op, const IrType *type, IrValue *const *args, uint32_t count) {
    IrValue *inst = ir_new_inst(b->fn, op, type, args, count);
    inst->span = b->span;
    if (b->lane_spans && ir_lane_span_count(inst) == b->lane_count)
        inst->lane_spans = b->lane_spans;
    return ir_place(b, inst);
}

/* `mask` is NULL unless it is a shuffle. */
static IrValue *build_or_fold(IrBuilder *b, IrOp op, const IrType *type, IrValue **args,
                              uint32_t count, const int32_t *mask) {
    if (b->folds && ir_is_constant(args[count - 1])) {
        IrValue probe = {.op = op, .type = type, .args = args, .arg_count = count, .mask = mask};
        IrValue *folded = ir_fold(b->fn->module, &probe);
        if (folded)
            return folded;
    }

    IrValue *inst = ir_build(b, op, type, args, count);
    inst->mask = mask;
    return inst;
}

IrValue *ir_unary(IrBuilder *b, IrOp op, IrValue *x) {
    return build_or_fold(b, op, x->type, &x, 1, NULL);
}

IrValue *ir_binary(IrBuilder *b, IrOp op, IrValue *x, IrValue *y) {
    return build_or_fold(b, op, x->type, (IrValue *[]){x, y}, 2, NULL);
}

IrValue *ir_flagged_binary(IrBuilder *b, IrOp op, IrValue *x, IrValue *y, uint32_t flags) {
    IrValue *inst = ir_build(b, op, x->type, (IrValue *[]){x, y}, 2);
    inst->flags = flags;
    return inst;
}

IrValue *ir_binary_const(IrBuilder *b, IrOp op, IrValue *x, uint64_t y) {
    return ir_binary(b, op, x, ir_const(b->fn->module, x->type, y));
}

IrValue *ir_const_binary(IrBuilder *b, IrOp op, uint64_t y, IrValue *x) {
    return ir_binary(b, op, ir_const(b->fn->module, x->type, y), x);
}

IrValue *ir_is_negative(IrBuilder *b, IrValue *x) {
    return ir_compare_const(b, ICMP_SLT, x, 0);
}

IrValue *ir_compare(IrBuilder *b, IrPredicate predicate, IrValue *x, IrValue *y) {
    IrOp op = predicate & CMP_INTEGER ? IR_ICMP : IR_FCMP;
    IrValue *test =
        ir_build(b, op, ir_with_int_bits(b->fn->module, x->type, 1), (IrValue *[]){x, y}, 2);
    test->predicate = predicate;
    return test;
}

IrValue *ir_compare_const(IrBuilder *b, IrPredicate predicate, IrValue *x, uint64_t y) {
    return ir_compare(b, predicate, x, ir_const(b->fn->module, x->type, y));
}

IrValue *ir_select(IrBuilder *b, IrValue *condition, IrValue *yes, IrValue *no) {
    return ir_build(b, IR_SELECT, yes->type, (IrValue *[]){condition, yes, no}, 3);
}

IrValue *ir_cast(IrBuilder *b, IrOp op, IrValue *x, const IrType *type) {
    return x->type == type ? x : build_or_fold(b, op, type, &x, 1, NULL);
}

IrValue *ir_resize(IrBuilder *b, IrValue *x, uint32_t bits, bool is_signed) {
    if (b->folds && bits < x->type->bits && ir_is_extension(x))
        return ir_resize(b, x->args[0], bits, x->op == IR_SEXT);
    IrOp extend = is_signed ? IR_SEXT : IR_ZEXT;
    return ir_cast(b, bits < x->type->bits ? IR_TRUNC : extend, x,
                   ir_with_int_bits(b->fn->module, x->type, bits));
}

IrValue *ir_as_integer(IrBuilder *b, IrValue *vector) {
    uint32_t bits = vector->type->lanes * vector->type->bits;
    return ir_cast(b, IR_BITCAST, vector, ir_int_type(b->fn->module, bits));
}

IrValue *ir_reduce(IrBuilder *b, IrOp step, IrValue *vector) {
    const IrType *lane = vector->type->lane;
    bool has_start = step == IR_FADD || step == IR_FMUL;
    IrValue *operands[] = {has_start ? ir_identity(b->fn->module, step, lane) : vector, vector};
    return ir_build(b, ir_reduction_of(step), lane, operands, 1 + has_start);
}

IrValue *ir_dot(IrBuilder *b, IrOp op, IrValue *x, IrValue *y) {
    uint32_t group = op == IR_SUM_DIFFS ? 8 : 2;
    const IrType *type =
        ir_int_vector(b->fn->module, x->type->bits * group, x->type->lanes / group);
    return ir_build(b, op, type, (IrValue *[]){x, y}, 2);
}

IrValue *ir_extract_member(IrBuilder *b, IrValue *aggregate, uint32_t index) {
    IrValue *member =
        ir_build(b, IR_EXTRACT_VALUE, ir_member_type(aggregate->type, index), &aggregate, 1);
    member->index = index;
    return member;
}

IrValue *ir_insert_member(IrBuilder *b, IrValue *aggregate, IrValue *member, uint32_t index) {
    IrValue *changed = ir_flagged_binary(b, IR_INSERT_VALUE, aggregate, member, 0);
    changed->index = index;
    return changed;
}

static IrValue *index_const(IrBuilder *b, uint64_t index) {
    return ir_const(b->fn->module, ir_int_type(b->fn->module, 64), index);
}

IrValue *ir_extract(IrBuilder *b, IrValue *vector, uint32_t lane) {
    if (ir_is_constant(vector) && lane < vector->type->lanes)
        return ir_const_element(b->fn->module, vector, lane);
    return ir_build(b, IR_EXTRACT, vector->type->lane, (IrValue *[]){vector, index_const(b, lane)},
                    2);
}

IrValue *ir_insert_lane(IrBuilder *b, IrValue *vector, IrValue *scalar, uint32_t lane) {
    return ir_build(b, IR_INSERT, vector->type, (IrValue *[]){vector, scalar, index_const(b, lane)},
                    3);
}

/* As ir_shuffle, for a mask that is in the function's arena already. */
static IrValue *shuffle_by(IrBuilder *b, IrValue *x, IrValue *y, const int32_t *mask,
                           uint32_t lanes) {
    bool identity = lanes == x->type->lanes;
    for (uint32_t i = 0; identity && i < lanes; i++)
        identity = mask[i] == MASK_UNDEF || mask[i] == (int32_t)i;
    if (identity)
        return x;
    IrModule *module = b->fn->module;
    IrValue *sources[] = {x, y ? y : ir_poison(module, x->type)};
    return build_or_fold(b, IR_SHUFFLE, ir_vector_type(module, x->type->lane, lanes), sources, 2,
                         mask);
}

IrValue *ir_shuffle(IrBuilder *b, IrValue *x, IrValue *y, const int32_t *mask, uint32_t lanes) {
    return shuffle_by(b, x, y, COPY_ARRAY(&b->fn->arena, int32_t, mask, lanes), lanes);
}

IrValue *ir_slice(IrBuilder *b, IrValue *x, uint32_t first, uint32_t step, uint32_t lanes) {
    int32_t *mask = NEW_ARRAY(&b->fn->arena, int32_t, lanes);
    for (uint32_t i = 0, from = first; i < lanes; i++, from += step)
        mask[i] = from < x->type->lanes ? (int32_t)from : MASK_UNDEF;
    return shuffle_by(b, x, NULL, mask, lanes);
}

IrValue *ir_concat(IrBuilder *b, IrValue *x, IrValue *y) {
    uint32_t left = x->type->lanes, right = y->type->lanes, width = MAX(left, right);
    int32_t *mask = NEW_ARRAY(&b->fn->arena, int32_t, left + right);
    for (uint32_t i = 0; i < left + right; i++)
        mask[i] = (int32_t)(i < left ? i : i - left + width);
    x = ir_slice(b, x, 0, 1, width);
    y = ir_slice(b, y, 0, 1, width);
    return shuffle_by(b, x, y, mask, left + right);
}

IrValue *ir_splat(IrBuilder *b, IrValue *scalar, uint32_t lanes) {
    IrModule *module = b->fn->module;
    const IrType *type = ir_vector_type(module, scalar->type, lanes);
    if (ir_is_constant(scalar))
        return ir_const_splat(module, type, scalar);
    return ir_slice(b, ir_insert_lane(b, ir_poison(module, type), scalar, 0), 0, 0, lanes);
}

IrValue *ir_gep(IrBuilder *b, IrValue *pointer, IrValue *index, const IrType *element) {
    IrValue *moved = ir_flagged_binary(b, IR_GEP, pointer, index, 0);
    moved->element = element;
    return moved;
}

IrValue *ir_offset(IrBuilder *b, IrValue *pointer, int64_t bytes) {
    if (!bytes)
        return pointer;
    return ir_gep(b, pointer, index_const(b, (uint64_t)bytes), ir_int_type(b->fn->module, 8));
}

IrValue *ir_load(IrBuilder *b, const IrType *type, IrValue *pointer, uint32_t align) {
    IrValue *load = ir_build(b, IR_LOAD, type, &pointer, 1);
    load->align = align;
    return load;
}

IrValue *ir_store(IrBuilder *b, IrValue *value, IrValue *pointer, uint32_t align) {
    IrValue *store =
        ir_build(b, IR_STORE, ir_void_type(b->fn->module), (IrValue *[]){value, pointer}, 2);
    store->align = align;
    return store;
}

IrValue *ir_slot(IrBuilder *b, const IrType *type) {
    IrModule *module = b->fn->module;
    IrBlock *entry = b->fn->blocks.items[0];
    IrValue *one = ir_const(module, ir_int_type(module, 32), 1);
    IrBuilder first = {.fn = b->fn, .block = entry, .before = entry->first, .span = b->span};
    IrValue *slot = ir_build(&first, IR_ALLOCA, ir_ptr_type(module), &one, 1);
    slot->element = type;
    slot->align = MIN(type->align, 16); /* More would have the frame realigned. */
    return slot;
}

IrValue *ir_phi(IrBuilder *b, const IrType *type) {
    return ir_build(b, IR_PHI, type, NULL, b->block->preds.count);
}

void ir_jump(IrBuilder *b, IrBlock *target) {
    ir_build(b, IR_JUMP, ir_void_type(b->fn->module), NULL, 0);
    ir_add_edge(b->fn, b->block, target);
}

void ir_branch(IrBuilder *b, IrValue *condition, IrBlock *yes, IrBlock *no) {
    ir_build(b, IR_BRANCH, ir_void_type(b->fn->module), &condition, 1);
    ir_add_edge(b->fn, b->block, yes);
    ir_add_edge(b->fn, b->block, no);
}
