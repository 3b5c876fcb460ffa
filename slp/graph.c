/* Makes and unmakes the parts of a graph. */
#include "slp/graph.h"

#include "base/bits.h"

bool slp_is_lane_type(const IrType *type) {
    bool scalar = type->kind == TYPE_INT || type->kind == TYPE_FLOAT || type->kind == TYPE_PTR;
    return scalar && (type->bits == 1 ||
                      (type->bits >= 8 && type->bits <= 64 && is_power_of_two(type->bits)));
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
                   .latest = UINT32_MAX};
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
            Fate *fate = slp_fate(g, pack->lanes[i].scalar);
            fate->home = pack;
            fate->lane = (uint8_t)i;
        }
}

void slp_dissolve(Graph *g, Pack *pack, const char *why) {
    pack->refusal = why;
    pack->live = false;
    for (uint32_t i = 0; i < pack->count; i++)
        if (pack->lanes[i].scalar)
            slp_fate(g, pack->lanes[i].scalar)->home = NULL;
}

bool slp_has_room(const Graph *g, uint32_t stand_ins) {
    return g->fn->value_count + stand_ins <= g->fact_count;
}

IrValue *slp_stand_in(Graph *g, Term equal, IrBlock *block) {
    assert(slp_has_room(g, 1) && g->fn->value_count == g->uses.value_count + g->stand_ins.count);
    const IrValue *original = equal.value;
    IrValue *stand_in = block ? ir_new_inst(g->fn, IR_PARAM, original->type, NULL, 0)
                              : ir_copy_inst(g->fn, original);
    stand_in->block = block ? block : original->block;
    stand_in->span = original->span;
    stand_in->name = original->name;
    const Facts *from = slp_facts(g, original);
    *slp_facts(g, stand_in) = (Facts){.position = from->position,
                                      .barrier = block ? 0 : from->barrier,
                                      .height = from->height,
                                      .shape = from->shape,
                                      .exact_shape = from->exact_shape,
                                      .anchor = from->anchor};
    *slp_fate(g, stand_in) = (Fate){0};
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

PackSets slp_new_sets(const Graph *g, Arena *arena) {
    uint32_t *leaders = NEW_ARRAY(arena, uint32_t, g->packs.count);
    for (uint32_t id = 0; id < g->packs.count; id++)
        leaders[id] = id;
    return (PackSets){leaders};
}

uint32_t slp_set_of(PackSets sets, const Pack *pack) {
    uint32_t id = pack->id, *leaders = sets.leaders;
    while (leaders[id] != id)
        id = leaders[id] = leaders[leaders[id]];
    return id;
}

void slp_join_sets(PackSets sets, const Pack *a, const Pack *b) {
    uint32_t leader = slp_set_of(sets, b);
    sets.leaders[slp_set_of(sets, a)] = leader;
}

int slp_weight(const Graph *g, const IrBlock *block) {
    const IrLoop *loop = block ? g->cfg.info[block->id].loop : NULL;
    return loop ? 1 << 3 * MIN(loop->depth, 3) : 1;
}
