/* Shrinks IR by delta debugging.
 *
 * A step is a kind of edit, such as dropping a store. It is tried at all its places at once, then
 * at each half of them, and so on down to single places. Each edit removes something, so rounds of
 * all steps come to an end. Zeller and Hildebrandt, "Simplifying and Isolating Failure-Inducing
 * Input", IEEE TSE 2002. */
#include "cli/shrink.h"

#include "ir/analysis/uses.h"
#include "ir/print.h"
#include "ir/transform/edges.h"
#include "pipeline/pipeline.h"

/* Counts the places at which a step could edit, and picks a run of them. */
typedef struct {
    uint32_t first, count, seen;
    uint32_t choice; /* The operand or the successor that is to stay. */
    IrFunction *fn;  /* The one that is being edited. */
} Places;

static bool picks(Places *places) {
    uint32_t place = places->seen++;
    return place >= places->first && place - places->first < places->count;
}

static void drop_bodies(IrModule *module, Places *places) {
    VEC_EACH (global, module->globals) {
        if (!global->body || !picks(places))
            continue;
        ir_free_function(global->body);
        global->body = NULL;
        global->linkage = LINK_EXTERNAL;
        global->comdat = NULL;
    }
}

/* If one of them is still used, the candidate does not parse. */
static void drop_globals(IrModule *module, Places *places) {
    uint32_t kept = 0;
    VEC_EACH (global, module->globals)
        if (global->body || !picks(places))
            module->globals.items[kept++] = global;
    module->globals.count = kept;
}

static void drop_dead_code(IrModule *module, Places *places) {
    VEC_EACH (global, module->globals)
        if (global->body && picks(places))
            ir_remove_dead_code(global->body);
}

static void take_branch(IrValue *inst, Places *places) {
    IrBlock *block = inst->block;
    if ((inst->op != IR_BRANCH && inst->op != IR_SWITCH) || places->choice >= block->succs.count ||
        !picks(places))
        return;
    ir_keep_edge(block, block->succs.items[places->choice]);
    inst->flags = 0;
}

/* A block takes in the one that it jumps to, if nothing else leads there. */
static void join_blocks(IrValue *jump, Places *places) {
    IrBlock *block = jump->block;
    if (jump->op != IR_JUMP || block->succs.items[0]->preds.count != 1 || !picks(places))
        return;

    IrBlock *next = block->succs.items[0];
    ir_remove(jump);
    IR_EACH_PHI (phi, next)
        ir_replace(phi, phi->args[0]);
    ir_move_tail(next->first, block);
}

static void drop_effect(IrValue *inst, Places *places) {
    if (inst->type->kind == TYPE_VOID && inst != inst->block->last && picks(places))
        ir_remove(inst);
}

static void use_zero(IrValue *inst, Places *places) {
    if (inst->type->kind != TYPE_VOID && picks(places))
        ir_replace(inst, ir_const_zero(places->fn->module, inst->type));
}

static void use_operand(IrValue *inst, Places *places) {
    if (places->choice >= inst->arg_count)
        return;
    IrValue *operand = ir_resolve(inst->args[places->choice]);
    if (operand != inst && operand->type == inst->type && picks(places))
        ir_replace(inst, operand);
}

/* A step has one of the two functions. Those that remove the most come first. */
typedef struct {
    void (*on_module)(IrModule *module, Places *places);
    void (*on_instruction)(IrValue *inst, Places *places);
    uint32_t choice;
} Step;

static const Step steps[] = {
    {.on_module = drop_bodies},
    {.on_instruction = take_branch, .choice = 0},
    {.on_instruction = take_branch, .choice = 1},
    {.on_instruction = join_blocks},
    {.on_instruction = drop_effect},
    {.on_module = drop_dead_code},
    {.on_instruction = use_zero},
    {.on_instruction = use_operand, .choice = 0},
    {.on_instruction = use_operand, .choice = 1},
    {.on_instruction = use_operand, .choice = 2},
    {.on_module = drop_globals},
};

static void edit_function(IrFunction *fn, const Step *step, Places *places) {
    places->fn = fn;
    ir_remove_unreachable_blocks(fn);
    IR_EACH_BLOCK (block, fn)
        IR_EACH_INST (inst, block)
            step->on_instruction(inst, places);
    ir_apply_replacements(fn);
    ir_remove_unreachable_blocks(fn);
}

static Text edited(const Text *text, const Step *step, Places *places) {
    Input input = {0};
    pipeline_parse(&input, text, "", NULL);
    if (step->on_module)
        step->on_module(&input.module, places);
    VEC_EACH (global, input.module.globals)
        if (global->body && step->on_instruction)
            edit_function(global->body, step, places);

    Text candidate = {0};
    ir_print_module(&candidate, &input.module);
    pipeline_unload(&input);
    return candidate;
}

static bool is_new_and_valid(const Text *candidate, const Text *text) {
    if (text_equals(candidate, text))
        return false;
    Input input = {0};
    bool is_valid = pipeline_parse(&input, candidate, "", NULL);
    pipeline_unload(&input);
    return is_valid;
}

static bool shrink_by(const Step *step, Text *text, ShrinkJudge *judge, void *context) {
    bool shrank = false;
    Places places = {.count = UINT32_MAX, .choice = step->choice};
    while (places.count) {
        places.seen = 0;
        Text candidate = edited(text, step, &places);
        places.count = MIN(places.count, places.seen);

        /* After a success, the next places have moved up to `first`. */
        if (is_new_and_valid(&candidate, text) && judge(context, &candidate)) {
            SWAP(*text, candidate);
            shrank = true;
        } else {
            places.first += places.count;
        }
        text_free(&candidate);

        if (places.first >= places.seen) {
            places.first = 0;
            places.count /= 2;
        }
    }
    return shrank;
}

void cli_shrink(Text *text, ShrinkJudge *judge, void *context) {
    for (bool shrank = true; shrank;) {
        shrank = false;
        for (size_t i = 0; i < COUNT(steps); i++)
            shrank |= shrink_by(&steps[i], text, judge, context);
    }
}
