/* Moves operations to narrower lanes, where that saves more than the conversions cost.
 *
 * An operation can be done in `bits` bits if its users read no more than those (its demand), or if
 * its range fits in them. Such operations that feed each other form a region. A region moves as a
 * whole or not at all: each member is wrapped in casts, and the rules cancel those that meet. */
#include "base/sets.h"
#include "ir/analysis/demand.h"
#include "ir/transform/simplify.h"
#include "slp/idioms/combiner.h"

typedef struct {
    uint32_t demand; /* How many low bits of each lane the users read. */
    bool is_member;
    bool is_converted; /* The conversion for users across the region's edge has been counted. */
    bool is_exact;     /* Its range fits, so that it keeps even the bits that nothing reads. */
    bool is_changed;   /* Those bits may differ from what they were. */
    bool is_signed;    /* How the narrow result is extended. */
    IrOp op;           /* In narrow lanes. */
    IrPredicate predicate;
    int64_t gain; /* Of the region that it leads. */
} NarrowValue;

typedef struct {
    IrRewriter *r;
    uint32_t bits;
    NarrowValue *nodes; /* By value id. */
    uint32_t *regions;  /* Sets of values, by id. */
    IrValues insts;
} Narrowing;

static bool operands_fit(Narrowing *n, const IrValue *inst, bool is_signed) {
    return ir_fits(&n->r->ranges, inst->args[0], n->bits, is_signed) &&
           ir_fits(&n->r->ranges, inst->args[inst->arg_count - 1], n->bits, is_signed);
}

static bool choose_shift(Narrowing *n, const IrValue *inst, NarrowValue *node) {
    uint64_t most = ir_range(&n->r->ranges, inst->args[1]).umax;
    if (most >= n->bits)
        return false;
    if (inst->op == IR_SHL)
        return true;
    node->op = IR_LSHR;
    if (ir_fits(&n->r->ranges, inst->args[0], n->bits, false) || node->demand + most <= n->bits)
        return true;
    node->op = IR_ASHR;
    return ir_fits(&n->r->ranges, inst->args[0], n->bits, true) &&
           (inst->op == IR_ASHR ||
            (node->demand <= n->bits && node->demand + most <= inst->type->bits));
}

/* Whether the operation has a narrow form, for the operands that it gets. */
static bool choose_operation(Narrowing *n, const IrValue *inst, NarrowValue *node) {
    static const IrOp unsigned_forms[IR_OP_COUNT] = {[IR_SMIN] = IR_UMIN,
                                                     [IR_SMAX] = IR_UMAX,
                                                     [IR_SDIV] = IR_UDIV,
                                                     [IR_SREM] = IR_UREM,
                                                     [IR_REDUCE_SMIN] = IR_REDUCE_UMIN,
                                                     [IR_REDUCE_SMAX] = IR_REDUCE_UMAX};
    node->op = inst->op;
    node->predicate = inst->predicate;
    // clang-format off
    switch (inst->op) {
    case IR_SHL: case IR_LSHR: case IR_ASHR: return choose_shift(n, inst, node);
    case IR_ABS: case IR_APPLY_SIGN: return operands_fit(n, inst, true);
    case IR_UDIV: case IR_UREM: case IR_CTPOP: case IR_USUB_SAT: case IR_AVERAGE:
        return operands_fit(n, inst, false);
    case IR_SDIV: case IR_SREM: /* Narrow lanes could overflow on a divisor of -1. */
        if (!operands_fit(n, inst, false))
            return operands_fit(n, inst, true) && ir_range(&n->r->ranges, inst->args[1]).smin > 0;
        break;
    case IR_ICMP: case IR_SMIN: case IR_SMAX: case IR_UMIN: case IR_UMAX: case IR_REDUCE_SMIN:
    case IR_REDUCE_SMAX: case IR_REDUCE_UMIN: case IR_REDUCE_UMAX:
        if (operands_fit(n, inst, true)) /* Sign extension keeps both orders. */
            return true;
        break;
    default: return ir_op_is(inst->op, OP_LOW_BITS);
    }
    // clang-format on
    node->op = unsigned_forms[inst->op] ? unsigned_forms[inst->op] : inst->op;
    node->predicate &= ~CMP_SIGNED;
    return operands_fit(n, inst, false);
}

/* The vector type that an instruction works on. */
static const IrType *working_type(const IrValue *inst) {
    bool by_operand = inst->op == IR_ICMP || inst->op == IR_TRUNC || inst->op == IR_EXTRACT ||
                      ir_op_is(inst->op, OP_REDUCES);
    return by_operand ? inst->args[0]->type : inst->type;
}

static bool can_join(Narrowing *n, const IrValue *inst, NarrowValue *node) {
    const IrType *type = working_type(inst);
    if (!combine_takes(type) || type->bits <= n->bits || !choose_operation(n, inst, node))
        return false;
    bool is_unsigned = inst->type->bits <= n->bits || ir_fits(&n->r->ranges, inst, n->bits, false);
    node->is_signed = !is_unsigned && ir_fits(&n->r->ranges, inst, n->bits, true);
    /* A right shift loses the bits that would come down from above, unless its operand fits. */
    bool loses_bits = (inst->op == IR_LSHR || inst->op == IR_ASHR) &&
                      !ir_fits(&n->r->ranges, inst->args[0], n->bits, node->op == IR_ASHR);
    node->is_exact = (is_unsigned || node->is_signed) && !loses_bits &&
                     (inst->op != IR_LSHR || node->op == IR_LSHR);
    return is_unsigned || node->is_signed || node->demand <= n->bits;
}

static NarrowValue *leader(Narrowing *n, const IrValue *member) {
    return &n->nodes[set_of(n->regions, member->id)];
}

/* Packing costs about what extending does. */
static int64_t conversion_cost(Narrowing *n, uint32_t lanes, uint32_t from, uint32_t to) {
    if (from == to || lanes == 1)
        return 0;
    return combine_cost(n->r, IR_ZEXT, lanes, MAX(MIN(from, to), 8), MAX(MAX(from, to), 16));
}

/* The cost of a member when lanes are at most `bits` wide. */
static int64_t cost_at(Narrowing *n, const IrValue *inst, uint32_t bits) {
    IrRewriter *r = n->r;
    uint32_t lanes = inst->type->lanes, own = MIN(inst->type->bits, bits);
    if (ir_op_is(inst->op, OP_CAST))
        return conversion_cost(n, lanes, MIN(inst->args[0]->type->bits, bits), own);
    if (inst->op == IR_SHUFFLE)
        return combine_cost(r, IR_ADD, lanes, own, own);
    if (inst->op == IR_PHI || inst->op == IR_INSERT || inst->op == IR_EXTRACT)
        return 0;
    /* In a loop, a sum of one register will be an accumulator, whose lanes must be wide again. */
    if (inst->op == IR_REDUCE_ADD && r->cfg->info[inst->block->id].loop &&
        inst->args[0]->type->store_size * 8 <= r->target->vector_bits)
        return conversion_cost(n, inst->args[0]->type->lanes, own, inst->type->bits);
    if (bits > n->bits)
        return r->target->inst_cost(r->target, inst);

    IrValue narrow = *inst, stand_ins[3], *args[3];
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        IrValue *arg = args[i] = inst->args[i];
        if (!ir_is_data(inst, i))
            continue;
        stand_ins[i] = (IrValue){.op = IR_PARAM, .id = inst->id};
        stand_ins[i].type = ir_with_int_bits(r->module, arg->type, bits);
        IrValue cut = {.op = IR_TRUNC, .type = stand_ins[i].type, .args = &arg, .arg_count = 1};
        IrValue *constant = ir_fold(r->module, &cut);
        args[i] = constant ? constant : &stand_ins[i];
    }

    narrow.op = n->nodes[inst->id].op;
    narrow.predicate = n->nodes[inst->id].predicate;
    narrow.type = ir_with_int_bits(r->module, inst->type, own);
    narrow.args = args;
    return r->target->inst_cost(r->target, &narrow);
}

/* Whether the operand is as wide as the lanes that `inst` works on, or a mask made for them. */
static bool links(Narrowing *n, const IrValue *inst, const IrValue *arg) {
    if (ir_is_constant(arg) || !ir_is_vector(arg->type))
        return false;
    if (arg->op == IR_ICMP)
        return inst->type->bits > n->bits && arg->args[0]->type->bits > n->bits;
    return arg->type->bits > n->bits;
}

static void find_regions(Narrowing *n) {
    VEC_EACH (inst, n->insts)
        for (uint32_t i = 0; n->nodes[inst->id].is_member && i < inst->arg_count; i++)
            if (n->nodes[inst->args[i]->id].is_member && links(n, inst, inst->args[i]))
                join_sets(n->regions, inst->id, inst->args[i]->id);

    VEC_EACH (inst, n->insts) {
        bool is_member = n->nodes[inst->id].is_member;
        if (is_member)
            leader(n, inst)->gain += ir_block_frequency(n->r->cfg, inst->block) *
                                     (cost_at(n, inst, 64) - cost_at(n, inst, n->bits));
        for (uint32_t i = 0; i < inst->arg_count; i++) {
            IrValue *arg = inst->args[i];
            NarrowValue *node = &n->nodes[arg->id];
            if (node->is_member == is_member || node->is_converted || !links(n, inst, arg))
                continue;
            node->is_converted = true;
            uint32_t wide = (arg->op == IR_ICMP ? arg->args[0] : arg)->type->bits;
            leader(n, is_member ? inst : arg)->gain -=
                ir_block_frequency(n->r->cfg, arg->block) *
                conversion_cost(n, arg->type->lanes, wide, n->bits);
        }
    }
}

static IrValue *narrow_copy(Narrowing *n, IrValue *inst) {
    IrRewriter *r = n->r;
    uint32_t bits = MIN(inst->type->bits, n->bits);
    if (ir_op_is(inst->op, OP_CAST)) {
        IrValue *x = ir_resize(r->b, inst->args[0], MIN(inst->args[0]->type->bits, n->bits), false);
        IrValue *cast = ir_resize(r->b, x, bits, inst->op == IR_SEXT);
        if (inst->op == IR_TRUNC && cast->op == IR_TRUNC && cast->args[0] == x)
            cast->flags = inst->flags;
        return cast;
    }
    IrValue *copy = ir_copy_inst(r->fn, inst);
    copy->op = n->nodes[inst->id].op;
    copy->predicate = n->nodes[inst->id].predicate;
    copy->type = ir_with_int_bits(r->module, inst->type, bits);
    copy->flags = 0;
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        if (inst->op == IR_PHI)
            *r->b = ir_folding_builder(r, inst->block->preds.items[i]->last);
        if (ir_is_data(inst, i))
            copy->args[i] = ir_resize(r->b, inst->args[i], n->bits, false);
    }
    ir_insert(inst->block, inst, copy);
    *r->b = ir_folding_builder(r, inst);

    return copy;
}

static bool moves(Narrowing *n, const IrValue *inst) {
    return n->nodes[inst->id].is_member && leader(n, inst)->gain > 0;
}

/* Bits that nothing reads may change, and with them whether an operation overflows. */
static void drop_flags(Narrowing *n) {
    VEC_EACH (inst, n->insts) {
        NarrowValue *node = &n->nodes[inst->id];
        bool operand_changed = inst->op == IR_PHI; /* Its operands may come later. */
        for (uint32_t i = 0; i < inst->arg_count; i++)
            operand_changed |= n->nodes[inst->args[i]->id].is_changed;
        if (operand_changed && ir_is_int(inst->type))
            inst->flags &= ~(uint32_t)FLAGS_POISON;
        node->is_changed = node->demand < inst->type->bits && ir_has_range(inst) &&
                           (operand_changed || (moves(n, inst) && !node->is_exact));
    }
}

static void move_regions(Narrowing *n) {
    static const char *const reasons[] = {[8] = "8-bit lanes hold all that is needed",
                                          [16] = "16-bit lanes hold all that is needed",
                                          [32] = "32-bit lanes hold all that is needed"};
    IrRewriter *r = n->r;
    bool any_moves = false;
    VEC_EACH (inst, n->insts)
        any_moves |= moves(n, inst);

    if (any_moves)
        drop_flags(n);
    VEC_EACH (inst, n->insts) {
        NarrowValue *node = &n->nodes[inst->id];
        if (!moves(n, inst))
            continue;
        if (leader(n, inst) == node)
            ir_log_rewrite(r, inst, "narrow", reasons[n->bits]);
        r->rewrite_count++;
        *r->b = ir_folding_builder(r, inst);
        IrValue *narrow = narrow_copy(n, inst);
        ir_replace(inst, ir_resize(r->b, narrow, inst->type->bits, node->is_signed));
    }
}

void combine_narrow(IrRewriter *r, uint32_t bits) {
    Narrowing n = {r,
                   bits,
                   NEW_ARRAY(r->arena, NarrowValue, r->fn->value_count),
                   NEW_ARRAY(r->arena, uint32_t, r->fn->value_count),
                   {0}};
    VEC_EACH (block, r->cfg->order)
        IR_EACH_INST (inst, block)
            VEC_PUSH(r->arena, n.insts, inst);

    const uint32_t *demands = ir_demanded_bits(r->fn, &r->ranges);
    VEC_EACH (inst, n.insts) {
        NarrowValue *node = &n.nodes[inst->id];
        node->demand = demands[inst->id];
        node->is_member = can_join(&n, inst, node);
    }
    find_regions(&n);
    move_regions(&n);
}
