/* Copies a weighed graph into the record, under the names of the input. */
#include "slp/recorder.h"

/* A store goes by the element that it writes, and a float by a few digits. */
const char *slp_name_of(const Recorder *r, const IrValue *value) {
    Text text = {0};
    value = slp_original(r->g, value);
    if (value->op == IR_CONST && ir_is_float(value->type))
        return arena_format(r->arena, "%g", ir_float_value(value));
    const Access *access = value->op == IR_STORE ? slp_access(r->g, value) : NULL;
    const IrAddress *at = access ? &access->address : NULL;
    if (at && !at->base->sum->term_count && at->offset % (int64_t)at->size == 0) {
        ir_print_operand(&text, &r->names, at->base->sum->root);
        text_format(&text, "[%lld]", (long long)(at->offset / (int64_t)at->size));
    } else {
        ir_print_operand(&text, &r->names, value->op == IR_STORE ? value->args[1] : value);
    }
    return text_finish(&text, r->arena);
}

const char *slp_names_of(const Recorder *r, Some some) {
    if (some.count == 1)
        return slp_name_of(r, some.first);
    return arena_format(r->arena, some.count == 2 ? "%s and %s" : "%s, ..., %s",
                        slp_name_of(r, some.first), slp_name_of(r, some.last));
}

static SlpLane lane_of(const Recorder *r, const IrValue *value, bool negated) {
    if (!value)
        return (SlpLane){0};
    return (SlpLane){slp_name_of(r, value), value->block ? value->span : (Span){0},
                     negated != slp_stood_for(r->g, value).negated};
}

SlpLane *slp_lanes_of(const Recorder *r, const Term *terms, uint32_t count) {
    SlpLane *lanes = NEW_ARRAY(r->arena, SlpLane, count);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = lane_of(r, terms[i].value, terms[i].negated);
    return lanes;
}

static int32_t node_of(Recorder *r, Supply supply) {
    if (supply.pack)
        return r->first_node + (int32_t)supply.pack->id;
    void **known = table_slot(r->arena, &r->vector_nodes, supply.vector->id, NULL, NULL);
    if (!*known) {
        *known = COPY_ARRAY(r->arena, uint32_t, &r->record->nodes.count, 1);
        SlpNode node = {"vector",
                        slp_name_of(r, supply.vector),
                        ir_type_name(r->arena, supply.vector->type),
                        NEW_ARRAY(r->arena, SlpLane, supply.lanes),
                        supply.lanes,
                        .emitted = true};
        for (uint32_t i = 0; i < supply.lanes; i++)
            node.lanes[i].name = arena_format(r->arena, "%s[%u]", node.operation, i);
        VEC_PUSH(r->arena, r->record->nodes, node);
    }
    return *(int32_t *)*known;
}

/* Takes a mask of one source apart into the order and the reuse that it merges. */
static void split_mask(const Recorder *r, SlpOperand *operand, uint32_t source_lanes) {
    int32_t *order = NEW_ARRAY(r->arena, int32_t, source_lanes),
            *reuse = NEW_ARRAY(r->arena, int32_t, operand->lane_count);
    int32_t distinct = 0;
    bool repeats = false, in_order = true;
    memset(order, 0xff, source_lanes * sizeof *order);
    for (uint32_t i = 0; i < operand->lane_count; i++) {
        int32_t lane = operand->mask[i];
        repeats |= lane < 0 || order[lane] >= 0;
        if (lane >= 0 && order[lane] < 0) {
            in_order &= lane == distinct;
            order[lane] = distinct++;
        }
        reuse[i] = lane < 0 ? MASK_UNDEF : order[lane];
    }
    operand->reuse = repeats ? reuse : NULL;
    operand->order = in_order ? NULL : order;
    operand->order_count = in_order ? 0 : source_lanes;
}

static const char *how_built(const Bundle *bundle) {
    if (bundle->scalar)
        return "scalar";
    if (bundle->insert_count)
        return slp_splat_value(bundle) ? "splat" : "gather";
    return !bundle->sources.count ? "constant" : slp_is_identity(bundle) ? "node" : "shuffle";
}

static SlpOperand record_operand(Recorder *r, const Bundle *bundle) {
    SlpOperand operand = {slp_lanes_of(r, bundle->lanes, bundle->count), bundle->count,
                          how_built(bundle), .cost = bundle->cost};
    uint32_t starts[MAX_LANES] = {0}, end = 0;
    VEC_EACH (supply, bundle->sources) {
        starts[operand.sources.count] = end;
        end += supply.lanes;
        VEC_PUSH(r->arena, operand.sources, node_of(r, supply));
    }
    if (end) {
        operand.mask = NEW_ARRAY(r->arena, int32_t, bundle->count);
        for (uint32_t i = 0; i < bundle->count; i++) {
            Origin origin = bundle->origins[i];
            operand.mask[i] =
                origin.source < 0 ? MASK_UNDEF : (int32_t)(starts[origin.source] + origin.lane);
        }
    }
    if (bundle->sources.count == 1 && !bundle->insert_count)
        split_mask(r, &operand, end);
    if (strcmp(operand.how, "gather") == 0)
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
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    VEC_PUSH(r->arena, node->notes, text_finish(&text, r->arena));
}

static const char *blend_mask(const Recorder *r, const Pack *pack) {
    Text mask = {0};
    for (uint32_t i = 0; i < pack->count; i++)
        text_format(&mask, i ? ",%u" : "%u", pack->lanes[i].other ? pack->count + i : i);
    return text_finish(&mask, r->arena);
}

static void add_notes(const Recorder *r, SlpNode *node, const Pack *pack) {
    Some padded = {0}, converted = {0}, repeated = {0};
    IrOp op = pack->forms[0].op;
    for (uint32_t i = 0; i < pack->count && pack->kind == PACK_OPERATION; i++) {
        const IrValue *scalar = pack->lanes[i].scalar;
        if (!scalar)
            continue;
        if (scalar->op != op)
            include(scalar->op == IR_PARAM ? &padded : &converted, scalar);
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
        add_note(r, node, "computing %s again is cheaper than a shuffle",
                 slp_names_of(r, repeated));
    if (pack->kind == PACK_OPERATION && pack->operands.count > 2 && slp_is_lanewise(pack) &&
        ir_op_info[op].properties & OP_ASSOCIATES)
        add_note(r, node, "a chain of %s is one node, so that its %u terms can be matched freely",
                 node->operation, pack->operands.count);
    if (pack->kind == PACK_ALTERNATE)
        add_note(r, node, "both operations run in all lanes, and the mask [%s] picks the results",
                 blend_mask(r, pack));
    if (pack->kind == PACK_PHI && slp_weight(r->g, pack->block) > 1)
        add_note(r, node, "costs inside its loop count %d times", slp_weight(r->g, pack->block));
    if (pack->relaid)
        add_note(r, node, "its lanes are reordered, which makes the shuffles around it cheaper");
    if (pack->refusal)
        add_note(r, node, "given up, as %s", pack->refusal);
}

static const char *const swap_reasons[] = {
    [SWAP_LIKENESS] = "its operands are then more like those of the lane before",
    [SWAP_SPLAT] = "that keeps one value in every lane of an operand: a splat",
    [SWAP_ADJACENT] = "its load then follows that of the lane before in memory",
    [SWAP_OPCODE] = "that keeps one opcode in every lane of an operand",
    [SWAP_BUTTERFLY] =
        "it shares both operands with another lane; crossed, they need one shuffle less",
    [SWAP_MIRROR] = "its predicate is the mirror image of the others'",
};

static SlpNode record_pack(Recorder *r, const Pack *pack) {
    static const char *const kinds[] = {
        [PACK_OPERATION] = "operation", [PACK_ALTERNATE] = "alternate", [PACK_PHI] = "phi",
        [PACK_LOAD] = "load",           [PACK_STORE] = "store",         [PACK_BUILD] = "build",
        [PACK_REDUCTION] = "reduction", [PACK_FOLD] = "fold",           [PACK_SCAN] = "scan"};
    bool whole = pack->kind == PACK_REDUCTION || pack->kind == PACK_BUILD;
    SlpNode node = {
        kinds[pack->kind],
        pack->forms[0].op == IR_CONST ? ir_op_info[pack->lanes[0].scalar->op].spelling
                                      : spell(r, pack->forms[0]),
        ir_type_name(r->arena,
                     whole ? pack->type : ir_vector_type(r->g->module, pack->type, pack->count)),
        NEW_ARRAY(r->arena, SlpLane, pack->count),
        pack->count,
        .scalar_cost = pack->scalar_cost,
        .vector_cost = pack->vector_cost,
        .extract_cost = pack->extract_cost,
        .emitted = pack->live};
    if (pack->kind == PACK_REDUCTION || pack->kind == PACK_FOLD || pack->kind == PACK_SCAN)
        node.operation = arena_format(r->arena, "%s %s", node.operation, node.kind);
    if (pack->kind == PACK_ALTERNATE)
        node.operation = arena_format(r->arena, "%s/%s", node.operation, spell(r, pack->forms[1]));
    for (uint32_t i = 0; i < pack->count; i++) {
        node.lanes[i] = lane_of(r, pack->lanes[i].scalar, false);
        if (pack->lanes[i].swap)
            VEC_PUSH(r->arena, node.swaps, (SlpSwap){i, swap_reasons[pack->lanes[i].swap]});
    }
    VEC_EACH (operand, pack->operands)
        VEC_PUSH(r->arena, node.operands, record_operand(r, operand));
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

/* The scales count a load with its user, but a reader looks for it on the node that loads. */
static void move_load_costs(const Recorder *r, const Pack *pack, uint32_t moved) {
    SlpNode *user = node_at(r, pack);
    VEC_EACH (bundle, pack->operands)
        for (uint32_t i = 0; i < bundle->count; i++) {
            int source = bundle->origins[i].source;
            const Pack *loads = source < 0 ? NULL : bundle->sources.items[source].pack;
            if (!loads || loads->kind != PACK_LOAD)
                continue;
            SlpOperand *operand = &user->operands.items[bundle_index];
            if (strcmp(operand->how, "node") == 0) {
                node_at(r, loads)->vector_cost += operand->cost;
                operand->cost = 0;
            }
            const IrValue *load = bundle->lanes[i].value;
            Fate *fate = slp_fate(r->g, load);
            int cost = load_cost(r->g, load);
            bool credited =
                pack->live ? r->g->owners[load->id] == pack && !fate->kept : !loads->live;
            if (credited && fate->stamp != moved && cost <= user->scalar_cost) {
                fate->stamp = moved;
                user->scalar_cost -= cost;
                node_at(r, loads)->scalar_cost += cost;
            }
        }
}

static void record_seed(Recorder *r, Seed seed) {
    const Pack *root = seed.pack ? seed.pack : seed.bundle->first_home;
    SlpSeed entry = {seed.kind, .node = root ? r->first_node + (int32_t)root->id : SLP_NO_NODE};
    if (seed.pack) {
        entry.lanes = r->record->nodes.items[entry.node].lanes;
        entry.lane_count = root->count;
    } else {
        entry.lanes = slp_lanes_of(r, seed.bundle->lanes, seed.bundle->count);
        entry.lane_count = seed.bundle->count;
    }
    entry.vectorized = root && root->live;
    entry.gain = root ? (int)root->gain : 0;
    if (root && !root->live)
        entry.cause = slp_find_cause(r, root);
    if (root) /* A wish that got no pack of its own says nothing that the other seeds do not. */
        VEC_PUSH(r->arena, r->record->seeds, entry);
}

void slp_record_graph(Graph *g, SlpRecord *record) {
    Recorder r = {g, record, &record->arena, ir_name_values(g->fn, &g->arena),
                  .first_node = (int32_t)record->nodes.count};
    r.given_up = NEW_ARRAY(&g->arena, const Pack *, g->fact_count);
    VEC_EACH (pack, g->packs) {
        VEC_PUSH(r.arena, record->nodes, (SlpNode){0});
        for (uint32_t i = 0; pack->refusal && i < pack->count; i++)
            if (pack->lanes[i].scalar)
                r.given_up[pack->lanes[i].scalar->id] = pack;
    }
    VEC_EACH (pack, g->packs) {
        SlpNode node = record_pack(&r, pack);
        *node_at(&r, pack) = node;
    }
    uint32_t moved = slp_new_stamp(g), in_seed = slp_new_stamp(g);
    VEC_EACH (pack, g->packs)
        move_load_costs(&r, pack, moved);
    VEC_EACH (seed, g->seeds) {
        record_seed(&r, seed);
        for (uint32_t i = 0; seed.pack && i < seed.pack->count; i++)
            slp_fate(g, seed.pack->lanes[i].scalar)->stamp = in_seed;
    }
    if (!r.first_node) /* Later rounds would only find them again. */
        slp_record_near_seeds(&r, in_seed);
}

static SlpRemark describe_change(SlpRecord *record, const SlpChange *change) {
    Arena *arena = &record->arena;
    SlpRemark remark = {.places = {change->span, change->other_span}};
    if (change->kind == CHANGE_UNROLLED)
        remark.text = arena_format(arena, "a loop of %u iterations is unrolled", change->count);
    else if (change->kind == CHANGE_IF_CONVERTED)
        remark.text = arena_format(arena, "%u blocks become one, with selects in place of branches",
                                   change->count);
    else if (change->kind == CHANGE_TABLE)
        remark.text = arena_format(arena, "%u loads from small constant tables need no memory",
                                   change->count);
    else if (change->kind == CHANGE_EVEN_SUM)
        remark.text =
            arena_format(arena, "a sum is flattened into %u weighted terms", change->count);
    else if (change->names[0] && change->names[1])
        remark.text = arena_format(
            arena,
            "%%%s and %%%s are tested for overlap at run time; if they do, the scalar code runs",
            change->names[0], change->names[1]);
    else
        remark.text =
            "two pointers are tested for overlap at run time; if they do, the scalar code runs";
    if (change->kind == CHANGE_OVERLAP_TEST)
        remark.advice = "mark the pointers noalias (restrict in C) to save the test";
    return remark;
}

void slp_record_outcome(SlpRecord *record, const SlpChange *changes, uint32_t change_count,
                        uint32_t chosen) {
    record->plans.items[chosen].chosen = true;
    for (uint32_t i = 0; chosen && i < change_count; i++)
        VEC_PUSH(&record->arena, record->preparations, describe_change(record, &changes[i]));
    for (uint32_t i = 0; !chosen && i < record->nodes.count; i++)
        record->nodes.items[i].emitted = false;
    for (uint32_t i = 0; !chosen && i < record->seeds.count; i++) {
        SlpSeed *seed = &record->seeds.items[i];
        if (seed->vectorized)
            seed->cause =
                (SlpRemark){"as machine code, the vector version is no faster than the scalar one",
                            "force it with a negative --threshold",
                            {seed->lanes[0].span}};
        seed->vectorized = false;
    }
}
