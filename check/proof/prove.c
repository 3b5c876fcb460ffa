/* Proves that one function without loops refines another, in the manner of Alive2 (Lopes and
 * others, "Alive2: Bounded Translation Validation for LLVM", PLDI 2021).
 *
 * Both run once on symbolic inputs, down all paths at a time: a phi becomes a select, and a store
 * happens under the condition of its block. Then each result and each byte written must be equal,
 * the target must add no poison and no undefined behaviour, and it must touch no new byte. Only at
 * a branch on addresses, such as a test for overlap, does the proof split into cases. */
#include "check/proof/world.h"

enum {
    MOST_WORK = 1 << 25,
    MOST_MEMORY = 1 << 28,
    MOST_CALLS = 16,
    MOST_SPLITS = 16,
    MOST_COPIED = 4096
};

typedef struct {
    World world;
    Checker *checker;
    IrFunction *target;
    uint32_t depth, splits;
    const Term *split; /* The condition that stopped the target, to be taken both ways. */
} Prover;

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
    Visit *visits; /* By rank. */
} Frame;

static bool execute(Prover *p, IrFunction *fn, const Symbolic *args, const Term *when,
                    Symbolic **results);

static bool can_go_on(const World *w) {
    return !w->stuck && w->terms.work < MOST_WORK && w->terms.arena.total < MOST_MEMORY;
}

static const Term *both(World *w, const Term *a, const Term *b) {
    return term_is(a, 1) ? b : term_is(b, 1) ? a : term_binary(&w->terms, IR_AND, a, b);
}

static void undefined_if(World *w, const Term *when, const Term *condition) {
    w->side->undefined =
        term_binary(&w->terms, TERM_EITHER, w->side->undefined, both(w, when, condition));
}

static Symbolic defined(World *w, const Term *bits) {
    return (Symbolic){bits, term_const(&w->terms, 0), NULL};
}

static Symbolic merge(World *w, const Term *condition, Symbolic yes, Symbolic no) {
    const Term *bits = term_select(&w->terms, condition, yes.bits, no.bits);
    return (Symbolic){bits, term_select(&w->terms, condition, yes.poison, no.poison), NULL};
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
    bool is_poison = lane.certainty == POISON || (lane.certainty == LOOSE && w->side != w->sides);
    return (Symbolic){term_const(t, lane.certainty == EXACT ? lane.bits : 0),
                      term_const(t, is_poison), NULL};
}

/* Steps. */

static Symbolic access(World *w, const Step *step, const Symbolic *args, const Term *when) {
    bool writes = step->does.op == IR_STORE;
    uint32_t size = step->type.bits / 8;
    undefined_if(w, when, args[1].poison);
    when = both(w, when, term_view(&w->terms, args[1].bits, 1, false));
    if (term_is(when, 0))
        return args[1];
    undefined_if(w, when, args[0].poison);
    Address address = check_address(w, args[0].bits);
    check_align(w, address, step->inst->align, when);
    address.offset += step->offset;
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
        if (moves || n != 1)
            undefined_if(w, when, args[n].poison);
    Address to = check_address(w, args[0].bits), from = moves ? check_address(w, args[1].bits) : to;
    const Term *ends[] = {args[0].bits, args[1].bits};
    if (step->does.op == IR_MEMCPY) /* Whether they overlap is left unknown. */
        undefined_if(w, when, term_unknown(&w->terms, name_with(IR_MEMCPY, size), 1, ends, 2));
    Symbolic *bytes = NEW_ARRAY(&w->terms.arena, Symbolic, size);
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
    w->stuck |= count.bits->atom_count || count.bits->offset > INT32_MAX;
    VEC_PUSH(&w->terms.arena, w->slot_sizes, count.bits->offset * step->inst->element->size);
    Side *side = w->side;
    w->side = w->sides;
    check_align(w, check_address(w, pointer), step->inst->align, term_const(&w->terms, 1));
    w->side = side;
    return defined(w, pointer);
}

static void call(Prover *p, Frame *frame, const Step *step, const Term *callee, const Term *when) {
    World *w = &p->world;
    const IrGlobal *global = check_global_in(w->side->program, check_address(w, callee).region);
    Symbolic *args = NEW_ARRAY(&w->terms.arena, Symbolic, step->call->arguments.count),
             *results = NULL;
    VEC_EACH (slot, step->call->arguments)
        args[slot_index] = value_in(w, frame, slot);
    w->stuck |= callee->op != TERM_UNKNOWN || !global || !global->body ||
                !check_call_fits(step->inst->signature, global->signature);
    for (uint32_t i = 0; !w->stuck && i < global->signature->param_count; i++)
        w->stuck |= global->signature->params[i].attributes & ATTR_BYVAL;
    if (!w->stuck && execute(p, global->body, args, when, &results))
        VEC_EACH (slot, step->call->results)
            frame->slots[slot] = results[slot_index];
}

static void take_step(Prover *p, Frame *frame, const Step *step, const Term *when) {
    World *w = &p->world;
    Symbolic args[3] = {0}, *result = &frame->slots[step->result];
    for (uint32_t n = 0; n < step->does.arg_count; n++)
        args[n] = value_in(w, frame, step->args[n]);
    w->stuck |= step->inst->flags & FLAG_VOLATILE;
    switch (step->does.op) {
    case IR_LOAD:
    case IR_STORE: *result = access(w, step, args, when); break;
    case IR_MEMCPY ... IR_MEMSET: move_or_set(w, step, args, when); break;
    case IR_ALLOCA: *result = allocate(w, step, args[0]); break;
    case IR_CALL: call(p, frame, step, args[0].bits, when); break;
    case IR_UNREACHABLE: undefined_if(w, when, term_const(&w->terms, 1)); break;
    default:
        *result = check_meaning(&w->meaning, &step->does, args);
        undefined_if(w, when, w->meaning.undefined);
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

static const Term *decide(Prover *p, const Term *condition) {
    World *w = &p->world;
    VEC_EACH (given, w->givens)
        if (given == condition || given == term_not(&w->terms, condition))
            return term_const(&w->terms, given == condition);
    if (w->side != w->sides && p->splits < MOST_SPLITS && compares_addresses(condition))
        p->split = condition, w->stuck = true;
    return condition;
}

static void leave(Prover *p, Frame *frame, const Stretch *stretch) {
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
        visit->farthest = MAX(visit->farthest, exit.target->rank);
        VEC_PUSH(&t->arena, frame->visits[exit.target->rank].arrivals,
                 {stretch, taken, exit.values});
    }
    VEC_EACH (slot, stretch->returned) {
        Symbolic value = value_in(w, frame, slot), *result = &frame->results[slot_index];
        *result = result->bits ? merge(w, visit->when, value, *result) : value;
    }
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

static bool execute(Prover *p, IrFunction *fn, const Symbolic *args, const Term *when,
                    Symbolic **results) {
    World *w = &p->world;
    Arena *arena = &w->terms.arena;
    const Routine *routine = check_routine(w->side->program, fn);
    if ((w->stuck |= routine->has_loop || routine->unsupported || p->depth == MOST_CALLS))
        return false;
    Frame frame = {routine, NEW_ARRAY(arena, Symbolic, routine->slots.count),
                   *results = NEW_ARRAY(arena, Symbolic, routine->result_pieces.count),
                   NEW_ARRAY(arena, Visit, routine->stretches.count)};
    frame.visits[0].when = when;
    VEC_EACH (param, routine->params)
        frame.slots[param] = args[param_index];
    p->depth++;
    VEC_EACH (stretch, routine->stretches) {
        const Visit *visit = &frame.visits[stretch->rank];
        if (!can_go_on(w) || (stretch->rank && !visit->arrivals.count))
            continue;
        if (stretch->rank)
            arrive(w, &frame, stretch);
        for (uint32_t i = 0; i < stretch->steps.count && can_go_on(w); i++)
            take_step(p, &frame, &stretch->steps.items[i], visit->when);
        leave(p, &frame, stretch);
    }
    p->depth--;
    w->stuck |= !can_go_on(w) || (routine->result_pieces.count && !frame.results[0].bits);
    return !w->stuck;
}

/* The proof. */

static void require_equal(World *w, Symbolic source, Symbolic target, uint32_t bits) {
    const Term *allowed = check_allow_nan(&w->terms, source.bits, target.bits, bits);
    check_require(w, (Goal){.fault = target.poison, .excuse = source.poison});
    check_require(w, (Goal){term_differ(&w->terms, allowed, target.bits, bits), source.poison,
                            allowed, target.bits});
}

/* The arguments are unknown, but not poison. What their attributes promise becomes permits. */
static Symbolic *make_arguments(World *w) {
    Terms *t = &w->terms;
    VEC(Symbolic) args = {0};
    for (uint32_t i = 0; i < w->source->signature->param_count; i++) {
        const IrParam *param = &w->source->signature->params[i];
        bool is_pointer = param->type->kind == TYPE_PTR && i < FIRST_GLOBAL_REGION;
        VEC_EACH (piece, check_pieces(w->side->program, param->type))
            VEC_PUSH(&t->arena, args,
                     defined(w, is_pointer ? check_pointer(w, i)
                                           : term_unknown(t, name_with(NAME_ARGUMENT, args.count),
                                                          piece.bits, NULL, 0)));
        if (!is_pointer)
            continue;
        Address address = {check_pointer(w, i), 0, i};
        check_align(w, address, param->align, term_const(t, 1));
        check_touch(
            w, address,
            MIN(param->pointee ? param->pointee->size : param->dereferenceable, MOST_COPIED), false,
            term_const(t, 1));
    }
    return args.items;
}

/* Runs both functions under the givens, and leaves the goals that remain. */
static bool find_goals(Prover *p, IrFunction *source) {
    World *w = &p->world;
    Terms *t = &w->terms;
    Symbolic *results[2] = {0};
    w->sides[0] = (Side){&p->checker->source, .undefined = term_const(t, 0)};
    w->sides[1] = (Side){&p->checker->target, .undefined = term_const(t, 0)};
    w->permits = w->meaning.liberties = w->meaning.frozen = (Table){0};
    w->written.count = 0, w->stuck = false, w->side = w->sides;
    const Symbolic *args = make_arguments(w);
    for (uint32_t n = 0; n < 2; n++) {
        w->side = &w->sides[n], w->meaning.is_target = n;
        if (!execute(p, n ? p->target : source, args, term_const(t, 1), &results[n]))
            return false;
        VEC_EACH (given, w->givens) /* Other cases are for other runs. */
            if (n == 0)
                undefined_if(w, term_const(t, 1), term_not(t, given));
    }
    check_require(w, (Goal){.fault = w->sides[1].undefined, .excuse = term_const(t, 0)});
    uint32_t promised =
        p->target->signature->result.attributes & ~source->signature->result.attributes;
    VEC_EACH (piece, check_routine(&p->checker->source, source)->result_pieces) {
        require_equal(w, results[0][piece_index], results[1][piece_index], piece.bits);
        if (promised & ATTR_NOUNDEF)
            check_require(
                w, (Goal){.fault = results[1][piece_index].poison, .excuse = term_const(t, 0)});
    }
    VEC_EACH (extent, w->written) {
        Symbolic values[2];
        for (uint32_t n = 0; n < 2; n++) {
            w->side = &w->sides[n];
            values[n] = check_load_term(w, extent.address, extent.size);
        }
        require_equal(w, values[0], values[1], 8 * extent.size);
        if (!can_go_on(w))
            return false;
    }
    return true;
}

static bool find_goals_by_cases(Prover *p, IrFunction *source) {
    World *w = &p->world;
    uint32_t given_count = w->givens.count, goal_count = w->goals.count;
    p->split = NULL;
    bool found = find_goals(p, source);
    if (!p->split)
        return found;
    const Term *cases[] = {p->split, term_not(&w->terms, p->split)};
    w->goals.count = goal_count;
    p->splits++;
    for (uint32_t n = 0; n < COUNT(cases); n++) {
        VEC_PUSH(&w->terms.arena, w->givens, cases[n]);
        for (uint32_t i = 0; cases[n]->op == IR_AND && i < cases[n]->count; i++)
            if (cases[n]->args[i]->low >= 0 && cases[n]->args[i]->high <= 1)
                VEC_PUSH(&w->terms.arena, w->givens, cases[n]->args[i]);
        if (!find_goals_by_cases(p, source))
            return false;
        w->givens.count = given_count;
    }
    return true;
}

bool check_prove(Checker *checker, IrFunction *source, IrFunction *target) {
    Prover attempts[2] = {0};
    World *best = NULL;
    for (uint32_t n = 0;
         n < 2 && (!n || attempts[0].world.meaning.met_flags) && (!best || best->goals.count);
         n++) {
        World *w = &attempts[n].world;
        attempts[n].checker = checker, attempts[n].target = target;
        w->source = source, w->meaning = (Meaning){&w->terms, .uses_flags = n};
        if (find_goals_by_cases(&attempts[n], source) &&
            (!best || w->goals.count < best->goals.count))
            best = w;
    }
    SolverAnswer answer = best && !best->goals.count ? SOLVER_PROVED : SOLVER_FAILED;
    if (best && best->goals.count && checker->solver_seconds && !checker->solver_missing)
        answer = check_solve(&best->terms, best->goals.items, best->goals.count,
                             checker->solver_seconds);
    checker->solver_missing |= answer == SOLVER_MISSING;
    for (uint32_t n = 0; n < 2; n++)
        arena_free(&attempts[n].world.terms.arena);
    return answer == SOLVER_PROVED;
}
