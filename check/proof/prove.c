/* Proves that one function refines another, in the manner of Alive2 (Lopes and others, "Alive2:
 * Bounded Translation Validation for LLVM", PLDI 2021).
 *
 * Both run on the same symbolic inputs. Then each result and each byte written must be equal, the
 * target must add no poison and no undefined behaviour, and it must touch no new byte.
 *
 * A loop is proved up to a bound. If a parameter decides when it ends, that takes the values 0, 1,
 * 2... in turn, while the data stays symbolic. So each run has one path through the wide loop and
 * the rest, and its sums come out in the same normal form as the source's. Two more runs show that
 * all other values of the parameter mean more trips, or are right as well. Any other loop is split
 * into cases at the end of each of its first few trips. */
#include "check/promises.h"
#include "check/proof/prover.h"

enum { MOST_WORK = 1 << 25, LOOP_WORK_PER_INPUT = 1 << 15, MOST_FALSE_GOALS = 4 };
enum { MOST_SPLIT_TRIPS = 8, LEAST_COUNT = 16, WIDEST_STEP = 130 };

/* One case. */

/* The target finds poison there, and must leave none. */
static void note_initialized(World *w, Address address, Promise promise) {
    uint64_t size = promise.end_set - promise.first_set;
    if (!size || (w->stuck |= size > MOST_COPIED))
        return;
    address.offset = promise.first_set;
    VEC_PUSH(&w->scratch, w->unset, {address, size});
    for (; address.offset != promise.end_set; address.offset++)
        VEC_PUSH(&w->scratch, w->written, {address, 1});
}

/* The arguments are unknown, and numbers may be poison. What attributes promise becomes permits. */
static Symbolic *make_arguments(Prover *p) {
    World *w = &p->world;
    Terms *t = &w->terms;
    const Term *always = term_const(t, 1);
    VEC(Symbolic) args = {0};
    for (uint32_t i = 0; i < w->source->signature->param_count; i++) {
        const IrParam *param = &w->source->signature->params[i];
        bool is_pointer = param->type->kind == TYPE_PTR && i < FIRST_GLOBAL_REGION;
        VEC_EACH (piece, check_pieces(w->side->program, param->type)) {
            const Term *bits =
                term_unknown(t, name_with(NAME_ARGUMENT, args.count), piece.bits, NULL, 0);
            const Term *poison = term_const(t, 0);
            if (is_pointer)
                bits = check_pointer(w, i);
            else if (w->source->params[i] == p->count)
                bits = w->count;
            else if (!(param->attributes & ATTR_NOUNDEF))
                poison = term_unknown(t, name_with(NAME_POISON, args.count), 1, NULL, 0);
            VEC_PUSH(&w->scratch, args, {bits, poison, NULL});
        }
        if (!is_pointer)
            continue;

        Address address = {check_pointer(w, i), 0, i};
        uint64_t size = param->pointee ? param->pointee->size : param->dereferenceable;
        check_align(w, address, param->align, always);
        check_touch(w, address, MIN(size, MOST_COPIED), false, always);
        note_initialized(w, address, check_read_param(&p->target->fn->signature->params[i]));
    }
    return args.items;
}

static bool compare_effects(Prover *p, Symbolic *const results[2]) {
    World *w = &p->world;
    Side *source = &w->sides[0], *target = &w->sides[1];
    check_require(w, (Goal){.fault = target->undefined, .excuse = term_const(&w->terms, 0)});
    check_require(w, (Goal){.fault = source->traps, .excuse = target->traps});
    check_require(w, (Goal){.fault = target->traps, .excuse = source->traps});
    source->undefined = either(w, source->undefined, source->traps); /* Nothing is seen after. */

    check_require_equal(w, defined(w, source->error_number), defined(w, target->error_number), 32);
    VEC_EACH (piece, p->source->result_pieces)
        check_require_equal(w, results[0][piece_index], results[1][piece_index], piece.bits);
    VEC_EACH (extent, w->written) {
        Symbolic values[2];
        for (uint32_t n = 0; n < 2; n++) {
            w->side = &w->sides[n];
            values[n] = check_load_term(w, extent.address, extent.size);
        }
        check_require_equal(w, values[0], values[1], 8 * extent.size);
        if (!check_can_go_on(p))
            return false;
    }
    return true;
}

/* Runs both functions under the givens, and adds the goals that remain. */
static bool find_goals(Prover *p) {
    World *w = &p->world;
    Terms *t = &w->terms;
    check_start_run(w, p->checker);
    p->stop = (Stop){0};
    VEC_EACH (given, w->givens) /* Other cases are for other runs. */
        w->side->undefined = either(w, w->side->undefined, term_not(t, given));

    const Symbolic *args = make_arguments(p);
    Symbolic *results[2] = {0};
    for (uint32_t n = 0; n < 2; n++) {
        w->side = &w->sides[n], w->meaning.is_target = n;
        if (!check_execute(p, n ? p->target : p->source, args, term_const(t, 1), &results[n]))
            return false;
    }
    return compare_effects(p, results);
}

/* Cases. */

static void forget_goals(World *w, uint32_t kept) {
    for (; w->goals.count > kept; w->goals.count--)
        table_put(&w->terms.arena, &w->goal_numbers, VEC_LAST(w->goals).fault->id, NULL);
}

static void add_given(World *w, const Term *truth) {
    VEC_PUSH(&w->terms.arena, w->givens, truth);
    for (uint32_t i = 0; truth->op == IR_AND && i < truth->count; i++)
        if (truth->args[i]->low < 0 || truth->args[i]->high > 1)
            return;
    for (uint32_t i = 0; truth->op == IR_AND && i < truth->count; i++)
        VEC_PUSH(&w->terms.arena, w->givens, truth->args[i]);
}

static void find_argument(const Term *term, uint32_t depth, uint32_t *piece, bool *several) {
    if (is_named(term, NAME_ARGUMENT)) {
        *several |= *piece != UINT32_MAX && *piece != term->detail >> 8;
        *piece = term->detail >> 8;
    }
    for (uint32_t i = 0; depth && term->op != TERM_UNKNOWN && i < MIN(term->count, 4); i++)
        find_argument(term->args[i], depth - 1, piece, several);
}

/* Takes a parameter as the count, if it is the only one in the condition that ends a loop. With no
 * condition, takes the last that could be one. */
static bool choose_count(Prover *p, const Term *condition) {
    const World *w = &p->world;
    uint32_t piece = UINT32_MAX;
    bool several = false;
    if (condition)
        find_argument(condition, MOST_SPLIT_TRIPS, &piece, &several);
    for (uint32_t i = 0; !several && i < w->source->signature->param_count; i++) {
        const IrType *type = w->source->params[i]->type;
        bool can_count = type->kind == TYPE_INT && type->bits >= 8 && type->bits <= 64;
        uint32_t first = p->source->first_piece[i];
        if (can_count && (first == piece || !condition))
            p->count = w->source->params[i], p->count_piece = first;
    }
    return p->count;
}

/* Fails also if it chooses a count. */
static bool find_goals_by_cases(Prover *p) {
    World *w = &p->world;
    uint32_t given_count = w->givens.count, goal_count = w->goals.count;
    bool found = find_goals(p);
    Stop stop = p->stop;
    if (!stop.condition)
        return found;

    bool ends_trip = stop.trips && !stop.in_target;
    if (ends_trip && !p->count && choose_count(p, stop.condition))
        return false;
    if (p->splits++ >= MOST_SPLITS || (stop.in_target && stop.trips > MOST_SPLIT_TRIPS + 1))
        return false;

    /* The inputs that get this far make at least so many trips. They may be left out. */
    bool count_is_range = w->count && w->count->atom_count;
    if (ends_trip && (count_is_range || stop.trips > MOST_SPLIT_TRIPS)) {
        p->trips = MIN(p->trips, stop.trips - 1);
        return true;
    }

    forget_goals(w, goal_count);
    const Term *cases[] = {stop.condition, term_not(&w->terms, stop.condition)};
    for (uint32_t n = 0; n < COUNT(cases); n++) {
        add_given(w, cases[n]);
        found = find_goals_by_cases(p);
        w->givens.count = given_count;
        if (!found)
            return false;
    }
    return true;
}

/* Counts. */

static bool has_unentered_loop(Prover *p) {
    VEC_EACH (stretch, p->target->stretches)
        if (stretch->is_header && !p->entered[stretch->rank])
            return true;
    return false;
}

/* Whether the first attempt at a loop had better leave it to the second. */
static bool wants_float_flags(const World *w) {
    return !w->meaning.uses_flags && (w->meaning.met_flags & FLAGS_FAST);
}

static bool find_goals_with_count(Prover *p, const Term *count) {
    World *w = &p->world;
    uint32_t goal_count = w->goals.count;
    w->count = count;
    p->splits = 0;
    bool found = find_goals_by_cases(p);
    if (!found)
        forget_goals(w, goal_count);
    return found;
}

/* Tries the counts from 0 up, and returns how many. The count at which the target first enters a
 * loop is the width of its step. Three times that covers two steps and any rest. */
static uint32_t try_small_counts(Prover *p) {
    uint32_t wanted = LEAST_COUNT, count = 0,
             most = (uint32_t)low_bits(MIN(p->count->type->bits - 1, 16)) - 1;
    while (count <= most && p->trips == UINT32_MAX &&
           (count <= wanted || (count <= WIDEST_STEP && has_unentered_loop(p)))) {
        p->has_entered = false;
        if (!find_goals_with_count(p, term_const(&p->world.terms, count)))
            break;
        if (p->world.goals.count && wants_float_flags(&p->world))
            break;
        if (p->has_entered)
            wanted = MAX(wanted, 3 * MIN(count, WIDEST_STEP));
        count++;
    }
    return count;
}

static Bound find_goals_by_counts(Prover *p) {
    Terms *t = &p->world.terms;
    p->trips = UINT32_MAX;
    uint32_t tried = try_small_counts(p), bits = p->count->type->bits;
    if (tried <= 2)
        return (Bound){0};
    Bound by_count = {.count = p->trips == UINT32_MAX ? p->count : NULL, .most = tried - 1};

    /* The other counts, as two ranges: the greater ones, and those with the top bit set. */
    const Term *half = term_unknown(t, name_with(NAME_OPEN, 0), bits - 1, NULL, 0);
    p->most_trips = tried;
    p->most_work = t->work + p->most_work / 4;
    if (!find_goals_with_count(p, term_binary(t, IR_SMAX, half, term_const(t, tried))) ||
        !find_goals_with_count(p, term_plus(t, half, (uint64_t)1 << (bits - 1))))
        return by_count;
    if (by_count.count && p->trips < by_count.most / 2)
        return by_count;
    return (Bound){.trips = MIN(p->trips, by_count.most)};
}

/* The proof. */

/* How far the proof goes if the goals hold. */
static Proof attempt(Prover *p) {
    if (find_goals_by_cases(p))
        return p->trips == UINT32_MAX ? (Proof){.is_whole = true}
                                      : (Proof){.bound.trips = p->trips};
    bool is_stuck_early = p->world.has_loop && !p->stop.condition && !in_target(&p->world);
    if (!p->count && !(is_stuck_early && choose_count(p, NULL)))
        return (Proof){0};
    forget_goals(&p->world, 0);
    return (Proof){.bound = find_goals_by_counts(p)};
}

static bool says_something(const Proof *proof) {
    return proof->is_whole || proof->bound.trips || proof->bound.count;
}

static void start_prover(Prover *p, Checker *checker, const Routine *source,
                         const Routine *target) {
    World *w = &p->world;
    *p = (Prover){.checker = checker, source, target, MOST_WORK, UINT32_MAX, .trips = UINT32_MAX};
    p->entered = NEW_ARRAY(&w->terms.arena, bool, target->stretches.count);
    w->source = source->fn;
    w->meaning.terms = &w->terms;
    w->has_loop = source->has_loop || target->has_loop;
    if (w->has_loop && checker->inputs)
        p->most_work = (uint64_t)LOOP_WORK_PER_INPUT * MAX(checker->inputs, LEAST_COUNT);
}

static bool can_ask(const Checker *checker) {
    return checker->solver_seconds && !checker->solver_missing;
}

/* Returns whether the goals hold. A few that do not become leads. */
static bool discharge(Prover *p) {
    World *w = &p->world;
    if (!w->goals.count || !can_ask(p->checker))
        return !w->goals.count;
    p->checker->solver_missing = !check_solve(&w->terms, &w->goals, p->checker->solver_seconds);

    uint32_t room = MOST_FALSE_GOALS;
    VEC_EACH (goal, w->goals)
        if (goal.is_false && room) {
            VEC_PUSH(&w->terms.arena, p->leads, goal);
            room--;
        }
    return !w->goals.count;
}

Proof check_prove(Checker *checker, const Routine *const routines[2], bool *const reached[2]) {
    if (!checker->proves ||
        check_header_promises_more(routines[0]->fn->signature, routines[1]->fn->signature))
        return (Proof){0};

    /* The second attempt leans on flags. */
    Prover provers[2], *best = provers;
    for (uint32_t n = 0; n < 2; n++) {
        start_prover(&provers[n], checker, routines[0], routines[1]);
        provers[n].world.meaning.uses_flags = n;
    }
    for (uint32_t side = 0; side < 2 && reached[side]; side++)
        best->reached[side] = COPY_ARRAY(&best->world.terms.arena, bool, reached[side],
                                         routines[side]->stretches.count);

    Proof proof = attempt(best);
    bool flags_may_help =
        best->count ? wants_float_flags(&best->world) : best->world.meaning.met_flags;
    if (flags_may_help && (!says_something(&proof) || best->world.goals.count)) {
        Proof second = attempt(&provers[1]);
        if (says_something(&second) && (!says_something(&proof) || best->count ||
                                        provers[1].world.goals.count < best->world.goals.count))
            best = &provers[1], proof = second;
    }
    if (says_something(&proof) && !discharge(best))
        proof = (Proof){0};

    for (Prover *p = provers; p < provers + 2; p++) {
        if (!proof.is_whole && reached[0] && p->leads.count && can_ask(checker))
            checker->solver_missing = !check_find_leads(&p->world.terms, p->leads, p->count_piece,
                                                        &checker->source.arena, &proof.leads);
        arena_free(&p->world.scratch);
        arena_free(&p->world.terms.arena);
    }
    return proof;
}
