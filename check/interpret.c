/* The interpreter. ir/transform/evaluate.h computes each scalar; this adds control flow and calls.
 */
#include "check/input.h"
#include "check/twins.h"
#include "ir/print.h"

enum { MOST_CALLS = 1000 };

static const char misaligned[] = "uses an address that is less aligned than it says";

bool check_stop(Run *run, Outcome outcome, const char *why) {
    if (run->outcome == RUN_RETURNED)
        run->outcome = outcome, run->why = why;
    return false;
}

bool check_stop_unsupported(Run *run) {
    const IrValue *inst = run->where;
    const IrType *type = inst->arg_count ? inst->args[0]->type : inst->type;
    return check_stop(run, RUN_UNSUPPORTED,
                      arena_format(run->arena, "has a '%s' of %s, which the interpreter lacks",
                                   ir_op_info[inst->op].spelling, ir_type_name(run->arena, type)));
}

static bool has_steps_left(Run *run) {
    return run->steps <= run->step_limit ||
           check_stop(run, RUN_TOO_LONG, "does not finish within the step limit");
}

/* Whether a value may decide where the run goes or what it touches. A run that has a reference
 * need not be the only one possible. */
static bool is_settled(Run *run, Lane lane, const char *if_poison) {
    if (lane.certainty == POISON)
        return check_stop(run, RUN_UNDEFINED, if_poison);
    if (lane.certainty == EXACT || lane.certainty == PLACED || run->reference)
        return true;
    return check_stop(run, RUN_UNCERTAIN, "depends on a value that is not fully defined");
}

static bool may_decide(Run *run, Lane condition, const char *if_poison) {
    if (condition.certainty == PLACED)
        run->not_native = "depends on where things are placed";
    return is_settled(run, condition, if_poison);
}

/* Steps. Each returns false if it ends the run. */

static bool compute(Run *run, const IrOperation *does, const Lane *args, Lane *result) {
    IrNumber numbers[3], number = {0};
    for (uint32_t n = 0; n < COUNT(numbers); n++)
        numbers[n] = (IrNumber){args[n].bits, args[n].certainty == POISON};
    if (ir_op_is(does->op, OP_OVERFLOWS)) {
        number.bits = ir_wraps(ir_op_step(does->op), ir_op_is(does->op, OP_SIGNED), does->bits,
                               args[0].bits, args[1].bits);
        number.poison = numbers[0].poison || numbers[1].poison;
    } else if (ir_op_is(does->op, OP_TRAPS) && !is_settled(run, args[1], "divides by poison")) {
        return false;
    } else if (ir_evaluate(does, numbers, &number) != FOLD_DONE) {
        return check_stop(run, RUN_UNDEFINED,
                          args[1].bits ? "overflows in a division" : "divides by zero");
    }
    *result = (Lane){number.bits,
                     number.poison ? POISON : check_certainty_of(run, does, args, number.bits)};
    return true;
}

static bool load_or_store(Run *run, const Step *step, const Lane *args, Lane *result) {
    if (!may_decide(run, args[1], "has poison in its mask"))
        return false;
    if (!args[1].bits)
        return true;
    if (!is_settled(run, args[0], "uses poison as an address"))
        return false;
    bool loads = step->kind == STEP_LOAD;
    uint32_t size = step->type.bits / 8, align = MAX(step->inst->align, 1);
    Cell *cells = check_access(run, args[0].bits + step->offset, size, step->type, align,
                               loads ? CELL_READ : CELL_WRITTEN);
    if (!cells || args[0].bits & (align - 1))
        return check_stop(run, RUN_UNDEFINED, misaligned);
    if (loads)
        *result = check_read_cells(cells, size);
    else
        check_write_cells(cells, size, args[2]);
    return true;
}

static bool assume(Run *run, const Step *step, const Lane *args) {
    if (args[0].certainty != POISON && args[1].certainty != POISON && args[1].bits)
        return true;
    if (step->inst->op == IR_UNREACHABLE)
        return check_stop(run, RUN_UNDEFINED, "reaches a point of no return");
    return check_stop(run, RUN_UNDEFINED,
                      args[0].certainty == POISON ? "has poison where it promises none"
                                                  : "assumes what is false");
}

static bool assume_aligned(Run *run, Lane pointer, uint32_t align) {
    Object *object = check_meet_object(run, pointer.bits);
    if (object)
        object->align = MAX(object->align, align);
    return pointer.bits % align == 0 || check_stop(run, RUN_UNDEFINED, misaligned);
}

static bool copy_bytes(Run *run, uint64_t to, uint64_t from, uint64_t size) {
    Piece type = run->inventor ? check_invent_type(run->inventor, size) : byte_type;

    /* The first two accesses make room, so that the others move no cells. */
    if (!check_access(run, from, size, type, 1, CELL_READ) ||
        !check_access(run, to, size, byte_type, 1, CELL_WRITTEN))
        return false;
    const Cell *source = check_access(run, from, size, byte_type, 1, CELL_READ);
    Cell *target = source ? check_access(run, to, size, byte_type, 1, CELL_WRITTEN) : NULL;
    for (uint64_t done = 0; target && done < size; done++) {
        uint64_t i = to < from ? done : size - 1 - done;
        target[i] = (Cell){source[i].value, target[i].initial, target[i].marks, source[i].certainty,
                           source[i].float_size};
    }
    return target;
}

static bool move_or_set(Run *run, IrOp op, const Lane *args) {
    uint64_t size = args[2].bits;
    for (uint32_t n = 0; n < 3; n++)
        if ((n == 2 || (size && (n == 0 || op != IR_MEMSET))) &&
            !is_settled(run, args[n], "uses poison as an address or a length"))
            return false;
    if (!size)
        return true;
    if (op == IR_MEMCPY && args[0].bits != args[1].bits &&
        MIN(args[0].bits - args[1].bits, args[1].bits - args[0].bits) < size)
        return check_stop(run, RUN_UNDEFINED, "copies between bytes that overlap");
    if (op != IR_MEMSET)
        return copy_bytes(run, args[0].bits, args[1].bits, size);

    Cell *cells = check_access(run, args[0].bits, size, byte_type, 1, CELL_WRITTEN);
    for (uint64_t i = 0; cells && i < size; i++)
        check_write_cells(&cells[i], 1, args[1]);
    return cells;
}

/* Calls. */

typedef struct {
    Run *run;
    const Routine *routine;
    const Routine *checked; /* The one whose blocks are counted. */
    uint32_t depth;
    Lane extras; /* Where the arguments past the named ones are. */

    Arena arena;
    Lane *slots;
    VEC(Lane) gathered;
    Table classes; /* By address: those of the loads and of the stores of that byte. */
} Frame;

static bool invoke(Frame *f, const Lane *args, Lane *results);

/* The values of some slots, in a row. They last until the next time. */
static const Lane *gather(Frame *f, Slots slots) {
    f->gathered.count = 0;
    VEC_EACH (slot, slots)
        VEC_PUSH(&f->arena, f->gathered, f->slots[slot]);
    return f->gathered.items;
}

static void scatter(Frame *f, Slots slots, const Lane *values) {
    VEC_EACH (slot, slots)
        f->slots[slot] = values[slot_index];
}

/* A call that has no effect may be moved, merged or dropped, so it is no event. Its result is a
 * small number that depends on its arguments alone. */
static void call_pure(Frame *f, const Step *step, const Lane *operands) {
    Lane result = {hash_mix(0, operands[0].bits), EXACT};
    for (uint32_t n = 1; n < step->lists->operands.count; n++) {
        if (operands[n].certainty == EXACT)
            result.bits = hash_mix(result.bits, operands[n].bits);
        else if (operands[n].certainty != PLACED)
            result.certainty = LOOSE;
    }
    uint64_t number = result.bits >> 32 & 1 ? 0 : result.bits % 8;
    VEC_EACH (piece, check_pieces(f->run->program, step->inst->type)) {
        result.bits = piece.kind == TYPE_FLOAT ? float_to_bits((double)number, piece.bits)
                                               : number & low_bits(piece.bits);
        f->slots[step->lists->results.items[piece_index]] = result;
    }
}

static bool call_outside(Frame *f, const Step *step, const Lane *operands, const IrGlobal *callee) {
    Run *run = f->run;
    uint32_t attributes = step->inst->signature->attributes;
    if (!run->inventor && !run->reference)
        return check_stop(run, RUN_UNSUPPORTED,
                          arena_format(run->arena, "calls @%s, which has no body", callee->name));
    run->calls_outside = true;
    run->not_native = "calls a function without a body";

    if ((attributes & (ATTR_READNONE | ATTR_READONLY)) && (attributes & ATTR_WILLRETURN)) {
        call_pure(f, step, operands);
        return true;
    }
    const Event *event = check_add_event(run, step->inst, operands, step->lists->operands.count);
    if (!event)
        return false;
    scatter(f, step->lists->results, event->results);
    const Run *reference = run->reference;
    bool halts = (attributes & ATTR_NORETURN) || (reference && reference->outcome == RUN_HALTED &&
                                                  reference->events.count == run->events.count);
    return !halts || check_stop(run, RUN_HALTED, "does not return");
}

/* Puts the arguments past the named ones in a slot, a word each, as if no register were free. */
static Lane store_extras(Run *run, const Lane *extras, uint64_t count) {
    uint64_t address = check_add_slot(run, 8 * count);
    Cell *cells = count ? check_access(run, address, 8 * count, byte_type, 1, CELL_WRITTEN) : NULL;
    for (uint64_t i = 0; cells && i < count; i++)
        check_write_cells(cells + 8 * i, 8, extras[i]);
    return (Lane){address, PLACED};
}

static bool start_va_list(Frame *f, Lane list) {
    enum { ALL_REGISTERS_USED = 176, LIST_SIZE = 24 };
    Cell *cells = check_access(f->run, list.bits, LIST_SIZE, byte_type, 1, CELL_WRITTEN);
    if (!cells)
        return false;
    check_write_cells(cells, 4, (Lane){ALL_REGISTERS_USED, EXACT});
    check_write_cells(cells + 4, 4, (Lane){ALL_REGISTERS_USED, EXACT});
    check_write_cells(cells + 8, 8, f->extras);
    check_write_cells(cells + 16, 8, (Lane){0, LOOSE});
    f->run->not_native = "takes variable arguments";
    return true;
}

/* Holds an access to what the alias metadata says of it. */
static bool respects_classes(Frame *f, const Step *step, uint64_t address) {
    IrClasses own = check_classes_of(step->inst);
    bool stores = step->kind == STEP_STORE;
    if (!ir_classes_differ(own, f->routine->written) &&
        !(stores && ir_classes_differ(own, f->routine->read)))
        return true;

    for (uint32_t i = 0; i < step->type.bits / 8; i++) {
        IrClasses *seen = table_record(&f->arena, &f->classes, address + i, 2 * sizeof *seen);
        if (ir_classes_differ(own, seen[true]) || (stores && ir_classes_differ(own, seen[false])))
            return check_stop(f->run, RUN_UNDEFINED, "touches a byte that its metadata rules out");
        seen[stores] = check_unite(seen[stores], own);
    }
    return true;
}

static bool call(Frame *f, const Step *step) {
    Run *run = f->run;
    const Lane *operands = gather(f, step->lists->operands);
    Lane callee = operands[0];
    if (!is_settled(run, callee, "calls poison"))
        return false;
    if (region_of(callee.bits) < FIRST_GLOBAL_REGION && (run->inventor || run->reference))
        return call_outside(f, step, operands, NULL);
    const IrGlobal *global = check_global_in(run->program, region_of(callee.bits));
    if (!global || global->kind != GLOBAL_FUNCTION)
        return check_stop(run, RUN_UNDEFINED, "calls what is no function");
    if (!global->body)
        return call_outside(f, step, operands, global);

    const Routine *routine = check_routine(run->program, global->body);
    if (!check_call_fits(step->inst->signature, global->signature))
        return check_stop(run, RUN_UNSUPPORTED, "calls a function with other types than its own");
    if (f->depth == MOST_CALLS)
        return check_stop(run, RUN_TOO_LONG, "nests more than 1000 calls");
    if (!has_steps_left(run))
        return false;

    Frame inner = {run, routine, f->checked, .depth = f->depth + 1};
    /* The caller rests meanwhile, so the free room of its arena spares most calls a malloc. */
    inner.arena = (Arena){.next = f->arena.next, .left = f->arena.left};
    uint32_t named = 1 + routine->params.count;
    if (global->signature->variadic)
        inner.extras = store_extras(run, operands + named, step->lists->operands.count - named);
    Lane *results = NEW_ARRAY(&inner.arena, Lane, routine->result_pieces.count);
    bool returned = invoke(&inner, operands + 1, results);
    scatter(f, step->lists->results, results);
    arena_free(&inner.arena);
    return returned;
}

static bool take_step(Frame *f, const Step *step) {
    Run *run = f->run;
    Lane *slots = f->slots, *result = &slots[step->result];
    const Lane args[] = {slots[step->args[0]], slots[step->args[1]], slots[step->args[2]]};
    switch (step->kind) {
    case STEP_COMPUTE: return compute(run, &step->does, args, result);
    case STEP_WIDE: {
        Lane results[MOST_WIDE_RESULTS];
        bool goes_on =
            check_compute_wide(run, &step->does, gather(f, step->lists->operands), results);
        scatter(f, step->lists->results, results);
        return goes_on;
    }
    case STEP_LOAD:
    case STEP_STORE:
        return load_or_store(run, step, args, result) &&
               respects_classes(f, step, args[0].bits + step->offset);
    case STEP_FILL: return move_or_set(run, step->does.op, args);
    case STEP_ALLOCA:
        result->bits =
            check_add_slot(run, MIN(args[0].bits, UINT32_MAX) * step->inst->element->size);
        result->certainty = PLACED;
        return is_settled(run, args[0], "uses poison as a size") && run->outcome == RUN_RETURNED;
    case STEP_CALL: return call(f, step);
    case STEP_EVENT:
        return check_add_event(run, step->inst, gather(f, step->lists->operands),
                               step->lists->operands.count);
    case STEP_TRAP:
        run->not_native = "traps";
        return check_add_event(run, step->inst, args, 0) && check_stop(run, RUN_HALTED, "traps");
    case STEP_VA_START: return start_va_list(f, args[0]);
    case STEP_PROMISE:
        *result = (Lane){args[0].bits, args[1].bits ? args[0].certainty : POISON};
        return true;
    case STEP_ASSUME: return assume(run, step, args);
    case STEP_ALIGNED: return assume_aligned(run, args[0], step->offset);
    case STEP_UNKNOWN: break;
    }
    return check_stop_unsupported(run);
}

/* The stretch that comes next, with its phis set, or NULL if the run ends. */
static const Stretch *leave(Frame *f, const Stretch *stretch) {
    const Exit *exit = stretch->exits.items;
    for (;; exit++) {
        Lane condition = f->slots[exit->condition];
        if (!may_decide(f->run, condition, "branches on poison"))
            return NULL;
        if (condition.bits)
            break;
    }
    scatter(f, exit->target->phis, gather(f, exit->values));
    return exit->target;
}

/* Honours `byval` and `noalias`, and notes the bytes that a parameter promises. */
static bool receive_params(Frame *f) {
    const Routine *routine = f->routine;
    Run *run = f->run;
    const IrSignature *signature = routine->fn->signature;
    for (uint32_t i = 0; i < signature->param_count; i++) {
        const IrParam *param = &signature->params[i];
        uint64_t size = param->pointee ? param->pointee->size : param->dereferenceable;
        if (param->type->kind != TYPE_PTR)
            continue;

        Lane *pointer = &f->slots[routine->params.items[routine->first_piece[i]]];
        if (size && !pointer->bits)
            return check_stop(run, RUN_UNDEFINED, "takes null for a dereferenceable parameter");
        Object *object = check_meet_object(run, pointer->bits);
        if (object && (param->attributes & (ATTR_NOALIAS | ATTR_BYVAL | ATTR_SRET)))
            object->is_private = true;
        if (size && (param->attributes & ATTR_BYVAL)) {
            uint64_t original = pointer->bits;
            *pointer = (Lane){check_add_slot(run, size), PLACED};
            copy_bytes(run, pointer->bits, original, size);
        } else if (size && !run->reference) {
            check_promise(run, pointer->bits, size);
        }
    }
    return run->outcome == RUN_RETURNED;
}

static bool run_stretches(Frame *f, Lane *results) {
    const Routine *routine = f->routine;
    Run *run = f->run;
    if (routine->is_too_large)
        return check_stop(run, RUN_UNSUPPORTED, "is too large for the interpreter");

    const Stretch *stretch = receive_params(f) ? routine->stretches.items[0] : NULL;
    for (; stretch; stretch = leave(f, stretch)) {
        if (routine == f->checked)
            run->visits[stretch->terminator->block->id]++;
        for (uint32_t i = 0; i < stretch->steps.count; i++) {
            run->where = stretch->steps.items[i].inst;
            if (!take_step(f, &stretch->steps.items[i]))
                return false;
        }
        run->where = stretch->terminator;
        run->steps += stretch->steps.count + 1;
        if (!has_steps_left(run))
            return false;
        if (!stretch->exits.count)
            break;
    }
    if (!stretch)
        return false;
    VEC_EACH (slot, stretch->returned)
        results[slot_index] = f->slots[slot];
    return true;
}

static bool invoke(Frame *f, const Lane *args, Lane *results) {
    const Routine *routine = f->routine;
    f->run->steps += (routine->slots.count + routine->result_pieces.count) / 4;
    f->slots = COPY_ARRAY(&f->arena, Lane, routine->slots.items, routine->slots.count);
    scatter(f, routine->params, args);

    uint64_t stack_count = f->run->stack_count;
    bool returned = run_stretches(f, results);
    f->run->stack_count = stack_count;
    return returned;
}

bool check_run(Run *run, const Routine *routine, const RunInput *input) {
    run->program = routine->program;
    run->visits = NEW_ARRAY(run->arena, uint32_t, routine->fn->blocks.count);
    run->result = NEW_ARRAY(run->arena, Lane, routine->result_pieces.count);
    check_add_buffers(run, input);

    Frame frame = {run, routine, routine, 1,
                   .extras.bits = region_home(routine->fn->signature->param_count)};
    for (uint32_t i = 0; i < routine->params.count; i++)
        VEC_PUSH(&frame.arena, frame.gathered, {input->args[i], EXACT});
    bool returned = invoke(&frame, frame.gathered.items, run->result);
    arena_free(&frame.arena);
    return (returned || run->outcome == RUN_HALTED) && check_has_all_events(run);
}
