/* What a reader would take for a seed, although it never became one: like stores or like compares
 * in a row, and chains that would be reductions. Each gets the cause from the analysis that kept
 * it from being one. */
#include "base/sort.h"
#include "slp/extend/extend.h"
#include "slp/prepare/speculate.h"
#include "slp/record/recorder.h"

enum { LEAST_STEPS = 3 }; /* Of a chain or a stride that is worth a remark. */

static void add_refused_seed(const Recorder *r, const char *kind, const Term *terms, uint32_t count,
                             SlpRemark cause) {
    VEC_PUSH(r->arena, r->record->seeds,
             (SlpSeed){kind, slp_lanes_of(r, terms, count), count, SLP_NO_NODE, .cause = cause});
}

/* Rows. */

/* What a store writes, or the highest load that a compare tests. */
static const Access *access_of(const Graph *g, Term term) {
    if (term.value->op == IR_STORE)
        return slp_access(g, term.value);
    const Access *left = slp_info(g, term.value->args[0])->anchor;
    const Access *right = slp_info(g, term.value->args[1])->anchor;
    return !left || (right && slp_compare_accesses(left, right) < 0) ? right : left;
}

static int compare_addresses(const void *a, const void *b, const void *g) {
    return slp_compare_accesses(access_of(g, *(const Term *)a), access_of(g, *(const Term *)b));
}

typedef enum { UNRELATED, ADJACENT, OVERLAPPING, STRIDED, UNKNOWN_DISTANCE } Spacing;

static uint64_t distance(const Access *a, const Access *b) {
    return (uint64_t)b->address.offset - (uint64_t)a->address.offset;
}

/* Whether `to` can follow `from` without going round a loop. */
static bool leads_to(const Graph *g, const IrBlock *from, const IrBlock *to) {
    if (ir_dominates(&g->cfg, from, to))
        return true;
    Arena scratch = {0};
    bool *is_reached = NEW_ARRAY(&scratch, bool, g->fn->blocks.count);
    is_reached[from->id] = true;
    for (IrBlock **block = g->cfg.order.items; *block != to; block++)
        VEC_EACH (succ, (*block)->succs)
            is_reached[succ->id] |= is_reached[(*block)->id];

    bool leads = is_reached[to->id];
    arena_free(&scratch);
    return leads;
}

static Spacing spacing_of(const Graph *g, Term x, Term y) {
    const Access *a = access_of(g, x), *b = access_of(g, y);
    const IrValue *one = x.value, *other = y.value;
    if (a->address.base->object != b->address.base->object || a->lane_key != b->lane_key ||
        g->cfg.info[one->block->id].loop != g->cfg.info[other->block->id].loop)
        return UNRELATED;

    bool has_same_base = a->address.base == b->address.base;
    if (has_same_base && distance(a, b) == a->address.size) {
        bool may_both_run =
            leads_to(g, one->block, other->block) || leads_to(g, other->block, one->block);
        return may_both_run && one->predicate == other->predicate ? ADJACENT : UNRELATED;
    }
    if (one->op != IR_STORE || one->block != other->block || one->args[0]->op != other->args[0]->op)
        return UNRELATED;
    if (!has_same_base)
        return a->address.base->sum->root == b->address.base->sum->root ? UNKNOWN_DISTANCE
                                                                        : UNRELATED;
    if (distance(a, b) > a->address.size)
        return STRIDED;
    return distance(a, b) ? OVERLAPPING : UNRELATED;
}

static SlpRemark describe_obstacle(const Recorder *r, const SlpBranches *branches) {
    const IrValue *obstacle = branches->obstacle;
    const IrValue *branch = branches->blocks[0]->last;
    SlpRemark remark = {arena_format(r->arena,
                                     "%s lies between them, and slpc does not turn it into selects",
                                     slp_describe(r, branch)),
                        .places = {branch->span}, .id = "branches"};
    if (!obstacle || !obstacle->span.length || ir_op_is(obstacle->op, OP_TERMINATOR))
        return remark;

    const char *why = "is not known to be safe where the branch skips it";
    remark.id = "conditional-effect";
    if (ir_is_plain_access(obstacle) && obstacle->op == IR_LOAD) {
        why = "may be skipped, and slpc does not know that its memory exists";
        remark.advice = "give the array's size with dereferenceable (a[static N] in C)";
        remark.id = "conditional-load";
    } else if (ir_is_plain_access(obstacle) && branches->is_on_every_path) {
        why = "cannot, as far as slpc can tell, move past the accesses that follow it";
        remark.advice = SLP_PASS_APART;
        remark.id = "overlap";
    } else if (ir_is_plain_access(obstacle)) {
        why = "may be skipped, a plain vector store writes every lane, and slpc made no masked one "
              "of these";
        remark.advice =
            "if that is safe, store on every path, and select the value (p[i] = c ? x : p[i] in C)";
        remark.id = "conditional-store";
    }
    remark.text = arena_format(
        r->arena, "branches lie between them, and slpc does not turn them into selects: %s %s",
        slp_describe(r, obstacle), why);
    remark.places[1] = obstacle->span;
    return remark;
}

/* Asks if-conversion about the branches that part the lanes. No remark if none does. */
static SlpRemark branch_remark(const Recorder *r, const Term *row, uint32_t count) {
    Graph *g = r->g;
    SlpRemark remark = {0};
    SlpBranches branches = {0};
    for (uint32_t i = 1; i < count; i++) {
        IrBlock *head = row[i - 1].value->block, *next = row[i].value->block;
        if (head == next)
            continue;
        while (!ir_dominates(&g->cfg, head, next))
            head = g->cfg.info[head->id].dominator;
        if (slp_branches_index(&branches, head) < branches.count)
            continue;

        if (!slp_uses(g, TECHNIQUE_IF_CONVERT))
            return (SlpRemark){
                "branches lie between them, and the technique 'if-convert' is switched off",
                "leave it on",
                {head->last->span},
                "switched-off"};
        if (!slp_find_branches(&branches, head, g->aliases, false, &g->arena))
            return describe_obstacle(r, &branches);
        remark = (SlpRemark){
            "branches lie between them, and no plan with selects in their place was chosen",
            .places = {head->last->span}, .id = "branches-kept"};
    }
    return remark;
}

/* Of adjacent stores in one block: the first conflict that lies between them, if any. */
static SlpRemark conflict_remark(const Recorder *r, const Term *row, uint32_t count) {
    const Access *stuck = NULL;
    uint32_t last = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Access *store = access_of(r->g, row[i]);
        last = MAX(last, store->position);
        if (store->before && (!stuck || store->before->position < stuck->before->position))
            stuck = store;
    }
    if (!stuck || stuck->before->position > last)
        return (SlpRemark){0};
    return slp_overlap_remark(r, stuck, stuck->before);
}

static SlpRemark spacing_remark(const Recorder *r, const Term *row, Spacing spacing) {
    const Access *a = access_of(r->g, row[0]), *b = access_of(r->g, row[1]);
    unsigned long long bytes = distance(a, b), size = a->address.size;
    SlpRemark remark = {
        "the distance between the stores is not a constant that slpc can see, so they are not "
        "known to be adjacent",
        "store to consecutive elements, and index them with a type that cannot wrap (size_t in C)",
        {a->inst->span, b->inst->span},
        "not-adjacent"};

    if (spacing == STRIDED) {
        remark.text = arena_format(
            r->arena,
            "the stores are %llu bytes apart, and slpc packs only adjacent stores of one size",
            bytes);
        remark.advice = "keep the results next to each other";
        if (bytes <= sizeof(uint64_t) && is_power_of_two(bytes))
            remark.advice = "keep the results next to each other, or load and store each group of "
                            "elements as one integer";
    } else if (spacing == OVERLAPPING) {
        remark.text = arena_format(r->arena,
                                   "the stores overlap: each writes %llu bytes, but the "
                                   "address moves by %llu",
                                   size, bytes);
        remark.advice = "count in elements: a getelementptr of i8, like a char *, counts bytes";
        remark.id = "byte-offset";
    }
    return remark;
}

static SlpRemark row_remark(const Recorder *r, const Term *row, uint32_t count, Spacing spacing) {
    bool are_stores = row->value->op == IR_STORE;
    bool may_be_chance = !are_stores || spacing == STRIDED || spacing == UNKNOWN_DISTANCE;
    if (count < (may_be_chance ? LEAST_STEPS : 2))
        return (SlpRemark){0};
    if (spacing != ADJACENT)
        return spacing_remark(r, row, spacing);

    SlpRemark remark = branch_remark(r, row, count);
    if (remark.text && !are_stores && strcmp(remark.id, "conditional-load") == 0)
        remark.advice = "if all of the memory may be read, make every test before the first branch "
                        "(& for && in C)";
    /* Two fields that are set in far-apart blocks are no row to a reader. */
    if (remark.text)
        return count < LEAST_STEPS && !remark.advice ? (SlpRemark){0} : remark;
    if (are_stores)
        return conflict_remark(r, row, count);
    return (SlpRemark){
        "no graph reaches these compares: they lead to no adjacent stores, and to no "
        "chain of one operation that could be a reduction",
        .places = {row->value->span}, .id = "no-root"};
}

/* The conditions of conditional stores would only repeat the cause of those. */
static bool repeats_stores(const Recorder *r, SlpRemark cause) {
    for (uint32_t i = r->record->piece.first_seed; i < r->record->seeds.count; i++) {
        const SlpSeed *seed = &r->record->seeds.items[i];
        if (seed->cause.id && !strcmp(seed->cause.id, cause.id) && !strcmp(seed->kind, "stores"))
            return true;
    }
    return false;
}

/* Sorts the scalars by address, and cuts them into rows of one spacing. */
static void record_rows(const Recorder *r, const char *kind, Terms scalars) {
    sort_items(scalars.items, scalars.count, sizeof(Term), compare_addresses, r->g);
    for (uint32_t start = 0, count = 1; start + 1 < scalars.count; start += count) {
        const Term *row = scalars.items + start;
        Spacing spacing = spacing_of(r->g, row[0], row[1]);
        count = 1;
        while (spacing && start + count < scalars.count && count < MAX_PACK_LANES &&
               spacing_of(r->g, row[count - 1], row[count]) == spacing)
            count++;

        SlpRemark cause = row_remark(r, row, count, spacing);
        if (!cause.text)
            count = MAX(count - 1, 1); /* Its last may start the next row. */
        else if (row->value->op == IR_STORE || !repeats_stores(r, cause))
            add_refused_seed(r, kind, row, count, cause);
    }
}

/* Chains. */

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
        sum = {.text = "a float sum may round differently in another order, so it needs reassoc",
               .advice = reassoc},
        product =
            {.text = "a float product may round differently in another order, so it needs reassoc",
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
static void record_ordered_chains(const Recorder *r, const IrBlock *block) {
    Graph *g = r->g;

    for (IrValue *root = block->last; root; root = root->prev) {
        const SlpRemark *why = why_ordered(root);
        uint32_t length = 0;
        const IrValue *first = root;
        for (const IrValue *step = why ? root : NULL;
             step && slp_state(g, step)->kept && !(r->noted[step->id] & NOTED_IN_CHAIN);
             step = step_before(g, step), length++) {
            first = step;
            r->noted[step->id] |= NOTED_IN_CHAIN;
            if (step->op == IR_SELECT)
                r->noted[step->args[0]->id] |= NOTED_IN_CHAIN;
        }
        if (why && length >= LEAST_STEPS)
            add_refused_seed(
                r, "reduction", &(Term){root, false}, 1,
                (SlpRemark){why->text, why->advice, {first->span, root->span}, "float-order"});
    }
}

static void record_volatile_stores(const Recorder *r, Terms stores) {
    if (stores.count > 1)
        add_refused_seed(r, "stores", stores.items, MIN(stores.count, MAX_PACK_LANES),
                         (SlpRemark){"volatile stores must happen one by one, as written",
                                     "drop volatile, unless a device or a signal handler needs it",
                                     {stores.items[0].value->span, stores.items[1].value->span},
                                     "volatile"});
}

/* An instruction with no place is slpc's own, such as a store that hands a value out of a region.
 */
static bool is_left_over(const Recorder *r, const IrValue *inst) {
    return inst->span.length && slp_state(r->g, inst)->kept && !r->noted[inst->id] &&
           slp_is_lane_type(ir_data_type(inst));
}

void slp_record_near_seeds(Recorder *r) {
    Graph *g = r->g;
    Terms stores = {0}, compares = {0};
    VEC_EACH (block, g->cfg.order) {
        if (block->fallback)
            continue;
        record_ordered_chains(r, block);

        Terms volatile_stores = {0};
        IR_EACH_INST (inst, block) {
            Term term = {inst, false};
            if (!is_left_over(r, inst))
                continue;
            if (inst->op == IR_STORE && slp_access(g, inst))
                VEC_PUSH(&g->arena, stores, term);
            else if (inst->op == IR_STORE)
                VEC_PUSH(&g->arena, volatile_stores, term);
            else if ((inst->op == IR_ICMP || inst->op == IR_FCMP) && access_of(g, term))
                VEC_PUSH(&g->arena, compares, term);
        }
        record_volatile_stores(r, volatile_stores);
    }
    record_rows(r, "stores", stores);
    record_rows(r, "conditions", compares);

    if (slp_uses(g, TECHNIQUE_REDUCTIONS))
        return;
    VEC_EACH (sum, g->sums)
        if (is_left_over(r, sum) && !slp_is_inner_sum(g, sum))
            add_refused_seed(r, "reduction", &(Term){sum, false}, 1,
                             (SlpRemark){"the technique 'reductions' is switched off",
                                         "leave it on", .id = "switched-off"});
}
