/* Writes the live packs as instructions. No step of the core before it makes any.
 *
 *   s0 = a0 + b0          a = load <2 x i32> ...
 *   store s0, out[0]      b = load <2 x i32> ...
 *   s1 = a1 + b1          s = a + b                  the store pack needs it
 *   store s1, out[1]      store s, out               due where the last scalar store was
 *   ret s1                ret extract(s, 1)          a scalar user takes its lane
 *
 * It walks each block and emits a pack as late as it can: when a store is due, a scalar wants a
 * lane, a load is about to be overwritten, or the block ends. That keeps values near their users.
 * The result is a copy, without the scalars that nothing needs any more. The
 * function itself ends as it began, so the facts about it serve the next strategy too. */
#include "slp/emit.h"

#include "base/sort.h"
#include "ir/clone.h"
#include "slp/extend/extend.h"
#include "slp/shuffle_builder.h"

typedef struct {
    Graph *g;
    Packs stack;
} Emitter;

/* Makes the builder stamp what it builds with the input values that the lanes stand for. */
static void stand_for(const Graph *g, IrBuilder *b, IrValue *const *scalars, uint32_t count) {
    Span *spans = NEW_ARRAY(&b->fn->arena, Span, count);
    for (uint32_t i = count; i--;)
        if (scalars[i] && scalars[i]->span.length) {
            b->span = scalars[i]->span;
            /* Unrolled copies share their start. In place of a length, the id tells them apart. */
            spans[i] = (Span){b->span.start, slp_original(g, scalars[i])->id};
        }
    b->lane_spans = spans;
    b->lane_count = count;
}

static void stand_for_pack(const Graph *g, IrBuilder *b, const Pack *pack) {
    IrValue *scalars[MAX_LANES];
    for (uint32_t i = 0; i < pack->count; i++)
        scalars[i] = pack->lanes[i].scalar;
    stand_for(g, b, scalars, pack->count);
}

static IrValue *emit_bundle(Graph *g, IrBuilder b, const Bundle *bundle) {
    IrValue *scalars[MAX_LANES];
    for (uint32_t i = 0; i < bundle->count; i++)
        scalars[i] = bundle->lanes[i].value;
    if (bundle->insert_count || (bundle->sources.count && !slp_is_identity(bundle)))
        stand_for(g, &b, scalars, bundle->count);
    return slp_build_bundle(g, &b, bundle);
}

/* `%sum.0`, `%sum.1` and so on give `%sum.vec`. */
static const char *vector_name(Graph *g, const Pack *pack) {
    const char *name = pack->lanes[0].scalar ? pack->lanes[0].scalar->name : NULL;
    size_t length = name ? strlen(name) : 0;
    while (length && strchr("0123456789._", name[length - 1]))
        length--;
    if (!length)
        return NULL;

    char *vector = arena_alloc(&g->module->arena, length + sizeof ".vec");
    memcpy(vector, name, length);
    memcpy(vector + length, ".vec", sizeof ".vec");
    return vector;
}

/* Names the pack's result, and extracts the lanes that are needed as scalars. */
static void finish(Graph *g, IrBuilder *b, Pack *pack, IrValue *result) {
    bool whole = pack->kind == PACK_REDUCTION || pack->kind == PACK_BUILD;
    pack->output.vector = result;
    if (pack->kind != PACK_STORE && result->id >= g->uses.value_count && !result->name)
        result->name = whole ? pack->lanes[0].scalar->name : vector_name(g, pack);
    if (!pack->extracted)
        return;

    pack->output.extracts = NEW_ARRAY(&g->arena, IrValue *, pack->count);
    for (uint32_t i = 0; i < pack->count; i++) {
        const IrValue *scalar = pack->lanes[i].scalar;
        if (!scalar || !slp_state(g, scalar)->extracted)
            continue;
        b->span = scalar->span;
        IrValue *extract = pack->output.extracts[i] = whole ? result : ir_extract(b, result, i);
        if (!whole)
            extract->name = scalar->name;
    }
}

static void emit_pack(Graph *g, Pack *pack, IrValue *before) {
    IrBuilder b = {.fn = g->fn, .block = pack->block, .before = before};
    stand_for_pack(g, &b, pack);
    IrValue **operands = NEW_ARRAY(&g->arena, IrValue *, pack->operands.count);
    for (uint32_t n = 0; n < pack->operands.count; n++)
        operands[n] = emit_bundle(g, b, pack->operands.items[n]);
    finish(g, &b, pack, slp_build_operation(&b, pack, operands));
}

/* Emits a pack, after those that it needs, unless that has been done. */
static void force(Emitter *e, Pack *root, IrValue *before) {
    VEC_PUSH(&e->g->arena, e->stack, root);
    while (e->stack.count) {
        Pack *pack = VEC_LAST(e->stack);
        uint32_t depth = e->stack.count;
        for (uint32_t n = pack->schedule.needs.count; !pack->output.vector && n--;)
            if (!pack->schedule.needs.items[n]->output.vector)
                VEC_PUSH(&e->g->arena, e->stack, pack->schedule.needs.items[n]);
        if (e->stack.count > depth)
            continue;

        e->stack.count--;
        if (!pack->output.vector)
            emit_pack(e->g, pack, before);
    }
}

/* The last position after which a pack is emitted, if nothing asks for it sooner. */
static uint32_t due(const Pack *pack) {
    return pack->kind == PACK_PHI     ? 0
           : pack->kind == PACK_STORE ? pack->schedule.earliest
                                      : pack->schedule.latest;
}

/* By block, and then by when they are due. */
static int compare_times(const void *a, const void *b, const void *graph) {
    const Pack *x = *(Pack *const *)a, *y = *(Pack *const *)b;
    const IrBlockInfo *blocks = ((const Graph *)graph)->cfg.info;
    if (x->block != y->block)
        return ORDER(blocks[x->block->id].rank, blocks[y->block->id].rank);
    return ORDER(due(x), due(y));
}

/* `packs` are those of one block, in the order in which they are due. */
static void emit_block(Emitter *e, Pack **packs, uint32_t count) {
    Graph *g = e->g;
    IrBlock *block = packs[0]->block;
    IrValue *start = ir_first_non_phi(block);
    for (uint32_t at = 0; at < count; at++)
        if (packs[at]->kind == PACK_PHI) {
            IrBuilder b = {.fn = g->fn, .block = block, .before = start};
            stand_for_pack(g, &b, packs[at]);
            finish(g, &b, packs[at],
                   ir_phi(&b, ir_vector_type(g->module, packs[at]->type, packs[at]->count)));
        }

    uint32_t next = 0;
    for (IrValue *inst = start; inst; inst = inst->next) {
        uint32_t position = slp_info(g, inst)->position;
        while (next < count && (due(packs[next]) < position || inst == block->last))
            force(e, packs[next++], inst);
        for (uint32_t n = 0; slp_state(g, inst)->kept && n < inst->arg_count; n++) {
            const ScalarState *operand = slp_state(g, inst->args[n]);
            if (operand->extracted && !operand->kept)
                force(e, operand->home, inst);
        }
    }
}

static void fill_phi(Graph *g, const Pack *pack) {
    for (uint32_t n = 0; n < pack->operands.count; n++) {
        const Bundle *operand = pack->operands.items[n];
        IrBuilder b = ir_builder_before(g->fn, operand->block->last);
        pack->output.vector->args[n] = slp_apply_signs(&b, operand, emit_bundle(g, b, operand));
    }
}

/* Leaves out the scalars that are not kept. Their users take extracted lanes. */
static IrFunction *copy_result(Graph *g) {
    bool *omits = NEW_ARRAY(&g->arena, bool, g->fn->value_count);
    for (uint32_t id = 1; id < g->uses.value_count; id++)
        omits[id] = !g->states[id].kept;

    IrCopier copier = ir_copy_function(g->fn, omits, &g->arena);
    IR_EACH_BLOCK (block, copier.fn)
        IR_EACH_INST (inst, block)
            for (uint32_t n = 0; n < inst->arg_count; n++)
                if (inst->args[n]->block && omits[inst->args[n]->id])
                    inst->args[n] = ir_copy_of(&copier, slp_scalar_for(g, inst->args[n]));
    ir_remove_dead_code(copier.fn);
    return copier.fn;
}

IrFunction *slp_emit(Graph *g) {
    Emitter e = {.g = g};
    Packs live = {0};
    VEC_EACH (pack, g->order)
        if (pack->live)
            VEC_PUSH(&g->arena, live, pack);
    sort_items(live.items, live.count, sizeof(Pack *), compare_times, g);

    for (uint32_t start = 0, end = 0; start < live.count; start = end) {
        while (end < live.count && live.items[end]->block == live.items[start]->block)
            end++;
        emit_block(&e, live.items + start, end - start);
    }

    VEC_EACH (pack, live)
        if (pack->kind == PACK_PHI)
            fill_phi(g, pack);

    IrFunction *result = copy_result(g);
    IR_EACH_BLOCK (block, g->fn)
        IR_EACH_INST (inst, block)
            if (inst->id >= g->uses.value_count)
                ir_remove(inst);
    return result;
}
