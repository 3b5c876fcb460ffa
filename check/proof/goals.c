/* Collects what a proof must show, less what the causes of poison and of undefined behaviour
 * settle on their face. */
#include "check/proof/world.h"

/* Adds the causes that make up a truth to `causes`. Returns whether all were there already, or are
 * causes of the source's undefined behaviour. */
static bool gather_causes(World *w, Arena *arena, Table *causes, const Term *truth) {
    VEC(const Term *) stack = {0};
    bool known = true;
    VEC_PUSH(arena, stack, truth);
    while (stack.count) {
        const Term *term = VEC_POP(stack);
        w->terms.work++;
        if (table_get(&w->causes, term->id))
            continue;
        void **seen = table_at(arena, causes, term->id);
        for (uint32_t i = 0; !*seen && term->op == TERM_EITHER && i < term->count; i++)
            VEC_PUSH(arena, stack, term->args[i]);
        known &= *seen || term->op == TERM_EITHER;
        *seen = (void *)term;
    }
    return known;
}

static bool is_excused(World *w, const Goal *goal) {
    if (term_is(goal->fault, 0) || term_is(goal->excuse, 1) || goal->fault == goal->excuse)
        return true;
    if (!table_get(&w->causes, w->sides[0].undefined->id))
        gather_causes(w, &w->scratch, &w->causes, w->sides[0].undefined);
    if (table_get(&w->causes, goal->fault->id) || term_is(w->sides[0].undefined, 1))
        return true;

    Arena arena = {0};
    Table causes = {0};
    gather_causes(w, &arena, &causes, goal->excuse);
    bool excused = gather_causes(w, &arena, &causes, goal->fault);
    arena_free(&arena);
    return excused;
}

void check_require(World *w, Goal goal) {
    Terms *t = &w->terms;
    if (is_excused(w, &goal))
        return;

    /* A fault that comes up again, as in each longer run of a loop, needs both excuses. */
    void **slot = table_at(&t->arena, &w->goal_numbers, goal.fault->id);
    if (!*slot)
        *slot = arena_copy(&t->arena, &w->goals.count, sizeof w->goals.count);
    uint32_t number = *(uint32_t *)*slot;
    goal.excuse = either(w, goal.excuse, w->sides[0].undefined);
    goal.count = w->count;
    if (number == w->goals.count)
        VEC_PUSH(&t->arena, w->goals, goal);

    Goal *first = &w->goals.items[number];
    if (first->excuse != goal.excuse)
        first->excuse =
            term_not(t, either(w, term_not(t, first->excuse), term_not(t, goal.excuse)));
    if (!goal.source)
        first->source = first->excuse, first->target = goal.fault;
}

void check_require_equal(World *w, Symbolic source, Symbolic target, uint32_t bits) {
    const Term *allowed = check_allow_nan(&w->terms, source.bits, target.bits, bits);
    check_require(w, (Goal){.fault = target.poison, .excuse = source.poison});
    check_require(w, (Goal){term_differ(&w->terms, allowed, target.bits, bits), source.poison,
                            allowed, .target = target.bits});
}
