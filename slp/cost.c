/* Weighs the graph by the target's table of costs, and dissolves the parts that do not pay.
 *
 * A pack's cost is that of the very instructions that it would emit, built in a scratch block. It
 * is credited with each scalar that dies. First, a pack goes if computing its scalars and inserting
 * them is cheaper (Porpodas and Jones, "Throttling Automatic Vectorization", PACT 2015). Then each
 * connected part of the graph stands or falls as a whole. */
#include "slp/graph.h"

#include "base/bits.h"

enum { MOST_PASSES = 4, CLOSE_CALL = 5 * COST_UNIT };

typedef struct {
    Graph *g;
    const IrTarget *target;
    IrFunction scratch;
    Arena arena;  /* Holds `shared`. */
    Table shared; /* The bundles that are paid for already. */
} Scales;

static bool lanes_fit(Graph *g, const Bundle *bundle, uint32_t bits, bool is_signed) {
    for (uint32_t i = 0; i < bundle->count; i++) {
        const IrValue *value = bundle->lanes[i].value;
        if (value && !ir_fits(&g->ranges, slp_original(g, value), bits, is_signed))
            return false;
    }
    return true;
}

/* Integers that are small enough will have been narrowed by the time that they are shuffled. */
static uint32_t shuffled_bits(Graph *g, const Bundle *bundle, bool in_memory) {
    uint32_t bits = bundle->type->bits;
    if (bits == 1)
        return MAX(
            MIN(g->options->target->vector_bits / (uint32_t)next_power_of_two(bundle->count), 32),
            8);
    bool narrows = bits == 32 && !in_memory && ir_is_int(bundle->type);
    return narrows && lanes_fit(g, bundle, 16, true) ? 16 : bits;
}

int slp_shuffle_cost(Graph *g, const Bundle *bundle, bool exactly) {
    const IrTarget *target = g->options->target;
    uint32_t loads = 0, starts[MAX_LANES], end = 0;
    VEC_EACH (supply, bundle->sources)
        loads += supply.pack && supply.pack->kind == PACK_LOAD;
    if (!loads && (!bundle->sources.count || slp_is_identity(bundle)))
        return 0;
    bool in_memory = loads == bundle->sources.count;
    uint32_t bits = shuffled_bits(g, bundle, in_memory);
    for (uint32_t at = 0; at < bundle->sources.count; at++) {
        starts[at] = end;
        end += (uint32_t)round_up(bundle->sources.items[at].lanes, target->vector_bits / bits);
    }
    int32_t mask[MAX_LANES];
    for (uint32_t i = 0; i < bundle->count; i++) {
        Origin origin = bundle->origins[i];
        mask[i] = origin.source < 0 ? MASK_UNDEF : (int32_t)(starts[origin.source] + origin.lane);
    }
    return (exactly ? target->shuffle_cost : target->shuffle_estimate)(target, bits, mask,
                                                                       bundle->count, in_memory) +
           (in_memory ? 0 : (int)loads * COST_UNIT);
}

static int registers_for(const Graph *g, const IrType *lane, uint32_t count) {
    return (int)((count - 1) / slp_register_lanes(g, lane) + 1);
}

static IrValue *placeholder(Scales *s, const IrType *type) {
    return ir_new_inst(&s->scratch, IR_PARAM, type, NULL, 0);
}

static int inst_cost(Scales *s, const IrValue *inst) {
    if (inst->op != IR_SHUFFLE)
        return s->target->inst_cost(s->target, inst);
    uint32_t bits = MAX(inst->type->bits, 8), lanes = inst->args[0]->type->lanes;
    uint32_t second = (uint32_t)round_up(lanes, MAX(s->target->vector_bits / bits, 1));
    if (inst->type->lanes > MAX_LANES || !slp_is_lane_type(inst->type->lane))
        return COST_UNIT;
    int32_t mask[MAX_LANES];
    for (uint32_t i = 0; i < inst->type->lanes; i++)
        mask[i] = inst->mask[i] < (int32_t)lanes ? inst->mask[i]
                                                 : inst->mask[i] - (int32_t)lanes + (int32_t)second;
    return s->target->shuffle_estimate(s->target, bits, mask, inst->type->lanes, false);
}

static int block_cost(Scales *s, const IrBlock *block) {
    int cost = 0;
    IR_EACH_INST (inst, block)
        cost += inst_cost(s, inst);
    return cost;
}

/* Of moving a scalar into or out of one lane of a vector. */
static int lane_cost(Scales *s, IrOp op, const IrType *type, uint32_t lanes, uint32_t lane) {
    IrBlock block = {0};
    IrBuilder b = {.fn = &s->scratch, .block = &block};
    IrValue *vector = placeholder(s, ir_vector_type(s->g->module, type, lanes));
    return inst_cost(s, op == IR_EXTRACT ? ir_extract(&b, vector, lane)
                                         : ir_insert_lane(&b, vector, placeholder(s, type), lane));
}

/* The weight of the block where the bundle will be built, which is outside of the loops in which
 * nothing of it changes. */
static int bundle_weight(const Graph *g, const Bundle *bundle) {
    int weight = 1, most = slp_weight(g, bundle->block);
    for (uint32_t i = 0; i < bundle->count && weight < most; i++)
        if (bundle->lanes[i].value)
            weight = MAX(weight, slp_weight(g, bundle->lanes[i].value->block));
    return MIN(weight, most);
}

/* A load that nothing else uses becomes part of the insert. */
static int insert_cost(Scales *s, const Bundle *bundle, const IrValue *scalar, uint32_t lane) {
    if (scalar->op == IR_LOAD && ir_use_count(&s->g->uses, scalar) == 1)
        return lane ? COST_UNIT * 3 / 4 : 0;
    return lane_cost(s, IR_INSERT, bundle->type, bundle->count, lane);
}

/* Whether every lane is that of a vector which is there anyway. */
static bool is_free(const Bundle *bundle) {
    for (uint32_t i = 0; i < bundle->count; i++)
        if (bundle->origins[i].source < 0)
            return false;
    const Pack *source = bundle->sources.items[0].pack;
    return slp_is_identity(bundle) && !(source && source->kind == PACK_LOAD);
}

static int bundle_cost(Scales *s, const Bundle *bundle) {
    Graph *g = s->g;
    if (is_free(bundle))
        return 0;
    uint64_t hash = slp_hash_shuffle(bundle);
    uint32_t stamp = slp_new_stamp(g), distinct = 0, constants = 0;
    int cost = 0;
    for (uint32_t i = 0; i < bundle->count && !bundle->scalar; i++) {
        const IrValue *value = bundle->lanes[i].value;
        if (!value || bundle->origins[i].source >= 0)
            continue;
        hash = hash_mix(hash, (uintptr_t)value);
        constants += value->op == IR_CONST;
        if (!slp_is_literal(value) && slp_fate(g, value)->stamp != stamp)
            cost += insert_cost(s, bundle, value, distinct++);
        slp_fate(g, value)->stamp = ir_is_constant(value) ? 0 : stamp;
    }
    void **paid = table_slot(&s->arena, &s->shared, hash_mix(hash, bundle->block->id), NULL, NULL);
    if (*paid)
        return 0;
    *paid = s;
    int registers = registers_for(g, bundle->type, bundle->count);
    if (distinct < bundle->insert_count && !(distinct == 1 && ir_is_float(bundle->type)))
        cost += COST_UNIT * (distinct == 1 ? 1 : registers);
    if (constants)
        cost += registers * (bundle->sources.count ? COST_UNIT : COST_UNIT / 2);
    return (cost + slp_shuffle_cost(g, bundle, slp_is_small(g))) * bundle_weight(g, bundle);
}

/* The table prices a 64-bit product by its type, as several of 32 bits. Often one will do. */
static bool multiplies_halves(Graph *g, const Pack *pack) {
    if (pack->kind != PACK_OPERATION || pack->forms[0].op != IR_MUL || pack->type->bits != 64 ||
        pack->operands.count != 2)
        return false;
    const Bundle *x = pack->operands.items[0], *y = pack->operands.items[1];
    return (lanes_fit(g, x, 32, false) && lanes_fit(g, y, 32, false)) ||
           (lanes_fit(g, x, 32, true) && lanes_fit(g, y, 32, true));
}

static int operation_cost(Scales *s, const Pack *pack) {
    if (pack->kind == PACK_LOAD || pack->kind == PACK_PHI)
        return 0; /* A load is part of the cost of the bundles that read it. */
    if (multiplies_halves(s->g, pack))
        return COST_UNIT * registers_for(s->g, pack->type, pack->count) *
               slp_weight(s->g, pack->block);
    IrValue **operands = NEW_ARRAY(&s->scratch.arena, IrValue *, pack->operands.count);
    for (uint32_t n = 0; n < pack->operands.count; n++) {
        const Bundle *operand = pack->operands.items[n];
        if (operand->scalar)
            operands[n] = operand->lanes[0].value;
        else if (operand->sources.count || operand->insert_count)
            operands[n] =
                placeholder(s, ir_vector_type(s->g->module, operand->type, operand->count));
        else
            operands[n] = slp_build_constants(s->g, operand);
    }
    IrBlock block = {0};
    slp_build_operation(&(IrBuilder){.fn = &s->scratch, .block = &block}, pack, operands);
    return block_cost(s, &block) * slp_weight(s->g, pack->block);
}

static int extract_cost(Scales *s, const Pack *pack) {
    if (!pack->extracted || pack->kind == PACK_REDUCTION || pack->kind == PACK_BUILD)
        return 0;
    int cost = 0;
    for (uint32_t i = 0; i < pack->count; i++) {
        const IrValue *scalar = pack->lanes[i].scalar;
        if (!scalar || !slp_fate(s->g, scalar)->extracted)
            continue;
        int weight = 1; /* What is only used after a loop is extracted there. */
        for (uint32_t n = 0; n < ir_use_count(&s->g->uses, scalar); n++)
            weight = MAX(weight, slp_fate(s->g, ir_user(&s->g->uses, scalar, n))->kept
                                     ? slp_weight(s->g, ir_user(&s->g->uses, scalar, n)->block)
                                     : 1);
        cost += lane_cost(s, IR_EXTRACT, pack->type, pack->count, i) *
                MIN(weight, slp_weight(s->g, pack->block));
    }
    return cost;
}

static Pack *owner_of(const Graph *g, const IrValue *value) {
    Pack *home = slp_fate(g, value)->home;
    return home && home->live ? home : g->owners[value->id];
}

/* A scalar that dies counts for its home, for that of a stand-in which repeats it, or else for the
 * pack that its last user counts for. */
static void credit_dead_scalars(Scales *s) {
    Graph *g = s->g;
    memset(g->owners, 0, g->fn->value_count * sizeof(Pack *));
    VEC_EACH (stand_in, g->stand_ins) {
        Pack **owner = &g->owners[stand_in.original.value->id];
        if (stand_in.value->op != IR_PARAM && !*owner)
            *owner = owner_of(g, stand_in.value);
    }
    for (uint32_t rank = g->cfg.order.count; rank--;)
        IR_EACH_INST_BACKWARDS (inst, g->cfg.order.items[rank]) {
            Pack *owner = slp_fate(g, inst)->kept ? NULL : owner_of(g, inst);
            if (!owner)
                continue;
            owner->scalar_cost += inst_cost(s, inst) * slp_weight(g, inst->block);
            for (uint32_t n = 0; n < inst->arg_count; n++)
                if (!g->owners[inst->args[n]->id])
                    g->owners[inst->args[n]->id] = owner;
        }
}

static int64_t own_gain(const Pack *pack) {
    return (int64_t)pack->scalar_cost - pack->vector_cost - pack->extract_cost - pack->operand_cost;
}

static void price_packs(Scales *s) {
    VEC_EACH (pack, s->g->order) {
        if (!pack->live)
            continue;
        pack->scalar_cost = pack->operand_cost = 0;
        pack->vector_cost = operation_cost(s, pack);
        pack->extract_cost = extract_cost(s, pack);
        VEC_EACH (operand, pack->operands) {
            operand->cost = bundle_cost(s, operand);
            pack->operand_cost += operand->cost;
        }
        arena_free(&s->scratch.arena);
    }
    arena_free(&s->arena);
    s->shared = (Table){0};
    credit_dead_scalars(s);
}

static bool throttle(Scales *s) {
    Graph *g = s->g;
    uint32_t *users = NEW_ARRAY(&g->arena, uint32_t, g->packs.count);
    /* Of each pack, with its share of its inputs'. */
    int64_t *benefit = NEW_ARRAY(&g->arena, int64_t, g->packs.count);
    VEC_EACH (pack, g->order)
        VEC_EACH (need, pack->needs)
            users[need->id] += pack->live;
    bool changed = false;
    VEC_EACH (pack, g->order) {
        if (!pack->live || pack->kind == PACK_LOAD || pack->kind == PACK_PHI)
            continue;
        benefit[pack->id] = own_gain(pack);
        bool fed_by_edges = false;
        VEC_EACH (need, pack->needs) {
            benefit[pack->id] += benefit[need->id] / users[need->id];
            fed_by_edges |=
                need->kind == PACK_PHI || (need->block != pack->block && need->kind != PACK_LOAD);
        }
        if (!users[pack->id] || !slp_is_lanewise(pack) || benefit[pack->id] >= 0 ||
            g->strategy.bold || fed_by_edges)
            continue;
        int64_t inserts = 0;
        for (uint32_t i = 0; i < pack->count; i++)
            if (pack->lanes[i].scalar)
                inserts += (int64_t)lane_cost(s, IR_INSERT, pack->type, pack->count, i) *
                           slp_weight(g, pack->block);
        if (benefit[pack->id] + inserts < (int64_t)MIN(g->options->threshold, 0) * COST_UNIT) {
            slp_dissolve(g, pack, "gathering its operands costs more than gathering its results");
            g->mattered |= slp_is_small(g) ? CHOICE_BOLD : 0;
            benefit[pack->id] = -inserts;
            changed = true;
        }
    }
    return changed;
}

/* Sets each pack's `gain` to that of its connected part, and returns the sum over the parts. */
static int64_t sum_parts(Graph *g) {
    Arena scratch = {0};
    PackSets parts = slp_new_sets(g, &scratch);
    int64_t total = 0, *gains = NEW_ARRAY(&scratch, int64_t, g->packs.count);
    VEC_EACH (pack, g->order)
        VEC_EACH (need, pack->needs)
            if (pack->live && need->kind != PACK_LOAD)
                slp_join_sets(parts, need, pack);
    VEC_EACH (pack, g->order)
        if (pack->live) {
            gains[slp_set_of(parts, pack)] += own_gain(pack);
            total += own_gain(pack);
        }
    VEC_EACH (pack, g->order)
        if (pack->live)
            pack->gain = gains[slp_set_of(parts, pack)];
    arena_free(&scratch);
    return total;
}

/* The table knows nothing of idioms or ports, so a bold plan leaves close calls to the price. */
static bool pays(Graph *g, const Pack *pack) {
    int64_t excess = pack->gain - (int64_t)g->options->threshold * COST_UNIT;
    bool is_close = excess <= 0 && excess > -CLOSE_CALL;
    if (is_close && slp_is_small(g))
        g->mattered |= CHOICE_BOLD;
    return excess > 0 || (is_close && g->strategy.bold);
}

static bool drop_losses(Graph *g) {
    bool changed = false;
    VEC_EACH (pack, g->order) {
        if (pack->kind == PACK_LOAD)
            continue;
        if (!pack->live) { /* Or it would come alive, unweighed, for the scalars that now stay. */
            slp_dissolve(g, pack, "no vector code uses it");
        } else if (!pays(g, pack)) {
            slp_dissolve(g, pack, "it does not pay");
            changed = true;
        }
    }
    return changed;
}

int64_t slp_weigh(Graph *g) {
    Scales s = {
        .g = g, .target = g->options->target, .scratch = {.module = g->module, .value_count = 1}};
    g->owners = arena_take(&g->arena, g->fn->value_count * sizeof(Pack *));
    int64_t gain = 0;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        price_packs(&s);
        gain = sum_parts(g);
        if (!(pass == 0 && throttle(&s)) && !drop_losses(g))
            break;
        slp_schedule(g);
        slp_find_live(g);
    }
    arena_free(&s.scratch.arena);
    return gain;
}
