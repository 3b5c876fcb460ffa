/* Puts into words why scalars were gathered or a seed stayed scalar, and what would change it. The
 * words rest on what the decisions left behind: refusals, conflicts between accesses, and costs. */
#include "ir/print.h"
#include "slp/isomorphism.h"
#include "slp/record/recorder.h"
#include "slp/shuffle_builder.h"

#define AS_WORDING(refusal, ...) [REFUSAL_##refusal] = {__VA_ARGS__},
const Wording slp_refusals[REFUSAL_COUNT] = {SLP_REFUSALS(AS_WORDING)};

const char *slp_advise_on_call(const IrValue *call, const char *usual) {
    bool is_direct = call && call->op == IR_CALL && call->args[0]->op == IR_ADDRESS;
    const char *name = is_direct ? call->args[0]->global->name : "";
    if (strcmp(name, "sqrt") == 0 || strcmp(name, "sqrtf") == 0)
        return "compile with -fno-math-errno, which makes a square root an instruction";
    return usual;
}

static const char *advise_on_overlap(const Recorder *r, const Access *own, const Access *other) {
    if (other->inst->op == IR_CALL)
        return slp_advise_on_call(other->inst, "move the call before or after all the accesses");
    if (!other->address.base)
        return "move that operation before or after all the accesses";
    if (other->address.base->object == own->address.base->object)
        return "do all the loads first and all the stores last, with nothing that touches them "
               "between";

    const IrValue *written = (own->writes ? own : other)->address.base->object;
    const IrValue *second = (own->writes ? other : own)->address.base->object;
    if (!slp_is_argument(r, written))
        return SLP_PASS_APART;
    /* noalias says nothing of a pointer that may have been computed from the argument. */
    if (!slp_is_argument(r, second) && second->op != IR_ADDRESS)
        return NULL;
    return arena_format(r->arena, "mark %s noalias (restrict in C)", slp_name_of(r, written));
}

SlpRemark slp_overlap_remark(const Recorder *r, const Access *access, const Access *obstacle) {
    const char *one = slp_describe(r, access->inst), *other = slp_describe(r, obstacle->inst);
    const char *text = NULL;
    if (!obstacle->address.base)
        text = arena_format(r->arena, "slpc does not move %s past %s", one, other);
    else if (obstacle->address.base == access->address.base)
        text = arena_format(r->arena, "%s overlaps %s", one, other);
    else if (ir_classes_differ(access->inst->classes, obstacle->inst->classes))
        text = arena_format(r->arena,
                            "slpc cannot tell %s from %s: their types or restrict would, but it "
                            "uses only what holds for all accesses through a pointer",
                            one, other);
    else if ((access->inst->flags | obstacle->inst->flags) & FLAG_LOST_SCOPE)
        text = arena_format(r->arena,
                            "slpc cannot tell %s from %s: it uses the restrict of an inlined "
                            "function only outside loops, and only 16 such in a function",
                            one, other);
    else
        text = arena_format(r->arena, "%s may overlap %s, as far as slpc can tell", one, other);

    return (SlpRemark){text,
                       advise_on_overlap(r, access, obstacle),
                       {access->inst->span, obstacle->inst->span},
                       "overlap"};
}

/* Gathers. */

static SlpRemark because(Wording why, const char *advice) {
    return (SlpRemark){why.sentence, advice, .id = why.id};
}

/* The dissolved pack that would have spared a bundle its inserts, if any. */
static const Pack *lost_source(const Recorder *r, const Bundle *bundle) {
    for (uint32_t i = 0; i < bundle->count; i++) {
        const Pack *lost =
            slp_is_inserted(bundle, i) ? r->given_up[bundle->lanes[i].value->id] : NULL;
        if (lost && lost->kind != PACK_REDUCTION)
            return lost;
    }
    return NULL;
}

/* Of two loads that the bundle wants in this order, and that are in no run together. */
static SlpRemark why_loaded_apart(const Recorder *r, const IrValue *one, const IrValue *other) {
    static const char advice[] = "keep the values next to each other in memory";
    const Access *a = slp_access(r->g, one), *b = slp_access(r->g, other);
    if (!a || !b)
        return because((Wording){"volatile", "volatile loads stay scalar"}, NULL);
    if (a->address.base != b->address.base)
        return because((Wording){"not-adjacent", "slpc cannot see that the addresses are adjacent"},
                       advice);
    if (one->block != other->block)
        return because(slp_refusals[REFUSAL_OTHER_BLOCKS], NULL);

    if (a->position > b->position)
        SWAP(a, b);
    uint64_t distance = (uint64_t)MAX(a->address.offset, b->address.offset) -
                        (uint64_t)MIN(a->address.offset, b->address.offset);
    if (distance <= a->address.size && distance % a->address.size == 0 && b->after)
        return slp_overlap_remark(r, b, b->after);
    const char *text =
        arena_format(r->arena, "the loads are %llu bytes apart, and each reads %llu",
                     (unsigned long long)distance, (unsigned long long)a->address.size);
    return because((Wording){"not-adjacent", text}, advice);
}

/* "zext of i16", "icmp slt", "an argument" */
static const char *kind_of(const Recorder *r, const IrValue *value) {
    value = slp_original(r->g, value);
    const char *op = ir_op_info[value->op].spelling;
    if (slp_is_argument(r, value))
        return "an argument";
    if (!value->block)
        return ir_is_constant(value) ? "an address" : "a value from earlier code";
    if (value->op == IR_ICMP || value->op == IR_FCMP)
        op = arena_format(r->arena, "%s %s", op, ir_predicate_spelling[value->predicate]);

    bool converts = ir_op_is(value->op, OP_LANEWISE) && value->op != IR_SELECT &&
                    value->args[0]->type != value->type;
    if (converts)
        return arena_format(r->arena, "%s of %s", op, ir_type_name(r->arena, value->args[0]->type));
    return op;
}

/* Of scalars that are not all loads, nor all from outside. */
static SlpRemark why_unpacked(const Recorder *r, const Bundle *bundle, Some inserted) {
    const IrValue *first = inserted.first;
    const char *kind = kind_of(r, first);
    if (bundle->refusal && bundle->refusal != REFUSAL_UNLIKE)
        return because(slp_refusals[bundle->refusal], NULL);

    for (uint32_t i = 0; i < bundle->count; i++) {
        const char *other =
            slp_is_variable(bundle->lanes[i]) ? kind_of(r, bundle->lanes[i].value) : kind;
        if (strcmp(other, kind) != 0)
            return (SlpRemark){arena_format(r->arena,
                                            "in the IR the lanes are different operations (%s, %s)",
                                            kind, other),
                               .id = slp_refusals[REFUSAL_UNLIKE].id};
    }

    if (slp_info(r->g, first)->terms > 2 &&
        (slp_state(r->g, first)->home || r->given_up[first->id]))
        return because(slp_refusals[REFUSAL_LONG_SUMS], NULL);
    if (!first->block)
        return (SlpRemark){"each address of a global is made as a scalar", .id = "no-vector-form"};
    if (first->block->fallback)
        return (SlpRemark){"the code for overlapping pointers computes them", .id = "fallback"};
    if (inserted.count == 1 && !bundle->sources.count)
        return (SlpRemark){"the other lanes of that operand are constants or padding",
                           .id = "no-like-lane"};
    if (!slp_is_packable(r->g, first))
        return (SlpRemark){arena_format(r->arena, "slpc has no vector form of this %s", kind),
                           .id = "no-vector-form"};
    return (SlpRemark){"no other lane that is computed alike was left to share a node",
                       .id = "no-like-lane"};
}

static SlpRemark why_inserted(const Recorder *r, const Bundle *bundle, Some inserted) {
    if (bundle->refusal == REFUSAL_NO_REORDER || bundle->refusal == REFUSAL_NO_REUSE)
        return because(slp_refusals[bundle->refusal], "take that technique out of --disable");

    const Pack *lost = lost_source(r, bundle);
    if (lost) {
        Wording why = slp_refusals[lost->refusal];
        why.sentence =
            arena_format(r->arena, "the node for that was given up, as %s", why.sentence);
        return because(why, NULL);
    }

    uint32_t arguments = 0, parameters = 0;
    Some loads = {0};
    const IrValue *second_load = NULL;
    for (uint32_t i = 0; i < bundle->count; i++) {
        const IrValue *value = bundle->lanes[i].value;
        if (!slp_is_inserted(bundle, i))
            continue;
        arguments += slp_is_argument(r, value);
        parameters += value->op == IR_PARAM;
        if (value->op == IR_LOAD)
            include(&loads, value);
        if (!second_load && loads.last != loads.first)
            second_load = loads.last;
    }

    if (arguments == inserted.count)
        return because((Wording){"arguments", "arguments arrive as scalars"},
                       "pass the values in an array or a vector");
    if (parameters == inserted.count)
        return (SlpRemark){
            "in the IR they come from before the stretch of code that was planned here, as scalars",
            .id = "earlier-code"};
    if (loads.count < inserted.count)
        return why_unpacked(r, bundle, inserted);
    if (second_load)
        return why_loaded_apart(r, loads.first, second_load);
    return (SlpRemark){"no other lane is loaded together with it", .id = "lone-load"};
}

SlpRemark slp_gather_remark(const Recorder *r, const Bundle *bundle) {
    Some inserted = {0};
    for (uint32_t i = 0; i < bundle->count; i++)
        if (slp_is_inserted(bundle, i))
            include(&inserted, bundle->lanes[i].value);
    assert(inserted.first && inserted.last);

    SlpRemark remark = why_inserted(r, bundle, inserted);
    remark.text = arena_format(r->arena, "%s must be inserted lane by lane: %s",
                               slp_names_of(r, inserted), remark.text);
    if (!remark.places[0].length) {
        remark.places[0] = slp_lane_of(r, (Term){(IrValue *)inserted.first, false}).span;
        remark.places[1] = slp_lane_of(r, (Term){(IrValue *)inserted.last, false}).span;
    }
    return remark;
}

/* Graphs that do not pay. */

/* Something that vector code pays for and scalar code does not. */
typedef struct {
    enum { LOSS_NONE, LOSS_OPERATION, LOSS_EXTRACTS, LOSS_OPERAND } kind;
    int cost;
    const Pack *pack;
    const Bundle *operand;
} Loss;

static void keep_greater(Loss *greatest, Loss loss) {
    if (loss.cost > greatest->cost)
        *greatest = loss;
}

static bool is_throttled(const Pack *pack) {
    return pack && pack->refusal == REFUSAL_THROTTLED;
}

/* A gather that stands in for a throttled pack is a symptom, so what made that pack dear counts in
 * its place, unless that is a mere shuffle. */
static void find_greatest_loss(const Recorder *r, Loss *greatest, const Pack *pack) {
    enum { REACH = 64 };
    const Pack *queue[REACH] = {pack};
    Loss symptom = {0};
    keep_greater(greatest, (Loss){LOSS_EXTRACTS, pack->cost.extract, pack, NULL});

    for (uint32_t at = 0, count = 1; at < count; at++) {
        pack = queue[at];
        if (!at || pack->cost.scalar)
            keep_greater(greatest,
                         (Loss){LOSS_OPERATION, pack->cost.vector - pack->cost.scalar, pack, NULL});
        VEC_EACH (operand, pack->operands) {
            const Pack *lost = operand->scalar ? NULL : lost_source(r, operand);
            Loss loss = {LOSS_OPERAND, operand->cost, pack, operand};
            if (is_throttled(lost) && count < REACH) {
                queue[count++] = lost;
                symptom = symptom.kind ? symptom : loss;
            } else if (at ? slp_is_gather(operand)
                          : !operand->scalar && !slp_is_identity(operand)) {
                keep_greater(greatest, loss);
            }

            VEC_EACH (source, operand->sources)
                if (is_throttled(source.pack) && count < REACH)
                    queue[count++] = source.pack;
        }
    }
    if (!greatest->kind)
        *greatest = symptom;
}

static double in_instructions(int cost) {
    return (double)cost / COST_UNIT;
}

static SlpRemark describe_loss(const Recorder *r, Loss loss) {
    if (loss.operand && slp_is_gather(loss.operand))
        return slp_gather_remark(r, loss.operand);

    Some lanes = {0};
    for (uint32_t i = 0; i < loss.pack->count; i++)
        if (loss.pack->lanes[i].scalar)
            include(&lanes, loss.pack->lanes[i].scalar);
    assert(lanes.first);
    const char *names = slp_names_of(r, lanes);
    SlpRemark remark = {.places = {lanes.first->span}};

    if (loss.kind == LOSS_EXTRACTS) {
        remark.text =
            arena_format(r->arena, "scalar code needs lanes of %s, and extracting them costs %g",
                         names, in_instructions(loss.cost));
    } else if (loss.operand && loss.operand->insert_count && !loss.operand->sources.count) {
        remark.text =
            arena_format(r->arena, "broadcasting %s to all lanes costs %g",
                         slp_name_of(r, slp_splat_value(loss.operand)), in_instructions(loss.cost));
    } else if (loss.operand) {
        remark.text =
            arena_format(r->arena, "%s as an operand of %s costs %g",
                         loss.operand->sources.count ? "a shuffle" : "a vector of constants", names,
                         in_instructions(loss.cost));
    } else {
        remark.text = arena_format(r->arena, "the vector code for %s costs %g, and saves %g", names,
                                   in_instructions(loss.pack->cost.vector),
                                   in_instructions(loss.pack->cost.scalar));
    }
    return remark;
}

static SlpRemark why_no_gain(const Recorder *r, const Pack *root) {
    const Part *part = slp_part_of(r, root);
    const char *id = slp_refusals[REFUSAL_NO_GAIN].id;
    if (part->gain > 0)
        return (SlpRemark){arena_format(r->arena, "its gain of %g is not above the threshold",
                                        in_instructions(part->gain)),
                           "lower --threshold", .id = id};

    Loss loss = {0};
    VEC_EACH (pack, part->packs)
        find_greatest_loss(r, &loss, pack);
    SlpRemark cause = {.text = "the vectors save too few scalar instructions"};
    if (loss.kind)
        cause = describe_loss(r, loss);

    cause.id = id;
    bool is_one_of_many = loss.kind && loss.cost < -part->gain;
    cause.text = arena_format(r->arena, "%s (gain %.15g); %s%s",
                              slp_refusals[REFUSAL_NO_GAIN].sentence, in_instructions(part->gain),
                              is_one_of_many ? "among other losses, " : "", cause.text);
    /* Any other root stays only if vector code uses it. */
    if (!cause.advice && (root->kind == PACK_STORE || root->kind == PACK_REDUCTION))
        cause.advice = "give each lane more work of the same kind, or " SLP_FORCE_IT;
    return cause;
}

static SlpRemark why_taken(const Recorder *r, const Part *part) {
    if (part->gain > 0)
        return (SlpRemark){0};
    if (part->gain > (int64_t)r->g->options->threshold * COST_UNIT)
        return (SlpRemark){"the negative threshold forces it", .id = "forced"};
    return (SlpRemark){"by the table of costs it is a close call, and the plan that takes it won",
                       .id = "close-call"};
}

SlpRemark slp_find_cause(const Recorder *r, const Pack *root) {
    if (root->live)
        return why_taken(r, slp_part_of(r, root));
    if (root->refusal == REFUSAL_NO_GAIN)
        return why_no_gain(r, root);

    /* The first access that keeps one of the stores from sinking. */
    const Access *store = NULL;
    for (uint32_t i = 0; root->refusal == REFUSAL_LATE_VALUE && i < root->count; i++) {
        const Access *lane = slp_access(r->g, root->lanes[i].scalar);
        if (lane->before && (!store || lane->before->position < store->before->position))
            store = lane;
    }

    SlpRemark cause = because(slp_refusals[root->refusal ? root->refusal : REFUSAL_UNUSED], NULL);
    if (store) {
        SlpRemark overlap = slp_overlap_remark(r, store, store->before);
        overlap.text = arena_format(r->arena, "%s: %s", cause.text, overlap.text);
        overlap.id = cause.id;
        return overlap;
    }
    return cause;
}
