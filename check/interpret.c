/* The interpreter. ir/fold.h computes each scalar; this adds memory, control flow, and a record of
 * how certain each value is, so that what the IR leaves free is never held against a compiler. */
#include <math.h>

#include "check/run.h"

enum { MOST_CALLS = 1000 };
enum { FLAGS_INEXACT = FLAG_REASSOC | FLAG_CONTRACT | FLAG_ARCP | FLAG_AFN };

static const Piece byte_type = {0, 8, TYPE_INT};
static const char too_long[] = "does not finish within the step limit";

double check_float_value(uint64_t bits, uint32_t width) {
    float single = 0;
    double number = 0;
    memcpy(&single, &bits, sizeof single);
    memcpy(&number, &bits, sizeof number);
    return width == 32 ? single : number;
}

uint64_t check_float_bits(double number, uint32_t width) {
    float single = (float)number;
    uint64_t bits = 0;
    memcpy(&bits, width == 32 ? (void *)&single : (void *)&number, width / 8);
    return bits;
}

bool check_stop(Run *run, Outcome outcome, const char *why) {
    if (run->outcome == RUN_RETURNED)
        run->outcome = outcome, run->why = why;
    return false;
}

/* Certainty. */

/* Sums and products of such numbers are exact however they are regrouped or fused. */
static bool is_tame(uint64_t bits, uint32_t width) {
    double number = check_float_value(bits, width);
    return fabs(number) <= 512 && number * 4 == floor(number * 4);
}

static bool is_signalling(uint64_t bits, uint32_t width) {
    return isnan(check_float_value(bits, width)) && !(bits >> (width == 32 ? 22 : 51) & 1);
}

/* Whether fast-math flags allow another result. */
static bool is_inexact(const IrOperation *does, const Lane *args, uint64_t result) {
    bool rounds = (does->op >= IR_FADD && does->op <= IR_FREM) || does->op == IR_FMA ||
                  does->op == IR_SQRT || does->op == IR_FPTRUNC;
    if (!(does->flags & FLAGS_INEXACT))
        return false;
    if (!rounds || does->op == IR_FDIV)
        return rounds || ir_op_is(does->op, OP_LIBM) || does->op == IR_POWI;
    bool tame = is_tame(result, does->result_bits);
    for (uint32_t n = 0; n < does->arg_count; n++)
        tame &= is_tame(args[n].bits, does->bits);
    return !tame;
}

/* For a float operation on operands that are EXACT or ANY_SIGN. */
static Certainty float_certainty(const IrOperation *does, const Lane *args, uint64_t result) {
    IrOp op = does->op;
    if (op == IR_FCMP || op == IR_FPTOSI || op == IR_FPTOUI || op == IR_LRINT || op == IR_LROUND)
        return EXACT;
    bool picks = op == IR_MINNUM || op == IR_MAXNUM, open_zero = false, open_nan = false;
    for (uint32_t n = 0; n < does->arg_count; n++) {
        bool zero = check_float_value(args[n].bits, does->bits) == 0;
        bool open = args[n].certainty == ANY_SIGN || (zero && (does->flags & FLAG_NSZ));
        bool sign_matters =
            n == 1 ? op == IR_FDIV || op == IR_COPYSIGN : zero && (op == IR_POW || op == IR_POWI);
        if ((open && sign_matters) || (picks && is_signalling(args[n].bits, does->bits)))
            return LOOSE;
        open_zero |= open && zero;
        open_nan |= open && !zero;
    }
    if (is_inexact(does, args, result))
        return LOOSE;
    double number = check_float_value(result, does->result_bits);
    if (isnan(number))
        return open_nan || (op != IR_FNEG && op != IR_FABS && op != IR_COPYSIGN) ? ANY_SIGN : EXACT;
    open_zero |= (does->flags & (FLAG_NSZ | FLAGS_INEXACT)) ||
                 (picks && (args[0].bits ^ args[1].bits) == (uint64_t)1 << (does->bits - 1));
    return number == 0 && open_zero ? ANY_SIGN : EXACT;
}

static Certainty certainty_of(const IrOperation *does, const Lane *args, uint64_t result) {
    if (does->op == IR_SELECT) {
        Certainty chosen = args[args[0].bits ? 1 : 2].certainty;
        bool open = (does->flags & FLAG_NSZ) && check_float_value(result, does->result_bits) == 0;
        return args[0].certainty != EXACT ? LOOSE : MAX(chosen, open ? ANY_SIGN : EXACT);
    }
    if (does->op == IR_FREEZE)
        return MIN(args[0].certainty, LOOSE);
    Certainty worst = EXACT;
    bool open = false;
    for (uint32_t n = 0; n < does->arg_count; n++) {
        worst = MAX(worst, args[n].certainty);
        open |= args[n].certainty == ANY_SIGN;
    }
    if (ir_op_is(does->op, OP_FLOAT))
        return worst <= ANY_SIGN ? float_certainty(does, args, result) : LOOSE;
    if (worst != PLACED || open)
        return open ? LOOSE : worst;
    bool same_object = region_of(args[0].bits) == region_of(args[1].bits);
    return does->op == IR_ICMP || (does->op == IR_SUB && same_object) ? EXACT : PLACED;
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

/* Steps. Each returns false if it ends the run. */

static bool compute(Run *run, const IrOperation *does, const Lane *args, Lane *result) {
    IrNumber numbers[3], number = {0};
    for (uint32_t n = 0; n < COUNT(numbers); n++)
        numbers[n] = (IrNumber){args[n].bits, args[n].certainty == POISON};
    if (does->op >= IR_SADD_OVERFLOW && does->op <= IR_UMUL_OVERFLOW) {
        bool is_signed = false;
        IrOp plain = ir_overflow_step(does->op, &is_signed);
        number.bits = ir_wraps(plain, is_signed, does->bits, args[0].bits, args[1].bits);
    } else if (ir_op_is(does->op, OP_TRAPS) && !is_settled(run, args[1], "divides by poison")) {
        return false;
    } else if (ir_evaluate(does, numbers, &number) != FOLD_DONE) {
        return check_stop(run, RUN_UNDEFINED,
                          args[1].bits ? "overflows in a division" : "divides by zero");
    }
    *result = (Lane){number.bits, number.poison ? POISON : certainty_of(does, args, number.bits)};
    return true;
}

static bool load_or_store(Run *run, const Step *step, const Lane *args, Lane *result) {
    if (!is_settled(run, args[1], "has poison in its mask"))
        return false;
    if (!args[1].bits)
        return true;
    if (!is_settled(run, args[0], "uses poison as an address"))
        return false;
    bool loads = step->does.op == IR_LOAD;
    uint32_t size = step->type.bits / 8, align = MAX(step->inst->align, 1);
    Cell *cells = check_access(run, args[0].bits + step->offset, size, step->type, align,
                               loads ? CELL_READ : CELL_WRITTEN);
    if (!cells || args[0].bits & (align - 1))
        return check_stop(run, RUN_UNDEFINED, "uses an address that is less aligned than it says");
    if (loads)
        *result = check_read_cells(cells, size);
    else
        check_write_cells(cells, size, args[2]);
    return true;
}

static bool copy_bytes(Run *run, uint64_t to, uint64_t from, uint64_t size) {
    /* The first write makes room, so that the second moves no cells. */
    if (!check_access(run, to, size, byte_type, 1, CELL_WRITTEN))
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
    run->steps += MIN(size, REGION_SIZE) / 4;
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

/* Calls. Each has a frame of slots on one stack, which a deeper call may move. */

typedef struct {
    Run *run;
    Arena *frames;
    VEC(Lane) stack;
    uint32_t depth;
} Machine;

static bool invoke(Machine *m, const Routine *routine, uint32_t frame);

static uint32_t push_frame(Machine *m, const Routine *routine) {
    uint32_t frame = m->stack.count, count = routine->slots.count + routine->result_pieces.count;
    if (!m->stack.items)
        m->stack.items = NEW_ARRAY(m->frames, Lane, m->stack.capacity = count + 1);
    while (m->stack.capacity <= frame + count)
        m->stack.items = arena_grow(m->frames, m->stack.items, &m->stack.capacity, sizeof(Lane));
    if (routine->slots.count)
        memcpy(m->stack.items + frame, routine->slots.items, routine->slots.count * sizeof(Lane));
    m->stack.count += count;
    m->run->steps += count / 4;
    return frame;
}

static bool call(Machine *m, const Step *step, uint32_t frame) {
    Run *run = m->run;
    Lane callee = m->stack.items[frame + step->args[0]];
    if (!is_settled(run, callee, "calls poison"))
        return false;
    const IrGlobal *global = check_global_in(run->program, region_of(callee.bits));
    if (!global || global->kind != GLOBAL_FUNCTION)
        return check_stop(run, RUN_UNDEFINED, "calls what is no function");
    if (!global->body)
        return check_stop(run, RUN_UNSUPPORTED,
                          arena_format(run->arena, "calls @%s, which has no body", global->name));
    const Routine *routine = check_routine(run->program, global->body);
    if (!check_call_fits(step->inst->signature, global->signature))
        return check_stop(run, RUN_UNSUPPORTED, "calls a function with other types than its own");
    if (m->depth == MOST_CALLS)
        return check_stop(run, RUN_TOO_LONG, "nests more than 1000 calls");
    if (run->steps > run->step_limit)
        return check_stop(run, RUN_TOO_LONG, too_long);
    uint32_t inner = push_frame(m, routine);
    VEC_EACH (param, routine->params)
        m->stack.items[inner + param] =
            m->stack.items[frame + step->call->arguments.items[param_index]];
    if (!invoke(m, routine, inner))
        return false;
    VEC_EACH (result, step->call->results)
        m->stack.items[frame + result] =
            m->stack.items[inner + routine->slots.count + result_index];
    m->stack.count = inner;
    return true;
}

static bool take_step(Machine *m, const Step *step, uint32_t frame) {
    Run *run = m->run;
    Lane *slots = m->stack.items + frame, *result = &slots[step->result];
    const Lane args[] = {slots[step->args[0]], slots[step->args[1]], slots[step->args[2]]};
    switch (step->does.op) {
    case IR_LOAD:
    case IR_STORE: return load_or_store(run, step, args, result);
    case IR_MEMCPY ... IR_MEMSET: return move_or_set(run, step->does.op, args);
    case IR_CALL: return call(m, step, frame);
    case IR_UNREACHABLE: return check_stop(run, RUN_UNDEFINED, "reaches a point of no return");
    case IR_ALLOCA:
        result->bits =
            check_add_slot(run, MIN(args[0].bits, UINT32_MAX) * step->inst->element->size);
        result->certainty = PLACED;
        return is_settled(run, args[0], "uses poison as a size") && run->outcome == RUN_RETURNED;
    default: return compute(run, &step->does, args, result);
    }
}

/* The stretch that comes next, with its phis set, or NULL if the run ends. */
static const Stretch *leave(Machine *m, const Stretch *stretch, uint32_t frame) {
    const Exit *exit = stretch->exits.items;
    for (;; exit++) {
        Lane condition = m->stack.items[frame + exit->condition];
        if (!is_settled(m->run, condition, "branches on poison"))
            return NULL;
        if (condition.bits)
            break;
    }
    uint32_t top = m->stack.count;
    VEC_EACH (value, exit->values)
        VEC_PUSH(m->frames, m->stack, m->stack.items[frame + value]);
    VEC_EACH (phi, exit->target->phis)
        m->stack.items[frame + phi] = m->stack.items[top + phi_index];
    m->stack.count = top;
    return exit->target;
}

/* Honours `byval`, and notes the bytes that a parameter promises. */
static bool receive_params(Machine *m, const Routine *routine, uint32_t frame) {
    Run *run = m->run;
    const IrSignature *signature = routine->fn->signature;
    for (uint32_t i = 0, piece = 0; i < signature->param_count; i++) {
        const IrParam *param = &signature->params[i];
        uint64_t size = param->pointee ? param->pointee->size : param->dereferenceable;
        Lane *pointer = size ? &m->stack.items[frame + routine->params.items[piece]] : NULL;
        piece += check_pieces(run->program, param->type).count;
        run->relies_on_noalias |= m->depth > 1 && (param->attributes & ATTR_NOALIAS);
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

/* Leaves the result just after the routine's slots. */
static bool invoke(Machine *m, const Routine *routine, uint32_t frame) {
    Run *run = m->run;
    uint64_t stack_count = run->stack_count;
    if (routine->unsupported) {
        run->where = routine->unsupported;
        return check_stop(run, RUN_UNSUPPORTED, "has an instruction that the interpreter lacks");
    }
    m->depth++;
    const Stretch *stretch = receive_params(m, routine, frame) ? routine->stretches.items[0] : NULL;
    for (; stretch; stretch = leave(m, stretch, frame)) {
        for (uint32_t i = 0; i < stretch->steps.count; i++) {
            run->where = stretch->steps.items[i].inst;
            if (!take_step(m, &stretch->steps.items[i], frame))
                return false;
        }
        run->where = stretch->terminator;
        run->steps += stretch->steps.count + 1;
        if (run->steps > run->step_limit)
            return check_stop(run, RUN_TOO_LONG, too_long);
        if (!stretch->exits.count)
            break;
    }
    if (!stretch)
        return false;
    VEC_EACH (slot, stretch->returned)
        m->stack.items[frame + routine->slots.count + slot_index] = m->stack.items[frame + slot];
    run->stack_count = stack_count;
    m->depth--;
    return true;
}

bool check_run(Run *run, IrFunction *fn, const RunInput *input) {
    const Routine *routine = check_routine(run->program, fn);
    Arena frames = {0};
    Machine m = {.run = run, .frames = &frames};
    check_add_buffers(run, input);
    push_frame(&m, routine);
    VEC_EACH (param, routine->params)
        m.stack.items[param] = (Lane){input->args[param_index], EXACT};
    bool returned = invoke(&m, routine, 0);
    run->result = COPY_ARRAY(run->arena, Lane, m.stack.items + routine->slots.count,
                             routine->result_pieces.count);
    arena_free(&frames);
    return returned;
}
