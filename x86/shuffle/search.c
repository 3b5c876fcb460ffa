/* Finds the cheapest steps to goals over vector registers.
 *
 * A goal takes one step, or is split into two stages that are searched in turn. Goals over the same
 * sources form a group, and are split all alike or else planned apart. A stage is searched further
 * only if it is easier than the goal that it came from, which bounds the depth. A guess ranks the
 * splits, and the best few are followed, with branch and bound and within a budget.
 *
 * The memo holds only the number of the best split, under a hash of the group. Building applies it
 * again to the real goals, so the steps are right whatever the memo says. */
#include "base/bits.h"
#include "x86/shuffle/plan.h"

enum {
    BUDGET = 100, /* The groups whose splits one search may rank. */
    BREADTH = 3,  /* The splits of a group that are followed. */
    CHEAP = 6,    /* No two steps beat one that costs this much. */
    APART = 0xff,
    ANY_DIFFICULTY = 1 << 20,
};

typedef struct {
    int cost;  /* Of the best plan, or NO_PLAN while none is known... */
    int floor; /* ...and then a cost that no plan is below. */
    int single_step;
    uint32_t split; /* APART: one step for one goal; a plan of its own for each of several. */
} BestSplit;

/* Goals with their sources numbered from 0, so that all groups of one shape share a plan. */
typedef struct {
    uint32_t count, source_count;
    uint32_t nodes[2 * WIDTH];   /* What each source stands for. */
    uint32_t members[MAX_GOALS]; /* Where each goal came from. */
    Traits traits[MAX_GOALS];
    Goal goals[MAX_GOALS];
    BestSplit *plan;
} Group;

static void add_member(Group *group, const Goal *goals, const Traits *traits, uint32_t member,
                       uint32_t unit) {
    Goal *renamed = &group->goals[group->count];
    uint32_t source = 0;
    clear_goal(renamed);
    for (uint32_t i = 0; i < WIDTH; i += unit) {
        int32_t byte = goals[member].at[i];
        if (byte >= 0 && (!group->source_count || group->nodes[source] != node_of(byte))) {
            for (source = 0; source < group->source_count; source++)
                if (group->nodes[source] == node_of(byte))
                    break;
            group->nodes[source] = node_of(byte);
            group->source_count += source == group->source_count;
        }
        renamed->at[i] = byte < 0 ? byte : byte_of(source, offset_of(byte));
    }

    bool is_exact = !group->count && group->source_count == traits[member].source_count;
    group->traits[group->count] = is_exact ? traits[member] : x86_goal_traits(renamed, unit);
    if (is_exact)
        group->traits[0].sources = low_bits(group->source_count);
    group->members[group->count++] = member;
}

static void find_plan(Planner *planner, Group *group) {
    uint64_t hash = 0;
    for (const Goal *goal = group->goals; goal < group->goals + group->count; goal++)
        for (uint32_t i = 0; i < HALF; i += planner->unit)
            hash = hash_mix(hash, (uint64_t)goal->at[i] << 32 | (uint32_t)goal->at[HALF + i]);

    hash = hash_mix(hash, 2 * planner->unit + planner->is_rough);
    void **slot = table_at(planner->arena, &planner->plans, hash);
    if (!*slot) {
        BestSplit *plan = *slot = NEW(planner->arena, BestSplit);
        Step step;
        plan->single_step =
            group->count > 1 ? NO_PLAN
            : is_reached(group->traits)
                ? 0
                : x86_match_step(group->goals, group->traits, planner->candidates, &step);
        plan->cost = plan->single_step <= CHEAP ? plan->single_step : NO_PLAN;
        plan->split = APART;
    }
    group->plan = *slot;
}

static void group_alone(Planner *planner, Group *group, const Goal *goals, const Traits *traits,
                        uint32_t member) {
    group->count = group->source_count = 0;
    add_member(group, goals, traits, member, planner->unit);
    find_plan(planner, group);
}

static uint32_t lowest_offset(const Goal *goal) {
    uint32_t lowest = WIDTH;
    for (uint32_t i = 0; i < WIDTH; i++)
        lowest = MIN(lowest, offset_of(goal->at[i]));
    return lowest;
}

/* Takes the first pending goal and its siblings, in the order of the bytes that they read. */
static void take_group(Planner *planner, Group *group, const Goal *goals, const Traits *traits,
                       uint64_t *pending) {
    uint64_t sources = traits[trailing_zeros(*pending)].sources;
    uint64_t order[MAX_INNER];
    uint32_t count = 0;
    for (uint64_t rest = *pending; rest; rest &= rest - 1) {
        uint32_t g = trailing_zeros(rest);
        if (traits[g].sources == sources)
            insert_key(order, count++, lowest_offset(&goals[g]) * MAX_INNER + g);
    }

    group->count = group->source_count = 0;
    for (uint32_t n = 0; n < MIN(count, MAX_GOALS) && group->source_count <= WIDTH; n++) {
        add_member(group, goals, traits, order[n] % MAX_INNER, planner->unit);
        *pending &= ~((uint64_t)1 << order[n] % MAX_INNER);
    }
    find_plan(planner, group);
}

static uint32_t difficulty(const Traits *traits) {
    return (uint32_t)traits->reach << 16 | traits->source_count << 8 | (traits->halves == 3) << 7 |
           traits->has_zero << 6 | (HALF - traits->grain);
}

/* Whether a goal must take one step: that is cheap, or the goal is not easier than `ceiling`. */
static bool is_final(const Traits *traits, int single_step, uint32_t ceiling) {
    return single_step <= CHEAP || difficulty(traits) >= ceiling;
}

/* No plan costs less for a goal alone: each source but one takes a blend or more. */
static int least_cost(const Traits *traits) {
    if (traits->source_count <= 1)
        return traits->reach != STAYS ? 5 : traits->has_zero;
    return 3 * ((int)traits->source_count - 1) + (traits->reach != STAYS ? 2 : 0);
}

/* Goals that are planned together may share all steps but their last. */
static int least_shared_cost(const Traits *traits, uint32_t count) {
    int cost = 0;
    for (uint32_t g = 0; g < count; g++)
        cost += count == 1 ? least_cost(traits) : MIN(least_cost(&traits[g]), 3);
    return cost;
}

static int search(Planner *planner, Group *group, int limit);

static int price_stage(Planner *planner, const Goal *goals, const Traits *traits, uint32_t count,
                       uint32_t ceiling, int limit) {
    Group group;
    uint64_t pending = 0;
    int cost = 0, reserved = 0;
    for (uint32_t g = 0; g < count && cost + reserved < limit; g++) {
        if (is_reached(&traits[g]) && count > 1)
            continue;
        group_alone(planner, &group, goals, traits, g);
        if (is_final(group.traits, group.plan->single_step, ceiling)) {
            cost += group.plan->single_step;
        } else if (count == 1) {
            return search(planner, &group, limit);
        } else {
            pending |= (uint64_t)1 << g;
            reserved += 3;
        }
    }

    while (pending && cost + reserved < limit) {
        take_group(planner, &group, goals, traits, &pending);
        reserved -= 3 * (int)group.count;
        cost += search(planner, &group, limit - cost - reserved);
    }
    return cost + reserved < limit ? cost : NO_PLAN;
}

static void find_traits(const Planner *planner, const Goal *goals, uint32_t count, Traits *traits) {
    for (uint32_t g = 0; g < count; g++)
        traits[g] = x86_goal_traits(&goals[g], planner->unit);
}

/* What a goal is likely to cost. Alone, each source is shuffled and then blended in. With siblings,
 * each step halves the sources, as in a transpose. */
static int guess_cost(const Traits *traits, bool has_siblings) {
    static const uint8_t by_grain[][5] = {
        [STAYS] = {6, 2}, [STAYS_IN_HALF] = {8, 8, 5, 5}, [CROSSES_HALVES] = {18, 17, 9, 6, 4}};
    if (has_siblings && traits->source_count > 1 && traits->reach != STAYS)
        return 5 * (int)bit_length(traits->source_count - 1) + (traits->grain < 4 ? 5 : 2) +
               (traits->reach == CROSSES_HALVES ? 8 : 0);
    int each = by_grain[traits->reach][trailing_zeros(traits->grain)];
    return (int)traits->source_count * (each + 3) - (traits->has_zero ? 0 : 2);
}

/* A split, and what it costs at least and probably. */
typedef struct {
    uint32_t split;
    int least, guess;
} Candidate;

typedef struct {
    Stages stages;
    Traits inner[MAX_INNER], outer[MAX_GOALS];
    uint32_t outer_count, ceiling;
    int last_steps; /* Their cost, if the outer stage is given as steps. */
} Trial;

static uint32_t ceiling_of(const Group *group) {
    uint32_t ceiling = 0;
    for (uint32_t g = 0; g < group->count; g++)
        ceiling = MAX(ceiling, difficulty(&group->traits[g]));
    return ceiling;
}

static bool start_trial(const Planner *planner, Trial *trial, const Group *group, uint32_t split) {
    const Stages *stages = &trial->stages;
    if (!x86_split(split, group->goals, group->traits, group->count, planner->unit, &trial->stages))
        return false;
    trial->ceiling = ceiling_of(group);
    trial->last_steps = 0;
    for (uint32_t g = 0; g < group->count && stages->ends_in_step; g++)
        trial->last_steps += stages->last[g].move->cost;
    trial->outer_count = stages->ends_in_step ? 0 : group->count;
    find_traits(planner, stages->inner, stages->inner_count, trial->inner);
    find_traits(planner, stages->outer, trial->outer_count, trial->outer);
    return true;
}

/* Adds a stage to the candidate's figures, looking no further than single steps. */
static void appraise(Planner *planner, const Goal *goals, const Traits *traits, uint32_t count,
                     uint32_t ceiling, int limit, Candidate *candidate) {
    Group group;
    for (uint32_t g = 0; g < count && candidate->least < limit; g++) {
        int step = is_reached(&traits[g]) ? 0 : NO_PLAN;
        if (step && traits[g].source_count <= 2) {
            group_alone(planner, &group, goals, traits, g);
            step = group.plan->single_step;
        }
        int least = count > 1 ? 3 : MAX(least_cost(&traits[g]), CHEAP);
        candidate->least += is_final(&traits[g], step, ceiling) ? step : least;
        uint32_t siblings = 0;
        for (uint32_t other = 0; other < count && step == NO_PLAN; other++)
            siblings += traits[other].sources == traits[g].sources;
        candidate->guess += step < NO_PLAN ? step : guess_cost(&traits[g], siblings > 1);
    }
}

/* The splits that may cost less than `limit`, the most promising first. */
static uint32_t rank_splits(Planner *planner, const Group *group, int limit, Candidate *ranked) {
    Trial trial;
    const Stages *stages = &trial.stages;
    uint32_t count = 0;
    for (uint32_t split = 0; split < SPLIT_COUNT; split++) {
        if ((planner->is_rough &&
             !x86_is_common_split(split, group->count > 1 ? 1 : group->source_count)) ||
            !start_trial(planner, &trial, group, split))
            continue;
        Candidate next = {split, trial.last_steps, trial.last_steps};
        if (next.least + least_shared_cost(trial.inner, stages->inner_count) +
                least_shared_cost(trial.outer, trial.outer_count) >=
            limit)
            continue;
        appraise(planner, stages->inner, trial.inner, stages->inner_count, trial.ceiling, limit,
                 &next);
        appraise(planner, stages->outer, trial.outer, trial.outer_count, trial.ceiling, limit,
                 &next);
        if (next.least >= limit)
            continue;
        if (next.least == next.guess) /* It is all single steps, so the figure is sure. */
            limit = next.least + 1;
        uint32_t n = count++;
        for (; n > 0 && ranked[n - 1].guess > next.guess; n--)
            ranked[n] = ranked[n - 1];
        ranked[n] = next;
    }
    return count;
}

static int price_split(Planner *planner, const Group *group, uint32_t split, int limit) {
    Trial trial;
    const Stages *stages = &trial.stages;
    start_trial(planner, &trial, group, split);
    int cost = trial.last_steps, reserved = least_shared_cost(trial.outer, trial.outer_count);
    cost += price_stage(planner, stages->inner, trial.inner, stages->inner_count, trial.ceiling,
                        limit - cost - reserved);
    return cost + price_stage(planner, stages->outer, trial.outer, trial.outer_count, trial.ceiling,
                              limit - cost);
}

static int price_apart(Planner *planner, const Group *group, int limit) {
    int cost = 0;
    for (uint32_t g = 0; g < group->count; g++)
        cost += least_cost(&group->traits[g]);
    for (uint32_t g = 0; g < group->count && cost < limit; g++) {
        cost -= least_cost(&group->traits[g]);
        cost += price_stage(planner, &group->goals[g], &group->traits[g], 1, ANY_DIFFICULTY,
                            limit - cost);
    }
    return cost;
}

/* A rough search follows the best split of several goals, but takes the guess for one. */
static int take_guess(Planner *planner, const Group *group) {
    BestSplit *plan = group->plan;
    Candidate ranked[SPLIT_COUNT];
    plan->cost = plan->single_step;
    if (rank_splits(planner, group, plan->cost, ranked) && ranked->guess < plan->cost) {
        plan->split = ranked->split;
        plan->cost = ranked->guess;
    }
    return plan->cost;
}

/* With the budget spent, the search ends as soon as it or a caller has a plan. */
static bool gives_up(const Planner *planner, int limit) {
    return planner->budget <= 0 && limit < NO_PLAN / 2;
}

static int search(Planner *planner, Group *group, int limit) {
    BestSplit *plan = group->plan;
    if (plan->cost != NO_PLAN)
        return plan->cost;

    int best = MIN(limit, plan->single_step);
    if (limit <= MAX(plan->floor, least_shared_cost(group->traits, group->count)) ||
        gives_up(planner, limit))
        return NO_PLAN;
    if (planner->is_rough && group->count == 1)
        return take_guess(planner, group);

    Candidate ranked[SPLIT_COUNT];
    planner->budget--;
    uint32_t best_split = APART, count = rank_splits(planner, group, best, ranked);
    for (uint32_t n = 0, tried = 0; n < count && tried < (planner->is_rough ? 1 : BREADTH); n++) {
        if (ranked[n].least >= best || (n && gives_up(planner, best)))
            continue;
        tried++;
        int cost = price_split(planner, group, ranked[n].split, best);
        best_split = cost < best ? ranked[n].split : best_split;
        best = MIN(best, cost);
    }

    if (group->count > 1 && !gives_up(planner, best)) {
        int cost = price_apart(planner, group, best);
        best_split = cost < best ? APART : best_split;
        best = MIN(best, cost);
    }

    if (best == limit) {
        plan->floor = planner->budget > 0 ? limit : plan->floor;
        return NO_PLAN;
    }
    plan->split = best_split;
    return plan->cost = best;
}

int x86_price_goals(Planner *planner, const Goal *goals, uint32_t count, int limit) {
    Traits traits[MAX_INNER];
    find_traits(planner, goals, count, traits);
    planner->budget = BUDGET;
    return price_stage(planner, goals, traits, count, ANY_DIFFICULTY, limit);
}

static uint32_t build_step(Planner *planner, const Group *group) {
    if (is_reached(group->traits))
        return group->nodes[0];
    Step step;
    x86_match_step(group->goals, group->traits, planner->candidates, &step);
    for (uint32_t n = 0; n < 2 && group->source_count; n++)
        step.args[n] = step.args[n] == ZERO_NODE ? ZERO_NODE : group->nodes[step.args[n]];
    return x86_add_step(&planner->network, step);
}

static void build_stage(Planner *planner, const Goal *goals, uint32_t count, uint32_t ceiling,
                        uint32_t *results);

static void build_split(Planner *planner, const Group *group, uint32_t *results) {
    Stages stages;
    uint32_t inner[MAX_INNER];
    x86_split(group->plan->split, group->goals, group->traits, group->count, planner->unit,
              &stages);
    x86_rename_sources(stages.inner, stages.inner_count, group->nodes);
    build_stage(planner, stages.inner, stages.inner_count, ceiling_of(group), inner);
    if (!stages.ends_in_step) {
        x86_rename_sources(stages.outer, group->count, inner);
        build_stage(planner, stages.outer, group->count, ceiling_of(group), results);
        return;
    }

    for (uint32_t g = 0; g < group->count; g++) {
        const uint32_t *args = stages.last[g].args;
        Step step = {.move = stages.last[g].move, .args = {inner[args[0]], inner[args[1]]}};
        results[g] = x86_add_step(&planner->network, step);
    }
}

static void build_group(Planner *planner, Group *group, uint32_t *results) {
    uint32_t nodes[MAX_GOALS];
    planner->budget = BUDGET;
    search(planner, group, NO_PLAN);
    assert(group->plan->cost < NO_PLAN);
    if (group->plan->split != APART) {
        build_split(planner, group, nodes);
    } else if (group->count == 1) {
        nodes[0] = build_step(planner, group);
    } else {
        x86_rename_sources(group->goals, group->count, group->nodes);
        for (uint32_t g = 0; g < group->count; g++)
            x86_build_goals(planner, &group->goals[g], 1, &nodes[g]);
    }
    for (uint32_t g = 0; g < group->count; g++)
        results[group->members[g]] = nodes[g];
}

static void build_stage(Planner *planner, const Goal *goals, uint32_t count, uint32_t ceiling,
                        uint32_t *results) {
    Traits traits[MAX_INNER];
    Group group;
    uint64_t pending = 0;
    find_traits(planner, goals, count, traits);
    for (uint32_t g = 0; g < count; g++) {
        group_alone(planner, &group, goals, traits, g);
        if (is_final(group.traits, group.plan->single_step, ceiling) &&
            group.plan->single_step < NO_PLAN)
            results[g] = build_step(planner, &group);
        else
            pending |= (uint64_t)1 << g;
    }

    while (pending) {
        take_group(planner, &group, goals, traits, &pending);
        build_group(planner, &group, results);
    }
}

void x86_build_goals(Planner *planner, const Goal *goals, uint32_t count, uint32_t *results) {
    build_stage(planner, goals, count, ANY_DIFFICULTY, results);
}
