/* Makes and unmakes the parts of a graph. */
#include "slp/graph.h"

#include "base/bits.h"
#include "slp/dependences.h"

void slp_clear_graph(Graph *g) {
    VEC_EACH (pack, g->packs)
        if (pack->kind == PACK_LOAD)
            slp_access(g, pack->lanes[0].scalar)->run->windows = (Table){0};

    g->fn->value_count = g->uses.value_count;
    memset(g->states, 0, g->fn->value_count * sizeof(ScalarState));
    g->choices_met = g->widest_seed = 0;
    g->is_salvaged = false;

    arena_free(&g->arena);
    VEC_FORGET(g->stand_ins);
    VEC_FORGET(g->seeds);
    VEC_FORGET(g->demands);
    VEC_FORGET(g->packs);
    VEC_FORGET(g->order);
    VEC_FORGET(g->pool);
}

Bundle *slp_new_bundle(Graph *g, const IrType *type, uint32_t count, IrBlock *block) {
    assert(count <= MAX_LANES);
    Bundle *bundle = NEW(&g->arena, Bundle);
    *bundle = (Bundle){
        .lanes = NEW_ARRAY(&g->arena, Term, count), .count = count, .type = type, .block = block};
    return bundle;
}

Pack *slp_new_pack(Graph *g, PackKind kind, const IrType *type, uint32_t count, IrBlock *block) {
    Pack *pack = NEW(&g->arena, Pack);
    *pack = (Pack){.kind = kind,
                   .id = g->packs.count,
                   .type = type,
                   .block = block,
                   .lanes = NEW_ARRAY(&g->arena, PackLane, count),
                   .count = count,
                   .schedule.latest = UINT32_MAX};
    VEC_PUSH(&g->arena, g->packs, pack);
    return pack;
}

Bundle *slp_add_operand(Graph *g, Pack *pack, const IrType *type, uint32_t count) {
    Bundle *operand = slp_new_bundle(g, type, count, pack->block);
    VEC_PUSH(&g->arena, pack->operands, operand);
    return operand;
}

void slp_add_scalar_operand(Graph *g, Pack *pack, Term term) {
    Bundle *operand = slp_add_operand(g, pack, term.value->type, 1);
    operand->scalar = true;
    operand->lanes[0] = term;
}

void slp_claim(Graph *g, Pack *pack) {
    for (uint32_t i = 0; i < pack->count; i++)
        if (pack->lanes[i].scalar) {
            ScalarState *state = slp_state(g, pack->lanes[i].scalar);
            state->home = pack;
            state->lane = (uint8_t)i;
        }
}

void slp_dissolve(Graph *g, Pack *pack, Refusal why) {
    pack->refusal = why;
    pack->live = false;
    for (uint32_t i = 0; i < pack->count; i++)
        if (pack->lanes[i].scalar)
            slp_state(g, pack->lanes[i].scalar)->home = NULL;
}

bool slp_has_room(const Graph *g, uint32_t stand_ins) {
    return g->fn->value_count + stand_ins <= g->value_capacity;
}

IrValue *slp_stand_in(Graph *g, Term equal, IrBlock *block) {
    assert(slp_has_room(g, 1) && g->fn->value_count == g->uses.value_count + g->stand_ins.count);
    const IrValue *original = equal.value;
    IrValue *stand_in = block ? ir_new_inst(g->fn, IR_PARAM, original->type, NULL, 0)
                              : ir_copy_inst(g->fn, original);
    stand_in->block = block ? block : original->block;
    stand_in->span = original->span;
    stand_in->name = original->name;

    const ScalarInfo *from = slp_info(g, original);
    *slp_info(g, stand_in) = (ScalarInfo){.position = from->position,
                                          .barrier = block ? 0 : from->barrier,
                                          .height = from->height,
                                          .shape = from->shape,
                                          .exact_shape = from->exact_shape,
                                          .anchor = from->anchor};
    *slp_state(g, stand_in) = (ScalarState){0};
    VEC_PUSH(&g->arena, g->stand_ins, (StandIn){stand_in, equal});
    return stand_in;
}

bool slp_is_lanewise(const Pack *pack) {
    return pack->kind == PACK_OPERATION || pack->kind == PACK_ALTERNATE || pack->kind == PACK_PHI;
}

IrValue *slp_splat_value(const Bundle *bundle) {
    IrValue *only = NULL;
    for (uint32_t i = 0; i < bundle->count; i++) {
        IrValue *value = bundle->lanes[i].value;
        if (!value || value->op == IR_POISON)
            continue;
        if (only && value != only)
            return NULL;
        only = value;
    }
    return only;
}
