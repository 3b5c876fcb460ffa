/* Finds the places where a graph can start, and grows it from each kind in turn. Stores and built
 * vectors go first, since they dictate an order of lanes. The others take what is left. */
#include "slp/graph.h"

#include "base/bits.h"

static void add_seed(Graph *g, const char *kind, Pack *pack, Bundle *bundle) {
    VEC_PUSH(&g->arena, g->seeds, (Seed){kind, pack, bundle});
}

/* `values` becomes the lanes of its operand. */
static void pack_stores(Graph *g, const StoreRun *run, uint32_t first, uint32_t count,
                        Term *values) {
    IrValue *lowest = run->stores[first];
    Pack *pack = slp_new_pack(g, PACK_STORE, lowest->args[0]->type, count, lowest->block);
    pack->pointer = lowest->args[1];
    pack->latest = run->latest;
    for (uint32_t i = 0; i < count; i++) {
        pack->lanes[i].scalar = run->stores[first + i];
        values[i] = slp_term(run->stores[first + i]->args[0], false);
    }
    Bundle *operand = slp_add_operand(g, pack, pack->type, 0);
    operand->lanes = values;
    operand->count = count;
    slp_claim(g, pack);
    add_seed(g, "stores", pack, NULL);
}

/* Rows of three are cut as rows, where they would otherwise straddle small vectors. */
static uint32_t slice_length(const StoreRun *run, uint32_t width) {
    return width == 4 && run->count % 3 == 0 && run->count % 4 != 0 ? 3 : width;
}

static bool alike_runs(const StoreRun *a, const StoreRun *b) {
    const IrValue *x = a->stores[0], *y = b->stores[0];
    return a->count == b->count && x->block == y->block && x->args[0]->type == y->args[0]->type &&
           x->args[0]->op == y->args[0]->op;
}

/* Cuts a long run into slices, or joins short ones, such as the rows of a tile, into one bundle.
 * Returns how many runs it took. */
static uint32_t plant_stores(Graph *g, const StoreRun *runs, uint32_t available) {
    const IrType *type = runs->stores[0]->args[0]->type;
    uint32_t width = MIN(MAX(g->strategy.seed_bits / type->bits, 2), MAX_PACK_LANES), joined = 1;
    bool is_short = runs->count < slp_register_lanes(g, type);
    while (is_short && joined < available && (joined + 1) * runs->count <= width &&
           alike_runs(runs, runs + joined))
        joined++;
    if (runs->count * joined > 2)
        g->widest_seed = MAX(g->widest_seed, runs->count * joined * type->bits);
    uint32_t step = slice_length(runs, width);
    for (uint32_t first = 0; first + 1 < runs->count; first += step) {
        uint32_t count = MIN(step, runs->count - first);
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
            *lane = slp_term(link->args[1], false);
        link = link->args[0];
    } while (is_inner_insert(g, link));
    slp_add_scalar_operand(g, pack, (Term){link, false});
    pack->lanes[0].scalar = root;
    slp_claim(g, pack);
    add_seed(g, "built vector", pack, NULL);
    slp_demand(g, lanes);
}

static bool is_open(const Graph *g, const IrValue *value) {
    return slp_is_packable(value) && !slp_fate(g, value)->home;
}

/* Asks for packs of like values that no vector is waiting for. They pay if their work outweighs
 * extracting each lane. */
static void plant_wishes(Graph *g, const char *kind, const Terms *values) {
    TermGroups classes = slp_classify(g, values, false);
    VEC_EACH (class, classes) {
        const IrValue *first = class.items[0].value;
        uint32_t count = MIN(class.count, MAX_PACK_LANES);
        if (count < 2)
            continue;
        slp_sort_by_anchor(g, class.items, class.count);
        Bundle *wish = slp_new_bundle(g, first->type, count, first->block);
        memcpy(wish->lanes, class.items, count * sizeof(Term));
        add_seed(g, kind, NULL, wish);
        slp_demand(g, wish);
    }
    slp_grow(g);
}

static void plant_phis(Graph *g, IrBlock *block) {
    Terms phis = {0};
    IR_EACH_PHI (phi, block)
        if (is_open(g, phi) && !ir_is_ptr(phi->type))
            VEC_PUSH(&g->arena, phis, (Term){phi, false});
    if (phis.count > 1)
        plant_wishes(g, "phis", &phis);
}

static bool continues_chain(const Graph *g, const IrValue *value, const IrValue *user) {
    return value->op == user->op && value->block == user->block &&
           ir_use_count(&g->uses, value) == 1;
}

/* The operands of one instruction, or of a chain that must keep its order, such as a float sum. */
static void plant_operands(Graph *g, IrValue *root) {
    bool is_pair = root->arg_count == 2 && ir_op_is(root->op, OP_LANEWISE) && root->op != IR_GEP;
    if (!is_pair || !is_open(g, root) ||
        (ir_use_count(&g->uses, root) == 1 && continues_chain(g, root, ir_user(&g->uses, root, 0))))
        return;
    Term terms[MAX_PACK_LANES];
    Terms operands = {terms, 0, MAX_PACK_LANES};
    bool repeats = false;
    for (IrValue *link = root, *next = NULL; link && operands.count + 2 <= MAX_PACK_LANES;
         link = next) {
        next = NULL;
        for (uint32_t n = 0; n < 2; n++) {
            IrValue *arg = link->args[n];
            if (!next && continues_chain(g, arg, link))
                next = arg;
            else if (is_open(g, arg) && arg->op != IR_PHI && slp_facts(g, arg)->anchor) {
                repeats |=
                    operands.count && slp_facts(g, arg)->shape ==
                                          slp_facts(g, terms[operands.count - 1].value)->shape;
                terms[operands.count++] = (Term){arg, false};
            }
        }
    }
    if (repeats)
        plant_wishes(g, "operands", &operands);
}

/* The comparison of an overlap test, or one of its sides. */
static bool decides_overlap(const IrValue *inst) {
    const IrValue *branch = inst->block->last;
    if (branch->op != IR_BRANCH || !inst->block->succs.items[0]->fallback)
        return false;
    const IrValue *test = branch->args[0];
    return test == inst ||
           (test->op == IR_ICMP && (test->args[0] == inst || test->args[1] == inst));
}

static void plant_reduction(Graph *g, IrValue *root) {
    if (!is_open(g, root) || slp_is_inner_sum(g, root) || decides_overlap(root))
        return;
    Pack *pack = slp_pack_reduction(g, root);
    if (pack) {
        add_seed(g, "reduction", pack, NULL);
        slp_grow(g);
    }
}

static void plant_all_operands(Graph *g, const IrBlock *block) {
    IR_EACH_INST_BACKWARDS (inst, block)
        if (!decides_overlap(inst))
            plant_operands(g, inst);
}

/* Each kind visits users before their operands. */
void slp_build_graph(Graph *g, bool stores_only) {
    for (uint32_t at = 0; at < g->store_runs.count;)
        at += plant_stores(g, g->store_runs.items + at, g->store_runs.count - at);
    while (!stores_only && g->inserts.count)
        plant_built_vector(g, VEC_POP(g->inserts));
    slp_grow(g);
    if (stores_only)
        return;
    while (g->sums.count)
        plant_reduction(g, VEC_POP(g->sums));
    VEC_EACH (block, g->cfg.order)
        if (!block->fallback)
            plant_phis(g, block);
    for (uint32_t rank = g->cfg.order.count; rank--;)
        if (!g->cfg.order.items[rank]->fallback)
            plant_all_operands(g, g->cfg.order.items[rank]);
}
