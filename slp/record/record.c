/* Copies a weighed graph into the record.
 *
 * Each part that the cost model accepted or refused as a whole becomes a graph of nodes, with loads
 * of its own. So a seed's gain is the difference of the costs that are shown for its graph. */
#include "ir/mask.h"
#include "ir/print.h"
#include "slp/alternate.h"
#include "slp/cost.h"
#include "slp/extend/extend.h"
#include "slp/record/recorder.h"
#include "slp/schedule.h"
#include "slp/seeds.h"
#include "slp/shuffle_builder.h"

static SlpNode record_pack(Recorder *r, const Pack *pack);

static SlpNode *node_at(const Recorder *r, int32_t index) {
    return &r->record->nodes.items[index];
}

static SlpNode record_input_vector(const Recorder *r, Supply supply) {
    SlpNode node = {"vector", slp_name_of(r, supply.vector),
                    ir_type_name(r->arena, supply.vector->type),
                    NEW_ARRAY(r->arena, SlpLane, supply.lanes), .lane_count = supply.lanes};
    for (uint32_t i = 0; i < supply.lanes; i++)
        node.lanes[i].name = arena_format(r->arena, "%s[%u]", node.operation, i);
    return node;
}

/* A load or a vector of the input gets a node in each part that uses it. */
static int32_t node_of(Recorder *r, const Pack *user, Supply supply) {
    if (supply.pack && supply.pack->kind != PACK_LOAD)
        return r->nodes[supply.pack->id];

    uint32_t id = supply.pack ? supply.pack->id : ~supply.vector->id;
    uint64_t key = (uint64_t)set_of(r->sets, user->id) << 32 | id;
    void **known = table_at(&r->g->arena, &r->leaves, key);
    if (!*known) {
        *known = COPY_ARRAY(&r->g->arena, uint32_t, &r->record->nodes.count, 1);
        SlpNode node = supply.pack ? record_pack(r, supply.pack) : record_input_vector(r, supply);
        node.emitted = user->live;
        VEC_PUSH(r->arena, r->record->nodes, node);
    }
    return *(int32_t *)*known;
}

/* Copies the two masks that the shuffle builder merged, leaving out one that does nothing. */
static void record_masks(const Recorder *r, SlpOperand *operand, const Bundle *bundle) {
    uint32_t distinct = bundle->distinct_count, source_lanes = bundle->sources.items[0].lanes;
    if (distinct < bundle->count)
        operand->reuse = COPY_ARRAY(r->arena, int32_t, bundle->reuse, bundle->count);
    if (ir_mask_is_identity(bundle->reorder, distinct, source_lanes) ||
        ir_mask_is_prefix(bundle->reorder, distinct, source_lanes))
        return;

    operand->reorder = COPY_ARRAY(r->arena, int32_t, bundle->reorder, distinct);
    operand->reorder_count = distinct;

    int32_t padded[MAX_LANES];
    for (uint32_t k = 0; k < MAX_LANES; k++)
        padded[k] = k < distinct ? bundle->reorder[k] : MASK_UNDEF;
    operand->order = NEW_ARRAY(r->arena, int32_t, MAX(source_lanes, distinct));
    operand->order_count = source_lanes;
    ir_mask_invert(operand->order, padded, MAX(source_lanes, distinct));
}

static const char *how_built(const Bundle *bundle) {
    if (bundle->scalar)
        return "scalar";
    if (bundle->insert_count)
        return slp_splat_value(bundle) ? "splat" : "gather";
    return !bundle->sources.count ? "constant" : slp_is_identity(bundle) ? "node" : "shuffle";
}

static SlpOperand record_operand(Recorder *r, const Pack *user, const Bundle *bundle) {
    SlpOperand operand = {slp_lanes_of(r, bundle->lanes, bundle->count), bundle->count,
                          how_built(bundle), .cost = bundle->cost};
    VEC_EACH (supply, bundle->sources)
        VEC_PUSH(r->arena, operand.sources, node_of(r, user, supply));
    if (bundle->sources.count) {
        operand.mask = NEW_ARRAY(r->arena, int32_t, bundle->count);
        slp_flat_mask(operand.mask, bundle, 1);
    }

    if (bundle->sources.count == 1 && !bundle->insert_count)
        record_masks(r, &operand, bundle);
    if (slp_is_gather(bundle))
        operand.remark = slp_gather_remark(r, bundle);
    return operand;
}

static const char *spell(const Recorder *r, Form form) {
    const char *op = ir_op_info[form.op].spelling;
    return form.op == IR_ICMP || form.op == IR_FCMP
               ? arena_format(r->arena, "%s %s", op, ir_predicate_spelling[form.predicate])
               : op;
}

PRINTF_LIKE(3) static void add_note(const Recorder *r, SlpNode *node, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    VEC_PUSH(r->arena, node->notes, arena_vformat(r->arena, format, arguments));
    va_end(arguments);
}

static void add_notes(const Recorder *r, SlpNode *node, const Pack *pack) {
    Some padded = {0}, converted = {0}, repeated = {0};
    IrOp op = pack->forms[0].op;
    for (uint32_t i = 0; i < pack->count && pack->kind == PACK_OPERATION; i++) {
        const IrValue *scalar = pack->lanes[i].scalar;
        if (!scalar)
            continue;
        if (scalar->op != op)
            include(slp_is_padding(scalar) ? &padded : &converted, scalar);
        else if (slp_stood_for(r->g, scalar).value && !slp_stood_for(r->g, scalar).negated)
            include(&repeated, scalar);
    }
    if (padded.count)
        add_note(r, node, "padded with an identity, the %s leaves %s unchanged", node->operation,
                 slp_names_of(r, padded));
    if (converted.count)
        add_note(r, node, "the %s of %s is rewritten as %s, so that all lanes are alike",
                 ir_op_info[converted.first->op].spelling, slp_names_of(r, converted),
                 node->operation);
    if (repeated.count)
        add_note(r, node,
                 slp_info(r->g, slp_original(r->g, repeated.first))->is_counter
                     ? "%s is computed again, so that the loop counter stays scalar"
                     : "computing %s again is cheaper than a shuffle",
                 slp_names_of(r, repeated));
    if (pack->kind == PACK_OPERATION && pack->operands.count > 2 && slp_is_lanewise(pack) &&
        ir_op_info[op].properties & OP_ASSOCIATES)
        add_note(r, node, "a chain of %s is one node, so that its %u terms can be matched freely",
                 node->operation, pack->operands.count);
    if (pack->kind == PACK_ALTERNATE) {
        int32_t mask[MAX_LANES];
        slp_blend_mask(mask, pack);
        add_note(r, node, "both operations run in all lanes, and the mask [%s] picks the results",
                 ir_mask_text(r->arena, mask, pack->count));
    }
    bool is_root =
        pack->kind == PACK_PHI || pack->kind == PACK_STORE || pack->kind == PACK_REDUCTION;
    if (is_root && slp_weight(r->g, pack->block) > 1)
        add_note(r, node, "costs inside its loop count %d times", slp_weight(r->g, pack->block));
    if (pack->relaid)
        add_note(r, node, "its lanes are reordered, which makes the shuffles around it cheaper");
    if (pack->refusal)
        add_note(r, node, "given up, as %s", slp_refusals[pack->refusal].sentence);
}

static const Wording swap_reasons[] = {
    [SWAP_SPLAT] = {"splat", "that keeps one value in every lane of an operand: a splat"},
    [SWAP_ADJACENT] = {"adjacency", "its load then follows that of the lane before in memory"},
    [SWAP_OPCODE] = {"opcode", "that keeps one opcode in every lane of an operand"},
    [SWAP_LOOK_AHEAD] =
        {"look-ahead",
         "looking ahead, the sources of its operands then match those of the lane before"},
    [SWAP_MIRROR] = {"mirror", "its predicate is the mirror image of the others'"},
    [SWAP_SHAPE] =
        {"shape", "its operands are then more like those of the lane before, as whole expressions"},
    [SWAP_SIGN] = {"sign", "that keeps the negated terms in one operand"},
    [SWAP_SLIDE] = {"slide", "one operand is then the other, slid by a lane"},
    [SWAP_BUTTERFLY] =
        {"butterfly",
         "it shares both operands with another lane; crossed, they need one shuffle less"},
};

static SlpNode record_pack(Recorder *r, const Pack *pack) {
    static const char *const kinds[] = {[PACK_OPERATION] = "operation",
                                        [PACK_ALTERNATE] = "alternate",
                                        [PACK_PHI] = "phi",
                                        [PACK_LOAD] = "load",
                                        [PACK_STORE] = "store",
                                        [PACK_BUILD] = "build",
                                        [PACK_REDUCTION] = "reduction",
                                        [PACK_GROUPED_REDUCTION] = "fold",
                                        [PACK_SCAN] = "scan"};
    bool whole = pack->kind == PACK_REDUCTION || pack->kind == PACK_BUILD;
    SlpNode node = {
        kinds[pack->kind],
        pack->forms[0].op == IR_CONST ? ir_op_info[pack->lanes[0].scalar->op].spelling
                                      : spell(r, pack->forms[0]),
        ir_type_name(r->arena,
                     whole ? pack->type : ir_vector_type(r->g->module, pack->type, pack->count)),
        NEW_ARRAY(r->arena, SlpLane, pack->count),
        pack->count,
        .scalar_cost = pack->cost.scalar,
        .vector_cost = pack->cost.vector,
        .extract_cost = pack->cost.extract,
        .emitted = pack->live};
    if (pack->kind == PACK_REDUCTION || pack->kind == PACK_GROUPED_REDUCTION ||
        pack->kind == PACK_SCAN)
        node.operation = arena_format(r->arena, "%s %s", node.operation, node.kind);
    if (pack->kind == PACK_ALTERNATE)
        node.operation = arena_format(r->arena, "%s/%s", node.operation, spell(r, pack->forms[1]));
    for (uint32_t i = 0; i < pack->count; i++) {
        node.lanes[i] = slp_lane_of(r, (Term){pack->lanes[i].scalar, false});
        node.lanes[i].other = pack->lanes[i].other;
        Wording reason = swap_reasons[pack->lanes[i].swap];
        if (reason.id)
            VEC_PUSH(r->arena, node.swaps, (SlpSwap){i, reason.sentence, reason.id});
    }
    VEC_EACH (operand, pack->operands)
        VEC_PUSH(r->arena, node.operands, record_operand(r, pack, operand));
    add_notes(r, &node, pack);
    return node;
}

static int load_cost(const Graph *g, const IrValue *load) {
    const IrTarget *target = g->options->target;
    const IrValue *pointer = load->args[0];
    bool dies_too = pointer->op == IR_GEP && ir_use_count(&g->uses, pointer) == 1;
    return (target->inst_cost(target, load) + (dies_too ? target->inst_cost(target, pointer) : 0)) *
           slp_weight(g, load->block);
}

/* The cost model counts a load with its user, but a reader looks for it on the node that loads. */
static void move_load_costs(const Recorder *r, const Pack *pack, uint32_t operand_index) {
    const Bundle *bundle = pack->operands.items[operand_index];
    SlpNode *user = node_at(r, r->nodes[pack->id]);
    SlpOperand *operand = &user->operands.items[operand_index];
    for (uint32_t i = 0; i < bundle->count; i++) {
        int source = slp_origin(bundle, i).source;
        const Pack *loads = source < 0 ? NULL : bundle->sources.items[source].pack;
        if (!loads || loads->kind != PACK_LOAD)
            continue;

        SlpNode *loader = node_at(r, operand->sources.items[source]);
        if (strcmp(operand->how, "node") == 0) {
            loader->vector_cost += operand->cost;
            operand->cost = 0;
        }

        const IrValue *load = bundle->lanes[i].value;
        int cost = load_cost(r->g, load);
        bool credited = pack->live ? r->g->owners[load->id] == pack && !slp_state(r->g, load)->kept
                                   : !loads->live;
        if (credited && !(r->noted[load->id] & NOTED_MOVED) && cost <= user->scalar_cost) {
            r->noted[load->id] |= NOTED_MOVED;
            user->scalar_cost -= cost;
            loader->scalar_cost += cost;
        }
    }
}

/* Others were dissolved before their parts were weighed. */
static bool was_weighed(const Pack *pack) {
    return pack->kind != PACK_LOAD && (pack->live || pack->refusal == REFUSAL_NO_GAIN);
}

static void find_parts(Recorder *r) {
    Graph *g = r->g;
    r->sets = NEW_ARRAY(&g->arena, uint32_t, g->packs.count);
    r->parts = NEW_ARRAY(&g->arena, Part, g->packs.count);
    VEC_EACH (pack, g->packs)
        if (was_weighed(pack))
            slp_join_to_sources(r->sets, pack);

    VEC_EACH (pack, g->packs) {
        if (!was_weighed(pack))
            continue;
        Part *part = slp_part_of(r, pack);
        VEC_PUSH(&g->arena, part->packs, pack);
        part->gain += (int)slp_own_gain(pack);
        part->is_shown |= pack->live;
    }
}

static void record_nodes(Recorder *r) {
    Packs shown = {0};
    r->nodes = NEW_ARRAY(&r->g->arena, int32_t, r->g->packs.count);
    VEC_EACH (pack, r->g->packs) {
        r->nodes[pack->id] = SLP_NO_NODE;
        if (!slp_part_of(r, pack)->is_shown)
            continue;
        r->nodes[pack->id] = (int32_t)r->record->nodes.count;
        VEC_PUSH(r->arena, r->record->nodes, (SlpNode){0});
        VEC_PUSH(&r->g->arena, shown, pack);
    }

    VEC_EACH (pack, shown) {
        SlpNode node = record_pack(r, pack);
        *node_at(r, r->nodes[pack->id]) = node;
        for (uint32_t n = 0; n < pack->operands.count; n++)
            move_load_costs(r, pack, n);
    }
}

/* Seeds. */

static const Pack *root_of(Seed seed) {
    return seed.pack ? seed.pack : seed.bundle->first_home;
}

/* Whether the first two lanes do the same work on data: on floats, or on what is loaded. */
static bool works_on_data(const Graph *g, const Bundle *bundle) {
    const IrValue *first = bundle->lanes[0].value, *second = bundle->lanes[1].value;
    if (!first || !second || !ir_op_is(first->op, OP_LANEWISE) || first->op != second->op)
        return false;
    const ScalarInfo *a = slp_info(g, first), *b = slp_info(g, second);
    return ir_is_float(first->type) || (a->anchor && b->anchor && a->shape == b->shape);
}

/* An optional seed is only a guess. Loop counters and the like are not worth a word. */
static bool is_fair_guess(const Graph *g, const Bundle *lanes, const Pack *root) {
    if (root->kind != PACK_PHI)
        return works_on_data(g, lanes);
    VEC_EACH (operand, root->operands)
        if (works_on_data(g, operand))
            return true;
    return false;
}

static bool *split_flag(const Recorder *r, uint32_t store_id) {
    return table_get(&r->record->piece.refused_runs, store_id);
}

static bool is_part_of_split_run(const Recorder *r, const Pack *stores) {
    const bool *is_split = split_flag(r, stores->lanes[0].scalar->id);
    return is_split && *is_split;
}

/* A retry finds the seeds of the first try again. */
static bool is_news(const Recorder *r, Seed seed, bool is_retry) {
    const Pack *root = root_of(seed);
    if (!root || root->live)
        return root != NULL;
    if (is_retry)
        return is_part_of_split_run(r, root);
    return seed.pack || (was_weighed(root) && is_fair_guess(r->g, seed.bundle, root));
}

/* Where a retry has vectorized a part of a run of stores, the parts take the run's place. */
static void drop_split_runs(const Recorder *r) {
    SlpRecord *record = r->record;
    VEC_EACH (seed, r->g->seeds)
        for (uint32_t i = 0; seed.pack->live && i < seed.pack->count; i++)
            if (split_flag(r, seed.pack->lanes[i].scalar->id))
                *split_flag(r, seed.pack->lanes[i].scalar->id) = true;

    uint32_t kept = record->piece.first_seed;
    for (uint32_t i = kept; i < record->seeds.count; i++) {
        SlpSeed seed = record->seeds.items[i];
        const bool *is_split = seed.vectorized ? NULL : split_flag(r, seed.lanes[0].id);
        if (!is_split || !*is_split)
            record->seeds.items[kept++] = seed;
        else if (seed.node != SLP_NO_NODE)
            add_note(r, node_at(r, seed.node), "its stores were then tried in shorter runs");
    }
    record->seeds.count = kept;
}

static void record_seed(const Recorder *r, Seed seed) {
    const Pack *root = root_of(seed);
    SlpSeed entry = {seed.kind,
                     .node = r->nodes[root->id],
                     .vectorized = root->live,
                     .gain = slp_part_of(r, root)->gain,
                     .weight = slp_weight(r->g, root->block),
                     .cause = slp_find_cause(r, root)};
    /* A vector that slpc built is known by what goes into it. */
    const Bundle *bundle = seed.pack ? NULL : seed.bundle;
    if (root->kind == PACK_BUILD && !root->lanes[0].scalar->name)
        bundle = root->operands.items[0];

    entry.lane_count = bundle ? bundle->count : root->count;
    entry.lanes = NEW_ARRAY(r->arena, SlpLane, entry.lane_count);
    for (uint32_t i = 0; i < entry.lane_count; i++)
        entry.lanes[i] =
            slp_lane_of(r, bundle ? bundle->lanes[i] : (Term){root->lanes[i].scalar, false});
    VEC_PUSH(r->arena, r->record->seeds, entry);

    if (root->kind != PACK_STORE || root->live)
        return;
    bool *is_split = NEW(r->arena, bool);
    for (uint32_t i = 0; i < entry.lane_count; i++)
        table_put(r->arena, &r->record->piece.refused_runs, entry.lanes[i].id, is_split);
}

static void note_scalars(const Recorder *r, const Pack *pack) {
    for (uint32_t i = 0; i < pack->count; i++) {
        const IrValue *scalar = pack->lanes[i].scalar;
        if (!scalar)
            continue;
        r->noted[scalar->id] |= NOTED_IN_GRAPH;
        if (pack->refusal && !slp_is_padding(scalar))
            r->given_up[slp_original(r->g, scalar)->id] = pack;
    }

    VEC_EACH (operand, pack->operands)
        for (uint32_t i = 0; i < operand->count; i++)
            if (operand->lanes[i].value)
                r->noted[operand->lanes[i].value->id] |= NOTED_IN_GRAPH;
}

void slp_record_graph(Graph *g, SlpRecord *record, bool is_retry) {
    Recorder r = {g, record, &record->arena, NEW_ARRAY(&g->arena, const Pack *, g->value_capacity),
                  .noted = NEW_ARRAY(&g->arena, uint8_t, g->value_capacity)};
    if (!g->packs.count)
        slp_find_live(g); /* Nothing was planned, so this has not been asked yet. */
    VEC_EACH (pack, g->packs)
        note_scalars(&r, pack);
    find_parts(&r);

    if (is_retry) {
        drop_split_runs(&r);
    } else {
        record->piece.first_seed = record->seeds.count;
        record->piece.refused_runs = (Table){0};
        slp_number_copies(&r);
    }

    VEC(Seed) seeds = {0};
    VEC_EACH (seed, g->seeds)
        if (is_news(&r, seed, is_retry)) {
            VEC_PUSH(&g->arena, seeds, seed);
            slp_part_of(&r, root_of(seed))->is_shown = was_weighed(root_of(seed));
        }
    record_nodes(&r);
    VEC_EACH (seed, seeds)
        record_seed(&r, seed);
    if (!is_retry)
        slp_record_near_seeds(&r);
}
