/* Runs several trips of a short vectorized loop at once. Vectorizing shrinks a body until counting
 * and branching are half of it.
 *
 * A new loop goes in front of the old one. It runs while more trips are left than it does at once,
 * so the old loop always does the last, and what follows it needs no change. */
#include "base/bits.h"
#include "ir/edges.h"
#include "ir/simplify.h"
#include "slp/plan.h"

enum {
    MOST_TRIPS = 4,
    LONGEST_BODY = 64, /* Instructions, once unrolled. */
    LONGEST_STEP = 1024,
    MOST_TARGETS = 1024 /* Of a switch into the loop: splitting its edge reads them all. */
};

typedef struct {
    IrBlock *body;
    IrValue *counter, *next, *bound;
    int64_t step;
    IrPredicate short_of; /* Holds for a counter that has yet to reach the bound. */
    uint32_t trips;
} Loop;

/* How many trips to do at once; 1 if the loop is long or slow, or has no vector code of ours. */
static uint32_t choose_trips(const IrBlock *body, uint32_t vector_bits) {
    uint32_t size = 0;
    bool vectorized = false;
    IR_EACH_INST (inst, body) {
        const IrType *type = ir_data_type(inst);
        if (inst->op == IR_CALL || inst->op == IR_ALLOCA ||
            ir_op_is(inst->op, OP_LIBM | OP_REDUCES))
            return 1;
        vectorized |= inst->lane_spans && ir_is_vector(type);
        if (inst->op != IR_PHI && inst->op != IR_GEP && inst->op != IR_INSERT)
            size += (type->bits * type->lanes + vector_bits - 1) / vector_bits;
    }
    uint32_t trips = vectorized ? MOST_TRIPS : 1;
    while (trips > 1 && trips * size > LONGEST_BODY)
        trips /= 2;
    return trips;
}

/* Matches a block that repeats until `counter + step` reaches a bound from outside. */
static bool find_counter(IrBlock *body, Loop *loop) {
    if (body->last->op != IR_BRANCH || body->preds.count != 2 ||
        (body->succs.items[0] == body) == (body->succs.items[1] == body))
        return false;
    const IrValue *test = body->last->args[0];
    if (test->op != IR_ICMP || test->args[0]->op != IR_ADD || test->args[1]->block == body)
        return false;
    IrValue *next = test->args[0], *counter = next->args[0];
    uint32_t bits = next->type->bits;
    if (counter->op != IR_PHI || counter->block != body ||
        counter->args[ir_pred_index(body, body)] != next || next->args[1]->op != IR_CONST ||
        (bits != 32 && bits != 64))
        return false;
    int64_t step = sign_extend(next->args[1]->bits, bits);
    IrPredicate repeats =
        body->succs.items[0] == body ? test->predicate : ir_negate(test->predicate);
    uint32_t side = step > 0 ? CMP_LESS : CMP_GREATER;
    *loop = (Loop){
        body, counter, next, test->args[1], step, CMP_INTEGER | (repeats & CMP_SIGNED) | side, 1};
    return (repeats & side) && step && step <= LONGEST_STEP && step >= -LONGEST_STEP;
}

static IrBlock *entry_of(const IrBlock *body) {
    return body->preds.items[!ir_pred_index(body, body)];
}

static IrValue *copy_of(IrValue **copies, const IrBlock *body, IrValue *value) {
    return value->block == body ? copies[value->id] : value;
}

/* Appends one trip. `copies` holds the phis' values before it, and then those after it. */
static void copy_trip(IrBuilder *b, const Loop *loop, IrValue **copies, IrValue *next,
                      Arena *scratch) {
    IrBlock *body = loop->body;
    for (IrValue *inst = ir_first_non_phi(body); inst != body->last; inst = inst->next) {
        IrValue *copy = copies[inst->id] = inst == loop->next ? next : ir_copy_inst(b->fn, inst);
        if (copy == next)
            continue;
        for (uint32_t n = 0; n < copy->arg_count; n++)
            copy->args[n] = copy_of(copies, body, inst->args[n]);
        if (copy->op == IR_LOAD || copy->op == IR_STORE)
            copy->scope = 0; /* What an overlap test found holds within one trip only. */
        ir_insert(b->block, NULL, copy);
    }
    IrValues carried = {0};
    IR_EACH_PHI (phi, body)
        VEC_PUSH(scratch, carried, copy_of(copies, body, phi->args[ir_pred_index(body, body)]));
    uint32_t n = 0;
    IR_EACH_PHI (phi, body)
        copies[phi->id] = carried.items[n++];
}

static IrValue *has_too_few_trips(IrBuilder *b, const Loop *loop, IrValue *start, IrValue *limit) {
    IrPredicate reached = ir_negate(loop->short_of);
    if (ir_is_const(start, 0) && loop->step > 0)
        return ir_compare(
            b, reached, ir_const(b->fn->module, start->type, (uint64_t)(loop->step * loop->trips)),
            loop->bound);
    IrValue *wraps = ir_compare(b, reached, limit, loop->bound);
    return ir_binary(b, IR_OR, wraps, ir_compare(b, reached, start, limit));
}

static void unroll(IrFunction *fn, const Loop *loop, IrValue **copies, Arena *scratch) {
    IrBlock *body = loop->body, *guard = ir_split_edge(fn, entry_of(body), body);
    IrBlock *fast = ir_new_block(fn, "unrolled");
    uint32_t entry = ir_pred_index(body, guard);
    IrBuilder b = {.fn = fn, .block = guard, .span = body->last->span};
    ir_remove(guard->last);
    IrValue *limit = ir_binary_const(&b, IR_SUB, loop->bound, (uint64_t)(loop->step * loop->trips));
    IrValue *skip = has_too_few_trips(&b, loop, loop->counter->args[entry], limit);
    ir_build(&b, IR_BRANCH, ir_void_type(fn->module), &skip, 1);
    ir_add_edge(fn, guard, fast);
    ir_add_edge(fn, fast, fast);

    b.block = fast;
    IrValues phis = {0};
    IR_EACH_PHI (phi, body) {
        VEC_PUSH(scratch, phis, copies[phi->id] = ir_phi(&b, phi->type));
        VEC_LAST(phis)->args[0] = phi->args[entry];
    }
    IrValue *counter = copies[loop->counter->id], *next = NULL;
    for (uint32_t trip = 1; trip <= loop->trips; trip++) {
        next = ir_binary_const(&b, IR_ADD, counter, (uint64_t)(loop->step * trip));
        next->flags = loop->next->flags;
        copy_trip(&b, loop, copies, next, scratch);
    }
    IrValue *again = ir_compare(&b, loop->short_of, next, limit);
    ir_build(&b, IR_BRANCH, ir_void_type(fn->module), &again, 1);
    ir_add_edge(fn, fast, body);
    uint32_t n = 0;
    IR_EACH_PHI (phi, body)
        phi->args[phi->arg_count - 1] = phis.items[n++]->args[1] = copies[phi->id];
}

void slp_unroll_vector_loops(IrFunction *fn, const IrTarget *target) {
    Arena scratch = {0};
    IrValue **copies = NULL;
    for (uint32_t id = 0, count = fn->blocks.count; id < count; id++) {
        Loop loop;
        if (!find_counter(fn->blocks.items[id], &loop) ||
            entry_of(loop.body)->succs.count > MOST_TARGETS ||
            (loop.trips = choose_trips(loop.body, target->vector_bits)) == 1)
            continue;
        copies = copies ? copies : NEW_ARRAY(&scratch, IrValue *, fn->value_count);
        unroll(fn, &loop, copies, &scratch);
    }
    if (copies) {
        ir_remove_dead_code(fn);
        ir_tidy(fn);
    }
    arena_free(&scratch);
}
