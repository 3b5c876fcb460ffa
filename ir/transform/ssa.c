/* Turns variables in memory into SSA values: phis go on the iterated dominance frontier of the
 * stores, then a walk of the dominator tree gives each load the value that reaches it.
 *
 * Cytron and others, "Efficiently Computing Static Single Assignment Form and the Control
 * Dependence Graph", 1991. A variable that each block writes before it reads needs no phi. */
#include "ir/transform/steps.h"

enum {
    FRONTIER_BUDGET = 64, /* For each block. Only loops nested hundreds deep need more. */
    /* Phis can grow with variables times edges. Past this budget of their operands, variables stay
       in memory. */
    PHI_BUDGET_PER_INST = 2,
    PHI_BUDGET_FLOOR = 1 << 16,
};

typedef struct {
    IrValue *slot, *value;
    IrBlocks writers;
    bool crosses_blocks;
} Variable;

typedef struct {
    Variable *variable;
    IrValue *value;
} Binding;

typedef struct {
    IrBlock *to;
    uint32_t pred_index;
} Edge;

typedef struct {
    IrBlocks frontier;
    VEC(Binding) phis;
    VEC(Edge) edges;
    const Variable *has_phi_for, *queued_for;
    uint32_t undo_count;
} BlockState;

typedef struct {
    IrFunction *fn;
    Arena arena;
    Variable **variables; /* By the id of their slot. */
    uint32_t id_count;
    BlockState *blocks;
    VEC(Binding) undo;
    int64_t phi_budget;
} Ssa;

static bool find_frontiers(Ssa *ssa, const IrCfg *cfg) {
    uint64_t budget = (uint64_t)FRONTIER_BUDGET * cfg->order.count;
    VEC_EACH (block, cfg->order)
        VEC_EACH (pred, block->preds) {
            VEC_PUSH(&ssa->arena, ssa->blocks[pred->id].edges, (Edge){block, pred_index});
            for (IrBlock *at = pred; at != cfg->info[block->id].dominator;
                 at = cfg->info[at->id].dominator) {
                IrBlocks *frontier = &ssa->blocks[at->id].frontier;
                if (frontier->count && VEC_LAST(*frontier) == block)
                    break;
                if (!budget--)
                    return false;
                VEC_PUSH(&ssa->arena, *frontier, block);
            }
        }
    return true;
}

static Variable *variable_of(const Ssa *ssa, const IrValue *inst) {
    if (inst->op != IR_LOAD && inst->op != IR_STORE)
        return NULL;
    uint32_t id = inst->args[inst->op == IR_STORE]->id;
    return id < ssa->id_count ? ssa->variables[id] : NULL;
}

/* Also sets the budget. The phis of earlier rounds count against it. */
static void find_writers(Ssa *ssa) {
    ssa->phi_budget = PHI_BUDGET_FLOOR;
    IR_EACH_BLOCK (block, ssa->fn)
        IR_EACH_INST (inst, block) {
            ssa->phi_budget += inst->op == IR_PHI ? -(int64_t)inst->arg_count : PHI_BUDGET_PER_INST;
            Variable *variable = variable_of(ssa, inst);
            if (!variable || (variable->writers.count && VEC_LAST(variable->writers) == block))
                continue;
            if (inst->op == IR_STORE)
                VEC_PUSH(&ssa->arena, variable->writers, block);
            else
                variable->crosses_blocks = true;
        }
}

static void place_phis(Ssa *ssa, Variable *variable) {
    VEC_EACH (writer, variable->writers)
        ssa->blocks[writer->id].queued_for = variable;
    VEC_EACH (writer, variable->writers)
        VEC_EACH (join, ssa->blocks[writer->id].frontier) {
            BlockState *state = &ssa->blocks[join->id];
            if (state->has_phi_for == variable)
                continue;
            IrBuilder b = {.fn = ssa->fn, .block = join, .span = variable->slot->span};
            IrValue *phi = ir_phi(&b, variable->slot->element);
            phi->name = variable->slot->name;
            ssa->phi_budget -= phi->arg_count;
            VEC_PUSH(&ssa->arena, state->phis, (Binding){variable, phi});
            if (state->queued_for != variable)
                VEC_PUSH(&ssa->arena, variable->writers, join);
            state->has_phi_for = state->queued_for = variable;
        }
}

static void assign(Ssa *ssa, Variable *variable, IrValue *value) {
    VEC_PUSH(&ssa->arena, ssa->undo, (Binding){variable, variable->value});
    variable->value = value;
}

static void enter_block(Ssa *ssa, IrBlock *block) {
    BlockState *state = &ssa->blocks[block->id];
    state->undo_count = ssa->undo.count;
    VEC_EACH (phi, state->phis)
        assign(ssa, phi.variable, phi.value);

    IR_EACH_INST (inst, block) {
        Variable *variable = variable_of(ssa, inst);
        if (variable && inst->op == IR_LOAD) {
            ir_replace(inst, variable->value);
        } else if (variable) {
            assign(ssa, variable, ir_resolve(inst->args[0]));
            ir_remove(inst);
        }
    }

    VEC_EACH (edge, state->edges)
        VEC_EACH (phi, ssa->blocks[edge.to->id].phis)
            phi.value->args[edge.pred_index] = phi.variable->value;
}

static void rename_variables(Ssa *ssa, const IrCfg *cfg) {
    uint32_t step_count = 2 * cfg->order.count;
    IrBlock **walk = NEW_ARRAY(&ssa->arena, IrBlock *, step_count);
    VEC_EACH (block, cfg->order)
        walk[cfg->info[block->id].enter] = walk[cfg->info[block->id].leave] = block;

    for (uint32_t step = 0; step < step_count; step++) {
        IrBlock *block = walk[step];
        if (cfg->info[block->id].enter == step) {
            enter_block(ssa, block);
            continue;
        }
        while (ssa->undo.count > ssa->blocks[block->id].undo_count) {
            Binding old = VEC_POP(ssa->undo);
            old.variable->value = old.value;
        }
    }
}

/* Returns whether any variable is left to rename. */
static bool place_all_phis(Ssa *ssa, IrValues slots) {
    bool any = false;
    VEC_EACH (slot, slots) {
        Variable **variable = &ssa->variables[slot->id];
        if ((*variable)->crosses_blocks && ssa->phi_budget < 0)
            *variable = NULL;
        else if ((*variable)->crosses_blocks)
            place_phis(ssa, *variable);
        any |= *variable != NULL;
    }
    return any;
}

bool ir_build_ssa(IrFunction *fn, const IrCfg *cfg, IrValues slots) {
    Ssa ssa = {.fn = fn, .id_count = fn->value_count};
    ssa.variables = NEW_ARRAY(&ssa.arena, Variable *, fn->value_count);
    ssa.blocks = NEW_ARRAY(&ssa.arena, BlockState, fn->blocks.count);
    VEC_EACH (slot, slots) {
        Variable *variable = ssa.variables[slot->id] = NEW(&ssa.arena, Variable);
        *variable = (Variable){.slot = slot, .value = ir_undef(fn->module, slot->element)};
    }

    find_writers(&ssa);
    bool promotes = find_frontiers(&ssa, cfg) && place_all_phis(&ssa, slots);
    if (promotes)
        rename_variables(&ssa, cfg);
    arena_free(&ssa.arena);
    return promotes;
}
