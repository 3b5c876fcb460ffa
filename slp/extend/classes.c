/* Sorts scalars into classes of like ones, whatever bundles they came from. Each class keeps the
 * order in which its members were given. */
#include "slp/extend/extend.h"

typedef enum { BY_OPERATION, BY_HEIGHT, BY_LEVEL, BY_SHAPE, BY_EXACT_SHAPE, BY_DEPTH } Key;

static void measure_levels(Graph *g) {
    g->levels = NEW_ARRAY(&g->facts, uint32_t, g->uses.value_count);
    for (uint32_t rank = g->cfg.order.count; rank--;)
        IR_EACH_INST_BACKWARDS (inst, g->cfg.order.items[rank]) {
            uint32_t above = g->levels[inst->id] + (inst->op != IR_FNEG);
            for (uint32_t n = 0; n < inst->arg_count; n++) {
                bool back_edge =
                    inst->op == IR_PHI && g->cfg.info[inst->block->preds.items[n]->id].rank >= rank;
                uint32_t *below = &g->levels[inst->args[n]->id];
                if (!back_edge)
                    *below = MAX(*below, above);
            }
        }
}

/* The longest path of users above a value. */
static uint32_t level_of(Graph *g, const IrValue *value) {
    if (!g->levels)
        measure_levels(g);
    return g->levels[slp_original(g, value)->id];
}

static uint64_t key_of(Graph *g, const IrValue *value, uint32_t key) {
    const ScalarInfo *info = slp_info(g, value);
    switch (key) {
    case BY_OPERATION: {
        uint64_t what =
            (uint64_t)value->op << 8 | MIN(value->predicate, ir_mirror(value->predicate));
        what = (what << 3 | value->type->kind) << 8 | value->type->bits;
        what = what << 8 |
               (value->arg_count && value->op != IR_PHI ? value->args[0]->type->bits % 256 : 0);
        return hash_mix(what, value->block ? value->block->id + 1 : 0);
    }
    case BY_HEIGHT: return info->height;
    case BY_LEVEL: return level_of(g, value);
    case BY_SHAPE: return info->shape;
    case BY_EXACT_SHAPE: return info->exact_shape;
    default: return slp_shape_at(g, value, key - BY_DEPTH);
    }
}

/* Splits `values` by a key; no parts at all if there would be more than `most`. */
static TermGroups split(Graph *g, const Terms *values, uint32_t key, uint32_t most) {
    Arena scratch = {0};
    Table numbers = {0};
    TermGroups parts = {0};
    VEC_EACH (term, *values) {
        void **number = table_at(&scratch, &numbers, key_of(g, term.value, key));
        if (!*number) {
            *number = COPY_ARRAY(&scratch, uint32_t, &parts.count, 1);
            VEC_PUSH(&g->arena, parts, (Terms){0});
        }
        if (parts.count > most)
            break;
        VEC_PUSH(&g->arena, parts.items[*(uint32_t *)*number], term);
    }
    arena_free(&scratch);
    return parts.count > most ? (TermGroups){0} : parts;
}

uint32_t slp_least_lanes(const Graph *g, const IrType *lane) {
    uint32_t bits =
        g->strategy.regroup_bits ? g->strategy.regroup_bits : g->options->target->vector_bits / 2;
    return bits / MAX(lane->bits, 32); /* Narrower lanes are mostly computed as 32 bits. */
}

TermGroups slp_classify(Graph *g, const Terms *values, bool independent) {
    TermGroups operations = split(g, values, BY_OPERATION, UINT32_MAX), classes = {0};
    if (!independent)
        return operations;
    /* A value is higher than its operands and on a lower level, so either measure will do. */
    VEC_EACH (class, operations) {
        TermGroups parts = split(g, &class, BY_HEIGHT, UINT32_MAX);
        TermGroups fewer = parts.count > 1 ? split(g, &class, BY_LEVEL, parts.count - 1) : parts;
        parts = fewer.count ? fewer : parts;
        VEC_EACH (part, parts)
            VEC_PUSH(&g->arena, classes, part);
    }
    return classes;
}

static bool all_have(const TermGroups *parts, uint32_t least) {
    VEC_EACH (part, *parts)
        if (part.count < least)
            return false;
    return parts->count > 0;
}

TermGroups slp_refine(Graph *g, Terms class, uint32_t least) {
    static const uint32_t keys[] = {BY_SHAPE,     BY_DEPTH,     BY_DEPTH + 1, BY_DEPTH + 2,
                                    BY_DEPTH + 3, BY_DEPTH + 5, BY_DEPTH + 7, BY_EXACT_SHAPE};
    TermGroups classes = {0};
    VEC_PUSH(&g->arena, classes, class);
    if (class.count < 2 * least || split(g, &class, BY_EXACT_SHAPE, 1).count == 1)
        return classes;
    g->choices_met |= CHOICE_DEEP;
    if (!g->strategy.deep)
        return classes;
    for (size_t k = 0; k < COUNT(keys); k++) {
        TermGroups finer = {0};
        VEC_EACH (coarse, classes) {
            TermGroups parts = coarse.count >= 2 * least
                                   ? split(g, &coarse, keys[k], coarse.count / least)
                                   : (TermGroups){0};
            if (!all_have(&parts, least))
                parts = (TermGroups){&coarse, 1, 1};
            VEC_EACH (part, parts)
                VEC_PUSH(&g->arena, finer, part);
        }
        classes = finer;
    }
    return classes;
}
