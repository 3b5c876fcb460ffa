/* The loop that applies a table of rules, and its counts of users. */
#include "ir/transform/rewrite.h"

#include "base/bits.h"

IrRewriter *ir_new_rewriter(IrFunction *fn, Arena *arena, const IrRuleRow *rows, uint32_t count) {
    IrRewriter *r = NEW(arena, IrRewriter);
    r->fn = fn;
    r->module = fn->module;
    r->arena = r->ranges.arena = arena;
    r->b = NEW(arena, IrBuilder);
    r->first_new_id = fn->value_count;
    r->rows = rows;

    assert(count <= 64);
    for (uint32_t row = 0; row < count; row++) {
        if (!rows[row].roots)
            r->rows_for_any |= (uint64_t)1 << row;
        for (const IrOp *op = rows[row].roots; op && *op != IR_OP_COUNT; op++)
            r->rows_for[*op] |= (uint64_t)1 << row;
    }
    return r;
}

static inline void start_building(IrRewriter *r, IrBuilder *b, IrValue *inst) {
    b->fn = r->fn;
    b->block = inst->block;
    b->before = inst->op == IR_PHI ? ir_first_non_phi(inst->block) : inst;
    b->span = inst->span;
    b->lane_spans = inst->lane_spans;
    b->lane_count = inst->lane_spans ? ir_lane_span_count(inst) : 0;
    b->folds = true;
    b->made = &r->made;
}

IrBuilder ir_folding_builder(IrRewriter *r, IrValue *inst) {
    IrBuilder b = {0};
    start_building(r, &b, inst);
    return b;
}

IrValue *ir_const_lanes(IrRewriter *r, const IrType *type, const uint64_t *numbers) {
    IrValue **lanes = NEW_ARRAY(r->arena, IrValue *, type->lanes);
    for (uint32_t i = 0; i < type->lanes; i++)
        lanes[i] = ir_const(r->module, type->lane, numbers[i]);
    return ir_const_elements(r->module, type, lanes);
}

void ir_log_rewrite(IrRewriter *r, const IrValue *inst, const char *rule, const char *reason) {
    if (r->log)
        VEC_PUSH(r->log->arena, r->log->list, (IrRewrite){inst->span, rule, reason});
}

/* Counts of users. */

static void count_as_user(IrRewriter *r, const IrValue *user) {
    for (uint32_t i = 0; i < user->arg_count; i++)
        r->users.items[user->args[i]->id]++;
}

void ir_count_users(IrRewriter *r) {
    r->users.count = r->users.capacity = r->fn->value_count;
    r->users.items = NEW_ARRAY(r->arena, uint32_t, r->users.count);
    IR_EACH_BLOCK (block, r->fn)
        IR_EACH_INST (inst, block)
            count_as_user(r, inst);
}

/* Counts in what has been built, moves the users of `old` to `value`, and counts out what dies. */
static void update_counts(IrRewriter *r, IrValue *old, const IrValue *value) {
    while (r->users.count < r->fn->value_count)
        VEC_PUSH(r->arena, r->users, 0);
    VEC_EACH (made, r->made)
        count_as_user(r, made);

    if (value != old) {
        r->users.items[value->id] += r->users.items[old->id];
        VEC_PUSH(r->arena, r->dead, old);
    }
    VEC_EACH (made, r->made)
        if (ir_is_dead(r, made))
            VEC_PUSH(r->arena, r->dead, made);

    while (r->dead.count) {
        const IrValue *user = VEC_POP(r->dead);
        for (uint32_t i = 0; i < user->arg_count; i++) {
            IrValue *arg = ir_resolve(user->args[i]);
            r->users.items[arg->id]--;
            if (ir_is_dead(r, arg))
                VEC_PUSH(r->arena, r->dead, arg);
        }
    }
}

/* The loop. */

void ir_commit(IrRewriter *r, IrValue *old, IrValue *value) {
    if (r->users.count && !r->defers)
        update_counts(r, old, value);
    while (r->made.count) {
        IrValue *made = VEC_POP(r->made);
        VEC_PUSH(r->arena, r->work, made);
    }
    if (value == old)
        return;

    r->rewrite_count++;
    if (r->defers) { /* It stays in its block as a place to build at, unless that keeps it alive. */
        old->replacement = value;
        if (ir_has_effect(old))
            ir_remove(old);
        return;
    }
    if (value->id >= r->first_new_id && !value->name)
        value->name = old->name;
    ir_replace(old, value);
}

IrValue *ir_revisit(IrRewriter *r, IrValue *inst) {
    VEC_PUSH(r->arena, r->work, inst);
    return inst;
}

static IrValue *apply_rules(IrRewriter *r, IrValue *inst) {
    for (uint64_t left = r->rows_for[inst->op] | r->rows_for_any; left; left &= left - 1) {
        const IrRuleRow *row = &r->rows[trailing_zeros(left)];
        IrValue *value = row->apply(r, inst);
        if (value) {
            if (row->name)
                ir_log_rewrite(r, inst, row->name, row->reason);
            return value;
        }
    }
    return inst;
}

static void visit(IrRewriter *r, IrValue *inst) {
    if (inst->replacement || !inst->block || ir_is_dead(r, inst))
        return;
    if (!r->defers)
        ir_resolve_args(inst);

    start_building(r, r->b, inst);
    IrValue *value = apply_rules(r, inst);
    if (value != inst || r->made.count)
        ir_commit(r, inst, r->defers ? value : ir_resolve(value));
}

void ir_rewrite(IrRewriter *r, IrValue *inst) {
    visit(r, inst);
    while (r->work.count)
        visit(r, VEC_POP(r->work));
}
