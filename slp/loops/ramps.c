/* A counter that is used as data is a splat plus a ramp, and its lanes are taken from that vector.
 * The counter itself stays a scalar, for the addresses and the exit's test. */
#include "slp/graph.h"
#include "slp/loops/step.h"

/* Marks the operands of what is marked, back to the loads and phis. */
static void mark_operands(const Loop *loop, bool *marks) {
    for (uint32_t i = loop->insts.count; i--;) {
        const IrValue *inst = loop->insts.items[i];
        for (uint32_t n = 0; n < inst->arg_count; n++)
            marks[inst->args[n]->id] |= marks[inst->id] && ir_op_is(inst->op, OP_LANEWISE);
    }
}

/* By id: whether a value goes into what is stored, carried or used as a mask. */
static bool *find_data(Loop *loop) {
    bool *is_data = NEW_ARRAY(&loop->arena, bool, loop->fn->value_count);
    VEC_EACH (carry, loop->carries)
        is_data[carry.next->id] = true;
    VEC_EACH (access, loop->accesses) {
        is_data[access.inst->args[0]->id] |= access.stores;
        if (slp_mask_of(access.inst))
            is_data[slp_mask_of(access.inst)->id] = true;
    }
    mark_operands(loop, is_data);
    return is_data;
}

/* What goes into an address keeps the counter itself, or neighbours would not be seen as such. */
static void find_takers(Loop *loop, const bool *is_data) {
    bool *is_address = NEW_ARRAY(&loop->arena, bool, loop->fn->value_count);
    VEC_EACH (access, loop->accesses)
        is_address[slp_pointer_of(access.inst)->id] = true;
    mark_operands(loop, is_address);

    loop->takes_data = NEW_ARRAY(&loop->arena, bool, loop->fn->value_count);
    VEC_EACH (inst, loop->insts)
        loop->takes_data[inst->id] =
            is_data[inst->id] && !is_address[inst->id] && ir_op_is(inst->op, OP_LANEWISE);
}

void slp_find_counter_uses(Loop *loop) {
    const bool *is_data = find_data(loop);
    find_takers(loop, is_data);
    VEC_EACH (inst, loop->insts) {
        IrInduction found;
        int64_t offset = 0;
        if (loop->is_nest || !is_data[inst->id] || !ir_is_int(inst->type) ||
            !ir_find_counter(&loop->cfg, loop->loop, inst, &found, &offset))
            continue;
        VEC_EACH (counter, loop->counters)
            if (counter.phi == found.phi)
                VEC_PUSH(&loop->arena, loop->counter_uses,
                         (CounterUse){inst, counter_index, offset});
    }
}

/* A lane for each use of the counter, trip after trip. */
static IrValue *build_ramp(Step *step, uint32_t index, const IrType *type) {
    const IrInduction *counter = &step->loop->counters.items[index];
    IrValue *lanes[MOST_STEP_LANES];
    uint32_t count = 0;
    for (uint32_t trip = 0; trip < step->width; trip++)
        VEC_EACH (use, step->loop->counter_uses)
            if (use.counter == index)
                lanes[count++] = ir_const(step->b->fn->module, type,
                                          (uint64_t)(counter->step * trip + use.offset));

    IrValue *first =
        ir_resize(step->b, slp_value_in_trip(step, counter->phi, 0), type->bits, false);
    IrValue *splat = ir_splat(step->b, first, count);
    return ir_binary(step->b, IR_ADD, splat,
                     ir_const_elements(step->b->fn->module, splat->type, lanes));
}

IrValue *slp_counter_lane(Step *step, const IrValue *value, const IrType *type, uint32_t trip) {
    Loop *loop = step->loop;
    CounterUse own = {0};
    VEC_EACH (use, loop->counter_uses)
        own = use.value == value ? use : own;
    if (!own.value || !slp_is_lane_type(type))
        return NULL;

    uint32_t uses = 0, lane = 0;
    VEC_EACH (use, loop->counter_uses) {
        lane = use.value == value ? uses : lane;
        uses += use.counter == own.counter;
    }
    if (uses * step->width < 2 || uses * step->width > MOST_STEP_LANES)
        return NULL;

    void **ramp = table_at(&loop->arena, &step->ramps, (uint64_t)own.counter << 8 | type->bits);
    if (!*ramp)
        *ramp = build_ramp(step, own.counter, type);
    return ir_extract(step->b, *ramp, trip * uses + lane);
}
