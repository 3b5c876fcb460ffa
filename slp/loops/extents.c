/* Tests two areas for overlap where one does not move by a constant: it follows an inner loop, or
 * a stride that is known only at run time.
 *
 * Such an address is its first value plus, for each loop, a step times that loop's trip. So its
 * least and greatest values can be computed before the loop. */
#include "slp/loops/loop.h"

enum { DEEPEST_ADDRESS = 8, MOST_LOOPS = 8 };

typedef struct {
    const Loop *loop;
    IrBuilder b;
    IrValue *first;
    IrValue *steps[MOST_LOOPS]; /* By the number of the loop. */
    const IrLoop *loops[MOST_LOOPS];
} Extent;

static IrValue *scaled(Extent *e, IrValue *scale, IrValue *value, bool is_signed) {
    value = ir_is_ptr(value->type) ? ir_cast(&e->b, IR_PTRTOINT, value, scale->type)
                                   : ir_resize(&e->b, value, 64, is_signed);
    return ir_binary(&e->b, IR_MUL, scale, value);
}

/* Whether its extension is the operation on its extended operands. */
static bool keeps_width(const IrValue *inst, bool is_signed) {
    return inst->type->bits == 64 || (inst->flags & (is_signed ? FLAG_NSW : FLAG_NUW));
}

/* Notes the step of a counter of any loop, and returns its start; or NULL. */
static IrValue *add_step(Extent *e, IrValue *phi, bool is_signed, IrValue *scale) {
    const IrLoop *loop = e->loop->cfg.info[phi->block->id].loop;
    if (loop->header != phi->block || !loop->has_latch)
        return NULL;
    IrValue *next = phi->args[loop->latch];
    if ((next->op != IR_ADD && next->op != IR_GEP) || next->args[0] != phi ||
        !slp_is_fixed(e->loop, next->args[1]) || !keeps_width(next, is_signed))
        return NULL;

    IrValue *step = scaled(e, scale, next->args[1], is_signed);
    if (next->op == IR_GEP)
        step = ir_binary_const(&e->b, IR_MUL, step, next->element->size);
    IrValue **sum = &e->steps[loop->number];
    *sum = *sum ? ir_binary(&e->b, IR_ADD, *sum, step) : step;
    e->loops[loop->number] = loop;
    return phi->args[!loop->latch];
}

/* Adds `scale` times a value to the address. */
static bool add_term(Extent *e, IrValue *value, bool is_signed, IrValue *scale, int depth) {
    if (!depth || value->type->bits > 64)
        return false;
    if (slp_is_fixed(e->loop, value)) {
        e->first = ir_binary(&e->b, IR_ADD, e->first, scaled(e, scale, value, is_signed));
        return true;
    }
    if (value->op == IR_PHI) {
        IrValue *start = add_step(e, value, is_signed, scale);
        return start && add_term(e, start, is_signed, scale, depth - 1);
    }
    for (uint32_t n = 0; n < 2 && value->op == IR_MUL && keeps_width(value, is_signed); n++)
        if (slp_is_fixed(e->loop, value->args[n]))
            return add_term(e, value->args[!n], is_signed,
                            scaled(e, scale, value->args[n], is_signed), depth - 1);

    IrLinearStep step = ir_linear_step(value, is_signed ? EXTEND_SIGNED : EXTEND_UNSIGNED);
    for (const IrTerm *part = step.parts; part < step.parts + step.count; part++)
        if (!add_term(e, part->index, part->is_signed,
                      ir_binary_const(&e->b, IR_MUL, scale, part->scale), depth - 1))
            return false;
    return step.count > 0;
}

/* The number of a loop's last trip, if `access` is made in each trip up to that one; or NULL. */
static IrValue *build_last_trip(Extent *e, const IrLoop *loop, const IrValue *access) {
    const IrCfg *cfg = &e->loop->cfg;
    IrCountedExit exit = e->loop->exit;
    if (loop != e->loop->loop) {
        IrBlock *last = loop->header->preds.items[loop->latch];
        if (last != loop->header || access->block != last ||
            !ir_find_counted_exit(cfg, loop, last, &exit) || !slp_is_fixed(e->loop, exit.bound) ||
            !slp_is_fixed(e->loop, exit.counter.start))
            return NULL;

        /* A counter that must not wrap cannot step over its bound for good. */
        bool must_meet = exit.repeats == ICMP_NE && exit.offset == exit.counter.step &&
                         exit.bound->type == exit.counter.phi->type &&
                         (exit.counter.flags & (FLAG_NSW | FLAG_NUW));
        if (!ir_trip_count_is_exact(&exit) && !must_meet)
            return NULL;
    }
    return ir_binary_const(&e->b, IR_SUB, ir_build_trip_count(&e->b, &exit), 1);
}

/* Sets the first address that an access touches, and the one after the last. */
static bool build_bounds(const Loop *loop, IrBuilder b, const LoopAccess *access,
                         IrValue **bounds) {
    const IrType *word = ir_int_type(b.fn->module, 64);
    IrValue *zero = ir_const(b.fn->module, word, 0);
    const Area *area = access->area;
    Extent e = {loop, b, .first = ir_const(b.fn->module, word, (uint64_t)-access->offset)};
    if (!add_term(&e, slp_pointer_of(access->inst), false, ir_const(b.fn->module, word, 1),
                  DEEPEST_ADDRESS))
        return false;

    bounds[0] = ir_binary_const(&b, IR_ADD, e.first, (uint64_t)area->low);
    bounds[1] = ir_binary_const(&b, IR_ADD, e.first, (uint64_t)area->high);
    for (uint32_t i = 0; i < MOST_LOOPS; i++) {
        if (!e.steps[i])
            continue;
        IrValue *last = build_last_trip(&e, e.loops[i], access->inst);
        if (!last)
            return false;
        IrValue *reach = ir_binary(&b, IR_MUL, e.steps[i], last);
        bounds[0] = ir_binary(&b, IR_ADD, bounds[0], ir_binary(&b, IR_SMIN, reach, zero));
        bounds[1] = ir_binary(&b, IR_ADD, bounds[1], ir_binary(&b, IR_SMAX, reach, zero));
    }
    return true;
}

IrValue *slp_build_extents_clash(Loop *loop, const LoopAccess *store, const LoopAccess *other) {
    IrBuilder b = slp_before_loop(loop);
    b.span = loop->exit.block->last->span;
    IrValue *written[2], *read[2];
    if (loop->loop->size > MOST_LOOPS || loop->early_exits.count || !slp_tests_last(loop) ||
        slp_mask_of(store->inst) || !build_bounds(loop, b, store, written) ||
        !build_bounds(loop, b, other, read))
        return NULL;

    /* An inner loop may be skipped, and what is known of it may then be poison. */
    IrValue *starts_below = ir_compare(&b, ICMP_ULT, written[0], read[1]);
    IrValue *ends_above = ir_compare(&b, ICMP_ULT, read[0], written[1]);
    return ir_unary(&b, IR_FREEZE, ir_binary(&b, IR_AND, starts_below, ends_above));
}
