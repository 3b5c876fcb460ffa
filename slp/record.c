/* Copies a weighed graph into the record, and finds the cause for each seed that stays scalar. */
#include "slp/record.h"

#include "base/sort.h"
#include "ir/print.h"
#include "slp/graph.h"

typedef struct {
    Graph *g;
    SlpRecord *record;
    Arena *arena;
    IrNames names;
    int32_t first_node; /* That of pack 0. */
    Table vector_nodes;
    const Pack **given_up; /* By id: the dissolved pack that a scalar was in. */
} Recorder;

static const IrValue *original(const Recorder *r, const IrValue *value) {
    while (slp_facts(r->g, value)->original)
        value = slp_facts(r->g, value)->original;
    return value;
}

/* A store goes by the element that it writes, and a float by a few digits. */
static const char *name_of(const Recorder *r, const IrValue *value) {
    Text text = {0};
    value = original(r, value);
    if (value->op == IR_CONST && ir_is_float(value->type))
        return arena_format(r->arena, "%g", ir_float_value(value));
    const Access *access = value->op == IR_STORE ? slp_facts(r->g, value)->access : NULL;
    const IrAddress *at = access ? &access->address : NULL;
    if (at && !at->base->sum->term_count && at->offset % (int64_t)at->size == 0) {
        ir_print_operand(&text, &r->names, at->base->sum->root);
        text_format(&text, "[%lld]", (long long)(at->offset / (int64_t)at->size));
    } else {
        ir_print_operand(&text, &r->names, value->op == IR_STORE ? value->args[1] : value);
    }
    return text_finish(&text, r->arena);
}

/* Some scalars that a sentence is about. */
typedef struct {
    const IrValue *first, *last;
    uint32_t count;
} Some;

static void include(Some *some, const IrValue *value) {
    *some = (Some){some->count ? some->first : value, value, some->count + 1};
}

static const char *names_of(const Recorder *r, Some some) {
    if (some.count == 1)
        return name_of(r, some.first);
    return arena_format(r->arena, some.count == 2 ? "%s and %s" : "%s, ..., %s",
                        name_of(r, some.first), name_of(r, some.last));
}

static SlpLane lane_of(const Recorder *r, const IrValue *value, bool negated) {
    if (!value)
        return (SlpLane){0};
    return (SlpLane){name_of(r, value), value->block ? value->span : (Span){0},
                     negated != slp_facts(r->g, value)->flipped};
}

static SlpLane *lanes_of(const Recorder *r, const Term *terms, uint32_t count) {
    SlpLane *lanes = NEW_ARRAY(r->arena, SlpLane, count);
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = lane_of(r, terms[i].value, terms[i].negated);
    return lanes;
}

/* "the store on line 12" */
static const char *describe(const Recorder *r, const IrValue *inst) {
    const char *what = ir_op_info[inst->op].spelling;
    if (!inst->span.length)
        return arena_format(r->arena, "a %s", what);
    return arena_format(r->arena, "the %s on line %u", what,
                        source_line(r->record->source, inst->span));
}

static SlpRemark overlap_remark(const Recorder *r, const IrValue *access, const IrValue *obstacle) {
    const Access *own = slp_facts(r->g, access)->access, *other = slp_facts(r->g, obstacle)->access;
    SlpRemark remark = {.places = {access->span, obstacle->span}};
    bool certain = other && other->address.base == own->address.base;
    const char *verb = !other ? "cannot move past" : certain ? "overlaps" : "may overlap";
    remark.text =
        arena_format(r->arena, "%s %s %s", describe(r, access), verb, describe(r, obstacle));
    const IrValue *written = (access->op == IR_STORE || !other ? own : other)->address.base->object;
    if (!other || certain)
        remark.advice = "do all the loads first and all the stores last, with nothing that touches "
                        "them between";
    else if (written && written->op == IR_PARAM)
        remark.advice =
            arena_format(r->arena, "mark %s noalias (restrict in C)", name_of(r, written));
    else
        remark.advice = "pass the pointers as noalias parameters (restrict in C)";
    return remark;
}

static bool is_inserted(const Bundle *bundle, uint32_t lane) {
    return slp_is_variable(bundle->lanes[lane]) && bundle->origins[lane].source < 0;
}

/* The dissolved pack that would have spared a bundle its inserts, if any. */
static const Pack *lost_source(const Recorder *r, const Bundle *bundle) {
    for (uint32_t i = 0; i < bundle->count; i++)
        if (is_inserted(bundle, i) && r->given_up[bundle->lanes[i].value->id])
            return r->given_up[bundle->lanes[i].value->id];
    return NULL;
}

/* Why a bundle has scalars that are inserted one by one. */
static SlpRemark gather_remark(const Recorder *r, const Bundle *bundle) {
    Some inserted = {0};
    for (uint32_t i = 0; i < bundle->count; i++) {
        const IrValue *value = bundle->lanes[i].value;
        if (!is_inserted(bundle, i))
            continue;
        const Access *access = slp_facts(r->g, value)->access,
                     *before = inserted.last ? slp_facts(r->g, inserted.last)->access : NULL;
        if (access && before && access->after && access->address.base == before->address.base &&
            access->address.offset - before->address.offset == (int64_t)access->address.size)
            return overlap_remark(r, value, access->after);
        include(&inserted, value);
    }
    const IrValue *first = inserted.first, *last = inserted.last;
    assert(first);
    SlpRemark remark = {
        .places = {first->block ? first->span : (Span){0}, last->block ? last->span : (Span){0}}};
    const Pack *lost = lost_source(r, bundle);
    const char *why = bundle->refusal ? bundle->refusal : "no other lane is computed alike";
    if (lost) {
        why = arena_format(r->arena, "node #%u was given up, as %s", r->first_node + lost->id,
                           lost->refusal);
        remark.advice = strstr(why, "depend") ? "let no lane wait for the result of another" : NULL;
    } else if (first->op == IR_LOAD) {
        bool is_volatile = first->flags & FLAG_VOLATILE;
        why = is_volatile ? "volatile loads stay scalar" : "the addresses are not adjacent";
        remark.advice = is_volatile ? NULL : "keep the values next to each other in memory";
    } else if (!first->block) {
        why = "arguments arrive as scalars";
        remark.advice = "pass the values in an array or a vector";
    } else if (!slp_is_packable(first)) {
        why = arena_format(r->arena, "a %s has no vector form", ir_op_info[first->op].spelling);
    }
    remark.text =
        arena_format(r->arena, "%s must be inserted lane by lane: %s", names_of(r, inserted), why);
    return remark;
}

static int32_t node_of(Recorder *r, Supply supply) {
    if (supply.pack)
        return r->first_node + (int32_t)supply.pack->id;
    void **known = table_slot(r->arena, &r->vector_nodes, supply.vector->id, NULL, NULL);
    if (!*known) {
        *known = COPY_ARRAY(r->arena, uint32_t, &r->record->nodes.count, 1);
        SlpNode node = {"vector",
                        name_of(r, supply.vector),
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
    SlpOperand operand = {lanes_of(r, bundle->lanes, bundle->count), bundle->count,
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
        operand.remark = gather_remark(r, bundle);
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

static void add_notes(const Recorder *r, SlpNode *node, const Pack *pack) {
    Some padded = {0}, converted = {0}, repeated = {0};
    IrOp op = pack->forms[0].op;
    for (uint32_t i = 0; i < pack->count && pack->kind == PACK_OPERATION; i++) {
        const IrValue *scalar = pack->lanes[i].scalar;
        if (!scalar)
            continue;
        if (scalar->op != op)
            include(scalar->op == IR_PARAM ? &padded : &converted, scalar);
        else if (slp_facts(r->g, scalar)->original && !slp_facts(r->g, scalar)->flipped)
            include(&repeated, scalar);
    }
    if (padded.count)
        add_note(r, node, "the %s only pads %s: an identity leaves the value as it is",
                 node->operation, names_of(r, padded));
    if (converted.count)
        add_note(r, node, "the %s of %s is rewritten as %s, so that all lanes are alike",
                 ir_op_info[converted.first->op].spelling, names_of(r, converted), node->operation);
    if (repeated.count)
        add_note(r, node, "computing %s again is cheaper than a shuffle", names_of(r, repeated));
    if (pack->kind == PACK_OPERATION && pack->operands.count > 2 && slp_is_lanewise(pack) &&
        ir_op_info[op].properties & OP_ASSOCIATES)
        add_note(r, node, "a chain of %s is one node, so that its %u terms can be matched freely",
                 node->operation, pack->operands.count);
    if (pack->kind == PACK_PHI && slp_weight(r->g, pack->block) > 1)
        add_note(r, node, "costs inside its loop count %d times", slp_weight(r->g, pack->block));
    if (pack->relaid)
        add_note(r, node, "its lanes are reordered, which makes the shuffles around it cheaper");
    if (pack->refusal)
        add_note(r, node, "given up, as %s", pack->refusal);
}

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
            VEC_PUSH(r->arena, node.swaps, (SlpSwap){i, pack->lanes[i].swap});
    }
    VEC_EACH (operand, pack->operands)
        VEC_PUSH(r->arena, node.operands, record_operand(r, operand));
    add_notes(r, &node, pack);
    return node;
}

static SlpNode *node_at(const Recorder *r, const Pack *pack) {
    return &r->record->nodes.items[r->first_node + (int32_t)pack->id];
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
            Facts *facts = slp_facts(r->g, bundle->lanes[i].value);
            int cost = load_cost(r->g, bundle->lanes[i].value);
            bool credited = pack->live ? facts->owner == pack && !facts->kept : !loads->live;
            if (credited && facts->stamp != moved && cost <= user->scalar_cost) {
                facts->stamp = moved;
                user->scalar_cost -= cost;
                node_at(r, loads)->scalar_cost += cost;
            }
        }
}

/* The dearest gather within a few nodes of `root`. One that only stands in for a node that did not
 * pay is a symptom, and yields to any gather behind it. */
static const SlpOperand *worst_gather(const Recorder *r, const Pack *root) {
    enum { REACH = 64 };
    const Pack *queue[REACH] = {root};
    const SlpOperand *worst = NULL;
    int worst_rank = -1;
    for (uint32_t at = 0, count = 1; at < count; at++)
        VEC_EACH (bundle, queue[at]->operands) {
            const SlpOperand *operand = &node_at(r, queue[at])->operands.items[bundle_index];
            const Pack *lost = lost_source(r, bundle);
            bool symptom = lost && lost->vector_cost;
            int rank = symptom ? 0 : operand->cost + 1;
            if (operand->remark.text && rank > worst_rank) {
                worst = operand;
                worst_rank = rank;
            }
            if (symptom && count < REACH)
                queue[count++] = lost;
            VEC_EACH (source, bundle->sources)
                if (source.pack && count < REACH)
                    queue[count++] = source.pack;
        }
    return worst;
}

static SlpRemark find_cause(const Recorder *r, const Pack *root) {
    const SlpOperand *gather = worst_gather(r, root);
    const IrValue *first = root->lanes[0].scalar;
    SlpRemark cause =
        gather ? gather->remark : (SlpRemark){.places = {first ? first->span : (Span){0}}};
    const char *why = root->refusal ? root->refusal : "no vector code uses it";
    cause.text = gather ? arena_format(r->arena, "%s; %s", why, gather->remark.text) : why;
    if (!cause.advice)
        cause.advice =
            "give each lane more work of the same kind, or force it with a negative --threshold";
    return cause;
}

static void record_seed(Recorder *r, Seed seed) {
    const Pack *root = seed.pack ? seed.pack : seed.bundle->first_home;
    SlpSeed entry = {seed.kind, .node = root ? r->first_node + (int32_t)root->id : SLP_NO_NODE};
    if (seed.pack) {
        entry.lanes = r->record->nodes.items[entry.node].lanes;
        entry.lane_count = root->count;
    } else {
        entry.lanes = lanes_of(r, seed.bundle->lanes, seed.bundle->count);
        entry.lane_count = seed.bundle->count;
    }
    entry.vectorized = root && root->live;
    entry.gain = root ? (int)root->gain : 0;
    if (root && !root->live)
        entry.cause = find_cause(r, root);
    if (root) /* A wish that got no pack of its own says nothing that the other seeds do not. */
        VEC_PUSH(r->arena, r->record->seeds, entry);
}

static int compare_stores(const void *a, const void *b, const void *g) {
    IrAddress x = slp_facts(g, ((const Term *)a)->value)->access->address,
              y = slp_facts(g, ((const Term *)b)->value)->access->address;
    return x.base != y.base ? (x.base->id < y.base->id ? -1 : 1)
                            : (x.offset > y.offset) - (x.offset < y.offset);
}

static void add_refused_seed(Recorder *r, const char *kind, const Term *terms, uint32_t count,
                             SlpRemark cause) {
    VEC_PUSH(r->arena, r->record->seeds,
             (SlpSeed){kind, lanes_of(r, terms, count), count, SLP_NO_NODE, .cause = cause});
}

/* Adjacent stores that never became a run, because something stands between them. */
static void record_parted_stores(Recorder *r, const IrBlock *block, uint32_t in_seed) {
    Graph *g = r->g;
    Terms stores = {0};
    IR_EACH_INST (inst, block)
        if (inst->op == IR_STORE && slp_facts(g, inst)->access &&
            slp_facts(g, inst)->stamp != in_seed && slp_is_lane_type(inst->args[0]->type))
            VEC_PUSH(&g->arena, stores, (Term){inst, false});
    sort_items(stores.items, stores.count, sizeof(Term), compare_stores, g);
    for (uint32_t start = 0, end = 1; start < stores.count; start = end++) {
        const Access *first = slp_facts(g, stores.items[start].value)->access, *earliest = first;
        for (; end < stores.count && end - start < MAX_PACK_LANES; end++) {
            const Access *next = slp_facts(g, stores.items[end].value)->access;
            if (next->address.base != first->address.base ||
                next->address.offset !=
                    first->address.offset + (int64_t)((end - start) * first->address.size))
                break;
            earliest = next->latest < earliest->latest ? next : earliest;
        }
        if (end - start > 1 && earliest->before)
            add_refused_seed(r, "stores", stores.items + start, end - start,
                             overlap_remark(r, earliest->inst, earliest->before));
    }
}

static bool is_ordered_float_sum(const IrValue *value) {
    return (value->op == IR_FADD || value->op == IR_FMA) && !(value->flags & FLAG_REASSOC) &&
           !ir_is_vector(value->type);
}

/* Chains of float additions that would be reductions if they could be regrouped. */
static void record_ordered_sums(Recorder *r, const IrBlock *block) {
    Graph *g = r->g;
    uint32_t in_chain = slp_new_stamp(g);
    for (IrValue *root = block->last; root; root = root->prev) {
        uint32_t length = 0;
        IrValue *first = root;
        for (IrValue *link = root; link && is_ordered_float_sum(link) && slp_facts(g, link)->kept &&
                                   slp_facts(g, link)->stamp != in_chain;
             length++) {
            slp_facts(g, first = link)->stamp = in_chain;
            link = NULL;
            for (uint32_t n = first->op == IR_FMA ? 2 : 0; n < first->arg_count; n++)
                if (is_ordered_float_sum(first->args[n]) &&
                    ir_use_count(&g->uses, first->args[n]) == 1)
                    link = first->args[n];
        }
        if (length >= 3)
            add_refused_seed(
                r, "reduction", &(Term){root, false}, 1,
                (SlpRemark){"a float sum rounds differently in another order, so it needs reassoc",
                            "put reassoc on each fadd (-ffast-math in C)",
                            {first->span, root->span}});
    }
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
            slp_facts(g, seed.pack->lanes[i].scalar)->stamp = in_seed;
    }
    VEC_EACH (block, g->cfg.order)
        if (!block->fallback && !r.first_node)
            record_parted_stores(&r, block, in_seed);
    VEC_EACH (block, g->cfg.order)
        if (!block->fallback && !r.first_node)
            record_ordered_sums(&r, block);
}

static SlpRemark describe_change(SlpRecord *record, const SlpChange *change) {
    Arena *arena = &record->arena;
    SlpRemark remark = {.places = {change->span, change->other_span}};
    if (change->kind == CHANGE_UNROLLED)
        remark.text = arena_format(arena, "a loop of %u iterations is unrolled", change->count);
    else if (change->kind == CHANGE_IF_CONVERTED)
        remark.text = arena_format(arena, "%u blocks become one, with selects in place of branches",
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
