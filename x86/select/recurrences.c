/* Regroups sums in a loop so that what depends on the trip before is added last.
 *
 *   y = ((k * y + a) + b) + c     becomes     y = k * y + ((a + b) + c)
 *
 * The other terms are then added up while that one is still on its way. */
#include "ir/analysis/loop.h"
#include "x86/select/scalar.h"

typedef struct {
    IrFunction *fn;
    IrUses uses;
    const IrLoop **carried_by; /* By value id: the loop on whose last trip it depends. */
    uint32_t value_count;
    bool has_changed;
} Regrouper;

static bool is_late(const Regrouper *r, const IrLoop *loop, const IrValue *value) {
    return value->id < r->value_count && r->carried_by[value->id] == loop;
}

/* `(late + early) + other` becomes `late + (early + other)`. */
static void regroup(Regrouper *r, const IrLoop *loop, IrValue *sum) {
    uint32_t side = is_late(r, loop, sum->args[1]);
    IrValue *inner = sum->args[side], *other = sum->args[!side];
    if (inner->op != sum->op || inner->block != sum->block || ir_use_count(&r->uses, inner) != 1 ||
        is_late(r, loop, other) || ir_is_constant(other))
        return;

    side = is_late(r, loop, inner->args[1]);
    IrValue *late = inner->args[side], *early = inner->args[!side];
    if (is_late(r, loop, early))
        return;

    IrBuilder b = ir_builder_before(r->fn, sum);
    sum->args[0] = late;
    sum->args[1] = ir_binary(&b, sum->op, early, other);
    sum->flags = 0;
    r->has_changed = true;
}

static void visit(Regrouper *r, const IrCfg *cfg, const IrLoop *loop, IrValue *inst) {
    IrInduction counter;
    bool is_carried = inst->op == IR_PHI && inst->block == loop->header &&
                      !ir_find_induction(cfg, loop, inst, &counter);
    for (uint32_t i = 0; i < inst->arg_count; i++)
        is_carried |= is_late(r, loop, inst->args[i]);
    if (!is_carried)
        return;

    r->carried_by[inst->id] = loop;
    if ((inst->op == IR_ADD || inst->op == IR_XOR) && !ir_is_vector(inst->type))
        regroup(r, loop, inst);
}

void x86_shorten_recurrences(IrFunction *fn, const IrCfg *cfg) {
    Arena arena = {0};
    Regrouper r = {fn, ir_find_uses(fn, &arena), NEW_ARRAY(&arena, const IrLoop *, fn->value_count),
                   .value_count = fn->value_count};
    VEC_EACH (block, cfg->order) {
        const IrLoop *loop = cfg->info[block->id].loop;
        if (loop && loop->size == 1)
            IR_EACH_INST (inst, block)
                visit(&r, cfg, loop, inst);
    }

    if (r.has_changed)
        ir_remove_dead_code(fn);
    arena_free(&arena);
}
