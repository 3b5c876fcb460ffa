/* Sorts out what a loop carries from trip to trip. Repeating the body is right whatever that is;
 * but lanes come only of values that need not wait for each other. */
#include <math.h>

#include "ir/analysis/uses.h"
#include "slp/extend/extend.h"
#include "slp/loops/loop.h"

enum { MOST_CARRIES = 32 };

/* Whether a float that the loop carries may start as a NaN. */
static bool may_start_as_nan(const Loop *loop) {
    IR_EACH_PHI (phi, loop->loop->header) {
        const IrValue *start = phi->args[!loop->latch];
        if (ir_is_float(phi->type) && (start->op != IR_CONST || isnan(ir_float_value(start))))
            return true;
    }
    return false;
}

/* `c ? s + x : s` is `s + (c ? x : 0)`, except that adding 0 changes the bits of a signalling NaN.
 */
static IrValue *expose_conditional(const Loop *loop, IrBuilder *b, IrValue *select,
                                   const bool *depends) {
    for (uint32_t side = 1; side <= 2; side++) {
        IrValue *link = select->args[side], *before = select->args[3 - side];
        if (!slp_may_regroup(link) || depends[select->args[0]->id])
            continue;
        if (ir_is_float(link->type) && !((link->flags | select->flags) & FLAG_NNAN) &&
            may_start_as_nan(loop))
            continue;
        uint32_t own = link->args[1] == before && ir_op_is(link->op, OP_COMMUTES);
        IrValue *identity = ir_identity(b->fn->module, link->op, link->type);
        if (link->args[own] != before || !identity || depends[link->args[!own]->id])
            continue;

        IrValue *arms[] = {link->args[!own], identity};
        IrValue *term = ir_select(b, select->args[0], arms[side - 1], arms[2 - side]);
        IrValue *sum = ir_binary(b, link->op, before, term);
        sum->flags = link->flags & ~(uint32_t)FLAGS_POISON;
        return sum;
    }
    return NULL;
}

/* A fused step of a sum that may be regrouped is a product and a sum, which fuse again later. */
static IrValue *expose_fused(IrBuilder *b, IrValue *fused, const bool *depends) {
    if (!(fused->flags & FLAG_REASSOC) || depends[fused->args[0]->id] ||
        depends[fused->args[1]->id])
        return NULL;
    IrValue *product = ir_binary(b, IR_FMUL, fused->args[0], fused->args[1]);
    IrValue *sum = ir_binary(b, IR_FADD, fused->args[2], product);
    product->flags = sum->flags = fused->flags | FLAG_CONTRACT;
    return sum;
}

void slp_expose_chains(Loop *loop) {
    uint32_t budget = MOST_CARRIES, old_count = loop->fn->value_count;
    bool *depends = NEW_ARRAY(&loop->arena, bool, old_count + 2 * loop->insts.count);
    IrInduction counter;
    IR_EACH_PHI (phi, loop->loop->header)
        if (!ir_find_induction(&loop->cfg, loop->loop, phi, &counter) && budget--)
            depends[phi->id] = true;

    VEC_EACH (inst, loop->insts) {
        ir_resolve_args(inst);
        for (uint32_t n = 0; n < inst->arg_count && inst->op != IR_PHI; n++)
            depends[inst->id] |= depends[inst->args[n]->id];
        IrBuilder b = ir_builder_before(loop->fn, inst);
        IrValue *plainer = NULL;
        if (depends[inst->id] && inst->op == IR_SELECT)
            plainer = expose_conditional(loop, &b, inst, depends);
        else if (depends[inst->id] && inst->op == IR_FMA)
            plainer = expose_fused(&b, inst, depends);
        if (plainer) {
            depends[plainer->id] = true;
            plainer->name = inst->name;
            ir_replace(inst, plainer);
        }
    }
    if (loop->fn->value_count > old_count)
        ir_remove_dead_code(loop->fn);
}

/* The one operand that depends on the phi, or NULL. */
static IrValue *carried_operand(const IrValue *inst, const bool *depends) {
    IrValue *found = NULL;
    for (uint32_t n = 0; n < inst->arg_count; n++) {
        if (depends[inst->args[n]->id] && found)
            return NULL;
        found = depends[inst->args[n]->id] ? inst->args[n] : found;
    }
    return found;
}

/* A link adds to the share of one chain only, though it may lead on to two, as `a + b` does. */
static bool is_link(const Loop *loop, const IrValue *inst) {
    VEC_EACH (carry, loop->carries)
        VEC_EACH (link, carry.links)
            if (link == inst)
                return true;
    return false;
}

static bool find_chain(Loop *loop, Carry *carry, const bool *depends) {
    carry->op = slp_chain_op(carry->next);
    for (IrValue *link = carry->next; link != carry->phi;) {
        IrValue *before = carried_operand(link, depends);
        if (!before || slp_chain_op(link) != carry->op || !slp_may_regroup(link) ||
            is_link(loop, link) || (link->op != carry->op && before != link->args[0]))
            return false;
        VEC_PUSH(&loop->arena, carry->links, link);
        link = before;
    }
    return true;
}

/* The first instruction on the way from the phi to its next value that is not linear, or NULL. */
static const IrValue *find_obstacle(Loop *loop, const Carry *carry, const bool *depends) {
    bool *leads_on = NEW_ARRAY(&loop->arena, bool, loop->fn->value_count);
    const IrValue *obstacle = NULL;
    leads_on[carry->next->id] = true;
    for (uint32_t i = loop->insts.count; i--;) {
        const IrValue *inst = loop->insts.items[i];
        if (!leads_on[inst->id] || !depends[inst->id] || inst->op == IR_PHI)
            continue;
        for (uint32_t n = 0; n < inst->arg_count; n++)
            leads_on[inst->args[n]->id] = true;
        bool is_integer = ir_is_int(inst->type) && inst->type->bits <= 64;
        if (!is_integer || ir_op_is(inst->op, OP_CAST) || !ir_linear_step(inst, EXTEND_NONE).count)
            obstacle = inst;
    }
    return obstacle;
}

/* Flags are the cause only if with them the carry would be a chain, maybe a conditional one. */
static LoopCause cause_of(const Carry *carry, const bool *depends) {
    IrOp op = IR_OP_COUNT;
    bool lacks_flags = false;
    for (const IrValue *link = carry->next, *before; link != carry->phi; link = before) {
        if (link->op == IR_SELECT && !depends[link->args[0]->id]) {
            bool second_is_later = link->args[1] == carried_operand(link->args[2], depends);
            before = link->args[1 + second_is_later];
            if (carried_operand(before, depends) != link->args[2 - second_is_later])
                return LOOP_RECURRENCE;
            continue;
        }

        before = carried_operand(link, depends);
        IrOp own = link->op == IR_FMA && before == link->args[2] ? IR_FADD : slp_chain_op(link);
        if (!before || own == IR_OP_COUNT || (op != IR_OP_COUNT && own != op) ||
            (link->op == IR_FSUB && before != link->args[0]))
            return LOOP_RECURRENCE;
        op = own;
        lacks_flags |= link->op == IR_FMA ? !(link->flags & FLAG_REASSOC) : !slp_may_regroup(link);
    }

    if (!lacks_flags)
        return LOOP_RECURRENCE;
    return op == IR_FADD || op == IR_FMUL ? LOOP_ORDERED_FLOATS : LOOP_FLOAT_EXTREME;
}

static bool classify(Loop *loop, Carry *carry) {
    const bool *depends = slp_find_dependents(loop, carry->phi);
    if (!depends[carry->next->id] || find_chain(loop, carry, depends))
        return true;

    carry->links.count = 0;
    const IrValue *obstacle = find_obstacle(loop, carry, depends);
    return !obstacle || slp_refuse_loop(loop, cause_of(carry, depends), obstacle, carry->next);
}

bool slp_find_carries(Loop *loop) {
    IR_EACH_PHI (phi, loop->loop->header) {
        IrInduction counter;
        if (ir_find_induction(&loop->cfg, loop->loop, phi, &counter)) {
            VEC_PUSH(&loop->arena, loop->counters, counter);
            continue;
        }
        if (loop->is_nest || loop->carries.count == MOST_CARRIES)
            return slp_refuse_loop(loop, loop->is_nest ? LOOP_NEST : LOOP_MANY_CARRIES, phi, NULL);
        VEC_PUSH(&loop->arena, loop->carries, (Carry){phi, .next = phi->args[loop->latch]});
    }

    if (loop->carries.count && slp_find_choices(loop))
        return true;
    for (uint32_t i = 0; i < loop->carries.count; i++)
        if (!classify(loop, &loop->carries.items[i]))
            return false;
    return true;
}
