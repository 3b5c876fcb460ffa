/* Puts the verdicts on loops into words.
 *
 * A verdict says whether a loop was widened. One that was not may still get lanes: unrolled, inside
 * a wide loop, or within each trip. That is known only when the whole function has been planned. */
#include "slp/loops/verdict.h"

#include "ir/analysis/alias.h"
#include "ir/analysis/loop.h"
#include "ir/location.h"
#include "slp/graph.h"

enum { DEEPEST_RELOAD = 5 };

#define AS_ROW(cause, ...) [LOOP_##cause] = {__VA_ARGS__},
static const struct {
    const char *id, *text, *advice;
} causes[] = {LOOP_CAUSES(AS_ROW)};

static void *find_at(const Table *table, Span span) {
    return span.length ? table_get(table, span.start) : NULL;
}

static SlpRemark remark_for(LoopCause cause) {
    return (SlpRemark){causes[cause].text, causes[cause].advice, .id = causes[cause].id};
}

static const char *describe_steps(Arena *arena, const LoopVerdict *verdict) {
    Text text = {0};
    text_format(&text, "each step does %u trip%s", verdict->width, verdict->width > 1 ? "s" : "");
    if (verdict->guesses_strides)
        text_add(&text, " if a test finds that its stride leaves no gaps");
    if (verdict->tests_indices)
        text_add(&text, ", unless a test finds that an index wraps");
    if (verdict->tests_pitch)
        text_add(
            &text,
            ", unless a test finds that its pitch is too small or too large, or its rows too many");
    if (verdict->tests)
        text_format(&text, ", after %u test%s for overlap", verdict->tests,
                    verdict->tests > 1 ? "s" : "");

    if (verdict->repeats_trips)
        text_add(&text, "; the last step overlaps the one before");
    if (verdict->least_width < verdict->width)
        text_format(&text, "; narrower steps go down to %u", verdict->least_width);
    if (verdict->repeats_trips || verdict->leaves_rest)
        text_format(&text, "; the scalar loop does %s of under %u",
                    verdict->repeats_trips ? "a count" : "a rest", verdict->least_width);
    return text_finish(&text, arena);
}

/* Whether `value` would be the same in each trip but for loads from fixed places. Sets one. */
static bool is_steady(const IrCfg *cfg, const IrLoop *loop, const IrValue *value, uint32_t depth,
                      const IrValue **reload) {
    if (ir_is_invariant(cfg, loop, value))
        return true;
    if (!depth || value->arg_count > 3)
        return false;
    for (uint32_t n = 0; n < value->arg_count; n++)
        if (!is_steady(cfg, loop, value->args[n], depth - 1, reload))
            return false;
    if (value->op == IR_LOAD)
        *reload = value;
    return true;
}

static const IrValue *find_reload(const IrCfg *cfg, const IrLoop *loop, const IrValue *value) {
    const IrValue *reload = NULL;
    return is_steady(cfg, loop, value, DEEPEST_RELOAD, &reload) ? reload : NULL;
}

/* As in `i < s->count`, where a store in the loop may change the count. */
static const IrValue *find_reloaded_bound(const IrCfg *cfg, const IrLoop *loop,
                                          const IrValue *branch) {
    const IrValue *test = branch && branch->op == IR_BRANCH ? branch->args[0] : NULL;
    for (uint32_t side = 0; test && test->op == IR_ICMP && side < 2; side++) {
        IrInduction counter;
        int64_t offset = 0;
        if (ir_find_counter(cfg, loop, test->args[side], &counter, &offset))
            return find_reload(cfg, loop, test->args[!side]);
    }
    return NULL;
}

/* As in `s->out[i] = 0`. */
static const IrValue *find_reloaded_pointer(const IrCfg *cfg, const IrLoop *loop,
                                            const IrValue *access) {
    if (!access || !ir_is_plain_access(access))
        return NULL;
    const IrValue *pointer = access->args[access->op == IR_STORE];
    while (pointer->op == IR_GEP)
        pointer = pointer->args[0];
    return find_reload(cfg, loop, pointer);
}

static const IrValue *find_odd_type(const IrCfg *cfg, const IrLoop *loop) {
    VEC_EACH (block, cfg->order)
        IR_EACH_INST (inst, block)
            if (ir_loop_contains(cfg, loop, block) && ir_op_is(inst->op, OP_LANEWISE) &&
                !ir_op_is(inst->op, OP_CAST) && !slp_is_lane_type(inst->type))
                return inst;
    return NULL;
}

/* Some causes are symptoms. Returns the one behind, with its instruction, or else `cause`. */
static LoopCause look_behind(const IrCfg *cfg, const IrLoop *loop, const IrValue *last_of_trip,
                             LoopCause cause, const IrValue **culprits) {
    const IrValue *found = NULL;
    LoopCause behind = LOOP_RELOADED_POINTER;
    if (cause == LOOP_SCATTER || cause == LOOP_OVERLAP) {
        found = find_reloaded_pointer(cfg, loop, culprits[cause == LOOP_OVERLAP]);
    } else if (cause == LOOP_UNCOUNTED) {
        found = find_reloaded_bound(cfg, loop, last_of_trip);
        behind = LOOP_RELOADED_BOUND;
    } else if (cause == LOOP_NO_PACKS) {
        found = find_odd_type(cfg, loop);
        behind = LOOP_ODD_TYPE;
    }

    if (!found)
        return cause;
    culprits[0] = culprits[1] = found;
    return behind;
}

/* `instructions` are those of the function, by the start of their spans. */
static SlpRemark describe_refusal(SlpRecord *record, const IrCfg *cfg, const IrLoop *loop,
                                  const Table *instructions, const LoopVerdict *verdict) {
    SlpRemark remark = verdict->seed;
    if (remark.text) {
        remark.text =
            arena_format(&record->arena, "%s: %s", causes[verdict->cause].text, remark.text);
        remark.id = causes[verdict->cause].id;
        return remark;
    }

    const IrValue *culprits[] = {find_at(instructions, verdict->places[0]),
                                 find_at(instructions, verdict->places[1])};
    remark = remark_for(
        look_behind(cfg, loop, find_at(instructions, verdict->span), verdict->cause, culprits));
    if (verdict->cause == LOOP_CALL)
        remark.advice = slp_advise_on_call(culprits[0], remark.advice);

    for (size_t i = 0, named = 0; i < COUNT(culprits); i++) {
        if (!culprits[i] || (i && culprits[1] == culprits[0]) ||
            (record->module->files.count && !ir_line_at(record->module, culprits[i]->span)))
            continue;
        remark.places[named] = culprits[i]->span;
        remark.text = arena_format(&record->arena, named++ ? "%s and %s" : "%s: see %s",
                                   remark.text, slp_describe_at(record, culprits[i], NULL));
    }
    return remark;
}

/* Nested statements may share a header, and the outermost starts first. clang gives some branches
 * no line of C; the header's first line then stands for the loop. */
static Span place_of(const SlpRecord *record, const IrCfg *cfg, const IrLoop *loop,
                     Span last_of_trip) {
    VEC_EACH (pred, loop->header->preds) {
        const IrLocation *best = ir_line_at(record->module, last_of_trip);
        const IrLocation *own = ir_line_at(record->module, pred->last->span);
        if (own && ir_loop_contains(cfg, loop, pred) && (!best || own->line < best->line))
            last_of_trip = pred->last->span;
    }

    IR_EACH_INST (inst, loop->header)
        if (!ir_line_at(record->module, last_of_trip) && ir_line_at(record->module, inst->span))
            return inst->span;
    return last_of_trip;
}

void slp_record_loops(SlpRecord *record, const IrCfg *cfg, LoopVerdicts verdicts) {
    Arena *arena = &record->arena;
    record->loops.items = NEW_ARRAY(arena, SlpLoop, verdicts.count);
    record->loops.count = verdicts.count;

    Table instructions = {0};
    VEC_EACH (block, cfg->order) {
        const IrLoop *loop = cfg->info[block->id].loop;
        if (!loop)
            continue;
        IR_EACH_INST (inst, block) {
            if (!inst->span.length)
                continue;
            table_put(arena, &instructions, inst->span.start, inst);
            table_put(arena, &record->loop_at, inst->span.start,
                      &record->loops.items[loop->number]);
        }
    }

    VEC_EACH (verdict, verdicts) {
        const IrLoop *loop = cfg->loops.items[verdict_index];
        SlpLoop *entry = &record->loops.items[verdict_index];
        *entry =
            (SlpLoop){place_of(record, cfg, loop, verdict.span), "left scalar",
                      .is_short = verdict.cause == LOOP_SHORT,
                      .parent = loop->parent ? &record->loops.items[loop->parent->number] : NULL};
        if (verdict.cause) {
            entry->remark = describe_refusal(record, cfg, loop, &instructions, &verdict);
            continue;
        }
        entry->vectorized = true;
        entry->lanes = verdict.width;
        entry->tests = verdict.tests;
        entry->remark = (SlpRemark){describe_steps(arena, &verdict), .id = causes[LOOP_NONE].id};
    }
}

void slp_record_unrolling(SlpRecord *record, Span span, bool is_kept) {
    SlpLoop *loop = find_at(&record->loop_at, span);
    if (loop)
        loop->is_unrolled = is_kept;
    if (loop && loop->is_short)
        loop->remark = remark_for(LOOP_UNROLLED_IN_VAIN);
}

static bool is_in_wide_loop(const SlpLoop *loop) {
    while (loop && !loop->lanes)
        loop = loop->parent;
    return loop != NULL;
}

void slp_settle_loops(SlpRecord *record) {
    VEC_EACH (node, record->nodes)
        for (uint32_t i = 0; node.emitted && i < node.lane_count; i++)
            for (SlpLoop *loop = find_at(&record->loop_at, node.lanes[i].span);
                 loop && !loop->has_nodes; loop = loop->parent)
                loop->has_nodes = true;

    for (uint32_t i = 0; i < record->loops.count; i++) {
        SlpLoop *loop = &record->loops.items[i];
        if (!loop->vectorized && loop->has_nodes && (loop->is_unrolled || is_in_wide_loop(loop))) {
            loop->vectorized = true;
            loop->remark = remark_for(loop->is_unrolled ? LOOP_UNROLLED : LOOP_OUTER_WON);
        }
        if (loop->vectorized || loop->has_nodes)
            loop->outcome = loop->vectorized ? "vectorized" : "vectorized only within each trip";
    }
}
