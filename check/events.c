/* Events: what the world outside sees of a run. They are the calls of functions without a body,
 * traps, and volatile or atomic accesses.
 *
 * The source records its events. The target must make the same ones, in order, with the same
 * operands, and a callee must find the same bytes in the memory that it can reach.
 *
 * A callee may also write that memory. What it wrote is made up only when the source reads a byte
 * again (memory.c), and is noted in the event. The target gets those bytes back at the call, and
 * garbage in all others that it has touched. So an access that moves across a call shows. */
#include "check/input.h"
#include "check/promises.h"
#include "check/twins.h"

static const char *name_of(const Run *run, const Event *event) {
    if (event->inst->op != IR_CALL)
        return arena_format(run->arena, "%s%s",
                            event->inst->flags & FLAG_VOLATILE ? "volatile " : "",
                            ir_op_info[event->inst->op].spelling);
    uint64_t region = region_of(event->operands[0].bits);
    const IrGlobal *callee = check_global_in(run->reference->program, region);
    if (!callee)
        callee = check_global_in(run->program, region);
    return callee ? arena_format(run->arena, "call of @%s", callee->name) : "indirect call";
}

static bool differs(Run *run, const char *format, const Event *event) {
    return check_stop(run, RUN_DIFFERENT, arena_format(run->arena, format, name_of(run, event)));
}

/* The source. */

/* Notes what the callee can see of an object, and lets it write there. */
static void hand_over(Run *run, Event *event, Object *object, bool may_write) {
    run->steps += (object->recent_end - object->recent_start) / 8;
    for (uint64_t address = object->recent_start; address < object->recent_end; address++) {
        Cell *cell = &object->cells[address - object->start];
        uint32_t size = check_unit_at(object, address);
        if (cell->marks & CELL_UNSEEN)
            VEC_PUSH(run->arena, event->shown, {address, size, check_peek(run, address, size)});
        cell->marks &= ~(CELL_UNSEEN | (may_write ? CELL_RECENT : 0));
    }
    if (may_write) {
        VEC_PUSH(run->arena, event->exposed, object->lower);
        object->recent_start = object->recent_end = 0;
        object->last_call = event;
    }
}

static void hand_over_memory(Run *run, Event *event) {
    const IrSignature *signature = event->inst->signature;
    bool may_write = !(signature->attributes & ATTR_READONLY);
    for (uint32_t i = 0, piece = 1; i < signature->param_count; i++) {
        const IrParam *param = &signature->params[i];
        if (param->type->kind == TYPE_PTR) {
            Object *object = check_meet_object(run, event->operands[piece].bits);
            if (object && !(object->global && object->global->constant))
                hand_over(run, event, object, may_write && !(param->attributes & ATTR_BYVAL));
        }
        piece += check_pieces(run->program, param->type).count;
    }
    if (check_call_is_confined(event->inst))
        return;

    event->is_open = true;
    run->steps += run->objects.count;
    VEC_EACH (object, run->objects)
        if (!object->is_private && object->last_call != event)
            hand_over(run, event, object, may_write);
    if (may_write)
        run->last_call = event;
}

static void record(Run *run, Event *event) {
    VEC_PUSH(run->arena, run->events, event);
    run->steps += sizeof *event / 8;
    if (event->inst->op != IR_CALL)
        return;

    const IrSignature *signature = event->inst->signature;
    if (!(signature->attributes & ATTR_READNONE))
        hand_over_memory(run, event);
    Pieces pieces = check_pieces(run->program, event->inst->type);
    event->results = NEW_ARRAY(run->arena, Lane, pieces.count);
    VEC_EACH (piece, pieces) {
        uint64_t bits = event->results[piece_index].bits =
            check_invent_result(run->inventor, piece);
        Object *object = piece.kind == TYPE_PTR ? check_meet_object(run, bits) : NULL;
        if (object && (signature->result.attributes & ATTR_NOALIAS))
            object->is_private = true;
    }
}

/* The target. */

/* The two sides need not have the same stack slots, but they pass the ones that matter. */
static uint64_t own_address(const Event *expected, const Event *own, uint64_t address) {
    for (uint32_t n = 0; is_on_stack(address) && n < own->operand_count; n++)
        if (region_of(expected->operands[n].bits) == region_of(address))
            return address - expected->operands[n].bits + own->operands[n].bits;
    return address;
}

static bool same_operands(Run *run, const Event *expected, const Event *own) {
    uint32_t at = 0;
    for (uint32_t n = 0; n < own->inst->arg_count; n++)
        VEC_EACH (piece, check_pieces(run->program, own->inst->args[n]->type)) {
            Lane source = expected->operands[at], target = own->operands[at++];
            if (!check_refines(run, source, target, piece.bits))
                return false;
        }
    return true;
}

/* Whether the callee finds what the source has written, and nothing that it writes only later. */
static bool same_memory(Run *run, const Event *expected, const Event *own) {
    VEC_EACH (patch, expected->shown) {
        uint64_t address = own_address(expected, own, patch.address);
        Cell *cell = check_cells_at(check_object_at(run, address), address, 1);
        if (!check_refines(run, patch.value, check_peek(run, address, patch.size), 8 * patch.size))
            return false;
        if (cell)
            cell->marks &= ~CELL_UNSEEN;
    }

    VEC_EACH (object, run->objects) {
        const Object *twin = check_object_at(run->reference, object->lower);
        bool is_seen = expected->is_open && twin && !twin->is_private;
        for (uint64_t at = object->recent_start; is_seen && at < object->recent_end; at++)
            if (object->cells[at - object->start].marks & CELL_UNSEEN)
                return false;
    }
    return true;
}

static void take_effects(Run *run, const Event *expected, const Event *own) {
    VEC_EACH (address, expected->exposed) {
        Object *object = check_object_at(run, own_address(expected, own, address));
        for (; object && object->recent_start < object->recent_end; object->recent_start++)
            check_poke(run, object->recent_start, (Lane){0xa5, LOOSE});
    }
    VEC_EACH (patch, expected->written)
        check_poke(run, own_address(expected, own, patch.address), patch.value);
}

static bool repeat(Run *run, Event *own) {
    if (run->events.count == run->reference->events.count)
        return differs(run, "has a %s that the source does not have", own);
    const Event *expected = run->reference->events.items[run->events.count];
    const IrValue *a = expected->inst, *b = own->inst;
    VEC_PUSH(run->arena, run->events, own);

    if (!check_same_event(a, b) ||
        (a->op == IR_CALL && expected->operands[0].bits != own->operands[0].bits))
        return differs(run, "does something else in place of the source's %s", expected);
    if (!same_operands(run, expected, own))
        return differs(run, "gives a %s other operands than the source does", own);
    if (!same_memory(run, expected, own))
        return differs(run, "has other bytes in memory at a %s than the source has", own);

    take_effects(run, expected, own);
    own->results = expected->results;
    return true;
}

/* Both. */

const Event *check_add_event(Run *run, const IrValue *inst, const Lane *operands, uint32_t count) {
    Event *event = NEW(run->arena, Event);
    *event = (Event){inst, COPY_ARRAY(run->arena, Lane, operands, count), .operand_count = count};
    if (run->reference)
        return repeat(run, event) ? event : NULL;
    record(run, event);
    return event;
}

bool check_has_all_events(Run *run) {
    const Run *reference = run->reference;
    if (!reference || run->events.count == reference->events.count)
        return true;
    run->outcome = RUN_RETURNED, run->where = NULL;
    return differs(run, "lacks the source's %s", reference->events.items[run->events.count]);
}
