/* Runs a function once on symbolic inputs, down all paths at a time: a phi becomes a select, and a
 * store happens under the condition of its block.
 *
 * That stops at the header of a loop, and at a branch on addresses, such as a test for overlap.
 * There the way must be certain. If it is not, the run asks to be split into cases. */
#include "check/promises.h"
#include "check/proof/prover.h"
#include "check/twins.h"

enum { MOST_CALLS = 16, MOST_LEADS = 8 };

typedef struct {
    const Stretch *from;
    const Term *condition; /* Given that `from` runs. */
    Slots values;
} Arrival;

typedef struct {
    VEC(Arrival) arrivals;
    const Term *relative; /* Whether it runs, given that its dominator does. */
    const Term *when;
    uint32_t farthest; /* The highest rank that it can go to; past all if it can return. */
} Visit;

typedef struct {
    const Routine *routine;
    Symbolic *slots, *results;
    Visit *visits;   /* By rank. */
    uint32_t *trips; /* By the rank of a header: how often it has run since its loop was entered. */
    uint32_t first_slot; /* Of those that it puts on the stack. */
} Frame;

bool check_can_go_on(const Prover *p) {
    const World *w = &p->world;
    return !w->stuck && w->terms.work < p->most_work &&
           w->terms.arena.total + w->scratch.total < MOST_MEMORY;
}

static const Term *both(World *w, const Term *a, const Term *b) {
    return term_is(a, 1) ? b : term_is(b, 1) ? a : term_binary(&w->terms, IR_AND, a, b);
}

static const Term *is_false(World *w, Symbolic truth) {
    return term_not(&w->terms, term_view(&w->terms, truth.bits, 1, false));
}

static void undefined_if(World *w, const Term *when, const Term *condition) {
    w->side->undefined = either(w, w->side->undefined, both(w, when, condition));
}

/* A slot that no step has set holds a constant. Poison stands in for undef in the target. */
static Symbolic value_in(World *w, const Frame *frame, Slot slot) {
    Terms *t = &w->terms;
    Lane lane = frame->routine->slots.items[slot];
    uint64_t region = region_of(lane.bits);
    if (frame->slots[slot].bits)
        return frame->slots[slot];
    if (lane.certainty == PLACED) {
        w->stuck |= !check_global_in(w->side->program, region);
        return defined(w, term_plus(t, check_pointer(w, region), lane.bits - region_home(region)));
    }
    bool is_poison = lane.certainty == POISON || (lane.certainty == LOOSE && in_target(w));
    return (Symbolic){term_const(t, lane.certainty == EXACT ? lane.bits : 0),
                      term_const(t, is_poison), NULL};
}

/* Steps. */

static Symbolic access(World *w, const Step *step, const Symbolic *args, const Term *when) {
    bool writes = step->kind == STEP_STORE;
    uint32_t size = step->type.bits / 8;
    undefined_if(w, when, args[1].poison);
    when = both(w, when, term_view(&w->terms, args[1].bits, 1, false));
    if (term_is(when, 0))
        return args[1];
    undefined_if(w, when, args[0].poison);
    Address address = check_address(w, args[0].bits);
    check_align(w, address, step->inst->align, when);
    address.offset += step->offset;

    /* A type that does not fill its bytes leaves the rest of them open. */
    uint32_t bits = ir_data_type(step->inst)->bits * ir_data_type(step->inst)->lanes;
    check_manner(w, address, bits % 8 ? bits : 0, writes, when);
    check_manner(w, address, hash_mix(step->tag, size) * (step->tag != 0), writes, when);
    check_touch(w, address, size, writes, when);
    if (!writes)
        return check_load_term(w, address, size);
    check_store_term(w, address, size, args[2], when);
    return args[1];
}

static void move_or_set(World *w, const Step *step, const Symbolic *args, const Term *when) {
    uint64_t size = args[2].bits->offset & low_bits(step->does.last_bits);
    bool moves = step->does.op != IR_MEMSET;
    if ((w->stuck |= args[2].bits->atom_count || size > MOST_COPIED))
        return;
    for (uint32_t n = 0; n < 3; n++)
        if (n == 2 || (size && (moves || n == 0)))
            undefined_if(w, when, args[n].poison);
    Address to = check_address(w, args[0].bits), from = moves ? check_address(w, args[1].bits) : to;
    const Term *ends[] = {args[0].bits, args[1].bits};
    if (step->does.op == IR_MEMCPY) /* Whether they overlap is left unknown. */
        undefined_if(w, when, term_unknown(&w->terms, name_with(IR_MEMCPY, size), 1, ends, 2));
    Symbolic *bytes = NEW_ARRAY(&w->scratch, Symbolic, size);
    for (uint32_t i = 0; i < size; i++, from.offset++) {
        check_touch(w, from, moves, false, when);
        bytes[i] = moves ? check_load_term(w, from, 1) : args[1];
    }
    for (uint32_t i = 0; i < size; i++, to.offset++) {
        check_touch(w, to, 1, true, when);
        check_store_term(w, to, 1, bytes[i], when);
    }
}

static Symbolic allocate(World *w, const Step *step, Symbolic count) {
    const Term *pointer = check_pointer(w, FIRST_STACK_REGION + w->slot_sizes.count);
    w->stuck |=
        count.bits->atom_count || count.bits->offset > INT32_MAX || !term_is(count.poison, 0);
    VEC_PUSH(&w->scratch, w->slot_sizes, count.bits->offset * step->inst->element->size);
    Side *side = w->side;
    w->side = w->sides;
    check_align(w, check_address(w, pointer), step->inst->align, term_const(&w->terms, 1));
    w->side = side;
    return defined(w, pointer);
}

/* Whether a call may be taken for the callee's body. */
static bool can_enter(World *w, const IrValue *call, const IrGlobal *callee) {
    if (!callee || !callee->body || check_may_be_replaced(callee) ||
        !check_call_fits(call->signature, callee->signature) || ir_has_byval(callee->signature))
        return false;
    if (!in_target(w))
        return true;

    const Routine *routine = check_routine(w->side->program, callee->body);
    uint32_t attributes = call->signature->attributes | callee->signature->attributes;
    return !check_header_promises_more(NULL, callee->signature) &&
           !((attributes & ATTR_READNONE) && routine->reads) &&
           !((attributes & ATTR_READONLY) && routine->writes);
}

static void call(Prover *p, Frame *frame, const Step *step, const Term *when) {
    World *w = &p->world;
    Symbolic *operands = NEW_ARRAY(&w->scratch, Symbolic, step->lists->operands.count);
    VEC_EACH (slot, step->lists->operands)
        operands[slot_index] = value_in(w, frame, slot);
    const Term *address = operands[0].bits;
    const IrGlobal *callee = check_global_in(w->side->program, check_address(w, address).region);
    undefined_if(w, when, operands[0].poison);
    w->stuck |= address->op != TERM_UNKNOWN || !can_enter(w, step->inst, callee);

    uint32_t first_slot = w->first_slot, own_slots = w->slot_sizes.count;
    if (step->inst->flags & (FLAG_TAIL | FLAG_MUSTTAIL))
        w->first_slot = frame->first_slot < own_slots ? own_slots : first_slot;
    Symbolic *results = NULL;
    if (!w->stuck && check_execute(p, check_routine(w->side->program, callee->body), operands + 1,
                                   when, &results))
        VEC_EACH (slot, step->lists->results)
            frame->slots[slot] = results[slot_index];

    w->first_slot = first_slot;
    for (uint32_t i = own_slots; i < w->slot_sizes.count; i++)
        w->slot_sizes.items[i] = 0;
}

/* `inbounds` holds if the pointer does not move, or lies in its object before and after. */
static const Term *leaves_object(World *w, const Term *base, const Term *moved) {
    const Term *moves = term_differ(&w->terms, base, moved, 64);
    if (term_is(moves, 0))
        return moves;
    return either(w, both(w, moves, check_is_outside(w, base)),
                  both(w, moves, check_is_outside(w, moved)));
}

static bool has_pointer(const Term *sum) {
    for (uint32_t i = 0; i < sum->atom_count; i++)
        if (is_named(sum->atoms[i], NAME_POINTER))
            return true;
    return false;
}

static Symbolic compute(World *w, const Step *step, const Symbolic *args, const Term *when) {
    const IrOperation *does = &step->does;
    if ((w->stuck |= !check_has_meaning(does)))
        return args[0];
    Symbolic result = check_meaning(&w->meaning, does, args);
    undefined_if(w, when, w->meaning.undefined);
    if (does->flags & FLAG_INBOUNDS)
        result.poison = either(w, result.poison, leaves_object(w, args[0].bits, result.bits));

    /* An offset may lead to the address of another object, but never into that object. */
    w->stuck |= does->op == IR_GEP && in_target(w) && has_pointer(args[1].bits);
    if (step->inst->op == IR_CALL && ir_op_is(does->op, OP_LIBM | OP_ROUNDS) &&
        ir_writes_memory(step->inst)) {
        const Term *causes[] = {w->side->error_number, when, result.bits};
        w->side->error_number = term_unknown(&w->terms, NAME_ERRNO, 32, causes, COUNT(causes));
    }
    return result;
}

static void take_step(Prover *p, Frame *frame, const Step *step, const Term *when) {
    World *w = &p->world;
    Symbolic args[3] = {0}, *result = &frame->slots[step->result];
    for (uint32_t n = 0; n < step->does.arg_count; n++)
        args[n] = value_in(w, frame, step->args[n]);
    w->step_classes = p->depth == 1 ? check_classes_of(step->inst) : (IrClasses){0};

    switch (step->kind) {
    case STEP_COMPUTE: *result = compute(w, step, args, when); break;
    case STEP_LOAD:
    case STEP_STORE: *result = access(w, step, args, when); break;
    case STEP_FILL: move_or_set(w, step, args, when); break;
    case STEP_ALLOCA: *result = allocate(w, step, args[0]); break;
    case STEP_CALL: call(p, frame, step, when); break;
    case STEP_PROMISE:
        *result = args[0];
        result->poison = either(w, args[0].poison, is_false(w, args[1]));
        break;
    case STEP_ASSUME:
        undefined_if(w, when, args[0].poison);
        undefined_if(w, when, either(w, args[1].poison, is_false(w, args[1])));
        break;
    case STEP_ALIGNED: check_align(w, check_address(w, args[0].bits), step->offset, when); break;
    case STEP_TRAP:
        w->side->traps = either(w, w->side->traps, when);
        w->stuck |= p->depth > 1 || (frame->routine->fn->signature->attributes & ATTR_WILLRETURN);
        break;
    case STEP_VA_START:
    case STEP_WIDE:
    case STEP_EVENT:
    case STEP_UNKNOWN: w->stuck = true; break;
    }
}

/* Control flow. */

static bool compares_addresses(const Term *condition) {
    for (uint32_t hops = 0; condition->count && hops < 8 && condition->op != TERM_UNKNOWN; hops++) {
        for (uint32_t i = 0; i < condition->count; i++)
            if (is_named(condition->args[i], NAME_POINTER))
                return true;
        condition = condition->args[0];
    }
    return false;
}

/* The truth as a constant, if it is among the givens. */
static const Term *as_given(World *w, const Term *truth) {
    const Term *opposite = truth->atom_count && w->givens.count ? term_not(&w->terms, truth) : NULL;
    VEC_EACH (given, w->givens)
        if (given == truth || given == opposite)
            return term_const(&w->terms, given == truth);
    return truth;
}

static const Term *decide(Prover *p, const Term *condition) {
    World *w = &p->world;
    condition = as_given(w, condition);
    if (in_target(w) && !w->stuck && p->splits < MOST_SPLITS && compares_addresses(condition))
        p->stop = (Stop){.condition = condition}, w->stuck = true;
    return condition;
}

/* Takes the edge to a loop's header if it is certain. Then all other paths are dead, so the run
 * goes on as if the function started there. */
static bool enter_header(Prover *p, Frame *frame, const Stretch *from, const Exit *exit,
                         const Term *when) {
    World *w = &p->world;
    uint32_t rank = exit->target->rank, trips = rank <= from->rank ? frame->trips[rank] : 0;
    when = as_given(w, when);
    if (term_is(when, 0) || w->stuck)
        return false;
    if (when->atom_count || (!in_target(w) && trips > p->most_trips)) {
        p->stop = (Stop){when, trips, in_target(w)};
        w->stuck = true;
        return false;
    }

    frame->trips[rank] = trips + 1;
    if (in_target(w) && p->depth == 1 && !p->entered[rank])
        p->entered[rank] = true, p->has_entered = true;

    p->phis.count = 0;
    VEC_EACH (slot, exit->values)
        VEC_PUSH(&w->terms.arena, p->phis, value_in(w, frame, slot));
    VEC_EACH (phi, exit->target->phis)
        frame->slots[phi] = p->phis.items[phi_index];
    VEC_EACH (stretch, frame->routine->stretches) {
        Visit *visit = &frame->visits[stretch->rank];
        visit->arrivals.count = visit->farthest = 0;
        visit->relative = visit->when = when;
    }
    w->terms.work += 1 + frame->routine->stretches.count / 4;
    return true;
}

/* Returns NULL, or the header at which the run goes on. */
static const Stretch *leave(Prover *p, Frame *frame, const Stretch *stretch) {
    World *w = &p->world;
    Terms *t = &w->terms;
    Visit *visit = &frame->visits[stretch->rank];
    const Term *still_here = term_const(t, 1);
    visit->farthest = stretch->exits.count ? 0 : UINT32_MAX;
    VEC_EACH (exit, stretch->exits) {
        Symbolic test = value_in(w, frame, exit.condition);
        const Term *condition = decide(p, term_view(t, test.bits, 1, false));
        const Term *taken = both(w, still_here, condition);
        undefined_if(w, visit->when, test.poison);
        still_here = both(w, still_here, term_not(t, condition));
        if (term_is(taken, 0))
            continue;
        if (exit.target->is_header) {
            if (enter_header(p, frame, stretch, &exit, both(w, visit->when, taken)))
                return exit.target;
            continue;
        }
        visit->farthest = MAX(visit->farthest, exit.target->rank);
        VEC_PUSH(&w->scratch, frame->visits[exit.target->rank].arrivals,
                 {stretch, taken, exit.values});
    }

    VEC_EACH (slot, stretch->returned) {
        Symbolic value = value_in(w, frame, slot), *result = &frame->results[slot_index];
        *result = result->bits ? merge(w, visit->when, value, *result) : value;
    }
    return NULL;
}

/* Works out when a stretch runs, and sets its phis. Conditions are taken from its dominator on, so
 * that they read as they do in code that has selects for branches. */
static void arrive(World *w, Frame *frame, const Stretch *stretch) {
    Terms *t = &w->terms;
    Visit *visit = &frame->visits[stretch->rank];
    visit->relative = term_const(t, 0);
    for (uint32_t i = visit->arrivals.count; i--;) {
        Arrival arrival = visit->arrivals.items[i];
        for (const Stretch *at = arrival.from; at != stretch->dominator; at = at->dominator)
            arrival.condition = both(w, arrival.condition, frame->visits[at->rank].relative);
        visit->relative = term_binary(t, IR_OR, visit->relative, arrival.condition);
        VEC_EACH (phi, stretch->phis) {
            Symbolic value = value_in(w, frame, arrival.values.items[phi_index]);
            bool is_last = i + 1 == visit->arrivals.count;
            frame->slots[phi] =
                is_last ? value : merge(w, arrival.condition, value, frame->slots[phi]);
        }
    }
    uint32_t rank = stretch->dominator->rank;
    for (; rank < stretch->rank && frame->visits[rank].farthest <= stretch->rank; rank++)
        t->work++;
    if (rank == stretch->rank) /* No path from the dominator goes past it. */
        visit->relative = term_const(t, 1);
    visit->when = both(w, frame->visits[stretch->dominator->rank].when, visit->relative);
}

/* Notes how to get to a stretch that no test has reached. */
static void note_lead(Prover *p, const Stretch *stretch, const Term *when) {
    World *w = &p->world;
    bool *reached = p->reached[in_target(w)];
    if (p->depth > 1 || !reached || reached[stretch->rank] || p->leads.count == MOST_LEADS ||
        term_is(when, 0) || stretch->terminator->block->first->op == IR_UNREACHABLE)
        return;
    reached[stretch->rank] = true;
    const Term *excuse = w->sides[0].undefined;
    VEC_PUSH(&w->terms.arena, p->leads, {when, excuse, excuse, when, .count = w->count});
}

/* Returns NULL, or the header at which the run goes on. */
static const Stretch *visit_stretch(Prover *p, Frame *frame, const Stretch *stretch) {
    Visit *visit = &frame->visits[stretch->rank];
    note_lead(p, stretch, visit->when);
    for (uint32_t i = 0; i < stretch->steps.count && check_can_go_on(p); i++) {
        take_step(p, frame, &stretch->steps.items[i], visit->when);
        if (stretch->steps.items[i].kind == STEP_TRAP) {
            visit->farthest = UINT32_MAX;
            return NULL;
        }
    }
    return check_can_go_on(p) ? leave(p, frame, stretch) : NULL;
}

bool check_execute(Prover *p, const Routine *routine, const Symbolic *args, const Term *when,
                   Symbolic **results) {
    World *w = &p->world;
    Arena *arena = &w->scratch;
    w->stuck |= routine->is_too_large || p->depth == MOST_CALLS ||
                (in_target(w) && routine->has_unread_promise);
    if (w->stuck)
        return false;

    uint32_t count = routine->stretches.count;
    Frame frame = {routine,
                   NEW_ARRAY(arena, Symbolic, routine->slots.count),
                   *results = NEW_ARRAY(arena, Symbolic, routine->result_pieces.count),
                   NEW_ARRAY(arena, Visit, count),
                   NEW_ARRAY(arena, uint32_t, count),
                   w->slot_sizes.count};
    frame.visits[0].when = when;
    VEC_EACH (param, routine->params)
        frame.slots[param] = args[param_index];

    p->depth++;
    for (uint32_t rank = 0, start = 0; rank < count && check_can_go_on(p);) {
        const Stretch *stretch = routine->stretches.items[rank], *header = NULL;
        bool has_arrivals = frame.visits[rank].arrivals.count;
        if (has_arrivals)
            arrive(w, &frame, stretch);
        if (has_arrivals || rank == start)
            header = visit_stretch(p, &frame, stretch);
        rank = header ? start = header->rank : rank + 1;
    }
    p->depth--;

    /* With no return, the function has trapped or has undefined behaviour. */
    for (uint32_t i = 0; i < routine->result_pieces.count && !frame.results[i].bits; i++)
        frame.results[i] = defined(w, term_const(&w->terms, 0));
    return check_can_go_on(p);
}
