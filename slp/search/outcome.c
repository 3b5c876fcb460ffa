/* Tells the record what the searches tried and chose. Plans run without a record, so the one to
 * explain is carried out once more. */
#include "ir/location.h"
#include "slp/loops/verdict.h"
#include "slp/search/search.h"

static SlpRemark describe_overlap_test(Arena *arena, const SlpChange *change) {
    const char *pointers = "two pointers";
    const char *first = change->names[0], *second = change->names[1];
    if (first && second && strcmp(first, second) == 0)
        pointers = arena_format(arena, "two parts of %s", first);
    else if (first && second)
        pointers = arena_format(arena, "%s and %s", first, second);
    return (SlpRemark){
        arena_format(arena,
                     "%s are tested for overlap at run time; if they do, the scalar code runs",
                     pointers),
        "mark the pointers noalias (restrict in C) to save the test",
        {change->span, change->other_span},
        "overlap-test"};
}

static SlpRemark describe_change(Arena *arena, const SlpChange *change) {
    static const struct {
        const char *id, *before, *after; /* The words around the count. */
    } sentences[] = {
        [CHANGE_UNROLLED] = {"unrolled", "a loop of ", " iterations is unrolled"},
        [CHANGE_IF_CONVERTED] = {"if-converted", "",
                                 " blocks become one, with selects in place of branches"},
        [CHANGE_EVEN_SUM] = {"even-sum", "a sum is flattened into ", " weighted terms"},
        [CHANGE_TABLE] = {"table", "", " loads from small constant tables need no memory"},
        [CHANGE_MASKED] = {"masked", "", " conditional accesses become one, with a mask"},
        [CHANGE_OVERFLOW_CHECKS] = {"overflow-checks", "", " overflow checks become comparisons"},
        [CHANGE_SEARCH] = {"search", "a search makes its ", " tests at once"},
        [CHANGE_CONDITIONAL_SUM] = {"conditional-sum", "",
                                    " conditional steps become one reduction"},
        [CHANGE_WORD] = {"word", "a returned struct is computed as ", " lanes"},
    };
    if (change->kind == CHANGE_OVERLAP_TEST)
        return describe_overlap_test(arena, change);
    const char *text = arena_format(arena, "%s%u%s", sentences[change->kind].before, change->count,
                                    sentences[change->kind].after);
    return (SlpRemark){text, .places = {change->span}, .id = sentences[change->kind].id};
}

/* The graph paid by the table of costs, but the plan lost to the scalar code. */
static void overrule(SlpRecord *record, uint32_t first_node, uint32_t first_seed) {
    for (uint32_t i = first_node; i < record->nodes.count; i++)
        record->nodes.items[i].emitted = false;
    for (uint32_t i = first_seed; i < record->seeds.count; i++) {
        SlpSeed *seed = &record->seeds.items[i];
        if (seed->vectorized)
            seed->cause = (SlpRemark){"by slpc's estimate of the machine code, the plan that "
                                      "vectorizes it is not clearly "
                                      "faster than the scalar code",
                                      SLP_FORCE_IT,
                                      {seed->lanes[0].span},
                                      "no-faster"};
        seed->vectorized = false;
    }
}

/* Returns the plan whose seeds and nodes it has added. */
static const Plan *replay(SlpRecord *record, Search *search) {
    /* A close call that lost says less than the table's reason for refusing it. */
    bool shows_best = search->best && (search->wins || !search->best->strategy->keep_marginal);
    /* If nothing paid, the causes are those that no preparation could remove. */
    const Version *prepared = &search->versions[search->version_count - 1];
    const Plan *plan = shows_best ? search->best : prepared->plans.items[0];
    IrFunction *copy = ir_clone_function(plan->version->fn);
    slp_run_strategy(copy, plan->strategy, &search->options, record);
    ir_free_function(copy);
    return plan;
}

SlpRemark slp_first_refusal(SlpRecord *record, Search *search) {
    uint32_t first_node = record->nodes.count, first_seed = record->seeds.count;
    replay(record, search);

    /* The trips meet in their stores, if they have any. A sum may lie within one trip. */
    const SlpSeed *chosen = NULL;
    for (uint32_t i = first_seed; i < record->seeds.count; i++) {
        const SlpSeed *seed = &record->seeds.items[i];
        if (!chosen || (!strcmp(seed->kind, "stores") && strcmp(chosen->kind, "stores")))
            chosen = seed;
    }
    SlpRemark cause = chosen ? chosen->cause : (SlpRemark){0};

    record->nodes.count = first_node;
    record->seeds.count = first_seed;
    return cause;
}

static void record_graph(SlpRecord *record, Search *search) {
    uint32_t first_node = record->nodes.count, first_seed = record->seeds.count;
    const Plan *plan = replay(record, search);
    if (!search->wins)
        overrule(record, first_node, first_seed);
    VEC_EACH (change, search->changes.list) {
        bool is_kept = search->wins && change_index < plan->version->change_count;
        if (is_kept)
            VEC_PUSH(&record->arena, record->preparations,
                     describe_change(&record->arena, &change));
        if (change.kind == CHANGE_UNROLLED)
            slp_record_unrolling(record, change.span, is_kept);
    }
}

/* In C, the line of the function's own text: for inlined code, that of the call. 0 is none. */
static uint32_t line_of(SlpRecord *record, Span span) {
    const IrLocation *location = ir_location_at(record->module, span);
    while (location && location->inlined_at)
        location = location->inlined_at;
    if (record->module->files.count)
        return location ? location->line : 0;
    return span.length ? source_line(record->source, span) : 0;
}

static const char *describe_place(SlpRecord *record, const IrRegion *region) {
    uint32_t first = UINT32_MAX, last = 0;
    VEC_EACH (block, region->blocks)
        IR_EACH_INST (inst, block) {
            uint32_t line = line_of(record, inst->span);
            first = line ? MIN(first, line) : first;
            last = MAX(last, line);
        }
    return last ? arena_format(&record->arena, first < last ? "lines %u-%u: " : "line %u: ", first,
                               last)
                : "";
}

/* `others` is the price of the other regions, as scalar code. */
static void record_plans(SlpRecord *record, Search *search, bool is_alone, int64_t others) {
    const char *place = is_alone ? "" : describe_place(record, &search->region);
    for (uint32_t i = 0; i < search->version_count; i++)
        VEC_EACH (plan, search->versions[i].plans) {
            if (!plan->competed)
                continue;
            SlpPlan entry = {arena_format(&record->arena, "%s%s%s", place,
                                          plan->version->description, plan->strategy->description),
                             plan->outcome.gain,
                             plan->price == UNPRICED ? UNPRICED : others + plan->price,
                             is_alone && search->wins && plan == search->best};
            VEC_PUSH(&record->arena, record->plans, entry);
        }
}

void slp_record_searches(SlpRecord *record, Search **searches, uint32_t count) {
    SlpPlan scalar = {.description = "scalar"},
            chosen = {"the best plan of each region", .chosen = true};
    uint32_t contests = 0, wins = 0;
    for (uint32_t i = 0; i < count; i++) {
        Search *search = searches[i];
        record_graph(record, search);
        if (search->result) /* The header of the outlined loop has what was assumed. */
            record->wide_trips = search->scalar.fn->blocks.items[0]->succs.items[0]->trips;
        if (!search->best)
            continue;
        contests++;
        wins += search->wins;
        scalar.price += slp_price(search, &search->scalar);
        slp_price(search, search->best);
        chosen.price += (search->wins ? search->best : &search->scalar)->price;
        chosen.gain += search->wins ? search->best->outcome.gain : 0;
    }

    slp_settle_loops(record);

    scalar.chosen = !wins;
    scalar.price = contests ? scalar.price : UNPRICED;
    VEC_PUSH(&record->arena, record->plans, scalar);
    for (uint32_t i = 0; i < count; i++)
        record_plans(record, searches[i], contests == 1, scalar.price - searches[i]->scalar.price);
    if (wins && contests > 1)
        VEC_PUSH(&record->arena, record->plans, chosen);
}
