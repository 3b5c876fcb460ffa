/* Decides whether a loop can be widened, and by how much. */
#include "base/bits.h"
#include "ir/analysis/uses.h"
#include "slp/loops/accumulate.h"
#include "slp/loops/loop.h"

enum {
    MOST_TESTS = 12,
    MOST_FLAGS = 4,
    /* A chain of float operations, or an inner loop, needs so many registers of work to hide its
     * latency. */
    REGISTERS_IN_FLIGHT = 4,
    MANY_STEPS = 32,
    MOST_RUNGS = 3, /* Steps that are narrower than the widest. */
};

bool slp_tests_last(const Loop *loop) {
    return loop->exit.block == loop->loop->header->preds.items[loop->latch];
}

void slp_spread_dependence(const Loop *loop, bool *marks) {
    VEC_EACH (inst, loop->insts)
        for (uint32_t n = 0; n < inst->arg_count && inst->op != IR_PHI; n++)
            marks[inst->id] |= marks[inst->args[n]->id];
}

bool *slp_find_dependents(Loop *loop, const IrValue *source) {
    bool *depends = NEW_ARRAY(&loop->arena, bool, loop->fn->value_count);
    depends[source->id] = true;
    slp_spread_dependence(loop, depends);
    return depends;
}

static void list_instructions(Loop *loop) {
    loop->insts.count = 0;
    VEC_EACH (block, loop->blocks)
        IR_EACH_INST (inst, block)
            VEC_PUSH(&loop->arena, loop->insts, inst);
}

static void rewrite(Loop *loop, LoopRule *rule) {
    bool has_changed = false;
    loop->linears = ir_new_linears(loop->fn, &loop->arena);
    VEC_EACH (inst, loop->insts) {
        ir_resolve_args(inst);
        IrBuilder b = ir_builder_before(loop->fn, inst);
        IrValue *plainer = rule(loop, &b, inst);
        if (plainer)
            ir_replace(inst, plainer);
        has_changed |= plainer != NULL;
    }
    if (has_changed)
        ir_remove_dead_code(loop->fn);
    list_instructions(loop);
}

static bool find_blocks(Loop *loop) {
    loop->cfg = ir_analyze_cfg(loop->fn, &loop->arena);
    VEC_EACH (block, loop->cfg.order) {
        const IrLoop *around = loop->cfg.info[block->id].loop;
        if (!around)
            continue;
        loop->loop = loop->loop ? loop->loop : around;
        VEC_PUSH(&loop->arena, loop->blocks, block);
    }
    if (!loop->loop)
        return slp_refuse_loop(loop, LOOP_SHORT, NULL, NULL);
    loop->is_nest = loop->loop->size > 1;
    VEC_EACH (block, loop->blocks)
        if (!ir_loop_contains(&loop->cfg, loop->loop, block))
            return slp_refuse_loop(loop, LOOP_SHORT, NULL, NULL);

    list_instructions(loop);
    loop->latch = loop->loop->latch;
    return loop->loop->has_latch || slp_refuse_loop(loop, LOOP_ENTRIES, NULL, NULL);
}

static uint32_t count_inner_edges(const Loop *loop, const IrBlock *block) {
    uint32_t count = 0;
    VEC_EACH (succ, block->succs)
        count += ir_loop_contains(&loop->cfg, loop->loop, succ);
    return count;
}

/* Unless it is a nest, its blocks lie in a row. One exit is counted, and any others are early. */
static bool find_exits(Loop *loop) {
    bool is_counted = false;
    for (uint32_t i = loop->blocks.count; i--;) {
        IrBlock *block = loop->blocks.items[i];
        uint32_t inner = count_inner_edges(loop, block);
        if (block->last->op == IR_SWITCH || (inner > 1 && !loop->is_nest))
            return slp_refuse_loop(loop, LOOP_BRANCHES, block->last, NULL);
        if (inner == block->succs.count)
            continue;
        bool counts =
            !is_counted && ir_find_latest_exit(&loop->cfg, loop->loop, block, &loop->exit);
        is_counted |= counts;
        if (!counts || loop->exit.sooner)
            VEC_PUSH(&loop->arena, loop->early_exits, block);
    }

    if (!is_counted)
        return slp_refuse_loop(loop, LOOP_UNCOUNTED, NULL, NULL);
    if (loop->is_nest && (loop->early_exits.count || !slp_tests_last(loop)))
        return slp_refuse_loop(loop, LOOP_NEST_EXIT, NULL, NULL);
    return true;
}

/* The trips of a nest can share its inner loops if none of their branches depends on the trip. */
static bool find_what_varies(Loop *loop) {
    loop->varies = NEW_ARRAY(&loop->arena, bool, loop->fn->value_count);
    IR_EACH_PHI (phi, loop->loop->header)
        loop->varies[phi->id] = true;
    for (bool grew = true; grew;) {
        grew = false;
        VEC_EACH (inst, loop->insts)
            for (uint32_t n = 0; n < inst->arg_count && !loop->varies[inst->id]; n++)
                if (loop->varies[inst->args[n]->id] || inst->op == IR_STORE)
                    grew = loop->varies[inst->id] = true;
    }

    VEC_EACH (block, loop->blocks)
        if (block != loop->exit.block && loop->varies[block->last->id])
            return slp_refuse_loop(loop, LOOP_INNER_LOOP, block->last, NULL);
    return true;
}

/* A step does the trips after an early exit too, before it learns of the exit. So they must not
 * trap, and all that they load must exist. */
static bool check_early_exits(Loop *loop) {
    const IrValue *exit = loop->early_exits.items[0]->last;
    VEC_EACH (inst, loop->insts)
        if (ir_op_is(inst->op, OP_TRAPS) || slp_mask_of(inst))
            return slp_refuse_loop(loop, LOOP_UNSAFE_EXIT, exit, inst);

    loop->readable_trips = UINT64_MAX;
    VEC_EACH (area, loop->areas) {
        LoopCause cause = LOOP_NONE;
        loop->readable_trips = MIN(loop->readable_trips, slp_readable_trips(loop, area, &cause));
        if (cause)
            return slp_refuse_loop(loop, cause, exit, NULL);
    }
    return true;
}

static uint64_t pace_of(const Area *area) {
    return (uint64_t)MAX(area->stride, -area->stride);
}

/* Whether most of the bytes that it passes are used. */
static bool is_dense(const Area *area) {
    return (area->is_regular || area->is_column) && area->stride &&
           2 * area->bytes >= pace_of(area);
}

bool slp_stores_with_gaps(const Loop *loop) {
    VEC_EACH (area, loop->areas)
        if (area->stored_bytes && area->stored_bytes < pace_of(area))
            return true;
    return false;
}

static bool has_slow_chain(const Loop *loop) {
    VEC_EACH (carry, loop->carries)
        if (carry.links.count && slp_is_slow_sum(carry.op, carry.phi->type))
            return true;
    return loop->is_nest || loop->choices.count;
}

static uint64_t most_lanes_in_a_trip(const Loop *loop) {
    uint64_t lanes = 1;
    VEC_EACH (access, loop->accesses)
        if (is_dense(access.area) || slp_mask_of(access.inst))
            lanes = MAX(lanes, pace_of(access.area) / access.type->store_size);
    VEC_EACH (choice, loop->choices)
        lanes = MAX(lanes, choice.keys.count);
    return lanes;
}

/* UINT64_MAX if the count is no constant. */
static uint64_t known_trips(const Loop *loop) {
    uint64_t trips = slp_tests_last(loop) ? ir_constant_trip_count(&loop->exit) : 0;
    return trips ? trips : UINT64_MAX;
}

bool slp_leaves_rest(const Loop *loop) {
    uint64_t trips = known_trips(loop);
    return !loop->is_map && loop->least_width > 1 &&
           (trips == UINT64_MAX || trips % loop->least_width);
}

/* Whether each of its elements goes with a register's worth of another array, as a splat. */
static bool is_spread(const Loop *loop, const Area *area, uint32_t vector_bytes) {
    bool has_wide_stores = false;
    VEC_EACH (other, loop->areas)
        has_wide_stores |= other->stored_bytes && is_dense(other) && other->bytes >= vector_bytes;
    return has_wide_stores && !area->stored_bytes && area->bytes <= sizeof(double) &&
           !loop->carries.count;
}

/* As many trips as it takes for each array to move by whole registers. */
static bool choose_width(Loop *loop, uint32_t vector_bytes) {
    uint64_t slowest = UINT64_MAX, width = 0;
    VEC_EACH (area, loop->areas) {
        if (!is_dense(area) || is_spread(loop, area, vector_bytes))
            continue;
        slowest = MIN(slowest, pace_of(area));
        width = MAX(width, MAX(vector_bytes >> MIN(trailing_zeros(pace_of(area)), 31), 1));
    }
    if (!width)
        return slp_refuse_loop(loop, LOOP_SPARSE, NULL, NULL);

    if (loop->choices.count) /* Its lanes count steps in 32 bits. */
        slowest = MAX(slowest, sizeof(uint32_t) * most_lanes_in_a_trip(loop));
    while (has_slow_chain(loop) && width * slowest < (uint64_t)REGISTERS_IN_FLIGHT * vector_bytes)
        width *= 2;
    VEC_EACH (carry, loop->carries) /* The sum of one field fills a register too. */
        while (carry.links.count && carry.phi->type->bits >= 32 &&
               width * carry.links.count * carry.phi->type->store_size < vector_bytes)
            width *= 2;
    uint64_t lanes = most_lanes_in_a_trip(loop);
    while (width > 1 &&
           (width * lanes > MOST_STEP_LANES || width * loop->insts.count > LONGEST_STEP))
        width /= 2;
    while (width > 1 && width > known_trips(loop))
        width /= 2;
    loop->width = (uint32_t)width;
    return (width * lanes > 1 && (lanes <= MOST_STEP_LANES || !loop->choices.count)) ||
           slp_refuse_loop(loop, LOOP_TOO_LONG, NULL, NULL);
}

/* Narrower steps are worth having while they fill half a register with the widest lanes, and have
 * four lanes or, of 64 bits, two. */
static void choose_least_width(Loop *loop, uint32_t vector_bytes) {
    uint64_t lanes = most_lanes_in_a_trip(loop), fastest = 0;
    VEC_EACH (area, loop->areas)
        fastest = is_dense(area) ? MAX(fastest, pace_of(area)) : fastest;

    for (int rung = 0; rung < MOST_RUNGS - loop->is_map && loop->least_width % 2 == 0; rung++) {
        uint32_t half = loop->least_width / 2;
        if (loop->early_exits.count ||
            (loop->choices.count && half * fastest < 2 * (uint64_t)vector_bytes) ||
            (half * lanes < 4 && half * fastest < vector_bytes / 2))
            break;
        loop->least_width = half;
    }
}

/* Doing trips twice pays only where a step is cheap, which it is not if it works lane by lane or
 * stores under a mask. It also takes arrays that lie wholly apart, where others need only be a step
 * apart. That is too much to ask of two parts of one array, or for a long loop's rest. */
static bool is_worth_repeating(const Loop *loop) {
    VEC_EACH (area, loop->areas)
        if (area->has_masked_store || (!area->is_regular && (!loop->is_nest || area->stored_bytes)))
            return false;
    uint64_t trips = ir_constant_trip_count(&loop->exit);
    VEC_EACH (test, loop->tests)
        if (!test.spans_loop && !test.clash &&
            (test.written->base->object == test.other->base->object ||
             trips >= (uint64_t)MANY_STEPS * loop->width))
            return false;
    return true;
}

static void choose_narrow_steps(Loop *loop, uint32_t vector_bytes) {
    bool has_rest = known_trips(loop) % loop->width || known_trips(loop) == UINT64_MAX;
    loop->is_map &= has_rest && is_worth_repeating(loop);
    loop->least_width = loop->width;
    if (has_rest || loop->choices.count)
        choose_least_width(loop, vector_bytes);
    loop->is_map &= loop->least_width > 1;
}

static void assume_strides(Loop *loop) {
    loop->guesses = slp_guess_strides(&loop->cfg, loop->loop, loop->blocks,
                                      ir_analyze_aliases(loop->fn, &loop->arena), &loop->arena);
    VEC_EACH (guess, loop->guesses) {
        guess.user->args[0] = guess.user->args[!guess.n];
        guess.user->args[1] = ir_const(loop->fn->module, guess.stride->type, guess.number);
    }
}

bool slp_study_loop(Loop *loop, IrFunction *fn, LoopOptions options) {
    *loop = (Loop){.fn = fn, .ranges.arena = &loop->arena};
    if (!find_blocks(loop))
        return false;
    if (!loop->is_nest) {
        for (int count = 0; count < MOST_FLAGS && slp_expose_flag(loop); count++)
            list_instructions(loop);
        rewrite(loop, slp_part_chosen_load);
        rewrite(loop, slp_carry_best_element);
        slp_expose_chains(loop);
        list_instructions(loop);
    }
    rewrite(loop, slp_expose_index); /* The old loop keeps this, so it must not rest on a guess. */
    if (options.guesses_strides)
        assume_strides(loop);
    slp_assume_no_wrap(loop);
    list_instructions(loop);
    if (!find_exits(loop) || (loop->is_nest && !find_what_varies(loop)))
        return false;

    loop->aliases = ir_analyze_aliases(fn, &loop->arena);
    if (!slp_find_areas(loop, options.scatters) || !slp_find_carries(loop) ||
        (loop->early_exits.count && !check_early_exits(loop)) ||
        !choose_width(loop, options.vector_bits / 8) || !slp_check_dependences(loop))
        return false;

    if (loop->width * most_lanes_in_a_trip(loop) < 2) {
        loop->verdict.cause = LOOP_DEPENDENCE; /* Its places are those that narrowed the step. */
        return false;
    }
    if (loop->tests.count > MOST_TESTS)
        return slp_refuse_loop(loop, LOOP_MANY_TESTS, NULL, NULL);
    if (loop->tests.count && !options.tests_overlap)
        return slp_refuse_loop(loop, LOOP_UNTESTED, NULL, NULL);
    choose_narrow_steps(loop, options.vector_bits / 8);
    slp_find_counter_uses(loop);
    VEC_EACH (area, loop->areas)
        if (is_dense(area) && area->bytes < pace_of(area) && !loop->early_exits.count &&
            !loop->choices.count)
            slp_mask_gaps(loop, area);
    return true;
}
