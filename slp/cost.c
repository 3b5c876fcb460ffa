/* Weighs the graph by the target's table of costs, and dissolves the parts that do not pay.
 *
 *   out[i] = x[i] + y[i], for two lanes     scalar   vector
 *   the stores                              2        1
 *   the adds                                2        1
 *   x0 x1: adjacent loads                   2        1
 *   y0 y1: arguments, each to be inserted   0        2        gain: 6 - 5
 *
 * A pack's operation is built in a scratch block and priced there, and its operands are estimated.
 * It is credited with each scalar that dies. First, a pack goes if computing its scalars and
 * inserting them is cheaper (Porpodas and Jones, "Throttling Automatic Vectorization", PACT 2015).
 * Then each connected part of the graph stands or falls by its own gain, whatever the other parts
 * gain, and so does each root within a part. */
#include "slp/cost.h"

#include "base/bits.h"
#include "base/sets.h"
#include "slp/emit.h"
#include "slp/extend/extend.h"
#include "slp/schedule.h"
#include "slp/shuffle_builder.h"
#include "slp/value_set.h"

enum {
    MOST_PASSES = 4,
    MOST_SCRATCH = 1 << 14, /* Bytes. */
    CLOSE_CALL = 5 * COST_UNIT,
};

typedef struct {
    Graph *g;
    const IrTarget *target;
    IrFunction scratch;
    int load_cost, step_cost; /* Of a register: loading it, and the simplest operation on it. */
    Arena arena;              /* Holds `shared`. */
    Table shared;             /* The bundles that are paid for already. */
} CostModel;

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
    bool narrows =
        slp_uses(g, TECHNIQUE_IDIOMS) && bits == 32 && !in_memory && ir_is_int(bundle->type);
    return narrows && lanes_fit(g, bundle, 16, true) ? 16 : bits;
}

/* Of one instruction that gives a whole register. */
static int register_cost(const Graph *g, IrOp op) {
    const IrTarget *target = g->options->target;
    const IrType *type =
        ir_vector_type(g->module, ir_int_type(g->module, 32), target->vector_bits / 32);
    IrValue operand = {
        .op = IR_PARAM, .id = 1, .type = op == IR_LOAD ? ir_ptr_type(g->module) : type};
    IrValue *operands[] = {&operand, &operand};
    IrValue inst = {
        .op = op, .id = 1, .type = type, .args = operands, .arg_count = op == IR_LOAD ? 1 : 2};
    return target->inst_cost(target, &inst);
}

int slp_shuffle_cost(Graph *g, const Bundle *bundle) {
    const IrTarget *target = g->options->target;
    uint32_t loads = 0;
    VEC_EACH (supply, bundle->sources)
        loads += supply.pack && supply.pack->kind == PACK_LOAD;
    if (!loads && (!bundle->sources.count || slp_is_identity(bundle)))
        return 0;

    /* The target counts the loads itself, if all the sources are in memory. */
    bool in_memory = loads == bundle->sources.count;
    int cost = loads && !in_memory ? (int)loads * register_cost(g, IR_LOAD) : 0;

    uint32_t bits = shuffled_bits(g, bundle, in_memory);
    int32_t mask[MAX_LANES];
    slp_flat_mask(mask, bundle, target->vector_bits / bits);
    return cost + target->shuffle_cost(target, bits, mask, bundle->count, in_memory);
}

static int registers_for(const Graph *g, const IrType *lane, uint32_t count) {
    return (int)((count - 1) / slp_register_lanes(g, lane) + 1);
}

static IrValue *placeholder(CostModel *s, const IrType *type) {
    return ir_new_inst(&s->scratch, IR_PARAM, type, NULL, 0);
}

static int block_cost(CostModel *s, const IrBlock *block) {
    int cost = 0;
    IR_EACH_INST (inst, block)
        cost += s->target->inst_cost(s->target, inst);
    return cost;
}

/* Of moving a scalar into or out of one lane of a vector. */
static int lane_cost(CostModel *s, IrOp op, const IrType *type, uint32_t lanes, uint32_t lane) {
    uint64_t key = (((uint64_t)type->kind << 16 | type->bits) << 16 | lanes) << 16 | lane;
    void **known = table_at(&s->g->facts, &s->g->lane_costs, 2 * key + (op == IR_EXTRACT));
    if (!*known) {
        IrBlock block = {0};
        IrBuilder b = {.fn = &s->scratch, .block = &block};
        IrValue *vector = placeholder(s, ir_vector_type(s->g->module, type, lanes));
        int cost = s->target->inst_cost(
            s->target, op == IR_EXTRACT ? ir_extract(&b, vector, lane)
                                        : ir_insert_lane(&b, vector, placeholder(s, type), lane));
        *known = COPY_ARRAY(&s->g->facts, int, &cost, 1);
    }
    return *(int *)*known;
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
static int insert_cost(CostModel *s, const Bundle *bundle, const IrValue *scalar, uint32_t lane) {
    if (scalar->op == IR_LOAD && ir_use_count(&s->g->uses, scalar) == 1)
        return lane ? s->step_cost * 3 / 4 : 0;
    return lane_cost(s, IR_INSERT, bundle->type, bundle->count, lane);
}

/* Whether every lane is that of a vector which is there anyway. */
static bool is_free(const Bundle *bundle) {
    for (uint32_t i = 0; i < bundle->count; i++)
        if (slp_origin(bundle, i).source < 0)
            return false;
    const Pack *source = bundle->sources.items[0].pack;
    return slp_is_identity(bundle) && !(source && source->kind == PACK_LOAD);
}

/* Of the lanes that come from no vector: inserts, a shuffle that repeats them, and constants. */
static int gather_cost(CostModel *s, const Bundle *bundle) {
    ValueSet seen;
    slp_empty_set(&seen, bundle->count);
    bool spreads = slp_uses(s->g, TECHNIQUE_REUSE) || slp_splat_value(bundle);
    bool has_constants = false;
    uint32_t inserts = 0;
    int cost = 0;
    for (uint32_t i = 0; i < bundle->count && !bundle->scalar; i++) {
        IrValue *value = bundle->lanes[i].value;
        has_constants |= value && value->op == IR_CONST;
        if (slp_is_inserted(bundle, i) && (slp_add_value(&seen, value) || !spreads))
            cost += insert_cost(s, bundle, value, inserts++);
    }

    int registers = registers_for(s->g, bundle->type, bundle->count);
    if (inserts < bundle->insert_count && inserts != 1)
        cost += registers * s->step_cost;
    else if (inserts < bundle->insert_count && !ir_is_float(bundle->type))
        cost += s->step_cost;

    /* Constants are blended in, or are an operand in memory. */
    if (has_constants)
        cost += registers * (bundle->sources.count ? s->step_cost : s->load_cost / 2);
    return cost;
}

/* Equal bundles of one block are built once, so only the first pays. */
static bool is_paid_for(CostModel *s, const Bundle *bundle) {
    uint64_t hash = slp_hash_shuffle(bundle);
    for (uint32_t i = 0; i < bundle->count && !bundle->scalar; i++)
        if (bundle->lanes[i].value && bundle->mask[i] == MASK_UNDEF)
            hash = hash_mix(hash, (uintptr_t)bundle->lanes[i].value);

    return !table_add(&s->arena, &s->shared, hash_mix(hash, bundle->block->id));
}

static int bundle_cost(CostModel *s, const Bundle *bundle) {
    if (is_free(bundle) || is_paid_for(s, bundle))
        return 0;
    int cost = gather_cost(s, bundle) + slp_shuffle_cost(s->g, bundle);
    return cost * bundle_weight(s->g, bundle);
}

/* A product of wide lanes is far cheaper if they are known to be extensions of narrow ones. */
static IrValue *operand_placeholder(CostModel *s, const Pack *pack, const Bundle *operand) {
    const IrType *type = ir_vector_type(s->g->module, operand->type, operand->count);
    if (pack->forms[0].op != IR_MUL || type->bits != 64 || !lanes_fit(s->g, operand, 32, true))
        return placeholder(s, type);
    IrValue *narrow = placeholder(s, ir_with_int_bits(s->g->module, type, 32));
    return ir_new_inst(&s->scratch, IR_SEXT, type, &narrow, 1);
}

static int operation_cost(CostModel *s, const Pack *pack) {
    if (pack->kind == PACK_LOAD || pack->kind == PACK_PHI)
        return 0; /* A load is part of the cost of the bundles that read it. */
    IrValue **operands = NEW_ARRAY(&s->scratch.arena, IrValue *, pack->operands.count);
    for (uint32_t n = 0; n < pack->operands.count; n++) {
        const Bundle *operand = pack->operands.items[n];
        if (operand->scalar)
            operands[n] = operand->lanes[0].value;
        else if (operand->sources.count || operand->insert_count)
            operands[n] = operand_placeholder(s, pack, operand);
        else
            operands[n] = slp_build_constants(s->g, operand);
    }

    IrBlock block = {0};
    slp_build_operation(&(IrBuilder){.fn = &s->scratch, .block = &block}, pack, operands);
    return block_cost(s, &block) * slp_weight(s->g, pack->block);
}

/* What is only used after a loop is extracted there. */
static int extract_weight(const Graph *g, const IrValue *scalar, const IrBlock *block) {
    int weight = 1;
    for (uint32_t n = 0; n < ir_use_count(&g->uses, scalar); n++) {
        const IrValue *user = ir_user(&g->uses, scalar, n);
        if (slp_state(g, user)->kept)
            weight = MAX(weight, slp_weight(g, user->block));
    }
    return MIN(weight, slp_weight(g, block));
}

static int extract_cost(CostModel *s, const Pack *pack) {
    if (!pack->extracted || pack->kind == PACK_REDUCTION || pack->kind == PACK_BUILD)
        return 0;

    int cost = 0;
    for (uint32_t i = 0; i < pack->count; i++) {
        const IrValue *scalar = pack->lanes[i].scalar;
        if (scalar && slp_state(s->g, scalar)->extracted)
            cost += lane_cost(s, IR_EXTRACT, pack->type, pack->count, i) *
                    extract_weight(s->g, scalar, pack->block);
    }
    return cost;
}

static Pack *owner_of(const Graph *g, const IrValue *value) {
    Pack *home = slp_state(g, value)->home;
    return home && home->live ? home : g->owners[value->id];
}

/* A scalar that dies counts for its home, for that of a stand-in which repeats it, or else for the
 * pack that its last user counts for. */
static void credit_dead_scalars(CostModel *s) {
    Graph *g = s->g;
    memset(g->owners, 0, g->fn->value_count * sizeof(Pack *));
    VEC_EACH (stand_in, g->stand_ins) {
        Pack **owner = &g->owners[stand_in.original.value->id];
        if (!slp_is_padding(stand_in.value) && !*owner)
            *owner = owner_of(g, stand_in.value);
    }

    for (uint32_t rank = g->cfg.order.count; rank--;)
        IR_EACH_INST_BACKWARDS (inst, g->cfg.order.items[rank]) {
            Pack *owner = slp_state(g, inst)->kept ? NULL : owner_of(g, inst);
            if (!owner)
                continue;
            owner->cost.scalar +=
                s->target->inst_cost(s->target, inst) * slp_weight(g, inst->block);
            for (uint32_t n = 0; n < inst->arg_count; n++)
                if (!g->owners[inst->args[n]->id])
                    g->owners[inst->args[n]->id] = owner;
        }
}

int64_t slp_own_gain(const Pack *pack) {
    return (int64_t)pack->cost.scalar - pack->cost.vector - pack->cost.extract - pack->cost.operand;
}

static void price_packs(CostModel *s) {
    VEC_EACH (pack, s->g->order) {
        if (!pack->live)
            continue;
        pack->cost.scalar = pack->cost.operand = 0;
        pack->cost.vector = operation_cost(s, pack);
        pack->cost.extract = extract_cost(s, pack);
        VEC_EACH (operand, pack->operands) {
            operand->cost = bundle_cost(s, operand);
            pack->cost.operand += operand->cost;
        }
        if (s->scratch.arena.total > MOST_SCRATCH)
            arena_free(&s->scratch.arena);
    }
    arena_free(&s->arena);
    s->shared = (Table){0};

    credit_dead_scalars(s);
}

/* Its operands may cross a loop's back edge, so their worth is not known when it is met. */
static bool is_fed_by_edges(const Pack *pack) {
    VEC_EACH (need, pack->schedule.needs)
        if (need->kind == PACK_PHI || (need->block != pack->block && need->kind != PACK_LOAD))
            return true;
    return false;
}

/* Of inserting or extracting the pack's results one by one. */
static int64_t results_cost(CostModel *s, IrOp op, const Pack *pack) {
    int64_t cost = 0;
    for (uint32_t i = 0; i < pack->count; i++)
        if (pack->lanes[i].scalar)
            cost += lane_cost(s, op, pack->type, pack->count, i);
    return cost * slp_weight(s->g, pack->block);
}

/* By id: how many operands of live packs take lanes from it. */
static uint32_t *count_users(Graph *g) {
    uint32_t *users = NEW_ARRAY(&g->arena, uint32_t, g->packs.count);
    VEC_EACH (pack, g->order)
        VEC_EACH (need, pack->schedule.needs)
            users[need->id] += pack->live;
    return users;
}

/* Dissolves each pack that loses more, with its share of its inputs, than gathering would cost. */
static bool throttle(CostModel *s) {
    Graph *g = s->g;
    const uint32_t *users = count_users(g);
    int64_t *benefit = NEW_ARRAY(&g->arena, int64_t, g->packs.count);
    bool changed = false;
    VEC_EACH (pack, g->order) {
        if (!pack->live || pack->kind == PACK_LOAD || pack->kind == PACK_PHI)
            continue;
        benefit[pack->id] = slp_own_gain(pack);
        VEC_EACH (need, pack->schedule.needs)
            benefit[pack->id] += benefit[need->id] / users[need->id];

        bool can_go = users[pack->id] && slp_is_lanewise(pack) && !is_fed_by_edges(pack);
        if (benefit[pack->id] >= 0 || !can_go || g->strategy.keep_marginal)
            continue;

        int64_t inserts = results_cost(s, IR_INSERT, pack);
        if (benefit[pack->id] + inserts < (int64_t)MIN(g->options->threshold, 0) * COST_UNIT) {
            slp_dissolve(g, pack, REFUSAL_THROTTLED);
            g->choices_met |= CHOICE_KEEP_MARGINAL;
            benefit[pack->id] = -inserts;
            changed = true;
        }
    }
    return changed;
}

/* Only vectors connect packs. A scalar that one hands to another is there whether or not the other
 * stands, and so is memory. */
void slp_join_to_sources(uint32_t *parts, const Pack *pack) {
    VEC_EACH (operand, pack->operands)
        VEC_EACH (supply, operand->sources)
            if (supply.pack && supply.pack->kind != PACK_LOAD)
                join_sets(parts, supply.pack->id, pack->id);
}

/* Sets each pack's `gain` to that of its connected part, and returns the sum over the parts. */
static int64_t sum_parts(Graph *g) {
    Arena scratch = {0};
    uint32_t *parts = NEW_ARRAY(&scratch, uint32_t, g->packs.count);
    int64_t total = 0, *gains = NEW_ARRAY(&scratch, int64_t, g->packs.count);
    VEC_EACH (pack, g->order)
        if (pack->live)
            slp_join_to_sources(parts, pack);

    VEC_EACH (pack, g->order)
        if (pack->live) {
            gains[set_of(parts, pack->id)] += slp_own_gain(pack);
            total += slp_own_gain(pack);
        }
    VEC_EACH (pack, g->order)
        if (pack->live)
            pack->cost.gain = gains[set_of(parts, pack->id)];
    arena_free(&scratch);
    return total;
}

/* The table knows nothing of idioms or ports, so a strategy may leave close calls to the price. */
static bool pays(Graph *g, int64_t gain) {
    int64_t excess = gain - (int64_t)g->options->threshold * COST_UNIT;
    bool is_close = excess <= 0 && excess > -CLOSE_CALL;
    if (is_close)
        g->choices_met |= CHOICE_KEEP_MARGINAL;
    return excess > 0 || (is_close && g->strategy.keep_marginal);
}

static bool drop_losses(Graph *g) {
    bool changed = false;
    VEC_EACH (pack, g->order) {
        if (pack->kind == PACK_LOAD)
            continue;
        if (!pack->live) { /* Or it would come alive, unweighed, for the scalars that now stay. */
            slp_dissolve(g, pack, REFUSAL_UNUSED);
        } else if (!pays(g, pack->cost.gain)) {
            slp_dissolve(g, pack, REFUSAL_NO_GAIN);
            changed = true;
        }
    }
    return changed;
}

/* Only within a block is a pack sure to come after what it needs. */
static bool serves_alone(const uint32_t *users, const Pack *need, const Pack *pack) {
    return users[need->id] == 1 && need->block == pack->block && slp_is_lanewise(need) &&
           pack->kind != PACK_PHI;
}

/* A root that shares vectors with others must gain by itself: with the packs that serve it alone,
 * and against extracting the lanes that it shares. A close call may ride along. */
static bool drop_riders(CostModel *s) {
    Graph *g = s->g;
    const uint32_t *users = count_users(g);
    int64_t *gains = NEW_ARRAY(&g->arena, int64_t, g->packs.count);
    VEC_EACH (pack, g->order) {
        gains[pack->id] = slp_own_gain(pack);
        VEC_EACH (need, pack->schedule.needs)
            if (pack->live && need->kind != PACK_LOAD)
                gains[pack->id] += serves_alone(users, need, pack)
                                       ? gains[need->id]
                                       : results_cost(s, IR_EXTRACT, need);
    }

    Packs losers = {0};
    VEC_EACH (pack, g->order)
        if (pack->live && !users[pack->id] && !pays(g, gains[pack->id] + CLOSE_CALL))
            VEC_PUSH(&g->arena, losers, pack);
    VEC_EACH (pack, losers) {
        slp_dissolve(g, pack, REFUSAL_NO_GAIN);
        pack->cost.gain = gains[pack->id];
        VEC_EACH (need, pack->schedule.needs)
            if (serves_alone(users, need, pack))
                VEC_PUSH(&g->arena, losers, need);
    }
    return losers.count > 0;
}

int64_t slp_weigh(Graph *g) {
    CostModel s = {.g = g,
                   .target = g->options->target,
                   .load_cost = register_cost(g, IR_LOAD),
                   .step_cost = register_cost(g, IR_XOR),
                   .scratch = {.module = g->module, .value_count = 1}};
    g->owners = arena_take(&g->arena, g->fn->value_count * sizeof(Pack *));

    int64_t gain = 0, first_gain = 0;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        price_packs(&s);
        gain = sum_parts(g);
        first_gain = pass ? first_gain : gain;

        bool throttled = pass == 0 && throttle(&s);
        if (!throttled && !drop_losses(g) && !drop_riders(&s))
            break;
        slp_schedule(g);
        slp_find_live(g);
    }
    arena_free(&s.scratch.arena);
    g->is_salvaged = gain > CLOSE_CALL && first_gain < -CLOSE_CALL;
    return gain;
}
