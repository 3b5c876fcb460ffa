/* Measures each scalar once, so that "which comes first?" and "how deep is it?" cost no search. */
#include "slp/scalars.h"

#include "slp/extend/extend.h"

static bool steps_by_constant(const IrValue *step, const IrValue *phi) {
    bool adds = step->op == IR_ADD || step->op == IR_SUB || step->op == IR_GEP;
    return adds && step->args[0] == phi && step->args[1]->op == IR_CONST;
}

static void mark_counter(Graph *g, const IrValue *phi) {
    for (uint32_t n = 0; n < phi->arg_count; n++)
        if (steps_by_constant(phi->args[n], phi))
            slp_info(g, phi)->is_counter = slp_info(g, phi->args[n])->is_counter = true;
}

static void measure(Graph *g, IrValue *inst) {
    slp_hash_expression(g, inst); /* These two facts are only read by extensions. */
    slp_count_terms(g, inst);

    if (inst->op == IR_PHI)
        mark_counter(g, inst);
    if (inst->op == IR_INSERT)
        VEC_PUSH(&g->facts, g->inserts, inst);

    ScalarInfo *info = slp_info(g, inst);
    if (inst->op == IR_PHI && !info->is_counter)
        info->phi = inst;
    for (uint32_t n = 0; n < inst->arg_count && inst->op != IR_LOAD; n++) {
        const ScalarInfo *below = slp_info(g, inst->args[n]);
        info->phi = info->phi ? info->phi : below->phi;
        info->height = MAX(info->height, below->height + (inst->op != IR_FNEG));
        if (!below->anchor || inst->op == IR_STORE)
            continue;
        if (!info->anchor || slp_compare_accesses(below->anchor, info->anchor) < 0)
            info->anchor = below->anchor;
    }
}

static void measure_block(Graph *g, const IrBlock *block) {
    Arena scratch = {0};
    Accesses accesses = {0};
    uint32_t position = 0, barrier = 0;
    IR_EACH_INST (inst, block) {
        ScalarInfo *info = slp_info(g, inst);
        info->position = position += inst->op != IR_PHI;
        info->barrier = barrier;
        if (ir_has_effect(inst)) {
            VEC_PUSH(&g->facts, g->effects, inst);
            barrier = ir_is_plain_access(inst) ? barrier : position;
        }
        if (block->fallback)
            continue;
        if (ir_reads_memory(inst) || ir_writes_memory(inst)) {
            VEC_PUSH(&scratch, accesses, slp_new_access(g, inst));
            info->anchor = ir_is_plain_access(inst) ? VEC_LAST(accesses) : NULL;
        }
        measure(g, inst);
    }
    slp_analyze_memory(g, accesses);
    arena_free(&scratch);
}

void slp_measure_scalars(Graph *g) {
    g->cfg = ir_analyze_cfg(g->fn, &g->facts);
    g->uses = ir_find_uses(g->fn, &g->facts);
    g->aliases = ir_analyze_aliases(g->fn, &g->facts);
    g->ranges.arena = &g->facts;
    /* The room for stand-ins bounds the work that padding and recomputing can cause. */
    g->value_capacity =
        g->fn->value_count + MIN(2 * g->fn->value_count, g->fn->value_count / 8 + 4096) + 16;
    g->info = arena_take(&g->facts, g->value_capacity * sizeof(ScalarInfo));
    g->states = arena_take(&g->facts, g->value_capacity * sizeof(ScalarState));
    memset(g->info, 0, g->fn->value_count * sizeof(ScalarInfo));
    memset(g->states, 0, g->fn->value_count * sizeof(ScalarState));
    VEC_EACH (block, g->cfg.order)
        measure_block(g, block);
}
