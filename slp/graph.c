/* Makes and unmakes the parts of a graph. */
#include "slp/graph.h"

#include "base/bits.h"

enum { CACHED_VALUES = 20000 }; /* A function with fewer has no need to fetch ahead. */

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

void slp_fetch_ahead(const Graph *g, Pack *const *packs, uint32_t left) {
    enum { STEP = 4, PACK_BYTES = 768 };
    if (left <= 3 * STEP || g->uses.value_count < CACHED_VALUES)
        return;
    for (uintptr_t at = 0; at < PACK_BYTES; at += CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)packs[3 * STEP] + at));
    for (uint32_t i = 0; i < packs[2 * STEP]->count; i++)
        __builtin_prefetch(packs[2 * STEP]->lanes[i].scalar);
    for (uint32_t i = 0; i < packs[STEP]->count; i++)
        if (packs[STEP]->lanes[i].scalar)
            __builtin_prefetch(&slp_facts(g, packs[STEP]->lanes[i].scalar)->home);
}

void slp_fetch_operands(const Graph *g, const Pack *pack) {
    for (uint32_t i = 0; i < pack->count && g->uses.value_count >= CACHED_VALUES; i++) {
        const IrValue *scalar = pack->lanes[i].scalar;
        for (uint32_t n = 0; scalar && n < scalar->arg_count; n++) {
            const Facts *facts = slp_facts(g, scalar->args[n]);
            __builtin_prefetch(&scalar->args[n]->span);
            __builtin_prefetch(facts);
            __builtin_prefetch(&facts->kept);
            fetch_ahead(scalar->args[n], -1); /* The graph mostly grows backwards. */
            fetch_ahead(facts, -1);
        }
    }
}

void slp_claim(Graph *g, Pack *pack) {
    for (uint32_t i = 0; i < pack->count; i++)
        if (pack->lanes[i].scalar) {
            Facts *facts = slp_facts(g, pack->lanes[i].scalar);
            facts->home = pack;
            facts->lane = i;
        }
}

void slp_dissolve(Graph *g, Pack *pack, const char *why) {
    pack->refusal = why;
    pack->live = false;
    for (uint32_t i = 0; i < pack->count; i++)
        if (pack->lanes[i].scalar)
            slp_facts(g, pack->lanes[i].scalar)->home = NULL;
}

bool slp_has_room(const Graph *g, uint32_t stand_ins) {
    return g->fn->value_count + stand_ins <= g->fact_count;
}

IrValue *slp_stand_in(Graph *g, IrValue *original, IrBlock *block) {
    assert(slp_has_room(g, 1));
    IrValue *stand_in = block ? ir_new_inst(g->fn, IR_PARAM, original->type, NULL, 0)
                              : ir_copy_inst(g->fn, original);
    stand_in->block = block ? block : original->block;
    stand_in->span = original->span;
    stand_in->name = original->name;
    const Facts *from = slp_facts(g, original);
    *slp_facts(g, stand_in) = (Facts){.position = from->position,
                                      .barrier = block ? 0 : from->barrier,
                                      .height = from->height,
                                      .level = from->level,
                                      .shape = from->shape,
                                      .exact_shape = from->exact_shape,
                                      .anchor = from->anchor,
                                      .original = original};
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

Pack *slp_leader(Pack *pack) {
    while (pack->leader != pack)
        pack = pack->leader = pack->leader->leader;
    return pack;
}

int slp_weight(const Graph *g, const IrBlock *block) {
    const IrLoop *loop = block ? g->cfg.info[block->id].loop : NULL;
    return loop ? 1 << 3 * MIN(loop->depth, 3) : 1;
}
