/* Finds why scalars were gathered or a seed stayed scalar, and what would change it. This runs only
 * for a record, after the decisions, so the vectorizer itself keeps just a short refusal. */
#include "base/sort.h"
#include "slp/recorder.h"

enum { LEAST_STEPS = 3 }; /* Of a chain or a stride that is worth a remark. */

/* "the store on line 12" */
static const char *describe(const Recorder *r, const IrValue *inst) {
    const char *what = ir_op_info[inst->op].spelling;
    if (!inst->span.length)
        return arena_format(r->arena, "a %s", what);
    return arena_format(r->arena, "the %s on line %u", what,
                        source_line(r->record->source, inst->span));
}

static SlpRemark overlap_remark(const Recorder *r, const IrValue *access, const IrValue *obstacle) {
    const Access *own = slp_access(r->g, access), *other = slp_access(r->g, obstacle);
    SlpRemark remark = {.places = {access->span, obstacle->span}};
    bool certain = other && other->address.base == own->address.base;
    const char *verb = !other ? "cannot move past" : certain ? "overlaps" : "may overlap";
    remark.text =
        arena_format(r->arena, "%s %s %s", describe(r, access), verb, describe(r, obstacle));
    const IrValue *written = (access->op == IR_STORE || !other ? own : other)->address.base->object;
    const IrValue *callee = obstacle->op == IR_CALL ? obstacle->args[0] : NULL;
    if (callee && callee->op == IR_ADDRESS && strncmp(callee->global->name, "sqrt", 4) == 0)
        remark.advice = "compile with -fno-math-errno, which makes a square root an instruction";
    else if (callee)
        remark.advice = "move the call before or after all the accesses, or inline it";
    else if (!other || certain)
        remark.advice = "do all the loads first and all the stores last, with nothing that touches "
                        "them between";
    else if (written && written->op == IR_PARAM)
        remark.advice =
            arena_format(r->arena, "mark %s noalias (restrict in C)", slp_name_of(r, written));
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

SlpRemark slp_gather_remark(const Recorder *r, const Bundle *bundle) {
    Some inserted = {0};
    for (uint32_t i = 0; i < bundle->count; i++) {
        const IrValue *value = bundle->lanes[i].value;
        if (!is_inserted(bundle, i))
            continue;
        const Access *access = slp_access(r->g, value),
                     *before = inserted.last ? slp_access(r->g, inserted.last) : NULL;
        if (access && before && access->after && access->address.base == before->address.base &&
            access->address.offset - before->address.offset == (int64_t)access->address.size)
            return overlap_remark(r, value, access->after->inst);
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
        why = arena_format(r->arena, "this %s has no vector form", ir_op_info[first->op].spelling);
    }
    remark.text = arena_format(r->arena, "%s must be inserted lane by lane: %s",
                               slp_names_of(r, inserted), why);
    return remark;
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

SlpRemark slp_find_cause(const Recorder *r, const Pack *root) {
    const SlpOperand *gather = worst_gather(r, root);
    const IrValue *first = root->lanes[0].scalar;
    SlpRemark cause =
        gather ? gather->remark : (SlpRemark){.places = {first ? first->span : (Span){0}}};
    const char *why = root->refusal ? root->refusal : "no vector code uses it";
    if (strstr(why, "pay"))
        why = arena_format(r->arena, "%s (gain %g)", why, (double)root->gain / COST_UNIT);
    cause.text = gather ? arena_format(r->arena, "%s; %s", why, gather->remark.text) : why;
    if (!gather && root->extract_cost)
        cause.text =
            arena_format(r->arena, "%s; scalar code needs its lanes, which must be extracted", why);
    if (!cause.advice)
        cause.advice =
            "give each lane more work of the same kind, or force it with a negative --threshold";
    return cause;
}

/* Near seeds: what a reader would take for a seed. */

static void add_refused_seed(Recorder *r, const char *kind, const Term *terms, uint32_t count,
                             SlpRemark cause) {
    VEC_PUSH(r->arena, r->record->seeds,
             (SlpSeed){kind, slp_lanes_of(r, terms, count), count, SLP_NO_NODE, .cause = cause});
}

static const Access *access_of(const Graph *g, Term store) {
    return slp_access(g, store.value);
}

/* The stores of a lane type that no seed has taken. */
static Terms find_lone_stores(Graph *g, const IrBlock *block, uint32_t in_seed, bool is_volatile) {
    Terms stores = {0};
    IR_EACH_INST (inst, block)
        if (inst->op == IR_STORE && !slp_access(g, inst) == is_volatile &&
            slp_fate(g, inst)->stamp != in_seed && slp_is_lane_type(inst->args[0]->type))
            VEC_PUSH(&g->arena, stores, (Term){inst, false});
    return stores;
}

static int compare_stores(const void *a, const void *b, const void *g) {
    return slp_compare_accesses(access_of(g, *(const Term *)a), access_of(g, *(const Term *)b));
}

/* Adjacent stores that never became a run, because something stands between them. */
static void record_parted_stores(Recorder *r, const IrBlock *block, uint32_t in_seed) {
    Graph *g = r->g;
    Terms stores = find_lone_stores(g, block, in_seed, false);
    sort_items(stores.items, stores.count, sizeof(Term), compare_stores, g);
    for (uint32_t start = 0, end = 1; start < stores.count; start = end++) {
        const Access *first = access_of(g, stores.items[start]), *earliest = first;
        for (; end < stores.count && end - start < MAX_PACK_LANES; end++) {
            const Access *next = access_of(g, stores.items[end]);
            if (next->address.base != first->address.base ||
                next->address.offset !=
                    first->address.offset + (int64_t)((end - start) * first->address.size))
                break;
            earliest = next->latest < earliest->latest ? next : earliest;
        }
        for (uint32_t i = start; end - start > 1 && i < end; i++)
            slp_fate(g, stores.items[i].value)->stamp = in_seed;
        if (end - start > 1 && earliest->before)
            add_refused_seed(r, "stores", stores.items + start, end - start,
                             overlap_remark(r, earliest->inst, earliest->before->inst));
    }
}

/* Whether `b` puts the same kind of value elsewhere in the object that `a` writes. */
static bool continues_stride(const Access *a, const Access *b) {
    const IrValue *x = a->inst->args[0], *y = b->inst->args[0];
    return a->address.base->object == b->address.base->object && x->op == y->op &&
           x->type == y->type &&
           (a->address.base != b->address.base ||
            (uint64_t)b->address.offset - (uint64_t)a->address.offset > a->address.size);
}

static SlpRemark stride_remark(const Recorder *r, const Access *a, const Access *b) {
    SlpRemark remark = {
        "the distance between the stores is not a constant, so they are not known to be adjacent",
        "store to consecutive elements, and index them with a type that cannot wrap (size_t in C)",
        {a->inst->span, b->inst->span}};
    if (a->address.base == b->address.base) {
        remark.text = arena_format(
            r->arena,
            "the stores are %llu bytes apart, and a vector would overwrite what is between",
            (unsigned long long)b->address.offset - (unsigned long long)a->address.offset);
        remark.advice = "keep the results next to each other, or store the elements between too";
    }
    return remark;
}

static void record_strided_stores(Recorder *r, const IrBlock *block, uint32_t in_seed) {
    Graph *g = r->g;
    Terms stores = find_lone_stores(g, block, in_seed, false);
    sort_items(stores.items, stores.count, sizeof(Term), compare_stores, g);
    for (uint32_t start = 0, end = 1; start < stores.count; start = end++) {
        const Term *row = stores.items + start;
        while (
            end < stores.count && end - start < MAX_PACK_LANES &&
            continues_stride(access_of(g, stores.items[end - 1]), access_of(g, stores.items[end])))
            end++;
        if (end - start >= LEAST_STEPS)
            add_refused_seed(r, "stores", row, end - start,
                             stride_remark(r, access_of(g, row[0]), access_of(g, row[1])));
    }
}

static void record_volatile_stores(Recorder *r, const IrBlock *block, uint32_t in_seed) {
    Terms stores = find_lone_stores(r->g, block, in_seed, true);
    if (stores.count > 1)
        add_refused_seed(r, "stores", stores.items, MIN(stores.count, MAX_PACK_LANES),
                         (SlpRemark){"volatile stores must happen one by one, as written",
                                     "drop volatile, unless a device or a signal handler needs it",
                                     {stores.items[0].value->span, stores.items[1].value->span}});
}

/* `x < y ? x : y` and its like, on floats. */
static bool selects_extreme(const IrValue *value) {
    const IrValue *test = value->op == IR_SELECT ? value->args[0] : value;
    if (test == value || test->op != IR_FCMP || ir_mirror(test->predicate) == test->predicate)
        return false;
    bool crossed = test->args[0] != value->args[1];
    return test->args[crossed] == value->args[1] && test->args[!crossed] == value->args[2];
}

/* Why a chain of such float steps must keep its order; NULL if it need not, or this is no step. */
static const SlpRemark *why_ordered(const IrValue *value) {
    static const char reassoc[] = "put reassoc on each step of it (-ffast-math in C)";
    static const SlpRemark
        sum = {.text = "a float sum rounds differently in another order, so it needs reassoc",
               .advice = reassoc},
        product = {.text =
                       "a float product rounds differently in another order, so it needs reassoc",
                   .advice = reassoc},
        selects = {.text = "with a NaN or zeros of both signs, a float minimum or maximum made of "
                           "selects depends on the order, so it needs nnan and nsz",
                   .advice = "put nnan and nsz on each compare and select (-ffast-math in C)"},
        calls = {.text =
                     "with a signalling NaN, minnum and maxnum depend on the order, so they need "
                     "nnan",
                 .advice = "put nnan on each call (-ffinite-math-only in C)"};
    if (ir_is_vector(value->type))
        return NULL;
    switch (value->op) {
    case IR_FADD:
    case IR_FMA: return value->flags & FLAG_REASSOC ? NULL : &sum;
    case IR_FMUL: return value->flags & FLAG_REASSOC ? NULL : &product;
    case IR_MINNUM:
    case IR_MAXNUM: return value->flags & FLAG_NNAN ? NULL : &calls;
    default: return selects_extreme(value) ? &selects : NULL;
    }
}

/* The operand that is the step before in a chain, and serves nothing else; or NULL. */
static IrValue *step_before(const Graph *g, const IrValue *step) {
    uint32_t uses = step->op == IR_SELECT ? 2 : 1; /* The compare is one. */
    IrValue *before = NULL;
    for (uint32_t n = step->op == IR_FMA ? 2 : 0; n < step->arg_count; n++)
        if (why_ordered(step->args[n]) == why_ordered(step) &&
            ir_use_count(&g->uses, step->args[n]) == uses)
            before = step->args[n];
    return before;
}

/* Chains that would be reductions if they could be regrouped. */
static void record_ordered_chains(Recorder *r, const IrBlock *block) {
    Graph *g = r->g;
    uint32_t in_chain = slp_new_stamp(g);
    for (IrValue *root = block->last; root; root = root->prev) {
        const SlpRemark *why = why_ordered(root);
        uint32_t length = 0;
        const IrValue *first = root;
        for (const IrValue *step = why ? root : NULL;
             step && slp_fate(g, step)->kept && slp_fate(g, step)->stamp != in_chain;
             step = step_before(g, step), length++)
            slp_fate(g, first = step)->stamp = in_chain;
        if (why && length >= LEAST_STEPS)
            add_refused_seed(r, "reduction", &(Term){root, false}, 1,
                             (SlpRemark){why->text, why->advice, {first->span, root->span}});
    }
}

void slp_record_near_seeds(Recorder *r, uint32_t in_seed) {
    VEC_EACH (block, r->g->cfg.order) {
        if (block->fallback)
            continue;
        record_parted_stores(r, block, in_seed);
        record_strided_stores(r, block, in_seed);
        record_volatile_stores(r, block, in_seed);
        record_ordered_chains(r, block);
    }
}
