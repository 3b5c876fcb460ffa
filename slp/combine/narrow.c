/* Moves operations to narrower lanes, where that saves more than the conversions cost.
 *
 * An operation can be done in `bits` bits if its users read no more than those (its demand), or if
 * its range fits in them. Such operations that feed each other form a region. A region moves as a
 * whole or not at all: each member is wrapped in casts, and the rules cancel those that meet. */
#include "slp/combine/combiner.h"

typedef struct {
    uint32_t demand; /* How many low bits of each lane the users read. */
    bool is_member;
    bool is_converted; /* The conversion for users across the region's edge has been counted. */
    bool is_exact;     /* Its range fits, so that it keeps even the bits that nothing reads. */
    bool is_changed;   /* Those bits may differ from what they were. */
    bool is_signed;    /* How the narrow result is extended. */
    IrOp op;           /* In narrow lanes. */
    IrPredicate predicate;
    uint32_t region; /* The id of another member, or its own if it leads the region. */
    int64_t gain;    /* Of the region that it leads. */
} Node;

typedef struct {
    Combiner *c;
    uint32_t bits;
    Node *nodes; /* By value id. */
    IrValues insts;
} Narrowing;

static bool is_integer(const IrValue *value) {
    return ir_is_int(value->type) && value->type->bits <= 64;
}

/* Whether the lowest bits of the result depend only on as many bits of the operands. */
static bool keeps_low_bits(IrOp op) {
    // clang-format off
    switch (op) {
    case IR_ADD: case IR_SUB: case IR_MUL: case IR_AND: case IR_OR: case IR_XOR: case IR_TRUNC:
    case IR_ZEXT: case IR_SEXT: case IR_SELECT: case IR_PHI: case IR_FREEZE: case IR_SHUFFLE:
    case IR_INSERT: case IR_EXTRACT: case IR_REDUCE_ADD: case IR_REDUCE_MUL: case IR_REDUCE_AND:
    case IR_REDUCE_OR: case IR_REDUCE_XOR: return true;
    default: return false;
    }
    // clang-format on
}

/* Whether an operand is a number that is worked on, rather than a condition or a lane's index. */
static bool is_data(const IrValue *inst, uint32_t index) {
    return !(inst->op == IR_SELECT && index == 0) && !(inst->op == IR_EXTRACT && index == 1) &&
           !(inst->op == IR_INSERT && index == 2);
}

static uint32_t operand_demand(Narrowing *n, const IrValue *inst, uint32_t index) {
    uint32_t demand = n->nodes[inst->id].demand, all = inst->args[index]->type->bits;
    if (!is_integer(inst) || !is_integer(inst->args[index]) || !is_data(inst, index))
        return all;
    if (inst->op == IR_AND && ir_is_constant(inst->args[!index]))
        return MIN(demand, bit_length(ir_range(&n->c->ranges, inst->args[!index]).umax));
    if (keeps_low_bits(inst->op) || (inst->op == IR_SHL && index == 0))
        return MIN(demand, all);
    if ((inst->op == IR_LSHR || inst->op == IR_ASHR) && index == 0 && ir_is_constant(inst->args[1]))
        return (uint32_t)MIN(demand + MIN(ir_range(&n->c->ranges, inst->args[1]).umax, all), all);
    return all;
}

/* Users come first. Around a loop a demand may rise again, but no more often than it has bits. */
static void find_demands(Narrowing *n) {
    Arena *arena = &n->c->arena;
    bool *waiting = NEW_ARRAY(arena, bool, n->c->fn->value_count);
    IrValues work = {0};
    IR_EACH_BLOCK (block, n->c->fn)
        IR_EACH_INST (inst, block)
            if (!n->c->cfg.info[block->id].reachable)
                VEC_PUSH(arena, work, inst);
    VEC_EACH (inst, n->insts) {
        VEC_PUSH(arena, work, inst);
        waiting[inst->id] = true;
    }
    while (work.count) {
        IrValue *inst = VEC_POP(work);
        waiting[inst->id] = false;
        for (uint32_t i = 0; i < inst->arg_count; i++) {
            IrValue *arg = inst->args[i];
            uint32_t demand = ir_is_constant(arg) ? 0 : operand_demand(n, inst, i);
            if (demand <= n->nodes[arg->id].demand)
                continue;
            n->nodes[arg->id].demand = demand;
            if (!waiting[arg->id])
                VEC_PUSH(arena, work, arg);
            waiting[arg->id] = true;
        }
    }
}

static bool operands_fit(Narrowing *n, const IrValue *inst, bool is_signed) {
    return combine_fits(n->c, inst->args[0], n->bits, is_signed) &&
           combine_fits(n->c, inst->args[inst->arg_count - 1], n->bits, is_signed);
}

static bool choose_shift(Narrowing *n, const IrValue *inst, Node *node) {
    uint64_t most = ir_range(&n->c->ranges, inst->args[1]).umax;
    if (most >= n->bits)
        return false;
    if (inst->op == IR_SHL)
        return true;
    node->op = IR_LSHR;
    if (combine_fits(n->c, inst->args[0], n->bits, false) || node->demand + most <= n->bits)
        return true;
    node->op = IR_ASHR;
    return combine_fits(n->c, inst->args[0], n->bits, true) &&
           (inst->op == IR_ASHR ||
            (node->demand <= n->bits && node->demand + most <= inst->type->bits));
}

/* Whether the operation has a narrow form, for the operands that it gets. */
static bool choose_operation(Narrowing *n, const IrValue *inst, Node *node) {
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
            return operands_fit(n, inst, true) && ir_range(&n->c->ranges, inst->args[1]).smin > 0;
        break;
    case IR_ICMP: case IR_SMIN: case IR_SMAX: case IR_UMIN: case IR_UMAX: case IR_REDUCE_SMIN:
    case IR_REDUCE_SMAX: case IR_REDUCE_UMIN: case IR_REDUCE_UMAX:
        if (operands_fit(n, inst, true)) /* Sign extension keeps both orders. */
            return true;
        break;
    default: return keeps_low_bits(inst->op);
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

static bool can_join(Narrowing *n, const IrValue *inst, Node *node) {
    const IrType *type = working_type(inst);
    if (!combine_takes(type) || type->bits <= n->bits || !choose_operation(n, inst, node))
        return false;
    bool is_unsigned = inst->type->bits <= n->bits || combine_fits(n->c, inst, n->bits, false);
    node->is_signed = !is_unsigned && combine_fits(n->c, inst, n->bits, true);
    /* A right shift loses the bits that would come down from above, unless its operand fits. */
    bool loses_bits = (inst->op == IR_LSHR || inst->op == IR_ASHR) &&
                      !combine_fits(n->c, inst->args[0], n->bits, node->op == IR_ASHR);
    node->is_exact = (is_unsigned || node->is_signed) && !loses_bits &&
                     (inst->op != IR_LSHR || node->op == IR_LSHR);
    return is_unsigned || node->is_signed || node->demand <= n->bits;
}

static Node *leader(Narrowing *n, const IrValue *member) {
    uint32_t id = member->id;
    while (n->nodes[id].region != id)
        id = n->nodes[id].region = n->nodes[n->nodes[id].region].region;
    return &n->nodes[id];
}

static int64_t conversion_cost(Narrowing *n, uint32_t lanes, uint32_t from, uint32_t to) {
    /* An instruction for each wide register, and about half as many to cross its halves. */
    uint32_t registers = combine_registers(n->c, lanes, MAX(from, to));
    return from == to || lanes == 1 ? 0 : COST_UNIT * (registers + registers / 2);
}

/* The cost of a member when lanes are at most `bits` wide. */
static int64_t cost_at(Narrowing *n, const IrValue *inst, uint32_t bits) {
    Combiner *c = n->c;
    uint32_t lanes = inst->type->lanes, own = MIN(inst->type->bits, bits);
    if (ir_op_is(inst->op, OP_CAST))
        return conversion_cost(n, lanes, MIN(inst->args[0]->type->bits, bits), own);
    if (inst->op == IR_SHUFFLE)
        return (int64_t)COST_UNIT * combine_registers(c, lanes, own);
    if (inst->op == IR_PHI || inst->op == IR_INSERT || inst->op == IR_EXTRACT)
        return 0;
    if (bits > n->bits)
        return c->target->inst_cost(c->target, inst);
    IrValue narrow = *inst, stand_ins[3], *args[3];
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        IrValue *arg = args[i] = inst->args[i];
        if (!is_data(inst, i))
            continue;
        stand_ins[i] = (IrValue){.op = IR_PARAM, .id = inst->id};
        stand_ins[i].type = ir_with_int_bits(c->module, arg->type, bits);
        IrValue cut = {.op = IR_TRUNC, .type = stand_ins[i].type, .args = &arg, .arg_count = 1};
        IrValue *constant = combine_fold(c, &cut);
        args[i] = constant ? constant : &stand_ins[i];
    }
    narrow.op = n->nodes[inst->id].op;
    narrow.predicate = n->nodes[inst->id].predicate;
    narrow.type = ir_with_int_bits(c->module, inst->type, own);
    narrow.args = args;
    return c->target->inst_cost(c->target, &narrow);
}

static int64_t frequency(Narrowing *n, const IrValue *value) {
    const IrLoop *loop = value->block ? n->c->cfg.info[value->block->id].loop : NULL;
    return loop ? (int64_t)1 << 3 * MIN(loop->depth, 4) : 1;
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
                leader(n, inst)->region = leader(n, inst->args[i])->region;
    VEC_EACH (inst, n->insts) {
        bool is_member = n->nodes[inst->id].is_member;
        if (is_member)
            leader(n, inst)->gain +=
                frequency(n, inst) * (cost_at(n, inst, 64) - cost_at(n, inst, n->bits));
        for (uint32_t i = 0; i < inst->arg_count; i++) {
            IrValue *arg = inst->args[i];
            Node *node = &n->nodes[arg->id];
            if (node->is_member == is_member || node->is_converted || !links(n, inst, arg))
                continue;
            node->is_converted = true;
            uint32_t wide = (arg->op == IR_ICMP ? arg->args[0] : arg)->type->bits;
            leader(n, is_member ? inst : arg)->gain -=
                frequency(n, arg) * conversion_cost(n, arg->type->lanes, wide, n->bits);
        }
    }
}

static IrValue *narrow_copy(Narrowing *n, IrValue *inst) {
    Combiner *c = n->c;
    uint32_t bits = MIN(inst->type->bits, n->bits);
    if (ir_op_is(inst->op, OP_CAST)) {
        IrValue *x =
            ir_resize(&c->b, inst->args[0], MIN(inst->args[0]->type->bits, n->bits), false);
        IrValue *cast = ir_resize(&c->b, x, bits, inst->op == IR_SEXT);
        if (cast != x && inst->op == IR_TRUNC)
            cast->flags = inst->flags;
        return cast;
    }
    IrValue *copy = ir_copy_inst(c->fn, inst);
    copy->op = n->nodes[inst->id].op;
    copy->predicate = n->nodes[inst->id].predicate;
    copy->type = ir_with_int_bits(c->module, inst->type, bits);
    copy->flags = 0;
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        if (inst->op == IR_PHI)
            c->b = ir_builder_before(c->fn, inst->block->preds.items[i]->last);
        if (is_data(inst, i))
            copy->args[i] = combine_resize(c, inst->args[i], n->bits, false);
    }
    ir_insert(inst->block, inst, copy);
    c->b = ir_builder_before(c->fn, inst);
    if (inst->op == IR_PHI)
        c->b.before = ir_first_non_phi(inst->block);
    return copy;
}

static bool moves(Narrowing *n, const IrValue *inst) {
    return n->nodes[inst->id].is_member && leader(n, inst)->gain > 0;
}

/* Bits that nothing reads may change, and with them whether an operation overflows. */
static void drop_flags(Narrowing *n) {
    VEC_EACH (inst, n->insts) {
        Node *node = &n->nodes[inst->id];
        bool operand_changed = inst->op == IR_PHI; /* Its operands may come later. */
        for (uint32_t i = 0; i < inst->arg_count; i++)
            operand_changed |= n->nodes[inst->args[i]->id].is_changed;
        if (operand_changed && ir_is_int(inst->type))
            inst->flags &= ~(uint32_t)FLAGS_POISON;
        node->is_changed = node->demand < inst->type->bits && is_integer(inst) &&
                           (operand_changed || (moves(n, inst) && !node->is_exact));
    }
}

static void move_regions(Narrowing *n) {
    Combiner *c = n->c;
    bool any_moves = false;
    VEC_EACH (inst, n->insts)
        any_moves |= moves(n, inst);
    if (any_moves)
        drop_flags(n);
    VEC_EACH (inst, n->insts) {
        Node *node = &n->nodes[inst->id];
        if (!moves(n, inst))
            continue;
        if (leader(n, inst) == node)
            combine_note(c, inst, "narrow",
                         n->bits == 8    ? "8-bit lanes hold all that is needed"
                         : n->bits == 16 ? "16-bit lanes hold all that is needed"
                                         : "32-bit lanes hold all that is needed");
        c->b = ir_builder_before(c->fn, inst);
        IrValue *narrow = narrow_copy(n, inst);
        ir_replace(inst, ir_resize(&c->b, narrow, inst->type->bits, node->is_signed));
    }
}

void combine_narrow(Combiner *c, uint32_t bits) {
    Narrowing n = {c, bits, NEW_ARRAY(&c->arena, Node, c->fn->value_count), {0}};
    VEC_EACH (block, c->cfg.order)
        IR_EACH_INST (inst, block)
            VEC_PUSH(&c->arena, n.insts, inst);
    find_demands(&n);
    VEC_EACH (inst, n.insts) {
        Node *node = &n.nodes[inst->id];
        node->region = inst->id;
        node->is_member = can_join(&n, inst, node);
    }
    find_regions(&n);
    move_regions(&n);
}
