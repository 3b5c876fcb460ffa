/* Runs several trips of a short loop at once. Vectorizing shrinks a body until counting and
 * branching are half of it, and some are that short from the start.
 *
 * A new loop goes in front of the old one. It runs while more trips are left than it does at once,
 * so the old loop always does the last, and what follows it needs no change. */
#include "ir/analysis/loop.h"
#include "ir/analysis/uses.h"
#include "ir/transform/edges.h"
#include "ir/transform/simplify.h"
#include "slp/prepare/prepare.h"
#include "slp/slp.h"

enum {
    MOST_TRIPS = 4,
    LONGEST_BODY = 64, /* Instructions, once unrolled. */
    LONGEST_SCALAR_BODY = 40,
    MOST_TARGETS = 1024 /* Of a switch into the loop: splitting its edge reads them all. */
};

typedef struct {
    IrBlock *body;
    IrInduction counter;
    IrValue *bound;
    IrPredicate short_of; /* Holds for a counter that has yet to reach the bound. */
    uint32_t trips;
} ShortLoop;

/* How many trips to do at once; 1 if the loop is long or slow, or only does the rest of another. */
static uint32_t choose_trips(const IrBlock *body, uint64_t expected, uint32_t vector_bits) {
    uint32_t size = 0;
    bool vectorized = false;
    IR_EACH_INST (inst, body) {
        const IrType *type = ir_data_type(inst);
        if (inst->op == IR_CALL || inst->op == IR_ALLOCA ||
            ir_op_is(inst->op, OP_LIBM | OP_REDUCES))
            return 1;
        if (inst->op == IR_PHI && ir_is_float(type) && type->bits * type->lanes > vector_bits)
            return 1; /* Its registers are chains that already take all the time. */
        vectorized |= inst->lane_spans && ir_is_vector(type);
        if (inst->op != IR_PHI && inst->op != IR_GEP && inst->op != IR_INSERT)
            size += (type->bits * type->lanes + vector_bits - 1) / vector_bits;
    }
    if (!vectorized && (body->trips || body->fallback))
        return 1;

    uint32_t trips = MOST_TRIPS, longest = vectorized ? LONGEST_BODY : LONGEST_SCALAR_BODY;
    while (trips > 1 && (trips * size > longest || trips >= expected))
        trips /= 2;
    return trips;
}

/* Matches a block that repeats until its counter's next value reaches a bound. */
static bool find_counter(const IrCfg *cfg, IrRanges *ranges, IrBlock *body, ShortLoop *loop) {
    const IrLoop *around = cfg->info[body->id].loop;
    IrCountedExit exit;
    if (!around || ir_pred_index(body, body) == body->preds.count ||
        (body->last->flags & FLAG_KEEP_SCALAR) || !ir_find_counted_exit(cfg, around, body, &exit))
        return false;

    IrInduction counter = exit.counter;
    IrPredicate short_of =
        CMP_INTEGER | (exit.repeats & CMP_SIGNED) | (counter.step > 0 ? CMP_LESS : CMP_GREATER);
    *loop = (ShortLoop){body, counter, exit.bound,
                        exit.repeats == ICMP_NE ? short_of : exit.repeats, 1};
    return exit.offset == counter.step && exit.bound->type == counter.phi->type &&
           exit.bound->type->bits >= 32 && !ir_has_few_trips(ranges, &exit);
}

static IrBlock *entry_of(const IrBlock *body) {
    return body->preds.items[!ir_pred_index(body, body)];
}

static IrValue *copy_of(IrValue **copies, const IrBlock *body, IrValue *value) {
    return value->block == body ? copies[value->id] : value;
}

/* A vector of counters steps from its first value, so that no trip waits for the one before. */
static void shorten_ramp(IrBuilder *b, IrValue *step, const IrValue *before) {
    if (step->op != IR_ADD || !ir_is_vector(step->type) || step->args[0] != before ||
        !ir_is_constant(step->args[1]))
        return;
    IrBuilder folding = *b;
    folding.folds = true;
    step->args[0] = before->args[0];
    step->args[1] = ir_binary(&folding, IR_ADD, before->args[1], step->args[1]);
    step->flags = 0;
}

/* Appends one trip. `copies` holds the phis' values before it, and then those after it. */
static void copy_trip(IrBuilder *b, const ShortLoop *loop, IrValue **copies, IrValue *next,
                      Arena *scratch) {
    IrBlock *body = loop->body;
    for (IrValue *inst = ir_first_non_phi(body); inst != body->last; inst = inst->next) {
        const IrValue *before = copies[inst->id];
        IrValue *copy = copies[inst->id] =
            inst == loop->counter.next ? next : ir_copy_inst(b->fn, inst);
        if (copy == next)
            continue;
        for (uint32_t n = 0; n < copy->arg_count; n++)
            copy->args[n] = copy_of(copies, body, inst->args[n]);
        if (copy->op == IR_LOAD || copy->op == IR_STORE)
            copy->scope = 0; /* What an overlap test found holds within one trip only. */
        shorten_ramp(b, copy, before);
        ir_insert(b->block, NULL, copy);
    }
    IrValues carried = {0};
    IR_EACH_PHI (phi, body)
        VEC_PUSH(scratch, carried, copy_of(copies, body, phi->args[ir_pred_index(body, body)]));
    uint32_t n = 0;
    IR_EACH_PHI (phi, body)
        copies[phi->id] = carried.items[n++];
}

/* The limit may have wrapped, and then lies on the wrong side of the bound. */
static IrValue *has_too_few_trips(IrBuilder *b, const ShortLoop *loop, IrValue *limit) {
    IrPredicate reached = ir_negate(loop->short_of);
    IrValue *start = loop->counter.start;
    int64_t stride = loop->counter.step * loop->trips;
    if (ir_is_const(start, 0) && stride > 0)
        return ir_compare(b, reached, ir_const(b->fn->module, start->type, (uint64_t)stride),
                          loop->bound);
    IrValue *wraps = ir_compare(b, reached, limit, loop->bound);
    return ir_binary(b, IR_OR, wraps, ir_compare(b, reached, start, limit));
}

static void unroll(IrFunction *fn, const ShortLoop *loop, IrValue **copies, Arena *scratch) {
    IrBlock *body = loop->body, *guard = ir_split_edge(fn, entry_of(body), body);
    IrBlock *fast = ir_new_block(fn, "unrolled");
    uint32_t entry = ir_pred_index(body, guard);
    IrBuilder b = {.fn = fn, .block = guard, .span = body->last->span};
    ir_remove(guard->last);
    IrValue *limit = ir_build_advance(&b, loop->bound, -loop->counter.step * loop->trips, 0);
    IrValue *skip = has_too_few_trips(&b, loop, limit);
    ir_build(&b, IR_BRANCH, ir_void_type(fn->module), &skip, 1);
    ir_add_edge(fn, guard, fast);
    ir_add_edge(fn, fast, fast);
    body->trips = 2;

    b.block = fast;
    IrValues phis = {0};
    IR_EACH_PHI (phi, body) {
        VEC_PUSH(scratch, phis, copies[phi->id] = ir_phi(&b, phi->type));
        VEC_LAST(phis)->args[0] = phi->args[entry];
    }
    IrValue *counter = copies[loop->counter.phi->id], *next = NULL;
    for (uint32_t trip = 1; trip <= loop->trips; trip++) {
        next = ir_build_advance(&b, counter, loop->counter.step * trip, loop->counter.flags);
        copy_trip(&b, loop, copies, next, scratch);
    }
    IrValue *again = ir_compare(&b, loop->short_of, next, limit);
    ir_build(&b, IR_BRANCH, ir_void_type(fn->module), &again, 1);

    /* The two ways into the old loop meet first, so that it still has one entry. */
    b.block = ir_split_edge(fn, guard, body);
    ir_add_edge(fn, fast, b.block);
    uint32_t n = 0;
    IR_EACH_PHI (phi, body) {
        IrValue *start = ir_phi(&b, phi->type);
        start->args[0] = phi->args[entry];
        start->args[1] = phis.items[n++]->args[1] = copies[phi->id];
        phi->args[entry] = start;
    }
}

void slp_repeat_short_loops(IrFunction *fn, const SlpOptions *options) {
    if (slp_is_enabled(options, TECHNIQUE_UNROLL))
        slp_unroll_small_loops(fn);
    if (slp_is_enabled(options, TECHNIQUE_IF_CONVERT))
        slp_convert_toss_ups(fn);
    if (slp_is_enabled(options, TECHNIQUE_THREAD))
        slp_thread_jumps(fn);
    if (!slp_is_enabled(options, TECHNIQUE_LOOPS) || fn->blocks.count == 1)
        return;
    Arena scratch = {0};
    IrCfg cfg = ir_analyze_cfg(fn, &scratch);
    IrRanges ranges = {.arena = &scratch};
    VEC(ShortLoop) loops = {0};
    VEC_EACH (block, cfg.order) {
        ShortLoop loop;
        if (!find_counter(&cfg, &ranges, block, &loop) ||
            entry_of(block)->succs.count > MOST_TARGETS)
            continue;
        uint64_t expected = ir_expected_trips(&cfg, cfg.info[block->id].loop);
        loop.trips = choose_trips(block, expected, options->target->vector_bits);
        if (loop.trips > 1)
            VEC_PUSH(&scratch, loops, loop);
    }

    IrValue **copies = NEW_ARRAY(&scratch, IrValue *, fn->value_count);
    VEC_EACH (loop, loops)
        unroll(fn, &loop, copies, &scratch);
    if (loops.count) {
        ir_remove_dead_code(fn);
        ir_tidy(fn);
    }
    arena_free(&scratch);
}
