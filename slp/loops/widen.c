/* Builds the steps in front of a loop, and the tests that lead to them. With n trips and a width
 * of 8, they are:
 *
 *   a map                                     any other loop
 *   n >= 8: the last 8 trips but for their    while 8 trips are left: a step of 8
 *           stores; steps of 8 up to there;   if 4 are left: a step of 4
 *           those stores                      the old loop does the rest
 *   n >= 4: the same with two steps of 4
 *   else the old loop
 *
 * What passes between steps goes through stack slots, which the clean-ups turn into phis. */
#include "ir/clone.h"
#include "ir/transform/edges.h"
#include "ir/transform/simplify.h"
#include "slp/loops/step.h"
#include "slp/prepare/prepare.h"

typedef struct {
    Loop *loop;
    IrBuilder b;
    IrValue *trips;     /* How many can be done without a test. */
    uint64_t expected;  /* What that is taken to be. */
    IrValue *done;      /* The slot for how many have been. */
    IrValue **slots;    /* By carry. */
    IrValue **results;  /* By id: the slot through which a value is used after the loop. */
    IrBlock *rest;      /* Leads into the old loop. */
    ChoiceLanes *lanes; /* By choice. */
    IrBlock *end;       /* Follows the last step. */
    IrBlock *after;     /* Follows the counted exit. */
} Widener;

/* Whether the old loop must do the last trip, since the steps do not give all that follows it. */
static bool leaves_last_trip(const Loop *loop) {
    return !slp_tests_last(loop) || loop->choices.count;
}

static bool has_exact_count(const Loop *loop) {
    return ir_trip_count_is_exact(&loop->exit) && !loop->early_exits.count;
}

static IrValue *number(Widener *w, uint64_t value) {
    return ir_const(w->b.fn->module, ir_int_type(w->b.fn->module, 64), value);
}

static IrValue *trips_done(Widener *w) {
    return ir_load(&w->b, number(w, 0)->type, w->done, 1);
}

/* Goes to `target` if `condition` holds, and else on in a new block. */
static void leave_if(Widener *w, IrValue *condition, IrBlock *target, const char *name) {
    IrBlock *next = ir_new_block(w->b.fn, name);
    ir_branch(&w->b, condition, target, next);
    w->b.block = next;
}

static void continue_in(Widener *w, IrBlock *block) {
    ir_jump(&w->b, block);
    w->b.block = block;
}

static Step start_step(Widener *w, uint32_t width, IrValue *first, KeptValues kept) {
    Step step = {
        w->loop, &w->b, width, first, w->slots, .kept = kept, .is_repeated = w->b.block->trips > 0};
    slp_open_step(&step);
    if (!w->loop->choices.count)
        slp_compute_step(&step);
    w->b.span = w->loop->verdict.span;
    return step;
}

/* If any trip would leave early, the old loop does them all again: nothing has been stored. */
static void test_early_exits(Widener *w, Step *step) {
    IrValue *any = NULL;
    VEC_EACH (block, w->loop->early_exits)
        for (uint32_t trip = 0; trip < step->width; trip++) {
            bool is_counted = block == w->loop->exit.block;
            IrValue *leaves = slp_value_in_trip(
                step, is_counted ? w->loop->exit.sooner : block->last->args[0], trip);
            const IrBlock *target = block->succs.items[0];
            if (target != w->after && ir_loop_contains(&w->loop->cfg, w->loop->loop, target))
                leaves = ir_binary_const(&w->b, IR_XOR, leaves, 1);
            IrValue *yes = ir_const(w->b.fn->module, leaves->type, 1);
            any = any ? ir_select(&w->b, any, yes, leaves) : leaves;
        }
    if (any)
        leave_if(w, ir_unary(&w->b, IR_FREEZE, any), w->rest, "wide");
}

static void finish_step(Widener *w, Step *step) {
    VEC_EACH (choice, w->loop->choices)
        slp_step_choice(step, &choice, w->lanes[choice_index]);
    if (w->loop->choices.count)
        return;

    test_early_exits(w, step);
    slp_finish_step(step);
    VEC_EACH (inst, w->loop->insts)
        if (w->results[inst->id])
            ir_store(&w->b, slp_value_in_trip(step, inst, step->width - 1), w->results[inst->id],
                     1);
    w->b.span = w->loop->verdict.span;
}

/* Whether the last store to these bytes in a step is of just them. */
static bool is_stored_whole(const Loop *loop, const LoopAccess *load, int64_t offset) {
    bool is_whole = false;
    for (uint32_t trip = 0; trip < loop->width; trip++)
        VEC_EACH (store, loop->accesses) {
            int64_t start = store.offset + store.area->stride * trip;
            if (store.stores && store.area == load->area &&
                start < offset + (int64_t)load->type->store_size &&
                offset < start + (int64_t)store.type->store_size)
                is_whole = start == offset && store.type == load->type;
        }
    return is_whole;
}

static void keep_value(Widener *w, KeptValues *kept, const LoopAccess *load, int64_t offset) {
    KeptValue value = {load, offset, ir_slot(&w->b, load->type)};
    w->b.span = load->inst->span;
    IrValue *pointer = ir_build_sum(&w->b, &load->area->start, offset);
    ir_store(&w->b, ir_load(&w->b, load->type, pointer, 1), value.slot, 1);
    VEC_PUSH(&w->loop->arena, *kept, value);
}

/* Only the tests know that no step writes to a fixed place, so later passes cannot hoist its load.
 */
static void keep_fixed_values(Widener *w, KeptValues *kept) {
    const Loop *loop = w->loop;
    for (uint32_t i = 0; i < loop->accesses.count && loop->tests.count && !loop->is_nest; i++) {
        const LoopAccess *load = &loop->accesses.items[i];
        const Area *area = load->area;
        if (load->inst->op == IR_LOAD && area->is_regular && !area->stride && !area->stored_bytes)
            keep_value(w, kept, load, load->offset);
    }
}

/* What one step stores and the next loads stays in a register. Only where no test is needed is it
 * certain that nothing else writes those bytes in between. */
static KeptValues keep_stored_values(Widener *w) {
    Loop *loop = w->loop;
    KeptValues kept = {0};
    for (uint32_t i = 0; loop->keeps_stores && i < loop->accesses.count; i++) {
        const LoopAccess *load = &loop->accesses.items[i];
        const Area *area = load->area;
        bool is_disturbed = area->has_masked_store || loop->early_exits.count;
        VEC_EACH (test, loop->tests)
            is_disturbed |= test.other == area;
        for (uint32_t trip = 0; load->inst->op == IR_LOAD && !is_disturbed && trip < loop->width;
             trip++) {
            int64_t offset = load->offset + area->stride * trip;
            if (area->stride && is_stored_whole(loop, load, offset + area->stride * loop->width))
                keep_value(w, &kept, load, offset);
        }
    }
    return kept;
}

/* Steps from the first trip, for as long as the next step's first trip `goes_on` to `limit`. */
static void build_wide_loop(Widener *w, IrPredicate goes_on, IrValue *limit) {
    uint32_t width = w->loop->width;
    KeptValues kept = keep_stored_values(w);
    keep_fixed_values(w, &kept);
    IrBlock *header = ir_new_block(w->b.fn, "wide");
    header->trips = (uint32_t)MIN(MAX(w->expected / width, 2), UINT32_MAX);
    continue_in(w, header);

    IrValue *first = trips_done(w);
    Step step = start_step(w, width, first, kept);
    finish_step(w, &step);
    IrValue *next = ir_build_advance(&w->b, first, width, FLAG_NUW);
    ir_store(&w->b, next, w->done, 1);
    leave_if(w, ir_compare(&w->b, goes_on, next, limit), header, "wide.end");
}

static void build_map_steps(Widener *w, uint32_t width) {
    IrValue *limit = ir_binary_const(&w->b, IR_SUB, w->trips, width);
    Step last = start_step(w, width, limit, (KeptValues){0});
    if (width == w->loop->width) {
        build_wide_loop(w, ICMP_ULT, limit);
    } else {
        Step first = start_step(w, width, number(w, 0), (KeptValues){0});
        finish_step(w, &first);
    }
    finish_step(w, &last);
    ir_store(&w->b, w->trips, w->done, 1);
}

static void replay_chosen_trips(Widener *w, const Step *steps) {
    VEC_EACH (choice, w->loop->choices) {
        Step trip = start_step(w, 1, slp_chosen_trip(steps, &choice, w->lanes[choice_index]),
                               (KeptValues){0});
        VEC_EACH (carry, w->loop->carries)
            if (carry.choice == choice_index + 1)
                ir_store(&w->b, slp_value_in_trip(&trip, carry.next, 0), w->slots[carry_index], 1);
    }
}

static void build_plain_steps(Widener *w, uint32_t width) {
    IrValue *first = trips_done(w);
    Step all = {w->loop, &w->b, width, first, .slots = w->slots};
    w->lanes = NEW_ARRAY(&w->loop->arena, ChoiceLanes, w->loop->choices.count);
    VEC_EACH (choice, w->loop->choices)
        w->lanes[choice_index] = slp_start_choice(&all, &choice);

    if (width == w->loop->width) {
        build_wide_loop(w, ICMP_ULE, ir_binary_const(&w->b, IR_SUB, w->trips, width));
    } else {
        Step step = start_step(w, width, first, (KeptValues){0});
        finish_step(w, &step);
        ir_store(&w->b, ir_build_advance(&w->b, first, width, FLAG_NUW), w->done, 1);
    }
    replay_chosen_trips(w, &all);
}

static void build_all_steps(Widener *w) {
    const Loop *loop = w->loop;
    for (uint32_t width = loop->width; width >= loop->least_width; width /= 2) {
        bool is_last = width == loop->least_width;
        bool is_sure = is_last && (loop->is_map || width == loop->width);
        IrBlock *narrower = is_last ? w->end : ir_new_block(w->b.fn, "narrower");
        IrValue *left = ir_binary(&w->b, IR_SUB, w->trips, trips_done(w));
        if (!is_sure)
            leave_if(w, ir_compare(&w->b, ICMP_ULT, left, number(w, width)), narrower, "step");

        if (loop->is_map)
            build_map_steps(w, width);
        else
            build_plain_steps(w, width);
        ir_jump(&w->b, loop->is_map ? w->end : narrower);
        w->b.block = narrower;
    }
}

/* `lower < d < upper` is `d - lower - 1 < upper - lower - 1`, unsigned. */
static IrValue *build_clash(Widener *w, const OverlapTest *test) {
    IrBuilder *b = &w->b;
    IrValue *starts[2];
    for (int side = 0; side < 2; side++) {
        IrSum sum = (side ? test->other : test->written)->start;
        if (test->written->start.root == test->other->start.root)
            sum.root = NULL; /* It would cancel, and taking its address hides that it is noalias. */
        starts[side] = ir_cast(b, IR_PTRTOINT, ir_build_sum(b, &sum, 0), w->trips->type);
    }
    IrValue *trips = test->spans_loop || w->loop->is_map ? w->trips : number(w, w->loop->width);
    Reach lower = test->lower, upper = test->upper;

    IrValue *excess = ir_binary(b, IR_SUB, starts[0], starts[1]);
    if (test->written->is_masked ||
        test->other->is_masked) /* If never reached, it may be poison. */
        excess = ir_unary(b, IR_FREEZE, excess);
    excess =
        ir_binary(b, IR_ADD, excess, ir_binary_const(b, IR_MUL, trips, (uint64_t)-lower.per_trip));
    excess = ir_binary_const(b, IR_ADD, excess, (uint64_t)(lower.per_trip - lower.constant - 1));

    int64_t growth = upper.per_trip - lower.per_trip;
    IrValue *room = ir_binary_const(b, IR_MUL, trips, (uint64_t)growth);
    room =
        ir_binary_const(b, IR_ADD, room, (uint64_t)(upper.constant - lower.constant - 1 - growth));
    return ir_compare(b, ICMP_ULT, excess, room);
}

static IrValue *frozen_word(Widener *w, IrValue *value) {
    return ir_resize(&w->b, ir_unary(&w->b, IR_FREEZE, value), 64, true);
}

static IrValue *is_large(Widener *w, IrValue *word) {
    return ir_compare(&w->b, ICMP_UGT, word, number(w, LARGEST_UNIT));
}

static IrValue *has_unfit_pitch(Widener *w) {
    IrValue *unit = frozen_word(w, w->loop->unit);
    IrValue *trips = ir_binary(&w->b, IR_UMIN, w->trips, number(w, w->loop->width));
    IrValue *least = ir_binary_const(&w->b, IR_MUL, trips, w->loop->units_a_trip);
    return ir_binary(&w->b, IR_OR, ir_compare(&w->b, ICMP_ULT, unit, least), is_large(w, unit));
}

static void build_guards(Widener *w) {
    const Loop *loop = w->loop;
    VEC_EACH (guess, loop->guesses) {
        IrValue *guessed = ir_const(loop->fn->module, guess.stride->type, guess.number);
        IrValue *stride = ir_unary(&w->b, IR_FREEZE, guess.stride);
        if (!guess_index || guess.stride != loop->guesses.items[guess_index - 1].stride ||
            guess.number != loop->guesses.items[guess_index - 1].number)
            leave_if(w, ir_compare(&w->b, ICMP_NE, stride, guessed), w->rest, "adjacent");
    }
    if (loop->least_width > 1 || leaves_last_trip(loop) || !has_exact_count(loop))
        leave_if(w, ir_compare(&w->b, ICMP_ULT, w->trips, number(w, loop->least_width)), w->rest,
                 "long");
    VEC_EACH (index, loop->wide_indices)
        leave_if(w, slp_build_wrap_test(&w->b, &index, w->trips), w->rest, "unwrapped");
    if (loop->units_a_trip)
        leave_if(w, has_unfit_pitch(w), w->rest, "roomy");
    VEC_EACH (value, loop->small_numbers)
        leave_if(w, is_large(w, frozen_word(w, value)), w->rest, "small");
    VEC_EACH (test, loop->tests) {
        IrBlock *block = w->b.block;
        leave_if(w, test.clash ? test.clash : build_clash(w, &test), w->rest, "apart");
        block->unlikely = 1;
    }
}

static IrBlock *exit_target(const Loop *loop) {
    const IrBlocks *succs = &loop->exit.block->succs;
    return succs->items[ir_loop_contains(&loop->cfg, loop->loop, succs->items[0])];
}

/* The loop's own test, for the last trip that was done, says whether there are more. */
static void build_end(Widener *w, WidenMode mode) {
    const Loop *loop = w->loop;
    const IrCountedExit *exit = &loop->exit;
    bool is_exact = has_exact_count(loop);
    w->b.block = w->end;
    if (leaves_last_trip(loop)) {
        ir_jump(&w->b, w->rest);
    } else if (mode == WIDEN_SKETCH || (is_exact && !slp_leaves_rest(loop))) {
        ir_jump(&w->b, w->after);
    } else if (is_exact) {
        ir_branch(&w->b, ir_compare(&w->b, ICMP_NE, trips_done(w), w->trips), w->rest, w->after);
    } else {
        IrValue *counter = ir_build_induction(&w->b, &exit->counter, trips_done(w));
        IrValue *tested = ir_build_advance(&w->b, counter, exit->offset - exit->counter.step, 0);
        tested = ir_cast(&w->b, IR_TRUNC, tested, exit->bound->type);
        ir_branch(&w->b, ir_compare(&w->b, exit->repeats, tested, exit->bound), w->rest, w->after);
    }
}

static void resume_old_loop(Widener *w) {
    Loop *loop = w->loop;
    w->b = ir_builder_before(loop->fn, w->rest->last);
    VEC_EACH (counter, loop->counters)
        counter.phi->args[!loop->latch] = ir_build_induction(&w->b, &counter, trips_done(w));
    VEC_EACH (carry, loop->carries)
        carry.phi->args[!loop->latch] = ir_load(&w->b, carry.phi->type, w->slots[carry_index], 1);
    VEC_EACH (guess, loop->guesses)
        guess.user->args[1] = guess.stride;
    VEC_EACH (load, loop->unmasked) {
        load->op = IR_MASKED_LOAD;
        load->arg_count = 3;
    }
    VEC_EACH (old, loop->old_pointers)
        *old.operand = old.pointer;
    VEC_EACH (block, loop->blocks) /* Most of the time is spent in the steps. */
        block->trips = block->trips ? block->trips : 2;
    loop->loop->header->trips = loop->guesses.count ? 0 : MAX(loop->least_width / 2, 2);
}

/* The old loop branches around its conditional accesses again. */
static void unmask(IrFunction *fn, IrValue *access) {
    IrBlock *head = access->block, *tail = ir_split_block(fn, access->next);
    IrBlock *side = ir_split_block(fn, access);
    IrValue *mask = slp_mask_of(access);
    ir_remove(head->last);
    ir_build(&(IrBuilder){.fn = fn, .block = head, .span = access->span}, IR_BRANCH,
             ir_void_type(fn->module), &mask, 1);
    ir_add_edge(fn, head, tail);

    bool stores = access->op == IR_MASKED_STORE;
    access->op = stores ? IR_STORE : IR_LOAD;
    access->arg_count = 1 + stores;
    if (stores)
        return;
    IrValue *load = ir_copy_inst(fn, access);
    ir_insert(side, access, load);
    IrValue *phi =
        ir_phi(&(IrBuilder){.fn = fn, .block = tail, .span = access->span}, access->type);
    phi->args[0] = load;
    phi->args[1] = ir_const_zero(fn->module, access->type);
    ir_replace(access, phi);
}

/* The new code has no phis to keep in step: the edges into and out of the loop get blocks of their
 * own, and the values that leave it get slots. */
static void make_room(Widener *w) {
    Loop *loop = w->loop;
    IrFunction *fn = loop->fn;
    IrBlock *header = loop->loop->header;
    IrBlock *before = ir_split_edge(fn, header->preds.items[!loop->latch], header);
    w->after = ir_split_edge(fn, loop->exit.block, exit_target(loop));
    w->rest = ir_split_edge(fn, before, header);
    w->rest->name = "rest";
    w->results = ir_isolate_regions(fn, &loop->blocks, 1, &loop->arena).slots;

    ir_remove(before->last);
    before->succs.count = w->rest->preds.count = 0;
    w->b = (IrBuilder){.fn = fn, .block = before, .span = loop->verdict.span};
    w->end = ir_new_block(fn, "stepped");
}

static void count_trips(Widener *w) {
    Loop *loop = w->loop;
    IrValue *tests = ir_build_trip_count(&w->b, &loop->exit);
    w->trips = ir_binary_const(&w->b, IR_SUB, tests, leaves_last_trip(loop));
    if (loop->choices.count) /* Its lanes count trips in 32 bits. */
        w->trips = ir_binary(&w->b, IR_UMIN, w->trips, number(w, INT32_MAX));
    if (loop->early_exits.count) /* The loop may be left before it looks at a bound of poison. */
        w->trips = ir_binary(&w->b, IR_UMIN, ir_unary(&w->b, IR_FREEZE, w->trips),
                             number(w, loop->readable_trips));

    w->done = ir_slot(&w->b, w->trips->type);
    ir_store(&w->b, number(w, 0), w->done, 1);
    w->slots = NEW_ARRAY(&loop->arena, IrValue *, loop->carries.count);
    VEC_EACH (carry, loop->carries) {
        w->slots[carry_index] = ir_slot(&w->b, carry.phi->type);
        w->slots[carry_index]->name = carry.phi->name;
        ir_store(&w->b, carry.phi->args[!loop->latch], w->slots[carry_index], 1);
    }
}

void slp_widen_loop(Loop *loop, WidenMode mode, uint64_t trips) {
    Widener w = {loop, .expected = trips};
    make_room(&w);
    count_trips(&w);

    if (mode == WIDEN_FULLY) {
        build_guards(&w);
        build_all_steps(&w);
    } else {
        build_plain_steps(&w, loop->width);
        ir_jump(&w.b, w.end);
    }
    build_end(&w, mode);
    resume_old_loop(&w);

    VEC_EACH (access, loop->accesses)
        if (slp_mask_of(access.inst))
            unmask(loop->fn, access.inst);
    ir_apply_replacements(loop->fn);
    ir_remove_unreachable_blocks(loop->fn);
    ir_simplify(loop->fn);
}
