/* Seeds: the places where a graph starts. The plainest is a run of stores to adjacent addresses.
 *
 *   store s2, out[2]
 *   store s0, out[0]      the run, by address   out[0] out[1] out[2] out[3]    a pack
 *   store s3, out[3]      what it stores        s0     s1     s2     s3        a bundle to grow
 *   store s1, out[1]
 *
 * dependences.c has found the runs. A vector that the input builds lane by lane is a seed in the
 * same way. These two go first, since they dictate an order of lanes. Others take what is left. */
#include "slp/seeds.h"

#include "slp/extend/extend.h"
#include "slp/grow.h"

void slp_add_seed(Graph *g, const char *kind, Pack *pack, Bundle *bundle) {
    VEC_PUSH(&g->arena, g->seeds, (Seed){kind, pack, bundle});
}

/* `values` becomes the lanes of its operand. */
static void pack_stores(Graph *g, const StoreRun *run, uint32_t first, uint32_t count,
                        Term *values) {
    IrValue *lowest = run->stores[first];
    Pack *pack = slp_new_pack(g, PACK_STORE, lowest->args[0]->type, count, lowest->block);
    pack->pointer = lowest->args[1];
    pack->schedule.latest = run->latest;
    for (uint32_t i = 0; i < count; i++) {
        pack->lanes[i].scalar = run->stores[first + i];
        values[i] = slp_term(g, run->stores[first + i]->args[0], false);
    }

    Bundle *operand = slp_add_operand(g, pack, pack->type, 0);
    operand->lanes = values;
    operand->count = count;
    slp_claim(g, pack);
    slp_add_seed(g, "stores", pack, NULL);
}

/* Cuts the first of these runs into slices, each a seed. Short runs that follow it may be grown
 * together with it. Returns how many runs it took. */
static uint32_t plant_stores(Graph *g, const StoreRun *runs, uint32_t available) {
    const IrType *type = runs->stores[0]->args[0]->type;
    uint32_t width = MIN(MAX(g->strategy.seed_bits / type->bits, 2), MAX_PACK_LANES);
    if (g->strategy.keeps_triples && width == 4 && runs->count % 4 && runs->count % 3 == 0)
        width = 3;
    uint32_t joined = 1;
    if (slp_uses(g, TECHNIQUE_ROWS))
        joined = slp_count_joined_rows(g, runs, available, width);
    if (runs->count * joined > 2)
        g->widest_seed = MAX(g->widest_seed, runs->count * joined * type->bits);

    for (uint32_t first = 0; first + 1 < runs->count; first += width) {
        uint32_t count = MIN(width, runs->count - first);
        Bundle *values = slp_new_bundle(g, type, count * joined, runs->stores[0]->block);
        for (uint32_t row = 0; row < joined; row++)
            pack_stores(g, runs + row, first, count, values->lanes + (size_t)row * count);

        if (joined == 1)
            values = VEC_LAST(g->packs)->operands.items[0];
        slp_demand(g, values);
    }
    return joined;
}

static bool is_fixed_insert(const IrValue *value) {
    return value->op == IR_INSERT && value->args[2]->op == IR_CONST &&
           value->args[2]->bits < value->type->lanes;
}

static bool is_inner_insert(const Graph *g, const IrValue *value) {
    if (!is_fixed_insert(value) || ir_use_count(&g->uses, value) != 1)
        return false;
    const IrValue *user = ir_user(&g->uses, value, 0);
    return is_fixed_insert(user) && user->block == value->block;
}

static void plant_built_vector(Graph *g, IrValue *root) {
    const IrType *type = root->type;
    if (!is_fixed_insert(root) || is_inner_insert(g, root) || !is_inner_insert(g, root->args[0]) ||
        !slp_is_lane_type(type->lane) || type->lanes > MAX_PACK_LANES)
        return;

    Pack *pack = slp_new_pack(g, PACK_BUILD, type, 1, root->block);
    Bundle *lanes = slp_add_operand(g, pack, type->lane, type->lanes);
    IrValue *link = root;
    do {
        Term *lane = &lanes->lanes[link->args[2]->bits];
        if (!lane->value)
            *lane = slp_term(g, link->args[1], false);
        link = link->args[0];
    } while (is_inner_insert(g, link));
    slp_add_scalar_operand(g, pack, (Term){link, false});

    pack->lanes[0].scalar = root;
    slp_claim(g, pack);
    slp_add_seed(g, "built vector", pack, NULL);
    slp_demand(g, lanes);
}

bool slp_can_seed(const Graph *g, const IrValue *value) {
    return slp_is_packable(g, value) && !slp_state(g, value)->home &&
           !slp_info(g, value)->is_counter;
}

/* Each kind visits users before their operands. */
void slp_build_graph(Graph *g, bool stores_only) {
    for (uint32_t at = 0; at < g->store_runs.count;)
        at += plant_stores(g, g->store_runs.items + at, g->store_runs.count - at);
    for (uint32_t at = g->inserts.count; !stores_only && at--;)
        plant_built_vector(g, g->inserts.items[at]);
    slp_grow(g);

    if (!stores_only && slp_uses(g, TECHNIQUE_REDUCTIONS))
        slp_plant_reductions(g);
    if (!stores_only && slp_uses(g, TECHNIQUE_OPTIONAL_SEEDS))
        slp_plant_optional_seeds(g);
}
