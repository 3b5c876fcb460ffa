/* Loops that choose one trip: that of the least element, or the last that meets a condition.
 *
 *   if (a[i] < least) { least = a[i]; best = i; }
 *
 * Each lane keeps its own least, and the step in which it found it. After the steps, the lanes tell
 * which trip decided, and that one trip is done again as scalar code. So whatever else it sets is
 * right too, and so are NaNs and the signs of zeros. */
#include "ir/analysis/range.h"
#include "slp/graph.h"
#include "slp/loops/step.h"

/* `before`, or `taken` where `test` equals `if_true`. A minimum or a maximum has no test. */
typedef struct {
    IrValue *inst, *test, *taken, *before;
    bool if_true;
} Link;

typedef VEC(Link) Links;

/* From the last link back to the phi. Empty if the carry is no such chain. */
static Links find_links(Loop *loop, const Carry *carry, const bool *is_carried) {
    const bool *depends = slp_find_dependents(loop, carry->phi);
    Links links = {0};
    for (IrValue *inst = carry->next; inst != carry->phi; inst = VEC_LAST(links).before) {
        bool selects = inst->op == IR_SELECT;
        if (!selects && !(ir_op_is(inst->op, OP_MINIMUM | OP_MAXIMUM) && ir_is_int(inst->type)))
            return (Links){0};
        IrValue *const *arms = inst->args + selects;
        bool if_true = depends[arms[1]->id];
        Link link = {inst, selects ? inst->args[0] : NULL, arms[!if_true], arms[if_true], if_true};
        if (!depends[link.before->id] || is_carried[link.taken->id])
            return (Links){0};
        VEC_PUSH(&loop->arena, links, link);
    }
    return links;
}

static IrOp extreme_of(IrPredicate order) {
    bool is_least = order & CMP_LESS;
    if (!(order & CMP_INTEGER))
        return is_least ? IR_MINNUM : IR_MAXNUM;
    if (order & CMP_SIGNED)
        return is_least ? IR_SMIN : IR_SMAX;
    return is_least ? IR_UMIN : IR_UMAX;
}

/* Whether it compares integers that are never negative, so that signed and unsigned agree. */
static bool has_no_signs(Loop *loop, const IrValue *test) {
    return test->op == IR_ICMP && ir_has_range(test->args[0]) &&
           ir_range(&loop->ranges, test->args[0]).smin >= 0 &&
           ir_range(&loop->ranges, test->args[1]).smin >= 0;
}

/* The predicate for which `taken` replaces `before`, by the test of `chooser`; or FCMP_FALSE. */
static IrPredicate order_of(Loop *loop, Link leader, Link chooser) {
    const IrValue *test = chooser.test;
    if (test->op != IR_ICMP && test->op != IR_FCMP)
        return FCMP_FALSE;
    bool is_mirrored = test->args[0] == leader.before;
    if (test->args[is_mirrored] != leader.taken || test->args[!is_mirrored] != leader.before)
        return FCMP_FALSE;

    IrPredicate order = is_mirrored ? ir_mirror(test->predicate) : test->predicate;
    order = chooser.if_true ? order : ir_negate(order);
    if (!leader.test && leader.inst->op != extreme_of(order) && has_no_signs(loop, test))
        order ^= CMP_SIGNED;
    bool is_ordering = ir_mirror(order) != order && !(order & CMP_UNORDERED);
    bool agrees = leader.test ? leader.test == test && leader.if_true == chooser.if_true
                              : leader.inst->op == extreme_of(order);
    return is_ordering && agrees ? order : FCMP_FALSE;
}

static IrPredicate order_of_chain(Loop *loop, Links leader, Links chooser) {
    IrPredicate order = FCMP_FALSE;
    for (uint32_t i = 0; leader.count == chooser.count && i < leader.count; i++) {
        IrPredicate own = order_of(loop, leader.items[i], chooser.items[i]);
        if (!own || (order && own != order))
            return FCMP_FALSE;
        order = own;
    }
    return order;
}

static bool have_same_tests(Links a, Links b) {
    bool same = a.count == b.count;
    for (uint32_t i = 0; same && i < a.count; i++)
        same = a.items[i].test == b.items[i].test && a.items[i].if_true == b.items[i].if_true;
    return same;
}

static bool add_choice(Loop *loop, const Links *chains, Links chooser, const bool *is_carried) {
    TripChoice choice = {0};
    VEC_EACH (link, chooser)
        if (!link.test)
            return true; /* It may yet turn out to lead another. */
    for (uint32_t i = 0; i < loop->carries.count && !choice.order; i++) {
        choice.order = order_of_chain(loop, chains[i], chooser);
        choice.leader = i;
    }

    for (uint32_t i = chooser.count; i--;) {
        Link link = (choice.order ? chains[choice.leader] : chooser).items[i];
        if (!choice.order &&
            (is_carried[link.test->id] || link.if_true != chooser.items[0].if_true))
            return false;
        VEC_PUSH(&loop->arena, choice.keys, choice.order ? link.taken : link.test);
    }
    choice.if_true = chooser.items[0].if_true;
    const IrType *type = choice.keys.items[0]->type;
    if (choice.order && (ir_is_ptr(type) || !slp_is_lane_type(type) || type->bits == 1))
        return false;

    for (uint32_t i = 0; i < loop->carries.count; i++)
        if ((choice.order && i == choice.leader) || have_same_tests(chains[i], chooser))
            loop->carries.items[i].choice = loop->choices.count + 1;
    VEC_PUSH(&loop->arena, loop->choices, choice);
    return true;
}

static bool *find_carried_values(Loop *loop) {
    bool *is_carried = NEW_ARRAY(&loop->arena, bool, loop->fn->value_count);
    VEC_EACH (carry, loop->carries)
        is_carried[carry.phi->id] = true;
    slp_spread_dependence(loop, is_carried);
    return is_carried;
}

bool slp_find_choices(Loop *loop) {
    VEC_EACH (access, loop->accesses)
        if (access.stores || slp_mask_of(access.inst))
            return false;
    const bool *is_carried = find_carried_values(loop);
    Links *chains = NEW_ARRAY(&loop->arena, Links, loop->carries.count);
    VEC_EACH (carry, loop->carries)
        if (!(chains[carry_index] = find_links(loop, &carry, is_carried)).count)
            return false;

    bool is_choice = !loop->early_exits.count;
    VEC_EACH (carry, loop->carries)
        is_choice = is_choice &&
                    (carry.choice || add_choice(loop, chains, chains[carry_index], is_carried));
    VEC_EACH (carry, loop->carries)
        is_choice &= carry.choice != 0;
    loop->choices.count = is_choice ? loop->choices.count : 0;
    return is_choice;
}

/* For each lane, which trip of its step it is. */
static IrValue *trips_of_lanes(const Step *step, const TripChoice *choice, const IrType *type) {
    IrValue *lanes[MOST_STEP_LANES];
    for (uint32_t i = 0; i < type->lanes; i++)
        lanes[i] = ir_const(step->b->fn->module, type->lane, i / choice->keys.count);
    return ir_const_elements(step->b->fn->module, type, lanes);
}

ChoiceLanes slp_start_choice(const Step *step, const TripChoice *choice) {
    IrBuilder *b = step->b;
    uint32_t lanes = step->width * choice->keys.count;
    const IrType *key = choice->keys.items[0]->type;
    IrValue *first = ir_splat(b, ir_resize(b, step->first, MAX(key->bits, 32), false), lanes);
    ChoiceLanes state = {.steps = ir_slot(b, first->type)};

    /* A lane that finds nothing names the first trip, which then changes nothing. */
    ir_store(b, ir_binary(b, IR_SUB, first, trips_of_lanes(step, choice, first->type)), state.steps,
             1);
    if (choice->order) {
        IrValue *best = ir_splat(b, ir_load(b, key, step->slots[choice->leader], 1), lanes);
        state.best = ir_slot(b, best->type);
        ir_store(b, best, state.best, 1);
    }
    return state;
}

void slp_step_choice(Step *step, const TripChoice *choice, ChoiceLanes state) {
    IrBuilder *b = step->b;
    IrValue *lanes[MOST_STEP_LANES];
    uint32_t count = step->width * choice->keys.count;
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = slp_value_in_trip(step, choice->keys.items[i % choice->keys.count],
                                     i / choice->keys.count);
    IrValue *keys =
        slp_build_vector(b, lanes, count, ir_poison(b->fn->module, choice->keys.items[0]->type));

    IrValue *wins = keys;
    if (choice->order) {
        IrValue *best = ir_load(b, keys->type, state.best, 1);
        wins = ir_compare(b, choice->order, keys, best);
        best = ir_is_int(keys->type) ? ir_binary(b, extreme_of(choice->order), keys, best)
                                     : ir_select(b, wins, keys, best);
        ir_store(b, best, state.best, 1);
    }

    const IrType *type = state.steps->element;
    IrValue *arms[] = {ir_load(b, type, state.steps, 1),
                       ir_splat(b, ir_resize(b, step->first, type->bits, false), count)};
    bool if_true = choice->order || choice->if_true;
    wins = ir_unary(b, IR_FREEZE, wins); /* A key may be poison, but a trip's number must not. */
    ir_store(b, ir_select(b, wins, arms[if_true], arms[!if_true]), state.steps, 1);
}

IrValue *slp_chosen_trip(const Step *step, const TripChoice *choice, ChoiceLanes state) {
    IrBuilder *b = step->b;
    const IrType *type = state.steps->element;
    IrValue *trips =
        ir_binary(b, IR_ADD, ir_load(b, type, state.steps, 1), trips_of_lanes(step, choice, type));
    bool takes_last = !choice->order || (choice->order & CMP_EQUAL);

    if (choice->order) {
        IrValue *best = ir_unary(b, IR_FREEZE, ir_load(b, state.best->element, state.best, 1));
        IrValue *extreme =
            ir_build(b, ir_reduction_of(extreme_of(choice->order)), best->type->lane, &best, 1);
        IrValue *loses = ir_compare(b, ir_is_int(best->type) ? ICMP_NE : FCMP_ONE, best,
                                    ir_splat(b, extreme, type->lanes));
        trips =
            ir_select(b, loses, ir_const(b->fn->module, type, takes_last ? 0 : UINT64_MAX), trips);
    }
    IrValue *trip =
        ir_build(b, takes_last ? IR_REDUCE_UMAX : IR_REDUCE_UMIN, type->lane, &trips, 1);
    return ir_resize(b, trip, 64, false);
}
