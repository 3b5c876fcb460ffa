/* Puts outlined regions back. Values leave a region through stack slots, so nothing here has to
 * repair SSA: the clean-ups make the phis. */
#include "base/sort.h"
#include "ir/clone.h"
#include "ir/outline.h"
#include "ir/transform/edges.h"
#include "ir/transform/simplify.h"

/* The empty blocks between which a region is replaced. */
typedef struct {
    IrBlock *gate;
    IrBlocks exits;
} Frame;

typedef struct {
    IrOutliner *outliner;
    IrFunction *fn;
    IrValue **slots; /* By the id of an output. */
    uint32_t old_value_count;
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

static IrBlock *make_gate(Grafter *g, const IrRegion *region, uint32_t entry) {
    IrBlock *head = region->blocks.items[0];
    if (region->starts_loop)
        return ir_split_edge(g->fn, head->preds.items[entry], head);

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

/* Exits come first for all regions, since a gate moves the edges of its block. */
static Frame *make_frames(Grafter *g) {
    IrOutliner *outliner = g->outliner;
    Frame *frames = NEW_ARRAY(outliner->arena, Frame, outliner->grafts.count);
    uint32_t *entries = NEW_ARRAY(outliner->arena, uint32_t, outliner->grafts.count);
    VEC_EACH (graft, outliner->grafts) {
        const IrBlock *head = graft.region.blocks.items[0];
        while (graft.region.starts_loop &&
               ir_dominates(&outliner->cfg, head, head->preds.items[entries[graft_index]]))
            entries[graft_index]++;
    }
    VEC_EACH (graft, outliner->grafts)
        VEC_EACH (exit, graft.exits) {
            VEC_PUSH(outliner->arena, frames[graft_index].exits,
                     ir_split_edge(g->fn, exit.from, exit.to));
            place_beside(g, exit.from);
        }
    VEC_EACH (graft, outliner->grafts) {
        frames[graft_index].gate = make_gate(g, &graft.region, entries[graft_index]);
        place_beside(g, graft.region.blocks.items[0]);
    }
    return frames;
}

/* Turns a store that ir/outline.c made into one to a slot, or into the jump to an exit. Returns
 * whether the block goes on. */
static bool reconnect(Grafter *g, const IrOutline *graft, const Frame *frame, IrValue *store) {
    IrBuilder b = ir_builder_before(g->fn, store);
    int64_t place = store->args[1]->offset / IR_OUTPUT_SPACING;
    if (place) {
        IrValue *output = graft->outputs.items[place - 1];
        store->args[1] = g->slots[output->id];
        store->flags = 0;
        return true;
    }
    b.before = NULL;
    ir_remove(store);
    ir_jump(&b, frame->exits.items[store->args[0]->bits]);
    return false;
}

static bool stores_outside(const Grafter *g, const IrValue *inst) {
    return inst->op == IR_STORE && inst->args[1]->op == IR_ADDRESS &&
           inst->args[1]->global == g->outliner->outside;
}

static void copy_back(Grafter *g, const IrOutline *graft, const Frame *frame) {
    const IrFunction *better = graft->fn;
    IrCopier copier = ir_new_copier(better, g->fn, g->outliner->arena);
    VEC_EACH (input, graft->inputs)
        copier.values[better->params[input_index]->id] = input;
    ir_copy_blocks(&copier, better->blocks);

    IR_EACH_BLOCK (block, better) {
        IrBlock *twin = copier.blocks[block->id];
        IR_EACH_INST (inst, twin) {
            if (inst->op == IR_ALLOCA) {
                move_to_front(g->fn->blocks.items[0], inst);
            } else if (stores_outside(g, inst)) {
                if (inst->args[1]->offset == 0)
                    ir_remove(twin->last);
                if (!reconnect(g, graft, frame, inst))
                    break;
            }
        }
    }
    frame->gate->succs.items[0] = copier.blocks[0];
    VEC_PUSH(&g->fn->arena, copier.blocks[0]->preds, frame->gate);
    place_beside(g, frame->gate);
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
                 .old_value_count = fn->value_count};
    IR_EACH_BLOCK (block, fn)
        VEC_PUSH(outliner->arena, g.places, block->id);

    Frame *frames = make_frames(&g);
    VEC_EACH (graft, outliner->grafts) {
        make_slots(&g, &graft);
        copy_back(&g, &graft, &frames[graft_index]);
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
