/* Puts outlined regions back. Values leave a region through stack slots, so nothing here has to
 * repair SSA: the clean-ups make the phis. */
#include "base/sort.h"
#include "ir/clone.h"
#include "ir/outline.h"
#include "ir/transform/edges.h"
#include "ir/transform/simplify.h"

typedef struct {
    IrOutliner *outliner;
    IrFunction *fn;
    IrValue **slots; /* By the id of an output. */
    uint32_t old_value_count, old_block_count;
    VEC(uint32_t) places; /* By block id: the old block beside which it is listed. */
} Grafter;

void ir_plan_graft(IrOutliner *outliner, const IrOutline *outline, IrFunction *better) {
    VEC_EACH (input, outline->inputs)
        outliner->is_input[input->id] = true;
    outliner->fn->scope_count = better->scope_count;
    VEC_PUSH(outliner->arena, outliner->grafts, *outline);
    VEC_LAST(outliner->grafts).fn = better;
}

/* Lists the blocks that were made since the last call beside `block`. */
static void place_beside(Grafter *g, const IrBlock *block) {
    while (g->places.count < g->fn->blocks.count)
        VEC_PUSH(g->outliner->arena, g->places, g->places.items[block->id]);
}

static void move_to_front(IrBlock *block, IrValue *inst) {
    ir_remove(inst);
    ir_insert(block, block->first, inst);
}

/* An empty way into the region. */
static IrBlock *make_gate(Grafter *g, const IrRegion *region) {
    IrBlock *head = region->blocks.items[0];
    VEC_EACH (pred, head->preds)
        if (region->starts_loop &&
            (pred->id >= g->old_block_count || !ir_dominates(&g->outliner->cfg, head, pred)))
            return ir_split_edge(g->fn, pred, head);

    IrValue *first = ir_first_non_phi(head);
    while (ir_is_static_slot(first))
        first = first->next;
    for (IrValue *inst = first->next, *next; inst; inst = next) {
        next = inst->next;
        if (ir_is_static_slot(inst))
            move_to_front(head, inst);
    }
    ir_split_block(g->fn, first);
    return head;
}

/* Puts an empty block on each edge out of a region, and makes that the exit's target. */
static void split_exits(Grafter *g, const IrOutline *graft) {
    VEC_EACH (exit, graft->exits) {
        graft->exits.items[exit_index].to = ir_split_edge(g->fn, exit.from, exit.to);
        place_beside(g, exit.from);
    }
}

/* Turns a store that ir/outline.c made into one to a slot, or into the jump to an exit. */
static void reconnect(Grafter *g, const IrOutline *graft, IrValue *store) {
    int64_t place = store->args[1]->offset / IR_OUTPUT_SPACING;
    if (place) {
        store->args[1] = g->slots[graft->outputs.items[place - 1]->id];
        store->flags = 0;
        return;
    }
    IrBuilder b = {.fn = g->fn, .block = store->block, .span = store->span};
    ir_remove(b.block->last);
    ir_remove(store);
    ir_jump(&b, graft->exits.items[store->args[0]->bits].to);
}

static bool stores_outside(const Grafter *g, const IrValue *inst) {
    return inst->op == IR_STORE && inst->args[1]->op == IR_ADDRESS &&
           inst->args[1]->global == g->outliner->outside;
}

static void copy_back(Grafter *g, const IrOutline *graft) {
    IrBlock *gate = make_gate(g, &graft->region);
    const IrFunction *better = graft->fn;
    IrCopier copier = ir_new_copier(better, g->fn, g->outliner->arena);
    VEC_EACH (input, graft->inputs)
        copier.values[better->params[input_index]->id] = input;
    ir_copy_blocks(&copier, better->blocks);

    IR_EACH_BLOCK (block, better)
        IR_EACH_INST (inst, copier.blocks[block->id])
            if (inst->op == IR_ALLOCA)
                move_to_front(g->fn->blocks.items[0], inst);
            else if (stores_outside(g, inst))
                reconnect(g, graft, inst);
    gate->succs.items[0] = copier.blocks[0];
    VEC_PUSH(&g->fn->arena, copier.blocks[0]->preds, gate);
    place_beside(g, graft->region.blocks.items[0]);
}

static void make_slots(Grafter *g, const IrOutline *graft) {
    IrBuilder b = {.fn = g->fn};
    VEC_EACH (output, graft->outputs) {
        b.span = output->span;
        g->slots[output->id] = ir_slot(&b, output->type);
        g->slots[output->id]->name = output->name;
    }
}

static void reload_outputs(Grafter *g, IrValue *inst) {
    for (uint32_t n = 0; n < inst->arg_count; n++)
        if (inst->args[n]->id < g->old_value_count && g->slots[inst->args[n]->id])
            ir_reload_operand(g->fn, inst, n, g->slots[inst->args[n]->id]);
}

static int compare_places(const void *a, const void *b, const void *context) {
    const uint32_t *places = context;
    return ORDER(places[(*(IrBlock *const *)a)->id], places[(*(IrBlock *const *)b)->id]);
}

void ir_graft_all(IrOutliner *outliner) {
    IrFunction *fn = outliner->fn;
    if (!outliner->grafts.count)
        return;
    Grafter g = {outliner, fn, NEW_ARRAY(outliner->arena, IrValue *, fn->value_count),
                 .old_value_count = fn->value_count, .old_block_count = fn->blocks.count};
    IR_EACH_BLOCK (block, fn)
        VEC_PUSH(outliner->arena, g.places, block->id);

    /* All exits come first, since a gate moves the edges of its block. */
    VEC_EACH (graft, outliner->grafts)
        split_exits(&g, &graft);
    VEC_EACH (graft, outliner->grafts) {
        make_slots(&g, &graft);
        copy_back(&g, &graft);
    }

    sort_items(fn->blocks.items, fn->blocks.count, sizeof(IrBlock *), compare_places,
               g.places.items);
    IR_EACH_BLOCK (block, fn)
        block->id = block_index;
    ir_remove_unreachable_blocks(fn);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            reload_outputs(&g, inst);
    ir_simplify(fn);
}
