/* Copies the trips of one step. */
#include "slp/loops/step.h"

#include "ir/clone.h"

static IrValue **place_of(const Step *step, const IrValue *value, uint32_t trip) {
    bool is_shared = step->loop->is_nest && !step->loop->varies[value->id];
    return &step->copies[(size_t)(is_shared ? 0 : trip) * step->value_count + value->id];
}

static const LoopAccess *access_of(const Loop *loop, const IrValue *inst) {
    const LoopAccess *access = loop->accesses.items;
    while (access->inst != inst)
        access++;
    return access;
}

static IrValue *copy_instruction(Step *step, const IrValue *inst, uint32_t trip) {
    bool is_data = step->loop->takes_data[inst->id];
    IrValue *cut = is_data && inst->op == IR_TRUNC
                       ? slp_counter_lane(step, inst->args[0], inst->type, trip)
                       : NULL;
    if (cut)
        return cut;

    IrValue *copy = ir_copy_inst(step->loop->fn, inst);
    for (uint32_t n = 0; n < inst->arg_count; n++) {
        IrValue *arg = inst->args[n];
        bool is_lane = inst->op == IR_STORE ? n == 0 : is_data && inst->op != IR_GEP;
        IrValue *lane = is_lane ? slp_counter_lane(step, arg, arg->type, trip) : NULL;
        copy->args[n] = lane ? lane : slp_value_in_trip(step, arg, trip);
    }
    if (ir_is_plain_access(copy)) {
        const Area *area = access_of(step->loop, inst)->area;
        copy->scope = 0;
        if (area->is_column) /* An inner loop may walk a pointer of its own for each trip. */
            copy->args[ir_is_store(inst)] = ir_offset(
                step->b, slp_value_in_trip(step, slp_pointer_of(inst), 0), area->stride * trip);
    }
    ir_insert(step->b->block, NULL, copy);
    return copy;
}

/* What a load at `offset` gives once the stores that have been put off are made, if it gives
 * `value` now. That may be NULL, and stays so unless one of them is sure to be made. */
static IrValue *after_pending(Step *step, const LoopAccess *load, int64_t offset, IrValue *value) {
    VEC_EACH (store, step->stores) {
        IrValue *inst = store.access->inst, *mask = slp_mask_of(inst);
        if (store.access->area != load->area || store.offset != offset ||
            store.access->type != load->type || (mask && !value))
            continue;
        IrValue *stored = slp_value_in_trip(step, inst->args[0], store.trip);
        value = mask ? ir_select(step->b, slp_value_in_trip(step, mask, store.trip), stored, value)
                     : stored;
    }
    return value;
}

/* After an early exit, a load's own pointer may be poison: its counter may have wrapped. */
static IrValue *load_ahead(Step *step, const LoopAccess *access, int64_t offset) {
    IrInduction walk = {.start = ir_build_sum(step->b, &access->area->start, 0),
                        .step = access->area->stride};
    IrValue *load = ir_copy_inst(step->loop->fn, access->inst);
    load->args[0] = ir_offset(step->b, ir_build_induction(step->b, &walk, step->first), offset);
    load->align = 1;
    load->scope = 0;
    load->classes = (IrClasses){0}; /* They hold only for the trips that are made. */
    ir_insert(step->b->block, NULL, load);
    return load;
}

static IrValue *copy_load(Step *step, IrValue *load, uint32_t trip) {
    const LoopAccess *access = access_of(step->loop, load);
    int64_t offset = access->offset + access->area->stride * trip;
    IrValue *stored = access->area->stored_bytes ? after_pending(step, access, offset, NULL) : NULL;
    if (stored)
        return stored;
    VEC_EACH (kept, step->kept)
        if (kept.access == access && kept.offset == offset)
            return ir_load(step->b, load->type, kept.slot, 1);
    if (step->loop->early_exits.count)
        return load_ahead(step, access, offset);
    IrValue *old = copy_instruction(step, load, trip);
    return access->area->has_masked_store ? after_pending(step, access, offset, old) : old;
}

IrValue *slp_build_vector(IrBuilder *b, IrValue *const *lanes, uint32_t count, IrValue *rest) {
    IrValue *vector =
        ir_const_splat(b->fn->module, ir_vector_type(b->fn->module, rest->type, count), rest);
    for (uint32_t i = 0; i < count; i++)
        if (lanes[i])
            vector = ir_insert_lane(b, vector, lanes[i], i);
    return vector;
}

static size_t lane_of(const LoopAccess *access, uint32_t trip) {
    const Area *area = access->area;
    return (size_t)(access->offset + area->stride * trip - area->low) / access->type->store_size;
}

static uint32_t lanes_passed(const Step *step, const LoopAccess *access) {
    return (uint32_t)(step->width * (uint64_t)access->area->stride / access->type->store_size);
}

static IrValue *lowest_pointer(Step *step, const LoopAccess *access) {
    IrValue *pointer = slp_value_in_trip(step, slp_pointer_of(access->inst), 0);
    return ir_offset(step->b, pointer, access->area->low - access->offset);
}

static IrValue *mask_in_trip(Step *step, const LoopAccess *access, uint32_t trip) {
    IrModule *module = step->loop->fn->module;
    IrValue *mask = slp_mask_of(access->inst);
    return mask ? slp_value_in_trip(step, mask, trip) : ir_const(module, ir_int_type(module, 1), 1);
}

/* One load serves all trips, and all the masked loads of its group. */
static void copy_masked_loads(Step *step, const LoopAccess *first) {
    IrModule *module = step->loop->fn->module;
    IrValue *masks[MOST_STEP_LANES] = {0};
    VEC_EACH (load, step->loop->accesses)
        for (uint32_t trip = 0; load.group == first->group && trip < step->width; trip++)
            masks[lane_of(&load, trip)] = mask_in_trip(step, &load, trip);

    const IrType *type = ir_vector_type(module, first->type, lanes_passed(step, first));
    IrValue *pointer = lowest_pointer(step, first);
    IrValue *mask =
        slp_build_vector(step->b, masks, type->lanes, ir_const(module, ir_int_type(module, 1), 0));
    IrValue *operands[] = {pointer, mask, ir_const_zero(module, type)};
    IrValue *vector = ir_build(step->b, IR_MASKED_LOAD, type, operands, 3);
    vector->align = 1;
    VEC_EACH (load, step->loop->accesses)
        for (uint32_t trip = 0; load.group == first->group && trip < step->width; trip++)
            *place_of(step, load.inst, trip) = ir_extract(step->b, vector, lane_of(&load, trip));
}

/* A step sums its own terms first, and adds what it was handed last. So only that one operation
 * waits for the step before. */
static IrValue *copy_link(Step *step, uint32_t carry_index, IrValue *link, uint32_t trip) {
    const Carry *carry = &step->loop->carries.items[carry_index];
    bool is_first = link->args[1] == carry->phi;
    VEC_EACH (other, carry->links)
        is_first |= link->args[1] == other;
    IrValue *term = slp_value_in_trip(step, link->args[!is_first], trip);

    IrValue **partial = &step->partials[carry_index];
    uint32_t flags = ir_is_float(link->type) ? link->flags & ~(uint32_t)FLAG_NINF : 0;
    if (!*partial && link->op != carry->op)
        *partial = ir_identity(step->b->fn->module, carry->op, link->type);
    if (*partial) {
        *partial = ir_binary(step->b, link->op, *partial, term);
        (*partial)->flags = flags;
    } else {
        *partial = term;
    }

    IrValue *total = ir_binary(step->b, carry->op, *partial, step->starts[carry_index]);
    total->flags = flags;
    total->name = link->name;
    return total;
}

static IrValue *copy_value(Step *step, IrValue *value, uint32_t trip) {
    Loop *loop = step->loop;
    step->b->span = value->span;
    VEC_EACH (counter, loop->counters)
        if (value == counter.next)
            return ir_build_advance(step->b, *place_of(step, counter.phi, 0),
                                    counter.step * (trip + 1), counter.flags);

    VEC_EACH (carry, loop->carries) {
        if (value == carry.phi)
            return trip ? slp_value_in_trip(step, carry.next, trip - 1) : step->starts[carry_index];
        VEC_EACH (link, carry.links)
            if (link == value)
                return copy_link(step, carry_index, link, trip);
    }
    if ((value->op == IR_LOAD || value->op == IR_MASKED_LOAD) && access_of(loop, value)->group) {
        copy_masked_loads(step, access_of(loop, value));
        return *place_of(step, value, trip);
    }
    return value->op == IR_LOAD ? copy_load(step, value, trip)
                                : copy_instruction(step, value, trip);
}

/* Values are asked for in order, so this recurses only for the masks of later trips. */
IrValue *slp_value_in_trip(Step *step, IrValue *value, uint32_t trip) {
    if (slp_is_fixed(step->loop, value))
        return value;
    IrValue **place = place_of(step, value, trip);
    if (!*place)
        *place = copy_value(step, value, trip);
    return *place;
}

static void copy_work(Step *step, IrValue *inst, uint32_t trip) {
    if (ir_is_store(inst) && !step->loop->stores_at_once) {
        const LoopAccess *access = access_of(step->loop, inst);
        PendingStore store = {access, access->offset + access->area->stride * trip, trip};
        VEC_PUSH(&step->loop->arena, step->stores, store);
    } else if (inst != inst->block->last) {
        slp_value_in_trip(step, inst, trip);
    }
}

/* Trip by trip; but stores that are made at once stand side by side, with no load between them. */
static void copy_trips(Step *step, const IrBlock *only) {
    uint32_t abreast = step->loop->stores_at_once ? step->width : 1;
    for (uint32_t first = 0; first < step->width; first += abreast)
        VEC_EACH (inst, step->loop->insts)
            for (uint32_t i = 0; i < abreast && (!only || inst->block == only); i++)
                copy_work(step, inst, first + i);
}

static void make_inner_phis(Step *step, const IrBlock *block) {
    IR_EACH_PHI (phi, block)
        for (uint32_t trip = 0; trip < step->width; trip++) {
            IrValue **place = place_of(step, phi, trip);
            if (!*place) {
                *place = ir_copy_inst(step->loop->fn, phi);
                ir_insert(step->b->block, NULL, *place);
            }
        }
}

static void link_inner_block(Step *step, const IrBlock *block, IrBlock *const *twins) {
    Loop *loop = step->loop;
    IrBlock *twin = step->b->block = twins[block->id];
    if (block != loop->exit.block) {
        copy_instruction(step, block->last, 0);
        VEC_EACH (succ, block->succs)
            VEC_PUSH(&loop->fn->arena, twin->succs, twins[succ->id]);
    }
    if (block == loop->loop->header)
        return;

    VEC_EACH (pred, block->preds)
        VEC_PUSH(&loop->fn->arena, twin->preds, twins[pred->id]);
    IR_EACH_PHI (phi, block)
        for (uint32_t trip = 0; trip < step->width; trip++)
            for (uint32_t n = 0; n < phi->arg_count; n++)
                (*place_of(step, phi, trip))->args[n] = slp_value_in_trip(step, phi->args[n], trip);
}

/* Unroll and jam: the blocks are copied once, and in each the work of every trip. */
static void copy_nest(Step *step) {
    Loop *loop = step->loop;
    IrBlock **twins = NEW_ARRAY(&loop->arena, IrBlock *, loop->fn->blocks.count);
    VEC_EACH (block, loop->blocks) {
        if (block != loop->loop->header) {
            step->b->block = ir_copy_block_head(loop->fn, block);
            if (!step->is_repeated && !block->trips) /* Most of the time is spent elsewhere. */
                step->b->block->trips = 2;
            make_inner_phis(step, block);
        }
        twins[block->id] = step->b->block;
        copy_trips(step, block);
    }

    VEC_EACH (block, loop->blocks)
        link_inner_block(step, block, twins);
    step->b->block = twins[loop->exit.block->id];
}

void slp_open_step(Step *step) {
    Loop *loop = step->loop;
    VEC_EACH (inst, loop->insts)
        step->value_count = MAX(step->value_count, inst->id + 1);
    step->copies = NEW_ARRAY(&loop->arena, IrValue *, (size_t)step->width * step->value_count);
    step->starts = NEW_ARRAY(&loop->arena, IrValue *, loop->carries.count);
    step->partials = NEW_ARRAY(&loop->arena, IrValue *, loop->carries.count);
    VEC_EACH (carry, loop->carries)
        step->starts[carry_index] = ir_load(step->b, carry.phi->type, step->slots[carry_index], 1);
    VEC_EACH (counter, loop->counters) {
        step->b->span = counter.phi->span;
        IrValue *base = ir_build_induction(step->b, &counter, step->first);
        for (uint32_t trip = 0; trip < step->width; trip++)
            *place_of(step, counter.phi, trip) =
                ir_build_advance(step->b, base, counter.step * trip, counter.flags);
    }
}

void slp_compute_step(Step *step) {
    if (step->loop->is_nest)
        copy_nest(step);
    else
        copy_trips(step, NULL);
}

/* All stores to an area become one, with a lane for each element that the step passes. */
static void store_masked(Step *step, const Area *area) {
    IrBuilder *b = step->b;
    IrModule *module = b->fn->module;
    IrValue *values[MOST_STEP_LANES] = {0}, *masks[MOST_STEP_LANES] = {0};
    IrValue *yes = ir_const(module, ir_int_type(module, 1), 1);
    const LoopAccess *any = NULL;
    VEC_EACH (store, step->stores) {
        if (store.access->area != area)
            continue;
        any = store.access;
        b->span = any->inst->span;
        size_t lane = lane_of(any, store.trip);
        IrValue *value = slp_value_in_trip(step, any->inst->args[0], store.trip);
        IrValue *mask = mask_in_trip(step, any, store.trip);
        values[lane] = values[lane] ? ir_select(b, mask, value, values[lane]) : value;
        masks[lane] = masks[lane] ? ir_select(b, mask, yes, masks[lane]) : mask;
    }

    assert(any);
    uint32_t lanes = lanes_passed(step, any);
    IrValue *data = slp_build_vector(b, values, lanes, ir_poison(module, any->type));
    IrValue *mask = slp_build_vector(b, masks, lanes, ir_const(module, yes->type, 0));
    IrValue *operands[] = {data, lowest_pointer(step, any), mask};
    ir_build(b, IR_MASKED_STORE, ir_void_type(module), operands, 3)->align = 1;
}

void slp_finish_step(Step *step) {
    Loop *loop = step->loop;
    VEC_EACH (area, loop->areas) {
        if (area->has_masked_store)
            store_masked(step, area);
        VEC_EACH (store, step->stores)
            if (store.access->area == area && area->is_regular && !area->has_masked_store)
                copy_instruction(step, store.access->inst, store.trip);
    }
    VEC_EACH (store, step->stores)
        if (!store.access->area->is_regular)
            copy_instruction(step, store.access->inst, store.trip);

    VEC_EACH (carry, loop->carries)
        ir_store(step->b, slp_value_in_trip(step, carry.next, step->width - 1),
                 step->slots[carry_index], 1);
    VEC_EACH (kept, step->kept) {
        int64_t next = kept.offset + kept.access->area->stride * step->width;
        if (kept.access->area->stride)
            ir_store(step->b, after_pending(step, kept.access, next, NULL), kept.slot, 1);
    }
}
